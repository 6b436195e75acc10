"""What is true of each hard operation, without its circuit. `bench/theorems.py` proves the facts."""

from collections.abc import Callable, Iterator

from llfp.ieee.formats import INF, NAN, PINF, PNORM, PSUB, ZERO
from llfp.ieee.rounding import NEAREST, TOWARD_ZERO
from llfp.terms import floats
from llfp.terms.bits import all_, eq, equals, extract, has_class, implies, ite, ult
from llfp.terms.floats import abs_, at_most, is_finite, is_inf, is_nan, is_negative, is_zero, less, neg
from llfp.terms.operations import signed
from llfp.terms.term import FALSE, TRUE, Term, constant

Lemmas = Iterator[tuple[str, Term, Term]]
"""Each is a name, a premise and a conclusion."""


def formulas(facts: Lemmas) -> list[Term]:
    return [implies(premise, conclusion) for _, premise, conclusion in facts]


def _one(x: Term) -> Term:
    return constant(x.sort, x.sort.one)


def _grows_with(name: str, r: Term, x: Term, positive: Term, negative: Term) -> Lemmas:
    """`r` is `x` plus something of a known sign, rounded."""
    yield name, positive, ~less(r, x)
    yield name, negative, ~less(x, r)


def _add(r: Term, mode: Term, x: Term, y: Term) -> Lemmas:
    cancels, zero_sign = floats.equal(x, neg(y)), floats.zero_sum_is_negative(mode, is_negative(x), is_negative(y))
    yield "nan", TRUE, eq(is_nan(r), is_nan(x) | is_nan(y) | (is_inf(x) & cancels))
    yield "zero", TRUE, eq(is_zero(r), cancels & ~is_inf(x))
    yield "zero sign", is_zero(r), eq(is_negative(r), zero_sign)
    yield "sign", ~is_zero(r), eq(is_negative(r), less(x, neg(y)))
    for a, b in ((x, y), (y, x)):
        yield "unchanged", ~is_nan(r) & (is_inf(a) | (is_zero(b) & ~is_zero(a))), eq(r, a)
        yield from _grows_with("order", r, a, ~is_negative(b), is_negative(b))


def _multiply(r: Term, mode: Term, x: Term, y: Term) -> Lemmas:
    yield "nan", TRUE, eq(is_nan(r), is_nan(x) | is_nan(y) | (is_zero(x) & is_inf(y)) | (is_inf(x) & is_zero(y)))
    yield "sign", ~is_nan(r), eq(is_negative(r), is_negative(x) ^ is_negative(y))
    for a, b in ((x, y), (y, x)):
        yield "unchanged", ~is_nan(r) & has_class(a, ZERO | INF), eq(abs_(r), abs_(a))
        yield from _grows_with("order", abs_(r), abs_(a), at_most(_one(b), abs_(b)), at_most(abs_(b), _one(b)))


def _divide(r: Term, mode: Term, x: Term, y: Term) -> Lemmas:
    yield "nan", TRUE, eq(is_nan(r), is_nan(x) | is_nan(y) | (is_zero(x) & is_zero(y)) | (is_inf(x) & is_inf(y)))
    yield "sign", ~is_nan(r), eq(is_negative(r), is_negative(x) ^ is_negative(y))
    yield "zero", is_zero(x) | is_inf(y), has_class(r, NAN | ZERO)
    yield "infinite", is_inf(x) | is_zero(y), has_class(r, NAN | INF)
    yield from _grows_with("order", abs_(r), abs_(x), at_most(abs_(y), _one(y)), at_most(_one(y), abs_(y)))
    yield from _grows_with("side of one", abs_(r), _one(r), at_most(abs_(y), abs_(x)), at_most(abs_(x), abs_(y)))
    yield "below one", less(abs_(x), abs_(y)) if x.sort.min_exponent < 0 else FALSE, less(abs_(r), _one(r))
    yield "above one", less(abs_(y), abs_(x)) & equals(mode, NEAREST), less(_one(r), abs_(r))


def _root(r: Term, mode: Term, x: Term) -> Lemmas:
    yield "nan", TRUE, eq(is_nan(r), is_nan(x) | less(x, constant(x.sort, 0)))
    yield "unchanged", has_class(x, ZERO | PINF), eq(r, x)
    normal = x.sort.least_exponent >= 2 * x.sort.min_exponent
    yield "positive", has_class(x, PNORM | PSUB), has_class(r, PNORM if normal else PNORM | PSUB)
    yield from _grows_with("order", r, x, at_most(x, _one(x)), at_most(_one(x), x))
    yield from _grows_with("side of one", r, _one(x), at_most(_one(x), x), at_most(x, _one(x)))


def _fma(r: Term, mode: Term, x: Term, y: Term, z: Term) -> Lemmas:
    infinite, zero, negative = is_inf(x) | is_inf(y), is_zero(x) | is_zero(y), is_negative(x) ^ is_negative(y)
    opposed, zero_sign = negative ^ is_negative(z), floats.zero_sum_is_negative(mode, negative, is_negative(z))
    yield "nan", TRUE, eq(is_nan(r), is_nan(x) | is_nan(y) | is_nan(z) | (infinite & (zero | (is_inf(z) & opposed))))
    yield "infinite", infinite, is_nan(r) | (is_inf(r) & eq(is_negative(r), negative))
    yield "unchanged", ~is_nan(r) & (is_inf(z) | (zero & ~is_zero(z))), eq(r, z)
    yield "zero sign", ~is_nan(r) & zero & is_zero(z), is_zero(r) & eq(is_negative(r), zero_sign)
    yield "sign", ~is_nan(r) & ~zero & (~opposed | is_zero(z)), eq(is_negative(r), negative)
    yield from _grows_with("order", r, z, ~negative, negative)


def _remainder(r: Term, mode: Term, x: Term, y: Term) -> Lemmas:
    yield "nan", TRUE, eq(is_nan(r), ~is_finite(x) | has_class(y, NAN | ZERO))
    yield "size", ~is_nan(r), less(abs_(r), abs_(y)) & at_most(abs_(r), abs_(x))
    yield "sign", ~is_nan(r) & (is_zero(r) | equals(mode, TOWARD_ZERO)), eq(is_negative(r), is_negative(x))
    yield "unchanged", ~is_nan(r) & (is_inf(y) | (equals(mode, TOWARD_ZERO) & less(abs_(x), abs_(y)))), eq(r, x)
    yield "zero", floats.equal(abs_(x), abs_(y)), has_class(r, NAN | ZERO)


FACTS: dict[str, Callable[..., Lemmas]] = {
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


def congruence(a: Term, b: Term, x: Term, y: Term) -> Lemmas:
    """Of two operations of one kind, whose results are `x` and `y`."""
    (a_negative, a_key), (b_negative, b_key) = canonical_form(a.op, *a.args), canonical_form(b.op, *b.args)
    agree = (is_zero(x) & is_zero(y)) | eq(x, floats.negate_if(a_negative ^ b_negative, y))
    yield "symmetry", all_(map(eq, a_key, b_key)), agree


def agrees_with_scaling(r: Term, term: Term, scaling: Term) -> Lemmas:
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
        yield "scaling", same_mode & scales & eq(abs_(scaled), abs_(x)), eq(abs_(r), abs_(scaling))
