import pickle
from itertools import product
from random import Random

import gmpy2
import pytest
import softfloatpy as softfloat
from ieee.mpfr_oracle import MPFR_MODES, emulating, number, same
from ieee.samples import all_floats, boundary_floats, some_float, some_integer, tiny

from llfp.ieee import arithmetic
from llfp.ieee.formats import DOUBLE, FINITE, FLOAT, HALF, IEEE_FORMATS, QUAD, X87, mirrored, wider
from llfp.ieee.rounding import DOWNWARD, MODES, NEAREST, NEAREST_AWAY, TOWARD_ZERO, UPWARD

SOFT_TYPES = {HALF: softfloat.Float16, FLOAT: softfloat.Float32, DOUBLE: softfloat.Float64, QUAD: softfloat.Float128}
SOFT_MODES = {
    TOWARD_ZERO: softfloat.RoundingMode.MIN_MAG,
    NEAREST: softfloat.RoundingMode.NEAR_EVEN,
    UPWARD: softfloat.RoundingMode.MAX,
    DOWNWARD: softfloat.RoundingMode.MIN,
    NEAREST_AWAY: softfloat.RoundingMode.NEAR_MAX_MAG,
}
# Ours, SoftFloat's name, MPFR's name and the number of operands.
ROUNDED = [
    (arithmetic.add, "add", "add", 2),
    (arithmetic.multiply, "mul", "mul", 2),
    (arithmetic.divide, "div", "div", 2),
    (arithmetic.fused_multiply_add, "mul_add", "fma", 3),
    (arithmetic.square_root, "sqrt", "sqrt", 1),
]
MPFR_FORMATS = [*IEEE_FORMATS, wider(QUAD), tiny(2, 3), tiny(3, 3)]


def operands(f, count):
    random = Random(f"{f}{count}")
    values = all_floats(f) if f.width <= 6 else boundary_floats(f)
    rows = list(product(values, repeat=min(count, 2)))
    rows = random.sample(rows, min(len(rows), 600))
    for _ in range(600):
        x = some_float(random, f)
        rows.append((x, some_float(random, f, x))[:count])
    if count == 3:
        products = [arithmetic.negate(f, arithmetic.multiply(f, NEAREST, *row)) for row in rows]
        rows = [(*r, random.choice((p, some_float(random, f, p)))) for r, p in zip(rows, products, strict=True)]
    return rows


def soft(f, bits):
    return SOFT_TYPES[f].from_bytes(bits.to_bytes(f.width // 8))


def bits_of(f, value):
    return f.nan if value.is_nan() else int.from_bytes(value.to_bytes())


@pytest.fixture(params=MODES)
def soft_mode(request):
    before = softfloat.get_rounding_mode()
    softfloat.set_rounding_mode(SOFT_MODES[request.param])
    yield request.param
    softfloat.set_rounding_mode(before)


@pytest.mark.parametrize("f", SOFT_TYPES, ids=str)
def test_rounded_operations_agree_with_softfloat(f, soft_mode):
    for ours, name, _, count in ROUNDED:
        theirs = getattr(softfloat, f"f{f.width}_{name}")
        for row in operands(f, count):
            assert ours(f, soft_mode, *row) == bits_of(f, theirs(*(soft(f, each) for each in row))), (name, row)


@pytest.mark.parametrize("f", SOFT_TYPES, ids=str)
def test_conversions_agree_with_softfloat(f, soft_mode):
    random = Random(1)
    for (x,) in operands(f, 1):
        whole = soft(f, x).round_to_int(SOFT_MODES[soft_mode])
        assert arithmetic.round_to_integral(f, soft_mode, x) == bits_of(f, whole)
        for to in SOFT_TYPES.keys() - {f}:
            converted = getattr(softfloat, f"f{f.width}_to_f{to.width}")(soft(f, x))
            assert arithmetic.convert(f, to, soft_mode, x) == bits_of(to, converted)
        n = some_integer(random, 64) - (1 << 63) >> random.randrange(64)
        converted = getattr(softfloat, f"i64_to_f{f.width}")(softfloat.Int64.from_int(n))
        assert arithmetic.from_integer(f, soft_mode, n) == bits_of(f, converted)


@pytest.mark.parametrize("f", MPFR_FORMATS, ids=str)
def test_rounded_operations_agree_with_mpfr(f):
    for ours, _, name, count in ROUNDED:
        for row in operands(f, count):
            numbers = [number(f, each) for each in row]
            for mode in MPFR_MODES:
                assert same(f, ours(f, mode, *row), getattr(emulating(f, mode), name)(*numbers)), (name, mode, row)


@pytest.mark.parametrize("f", MPFR_FORMATS, ids=str)
def test_exact_operations_agree_with_mpfr(f):
    context = emulating(f, NEAREST)
    for x, y in operands(f, 2):
        a, b = number(f, x), number(f, y)
        assert same(f, arithmetic.remainder(f, TOWARD_ZERO, x, y), context.fmod(a, b))
        assert same(f, arithmetic.remainder(f, NEAREST, x, y), context.remainder(a, b))
        assert (arithmetic.less(f, x, y), arithmetic.equal(f, x, y)) == (a < b, a == b)
        assert f.classify(arithmetic.negate(f, x)) == mirrored(f.classify(x))
        if f.classify(x) & FINITE:
            assert arithmetic.truncate(f, x) == gmpy2.t_div(*a.as_integer_ratio())
        if (n := arithmetic.power_of_two(f, x)) is not None:
            assert abs(gmpy2.mpq(a)) == gmpy2.mpq(2) ** n


@pytest.mark.parametrize("f", MPFR_FORMATS, ids=str)
@pytest.mark.parametrize("mode", MPFR_MODES)
def test_conversions_agree_with_mpfr(f, mode):
    random, context = Random(2), emulating(f, mode)
    for _ in range(500):
        source = random.choice(MPFR_FORMATS)
        x, scale = some_float(random, source), random.choice((0, random.randint(-9, 9), f.least_exponent))
        exact = gmpy2.context(precision=200).mul(number(source, x), gmpy2.mpq(2) ** scale)
        assert same(f, arithmetic.convert(source, f, mode, x, scale), context.plus(exact))
        n = random.choice((1, -1)) * some_integer(random, 130)
        assert same(f, arithmetic.from_integer(f, mode, n), context.plus(gmpy2.mpfr(n, 200)))
        y = some_float(random, f)
        whole = gmpy2.context(precision=200, round=MPFR_MODES[mode]).rint(number(f, y))
        assert same(f, arithmetic.round_to_integral(f, mode, y), context.plus(whole))


def test_x87_stores_its_integer_bit():
    stored = {0: 0, 1: 1, X87.one: 0x3FFF8000000000000000, X87.infinity: 0x7FFF8000000000000000}
    stored[X87.sign_bit | X87.nan] = 0xFFFFC000000000000000
    for bits, encoding in stored.items():
        assert (X87.to_stored(bits), X87.from_stored(encoding)) == (encoding, bits)


def test_formats_keep_their_identity_across_processes():
    for f in (*IEEE_FORMATS, wider(QUAD), wider(X87)):
        assert pickle.loads(pickle.dumps(f)) is f
