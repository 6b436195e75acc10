"""The narrowing of arithmetic, on all operands, in the least formats for which it is claimed."""

from itertools import product

import pytest
from ieee.samples import all_floats, tiny

from llfp.ieee.arithmetic import convert
from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF, QUAD, X87
from llfp.ieee.rounding import MODES, NEAREST, NEAREST_AWAY
from llfp.terms import floats
from llfp.terms.operations import meaning
from llfp.terms.term import Symbol, variable

BUILD = {"fadd": floats.add, "fmul": floats.multiply, "fdiv": floats.divide, "fsqrt": floats.sqrt, "fma": floats.fma}
COUNT = {"fadd": 2, "fmul": 2, "fdiv": 2, "fsqrt": 1, "fma": 3}


def narrows(op, origins, wide, f):
    mode = variable(floats.MODE_WIDTH, Symbol("mode"))
    inputs = [floats.from_bits(each, variable(each.width, Symbol(f"x{n}"))) for n, each in enumerate(origins)]
    twice = floats.convert(mode, BUILD[op](mode, *(floats.convert(mode, x, wide) for x in inputs)), f)
    return twice is BUILD[op](mode, *(floats.convert(mode, x, f) for x in inputs))


def least_formats(op, origins, f):
    """For each range, the format of least precision that the rule accepts."""
    for exponent_bits in range(f.exponent_bits, f.exponent_bits + 3):
        candidates = (tiny(exponent_bits, precision) for precision in range(f.precision + 1, 99))
        yield next(wide for wide in candidates if narrows(op, origins, wide, f))


def difference(op, origins, wide, f, modes):
    once, twice = meaning(op, f, ()), meaning(op, wide, ())
    columns = []
    for place, origin in enumerate(origins):
        # Only the last operand of a sum needs both signs.
        signed = place == len(origins) - 1 and op in ("fadd", "fma")
        values = [x for x in all_floats(origin) if signed or x < origin.sign_bit]
        columns.append([(convert(origin, f, NEAREST, x), convert(origin, wide, NEAREST, x)) for x in values])
    for row in product(*columns):
        narrow, widened = zip(*row, strict=True)
        for mode in modes:
            if once(mode, *narrow) != convert(wide, f, mode, twice(mode, *widened)):
                return mode, narrow
    return None


@pytest.mark.parametrize(
    ("op", "origins"),
    [(op, [tiny(*f)] * 2) for op in ("fadd", "fmul", "fdiv") for f in ((2, 2), (3, 3), (4, 2), (2, 5), (3, 4))]
    + [
        ("fmul", [tiny(4, 5)] * 2),
        ("fmul", [tiny(4, 5), tiny(4, 2)]),
        ("fmul", [tiny(3, 5), tiny(2, 2)]),
        ("fmul", [tiny(3, 4), tiny(3, 3)]),
    ]
    + [("fsqrt", [tiny(e, p)]) for e in (2, 3, 4) for p in (2, 3, 5, 8)]
    + [("fma", [tiny(*f)] * 3) for f in ((2, 2), (2, 3), (3, 2))],
    ids=str,
)
def test_narrowing_is_right_at_the_edge_of_its_condition(op, origins):
    f = origins[0]
    for wide in least_formats(op, origins, f):
        assert difference(op, origins, wide, f, MODES if f.width <= 6 else (NEAREST, NEAREST_AWAY)) is None, wide


def test_a_product_that_underflows_in_the_wide_format_is_not_narrowed():
    f, wide = tiny(4, 5), tiny(4, 12)
    assert difference("fmul", [f, f], wide, f, [NEAREST, NEAREST_AWAY])
    assert not narrows("fmul", [f, f], wide, f)


@pytest.mark.parametrize("op", ["fadd", "fmul", "fdiv", "fsqrt"])
def test_the_usual_promotions_are_narrowed(op):
    for f, wide in ((HALF, FLOAT), (BFLOAT, FLOAT), (BFLOAT, DOUBLE), (FLOAT, DOUBLE), (FLOAT, X87), (DOUBLE, QUAD)):
        assert narrows(op, [f] * COUNT[op], wide, f)
    assert not narrows(op, [DOUBLE] * COUNT[op], X87, DOUBLE)


def test_exact_products_and_half_fma_are_narrowed():
    assert narrows("fmul", [DOUBLE, HALF], X87, DOUBLE)
    assert narrows("fma", [HALF] * 3, DOUBLE, HALF)
    for f, wide in ((HALF, FLOAT), (BFLOAT, DOUBLE), (FLOAT, DOUBLE)):
        assert not narrows("fma", [f] * 3, wide, f)
