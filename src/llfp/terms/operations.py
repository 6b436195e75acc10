"""The meaning of each operation, on integers. Every rule and every engine must agree with this table."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial, reduce
from typing import Any

from llfp.ieee import arithmetic
from llfp.ieee.formats import FINITE, ZERO, Format
from llfp.ieee.rounding import DOWNWARD, UPWARD

Meaning = Callable[..., int]
EXPONENT_WIDTH = 32


def signed(value: int, width: int) -> int:
    return value - (value >> width - 1 << width)


def _signed_quotient(a: int, b: int) -> int:
    """Truncating division, with SMT-LIB's answer for a zero divisor."""
    if not b:
        return 1 if a < 0 else -1
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)


def _to_int(f: Format, width: int, x: int) -> int:
    whole = arithmetic.truncate(f, x) if f.classify(x) & FINITE else 0
    return whole % (1 << width) if -1 << width - 1 <= whole < 1 << width - 1 else 0


def _exponent(f: Format, x: int) -> int:
    _, m, e = f.unpack(x)
    return (e + m.bit_length() - 1) % (1 << EXPONENT_WIDTH) if m and f.classify(x) & FINITE else 0


def _library(name: str, f: Format, *operands: int) -> int:
    from llfp.ieee import libm  # MPFR is slow to import

    return libm.evaluate(name, f, *operands)


def _all_of(combine: Callable[[int, int], int], count: int) -> Meaning:
    return combine if count == 2 else lambda *values: reduce(combine, values)


# Each entry takes the result's sort, the operands' sorts and the node's data.
_MEANINGS: dict[str, Callable[[Any, Sequence[Any], Any], Meaning]] = {
    "not": lambda w, s, _: partial(operator.xor, (1 << w) - 1),
    "and": lambda w, s, _: _all_of(operator.and_, len(s)),
    "or": lambda w, s, _: _all_of(operator.or_, len(s)),
    "xor": lambda w, s, _: operator.xor,
    "ite": lambda w, s, _: lambda c, a, b: a if c else b,
    "eq": lambda w, s, _: operator.eq,
    "ult": lambda w, s, _: operator.lt,
    "slt": lambda w, s, _: lambda a, b: signed(a, s[0]) < signed(b, s[0]),
    "add": lambda w, s, _: lambda a, b: (a + b) % (1 << w),
    "sub": lambda w, s, _: lambda a, b: (a - b) % (1 << w),
    "mul": lambda w, s, _: lambda a, b: a * b % (1 << w),
    "udiv": lambda w, s, _: lambda a, b: a // b if b else (1 << w) - 1,
    "urem": lambda w, s, _: lambda a, b: a % b if b else a,
    "sdiv": lambda w, s, _: lambda a, b: _signed_quotient(signed(a, w), signed(b, w)) % (1 << w),
    "srem": lambda w, s, _: lambda a, b: (a - b * _signed_quotient(signed(a, w), signed(b, w))) % (1 << w),
    "shl": lambda w, s, _: lambda a, b: (a << min(b, w)) % (1 << w),
    "lshr": lambda w, s, _: lambda a, b: a >> min(b, w),
    "ashr": lambda w, s, _: lambda a, b: (signed(a, w) >> min(b, w)) % (1 << w),
    "concat": lambda w, s, _: lambda high, low: high << s[1] | low,
    "extract": lambda w, s, low: lambda a: (a >> low) % (1 << w),
    "sext": lambda w, s, _: lambda a: signed(a, s[0]) % (1 << w),
    # The rounding mode that gives the negated result on the negated number.
    "mirror": lambda w, s, _: lambda mode: UPWARD + DOWNWARD - mode if mode in (UPWARD, DOWNWARD) else mode,
    "from_bits": lambda f, s, _: lambda a: f.nan if f.is_nan(a) else a,
    "to_bits": lambda w, s, _: lambda x: x,
    "fneg": lambda f, s, _: partial(arithmetic.negate, f),
    "fabs": lambda f, s, _: partial(operator.and_, f.sign_bit - 1),
    "flip_zero": lambda f, s, _: lambda c, x: x ^ f.sign_bit if c and f.classify(x) & ZERO else x,
    "class": lambda w, s, mask: lambda x: s[0].classify(x) & mask != 0,
    "flt": lambda w, s, _: partial(arithmetic.less, s[0]),
    "feq": lambda w, s, _: partial(arithmetic.equal, s[0]),
    # These take the rounding mode, one of the five, first.
    "fadd": lambda f, s, _: partial(arithmetic.add, f),
    "fmul": lambda f, s, _: partial(arithmetic.multiply, f),
    "fdiv": lambda f, s, _: partial(arithmetic.divide, f),
    "fma": lambda f, s, _: partial(arithmetic.fused_multiply_add, f),
    "fsqrt": lambda f, s, _: partial(arithmetic.square_root, f),
    "frem": lambda f, s, _: partial(arithmetic.remainder, f),
    "fround": lambda f, s, _: partial(arithmetic.round_to_integral, f),
    "convert": lambda f, s, _: partial(arithmetic.convert, s[1], f),
    "scale": lambda f, s, _: lambda mode, x, n: arithmetic.convert(f, f, mode, x, signed(n, s[2])),
    "from_int": lambda f, s, _: lambda mode, a: arithmetic.from_integer(f, mode, signed(a, s[1])),
    # Signed truncation, 0 where it does not fit; floor(log2 |x|), 0 where that is not finite.
    "to_int": lambda w, s, _: partial(_to_int, s[0], w),
    "exponent": lambda w, s, _: partial(_exponent, s[0]),
    # A correctly rounded library function, named by the data.
    "library": lambda f, s, name: partial(_library, name, f),
}


def meaning(op: str, sort: Any, operand_sorts: Iterable[Any], data: Any = None) -> Meaning:
    """The function from the operands' bits to the result's. A comparison may give a `bool`."""
    return _meaning(op, sort, data, *operand_sorts)


@lru_cache(maxsize=4096)
def _meaning(op: str, sort: Any, data: Any, *operand_sorts: Any) -> Meaning:
    # Lowered arithmetic is on bit-vectors, and has its format as data.
    return _MEANINGS[op](data if isinstance(data, Format) else sort, operand_sorts, data)
