"""The pool's work on a Dask cluster.

Files are read, and opt is run, here: the cluster needs llfp but neither LLVM nor our file system. Each task forks a
worker of the pool, so the limits on time and memory hold there too. Dask repeats the task of a worker that dies, and
only a finished task is delivered, so no result is lost or doubled.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from typing import Any, TypeVar

from llfp.errors import InputError, Span
from llfp.workers import pool

T = TypeVar("T")
_SHARE = 16
_TASKS_AHEAD_PER_THREAD = 8
_SECONDS_WITHOUT_WORKERS = 15
"""Enough for Dask to replace a worker that has died."""


@dataclass
class _Share(pool.Workload[T]):
    """Some items of a workload."""

    workload: pool.Workload[T]
    items: range
    file: str

    def __len__(self) -> int:
        return len(self.items)

    def load(self) -> None:
        self.workload.load()

    def work(self, index: int, checkpoint: Callable[[T], None]) -> T:
        return self.workload.work(self.items[index], checkpoint)

    def lost(self, index: int, failure: str | None, seconds: float) -> T:
        return self.workload.lost(self.items[index], failure, seconds)


_Task = tuple[Any, _Share[T] | InputError, float]
"""A future, the items that it is for, and how many jobs are done when it is."""


def run(
    jobs: Sequence[pool.Job[T]], seconds: float, address: str, on_progress: pool.OnJobsDone | None
) -> Generator[T | InputError, None, None]:
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'llfp[dask]'") from None
    try:
        client = distributed.Client(address, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the scheduler at {address}: {error}") from None
    with client:
        ahead = _TASKS_AHEAD_PER_THREAD * max(4, sum(client.nthreads().values()))
        tasks, running = _submit(client, jobs, seconds), deque[_Task[T]]()
        while True:
            running.extend(islice(tasks, ahead - len(running)))
            if not running:
                return
            future, share, done = running.popleft()
            if isinstance(share, InputError):
                yield share
                continue
            try:
                yield from _result(client, future, address)
            except distributed.KilledWorker:
                yield from (share.lost(index, "took down several Dask workers", 0.0) for index in range(len(share)))
            except InputError:
                raise
            except Exception as error:
                raise InputError(f"the cluster failed: {error!r}", Span(share.file)) from error
            if on_progress:
                on_progress(done, len(jobs))


def _result(client: Any, future: Any, address: str) -> Any:
    """Dask itself would wait for ever for a worker."""
    idle = 0
    while True:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            if future.status == "error":
                raise
        idle = 0 if client.nthreads() else idle + 1
        if idle >= _SECONDS_WITHOUT_WORKERS:
            advice = "start some with `dask worker`"
            raise InputError(f"the scheduler at {address} has had no workers for {idle} s: {advice}")


def _submit(client: Any, jobs: Sequence[pool.Job[T]], seconds: float) -> Iterator[_Task[T]]:
    for number, job in enumerate(jobs):
        try:
            workload = job.open()
        except InputError as error:
            yield None, error, number + 1
            continue
        # As a task of its own, a large module travels once, and Dask can make it again after a worker's death.
        held = client.submit(_identity, workload, pure=False) if len(workload) > _SHARE else workload
        for start in range(0, len(workload), _SHARE):
            items = range(len(workload))[start : start + _SHARE]
            future = client.submit(_work, held, items, job.file, seconds, pure=False, priority=-number)
            yield future, _Share(workload, items, job.file), number + items.stop / len(workload)


def _identity(workload: pool.Workload[T]) -> pool.Workload[T]:
    return workload


def _work(workload: pool.Workload[T], items: range, file: str, seconds: float) -> list[T | InputError]:
    workload.load()  # Before the fork, so that later shares on this machine find it parsed.
    return list(pool.run([_Share(workload, items, file)], seconds, 1))
