"""The ladder and its steps, on random formulas small enough to try every input."""

from random import Random

import pytest
from ieee.samples import tiny
from terms.expressions import Generator

from llfp.ieee.formats import DOUBLE, FLOAT, HALF
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.simplification import simplify
from llfp.solver.splitting import on_disjunction, on_equation, on_selected_operand
from llfp.terms import floats
from llfp.terms.bits import all_, any_, eq, equals, ite
from llfp.terms.term import Symbol, variable

FORMATS = (tiny(2, 2), tiny(3, 3), tiny(4, 6))


def conjunctions(generator, count):
    """Formulas whose parts share subterms, so that one says something of another."""
    for _ in range(count):
        generator.recent.clear()
        yield all_(
            [generator.of(1, generator.random.randint(1, 3)).term for _ in range(generator.random.randint(2, 4))]
        )


@pytest.mark.parametrize("seed", range(4))
def test_simplifying_in_context_keeps_the_models(seed):
    generator, changed = Generator(Random(seed), FORMATS, rows=150), 0
    for formula in conjunctions(generator, 600):
        simple, fixed = simplify(formula)
        changed += simple is not formula
        restored = all_([simple, *(equals(each, value) for each, value in fixed.items())])
        assert generator.table.column(restored) == generator.table.column(formula), formula
    assert changed > 30


@pytest.mark.parametrize("split", [on_disjunction, on_equation, on_selected_operand])
def test_cases_cover_their_formula(split):
    generator, used = Generator(Random(5), FORMATS), 0
    x = generator.table.inputs[f"x_{FORMATS[1]}"].term
    three = floats.number(x.sort, 3)
    chosen = ite(generator.table.inputs["x_1"].term, x, three)
    folds = floats.equal(x, three) ^ floats.less(three, floats.sqrt(floats.mode(1), chosen))
    for formula in conjunctions(generator, 200):
        if cases := split(formula & folds):
            used += 1
            assert generator.table.column(any_(cases)) == generator.table.column(formula & folds)
    assert used > 5


def test_a_model_is_found_wherever_a_row_is_one():
    generator, proved = Generator(Random(6), (HALF, FLOAT, DOUBLE), rows=100, without=("frem",)), 0
    for formula in conjunctions(generator, 150):
        try:
            model = Ladder.within(5, thorough=False).satisfy(formula)
        except UndecidedError:
            continue
        proved += model is None and formula.value is None
        assert not any(generator.table.column(formula)) if model is None else model.holds(formula)
    assert proved


def test_a_threshold_through_a_product_needs_no_multiplier():
    x = floats.from_bits(DOUBLE, variable(64, Symbol("x")))
    tripled = floats.multiply(floats.mode(1), x, floats.number(DOUBLE, 3))
    exceeds = floats.less(floats.number(DOUBLE, 300), tripled)
    ladder = Ladder.within(60, thorough=False)
    assert ladder.satisfy(~eq(exceeds, floats.less(floats.number(DOUBLE, 100), x))) is None
    assert ladder.satisfy(~eq(exceeds, floats.at_most(floats.number(DOUBLE, 100), x))).values[x.args[0]] == 0x4059 << 48
