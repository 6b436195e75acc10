"""The shortcuts that keep long sums and their addresses away from the solver."""

from functools import reduce

from case import case, table, twins

from llfp.ieee.formats import FLOAT
from llfp.ieee.rounding import NEAREST
from llfp.solver.ladder import Ladder
from llfp.terms import bits, floats
from llfp.terms.term import Symbol, variable

NUMBERS = [floats.from_bits(FLOAT, variable(32, Symbol(f"x{place}", format=FLOAT))) for place in range(32)]
A, B, C = (variable(32, Symbol(name)) for name in "abc")


def total(numbers):
    return reduce(lambda a, b: floats.add(floats.mode(NEAREST), a, b), numbers)


def test_two_orders_of_a_long_sum_are_told_apart_by_sampling():
    forwards, backwards, ladder = total(NUMBERS), total(NUMBERS[::-1]), Ladder.within(10)
    differ = floats.is_finite(forwards) & floats.is_finite(backwards) & ~bits.eq(forwards, backwards)
    assert ladder.satisfy(differ).holds(differ) and ladder.method == "sampling"


def test_a_formula_is_refuted_by_its_part_without_arithmetic_only_if_that_has_no_model():
    is_finite, ascend = floats.is_finite(total(NUMBERS[:14])), bits.ult(A, B) & bits.ult(B, C)
    assert Ladder.within(10).satisfy(is_finite & ascend & bits.ult(C, A)) is None
    rare = is_finite & ascend & bits.equals(bits.add(A, C), 0x12345679) & bits.equals(A ^ B, 0x1F3)
    assert Ladder.within(10).satisfy(rare).holds(rare)


def reduced(flags, start):
    return f"%r = call {flags} float @llvm.vector.reduce.fadd(float {start}, <2 x float> %v)"


def added(flags):
    lanes = "%a = extractelement <2 x float> %v, i32 0; %b = extractelement <2 x float> %v, i32 1"
    return f"{lanes}; %r = fadd {flags} float %a, %b"


SUM = "float (<2 x float> %v)"
test_a_neutral_start = table(
    twins("exact", SUM, added(""), correct=reduced("", "-0.0"), incorrect=reduced("", "0.0")),
    twins("nsz", SUM, added("nsz"), correct=reduced("nsz", "0.0"), incorrect=reduced("nsz", "1.0")),
    twins("back", SUM, reduced("", "0.0"), incorrect=added("")),
)

test_a_neutral_start_changes_no_outcome = table(
    *(
        case(
            f"define half @f(half %a, half %b) {{ "
            f"«%s = {name} {flags} half {start}, %a; %r = {name} {flags} half %s, %b|"
            f"%u = insertelement <2 x half> poison, half %a, i32 0; %v = insertelement <2 x half> %u, half %b, i32 1; "
            f"%r = call {flags} half @llvm.vector.reduce.{name}.v2f16(half {start}, <2 x half> %v)»; ret half %r }}",
            "correct",
            back="correct",
            name=f"{name} {flags} {start}",
        )
        for name, start in (("fadd", "-0.0"), ("fadd", "0.0"), ("fmul", "1.0"))
        for flags in ("", "nsz", "nnan ninf")
    ),
    ways=("whole",),
)
