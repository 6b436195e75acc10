"""Constructors of IEEE terms, with their normalisation rules.

The normal form has signs and `nsz` flips pulled outward, scalings by powers of two as `scale`, and arithmetic in the
narrowest format that gives the same result. The two sides of a transformation then share their hard operations.
"""

from collections.abc import Callable
from typing import Any

from llfp.ieee import arithmetic
from llfp.ieee.formats import FINITE, INF, NAN, NEGATIVE, NINF, NORM, NZERO, PINF, POSITIVE, PZERO, ZERO, Format
from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, UPWARD, round_scaled
from llfp.terms import bits
from llfp.terms.bits import boolean, equals, has_class, ite, node, ordered, resize, top_bit, zero_flip_of
from llfp.terms.classes import result_classes
from llfp.terms.operations import EXPONENT_WIDTH, signed
from llfp.terms.ranges import needed_width, signed_range
from llfp.terms.term import FALSE, Term, constant

MODE_WIDTH = 3
_OF_ONE_VALUE = frozenset({NAN, PZERO, NZERO, PINF, NINF})


def mode(number: int) -> Term:
    return constant(MODE_WIDTH, number)


def number(f: Format, value: int, exponent: int = 0, rounding: int = NEAREST) -> Term:
    """The constant `value * 2**exponent`."""
    return constant(f, round_scaled(f, rounding, value < 0, abs(value), exponent))


def nan(f: Format) -> Term:
    return constant(f, f.nan)


def infinity(f: Format) -> Term:
    return constant(f, f.infinity)


def is_nan(x: Term) -> Term:
    return has_class(x, NAN)


def is_inf(x: Term) -> Term:
    return has_class(x, INF)


def is_zero(x: Term) -> Term:
    return has_class(x, ZERO)


def is_finite(x: Term) -> Term:
    return has_class(x, FINITE)


def is_negative(x: Term) -> Term:
    """True for -0 and false for NaN."""
    return has_class(x, NEGATIVE)


def _float(op: str, f: Format, args: tuple[Term, ...], data: Any = None) -> Term:
    term = node(op, f, args, data)
    if not term.classes:
        term.classes = result_classes(term, [arg.classes for arg in args])
    if term.classes not in _OF_ONE_VALUE:
        return term
    magnitude = f.nan if term.classes == NAN else f.infinity if term.classes & INF else 0
    return constant(f, magnitude | (f.sign_bit if term.classes & NEGATIVE else 0))


def _are_constant(rounding: Term, x: Term, y: Term) -> bool:
    """Then an operation just has its value, and no rule need be tried."""
    return x.value is not None and y.value is not None and rounding.value is not None


def from_bits(f: Format, a: Term) -> Term:
    return a.args[0] if a.op == "to_bits" and a.args[0].sort is f else _float("from_bits", f, (a,))


def to_bits(x: Term) -> Term:
    """The bits of a float, with the preferred NaN for NaN."""
    return node("to_bits", x.sort.width, (x,))


def mirror(rounding: Term) -> Term:
    return rounding.args[0] if rounding.op == "mirror" else node("mirror", MODE_WIDTH, (rounding,))


def flip_zero(condition: Term, x: Term) -> Term:
    """`x`, with the other sign if it is zero and the condition holds."""
    if x.op == "flip_zero":
        condition, x = condition ^ x.args[0], x.args[1]
    return x if condition is FALSE or not x.classes & ZERO else _float("flip_zero", x.sort, (condition, x))


def neg(x: Term) -> Term:
    if x.op == "flip_zero":
        return flip_zero(x.args[0], neg(x.args[1]))
    return x.args[0] if x.op == "fneg" else _float("fneg", x.sort, (x,))


def before_sign_changes(x: Term) -> Term:
    """What is left of `x` in a comparison or a conversion, which may absorb a change of its sign."""
    while x.op in ("fneg", "flip_zero"):
        x = x.args[-1]
    return x


def abs_(x: Term) -> Term:
    x = before_sign_changes(x)
    if not x.classes & NEGATIVE:
        return x
    return _float("fabs", x.sort, (x,)) if x.classes & POSITIVE else neg(x)


def negate_if(condition: Term, x: Term) -> Term:
    return x if condition is FALSE else ite(condition, neg(x), x)


def with_sign(negative: Term, x: Term) -> Term:
    return negate_if(negative, abs_(x))


def _unsigned(x: Term) -> tuple[bool, Term]:
    """Whether `x` is a negation or a negative constant, and `x` without that sign."""
    if x.op == "fneg" or (x.value is not None and x.classes & NEGATIVE):
        return True, neg(x)
    return False, x


def _is_symmetric(rounding: Term) -> bool:
    return mirror(rounding) is rounding


def _odd(rounding: Term, x: Term, build: Callable[[Term, Term], Term]) -> Term | None:
    """Pull a sign or a flip out of an operation that keeps zeros and commutes with negation, if there is one."""
    if x.op == "flip_zero":
        return flip_zero(x.args[0] & is_zero(x), build(rounding, x.args[1]))
    if x.op == "fneg":
        return neg(build(mirror(rounding), x.args[0]))
    if x.op == "fabs" and _is_symmetric(rounding):
        return abs_(build(rounding, x.args[0]))
    return None


def _is_widening(x: Term) -> bool:
    return x.op == "convert" and x.sort.holds(x.args[1].sort)


def narrowed(x: Term, f: Format, depth: int = 6) -> Term | None:
    """The same number in the narrower format `f`, where that is evident."""
    if x.op in ("fneg", "fabs"):
        inner = narrowed(x.args[0], f, depth)
        return inner if inner is None else neg(inner) if x.op == "fneg" else abs_(inner)
    if x.op == "flip_zero":
        inner = narrowed(x.args[1], f, depth)
        return inner if inner is None else flip_zero(x.args[0], inner)
    if x.op == "ite" and depth and (a := narrowed(x.args[1], f, depth - 1)) is not None:
        b = narrowed(x.args[2], f, depth - 1)
        return b if b is None else ite(x.args[0], a, b)
    if x.value is not None:
        candidate = convert(mode(NEAREST), x, f)
        return candidate if convert(mode(NEAREST), candidate, x.sort).value == x.value else None
    if _is_widening(x) and f.holds(x.args[1].sort):
        return convert(mode(NEAREST), x.args[1], f)
    if x.op == "from_int" and _fits(x.args[1], f):
        return from_int(mode(NEAREST), x.args[1], f)
    return None


def origin(x: Term) -> Format | None:
    """A format that `x` may have been widened from. Only `narrowed` can confirm it."""
    while x.op in ("fneg", "fabs", "flip_zero", "ite"):
        x = x.args[-2 if x.op == "ite" and x.args[2].value is not None else -1]
    return x.args[1].sort if _is_widening(x) else None


def _both_narrowed(x: Term, y: Term) -> tuple[Term, Term] | None:
    for f in (origin(x), origin(y)):
        if f and (a := narrowed(x, f)) is not None and (b := narrowed(y, f)) is not None:
            return a, b
    return None


def less(x: Term, y: Term) -> Term:
    if x.value is not None and y.value is not None:
        return node("flt", 1, (x, y))
    x, y = zero_flip_of(x)[1], zero_flip_of(y)[1]
    if x is y or NAN in (x.classes, y.classes):
        return FALSE
    if y.value is not None and y.classes & (ZERO | INF):
        return has_class(x, ((NZERO if y.classes & ZERO else y.classes) - 1) & ~NAN)
    if (x.op == "fneg" or y.op == "fneg") and all(each.op == "fneg" or each.value is not None for each in (x, y)):
        return less(neg(y), neg(x))
    if x.value is not None and x.classes & (ZERO | INF):
        return has_class(y, -2 * (PZERO if x.classes & ZERO else x.classes))
    if pair := _both_narrowed(x, y):
        return less(*pair)
    return node("flt", 1, (x, y))


def equal(x: Term, y: Term) -> Term:
    x, y = ordered(zero_flip_of(x)[1], zero_flip_of(y)[1])
    if x is y:
        return ~is_nan(x)
    if y.value is not None and y.classes & (NAN | ZERO | INF):
        return has_class(x, ZERO if y.classes & ZERO else y.classes & INF)
    if x.op == "fneg" and (y.op == "fneg" or y.value is not None):
        return equal(neg(x), neg(y))
    if pair := _both_narrowed(x, y):
        return equal(*pair)
    return node("feq", 1, (x, y))


def at_most(x: Term, y: Term) -> Term:
    return less(x, y) | equal(x, y)


def zero_sum_is_negative(rounding: Term, a: Term, b: Term) -> Term:
    """The sign of a sum that is exactly zero, from the signs of its terms."""
    return ite(equals(rounding, DOWNWARD), a | b, a & b)


def _prevails(rounding: Term, zero: Term, x: Term) -> Term:
    """Whether `x` is the opposite of a constant zero, and the mode gives their sum the constant's sign."""
    return (equals(rounding, DOWNWARD) ^ boolean(zero.classes == PZERO)) & has_class(x, ZERO & ~zero.classes)


def add(rounding: Term, x: Term, y: Term) -> Term:
    if _are_constant(rounding, x, y):
        return node("fadd", x.sort, (rounding, x, y))
    if x is y:
        return scale(rounding, x, constant(EXPONENT_WIDTH, 1))
    if "flip_zero" in (x.op, y.op):
        (flip_a, a), (flip_b, b) = zero_flip_of(x), zero_flip_of(y)
        before = zero_sum_is_negative(rounding, is_negative(a), is_negative(b))
        after = zero_sum_is_negative(rounding, is_negative(a) ^ flip_a, is_negative(b) ^ flip_b)
        return flip_zero(is_zero(a) & is_zero(b) & (before ^ after), add(rounding, a, b))
    first = _unsigned(x)[1]
    if ordered(first, _unsigned(y)[1])[0] is not first or (x.op == "fneg" and y is first):
        x, y = y, x
    if y.classes in (PZERO, NZERO):
        return flip_zero(_prevails(rounding, y, x), x)
    if x.op == "fneg":
        # This is the negated sum of the negated terms, but for a zero that comes of opposite signs.
        keeps_sign = (is_negative(x) ^ is_negative(y)) & ~equals(rounding, UPWARD) & ~equals(rounding, DOWNWARD)
        return flip_zero(keeps_sign, neg(add(mirror(rounding), neg(x), neg(y))))
    for a, b in ((x, y), (y, x)) if rounding.value == NEAREST else ():
        if (count := _repeated_sum(a, b)) is not None:
            return multiply(rounding, b, number(x.sort, count))
    if rounding.value not in (None, DOWNWARD) and (pair := _as_integers(x, y)):
        width = max(each.sort for each in pair) + 1
        return from_int(rounding, bits.add(*(resize(each, width, signed=True) for each in pair)), x.sort)
    return _float("fadd", x.sort, (rounding, x, y))


def _repeated_sum(multiple: Term, x: Term) -> int | None:
    """The `n` for which adding `x` to this multiple of it, rounding to nearest, gives the rounded `n * x`."""
    f: Format = x.sort
    if multiple.op not in ("scale", "fmul") or multiple.args[1] is not x or multiple.args[0].value != NEAREST:
        return None
    factor = multiple.args[2].value
    if multiple.op == "scale":  # exact, unless both overflow
        return (1 << factor) + 1 if factor and factor < min(f.precision, f.max_exponent) else None
    # The error of 3x is at most half a unit of 4x, and then the tie goes to 4x, whose last bit is even.
    return 4 if factor == number(f, 3).value and f.max_exponent >= 2 and f.precision >= 3 else None


def as_integer(x: Term) -> Term | None:
    """The signed integer that a float exactly is, where that is evident."""
    if x.op == "from_int" and _fits(x.args[1], x.sort):
        return x.args[1]
    if x.op == "fneg" and (a := as_integer(x.args[0])) is not None:
        return bits.negate(resize(a, a.sort + 1, signed=True))
    if x.value is not None and x.classes & NORM and round_(mode(NEAREST), x) is x:
        whole = arithmetic.truncate(x.sort, x.value)
        return constant(whole.bit_length() + 1, whole) if whole.bit_length() <= 64 else None
    return None


def _as_integers(x: Term, y: Term) -> tuple[Term, Term] | None:
    """Two floats as the integers that they exactly are. The first is no negation, so it is not -0."""
    if x.op == "from_int" and (a := as_integer(x)) is not None and (b := as_integer(y)) is not None:
        return a, b
    return None


def subtract(rounding: Term, x: Term, y: Term) -> Term:
    return add(rounding, x, neg(y))


def _power_of_two(x: Term) -> int | None:
    return None if x.value is None else arithmetic.power_of_two(x.sort, x.value)


def _product(op: str, rounding: Term, x: Term, y: Term) -> Term:
    """`fmul` or `fdiv`, of operands whose zeros are not flipped."""
    if _are_constant(rounding, x, y):
        return node(op, x.sort, (rounding, x, y))
    (x_negative, x), (y_negative, y) = _unsigned(x), _unsigned(y)
    if x_negative != y_negative:
        return neg(_product(op, mirror(rounding), x, y))
    if op == "fmul":
        x, y = ordered(x, y)
    if y.classes in (PZERO, PINF):
        to_zero = (y.classes == PZERO) == (op == "fmul")
        extreme = with_sign(is_negative(x), constant(x.sort, 0) if to_zero else infinity(x.sort))
        return ite(has_class(x, NAN | (INF if to_zero else ZERO)), nan(x.sort), extreme)
    if (n := _power_of_two(y)) is not None:
        return scale(rounding, x, constant(EXPONENT_WIDTH, n if op == "fmul" else -n))
    if op == "fmul" and (pair := _as_integers(x, y)):
        a, b = (resize(each, pair[0].sort + pair[1].sort, signed=True) for each in pair)
        return flip_zero(top_bit(a) ^ top_bit(b), from_int(rounding, bits.mul(a, b), x.sort))
    if "fabs" in (x.op, y.op) and not (x.classes | y.classes) & NEGATIVE and (x is y or _is_symmetric(rounding)):
        return abs_(_product(op, rounding, *(each.args[0] if each.op == "fabs" else each for each in (x, y))))
    return _float(op, x.sort, (rounding, x, y))


def multiply(rounding: Term, x: Term, y: Term) -> Term:
    if "flip_zero" not in (x.op, y.op):
        return _product("fmul", rounding, x, y)
    (flip_x, x), (flip_y, y) = zero_flip_of(x), zero_flip_of(y)
    return flip_zero((flip_x & is_zero(x)) ^ (flip_y & is_zero(y)), _product("fmul", rounding, x, y))


def divide(rounding: Term, x: Term, y: Term) -> Term:
    if "flip_zero" not in (x.op, y.op):
        return _product("fdiv", rounding, x, y)
    (flip_x, x), (flip_y, y) = zero_flip_of(x), zero_flip_of(y)
    return flip_zero(flip_x & is_zero(x), negate_if(flip_y & is_zero(y), _product("fdiv", rounding, x, y)))


def fma(rounding: Term, x: Term, y: Term, z: Term) -> Term:
    if "flip_zero" in (x.op, y.op, z.op):
        a, b, c = (zero_flip_of(each)[1] for each in (x, y, z))
        before = zero_sum_is_negative(rounding, is_negative(a) ^ is_negative(b), is_negative(c))
        after = zero_sum_is_negative(rounding, is_negative(x) ^ is_negative(y), is_negative(z))
        return flip_zero((is_zero(a) | is_zero(b)) & is_zero(c) & (before ^ after), fma(rounding, a, b, c))
    (x_negative, x), (y_negative, y) = _unsigned(x), _unsigned(y)
    x, y = ordered(x, y)
    if x is y and x.op == "fabs":
        x = y = x.args[0]
    if x_negative != y_negative:
        x = neg(x)
    product = multiply(rounding, x, y)
    if any(abs_(each).value in (0, y.sort.one, y.sort.infinity, y.sort.nan) for each in (x, y)):
        return add(rounding, product, z)
    if x.value is not None and y.value is not None:
        above, below = (arithmetic.multiply(x.sort, each, x.value, y.value) for each in (UPWARD, DOWNWARD))
        if above == below:
            return add(rounding, constant(x.sort, above), z)
    if z.classes in (PZERO, NZERO) and product.value is None:
        # A product that underflows to zero keeps its sign; one that is exactly zero meets the addend.
        return flip_zero((is_zero(x) | is_zero(y)) & _prevails(rounding, z, product), product)
    return _float("fma", x.sort, (rounding, x, y, z))


def sqrt(rounding: Term, x: Term) -> Term:
    flip, x = zero_flip_of(x)
    return flip_zero(flip, _float("fsqrt", x.sort, (rounding, x)))


def remainder(quotient_rounding: Term, x: Term, y: Term) -> Term:
    """`fmod` if the constant mode is toward zero, IEEE's remainder if it is nearest."""
    y = abs_(y)
    pulled = _odd(quotient_rounding, x, lambda each, a: remainder(each, a, y))
    if pulled is not None and (x.op != "fabs" or quotient_rounding.value == TOWARD_ZERO):
        return pulled
    if pair := _both_narrowed(x, y):
        return convert(mode(NEAREST), remainder(quotient_rounding, *pair), x.sort)
    return _float("frem", x.sort, (quotient_rounding, x, y))


def round_(rounding: Term, x: Term) -> Term:
    """Round to an integer."""
    if (pulled := _odd(rounding, x, round_)) is not None:
        return pulled
    if x.op == "fround" or (x.op == "from_int" and x.sort.max_exponent >= x.sort.precision):
        return x
    if _is_widening(x) and x.args[1].sort.max_exponent >= x.args[1].sort.precision:
        return convert(mode(NEAREST), round_(rounding, x.args[1]), x.sort)
    return _float("fround", x.sort, (rounding, x))


def scale(rounding: Term, x: Term, n: Term) -> Term:
    """`x * 2**n`, for a signed `n`."""
    if n.value is not None:
        amount = max(-1 << 20, min(1 << 20, signed(n.value, n.sort)))
        n = constant(EXPONENT_WIDTH, amount)
        if not amount:
            return x
    if (pulled := _odd(rounding, x, lambda each, a: scale(each, a, n))) is not None:
        return pulled
    if n.value is None:
        n = resize(n, needed_width(n))
    if x.op == "scale" and x.args[0] is rounding and min(signed_range(x.args[2])[0], signed_range(n)[0]) >= 0:
        # Scaling up is exact until it overflows, and what has overflowed stays so.
        width = max(n.sort, x.args[2].sort) + 1
        return scale(rounding, x.args[1], bits.add(resize(x.args[2], width, True), resize(n, width, True)))
    return _float("scale", x.sort, (rounding, x, n))


def rounds_twice_harmlessly(op: str, w: Format, f: Format, product_digits: int | None = None) -> bool:
    """Whether an operation on values of `f`, rounded to `w` and then to `f`, is as if rounded once."""
    if not w.holds(f):
        return False
    if op == "fma":
        # The sum is exact unless it overflows `f`, or the product is too small to bring the addend to a tie.
        return w.precision >= max(3 * f.precision + 3, f.max_exponent - f.least_exponent + 3)
    if op == "fmul":
        # The product is exact, unless it overflows or is well below half the least subnormal of `f`.
        digits = product_digits or 2 * f.precision
        return w.precision >= digits and w.least_exponent <= f.least_exponent - digits
    # S. A. Figueroa, "When is double rounding innocuous?", 1995.
    return w.precision >= 2 * f.precision + 2


def _digits(x: Term, f: Format) -> int:
    """The precision of the narrowest format that is known to hold `x`, given that `f` does."""
    narrow = origin(x)
    return narrow.precision if narrow and narrowed(x, narrow) is not None else f.precision


_NARROWABLE: dict[str, Callable[..., Term]]
_NARROWABLE = {"fadd": add, "fmul": multiply, "fdiv": divide, "fsqrt": sqrt, "fma": fma, "scale": scale}


def _in_narrow_format(wide: Term, f: Format) -> Term | None:
    """An operation on values of `f`, done in `f`, if that is what rounding its result to `f` gives."""
    mode, *given = wide.args
    extra = [given.pop()] if wide.op == "scale" else []
    operands = [each for each in (narrowed(arg, f) for arg in given) if each is not None]
    if len(operands) < len(given):
        return None
    op = "fmul" if wide.op == "scale" else wide.op  # a power of two has one digit
    if not rounds_twice_harmlessly(op, wide.sort, f, sum(_digits(each, f) for each in given) + len(extra)):
        return None
    return _NARROWABLE[wide.op](mode, *operands, *extra)


def convert(rounding: Term, x: Term, f: Format) -> Term:
    if x.sort is f:
        return x
    if f.holds(x.sort):
        rounding = mode(NEAREST)
    if (pulled := _odd(rounding, x, lambda each, a: convert(each, a, f))) is not None:
        return pulled
    if _is_widening(x):
        return convert(rounding, x.args[1], f)
    if x.op == "from_int" and _fits(x.args[1], x.sort):
        return from_int(rounding, x.args[1], f)
    if x.op == "ite" and x.sort.holds(f) and (exact := narrowed(x, f)) is not None:
        return exact
    is_narrowable = x.op in _NARROWABLE and x.args[0] is rounding and x.sort.holds(f)
    if is_narrowable and (once := _in_narrow_format(x, f)) is not None:
        return once
    return _float("convert", f, (rounding, x))


def _fits(a: Term, f: Format) -> bool:
    """Whether every signed integer of this width is exact in the format."""
    return bool(a.sort - 1 <= min(f.precision, f.max_exponent))


def from_int(rounding: Term, a: Term, f: Format) -> Term:
    """A signed integer as a float."""
    if a.value is None or rounding.value is None:
        a = resize(a, needed_width(a))
    return _float("from_int", f, (mode(NEAREST) if _fits(a, f) else rounding, a))


def to_int(x: Term, width: int) -> Term:
    """Truncation to a signed integer; 0 where it does not fit."""
    x = zero_flip_of(x)[1]
    if _is_widening(x) or (x.op == "fround" and x.args[0].value == TOWARD_ZERO and x.sort.max_exponent >= 1):
        return to_int(x.args[1], width)
    if x.op == "from_int" and _fits(x.args[1], x.sort) and x.args[1].sort <= width:
        return resize(x.args[1], width, signed=True)
    return node("to_int", width, (x,))


def exponent(x: Term) -> Term:
    """`floor(log2 |x|)`; 0 for zero, infinity and NaN."""
    while x.op in ("fneg", "fabs", "flip_zero"):
        x = x.args[-1]
    return node("exponent", EXPONENT_WIDTH, (x,))


def library(name: str, *operands: Term) -> Term:
    """A correctly rounded library function."""
    return _float("library", operands[0].sort, operands, name)
