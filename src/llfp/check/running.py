"""Refuting a pair with loops by running it on small trip counts."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from llfp import clock
from llfp.check.concrete import ExcusedError, TrialRun
from llfp.check.exactness import FIRST_LOOK
from llfp.check.explain.causes import Explanation
from llfp.check.explain.conditions import refutation_gaps
from llfp.check.explain.doubts import Doubts
from llfp.check.leeway import has_leeway, licence_in_reach
from llfp.check.result import Result, Verdict, incorrect
from llfp.errors import UnsupportedError
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.obligations import Obligation
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal, Sides
from llfp.semantics.state.values import Pointer
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.tactics.trip_counts import Plan, Trial
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, variables

METHOD = "running"
_SECONDS, _SHRINKING_SECONDS, _SLOW_SECONDS = 1.5, 0.15, 0.15
_MOST_FAILURES = 2  # differences in one series that are not confirmed
_SHARE = 0.4  # of the time-out, since a replay takes as long again
_HARMLESS_CHOICES = ("zero-sign", "fuse", "nan-")
"""The roles of the choices that move no number out of its margin."""


def _place(obligation: Obligation) -> object:
    """What it is about, in terms that two runs on the same inputs share."""
    detail, position = obligation.detail, obligation.events[0].position if obligation.events else None
    return obligation.kind, position, (detail.block, detail.offset) if isinstance(detail, Pointer) else detail


class _Difference(NamedTuple):
    run: TrialRun
    failed: list[Obligation]
    is_loose: bool
    """Whether the source may be computed in other ways."""


class _Runner:
    def __init__(self, goal: Goal, ladder: Ladder) -> None:
        self._goal, self._ladder = replace(goal, ideal_libm=True), ladder
        self._world = self._goal.world()
        self._has_leeway = any(map(has_leeway, reached_instructions(goal.source)))
        self.plan = Plan(goal.source, goal.target, self._has_leeway)
        self._tried: set[Trial] = set()
        self.agreed: set[int] = set()

    @cached_property
    def _symbolic(self) -> Sides:
        return Sides(self._goal, self._ladder, FIRST_LOOK._replace(unroll=0))

    def _difference(self, trial: Trial, until: float) -> _Difference | None:
        self._world.deadline = until
        self._tried.add(trial)
        try:
            run = TrialRun(self._goal, self._world, trial)
        except ExcusedError:
            return None
        if run.excuse is not FALSE:
            return None
        if any(each.condition is TRUE for each in run.target.undefined):
            failed = [Obligation("defined", TRUE, FALSE)]
        elif not (failed := [each for each in run.obligations if each.holds is FALSE]):
            self.agreed.add(trial.count)
        is_loose = self._has_leeway or run.source.trace.folds_libm
        if failed and is_loose:
            from llfp.check.margins import Margins  # FLINT is slow to import

            failed = list(filter(Margins(run).is_beyond_licence, failed))
        return _Difference(run, failed, is_loose) if failed else None

    def _confirmed(self, difference: _Difference) -> Result | None:
        with suppress(UndecidedError):
            return self._replayed(*difference, self._ladder.part(1 / 4))
        return None

    def _replayed(self, run: TrialRun, failed: list[Obligation], is_loose: bool, ladder: Ladder) -> Result | None:
        replayed, places = run.replay(self._ladder.deadline), set(map(_place, failed))
        if refutation_gaps(replayed):
            return None
        owed = [each for each in replayed.obligations if _place(each) in places]
        choices = variables([replayed.excuse, *(each.holds for each in owed)], SOURCE_CHOICE)
        if is_loose and not all(each.data.role.startswith(_HARMLESS_CHOICES) for each in choices):
            return None
        if not (refutation := Doubts(replayed).search(ladder, owed=owed).refutation()):
            return None
        explanation = Explanation(replayed, refutation.model)
        explanation.failed = next(each for each in owed if not explanation.values[each.holds])
        if self._has_leeway and licence_in_reach(self._symbolic, explanation, ladder, is_real=True):
            return None
        unlicensed = "; no rewrite flag licenses that" if has_rewrite_flags(self._goal.source) else ""
        return incorrect(explanation.cause + unlicensed, METHOD, explanation.counterexample())

    def _smallest(self, found: _Difference) -> _Difference:
        """The difference at the least count that shows one, as far as time allows."""
        until, trial = clock.now() + _SHRINKING_SECONDS, found.run.trial
        for each in (trial._replace(count=count) for count in range(trial.count)):
            if clock.now() > until:
                break
            if each not in self._tried and (smaller := self._difference(each, until)):
                return smaller
        return found

    def _in_series(self, series: list[Trial], until: float) -> Result | None:
        is_slow, failures = False, 0
        for trial in series:
            if (started := clock.now()) > until or failures == _MOST_FAILURES:
                break
            if is_slow and not self.plan.is_needed(trial.count):
                continue
            found = self._difference(trial, until)
            is_slow = clock.now() - started > _SLOW_SECONDS
            if found:
                smallest = self._smallest(found)
                if refuted := self._confirmed(smallest) or (smallest is not found and self._confirmed(found)):
                    return refuted
                failures += 1
        return None

    def refutation(self) -> Result | None:
        start, share = clock.now(), self._ladder.remaining() * _SHARE
        for number, series in enumerate(self.plan.series()):
            # A nest, or a loop of fixed length, needs longer to reach each of its parts once.
            if refuted := self._in_series(series, start + (min(_SECONDS, share) if number else share)):
                return refuted
        return None


def with_runs(goal: Goal, ladder: Ladder, otherwise: Callable[[], Proof | Result]) -> Proof | Result:
    """A refutation by running, or else the other verdict."""
    runner = _Runner(goal, ladder)
    with suppress(UnsupportedError):
        if refuted := runner.refutation():
            return refuted
    found = otherwise()
    if isinstance(found, Result) and found.verdict is Verdict.UNKNOWN and runner.agreed:
        return replace(found, reason=f"{found.reason}; runs agree up to a trip count of {max(runner.agreed)}")
    return found
