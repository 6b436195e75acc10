"""Ranges of integers, and the rules that do exact float arithmetic on integers instead."""

from itertools import product
from random import Random

import pytest
from ieee.samples import all_floats, tiny
from terms.expressions import Generator, Table

from llfp.ieee.rounding import MODES, NEAREST
from llfp.terms import floats
from llfp.terms.operations import signed
from llfp.terms.ranges import signed_range


def test_ranges_contain_every_value():
    generator, narrowed = Generator(Random(0), (tiny(2, 2), tiny(3, 3))), 0
    for width in (2, 3, 5, 8) * 1000:
        built = generator.fresh(width, 3)
        least, most = signed_range(built.term)
        narrowed += 1 < most - least < (1 << width) - 1
        assert all(least <= signed(each, width) <= most for each in built.values), built.text
    assert narrowed > 100


@pytest.mark.parametrize("f", [tiny(3, 3), tiny(4, 2)], ids=str)
def test_arithmetic_on_converted_integers(f):
    table = Table.exhaustive(mode="mode", a=4, b=3)
    mode, a, b = table.inputs.values()
    integers = [a, b, table.build("and", a, table.constant(4, 3)), table.build("or", a, table.constant(4, 12))]
    converted = [table.build("from_int", mode, each, sort=f) for each in integers]
    operands = [*converted, *(table.build("fneg", each) for each in converted)]
    others = [*operands, *(table.constant(f, each) for each in all_floats(f)[::5])]
    modes, fired = [mode, *(table.constant(floats.MODE_WIDTH, each) for each in MODES)], set()
    for op, rounding, x, y in product(("fadd", "fmul"), modes, operands, others):
        if op not in repr(table.build(op, rounding, x, y).term) and y.term.value is None and x is not y:
            fired.add(op)
    assert fired == {"fadd", "fmul"}


def test_scalings_in_a_row():
    f = tiny(3, 3)
    table = Table.exhaustive(mode="mode", x=f, a=3, b=3)
    mode, x, a, b = table.inputs.values()
    amounts = [a, table.build("concat", table.constant(1, 0), b), *(table.constant(8, each) for each in (-2, 1, 3))]
    for m, n in product(amounts, repeat=2):
        twice = table.build("scale", mode, table.build("scale", mode, x, m), n)
        if min(signed_range(m.term)[0], signed_range(n.term)[0]) >= 0:
            assert twice.term.args[1] is x.term


def test_a_choice_between_widened_values_narrows():
    narrow, wide = tiny(2, 2), tiny(4, 6)
    table = Table.exhaustive(mode="mode", x=narrow, y=narrow, c=1)
    mode, x, y, c = table.inputs.values()
    wide_x, wide_y = (table.build("convert", mode, each, sort=wide) for each in (x, y))
    for other in (
        wide_y,
        table.build("flip_zero", c, wide_y),
        *(table.constant(wide, k) for k in all_floats(wide)[::16]),
    ):
        chosen = table.build("ite", c, wide_x, other)
        table.build("flt", chosen, wide_y)
        table.build("convert", mode, table.build("fadd", mode, chosen, wide_y), sort=narrow)
        table.build("convert", mode, chosen, sort=narrow)
    assert "convert" not in repr(table.build("convert", mode, table.build("ite", c, wide_x, wide_y), sort=narrow).term)


def test_a_fused_product_of_integers_with_a_zero_addend():
    f = tiny(4, 4)
    table = Table.exhaustive(mode="mode", a=3, b=3)
    mode, *integers = table.inputs.values()
    x, y = (table.build("from_int", mode, each, sort=f) for each in integers)
    modes = [mode, *(table.constant(floats.MODE_WIDTH, each) for each in MODES)]
    for rounding, factor, zero in product(modes, (x, table.build("fneg", x)), (0, f.sign_bit)):
        assert "fma" not in repr(table.build("fma", rounding, factor, y, table.constant(f, zero)).term)


def test_a_product_narrows_by_the_widest_arm_of_a_choice():
    least, narrow, wide = tiny(2, 2), tiny(3, 4), tiny(6, 6)
    table = Table.exhaustive(x=narrow, y=least, z=tiny(2, 3), c=1)
    nearest = table.constant(floats.MODE_WIDTH, NEAREST)
    x, y, z = (table.build("convert", nearest, table.inputs[name], sort=wide) for name in "xyz")
    for arms in ((x, y), (y, x)):
        chosen = table.build("ite", table.inputs["c"], *arms)
        twice = table.build("convert", nearest, table.build("fmul", nearest, chosen, z), sort=narrow)
        assert twice.term.op == "convert"


@pytest.mark.parametrize("wide", [tiny(3, 6), tiny(3, 7), tiny(4, 4), tiny(5, 4)], ids=str)
def test_a_scaling_narrows_where_the_wide_format_has_room(wide):
    narrow = tiny(3, 3)
    table = Table.exhaustive(mode="mode", x=narrow, n=6)
    mode, x, n = table.inputs.values()
    scaled = table.build("scale", mode, table.build("convert", mode, x, sort=wide), n)
    assert table.build("convert", mode, scaled, sort=narrow).term.op == ("convert" if wide is tiny(3, 6) else "scale")


@pytest.mark.parametrize("f", [tiny(2, 3), tiny(3, 2), tiny(3, 3), tiny(3, 4), tiny(4, 5), tiny(3, 9)], ids=str)
def test_a_number_added_to_itself_again_and_again(f):
    table = Table.exhaustive(x=f)
    nearest = table.constant(floats.MODE_WIDTH, NEAREST)
    for x in (table.inputs["x"], table.build("fneg", table.inputs["x"])):
        total = x
        for count in range(2, 9):
            total = table.build("fadd", nearest, total, x)
            assert "fadd" not in repr(total.term) or count > 5 or min(f.precision, f.max_exponent) < 3


def test_a_sum_equals_itself_in_any_order():
    table = Table.exhaustive(x=3, y=3, z=3)
    x, y, z = table.inputs.values()

    def total(first, *rest):
        return table.build("add", first, total(*rest)) if rest else first

    assert table.build("eq", total(x, y, z, x), total(z, x, x, y)).term.value == 1
    for other in (total(z, x, y), total(z, x, y, y), total(x, y, z, x, table.constant(3, 1))):
        assert table.build("eq", total(x, y, z, x), other).term.value != 1
