"""Numbers as LLVM spells them. Readers raise `ValueError` with the cause."""

import math
import re
from functools import lru_cache

from llfp.ieee.formats import BFLOAT, DOUBLE, DOUBLE_DOUBLE, FLOAT, HALF, QUAD, X87, Format
from llfp.ieee.rounding import NEAREST, round_ratio, round_scaled

_INTEGER = re.compile(r"(-?)([0-9]+)|([us])0x([0-9a-fA-F]+)")
_BITS = re.compile(r"(f?)0x([HRKLM]?)([0-9a-fA-F]+)")
_DECIMAL = re.compile(r"([-+]?)([0-9]+)\.([0-9]*)(?:[eE]([-+]?[0-9]+))?")
_HEXADECIMAL = re.compile(r"([-+]?)0x([0-9a-fA-F]+)\.?([0-9a-fA-F]*)[pP]([-+]?[0-9]+)")
_SPECIAL = re.compile(r"([-+])(?:(inf|qnan)|(s?nan)\(0x([0-9a-fA-F]+)\))")

_PREFIXES = {HALF: "H", BFLOAT: "R", X87: "K", QUAD: "L", DOUBLE_DOUBLE: "M"}
_SPELLED_AS_DOUBLE = (HALF, BFLOAT, FLOAT, DOUBLE)
_WORD = (1 << 64) - 1
_DIGITS_AT_ONCE = 600  # below the least limit that Python can put on int()


def _decimal_digits(digits: str) -> int:
    value = 0
    for start in range(0, len(digits), _DIGITS_AT_ONCE):
        part = digits[start : start + _DIGITS_AT_ONCE]
        value = value * 10 ** len(part) + int(part)
    return value


def read_integer(text: str, width: int) -> int:
    """The unsigned bits of an integer literal. As in LLVM, one that is too wide wraps."""
    match = _INTEGER.fullmatch(text)
    if not match:
        if width == 1 and text in ("true", "false"):
            return int(text == "true")
        raise ValueError("it is not an integer")
    minus, digits, signedness, hexadecimal = match.groups()
    value = _decimal_digits(digits) if digits else int(hexadecimal, 16)
    if signedness == "s" and value:
        value -= 1 << value.bit_length()  # the highest set bit is the sign
    return (-value if minus else value) % (1 << width)


def write_integer(bits: int, width: int) -> str:
    if width == 1:
        return "true" if bits else "false"
    value = bits - (bits >> width - 1 << width)
    return str(value) if value.bit_length() < 3 * _DIGITS_AT_ONCE else f"u0x{bits:X}"


@lru_cache(maxsize=4096)
def read_float(text: str, to: Format) -> int:
    """The stored bits of a literal in any form of LLVM 22 or of main. Where both take a literal, 22 decides."""
    if match := _DECIMAL.fullmatch(text):
        sign, whole, fraction, exponent = match.groups()
        digits = whole + fraction
        power = _exponent(exponent or "0", len(digits) + 5_000) - len(fraction)
        numerator = _decimal_digits(digits) * 10 ** max(power, 0)
        denominator = 10 ** max(-power, 0)
        if to in _SPELLED_AS_DOUBLE:
            bits = _narrowed(round_ratio(DOUBLE, NEAREST, sign == "-", numerator, denominator), to)
            if bits is not None:
                return bits
        return _rounded(to, sign == "-", numerator, denominator)
    if match := _BITS.fullmatch(text):
        f, prefix, digits = match.groups()
        return _own_bits(digits, to) if f and not prefix else _prefixed_bits(f + prefix, digits, to)
    if match := _HEXADECIMAL.fullmatch(text):
        sign, whole, fraction, exponent = match.groups()
        power = _exponent(exponent, 4 * len(text) + 17_000) - 4 * len(fraction)
        return _rounded(to, sign == "-", int(whole + fraction, 16) << max(power, 0), 1 << max(-power, 0))
    if match := _SPECIAL.fullmatch(text):
        sign, word, kind, digits = match.groups()
        payload = int(digits or "0", 16)
        if payload >= to.quiet_bit or (kind == "snan" and not payload):
            raise ValueError("the payload does not fit")
        bits = to.infinity if word == "inf" or kind == "snan" else to.nan
        return to.to_stored(bits | payload | (to.sign_bit if sign == "-" else 0))
    raise ValueError("a decimal needs a point" if text.lstrip("+-")[:1].isdigit() else "it is not a number")


def _exponent(text: str, bound: int) -> int:
    """An exponent, held to a bound past which every format overflows or underflows."""
    magnitude = min(_decimal_digits(text.lstrip("+-")), bound)
    return -magnitude if text[0] == "-" else magnitude


def _rounded(to: Format, negative: bool, numerator: int, denominator: int) -> int:
    bits = round_ratio(to, NEAREST, negative, numerator, denominator)
    magnitude = bits & ~to.sign_bit
    if magnitude == to.infinity:
        raise ValueError("it overflows")
    if numerator and not magnitude:
        raise ValueError("it underflows to zero")
    if to is not DOUBLE_DOUBLE:
        return to.to_stored(bits)
    _, significand, exponent = to.unpack(bits)
    up, down = max(exponent, 0), max(-exponent, 0)
    rest = (numerator << down) - (significand * denominator << up)
    smaller = round_ratio(to, NEAREST, negative != (rest < 0), abs(rest), denominator << down) if rest else 0
    return smaller << 64 | bits


def _own_bits(digits: str, to: Format) -> int:
    if 4 * len(digits) != to.stored_width:
        raise ValueError(f"it needs {to.stored_width // 4} digits")
    return int(digits, 16)


def _prefixed_bits(prefix: str, digits: str, to: Format) -> int:
    value = int(digits, 16)
    if not prefix and to in _SPELLED_AS_DOUBLE:
        bits = _narrowed(value, to) if value <= _WORD else None
        if bits is None:
            raise ValueError("0x gives the bits of a double, whose value must fit exactly")
        return bits
    if prefix != _PREFIXES.get(to):
        raise ValueError(f"its prefix must be 0x{_PREFIXES.get(to, '')}")
    if value >> to.stored_width or (to.stored_width > 64 and 4 * len(digits) > to.stored_width):
        raise ValueError("it has too many digits")
    # LLVM fills the words of the wide formats from the left, which shows when digits are missing.
    if to is X87:
        return int(digits[:4], 16) << 64 | int(digits[4:] or "0", 16)
    if to.stored_width == 128:
        return value << 64 if len(digits) < 16 else int(digits[16:] or "0", 16) << 64 | int(digits[:16], 16)
    return value


def _recoded(bits: int, source: Format, to: Format) -> int:
    """The nearest value of another format. A NaN's payload is shifted, and not quieted."""
    if bits & source.infinity != source.infinity:
        return round_scaled(to, NEAREST, *source.unpack(bits))
    payload = bits % source.least_normal << to.fraction_bits >> source.fraction_bits
    return (to.sign_bit if bits & source.sign_bit else 0) | to.infinity | payload


def _narrowed(double: int, to: Format) -> int | None:
    if to is DOUBLE:
        return double
    bits = _recoded(double, DOUBLE, to)
    return bits if _recoded(bits, to, DOUBLE) == double else None


@lru_cache(maxsize=4096)
def write_float(bits: int, source: Format) -> str:
    """Stored bits, as LLVM 22 spells them."""
    if source in _PREFIXES:
        if source.stored_width == 128:
            bits = (bits & _WORD) << 64 | bits >> 64
        return f"0x{_PREFIXES[source]}{bits:0{source.stored_width // 4}X}"
    double = _recoded(bits, source, DOUBLE)
    if double & DOUBLE.infinity != DOUBLE.infinity:
        negative, significand, exponent = DOUBLE.unpack(double)
        # The host only proposes a short spelling. The exact reader decides.
        short = f"{'-' if negative else ''}{math.ldexp(significand, exponent):.6e}"
        if read_float(short, DOUBLE) == double:
            return short
    return f"0x{double:016X}"
