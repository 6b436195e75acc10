"""What a constant of one format is in another: the same number, the same extreme, or the same fields of bits."""

from collections.abc import Iterable

from llfp.ieee import arithmetic
from llfp.ieee.decimals import to_decimal
from llfp.ieee.formats import HALF, NORM, X87, Format
from llfp.ieee.rounding import NEAREST, round_scaled


class NotCarriedError(Exception):
    """The pair has no counterpart in these formats. The argument says why."""


class InexactError(NotCarriedError):
    """Only rounding would carry a constant."""


def _landmarks(f: Format) -> dict[str, int]:
    """Magnitudes that are written only for their place in the format."""
    half = f.one - f.least_normal
    return {
        "the largest number": f.largest,
        "the least normal number": f.least_normal,
        "the largest subnormal": f.least_normal - 1,
        "the least subnormal": 1,
        "the number above 1": f.one + 1,
        "the number below 1": f.one - 1,
        "the number below 0.5": half - 1,
    }


def _limits(f: Format) -> dict[str, int]:
    """Powers of two that the format's range or precision explains, unless they are small or bound an integer."""
    exponents = {
        "the largest power of two": f.max_exponent,
        "the reciprocal of the least normal number": -f.min_exponent,
        "half the least normal number": f.min_exponent - 1,
        "where the spacing reaches 1": f.fraction_bits,
        "where the spacing reaches 2": f.precision,
        "the spacing above 1": -f.fraction_bits,
        "the spacing below 1": -f.precision,
    }
    return {name: round_scaled(f, NEAREST, False, 1, n) for name, n in exponents.items()}


def _is_telling(f: Format, magnitude: int) -> bool:
    return abs(magnitude // f.least_normal - f.max_exponent) > 16


def _converted(bits: int, old: Format, new: Format) -> int:
    return bits if old is new else arithmetic.convert(old, new, NEAREST, bits)


def _nan(magnitude: int, old: Format, new: Format) -> int:
    payload, shift = magnitude % old.quiet_bit, new.precision - old.precision
    moved = payload << shift if shift > 0 else payload >> -shift
    if payload == old.quiet_bit - 1:
        moved = new.quiet_bit - 1
    elif shift < 0 and moved << -shift != payload:
        moved = payload
    if moved >= new.quiet_bit:
        raise NotCarriedError(f"the payload of {to_decimal(old, magnitude)} does not fit")
    return (new.nan if magnitude & old.quiet_bit else new.infinity) | moved


class Constants:
    """Carries the constants of one pair, and lists each that does not keep its value."""

    def __init__(self, formats: dict[Format, Format], converts_integers: bool, rounds: bool) -> None:
        self._formats, self._converts_integers, self._rounds = formats, converts_integers, rounds
        self.changes: dict[str, None] = {}

    def _roles(self, old: Format) -> Iterable[tuple[str, int, int]]:
        """Each with its magnitude in `old` and in the new format. A wide format also has those of a narrow one."""
        for ours, theirs in sorted(self._formats.items(), key=lambda each: each[0] is not old):
            if old.holds(ours):
                before, after = _landmarks(ours), _landmarks(theirs) | _limits(theirs)
                if not self._converts_integers and ours is not HALF:
                    before |= {name: each for name, each in _limits(ours).items() if _is_telling(ours, each)}
                for name, each in before.items():
                    name_here = name if ours is old else f"{name} in {ours}"
                    yield name_here, _converted(each, ours, old), _converted(after[name], theirs, self._formats[old])

    def number(self, bits: int, old: Format) -> int:
        new, magnitude = self._formats[old], bits & ~old.sign_bit
        sign, shown = new.sign_bit * (magnitude != bits), to_decimal(old, bits)
        if old.is_nan(bits):
            carried = sign | _nan(magnitude, old, new)
            if to_decimal(new, carried) != shown:
                self.changes[f"{shown} becomes {to_decimal(new, carried)}"] = None
            return carried
        for name, before, after in self._roles(old):
            if before == magnitude:
                if _converted(before, old, new) != after or _converted(after, new, old) != before:
                    self.changes[f"{shown} ({name}) becomes {to_decimal(new, sign | after)}"] = None
                return sign | after
        carried = _converted(bits, old, new)
        if _converted(carried, new, old) != bits:
            if not new.classify(carried) & NORM:
                raise NotCarriedError(f"the constant {shown} is out of the range of {new}")
            if not self._rounds:
                raise InexactError(f"the constant {shown} is not exact in {new}")
            self.changes[f"{shown} is rounded to {new}"] = None
        return carried

    def stored(self, stored: int, old: Format) -> int:
        if old.to_stored(bits := old.from_stored(stored)) != stored:
            raise NotCarriedError(f"the constant 0x{stored:X} is not a canonical {old}")
        return self._formats[old].to_stored(self.number(bits, old))

    def shift(self, amount: int, old: Format) -> int:
        """By how much the bits of a float are shifted."""
        new = self._formats[old]
        amounts = {0: 0, 1: 1, old.stored_width - 1: new.stored_width - 1}
        if X87 not in (old, new):
            amounts |= {old.exponent_bits + 1: new.exponent_bits + 1, old.precision: new.precision}
            amounts[old.fraction_bits] = new.fraction_bits
        if amount not in amounts:
            raise NotCarriedError(f"a shift of the bits by {amount} has no evident counterpart")
        if amounts[amount] != amount:
            self.changes[f"a shift by {amount} becomes one by {amounts[amount]}"] = None
        return amounts[amount]

    def exponent(self, value: int, old: Format) -> int:
        """An integer that meets the bits of a float once the exponent has been shifted down."""
        known = dict(zip(_exponents(old), _exponents(self._formats[old]), strict=True))
        if value not in known:
            raise NotCarriedError(f"the biased exponent {value} has no evident counterpart")
        if known[value] != value:
            self.changes[f"the biased exponent {value} becomes {known[value]}"] = None
        return known[value]

    def mask(self, stored: int, old: Format, may_be_number: bool) -> int:
        """An integer that meets the bits of a float."""
        new, bits = self._formats[old], old.from_stored(stored)
        fields = dict(zip(_fields(old), _fields(new), strict=True))
        magnitude, is_canonical = bits & ~old.sign_bit, old.to_stored(bits) == stored
        if is_canonical and magnitude in fields:
            carried = new.to_stored(fields[magnitude] | new.sign_bit * (magnitude != bits))
        elif is_canonical and may_be_number and old.classify(bits) & NORM:
            carried = new.to_stored(self.number(bits, old))
        else:
            raise NotCarriedError(f"the bits 0x{stored:X} have no evident counterpart")
        if stored != carried and stored + 1 != 1 << old.stored_width:
            self.changes[f"0x{stored:X} becomes 0x{carried:X}"] = None
        return carried


def _fields(f: Format) -> list[int]:
    exponents = (0, f.least_normal, f.infinity - f.least_normal, f.infinity)
    fractions = (0, 1, f.quiet_bit - 1, f.quiet_bit, f.least_normal - 1)
    return [exponent | fraction for exponent in exponents for fraction in fractions]


def _exponents(f: Format) -> list[int]:
    return [0, 1, f.max_exponent, 2 * f.max_exponent, 2 * f.max_exponent + 1]
