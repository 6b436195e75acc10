import time

import pytest

from llfp.triage.project.shell import Limit, run_shell


@pytest.mark.parametrize(
    ("command", "limit"),
    [("while :; do echo spin; done", Limit(cpu_seconds=1)), ("sleep 600 & wait", Limit(seconds=0.1))],
)
def test_loops_and_deadlocks_are_hangs(command, limit, tmp_path):
    finished = run_shell(command, tmp_path, {"PATH": "/usr/bin:/bin"}, limit, time.monotonic)
    assert (finished.succeeded, finished.hung) == (False, True)
    assert len(finished.output) < 20_000
