"""The constants and classes on which folds turn, for the generator and the mutator."""

from functools import cache
from random import Random
from typing import TypeGuard

from llfp.ieee.formats import ALL, CLASS_NAMES, IEEE_FORMATS, Format, class_mask
from llfp.ieee.rounding import NEAREST, round_ratio, round_scaled
from llfp.ir.types import FloatType, IntType, Type

Number = IntType | FloatType

DENORMAL_MODES = (
    "preserve-sign,preserve-sign", "positive-zero,positive-zero", "dynamic,dynamic", "ieee,preserve-sign",
    "preserve-sign,ieee", "ieee,positive-zero", "ieee,dynamic",
)  # fmt: skip
_WIDTHS = (7, 8, 11, 15, 16, 24, 31, 32)
_CLASS_GROUPS = (
    "nan", "nan", "nan", "inf", "inf", "zero", "zero", "sub", "norm", "nzero", "pzero", "ninf", "pinf", "snan", "qnan",
    "nsub", "psub", "ninf nnorm nsub", "ninf nnorm nsub nzero", "pinf pnorm psub", "pinf pnorm psub pzero",
)  # fmt: skip


def is_number(type_: Type) -> TypeGuard[Number]:
    """Whether there are constants of this type here."""
    return isinstance(type_, IntType) or (isinstance(type_, FloatType) and type_.format in IEEE_FORMATS)


def ratio(f: Format, numerator: int, denominator: int = 1) -> int:
    """The stored bits of the number nearest to a quotient."""
    return f.to_stored(numerator and round_ratio(f, NEAREST, numerator < 0, abs(numerator), denominator))


@cache
def _tiers(type_: Number) -> tuple[list[int], list[int], list[int]]:
    """The values that most folds ask for, other plain ones, and the edges."""
    if isinstance(type_, IntType):
        width, top = type_.width, 1 << type_.width - 1
        chief = [0, 1, -1, 2, top, top - 1]
        plain = [3, 4, 5, 7, 8, 16, -2, -3, -4, -8, width - 1]
        edges = [(1 << n) + step for n in (*_WIDTHS, 53) if n < width for step in (-1, 0, 1)] or plain[:]
        for f in IEEE_FORMATS[:4]:  # where `ldexp` overflows and underflows, and the fields of an encoding
            edges += [f.max_exponent + 1, f.min_exponent, f.least_exponent]
            edges += [f.infinity, f.infinity, f.nan, f.one, f.fraction_bits] * (2 * (f.width == width))
        return [n % (2 * top) for n in chief], [n % (2 * top) for n in plain], [n % (2 * top) for n in edges]
    f = type_.format

    def power(exponent: int) -> int:
        return round_scaled(f, NEAREST, False, 1, exponent)

    chief = [0, 0, 0, 0, f.one, f.one, f.one, power(1), power(-1), f.infinity, f.infinity]
    plain = [f.from_stored(ratio(f, n, d)) for n, d in ((3, 1), (5, 1), (10, 1), (42, 1), (3, 2), (1, 3), (1, 10))]
    plain += [power(1), power(2), power(3), power(-2)]
    edges = [f.nan, f.nan, f.nan | 5, f.infinity | 1, f.infinity | f.quiet_bit >> 1, 1, 1, f.least_normal - 1]
    edges += [f.least_normal, f.least_normal, f.largest, f.largest, f.one + 1, f.one - 1, power(f.max_exponent)]
    edges += [power(n) for n in (7, 8, 15, 16, 31, 32, 63, f.fraction_bits, f.precision) if n <= f.max_exponent]

    def signed(values: list[int]) -> list[int]:
        return [f.to_stored(each | sign) for each in values for sign in (0, 0, 0, f.sign_bit, f.sign_bit)]

    return signed(chief), signed(plain), signed(edges)


def special(random: Random, type_: Number) -> int:
    """The stored bits of a constant."""
    share = random.random()
    return random.choice(_tiers(type_)[(share > 0.58) + (share > 0.8)])


def whole(random: Random) -> int:
    """A small integer, or one near the end of an integer type or of a significand."""
    size = random.randrange(9) if random.random() < 0.6 else (1 << random.choice(_WIDTHS)) + random.randint(-1, 1)
    return size * random.choice((1, 1, -1))


def negated(type_: Number, bits: int) -> int:
    if isinstance(type_, IntType):
        return -bits % (1 << type_.width)
    return type_.format.to_stored(type_.format.from_stored(bits) ^ type_.format.sign_bit)


def near(random: Random, type_: Number, bits: int) -> int:
    """A neighbour of a constant, or its negation."""
    step = random.choice((1, -1, 0))
    if not step:
        return negated(type_, bits)
    if isinstance(type_, IntType):
        return (bits + step) % (1 << type_.width)
    f = type_.format
    return f.to_stored((f.from_stored(bits) + step) % (1 << f.width))


def some_classes(random: Random) -> int:
    """A mask that is neither empty nor full."""
    mask = class_mask(" ".join(random.sample(_CLASS_GROUPS, random.choice((1, 1, 2, 2, 3)))))
    return mask ^ ALL if random.random() < 0.2 and mask != ALL else mask % ALL or 1


@cache
def class_words(mask: int) -> str:
    """A mask as the argument of `nofpclass`."""
    words = []
    for name, bits in CLASS_NAMES.items():
        if mask & bits == bits:
            words.append(name)
            mask ^= bits
    return " ".join(words)
