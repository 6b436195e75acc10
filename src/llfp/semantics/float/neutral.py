"""Operands that change nothing: the start value that a reduction can do without, and the 1 of `x * 1`."""

from collections.abc import Sequence

from llfp.ir.model import Aggregate, Keyword, Scalar, Splat
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Int, Lane, has_several_encodings
from llfp.terms.term import FALSE

_ALWAYS_HAND_ON = ("fpext", "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum", "fmin", "fmax")
_IDLE_PLACES = {"fadd": (0, 1), "fsub": (0, 1), "fmul": (0, 1), "fdiv": (1,), "ldexp": (1,)}


def may_be_dropped(op: Operation, x: Float, operands: Sequence[Lane]) -> bool:
    """Whether `noop_flush` lets a pass replace the operation by that operand, up to its sign and format."""
    if op.rules.noop_flush == "required" or not op.machine.latitude.is_unspecified:
        return False
    for place in _IDLE_PLACES.get(op.name, ()) if len(operands) == 2 <= len(op.written) else ():
        # Only a literal counts, so that a replay on constants is no freer than the run that it confirms.
        if operands[1 - place] is x and isinstance(op.written[place], Scalar | Aggregate | Splat | Keyword):
            other = operands[place]
            if isinstance(other, Float):
                idle = x.format.one if op.name in ("fmul", "fdiv") else 0
                return other.number.value in (idle, idle | x.format.sign_bit)
            return isinstance(other, Int) and other.bits.value == 0
    return op.name in _ALWAYS_HAND_ON


def extremum_may_signal(op: Operation) -> bool:
    """Whether a `minnum` may tell a signalling NaN from a quiet one. A source always may: LLVM folds a literal so."""
    return op.rules.minnum_snan == "either" or op.machine.latitude.is_unspecified


def is_idle_start(op: Operation, start: Lane) -> bool:
    """Whether the second step has the same outcomes without the first. It may quiet a NaN or free a zero itself.

    The reduction is then the same term as the plain chain of its lanes."""
    if op.name not in ("fadd", "fmul") or not isinstance(start, Float) or start.poison is not FALSE:
        return False
    f, world = start.format, op.machine.world
    frees_zero = "nsz" in op.flags and op.nsz_frees_result
    neutral = (f.one,) if op.name == "fmul" else (f.sign_bit, 0) if frees_zero else (f.sign_bit,)
    is_plain = op.rules.nan == "langref" and op.rules.value_flags == "poison" and not (world.nan_target or world.strict)
    return start.number.value in neutral and is_plain and not (op.may_flush(f) or has_several_encodings(f))
