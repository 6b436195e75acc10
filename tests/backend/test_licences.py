"""`conform` on functions with fast-math flags and flushing denormal modes."""

import struct
from random import Random

import pytest
from backend.planting import X86, breaks, results, runs, wrapper

from llfp import clock
from llfp.backend import Severity
from llfp.backend.conformance import trial
from llfp.backend.conformance.adapter import adapted
from llfp.backend.conformance.cases import cases_for
from llfp.backend.conformance.judge import RunJudge
from llfp.backend.conformance.platforms import PLATFORMS
from llfp.backend.conformance.subject import InputCase, Observed
from llfp.ieee.rounding import NEAREST
from llfp.ir import parse

TARGET = PLATFORMS["x86-64"]
INF, NAN = float("inf"), float("nan")
FLUSHES = '"denormal-fp-math"="preserve-sign"'


def function(body, attributes="", result="float", name="f"):
    lines = "".join(f"  {each.strip()}\n" for each in body.split(";"))
    return f"define {result} @{name}(float %x, float %y, float %z) {attributes} {{\n{lines}  ret {result} %r\n}}\n"


def judge_of(text, target=TARGET):
    return RunJudge(adapted(parse(text).functions["f"], target), target)


def bits(value):
    return value if isinstance(value, int) else struct.unpack("<I", struct.pack("<f", value))[0]


def is_broken(text, arguments, result, target=TARGET):
    judge, case = judge_of(text, target), InputCase(tuple(map(bits, arguments)), NEAREST)
    assert judge.defined([case])
    faults = judge.faults([(case, Observed((bits(result),), frozenset()))])
    return any(each.severity is Severity.BREAKS for each in faults.values())


SUM = "%a = fadd reassoc float %x, %y; %r = fadd reassoc float %a, %z"
PRODUCT = SUM.replace("fadd", "fmul")
BELOW = SUM.replace("%r", "%b") + "; %c = fcmp olt float %b, 6.0; %r = select i1 %c, float 1.0, float 2.0"
SPILLED = SUM.replace("%r", "%b") + "; %p = alloca float; store float %b, ptr %p; %r = load i32, ptr %p"
ROOT = "%r = call afn float @llvm.sqrt.f32(float %x)"
SIGNED = "%s = fadd nsz float %z, %z; %t = call float @llvm.copysign.f32(float 4.0, float %s); " + SUM.replace(
    "%z", "%t"
)


@pytest.mark.parametrize(
    ("text", "arguments", "allowed", "wrong"),
    [
        (function(SUM), (1.0, 2.0, 3.0), 6.0, 6.0000005),
        (function(SUM), (1e9, -1e9, 1.0), 0.0, 1e4),
        (function(SUM), (1.0, -1.0, 0.0), -0.0, 1e-30),
        (function(PRODUCT), (1e30, 1e-30, 1e30), INF, None),
        (function(PRODUCT), (1.1, 1.2, 1.3), 1.7160002, 1.7161),
        (function(SUM.replace("reassoc", "nnan")), (1e9, -1e9, 1.0), 1.0, 0.0),
        (function(SUM.replace("reassoc ", ""), '"unsafe-fp-math"="true"'), (1e9, -1e9, 1.0), 0.0, 1e4),
        (function("%r = fmul reassoc float %x, %y"), (INF, 2.0, 0.0), INF, NAN),
        (function("%r = fdiv arcp float %x, %y"), (1.0, 4.0, 0.0), 0.249, 0.2),
        (function("%r = fdiv reassoc float %x, %y"), (1.0, 4.0, 0.0), 0.25, 0.249),
        (function("%r = fdiv arcp float %x, %y"), (2e38, 2e38, 0.0), 0.0, None),
        (function("%r = fdiv float %x, %y, !fpmath !0") + "!0 = !{float 2.5}", (1.0, 4.0, 0.0), 0.25000003, 0.2501),
        (function(ROOT), (4.0, 0.0, 0.0), 1.99, 1.5),
        (function("%r = call afn float @llvm.pow.f32(float %x, float 0.25)"), (16.0, 0.0, 0.0), 1.999, 4.0),
        (function(BELOW), (1.0, 2.0, 3.0), 2.0, 1.0),
        (function(BELOW), (1e9, -1e9, 7.0), 1.0, None),
        (function(SPILLED, result="i32"), (1e9, -1e9, 1.0), 0, None),
        (function(SPILLED, result="i32"), (1.0, 2.0, 3.0), 6.0, 0),
        (function(SIGNED), (0.1, 0.2, 0.0), -3.7000003, None),
        (function("%r = bitcast float %x to i32", '"no-nans-fp-math"="true"', "i32"), (NAN, 0.0, 0.0), 0, None),
        (function("%r = fmul float %x, 1.0", FLUSHES), (5, 0.0, 0.0), 5, 4),
        (function("%r = fmul float %x, 0.5", FLUSHES), (-2e-38, 0.0, 0.0), -0.0, 0.0),
        (function("%r = call float @llvm.canonicalize.f32(float %x)", FLUSHES), (5, 0.0, 0.0), 0, 5),
    ],
)
def test_what_a_licence_covers(text, arguments, allowed, wrong):
    assert not is_broken(text, arguments, allowed)
    assert wrong is None or is_broken(text, arguments, wrong)


def test_a_processor_that_cannot_flush_is_not_held_to_it():
    text = function("%r = call float @llvm.canonicalize.f32(float %x)", FLUSHES)
    assert not is_broken(text, (5, 0.0, 0.0), 5, PLATFORMS["riscv64"])
    assert is_broken(text, (1.0, 0.0, 0.0), 2.0, PLATFORMS["riscv64"])


def rounded(value):
    try:
        return struct.unpack("<f", struct.pack("<f", value))[0]
    except OverflowError:
        return INF if value > 0 else -INF


def regrouped(random, terms, combine):
    terms = random.sample(terms, len(terms))
    while len(terms) > 1:
        terms.insert(random.randrange(len(terms) - 1), rounded(combine(terms.pop(), terms.pop())))
    return terms[0]


def test_no_grouping_of_a_polynomial_leaves_its_bound():
    """(x + y) * (z - 3) * x, multiplied out in random orders with the host's arithmetic."""
    body = "%a = fadd reassoc float %x, %y; %b = fsub reassoc float %z, 3.0; %c = fmul reassoc float %a, %b"
    judge, random, pairs = judge_of(function(f"{body}; %r = fmul reassoc float %c, %x")), Random(0), []
    for case in judge.defined(cases_for(judge.subject, 1000, "")):
        x, y, z = struct.unpack("<3f", struct.pack("<3I", *case.row))
        products = [regrouped(random, [a, b, x], float.__mul__) for a in (x, y) for b in (z, -3.0)]
        pairs.append((case, Observed((bits(regrouped(random, products, float.__add__)),), frozenset())))
    faults = list(judge.faults(pairs).values())
    assert {each.severity for each in faults} == {Severity.ALLOWED}
    assert sum(each.symptom == "rewritten" for each in faults) > 30


REWRITTEN = "".join(
    function(body, attributes, name=name)
    for name, (body, attributes) in {
        "folded": ("%a = fmul fast float %x, 3.0; %r = fmul fast float %a, 7.0", ""),
        "estimated": ("%r = fdiv fast float %x, %y", '"reciprocal-estimates"="all:0"'),
        "root": (ROOT.replace("afn", "fast"), f'"reciprocal-estimates"="all:1" {FLUSHES}'),
        "tiny": ("%r = fmul float %x, %y", FLUSHES),
    }.items()
)


@pytest.mark.parametrize("target", [pytest.param(name, marks=runs(name)) for name in ("x86-64", "aarch64")])
def test_licensed_code_runs_and_breaks_nothing(target):
    found = results(REWRITTEN, target=target)
    assert all(each.cases and not each.breaks for each in found.values())
    assert found["folded"].mismatches and found["estimated"].mismatches
    assert found["tiny"].mismatches < found["tiny"].cases // 50  # it would differ wherever it did not flush


@X86
def test_faults_in_licensed_code_are_caught(tmp_path):
    off_by_an_ulp = "s/0x41a80000/0x41a80001/; s/rcpss/rsqrtss/"
    assert breaks(REWRITTEN, llc=wrapper(tmp_path, off_by_an_ulp)) == {"folded", "estimated"}


@X86
def test_a_function_that_takes_too_long_to_judge_is_not_run_and_costs_no_other(monkeypatch):
    faults = RunJudge.faults

    def slow_on_one(judge, pairs):
        if "slow" in (judge.subject.shown or judge.subject.name):
            later = clock.now() + trial._JUDGING_SECONDS + 1
            with monkeypatch.context() as patch:
                patch.setattr(clock, "now", lambda: later)
                clock.check()
        return faults(judge, pairs)

    monkeypatch.setattr(RunJudge, "faults", slow_on_one)
    found = results("".join(function("%r = fadd float %x, %y", name=name) for name in ("slow", "quick")), cases=20)
    assert not found["slow"].cases and "could not tell in 20 s" in found["slow"].untested[0]
    assert found["quick"].cases and not found["quick"].untested
