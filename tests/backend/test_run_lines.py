"""`conform` on back-end tests: RUN lines, batches, ABIs and the routines that llfp supplies."""

import pytest
from backend.planting import runs, wrapper
from support import function, json_lines, run_cli, tool

import llfp
from llfp.backend import PLATFORMS, conform
from llfp.backend.conformance.cases import cases_for
from llfp.backend.conformance.catalogue import subjects_of
from llfp.backend.conformance.executable import Executable
from llfp.backend.conformance.judge import RunJudge
from llfp.backend.conformance.modules import Promises
from llfp.backend.conformance.platforms import find_tools
from llfp.backend.conformance.processors import processor_of
from llfp.backend.conformance.run_lines import NotRun, line_for, promises_of
from llfp.ieee.formats import FORMATS, IEEE_FORMATS

EXCEPT = 'metadata !"fpexcept.strict"'
ADD = function("add", "%r = fadd float %x, 2.5")
CLAMP = function("clamp", "%c = fcmp ogt float %x, 2.5; %r = select i1 %c, float %x, float 2.5")


def lines(*arguments):
    return "".join(f"; RUN: llc {each} < %s | FileCheck %s\n" for each in arguments)


def results(text, **options):
    return list(conform(text, **{"run_lines": True, "cases": 30, "jobs": 1, "reduce": False, **options}))


def agree(found):
    return all(each.cases and not each.breaks and not each.untested for each in found)


def counting_llc(folder):
    """An llc, and the file in which it notes what it compiles."""
    (path := folder / "llc").write_text(f'#!/bin/sh\necho "$@" >> {folder}/calls\nexec {tool("llc")} "$@"\n')
    path.chmod(0o755)
    return str(path), folder / "calls"


@pytest.mark.parametrize(
    ("words", "triple", "target", "kept", "note"),
    [
        ("-mtriple x86_64-- -mattr -sse3 -O 1", "", "x86-64", "-mattr=-sse3 -O=1", ""),
        ("-mtriple=arm64-apple-ios -aarch64-neon-syntax=apple", "s390x", "aarch64", "", "arm64-apple-ios"),
        ("-march=x86-64 -filetype=obj -stop-after=x", "i686-pc-win32", "x86-64", "", "i686-pc-win32"),
        ("-mcpu=z13 -global-isel", "s390x-ibm-linux", "s390x", "-mcpu=z13 -global-isel", ""),
    ],
)
def test_a_line_is_made_for_linux(words, triple, target, kept, note):
    line = line_for(words.split(), llfp.parse(f'target triple = "{triple}"'), None)
    assert (line.platform.name, line.arguments) == (target, (f"-mtriple={line.platform.triple}", *kept.split()))
    assert line.note.endswith(note) and bool(line.note) == bool(note)


@pytest.mark.parametrize(
    "words",
    [
        "-mtriple=i686",
        "-march=x86",
        "-mtriple=x86_64-linux-gnux32",
        "-mtriple=aarch64_be",
        "-mtriple=arm64_32-apple-watchos",
        "-mtriple=riscv64 -target-abi lp64e",
        "-mtriple=aarch64 -start-after=isel",
    ],
)
def test_what_cannot_honestly_be_run(words):
    with pytest.raises(NotRun):
        line_for(words.split(), llfp.parse(ADD), None)


def test_options_that_change_the_promise():
    assert promises_of(["-fp-contract=on", "--enable-no-nans-fp-math=false", "-denormal-fp-math=ieee"]) == Promises()
    assert promises_of(["-fp-contract", "fast", "-enable-no-infs-fp-math", "-denormal-fp-math=preserve-sign"]) == (
        (('"denormal-fp-math"', "preserve-sign,preserve-sign"), ('"no-infs-fp-math"', "true")),
        {"contract"},
    )


@runs("aarch64")
def test_a_fault_is_reported_once_and_its_reproducer_is_a_test(tmp_path):
    (tmp_path / "tests").mkdir()
    head = lines("-mtriple=aarch64 -O2", "-mtriple=arm64-apple-darwin -mattr=+crc", "-mtriple=armv7")
    (tmp_path / "tests/a.ll").write_text(head + CLAMP + ADD)
    (tmp_path / "tests/b.ll").write_text(f"; RUN: opt -S < %s\n{ADD}")
    done = run_cli("conform", "--run-lines", "tests", "--cases=30", "--reproducers=bugs", "-j1", cwd=tmp_path)
    assert done.returncode == 1
    assert done.stdout.count("breaks LangRef: NaN for a number") == done.stdout.count("compiled for Linux") == 1
    assert "; line 1, line 2)" in done.stdout and "tests/a.ll: line 3: not run: armv7" in done.stdout
    [again] = results(tmp_path / "bugs")
    assert (again.operation, again.findings[0].symptom) == ("clamp", "NaN for a number")


@runs("x86-64")
def test_exit_status_and_errors(tmp_path):
    def status(text, *options):
        return run_cli("conform", "--run-lines", "-", "--cases=5", *options, input=text)

    assert status(lines("-mtriple=i686", "-mtriple=x86_64") + ADD).returncode == 0
    refused = status(lines("-mtriple=i686", "-mtriple=x86_64 -no-such-option") + ADD)
    assert refused.returncode == 3 and "Unknown command line argument" in refused.stdout
    assert "no RUN line gives it to llc" in status(ADD).stderr
    done = status(lines("-load=x.so", "-mtriple=x86_64") + function("bad", "%r = fneg float %z") + ADD, "--json")
    assert done.returncode == 2 and "<stdin>:1: error" in done.stderr and "<stdin>:4:" in done.stderr
    assert [(each["operation"], each["levels"]) for each in json_lines(done)] == [("add", ["line 2"])]


@runs("x86-64")
def test_allowed_differences_are_shown_on_request():
    body = "%r = call float @llvm.maximumnum.f32(float %x, float %y)"
    text = lines("-mtriple=x86_64") + function("f", body, "float (float %x, float %y)")
    quiet, loud = (run_cli("conform", "--run-lines", "-", "--cases=5", *x, input=text) for x in ([], ["--allowed"]))
    assert quiet.returncode == loud.returncode == 0
    assert "1 allowed" in quiet.stdout and "observed" not in quiet.stdout and "observed" in loud.stdout


@runs("aarch64")
def test_options_license_only_their_own_line(tmp_path):
    body = "%m = fmul float %x, %x; %r = fsub float %m, 1.0"
    text = lines("-mtriple=aarch64 -fp-contract=fast") + function("f", body)
    [fused] = results(text, cases=300)
    assert fused.mismatches and agree([fused])
    (llc := tmp_path / "llc").write_text(f'#!/bin/sh\nexec {tool("llc")} -fp-contract=fast "$@"\n')
    llc.chmod(0o755)
    assert results(lines("-mtriple=aarch64") + function("f", body), cases=300, llc=str(llc))[0].breaks


@runs("x86-64")
def test_a_batch_shares_llc_and_survives_its_members(tmp_path):
    text = "".join(function(f"f{at}", f"%r = fadd float %x, {at}.0") for at in range(20))
    text = text.replace("fadd float %x, 7.0", "call float @llvm.sqrt.f32(float %x)")
    crash = f"%r = call float @llvm.experimental.constrained.minimum.f32(float %x, float 1.0, {EXCEPT})"
    text += f"define float @crash(float %x) strictfp {{\n{crash} strictfp\nret float %r\n}}\n"
    llc, calls = counting_llc(tmp_path)
    found = results(lines("-mtriple=x86_64") + text, llc=llc)
    assert agree(found[:20]) and "crashed" in found[20].untested[0]
    assert calls.read_text().count("test.ll") == 2
    found = results(lines("-mtriple=x86_64") + text, llc=wrapper(tmp_path, "s/sqrtss.*/movl $0, 0/"))
    assert [each.operation for each in found if each.breaks] == ["f7"] and agree(found[8:20])


@runs("x86-64")
def test_an_illegal_instruction_is_no_finding(tmp_path):
    text = lines("-mtriple=x86_64") + ADD + function("neg", "%r = fneg float %x")
    add, neg = results(text, llc=wrapper(tmp_path, "s/addss.*/ud2/"))
    assert (add.cases, add.breaks) == (0, 0) and "instruction" in add.untested[0] and agree([neg])


SIGNATURES = """
%pair = type { double, <2 x half> }
@total = external global double
define internal fastcc %pair @fields(i200 %n, <3 x half> %h, i1 signext %c) {
  %d = uitofp i1 %c to double
  %old = load double, ptr @total
  %sum = fadd double %old, %d
  store double %sum, ptr @total
  %low = trunc i200 %n to i64
  %b = bitcast i64 %low to double
  %two = shufflevector <3 x half> %h, <3 x half> poison, <2 x i32> <i32 2, i32 0>
  %p = insertvalue %pair poison, double %b, 0
  %q = insertvalue %pair %p, <2 x half> %two, 1
  ret %pair %q
}
define float @fmod(float %x, float %y) {
  %a = fpext float %x to double
  %b = fpext float %y to double
  %m = frem double %a, %b
  %c = fcmp olt double %m, %a
  %r = select i1 %c, float %x, float %y
  ret float %r
}
define i64 @"odd name"(double %x, float %y) {
  %f = call float @llvm.floor.f32(float %y)
  %w = fpext float %f to double
  %s = fmul double %x, %w
  %r = call i64 @llvm.fptosi.sat.i64.f64(double %s)
  ret i64 %r
}
"""


@pytest.mark.parametrize("target", [pytest.param(each, marks=runs(each)) for each in PLATFORMS])
def test_signatures_names_and_soft_float(target):
    triple = f"-mtriple={PLATFORMS[target].architecture}"
    head = lines(triple, *[f"{triple} -mattr=+f -target-abi=lp64f -frame-pointer=all"] * (target == "riscv64"))
    found = results(head + SIGNATURES)
    assert len(found) == 3 and agree(found)
    assert ("__muldf3" in str(found[2].notes)) == (target == "riscv64")


@runs("x86-64")
def test_a_foreign_abi_does_not_reach_the_libraries():
    [found] = results(lines("-mtriple=x86_64 -mattr=+soft-float") + function("f", "%r = frem float %x, 3.0"))
    assert not found.cases and "fmodf with an ABI" in found.untested[0]


@pytest.mark.parametrize(
    ("arguments", "attributes"),
    [
        pytest.param("-mtriple=x86_64", '"target-features"="+avx"', marks=runs("x86-64")),
        pytest.param("-mtriple=aarch64 -mattr=+sve", "vscale_range(8,8)", marks=runs("aarch64")),
        pytest.param("-mtriple=riscv64 -mattr=+v,+zvl512b", "", marks=runs("riscv64")),
        pytest.param("-mtriple=s390x -mcpu=z15", "", marks=runs("s390x")),
    ],
)
def test_vector_registers_are_as_long_as_the_code_assumes(arguments, attributes):
    text = f"""define <32 x i32> @f(<32 x float> %x) {attributes} {{
      %r = call <32 x i32> @llvm.fptosi.sat.v32i32.v32f32(<32 x float> %x)
      %a = fadd <32 x float> %x, %x
      %b = fcmp olt <32 x float> %a, zeroinitializer
      %s = select <32 x i1> %b, <32 x i32> zeroinitializer, <32 x i32> %r
      ret <32 x i32> %s
    }}"""
    assert agree(results(lines(arguments) + text, cases=5))


@runs("s390x")
@pytest.mark.parametrize(
    ("other", "rest"), [("0.0", "ret i1 %r"), ("%y", "%s = icmp ult i32 %n, 7\nret i1 %s")], ids=["with zero", "unused"]
)
def test_a_comparison_raises_invalid_under_qemu(other, rest):
    compare = f'i1 @llvm.experimental.constrained.fcmp.f32(float %x, float {other}, metadata !"oeq", {EXCEPT})'
    text = f"define i1 @f(float %x, float %y, i32 %n) strictfp {{\n%r = call {compare} strictfp\n{rest}\n}}\n"
    assert agree(results(lines("-mtriple=s390x") + text))


@runs("s390x")
def test_widening_products_are_right_under_qemu():
    text = "".join(
        function(
            f"{wide}{place}",
            f"%z = load {narrow}, ptr %p; %a = fpext {narrow} %x to {wide}; %b = fpext {narrow} {other} to {wide}; "
            f"%r = fmul {wide} %a, %b",
            f"{wide} ({narrow} %x, {narrow} %y, ptr %p)",
        )
        for narrow, wide in (("float", "double"), ("double", "fp128"))
        for place, other in enumerate(("%x", "%y", "%z"))
    )
    assert agree(results(lines("-mtriple=s390x") + text, cases=10))


@pytest.mark.parametrize(
    ("target", "conversions"),
    [
        pytest.param("x86-64", "float bfloat, double bfloat, x86_fp80 bfloat", marks=runs("x86-64")),
        pytest.param("aarch64", "fp128 bfloat", marks=runs("aarch64")),
        pytest.param("riscv64", "float half, half float, fp128 half, i128 half, u128 half", marks=runs("riscv64")),
        pytest.param("s390x", "double half, half fp128", marks=runs("s390x")),
    ],
)
def test_supplied_routines_have_the_models_bits_and_flags(target, conversions, tmp_path):
    """The model runs a strict conversion, and the target a call of the routine."""
    platform = PLATFORMS[target]
    modes = {"half": "hf", "bfloat": "bf", "float": "sf", "double": "df", "x86_fp80": "xf", "fp128": "tf"}
    subjects, text = [], ""
    for a, b in map(str.split, conversions.split(",")):
        if a in modes:
            kind, operation = ("extend", "fpext") if a == "half" else ("trunc", "fptrunc")
            routine, f, variant = f"__{kind}{modes[a]}{modes[b]}2", a, f"to {b}"
        else:
            routine, operation = ("__floattihf", "sitofp") if a == "i128" else ("__floatuntihf", "uitofp")
            f, variant = b, "from i128"
        forms = subjects_of(operation, FORMATS[f], platform._replace(formats=IEEE_FORMATS))
        subjects.append(subject := next(each for each in forms if each.variant == variant))
        [x], [r] = subject.parameters, subject.results
        text += f"declare {r} @{routine}({x})\n"
        text += f"define {r} @{subject.name}({x} %x) {{\n%r = call {r} @{routine}({x} %x)\nret {r} %r\n}}\n"
    program = Executable(processor_of(find_tools(platform)), subjects, text, tmp_path)
    program.link()
    for subject in subjects:
        judge = RunJudge(subject, platform)
        cases = judge.defined(cases_for(subject, 2000, "routines"))
        [seen] = program.run([(subject, cases)])
        assert program.supplied(subject) and not judge.faults(list(zip(cases, seen, strict=True)))


@pytest.mark.parametrize("target", [pytest.param(each, marks=runs(each)) for each in ("x86-64", "aarch64")])
def test_switching_flushing_keeps_the_result(target):
    text = function("f", "%r = fcmp oeq float %x, 0.0", "i1 (float %x)")
    assert agree(results(lines("-denormal-fp-math=preserve-sign") + text, target=target))


SCALABLE = """define <vscale x 2 x float> @f(<vscale x 2 x double> %x, <vscale x 2 x i1> %c, ptr %out) {
  %n = call i32 @llvm.vscale.i32()
  store volatile i32 %n, ptr %out
  %a = call <vscale x 2 x double> @llvm.sqrt.nxv2f64(<vscale x 2 x double> %x)
  %s = select <vscale x 2 x i1> %c, <vscale x 2 x double> %a, <vscale x 2 x double> %x
  %r = fptrunc <vscale x 2 x double> %s to <vscale x 2 x float>
  ret <vscale x 2 x float> %r
}
"""


@pytest.mark.parametrize(
    ("short", "long"),
    [
        pytest.param("-mtriple=aarch64 -mattr=+sve", "-aarch64-sve-vector-bits-min=512", marks=runs("aarch64")),
        pytest.param("-mtriple=riscv64 -mattr=+v", "-mattr=+zvl256b", marks=runs("riscv64")),
    ],
)
def test_scalable_vectors_run_at_each_lines_length(short, long, tmp_path):
    found = results(lines(short, f"{short} {long}") + SCALABLE)
    assert len(found) == 2 and agree(found)
    assert results(lines(short) + SCALABLE, llc=wrapper(tmp_path, "/fsqrt/d"))[0].breaks
