"""What is true of each hard operation, without its circuit. The test suite proves every fact in small formats."""

from collections.abc import Callable, Iterator

from llfp.ieee.formats import INF, NAN, PINF, PNORM, PSUB, ZERO, Format
from llfp.ieee.rounding import NEAREST, TOWARD_ZERO
from llfp.terms import floats
from llfp.terms.bits import eq, equals, extract, has_class, implies, ite, ult
from llfp.terms.floats import abs_, at_most, is_finite, is_inf, is_nan, is_negative, is_zero, less, neg
from llfp.terms.operations import signed
from llfp.terms.term import FALSE, TRUE, Term, constant

Facts = Iterator[Term]


def _one(x: Term) -> Term:
    return constant(x.sort, x.sort.one)


def _is_zero_with(r: Term, negative: Term) -> Term:
    return is_zero(r) & eq(is_negative(r), negative)


def _grows_with(r: Term, x: Term, positive: Term, negative: Term) -> Facts:
    """`r` is `x` plus something of a known sign, rounded."""
    yield implies(positive, ~less(r, x))
    yield implies(negative, ~less(x, r))


def _add(r: Term, mode: Term, x: Term, y: Term) -> Facts:
    cancels = floats.equal(x, neg(y))
    yield eq(is_nan(r), is_nan(x) | is_nan(y) | (is_inf(x) & cancels))
    yield eq(is_zero(r), cancels & ~is_inf(x))
    yield implies(is_zero(r), eq(is_negative(r), floats.zero_sum_is_negative(mode, is_negative(x), is_negative(y))))
    yield implies(~is_zero(r), eq(is_negative(r), less(x, neg(y))))
    for a, b in ((x, y), (y, x)):
        yield implies(~is_nan(r) & (is_inf(a) | (is_zero(b) & ~is_zero(a))), eq(r, a))
        yield from _grows_with(r, a, ~is_negative(b), is_negative(b))


def _multiply(r: Term, mode: Term, x: Term, y: Term) -> Facts:
    yield eq(is_nan(r), is_nan(x) | is_nan(y) | (is_zero(x) & is_inf(y)) | (is_inf(x) & is_zero(y)))
    yield is_nan(r) | eq(is_negative(r), is_negative(x) ^ is_negative(y))
    for a, b in ((x, y), (y, x)):
        yield implies(~is_nan(r) & has_class(a, ZERO | INF), eq(abs_(r), abs_(a)))
        yield from _grows_with(abs_(r), abs_(a), at_most(_one(b), abs_(b)), at_most(abs_(b), _one(b)))


def _divide(r: Term, mode: Term, x: Term, y: Term) -> Facts:
    yield eq(is_nan(r), is_nan(x) | is_nan(y) | (is_zero(x) & is_zero(y)) | (is_inf(x) & is_inf(y)))
    yield is_nan(r) | eq(is_negative(r), is_negative(x) ^ is_negative(y))
    yield implies(is_zero(x) | is_inf(y), has_class(r, NAN | ZERO))
    yield implies(is_inf(x) | is_zero(y), has_class(r, NAN | INF))
    yield from _grows_with(abs_(r), abs_(x), at_most(abs_(y), _one(y)), at_most(_one(y), abs_(y)))
    yield from _grows_with(abs_(r), _one(r), at_most(abs_(y), abs_(x)), at_most(abs_(x), abs_(y)))
    yield implies(less(abs_(x), abs_(y)), less(abs_(r), _one(r))) if x.sort.min_exponent < 0 else TRUE
    yield implies(less(abs_(y), abs_(x)) & equals(mode, NEAREST), less(_one(r), abs_(r)))


def _root(r: Term, mode: Term, x: Term) -> Facts:
    f: Format = x.sort
    yield eq(is_nan(r), is_nan(x) | less(x, constant(f, 0)))
    yield implies(has_class(x, ZERO | PINF), eq(r, x))
    normal = f.least_exponent >= 2 * f.min_exponent
    yield implies(has_class(x, PNORM | PSUB), has_class(r, PNORM if normal else PNORM | PSUB))
    yield from _grows_with(r, x, at_most(x, _one(x)), at_most(_one(x), x))
    yield from _grows_with(r, _one(x), at_most(_one(x), x), at_most(x, _one(x)))


def _fma(r: Term, mode: Term, x: Term, y: Term, z: Term) -> Facts:
    infinite, zero, negative = is_inf(x) | is_inf(y), is_zero(x) | is_zero(y), is_negative(x) ^ is_negative(y)
    opposed = negative ^ is_negative(z)
    yield eq(is_nan(r), is_nan(x) | is_nan(y) | is_nan(z) | (infinite & (zero | (is_inf(z) & opposed))))
    yield implies(infinite, is_nan(r) | (is_inf(r) & eq(is_negative(r), negative)))
    yield implies(~is_nan(r) & (is_inf(z) | (zero & ~is_zero(z))), eq(r, z))
    zero_sign = floats.zero_sum_is_negative(mode, negative, is_negative(z))
    yield implies(~is_nan(r) & zero & is_zero(z), _is_zero_with(r, zero_sign))
    yield implies(~is_nan(r) & ~zero & (~opposed | is_zero(z)), eq(is_negative(r), negative))
    yield from _grows_with(r, z, ~negative, negative)


def _remainder(r: Term, mode: Term, x: Term, y: Term) -> Facts:
    yield eq(is_nan(r), ~is_finite(x) | has_class(y, NAN | ZERO))
    yield is_nan(r) | (less(abs_(r), abs_(y)) & at_most(abs_(r), abs_(x)))
    yield implies(~is_nan(r) & (is_zero(r) | equals(mode, TOWARD_ZERO)), eq(is_negative(r), is_negative(x)))
    yield implies(~is_nan(r) & (is_inf(y) | (equals(mode, TOWARD_ZERO) & less(abs_(x), abs_(y)))), eq(r, x))
    yield implies(floats.equal(abs_(x), abs_(y)), has_class(r, NAN | ZERO))


FACTS: dict[str, Callable[..., Facts]] = {
    "fadd": _add, "fmul": _multiply, "fdiv": _divide, "fsqrt": _root, "fma": _fma, "frem": _remainder,
}  # fmt: skip
"""Each takes the result, the mode and the operands."""


def _magnitude(x: Term) -> Term:
    return extract(floats.to_bits(abs_(x)), 0, x.sort.width - 1)


def _sorted(a: Term, b: Term) -> tuple[Term, Term]:
    return ite(ult(a, b), b, a), ite(ult(a, b), a, b)


def canonical_form(op: str, mode: Term, *operands: Term) -> tuple[Term, tuple[Term, ...]]:
    """A sign, and a key that is the same under every symmetry and determines a nonzero result but for that sign."""
    sizes, signs = [_magnitude(each) for each in operands], [is_negative(each) for each in operands]
    key: tuple[Term, ...]
    if op == "fadd":
        negative = ite(ult(sizes[0], sizes[1]), signs[1], signs[0])
        key = (signs[0] ^ signs[1], *_sorted(*sizes))
    elif op == "fma":
        negative = signs[0] ^ signs[1]
        key = (negative ^ signs[2], *_sorted(*sizes[:2]), sizes[2])
    elif op in ("fmul", "fdiv"):
        negative = signs[0] ^ signs[1]
        key = _sorted(*sizes) if op == "fmul" else tuple(sizes)
    else:
        negative = signs[0] if op == "frem" else FALSE
        key = (*sizes, signs[0]) if op == "fsqrt" else tuple(sizes)
    return negative, (ite(negative, floats.mirror(mode), mode), *key)


def agrees_with_scaling(r: Term, term: Term, scaling: Term) -> Facts:
    """Where the operation `term`, whose result is `r`, happens to be a given scaling by a constant power of two."""
    f, (mode, *operands), (scaling_mode, x, amount) = term.sort, term.args, scaling.args
    n = signed(amount.value or 0, amount.sort)
    same_mode = eq(mode, scaling_mode) & eq(mode, floats.mirror(mode))
    factor = n if term.op == "fmul" else -n
    if term.op == "fadd" and n == 1:
        pairs = [(operands[0], eq(*operands))]
    elif term.op in ("fmul", "fdiv") and f.least_exponent <= factor <= f.max_exponent:
        orders = (operands, operands[::-1]) if term.op == "fmul" else (operands,)
        pairs = [(a, eq(abs_(b), floats.number(f, 1, factor))) for a, b in orders]
    else:
        return
    for scaled, scales in pairs:
        yield implies(same_mode & scales & eq(abs_(scaled), abs_(x)), eq(abs_(r), abs_(scaling)))
