"""Following RUN lines. Nothing here runs a tool."""

import os

import pytest

from llfp.ir.lit import Invocation, Skipped, invocations, placed


def script(*lines, body=""):
    return "".join(f"; {each}\n" if "DEFINE:" in each else f"; RUN: {each}\n" for each in lines) + body


def follow(*lines, tool="opt", body="", file="t.ll"):
    return invocations(script(*lines, body=body), str(file), tool)


def chains(*lines, **keywords):
    """Each run as the arguments of the earlier ones and its own."""
    found = follow(*lines, **keywords)
    return [" | ".join(map(" ".join, [*(words for words, _ in run.earlier), run.arguments])) for run in found]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("opt < %s -passes=gvn -S | FileCheck %s", ["-passes=gvn"]),
        ("opt -S -passes='early-cse<memssa>' <%s|FileCheck %s", ["-passes=early-cse<memssa>"]),
        ('opt %s -passes="a<b>, c <d>" -o - 2>&1 > %t', ["-passes=a<b>, c <d>"]),
        ("opt -O2 -mtriple x86_64-- -disable-output %s -o %t.bc", ["-O2", "-mtriple", "x86_64--"]),
        ("opt -passes=gvn \\\n; RUN:   -mattr=+fma \\\r\n; RUN: %s", ["-passes=gvn", "-mattr=+fma"]),
        ("%if x86-registered-target %{ opt < %s -passes=gvn | FileCheck %s %}", ["-passes=gvn"]),
        ("opt -passes=gvn %if asserts %{ -debug-only gvn %} %/s", ["-passes=gvn"]),
        ("opt -passes=sample-profile %s; touch owned", ["-passes=sample-profile"]),
        ("opt -p gvn -pass-remarks='a|b%%' -pass-remarks-output %t.yaml %s", ["-p", "gvn", "-pass-remarks=a|b%"]),
        ("llvm-as < %s | opt-22 -O1 | llvm-dis | not grep fadd", ["-O1"]),
        ("rm -rf %t && mkdir %t && cat %s | env A=1 not not llfp-opt --llfp-fail -O1 -", ["-O1"]),
        ("( opt -spec-exec-max-not-hoisted=1 -enable-vplan-native-path %s )", None),
    ],
)
def test_the_arguments_of_one_line(line, expected):
    (run,) = follow(line, line)
    assert list(run.arguments) == (expected or line.split()[2:4])
    assert (run.span.line, run.text, run.earlier) == (1, script(line, line), ())


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["opt -a %s | opt -b | opt -c -S"], ["-a", "-a | -b", "-a | -b | -c"]),
        (["opt -a %s -o %t.bc", "llvm-dis %t.bc -o %t2", "opt -b < %t2"], ["-a", "-a | -b"]),
        (["opt -a %s > %t && opt -b %t -o=%t && opt -verify-each %t"], ["-a", "-a | -b", "-a | -b | -verify-each"]),
        (["opt -a %s | tee %t.1 | FileCheck %s", "cp %t.1 %t.2", "opt -b %t.2"], ["-a", "-a | -b"]),
        (["opt %s | opt -a", "opt -a %s"], ["", "-a"]),
        (["%if a %{ opt -a %s %} %else %{ %if b %{ false %} %else %{ opt -b %s %} %}"], ["-a", "-b"]),
        (["DEFINE: %{f} = -a", "DEFINE: %{run} = opt %{f} \\", "DEFINE: %s", "%{run}", "REDEFINE: %{f} = -b", "%{run}"],
         ["-a", "-b"]),
        (["opt -a %s\n; END.", "opt -b %s"], ["-a"]),
        (["llc < %s", "FileCheck %s 'open"], []),
    ],
)  # fmt: skip
def test_ir_is_followed_from_run_to_run(lines, expected):
    assert chains(*lines) == expected


def test_llc_gets_what_opt_prints():
    assert chains("opt -O2 %s | llc -mtriple=aarch64 -o - | FileCheck %s", tool="llc") == ["-O2 | -mtriple=aarch64"]


@pytest.mark.parametrize(
    ("lines", "ending"),
    [
        (["sed 's/TY/half/g' %s | opt"], "\nhalf half\n;A: b\n"),
        (["sed -e s,TY,a\\\\,b, -e 's/^;A:[ ]*//' < %s > %t.ll", "opt %t.ll"], "\na,b TY\nb\n"),
        (["echo 'first %%x' > %t", "cat %s >> %t", "echo last >> %t", "opt %t"], ";A: b\nlast\n"),
    ],
)
def test_text_is_edited(lines, ending):
    (run,) = follow(*lines, body="TY TY\n;A: b\n")
    assert run.text.endswith(ending)


def test_split_file():
    found = follow("split-file %s %t", "opt %t/a.ll", "cd %t && opt b.ll", body=";--- a.ll\nA\n;--- b.ll\nB\n")
    assert [(run.text, run.origin) for run in found] == [("A\n", "the part a.ll"), ("B\n", "the part b.ll")]


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["not --crash opt -passes=bad %s"], "expects opt to fail"),
        (["opt -passes=gvn %t"], "writes %t"),
        (["cp %s %t", "rm %t", "opt %t"], "writes %t"),
        (["cp %s %t", "llvm-link %s -o %t", "opt %t"], "from llvm-link"),
        (["%python gen.py | opt"], "from python"),
        (["for x in a b; do opt -p $x %s; done"], "what `do` does"),
        (["llc %s 2> %t", "opt %t"], "messages"),
        (["llvm-profdata merge a -o %t.prof", "opt %s -pgo-test-profile-file=%t.prof"], "from llvm-profdata"),
        (["opt %loadbye %s"], "%loadbye"),
        (["opt -mtriple=$(uname) %s"], "shell"),
        (["%{from-config} %s"], "%{from-config}"),
        (["sed '/a/d' %s | opt"], "/a/d"),
        (["sed 's/.*.*.*x/y/' %s | opt"], "not followed"),
        (["opt -O2"], "no input"),
        (["opt /etc/passwd.ll"], "writes /etc/passwd.ll"),
        (["DEFINE: %{a} = %{a} %{a} %{a} %{a}", "opt %s %{a}"], "too long"),
        (["DEFINE: %{a} = x%{a}", "opt %s %{a}"], "do not end"),
        (["%if a %{ opt %s"], "without %}"),
    ],
)
def test_what_is_skipped_is_said(lines, reason):
    (skipped,) = follow(*lines)
    assert reason in skipped.reason and skipped.span.line == len(lines) and not skipped.is_error


@pytest.mark.parametrize(
    "word",
    [
        *("-load-pass-plugin=x.so", "-load %S/x.so", "-exec-on-ir-change=%t", "@more", "@%t", "-passes=dot-cfg", "'"),
        *("--info-output-file=x", "-pass-remarks-output %t/../../x -a=../b", "-summary=/x", "-list=%S/../x", ">"),
    ],
)
def test_a_line_may_not_reach_outside(tmp_path, word):
    (test := tmp_path / "t.ll").touch()
    first, refused, last = follow("opt -a %s", f"opt %s {word}", "opt -b %s", file=test)
    assert isinstance(refused, Skipped) and refused.is_error and refused.as_error().span.line == 2
    assert isinstance(first, Invocation) and isinstance(last, Invocation)


def test_opt_gets_copies_of_the_files_beside_the_test(tmp_path):
    (tmp_path / "Inputs").mkdir()
    (tmp_path / "Inputs/other.ll").write_text("other")
    (tmp_path / "Inputs/a.prof").write_text("profile")
    (test := tmp_path / "t.ll").touch()
    (run,) = follow("opt -sample-profile-file %p/Inputs/a.prof %S/Inputs/other.ll -summary=%t/../../x", file=test)
    assert run.text == "other"
    with placed(run.arguments, run.files) as (profile, summary):
        copy = profile.removeprefix("-sample-profile-file=")
        with open(copy) as file:
            assert file.read() == "profile" and not copy.startswith(str(tmp_path))
    assert summary == "-summary=1-x" and not os.path.exists(copy)
