"""`ppc_fp128`, a sum of two doubles. LLVM does not specify its arithmetic, so most of it is refused."""

from collections.abc import Callable, Sequence
from typing import Any

from llfp.errors import UnsupportedError
from llfp.ieee.formats import DOUBLE, DOUBLE_DOUBLE, NORM, SUB, ZERO
from llfp.ieee.rounding import DOWNWARD, UPWARD
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Int, Lane, choose
from llfp.terms import floats
from llfp.terms.bits import concat, extract, has_class, ite, resize
from llfp.terms.term import FALSE, Term, constant

_TO_INTEGRAL = ("floor", "ceil", "float trunc", "round", "roundeven", "rint", "nearbyint")
_NEVER_ROUND = (
    *_TO_INTEGRAL, "frexp", "minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum", "fmin", "fmax",
    "frem", "fptosi", "fptoui", "fptosi.sat", "fptoui.sat", "fptrunc",
)  # fmt: skip
_ROUNDING: dict[str, Callable[..., Term]] = {
    "fadd": floats.add, "fsub": floats.subtract, "fmul": floats.multiply, "fdiv": floats.divide, "fma": floats.fma,
    "sqrt": floats.sqrt, "ldexp": floats.scale,
    "sitofp": lambda mode, n: floats.from_int(mode, n, DOUBLE_DOUBLE),
    "uitofp": lambda mode, n: floats.from_int(mode, resize(n, n.sort + 1), DOUBLE_DOUBLE),
}  # fmt: skip
_UNSPECIFIED = "LLVM does not specify arithmetic in ppc_fp128"


def is_one_double(x: Lane) -> bool:
    """Whether it is known to have no lower half."""
    return not isinstance(x, Float) or x.format is not DOUBLE_DOUBLE or extract(x.bits, 64, 63).value == 0


def _is_exact_in_double(op: Operation, operands: Sequence[Lane]) -> bool:
    """Whether plain doubles give a plain double, which any arithmetic on pairs of them gets right."""
    if op.name not in _ROUNDING:
        return op.name in _NEVER_ROUND
    given = [x.number if isinstance(x, Float) else op.machine.bits_of(x) for x in operands]
    down, up = (_ROUNDING[op.name](floats.mode(mode), *given) for mode in (DOWNWARD, UPWARD))
    return floats.less(down, up) is FALSE


def is_involved(op: Operation, operands: Sequence[Lane]) -> bool:
    return any(isinstance(each, Float) and each.number.sort is DOUBLE_DOUBLE for each in operands) or (
        op.name in ("fpext", "sitofp", "uitofp", "convert.from.fp16") and op.format is DOUBLE_DOUBLE
    )


def _halves(x: Lane) -> tuple[Float, Float]:
    assert isinstance(x, Float)
    return Float.from_bits(DOUBLE, extract(x.bits, 0, 64)), Float.from_bits(DOUBLE, extract(x.bits, 64, 64))


def _to_integral(op: Operation, x: Float, in_ieee: Callable[..., Any]) -> Float:
    """Some integer of the operand's sign, and the operand itself where that is zero, infinite or NaN."""
    r = Float.from_bits(DOUBLE_DOUBLE, op.machine.world.response(f"ppc_fp128 {op.name}", 128, x.bits))
    r = choose(has_class(r.number, NORM | ZERO), r, Float.of(constant(DOUBLE_DOUBLE, 0)))
    special: Float = in_ieee(Float(x.number, x.nan_sign, x.nan_fraction))
    return choose(has_class(x.number, NORM | SUB), r.with_sign(floats.with_sign(x.sign, r.number), x.sign), special)


def compute(op: Operation, given: Sequence[Lane], operands: Sequence[Lane], in_ieee: Callable[..., Any]) -> Any:
    """The result of an operation, from its definition for the IEEE formats. `operands` are `given` under `nsz`."""
    if op.machine.world.strict or op.may_flush(DOUBLE_DOUBLE):
        raise UnsupportedError(f"`{op.name}` in ppc_fp128 outside the default environment")
    first = operands[0]
    if op.name == "convert.from.fp16" or (
        op.name == "fpext" and isinstance(first, Float) and DOUBLE.holds(first.format)
    ):
        high = in_ieee(*operands)
        return Float.from_bits(DOUBLE_DOUBLE, concat(constant(64, 0), extract(high.bits, 0, 64)))
    if op.name == "fcmp":
        (a, x_low), (b, y_low) = map(_halves, operands)
        tied = floats.equal(a.number, b.number) & has_class(a.number, NORM)
        lows = [Float.of(ite(floats.is_nan(low.number), constant(DOUBLE, 0), low.number)) for low in (x_low, y_low)]
        compared: Int = choose(tied, in_ieee(*lows), in_ieee(a, b))
        return compared
    op.machine.cannot_refute(_UNSPECIFIED)  # even the sign of a zero lower half is anyone's guess
    if op.name == "fptrunc" and op.format is DOUBLE:
        return in_ieee(_halves(first)[0])
    if all(map(is_one_double, given)) and _is_exact_in_double(op, operands):
        return in_ieee(*(Float(x.number, x.nan_sign, x.nan_fraction) if isinstance(x, Float) else x for x in operands))
    if op.name in _TO_INTEGRAL and isinstance(first, Float):
        return _to_integral(op, first, in_ieee)
    raise UnsupportedError(f"`{op.name}` in ppc_fp128")
