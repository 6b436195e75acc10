"""Rules on IR, which need no LLVM. A comment `; expect: RULE` marks each line that must have a finding."""

import pytest

import llfp

DECLARATIONS = """
declare i32 @fesetround(i32)
declare i32 @fesetenv(ptr)
declare i32 @fetestexcept(i32)
declare i1 @llvm.isnan.f32(float)
declare i1 @llvm.isinf.f32(float)
declare i1 @llvm.isfinite.f32(float)
declare void @opaque()
declare void @strict_callee() strictfp
declare void @takes(float nofpclass(inf))
"""


def add(mode, exceptions="strict"):
    return (
        "call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, "
        f'metadata !"round.{mode}", metadata !"fpexcept.{exceptions}")'
    )


def compare(name, predicate, other, exceptions="strict", x="%x"):
    return (
        f"call i1 @llvm.experimental.constrained.{name}.f32(float {x}, float {other}, "
        f'metadata !"{predicate}", metadata !"fpexcept.{exceptions}")'
    )


def module_of(body, attributes="", before=""):
    lines = "\n".join(line.strip() for line in body.strip().splitlines())
    header = f"define void @f(float %x, float %y, i1 %c, ptr %p) {attributes}"
    return f"{before}{header} {{\n{lines}\nret void\n}}{DECLARATIONS}"


def check(body, attributes="", before="", **keywords):
    text = module_of(body, attributes, before)
    report = llfp.lint(llfp.parse(text), **keywords)
    lines = enumerate(text.splitlines(), 1)
    assert not report.errors
    assert {(each.line, each.rule) for each in report} == {
        (number, rule) for number, line in lines for rule in line.partition("; expect:")[2].split()
    }
    return report


def test_mixing_and_missing_attributes():
    check(f"""
        %a = {add("dynamic")} ; expect: missing-strictfp
        %b = fmul float %a, %y ; expect: mixed-constrained
        %i = fptosi float %a to i32 ; expect: mixed-constrained
        %s = call float @llvm.sqrt.f32(float %a) strictfp ; expect: mixed-constrained
        %n = fneg float %a
        %t = fcmp true float %a, %a
        %m = call float @llvm.fabs.f32(float %a) strictfp
        call void @opaque() ; expect: missing-strictfp
        call void %p() ; expect: missing-strictfp
        call void @opaque() strictfp
        call void @strict_callee()
    """)
    check("%b = fmul float %x, %y ; expect: mixed-constrained", "strictfp")
    check("%b = fmul float %x, %y \n call void @opaque()")


@pytest.mark.parametrize(
    ("triple", "upward"), [("", 0x800), ("aarch64-linux-gnu", 0x400000), ("riscv64", 3), ("s390x-ibm-linux", 2)]
)
def test_a_rounding_argument_against_the_targets_constant(triple, upward):
    body = f"""
        %before = {add("downward")}
        call i32 @fesetround(i32 {upward}) strictfp
        %a = {add("upward")}
        %b = {add("dynamic")}
        call i32 @fetestexcept(i32 1) strictfp
        %d = {add("downward")} ; expect: rounding-mismatch
        call void @opaque() strictfp
        %e = {add("downward")}
        call i32 @fesetenv(ptr inttoptr (i64 -1 to ptr)) strictfp
        %f = {add("upward")} ; expect: rounding-mismatch
    """
    check(body, "strictfp", f'target triple = "{triple}"\n')


def test_rounding_modes_across_branches_and_loops():
    body = f"""
        br i1 %c, label %up, label %down
        up:
        call void @llvm.set.rounding(i32 2) strictfp
        br label %join
        down:
        call void @llvm.set.rounding(i32 3) strictfp
        br label %join
        join:
        %a = {add("upward")}
        %b = {add("tonearest")} ; expect: rounding-mismatch
        br label %loop
        loop:
        %d = {add("towardzero")}
        call void @opaque() strictfp
        br i1 %c, label %loop, label %end
        end:
        call void @llvm.reset.fpenv() strictfp
        %e = {add("tonearest")}
    """
    assert "upward or downward (line 4)" in check(body, "strictfp").findings[0].message


def test_the_environment_in_plain_code():
    check("call void @llvm.set.rounding(i32 2) ; expect: missing-fenv-access \n %a = fadd float %x, %y")
    check(
        f"%a = {add('dynamic', 'ignore')}\ncall i32 @fetestexcept(i32 1) strictfp ; expect: missing-fenv-access",
        "strictfp",
    )


def test_classification_by_compare():
    body = f"""
        %m = call float @llvm.fabs.f32(float %x) strictfp
        %a = {compare("fcmp", "uno", "0.0")} ; expect: class-by-compare
        %b = {compare("fcmp", "oeq", "0x7FF0000000000000", "maytrap")} ; expect: class-by-compare
        %d = {compare("fcmps", "olt", "0x3810000000000000", x="%m")} ; expect: class-by-compare
        %e = {compare("fcmp", "uno", "%x", "ignore")}
        %f = {compare("fcmp", "oeq", "0.0")}
        %g = {compare("fcmps", "olt", "%y")}
    """
    check(body, "strictfp")


def test_each_flag_erases_only_its_own_test():
    check("""
        %a = fcmp nnan uno float %x, 0.0 ; expect: erased-nan-test
        %b = fcmp ninf uno float %x, 0.0
        %d = fcmp ninf oeq float %x, 0xFFF0000000000000 ; expect: erased-inf-test
        %e = fcmp nnan oeq float %x, 0xFFF0000000000000
        %s = fadd nnan float %x, %y
        %n = fneg float %s
        %chosen = select i1 %c, float %n, float %x
        %f = call i1 @llvm.is.fpclass.f32(float %chosen, i32 3) ; expect: erased-nan-test
        %g = call i1 @llvm.isnan.f32(float %s) ; expect: erased-nan-test
        %h = call i1 @llvm.isfinite.f32(float %s) ; expect: erased-nan-test
        %i = call i1 @llvm.isinf.f32(float %s)
        %j = call i1 @llvm.is.fpclass.f32(float %x, i32 3)
        %v = load <2 x half>, ptr %p
        %k = fcmp fast one <2 x half> %v, splat (half 0xH7C00) ; expect: erased-inf-test
    """)


def test_constants():
    check("""
        %a = fadd nnan float %x, 0x7FF8000000000000 ; expect: nonfinite-constant
        %b = fadd ninf float %x, 0x7FF8000000000000
        %v = load <2 x float>, ptr %p
        %d = fmul ninf <2 x float> %v, <float 1.0, float 0x7FF0000000000000> ; expect: nonfinite-constant
        call void @takes(float 0x7FF0000000000000) ; expect: nonfinite-constant
        call void @takes(float 0x7FF8000000000000)
        %e = select i1 %c, float %x, float 0x7FF0000000000000
        %f = fmul ninf float %e, %y ; expect: nonfinite-constant
    """)


def test_cancellation_needs_reassoc_and_no_fence():
    check("""
        %s = fadd float %x, %y
        %a = fsub reassoc float %s, %x ; expect: compensated-sum
        %error = fsub reassoc float %y, %a
        %b = fsub nnan ninf nsz float %s, %x
        %fenced = call float @llvm.arithmetic.fence.f32(float %s)
        %d = fsub reassoc float %fenced, %x
        %t = call reassoc float @llvm.fmuladd.f32(float %x, float %y, float 12582912.0)
        %e = fadd reassoc float %t, -12582912.0 ; expect: add-then-subtract
        %f = fadd reassoc float %t, 12582912.0
    """)


def test_nan_bits_and_the_wider_rule():
    body = """
        %q = fdiv float %x, %y
        %a = call i1 @llvm.is.fpclass.f32(float %q, i32 1) ; expect: nan-bits
        %b = call i1 @llvm.is.fpclass.f32(float %x, i32 1)
        %k = call float @llvm.canonicalize.f32(float %x)
        %d = call i1 @llvm.is.fpclass.f32(float %k, i32 1)
        %z = fdiv float 0.0, 0.0
        %m = call float @llvm.fabs.f32(float %z)
        %e = call float @llvm.copysign.f32(float %x, float %z) ; expect: nan-bits
        %f = call float @llvm.copysign.f32(float %x, float %m)
        %bits = bitcast float %q to i32
        store i32 %bits, ptr %p
    """
    check(body)
    check(body.replace("ptr %p", "ptr %p ; expect: possible-nan-bits"), enable=["possible-nan-bits"])


def test_the_high_word_follows_the_byte_order():
    body = """
        %slot = alloca double
        %wide = fpext ninf float %x to double
        store double %wide, ptr %slot
        %word = load i32, ptr %slot
        %t = icmp eq i32 %word, 2146435072
    """
    check(body)
    check(body.rstrip() + " ; expect: erased-inf-test", before='target datalayout = "E"\n')


def test_choosing_and_silencing_rules():
    body = "%a = fcmp fast uno float %x, %x {}\n%b = fadd fast float %x, 0x7FF0000000000000 {}"
    check(body.format("; expect: erased-nan-test", ""), disable=["nonfinite-constant"])
    check(body.format("", "; expect: nonfinite-constant"), only="nonfinite-constant")
    check(body.format("", ""), disable=["fast-math"])
    assert check(body.format("; llfp-ignore", "; llfp-ignore: nonfinite-constant")).silenced == 2
    with pytest.raises(llfp.InputError, match="no rule 'nan-test'"):
        check(body.format("", ""), only=["nan-test"])


def test_the_module_is_left_as_it_was():
    module = llfp.parse(
        module_of("%s = alloca float\nstore float %x, ptr %s\n%v = load float, ptr %s\n%a = fneg float %v")
    )
    assert module.functions["f"].blocks
    before = llfp.print_module(module)
    llfp.lint(module)
    assert llfp.print_module(module) == before


def test_recursion_and_long_chains_of_calls():
    chain = "".join(
        f"define float @g{i}(float %x) {{\n%r = call float @g{(i + 1) % 2000}(float %x)\nret float %r\n}}\n"
        for i in range(2000)
    )
    check("%r = call float @g0(float %x)\n%t = fcmp nnan uno float %r, %r ; expect: erased-nan-test", before=chain)
