import re
import subprocess

import pytest
from support import function, needs_llvm, pair, tool

import llfp


def instructions(reduction):
    """Each side's instructions, without the names of values."""
    bodies = re.findall(r"define [^\n]*@(?:src|tgt)\(.*?\n(.*?)\n}", reduction.text, re.DOTALL)
    lines = (re.findall(r"^  (?:%\S+ = )?(.*)", body, re.MULTILINE) for body in bodies)
    return [[re.sub(r"%[\w.]+", "%", line) for line in each] for each in lines]


ADD_ZERO = [["fadd float %, 0.000000e+00", "ret float %"], ["ret float %"]]


def test_context_and_a_right_rewrite_are_cut_away():
    source = "%m = fmul nnan float %x, %y; %a = fdiv float %m, 2.0; %b = fadd float %a, 0.0; %r = fmul float %b, %z"
    target = "%m = fmul nnan float %x, %y; %a = fmul float %m, 0.5; %r = fmul float %a, %z"
    reduction = llfp.reduce(pair(source, target, "float (float noundef %x, float %y, float %z)"))
    assert instructions(reduction) == ADD_ZERO
    assert reduction.instructions == (9, 3)
    assert len(llfp.parse(reduction.text).functions["src"].parameters) == 1
    assert [result.verdict for result in llfp.check(reduction.text)] == ["incorrect"]


def test_branches_and_lanes_are_cut_away():
    body = "entry:; br i1 %c, label %a, label %b; a:; {}; br label %b; b:; %r = phi <2 x float> [%x, %entry], [%s, %a]"
    source = body.format("%n = fneg <2 x float> %x; %s = fadd <2 x float> %n, <float -0.0, float 0.0>")
    target = body.format("%s = fneg <2 x float> %x")
    reduction = llfp.reduce(pair(source, target, "<2 x float> (i1 %c, <2 x float> %x)"))
    assert instructions(reduction) == ADD_ZERO


def test_the_flag_that_is_at_fault_stays():
    source = "%a = fmul nsz float %x, 3.0; %r = fadd nsz float %a, 1.0"
    reduction = llfp.reduce(pair(source, source.replace("fmul", "fmul ninf")))
    assert [each[0] for each in instructions(reduction)] == [
        "fmul float %, 3.000000e+00",
        "fmul ninf float %, 3.000000e+00",
    ]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("%m = fmul float %x, %x; %r = call float @llvm.fabs.f32(float %m)", "%r = fmul float %x, %x"),
        ("%m = fadd float %x, 1.0; %r = fsub float %m, %x", "%m = fadd float %x, 1.0; ret float 1.0"),
    ],
)
def test_context_that_the_rewrite_rests_on_stays(source, target):
    reduction = llfp.reduce(pair(source, target))
    assert len(instructions(reduction)[0]) == 3


def test_two_modules_become_one():
    extra = "%pair = type { float, float }\ndeclare float @llvm.fabs.f32(float)\n" + function("other", "ret float %x")
    start, signature = "%x = extractvalue %pair %p, 0; ", "float (%pair %p)"
    before = extra + function("f", start + "%r = call float @llvm.fabs.f32(float %x)", signature)
    reduction = llfp.reduce(before, extra + function("f", start + "ret float %x", signature))
    assert list(llfp.parse(reduction.text).functions) == ["src", "tgt", "llvm.fabs.f32"]
    assert instructions(reduction) == [["call float @llvm.fabs.f32(float %)", "ret float %"], ["ret float %"]]


@needs_llvm
def test_with_passes_the_target_is_still_what_opt_makes():
    body = "%a = fadd float %x, %y; %b = fneg float %y; %c = fmul float %b, 1.0; %r = select i1 %p, float %a, float %c"
    text, options = function("f", body, "float (i1 %p, float %x, float %y)"), llfp.Options(llfp.Rules(nan="ieee"))
    reduction = llfp.reduce(text, passes="instsimplify", options=options)
    assert instructions(reduction) == [["fmul float %, 1.000000e+00", "ret float %"], ["ret float %"]]
    subprocess.run([tool("opt"), "-disable-output"], input=reduction.text, text=True, check=True)


def test_a_right_pair_is_refused():
    with pytest.raises(llfp.InputError, match="no pair is incorrect"):
        llfp.reduce(pair("ret float %x", "ret float %x"))
