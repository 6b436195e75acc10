"""A compiled loop gives what the interpreter gives, and what this processor does."""

import ctypes
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest
from support import needs, tool

import llfp
from llfp.interpreter import execution, hot_loops

pytestmark = needs("clang")
SOURCE = Path(__file__).with_name("loops.c")
DEFINED, OTHERS = (re.findall(r"^double (\w+)\(", part, re.M) for part in SOURCE.read_text().split("// The rest"))


@cache
def module(options):
    return llfp.read(SOURCE, ["-w", "-fno-vectorize", *options.split()])


def both_ways(monkeypatch, options, name, **keywords):
    for patience in (2, 10**9):
        monkeypatch.setattr(hot_loops, "PATIENCE", patience)
        yield llfp.run(module(options), 90, 0.3, function=name, **keywords)


@pytest.mark.parametrize("options", ["-O0 -ffp-contract=off", "-O2 -ffp-contract=off -fvectorize"])
@pytest.mark.parametrize("name", DEFINED + OTHERS)
def test_the_whole_answer_is_the_interpreters(monkeypatch, options, name):
    compiled, interpreted = both_ways(monkeypatch, options, name, steps=20_000)
    assert compiled == interpreted


@pytest.mark.parametrize(
    ("options", "name", "keywords"),
    [
        ("-O1", "harmonic", {"steps": 333}),
        ("-O1", "overflows", {"traps": "overflow"}),
        ("-O1", "underflows", {"traps": "underflow", "target": "arm"}),
        ("-O1", "becomes_nan", {"target": "x86"}),
        ("-O1 -ffp-model=strict", "harmonic", {"rounding": "upward"}),
        ("-O1 -ffast-math", "overflows", {}),
        ("-O1 -fno-signed-zeros", "logistic", {}),
        ("-O1 -fdenormal-fp-math=preserve-sign", "underflows", {"target": "x86"}),
    ],
)
def test_limits_traps_and_modes(monkeypatch, options, name, keywords):
    compiled, interpreted = both_ways(monkeypatch, options, name, **keywords)
    assert compiled == interpreted


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    library = tmp_path_factory.mktemp("native") / "loops.so"
    command = [tool("clang"), "-w", "-ffp-contract=off", "-shared", "-fPIC", SOURCE, "-o", library, "-lm"]
    subprocess.run(command, check=True)
    return ctypes.CDLL(library)


@pytest.mark.parametrize("name", DEFINED)
def test_most_turns_are_compiled_and_agree_with_the_processor(native, monkeypatch, name):
    watched, watch = [], execution.ConcreteExecution._watch
    monkeypatch.setattr(execution.ConcreteExecution, "_watch", lambda *given: watched.append(watch(*given)))
    run = llfp.run(module("-O0 -ffp-contract=off"), 500, 0.3, function=name)
    prototype = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int, ctypes.c_double)
    assert float(run.result.lanes[0].text) == prototype((name, native))(500, 0.3)
    assert len(watched) < run.steps / 4


def test_a_dynamic_callee_flushes_as_its_own_caller_does():
    text = """
    define float @count(float %x) "denormal-fp-math"="dynamic" {
    entry: br label %l
    l: %i = phi i32 [0, %entry], [%j, %l]  %s = phi float [0.0, %entry], [%t, %l]
       %zero = fcmp oeq float %x, 0.0  %one = uitofp i1 %zero to float  %t = fadd float %s, %one
       %j = add i32 %i, 1  %c = icmp ult i32 %j, 500  br i1 %c, label %l, label %e
    e: ret float %t
    }
    define float @flushing(float %x) "denormal-fp-math"="preserve-sign" {
      %r = call float @count(float %x)  ret float %r
    }
    define float @f() { %r = call float @flushing(float 0x36A0000000000000)  ret float %r }
    """
    assert [lane.text for lane in llfp.run(text, function="f").result.lanes] == ["500.0"]
