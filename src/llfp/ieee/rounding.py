"""The one rounder: from an exact number to the bits of a format."""

from llfp.ieee.formats import Format

# Numbered as `llvm.get.rounding` numbers them.
TOWARD_ZERO, NEAREST, UPWARD, DOWNWARD, NEAREST_AWAY = MODES = range(5)
MODE_NAMES = ("towardzero", "tonearest", "upward", "downward", "tonearestaway")


def shift_rounding(mode: int, negative: bool, magnitude: int, places: int) -> int:
    """`magnitude / 2**places`, rounded to an integer."""
    if places <= 0:
        return magnitude << -places
    places = min(places, magnitude.bit_length() + 1)
    kept = magnitude >> places
    lost = magnitude - (kept << places)
    if not lost:
        return kept
    half = 1 << places - 1
    if mode == NEAREST:
        return kept + (lost > half or (lost == half and kept & 1))
    if mode == NEAREST_AWAY:
        return kept + (lost >= half)
    return kept + (mode == (DOWNWARD if negative else UPWARD))


def round_scaled(to: Format, mode: int, negative: bool, magnitude: int, exponent: int) -> int:
    """The bits nearest, in `mode`, to `magnitude * 2**exponent` with the given sign."""
    sign = to.sign_bit if negative else 0
    if not magnitude:
        return sign
    last_place = max(magnitude.bit_length() + exponent - to.precision, to.least_exponent)
    # A carry out of the significand lands in the exponent field, which is where it belongs.
    bits = (last_place - to.least_exponent) << to.fraction_bits
    bits += shift_rounding(mode, negative, magnitude, last_place - exponent)
    if bits < to.infinity:
        return sign | bits
    stays_finite = mode in (TOWARD_ZERO, UPWARD if negative else DOWNWARD)
    return sign | (to.largest if stays_finite else to.infinity)


def round_ratio(to: Format, mode: int, negative: bool, numerator: int, denominator: int, exponent: int = 0) -> int:
    """As `round_scaled`, for `numerator / denominator * 2**exponent`."""
    extra = max(0, to.precision + 2 + denominator.bit_length() - numerator.bit_length())
    quotient, remainder = divmod(numerator << extra, denominator)
    return round_scaled(to, mode, negative, quotient << 1 | (remainder != 0), exponent - extra - 1)
