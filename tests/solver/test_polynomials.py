"""The normal form of a polynomial has the value of what it was made from, at every point of a small space."""

from random import Random

import pytest
from solver.integers import Space, holds_at, value_at

from llfp.solver.polynomials import Substitution, at_least, atom_of, choose, floor, remainder, unknown

seeded = pytest.mark.parametrize("seed", range(4))


def spaces(seed):
    random = Random(seed)
    return (Space(random) for _ in range(40))


@seeded
def test_a_polynomial_keeps_its_values_within_its_limits(seed):
    for space in spaces(seed):
        p, values = space.polynomial()
        assert [value_at(point, p) for point in space.points] == values, p
        assert p.limits[0] <= min(values) and max(values) <= p.limits[1], p


@seeded
def test_a_condition_keeps_its_truth(seed):
    for space in spaces(seed):
        condition, truths = space.condition()
        assert [holds_at(point, condition) for point in space.points] == truths


@seeded
def test_a_substitution_gives_the_value_at_another_point(seed):
    for space in spaces(seed):
        (p, _), (condition, _), (other, values) = space.polynomial(), space.condition(), space.polynomial(1)
        atom = atom_of(space.random.choice(space.unknowns))
        substitute = Substitution({atom: other})
        new, new_condition = substitute(p), substitute.condition(condition)
        for point, value in zip(space.points, values, strict=True):
            if atom.low <= value <= atom.high:
                assert value_at(point, new) == value_at(point | {atom: value}, p)
                assert holds_at(point, new_condition) == holds_at(point | {atom: value}, condition)


def test_equal_polynomials_are_one_object():
    x, y = unknown(-100, 100), unknown(0, 100)
    assert (x + y) * (x - y) is x * x - y * y
    assert floor(x * 8 + y, 4) is x * 2 + floor(y, 4)
    assert floor(floor(x, 2), 4) is floor(x, 8)
    assert floor(x, 4) * 4 + remainder(x, 4) is x
    assert choose(at_least(x), y + 3, y) - y is choose(~at_least(x), x, x + 3) - x
    assert at_least(x * 2, 3) is ~at_least(-x, -1)
