import json
import os
import pty
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import LLFP, REPOSITORY, function, json_lines, needs_llvm, pair, run_cli

SAME, PLUS_ZERO, MINUS_ZERO = "ret float %x", "%r = fadd float %x, 0.0", "%r = fadd float %x, -0.0"
RIGHT, WRONG = pair(MINUS_ZERO, SAME, suffix="_right"), pair(PLUS_ZERO, SAME, suffix="_wrong")
UNSUPPORTED = pair('%r = call float asm "nop", "=x,x"(float %x)', SAME, suffix="_asm")
BAD = pair("%r = fadd double %x, 0.0", SAME, suffix="_bad")


@pytest.mark.parametrize(
    ("text", "status", "results"),
    [(RIGHT, 0, 1), (UNSUPPORTED + WRONG, 1, 2), (BAD + WRONG, 2, 1), (RIGHT + UNSUPPORTED, 3, 2), ("", 2, 0)],
    ids=["right", "wrong", "bad", "undecided", "empty"],
)
def test_exit_status(text, status, results):
    done = run_cli("check", "-", "--json", input=text)
    assert (done.returncode, len(json_lines(done))) == (status, results)


@pytest.mark.parametrize("options", [["--jobs", "0"], ["--timeout", "nan"], ["--nan", "z80"], ["--function", "none"]])
def test_bad_usage(options):
    done = run_cli("check", "-", *options, input=RIGHT)
    assert (done.returncode, done.stdout) == (2, "") and "error" in done.stderr


def test_json_of_a_before_and_an_after(tmp_path):
    (tmp_path / "a.src.ll").write_text(function("f", PLUS_ZERO))
    (tmp_path / "a.tgt.ll").write_text(function("f", SAME))
    (line,) = json_lines(run_cli("check", "a.src.ll", "--json", "a.tgt.ll", cwd=tmp_path))
    assert {"file", "function", "verdict", "reason", "seconds", "method", "counterexample"} <= set(line)
    assert (line["file"], line["function"], line["verdict"]) == ("a.src.ll", "f", "incorrect")
    assert line["counterexample"]["inputs"][0]["lanes"][0]["bits"] == "0x80000000"


def test_an_error_points_at_its_place(tmp_path):
    (tmp_path / "\x1b.ll").write_text(BAD)
    place, source, carets = run_cli("check", tmp_path).stderr.splitlines()
    assert place.startswith(f"{tmp_path}/\\x1b.ll:2:20: error: ")
    assert (source, carets) == ("  %r = fadd double %x, 0.0", " " * 19 + "^^")


def test_text_is_plain_in_a_pipe_and_ends_in_a_summary():
    text = run_cli("check", "-", "--quiet", input=RIGHT + WRONG).stdout
    assert "\x1b" not in text and "src_right" not in text and "0x80000000" in text
    assert text.splitlines()[-1].startswith("2 functions in ") and text.endswith(": 1 correct, 1 incorrect\n")


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_colour_on_a_terminal(no_colour):
    ours, theirs = pty.openpty()
    environment = os.environ | {"NO_COLOR": no_colour, "TERM": "xterm"}
    subprocess.run([*LLFP, "check", "-"], input=RIGHT, text=True, stdout=theirs, env=environment, check=True)
    assert (b"\x1b[32mcorrect" in os.read(ours, 4096)) == (not no_colour)
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("stop", [signal.SIGPIPE, signal.SIGINT])
def test_a_closed_pipe_or_ctrl_c_ends_it_quietly(tmp_path, stop):
    (tmp_path / "many.ll").write_text("".join(pair(SAME, SAME, suffix=str(number)) for number in range(3000)))
    with subprocess.Popen([*LLFP, "check", tmp_path], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"@src0: correct" in process.stdout.readline()
        if stop == signal.SIGPIPE:
            process.stdout.close()
        else:
            process.send_signal(stop)
            process.stdout.read()
        assert (process.wait(60), process.stderr.read()) == (128 + stop, b"")


def test_a_small_check_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "llfp", "check", "-"]
    imports = subprocess.run(command, input=pair(SAME, SAME), text=True, capture_output=True, check=True).stderr
    packages = {line.split()[-1].split(".")[0] for line in imports.splitlines()}
    assert "llfp" in packages and packages.isdisjoint({"rich", "numpy", "z3", "llvmlite", "distributed", "shtab"})
    assert "multi_demangle" not in packages


def test_the_spellings_of_alive_tv():
    text = function("old", "%r = select i1 %c, i1 %x, i1 false", "i1 (i1 %c, i1 %x)")
    text += function("new", "%r = and i1 %c, %x", "i1 (i1 %c, i1 %x)")
    options = ["-src-fn=old", "-tgt-fn", "new", "-smt-to=20000", "-disable-undef-input"]
    assert run_cli("check", "-", *options, input=text).returncode == 1
    assert run_cli("check", "-", *options, "-disable-poison-input", input=text).returncode == 0


@needs_llvm
def test_passes():
    text = function("f", MINUS_ZERO)
    (line,) = json_lines(run_cli("check", "--opt-args", "-passes=instsimplify", "-", "--json", input=text))
    assert (line["file"], line["function"], line["verdict"]) == ("<stdin>", "f", "correct")
    done = run_cli("check", "--passes", "dce", "-", input=text)
    assert (done.returncode, done.stdout) == (0, "opt changed no function\n")
    done = run_cli("check", "--passes", "no-such-pass", "-", input=text)
    assert done.returncode == 2 and "no-such-pass" in done.stderr


def test_without_llvm_only_passes_are_refused():
    assert run_cli("check", "-", input=RIGHT, env={"PATH": ""}).returncode == 0
    done = run_cli("check", "--passes", "gvn", "-", input=RIGHT, env={"PATH": ""})
    assert done.returncode == 2 and "install LLVM" in done.stderr


def test_a_baseline_leaves_only_new_findings(tmp_path):
    test, baseline = tmp_path / "t.ll", tmp_path / "known.json"
    test.write_text(RIGHT + WRONG + UNSUPPORTED)
    assert run_cli("check", "t.ll", "--write-baseline", "known.json", cwd=tmp_path).returncode == 0
    assert [each["function"] for each in json.loads(baseline.read_text())["findings"]] == ["src_asm", "src_wrong"]
    assert run_cli("check", test, "--baseline", baseline).returncode == 0

    test.write_text(WRONG + pair(PLUS_ZERO, SAME, suffix="_asm"))
    done = run_cli("check", test, "--baseline", baseline, "--json")
    assert (done.returncode, [line["known"] for line in json_lines(done)]) == (1, [True, False])

    kept = baseline.read_text()
    assert run_cli("check", "-", "--write-baseline", baseline, input=BAD).returncode == 2
    assert baseline.read_text() == kept


@pytest.mark.parametrize("content", ['{"format": 2, "findings": []}', "{", "[]", '{"format": 1, "findings": [{}]}'])
def test_a_bad_baseline(tmp_path, content):
    (tmp_path / "known.json").write_text(content)
    done = run_cli("check", "-", "--baseline", "known.json", input=RIGHT, cwd=tmp_path)
    assert done.returncode == 2 and done.stderr.startswith("known.json:")


def test_junit(tmp_path):
    (tmp_path / "<a&b>\x01.ll").write_text(RIGHT + WRONG + UNSUPPORTED + BAD)
    run_cli("check", ".", "--junit", "out.xml", cwd=tmp_path)
    (suite,) = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "skipped", "errors")] == ["4", "1", "1", "1"]
    assert [[child.tag for child in case] for case in suite] == [[], ["failure"], ["skipped"], ["error"]]
    assert suite[0].get("classname") == "./<a&b>\\x01.ll" and "0x80000000" in suite[1][0].text


def test_a_report_is_not_written_over_an_input(tmp_path):
    (tmp_path / "a.ll").write_text(RIGHT)
    assert run_cli("check", "--junit", "a.ll", "-", input=RIGHT, cwd=tmp_path).returncode == 2
    assert (tmp_path / "a.ll").read_text() == RIGHT


def test_compare():
    fold = pair("%r = fmul float %x, 1.0", SAME)
    rows = [line.split()[:2] for line in run_cli("check", "-", "--compare", input=fold).stdout.splitlines()]
    assert ["nan=ieee", "incorrect"] in rows and ["nan=any", "correct"] in rows
    text = run_cli("check", "-", "--compare", input=fold + pair(SAME, SAME, suffix="1")).stdout
    assert ["nan=ieee", "1", "0", "0"] in [line.split() for line in text.splitlines()]
    assert "nan=ieee outlaws:\n  <stdin>: @src\n\n" in text
    (line,) = json_lines(run_cli("check", "-", "--compare", "--json", input=fold))
    assert line["verdict"] == line["rivals"]["nan=any"]["verdict"] == "correct" and "nan=ieee" in line["outlawed_by"]


def test_reduce_prints_a_pair_that_check_refutes():
    text = pair("%a = fneg float %x; %r = fadd float %a, 0.0", "%r = fneg float %x")
    done = run_cli("reduce", "-", input=text)
    assert done.returncode == 0 and "fneg" not in done.stdout and "from 5 instructions to 3" in done.stderr
    assert run_cli("check", "-", input=done.stdout).returncode == 1


def test_completion_knows_the_options():
    script = run_cli("completion", "bash").stdout
    assert "--write-baseline" in script
    subprocess.run(["bash", "-n"], input=script, text=True, check=True)


def test_the_benchmark_counts_verdicts(tmp_path):
    (tmp_path / "t.ll").write_text(RIGHT + WRONG)
    command = [sys.executable, REPOSITORY / "bench/pairs.py", tmp_path, "--save", tmp_path / "all.jsonl"]
    rows = [line.split() for line in subprocess.check_output(command, text=True).splitlines()]
    assert ["1", "correct"] in rows and ["1", "incorrect"] in rows
    assert len((tmp_path / "all.jsonl").read_text().splitlines()) == 2


@needs_llvm
def test_the_benchmark_runs_a_table_of_passes(tmp_path):
    (tmp_path / "t.ll").write_text("define float @f(float %x) { %r = fmul float %x, 1.0  ret float %r }")
    (tmp_path / "t.tsv").write_text("file\targuments\nt.ll\t-passes=instsimplify\n")
    command = [sys.executable, REPOSITORY / "bench/pairs.py", tmp_path / "t.tsv", "--files", tmp_path]
    assert ["1", "correct"] in [line.split() for line in subprocess.check_output(command, text=True).splitlines()]


def test_a_report_keeps_its_permissions_and_spares_inputs(tmp_path):
    (tmp_path / "a.ll").write_text(pair("ret float %x", "ret float %x"))
    (report := tmp_path / "report.xml").touch(mode=0o600)
    assert run_cli("check", "a.ll", "--junit", report.name, cwd=tmp_path).returncode == 0
    assert "<testcase" in report.read_text() and report.stat().st_mode & 0o777 == 0o600
    assert "looks like an input" in run_cli("check", "a.ll", "--junit", "a.cxx", cwd=tmp_path).stderr


def test_a_baseline_that_nests_without_end_is_bad_input(tmp_path):
    (tmp_path / "known.json").write_text("[" * 100_000)
    done = run_cli("check", "a.ll", "--baseline", "known.json", cwd=tmp_path)
    assert done.returncode == 2 and done.stderr.startswith("known.json: error: not a baseline")
