"""`strip-flags` and `keep-checks`."""

import pytest
from opt.running import body, define, run

FAST = '"no-nans-fp-math"="true" "no-infs-fp-math"="true" "unsafe-fp-math"="true"'
CALLER = define(
    "%a = call fast nofpclass(nan inf) float @g(float nofpclass(nan inf) %x);%r = fadd fast float %a, 1.0;ret float %r",
    "float nofpclass(nan inf nzero) %x",
    FAST,
)
MODULE = CALLER + CALLER.replace("@f", "@other") + "declare nofpclass(nan inf) float @g(float)\n"


def test_all_of_fast_math_is_stripped():
    text = run(MODULE, "strip-flags", proved=False).text
    assert not any(word in text for word in ("fast", "nan", "inf", "unsafe")) and "nofpclass(nzero)" in text


def test_one_flag_is_stripped_from_one_function():
    result = run(MODULE, "strip-flags", flags=["nnan"], functions=["f"], proved=False)
    assert body(result)[1] == "%r = fadd reassoc ninf nsz arcp contract afn float %a, 1.000000e+00"
    assert result.changed == ("f",) and CALLER.replace("@f", "@other") in result.text
    assert "declare nofpclass(inf) float @g" in result.text and result.text.count("no-nans") == 1


def flags_after(code, parameters="float %x, float %y"):
    """Which of the two flags each result keeps."""
    found = body(run(define(code.replace("FLAGS", "nnan ninf"), parameters), "keep-checks"))
    return {
        line.split()[0]: " ".join(each for each in ("nnan", "ninf") if each in line) for line in found if "=" in line
    }


@pytest.mark.parametrize(
    ("test", "kept"),
    [
        ("%t = fcmp FLAGS uno float %b, 0.0", "ninf"),
        ("%t = fcmp FLAGS une float %b, %b", "ninf"),
        ("%t = call i1 @llvm.is.fpclass.f32(float %b, i32 516)", "nnan"),
        ("%t = call i1 @llvm.is.fpclass.f32(float %b, i32 504)", ""),
        ("%m = call FLAGS float @llvm.fabs.f32(float %b);%t = fcmp FLAGS oeq float %m, 0x7FF0000000000000", "nnan"),
        ("%n = bitcast float %b to i32;%m = and i32 %n, 2147483647;%t = icmp ugt i32 %m, 2139095040", "ninf"),
        ("%t = call i1 @llvm.is.fpclass.f32(float %b, i32 96)", "nnan ninf"),
        ("%t = fcmp FLAGS olt float %b, 0.0", "nnan ninf"),
    ],
)
def test_only_the_flag_that_erases_a_test_goes_and_only_on_the_way_to_it(test, kept):
    found = flags_after(
        f"%a = fmul FLAGS float %x, %y;%b = fsub FLAGS float %a, %y;%other = fadd FLAGS float %b, %x;{test};ret i1 %t"
    )
    assert (found["%a"], found["%b"], found["%other"]) == (kept, kept, "nnan ninf")
    assert "FLAGS" not in test or found["%t"] == kept


def test_a_flag_on_the_constant_that_it_forbids_goes():
    found = flags_after(
        "%a = select FLAGS i1 %c, float 0x7FF8000000000000, float %x;"
        "%b = fadd FLAGS float %x, 0x7FF0000000000000;ret float %b",
        "float %x, i1 %c",
    )
    assert found == {"%a": "ninf", "%b": "nnan"}


def test_the_way_to_a_test_leads_through_variables_and_calls():
    text = (
        define("%t = fcmp nnan uno float %v, %v;ret i1 %t", "float nofpclass(nan inf) %v", name="is_nan")
        + define("%r = fdiv nnan float %x, %y;ret float %r", name="ratio").replace("define", "define nofpclass(nan)")
        + define(
            "%p = alloca float;%q = call nnan float @ratio(float %x, float %y);store float %q, ptr %p;"
            "%l = load float, ptr %p;%t = call i1 @is_nan(float nofpclass(nan) %l);ret i1 %t",
            attributes=FAST,
        )
    )
    result = run(text, "keep-checks")
    assert (
        "nan" not in result.text.replace("is_nan", "") and "nofpclass(inf)" in result.text and "no-infs" in result.text
    )


@pytest.mark.parametrize(("second", "left"), [("olt", "ninf"), ("ogt", "nnan ninf")])
def test_a_test_for_nan_by_two_comparisons_is_kept(second, left):
    code = (
        f"%a = fcmp nnan ninf oge float %x, 1.0;%b = fcmp nnan ninf {second} float %x, 1.0;%r = or i1 %a, %b;ret i1 %r"
    )
    assert all(f"fcmp {left} o" in line for line in body(run(define(code), "keep-checks"))[:2])
