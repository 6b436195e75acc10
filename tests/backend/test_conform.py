import json
import os
import platform
import subprocess

import pytest
from backend.planting import runs, wrapper
from support import function, json_lines, needs, run_cli, tool

import llfp
from llfp.backend import Severity, conform
from llfp.backend.conformance.catalogue import OPERATIONS, subjects_of
from llfp.backend.conformance.judge import RunJudge
from llfp.backend.conformance.platforms import PLATFORMS
from llfp.backend.conformance.subject import InputCase, Observed
from llfp.ieee.formats import FLOAT
from llfp.ieee.rounding import NEAREST, UPWARD
from llfp.ir.analysis.operations import CONSTRAINABLE
from llfp.ir.toolchain import run_opt

TARGETS = [pytest.param(name, marks=runs(name)) for name in PLATFORMS]
ONE, MINUS_TWO, NAN, SIGNALLING = 0x3F800000, 0xC0000000, 0x7FC00000, 0x7FA00000
STRICT = 'metadata !"round.dynamic", metadata !"fpexcept.strict"'


def one(program=None, **options):
    [result] = conform(program, **{"target": "x86-64", "cases": 300, "jobs": 1, **options})
    return result


@pytest.mark.parametrize("target", TARGETS)
def test_arithmetic_agrees_on_ten_thousand_cases(target):
    operations, formats = ["fadd", "fmul", "fdiv", "sqrt"], ["float", "double"]
    results = list(conform(target=target, operations=operations, formats=formats, cases=10_000, jobs=1))
    assert [(each.operation, each.format) for each in results] == [(a, b) for a in operations for b in formats]
    assert all(each.cases >= 10_000 and not each.mismatches and not each.untested for each in results)


@needs("opt")
def test_every_operation_is_valid_ir():
    assert set(OPERATIONS) >= CONSTRAINABLE
    target = PLATFORMS["x86-64"]
    text = "".join(each.text for name in OPERATIONS for f in target.formats for each in subjects_of(name, f, target))
    assert run_opt(text, ["-passes=verify"]).count("define ") == text.count("define ")


@pytest.mark.parametrize(
    ("operation", "row", "mode", "bits", "flags", "expected"),
    [
        ("fadd", (ONE, 1), UPWARD, ONE + 1, "inexact", None),
        ("fadd", (ONE, 1), UPWARD, ONE, "inexact", (Severity.BREAKS, "other value")),
        ("fadd", (ONE, ONE), NEAREST, 0x40000000, "inexact", (Severity.BREAKS, "raises inexact")),
        ("fadd", (NAN | 1, NAN | 2), NEAREST, NAN | 2, "", None),
        ("fsub", (NAN | 1, NAN | 2), NEAREST, NAN | 2, "", (Severity.ALLOWED, "other NaN")),
        ("fsub", (NAN | 1, NAN | 2), NEAREST, NAN | 3, "", (Severity.BREAKS, "other NaN")),
        ("fadd", (SIGNALLING, ONE), NEAREST, SIGNALLING, "invalid", (Severity.BREAKS, "signalling NaN")),
        ("fdiv", (0, 0), NEAREST, NAN, "invalid", (Severity.ALLOWED, "other NaN")),
        ("fmul", (0x800001, ONE - 2), NEAREST, 0x800000, "inexact underflow", (Severity.ALLOWED, "raises underflow")),
        ("fptosi", (0x3FC00000,), NEAREST, 1, "", (Severity.ALLOWED, "misses inexact")),
        ("fptoui", (MINUS_TWO,), NEAREST, 12345, "invalid", None),
        ("nearbyint", (0x3FC00000,), NEAREST, 0x40000000, "inexact", (Severity.BREAKS, "raises inexact")),
        ("lrint", (NAN,), NEAREST, 12345, "", (Severity.BREAKS, "misses invalid")),
        ("exp", (ONE,), UPWARD, 0x402DF855, "inexact", None),
        ("exp", (ONE,), NEAREST, 0x402E0000, "inexact", (Severity.ALLOWED, "other value")),
        ("exp", (0,), NEAREST, ONE + 1, "", (Severity.BREAKS, "other value")),
        ("log", (0,), NEAREST, 0xFF800000, "", (Severity.BREAKS, "misses divide-by-zero")),
    ],
)  # fmt: skip
def test_langref_is_told_from_the_record(operation, row, mode, bits, flags, expected):
    target = PLATFORMS["x86-64"]
    judge, run = (
        RunJudge(subjects_of(operation, FLOAT, target)[0], target),
        (InputCase(row, mode), Observed((bits,), frozenset(flags.split()))),
    )
    judge.defined([run[0]])
    assert judge.faults([run]).get(run) == expected


@runs("x86-64")
def test_fptoui_misses_invalid_and_its_reproducer_shows_it(tmp_path):
    done = run_cli(
        "conform",
        "--target",
        "x86-64",
        "--operation",
        "fptoui",
        "--format",
        "double",
        "--json",
        "--reproducers",
        tmp_path,
    )
    [result] = json_lines(done)
    assert (done.returncode, result["target"], result["operation"], result["format"]) == (
        1,
        "x86-64",
        "fptoui",
        "double",
    )
    [found] = [each for each in result["findings"] if each["symptom"] == "misses invalid"]
    assert (found["severity"], found["variants"][0], found["levels"]) == ("breaks LangRef", "to i64", ["-O0", "-O2"])
    assert "-2.0" in found["other_inputs"]
    assert "cvttsd2si" in found["assembly"]
    saved = tmp_path / "x86-64-fptoui-double-to-i64-misses-invalid.ll"
    assert saved.read_text() == found["reproducer"]
    if platform.machine() == "x86_64" and tool("cc"):
        saved.rename(tmp_path / "bug.ll")
        commands = " && ".join(line[2:] for line in found["reproducer"].splitlines() if "bug." in line)
        printed = subprocess.run(commands, shell=True, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
        assert printed == "0xFFFFFFFFFFFFFFFF invalid=0 divide-by-zero=0 overflow=0 underflow=0 inexact=0\n"


@pytest.mark.parametrize(
    ("target", "operation", "script", "symptom"),
    [
        pytest.param("aarch64", "floor", "s/frintm/frintz/", "other value", marks=runs("aarch64")),
        pytest.param("aarch64", "nearbyint", "s/frinti/frintx/", "raises inexact", marks=runs("aarch64")),
        pytest.param("riscv64", "fmul", "s/(fmul.s.*)/\\1, rne/", "other value", marks=runs("riscv64")),
        pytest.param("x86-64", "fcmps", "s/\\bcomiss/ucomiss/", "misses invalid", marks=runs("x86-64")),
        pytest.param("s390x", "fcmp", "s/\\bcebr/kebr/", "raises invalid", marks=runs("s390x")),
        pytest.param("x86-64", "sqrt", "s/sqrtss.*/movl $0, 0/", "dies (Segmentation fault)", marks=runs("x86-64")),
    ],
)
def test_a_planted_fault_is_caught(tmp_path, target, operation, script, symptom):
    options = {"target": target, "operations": [operation], "formats": ["float"], "levels": ["-O2"]}
    assert not one(**options).mismatches
    assert (Severity.BREAKS, symptom) in {
        (each.severity, each.symptom) for each in one(llc=wrapper(tmp_path, script), **options).findings
    }


FUNCTIONS = f"""
@count = global i32 7
declare i32 @fesetround(i32)
declare i32 @fetestexcept(i32)
declare i32 @feclearexcept(i32)
declare void @unknown()
define {{ float, i32 }} @upward(float %x, float %y) strictfp {{
  %s = call float @llvm.experimental.constrained.fadd.f32(float %x, float 1.0, {STRICT}) strictfp
  call i32 @feclearexcept(i32 61) strictfp
  call i32 @fesetround(i32 2048) strictfp
  %q = call float @llvm.experimental.constrained.fdiv.f32(float %s, float %y, {STRICT}) strictfp
  %flags = call i32 @fetestexcept(i32 61) strictfp
  %a = insertvalue {{ float, i32 }} poison, float %q, 0
  %b = insertvalue {{ float, i32 }} %a, i32 %flags, 1
  ret {{ float, i32 }} %b
}}
define internal fastcc <2 x double> @lanes(<2 x double> %x, i1 zeroext %c, ptr %out) {{
  %n = load i32, ptr @count
  %more = add i32 %n, 1
  store i32 %more, ptr @count
  %f = sitofp i32 %n to float
  store float %f, ptr %out
  %h = fmul <2 x double> %x, <double 0.1, double 3.0>
  %r = select i1 %c, <2 x double> %x, <2 x double> %h
  ret <2 x double> %r
}}
define i32 @sum(ptr %a, i32 %n) {{
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %at = getelementptr float, ptr %a, i32 %i
  %v = load float, ptr %at
  %positive = fcmp ogt float %v, 0.0
  %step = zext i1 %positive to i32
  %t = add i32 %s, %step
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret i32 %t
}}
define void @opaque() {{
  call void @unknown()
  ret void
}}
"""
FUNCTIONS += function("sine", "%r = call float @llvm.sin.f32(float %x)")


@runs("x86-64")
def test_a_users_functions():
    results = {each.operation: each for each in conform(FUNCTIONS, target="x86-64", cases=100, jobs=1)}
    for name in ("upward", "lanes", "sum"):
        assert (results[name].mismatches, results[name].untested) == (0, ())
        assert results[name].cases >= 50
    for name, reason in {"opaque": "@unknown", "sine": "accuracy"}.items():
        assert results[name].cases == 0
        assert reason in results[name].untested[0]


@runs("s390x")
def test_a_users_function_on_a_big_endian_target():
    result = one('target triple = "s390x-linux-gnu"\n' + FUNCTIONS, target=None, functions=["lanes"])
    assert (result.target, result.mismatches) == ("s390x", 0) and result.cases >= 300


@runs("s390x")
@needs("clang")
def test_c_is_compiled_for_the_target(tmp_path):
    (source := tmp_path / "f.c").write_text("long double twice(long double x) { return x + x; }")
    result = one(source, target="s390x", cases=20, levels=["-O2"], clang_arguments=["-O1", "-ffp-model=strict"])
    assert result.cases >= 20 and (result.mismatches, result.untested) == (0, ())


@runs("x86-64")
def test_a_lost_mode_change_is_caught(tmp_path):
    result = one(
        FUNCTIONS, functions=["upward"], levels=["-O2"], cases=50, llc=wrapper(tmp_path, "s/\\$2048, %edi/$0, %edi/")
    )
    assert result.breaks == result.cases
    assert "fegetround() = 2048" in result.findings[0].expected


@runs("x86-64")
def test_a_users_function_is_shrunk():
    text = f"""define i64 @f(double %x, double %y) strictfp {{
      %a = call double @llvm.experimental.constrained.fmul.f64(double %x, double %y, {STRICT}) strictfp
      %u = call i64 @llvm.experimental.constrained.fptoui.i64.f64(double %a, metadata !"fpexcept.strict") strictfp
      %r = xor i64 %u, 5
      ret i64 %r
    }}"""
    [found] = [each for each in one(text, levels=["-O2"]).findings if each.symptom == "misses invalid"]
    assert [each.opcode for each in llfp.parse(found.reproducer).functions["f"].instructions()] == ["call", "ret"]
    assert found.inputs[0].startswith("%x = -1.0")


@runs("x86-64")
def test_what_llc_cannot_compile_is_reported_and_the_rest_is_run():
    result = one(
        operations=["maxnum"], formats=["bfloat"], levels=["-O2"], llc_arguments=["-mattr=+avx512bf16,+avx512vl"]
    )
    assert any(each.startswith("constrained: llc") for each in result.untested)


@runs("x86-64")
def test_a_bad_function_does_not_stop_the_rest():
    text = function("bad", "%r = fneg float %z") + function("good", "%r = fneg float %x")
    done = run_cli("conform", "-", "--target", "x86-64", "--json", "--cases", 10, input=text)
    assert done.returncode == 2
    assert "<stdin>:2" in done.stderr
    assert json.loads(done.stdout)["operation"] == "good"


def test_missing_tools_are_named_with_their_packages(tmp_path, monkeypatch):
    target = next(each for each in ("riscv64", "s390x") if not PLATFORMS[each].is_native)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os.path, "exists", lambda _: False)
    packages = f"llvm-22 lld-22 libgcc-s1-{target}-cross libc6-{target}-cross qemu-user"
    with pytest.raises(llfp.InputError, match=f"`apt install {packages}`"):
        conform(target=target)


def test_a_chosen_build_without_llc_is_named(tmp_path):
    assert f"llc, which is not in {tmp_path}" in run_cli("conform", "--llvm", tmp_path).stderr


@runs("x86-64")
def test_an_llc_that_cannot_compile_anything_is_refused_at_once():
    with pytest.raises(llfp.InputError, match="Unknown command line argument '-no-such-option'"):
        conform(target="x86-64", llc_arguments=["-no-such-option"])
    with pytest.raises(llfp.InputError, match="wrote no assembly"):
        conform(target="x86-64", llc="true")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "vax"}, "the target must be one of"),
        ({"operations": ["fadd2"]}, "the operation must be one of"),
        ({"formats": ["ppc_fp128"]}, "the format must be one of"),
        ({"functions": ["f"]}, "functions for a file"),
        ({"operations": ["fpext"], "formats": ["fp128"]}, "no format for such a conversion"),
        ({"llc": "/nowhere/llc"}, "given as llc"),
    ],
)
def test_bad_usage(options, message):
    with pytest.raises(llfp.InputError, match=message):
        conform(**{"target": "x86-64", **options})
