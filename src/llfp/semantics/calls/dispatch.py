"""Calls: of intrinsics, of library functions, of functions in the module, and of unknown ones."""

from __future__ import annotations

from collections.abc import Callable

from llfp.errors import UnsupportedError
from llfp.ir.analysis.linkage import may_be_replaced
from llfp.ir.attachments import metadata_as_attributes
from llfp.ir.catalogue.effects import Effect, ruled_out_at
from llfp.ir.model import Attributes, Function
from llfp.ir.types import VectorType
from llfp.semantics.calls.resolution import resolve
from llfp.semantics.calls.unknown import EXCEPTION, UnknownCall
from llfp.semantics.definitions import table_of
from llfp.semantics.float.value_flags import flip_zero, hold_to_flags
from llfp.semantics.instructions.accesses import fetch, the_pointer
from llfp.semantics.instructions.attributes import constrain, is_same_value, passed_by_value
from llfp.semantics.instructions.copies import private_copy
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
    inlines &= not (declared and declared.name in op.machine.world.opaque)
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
    declared, is_known = _callee(op, callee), resolve(op)
    if site.bundles and op.name != "assume":
        raise UnsupportedError("an operand bundle")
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
            is_same = is_same_value(machine, lanes, result, op.type)
            machine.undefined_if(~is_same, "does not return its `returned` argument")
    sets = [site.return_attributes, declared.return_attributes if declared else {}]
    sets.append(metadata_as_attributes(op.function.module, op.instruction))  # its poison meets `noundef` too
    return constrain(machine, result, sets, "its result") if any(sets) else result


def _progress(machine: Machine) -> tuple[int, int, int]:
    return len(machine.trace.steps), len(machine.behaviour.events), len(machine.memory.accesses)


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
    elif tag not in ("ignore", "cold"):
        machine.not_modelled(f"the bundle `{tag}` of `llvm.assume` is not modelled in this form")


def landing_pad(op: Operation, clauses: list[Lanes], exception: Lanes) -> Lanes:
    catches_all = any(isinstance(lane, Pointer) and lane.is_null is TRUE for each in clauses for lane in each)
    if clauses and not (catches_all and "filter" not in op.instruction.detail):
        op.machine.cannot_prove("which exceptions a `landingpad` catches is not modelled")
    return exception if op.type == EXCEPTION else op.machine.responses("exception", op.type, op.machine.event_count)
