"""Spreading work over forked workers, and handing back the outcomes in order.

A job, such as a file, is opened in a worker and becomes a workload of items, such as its functions. Workers prefer
the workload that they have already loaded. An item that takes its worker down is lost alone.
"""

import os
import select
import time
from bisect import insort
from collections import deque
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol, Self, TypeVar

from llfp.errors import InputError, Span, is_machine_failure
from llfp.workers.worker import Parent, Worker

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
OnJobsDone = Callable[[float, int], None]
"""Told how many jobs are done, in fractions, and how many there are."""

OPENING_SECONDS = 600.0
"""For reading a file. With clang or opt, whose time only the wall clock sees, it may take twice as long."""
_WINDOW = 4096
"""How many outcomes may wait behind a slow one. It keeps memory flat."""
_LARGEST_SHARE = 8
_TICK_MILLISECONDS = 200


class Workload(Protocol[T_co]):
    """Items that share a costly preparation. It must pickle, unless it is its own job."""

    def __len__(self) -> int: ...

    def open(self) -> Self:
        return self

    def load(self) -> None:
        """Prepare, if this process has not yet done so."""
        return None

    def work(self, index: int, checkpoint: Callable[[T_co], None]) -> T_co:
        """Do one item. `checkpoint` saves an outcome that stands if the rest fails, and restarts the clock."""

    def lost(self, index: int, failure: str | None, seconds: float) -> T_co:
        """The outcome of an item that failed, or with `failure` None, that ran out of time."""


class Job(Protocol[T_co]):
    @property
    def file(self) -> str: ...

    def open(self) -> Workload[T_co]: ...


def all_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run(
    jobs: Sequence[Job[T]], seconds: float, workers: int, on_progress: OnJobsDone | None = None
) -> Generator[T | InputError, None, None]:
    """The outcome of every item, or the `InputError` that it or its job raised.

    Each item gets `seconds` of processor time. An `OSError` is the machine's failure, not the item's, and is raised.
    """
    pool = _Pool(jobs, seconds, workers)
    try:
        while pool.assign():
            if on_progress:
                on_progress(pool.progress, len(jobs))
            if not (ready := pool.take_ready()):
                pool.wait()
            for outcome in ready:
                if isinstance(outcome, OSError):
                    raise outcome
                yield outcome
    finally:
        pool.close()


class _Message(Enum):
    OPENED = auto()
    CHECKPOINT = auto()
    DONE = auto()
    DONE_AND_LEAVING = auto()


@dataclass(eq=False)
class _StartedJob:
    """A job that has been started. Until it is open, it counts as one item."""

    number: int
    workload: Workload[Any] | None = None
    size: int = 1
    waiting: list[range] = field(default_factory=list)
    outcomes: dict[int, Any] = field(default_factory=dict)
    delivered: int = 0

    @property
    def finished(self) -> int:
        return self.delivered + len(self.outcomes)


@dataclass(eq=False)
class _Seat:
    """A worker, the job that it has loaded and the items that it has yet to finish."""

    worker: Worker
    unit: _StartedJob | None = None
    owed: range = range(0)
    checkpoint: Any = None
    since: float = 0.0


class _Pool:
    def __init__(self, jobs: Sequence[Job[Any]], seconds: float, workers: int) -> None:
        self._jobs, self._seconds, self._workers = jobs, seconds, workers
        self._started = 0
        self._units: deque[_StartedJob] = deque()
        self._unassigned: list[_StartedJob] = []
        self._undelivered = 0
        self.progress = 0.0
        self._seats: dict[int, _Seat] = {}
        self._poll = select.poll()

    def assign(self) -> bool:
        """Give work to idle workers, and start more of them as needed. False once all is delivered."""
        for seat in self._seats.values():
            if not seat.owed and (share := self._next_share(seat.unit)):
                self._order(seat, *share)
        while len(self._seats) < self._workers and (share := self._next_share(None)):
            seat = _Seat(Worker(self._serve))
            self._seats[seat.worker.replies] = seat
            self._poll.register(seat.worker.replies, select.POLLIN)
            self._order(seat, *share)
        return bool(self._units)

    def take_ready(self) -> list[Any]:
        ready = []
        while self._units:
            unit = self._units[0]
            while unit.delivered in unit.outcomes:
                ready.append(unit.outcomes.pop(unit.delivered))
                unit.delivered += 1
            if unit.delivered < unit.size:
                break
            self._units.popleft()
        self._undelivered -= len(ready)
        return ready

    def wait(self) -> None:
        if not any(seat.owed for seat in self._seats.values()):
            return
        for descriptor, _ in self._poll.poll(_TICK_MILLISECONDS):
            seat = self._seats[descriptor]
            if (replies := seat.worker.receive()) is None:
                self._bury(seat)
            for kind, value in replies or ():
                self._accept(seat, kind, value)

    def close(self) -> None:
        while self._seats:
            self._seats.popitem()[1].worker.end()

    def _next_share(self, loaded: _StartedJob | None) -> tuple[_StartedJob, range] | None:
        """Opening a new job beats loading one that another worker has opened, unless that has many items left."""
        open_to_work = [unit for unit in self._unassigned if self._has_room(unit)]
        long = [unit for unit in open_to_work if len(unit.waiting[-1]) > 4 * _LARGEST_SHARE]
        if loaded is not None and loaded in open_to_work:
            unit = loaded
        elif not long and self._started < len(self._jobs) and self._undelivered < _WINDOW:
            self._units.append(_StartedJob(self._started))
            self._started += 1
            return self._units[-1], range(1)
        elif open_to_work:
            unit = min(long or open_to_work, key=lambda each: each.number)
        else:
            return None
        items = unit.waiting.pop(0)
        size = max(1, min(_LARGEST_SHARE, len(items) // (8 * self._workers)))
        if not unit.waiting:
            self._unassigned.remove(unit)
        self._queue(unit, items[size:])
        return unit, items[:size]

    def _has_room(self, unit: _StartedJob) -> bool:
        if self._undelivered < _WINDOW:
            return True
        return unit is self._units[0] and unit.waiting[0].start < unit.delivered + _WINDOW

    def _queue(self, unit: _StartedJob, items: range) -> None:
        if items:
            if not unit.waiting:
                self._unassigned.append(unit)
            insort(unit.waiting, items, key=lambda each: each.start)

    def _order(self, seat: _Seat, unit: _StartedJob, items: range) -> None:
        job: object = self._jobs[unit.number]
        inherited = seat.unit is unit or unit.workload is job
        seat.worker.send((unit.number, unit.workload is None, None if inherited else unit.workload, items))
        seat.unit, seat.owed, seat.since = unit, items, time.perf_counter()

    def _accept(self, seat: _Seat, kind: _Message, value: Any) -> None:
        unit = seat.unit
        assert unit
        if kind is _Message.OPENED:
            unit.workload = workload = self._jobs[unit.number].open() if value is None else value
            unit.size, seat.since = len(workload), time.perf_counter()
            seat.owed = seat.owed[: unit.size]
            self.progress += unit.size == 0
            self._queue(unit, range(1, unit.size))
        elif kind is _Message.CHECKPOINT:
            seat.checkpoint = value
        else:
            self._record(seat, value)
            if kind is _Message.DONE_AND_LEAVING:
                self._dismiss(seat)
                self._queue(unit, seat.owed)

    def _record(self, seat: _Seat, outcome: object) -> None:
        unit = seat.unit
        assert unit
        unit.outcomes[seat.owed[0]] = outcome
        seat.owed, seat.checkpoint, seat.since = seat.owed[1:], None, time.perf_counter()
        self._undelivered += 1
        self.progress += 1 / unit.size
        if unit.finished == unit.size:
            unit.workload = None

    def _dismiss(self, seat: _Seat) -> str | None:
        self._poll.unregister(seat.worker.replies)
        del self._seats[seat.worker.replies]
        return seat.worker.end()

    def _bury(self, seat: _Seat) -> None:
        failure, unit = self._dismiss(seat), seat.unit
        if not (unit and seat.owed):
            return
        if seat.checkpoint is not None:
            outcome = seat.checkpoint
        elif unit.workload is None:
            message = f"reading it {failure or f'took over {OPENING_SECONDS:g} s'}"
            outcome = InputError(message, Span(self._jobs[unit.number].file))
        else:
            outcome = unit.workload.lost(seat.owed[0], failure, time.perf_counter() - seat.since)
        self._record(seat, outcome)
        self._queue(unit, seat.owed)

    def _serve(self, parent: Parent) -> None:
        """The worker's side."""
        workload: Any = None
        loaded = None
        for number, is_new, sent, items in parent.orders():
            job = self._jobs[number]
            if number != loaded:
                workload, loaded = None, number
                parent.allow(OPENING_SECONDS, 2 * OPENING_SECONDS)
                try:
                    with parent.loading():
                        workload = job.open() if sent is None else sent
                        workload.load()
                except Exception as error:
                    parent.reply((_Message.DONE if is_new else _Message.DONE_AND_LEAVING, _as_outcome(error, job.file)))
                    continue
            if is_new:
                parent.reply((_Message.OPENED, None if workload is job else workload))
            for index in items[: len(workload)]:
                outcome = _attempt(workload, index, parent, self._seconds)
                if parent.is_bloated():
                    parent.reply((_Message.DONE_AND_LEAVING, outcome))
                    return
                parent.reply((_Message.DONE, outcome))


def _attempt(workload: Workload[T], index: int, parent: Parent, seconds: float) -> T | Exception:
    saved: list[T] = []

    def checkpoint(outcome: T) -> None:
        saved[:] = [outcome]
        parent.reply((_Message.CHECKPOINT, outcome))
        parent.allow(seconds)

    start = time.perf_counter()
    parent.allow(seconds)
    try:
        return workload.work(index, checkpoint)
    except MemoryError:
        raise
    except InputError as error:
        return saved[0] if saved else error
    except Exception as error:
        if is_machine_failure(error):
            return error
        return saved[0] if saved else workload.lost(index, _describe(error), time.perf_counter() - start)


def _as_outcome(error: Exception, file: str) -> Exception:
    if isinstance(error, InputError) or is_machine_failure(error):
        return error
    failure = "ran out of memory" if isinstance(error, MemoryError) else _describe(error)
    return InputError(f"reading it {failure}", Span(file))


def _describe(error: Exception) -> str:
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"hit an internal error ({type(error).__name__}: {error}, at {place})"
