"""MPFR's own emulation of an IEEE format, which shares nothing with our rounder."""

import gmpy2

from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, UPWARD

MPFR_MODES = {
    TOWARD_ZERO: gmpy2.RoundToZero,
    NEAREST: gmpy2.RoundToNearest,
    UPWARD: gmpy2.RoundUp,
    DOWNWARD: gmpy2.RoundDown,
}


def emulating(f, mode):
    return gmpy2.context(
        precision=f.precision,
        round=MPFR_MODES[mode],
        emin=f.least_exponent + 1,
        emax=f.max_exponent + 1,
        subnormalize=True,
    )


def number(f, bits):
    sign = "-" if bits & f.sign_bit else ""
    field, fraction = divmod(bits % f.sign_bit, 1 << f.precision - 1)
    if field == (1 << f.exponent_bits) - 1:
        return gmpy2.mpfr("nan" if fraction else f"{sign}inf")
    significand = fraction + (bool(field) << f.precision - 1)
    return gmpy2.mpfr(f"{sign}0x{significand:x}p{max(field, 1) - f.max_exponent - f.precision + 1}", f.precision, 16)


def same(f, bits, expected):
    if gmpy2.is_nan(expected):
        return bits == f.nan
    return number(f, bits) == expected and bool(bits & f.sign_bit) == gmpy2.is_signed(expected)
