"""Addresses that differ by a constant, or that step alike, are spelled alike."""

from itertools import product

import pytest
from terms.expressions import Table

from llfp.engines.exact import Model
from llfp.terms import bits
from llfp.terms.term import Symbol, constant, variable

X, Y = (variable(6, Symbol(name)) for name in "xy")


def times(term, factor):
    return bits.mul(term, constant(term.sort, factor))


def ored(term, mask):
    return term | constant(term.sort, mask)


def signed(value):
    return (value + 32) % 64 - 32


@pytest.mark.parametrize(
    ("term", "same", "meaning"),
    [
        (ored(times(X, 4), 3), bits.plus(times(X, 4), 3), lambda x, y: 4 * x | 3),
        (ored(ored(times(X, 4), 1), 3), ored(times(X, 4), 3), lambda x, y: 4 * x | 3),
        (ored(times(X, 4), 5), None, lambda x, y: 4 * x | 5),
        (ored(bits.plus(times(X, 4), 5), 2), None, lambda x, y: 4 * x + 5 | 2),
        (bits.add(Y, times(bits.plus(X, 3), 4)), bits.plus(bits.add(Y, times(X, 4)), 12), lambda x, y: y + 4 * x + 12),
        (times(times(X, 6), 4), times(times(X, 4), 6), lambda x, y: 24 * x),
        (times(times(X, 3), 5), times(X, 15), lambda x, y: 15 * x),
        (times(bits.plus(X, 1), -6), bits.plus(times(X, -6), -6), lambda x, y: -6 * x - 6),
        (
            bits.resize(bits.plus(times(X, 4), 3), 9, signed=True),
            bits.plus(bits.resize(times(X, 4), 9, signed=True), 3),
            lambda x, y: signed(4 * x + 3),
        ),
        (bits.resize(bits.plus(times(X, 4), 4), 9, signed=True), None, lambda x, y: signed(4 * x + 4)),
        (bits.resize(bits.plus(times(X, 4), -1), 9), None, lambda x, y: (4 * x - 1) % 64),
    ],
)
def test_each_form_keeps_its_value(term, same, meaning):
    assert same is None or term is same
    for x, y in ((x, y) for x in range(64) for y in (0, 37)):
        assert Model({X: x, Y: y}).evaluate([term])[term] == meaning(x, y) % (1 << term.sort)


@pytest.mark.parametrize("width", [2, 3])
def test_each_chain_of_three_steps_keeps_its_value(width):
    """With every constant, on every input. Building an expression compares its normal form with its meaning."""
    table = Table.exhaustive(x=width, y=width)
    steps = [*product(("add", "mul", "or", "shl"), [table.constant(width, each) for each in range(1, 1 << width)])]
    steps += [("add", table.build("add", table.inputs["y"], table.constant(width, each))) for each in (0, 1, -1)]
    made = [table.inputs["x"]]
    for _ in range(3):
        made = {(found := table.build(op, each, other)).term: found for each in made for op, other in steps}.values()
    for each, extend in product(made, (False, True)):
        wide = bits.resize(each.term, width + 2, signed=extend)
        fill = [extend * (value >> width - 1) * 3 << width for value in each.values]
        assert table.column(wide) == [high | low for high, low in zip(fill, each.values, strict=True)], each.text
        assert table.column(ored(wide, 1)) == [value | 1 for value in table.column(wide)], each.text
