"""Values that tell two functions apart: the edges of each format, the functions' own constants, and random ones."""

from functools import cache

from soundness import processor
from soundness.lanes import is_nan, lane_types, signed
from soundness.processor import Format

from llfp.ir.model import Aggregate, Scalar, Splat


@cache
def number(f, whole, exponent=0):
    """The value nearest to whole * 2**exponent."""
    bits = processor.compute("sitofp", f.name, ["i64"], [whole])[0]
    return processor.compute("ldexp", f.name, [f.name, "i32"], [bits, exponent])[0]


@cache
def edges(kind):
    """Special values, with the most telling ones several times."""
    if not isinstance(kind, Format):
        powers = [(1 << n) + step for n in (7, 8, 11, 15, 24, 31, 53, kind - 1) if n < kind for step in (-1, 0, 1)]
        return [each % (1 << kind) for each in (0, 0, 1, 1, 2, 3, 4, 5, -1, -1, -2, -150, *powers)]
    f = kind
    chief = [0, 0, f.infinity, f.one, f.infinity | f.quiet, f.infinity | 1, 1]
    bounds = [f.least_normal, f.power(f.bias), f.power(f.bias) | f.fraction, f.fraction, 3, f.one + 1]
    bounds += [f.infinity | f.quiet | 5, f.infinity | f.quiet >> 1, f.power(-1) | f.fraction, f.least_normal + 1]
    powers = [f.power(n) for n in (-1, 1, 7, 8, 15, 16, 31, 32, 63, f.fraction_bits, f.bias // 2 + 1) if n <= f.bias]
    small = [number(f, 3), number(f, 3, -1), number(f, 5, -1), number(f, 7)]
    return [each | sign for each in (*chief * 3, *bounds, *powers, *small) for sign in (0, f.sign)]


def ordinary(random, kind):
    if not isinstance(kind, Format):
        return random.randrange(8) % (1 << kind)
    return (
        kind.power(random.randint(-1, 1)) | random.getrandbits(kind.fraction_bits) | kind.sign * (random.random() < 0.3)
    )


def small(random, kind):
    """A small whole number. Sums and products of a few are exact however they are grouped."""
    if isinstance(kind, Format):
        return number(kind, random.choice((0, 1, 1, 2, 2, 3, 4, 4, 5, 6, 7, 8, -1, -2, -3, -4)))
    return random.choice((0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7)) % (1 << kind)


def near(random, kind, bits):
    """The value itself, a neighbour, or the negation of either."""
    moved = bits + random.choice((0, 0, 1, -1))
    if isinstance(kind, Format):
        return kind.canonical(moved % (2 * kind.sign) ^ random.choice((0, 0, kind.sign)))
    return random.choice((moved, moved, -moved)) % (1 << kind)


def _scalars(value):
    if isinstance(value, Scalar):
        yield lane_types(value.type)[0], value.bits
    elif isinstance(value, Aggregate | Splat):
        for each in value.elements if isinstance(value, Aggregate) else [value.element]:
            yield from _scalars(each)


def constants_of(*functions):
    operands = (operand for function in functions for each in function.instructions() for operand in each.operands)
    return list(dict.fromkeys(scalar for each in operands for scalar in _scalars(each)))


def _converted(source, bits, kind):
    if source == kind:
        return bits
    if not isinstance(source, Format):
        value = signed(bits, source)
        return number(kind, signed(value % 2**64, 64)) if isinstance(kind, Format) else value % (1 << kind)
    if not isinstance(kind, Format):
        m, e = source.split(bits)
        return (m << e if e >= 0 else m >> -e) % (1 << kind)
    if is_nan(source, bits):
        return kind.infinity | kind.quiet
    return processor.compute("fpext" if kind.width > source.width else "fptrunc", kind.name, [source.name], [bits])[0]


def scalar(random, kind, known):
    """A value of one lane. `known` has the kinds and bits of values to stay near."""
    style = random.random()
    if style < 0.25 and known:
        return near(random, kind, _converted(*random.choice(known), kind))
    if style < 0.7:
        return random.choice(edges(kind))
    if style < 0.85:
        return ordinary(random, kind)
    return kind.canonical(random.getrandbits(kind.width)) if isinstance(kind, Format) else random.getrandbits(kind)
