"""The loop of a hunt: try batches of functions, reduce the findings that look new, and group them.

Workers know nothing of earlier findings, and outcomes are taken in the order of the functions' numbers. So neither the
number of workers nor the place where a run stopped changes what is found.
"""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from typing import Any

from llfp.errors import InputError
from llfp.hunt.inputs import Inputs
from llfp.hunt.quarry import FILE, Outcome, Quarry, Reduced, Suspect, Tried
from llfp.hunt.result import Fault, Hunt
from llfp.hunt.state import Group, State
from llfp.workers import pool

_ENDLESS = 1 << 60
_REDUCING_SECONDS = 120.0
_GRACE_SECONDS = 3.0
"""For the reductions that are under way when the time is up."""
_SAVING_SECONDS, _TELLING_SECONDS = 2.0, 0.1


class _TimeIsUpError(Exception):
    pass


@dataclass(frozen=True)
class _Batch:
    quarry: Quarry
    inputs: Inputs
    numbers: range
    file: str = FILE

    def open(self) -> pool.Workload[list[Tried]]:
        return self.quarry.batch(self.inputs.modules(self.numbers))


@dataclass(frozen=True)
class _Batches(Sequence[_Batch]):
    """They are cut at the same numbers wherever a run starts."""

    quarry: Quarry
    inputs: Inputs
    numbers: range

    def __len__(self) -> int:
        size = self.quarry.batch_size
        return self.numbers[-1] // size - self.numbers[0] // size + 1 if self.numbers else 0

    def __getitem__(self, index: Any) -> Any:
        size, wanted = self.quarry.batch_size, self.numbers
        start = (wanted.start // size + range(len(self))[index]) * size
        return _Batch(self.quarry, self.inputs, range(max(start, wanted.start), min(start + size, wanted.stop)))


@dataclass
class _Reductions(pool.Workload[Reduced | None]):
    quarry: Quarry
    findings: Sequence[tuple[Suspect, str]]
    file: str = FILE

    def __len__(self) -> int:
        return len(self.findings)

    def work(self, index: int, checkpoint: Callable[[Reduced | None], None]) -> Reduced | None:
        return self.quarry.reduced(*self.findings[index])

    def lost(self, index: int, failure: str | None, seconds: float) -> None:
        return None


class Pursuit:
    def __init__(
        self,
        quarry: Quarry,
        inputs: Inputs,
        state: State,
        workers: int,
        scheduler: str | None,
        on_fault: Callable[[Fault], None] | None,
        on_progress: Callable[[Hunt], None] | None,
    ) -> None:
        self._quarry, self._inputs, self._state, self._workers = quarry, inputs, state, workers
        self._scheduler, self._on_fault, self._on_progress = scheduler, on_fault, on_progress
        self._earlier = state.tally
        self._started = self._saved = self._told = self._deadline = time.monotonic()
        self._waiting: list[Tried] = []
        """The outcomes from the first finding that is yet to be reduced."""
        self._novel: list[Tried] = []

    def run(self, seconds: float, count: int | None) -> Hunt:
        self._deadline = self._started + seconds
        self._state.save()  # A folder that cannot be written is refused now.
        try:
            with suppress(_TimeIsUpError), closing(self._outcomes(count or _ENDLESS)) as outcomes:
                for outcome in outcomes:
                    if isinstance(outcome, InputError):
                        raise outcome
                    for each in outcome:
                        self._take(each)
            with suppress(_TimeIsUpError):
                self._settle()
        finally:
            so_far = self._so_far()
            self._state.save()
            if self._on_progress:
                self._on_progress(so_far)
        return so_far

    def _outcomes(self, count: int) -> Generator[list[Tried] | InputError, None, None]:
        quarry = self._quarry
        batches = _Batches(quarry, self._inputs, range(self._earlier.functions, count))
        if self._scheduler is None:
            return pool.run(batches, quarry.seconds_for_an_item, self._workers, self._tick)
        from llfp.workers import cluster

        return cluster.run(batches, quarry.seconds_for_an_item, self._scheduler, self._tick)

    def _take(self, tried: Tried) -> None:
        """Findings wait until there is one for each worker to reduce, or until too much waits behind them."""
        self._waiting.append(tried)
        if tried.suspect and not self._state.explaining(tried.suspect):
            self._novel.append(tried)
        if len(self._novel) in (0, self._workers) or len(self._waiting) > self._workers * self._quarry.batch_size:
            self._settle()

    def _settle(self) -> None:
        reductions = {}
        if findings := [(each.suspect, self._origin(each.number)) for each in self._novel if each.suspect]:
            job: pool.Job[Reduced | None] = _Reductions(self._quarry, findings)
            with closing(pool.run([job], _REDUCING_SECONDS, self._workers, self._tick_with_grace)) as outcomes:
                reductions = {each.number: found for each, found in zip(self._novel, outcomes, strict=False)}
        waiting, self._waiting, self._novel = self._waiting, [], []
        for tried in waiting:
            reduced = reductions.get(tried.number)
            self._record(tried, reduced if isinstance(reduced, Reduced) else None)

    def _record(self, tried: Tried, reduced: Reduced | None) -> None:
        state, outcome = self._state, tried.outcome
        group: Group | None = None
        if suspect := tried.suspect:
            group = state.explaining(suspect) or (state.add(suspect, reduced) if reduced else None)
            outcome = Outcome.WRONG if group else Outcome.UNDECIDED
        counted = {name: getattr(state.tally, name) + 1 for name in (("changed", outcome.value) if outcome else ())}
        state.tally = replace(state.tally, functions=tried.number + 1, **counted)
        if group:
            group.fault = replace(group.fault, count=group.fault.count + 1)
            if group.fault.count == 1 and group.fault.cause not in state.baseline:
                state.save()
                if self._on_fault:
                    self._on_fault(state.fault(group))

    def _origin(self, number: int) -> str:
        return f"function {number}, {self._inputs.origin(number)}"

    def _tick(self, done: float, total: int, grace: float = 0.0) -> None:
        now = time.monotonic()
        if now > self._deadline + grace:
            raise _TimeIsUpError
        if now > self._told + _TELLING_SECONDS:
            self._told, so_far = now, self._so_far()
            if self._on_progress:
                self._on_progress(so_far)
            if now > self._saved + _SAVING_SECONDS:
                self._saved = now
                self._state.save()

    def _tick_with_grace(self, done: float, total: int) -> None:
        self._tick(done, total, _GRACE_SECONDS)

    def _so_far(self) -> Hunt:
        state = self._state
        state.tally = replace(state.tally, seconds=self._earlier.seconds + time.monotonic() - self._started)
        faults = tuple(state.fault(each) for cause, each in state.groups.items() if cause not in state.baseline)
        known = {cause: each.fault.count for cause, each in state.groups.items() if cause in state.baseline}
        return Hunt(faults, known, state.tally, self._quarry.version, self._earlier.functions)
