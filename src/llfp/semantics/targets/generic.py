"""What the definitions of processors' intrinsics share: LLVM's own operations, one lane at a time."""

from llfp.errors import UnsupportedError
from llfp.ir.types import I1, Type
from llfp.semantics.float import arithmetic, conversions
from llfp.semantics.float.value_flags import flip_zero, hold_to_flags
from llfp.semantics.instructions import integers
from llfp.semantics.library import libm
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Lane
from llfp.terms import floats
from llfp.terms.term import Term

_GENERIC = arithmetic.DEFINITIONS | conversions.DEFINITIONS | integers.DEFINITIONS | libm.DEFINITIONS


def apply(op: Operation, name: str, type_: Type, *lanes: Lane, predicate: str = "", mode: int | None = None) -> Lane:
    """One lane of a generic operation, under the call's flags. It rounds in `mode`, if that is given."""
    if op.machine.world.strict:
        raise UnsupportedError(f"`@{op.instruction.callee_name}` in a strictfp function")
    generic = Operation(op.machine, op.function, op.instruction, name)
    generic.type, generic.predicate, generic.written = type_, predicate, ()
    if mode is not None:
        generic.rounding, generic.assumes_rounding = floats.mode(mode), False
    return _GENERIC[name](generic, *([lane] for lane in lanes))[0]


def compare(op: Operation, predicate: str, x: Lane, y: Lane) -> tuple[Term, Term]:
    """The outcome of an `fcmp`, and whether it is poison."""
    outcome = apply(op, "fcmp", I1, x, y, predicate=predicate)
    return op.machine.bits_of(outcome), outcome.poison


def flagged(op: Operation, lane: Lane) -> Lane:
    """An operand or a result under the call's `nsz`, `nnan` and `ninf`, where no generic operation applies them."""
    return hold_to_flags(op, [], [flip_zero(op, lane) if "nsz" in op.flags else lane])[0][0]
