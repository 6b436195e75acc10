import os
import signal

import pytest
from support import pair

import llfp

distributed = pytest.importorskip("distributed")


def test_a_killed_worker_loses_and_doubles_nothing(tmp_path):
    def pairs(count):
        bodies = ("%r = fadd float %x, 0.0", "%r = fadd float %x, -0.0")
        return "".join(pair(bodies[number % 2], "ret float %x", suffix=str(number)) for number in range(count))

    for number in range(80):
        (tmp_path / f"{number:02}.ll").write_text(pairs(100 if number == 1 else 1))
    (tmp_path / "bad.ll").write_text("define")

    def key(result):
        return result.file, result.function, result.verdict

    expected = list(map(key, llfp.check(tmp_path, on_error=lambda error: None)))
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        victim, _ = client.run(os.getpid).values()
        errors = []
        results = llfp.check(tmp_path, scheduler=cluster.scheduler_address, on_error=errors.append)
        found = [next(results)]
        os.kill(victim, signal.SIGKILL)
        found += results
    assert list(map(key, found)) == expected and len(expected) == 179
    assert [error.span.file for error in errors] == [str(tmp_path / "bad.ll")]
