"""A constant takes in a much smaller one only where the source adds them."""

from case import case, table
from reals.prefix import module
from reals.prefix import table as rows

PAIRS = """
    allowed | reassoc nsz | - 3.1415925 - x 1.5e-7 | - 3.1415927 x
    allowed | reassoc | + + * x 3.1415925 * x 1.5e-7 * * y 1.2 2.3 | + * x 3.1415927 * y 2.76
    unproved | reassoc | + + * x 3.1415925 * x 1.5e-7 * * y 1.2 2.3 | + * x 3.1415923 * y 2.76
    unproved | reassoc | * * x 3.1415925 * * y 1.5e-7 3 | * * x 3.1415927 * y 4.5e-7
"""
test_high_and_low_parts = table(
    [case(module(a, b, flags), expect, name=f"{a} to {b}") for expect, flags, a, b in rows(PAIRS)]
)
