"""Whatever is concluded from facts is true at every point of a small space at which they hold."""

from random import Random

import pytest
from solver.integers import Space, holds_at, no_facts, value_at

from llfp.solver.points import Point
from llfp.solver.polynomials import (
    Substitution,
    at_least,
    atom_of,
    flag,
    floor,
    hard_atoms,
    is_zero,
    reduced,
    unknown,
    weakened,
    with_least_factors,
    within,
)
from llfp.terms.term import FALSE

seeded = pytest.mark.parametrize("seed", range(4))


def paths(seed, count):
    """Facts of each kind, with the places of the points that meet them. Those of other paths must not leak in."""
    random = Random(seed)
    for _ in range(count):
        space, facts = Space(random), no_facts()
        places = list(range(len(space.points)))
        for _ in range(random.randint(1, 3)):
            (condition, truths), (guard, guarded), kind = space.condition(), space.condition(0), random.randrange(4)
            (other := facts.copy()).branch(~condition)
            other.bounds(space.polynomial(1)[0])
            if kind == 0:
                facts.assume_where(guard, condition)
            elif kind == 1:
                facts = facts.under(condition)
            else:
                facts.branch(condition)
            places = [each for each in places if truths[each] or (kind == 0 and not guarded[each])]
        assert not (places and facts.is_contradictory)
        if places:
            yield space, facts, places


@seeded
def test_bounds_quotients_and_solutions_are_true(seed):
    for space, facts, places in paths(seed, 25):
        for depth in (0, 1, 2):
            p, values = space.polynomial(depth)
            (low, high), quotient, solved = facts.bounds(p), facts.quotient(p, 4, seldom_wraps=True), facts.solved(p)
            for each in places:
                assert low <= values[each] <= high
                assert value_at(space.points[each], quotient) == values[each] // 4
                assert value_at(space.points[each], solved) == values[each]


@seeded
def test_what_is_proved_is_true(seed):
    proved = 0
    for space, facts, places in paths(seed, 15):
        p, values = space.polynomial(2)
        least = min(values[each] for each in places)
        assert not facts.holds(at_least(p, least + 1)) and not facts.holds(FALSE)
        proved += facts.holds(at_least(p, least))
        condition, truths = space.condition()
        for simpler in (facts.simplified(condition), facts.decided(condition)):
            assert all(holds_at(space.points[each], simpler) == truths[each] for each in places)
        assert not facts.holds(condition) or all(truths[each] for each in places)
    assert proved >= 5


@seeded
def test_a_weakened_fact_follows_and_a_reduced_polynomial_is_congruent(seed):
    random = Random(seed)
    for _ in range(40):
        space = Space(random)
        (condition, truths), (p, values) = space.condition(3), space.polynomial()
        atoms = sorted(hard_atoms(condition), key=lambda each: each.rank)
        weaker, least = weakened(condition, frozenset(atoms[:1])), with_least_factors(reduced(p, 4), 4)
        for point, is_true, value in zip(space.points, truths, values, strict=True):
            assert holds_at(point, weaker) >= is_true and (value_at(point, least) - value) % 4 == 0


@seeded
def test_a_point_of_the_solver_meets_what_is_true_there(seed):
    random = Random(seed)
    for _ in range(40):
        space = Space(random)
        condition, truths = space.condition(3)
        assert [Point(dict(each), {}).meets([condition]) for each in space.points] == truths


def test_a_named_row_stays_a_function_of_its_factors():
    size = 1 << 64
    row, length, facts = unknown(0, size), unknown(-size, size), no_facts()
    start = (product := row * length) - floor(product + size // 2, size) * size
    facts.assume(within(start, -99, 99))
    facts.tidy([product])
    named = facts.solved(start)
    assert len(named.linear.items) == 1 and facts.bounds(named) == (-99, 99)
    later = Substitution({atom_of(row): row + 1})(named)
    for a, b in ((3, 5), (2, size // 2 + 1), (7, -size + 2)):
        point = {atom_of(row): a, atom_of(length): b}
        assert value_at(point, facts.solved(product)) == a * b
        assert value_at(point, later) == ((a + 1) * b + size // 2) % size - size // 2


def test_a_clause_gives_its_last_literal():
    a, b, c, facts = flag(), flag(), flag(), no_facts()
    facts.assume(~(a & b & c))
    assert facts.under(a).simplified(c) is c and facts.under(a & b).simplified(c) is FALSE


def test_a_vector_loop_stays_below_its_count():
    n, i, facts = unknown(0, 1 << 63), unknown(0, 1 << 200), no_facts()
    facts.assume(at_least(floor(n, 4) - i, 1))
    assert facts.holds(at_least(n - i * 4, 4))
    assert not facts.holds(at_least(n - i * 4, 5))


def test_the_rows_of_a_matrix_are_apart():
    width, row, later, column = (unknown(0, 1 << 31) for _ in range(4))
    facts = no_facts().under(at_least(later - row, 1))
    is_before = at_least(later * width - (row * width + column), 1)
    assert facts.under(at_least(width - column, 1)).holds(is_before)
    assert not facts.under(at_least(width - column)).holds(is_before)


def test_a_guarded_fact_holds_only_under_its_guard():
    x, y, facts = unknown(-9, 9), unknown(-9, 9), no_facts()
    facts.assume_where(is_zero(x), within(y, 1, 2))
    assert facts.under(is_zero(x)).bounds(y) == (1, 2)
    assert not facts.holds(within(y, 1, 2))


def test_a_query_leaves_no_limit_on_other_solvers():
    import z3

    names = "rlimit", "timeout", "smt.arith.solver", "smt.relevancy"
    z3.reset_params()
    before, x = list(map(z3.get_param, names)), unknown(0, 9)
    assert no_facts().solver.is_impossible([at_least(x, 5), ~at_least(x, 3)])
    assert list(map(z3.get_param, names)) == before
