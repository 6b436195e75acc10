"""Edited IR, checked by LLVM's own verifier and optimizer."""

import re
import subprocess

import pytest
from support import needs_clang, tool
from triage_projects import Project

from llfp.ir.model import FAST_MATH_FLAGS
from llfp.triage.editing.instrumentation import Watcher
from llfp.triage.editing.sites import TextModule
from llfp.triage.editing.withdrawal import Withdrawal

pytestmark = needs_clang

AWKWARD = r"""
#include <complex>
typedef float four __attribute__((vector_size(16)));
struct Pair { double a; float b; };
four vectors(four x, double (*f)(double, ...))
{ return x * (four){1, 2, 3, 4} + (four){2, 2, 2, 2} * float(f(1.5, 2.0)); }
Pair pair(long double x, _Float16 h, __float128 q) { return {double(x + q), float(-h)}; }
std::complex<float> product(std::complex<float> a, std::complex<float> b) { return a * b / std::abs(a); }
double tail(double x) { [[clang::musttail]] return tail(x - 1); }
double größe(double x, int n)
{ switch (n) { case 1: return -0.0; case 2: asm("" : "+m"(x)); } return n ? x : 1e308 * 10; }
"""


def run(program, *arguments, text):
    done = subprocess.run([tool(program), *arguments], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def module_of(source, *options):
    front_end = [
        "-O2",
        "-ffast-math",
        "-w",
        "-S",
        "-emit-llvm",
        "-Xclang",
        "-disable-llvm-passes",
        "-gline-tables-only",
    ]
    text = run("clang", *front_end, *options, "-fno-discard-value-names", "-x", "c++", "-", "-o", "-", text=source)
    return TextModule(text, lambda file: file.endswith("<stdin>"))


@pytest.fixture(scope="module")
def awkward():
    source = AWKWARD + Project.named("exceptions").files["check.cpp"]
    return module_of(source, "-std=c++20", "-fno-cx-limited-range", "-fmath-errno")


def test_withdrawing_nothing_changes_nothing(awkward):
    assert Withdrawal(awkward, set(), {}).run() == awkward.text


def test_withdrawing_everything_leaves_no_licence(awkward):
    licence = re.compile(r' (fast|nnan|ninf|nsz|arcp|contract|afn|reassoc) |nofpclass|-fp-math"="true"')
    assert licence.search(awkward.text)
    assert not licence.search(Withdrawal(awkward, FAST_MATH_FLAGS, {}).run())


@pytest.mark.parametrize("step", [1, 2])
def test_shields_and_clones_are_valid_ir(awkward, step):
    lines = {place: site.licences for place, site in sorted(awkward.sites.items())[::step]}
    text = Withdrawal(awkward, set(), lines, {"complex-range", "errno"}).run()
    assert "llfp.opaque" in text
    run("opt", "-passes=verify", "-disable-output", text=text)


def test_probes_are_valid_ir(awkward):
    text = Withdrawal(awkward, FAST_MATH_FLAGS, {}, observer=Watcher()).run()
    assert "llfp.watch" in text
    run("opt", "-passes=verify", "-disable-output", text=text)


def test_one_caller_of_a_library_function_loses_the_licence_and_the_other_keeps_it():
    module = module_of(
        '#include <cmath>\nextern "C" bool kept(double x) { return std::isnan(x); }\n'
        'extern "C" bool lost(double x) { return std::isnan(x); }\n'
    )
    [line] = [place for place in module.sites if place.line == 3]
    assert "guard" in module.sites[line].traits
    optimized = run("opt", "-O2", "-S", text=Withdrawal(module, set(), {line: {"nnan"}}).run())
    bodies = dict(re.findall(r"^define .*@(kept|lost)\(.*\n((?:.*\n)+?)}", optimized, re.M))
    assert "ret i1 false" in bodies["kept"]
    assert "fcmp uno" in bodies["lost"]
