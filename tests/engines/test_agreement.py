"""The exact engine, both solvers and the native engine, on the same seeded random terms."""

from random import Random

import pytest
from ieee.samples import tiny
from terms.expressions import Generator, Table

from llfp import clock
from llfp.engines import native, smt
from llfp.engines.circuits import lower
from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF, IEEE_FORMATS, QUAD, X87
from llfp.ieee.rounding import NEAREST, TOWARD_ZERO
from llfp.terms import bits, floats
from llfp.terms.rewriting import substitute
from llfp.terms.term import Symbol, apply, constant, variable, variables

both_solvers = pytest.mark.parametrize("z3", [False, True], ids=["bitwuzla", "z3"])


def solve(formula, z3):
    return smt.solve(lower([formula])[0], clock.now() + 120, z3=z3)


def check_rows(table, expression, z3):
    """With the inputs of a row, the solver allows the row's value and no other."""
    for row in range(table.size):
        given = bits.all_(bits.equals(each, table.columns[each][row]) for each in variables([expression.term]))
        is_right = bits.equals(expression.term, expression.values[row])
        assert solve(given & ~is_right, z3) is None, (expression.text, row)
        assert solve(given & is_right, z3).holds(given), (expression.text, row)


@both_solvers
@pytest.mark.parametrize("f", IEEE_FORMATS, ids=str)
def test_arithmetic_has_its_meaning(f, z3):
    table = Table.sampled(Random(f"{f}{z3}"), 10, mode="mode", x=f, y=f, z=f)
    mode, x, y, z = table.inputs.values()
    for op, *operands in (("fadd", x, y), ("fmul", x, y), ("fdiv", x, y), ("fsqrt", x), ("fma", x, y, z)):
        check_rows(table, table.build(op, mode, *operands), z3)


@both_solvers
@pytest.mark.parametrize("f", [HALF, BFLOAT, FLOAT], ids=str)
def test_remainders_have_their_meaning(f, z3):
    table = Table.sampled(Random(6), 20, x=f, y=f)
    for mode in (NEAREST, TOWARD_ZERO):
        check_rows(table, table.build("frem", table.constant(floats.MODE_WIDTH, mode), *table.inputs.values()), z3)


@both_solvers
@pytest.mark.parametrize("formats", [(HALF, FLOAT), (BFLOAT, DOUBLE), (X87, QUAD)], ids=str)
def test_random_terms_have_their_meaning(formats, z3, seed=7):
    generator = Generator(Random(seed), formats, rows=2, without=["frem"])
    for sort in (*formats, 1, 5, 8) * 4:
        check_rows(generator.table, generator.fresh(sort, 3), z3)


@pytest.mark.parametrize("formats", [(HALF, FLOAT), (tiny(3, 3), tiny(4, 4))], ids=str)
def test_all_agree_on_whether_there_is_a_model(formats, seed=8):
    generator, answers = Generator(Random(seed), formats, modes=[NEAREST], without=["frem"]), []
    while len(answers) < 25:
        formula = generator.fresh(1, 3).term & generator.of(1, 2).term
        # Few enough free bits for the exact engine to try them all.
        free, fixed = variable(8, Symbol("free")), {}
        for each in variables([formula]):
            top = bits.extract(free, generator.random.randint(0, 8 - min(each.sort, 6)), min(each.sort, 6))
            rest = each.sort - top.sort
            fixed[each] = bits.concat(top, constant(rest, generator.random.getrandbits(rest))) if rest else top
        formula = substitute(formula, fixed)
        if formula.value is not None:
            continue
        exists = any(Table.exhaustive(free=8).column(formula))
        for model in (solve(formula, False), solve(formula, True), native.sweep(formula, clock.now() + 120)):
            assert model.holds(formula) if exists else model is None, formula
        answers.append(exists)
    assert set(answers) == {False, True}


@both_solvers
def test_uninterpreted_functions_are_functions(z3):
    x, y, f = variable(8, Symbol("x")), variable(8, Symbol("y")), Symbol("f")
    differ = ~bits.eq(apply(1, f, x), apply(1, f, y))
    assert solve(differ, z3).holds(differ)
    assert solve(differ & bits.eq(x, y), z3) is None


@both_solvers
@pytest.mark.parametrize("name", ["x", "result", "a b|"])
def test_a_variable_may_have_any_name(name, z3):
    x = floats.from_bits(HALF, variable(HALF.width, Symbol(name)))
    changes = ~bits.eq(floats.sqrt(floats.mode(NEAREST), x), x)
    assert solve(changes, z3).holds(changes)
