"""Run-time values. A value of any type is a flat list of lanes: integers, floats and pointers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar, cast

from llfp.errors import UnsupportedError
from llfp.ieee.formats import DOUBLE_DOUBLE, NAN, QNAN, SNAN, X87, Format
from llfp.ir.model import Instruction
from llfp.ir.types import VOID, ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType
from llfp.terms import floats
from llfp.terms.bits import any_, boolean, concat, eq, equals, extract, factored_ite, has_class, ite, join, top_bit
from llfp.terms.term import FALSE, UNDEF, Term, constant

VSCALE = 2
"""The `vscale` that stands for all: it has a lane past every index that is sure to be in range."""
LANE_LIMIT = 1 << 16
PROVENANCE_WIDTH = 8

LaneType = IntType | FloatType | PointerType


class Origin(NamedTuple):
    """How a float was computed, which the rewrite flags need and normalised terms forget."""

    name: str
    operands: tuple[Lane, ...]
    flags: frozenset[str] = frozenset()
    instruction: Instruction | None = None


@dataclass(slots=True, eq=False)
class Int:
    bits: Term
    poison: Term = FALSE
    provenance: Term | None = None
    """For a byte from outside, what tells apart the pointers of one address that it may be part of."""

    def terms(self) -> list[Term]:
        return [self.poison, self.bits]

    def with_terms(self, terms: Sequence[Term]) -> Int:
        return Int(terms[1], terms[0])

    def poisoned(self, condition: Term) -> Int:
        return self if condition is FALSE else Int(self.bits, self.poison | condition, self.provenance)


@dataclass(slots=True, eq=False)
class Pointer:
    block: Term
    offset: Term
    basis: Term
    """The mark of the innermost parameter that it is based on, or 0. The outermost function's are numbered from 1."""
    poison: Term = FALSE
    space: int = 0

    def terms(self) -> list[Term]:
        return [self.poison, self.block, self.offset, self.basis]

    def with_terms(self, terms: Sequence[Term]) -> Pointer:
        return Pointer(terms[1], terms[2], terms[3], terms[0], self.space)

    def poisoned(self, condition: Term) -> Pointer:
        return Pointer(self.block, self.offset, self.basis, self.poison | condition, self.space)

    @property
    def type(self) -> PointerType:
        return PointerType(self.space)

    @property
    def is_null(self) -> Term:
        return equals(self.block, 0) & equals(self.offset, 0)


@dataclass(slots=True, eq=False)
class Float:
    """A number, and apart from it the bits that it has if it is NaN. Arithmetic then never depends on those."""

    number: Term
    nan_sign: Term
    nan_fraction: Term
    poison: Term = FALSE
    stored: Term | None = None
    """Its very bits, where it came from bits. They matter for the formats that encode a number in several ways."""
    origin: Origin | None = None

    @staticmethod
    def of(number: Term) -> Float:
        """A number, which is the positive preferred NaN if it is NaN."""
        return Float(number, FALSE, constant(number.sort.fraction_bits, number.sort.quiet_bit))

    @staticmethod
    def from_bits(f: Format, stored: Term, poison: Term = FALSE) -> Float:
        packed = _unpack_x87(stored) if f is X87 else extract(stored, 0, f.width)
        return Float(floats.from_bits(f, packed), top_bit(packed), extract(packed, 0, f.fraction_bits), poison, stored)

    @property
    def format(self) -> Format:
        return cast(Format, self.number.sort)

    @property
    def is_nan(self) -> Term:
        return has_class(self.number, NAN)

    @property
    def is_signalling(self) -> Term:
        return self.has_class(SNAN)

    @property
    def sign(self) -> Term:
        if self.stored is not None:
            return top_bit(self.stored) if self.format is X87 else extract(self.stored, self.format.width - 1, 1)
        return ite(self.is_nan, self.nan_sign, floats.is_negative(self.number))

    @property
    def bits(self) -> Term:
        if self.stored is not None:
            return self.stored
        f = self.format
        packed = floats.to_bits(self.number)
        if self.number.classes & NAN:
            nan = concat(self.nan_sign, concat(constant(f.exponent_bits, -1), self.nan_fraction))
            packed = ite(self.is_nan, nan, packed)
        if f is X87:
            integer_bit = ~equals(extract(packed, 63, 15), 0)
            return join((extract(packed, 0, 63), integer_bit, extract(packed, 63, 16)))
        return concat(constant(64, 0), packed) if f is DOUBLE_DOUBLE else packed

    def has_class(self, mask: int) -> Term:
        """`llvm.is.fpclass`."""
        if mask & NAN in (0, NAN):
            return has_class(self.number, mask)
        quiet = top_bit(self.nan_fraction)
        return has_class(self.number, mask & ~NAN) | (self.is_nan & eq(quiet, boolean(mask & QNAN)))

    def with_number(self, number: Term) -> Float:
        """Another number that is NaN just when this is."""
        if number is self.number:
            return self
        return Float(number, self.nan_sign, self.nan_fraction, self.poison, None, self.origin)

    def with_sign(self, number: Term, sign: Term) -> Float:
        """The same magnitude: `number` if it is no NaN, and with that sign bit."""
        f, stored = self.format, self.stored
        if stored is not None and f is DOUBLE_DOUBLE:
            low_sign = top_bit(stored) ^ sign ^ self.sign
            stored = join((extract(stored, 0, 63), sign, extract(stored, 64, 63), low_sign))
        elif stored is not None:
            stored = concat(sign, extract(stored, 0, stored.sort - 1))
        elif f is DOUBLE_DOUBLE:
            return Float.from_bits(f, self.bits, self.poison).with_sign(number, sign)
        return Float(number, sign, self.nan_fraction, self.poison, stored)

    def terms(self) -> list[Term]:
        return [self.poison, self.number, self.nan_sign, self.nan_fraction] + (
            [] if self.stored is None else [self.stored]
        )

    def with_terms(self, terms: Sequence[Term]) -> Float:
        return Float(terms[1], terms[2], terms[3], terms[0], None if self.stored is None else terms[4])

    def poisoned(self, condition: Term) -> Float:
        if condition is FALSE:
            return self
        return Float(self.number, self.nan_sign, self.nan_fraction, self.poison | condition, self.stored, self.origin)


Lane = Int | Float | Pointer
Lanes = list[Lane]
L = TypeVar("L", bound=Lane)


def poison_of(lanes: Sequence[Lane]) -> Term:
    """The condition on which any of them is poison."""
    for lane in lanes:
        if lane.poison is not FALSE:
            return any_([each.poison for each in lanes])
    return FALSE


def depends_on_undef(lanes: Lanes) -> bool:
    return any(term.depends & UNDEF for lane in lanes for term in lane.terms())


def has_several_encodings(f: Format) -> bool:
    return f.stored_width != f.width


def _unpack_x87(stored: Term) -> Term:
    """The value that the hardware reads: a pseudo-denormal is its number, and the other oddities signal."""
    fraction, integer_bit, exponent = extract(stored, 0, 63), extract(stored, 63, 1), extract(stored, 64, 15)
    tiny = equals(exponent, 0)
    magnitude = ite(
        tiny | integer_bit,
        concat(ite(tiny, concat(constant(14, 0), integer_bit), exponent), fraction),
        constant(78, X87.infinity | 1),
    )
    return concat(top_bit(stored), magnitude)


def provenance_of(byte: Int) -> Term:
    return constant(PROVENANCE_WIDTH, 0) if byte.provenance is None else byte.provenance


def choose(condition: Term, a: L, b: L) -> L:
    """`a` if the condition holds, else `b`."""
    if condition.value is not None or a is b:
        return b if condition is FALSE else a
    if isinstance(a, Int) and isinstance(b, Int) and not (a.provenance is None and b.provenance is None):
        provenance = ite(condition, provenance_of(a), provenance_of(b))
        return cast(L, Int(ite(condition, a.bits, b.bits), ite(condition, a.poison, b.poison), provenance))
    if not (isinstance(a, Float) and isinstance(b, Float)):
        return cast(L, a.with_terms([ite(condition, x, y) for x, y in zip(a.terms(), b.terms(), strict=True)]))
    known = [each.stored is not None for each in (a, b)]
    keeps_bits = all(known) or (any(known) and has_several_encodings(a.format))
    a_nan, b_nan = (a if a.number.classes & NAN else b), (b if b.number.classes & NAN else a)
    chosen = Float(
        ite(condition, a.number, b.number),
        ite(condition, a_nan.nan_sign, b_nan.nan_sign),
        ite(condition, a_nan.nan_fraction, b_nan.nan_fraction),
        factored_ite(condition, a.poison, b.poison),  # a branch and the select that replaces it then agree
        ite(condition, a.bits, b.bits) if keeps_bits else None,
        Origin("select", (Int(condition), a, b)),
    )
    return cast(L, chosen)


def choose_all(condition: Term, a: Lanes, b: Lanes) -> Lanes:
    return [choose(condition, x, y) for x, y in zip(a, b, strict=True)]


def count_of(type_: VectorType | ArrayType) -> int:
    return type_.count * VSCALE if isinstance(type_, VectorType) and type_.scalable else type_.count


@cache
def lane_types(type_: Type) -> tuple[LaneType, ...]:
    if isinstance(type_, LaneType):
        return (type_,)
    if isinstance(type_, StructType):
        return tuple(lane for field in type_.fields for lane in lane_types(field))
    if isinstance(type_, VectorType | ArrayType):
        element = lane_types(type_.element)
        if len(element) * count_of(type_) > LANE_LIMIT:
            raise UnsupportedError(f"a value of more than {LANE_LIMIT} elements")
        return element * count_of(type_)
    if type_ == VOID:
        return ()
    raise UnsupportedError(f"the type {type_}")


def from_bits(type_: IntType | FloatType, bits: Term, poison: Term = FALSE) -> Int | Float:
    return Int(bits, poison) if isinstance(type_, IntType) else Float.from_bits(type_.format, bits, poison)
