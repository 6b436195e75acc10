"""What the definitions of processors' intrinsics share: LLVM's own operations, one lane at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from llfp.errors import UnsupportedError
from llfp.ieee.rounding import NEAREST
from llfp.ir.types import I1, FloatType, Type
from llfp.semantics.float import arithmetic, conversions
from llfp.semantics.float.floating import FloatDefinitions
from llfp.semantics.instructions import integers
from llfp.semantics.library import libm
from llfp.semantics.operation import Definition, Operation
from llfp.semantics.state.environment import NO_FLAGS, only_if
from llfp.semantics.state.values import Float, Lane, LaneType, poison_of
from llfp.semantics.targets.flags import flagged, made_from
from llfp.terms import floats
from llfp.terms.bits import extract
from llfp.terms.term import TRUE, Term

Compute = Callable[..., Lane]
"""Takes the operation and one lane of each operand."""
GENERIC = arithmetic.DEFINITIONS | conversions.DEFINITIONS | integers.DEFINITIONS | libm.DEFINITIONS


def lane_operation(**traits: Any) -> Callable[[Callable[..., Any]], Definition]:
    """Define for `apply` an operation that LLVM lacks, from its bare arithmetic, as `floating` does."""

    def define(compute: Callable[..., Any]) -> Definition:
        table = FloatDefinitions()
        table.floating("", **traits)(compute)
        return table[""]

    return define


def refuse_strict(op: Operation) -> None:
    """LLVM declares these intrinsics to leave the environment alone, which they do not."""
    if op.machine.world.strict:
        raise UnsupportedError(f"`@{op.instruction.callee_name}` in a strictfp function")


def part_of(op: Operation, name: str, type_: Type, predicate: str = "") -> Operation:
    """One step of an intrinsic, on one lane and with the call's flags."""
    part = Operation(op.machine, op.function, op.instruction, name)
    part.type, part.flags, part.predicate, part.written = type_, op.flags, predicate, ()
    return part


def note_strict_use(op: Operation, kind: str) -> None:
    """LLVM takes these intrinsics to have no effect and moves them freely, so only a source can vouch for one."""
    op.machine.promise(key := ("plain", kind))
    op.machine.breach(key, TRUE, f"gains `@{op.instruction.callee_name}`, which may raise anywhere", is_sure=False)


def apply(
    op: Operation, name: str | Definition, type_: Type, *lanes: Lane, predicate: str = "", mode: int | None = None
) -> Lane:
    """One lane of a generic operation, under the call's flags. It rounds in `mode`, if that is given."""
    refuse_strict(op)
    generic = part_of(op, name if isinstance(name, str) else op.name, type_, predicate)
    if mode is not None:
        generic.rounding, generic.assumes_rounding = floats.mode(mode), False
    result = (GENERIC[name] if isinstance(name, str) else name)(generic, *([lane] for lane in lanes))[0]
    if mode not in (None, NEAREST) and isinstance(result, Float) and result.origin:
        # No rewrite flag licenses another direction of rounding, so the algebra may not see through it.
        return replace(result, origin=result.origin._replace(name=f"{result.origin.name} in mode {mode}"))
    return result


def compare(op: Operation, predicate: str, x: Lane, y: Lane, signals: bool = False) -> tuple[Term, Term]:
    """The outcome of an `fcmp`, and whether it is poison."""
    outcome = apply(op, "fcmps" if signals else "fcmp", I1, x, y, predicate=predicate)
    return op.machine.bits_of(outcome), outcome.poison


def unknown_function(op: Operation, name: str, type_: LaneType, *lanes: Lane) -> Lane:
    """Some function of the lanes and of the modes, which both sides share. It refutes nothing."""
    machine, given = op.machine, [flagged(op, each) for each in lanes]
    machine.cannot_refute(f"the values of `@llvm.{op.name}` are not modelled")
    formats = dict.fromkeys(each.format for each in (*given, type_) if isinstance(each, Float | FloatType))
    modes = [op.denormal_mode(f, of_input) for f in formats for of_input in (False, True)]
    key = [*map(machine.bits_of, given), *modes]
    if machine.world.strict:
        note_strict_use(op, name)
        key.append(machine.environment.rounding)
        raised = machine.world.response(f"{name} raises", len(NO_FLAGS), *key)
        may = tuple(extract(raised, each, 1) | poison_of(given) for each in range(raised.sort))
        machine.environment = machine.environment.raising(NO_FLAGS, only_if(machine.path, may))
    bits = machine.world.response(name, machine.width_of(type_), *key)
    return made_from(op, lanes, flagged(op, machine.lane_from(type_, bits, poison_of(given))))
