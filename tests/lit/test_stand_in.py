"""llfp-opt against the real opt, and under lit."""

import os
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from support import REPOSITORY, json_lines, needs, needs_llvm, run_cli, tool

import llfp
from llfp.lit import Log, OptCommand, check_opt

pytestmark = needs_llvm
OPT = tool("opt")
RIGHT = "define float @halve(float noundef %x) {\n  %r = fdiv float %x, 2.0\n  ret float %r\n}\n"
WRONG = "define half @f(half noundef %x) {\n  %r = fmul half %x, 1.0\n  ret half %r\n}\n"
"""Under `--nan=ieee`, where a signalling NaN must be made quiet."""
FOLD = ("-passes=instcombine", "-S")


def program(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """The script that an installer makes of the entry point. The log is in the default place, under a new home."""
    module, name = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["scripts"]["llfp-opt"].split(
        ":"
    )
    monkeypatch.setenv("HOME", str(tmp_path))
    for variable in ("LLFP_OPT", "LLFP_LLVM", "LLFP_OPT_FLAGS"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.chdir(tmp_path)
    Path("a.ll").write_text(RIGHT)
    start = f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {str(Path(llfp.__file__).parent.parent)!r})\n"
    return program(tmp_path / "bin/llfp-opt", f"{start}from {module} import {name}\n{name}()\n")


def seen(command, *arguments, **keywords):
    keywords = keywords if "stdin" in keywords else {"input": b""} | keywords
    done = subprocess.run([command, *arguments], capture_output=True, timeout=120, **keywords)
    return done.returncode, done.stdout, done.stderr


def real(*arguments, **keywords):
    return seen(os.path.basename(OPT), *arguments, **keywords)


def logged():
    return [(os.path.basename(each.file), each.function, each.verdict) for each in Log().results()]


@pytest.mark.parametrize(
    ("arguments", "given"),
    [
        (["--version"], ""),
        (["-S"], RIGHT),
        (["-passes=instcombine", "--no-such-option"], RIGHT),
        (["-passes=instcombine", "-S"], "define \xff"),
        (["-passes=instcombine", "missing.ll"], ""),
    ],
)
def test_it_cannot_be_told_from_opt(stand_in, arguments, given):
    assert seen(stand_in, *arguments, input=given.encode()) == real(*arguments, input=given.encode())


def test_bitcode_through_a_pipe_is_checked_and_kept(stand_in):
    bitcode = real("a.ll")[1]
    Path("a.ll").unlink()
    arguments = ["-p", "instcombine", "-print-after-all"]
    assert seen(stand_in, *arguments, input=bitcode) == real(*arguments, input=bitcode)
    (result,) = Log().results()
    assert result.verdict == "correct" and "fdiv" in Path(result.file).read_text()


def test_a_file_that_is_rewritten_is_checked_as_it_was(stand_in):
    with open("a.ll") as given:
        assert seen(stand_in, *FOLD, "-o", "a.ll", stdin=given) == (0, b"", b"")
    assert "fmul" in Path("a.ll").read_text() and logged() == [("a.ll", "halve", "correct")]


def test_input_that_opt_does_not_read_is_left_alone(stand_in):
    reading, writing = os.pipe()
    os.write(writing, b"next")
    assert seen(stand_in, "-passes=bad", "a.ll", stdin=reading)[0] == 1
    assert os.read(reading, 9) == b"next"
    assert seen(stand_in, "--no-such-option", stdin=reading)[0] == 1  # The pipe is still open.
    os.close(reading), os.close(writing)


def test_a_refutation_fails_only_on_request(stand_in, monkeypatch):
    Path("a.ll").write_text(WRONG)
    monkeypatch.setenv("LLFP_OPT_FLAGS", "--nan ieee")
    expected = real(*FOLD, "a.ll")
    assert seen(stand_in, *FOLD, "a.ll") == expected and logged() == [("a.ll", "f", "incorrect")]
    status, printed, said = seen(stand_in, *FOLD, "a.ll", "--llfp-fail", "--llfp-log=/dev/null/unwritable")
    assert (status, printed) == (1, expected[1]) and b"@f: incorrect" in said
    assert run_cli("summary", "--write-baseline", "known.json").returncode == 0
    assert seen(stand_in, *FOLD, "a.ll", "--llfp-fail", "--llfp-baseline=known.json") == expected


def test_a_bad_option_of_its_own_stops_it_before_opt(stand_in):
    status, printed, said = seen(stand_in, *FOLD, "a.ll", "--llfp-timeout=soon")
    assert (status, printed) == (2, b"") and b"--llfp-help" in said


def test_an_empty_name_for_the_log_is_refused(stand_in):
    assert seen(stand_in, *FOLD, "a.ll", "--llfp-log=")[:2] == (2, b"") and sorted(os.listdir()) == ["a.ll", "bin"]


def test_a_missing_input_is_logged_under_its_name(stand_in):
    assert seen(stand_in, *FOLD, "absent.ll")[0] == 1
    assert [run.file for run in Log().runs()] == [os.path.abspath("absent.ll")]


def test_it_does_not_call_itself(stand_in, tmp_path):
    """Before the real opt come a link, a script that calls it, and a script that does so through another."""
    (tmp_path / "link").mkdir()
    (tmp_path / "link/opt").symlink_to(stand_in)
    program(tmp_path / "direct/opt", f'#!/bin/sh\nexec {stand_in} "$@"\n')
    program(tmp_path / "indirect/opt", f'#!/bin/sh\nexec {tmp_path}/direct/opt "$@"\n')
    folders = [*(str(tmp_path / each) for each in ("link", "direct", "indirect")), os.path.dirname(OPT)]
    environment = os.environ | {"PATH": os.pathsep.join(folders)}
    assert seen("opt", *FOLD, "a.ll", env=environment) == real(*FOLD, "a.ll")
    assert logged() == [("a.ll", "halve", "correct")]
    status, _, said = seen("opt", "--version", env=os.environ | {"PATH": os.pathsep.join(folders[:3])})
    assert status == 2 and b"no real opt" in said


def test_it_ends_by_the_signal_that_ends_opt(stand_in, tmp_path):
    crashing = program(tmp_path / "crashing", "#!/bin/sh\nulimit -c 0\nkill -ABRT $$\n")
    assert seen(stand_in, f"--llfp-opt={crashing}", *FOLD, "a.ll") == (-signal.SIGABRT, b"", b"")
    assert [run.skipped for run in Log().runs()] == [["opt ended with signal 6"]]


@pytest.mark.parametrize("number", [signal.SIGTERM, *[signal.SIGKILL] * (sys.platform == "linux")])
def test_a_signal_reaches_opt(stand_in, tmp_path, number):
    waiting = program(tmp_path / "waiting", "#!/bin/sh\necho started\nexec sleep 600\n")
    with subprocess.Popen([stand_in, f"--llfp-opt={waiting}", *FOLD, "a.ll"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(number)
        assert process.communicate(timeout=60)[0] == b"" and process.returncode == -number


@pytest.mark.parametrize(
    ("line", "input", "words"),
    [
        ("-S -mtriple x86_64 -O2", "-", "-mtriple x86_64 -O2"),
        ("-verify-each x.ll -o y.ll -p gvn", "x.ll", "-verify-each -p gvn"),
        ("-O2 plain -pass-remarks-output r.ll", "plain", "-O2 -pass-remarks-output=r.ll"),
        ("-O2 -verify-each module", "module", "-O2 -verify-each"),
        ("@more /dev/stdin", "-", "-passes=a, b"),
        ("-O2 -- -odd", "-odd", "-O2"),
        ("-O2 --version", "-", ""),
    ],
)
def test_which_word_is_the_input(stand_in, line, input, words):
    Path("module").write_text(RIGHT)
    Path("more").write_text("'-passes=a, b'\n-S")
    command = OptCommand.parse(line.split())
    assert (command.input, " ".join(command.words)) == (input, words)


def test_a_check_writes_none_of_the_outputs(stand_in, tmp_path):
    outputs = ["-o", "b.ll", f"-pass-remarks-output={tmp_path}/r.yaml", "-time-trace"]
    assert [each.verdict for each in check_opt([*FOLD, "a.ll", *outputs], jobs=1).results] == ["correct"]
    run = check_opt([*FOLD, "a.ll", f"-lowertypetests-summary={tmp_path}/new"])
    assert not run.results and "might write" in run.skipped[0]
    assert "stopped after" in check_opt([*FOLD, "a.ll"], seconds=1e-9).skipped[0]
    assert sorted(os.listdir()) == ["a.ll", "bin"]


def test_the_log_holds_the_last_text_of_a_test_and_each_function_once(stand_in):
    log, keywords = Log(), {"jobs": 1, "options": llfp.Options(rules=llfp.Rules(nan="ieee"))}
    check_opt(["-O1", "a.ll"], log=log, **keywords)
    Path("a.ll").write_text(WRONG)
    runs = [check_opt([f"-passes={each}", "a.ll"], log=log, **keywords) for each in ("instcombine", "instsimplify")]
    assert list(log.runs()) == runs and runs[0].results[0].counterexample
    assert [each.run_lines for each in log.results()] == [("-passes=instcombine", "-passes=instsimplify")]

    Path(log.folder, "notes.txt").touch()
    Path(log.folder, f"run-{'0' * 16}.jsonl").write_text('{"format": 1, "file": []}')
    done = run_cli("summary", "--json")
    assert done.returncode == 2 and "0.jsonl:1: error" in done.stderr
    assert [(each["file"], each["verdict"]) for each in json_lines(done)] == [("a.ll", "incorrect")]
    assert run_cli("summary", "--clear").returncode == 0 and os.listdir(log.folder) == ["notes.txt"]
    assert run_cli("summary").returncode == 2


@needs("lit", "FileCheck")
def test_under_lit(stand_in, tmp_path):
    shutil.copytree(REPOSITORY / "examples/lit", "suite")
    tools = os.path.dirname(os.path.realpath(tool("FileCheck")))
    lit = [tool("lit"), "-j2", "-v", "suite"]
    environment = os.environ | {"PATH": os.pathsep.join([tools, os.environ["PATH"]])}
    status, printed, said = seen(*lit, f"-Dopt={stand_in} --llfp-log={tmp_path}/log", env=environment)
    assert status == 0, (printed + said).decode()
    through_lit = {(each.function, each.verdict, each.kind) for each in Log("log").results()}
    directly = {(each.function, each.verdict, each.kind) for each in llfp.check("suite", run_lines=True, jobs=1)}
    assert through_lit == directly and {"halve", "negate", "twice_negated"} == {name for name, *_ in directly}


def test_a_plugin_is_loaded_in_place_and_other_files_are_copied(stand_in, tmp_path):
    Path("mine.so").touch()
    Path("a.prof").write_text("profile")
    command = OptCommand.parse(["-load-pass-plugin", "mine.so", "-sample-profile-file=a.prof", "a.ll"])
    arguments = (f"-load-pass-plugin={tmp_path}/mine.so", "-sample-profile-file=1-a.prof")
    assert command.repeatable() == (arguments, (("1-a.prof", b"profile"),))
