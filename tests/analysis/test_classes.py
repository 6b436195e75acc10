"""Class analysis, and the flags that `infer-flags` draws from it."""

import pytest
from opt.running import body, define, run

from llfp import ir
from llfp.analysis.classes import Classes
from llfp.ieee.formats import ALL, class_mask
from llfp.ir.analysis.operations import decode

FINITE_X = "float noundef nofpclass(nan inf) %x, float noundef %y, i16 %n"


def excluded_at_return(text):
    analysis = Classes(ir.parse(text, "test").functions["f"])
    return ALL & ~next(analysis.of(each.operands[0]) for each in analysis.walk() if each.opcode == "ret")


@pytest.mark.parametrize(
    ("code", "excluded"),
    [
        ("%r = fmul float %x, %x", "nan ninf nnorm nsub nzero"),
        ("%r = fmul float %x, 0.5", "nan inf"),
        ("%r = fadd float %x, 0.0", "nan inf nzero"),
        ("%r = fdiv float %x, %x", "snan ninf nnorm nsub nzero"),
        ("%r = sitofp i16 %n to float", "nan inf sub nzero"),
        ("%r = call float @llvm.sin.f32(float %x)", "nan inf"),
        ("%r = call float @llvm.exp.f32(float %x)", "nan ninf nnorm nsub nzero"),
        ("%r = call float @llvm.log.f32(float %x)", "snan pinf"),
        ("%r = call float @llvm.maxnum.f32(float %x, float 1.0)", "nan inf nnorm sub zero"),
        ("%r = call float @llvm.fma.f32(float %x, float %x, float 1.0)", "nan ninf nnorm sub zero"),
        ("%r = call float strict.fadd.f32(float %y, float %y | dynamic strict)", "snan"),
        ("%r = call float strict.fadd.f32(float %x, float 0.0 | downward ignore)", "nan inf"),
        ("%c = fcmp ogt float %y, 1.0;%r = select i1 %c, float %y, float 1.0", "nan ninf nnorm sub zero"),
        ("%c = fcmp ord float %y, 0.0;call void @llvm.assume(i1 %c);%r = fneg float %y", "nan"),
        ("%u = fadd nnan float %x, undef;%r = fmul float %u, %u", "snan"),
    ],
)
def test_classes_are_found_and_proved(code, excluded):
    text = define(f"{code};ret float %r", FINITE_X)
    assert excluded_at_return(text) == class_mask(excluded)
    assert run(text, "infer-flags").changed


def test_the_square_of_an_argument_that_may_be_undef_may_be_negative():
    text = define("%r = fmul float %x, %x;ret float %r", "float nofpclass(nan inf) %x")
    assert excluded_at_return(text) == class_mask("nan")
    assert run(text, "infer-flags").changed


GUARD = "%c = call i1 @llvm.is.fpclass.f32(float %x, i32 3);br i1 %c, label %nan, label %number;number:"


@pytest.mark.parametrize(
    ("operation", "gains"),
    [
        ("call float @llvm.fabs.f32(float %x)", True),
        ("fmul float %x, 2.0", True),
        ("fsub float %x, %x", False),
        ("fmul float %x, 0.0", False),
        ("call float @llvm.sqrt.f32(float %x)", False),
        ("fadd float %x, %y", False),
    ],
)
def test_a_guard_gives_nnan_only_where_nothing_can_be_nan(operation, gains):
    text = define(f"{GUARD};%r = {operation};ret float %r;nan:;%s = {operation};ret float %s")
    found = body(run(text, "infer-flags"))
    assert ("nnan" in found[2]) == gains
    assert "nnan" not in found[-2]


@pytest.mark.parametrize(
    "test",
    [
        "%a = call float @llvm.fabs.f32(float %x);%c = fcmp olt float %a, 0x7FF0000000000000",
        "%n = bitcast float %x to i32;%m = and i32 %n, 2139095040;%c = icmp ne i32 %m, 2139095040",
        "%a = fcmp ogt float %x, -8.0;%b = fcmp olt float %x, 8.0;%c = select i1 %a, i1 %b, i1 false",
        "%a = call i1 @llvm.isnan.f32(float %x);%b = call i1 @llvm.isinf.f32(float %x);"
        "%o = or i1 %a, %b;%c = xor i1 %o, true",
    ],
)
def test_each_kind_of_test_guards(test):
    text = define(
        f"{test};br i1 %c, label %t, label %e;t:;%r = fneg float %x;ret float %r;e:;%s = fneg float %x;ret float %s"
    )
    found = body(run(text, "infer-flags"))
    assert "%r = fneg nnan ninf float %x" in found and "%s = fneg float %x" in found


def test_a_test_says_nothing_after_the_paths_meet():
    text = define(f"{GUARD};br label %nan;nan:;%r = fneg float %x;ret float %r")
    assert not run(text, "infer-flags").changed


def test_a_flushing_comparison_takes_subnormals_for_zero():
    code = "%c = fcmp oeq float %x, 0.0;br i1 %c, label %t, label %e;t:;ret float %x;e:;ret float 1.0"
    assert excluded_at_return(define(code)) == class_mask("nan inf norm sub")
    assert excluded_at_return(define(code, attributes='"denormal-fp-math"="dynamic"')) == class_mask("nan inf norm")


@pytest.mark.parametrize(
    ("step", "excluded"), [("fadd float %s, 1.0", "nan ninf nnorm sub zero"), ("fmul float %s, %x", "snan")]
)
def test_loops_reach_a_fixed_point(step, excluded):
    loop = (
        f"e:;br label %l;l:;%s = phi float [1.0, %e], [%t, %l];%t = {step};br i1 %c, label %l, label %d;d:;ret float %t"
    )
    assert excluded_at_return(define(loop, "float nofpclass(nan inf) %x, i1 %c")) == class_mask(excluded)


def test_nofpclass_goes_on_arguments_and_on_results_that_the_linker_keeps():
    text = define("%r = call float @llvm.fabs.f32(float %x);call void @g(float %r);ret float %r", FINITE_X)
    text += "declare void @g(float)\n"
    promise = "nofpclass(nan inf nzero nsub nnorm)"
    assert run(text, "infer-flags").text.count(promise) == 2
    assert run(text.replace("define", "define linkonce_odr"), "infer-flags").text.count(promise) == 1


def test_plain_and_constrained_operations_decode_alike():
    text = define(
        "%a = fcmp olt float %x, %y;%b = call i1 strict.fcmps.f32(float %x, float %y | olt maytrap);ret i1 %b"
    )
    plain, constrained, other = map(decode, ir.parse(text, "test").functions["f"].instructions())
    assert plain.operands == constrained.operands and plain.predicate == constrained.predicate and other is None
    assert (constrained.name, constrained.rounding, constrained.exceptions) == ("fcmps", "", "maytrap")
    assert plain.in_default_environment and not constrained.in_default_environment
