"""The theorems for symbolic constants apply, and are true on every input of small formats."""

from fractions import Fraction
from random import Random

import pytest
from ieee.samples import tiny
from terms.expressions import Table

from llfp.ieee.formats import FINITE
from llfp.ieee.rounding import NEAREST, UPWARD
from llfp.solver.exact_products import (
    by_a_scaled_one,
    fused_exactly,
    needs_no_rounding,
    same_product,
    undone,
    with_no_residue,
)
from llfp.solver.lemmas import formulas
from llfp.solver.theorems import compared_as_integers, instances, with_whole_operand
from llfp.terms import floats
from llfp.terms.bits import ite, resize
from llfp.terms.floats import divide, multiply, neg
from llfp.terms.term import constant, walk

RNE = floats.mode(NEAREST)


def inputs(table):
    return [each.term for each in table.inputs.values()]


def assert_true(table, facts):
    facts = list(facts)
    assert any(any(table.column(premise)) for _, premise, _ in facts), "the theorem never applied"
    for fact in formulas(facts):
        assert all(table.column(fact)), fact


def real(f, bits):
    assert f.classify(bits) & FINITE
    negative, m, e = f.unpack(bits)
    return (-m if negative else m) * Fraction(2) ** e


@pytest.mark.parametrize("f", [tiny(2, 2), tiny(3, 2), tiny(2, 3)], ids=str)
def test_what_needs_no_rounding_is_exact(f):
    table = Table.exhaustive(mode="mode", x=f, y=f)
    mode, x, y = inputs(table)
    for make in (multiply, divide):
        term = make(mode, x, y)
        rows = zip(*map(table.column, (needs_no_rounding(term, True), x, y, term)), strict=True)
        exact = [[real(f, each) for each in row] for holds, *row in rows if holds]
        assert exact
        assert all(r == (a * b if make is multiply else a / b) for a, b, r in exact)


@pytest.mark.parametrize("f", [tiny(2, 2), tiny(3, 3)], ids=str)
def test_regrouped_products(f):
    """On every input of the smaller format in two modes, and on a sample of the larger."""
    sorts = {"mode": "mode", "x": f, "y": f, "z": f}
    table = Table.exhaustive(**sorts | {"mode": 1}) if f.width == 4 else Table.sampled(Random(1), 600, **sorts)
    mode, x, y, z = inputs(table)
    mode = ite(mode, RNE, floats.mode(UPWARD)) if mode.sort == 1 else mode
    doubled = floats.scale(mode, y, constant(32, 1))
    for a, b in [
        (multiply(mode, multiply(mode, x, y), z), multiply(mode, x, multiply(RNE, y, z))),
        (divide(mode, divide(RNE, x, y), z), divide(mode, x, multiply(mode, y, z))),
        (divide(mode, x, divide(mode, y, z)), divide(RNE, multiply(mode, x, z), y)),
        (multiply(mode, divide(mode, x, doubled), multiply(mode, doubled, z)), multiply(mode, x, z)),
    ]:
        assert_true(table, same_product(a, b, False))
    assert_true(table, fused_exactly(floats.fma(mode, neg(x), y, z), multiply(RNE, x, y), True))


@pytest.mark.parametrize("f", [tiny(3, 2), tiny(2, 3)], ids=str)
def test_reciprocals_and_factors_that_cancel(f):
    table = Table.exhaustive(mode="mode", x=f, y=f)
    mode, x, y = inputs(table)
    for n in (0, 1):
        reciprocal, scaled = divide(mode, floats.number(f, 1, n), y), floats.scale(mode, x, constant(32, n))
        assert_true(table, same_product(divide(mode, scaled, y), multiply(mode, x, reciprocal), False))
    for term in (divide(mode, multiply(mode, x, y), y), multiply(mode, divide(RNE, x, y), y)):
        assert_true(table, undone(term, True))
    assert all(all(table.column(each)) for each in instances(walk([multiply(mode, x, y), divide(mode, neg(x), y)])))


def test_a_residue_of_zero():
    f = tiny(3, 2)
    table = Table.exhaustive(mode="mode", x=f, y=f)
    mode, x, y = inputs(table)
    fused = (floats.fma(mode, x, y, floats.number(f, -1, n)) for n in range(f.least_exponent, f.max_exponent + 1))
    assert_true(table, (fact for each in fused for fact in with_no_residue(each)))


def test_a_product_with_a_scaled_one():
    f = tiny(3, 3)
    table = Table.exhaustive(mode="mode", x=f, n=4)
    mode, x, n = inputs(table)
    assert_true(table, by_a_scaled_one(multiply(mode, x, floats.scale(RNE, floats.number(f, 1), n))))


@pytest.mark.parametrize("make", [floats.add, floats.subtract, multiply])
def test_an_operand_that_is_an_integer(make):
    f = tiny(3, 3)
    table = Table.exhaustive(mode="mode", n=3, x=f)
    mode, n, x = inputs(table)
    [term] = (each for each in walk([make(mode, floats.from_int(RNE, n, f), x)]) if each.op in ("fadd", "fmul"))
    assert_true(table, with_whole_operand(term, floats.to_int(x, 3)))


def test_a_comparison_with_an_integer():
    f = tiny(3, 3)
    table = Table.exhaustive(n=4, x=f)
    n, x = inputs(table)
    for other in (floats.from_int(RNE, n, f), neg(floats.from_int(RNE, resize(n, 3), f)), floats.number(f, 3)):
        for test in (floats.less(x, other), floats.less(other, x), floats.equal(x, other)):
            assert_true(table, compared_as_integers(test, floats.to_int(x, 3)))


@pytest.mark.parametrize("make", [floats.add, multiply, divide])
def test_an_operand_that_is_lossless(make):
    f, wide = tiny(2, 2), tiny(4, 6)
    table = Table.sampled(Random(2), 1500, mode="mode", x=f, c=wide)
    mode, x, c = inputs(table)
    sides = make(mode, floats.convert(RNE, x, wide), c), make(mode, x, floats.convert(RNE, c, f))
    facts = instances(walk(sides))
    assert facts
    assert all(all(table.column(each)) for each in facts)
