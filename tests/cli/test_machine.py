"""A failure of the machine is exit status 2, with its cause, and no process is left behind."""

import os
import resource
import subprocess
import sys
import time
from select import select

import pytest
from support import LLFP, function, needs, pair, run_cli

WRONG = pair("%r = fadd float %x, 0.0", "ret float %x")
LARGE = function("f", "%r = fmul float %x, 1.0") + "; filler\n" * 20_000
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def run_with_room(size, *arguments, cwd, stdout=subprocess.PIPE, **environment):
    """No file may grow beyond `size`."""
    return subprocess.run(
        [*LLFP, *arguments],
        cwd=cwd,
        env=os.environ | environment | {"PYTHONDONTWRITEBYTECODE": "1"},
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
    )


def test_unbuffered_output_that_is_cut_short(tmp_path):
    (tmp_path / "a.ll").write_text(LARGE)
    with open(tmp_path / "out.ll", "w") as out:
        done = run_with_room(16_384, "opt", "a.ll", cwd=tmp_path, stdout=out, PYTHONUNBUFFERED="1")
    assert done.returncode == 2 and "standard output" in done.stderr and "File too large" in done.stderr


@pytest.mark.parametrize("has_two_names", [False, True])
def test_a_file_that_cannot_be_rewritten_stays_whole(tmp_path, has_two_names):
    (tmp_path / "a.ll").write_text(LARGE)
    if has_two_names:
        os.link(tmp_path / "a.ll", tmp_path / "b.ll")
    done = run_with_room(16_384, "opt", "a.ll", "-o", "a.ll", cwd=tmp_path)
    assert done.returncode == 2 and "File too large" in done.stderr
    assert (tmp_path / "a.ll").read_text() == LARGE and len(os.listdir(tmp_path)) == 1 + has_two_names


def test_a_query_that_cannot_be_saved(tmp_path):
    (tmp_path / "a.ll").write_text(WRONG)
    done = run_with_room(50, "check", "a.ll", "--dump-smt", "queries", cwd=tmp_path)
    assert done.returncode == 2 and "File too large" in done.stderr and "unknown" not in done.stdout


@needs("llc", "llvm-mc", "ld.lld")
def test_conform_does_not_blame_llc(tmp_path):
    done = run_with_room(9000, "conform", "--operation=fadd", "--format=float", "-j1", cwd=tmp_path)
    assert done.returncode == 2 and "File too large" in done.stderr and "not run" not in done.stdout


@linux_only
@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("check a.ll >&-", "standard output is closed"),
        ("check a.ll 2>&-", ""),
        ("check - <&-", "it is closed"),
        ("check a.ll >/dev/full", "No space left"),
        ("--help >/dev/full", "No space left"),
        ("check absent.ll 2>/dev/full", ""),
        ("lint a.ll 2>/dev/full", ""),
        ("check a.ll --junit /dev/full", "No space left"),
    ],
)
def test_streams_that_take_nothing(tmp_path, command, said):
    (tmp_path / "a.ll").write_text(WRONG)
    done = subprocess.run(["sh", "-c", f'"$@" {command}', "sh", *LLFP], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and said in done.stderr and "Traceback" not in done.stderr


@linux_only
@pytest.mark.parametrize(
    ("program", "command"),
    [("dot", "deps a.ll -o g.svg"), ("opt", "reduce a.ll --passes=gvn"), ("clang", "lint a.c b.c -j2")],
)
def test_sigterm_ends_the_tool_too(tmp_path, program, command):
    os.mkfifo(tmp_path / "alive")
    (tmp_path / program).write_text(f"#!/bin/sh\nexec >{tmp_path}/alive\necho\nexec sleep 20\n")
    (tmp_path / program).chmod(0o755)
    for name in ("a.ll", "a.c", "b.c"):
        (tmp_path / name).write_text(function("f", "ret float %x"))
    with (
        subprocess.Popen([*LLFP, *command.split(), "--llvm", "."], cwd=tmp_path) as process,
        open(tmp_path / "alive", "rb", buffering=0) as alive,
    ):
        alive.read(1)
        time.sleep(0.2)
        process.terminate()
        while select([alive], [], [], 10)[0]:
            if not alive.read(1):
                return
    pytest.fail(f"{program} is still running")


def test_a_scheduler_without_workers_is_named(tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        done = run_cli("check", "-", "--scheduler", cluster.scheduler_address, input=WRONG)
    assert done.returncode == 2 and "no workers" in done.stderr
