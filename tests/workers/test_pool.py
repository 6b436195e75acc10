import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from llfp import clock
from llfp.errors import InputError
from llfp.workers import pool

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
HOARD = []


@dataclass
class Script:
    """A workload whose items are named deeds."""

    deeds: list
    file: str = "script"

    def open(self):
        return self

    def load(self):
        pass

    def __len__(self):
        return len(self.deeds)

    def work(self, index, checkpoint):
        match deed := self.deeds[index]:
            case "hold the GIL":
                sum(range(1 << 60))
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "allocate":
                return len(bytearray(2 << 30))
            case "leak":
                HOARD.append(bytes(100 << 20))
            case "raise":
                return 1 / 0
            case "refuse":
                raise InputError("bad body")
            case "save, then hang":
                checkpoint("saved")
                sum(range(1 << 60))
            case "pid":
                return os.getpid()
            case float():
                time.sleep(deed)
        return deed

    def lost(self, index, failure, seconds):
        return failure or "time-out"


@dataclass
class File:
    """A job whose workload has to travel between the workers."""

    deeds: list | str
    file: str = "file.ll"

    def open(self):
        if self.deeds == "unreadable":
            raise InputError("cut off")
        if self.deeds == "fatal":
            os._exit(7)
        return Script(self.deeds)


def outcomes(*jobs, seconds=20, workers=2):
    return [str(each) if isinstance(each, InputError) else each for each in pool.run(jobs, seconds, workers)]


@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_lost_doubled_or_reordered(seed, monkeypatch):
    generator = random.Random(seed)
    monkeypatch.setattr(pool, "_WINDOW", generator.choice([1, 5, 4096]))
    jobs, expected = [], []
    for number in range(20):
        size = generator.choice([0, 1, 1, 3, 200])
        deeds = [generator.choices([(number, index), "crash", 0.01], [200, 1, 1])[0] for index in range(size)]
        jobs.append(generator.choice([File, Script])(deeds))
        expected += ["crashed or ran out of memory (Killed)" if deed == "crash" else deed for deed in deeds]
    assert outcomes(*jobs, workers=generator.choice([1, 2, 5])) == expected


@pytest.mark.parametrize("workers", [1, 2])
def test_the_time_out_holds_while_the_gil_is_held(workers):
    assert outcomes(File([1, "hold the GIL", 2]), seconds=0.3, workers=workers) == [1, "time-out", 2]


def test_waiting_does_not_count_against_the_time_out():
    assert outcomes(Script([0.5]), seconds=0.2) == [0.5]


def test_a_wall_limit_ends_work_that_only_waits(monkeypatch):
    monkeypatch.setattr(clock, "wall_limit", lambda seconds: 0.2)
    (outcome,) = outcomes(Script([60.0]))
    assert "limit of wall time" in outcome


def test_a_slow_consumer_causes_no_time_out():
    results = pool.run([Script(["x" * 100_000] * 200)], 0.3, 1)
    first = next(results)
    time.sleep(0.5)
    assert list(results) == [first] * 199


def test_a_checkpoint_stands_when_the_rest_hangs():
    assert outcomes(Script(["save, then hang", "hold the GIL"]), seconds=0.3, workers=1) == ["saved", "time-out"]


@linux_only
def test_memory_is_bounded():
    assert outcomes(Script([1, "allocate", 2])) == [1, "ran out of memory (the limit is 1024 MiB)", 2]


@linux_only
def test_what_earlier_items_leak_does_not_cost_later_ones():
    assert outcomes(Script(["leak"] * 30), workers=1) == ["leak"] * 30


def test_an_exception_costs_one_item():
    bug, refusal, last = outcomes(Script(["raise", "refuse", 3]))
    assert "internal error (ZeroDivisionError" in bug and "test_pool.py:" in bug
    assert (refusal, last) == ("bad body", 3)


def test_a_job_that_cannot_be_opened_costs_itself_alone():
    assert outcomes(File("unreadable"), File([1]), File("fatal"), File([2]), workers=1) == [
        "cut off",
        1,
        "file.ll: reading it crashed or ran out of memory (exit status 7)",
        2,
    ]


def test_one_batch_is_shared_among_the_workers():
    assert len(set(outcomes(File(["pid"] * 50), workers=3))) == 3


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@linux_only
def test_abandoning_the_results_ends_the_workers():
    results = pool.run([Script(["pid", "hold the GIL"])], 60, 1)
    pid = next(results)
    results.close()
    assert not is_running(pid)


BUSY_PARENT = """
import ctypes, os, subprocess
from llfp.workers import pool

class Busy:
    def open(self): return self
    def load(self): pass
    def __len__(self): return 2
    def work(self, index, checkpoint):
        os.write(2, b"%d %d\\n" % (os.getpid(), subprocess.Popen(["sleep", "60"]).pid))
        ctypes.PyDLL(None).sleep(60)

list(pool.run([Busy()], 60, 2))
"""


@linux_only
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_parent(sent):
    with subprocess.Popen([sys.executable, "-c", BUSY_PARENT], stderr=subprocess.PIPE) as parent:
        pids = [int(word) for _ in range(2) for word in parent.stderr.readline().split()]
        assert len(pids) == 4 and all(map(is_running, pids))
        parent.send_signal(sent)
        parent.wait(20)
    deadline = time.monotonic() + 10
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not any(map(is_running, pids))
