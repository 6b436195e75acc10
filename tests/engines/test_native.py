import ctypes
import platform
import subprocess
import sys
from itertools import product
from math import inf
from random import Random

import pytest
from engines import native_rows
from ieee.samples import tiny
from terms.expressions import Generator, Table

from llfp import clock
from llfp.engines import native
from llfp.engines.circuits import lower
from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF, QUAD, X87
from llfp.ieee.rounding import MODES, NEAREST, TOWARD_ZERO, UPWARD
from llfp.terms import bits, floats
from llfp.terms.term import FALSE, TRUE, Symbol, apply, constant, variable

RNE = floats.mode(NEAREST)


def a_float(f, name="x"):
    return floats.from_bits(f, variable(f.width, Symbol(name)))


def check(table, expressions):
    inputs = {term: column for term, column in table.columns.items() if term.op == "var"}
    rows = [{term: column[row] for term, column in inputs.items()} for row in range(table.size)]
    for expression, found in zip(
        expressions, native_rows.evaluate([each.term for each in expressions], rows), strict=True
    ):
        assert found == expression.values, expression.text


@pytest.mark.parametrize("width", [1, 2, 7, 31, 32, 33, 64, 80, 128])
def test_integer_operations(width):
    table = Table.sampled(Random(width), 600, a=width, b=width, n=min(width, 8), c=1)
    build = table.build
    a, b, n, c = table.inputs.values()
    binary = ["and", "or", "xor", "add", "sub", "mul", "eq", "ult", "slt"]
    binary += ["udiv", "urem", "sdiv", "srem"] if width <= 64 else []
    amounts = [b, build("concat", table.constant(width - 8, 0), n)] if 8 < width <= 64 else [b]
    expressions = [build(op, a, b) for op in binary] + [build("not", a), build("ite", c, a, b)]
    expressions += [build(op, a, amount) for op, amount in product(("shl", "lshr", "ashr"), amounts)]
    expressions += [build("extract", a, sort=(width + 1) // 2, data=width // 3)]
    if width < 128:
        expressions += [build("concat", a, c), build("concat", c, a), build("sext", a, sort=min(128, 2 * width))]
    check(table, expressions)


def test_the_quotient_that_overflows_does_not_trap():
    table = Table({"a": 32, "b": 32}, [(1 << 31, (1 << 32) - 1), (1 << 31, 0)])
    check(table, [table.build(op, *table.inputs.values()) for op in ("sdiv", "srem")])


@pytest.mark.parametrize("f", [HALF, BFLOAT, FLOAT, DOUBLE, tiny(3, 3)], ids=str)
def test_float_operations(f):
    table = Table.sampled(Random(1), 3000, x=f, y=f, z=f, i=32, j=64, k=1)
    build = table.build
    x, y, z, *integers = table.inputs.values()
    modes = [table.constant(floats.MODE_WIDTH, each) for each in MODES]
    nearest = modes[NEAREST]
    product_ = build("fmul", nearest, x, y)
    expressions = [product_, build("fadd", nearest, product_, z), build("fdiv", nearest, x, y)]
    expressions += [build("fsqrt", nearest, x), build("flt", x, y), build("feq", x, y)]
    expressions += [build("fround", mode, x) for mode in modes]
    expressions += [build("convert", nearest, x, sort=to) for to in (HALF, FLOAT, DOUBLE)]
    expressions += [build("from_int", nearest, each, sort=f) for each in integers]
    expressions += [build("scale", nearest, x, table.constant(32, n)) for n in (-3, f.max_exponent, f.least_exponent)]
    if f is not BFLOAT:
        expressions += [build("fma", nearest, x, y, each) for each in (z, build("fneg", product_))]
    if f is not DOUBLE:
        expressions += [build("frem", modes[TOWARD_ZERO], x, y)]
    check(table, expressions)


@pytest.mark.parametrize("host", [FLOAT, DOUBLE], ids=str)
@pytest.mark.parametrize("f", [HALF, BFLOAT, tiny(2, 2), tiny(7, 9)], ids=str)
def test_conversions_at_every_value_and_tie(f, host):
    x, n = a_float(f), variable(f.width + 5, Symbol("n"))
    wide = floats.convert(RNE, x, host)
    # Each value of `f` and each half or quarter of its last place, a little off either way or not at all.
    finer = floats.from_bits(tiny(f.exponent_bits, f.precision + 2), bits.extract(n, 3, f.width + 2))
    offset = bits.resize(bits.extract(n, 0, 3), host.width, signed=True)
    near = floats.from_bits(host, bits.add(floats.to_bits(floats.convert(RNE, finer, host)), offset))
    for result in (wide, floats.convert(RNE, near, f)):
        quick = floats.to_bits(result)
        assert native.sweep(~bits.eq(quick, *lower([quick])), inf) is None


@pytest.mark.parametrize("formats", [(HALF, FLOAT), (FLOAT, DOUBLE), (HALF, DOUBLE)], ids=str)
def test_random_terms(formats):
    generator = Generator(Random(4), formats, modes=[NEAREST], without=["frem"])
    for _ in range(4):
        check(generator.table, [generator.fresh(sort, 3) for sort in (*formats, 1, 1, 8) * 2])


@pytest.mark.parametrize("widths", [(1,), (3,), (1, 1, 1, 1, 1), (2, 9, 1), (16, 11)])
def test_a_sweep_finds_the_only_input(widths):
    random = Random(5)
    inputs = [variable(width, Symbol(f"v{place}")) for place, width in enumerate(widths)]
    for pick in (lambda width: 0, lambda width: (1 << width) - 1, random.getrandbits):
        wanted = {each: pick(each.sort) for each in inputs}
        assert native.sweep(bits.all_(bits.equals(*pair) for pair in wanted.items()), inf).values == wanted


def test_a_sweep_reaches_the_top_of_a_wide_variable():
    n = variable(native.MAX_INPUT_BITS, Symbol("n"))
    assert native.sweep(bits.equals(bits.extract(n, 20, n.sort - 20), -1), inf).values[n] >> 20 == 0xFFFF


def test_constant_formulas():
    assert native.sweep(FALSE, inf) is None
    assert native.sweep(TRUE, inf).values == {}


def test_a_sweep_proves_and_refutes():
    x = a_float(HALF)
    root = floats.sqrt(RNE, floats.multiply(RNE, x, x))
    differs = ~bits.eq(root, floats.abs_(x))
    moderate = floats.less(floats.number(HALF, 1, -7), x) & floats.less(x, floats.number(HALF, 255))
    for prepare in (lambda term: term, lambda term: lower([term])[0]):
        assert native.sweep(prepare(differs), inf).holds(differs)
        assert native.sweep(prepare(differs & moderate), inf) is None


def test_the_deadline_holds():
    n = variable(36, Symbol("n"))
    with pytest.raises(TimeoutError):
        native.sweep(bits.equals(bits.mul(n, n), 2), clock.now() + 0.1)


def test_what_cannot_be_swept_is_refused():
    x, b, n = a_float(FLOAT), a_float(BFLOAT), variable(8, Symbol("n"))
    wide = floats.convert(RNE, x, X87)
    results = [
        floats.sqrt(floats.mode(UPWARD), x),
        floats.sqrt(variable(floats.MODE_WIDTH, Symbol("mode")), x),
        floats.sqrt(RNE, wide),
        floats.fma(RNE, b, b, b),
        floats.remainder(RNE, x, floats.number(FLOAT, 3)),
        floats.library("sin", x),
        floats.from_bits(FLOAT, apply(32, Symbol("f"), n)),
        floats.from_int(RNE, bits.mul(*[bits.resize(n, 200)] * 2), FLOAT),
        floats.from_int(RNE, bits.divide("udiv", constant(128, -1), bits.resize(n, 128)), FLOAT),
        a_float(QUAD),
    ]
    for result in results:
        formula = floats.less(result, floats.number(result.sort, 3))
        assert not native.can_sweep(formula), formula
        with pytest.raises(native.CannotSweep):
            native.sweep(formula, inf)


@pytest.mark.skipif((platform.machine(), sys.platform) != ("x86_64", "linux"), reason="sets MXCSR through fenv_t")
@pytest.mark.parametrize("control", [0x8000, 0x40, 0x2000, 0x4000, 0x6000], ids=["ftz", "daz", "down", "up", "zero"])
def test_a_changed_control_register_is_refused(control):
    formula = floats.less(a_float(HALF), floats.number(HALF, 3))
    assert native.can_sweep(formula)
    libm, saved = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()
    libm.fegetenv(saved)
    libm.fesetenv((ctypes.c_uint32 * 8)(*saved[:7], saved[7] | control))
    try:
        assert not native.can_sweep(formula)
        with pytest.raises(native.CannotSweep, match="processor"):
            native.sweep(formula, inf)
    finally:
        libm.fesetenv(saved)


def test_asking_does_not_import_llvm():
    script = "import sys; from llfp.engines import native; from llfp.terms.term import TRUE; native.can_sweep(TRUE)"
    subprocess.run([sys.executable, "-c", f"{script}; assert 'llvmlite' not in sys.modules"], check=True)
