"""A bound on what any licensed rewrite of an expression computes, at one input.

A rewrite keeps the real value. Its rounding errors are relative to the expression's magnitude, which is the value that
it would have if nothing cancelled. That holds in every grouping, as long as none can leave the normal range.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from math import inf
from typing import NamedTuple

from flint import arb

from llfp.ieee.formats import FINITE, QUAD, Format
from llfp.kernel.licences.reach import ESTIMATED_BITS
from llfp.reals.balls import Ball, of_float, operate
from llfp.reals.expressions import EXTREMA, FUNCTIONS, FUSED, SUMS

ESTIMATE = 2.0**-ESTIMATED_BITS
"""The relative error that an estimate may have. LangRef sets no limit."""
_SPARE_EXPONENTS = 3


class Tally(NamedTuple):
    """What the errors of an expression depend on, besides its magnitude."""

    roundings: int = 0
    """With each shared part counted as often as it is used."""
    precision: int = QUAD.precision
    """Of the narrowest format that it rounds to."""
    span: float = 0
    """No partial result of any grouping has an exponent further than this from zero, unless it has cancelled."""
    room: int = QUAD.max_exponent
    """The greatest span that is safe in its formats."""
    error: float = 0
    """The relative error of its approximations."""


class Bound:
    def __init__(self, real: Ball, magnitude: Ball, grain: float, tally: Tally) -> None:
        self.real, self.magnitude, self.tally = real, magnitude, tally
        self.grain = grain
        """Each of its terms is a multiple of two to this power. Minus infinity if that is not known."""

    @cached_property
    def ball(self) -> Ball:
        """Holds every licensed result. It is exact if no grouping rounds, and not finite if nothing is known."""
        tally = self.tally
        if not tally.roundings:
            return self.real
        if tally.span > tally.room or tally.roundings >> tally.precision - 3 or not self.magnitude.is_finite():
            return arb.nan()
        if not tally.error and _exponent(self.magnitude) < self.grain + tally.precision:
            return self.real
        error = arb((tally.roundings, 2 - tally.precision)) + tally.error
        return self.real + self.magnitude * error * (1 + error) * arb(0, 1) if error < 0.5 else arb.nan()


UNBOUNDED = Bound(arb.nan(), arb.nan(), -inf, Tally(roundings=2))


def _exponent(x: Ball) -> float:
    """That of its leading bit, at most."""
    if not x.is_finite():
        return inf
    mantissa, exponent = x.abs_upper().man_exp()
    return int(exponent) + int(mantissa.bit_length()) - 1 if mantissa else -inf


def _distance(x: Ball) -> float:
    return 0 if x.is_zero() else abs(_exponent(x))


def _number(value: Ball, mantissa: int, exponent: int) -> Bound:
    grain = exponent + (mantissa & -mantissa).bit_length() - 1 if mantissa else 0
    return Bound(value, abs(value), grain, Tally(span=_distance(value)))


@lru_cache(maxsize=4096)
def of_number(f: Format, bits: int) -> Bound:
    if not f.classify(bits) & FINITE:
        return Bound(arb.nan(), arb.nan(), -inf, Tally())
    return _number(of_float(f, bits), *f.unpack(bits)[1:])


def of_integer(value: int) -> Bound:
    return _number(arb(value), abs(value), 0)


def _joined(operands: Sequence[Bound], multiplies: bool) -> Tally:
    roundings, precisions, spans, rooms, errors = zip(*(each.tally for each in operands), strict=True)
    span, error = (sum(each) if multiplies else max(each) for each in (spans, errors))
    return Tally(sum(roundings), min(precisions), span, min(rooms), error)


def rounded(x: Bound, f: Format, times: int = 1, error: float = 0) -> Bound:
    # The precision is kept clear too, so that what is flushed after a cancellation is within the rounding error.
    room = f.max_exponent - _SPARE_EXPONENTS - (f.precision if 2 * f.precision < f.max_exponent else 0)
    roundings, precision, span, least_room, earlier = x.tally
    span = max(span, _distance(x.magnitude))
    tally = Tally(roundings + times, min(precision, f.precision), span, min(least_room, room), earlier + error)
    return Bound(x.real, x.magnitude, x.grain, tally)


def _sum(name: str, x: Bound, y: Bound) -> Bound:
    real = operate(name, x.real, y.real)
    return Bound(real, x.magnitude + y.magnitude, min(x.grain, y.grain), _joined((x, y), multiplies=False))


def _product(x: Bound, y: Bound) -> Bound:
    return Bound(x.real * y.real, x.magnitude * y.magnitude, x.grain + y.grain, _joined((x, y), multiplies=True))


def _reciprocal(x: Bound) -> Bound:
    least = x.ball.abs_lower() if x.ball.is_finite() else arb(0)
    if least.is_zero():
        return UNBOUNDED
    grain = -_exponent(least) if x.ball.is_exact() and least.man_exp()[0] == 1 else -inf
    span = max(x.tally.span, _distance(least))
    return Bound(1 / x.real, x.magnitude / (least * least), grain, x.tally._replace(span=span))


def _function(name: str, operands: Sequence[Bound]) -> Bound:
    tally, [x, *_] = _joined(operands, multiplies=True), operands
    if name == "sqrt" and x.ball > 0:
        return Bound(x.real.sqrt(), x.magnitude / x.ball.lower().sqrt(), -inf, tally)
    if tally.span > 64 or not all(each.ball.is_finite() for each in operands):
        return UNBOUNDED
    real = operate(name, *(each.ball for each in operands))
    if name in ("pow", "powi"):  # It may be multiplied out.
        times = 1 << int(min(max(_exponent(operands[1].ball) + 1, 0), 64))
        tally = tally._replace(roundings=tally.roundings + times, span=times * (x.tally.span + 1))
    # Near a zero of the function, only the absolute error is small.
    is_relative = name.startswith(("pow", "ldexp")) or name in ("exp", "exp2", "exp10")
    return Bound(real, abs(real) if is_relative else abs(real) + 1, -inf, tally)


def difference(x: Bound, y: Bound) -> Bound:
    """What a comparison looks at, since terms may move from one side to the other."""
    return _sum("fsub", x, y)


def of_operation(name: str, f: Format, operands: Sequence[Bound], error: float = 0) -> Bound | None:
    """None for an operation that is not known. `error` is that of an approximation."""
    x, y = operands[0], operands[-1]
    if name in SUMS:
        return rounded(_sum(name, x, y), f, 1, error)
    if name == "fmul":
        return rounded(_product(x, y), f, 1, error)
    if name in FUSED:
        return rounded(_sum("fadd", _product(x, operands[1]), y), f, 2, error)
    if name == "fdiv":
        return rounded(_product(x, _reciprocal(y)), f, 2, error)
    if name == "fptrunc":  # It may go through another format, or cancel against an `fpext`.
        return rounded(x, f, 2, error)
    if name in ("fneg", "fabs"):
        return Bound(operate(name, x.real), x.magnitude, x.grain, x.tally)
    if name == "copysign" and (y.ball > 0 or y.ball < 0):
        return Bound(abs(x.real) if y.ball > 0 else -abs(x.real), x.magnitude, x.grain, x.tally)
    if name in EXTREMA and x.ball.is_finite() and y.ball.is_finite():
        real, tally = operate(name, x.real, y.real), _joined(operands, multiplies=False)
        return Bound(real, x.magnitude.max(y.magnitude), min(x.grain, y.grain), tally)
    return rounded(_function(name, operands), f, 4, error) if name in FUNCTIONS - {"atan2"} else None
