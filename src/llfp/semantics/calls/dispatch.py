"""Calls: of intrinsics, of library functions, of functions in the module, and of unknown ones."""

from __future__ import annotations

from collections.abc import Callable

from llfp.errors import UnsupportedError
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.analysis.linkage import may_be_replaced
from llfp.ir.attachments import metadata_as_attributes
from llfp.ir.catalogue.effects import Effect, ruled_out_at
from llfp.ir.catalogue.headers import EXACT_LINKAGES
from llfp.ir.demangling import display_name
from llfp.ir.model import Attributes, Call, Function
from llfp.ir.types import VectorType
from llfp.semantics.calls.exceptions import TYPE_ID, type_id
from llfp.semantics.calls.resolution import resolve
from llfp.semantics.calls.unknown import UnknownCall
from llfp.semantics.definitions import table_of
from llfp.semantics.float.value_flags import flip_zero, hold_to_flags
from llfp.semantics.instructions.accesses import fetch, the_pointer
from llfp.semantics.instructions.attributes import constrain, hold_to_returned, passed_by_value
from llfp.semantics.instructions.copies import private_copy
from llfp.semantics.instructions.integers import unsettled_if
from llfp.semantics.machine import Machine
from llfp.semantics.memory import promises
from llfp.semantics.memory.contents import BYTE
from llfp.semantics.operation import Operation
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.frames import Frame, is_tail_call
from llfp.semantics.state.records import Called
from llfp.semantics.state.values import Lanes, Pointer
from llfp.terms.term import TRUE, constant

Inline = Callable[[Function, list[Lanes]], Lanes | None]
"""Runs a function of the module, or declines to."""
_MARKERS = ("lifetime.start", "lifetime.end", "stackrestore", "invariant.start", "invariant.end")


def _callee(op: Operation, pointer: Lanes) -> Function | None:
    """The function that a call names, or that its pointer surely points to, if the call has the right types for it."""
    name = op.instruction.callee_name
    if pointer and the_pointer(pointer).offset.value == 0 and pointer[0].poison.value == 0:
        names = {block: each for each, block in op.machine.world.blocks.items()}
        name = names.get(the_pointer(pointer).block.value or 0)
    declared = op.machine.world.opaque.get(name or "") or op.function.module.functions.get(name or "")
    if declared is None or _matches(op, declared):
        return declared
    if declared.is_definition:
        raise UnsupportedError("a call whose types differ from its callee's")
    op.machine.cannot_refute("a call's types differ from its callee's")
    return None


def _count_calls(function: Function, callee: str) -> int:
    return sum(each.callee_name == callee for each in reached_instructions(function))


def _note_open_questions(op: Operation, callee: Function) -> None:
    """Where LangRef does not say what a call of this callee does, or the model follows only one of two promises."""
    machine, site, name = op.machine, op.instruction.call, display_name(callee.name)
    assert site
    if "null_pointer_is_valid" in callee.attributes.keys() - op.function.attributes.keys():
        machine.cannot_decide(f"null is valid in {name} and not in its caller")
    for own, parameter in zip(site.argument_attributes, callee.parameters, strict=False):
        for each in own.keys() & parameter.attributes.keys() & {"captures", "initializes"}:
            if own[each] != parameter.attributes[each]:
                machine.cannot_decide(f"a call of {name} has another `{each}` than its callee")
    has_value_attributes = callee.return_attributes or any(each.attributes for each in callee.parameters)
    if "speculatable" in callee.attributes and has_value_attributes and not callee.is_definition:
        machine.cannot_refute(f"{name} is speculatable, so it may never break its attributes")
    if callee.is_definition and callee.linkage not in EXACT_LINKAGES and machine.function is not machine.world.source:
        freezes = any(each.opcode == "freeze" for each in reached_instructions(callee))
        if freezes and _count_calls(machine.function, callee.name) != _count_calls(machine.world.source, callee.name):
            machine.cannot_decide(f"the calls of {name} differ in number, and another copy may freeze otherwise")


def _by_value(op: Operation, lanes: Lanes, marks: Attributes, inlines: bool) -> Lanes:
    """A `byval` argument: a copy for a function of the module, and the bytes for any other."""
    machine, (size, align) = op.machine, passed_by_value(op.machine, op.function, marks)
    pointer = machine.memory.check_access(the_pointer(lanes), size, 1, writes=False)
    if inlines:
        return [private_copy(machine, pointer, size, align, constant(pointer.basis.sort, 0))]
    return [fetch(machine, moved(pointer, offset), BYTE)[0] for offset in range(size)]


def _call_function(
    op: Operation,
    declared: Function | None,
    arguments: list[Lanes],
    marks: list[Attributes],
    callee: Lanes,
    inline: Inline,
) -> Lanes:
    """A call that is no operation of the table."""
    assert op.instruction.call
    inlines = bool(declared and declared.is_definition and not may_be_replaced(declared.module, declared))
    inlines &= not (declared and {declared.name, op.instruction.callee_name} & op.machine.world.opaque.keys())
    earlier = len(op.machine.memory.objects)
    given = [
        _by_value(op, lanes, own if "byval" in own else each, inlines) if "byval" in each else lanes
        for lanes, each, own in zip(arguments, marks, op.instruction.call.argument_attributes, strict=False)
    ]
    if "nsz" in op.flags:
        given = [[flip_zero(op, lane) for lane in lanes] for lanes in given]
    result = inline(declared, given) if declared and inlines else None
    if result is not None and not op.machine.world.program_start:
        op.machine.memory.end_frame(earlier)
    if result is None:
        result = UnknownCall(op, op.instruction.call, declared).run(given, marks, [] if declared else callee)
        # An unknown pointer is never a local, so the model could not keep this promise.
        handed_back = (lanes for lanes, each in zip(given, marks, strict=False) if "returned" in each)
        result = next((lanes for lanes in handed_back if lanes and isinstance(lanes[0], Pointer)), result)
    result = [flip_zero(op, lane) for lane in result] if "nsz" in op.flags else result
    if not isinstance(op.type, VectorType):
        return hold_to_flags(op, [lane for lanes in arguments for lane in lanes], result)[0]
    held = []
    for place, lane in enumerate(result):
        given_here = [each for lanes in arguments for each in ([lanes[place]] if len(lanes) == len(result) else lanes)]
        held += hold_to_flags(op, given_here, [lane])[0]
    return held


def call(op: Operation, arguments: list[Lanes], callee: Lanes, inline: Inline) -> Lanes:
    """`callee` is the pointer that an indirect call goes through."""
    machine, site = op.machine, op.instruction.call
    assert site is not None
    if (op.instruction.callee_name or "").startswith(TYPE_ID):
        return type_id(op, arguments)
    declared, is_known = _callee(op, callee), resolve(op, with_effects=True)
    if any("inalloca" in each or "preallocated" in each for each in site.argument_attributes):
        machine.cannot_decide("an `inalloca` or `preallocated` argument is not modelled")
    if declared and not is_known:
        _note_open_questions(op, declared)
    path, before = machine.path & machine.running, _progress(machine)
    attributes = [[each] for each in site.argument_attributes]
    for sets, parameter in zip(attributes, declared.parameters if declared else (), strict=False):
        sets.append(parameter.attributes)
    arguments = [
        constrain(machine, lanes, sets, f"argument {number}", lasting=False) if any(sets) else lanes
        for number, (lanes, sets) in enumerate(zip(arguments, attributes, strict=False), 1)
    ]
    if is_known:
        result = _call_operation(op, declared, arguments, attributes)
    else:
        result = _call_function(op, declared, arguments, [sets[-1] | sets[0] for sets in attributes], callee, inline)
    if not machine.world.program_start:
        spans = map(range, before, _progress(machine))
        machine.trace.calls.append(Called(op.instruction, op.function, declared, path, arguments, is_known, *spans))
    if "noreturn" in site.attributes or (declared and "noreturn" in declared.attributes):
        machine.undefined_if(TRUE, "returns from a noreturn call")
    for lanes, sets in zip(arguments, attributes, strict=False):
        if any("returned" in each for each in sets):
            is_run = len(machine.trace.steps) > before[0]
            hold_to_returned(machine, lanes, result, op.type, declared.name if declared and is_run else None)
    sets = [site.return_attributes, declared.return_attributes if declared else {}]
    sets.append(metadata_as_attributes(op.function.module, op.instruction))  # its poison meets `noundef` too
    return constrain(machine, result, sets, "its result") if any(sets) else result


def _progress(machine: Machine) -> tuple[int, int, int]:
    return len(machine.trace.steps), len(machine.behaviour.events), len(machine.memory.accesses)


def _hides_its_effect(marker: str, site: Call) -> bool:
    """LangRef does not say that a marker accesses memory. But LLVM moves accesses past one that is said not to."""
    is_restricted = any(each.keys() & {"readnone", "readonly", "writeonly"} for each in site.argument_attributes)
    return (is_tail_call(site) and not marker.startswith("invariant.")) or is_restricted or "memory" in site.attributes


def _call_operation(
    op: Operation, declared: Function | None, arguments: list[Lanes], attributes: list[list[Attributes]]
) -> Lanes:
    """An intrinsic or a library function, held to its attributes. Those that an intrinsic declares are LLVM's own."""
    machine, site, name = op.machine, op.instruction.call, op.instruction.callee_name or ""
    assert site
    if name.startswith("llvm."):
        declared, attributes = None, [sets[:1] for sets in attributes]
    define = table_of(op.name)[op.name]
    has_pointers = any(Pointer in map(type, lanes) for lanes in arguments)
    if op.name in _MARKERS and _hides_its_effect(op.name, site):
        unsettled_if(op, TRUE, f"has an `llvm.{op.name}` that is said to leave its memory alone")
    if not (declared or site.attributes or has_pointers) or op.name.startswith("lifetime."):
        return define(op, *arguments)
    around = machine.ruled_out
    frame = Frame(name, op.function, ruled_out_at(site, declared) - {Effect.RETURNS}, is_tail_call=is_tail_call(site))
    result = define(op, *promises.enter(machine.memory, frame, arguments, attributes))
    promises.leave(machine.memory, result)
    machine.ruled_out = around
    return result


def _matches(op: Operation, declared: Function) -> bool:
    given = [each.type for each in op.written]
    wanted = [each.type for each in declared.parameters]
    return declared.return_type == op.type and wanted == (given[: len(wanted)] if declared.variadic else given)


def assume_bundle(machine: Machine, tag: str, operands: list[Lanes]) -> None:
    """An operand bundle of `llvm.assume`, which says what an attribute with `noundef` would."""
    numbers = [machine.bits_of(a).value if a.poison.value == 0 else None for lanes in operands[1:] for a in lanes]
    if tag in ("nonnull", "noundef") and len(operands) == 1:
        constrain(machine, operands[0], [{tag: "", "noundef": ""}], "what it assumes")
    elif (
        len(numbers) == 1 and numbers[0] and (tag == "dereferenceable" or (tag, numbers[0].bit_count()) == ("align", 1))
    ):
        constrain(machine, operands[0], [{tag: str(numbers[0]), "noundef": ""}], "what it assumes", lasting=False)
    elif tag not in ("ignore", "cold", "convergencectrl"):
        machine.not_modelled(f"the bundle `{tag}` of `llvm.assume` is not modelled in this form")
