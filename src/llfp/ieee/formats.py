"""Floating-point formats and the classes of their values.

A value is an integer in IEEE interchange layout: sign, exponent, fraction. `x86_fp80` is held without its stored
integer bit and `ppc_fp128` as its larger double; `to_stored` and `from_stored` cross to the bits that LLVM sees.
"""

from __future__ import annotations

from functools import cache

# The bits of `llvm.is.fpclass`.
SNAN, QNAN, NINF, NNORM, NSUB, NZERO, PZERO, PSUB, PNORM, PINF = (1 << bit for bit in range(10))
NAN, INF, NORM, SUB, ZERO = SNAN | QNAN, NINF | PINF, NNORM | PNORM, NSUB | PSUB, NZERO | PZERO
NEGATIVE, POSITIVE = NINF | NNORM | NSUB | NZERO, PZERO | PSUB | PNORM | PINF
FINITE = NORM | SUB | ZERO
ALL = NAN | INF | FINITE

CLASS_NAMES = {
    "all": ALL, "nan": NAN, "snan": SNAN, "qnan": QNAN, "inf": INF, "ninf": NINF, "pinf": PINF,
    "zero": ZERO, "nzero": NZERO, "pzero": PZERO, "sub": SUB, "nsub": NSUB, "psub": PSUB,
    "norm": NORM, "nnorm": NNORM, "pnorm": PNORM,
}  # fmt: skip


def class_mask(names: str) -> int:
    """The mask that the argument of `nofpclass` spells."""
    mask = 0
    for name in names.split():
        mask |= int(name) if name.isdigit() else CLASS_NAMES[name]
    return mask


@cache
def mirrored(mask: int) -> int:
    """The classes of the negated values."""
    return mask & NAN | sum(1 << 11 - bit for bit in range(2, 10) if mask >> bit & 1)


class Format:
    """A binary format. Formats are compared by identity."""

    def __init__(self, name: str, exponent_bits: int, precision: int, stored_width: int = 0) -> None:
        self.name, self.exponent_bits, self.precision = name, exponent_bits, precision
        self.fraction_bits = precision - 1
        self.width = exponent_bits + precision
        self.stored_width = stored_width or self.width
        self.max_exponent = (1 << exponent_bits - 1) - 1
        self.min_exponent = 1 - self.max_exponent
        self.least_exponent = self.min_exponent - self.fraction_bits
        self.sign_bit = 1 << self.width - 1
        self.least_normal = 1 << self.fraction_bits
        self.quiet_bit = self.least_normal >> 1
        self.infinity = self.sign_bit - self.least_normal
        self.largest = self.infinity - 1
        self.nan = self.infinity | self.quiet_bit
        self.one = self.max_exponent << self.fraction_bits

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return _named, (self.name,)

    def classify(self, bits: int) -> int:
        magnitude = bits & ~self.sign_bit
        negative = magnitude != bits
        if magnitude >= self.infinity:
            if magnitude > self.infinity:
                return QNAN if bits & self.quiet_bit else SNAN
            return NINF if negative else PINF
        if magnitude >= self.least_normal:
            return NNORM if negative else PNORM
        if magnitude:
            return NSUB if negative else PSUB
        return NZERO if negative else PZERO

    def is_nan(self, bits: int) -> bool:
        return bits & ~self.sign_bit > self.infinity

    def unpack(self, bits: int) -> tuple[bool, int, int]:
        """A finite value as (negative, m, e), with magnitude m * 2**e."""
        biased, fraction = divmod(bits & ~self.sign_bit, self.least_normal)
        if biased:
            return bits >= self.sign_bit, fraction | self.least_normal, biased - 1 + self.least_exponent
        return bits >= self.sign_bit, fraction, self.least_exponent

    def rank(self, bits: int) -> int:
        """The place of a non-NaN value on the number line, in ULPs from zero."""
        return self.sign_bit - bits if bits >= self.sign_bit else bits

    def holds(self, other: Format) -> bool:
        """Whether every value of `other` is a value of this format."""
        return self.precision >= other.precision and self.exponent_bits >= other.exponent_bits

    def to_stored(self, bits: int) -> int:
        """The canonical encoding of a value, as `bitcast` shows it."""
        if self is not X87:
            return bits
        top, fraction = divmod(bits, self.least_normal)
        return top << 64 | (self.least_normal if bits & self.infinity else 0) | fraction

    def encoded(self, bits: int, width: int) -> int:
        """A value for a variable of this width, which holds an x87 number with or without its integer bit."""
        return self.to_stored(bits) if width == self.stored_width else bits

    def from_stored(self, stored: int) -> int:
        """The value of an encoding, which must be canonical."""
        if self is X87:
            return stored >> 64 << 63 | stored % self.least_normal
        return stored % (1 << self.width)


HALF = Format("half", 5, 11)
BFLOAT = Format("bfloat", 8, 8)
FLOAT = Format("float", 8, 24)
DOUBLE = Format("double", 11, 53)
QUAD = Format("fp128", 15, 113)
X87 = Format("x86_fp80", 15, 64, stored_width=80)
DOUBLE_DOUBLE = Format("ppc_fp128", 11, 53, stored_width=128)  # the larger double is the low half of the bits

IEEE_FORMATS = (HALF, BFLOAT, FLOAT, DOUBLE, X87, QUAD)
FORMATS = {each.name: each for each in (*IEEE_FORMATS, DOUBLE_DOUBLE)}


def _named(name: str) -> Format:
    return wider(_named(name.removeprefix("wide_"))) if name.startswith("wide_") else FORMATS[name]


@cache
def wider(narrow: Format) -> Format:
    """A format with more range and at least two more bits of precision."""
    for wide in (FLOAT, DOUBLE, QUAD):
        if wide.exponent_bits > narrow.exponent_bits and wide.precision >= narrow.precision + 2:
            return wide
    return Format(f"wide_{narrow.name}", narrow.exponent_bits + 1, narrow.precision + 2)
