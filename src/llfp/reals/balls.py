"""The real value of an expression at one input, as a ball that surely holds it."""

from collections.abc import Callable, Hashable, Mapping
from fractions import Fraction
from typing import Any

from flint import arb, fmpq

from llfp.ieee.formats import FINITE, NAN, SUB, Format
from llfp.reals.expressions import EXTREMA, FENCE, IGNORE_NANS, MINIMA, SAME, Atom, Expression, below
from llfp.reals.points import Point
from llfp.terms.operations import signed

PRECISION = 256
"""The bits that the caller must set FLINT to work with."""
Ball = Any


def of_float(f: Format, bits: int) -> Ball:
    if not f.classify(bits) & FINITE:
        return arb.nan()
    negative, mantissa, exponent = f.unpack(bits)
    return arb((-mantissa if negative else mantissa, exponent))


_MEANINGS: dict[str, Callable[..., Ball]] = {
    "fadd": lambda x, y: x + y,
    "fsub": lambda x, y: x - y,
    "fmul": lambda x, y: x * y,
    "fdiv": lambda x, y: x / y,
    **dict.fromkeys(("fma", "fmuladd"), lambda x, y, z: x * y + z),
    **dict.fromkeys((SAME, FENCE, "fptrunc", "sitofp", "uitofp"), lambda x: x),
    **{name: arb.min if name in MINIMA else arb.max for name in EXTREMA},
    "fneg": lambda x: -x,
    "fabs": abs,
    "copysign": lambda x, y: abs(x) * y.sgn(),
    **dict.fromkeys(("pow", "powi"), lambda x, y: x**y),
    "ldexp": lambda x, n: x * arb(2) ** n,
    "hypot": lambda x, y: (x * x + y * y).sqrt(),
    "exp2": lambda x: arb(2) ** x,
    "exp10": lambda x: arb(10) ** x,
    "log2": lambda x: x.log_base(2),
    "log10": lambda x: x.log_base(10),
    "cbrt": lambda x: x.sgn() * abs(x).root(3),
    "tgamma": arb.gamma,
    "lgamma": lambda x: x.lgamma() if x > 0 else abs(x.gamma()).log(),
    "sinpi": arb.sin_pi,
    "cospi": arb.cos_pi,
}


def operate(name: str, *args: Ball) -> Ball:
    return (_MEANINGS.get(name) or getattr(arb, name))(*args)


class Balls:
    """Values at one point. A constant has the relative error `slack`, or by default one of a few hundred ULPs.

    Each of `atoms` is perturbed from its value in `opened`, as if it were an independent input."""

    def __init__(
        self,
        point: Point,
        slack: Fraction | None = None,
        atoms: Mapping[Expression, Atom] | None = None,
        opened: "Balls | None" = None,
    ) -> None:
        self.point, self._slack, self._atoms, self._opened = point, slack, atoms or {}, opened
        self._values: dict[Expression, Ball] = {}
        self._moved: dict[Hashable, Ball] = {}

    def __getitem__(self, root: Expression) -> Ball:
        values = self._values
        if root not in values:
            for each in below([root], lambda each: each in values or each in self._atoms):
                if each not in values:
                    values[each] = self._compute(each)
        return values[root]

    def _constant(self, each: Expression) -> Ball:
        exact = of_float(each.format, each.term.value or 0)
        if self._slack is None:
            if each.term.classes & SUB:
                return exact + arb(0, (1, each.format.least_exponent - 1))
            return exact * arb(1, (1, -max(each.format.precision - 8, each.format.precision * 3 // 4)))
        return exact * arb(1, fmpq(self._slack.numerator, self._slack.denominator))

    def _compute(self, each: Expression) -> Ball:
        if each.constant is not None and (each in self._atoms or not each.args):
            return self._constant(each)
        if each in self._atoms and self._opened:
            key, negative = self._atoms[each]
            if key not in self._moved:
                value = self._opened[each] if each.args else of_float(each.format, self.point[each.term])
                shift = arb((4096 - 53 * (len(self._moved) % 37 + 1), -12)) if each.args else 1
                self._moved[key] = (-value if negative else value).mid() * shift
            return -self._moved[key] if negative else self._moved[key]
        args = [self._values[arg] for arg in each.args]
        if each.integer is not None:
            bits = self.point[each.integer.bits]
            if each.name == "select":
                return args[0] if bits else args[1]
            args.append(arb(bits if each.name == "uitofp" else signed(bits, each.integer.bits.sort)))
        if not args:
            return of_float(each.format, self.point[each.term])
        if each.name in IGNORE_NANS:
            numbers = [self._values[arg] for arg in each.args if not arg.format.classify(self.point[arg.term]) & NAN]
            if len(numbers) == 1:
                return numbers[0]
        if each.name == "copysign" and args[1].is_zero():
            args[1] = arb(-1 if self.point[each.args[1].term] & each.args[1].format.sign_bit else 1)
        if each.name == "pow" and args[0] < 0 and (whole := args[1].unique_fmpz()) is not None:
            args[1] = arb(whole)
        return operate(each.name, *args)
