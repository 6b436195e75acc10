"""The NaN that each target gives, and the sets that LangRef allows on it."""

import pytest
from semantics.strict import define, strict_function

import llfp
from llfp.ieee.targets import TARGETS, target_of

ONE, INFINITY, SIGN = 0x3F800000, 0x7F800000, 0x80000000
PREFERRED, ALL_ONES, LEGACY = 0x7FC00000, 0x7FFFFFFF, 0x7FBFFFFF
Q1, Q2, S3, S4 = 0x7FC00001, 0xFFC00002, 0x7F800003, 0xFF800004
Q3, Q4 = S3 | PREFERRED, S4 | PREFERRED
ADD = define("f", "%r = fadd float %x, %y")
FMA = strict_function("fma", "float", ["float"] * 3)

OPERANDS = [(INFINITY, INFINITY | SIGN), (ONE, Q2), (Q1, Q2), (Q1, S4), (S3, Q2), (S3, S4)]
SUMS = {
    "x86": [0xFFC00000, Q2, Q1, Q1, Q3, Q3],
    **{name: [PREFERRED, Q2, Q1, Q4, Q3, Q3] for name in ("arm", "mips", "systemz")},
    "riscv": [PREFERRED] * 6,
    "sparc": [ALL_ONES, Q2, Q2, Q4, Q3, Q4],
    "mips-legacy": [LEGACY] * 5 + [S3],  # what the others call quiet signals here
}


def result_of(text, *operands, **options):
    return llfp.run(text, *map(hex, operands), **options).result.lanes[0]


def both_signs(*nans):
    return {each & ~SIGN | sign for each in nans for sign in (0, SIGN)}


@pytest.mark.parametrize("target", SUMS)
def test_hardware_gives_one_nan(target):
    assert [result_of(ADD, *row, target=target).bits for row in OPERANDS] == [{each} for each in SUMS[target]]


def test_wasm_leaves_a_choice_and_has_no_flags():
    assert result_of(ADD, *OPERANDS[0], target="wasm").bits == both_signs(PREFERRED)
    assert result_of(ADD, PREFERRED, ONE, target="wasm").bits == both_signs(PREFERRED)
    assert [result_of(ADD, nan, ONE, target="wasm32").text for nan in (Q1, S3)] == ["any quiet NaN"] * 2
    assert not llfp.run(ADD, "inf", "-inf", target="wasm").may_raise


@pytest.mark.parametrize(
    ("target", "among_quiet", "zero_times_infinity", "raises"),
    [
        ("x86", Q1, Q2, ()),
        ("arm", Q2, PREFERRED, ("invalid",)),
        ("mips", Q2, Q2, ("invalid",)),
        ("riscv", PREFERRED, PREFERRED, ("invalid",)),
    ],
)
def test_the_addend_of_fma(target, among_quiet, zero_times_infinity, raises):
    assert result_of(FMA, Q1, ONE, Q2, target=target).bits == {among_quiet}
    run = llfp.run(FMA, 0, "inf", hex(Q2), target=target)
    assert (run.result.lanes[0].bits, run.may_raise) == ({zero_times_infinity}, raises)


@pytest.mark.parametrize("target", sorted(TARGETS.keys() - {"wasm"}))
def test_tininess(target):
    run = llfp.run(strict_function("fmul", "float", ["float"] * 2), "0x00800001", "0x3F7FFFFE", target=target)
    assert run.result.lanes[0].bits == {0x00800000}
    assert run.must_raise == ("underflow",) * (target in ("arm", "sparc", "systemz")) + ("inexact",)


@pytest.mark.parametrize(
    ("triple", "extra"),
    [("x86_64-linux-gnu", ()), ("aarch64", ()), ("riscv64", ()), ("sparcv9-sun-solaris", (ALL_ONES,))],
)
def test_a_triple_adds_payloads_to_langrefs_rule(triple, extra):
    text = f'target triple = "{triple}"\n{ADD}'
    assert result_of(text, *OPERANDS[0]).bits == both_signs(PREFERRED, *extra)
    assert result_of(text, Q1, S4).bits == both_signs(PREFERRED, Q1, S4, Q4, *extra)


def test_a_constrained_result_is_quiet():
    assert result_of(strict_function("fadd", "float", ["float"] * 2), Q1, S4).bits == both_signs(PREFERRED, Q1, Q4)


def test_casts_keep_a_payload_left_aligned():
    narrow = define("f", "%r = fptrunc double %x to float", "float (double %x)")
    assert result_of(narrow, 0x7FF0000060000001).bits == both_signs(PREFERRED, S3, Q3)
    assert result_of(narrow, 0x7FF0000000000001).bits == both_signs(PREFERRED)
    widen = define("f", "%r = fpext float %x to double", "double (float %x)")
    assert result_of(widen, S4, target="arm").bits == {0xFFF8000080000000}


def test_canonicalize_quiets_and_keeps_the_payload():
    text = define("f", "%r = call float @llvm.canonicalize.f32(float %x)", "float (float %x)")
    assert result_of(text, S3).bits == both_signs(Q3)
    assert result_of(text, S3, target="riscv").bits == {PREFERRED}


@pytest.mark.parametrize(
    ("name", "triples"),
    {
        "x86": ["", "x86-64", "i686-pc-linux-gnu", "amd64"],
        "arm": ["aarch64", "arm64-apple-macosx", "thumbv7em-none-eabihf"],
        "riscv": ["riscv64-unknown-linux-gnu", "risc-v"],
        "mips": ["mips", "mipsisa64r6el-linux-gnuabi64"],
        "mips-legacy": ["mips-unknown-linux-gnu", "mips64el"],
        "systemz": ["s390x"],
    }.items(),
)
def test_triples(name, triples):
    assert {target_of(each).name for each in triples} == {name}
