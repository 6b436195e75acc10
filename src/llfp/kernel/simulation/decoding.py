"""The instructions that a simulation understands. A function with any other is refused before it is run."""

from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.analysis.operations import BITWISE, OPCODES
from llfp.ir.analysis.type_aliasing import AccessType, Tag, read_tag, scalar_type
from llfp.ir.attachments import Scope, alias_scopes
from llfp.ir.attributes import byte_count
from llfp.ir.catalogue import attributes, metadata
from llfp.ir.catalogue.operations import Trait, intrinsics_with
from llfp.ir.catalogue.treatment import Treatment
from llfp.ir.model import REWRITE_FLAGS, Attributes, Function, Instruction, Local, Value, Verbatim
from llfp.ir.types import VOID, FloatType, IntType, PointerType, StructType, Type, VectorType, scalar_of
from llfp.kernel.simulation.idioms import ALIGNED, APART
from llfp.kernel.simulation.lanes import Operator
from llfp.kernel.simulation.program import REQUIRE
from llfp.semantics.calls.forms import require_plain_call
from llfp.semantics.calls.resolution import resolve
from llfp.semantics.function_flags import implied_flags
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import has_several_encodings

STRICT, ERRNO = "strict", "errno"
INTEGER_BINARY = frozenset("add sub mul and or xor shl lshr ashr udiv urem sdiv srem smax smin umax umin".split())  # noqa: SIM905
WITH_OVERFLOW = frozenset(f"{sign}{name}.with.overflow" for sign in "su" for name in ("add", "sub", "mul"))
REDUCTIONS = {
    **{f"vector.reduce.{each}": each for each in "fadd fmul add mul and or xor smax smin umax umin".split()},  # noqa: SIM905
    **{f"vector.reduce.f{each}": f"{each}num" for each in ("max", "min")},
    **{f"vector.reduce.f{each}": each for each in ("maximum", "minimum")},
}
MASKED = frozenset({"masked.load", "masked.store"})
_OTHERS = {
    "icmp", "select", "phi", "freeze", "trunc", "zext", "sext", "bitcast", "ptrtoint", "getelementptr", "load", "store",
    "extractelement", "insertelement", "shufflevector", "extractvalue", "br", "switch", "ret", "unreachable", REQUIRE,
    APART, ALIGNED, "assume", "abs", "vector.reverse", *INTEGER_BINARY, *WITH_OVERFLOW, *REDUCTIONS, *MASKED,
}  # fmt: skip
_FLOAT_CALLS = {*intrinsics_with(Trait.FLOAT), "float trunc"} - {
    "arithmetic.fence",
    "canonicalize",
    "powi",
    "is.fpclass",
}
_COMPARED = ("tbaa", "alias.scope", "noalias", "llvm.loop", "noundef")
_TRUE_OF_KNOWN_CALLEES = {
    "nounwind",
    "willreturn",
    "nofree",
    "nosync",
    "nocallback",
    "mustprogress",
    "memory",
    "strictfp",
}
_OF_CLASSES = {"nan": "nnan", "inf": "ninf"}
Scopes = tuple[tuple[frozenset[Scope], frozenset[Scope]], ...]
"""For each domain, those that an access is in and those that it is kept from."""


class Decoded(NamedTuple):
    name: str
    operands: list[Value]
    flags: frozenset[str]
    """With `nofpclass` at a call, as `nofpclass PLACE CLASSES`."""
    operator: Operator | None = None
    """For a floating-point operation."""
    effect: str = ""
    defined: tuple[int, ...] = ()
    """The operands that must not be poison, and -1 for the result."""
    align: int = 1
    tag: Tag | None = None
    kind: AccessType = ()
    scopes: Scopes = ()


def is_plain_type(type_: Type) -> bool:
    if isinstance(type_, VectorType) and type_.scalable:
        return False
    lane = scalar_of(type_)
    if isinstance(lane, FloatType):
        return not has_several_encodings(lane.format)
    return lane in (VOID, PointerType()) or (isinstance(lane, IntType) and lane.width <= 128)


class Decoder:
    def __init__(self, machine: Machine, is_source: bool) -> None:
        """The machine is only there to recognise callees and flags as the semantics does."""
        self._machine, self._is_source = machine, is_source

    def is_event(self, function: Function, call: Instruction) -> bool:
        require_plain_call(function, call)
        name = call.callee_name
        if name is None or call.opcode != "call":
            raise UnsupportedError("this kind of call", call.span)
        if not name.startswith("llvm.") and not all(is_plain_type(each.type) for each in (call, *call.operands)):
            raise UnsupportedError("a call with such types", call.span)
        return not (name.startswith("llvm.") or resolve(Operation(self._machine, function, call, "call")))

    def decode(self, function: Function | None, instruction: Instruction) -> Decoded:
        """The function is None for an instruction that no text has."""
        operands: list[Value] = [each for each in instruction.operands if not isinstance(each, Verbatim)]
        results = instruction.type.fields if isinstance(instruction.type, StructType) else [instruction.type]
        checked = [] if instruction.opcode == "extractvalue" else [each.type for each in operands]
        if not all(map(is_plain_type, (*results, *checked))) or instruction.flags & {"volatile", "atomic"}:
            raise UnsupportedError(f"this `{instruction.opcode}`", instruction.span)
        if instruction.opcode == "extractvalue" and not isinstance(operands[0], Local):
            raise UnsupportedError("an aggregate", instruction.span)
        if function is None:  # SROA would give a variable's phi no more than this
            return Decoded(instruction.opcode, operands, frozenset(implied_flags(self._machine.function) & {"nsz"}))
        op = Operation(self._machine, function, instruction, instruction.opcode)
        if instruction.call and (instruction.call.bundles or not resolve(op)):
            raise UnsupportedError(f"a call of @{instruction.callee_name}", instruction.span)
        moves = op.name in BITWISE or op.name in ("select", "phi")
        found = Decoded(op.name, operands, op.flags - REWRITE_FLAGS if moves else op.flags)
        if op.name not in _OTHERS:
            found = self._as_arithmetic(op, found)
        elif "strictfp" in function.attributes and op.name.startswith("vector.reduce.f"):
            raise UnsupportedError("a plain reduction in strict code", instruction.span)
        if isinstance(instruction.type, StructType) and op.name not in WITH_OVERFLOW:
            raise UnsupportedError("an aggregate", instruction.span)
        return self._with_metadata(op, self._with_attributes(op, found) if instruction.call else found)

    def _as_arithmetic(self, op: Operation, found: Decoded) -> Decoded:
        instruction, callee = op.instruction, op.instruction.callee_name or ""
        is_library = bool(callee) and not callee.startswith("llvm.")
        types = [scalar_of(each.type) for each in (instruction, *found.operands)]
        is_listed = op.name in OPCODES or op.name in _FLOAT_CALLS or op.name == "fcmps"
        is_strict = "strictfp" in op.function.attributes
        if is_library:
            is_listed = len(set(types)) == 1 and isinstance(types[0], FloatType)
        if not is_listed or (op.constrained != is_strict and op.name not in BITWISE):
            raise UnsupportedError(f"`{callee or op.name}`", instruction.span)
        if is_library:
            operator = Operator(f"@{callee}", types[0], "" if op.sets_errno else "memory(none)")
        elif callee:
            words = ", ".join(f"metadata {each.text}" for each in instruction.operands if isinstance(each, Verbatim))
            prefix = "experimental.constrained." * op.constrained
            operator = Operator(prefix + op.name.removeprefix("float "), types[0], words)
        else:
            operator = Operator(op.name, types[0], instruction.predicate)
        return found._replace(operator=operator, effect=ERRNO if op.sets_errno else STRICT * op.constrained)

    def _with_attributes(self, op: Operation, found: Decoded) -> Decoded:
        site, declared = op.instruction.call, op.function.module.functions.get(op.instruction.callee_name or "")
        assert site
        marks: dict[int, list[Attributes]] = {place: [each] for place, each in enumerate(site.argument_attributes)}
        marks[-1], own = [site.return_attributes], dict(site.attributes)
        if declared and not declared.name.startswith("llvm."):
            for place, each in (
                *enumerate(p.attributes for p in declared.parameters),
                (-1, declared.return_attributes),
            ):
                marks[place].append(each)
            own |= declared.attributes
        flags, defined, align = set(found.flags), list[int](), 1
        for place, name, value in ((place, *item) for place, sets in marks.items() for e in sets for item in e.items()):
            if name == "noundef":
                defined.append(place)
            elif name == "nofpclass" and found.operator:
                needed = (each for each in value.split() if _OF_CLASSES.get(each) not in found.flags)
                flags.update(f"nofpclass {place} {each}" for each in needed)
            elif name == "nofpclass" and all(_OF_CLASSES.get(each) in found.flags for each in value.split()):
                continue
            elif name == "align" and found.name in MASKED and place == (found.name == "masked.store"):
                align = max(align, byte_count({name: value}, name))
            elif not self._is_source:
                raise UnsupportedError(f"`{name}` on a call", op.instruction.span)
        demanded = {name for place in defined if place >= 0 for each in marks[place] for name in each}
        if not self._is_source and demanded & {"nofpclass", "align"}:
            raise UnsupportedError("`noundef` with `nofpclass` or `align` on an argument", op.instruction.span)
        is_pure = found.name not in MASKED and found.name != "assume" and found.effect != STRICT
        for name in own.keys() - _TRUE_OF_KNOWN_CALLEES | (own.keys() & {"memory"} if not is_pure else set()):
            is_compared = name.startswith('"') and name not in site.attributes  # with the source's declaration
            if not (self._is_source or is_compared or attributes.CALL_SITE[name] is Treatment.INERT):
                raise UnsupportedError(f"`{name}` on a call", op.instruction.span)
        may_move = "strictfp" not in own or (found.effect == STRICT and not site.attributes.keys() <= {"strictfp"})
        if may_move and found.effect and "strictfp" in op.function.attributes and not self._is_source:
            raise UnsupportedError("a strict call that may be moved", op.instruction.span)
        if found.name in MASKED and len(found.operands) != 3:
            raise UnsupportedError("a masked access with an operand for its alignment", op.instruction.span)
        return found._replace(flags=frozenset(flags), defined=tuple(defined), align=align)

    def _with_metadata(self, op: Operation, found: Decoded) -> Decoded:
        """A source may be run without its own, which only promises."""
        instruction, module = op.instruction, op.function.module
        is_access = found.name in ("load", "store", *MASKED)
        for kind in () if self._is_source else instruction.metadata:
            is_compared = kind in _COMPARED and (is_access or (kind == "llvm.loop" and found.name == "br"))
            is_compared &= kind != "noundef" or found.name == "load"
            # A call that only sets `errno` may say that it writes an `int`.
            is_of_errno = (
                kind == "tbaa" and module.metadata.get("!llvm.errno.tbaa") == f"!{{{instruction.metadata[kind]}}}"
            )
            if not (is_compared or metadata.INSTRUCTION[kind] is Treatment.INERT or (is_of_errno and found.operator)):
                raise UnsupportedError(f"`!{kind}`", instruction.span)
        if not is_access:
            return found
        if found.name not in MASKED:
            accessed = instruction.type if found.name == "load" else found.operands[0].type
            align = instruction.align or self._machine.world.layout.alignment(accessed)
            found = found._replace(
                align=align, defined=(-1,) * (found.name == "load" and "noundef" in instruction.metadata)
            )
        if tag := instruction.metadata.get("tbaa"):
            found = found._replace(tag=read_tag(module, tag), kind=scalar_type(module, tag))
        scopes = () if self._is_source else alias_scopes(module, instruction).values()
        return found._replace(scopes=tuple((frozenset(inside), frozenset(outside)) for inside, outside in scopes))
