"""Verdicts depend neither on the machine's load nor on the version of Z3."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import LLFP, json_lines, pair, run_cli

FACTORS = """
  %a = zext i{0} %x to i{1}; %b = zext i{0} %y to i{1}; %m = mul i{1} %a, %b; %r = icmp eq i{1} %m, {2}"""
STALLS = {
    "bitwuzla": pair(FACTORS.format(18, 36, 4093 * 4091), "ret i1 false", "i1 (i18 %x, i18 %y)"),
    "z3": pair(
        "%p = fmul bfloat %u, %v; %q = fadd bfloat %p, %u; %c = fcmp oeq bfloat %q, 0xR4049;"
        + FACTORS.format(12, 24, 4093 * 4091).replace("%r", "%e")
        + "; %r = and i1 %c, %e",
        "ret i1 false",
        "i1 (i12 %x, i12 %y, bfloat %u, bfloat %v)",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize("solver", STALLS)
def test_a_worker_that_gets_no_processor_for_longer_than_the_time_out_still_decides(solver, tmp_path):
    (tmp_path / "a.ll").write_text(STALLS[solver])
    command = [*LLFP, "check", "a.ll", "--json", "--timeout", "4", "--jobs", "1", "--dump-smt", "queries"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        while process.poll() is None and not any((tmp_path / "queries").glob("*")):
            time.sleep(0.001)
        (worker,) = map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
        os.kill(worker, signal.SIGSTOP)
        time.sleep(4.6)
        os.kill(worker, signal.SIGCONT)
        assert json.loads(process.stdout.read())["verdict"] == "incorrect"


def test_the_remainder_of_z3_is_never_used(tmp_path):
    """Before 5.3 it is wrong for this subnormal divisor."""
    source = """%y = bitcast i16 %b to bfloat; %m = frem bfloat 0xR7F40, %y; %i = bitcast bfloat %m to i16;
      %p = mul i64 %k, 6364136223846793005; %c = icmp eq i64 %p, 77777777777; %o = sub i16 %b, 126;
      %d = icmp ult i16 %o, 2; %e = icmp eq i16 %i, 3; %f = and i1 %c, %d; %r = and i1 %e, %f"""
    text = pair(source, "ret i1 false", "i1 (i16 %b, i64 %k)")
    (result,) = json_lines(run_cli("check", "-", "--json", "--dump-smt", tmp_path, input=text))
    queries = [each.read_text() for each in tmp_path.iterdir()]
    assert result["verdict"] == "incorrect" and queries and not any("fp.rem" in each for each in queries)
