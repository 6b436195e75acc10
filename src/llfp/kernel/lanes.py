"""Whether a proof on two parts of each scalable vector has used that there are no more."""

from collections.abc import Iterable

from llfp.ir.analysis.callgraph import reached_functions, reached_instructions
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.catalogue.operations import Trait, intrinsics_with
from llfp.ir.model import ConstantExpression, Function, Instruction, Local, Scalar, Verbatim
from llfp.ir.opcodes import CASTS, FLOAT_BINARY, INTEGER_BINARY
from llfp.ir.transform.scalable import is_scalable
from llfp.ir.types import VOID, VectorType, holds_pointer
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.instructions.scalable import LATER_PART
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import VSCALE
from llfp.semantics.state.world import ERRNO_BLOCK
from llfp.terms.term import CHOICE, Term, variables, walk

_ALIKE_IN_ALL_LANES = CASTS | FLOAT_BINARY | INTEGER_BINARY | {
    "fneg", "icmp", "fcmp", "select", "phi", "freeze", "ret", "llvm.vector.reverse",
    *(f"llvm.{each}" for each in intrinsics_with(Trait.FLOAT | Trait.PURE)),
}  # fmt: skip


def _reverses(instruction: Instruction) -> bool:
    return intrinsic_name(instruction.callee_name or "") == "llvm.vector.reverse" and is_scalable(instruction.type)


def _tells_lanes_apart(function: Function) -> bool:
    """Whether anything but a splat or a reversal may depend on where a lane is."""
    first_lanes = {
        Local(each.type, each.name or "")
        for each in function.instructions()
        if each.opcode == "insertelement" and isinstance(index := each.operands[2], Scalar) and index.bits == 0
    }
    for each in function.instructions():
        vectors = [value for value in each.operands if is_scalable(value.type)]
        if not (vectors or is_scalable(each.type)):
            continue
        name = intrinsic_name(each.callee_name or each.opcode)
        if any(isinstance(value, ConstantExpression) for value in vectors):
            return True
        if each.opcode == "shufflevector":
            if isinstance(vectors[0], Local) and vectors[0] not in first_lanes:
                return True
        elif any(isinstance(value, Local) and value in first_lanes for value in vectors):
            return True
        elif each.opcode == "insertelement":
            if Local(each.type, each.name or "") not in first_lanes:
                return True
        elif each.call and not name.startswith("llvm."):
            if each.callee_name is None or each.call.bundles:
                return True
        elif name not in _ALIKE_IN_ALL_LANES and not name.startswith("llvm.vector.reduce."):
            return True
    return False


def _parts(steps: Iterable[Step], is_mirrored: bool) -> tuple[list[Term], list[Term], list[Term]]:
    """The terms in scalars, in the lanes that every view has, and in the others."""
    scalars, first, later = list[Term](), list[Term](), list[Term]()
    for step in steps:
        given = (each for each in step.instruction.operands if not isinstance(each, Verbatim))
        for value, lanes in zip(given, step.operands, strict=False):  # a constant or an argument has no step
            scalars.extend(term for lane in lanes if not is_scalable(value.type) for term in lane.terms())
        returned = step.instruction.operands if step.instruction.opcode == "ret" else ()
        if isinstance(type_ := (*returned, step.instruction)[0].type, VectorType) and type_.scalable:
            for place, lane in enumerate(step.lanes):
                (first if place * VSCALE < len(step.lanes) and not is_mirrored else later).extend(lane.terms())
        else:
            (later if is_scalable(type_) else scalars).extend(term for lane in step.lanes for term in lane.terms())
    return scalars, first, later


def _symbols(terms: Iterable[Term]) -> set[Term]:
    return {each for each in walk(terms) if each.op in ("var", "apply")}


def _numbers_lanes(terms: Iterable[Term]) -> bool:
    return any(each.data.name == LATER_PART for each in _symbols(terms))


def _reads_flags(side: Behaviour) -> bool:
    """Whether a value may come of the exception flags, which lack what the lanes out of view have raised."""
    calls = (each for each in side.trace.calls if not (each.is_known or each.steps or each.events))
    return side.world.strict and (side.trace.reads_flags or any(calls))


def _lets_pointers_out(instruction: Instruction) -> bool:
    """Whether it stores a scalable vector of them, or takes their addresses."""
    first = instruction.operands[0].type if instruction.operands else VOID
    name = instruction.callee_name or instruction.opcode
    is_out = instruction.type == VOID or name.startswith(("ptrtoint", "llvm.vp.ptrtoint"))
    return is_out and instruction.opcode != "ret" and holds_pointer(first) and is_scalable(first)


def _acts_out_of_view(side: Behaviour) -> bool:
    """Whether a lane that is not run may let a pointer out, give a callee an object, or set `errno`."""
    has_errno = ERRNO_BLOCK in side.memory.objects
    for call in side.trace.calls:
        types = [each.type for each in (call.instruction, *call.instruction.operands) if is_scalable(each.type)]
        if types and not call.steps:
            if not call.is_known and any(map(holds_pointer, types)):
                return True
            if has_errno and call.is_known and not (call.instruction.callee_name or "").startswith("llvm."):
                return True
    has_secrets = side.world.restricted or side.memory.shared_numbers
    return bool(has_secrets) and any(_lets_pointers_out(each.instruction) for each in side.trace.steps)


def ties_lanes(sides: Sides) -> bool:
    """Whether a choice that the source makes for all lanes follows a later lane, of which there may be any number.

    Beside a reversal, the two parts stand for any part and its mirror image, so neither may be taken for the first."""
    functions = sides.goal.source, sides.goal.target
    is_mirrored = any(_reverses(each) for side in functions for each in reached_instructions(side))
    if is_mirrored and any(_tells_lanes_apart(each) for side in functions for each in reached_functions(side)):
        return True
    if any(_reads_flags(side) or _acts_out_of_view(side) for side in (sides.source, sides.target)):
        return True
    ours, theirs = (_parts(side.trace.steps, is_mirrored) for side in (sides.source, sides.target))
    first_uses = sides.source.choices.first_uses  # each use of an undef scalar chooses anew, but for all lanes at once
    in_scalars, in_first, in_later = ({first_uses.get(one, one) for one in variables(each, CHOICE)} for each in ours)
    if not (shared := in_scalars | (in_first & in_later)):
        return False
    shared |= {choice for choice, first in first_uses.items() if first in shared}
    guesses = sides.proving_search.guesses() if sides.proving_search else []
    followed = _symbols([*shared, *(term for choice, term in guesses if choice in shared)])
    return _numbers_lanes(followed) or any(
        not followed.isdisjoint(_symbols(later) - _symbols(scalars if is_mirrored else first))
        for scalars, first, later in (ours, theirs)
    )
