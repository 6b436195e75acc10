"""Values that are likely to show a fault."""

from functools import cache

from llfp.ieee.formats import Format
from llfp.ieee.rounding import NEAREST, round_scaled


@cache
def tiny(exponent_bits, precision):
    return Format(f"e{exponent_bits}p{precision}", exponent_bits, precision)


def all_floats(f):
    """Every value, with one NaN."""
    return [bits for bits in range(1 << f.width) if bits == f.nan or not f.is_nan(bits)]


@cache
def boundary_floats(f):
    scaled = [(1, -1), (1, 0), (3, -1), (1, 1), (5, -1), (1, f.precision - 1), (1, f.precision), (1, 31), (1, 63)]
    centres = [0, f.least_normal, f.infinity, *(round_scaled(f, NEAREST, False, m, e) for m, e in scaled)]
    magnitudes = {each + step for each in centres for step in (-1, 0, 1) if 0 <= each + step <= f.infinity}
    return [f.nan, *(each | sign for each in sorted(magnitudes) for sign in (0, f.sign_bit))]


def some_integer(random, width):
    """Often small, or with long runs of equal bits, which make ties and carries."""
    kind = random.randrange(4)
    if kind == 0:
        return random.getrandbits(width)
    if kind == 1:
        return random.randint(-2, 2) % (1 << width)
    if kind == 2:
        return random.choice((1, -1)) * random.getrandbits(random.randint(1, width)) % (1 << width)
    return sum(random.choice((1, -1)) << random.randrange(width) for _ in range(random.randint(1, 3))) % (1 << width)


def some_float(random, f, near=None):
    """A boundary value, or one whose exponent is near an end, that of 1, or that of `near`."""
    if random.random() < 0.2:
        return random.choice(boundary_floats(f))
    top = 2 * f.max_exponent
    centres = [0, f.max_exponent, f.max_exponent // 2, top, random.randint(0, top)]
    if near is not None:
        centres += [(near & f.infinity) >> f.fraction_bits] * 4
    field = random.choice(centres) + random.choice((0, 1, -1, random.randint(-f.precision - 2, f.precision + 2)))
    magnitude = max(0, min(top, field)) << f.fraction_bits | some_integer(random, f.fraction_bits)
    return random.choice((0, f.sign_bit)) | magnitude


def some_value(random, sort):
    return some_integer(random, sort) if isinstance(sort, int) else some_float(random, sort)
