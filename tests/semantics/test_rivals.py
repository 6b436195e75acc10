"""The transformation that tells each rival semantics from the others."""

import pytest
from semantics.strict import checked

from llfp.ieee.targets import TARGETS

QNAN, QNAN_1, QNAN_2, SNAN_1 = "0x7FF8000000000000", "0x7FF8000020000000", "0x7FF8000040000000", "0x7FF0000020000000"
VALUE_FLAGS = {"poison", "freeze", "fixed", "strip", "weak"}
ABSTRACT_NANS = {"any", "any-quiet", "passthrough", "preferred", "langref", "ieee"}
PAIR = "<2 x float> (float %x, float %y)"


def twice(a, b):
    return (
        f"%v = insertelement <2 x float> poison, float {a}, i32 0; %r = insertelement <2 x float> %v, float {b}, i32 1"
    )


def right_under(option, choices, source, target, *rest, **keywords):
    verdicts = {each: checked(source, target, *rest, **keywords, **{option: each}).verdict for each in choices}
    assert set(verdicts.values()) <= {"correct", "incorrect"}, verdicts
    return {each for each, verdict in verdicts.items() if verdict == "correct"}


@pytest.mark.parametrize(
    ("source", "target", "right"),
    [
        (f"%r = fadd nnan float %x, {QNAN}", "ret float poison", {"poison"}),
        ("%r = fadd ninf float %x, 0x7FF0000000000000", "ret float poison", {"poison"}),
        (
            "%a = fadd nnan float %x, %y; %r = freeze float %a",
            "%r = fadd nnan float %x, %y",
            {"freeze", "fixed", "weak"},
        ),
        (f"%r = fmul nnan float 1.0, {QNAN}", "ret float 1.0", {"poison", "freeze"}),
        (f"%r = fmul nnan float %x, {QNAN}", "ret float 1.0", {"poison", "freeze"}),
        ("%r = fdiv nnan float 0.0, 0.0", "ret float 1.0", {"poison", "freeze", "strip"}),
        ("%r = fadd nnan float %x, %y", "%r = fadd float %x, %y", VALUE_FLAGS - {"fixed"}),
        ("%r = fadd float %x, %y", "%r = fadd nnan float %x, %y", set()),
        ("%r = select i1 true, float %x, float %y", "%r = select nnan i1 true, float %x, float %y", set()),
    ],
)
def test_what_a_violated_flag_yields(source, target, right):
    assert right_under("value_flags", VALUE_FLAGS, source, target) == right


def test_only_an_arbitrary_value_forbids_duplicating():
    once = "%a = fadd nnan float %x, %y;"
    duplicated = f"{once} %b = fadd nnan float %x, %y; {twice('%a', '%b')}"
    assert right_under("value_flags", VALUE_FLAGS, once + twice("%a", "%a"), duplicated, PAIR) == {
        "poison",
        "fixed",
        "strip",
    }


@pytest.mark.parametrize(
    ("source", "target", "right"),
    [
        ("%r = fdiv float 0.0, 0.0", f"ret float {SNAN_1}", {"any"}),
        ("%r = fdiv float 0.0, 0.0", f"ret float {QNAN_1}", {"any", "any-quiet", "passthrough"}),
        (
            "%r = fdiv float 0.0, 0.0",
            f"ret float {QNAN}",
            {*ABSTRACT_NANS, "arm", "riscv", "mips", "systemz", "wasm"},
        ),
        ("%r = fsub float -0.0, %x", "%r = fneg float %x", {"any", "any-quiet", "preferred", "langref"}),
        ("%r = fneg float %x", "%r = fsub float -0.0, %x", set()),
        (
            f"%r = fadd float {QNAN_1}, 1.0",
            f"ret float {QNAN_2}",
            {"any", "any-quiet", "passthrough", "preferred", "wasm"},
        ),
        (
            f"%r = fadd float {QNAN_1}, 1.0",
            f"ret float {QNAN_1}",
            {*ABSTRACT_NANS, *TARGETS} - {"riscv", "mips-legacy"},
        ),
        ("%r = fmul float %x, 1.0", "ret float %x", ABSTRACT_NANS - {"ieee"}),
        ("ret float %x", "%r = fmul float %x, 1.0", set()),
        ("%r = fadd float %x, %y", "%r = fadd float %y, %x", {*ABSTRACT_NANS, "riscv", "wasm"}),
        (
            f"%r = call float @llvm.minnum.f32(float 1.0, float {SNAN_1})",
            "ret float 1.0",
            {*ABSTRACT_NANS, "mips-legacy"} - {"ieee"},
        ),
    ],
)
def test_which_nans_may_come_out(source, target, right):
    assert right_under("nan", {*ABSTRACT_NANS, *TARGETS}, source, target) == right


def test_nan_bits_may_be_ignored_until_they_are_read():
    choices, product = ("compare", "ignore"), "%a = fmul float %x, 1.0;"
    assert right_under("nan_bits", choices, "ret float %x", f"{product} ret float %a") == {"ignore"}
    as_integer = "%r = bitcast float %x to i32", f"{product} %r = bitcast float %a to i32", "i32 (float %x)"
    assert not right_under("nan_bits", choices, *as_integer)


@pytest.mark.parametrize(("exceptions", "right"), [("ignore", {"plain"}), ("maytrap", set()), ("", set())])
def test_a_signalling_nan_through_a_constrained_operation(exceptions, right):
    source = f"%r = [fdiv float %x, 1.0 | tonearest {exceptions}]"
    assert right_under("constrained_nan", ("quiet", "plain"), source, "ret float %x", attributes="strictfp") == right


@pytest.mark.parametrize(
    ("source", "right"),
    [("%r = fmul float %x, 1.0", {"optional"}), ("%r = call nnan float @llvm.canonicalize.f32(float %x)", set())],
)
def test_whether_inputs_must_be_flushed(source, right):
    flushing = '"denormal-fp-math"="preserve-sign"'
    assert right_under("input_flush", ("required", "optional"), source, "ret float %x", attributes=flushing) == right


def test_a_verdict_says_that_it_depends_on_flushing():
    result = checked("%r = fmul float %x, 1.0", "ret float %x", attributes='"denormal-fp-math"="preserve-sign"')
    assert "--input-flush optional" in result.reason


@pytest.mark.parametrize(
    ("source", "target", "right"),
    [
        ("%r = fsub nsz float 1.0, 1.0", "ret float -0.0", {"22"}),
        ("%r = fadd nsz float %x, 0.0", "ret float %x", {"22", "main"}),
        ("%r = fdiv nsz float 1.0, 0.0", "ret float 0xFFF0000000000000", {"22", "main"}),
        ("%r = call nsz float @llvm.fabs.f32(float 0.0)", "ret float -0.0", {"22"}),
        ("%r = call nsz float @llvm.minimum.f32(float 0.0, float -0.0)", "ret float 0.0", {"22", "main"}),
        ("%r = call nsz float @llvm.minnum.f32(float 0.0, float 0.0)", "ret float -0.0", {"22"}),
        ("%r = call nsz float @llvm.maxnum.f32(float 0.0, float -1.0)", "ret float -0.0", {"22"}),
        ("%r = call float @llvm.minnum.f32(float 0.0, float -0.0)", "ret float 0.0", set()),
        (
            "%r = call float @llvm.minnum.f32(float %x, float %y)",
            "%r = call float @llvm.minimumnum.f32(float %x, float %y)",
            {"22", "main"},
        ),
        (
            "%r = call float @llvm.minimumnum.f32(float %x, float %y)",
            "%r = call float @llvm.minnum.f32(float %x, float %y)",
            set(),
        ),
    ],
)
def test_the_two_langrefs(source, target, right):
    assert right_under("langref", ("22", "main"), source, target) == right
