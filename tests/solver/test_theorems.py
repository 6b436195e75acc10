"""Each theorem applies somewhere, and is true on every input of small formats."""

from itertools import permutations, product

import pytest
from ieee.samples import all_floats, tiny
from terms.expressions import Table

from llfp.ieee.rounding import DOWNWARD, NEAREST, TOWARD_ZERO, UPWARD
from llfp.solver.lemmas import formulas
from llfp.solver.theorems import ON_ONE, ON_TWO, instances
from llfp.terms import floats
from llfp.terms.bits import resize
from llfp.terms.term import TRUE, constant, walk

RNE, RTZ = floats.mode(NEAREST), floats.mode(TOWARD_ZERO)


def inputs(table):
    return [each.term for each in table.inputs.values()]


def scaled(mode, x, amounts):
    return [floats.scale(mode, x, constant(32, n)) for n in amounts]


def assert_true(table, facts):
    facts = {each for each in facts if each is not TRUE}
    assert facts, "the theorem never applied"
    for fact in facts:
        assert all(table.column(fact)), fact


def on_each(table, op, roots):
    assert_true(table, (fact for term in walk(roots) if term.op == op for fact in formulas(ON_ONE[op](term))))


@pytest.mark.parametrize("theorem", ON_TWO)
def test_pairs_of_operations(theorem):
    f = tiny(3, 2)
    table = Table.exhaustive(mode="mode", x=f, y=f)
    mode, x, y = inputs(table)
    xs, ys = (
        [x, *scaled(mode, x, (-2, 1))],
        [y, floats.neg(y), *scaled(RNE, y, (1,)), floats.number(f, 3), floats.number(f, 3, -2)],
    )
    terms = [make(mode, a, b) for make in (floats.multiply, floats.divide) for a, b in product(xs, ys)]
    terms += [floats.add(m, x, b) for m in (mode, floats.mode(UPWARD), floats.mode(DOWNWARD)) for b in ys[:2]]
    hard = [each for each in walk(terms) if each.op in ("fadd", "fmul", "fdiv")]
    pairs = [(a, b) for a, b in permutations(hard, 2) if a.op == b.op][:: 5 if theorem.__name__ == "_monotonic" else 2]
    assert_true(table, (fact for a, b in pairs for fact in formulas(theorem(a, b))))


@pytest.mark.parametrize("f", [tiny(3, 5), tiny(4, 4), tiny(5, 3), tiny(3, 8)], ids=str)
def test_operations_on_one_number(f):
    table = Table.exhaustive(mode="mode", x=f)
    mode, x = inputs(table)
    xs = [x, floats.neg(x), *scaled(mode, x, (-2, 1, 2)), floats.neg(*scaled(RNE, x, (1,)))]
    roots = [floats.sqrt(mode, each) for each in (*xs, floats.multiply(mode, x, x), floats.multiply(RNE, x, x))]
    on_each(table, "fsqrt", roots)
    on_each(table, "fadd", [floats.add(mode, a, b) for a, b in product(xs, xs[:2])])
    assert_true(table, instances([each for each in walk(roots) if each.op == "fsqrt"]))


@pytest.mark.parametrize("f", [tiny(3, 3), tiny(2, 4)], ids=str)
def test_exact_differences_and_products(f):
    table = Table.exhaustive(mode="mode", x=f, y=f)
    mode, x, y = inputs(table)
    signs = [(a, b) for a in (x, floats.neg(x)) for b in (y, floats.neg(y))]
    on_each(table, "fadd", [floats.subtract(mode, floats.add(mode, a, b), c) for a, b in signs for c in (a, b)])
    on_each(table, "fma", [floats.fma(mode, a, floats.number(f, 1, n), y) for a, _ in signs for n in (-2, -1, 1)])


@pytest.mark.parametrize("wide", [tiny(4, 4), tiny(4, 5), tiny(5, 4)], ids=str)
def test_products_of_widened_numbers(wide):
    f = tiny(2, 2)
    table = Table.exhaustive(mode="mode", x=f, y=f, z=f)
    mode, *narrow = inputs(table)
    x, y, z = (floats.convert(RNE, each, wide) for each in narrow)
    on_each(table, "fma", [floats.fma(mode, x, y, z), floats.fma(mode, floats.neg(x), y, *scaled(RNE, z, (-3,)))])
    on_each(table, "fdiv", [floats.divide(mode, floats.multiply(mode, x, y), each) for each in (x, y)])
    on_each(table, "fsqrt", [floats.sqrt(mode, floats.multiply(mode, x, x))])


@pytest.mark.parametrize("precision", [5, 6, 7])
def test_division_of_integers(precision):
    f = tiny(4, precision)
    table = Table.exhaustive(mode="mode", a=precision - 1, b=precision - 2)
    mode, *integers = inputs(table)
    xs, ys = ([floats.from_int(RNE, each, f) for each in (n, resize(n, n.sort + 1))] for n in integers)
    pairs = [*product(xs, [*ys, floats.number(f, 3)]), *product(ys, xs)]
    on_each(table, "fdiv", [floats.divide(mode, x, y) for x, y in pairs])
    on_each(table, "frem", [floats.remainder(RTZ, x, y) for x, y in pairs])


@pytest.mark.parametrize("f", [tiny(3, 3), tiny(4, 3), tiny(4, 5)], ids=str)
def test_remainders_by_constants(f):
    table = Table.exhaustive(x=f)
    [x] = inputs(table)
    divisors = [constant(f, each) for each in all_floats(f) if each < f.sign_bit]
    once = [floats.remainder(RTZ, x, each) for each in divisors]
    on_each(table, "frem", once)
    on_each(
        table, "frem", [floats.remainder(RTZ, a, b) for a, b in product(once[:: 1 + len(once) // 40], divisors[::5])]
    )


@pytest.mark.parametrize("width", [1, 3, 4, 9])
def test_a_round_trip_through_an_integer(width):
    f = tiny(3, 3)
    table = Table.exhaustive(mode="mode", x=f)
    mode, x = inputs(table)
    unsigned = resize(resize(floats.to_int(x, width + 1), width), width + 1)
    back = [
        floats.from_int(mode, n, to) for n in (floats.to_int(x, width), unsigned) for to in (f, tiny(2, 2), tiny(4, 5))
    ]
    on_each(table, "from_int", back)


@pytest.mark.parametrize("make", [floats.add, floats.multiply, floats.divide, floats.sqrt, floats.fma])
def test_one_operation_in_several_modes_and_formats(make):
    f, wide = tiny(2, 2), tiny(5, 9)
    table = Table.exhaustive(mode="mode", **dict.fromkeys("xyz"[: make.__code__.co_argcount - 1], f))
    mode, *narrow = inputs(table)
    widened = [floats.convert(RNE, each, wide) for each in narrow]
    modes = [mode, floats.mode(DOWNWARD), floats.mode(UPWARD)]
    facts = instances(walk([make(each, *operands) for each in modes for operands in (narrow, widened)]))
    assert any(term.op == "convert" and term.sort is f for term in walk(facts))
    assert_true(table, facts)
