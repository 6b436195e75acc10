"""Floats as decimal text."""

from llfp.ieee.formats import INF, NAN, NORM, SNAN, SUB, ZERO, Format
from llfp.ieee.rounding import NEAREST, round_ratio

_KINDS = {NORM: "normal", SUB: "subnormal", ZERO: "zero", INF: "infinity", SNAN: "signalling NaN", NAN: "quiet NaN"}


def kind_of(f: Format, bits: int) -> str:
    return next(name for mask, name in _KINDS.items() if f.classify(bits) & mask)


def to_decimal(f: Format, bits: int) -> str:
    """The shortest decimal that reads back as the value. A NaN shows its payload, if it has one."""
    sign, magnitude, kind = "-" if bits & f.sign_bit else "", bits & ~f.sign_bit, f.classify(bits)
    if kind & NAN:
        payload = bits % f.quiet_bit
        return f"{sign}{'snan' if kind == SNAN else 'nan'}{f'({payload:#x})' if payload else ''}"
    if kind & (INF | ZERO):
        return sign + ("inf" if kind & INF else "0.0")
    digits, point = _shortest(f, magnitude)
    if not -4 < point <= 16:
        return f"{sign}{digits[0]}.{digits[1:] or '0'}e{point - 1:+d}"
    if point <= 0:
        return f"{sign}0.{'0' * -point}{digits}"
    return f"{sign}{digits[:point].ljust(point, '0')}.{digits[point:] or '0'}"


def _shortest(f: Format, magnitude: int) -> tuple[str, int]:
    """The digits, and how many of them stand before the point."""
    _, m, e = f.unpack(magnitude)
    numerator, denominator = m << max(e, 0), 1 << max(-e, 0)
    # An integer that is exact reads better whole than as its shortest neighbour: 65504, not 65500.
    last_place = 0 if e >= 0 and numerator < 10**16 else (m.bit_length() + e) * 30103 // 100000 + 1
    while True:
        up, down = 10 ** max(-last_place, 0), 10 ** max(last_place, 0)
        digits = (2 * numerator * up + denominator * down) // (2 * denominator * down)
        if round_ratio(f, NEAREST, False, digits * down, up) == magnitude:
            return str(digits).rstrip("0"), len(str(digits)) + last_place
        last_place -= 1
