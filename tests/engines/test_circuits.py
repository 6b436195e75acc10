"""Each circuit against the operation's meaning, with no normalisation of floats between them."""

from itertools import product
from math import prod
from random import Random

import pytest
from ieee.samples import boundary_floats, some_float, some_integer, tiny

from llfp.engines.circuits import circuit, remainder
from llfp.engines.exact import evaluate_columns
from llfp.ieee.arithmetic import convert
from llfp.ieee.formats import IEEE_FORMATS, NAN, QUAD, wider
from llfp.ieee.rounding import MODES, NEAREST, TOWARD_ZERO
from llfp.terms import floats
from llfp.terms.operations import EXPONENT_WIDTH, meaning
from llfp.terms.term import Symbol, constant, intern, variable, walk

SMALL = [tiny(2, 2), tiny(2, 5), tiny(3, 3), tiny(3, 5), tiny(5, 2)]
REAL = [*IEEE_FORMATS, wider(QUAD)]
every_format = pytest.mark.parametrize("f", SMALL + REAL, ids=str)


def floats_of(f, count=150):
    """Bit patterns, with NaNs of both signs and kinds."""
    if f.width <= 8:
        return range(1 << f.width)
    random = Random(f.name)
    nans = [f.infinity | 1, (1 << f.width) - 1]
    return [*nans, *boundary_floats(f), *(some_float(random, f) for _ in range(count))]


def integers_of(width):
    random = Random(width)
    return range(1 << width) if width <= 8 else [1 << width - 1, *(some_integer(random, width) for _ in range(150))]


def check(op, sort, *operands, data=None, most=4000, build=circuit):
    """An operand is a sort and its values; if there is only one, the circuit sees a constant."""
    sorts, ranges = zip(*operands, strict=True)
    if prod(map(len, ranges)) <= most or all(isinstance(each, range) for each in ranges):
        rows = list(product(*ranges))
    else:
        random = Random(0)
        rows = [[random.choice(each) for each in ranges] for _ in range(most)]
    args, lowered, columns, canonical = [], [], {}, []
    for place, (each, column) in enumerate(zip(sorts, zip(*rows, strict=True), strict=True)):
        is_float = not isinstance(each, int)
        width = each.width if is_float else each
        bits = variable(width, Symbol(f"v{place}")) if len(ranges[place]) > 1 else constant(width, column[0])
        args.append(floats.from_bits(each, bits) if is_float else bits)
        lowered.append(bits)
        columns[bits] = column
        canonical.append([each.nan if is_float and each.is_nan(x) else x for x in column])
    built = build(intern(op, sort, tuple(args), data), lowered)
    assert built.sort == (sort if isinstance(sort, int) else sort.width)
    found = evaluate_columns(walk([built]), len(rows), columns.get, None)[built]
    expected = map(meaning(op, sort, sorts, data), *canonical)
    for row, got, wanted in zip(rows, found, expected, strict=True):
        assert got == wanted or (not isinstance(sort, int) and sort.is_nan(got) and wanted == sort.nan), (op, sort, row)


MODE = (floats.MODE_WIDTH, MODES)


def test_mirror():
    check("mirror", floats.MODE_WIDTH, MODE)


@every_format
def test_signs_and_bits(f):
    x = (f, floats_of(f))
    check("fneg", f, x)
    check("fabs", f, x)
    check("flip_zero", f, (1, range(2)), x)
    check("to_bits", f.width, x)
    check("from_bits", f, (f.width, floats_of(f)))
    check("exponent", EXPONENT_WIDTH, x)


@pytest.mark.parametrize("f", [tiny(2, 3), QUAD], ids=str)
def test_every_class_mask(f):
    for mask, nan in product(range(0, 1024, 4), (0, NAN)):
        check("class", 1, (f, floats_of(f, 0)), data=mask | nan)


@pytest.mark.parametrize("f", [tiny(2, 2), tiny(3, 3), *REAL], ids=str)
@pytest.mark.parametrize("op", ["flt", "feq", "eq"])
def test_comparisons(op, f):
    check(op, 1, (f, floats_of(f, 0)), (f, floats_of(f, 0)))


@every_format
def test_rounding_to_integers(f):
    check("fround", f, MODE, (f, floats_of(f)))


@every_format
@pytest.mark.parametrize("mode", [NEAREST, TOWARD_ZERO])
def test_remainders(f, mode):
    def build(term, args):
        return remainder(f, *args[1:], nearest=mode == NEAREST)

    check("frem", f, (floats.MODE_WIDTH, [mode]), (f, floats_of(f)), (f, floats_of(f)), most=1500, build=build)


@every_format
def test_conversions(f):
    for to in SMALL if f in SMALL else REAL:
        values = floats_of(f, 60)
        if f in REAL and f.precision > to.precision:
            # The ties of `to`, and their neighbours.
            ends = [convert(to, f, NEAREST, x) for x in boundary_floats(to) if x < to.infinity]
            tie = 1 << f.precision - to.precision - 1
            values += [x + tie + step for x in ends for step in (-1, 0, 1)] + [convert(to, f, NEAREST, 1, -1)]
        if to is not f:
            check("convert", to, MODE, (f, values))


@every_format
def test_scaling(f):
    reach = f.max_exponent - f.least_exponent
    amounts = [0, 1, -1, 2, -f.precision, f.max_exponent, reach, reach + 1, -reach - 1, -reach - 2, -reach - 3, 1 << 31]
    check("scale", f, MODE, (f, floats_of(f)), (32, [each % (1 << 32) for each in amounts]), most=2000)
    for amount in (1, -1, -reach):
        check("scale", f, MODE, (f, floats_of(f, 30)), (32, [amount % (1 << 32)]))
    for width in (1, 3, 128):
        check("scale", f, MODE, (f, list(floats_of(f))), (width, integers_of(width)), most=400)


@every_format
def test_conversions_of_integers(f):
    for width in (1, 2, 3, 8, f.precision, f.precision + 1, f.precision + 2, 32, 64, 129, 1100):
        check("from_int", f, MODE, (width, integers_of(width)), most=300)
        limit = convert(f, f, NEAREST, f.one, width - 1)
        edges = [limit + step | sign for step in (-1, 0, 1) for sign in (0, f.sign_bit)]
        check("to_int", width, (f, [*floats_of(f, 60), *edges]))
