"""Correctly rounded library functions, from MPFR.

MPFR truncates to two bits more than the format has, in its own far wider exponent range, and says whether that was
exact. The one rounder does the rest, so subnormals, overflow and every rounding mode come out right.
"""

from typing import Any

import gmpy2

from llfp.ieee.formats import Format
from llfp.ieee.rounding import NEAREST, round_scaled

_UNARY = (
    "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "exp", "exp2",
    "exp10", "expm1", "log", "log2", "log10", "log1p", "cbrt", "erf", "erfc", "tgamma", "lgamma", "sinpi", "cospi",
    "rec_sqrt",
)  # fmt: skip
ARITY = dict.fromkeys(_UNARY, 1) | dict.fromkeys(("atan2", "pow", "hypot"), 2)


def evaluate(name: str, f: Format, *operands: int, mode: int = NEAREST) -> int:
    """The bits of the C function `name`. A NaN operand is taken as quiet, and a NaN result is the preferred NaN."""
    if ARITY.get(name) != len(operands):
        raise ValueError(f"no library function {name} of {len(operands)} operands")
    with gmpy2.context(precision=f.precision + 2, round=gmpy2.RoundToZero):
        context = gmpy2.get_context()
        numbers = [_to_mpfr(f, each) for each in operands]
        if name in ("sinpi", "cospi"):
            return _from_mpfr(f, mode, *_of_half_turns(context, name == "cospi", *numbers))
        if name == "lgamma":
            value, _ = context.lgamma(*numbers)
        else:
            value = getattr(context, "gamma" if name == "tgamma" else name)(*numbers)
        return _from_mpfr(f, mode, value, value.rc != 0)


def _to_mpfr(f: Format, x: int) -> Any:
    if f.is_nan(x):
        return gmpy2.nan()
    negative, m, e = f.unpack(x)
    magnitude = gmpy2.inf() if x & ~f.sign_bit == f.infinity else gmpy2.mpfr(m)
    magnitude = gmpy2.mul_2exp(magnitude, e) if e >= 0 else gmpy2.div_2exp(magnitude, -e)
    return -magnitude if negative else magnitude


def _from_mpfr(f: Format, mode: int, value: Any, inexact: bool) -> int:
    if gmpy2.is_nan(value):
        return f.nan
    negative = gmpy2.is_signed(value)
    if gmpy2.is_infinite(value):
        return f.infinity | (f.sign_bit if negative else 0)
    # A zero is inexact where even MPFR's range is too small.
    m, e = map(int, value.as_mantissa_exp()) if value else (0, f.least_exponent - 2)
    return round_scaled(f, mode, negative, abs(m) << 1 | inexact, e - 1)


def _of_half_turns(context: Any, cosine: bool, x: Any) -> tuple[Any, bool]:
    """`sin(pi * x)` or `cos(pi * x)`, which gmpy2 lacks, truncated; and whether that is inexact."""
    if not gmpy2.is_finite(x):
        return gmpy2.nan(), False
    half_turns = gmpy2.mpq(x)
    quadrant = round(2 * half_turns)
    rest = half_turns - gmpy2.mpq(quadrant, 2)
    quadrant += cosine
    function = context.cos if quadrant & 1 else context.sin
    sign = (-1 if quadrant & 2 else 1) * (-1 if rest < 0 and not quadrant & 1 else 1)
    if not rest:
        return gmpy2.mpfr(sign) if quadrant & 1 else gmpy2.zero(-1 if gmpy2.is_signed(x) and not cosine else 1), False
    # The result is irrational and monotonic in pi, so bounds on pi that are close enough give the same digits.
    precision = context.precision
    while True:
        precision *= 2
        bounds = (gmpy2.context(precision=precision, round=each) for each in (gmpy2.RoundDown, gmpy2.RoundUp))
        low, high = (function(bound.mul(bound.const_pi(), abs(rest))) for bound in bounds)
        if low == high:
            return sign * low, True
