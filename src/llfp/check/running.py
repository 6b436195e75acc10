"""Refuting a pair with loops by running it on small trip counts."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from llfp import clock
from llfp.check.concrete import TrialRun
from llfp.check.exactness import FIRST_LOOK
from llfp.check.explain.causes import Explanation
from llfp.check.explain.conditions import refutation_gaps
from llfp.check.explain.doubts import Doubts
from llfp.check.leeway import has_leeway, licence_in_reach
from llfp.check.result import Result, Verdict, incorrect
from llfp.errors import UnsupportedError
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.types import IntType
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.obligations import Obligation
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal, Sides
from llfp.semantics.state.values import Pointer
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.tactics.trip_counts import Trial, rounds, takes, trip_counts
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, variables

METHOD = "running"
_SECONDS = 1.5
_HARMLESS_CHOICES = ("zero-sign", "fuse", "nan-")
"""The roles of the choices that move no number out of its margin."""


def _place(obligation: Obligation) -> object:
    """What it is about, in terms that two runs on the same inputs share."""
    detail, position = obligation.detail, obligation.events[0].position if obligation.events else None
    return obligation.kind, position, (detail.block, detail.offset) if isinstance(detail, Pointer) else detail


class _Runner:
    def __init__(self, goal: Goal, ladder: Ladder) -> None:
        self._goal, self._ladder = replace(goal, ideal_libm=True), ladder
        self._world = self._goal.world()
        self._has_leeway = any(map(has_leeway, reached_instructions(goal.source)))
        self._is_counted = takes(goal.source, IntType)
        self._counts = trip_counts(goal.source, goal.target) if self._is_counted else [0]
        self.agreed: set[int] = set()

    @cached_property
    def _symbolic(self) -> Sides:
        return Sides(self._goal, self._ladder, FIRST_LOOK)

    def _refuted(self, trial: Trial, until: float) -> Result | None:
        self._world.deadline = until
        run = TrialRun(self._goal, self._world, trial)
        if run.excuse is not FALSE:
            return None
        is_undefined = any(each.condition is TRUE for each in run.target.undefined)
        failed = (
            [Obligation("defined", TRUE, FALSE)] if is_undefined else [e for e in run.obligations if e.holds is FALSE]
        )
        is_loose = self._has_leeway or run.source.trace.folds_libm
        if failed and is_loose:
            from llfp.check.margins import Margins  # FLINT is slow to import

            failed = list(filter(Margins(run).is_beyond_licence, failed))
        if not failed:
            self.agreed.add(trial.count)
            return None
        with suppress(UndecidedError):
            return self._confirmed(run, failed, is_loose)
        return None

    def _confirmed(self, run: TrialRun, failed: list[Obligation], is_loose: bool) -> Result | None:
        ladder = self._ladder.part(1 / 2)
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
        if self._has_leeway and licence_in_reach(self._symbolic, explanation, ladder):
            return None
        unlicensed = "; no rewrite flag licenses that" if has_rewrite_flags(self._goal.source) else ""
        return incorrect(explanation.cause + unlicensed, METHOD, explanation.counterexample())

    def _trials(self) -> Iterator[Trial]:
        for series in rounds(self._goal.source, self._counts, not self._has_leeway):
            yield from series

    def refutation(self) -> Result | None:
        until = clock.now() + min(_SECONDS, self._ladder.remaining() / 2)
        for trial in self._trials():
            if clock.now() > until:
                break
            if found := self._refuted(trial, until):
                return found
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
