"""Theorems that relate hard operations to each other. `bench/theorems.py` proves them.

An instance is a true formula, which may bring in operations that were not there before.
"""

from collections.abc import Callable, Sequence
from itertools import combinations, islice, permutations

from llfp.engines.circuits import ARITHMETIC
from llfp.ieee import arithmetic
from llfp.ieee.formats import NORM, SUB, ZERO, Format
from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, UPWARD
from llfp.solver.abstraction import grouped
from llfp.solver.exact_products import as_scaled, exact_instances, undone
from llfp.solver.lemmas import Lemmas, formulas
from llfp.terms import bits, floats
from llfp.terms.bits import all_, eq, equals, has_class, ite, resize, zero_flip_of
from llfp.terms.classes import result_classes
from llfp.terms.floats import abs_, at_most, equal, is_nan, is_negative, less, neg
from llfp.terms.operations import EXPONENT_WIDTH
from llfp.terms.ranges import signed_range
from llfp.terms.rewriting import rebuild, substitute
from llfp.terms.term import FALSE, TRUE, Term, constant, intern

_PAIR_LIMIT = 64


def _scale(mode: Term, x: Term, n: int) -> Term:
    return floats.scale(mode, x, constant(EXPONENT_WIDTH, n))


def _is_inside(x: Term) -> Term:
    """Normal, and at neither end of the normals, so that neither overflow nor underflow can have given it."""
    f = x.sort
    return less(constant(f, f.least_normal), abs_(x)) & less(abs_(x), constant(f, f.largest))


def _same_but_for_scale(a: Term, b: Term) -> Lemmas:
    """Products, quotients and roots of the same significands."""
    if a.op not in ("fmul", "fdiv", "fsqrt"):
        return
    mode, ours = a.args[0], [as_scaled(each) for each in a.args[1:]]
    for theirs in permutations(map(as_scaled, b.args[1:])) if a.op == "fmul" else [[*map(as_scaled, b.args[1:])]]:
        moves = [x.n - y.n for x, y in zip(ours, theirs, strict=True)]
        if any(x.base is not y.base for x, y in zip(ours, theirs, strict=True)) or (a.op == "fsqrt" and moves[0] % 2):
            continue
        n = sum(moves) if a.op == "fmul" else moves[0] - moves[1] if a.op == "fdiv" else moves[0] // 2
        given = all_([eq(mode, b.args[0]), eq(mode, floats.mirror(mode)), *(each.exact for each in (*ours, *theirs))])
        if a.op == "fsqrt":
            given &= eq(is_negative(a.args[1]), is_negative(b.args[1]))
        if not n:
            yield "same significands", given, eq(abs_(a), abs_(b))
        for x, y, by in ((a, b, n), (b, a, -n)) if n else ():
            scaled = _scale(mode, abs_(y), by)
            yield "scaled significands", given & _is_inside(y) & _is_inside(scaled), eq(abs_(x), scaled)


def _monotonic(a: Term, b: Term) -> Lemmas:
    if a.op not in ("fadd", "fmul", "fdiv", "fsqrt"):
        return
    same_mode = eq(a.args[0], b.args[0])
    for low, high in ((a, b), (b, a)):
        xs = low.args[1:]
        for ys in (high.args[1:], high.args[:0:-1]) if a.op in ("fadd", "fmul") else (high.args[1:],):
            if a.op in ("fadd", "fsqrt"):
                yield "monotonic", same_mode & all_(map(at_most, xs, ys)), ~less(high, low)
                continue
            second = (xs[1], ys[1]) if a.op == "fmul" else (ys[1], xs[1])
            grows = at_most(abs_(xs[0]), abs_(ys[0])) & at_most(*map(abs_, second))
            yield "monotonic", same_mode & eq(a.args[0], floats.mirror(a.args[0])) & grows, ~less(abs_(high), abs_(low))


def _cancels_exactly(x: Term, y: Term) -> Term:
    """Sterbenz's lemma: a difference of numbers within a factor of two is exact, as is one of tiny numbers."""
    near = all_(at_most(abs_(a), _scale(floats.mode(NEAREST), abs_(b), 1)) for a, b in ((x, y), (y, x)))
    evenly_spaced = all_(at_most(abs_(each), constant(x.sort, 2 * x.sort.least_normal)) for each in (x, y))
    return (is_negative(x) ^ is_negative(y)) & floats.is_finite(x) & floats.is_finite(y) & (near | evenly_spaced)


def _exact_in_any_mode(a: Term, b: Term) -> Lemmas:
    if a.op == "fadd" and a.args[0] is not b.args[0] and a.args[1:] == b.args[1:]:
        tiny = has_class(a, SUB | ZERO) | has_class(b, SUB | ZERO)
        yield "exact in any mode", tiny | _cancels_exactly(*a.args[1:]), equal(a, b)


def _in_two_modes(a: Term, b: Term) -> Lemmas:
    """Every mode gives one of the two floats around the exact result, which rounding down and up give."""
    for down, up in ((a, b), (b, a)) if a.op != "frem" and a.args[1:] == b.args[1:] else ():
        if down.args[0].value == DOWNWARD or up.args[0].value == UPWARD:
            yield "adjacent", TRUE, eq(is_nan(down), is_nan(up)) & (is_nan(down) | equal(down, up) | _is_next(down, up))


def _is_next(low: Term, high: Term) -> Term:
    a, b = (floats.to_bits(abs_(each)) for each in (low, high))
    return less(low, high) & ite(is_negative(low), eq(a, bits.plus(b, 1)), eq(bits.plus(a, 1), b))


def same_in_a_narrow_format(narrow: Term, wide: Term) -> Lemmas:
    """Where double rounding is harmless, the narrow operation is the wide one rounded again."""
    f, mode = narrow.sort, wide.args[0]
    if wide.op == narrow.op != "frem" and wide.sort is not f and wide.sort.holds(f):
        rounded_once = floats.convert(mode, wide, f)
        if rounded_once is narrow or rounded_once is neg(narrow):
            # Built bare, since its constructor would make it the narrow operation again.
            again = intern("convert", f, (mode, wide))
            again.classes = again.classes or result_classes(again, (0, wide.classes))
            yield "double rounding", TRUE, eq(rounded_once, again)


def _with_lossless_operand(narrow: Term, wide: Term) -> Lemmas:
    """The same, where the narrow operation takes an operand of the wide one rounded, which may have lost nothing."""
    ours, theirs = ([_signed_part(each)[1] for each in term.args[1:]] for term in (narrow, wide))
    if narrow.op == wide.op and any(each.op == "convert" and each.args[1] in theirs for each in ours):
        widened = [floats.convert(floats.mode(NEAREST), each, wide.sort) for each in narrow.args[1:]]
        again = _signed_part(rebuild(wide, [narrow.args[0], *widened]))[1]
        if again.op == wide.op:
            return same_in_a_narrow_format(narrow, again)
    return iter(())


def _signed_part(x: Term) -> tuple[bool, Term]:
    x = zero_flip_of(x)[1]
    return (True, x.args[0]) if x.op == "fneg" else (False, x)


def _sum(term: Term) -> Lemmas:
    mode, f = term.args[0], term.sort
    for first, second in permutations(term.args[1:]):
        negated, inner = _signed_part(first)
        if inner.op == "fadd":
            # Adding back what an exact difference took away.
            for x, y in permutations(inner.args[1:]):
                if second is (y if negated else neg(y)):
                    yield "adding back", _cancels_exactly(x, y), equal(term, neg(x) if negated else x)
        scaled = as_scaled(inner)
        if inner.op == "scale" and 0 < scaled.n < min(f.precision, f.max_exponent):
            x = neg(inner.args[1]) if negated else inner.args[1]
            if second is x or second is neg(x):
                product = floats.multiply(mode, x, floats.number(f, (1 << scaled.n) + (1 if second is x else -1)))
                yield "repeated sum", scaled.exact & has_class(x, NORM | SUB), eq(term, product)


def _is_exact_product(x: Term, y: Term) -> bool:
    """Whether both were widened from formats so narrow that their product needs no rounding."""
    f: Format = x.sort
    a, b = floats.origin(x), floats.origin(y)
    if not (a and b) or a.precision + b.precision > f.precision:
        return False
    in_range = a.max_exponent + b.max_exponent < f.max_exponent
    in_range &= a.least_exponent + b.least_exponent >= f.least_exponent
    return in_range and floats.narrowed(x, a) is not None and floats.narrowed(y, b) is not None


def _fused(term: Term) -> Lemmas:
    """With an exact product, fusing changes nothing."""
    mode, x, y, z = term.args
    product = floats.multiply(mode, x, y)
    by_power_of_two = y.value is not None and arithmetic.power_of_two(y.sort, y.value) is not None
    exact = TRUE if _is_exact_product(x, y) else as_scaled(product).exact if by_power_of_two else FALSE
    if exact is not FALSE and (not by_power_of_two or _signed_part(product)[1].op == "scale"):
        yield "exact product", exact, eq(term, floats.add(mode, product, z))


def _root(term: Term) -> Lemmas:
    """S. Boldo, "Stupid is as stupid does: taking the square root of the square of a floating-point number", 2015."""
    mode, square = term.args
    square = square.args[0] if square.op == "fabs" else square
    if square.op == "fmul" and square.args[1] is square.args[2]:
        nearest = equals(mode, NEAREST) & equals(square.args[0], NEAREST)
        fits = TRUE if _is_exact_product(*square.args[1:]) else nearest & has_class(square, NORM)
        yield "root of a square", fits, eq(term, abs_(square.args[1]))


def _integer_division(op: str, x: Term, y: Term, room: int) -> tuple[Term, Term] | None:
    """Whether `y` is not zero, and the integer `div` or `rem` as a float, if both are integers with bits to spare."""
    a, b = (floats.as_integer(each.args[0] if each.op == "fabs" else each) for each in (x, y))
    if a is None or b is None or (width := max(a.sort, b.sort)) + room > min(x.sort.precision, x.sort.max_exponent):
        return None
    if min(signed_range(a)[0], signed_range(b)[0]) >= 0 and width > 1:
        whole = resize(bits.divide(f"u{op}", resize(a, width - 1), resize(b, width - 1)), width)
    else:
        whole = bits.divide(f"s{op}", resize(a, width + 1, True), resize(b, width + 1, True))
    return ~equals(b, 0), floats.from_int(floats.mode(NEAREST), whole, x.sort)


def _quotient(term: Term) -> Lemmas:
    _, x, y = term.args
    if x.op == "fmul" and _is_exact_product(*x.args[1:]):
        for a, b in permutations(x.args[1:]):
            if b is y:
                yield "cancelled factor", has_class(y, NORM | SUB), eq(term, a)
    if found := _integer_division("div", x, y, room=1):
        # The quotient is at least 1/y from the next integer, too far to round up to it.
        yield "integer quotient", found[0], equal(abs_(floats.round_(floats.mode(TOWARD_ZERO), term)), abs_(found[1]))


def _modulus(term: Term) -> Lemmas:
    mode, x, y = term.args
    if mode.value == TOWARD_ZERO and (found := _integer_division("rem", x, y, room=0)):
        yield "integer remainder", found[0], equal(abs_(term), abs_(found[1]))
    if mode.value != TOWARD_ZERO or y.value is None or not y.classes & (NORM | SUB):
        return
    if x.op == "frem" and x.args[0] is mode and x.args[2].value is not None:
        if floats.remainder(mode, x.args[2], y).classes & ZERO and x.args[2].classes & (NORM | SUB):
            yield "nested remainders", TRUE, eq(term, floats.remainder(mode, x.args[1], y))
    elif (n := arithmetic.power_of_two(y.sort, y.value)) is not None and y.sort.max_exponent >= y.sort.precision:
        nearest = floats.mode(NEAREST)
        ratio = _scale(nearest, x, -n)
        left = floats.subtract(nearest, x, _scale(nearest, floats.round_(mode, ratio), n))
        yield "power of two", ~is_nan(term), ite(floats.is_inf(ratio), floats.is_zero(term), equal(term, left))


def _round_trip(term: Term) -> Lemmas:
    """A float that is cut to an integer and converted back."""
    whole = term.args[1]
    while whole.op in ("extract", "concat", "sext"):
        whole = whole.args[-1]
    if whole.op == "to_int":
        x, width = whole.args[0], max(whole.sort, term.args[1].sort)
        if x.sort.max_exponent >= x.sort.precision:
            limit = floats.number(x.sort, 1, whole.sort - 1)
            fits = less(x, limit) & at_most(neg(limit), x) & floats.is_finite(x)
            unchanged = eq(resize(whole, width, True), resize(term.args[1], width, True))
            truncated = floats.convert(term.args[0], floats.round_(floats.mode(TOWARD_ZERO), x), term.sort)
            yield "round trip", fits & unchanged, equal(term, truncated)


def with_whole_operand(term: Term, whole: Term) -> Lemmas:
    """Arithmetic on a converted integer and a float that is also cut to an integer, which may have lost nothing."""
    x, operands = whole.args[0], [_signed_part(each)[1] for each in term.args[1:]]
    if term.op in ("fadd", "fmul") and x in operands and any(each.op == "from_int" for each in operands):
        back = floats.from_int(floats.mode(NEAREST), whole, x.sort)
        yield from _round_trip(back)
        yield "whole operand", eq(x, back), eq(term, substitute(term, {x: back}))


def compared_as_integers(test: Term, whole: Term) -> Lemmas:
    """The same, for a comparison."""
    x = whole.args[0]
    if x in test.args:
        back = floats.from_int(floats.mode(NEAREST), whole, x.sort)
        a, b = (floats.as_integer(back if each is x else each) for each in test.args)
        if a is not None and b is not None:
            a, b = (resize(each, max(a.sort, b.sort), signed=True) for each in (a, b))
            yield from _round_trip(back)
            yield "compared as integers", equal(x, back), eq(test, bits.slt(a, b) if test.op == "flt" else eq(a, b))


def _scaled_and_back(a: Term, b: Term) -> Lemmas:
    """Of `x * c` and `y / c`, each is brought to the other's scale, so that monotony can compare them."""
    if (a.op, b.op) != ("fmul", "fdiv") or b.args[2] not in a.args[1:]:
        return iter(())
    mode, _, factor = b.args
    pairs = (a, floats.multiply(mode, b, factor)), (b, floats.divide(mode, a, factor))
    return (fact for x, y in pairs if x.op == y.op for fact in (*undone(y, False), *_monotonic(x, y)))


ON_ONE: dict[str, Callable[[Term], Lemmas]] = {
    "fadd": _sum, "fma": _fused, "fsqrt": _root, "fdiv": _quotient, "frem": _modulus, "from_int": _round_trip,
}  # fmt: skip
ON_TWO = (_same_but_for_scale, _monotonic, _exact_in_any_mode, _in_two_modes)
"""Each takes two operations of one kind and format."""


def instances(terms: Sequence[Term]) -> list[Term]:
    """What the theorems say of the operations among the terms."""
    found = [ON_ONE[term.op](term) for term in terms if term.op in ON_ONE]
    kinds = grouped((each for each in terms if each.op in ARITHMETIC), lambda term: (term.op, term.sort))
    for a, b in islice((pair for each in kinds for pair in combinations(each, 2)), _PAIR_LIMIT):
        found += [theorem(a, b) for theorem in ON_TWO]
    if len(hard := [term for each in kinds for term in each]) <= 16:
        found += [same_in_a_narrow_format(narrow, wide) for narrow, wide in permutations(hard, 2)]
        found += [each(a, b) for a, b in permutations(hard, 2) for each in (_with_lossless_operand, _scaled_and_back)]
        found += [with_whole_operand(term, whole) for whole in terms if whole.op == "to_int" for term in hard]
    tests, cuts = ([each for each in terms if each.op in ops] for ops in (("flt", "feq"), ("to_int",)))
    found += islice((compared_as_integers(test, cut) for test in tests for cut in cuts), _PAIR_LIMIT)
    found += exact_instances(terms)
    return [each for facts in found for each in formulas(facts) if each is not TRUE]
