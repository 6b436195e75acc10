import math
import struct
from random import Random

import flint
import gmpy2
import pytest
from ieee.mpfr_oracle import MPFR_MODES, emulating, number, same
from ieee.samples import boundary_floats, some_float

from llfp.ieee import libm
from llfp.ieee.formats import DOUBLE, FINITE, HALF, IEEE_FORMATS
from llfp.ieee.rounding import DOWNWARD, NEAREST, NEAREST_AWAY, UPWARD

INF, NAN = math.inf, math.nan


def double(value):
    return int.from_bytes(struct.pack(">d", value))


@pytest.mark.parametrize("name", sorted(libm.ARITY.keys() - {"sinpi", "cospi"}))
def test_rounding_agrees_with_mpfr(name):
    random = Random(name)
    for f in IEEE_FORMATS:
        for x in random.sample(boundary_floats(f), 20) + [some_float(random, f) for _ in range(40)]:
            row = (x, some_float(random, f))[: libm.ARITY[name]]
            mode = random.choice(list(MPFR_MODES))
            expected = getattr(emulating(f, mode), name.replace("tgamma", "gamma"))(*(number(f, each) for each in row))
            expected = expected[0] if name == "lgamma" else expected
            assert same(f, libm.evaluate(name, f, *row, mode=mode), expected), (f, mode, row)


@pytest.mark.parametrize("f", IEEE_FORMATS, ids=str)
@pytest.mark.parametrize("name", ["sinpi", "cospi"])
def test_half_turns_agree_with_arb(name, f):
    random = Random(3)
    for x in [some_float(random, f) for _ in range(300)]:
        if not f.classify(x) & FINITE or (2 * gmpy2.mpq(number(f, x))).denominator == 1:
            continue
        with flint.ctx.workprec(600):
            argument = flint.arb(tuple(map(int, number(f, x).as_mantissa_exp())))
            m, e = map(int, (argument.sin_pi() if name == "sinpi" else argument.cos_pi()).mid().man_exp())
        expected = emulating(f, NEAREST).plus(gmpy2.mpfr(m * gmpy2.mpq(2) ** e, 700))
        assert same(f, libm.evaluate(name, f, x), expected), x


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("pow", (1, NAN), 1), ("pow", (NAN, -0.0), 1), ("pow", (-1, INF), 1), ("pow", (-0.0, -3), -INF),
        ("pow", (-8, 0.5), NAN), ("pow", (-0.5, 2**53 - 1), -0.0), ("hypot", (NAN, -INF), INF),
        ("atan2", (-0.0, -0.0), -math.pi), ("log", (-0.0,), -INF), ("log", (-1,), NAN), ("log1p", (-0.0,), -0.0),
        ("lgamma", (-INF,), INF), ("lgamma", (-2,), INF), ("lgamma", (1,), 0.0), ("tgamma", (-0.0,), -INF),
        ("tgamma", (-1,), NAN), ("tgamma", (5,), 24), ("exp", (1e300,), INF), ("exp", (-1e300,), 0.0),
        ("exp2", (-1074,), 5e-324), ("exp2", (-1075,), 0.0), ("cbrt", (-27,), -3), ("sin", (INF,), NAN),
        ("sinpi", (-0.0,), -0.0), ("sinpi", (1,), 0.0), ("sinpi", (-3,), -0.0), ("sinpi", (1.5,), -1),
        ("sinpi", (-0.5,), -1), ("sinpi", (1e300,), 0.0), ("sinpi", (INF,), NAN), ("cospi", (-0.5,), 0.0),
        ("cospi", (1.5,), 0.0), ("cospi", (3,), -1), ("cospi", (-1e300,), 1),
    ],
)  # fmt: skip
def test_special_cases_are_those_of_c(name, arguments, expected):
    assert libm.evaluate(name, DOUBLE, *map(double, arguments)) == double(expected)


def test_directed_modes_see_what_is_beyond_any_range():
    assert libm.evaluate("exp", DOUBLE, double(-1e300), mode=UPWARD) == 1
    assert libm.evaluate("exp", DOUBLE, double(1e300), mode=DOWNWARD) == DOUBLE.largest
    assert libm.evaluate("cospi", DOUBLE, 1, mode=DOWNWARD) == DOUBLE.one - 1
    assert libm.evaluate("exp2", DOUBLE, double(-1075), mode=NEAREST_AWAY) == 1


def test_a_signalling_nan_is_taken_as_quiet():
    assert libm.evaluate("pow", HALF, HALF.infinity | 1, 0) == HALF.one
    assert libm.evaluate("sin", HALF, HALF.sign_bit | HALF.infinity | 1) == HALF.nan


def test_an_unknown_function_is_refused():
    with pytest.raises(ValueError, match="no library function"):
        libm.evaluate("pow", HALF, 0)
