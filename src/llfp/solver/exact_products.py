"""Theorems on products and quotients that need no rounding, as when a symbolic constant is a power of two."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

from llfp.ieee import arithmetic
from llfp.ieee.formats import INF, NAN, NORM, SUB, ZERO
from llfp.ieee.rounding import NEAREST
from llfp.solver.lemmas import Lemmas
from llfp.terms import bits, floats
from llfp.terms.bits import all_, any_, eq, equals, extract, has_class, ite, resize
from llfp.terms.floats import abs_, at_most, is_negative, less
from llfp.terms.operations import EXPONENT_WIDTH, signed
from llfp.terms.term import FALSE, TRUE, Term, constant

_DEPTH, _OPERATION_LIMIT = 2, 12


class Scaled(NamedTuple):
    """A float whose magnitude is that of `base * 2**n`, where `exact` holds."""

    base: Term
    n: int
    exact: Term


def _signless(x: Term) -> Term:
    x = abs_(x)
    return x.args[0] if x.op in ("fabs", "fneg") else x


def as_scaled(x: Term) -> Scaled:
    x, inner = abs_(x), _signless(x)
    if x.value is not None and x.classes & (NORM | SUB):
        n = signed(floats.exponent(x).value or 0, EXPONENT_WIDTH)
        return Scaled(floats.scale(floats.mode(NEAREST), x, constant(EXPONENT_WIDTH, -n)), n, TRUE)
    if inner.op != "scale" or inner.args[2].value is None:
        return Scaled(x, 0, TRUE)
    mode, base, n = inner.args[0], inner.args[1], signed(inner.args[2].value, inner.args[2].sort)
    fits = _has_not_overflowed(mode, x) if n > 0 else less(constant(x.sort, x.sort.least_normal), x)
    return Scaled(abs_(base), n, fits | has_class(base, NAN | INF | ZERO))


def _has_not_overflowed(mode: Term, x: Term) -> Term:
    return ite(equals(mode, NEAREST), floats.is_finite(x), less(abs_(x), constant(x.sort, x.sort.largest)))


def _fraction(x: Term) -> Term:
    return extract(floats.to_bits(x), 0, x.sort.fraction_bits)


def is_power_of_two(x: Term) -> Term:
    fraction = _fraction(x)
    has_one_bit = equals(bits.and_(fraction, bits.plus(fraction, -1)), 0)
    return has_class(x, NORM) & equals(fraction, 0) | has_class(x, SUB) & has_one_bit


def _lowest_bit(x: Term) -> Term:
    """The exponent of the lowest set bit of a finite number that is not zero, from 1 for the least subnormal.

    These are the very terms of the condition `exact`, which spares the solver a proof that two circuits agree."""
    f, stored = x.sort, x.args[0] if x.op == "from_bits" else floats.to_bits(x)
    field = resize(extract(stored, f.fraction_bits, f.exponent_bits), f.width)
    marked = bits.or_(stored, constant(f.width, f.least_normal))
    zeros = bits.leading_zeros(bits.join(extract(marked, place, 1) for place in reversed(range(f.width))), f.width)
    return bits.add(ite(equals(field, 0), constant(f.width, 1), field), zeros)


def _keeps_lowest_bit(term: Term) -> Term:
    """The lowest set bit of an exact product is the first that rounding would take away."""
    _, x, y = term.args
    kept = eq(bits.add(_lowest_bit(x), _lowest_bit(y)), bits.plus(_lowest_bit(term), 1 - term.sort.least_exponent))
    return has_class(term, NORM | SUB) & kept


def needs_no_rounding(term: Term, by_bits: bool) -> Term:
    """A condition on which a product or a quotient is exact, with finite operands."""
    (mode, x, y), f = term.args, term.sort
    one, is_large = constant(f, f.one), less(constant(f, f.least_normal), abs_(term))
    if term.op == "fmul":
        cases = [is_power_of_two(each) & (is_large | at_most(one, abs_(each))) for each in (x, y)]
        cases += [has_class(term, ZERO) & (floats.is_zero(x) | floats.is_zero(y))]
        cases += [_keeps_lowest_bit(term) & equals(mode, NEAREST) if by_bits else FALSE]
    else:
        cases = [is_power_of_two(y) & (is_large | at_most(abs_(y), one) | floats.is_zero(x))]
    # A power of two below every subnormal is at most half the least, and so rounds to zero.
    is_kept = has_class(term, NORM) | equals(mode, NEAREST) & has_class(term, SUB)
    return _has_not_overflowed(mode, term) & any_([*cases, is_power_of_two(x) & is_power_of_two(y) & is_kept])


class _Monomial(NamedTuple):
    """`2**n` times some magnitudes and over others. It is a float's magnitude if each of `steps` is exact."""

    above: tuple[Term, ...]
    below: tuple[Term, ...] = ()
    n: int = 0
    steps: tuple[Term, ...] = ()
    given: Term = TRUE

    def reduced(self) -> tuple[object, Term]:
        """A key that is the same for the same real number, and the condition on which that holds."""
        above, below = Counter(self.above), Counter(self.below)
        cancels = all_(has_class(each, NORM | SUB) for each in above & below)
        return (frozenset((above - below).items()), frozenset((below - above).items()), self.n), self.given & cancels


def _before_rounding(term: Term, depth: int) -> Iterator[_Monomial]:
    for x, y in product(*(list(_as_monomials(each, depth)) for each in term.args[1:])):
        y = y if term.op == "fmul" else y._replace(above=y.below, below=y.above, n=-y.n)
        yield _Monomial(x.above + y.above, x.below + y.below, x.n + y.n, x.steps + y.steps, x.given & y.given)


def _as_monomials(x: Term, depth: int) -> Iterator[_Monomial]:
    base, n, exact = as_scaled(x)
    inner = _signless(base)
    yield _Monomial(() if inner.value == x.sort.one else (inner,), (), n, (), exact)
    for each in _before_rounding(inner, depth - 1) if depth and inner.op in ("fmul", "fdiv") else ():
        yield each._replace(n=each.n + n, steps=(*each.steps, inner), given=each.given & exact)


def _mode_of_magnitude(term: Term) -> Term:
    return ite(is_negative(term), floats.mirror(term.args[0]), term.args[0])


def same_product(a: Term, b: Term, by_bits: bool) -> Lemmas:
    """Two products or quotients that round the same real number, if the steps before them are exact."""
    theirs = [(each, *each.reduced()) for each in _before_rounding(b, _DEPTH)]
    for ours in _before_rounding(a, _DEPTH):
        key, given = ours.reduced()
        for other, other_key, also in theirs:
            if key == other_key and (ours.steps or other.steps) and not set(ours.steps) & set(other.steps):
                exact = all_(needs_no_rounding(each, by_bits) for each in ours.steps + other.steps)
                same_mode = eq(_mode_of_magnitude(a), _mode_of_magnitude(b))
                yield "same product", given & also & exact & same_mode, eq(abs_(a), abs_(b))


def undone(term: Term, by_bits: bool) -> Lemmas:
    """All factors but one cancel."""
    for each in _before_rounding(term, _DEPTH):
        key, given = each.reduced()
        for x in dict.fromkeys(each.above) if each.steps else ():
            if key == _Monomial((x,)).reduced()[0]:
                exact = all_(needs_no_rounding(step, by_bits) for step in each.steps)
                yield "undone", given & exact, eq(abs_(term), abs_(x))


def fused_exactly(fused: Term, plain: Term, by_bits: bool) -> Lemmas:
    """A fused multiply-add of the factors of an exact product."""
    mode, x, y, z = fused.args
    if plain.op == "fmul" and _signless(rounded := floats.multiply(plain.args[0], x, y)) is _signless(plain):
        yield "fused exactly", needs_no_rounding(plain, by_bits), eq(fused, floats.add(mode, rounded, z))


def with_no_residue(fused: Term) -> Lemmas:
    """A product that a fused subtraction shows to be exactly a power of two has such factors.

    The residue has at most twice the digits, so it is not rounded to zero unless the power is very small."""
    (_, x, y, z), f = fused.args, fused.sort
    n = arithmetic.power_of_two(f, abs_(z).value or 0)
    if n is not None and n >= f.least_exponent + 2 * f.precision:
        yield "no residue", floats.is_zero(fused), is_power_of_two(x) & is_power_of_two(y)


def by_a_scaled_one(term: Term) -> Lemmas:
    """A product with `ldexp(1, n)` is a scaling, unless that power is out of range."""
    for x, power in permutations(term.args[1:]) if term.op == "fmul" else ():
        if power.op == "scale" and power.args[1].value == x.sort.one and power.args[0].value == NEAREST:
            yield "scaled one", has_class(power, NORM | SUB), eq(term, floats.scale(term.args[0], x, power.args[2]))


def exact_instances(terms: Sequence[Term]) -> list[Lemmas]:
    """What these theorems say of the products among the terms."""
    products = list(islice((each for each in terms if each.op in ("fmul", "fdiv")), _OPERATION_LIMIT))
    # Counting zeros is costly, and of use only where the formula picks a product's bits apart too.
    picked = Counter(each.args[0] for each in terms if each.op == "extract" and each.sort == 1)
    by_bits = any(picked[floats.to_bits(each)] >= each.sort.fraction_bits for each in products)
    found = [same_product(a, b, by_bits) for a, b in combinations(products, 2) if a.sort is b.sort]
    found += [undone(each, by_bits) for each in products]
    fused = list(islice((each for each in terms if each.op == "fma"), _OPERATION_LIMIT))
    found += [*map(by_a_scaled_one, products), *map(with_no_residue, fused)]
    return found + [fused_exactly(a, b, by_bits) for a, b in product(fused, products) if a.sort is b.sort]
