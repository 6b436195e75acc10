"""Denormal modes, in both spellings."""

import pytest
from semantics.strict import checked, define, strict_function

import llfp

TINY = "0x36A0000000000000"  # the least float
IS_ZERO = "%r = fcmp oeq {0} %x, 0.0"
CLASS_TEST = "%r = call i1 @llvm.is.fpclass({0} %x, i32 {1})"
ZERO, ZERO_OR_SUBNORMAL = 96, 240


@pytest.mark.parametrize(
    ("attributes", "float_flushes", "double_flushes"),
    [
        ("", False, False),
        ('"denormal-fp-math"="preserve-sign"', True, True),
        ('"denormal-fp-math"="ieee,positive-zero"', True, True),
        ('"denormal-fp-math"="preserve-sign,ieee"', False, False),
        ('"denormal-fp-math-f32"="preserve-sign,preserve-sign"', True, False),
        ('"denormal-fp-math"="preserve-sign" "denormal-fp-math-f32"="ieee"', False, True),
        ('"denormal-fp-math"="dynamic"', None, None),
        ("denormal_fpenv(preservesign)", True, True),
        ("denormal_fpenv(ieee|positivezero)", True, True),
        ("denormal_fpenv(positivezero|ieee)", False, False),
        ("denormal_fpenv(float: preservesign)", True, False),
        ("denormal_fpenv(preservesign|preservesign, float: ieee|dynamic)", None, True),
    ],
)
def test_what_compares_equal_to_zero(attributes, float_flushes, double_flushes):
    for type_, flushes in (("float", float_flushes), ("double", double_flushes)):
        for mask, right in ((ZERO, flushes is False), (ZERO_OR_SUBNORMAL, flushes is True)):
            result = checked(IS_ZERO.format(type_), CLASS_TEST.format(type_, mask), f"i1 ({type_} %x)", attributes)
            assert result.verdict == ("correct" if right else "incorrect")


@pytest.mark.parametrize(
    ("mode", "body", "results"),
    [
        ("ieee", "%r = fmul float %x, 1.0", {0x80000001}),
        ("preserve-sign,ieee", "%r = fmul float %x, 1.0", {0x80000001, 0x80000000}),
        ("positive-zero,ieee", "%r = fmul float %x, 1.0", {0x80000001, 0}),
        ("ieee,preserve-sign", "%r = fmul float %x, 1.0", {0x80000000}),
        ("ieee,positive-zero", "%r = fmul float %x, 1.0", {0}),
        ("ieee,preserve-sign", "%r = call float @llvm.floor.f32(float %x)", {0x80000000}),
        ("preserve-sign,ieee", "%r = call float @llvm.canonicalize.f32(float %x)", {0x80000000}),
        ("ieee,positive-zero", "%r = call float @llvm.canonicalize.f32(float %x)", {0}),
        ("preserve-sign", "%r = fneg float %x", {1}),
        ("preserve-sign", "%r = call float @llvm.fabs.f32(float %x)", {1}),
    ],
)
def test_a_subnormal_operand(mode, body, results):
    for declared, given in ((mode, "ieee"), ("dynamic", mode)):
        text = define("f", body, "float (float %x)", f'"denormal-fp-math"="{declared}"')
        assert llfp.run(text, "-denorm-min", denormals=given).result.lanes[0].bits == results


def test_a_cast_reads_by_its_operand_and_writes_by_its_result():
    floats_flush = '"denormal-fp-math-f32"="preserve-sign"'
    widen = define("f", "%r = fpext float %x to double", "double (float %x)", floats_flush)
    narrow = define("f", "%r = fptrunc double %x to float", "float (double %x)", floats_flush)
    assert llfp.run(widen, "denorm-min").result.lanes[0].bits == {0}
    assert llfp.run(narrow, TINY).result.lanes[0].bits == {0, 1}


@pytest.mark.parametrize(("target", "raises"), [("x86", ("underflow", "inexact")), ("aarch64", ("underflow",))])
def test_the_flags_of_a_flush(target, raises):
    text = strict_function("fmul", "float", ["float"] * 2).replace(
        "strictfp {", "strictfp denormal_fpenv(preservesign) {"
    )
    run = llfp.run(text, "min", 0.3, target=target)
    assert (run.result.lanes[0].bits, run.must_raise, run.may_raise) == ({0}, raises, raises)


def test_a_dynamic_callee_runs_in_its_callers_mode():
    callee = define("is_zero", IS_ZERO.format("float"), "i1 (float %x)", '"denormal-fp-math"="dynamic"')
    for mask, verdict in ((ZERO_OR_SUBNORMAL, "correct"), (ZERO, "incorrect")):
        source, target = "%r = call i1 @is_zero(float %x)", CLASS_TEST.format("float", mask)
        assert checked(source, target, "i1 (float %x)", '"denormal-fp-math"="preserve-sign"', callee).verdict == verdict


@pytest.mark.parametrize(
    "attribute", ['"denormal-fp-math"="sometimes"', "denormal_fpenv(ieee|ieee|ieee)", "denormal_fpenv(half: ieee)"]
)
def test_a_mode_that_llvm_does_not_know(attribute):
    with pytest.raises(llfp.InputError):
        llfp.run(define("f", "%r = fadd float %x, %y", attributes=attribute), 1, 2)
