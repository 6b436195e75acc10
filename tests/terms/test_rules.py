"""Each rule on every input of a tiny format, with a symbolic rounding mode."""

from functools import partial
from itertools import product

import pytest
from ieee.samples import all_floats, tiny
from terms.expressions import Table

from llfp.ieee.formats import FLOAT, NAN
from llfp.ieee.rounding import MODES, NEAREST, TOWARD_ZERO
from llfp.terms import bits, floats
from llfp.terms.operations import signed
from llfp.terms.term import FALSE, TRUE, Symbol, variable

MASKS = [mask | nan for mask in range(0, 1024, 4) for nan in (0, NAN)]


def dressed(table, x, flip):
    """`x` under each wrapper that a rule looks through."""
    build = table.build
    absolute = build("fabs", x)
    return [x, build("fneg", x), absolute, build("fneg", absolute), build("flip_zero", flip, x)]


def constants(table, f):
    return [table.constant(f, each) for each in all_floats(f)]


def modes(table):
    return [table.inputs["mode"], *(table.constant(floats.MODE_WIDTH, each) for each in MODES)]


def test_binary_operations():
    f = tiny(2, 2)
    table = Table.exhaustive(mode="mode", x=f, y=f, flip=1)
    mode, x, y, flip = table.inputs.values()
    xs = dressed(table, x, flip)
    ys = [*dressed(table, y, flip), table.build("flip_zero", table.build("not", flip), y)]
    nearest, toward_zero = (table.constant(floats.MODE_WIDTH, each) for each in (NEAREST, TOWARD_ZERO))
    for a, b in product(xs, xs + ys):
        for op, rounding in product(("fadd", "fmul", "fdiv"), (mode, nearest)):
            table.build(op, rounding, a, b)
        table.build("frem", nearest, a, b)
        table.build("frem", toward_zero, a, b)
        for op in ("flt", "feq", "eq"):
            table.build(op, a, b)


@pytest.mark.parametrize("f", [tiny(2, 3), tiny(3, 2)], ids=str)
def test_operations_with_a_constant(f):
    table = Table.exhaustive(mode="mode", x=f, flip=1)
    mode, x, flip = table.inputs.values()
    for a, c in product(dressed(table, x, flip), constants(table, f)):
        for pair in ((a, c), (c, a)):
            for op in ("fadd", "fmul", "fdiv"):
                table.build(op, mode, *pair)
            for op in ("flt", "feq", "eq"):
                table.build(op, *pair)
            table.build("frem", table.constant(floats.MODE_WIDTH, NEAREST), *pair)


def test_fused_multiply_add():
    f = tiny(2, 2)
    table = Table.exhaustive(mode="mode", x=f, y=f, flip=1)
    mode, x, y, flip = table.inputs.values()
    xs, ys, fixed = dressed(table, x, flip), dressed(table, y, flip), constants(table, f)
    zeros = [table.constant(f, 0), table.constant(f, f.sign_bit)]
    for operands in (*product(xs, fixed, ys[::4]), *product(xs, xs + ys, zeros + ys[::4]), *product(xs, fixed, zeros)):
        table.build("fma", mode, *operands)
    for a, b in product(fixed, fixed):
        table.build("fma", mode, a, b, x)
    half, two = (table.constant(f, floats.number(f, 1, each).value) for each in (-1, 1))
    assert "fma" not in repr(table.build("fma", mode, half, two, x).term)


@pytest.mark.parametrize(("f", "wide"), [(tiny(2, 4), tiny(4, 4)), (tiny(3, 2), tiny(3, 6))], ids=str)
def test_unary_operations_and_widening(f, wide):
    table = Table.exhaustive(mode="mode", x=f, flip=1)
    build = table.build
    mode, x, flip = table.inputs.values()
    widened = build("convert", mode, x, sort=wide)
    for a, rounding in product(dressed(table, x, flip) + dressed(table, widened, flip), modes(table)):
        build("fsqrt", rounding, a)
        build("exponent", a)
        whole = build("fround", rounding, a)
        build("fround", mode, whole)
        for width in (1, 2, 4):
            build("to_int", whole, sort=width)
        for amount in (0, 1, -1, -4, 1 << 40):
            build("scale", rounding, a, table.constant(64, amount))
        for to in (f, wide, tiny(2, 2), tiny(5, 2)):
            build("convert", mode, build("convert", rounding, a, sort=to), sort=f)
    for mask, a in product(MASKS, (widened, *dressed(table, x, flip)[1::2], build("flip_zero", flip, x))):
        build("class", a, data=mask)
    for c, op in product(constants(table, wide)[::3], ("flt", "feq")):
        build(op, widened, c)
        build(op, c, widened)


@pytest.mark.parametrize("f", [tiny(2, 4), tiny(3, 2), tiny(3, 4), tiny(4, 3)], ids=str)
@pytest.mark.parametrize("width", range(1, 7))
def test_integers_as_floats(f, width):
    table = Table.exhaustive(mode="mode", n=width)
    build = table.build
    mode, n = table.inputs.values()
    unsigned = build("concat", table.constant(2, 0), n)
    for a in (n, unsigned, build("sext", n, sort=8), build("concat", table.constant(1, 1), n)):
        x = build("from_int", mode, a, sort=f)
        for rounding in modes(table):
            build("fround", rounding, x)
            build("convert", rounding, x, sort=tiny(2, 2))
            build("convert", rounding, x, sort=tiny(5, 7))
        for to in range(1, 9):
            build("to_int", x, sort=to)


@pytest.mark.parametrize("f", [tiny(2, 2), tiny(2, 3), tiny(3, 2)], ids=str)
def test_classes_of_results_from_each_pair_of_classes(f):
    members = {}
    for x in all_floats(f):
        members.setdefault(f.classify(x), []).append(x)
    for xs, ys in product(members.values(), repeat=2):
        table = Table({"mode": "mode", "x": 2, "y": 2}, list(product(MODES, range(4), range(4))))

        def one_of(values, index, table=table):
            chosen = table.constant(f, values[0])
            for place, value in enumerate((values[-1], values[len(values) // 2], values[1 % len(values)])):
                is_chosen = table.build("eq", index, table.constant(2, place))
                chosen = table.build("ite", is_chosen, table.constant(f, value), chosen)
            return chosen

        mode, i, j = table.inputs.values()
        x, y = one_of(xs, i), one_of(ys, j)
        for op in ("fadd", "fmul", "fdiv"):
            table.build(op, mode, x, y)
        table.build("frem", table.constant(floats.MODE_WIDTH, NEAREST), x, y)
        table.build("scale", mode, x, j)
        table.build("fsqrt", mode, x)
        table.build("fround", mode, x)
        for mask in (0x00F, 0x0F0, 0x3C0):
            table.build("class", x, data=mask)


def test_boolean_rules():
    f = tiny(2, 2)
    table = Table.exhaustive(a=1, b=1, x=f)
    build = table.build
    a, b, x = table.inputs.values()
    atoms = [a, b, build("not", a), *(build("class", x, data=mask) for mask in (NAN, 0x63, 0x3FC))]
    pairs = [build(op, *pair) for op in ("and", "or", "xor") for pair in product(atoms, repeat=2)]
    distinct = list({each.term: each for each in pairs + [build("not", each) for each in pairs]}.values())
    for p, q in product(distinct, repeat=2):
        for op in ("and", "or", "xor"):
            build(op, p, q)
        build("ite", p, q, a)
    for p, q in product(distinct, atoms):
        build("ite", p, build("ite", p, q, b), build("ite", p, a, q))
        table.check(build("or", build("not", p), q), bits.implies(p.term, q.term))


def test_long_junctions_stay_right():
    table = Table.exhaustive(n=6)
    n = table.inputs["n"]
    for op, dual in (("or", "and"), ("and", "or")):
        whole = table.constant(1, op == "and")
        for value in range(60):
            hit = table.build("eq", n, table.constant(6, value))
            hit = hit if op == "or" else table.build("not", hit)
            whole = table.build(op, whole, hit)
            table.build(dual, whole, hit)
            table.build(op, whole, table.build("not", whole))


def test_slices_and_offsets():
    table = Table.exhaustive(a=3, b=2)
    build, fixed = table.build, table.constant
    a, b = table.inputs.values()
    joined = build("concat", a, b)
    wholes = [joined, build("sext", b, sort=5), build("sext", build("sext", b, sort=3), sort=5)]
    wholes += [build("concat", fixed(2, 1), a), build("concat", fixed(1, 1), build("concat", fixed(1, 0), a))]
    wholes += [build("concat", a, fixed(2, 2)), build("ite", build("ult", a, fixed(3, 2)), fixed(5, 1), fixed(5, 9))]
    for op, c in product(("and", "or", "xor", "add", "sub", "mul"), (0, 1, 11, 31)):
        wholes += [once := build(op, joined, fixed(5, c)), build(op, once, fixed(5, 6))]
    for whole in wholes:
        for low, width in product(range(5), range(1, 6)):
            if low + width <= 5:
                build("extract", whole, sort=width, data=low)
        for op, other in product(("eq", "ult", "slt", "sub", "xor"), wholes + [fixed(5, c) for c in (0, 9, 31)]):
            build(op, whole, other)
        for op, amount in product(("shl", "lshr", "ashr"), range(7)):
            build(op, whole, fixed(5, amount))
    inner = build("mul", joined, joined)
    build("concat", build("extract", inner, sort=2, data=3), build("extract", inner, sort=2, data=1))


@pytest.mark.parametrize("width", [1, 2, 5, 7])
def test_derived_integer_operations(width):
    table = Table.exhaustive(n=width)
    n = table.inputs["n"]
    assert table.column(bits.leading_zeros(n.term, 4)) == [width - each.bit_length() for each in n.values]
    assert table.column(bits.clamp(n.term, -1, 0)) == [max(-1, min(0, signed(v, width))) % 2**width for v in n.values]
    assert table.column(bits.negate(n.term)) == [-each % (1 << width) for each in n.values]
    assert table.column(bits.join([n.term, TRUE, FALSE])) == [each | 1 << width for each in n.values]


def test_derived_float_operations():
    f = tiny(2, 3)
    table = Table.exhaustive(mode="mode", x=f, y=f, sign=1)
    build = table.build
    mode, x, y, sign = table.inputs.values()
    table.check(build("or", build("flt", x, y), build("feq", x, y)), floats.at_most(x.term, y.term))
    table.check(build("fadd", mode, x, build("fneg", y)), floats.subtract(mode.term, x.term, y.term))
    absolute = build("fabs", x)
    table.check(build("ite", sign, build("fneg", absolute), absolute), floats.with_sign(sign.term, x.term))
    build("library", x, y, data="pow")


def test_equivalent_spellings_become_one_term():
    x, y = (floats.from_bits(FLOAT, variable(32, Symbol(name))) for name in "xy")
    mode = variable(floats.MODE_WIDTH, Symbol("mode"))
    add, multiply, number = partial(floats.add, mode), partial(floats.multiply, mode), partial(floats.number, FLOAT)
    assert add(x, y) is add(y, x)
    assert multiply(floats.neg(x), floats.neg(y)) is multiply(y, x)
    assert floats.divide(mode, x, number(2)) is multiply(x, number(1, -1))
    assert add(x, x) is multiply(number(2), x)
    assert floats.fma(mode, x, number(1), y) is add(x, y)
    assert floats.fma(floats.mode(NEAREST), x, y, floats.neg(number(0))) is floats.multiply(floats.mode(NEAREST), x, y)
    assert floats.is_negative(floats.sqrt(mode, floats.abs_(x))) is FALSE
