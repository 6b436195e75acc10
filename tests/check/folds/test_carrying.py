"""A pair in other formats: what it becomes, and what is refused."""

import pytest
from support import pair

import llfp
from llfp.check.folds.carrying import carry, choices_for
from llfp.check.folds.constants import NotCarriedError
from llfp.ieee.formats import BFLOAT, DOUBLE, FLOAT, FORMATS, HALF
from llfp.ir import print_function

BITS = "%b = bitcast float %x to i32; "
BACK = "; %r = bitcast i32 %m to float"


def carried(body, formats, signature="float (float %x)", rest=""):
    module = llfp.parse(pair(body, body, signature) + rest)
    return carry(module.functions["src"], module.functions["tgt"], tuple(FORMATS[e] for e in formats.split("/")))


@pytest.mark.parametrize(
    ("body", "formats", "expected", "change"),
    [
        ("%r = fadd float %x, -1.5", "half", "fadd half %x, 0xHBE00", None),
        ("%r = fadd float %x, 0x3FB99999A0000000", "double", "0x3FB99999A0000000", None),
        ("%r = fadd float %x, 0xC7EFFFFFE0000000", "half", "0xHFBFF", "(the largest number) becomes -65504.0"),
        ("%r = fadd float %x, 8388608.0", "double", "0x4330000000000000", "where the spacing reaches 1"),
        ("%r = fadd float %x, 0x7FF0000020000000", "half", "0xH7C01", None),
        ("%r = call float @llvm.ldexp.f32.i32(float %x, i32 31)", "bfloat", "ldexp.bf16.i32(bfloat %x, i32 31)", None),
        ("%r = call float @sqrtf(float %x)", "double", "@sqrt(double %x)", "@sqrtf becomes @sqrt"),
        (f"{BITS}%m = and i32 %b, 2147483647{BACK}", "half", "and i16 %b, 32767", "0x7FFFFFFF becomes 0x7FFF"),
        (f"{BITS}%m = xor i32 %b, -2147483648{BACK}", "x86_fp80", f"xor i80 %b, {-(2**79)}", "the bits are i80"),
        (f"{BITS}%m = or i32 %b, 1065353216{BACK}", "bfloat", "or i16 %b, 16256", "becomes 0x3F80"),
        (f"{BITS}%m = ashr i32 %b, 31{BACK}", "double", "ashr i64 %b, 63", "a shift by 31 becomes one by 63"),
        (
            f"{BITS}%e = lshr i32 %b, 23; %m = and i32 %e, 255{BACK}",
            "half",
            "and i16 %e, 31",
            "exponent 255 becomes 31",
        ),
        (
            "%w = fpext float %x to double; %s = fmul double %w, 0x47EFFFFFE0000000; %r = fptrunc double %s to float",
            "half/float",
            "fmul float %w, 6.550400e+04",
            "the largest number in float",
        ),
    ],
)
def test_what_it_becomes(body, formats, expected, change):
    source, _, changes = carried(body, formats, rest="declare float @sqrtf(float)")
    assert expected in print_function(source)
    assert change in "; ".join(changes) if change else not changes


def test_lane_numbers_and_class_masks_are_not_bits():
    body = """%b = bitcast <2 x float> %x to <2 x i32>; %m = and <2 x i32> %b, <i32 8388607, i32 poison>;
        %n = call <2 x i1> @llvm.is.fpclass.v2f32(<2 x float> %x, i32 3); %r = extractelement <2 x i32> %m, i32 1"""
    text = print_function(carried(body, "double", "i32 (<2 x float> %x)").source)
    for part in ("define i64", f"<i64 {2**52 - 1}, i64 poison>", "v2f64(<2 x double> %x, i32 3)", "i64> %m, i32 1"):
        assert part in text


@pytest.mark.parametrize(
    ("body", "formats", "reason"),
    [
        ("%r = fadd float %x, 0x3FB99999A0000000", "half", "0.1 is not exact in half"),
        ("%r = fadd float %x, 1.0e10", "half", "out of the range of half"),
        (f"{BITS}%m = and i32 %b, -65536{BACK}", "double", "0xFFFF0000 have no evident counterpart"),
        (f"{BITS}%m = lshr i32 %b, 16{BACK}", "double", "shift of the bits by 16"),
        (f"{BITS}%m = lshr i32 %b, 23{BACK}", "x86_fp80", "shift of the bits by 23"),
        (f"{BITS}%r = sitofp i32 %b to float", "half", "depends on the format's layout"),
        ("%v = bitcast float %x to <2 x i16>; ret float %x", "double", "depends on the format's width"),
        ("%q = getelementptr i8, ptr %p, i64 4; %r = load float, ptr %q", "double", "may depend on the format's width"),
        ("%r = call float @sqrtf(float %x)", "bfloat", "no `sqrt` for bfloat"),
        ("%r = call float @llvm.amdgcn.rcp.f32(float %x)", "double", "has no form for every format"),
        ("%r = load float, ptr @g", "double", "it uses @g"),
    ],
)
def test_what_is_refused(body, formats, reason):
    rest = "declare float @sqrtf(float)\ndeclare float @llvm.amdgcn.rcp.f32(float)\n@g = constant float 1.0"
    with pytest.raises(NotCarriedError, match=reason):
        carried(body, formats, "float (float %x, ptr %p)", rest)


def test_two_formats_keep_their_order():
    assert len(choices := choices_for((FLOAT, DOUBLE))) == 14
    assert all(wide.holds(narrow) and wide is not narrow for narrow, wide in choices)
    assert choices_for((HALF, BFLOAT)) == [(HALF, BFLOAT), (BFLOAT, HALF)]


def test_each_side_keeps_its_own_callee():
    caller = "define float @f(float %x) {\n%r = call float @g(float %x)\nret float %r\n}\n"
    before, after = (caller + f"define float @g(float %x) {{\nret float {n}\n}}\n" for n in (1.0, 2.0))
    results = llfp.check(before, after, functions=["f"], all_formats=True, jobs=1, options=llfp.Options(advice=False))
    assert [(each.verdict.is_right, "; after" in each.ir) for each in results] == [(False, True)] * 6
