"""Constants that have been altered, which the tolerance for folded ones would hide."""

from collections import Counter
from collections.abc import Hashable, Iterator
from fractions import Fraction
from itertools import permutations, product
from typing import NamedTuple

from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import FINITE
from llfp.ieee.rounding import NEAREST, round_ratio
from llfp.reals.expressions import FUNCTIONS, FUSED, SAME, Expression
from llfp.reals.region import Region
from llfp.reals.skeleton import rounded_reciprocal

SIMPLE_DENOMINATORS = range(1, 13)
"""Those of the fractions that an exponent such as 0.333333 may stand for."""
_SIGNS = {"fadd": (1, 1), "fsub": (1, -1), "fneg": (-1,), SAME: (1,)} | dict.fromkeys(FUSED, (0, 0, 1))
"""With which each operand is added."""


def significand(value: Fraction) -> Fraction:
    """Its size in [1, 2)."""
    size = abs(value) * Fraction(2) ** (value.denominator.bit_length() - value.numerator.bit_length())
    return size if size >= 1 else 2 * size


def _uses(region: Region, side: list[Expression]) -> Counter[Fraction]:
    return Counter(abs(value) for each in side for arg in each.args if (value := region.constant(arg)))


def _just_misses(a: Fraction, b: Fraction, slack: Fraction) -> bool:
    return 0 < abs(a - b) <= 2 * slack * abs(a)


def _misses_a_fraction(region: Region, side: list[Expression], changed: Counter[Fraction]) -> bool:
    """Whether a base or an exponent is near a simple fraction, and is not the float nearest to it."""
    for each in (arg for power in side if power.name == "pow" for arg in power.args):
        if (value := abs(region.constant(each) or Fraction(0))) in changed:
            fractions = (round_ratio(each.format, NEAREST, False, round(value * n), n) for n in SIMPLE_DENOMINATORS)
            nearest = {as_fraction(each.format, bits) for bits in fractions}
            if value not in nearest and any(_just_misses(value, other, region.slack) for other in nearest):
                return True
    return False


class _Term(NamedTuple):
    """Of a sum: a constant, times a value or alone."""

    coefficient: Fraction
    factor: Hashable
    user: Expression


def _product(region: Region, user: Expression) -> Iterator[_Term]:
    for a, b in permutations(user.args[:2]):
        if value := region.constant(a):
            yield _Term(-value if b.atom[1] else value, b.key, user)


def _terms(region: Region) -> dict[Expression, set[_Term]]:
    """For each operation of the source, those with a constant among the terms that it adds up."""
    found: dict[Expression, set[_Term]] = {}
    for each in region.source:
        terms = found[each] = set(_product(region, each) if each.name in (*FUSED, "fmul") else ())
        for arg, sign in zip(each.args, _SIGNS.get(each.name, ()), strict=False):
            value = region.constant(arg)
            added = [_Term(value, None, each)] if value else found.get(arg, ())
            terms.update(one._replace(coefficient=sign * one.coefficient) for one in added if sign)
    return found


def _takes_in_a_low_part(region: Region, high: Fraction, new: Fraction) -> int:
    """How many uses of a constant become `new` as a much smaller one is added, as with the two parts of pi."""
    users = set()
    for terms in _terms(region).values():
        for a, b in product((each for each in terms if abs(each.coefficient) == high), terms):
            if a.factor == b.factor and 2 * abs(b.coefficient) < high:
                f, total = a.user.format, abs(a.coefficient + b.coefficient)
                bits = round_ratio(f, NEAREST, False, total.numerator, total.denominator)
                if f.classify(bits) & FINITE and as_fraction(f, bits) == new:
                    users.add(a.user)
    return len(users)


def alters_a_constant(region: Region) -> bool:
    """Whether a constant gives way to one that is nearly the same. A fold seldom does that, and is then not proved."""
    ours, theirs = _uses(region, region.source), _uses(region, region.target)
    lost, slack, formats = ours - theirs, region.slack, {each.format for each in region.all[1]}
    if _misses_a_fraction(region, region.source, lost):
        return True
    if ours.total() <= 1 and _misses_a_fraction(region, region.target, theirs - ours):
        return True
    new = theirs.keys() - ours.keys()
    for a, b in product(lost, new):
        is_reciprocal = any(rounded_reciprocal(f, a) == b or rounded_reciprocal(f, b) == a for f in formats)
        if _just_misses(a, 1 / b, slack) and not is_reciprocal:
            return True
        if _just_misses(a, b, slack) and _takes_in_a_low_part(region, a, b) < lost[a]:
            return True
    if not any(each.name in FUNCTIONS for each in region.source):
        return False
    # Under a root or a logarithm no coefficient stays rational, so a power of two or a factor near 1 hides there too.
    digits = {significand(each) for each in lost} | ({Fraction(1), Fraction(2)} if len(ours) < 2 else set())
    return any(_just_misses(a, significand(b), slack) for a, b in product(digits, new))


def is_altered(region: Region, a: Fraction, b: Fraction) -> bool:
    """Whether two near coefficients are both floats, and one is as the source has it, up to a power of two."""
    digits, unit = {significand(a), significand(b)}, 1 << max(each.format.precision for each in region.all[0]) - 1
    written = {Fraction(1), *map(significand, _uses(region, region.source))}
    return all((each * unit).denominator == 1 for each in digits) and not digits.isdisjoint(written)
