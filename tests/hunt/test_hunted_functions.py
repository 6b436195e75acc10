"""The functions of a hunt: generated ones, and mutants of seeds."""

import os
import re
import subprocess
import sys
from random import Random

import pytest
from support import function, needs, tool

import llfp
from llfp.hunt.inputs import Inputs
from llfp.hunt.mutation import reshaping
from llfp.ieee.formats import DOUBLE, FLOAT, HALF, X87
from llfp.ir import copy_function, print_function

SEEDS = """
%pair = type { float, i32 }
@table = constant [2 x float] [float 1.0, float 2.0]
declare void @use(float)
declare float @sinf(float)
declare <4 x float> @llvm.x86.sse41.round.ps(<4 x float>, i32)

define float @quotient(float %x, float %y) {
  %q = fdiv float %x, %y, !fpmath !0
  %c = fcmp olt float %q, 2.0
  %n = fneg float %q
  %r = select i1 %c, float %n, float %y
  ret float %r
}
define float @calls(float %0) {
  %2 = call float @sinf(float %0)
  call void @use(float %2)
  %3 = call float @f1(float %2)
  ret float %3
}
define float @f1(float %x) {
  %b = bitcast float %x to i32
  %m = and i32 %b, 2147483647
  %r = bitcast i32 %m to float
  ret float %r
}
define float @memory(ptr %p, i1 %c) {
  %field = getelementptr %pair, ptr %p, i64 1, i32 0
  %v = load float, ptr @table
  br i1 %c, label %then, label %end
then:
  %old = atomicrmw fadd ptr %field, float %v monotonic
  br label %end
end:
  %r = phi float [ %v, %0 ], [ %old, %then ]
  ret float %r
}
define <4 x float> @immediate(<4 x float> %x, i32 %n) {
  %r = call <4 x float> @llvm.x86.sse41.round.ps(<4 x float> %x, i32 1)
  ret <4 x float> %r
}
!0 = !{float 2.5}
"""
OTHER_SEEDS = """
target triple = "aarch64-unknown-linux-gnu"
declare void @use(double)
define void @passes_on(double %x) {
  %r = call double @llvm.maxnum.f64(double %x, double 1.0)
  call void @use(double %r)
  ret void
}
"""


def seeds(*texts):
    modules = [llfp.parse(each) for each in texts or (SEEDS, OTHER_SEEDS)]
    return [module.functions[name] for module in modules for name in module.definition_names()]


def definitions(inputs, indices):
    found = {}
    for text, numbers in inputs.modules(indices):
        module = llfp.parse(text)
        found |= {number: module.functions[f"f{number}"] for number in numbers}
    return found


def texts(inputs, indices):
    return {number: each.text for number, each in definitions(inputs, indices).items()}


def assert_valid(inputs, count):
    """To llfp and to LLVM, which also has the same names for the intrinsics."""
    assert all(each.blocks for each in definitions(inputs, range(count)).values())
    for text, _ in inputs.modules(range(count)):
        done = subprocess.run([tool("opt"), "-S", "-passes=verify"], input=text, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        assert {*re.findall(r"@llvm[\w.]+", text)} == {*re.findall(r"@llvm[\w.]+", done.stdout)}


@needs("opt")
@pytest.mark.parametrize("passes", ["instcombine", "default<O2>", "sroa,gvn,vector-combine,licm", "slp-vectorizer"])
def test_generated_functions_are_valid(passes):
    assert_valid(Inputs(1, passes=passes), 400)


@needs("opt")
def test_mutants_are_valid():
    assert_valid(Inputs(1, seeds()), 700)


def test_every_kind_of_construct_is_generated():
    ((text, _),) = Inputs(0, passes="instcombine").modules(range(8000))
    expected = (
        "half bfloat float double x86_fp80 fp128 nnan ninf nsz reassoc nofpclass is.fpclass llvm.assume constrained "
        "denormal-fp-math shufflevector select phi loop alloca bitcast fptrunc uitofp @powf llvm.fma undef poison"
    )
    assert not [word for word in expected.split() if word not in text]


@pytest.mark.parametrize(
    ("passes", "word"), [("indvars", "loop"), ("simplifycfg", "phi"), ("sroa", "alloca"), ("slp-vectorizer", "load")]
)
def test_the_passes_decide_the_mix(passes, word):
    def count(pipeline):
        return sum(word in each for each in texts(Inputs(0, passes=pipeline), range(200)).values())

    assert count(passes) > 20 + count("instcombine")


@pytest.mark.parametrize(
    ("passes", "has_triple"), [("slp-vectorizer", True), ("slp-vectorizer -mtriple=aarch64", False), ("gvn", False)]
)
def test_a_pass_that_weighs_costs_gets_a_processor(passes, has_triple):
    ((text, _),) = Inputs(0, passes=passes).modules(range(3))
    assert text.startswith("target triple") == has_triple


@needs("opt")
def test_functions_for_a_back_end_keep_to_its_formats_and_to_what_can_be_run():
    inputs = Inputs(0, backend=True, formats=[FLOAT, DOUBLE])
    assert_valid(inputs, 400)
    ((text, _),) = inputs.modules(range(400))
    assert not re.search(
        r"\b(half|bfloat|fp128|x86_fp80|undef|sin|powi?)\b|declare \w+ @(?!llvm)|round\.(?!dyn|[fv])", text
    )


def test_a_function_depends_only_on_its_number_and_the_seed():
    forwards, backwards = (texts(Inputs(5, seeds()), order) for order in (range(150), range(149, -1, -1)))
    assert forwards == backwards != texts(Inputs(6, seeds()), range(150))


def test_another_process_makes_the_same_functions():
    program = f"""
import llfp
from llfp.hunt.inputs import Inputs
module = llfp.parse({SEEDS!r})
print(Inputs(3, [module.functions[name] for name in module.definition_names()]).modules(range(300)), end="")
"""
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": "77"}, capture_output=True, text=True
    )
    assert done.stdout == str(Inputs(3, seeds(SEEDS)).modules(range(300))), done.stderr


def test_the_seeds_come_first_and_are_left_as_they_were():
    given = seeds()
    before, inputs = [(print_function(each), list(each.module.functions)) for each in given], Inputs(0, given)
    made = texts(inputs, range(200))
    assert [(print_function(each), list(each.module.functions)) for each in given] == before
    assert inputs.origin(0) == "taken from <string>:@quotient" and "%q = fdiv float %x, %y" in made[0]
    assert {inputs.origin(each).split()[0] for each in range(len(given), 200)} == {"mutated", "generated"}


def test_seeds_that_disagree_get_modules_of_their_own():
    for text, numbers in Inputs(0, seeds()).modules(range(6)):
        assert ("aarch64" in text) == (numbers == [5])


def test_every_kind_of_change_is_made():
    inputs = Inputs(0, seeds(SEEDS)[:1])
    text = "".join(each for n, each in texts(inputs, range(600)).items() if inputs.origin(n) != "generated")
    expected = "ninf|ogt|fmul|nofpclass|llvm.assume|fabs|double|x float>|constrained.fdiv|denormal-fp-math|phi|0x7FF"
    assert not [word for word in expected.split("|") if word not in text]


def test_an_unreadable_seed_gives_way_to_generated_functions():
    inputs = Inputs(0, [llfp.parse(function("f", "%r = fadd float %x, %missing")).functions["f"]])
    assert {inputs.origin(each) for each in range(10)} == {"generated"} and len(definitions(inputs, range(10))) == 10


def reshaped(body, change, *arguments):
    copy = copy_function(llfp.parse(function("f", body)).functions["f"])
    return change(Random(0), copy, *arguments) and print_function(copy)


def test_another_format_keeps_the_meaning_of_masks_and_edges():
    body = "%b = bitcast float %x to i32; %m = and i32 %b, 2147483647; %a = bitcast i32 %m to float"
    text = reshaped(
        f"{body}; %r = call float @llvm.minnum.f32(float %a, float 0x47EFFFFFE0000000)", reshaping.other_format, [HALF]
    )
    assert "and i16 %b, 32767" in text and "@llvm.minnum.f16(half %a, half 0xH7BFF)" in text


def test_a_library_call_follows_the_format_or_prevents_the_change():
    body = "%r = call float @sinf(float %x)"
    module = llfp.parse(function("f", body) + "declare float @sinf(float)")
    for formats, expected in (([DOUBLE], True), ([X87], False)):
        copy = copy_function(module.functions["f"])
        assert reshaping.other_format(Random(0), copy, formats) == expected
        assert not expected or "call double @sin(double %x)" in print_function(copy)


def test_a_loop_feeds_the_result_back():
    text = reshaped("%r = fmul float %x, 2.0", reshaping.in_a_loop)
    trips = int(re.search(r"icmp ult i32 \S+ (\d)", text)[1])
    unrolled = function("tgt", f"%r = fmul float %x, {2.0**trips}")
    assert [each.verdict for each in llfp.check(text.replace("@f(", "@src(") + "\n" + unrolled)] == ["correct"]
