"""Real functions as ratios of polynomials in atoms, within one case of their signs and zeros.

Roots and powers become exponentials of logarithms, and a logarithm is split over the irreducible factors of its
argument. The relations that are left, those between exponentials, are applied when two values are compared.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from math import prod
from typing import Any, NamedTuple

from flint import arb, ctx, fmpq, fmpq_mpoly_ctx

from llfp.reals.constants import SIMPLE_DENOMINATORS
from llfp.reals.region import Case, TooHardError

Polynomial = Any
Rational = Any
_TERM_LIMIT, _DEPTH_LIMIT, _EXPONENT_LIMIT = 3000, 6, 30_000


class NotRealError(Exception):
    """In this case the value is not a real number."""


class NewZeroError(Exception):
    """A polynomial has turned out to be zero in this case, so what has been computed must be computed again."""


class OutOfAtomsError(Exception):
    """The ring has too few variables."""


class Ratio:
    """In lowest terms, with a monic denominator."""

    __slots__ = ("bottom", "top")

    def __init__(self, top: Polynomial, bottom: Polynomial) -> None:
        if len(top) + len(bottom) > _TERM_LIMIT:
            raise TooHardError
        if not bottom.is_one():
            if bottom.is_zero():
                raise NotRealError
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
        self.top, self.bottom = top, bottom

    def __add__(self, other: Ratio) -> Ratio:
        if self.bottom == other.bottom:
            return Ratio(self.top + other.top, self.bottom)
        return Ratio(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio(self.top * other.top, self.bottom * other.bottom)

    def __truediv__(self, other: Ratio) -> Ratio:
        return Ratio(self.top * other.bottom, self.bottom * other.top)

    def __pow__(self, count: int) -> Ratio:
        terms = max(len(self.top), len(self.bottom))
        if terms > 1 and (abs(count) > 64 or (abs(count) + 1) ** min(terms - 1, 8) > 100 * _TERM_LIMIT):
            raise TooHardError
        return Ratio(self.top**count, self.bottom**count) if count >= 0 else Ratio(self.bottom, self.top) ** -count

    @property
    def constant(self) -> Rational | None:
        if not (self.bottom.is_one() and self.top.is_constant()):
            return None
        return fmpq(0) if self.top.is_zero() else self.top.leading_coefficient()


class Application(NamedTuple):
    """What an atom stands for: a function, by name, of some values; or an input, which has none."""

    name: Hashable
    args: tuple[Ratio, ...] = ()


def rational(value: Fraction | int) -> Rational:
    return fmpq(value.numerator, value.denominator)


def _nearest(ball: Any) -> Any:
    """Its middle, rounded to the nearest number of the working precision."""
    mantissa, exponent = ball.mid().man_exp()
    cut = max(0, mantissa.bit_length() - ctx.prec)
    return arb(((int(mantissa) + (1 << cut >> 1)) >> cut, exponent + cut))


class Reals:
    def __init__(
        self,
        case: Case,
        atoms: int,
        slack: Fraction,
        irrational_slack: Fraction,
        is_altered: Callable[[Fraction, Fraction], bool],
    ) -> None:
        """Coefficients within the relative error `slack` are equal, or `irrational_slack` once one is irrational.

        That is unless `is_altered` says that no fold accounts for their difference."""
        self._is_altered = is_altered
        self.case, self.slack, self._irrational_slack = case, rational(slack), rational(irrational_slack)
        self._ring = fmpq_mpoly_ctx.get(("v", atoms))
        self._unit = self._ring.constant(1)
        self.meanings: list[Application] = []
        self._places: dict[Hashable, list[int]] = {}
        self._signs: dict[int, int] = {}
        self._factors: list[Polynomial] = []
        self._zeros: list[Polynomial] = []
        self._nonzero: list[Polynomial] = []
        self.zero, self.one, self.two = map(self.number, range(3))

    def whole(self, polynomial: Polynomial) -> Ratio:
        return Ratio(polynomial, self._unit)

    def number(self, value: Rational) -> Ratio:
        return self.whole(self._ring.constant(value))

    def approximately(self, ball: Any) -> Ratio:
        if not ball.is_finite() or abs(ball.mid().man_exp()[1]) > _EXPONENT_LIMIT:
            raise TooHardError
        if not ball.is_exact():
            self.slack = max(self.slack, self._irrational_slack)
        return self.number(ball.mid().fmpq())

    def atom(self, name: Hashable, *args: Ratio, sign: int = 0) -> Ratio:
        places = self._places.setdefault(name, [])
        place = next((each for each in places if all(map(self.equal, self.meanings[each].args, args))), None)
        if place is None:
            if (place := len(self.meanings)) == self._ring.nvars():
                raise OutOfAtomsError
            places.append(place)
            self.meanings.append(Application(name, args))
        if sign:
            self._signs[place] = sign
        return self.whole(self._ring.gen(place))

    def terms(self, polynomial: Polynomial) -> Iterator[tuple[Rational, dict[int, int]]]:
        """Each coefficient, with the power of each atom."""
        for powers, coefficient in polynomial.terms():
            yield coefficient, {place: int(power) for place, power in enumerate(powers) if power}

    def monomial(self, coefficient: Rational, powers: dict[int, int]) -> Ratio:
        return self.whole(self._ring.term(coefficient, tuple(powers.get(i, 0) for i in range(self._ring.nvars()))))

    def lone_atom(self, powers: dict[int, int]) -> Application | None:
        return self.meanings[next(iter(powers))] if list(powers.values()) == [1] else None

    def _factored(self, x: Ratio) -> tuple[Rational, list[tuple[Polynomial, int]]]:
        """A constant, and monic irreducible factors with their powers."""
        factors = [
            (factor / factor.leading_coefficient(), int(power) * side)
            for side, part in ((1, x.top), (-1, x.bottom))
            for factor, power in part.factor()[1]
        ]
        return x.top.leading_coefficient(), factors

    def _factor_sign(self, factor: Polynomial) -> int:
        terms, signs = list(self.terms(factor)), set()
        for coefficient, powers in terms:
            sign = 1 if coefficient > 0 else -1
            for place in (place for place, power in powers.items() if power & 1):
                if len(terms) == 1 and place not in self._signs:
                    self._signs[place] = 1 if self.case.ask(("atom", place)) else -1
                sign *= self._signs.get(place, 0)
            signs.add(sign)
        if signs in ({1}, {-1}) and factor not in self._factors:
            return signs.pop()
        place = next((i for i, each in enumerate(self._factors) if self._close(each, factor)), len(self._factors))
        if place == len(self._factors):
            self._factors.append(factor)
        return 1 if self.case.ask(("factor", place)) else -1

    def sign(self, x: Ratio) -> int:
        """The sign wherever `x` is not zero; 0 if it always is."""
        if x.top.is_zero():
            return 0
        content, factors = self._factored(x)
        sign = 1 if content > 0 else -1
        for factor, power in factors:
            sign *= self._factor_sign(factor) if power & 1 else 1
        return sign

    def reduced(self, x: Ratio) -> Ratio:
        """The same value, without the multiples of what is zero in this case."""
        top, bottom = x.top, x.bottom
        for zero in self._zeros:
            top, bottom = top % zero, bottom % zero
        return Ratio(top, bottom) if self._zeros else x

    def take_as_nonzero(self, atom: Ratio) -> None:
        self._nonzero.append(atom.top)

    def is_zero(self, x: Ratio, goes_on: bool = True) -> bool:
        """Each factor that can be zero gets a case in which it is. With `goes_on`, a new zero restarts the case."""
        if (x := self.reduced(x)).top.is_zero():
            return True
        for factor in (each / each.leading_coefficient() for each, _ in x.top.factor()[1]):
            if any(self._close(factor, each) for each in self._zeros):
                return True
            if self._is_never_zero(factor):
                continue
            if not self.case.ask(("zero", len(self._zeros), len(self._nonzero))):
                self._nonzero.append(factor)
                continue
            self._zeros.append(factor)
            if goes_on:
                raise NewZeroError if len(self._zeros) <= _DEPTH_LIMIT else TooHardError
            return True
        return False

    def _is_never_zero(self, factor: Polynomial) -> bool:
        """Whether that is known, or its terms have one sign and cannot all vanish."""
        if any(self._close(factor, each) for each in self._nonzero):
            return True
        terms = list(self.terms(factor))
        signs = {
            prod((self._signs.get(place, 0) for place, power in powers.items() if power & 1), start=1 if c > 0 else -1)
            for c, powers in terms
        }
        return signs in ({1}, {-1}) and any(
            all(self.meanings[place].name == "exp" or self._ring.gen(place) in self._nonzero for place in powers)
            for _, powers in terms
        )

    def divide(self, x: Ratio, y: Ratio) -> Ratio:
        if self.is_zero(y, goes_on=False):
            raise NotRealError
        return x / y

    def log(self, x: Ratio) -> Ratio:
        if self.is_zero(x, goes_on=False) or self.sign(x) < 0:
            raise NotRealError
        content, factors = self._factored(x)
        total = self.approximately(arb(abs(content)).log())
        for factor, power in factors:
            meaning = self.lone_atom(next(self.terms(factor))[1]) if len(factor) == 1 else None
            if meaning and meaning.name == "exp":
                total += self.number(power) * meaning.args[0]
            else:
                total += self.number(power) * self.atom("log", self.whole(factor * self._factor_sign(factor)))
        return total

    def exp(self, x: Ratio) -> Ratio:
        factor, rest = self._split_exponent(x)
        if rest.top.is_zero():
            return factor
        for place in self._places.get("exp", ()):
            if (times := (rest / self.meanings[place].args[0]).constant) is not None and times.q == 1:
                return factor * self.monomial(1, {place: 1}) ** int(times.p)
        return factor * self.atom("exp", rest, sign=1)

    def _split_exponent(self, x: Ratio) -> tuple[Ratio, Ratio]:
        """`f` and `r` with exp(x) = f * exp(r), where `r` has no constant and no whole multiple of a logarithm."""
        factor = self.one
        for coefficient, powers in self.terms(x.top // x.bottom):
            if not powers:
                power = arb(coefficient).exp()
                with ctx.workprec(ctx.prec * 3 // 4):  # so that exp(log(2)) is 2
                    factor *= self.approximately(_nearest(power))
                x -= self.number(coefficient)
            elif (meaning := self.lone_atom(powers)) and meaning.name == "log":
                meant = self._simple_fraction(coefficient)
                factor *= meaning.args[0] ** int(meant.floor())
                x -= self.monomial(coefficient - meant + meant.floor(), powers)
        return factor, x

    def _simple_fraction(self, value: Rational) -> Rational:
        """The fraction that a constant such as 0.333333 was rounded from."""
        near = (fmpq((value * bottom).round(), bottom) for bottom in SIMPLE_DENOMINATORS)
        return next((each for each in near if abs(each - value) <= self.slack * abs(value)), value)

    def _close(self, a: Polynomial, b: Polynomial) -> bool:
        if a == b or not self.slack:
            return bool(a == b)
        return a.monoms() == b.monoms() and all(map(self._is_rounded, a.coeffs(), b.coeffs()))

    def _is_rounded(self, x: Rational, y: Rational) -> bool:
        if x == y or abs(x - y) > self.slack * max(abs(x), abs(y)):
            return bool(x == y)
        return not self._is_altered(*(Fraction(int(each.p), int(each.q)) for each in (x, y)))

    def equal(self, a: Ratio, b: Ratio, depth: int = 0) -> bool:
        """True only if they are the same function in this case."""
        sides = a.top * b.bottom, b.top * a.bottom
        if self._close(*sides):
            return True
        exponentials = self._places.get("exp", [])
        if depth > _DEPTH_LIMIT or not any(side.degrees()[place] > 0 for side in sides for place in exponentials):
            return False
        # Collect the terms by their whole exponent, and compare what multiplies each.
        groups: list[tuple[Ratio, list[Ratio]]] = []
        for side, polynomial in enumerate(sides):
            for coefficient, powers in self.terms(polynomial):
                exponent = self.zero
                for place in exponentials:
                    if place in powers:
                        exponent += self.number(powers.pop(place)) * self.meanings[place].args[0]
                factor, rest = self._split_exponent(exponent)
                sums = next((sums for other, sums in groups if self.equal(rest, other, depth + 1)), None)
                if sums is None:
                    groups.append((rest, sums := [self.zero, self.zero]))
                sums[side] += factor * self.monomial(coefficient, powers)
        return all(self.equal(x, y, depth + 1) for _, (x, y) in groups)
