"""`llfp lint` as a user runs it."""

import json
import os

import pytest
from support import REPOSITORY, function, json_lines, needs, run_cli

from llfp.lint import RULES

BAD = function("f", "%r = fcmp fast uno float %x, %x", "i1 (float %x)")
NO_LLVM = {"PATH": os.devnull}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a b.ll").write_text(BAD)
    (tmp_path / "good.ll").write_text(BAD.replace("fast", ""))
    return tmp_path


def test_text_json_and_statuses_without_llvm(folder):
    done = run_cli("lint", "a b.ll", cwd=folder, env=NO_LLVM)
    first, source, caret, fix = done.stdout.splitlines()
    assert first.startswith("a b.ll:2:3: warning: ") and first.endswith("[erased-nan-test]")
    assert (source.index("%r"), done.returncode) == (caret.index("^"), 1) and "-fno-finite-math-only" in fix
    [record] = json_lines(run_cli("lint", "good.ll", "--json", "a b.ll", cwd=folder, env=NO_LLVM))
    assert (record["file"], record["line"], record["rule"]) == ("a b.ll", 2, "erased-nan-test") and record["message"]
    done = run_cli("lint", "good.ll", "--json", cwd=folder)
    assert (done.returncode, done.stdout) == (0, "")
    assert run_cli("lint", "-", input=BAD).stdout.startswith("<stdin>:2:")


def test_sarif(folder):
    log = json.loads(run_cli("lint", "--sarif", "a b.ll", "gone.ll", cwd=folder).stdout)
    [run] = log["runs"]
    [result] = run["results"]
    place = result["locations"][0]["physicalLocation"]
    assert log["version"] == "2.1.0" and not run["invocations"][0]["executionSuccessful"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "erased-nan-test"
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("a%20b.ll", 2)
    assert "warning" in run_cli("lint", "a b.ll", "-o", "log.sarif", cwd=folder).stdout
    assert json.loads((folder / "log.sarif").read_text())["runs"][0]["results"] == [result]


def test_bad_input_costs_only_itself(folder):
    (folder / "half.ll").write_text(function("g", "%r = fadd float %x, %nothing") + BAD)
    (folder / "broken.json").write_text("[\n{")
    (folder / "odd.json").write_text('[3, {"directory": ".", "file": "a.c", "command": "cc \'"}]')
    done = run_cli("lint", "--json", "gone.ll", "gone.c", "half.ll", "broken.json", "odd.json", "a b.ll", cwd=folder)
    assert done.returncode == 2 and [each["file"] for each in json_lines(done)] == ["a b.ll", "half.ll"]
    for place in ("gone.ll: ", "gone.c: ", "half.ll:2:", "broken.json:2:", "odd.json: error: entry 1", "entry 2"):
        assert place in done.stderr


def test_the_users_text_cannot_steer_the_terminal(folder):
    (folder / "\x1b[2J.ll").write_text(BAD.replace("%x\n", "%x ; \x1b[31m\n"))
    done = run_cli("lint", ".", cwd=folder)
    assert "\x1b" not in done.stdout and done.stdout.count("\\x1b") == 2


@needs("clang")
def test_compiler_arguments_follow_the_dashes(tmp_path):
    (tmp_path / "f.c").write_text("int f(double x) { return x TEST x; }\n")
    done = run_cli(
        "lint", "f.c", "--json", "f.c", "--", "-D", "TEST=!=", "-ffast-math", "-c", "-o", "f.o", cwd=tmp_path
    )
    assert [(each["file"], each["line"], each["column"]) for each in json_lines(done)] == [("f.c", 1, 28)]
    assert os.listdir(tmp_path) == ["f.c"]
    done = run_cli("lint", "f.c", cwd=tmp_path, env=NO_LLVM)
    assert done.returncode == 2 and "needs clang" in done.stderr


def test_every_rule_is_listed_and_documented():
    manual = (REPOSITORY / "docs/lint.md").read_text()
    assert [each["name"] for each in json_lines(run_cli("lint", "--list-rules", "--json"))] == list(RULES)
    assert [name for name in RULES if f"### `{name}`" not in manual] == []


@needs("clang")
def test_a_source_without_options_is_not_taken_for_clean():
    for options in ([], ["--", "-O2"]):
        done = run_cli("lint", REPOSITORY / "examples/mean.c", *options)
        assert (done.returncode, "-- -ffast-math" in done.stderr) == (0, not options)
