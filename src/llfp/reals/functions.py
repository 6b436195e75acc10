"""The library's functions over the reals, in terms of exponentials, logarithms and tangents of half angles."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from operator import truediv

from flint import arb, fmpq

from llfp.reals.balls import operate
from llfp.reals.polynomials import NotRealError, Ratio, Rational, Reals

INTEGER = "integer"
"""The first part of the name of an atom that is an integer."""
_MULTIPLE_LIMIT = 8


class ImpossibleError(Exception):
    """The answers of this case contradict each other."""


class Functions:
    def __init__(self, reals: Reals) -> None:
        self.reals, self.one, self.two = reals, reals.one, reals.two
        self.in_source = True
        self._integers: list[tuple[Ratio, bool]] = []
        """The exponents that must be integers for the source to be real, and whether each is odd."""

    def __call__(self, name: str, *args: Ratio) -> Ratio:
        reals, constants = self.reals, [each.constant for each in args]
        if None not in constants and name not in ("powi", "ldexp") and not (name == "pow" and not constants[0]):
            value = operate(name, *map(arb, constants))
            if not value.is_finite():
                raise NotRealError
            return reals.approximately(value)
        return _DEFINITIONS[name](self, *args) if name in _DEFINITIONS else reals.atom(name, *args)

    def log_of(self, base: int) -> Ratio:
        """It adds no slack: only a change of base folds it into a constant, and `rational_slack` allows for that."""
        return self.reals.number(arb(base).log().mid().fmpq())

    def magnitude(self, x: Ratio) -> Ratio:
        return -x if self.reals.sign(x) < 0 else x

    def require(self, positive: Ratio) -> None:
        if self.reals.sign(positive) < 0:
            raise NotRealError

    def surely(self, compute: Callable[[], Ratio]) -> Ratio:
        """A value that is known to be real."""
        try:
            return compute()
        except NotRealError:
            raise ImpossibleError from None

    def root(self, x: Ratio, degree: int = 2) -> Ratio:
        reals = self.reals
        return reals.zero if reals.is_zero(x) else reals.exp(reals.log(x) / reals.number(degree))

    def cube_root(self, x: Ratio) -> Ratio:
        return self.root(self.magnitude(x), 3) * self.reals.number(self.reals.sign(x))

    def power(self, x: Ratio, y: Ratio) -> Ratio:
        reals, count = self.reals, y.constant
        if count is not None and count.q == 1 and abs(count) <= 64:
            return x ** int(count.p) if count >= 0 else reals.divide(self.one, x ** -int(count.p))
        if reals.is_zero(x):
            if reals.is_zero(y):
                return self.one
            self.require(reals.reduced(y))
            return reals.zero
        odd = reals.sign(x) < 0 and self._is_odd(y)
        size = reals.exp(y * reals.log(self.magnitude(x)))
        return -size if odd else size

    def _parity(self, n: Ratio) -> bool | None:
        """That of a polynomial in integers with whole coefficients."""
        reals, terms = self.reals, list(self.reals.terms(n.top))
        names = [reals.meanings[place].name for _, powers in terms for place in powers]
        if not n.bottom.is_one() or any(coefficient.q != 1 for coefficient, _ in terms):
            return None
        if not all(isinstance(name, tuple) and name[0] == INTEGER for name in names):
            return None
        odd = (c.p % 2 == 1 and all(reals.case.ask(("odd", place)) for place in powers) for c, powers in terms)
        return sum(odd) % 2 == 1

    def _is_odd(self, y: Ratio) -> bool:
        """The parity of an exponent, which a negative base needs to be an integer."""
        known = [(self.reals.zero, False), *self._integers, *((-each, odd) for each, odd in self._integers)]
        for (a, a_odd), (b, b_odd) in combinations_with_replacement(known, 2):
            for whole, odd in ((a + b, a_odd ^ b_odd), (a * b, a_odd and b_odd)):
                if (rest := self._parity(y - whole)) is not None:
                    return odd ^ rest
        if not self.in_source or y.constant is not None:
            raise NotRealError
        self._integers.append((y, self.reals.case.ask(("odd exponent", len(self._integers)))))
        return self._integers[-1][1]

    def hyperbolic(self, x: Ratio) -> tuple[Ratio, Ratio]:
        """Twice the sine, and twice the cosine."""
        grown = self.reals.exp(x)
        return grown - self.one / grown, grown + self.one / grown

    def area_sine(self, x: Ratio) -> Ratio:
        return self.surely(lambda: self.reals.log(x + self.root(x * x + self.one)))

    def area_cosine(self, x: Ratio) -> Ratio:
        self.require(x - self.one)
        return self.surely(lambda: self.reals.log(x + self.root(x * x - self.one)))

    def odd_function(self, name: str, x: Ratio) -> Ratio:
        if name == "asin":
            self.require(self.one - x * x)
        return -self.reals.atom(name, -x) if x.top.leading_coefficient() < 0 else self.reals.atom(name, x)

    def arc_cosine(self, x: Ratio) -> Ratio:
        self.require(self.one - x * x)
        return self.reals.atom("acos", x)

    def circular(self, x: Ratio) -> tuple[Ratio, Ratio]:
        """The sine and the cosine, by the addition formulas over the terms of the angle."""
        reals = self.reals
        sine, cosine = reals.zero, self.one
        for coefficient, powers in reals.terms(x.top):
            count = int(abs(coefficient.p)) if coefficient.q == 1 and abs(coefficient) <= _MULTIPLE_LIMIT else 1
            s, c = self._simple_angle(abs(coefficient) / count, powers, reals.whole(x.bottom))
            s = -s if coefficient < 0 else s
            for _ in range(count):
                sine, cosine = sine * c + cosine * s, cosine * c - sine * s
        return sine, cosine

    def tangent(self, x: Ratio) -> Ratio:
        """No float is at a pole, so the target may take a tangent without a case for a zero cosine."""
        sine, cosine = self.circular(x)
        return self.reals.divide(sine, cosine) if self.in_source else sine / cosine

    def _simple_angle(self, coefficient: Rational, powers: dict[int, int], divisor: Ratio) -> tuple[Ratio, Ratio]:
        reals, one = self.reals, self.one
        meaning = reals.lone_atom(powers) if coefficient == fmpq(1) and divisor.top.is_one() else None
        if meaning and meaning.name in ("asin", "acos", "atan"):
            x = meaning.args[0]
            if meaning.name == "atan":
                length = self.surely(lambda: self.root(one + x * x))
                return x / length, one / length
            other = self.surely(lambda: self.root(one - x * x))
            return (x, other) if meaning.name == "asin" else (other, x)
        t = reals.atom("tangent of half", reals.monomial(coefficient, powers) / divisor)
        return (t + t) / (one + t * t), (one - t * t) / (one + t * t)


_DEFINITIONS: dict[str, Callable[..., Ratio]] = {
    "sqrt": Functions.root,
    "cbrt": Functions.cube_root,
    "hypot": lambda f, x, y: f.surely(lambda: f.root(x * x + y * y)),
    "pow": Functions.power,
    "powi": Functions.power,
    "ldexp": lambda f, x, n: x * f.power(f.two, n),
    "exp": lambda f, x: f.reals.exp(x),
    "exp2": lambda f, x: f.reals.exp(x * f.log_of(2)),
    "exp10": lambda f, x: f.reals.exp(x * f.log_of(10)),
    "expm1": lambda f, x: f.reals.exp(x) - f.one,
    "log": lambda f, x: f.reals.log(x),
    "log2": lambda f, x: f.reals.log(x) / f.log_of(2),
    "log10": lambda f, x: f.reals.log(x) / f.log_of(10),
    "log1p": lambda f, x: f.reals.log(x + f.one),
    "sinh": lambda f, x: f.hyperbolic(x)[0] / f.two,
    "cosh": lambda f, x: f.hyperbolic(x)[1] / f.two,
    "tanh": lambda f, x: truediv(*f.hyperbolic(x)),
    "asinh": Functions.area_sine,
    "acosh": Functions.area_cosine,
    "atanh": lambda f, x: f.reals.log(f.reals.divide(f.one + x, f.one - x)) / f.two,
    "sin": lambda f, x: f.circular(x)[0],
    "cos": lambda f, x: f.circular(x)[1],
    "tan": Functions.tangent,
    "sinpi": lambda f, x: f.circular(x * f.reals.approximately(arb.pi()))[0],
    "cospi": lambda f, x: f.circular(x * f.reals.approximately(arb.pi()))[1],
    "asin": lambda f, x: f.odd_function("asin", x),
    "atan": lambda f, x: f.odd_function("atan", x),
    "erf": lambda f, x: f.odd_function("erf", x),
    "erfc": lambda f, x: f.one - f.odd_function("erf", x),
    "acos": Functions.arc_cosine,
}
