import pytest

from llfp.check.driver.pipelines import run_lines, split_passes
from llfp.errors import InputError


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("opt < %s -passes=gvn -S | FileCheck %s", ["-passes=gvn"]),
        ("opt -S -passes='early-cse<memssa>' <%s|FileCheck %s", ["-passes=early-cse<memssa>"]),
        ('opt %s -passes="a<b>, c <d>" -o - 2>&1 > %t', ["-passes=a<b>, c <d>"]),
        ("opt -O2 -mtriple x86_64-- -disable-output %s -o %t.bc", ["-O2", "-mtriple", "x86_64--"]),
        ("opt -passes=gvn \\\n; RUN:   -mattr=+fma %s", ["-passes=gvn", "-mattr=+fma"]),
        ("%if x86-registered-target %{ opt < %s -passes=gvn | FileCheck %s %}", ["-passes=gvn"]),
        ("opt -passes=sample-profile %s; touch owned", ["-passes=sample-profile"]),
    ],
)
def test_a_run_line(line, expected):
    assert run_lines(f"; RUN: {line}\n; RUN: {line}\n", "t.ll") == [tuple(expected)]


@pytest.mark.parametrize("line", ["llc < %s", "not opt -passes=bad %s", "opt -passes=gvn %t | FileCheck %s", ""])
def test_other_commands_are_passed_over(line):
    assert run_lines(f"; RUN: {line}\n", "t.ll") == []


@pytest.mark.parametrize("word", ["-load-pass-plugin=x.so", "--info-output-file=x", "@more", "-passes=dot-cfg", "'"])
def test_a_run_line_may_not_reach_outside(word):
    with pytest.raises(InputError) as raised:
        run_lines(f"\n; RUN: opt %s {word}\n", "t.ll")
    assert raised.value.span.line == 2


def test_split_passes():
    arguments = ["-passes=a", "-mtriple", "x", "--passes", "b", "-O2", "-pass-remarks=y"]
    assert split_passes(arguments) == (["a", "b", "default<O2>"], ["-mtriple", "x", "-pass-remarks=y"])
