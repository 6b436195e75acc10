"""Run one of the user's commands, and stop it if it hangs."""

import math
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_KEPT_BYTES = 1 << 14


class Limit(NamedTuple):
    """Processor time catches a loop soon, however busy the machine is. Wall time catches a deadlock."""

    cpu_seconds: float = math.inf
    seconds: float = math.inf


class Finished(NamedTuple):
    succeeded: bool
    hung: bool
    output: str
    """The end of what it printed."""
    seconds: float
    cpu_seconds: float
    status: int

    def limit(self, slack: float = 1, extra_seconds: float = 0) -> Limit:
        """When to give up on a command that took this long in the strict build."""
        cpu_seconds, seconds = self.cpu_seconds + extra_seconds, self.seconds + extra_seconds
        return Limit(math.ceil(slack * (5 * cpu_seconds + 0.5)), slack * (10 * seconds + 5))


def run_shell(
    command: str, folder: Path, environment: Mapping[str, str], limit: Limit, clock: Callable[[], float]
) -> Finished:
    """Run `command` in a process group of its own. `clock` is read often, and may raise to stop it."""
    limits = "ulimit -c 0" + (f"; ulimit -S -t {limit.cpu_seconds}" if limit.cpu_seconds < math.inf else "")
    start, output = clock(), b""
    process = subprocess.Popen(
        f"{limits}\n{command}",
        shell=True,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    pipe, timed_out = process.stdout.fileno(), False
    try:
        while True:
            ended, status, usage = os.wait4(process.pid, os.WNOHANG)
            if select.select([pipe], [], [], 0 if ended else 0.05)[0]:
                output = (output + (chunk := os.read(pipe, 1 << 16)))[-_KEPT_BYTES:]
                if not chunk and not ended:
                    time.sleep(0.001)
            if ended:
                process.returncode = os.waitstatus_to_exitcode(status)
                break
            if timed_out := timed_out or clock() - start > limit.seconds:
                os.killpg(process.pid, signal.SIGKILL)
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.stdout.close()
        process.wait()
    cpu_seconds, succeeded = usage.ru_utime + usage.ru_stime, process.returncode == 0
    hung = not succeeded and (timed_out or cpu_seconds > limit.cpu_seconds / 2)  # The kernel counts roughly.
    return Finished(succeeded, hung, output.decode(errors="replace"), clock() - start, cpu_seconds, process.returncode)
