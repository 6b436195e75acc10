"""IEEE 754 operations, computed exactly and rounded once. Every NaN result is the format's preferred NaN."""

from fractions import Fraction
from math import isqrt

from llfp.ieee.formats import Format
from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, round_ratio, round_scaled, shift_rounding


def negate(f: Format, x: int) -> int:
    return x if f.is_nan(x) else x ^ f.sign_bit


def less(f: Format, x: int, y: int) -> bool:
    return not (f.is_nan(x) or f.is_nan(y)) and f.rank(x) < f.rank(y)


def equal(f: Format, x: int, y: int) -> bool:
    return not f.is_nan(x) and f.rank(x) == f.rank(y)


def _round_sum(f: Format, mode: int, a: tuple[bool, int, int], b: tuple[bool, int, int]) -> int:
    exponent = min(a[2], b[2])
    total = ((-a[1] if a[0] else a[1]) << a[2] - exponent) + ((-b[1] if b[0] else b[1]) << b[2] - exponent)
    negative = total < 0 if total else (a[0] if a[0] == b[0] else mode == DOWNWARD)
    return round_scaled(f, mode, negative, abs(total), exponent)


def add(f: Format, mode: int, x: int, y: int) -> int:
    a, b = x & ~f.sign_bit, y & ~f.sign_bit
    if a < f.infinity > b:
        return _round_sum(f, mode, f.unpack(x), f.unpack(y))
    if max(a, b) > f.infinity or x ^ y == f.sign_bit:
        return f.nan
    return x if a == f.infinity else y


def _product(f: Format, x: int, y: int) -> tuple[bool, int, int]:
    (x_negative, m, e), (y_negative, n, k) = f.unpack(x), f.unpack(y)
    return x_negative != y_negative, m * n, e + k


def multiply(f: Format, mode: int, x: int, y: int) -> int:
    a, b = x & ~f.sign_bit, y & ~f.sign_bit
    if a < f.infinity > b:
        return round_scaled(f, mode, *_product(f, x, y))
    if max(a, b) > f.infinity or not (a and b):
        return f.nan
    return (x ^ y) & f.sign_bit | f.infinity


def fused_multiply_add(f: Format, mode: int, x: int, y: int, z: int) -> int:
    if max(x & ~f.sign_bit, y & ~f.sign_bit) >= f.infinity:
        return add(f, mode, multiply(f, mode, x, y), z)
    if z & ~f.sign_bit >= f.infinity:
        return f.nan if f.is_nan(z) else z
    return _round_sum(f, mode, _product(f, x, y), f.unpack(z))


def divide(f: Format, mode: int, x: int, y: int) -> int:
    a, b, sign = x & ~f.sign_bit, y & ~f.sign_bit, (x ^ y) & f.sign_bit
    if max(a, b) > f.infinity or (a == b and a in (0, f.infinity)):
        return f.nan
    if a == f.infinity or not b:
        return sign | f.infinity
    if b == f.infinity:
        return sign
    (_, m, e), (_, n, k) = f.unpack(x), f.unpack(y)
    return round_ratio(f, mode, sign != 0, m, n, e - k)


def square_root(f: Format, mode: int, x: int) -> int:
    if x in (0, f.sign_bit, f.infinity):
        return x
    if x > f.infinity:
        return f.nan
    _, m, e = f.unpack(x)
    extra = 2 * f.precision + 4 + (e & 1)
    root = isqrt(m << extra)
    return round_scaled(f, mode, False, root << 1 | (root * root != m << extra), (e - extra) // 2 - 1)


def remainder(f: Format, mode: int, x: int, y: int) -> int:
    """`x - n*y`, exactly, with `n` the quotient rounded in `mode`: toward zero for `fmod`, nearest for `remainder`."""
    a, b = x & ~f.sign_bit, y & ~f.sign_bit
    if a >= f.infinity or b > f.infinity or not b:
        return f.nan
    if b == f.infinity:
        return x
    (negative, m, e), (_, n, k) = f.unpack(x), f.unpack(y)
    exponent = min(e, k)
    divisor = n << k - exponent
    quotient, left = divmod(m << e - exponent, divisor)
    if mode == NEAREST and 2 * left + (quotient & 1) > divisor:
        negative, left = not negative, divisor - left
    return round_scaled(f, NEAREST, negative, left, exponent)


def round_to_integral(f: Format, mode: int, x: int) -> int:
    if x & ~f.sign_bit >= f.infinity:
        return f.nan if f.is_nan(x) else x
    negative, m, e = f.unpack(x)
    return x if e >= 0 else round_scaled(f, mode, negative, shift_rounding(mode, negative, m, -e), 0)


def convert(source: Format, to: Format, mode: int, x: int, scale: int = 0) -> int:
    """`x * 2**scale` in another format, or the same one."""
    if x & ~source.sign_bit >= source.infinity:
        return to.nan if source.is_nan(x) else to.infinity | (to.sign_bit if x >= source.sign_bit else 0)
    negative, m, e = source.unpack(x)
    return round_scaled(to, mode, negative, m, e + scale)


def from_integer(to: Format, mode: int, value: int) -> int:
    return round_scaled(to, mode, value < 0, abs(value), 0)


def as_fraction(f: Format, x: int) -> Fraction:
    """A finite value."""
    negative, m, e = f.unpack(x)
    return Fraction((-m if negative else m) << max(e, 0), 1 << max(-e, 0))


def truncate(f: Format, x: int) -> int:
    """The integer part of a finite value."""
    negative, m, e = f.unpack(x)
    whole = shift_rounding(TOWARD_ZERO, negative, m, -e)
    return -whole if negative else whole


def power_of_two(f: Format, x: int) -> int | None:
    """`n` where the magnitude of `x` is `2**n`."""
    _, m, e = f.unpack(x)
    return e + m.bit_length() - 1 if m.bit_count() == 1 and x & ~f.sign_bit < f.infinity else None
