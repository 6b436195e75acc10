"""Kinds, `--practice` and merged RUN lines, as the command line reports them."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support import function, json_lines, needs_llvm, pair, run_cli

import llfp
from llfp.check.driver.merging import merged
from llfp.check.result import Kind, Result, Verdict
from llfp.cli import build_parsers
from llfp.cli.check_options import options_from

OUTER = "%a = fmul float %x, 3.0; %r = fmul reassoc float %a, 7.0"
PAIRS = (
    pair(OUTER, "%r = fmul float %x, 21.0", suffix="_outer")
    + pair("%r = fadd float %x, 0.0", "ret float %x", suffix="_zero")
    + pair("%r = fsub float %x, -0.0", "ret float %x", suffix="_minus")
    + pair("%r = fmul float %x, 1.0", "ret float %x", suffix="_right")
)


def test_kinds_reach_each_report(tmp_path):
    records = json_lines(run_cli("check", "-", "--json", "--junit", tmp_path / "out.xml", input=PAIRS))
    assert [each["kind"] for each in records] == ["outer-flag-only", "zero-sign", "zero-sign", None]
    failures = ElementTree.parse(tmp_path / "out.xml").iter("failure")
    assert [each.get("type") for each in failures] == ["outer-flag-only", "zero-sign", "zero-sign"]


def test_the_summary_counts_by_kind():
    *_, heading, first, second, last = run_cli(
        "check", "-", "--practice", "--rewrite-flags=all", input=PAIRS
    ).stdout.splitlines()
    assert (heading, first.split(), second.split()[:2]) == (
        "incorrect, by kind:",
        ["2", "zero-sign"],
        ["1", "outer-flag-only"],
    )
    assert re.fullmatch(r"4 functions in .* s: 1 correct, 3 incorrect", last)


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("", llfp.Options()),
        ("--practice", llfp.Options.practice()),
        ("--practice --rewrite-flags=all", llfp.Options.practice(rules=llfp.Rules.practice(rewrite_flags="all"))),
        ("--practice --enable-undef-input", llfp.Options.practice(undef_inputs=True)),
        ("--memcpy=integer --disable-undef-input", llfp.Options(llfp.Rules(memcpy="integer"), undef_inputs=False)),
    ],
)
def test_an_option_overrides_practice_in_either_order(words, options):
    parser, _ = build_parsers(["check"])
    for order in (words.split(), words.split()[::-1]):
        assert options_from(parser.parse_args(["check", "a.ll", *order])) == options
    assert options.words() == words.split()


@needs_llvm
def test_a_function_is_reported_once(tmp_path):
    lines = ["-passes=instcombine", "-passes=instcombine -mtriple=aarch64", "-passes=instsimplify"]
    body = f"%y = fmul float %x, 1.0; {OUTER.replace('%x', '%y')}"
    (test := tmp_path / "test.ll").write_text(
        "".join(f"; RUN: opt -S {each} %s\n" for each in lines) + function("f", body)
    )
    (record,) = json_lines(run_cli("check", "--run-lines", test, "--json"))
    assert (record["kind"], record["run_lines"]) == ("outer-flag-only", lines[:2])
    assert [(each["verdict"], each["run_lines"]) for each in record["other_outcomes"]] == [("correct", lines[2:])]
    printed = run_cli("check", "--run-lines", test).stdout
    assert "note: it is correct with opt -passes=instsimplify" in printed
    assert "1 function in" in printed


def _result(file, name, line, kind=None):
    verdict = Verdict.INCORRECT if kind else Verdict.CORRECT
    return Result(file, name, verdict, "", "", 1.0, kind=kind, run_lines=(line,) if line else ())


def test_merging_keeps_files_options_and_kinds_apart():
    def results():
        for line, kinds in {"a": (None, None), "b": (Kind.ZERO_SIGN, None), "c": (Kind.POISON, None)}.items():
            yield from (_result("one.ll", "f", line, kind) for kind in kinds)
        yield _result("two.ll", "f", "")
        yield _result("three.ll", "f", "a")
        raise llfp.InputError("bad input, raised last")

    found = []
    with pytest.raises(llfp.InputError):
        found.extend(merged(results()))
    first, second, *rest = found
    assert [each.kind for each in (first, *first.other_outcomes)] == [Kind.ZERO_SIGN, Kind.POISON, None]
    assert second == replace(_result("one.ll", "f", "a"), run_lines=("a", "b", "c"), seconds=3.0)
    assert [each.file for each in rest] == ["two.ll", "three.ll"]
