"""Constants that have been altered, which the tolerance for folded ones would hide."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import product

from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import FINITE, Format
from llfp.ieee.rounding import NEAREST, round_ratio
from llfp.reals.expressions import FUNCTIONS, Expression
from llfp.reals.region import Region
from llfp.reals.skeleton import rounded_reciprocal

SIMPLE_DENOMINATORS = range(1, 13)
"""Those of the fractions that an exponent such as 0.333333 may stand for."""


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


def _rounded_sums(f: Format, high: Fraction, others: Iterable[Fraction]) -> Iterator[Fraction]:
    """What a constant becomes if it takes in a much smaller one, as the high part of pi does its low part."""
    for total in (high + sign * low for low in others if 2 * low < high for sign in (1, -1)):
        if f.classify(bits := round_ratio(f, NEAREST, False, total.numerator, total.denominator)) & FINITE:
            yield as_fraction(f, bits)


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
        if _just_misses(a, b, slack) and not any(b in _rounded_sums(f, a, lost) for f in formats):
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
