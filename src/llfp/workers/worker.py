"""One forked process that does work which may overrun, crash or exhaust memory.

A solver holds the GIL, so no limit can rest on Python code in the worker. The kernel enforces all three: SIGPROF ends a
worker that overruns its processor time (and SIGALRM one that only waits), RLIMIT_DATA bounds its memory, and SIGIO ends
it when its parent is gone. Work must therefore leave those signals alone. `multiprocessing` is not used because it is
slow to import and refuses to run in a daemon process, which every Dask worker is.
"""

import contextlib
import fcntl
import gc
import os
import pickle
import resource
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from llfp import clock

MEMORY_LIMIT = 1 << 30
"""What work may allocate, on top of the program and its input."""

_HEADER = 8
_PIPE_SIZE = 1 << 16
_OUT_OF_MEMORY = 12


class Worker:
    """The parent's end. `serve` runs in the child, which inherits everything that the parent has imported and built."""

    def __init__(self, serve: Callable[["Parent"], None]) -> None:
        orders, self._orders = os.pipe()
        self.replies, replies = os.pipe()
        lifeline, self._lifeline = os.pipe()
        self._unread = bytearray()
        self.pid = os.fork()
        if self.pid == 0:
            _be_worker(serve, orders, replies, lifeline)
        for descriptor in (orders, replies, lifeline):
            os.close(descriptor)

    def send(self, order: object) -> None:
        with contextlib.suppress(BrokenPipeError):  # `receive` reports its death.
            _send(self._orders, order)

    def receive(self) -> list[Any] | None:
        """The replies that have come in whole, or None if the worker has ended. Call it when `replies` is readable."""
        if not (chunk := os.read(self.replies, _PIPE_SIZE)):
            return None
        self._unread += chunk
        whole = []
        while len(self._unread) >= (end := _HEADER + int.from_bytes(self._unread[:_HEADER])):
            with memoryview(self._unread) as view:  # A slice would copy a whole module.
                whole.append(pickle.loads(view[_HEADER:end]))
            del self._unread[:end]
        return whole

    def end(self) -> str | None:
        """Kill it and whatever it has started. Returns how it had failed, or None if it had run out of time."""
        for kill in (os.kill, os.killpg):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                kill(self.pid, signal.SIGKILL)
        for descriptor in (self._orders, self.replies, self._lifeline):
            os.close(descriptor)
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        if code == -signal.SIGPROF:
            return None
        if code == -signal.SIGALRM:
            return "reached its limit of wall time: a tool hangs, or the machine is overloaded"
        if code == _OUT_OF_MEMORY:
            return f"ran out of memory (the limit is {MEMORY_LIMIT >> 20} MiB)"
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return f"crashed or ran out of memory ({cause})"


class Parent:
    """The child's end."""

    def __init__(self, orders: int, replies: int) -> None:
        self._orders, self._replies = open(orders, "rb"), replies  # noqa: SIM115
        self._given_limits = resource.getrlimit(resource.RLIMIT_DATA)
        self._own_memory = _data_size()

    def orders(self) -> Iterator[Any]:
        while self._orders.read(_HEADER):
            yield pickle.load(self._orders)

    def allow(self, seconds: float, wall_seconds: float | None = None) -> None:
        """End this process after `seconds` of its own processor time, unless it replies first. 0 is no limit."""
        wall_seconds = seconds and (wall_seconds or clock.wall_limit(seconds))
        signal.setitimer(signal.ITIMER_PROF, min(seconds, 1e8))
        signal.setitimer(signal.ITIMER_REAL, min(wall_seconds, 1e8))

    def reply(self, message: object) -> None:
        self.allow(0)  # A slow reader is not the work's fault.
        _send(self._replies, message)

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Memory is not limited inside, and what is allocated there does not count against later work."""
        resource.setrlimit(resource.RLIMIT_DATA, self._given_limits)
        before = _data_size()
        try:
            yield
        finally:
            self._own_memory += _data_size() - before
            soft, hard = self._given_limits
            if self._own_memory and not 0 <= soft < self._own_memory + MEMORY_LIMIT:
                resource.setrlimit(resource.RLIMIT_DATA, (self._own_memory + MEMORY_LIMIT, hard))

    def is_bloated(self) -> bool:
        """Whether earlier work has left so much behind that later work should get a fresh process."""
        return _data_size() - self._own_memory > MEMORY_LIMIT // 4


def _send(descriptor: int, message: object) -> None:
    body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    # A short message takes one write, and a long one is not copied.
    for part in (len(body).to_bytes(_HEADER) + body[:_PIPE_SIZE], memoryview(body)[_PIPE_SIZE:]):
        unsent = memoryview(part)
        while unsent:
            unsent = unsent[os.write(descriptor, unsent) :]


def _data_size() -> int:
    """The bytes that RLIMIT_DATA counts, or 0 where the system does not say."""
    if sys.platform != "linux":
        return 0
    with open("/proc/self/statm", "rb", buffering=0) as statistics:
        return int(statistics.read(256).split()[5]) * resource.getpagesize()


def _be_worker(serve: Callable[[Parent], None], orders: int, replies: int, lifeline: int) -> NoReturn:
    status = 1
    try:
        gc.freeze()  # Collections would otherwise touch, and so copy, every inherited page.
        gc.set_threshold(50_000)  # Terms are many and hold no cycles, so frequent collections only waste time.
        os.setpgid(0, 0)  # Ctrl-C is for the parent alone, and one signal ends us together with any `opt` of ours.
        signal.set_wakeup_fd(-1)
        for each in (signal.SIGPROF, signal.SIGALRM, signal.SIGIO, signal.SIGINT, signal.SIGTERM):
            signal.signal(each, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        _drop_descriptors_except(orders, replies, lifeline)
        os.dup2(2, 1)  # Nothing that a library prints may get among the results.
        serve(Parent(orders, replies))
        status = 0
    except MemoryError:
        status = _OUT_OF_MEMORY
    finally:
        os._exit(status)


def _drop_descriptors_except(*kept: int) -> None:
    """Let go of what `exec` would, so that no worker holds another's pipes open.

    Each is pointed at the null device, not closed, because an inherited object may still use its number.
    """
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in set(map(int, os.listdir("/dev/fd"))) - {null, *kept}:
        with contextlib.suppress(OSError):
            if not os.get_inheritable(descriptor):
                os.dup2(null, descriptor, inheritable=False)
