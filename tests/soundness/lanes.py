"""The oracle's scalars: bits, poison, a pointer, undef bits, or a NaN whose bits are chosen only if someone looks."""

from functools import cache
from typing import NamedTuple

from soundness.processor import FORMATS

from llfp.ir.types import ArrayType, FloatType, IntType, PointerType, StructType, VectorType

POISON = "poison"
POINTER = "ptr"  # the kind of a lane that holds a `Pointer`


class Loose(NamedTuple):
    """A value of which only the bits in `known` are fixed. In the source it also stands for frozen poison."""

    known: int
    bits: int


UNDEF = Loose(0, 0)


class Pointer(NamedTuple):
    object: object
    offset: int = 0
    tags: tuple = ()
    """The parameters that it is based on."""

    @property
    def address(self):
        return (self.object.address + self.offset) % 2**64

    def moved(self, distance):
        return Pointer(self.object, signed((self.offset + distance) % 2**64, 64), self.tags)


class Unsupported(Exception):
    """The oracle does not run this function."""


class Inconclusive(Exception):
    """The oracle has nothing sure to say about this input."""


class Undefined(Exception):
    """The run has undefined behaviour."""


class Stop(Exception):
    """The program ends, or never goes on."""


class Unwind(Exception):
    """Its argument is the pointer that is thrown."""


class Nan:
    """`sign()` and `fraction()` each make their choices at the first call."""

    def __init__(self, sign, fraction):
        self.sign, self.fraction = once(sign), once(fraction)


def once(thunk):
    kept = []

    def value():
        if not kept:
            kept.append(thunk())
        return kept[0]

    return value


@cache
def lane_types(type_):
    """The kind of each scalar in a value: a `Format`, the width of an integer, or `POINTER`."""
    if isinstance(type_, IntType):
        return (type_.width,)
    if isinstance(type_, FloatType) and str(type_) in FORMATS:
        return (FORMATS[str(type_)],)
    if isinstance(type_, ArrayType) or (isinstance(type_, VectorType) and not type_.scalable):
        return lane_types(type_.element) * type_.count
    if isinstance(type_, StructType):
        return sum(map(lane_types, type_.fields), ())
    if isinstance(type_, PointerType):
        return (POINTER,)
    if str(type_) == "void":
        return ()
    raise Unsupported(str(type_))


def width_of(kind):
    return kind if isinstance(kind, int) else 64 if kind is POINTER else kind.width


def signed(bits, width):
    return bits - (bits >> width - 1 << width)


def is_nan(f, x):
    return isinstance(x, Nan) or x & ~f.sign > f.infinity


def is_infinite(f, x):
    return not isinstance(x, Nan) and x & ~f.sign == f.infinity


def is_zero(f, x):
    return x in (0, f.sign)


def is_subnormal(f, x):
    return not isinstance(x, Nan) and 0 < x & ~f.sign < f.least_normal


def sign_of(f, x):
    return x.sign() if isinstance(x, Nan) else x >> f.width - 1


def fraction_of(f, x):
    return x.fraction() if isinstance(x, Nan) else x & f.fraction


def signals(f, x):
    return is_nan(f, x) and not fraction_of(f, x) & f.quiet


def bits_of(f, x):
    return x.sign() * f.sign | f.infinity | x.fraction() if isinstance(x, Nan) else x


def with_sign(f, x, sign):
    """`sign` is called for the sign bit."""
    return Nan(sign, x.fraction) if isinstance(x, Nan) else x & ~f.sign | sign() * f.sign


def rank(f, x):
    return f.sign - x if x & f.sign else x


def in_classes(f, x, mask):
    """`llvm.is.fpclass`."""
    if is_nan(f, x):
        return bool(mask & 3) and (mask & 3 == 3 or bool(mask & (1 if signals(f, x) else 2)))
    size = sum(x & ~f.sign >= bound for bound in (1, f.least_normal, f.infinity))
    return bool(mask >> (5 - size if x & f.sign else 6 + size) & 1)
