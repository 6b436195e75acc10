"""Addresses that differ by a constant, or that step alike, are spelled alike."""

import pytest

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
