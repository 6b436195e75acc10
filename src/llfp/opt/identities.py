"""The identities of `simplify`, as data that the optimizer applies and the test suite proves.

A pattern is an operation, plain or constrained, on variables, constants and further operations. Each guard reads
"not if this variable may have one of these classes, while all these circumstances hold". The operation's `nnan` and
`ninf` rule classes out, as do `nofpclass`, dominating tests and the arithmetic that gave the operand.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Flag, auto
from math import inf, nan
from typing import NamedTuple

from llfp.ieee.formats import ALL, INF, NAN, NEGATIVE, NZERO, PZERO, SNAN, SUB, ZERO
from llfp.ir.catalogue.operations import Trait, intrinsics_with


class When(Flag):
    """The circumstances of an operation."""

    ALWAYS = 0
    ROUNDS_DOWN = auto()
    """The mode may be downward, where an exact zero sum is -0."""
    ROUNDS_OTHERWISE = auto()
    QUIETS = auto()
    """A signalling NaN must not come out. Operations that must raise invalid for one are among these."""
    FLUSHES = auto()
    """A subnormal operand may have to be read as zero."""
    NOT_IEEE = auto()
    """Either half of the denormal mode may flush."""
    SIGNED_ZEROS = auto()
    """There is no `nsz`."""
    NANS = auto()
    """There is no `nnan`."""


class Applied(NamedTuple):
    name: str
    operands: tuple[Pattern, ...]


class MadeBy(NamedTuple):
    """A variable that one of these operations defines."""

    variable: str
    names: tuple[str, ...]


Pattern = Applied | MadeBy | str | float


class Guard(NamedTuple):
    variable: str
    classes: int
    when: When = When.ALWAYS


class Identity:
    def __init__(self, name: str, match: Applied, into: Applied | str | float, *guards: Guard) -> None:
        self.name, self.match, self.into, self.guards = name, match, into, guards

    def excluded(self, circumstances: When) -> dict[str, int]:
        """The classes that each variable must not have."""
        found: dict[str, int] = {}
        for variable, classes, when in self.guards:
            if when in circumstances:
                found[variable] = found.get(variable, 0) | classes
        return found


def _op(name: str) -> Callable[..., Applied]:
    return lambda *operands: Applied(name, operands)


x, y, z = "xyz"
fadd, fsub, fmul, fdiv, frem = map(_op, ("fadd", "fsub", "fmul", "fdiv", "frem"))
fneg, fabs, copysign, fpext, fptrunc = map(_op, ("fneg", "fabs", "copysign", "fpext", "fptrunc"))

_EXTREMA, _ROUNDINGS = intrinsics_with(Trait.EXTREMUM), intrinsics_with(Trait.TO_INTEGRAL)
COMMUTATIVE = frozenset({"fadd", "fmul", "fma", "fmuladd", *_EXTREMA})
"""In their first two operands. A pattern matches in either order."""

_DOWN, _NOT_DOWN = When.ROUNDS_DOWN | When.SIGNED_ZEROS, When.ROUNDS_OTHERWISE | When.SIGNED_ZEROS
_X_PASSES = Guard(x, SNAN, When.QUIETS), Guard(x, SUB, When.FLUSHES)
_X_FINITE = Guard(x, NAN), Guard(x, INF, When.NANS)
_X_DIVIDES = Guard(x, NAN), Guard(x, ZERO, When.NANS), Guard(x, SUB, When.FLUSHES | When.NANS)
_X_POSITIVE = Guard(x, NEGATIVE, When.SIGNED_ZEROS)
# Under `positive-zero`, flushing and negating do not commute.
_X_UNFLUSHED, _Y_UNFLUSHED = Guard(x, SUB, When.NOT_IEEE), Guard(y, SUB, When.NOT_IEEE)

IDENTITIES = (
    Identity("add_minus_zero", fadd(x, -0.0), x, *_X_PASSES, Guard(x, PZERO, _DOWN)),
    Identity("add_zero", fadd(x, 0.0), x, *_X_PASSES, Guard(x, NZERO, _NOT_DOWN)),
    Identity("sub_zero", fsub(x, 0.0), x, *_X_PASSES, Guard(x, PZERO, _DOWN)),
    Identity("sub_minus_zero", fsub(x, -0.0), x, *_X_PASSES, Guard(x, NZERO, _NOT_DOWN)),
    Identity("minus_zero_sub", fsub(-0.0, x), fneg(x), *_X_PASSES, Guard(x, NZERO, _DOWN)),
    Identity("zero_sub", fsub(0.0, x), fneg(x), *_X_PASSES, Guard(x, PZERO, _NOT_DOWN)),
    Identity("sub_self", fsub(x, x), 0.0, *_X_FINITE, Guard(x, ALL, _DOWN)),
    Identity("sub_self_downward", fsub(x, x), -0.0, *_X_FINITE, Guard(x, ALL, _NOT_DOWN)),
    Identity("add_own_negation", fadd(x, fneg(x)), 0.0, *_X_FINITE, Guard(x, ALL, _DOWN)),
    Identity("add_negation", fadd(x, fneg(y)), fsub(x, y), _Y_UNFLUSHED),
    Identity("sub_negation", fsub(x, fneg(y)), fadd(x, y), _Y_UNFLUSHED),
    Identity("mul_one", fmul(x, 1.0), x, *_X_PASSES),
    Identity("mul_minus_one", fmul(x, -1.0), fneg(x), *_X_PASSES),
    Identity("mul_zero", fmul(x, 0.0), 0.0, *_X_FINITE, _X_POSITIVE),
    Identity("mul_minus_zero", fmul(x, -0.0), -0.0, *_X_FINITE, _X_POSITIVE),
    Identity("mul_negations", fmul(fneg(x), fneg(y)), fmul(x, y), _X_UNFLUSHED, _Y_UNFLUSHED),
    Identity("div_one", fdiv(x, 1.0), x, *_X_PASSES),
    Identity("div_minus_one", fdiv(x, -1.0), fneg(x), *_X_PASSES),
    Identity("zero_div", fdiv(0.0, x), 0.0, *_X_DIVIDES, _X_POSITIVE),
    Identity("div_self", fdiv(x, x), 1.0, *_X_FINITE, *_X_DIVIDES),
    Identity("div_by_own_negation", fdiv(x, fneg(x)), -1.0, *_X_FINITE, *_X_DIVIDES),
    Identity("div_own_negation", fdiv(fneg(x), x), -1.0, *_X_FINITE, *_X_DIVIDES),
    Identity("div_negations", fdiv(fneg(x), fneg(y)), fdiv(x, y), _X_UNFLUSHED, _Y_UNFLUSHED),
    Identity("zero_rem", frem(0.0, x), 0.0, *_X_DIVIDES),
    Identity("minus_zero_rem", frem(-0.0, x), -0.0, *_X_DIVIDES),
    Identity("rem_infinity", frem(x, inf), x, *_X_PASSES, Guard(x, INF, When.NANS)),
    *(Identity(f"{name}_one", Applied(name, (x, 1.0, z)), fadd(x, z)) for name in ("fma", "fmuladd")),
    *(
        Identity(f"{name}_minus_zero", Applied(name, (x, y, -0.0)), fmul(x, y), Guard(x, ALL, _DOWN))
        for name in ("fma", "fmuladd")
    ),
    Identity("neg_neg", fneg(fneg(x)), x),
    Identity("abs_abs", fabs(MadeBy(x, ("fabs",))), x, Guard(x, NZERO, When.SIGNED_ZEROS)),
    Identity("abs_neg", fabs(fneg(x)), fabs(x)),
    Identity("abs_copysign", fabs(copysign(x, y)), fabs(x)),
    Identity("abs_of_positive", fabs(x), x, Guard(x, NAN | NEGATIVE & ~NZERO), _X_POSITIVE),
    Identity("copysign_self", copysign(x, x), x),
    Identity("copysign_positive", copysign(x, y), fabs(x), Guard(y, NAN | NEGATIVE)),
    Identity("copysign_of_neg", copysign(fneg(x), y), copysign(x, y)),
    Identity("copysign_of_abs", copysign(fabs(x), y), copysign(x, y)),
    *(Identity(f"{name}_self", Applied(name, (x, x)), x, *_X_PASSES) for name in _EXTREMA),
    *(Identity(f"{name}_nan", Applied(name, (x, nan)), x, *_X_PASSES) for name in _EXTREMA if name.endswith("num")),
    *(
        Identity(f"{name}_of_integer", Applied(name, (MadeBy(x, (*_ROUNDINGS, "sitofp", "uitofp")),)), x, _X_PASSES[0])
        for name in _ROUNDINGS
    ),
    Identity("narrow_widened", fptrunc(fpext(x)), x, *_X_PASSES),
    Identity("already_canonical", Applied("canonicalize", (x,)), x, Guard(x, SNAN), Guard(x, SUB, When.NOT_IEEE)),
)
