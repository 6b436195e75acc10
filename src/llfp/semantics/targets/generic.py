"""What the definitions of processors' intrinsics share: LLVM's own operations, one lane at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from llfp.errors import UnsupportedError
from llfp.ieee.rounding import NEAREST
from llfp.ir.types import I1, FloatType, Type
from llfp.semantics.float import arithmetic, conversions
from llfp.semantics.float.floating import FloatDefinitions
from llfp.semantics.float.value_flags import flip_zero, hold_to_flags
from llfp.semantics.instructions import integers
from llfp.semantics.library import libm
from llfp.semantics.operation import Definition, Operation
from llfp.semantics.state.values import Float, L, Lane, LaneType, choose, poison_of
from llfp.terms import floats
from llfp.terms.bits import extract, top_bit
from llfp.terms.term import TRUE, Term

_GENERIC = arithmetic.DEFINITIONS | conversions.DEFINITIONS | integers.DEFINITIONS | libm.DEFINITIONS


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


def apply(
    op: Operation, name: str | Definition, type_: Type, *lanes: Lane, predicate: str = "", mode: int | None = None
) -> Lane:
    """One lane of a generic operation, under the call's flags. It rounds in `mode`, if that is given."""
    refuse_strict(op)
    generic = Operation(op.machine, op.function, op.instruction, name if isinstance(name, str) else op.name)
    generic.type, generic.predicate, generic.written = type_, predicate, ()
    if mode is not None:
        generic.rounding, generic.assumes_rounding = floats.mode(mode), False
    result = (_GENERIC[name] if isinstance(name, str) else name)(generic, *([lane] for lane in lanes))[0]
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
    if machine.world.strict:  # LLVM moves it freely, so only the source can vouch for what it raises
        modes.append(machine.environment.rounding)
        machine.promise(key := ("plain", name))
        machine.breach(key, TRUE, f"gains `llvm.{op.name}`, which may raise anywhere", is_sure=False)
    bits = machine.world.response(name, machine.width_of(type_), *map(machine.bits_of, given), *modes)
    return flagged(op, machine.lane_from(type_, bits, poison_of(given)))


def flagged(op: Operation, lane: Lane) -> Lane:
    """An operand or a result under the call's `nsz`, `nnan` and `ninf`, where no generic operation applies them."""
    return hold_to_flags(op, [], [flip_zero(op, lane) if "nsz" in op.flags else lane])[0][0]


def sign_of(lane: Lane) -> Term:
    """The top bit of a float or an integer."""
    return lane.sign if isinstance(lane, Float) else top_bit(lane.terms()[1])


def picked(table: Sequence[L], index: Term) -> L:
    """An entry of a table that has one for each value of the index."""
    if index.value is not None:
        return table[index.value]
    for place in range(index.sort):
        bit = extract(index, place, 1)
        table = [choose(bit, odd, even) for even, odd in zip(table[::2], table[1::2], strict=True)]
    return table[0]
