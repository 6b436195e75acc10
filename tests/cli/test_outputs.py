"""No output replaces what it should not, and a rewritten file keeps what it had."""

import json
import os
import subprocess
from xml.etree import ElementTree

import pytest
from support import LLFP, function, needs, needs_clang, needs_llvm, pair, run_cli, tool

WRONG = pair("%r = fadd float %x, 0.0", "ret float %x")
FOLDS = function("f", "%r = fmul float %x, 1.0")
C = "float f(float x) { return x; }\n"
BASELINE = '{"format": 1, "findings": [\n]}\n'
FILES = {
    "a.ll": WRONG,
    "m.c": C,
    "empty.h": "",
    "notes.txt": "define the terms first\n",
    "pom.xml": "<project/>\n",
    "k.json": BASELINE,
    "cycles.json": '{"fadd": 3}',
    "compile_commands.json": '[{"directory": ".", "file": "m.c", "command": "cc -c m.c"}]',
    "cases/b.ll": WRONG,
    "p.src.ll": function("f", "%r = fadd float %x, 0.0"),
    "p.tgt.ll": function("f", "ret float %x"),
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "cases").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "soft.sarif").symlink_to("m.c")
    (tmp_path / "soft.xml").symlink_to("new.xml")
    os.link(tmp_path / "m.c", tmp_path / "hard.sarif")
    os.link(tmp_path / "cases/b.ll", tmp_path / "hard.ll")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("lint -o m.c a.ll", "looks like an input"),
        ("lint -o empty.h a.ll", "looks like an input"),
        ("lint -o soft.sarif a.ll", "looks like an input"),
        ("lint -o hard.sarif compile_commands.json", "is not a SARIF log"),
        ("lint -o compile_commands.json .", "is not a SARIF log"),
        ("lint -o cases/b.ll cases", "is an input"),
        ("deps a.ll -o ./a.ll", "is an input"),
        ("deps a.ll --latencies cycles.json -o cycles.json", "is an input"),
        ("deps a.ll -o k.json", "is not a dependence graph"),
        ("opt m.c -o m.c", "looks like an input"),
        ("opt a.ll -o notes.txt", "is not LLVM IR"),
        ("reduce a.ll -o a.ll", "is an input"),
        ("reduce cases -o hard.ll", "is an input"),
        ("reduce p.src.ll -o p.tgt.ll", "is an input"),
        ("check a.ll --baseline k.json --junit k.json", "is an input"),
        ("check a.ll --junit k.json", "is not a JUnit report"),
        ("check a.ll --junit pom.xml", "is not a JUnit report"),
        ("check a.ll --write-baseline compile_commands.json", "is not a baseline"),
        ("check a.ll --junit new.xml --write-baseline soft.xml", "cannot both be written"),
        ("check a.ll --junit - --write-baseline -", "cannot both be written"),
        ("check a.ll --junit - --json", "--json takes standard output"),
    ],
)
def test_what_is_refused(folder, command, cause):
    before = contents(folder)
    done = run_cli(*command.split(), cwd=folder)
    assert done.returncode == 2 and cause in done.stderr
    assert contents(folder) == before


def test_the_file_behind_standard_input_is_an_input(folder):
    with open(folder / "a.ll") as given:
        done = subprocess.run([*LLFP, "reduce", "-", "-o", "a.ll"], stdin=given, cwd=folder, capture_output=True)
    assert (done.returncode, (folder / "a.ll").read_text()) == (2, WRONG)


WRITERS = {
    "lint a.ll -o": lambda text: json.loads(text)["runs"],
    "deps a.ll -o": lambda text: text.startswith("@src: 2 instructions"),
    "deps a.ll --function src --json -o": lambda text: json.loads(text)["edges"],
    "deps a.ll --dot -o": lambda text: text.startswith("digraph"),
    "opt a.ll -o": lambda text: text == WRONG,
    "reduce a.ll -j1 -o": lambda text: "define float @tgt" in text,
    "check a.ll --junit": lambda text: ElementTree.fromstring(text).tag == "testsuites",
    "check a.ll --write-baseline": lambda text: json.loads(text)["findings"],
}


@pytest.mark.parametrize("command", WRITERS)
def test_a_dash_is_standard_output_and_a_command_replaces_its_own_kind(folder, command):
    before = contents(folder)
    text = run_cli(*command.split(), "-", cwd=folder).stdout
    assert WRITERS[command](text)
    assert contents(folder) == before
    (folder / "out").write_text(text, newline="\r\n")
    os.utime(folder / "out", (0, 0))
    assert run_cli(*command.split(), "out", cwd=folder).returncode in (0, 1)
    written = (folder / "out").read_bytes()
    assert (folder / "out").stat().st_mtime and written.count(b"\n") == written.count(b"\r\n") > 0


def test_standard_output_by_name_is_appended_to(folder):
    with open(folder / "notes.txt", "a") as log:
        subprocess.run([*LLFP, "opt", "a.ll", "-o", "/dev/stdout"], stdout=log, cwd=folder, check=True)
    assert (folder / "notes.txt").read_text() == FILES["notes.txt"] + WRONG


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_a_rewritten_file_keeps_its_owner_mode_and_links(tmp_path, link):
    (path := tmp_path / "a.ll").write_text(FOLDS)
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 2345)
    if link:
        link(path, tmp_path / "b.ll")
    before, name = path.stat(), "b.ll" if link else "a.ll"
    assert run_cli("opt", name, "-o", name, cwd=tmp_path).returncode == 0
    after = path.stat()
    assert (after.st_uid, after.st_gid, after.st_mode) == (before.st_uid, before.st_gid, before.st_mode)
    assert "fmul" not in path.read_text() and path.samefile(tmp_path / name)
    assert set(os.listdir(tmp_path)) == {"a.ll", name}


def test_an_edit_during_the_run_is_not_lost(tmp_path):
    (path := tmp_path / "a.ll").write_text(FOLDS)
    os.mkfifo(pipe := tmp_path / "input")
    with subprocess.Popen([*LLFP, "opt", pipe, "-o", path]) as process, open(pipe, "w") as given:
        path.write_text(WRONG)
        given.write(FOLDS)
    assert (process.returncode, path.read_text()) == (2, WRONG)


@needs("llvm-as", "llvm-dis")
@pytest.mark.parametrize(("given", "written"), [("a.bc", "a.bc"), ("a.bc", "new.bc"), ("module", "module")])
def test_bitcode_stays_bitcode(tmp_path, given, written):
    subprocess.run([tool("llvm-as"), "-o", tmp_path / given], input=FOLDS.encode(), check=True)
    assert run_cli("opt", given, "-o", written, cwd=tmp_path).returncode == 0
    assert b"ret float %x" in subprocess.check_output([tool("llvm-dis"), tmp_path / written, "-o", "-"])


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_opt_keeps_comments_line_ends_and_bytes(tmp_path, end):
    text = b"""\xef\xbb\xbf; RUN: opt < %s | FileCheck %s
@s = constant [4 x i8] c"\xe9\r;\xff"

define float @f(float %x, float %y) { ; caf\xe9
; CHECK-LABEL: @f( "
  %same = fmul float %x, 1.0 ; goes

\t%kept = fadd float %y,   %y /* spaced */
  ; CHECK: fdiv
  %r = fdiv float %same, %kept ; changes
  ret float %r
; last
}
; end"""
    expected = text.replace(b"%same = fmul float %x, 1.0 ", b"").replace(b"%same", b"%x")
    expected = expected.replace(b"\t%kept = fadd float %y,   %y", b"  %kept = fadd float %y, %y")
    (path := tmp_path / "a.ll").write_bytes(text.replace(b"\n", end))
    printed = subprocess.run([*LLFP, "opt", path], capture_output=True, env=os.environ | {"LC_ALL": "C"}).stdout
    assert run_cli("opt", path, "-o", path).returncode == 0
    assert path.read_bytes() == printed == expected.replace(b"\n", end)


@needs_llvm
@pytest.mark.parametrize("command", ["check", "reduce"])
@pytest.mark.parametrize(
    "line", ["-passes=instcombine,gvn -S %s -time-trace", "-passes=attributor -attributor-dump-dep-graph -S %s"]
)
def test_a_run_line_writes_no_file(tmp_path, command, line):
    (tmp_path / "a.ll").write_text(f"; RUN: opt {line}\n{FOLDS}")
    (scratch := tmp_path / "scratch").mkdir()
    done = run_cli(command, "a.ll", "--run-lines", "--nan=ieee", "-j1", cwd=tmp_path, env={"TMPDIR": str(scratch)})
    assert "opt-" not in done.stderr
    assert {path.name for path in tmp_path.rglob("*")} == {"a.ll", "scratch"}


@needs_llvm
def test_a_run_line_cannot_name_its_way_out_but_the_user_can(tmp_path):
    line = f"-passes=lowertypetests -lowertypetests-summary-action=export -lowertypetests-write-summary={tmp_path}/x"
    done = run_cli("check", "-", "--run-lines", input=f"; RUN: opt {line} %s\n{FOLDS}")
    assert done.returncode == 2 and not os.listdir(tmp_path)
    text = f"; RUN: opt -passes=instcombine %s\n{FOLDS}"
    done = run_cli("check", "-", "--run-lines", "--opt-args", "-pass-remarks-output r.yaml", input=text, cwd=tmp_path)
    assert done.returncode == 0 and os.listdir(tmp_path) == ["r.yaml"]


@needs_clang
def test_lint_writes_nothing_that_a_command_names(folder):
    command = "cc -c m.c --write-dependencies -serialize-diagnostics notes.txt -fproc-stat-report=k.json"
    (folder / "compile_commands.json").write_text(json.dumps([{"directory": ".", "file": "m.c", "command": command}]))
    before = contents(folder)
    assert run_cli("lint", ".", cwd=folder).returncode == 0
    assert contents(folder) == before


def test_the_queries_of_namesakes_do_not_replace_each_other(folder):
    (folder / "cases/a.ll").write_text(WRONG)
    counts = []
    for name in ("a.ll", "cases/a.ll"):
        run_cli("check", name, "--dump-smt=queries", cwd=folder)
        counts.append(len(os.listdir(folder / "queries")))
    assert counts[1] == 2 * counts[0] > 0
