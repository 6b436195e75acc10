"""`conform` aims its inputs at a function's comparisons, constants and conversions."""

import pytest
from backend.planting import X86, breaks, wrapper

from llfp.backend.conformance.adapter import adapted
from llfp.backend.conformance.cases import cases_for
from llfp.backend.conformance.platforms import PLATFORMS
from llfp.ieee.arithmetic import convert, from_integer
from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, HALF
from llfp.ieee.rounding import NEAREST
from llfp.ir import parse


def function(name, parameters, body, result="i1"):
    lines = "".join(f"  {each.strip()}\n" for each in body.split(";"))
    return f"define {result} @{name}({parameters}) {{\n{lines}  ret {result} %r\n}}\n"


BY_SEARCH = {
    "plain": ("float %x", "%r = fcmp olt float %x, 12345.5"),
    "line": ("double %x", "%a = fmul double %x, 3.0; %b = fadd double %a, 1.0; %r = fcmp olt double %b, 12345.5"),
    "fast": ("float %x", "%a = fmul fast float %x, 3.0; %b = fadd fast float %a, 1.0; %r = fcmp olt float %b, 12346.0"),
    "root": ("float %x", "%a = call float @llvm.sqrt.f32(float %x); %r = fcmp olt float %a, 77.25"),
    "integer": ("i32 %n", "%a = sitofp i32 %n to float; %b = fmul float %a, 0.25; %r = fcmp olt float %b, 9876.75"),
    "both": ("float %x, float %y", "%a = fmul float %x, %y; %b = fadd float %y, 777.0; %r = fcmp olt float %a, %b"),
    "guarded": (
        "float %x, i32 %n",
        "%a = fcmp olt float %x, 4321.5; %b = icmp eq i32 %n, 987654; %r = and i1 %a, %b",
    ),
    "loaded": ("ptr %p", "%x = load float, ptr %p; %a = fdiv float 1000.0, %x; %r = fcmp olt float %a, 31.25"),
    "lane": (
        "<4 x float> %x",
        "%a = fadd <4 x float> %x, splat (float 0.25); %b = extractelement <4 x float> %a, i32 2;"
        "%r = fcmp olt float %b, -555.5",
    ),
}
SCRAMBLED = "%a = mul i32 %n, 1103515245; %b = xor i32 %a, 12345; %c = bitcast i32 %b to float"
BY_SOLVER = {"scrambled": ("i32 %n", f"{SCRAMBLED}; %r = fcmp olt float %c, 12345.5")}


@X86
@pytest.mark.parametrize(("functions", "cases"), [(BY_SEARCH, 20), (BY_SOLVER, 200)])
def test_a_comparison_that_also_holds_at_equality_is_caught(tmp_path, functions, cases):
    text = "".join(function(name, *each) for name, each in functions.items())
    assert not breaks(text, cases=cases)
    assert breaks(text, cases=cases, llc=wrapper(tmp_path, r"s/\bseta\b/setae/; s/\bsetb\b/setbe/")) == set(functions)


def rows(text, seed):
    subject = adapted(parse(text).functions["f"], PLATFORMS["x86-64"])
    return [each.row for each in cases_for(subject, 10, seed)]


@pytest.mark.parametrize("seed", ["0", "1"])
def test_each_lane_gets_an_integer_that_rounds_otherwise_through_float(seed):
    def differs(value):
        twice = convert(FLOAT, BFLOAT, NEAREST, from_integer(FLOAT, NEAREST, value))
        return twice != from_integer(BFLOAT, NEAREST, value)

    text = function("f", "<8 x i32> %v", "%r = uitofp <8 x i32> %v to <8 x bfloat>", "<8 x bfloat>")
    assert all(any(map(differs, lane)) for lane in zip(*rows(text, seed), strict=True))


def test_a_computed_double_is_put_where_it_rounds_otherwise_through_float():
    def differs(bits):
        value = bits + (7 << DOUBLE.fraction_bits)  # times 128
        twice = convert(FLOAT, HALF, NEAREST, convert(DOUBLE, FLOAT, NEAREST, value))
        return value < DOUBLE.infinity and twice != convert(DOUBLE, HALF, NEAREST, value) == HALF.one + 1

    text = function("f", "double %x", "%a = fmul double %x, 128.0; %r = fptrunc double %a to half", "half")
    assert any(differs(bits) for [bits] in rows(text, ""))


def test_a_comparison_beside_a_loop_is_aimed_at():
    text = """define i32 @f(float %x, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %end
end:
  %twice = fadd float %x, %x
  %c = fcmp olt float %twice, 24691.0
  %r = select i1 %c, i32 %i, i32 0
  ret i32 %r
}"""
    subject = adapted(parse(text).functions["f"], PLATFORMS["x86-64"])
    assert {0x4640E5FF, 0x4640E600, 0x4640E601} <= {each.row[0] for each in cases_for(subject, 200, "")}
