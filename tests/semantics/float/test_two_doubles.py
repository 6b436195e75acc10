"""`ppc_fp128` values that are one double, and C's `fmin` beside `minnum nsz`."""

import pytest
from case import check
from support import pair

ONE, TWO, THREE = (
    f"0xM{high}0000000000000000" for high in ("3FF0000000000000", "4000000000000000", "4008000000000000")
)
TINY = "0xM3AF00000000000000000000000000000"  # 2**-80, which only the lower half of a sum with 1 can hold


def verdict(source, target, signature):
    return check(pair(source, target, signature) + "declare double @fmin(double, double)", undef_inputs=True).verdict


@pytest.mark.parametrize(
    ("instruction", "folded", "expected"),
    [
        (f"fadd ppc_fp128 {ONE}, {TWO}", THREE, "correct"),
        (f"fadd ppc_fp128 {ONE}, {TWO}", TWO, "unknown"),
        (f"fadd ppc_fp128 {ONE}, {TINY}", ONE, "unsupported"),
        (f"call ppc_fp128 @llvm.minnum.ppcf128(ppc_fp128 {TWO}, ppc_fp128 {ONE})", ONE, "correct"),
        (f"call ppc_fp128 @llvm.canonicalize.ppcf128(ppc_fp128 {TWO})", TWO, "correct"),
        ("sitofp i64 3 to ppc_fp128", THREE, "correct"),
        ("sitofp i64 9007199254740993 to ppc_fp128", "0xM43400000000000000000000000000000", "unsupported"),
    ],
)
def test_only_an_exact_double_result_is_known(instruction, folded, expected):
    assert verdict(f"%r = {instruction}", f"ret ppc_fp128 {folded}", "ppc_fp128 ()") == expected


def test_fmin_is_minnum_with_nsz():
    signature, call = "double (double %x, double %y)", "%r = call {} double @{}(double %x, double %y)"
    fmin, minnum, free = call.format("", "fmin"), call.format("", "llvm.minnum"), call.format("nsz", "llvm.minnum")
    assert verdict(fmin, free, signature) == "correct"
    assert verdict(minnum, free, signature) == "incorrect"
    assert verdict("%r = call double @fmin(double 0.0, double 1.0)", "ret double -0.0", signature) == "incorrect"


@pytest.mark.parametrize(("name", "expected"), [("sqrtl", "unsupported"), ("floorl", "correct")])
def test_a_library_call_that_may_set_errno_must_stay(name, expected):
    call = f"%r = call ppc_fp128 @{name}(ppc_fp128 %x); ret void"
    text = pair(call, "ret void", "void (ppc_fp128 %x)") + f"declare ppc_fp128 @{name}(ppc_fp128)"
    assert check(text, undef_inputs=True).verdict == expected
