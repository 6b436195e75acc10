"""Every fact that the abstraction assumes of a hard operation, on every input of small formats."""

from itertools import product
from random import Random

import pytest
from ieee.samples import all_floats, tiny
from terms.expressions import Table

from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF, QUAD, X87, ZERO
from llfp.ieee.rounding import NEAREST, TOWARD_ZERO
from llfp.solver.lemmas import FACTS, agrees_with_scaling, canonical_form, formulas
from llfp.solver.monotony import Landmarks, range_lemma
from llfp.terms import floats
from llfp.terms.bits import implies
from llfp.terms.term import TRUE, constant, intern

ARITY = {"fadd": 2, "fmul": 2, "fdiv": 2, "frem": 2, "fsqrt": 1, "fma": 3}
SMALL = {1: [tiny(2, 6), tiny(4, 5)], 2: [tiny(2, 4), tiny(3, 3), tiny(4, 2)], 3: [tiny(2, 2), tiny(3, 2)]}


def tables(op):
    names = "xyz"[: ARITY[op]]
    for f in SMALL[ARITY[op]]:
        yield Table.exhaustive(mode="mode", **dict.fromkeys(names, f))
    for f in (HALF, BFLOAT, FLOAT, DOUBLE, X87, QUAD):
        yield Table.sampled(Random(op), 150, mode="mode", **dict.fromkeys(names, f))


def bare(op, table):
    """The operation on the table's inputs, with no rule applied."""
    mode, *operands = (each.term for each in table.inputs.values())
    for each in [floats.mode(NEAREST), floats.mode(TOWARD_ZERO)] if op == "frem" else [mode]:
        term = intern(op, operands[0].sort, (each, *operands))
        term.classes = term.classes or 1023
        yield term


@pytest.mark.parametrize("op", FACTS)
def test_facts_hold(op):
    for table in tables(op):
        for term in bare(op, table):
            for name, premise, conclusion in FACTS[op](term, *term.args):
                assert all(table.column(implies(premise, conclusion))), f"{name} in {term.sort}"


@pytest.mark.parametrize("op", FACTS)
def test_equal_keys_give_equal_results_but_for_the_sign(op):
    for table in tables(op):
        for term in bare(op, table):
            f, (negative, key) = term.sort, canonical_form(op, *term.args)
            unsigned = table.column(floats.negate_if(negative, term))
            seen = {}
            for row, value in zip(zip(*map(table.column, key), strict=True), unsigned, strict=True):
                value = 0 if f.classify(value) & ZERO else value
                assert seen.setdefault(row, value) == value


@pytest.mark.parametrize("op", ["fadd", "fmul", "fdiv"])
def test_an_operation_that_is_a_scaling_agrees_with_it(op):
    f = tiny(3, 2)
    table = Table.exhaustive(mode="mode", x=f, y=f)
    [term], found = bare(op, table), 0
    for mode, operand, n in product((term.args[0], floats.mode(NEAREST)), term.args[1:], range(-6, 7)):
        if (scaling := floats.scale(mode, operand, constant(32, n))).op == "scale":
            for fact in formulas(agrees_with_scaling(term, term, scaling)):
                found += fact is not TRUE
                assert all(table.column(fact))
    assert found


@pytest.mark.parametrize("op", ["fadd", "fmul", "fdiv", "fsqrt", "fma"])
def test_range_lemmas_hold(op):
    random, f = Random(op), tiny(2, 2) if op == "fma" else tiny(3, 3)
    table = Table.exhaustive(mode="mode", **dict.fromkeys("xyz"[: ARITY[op]], f))
    mode, *inputs = (each.term for each in table.inputs.values())
    found = 0
    for _ in range(60 if op == "fma" else 25):
        operands = [random.choice([*inputs, *inputs, constant(f, random.choice(all_floats(f)))]) for _ in inputs]
        term = intern(op, f, (mode, *operands))
        term.classes = term.classes or 1023
        row = random.randrange(table.size)
        values = [table.column(arg)[row] for arg in term.args]
        landmarks = Landmarks([constant(f, random.choice(all_floats(f))) for _ in range(2)])
        for lemma in formulas(range_lemma(term, term, values, landmarks)):
            found += lemma is not TRUE
            assert all(table.column(lemma)), (term, values)
    assert found > 3
