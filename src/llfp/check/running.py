"""Refuting a pair with loops by running it on small trip counts."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import NamedTuple

from llfp import clock
from llfp.check.concrete import MOST_STEPS, ExcusedError, TrialRun
from llfp.check.exactness import FIRST_LOOK
from llfp.check.explain.causes import Explanation
from llfp.check.explain.conditions import refutation_gaps
from llfp.check.explain.doubts import Doubts
from llfp.check.explain.iterations import located
from llfp.check.explain.kinds import kind_of
from llfp.check.leeway import licence_in_reach
from llfp.check.result import Result, Verdict, incorrect, unknown
from llfp.check.skipping import near_the_end
from llfp.errors import UnsupportedError
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.licences.reach import has_leeway
from llfp.kernel.obligations import Obligation, obligations_at
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal, Sides
from llfp.semantics.state.values import Pointer
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.tactics.trip_counts import Plan, Trial, fixed_steps
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, variables

METHOD = "running"
_SECONDS = 1.5
_FIRST_SECONDS, _GLANCE_SECONDS = 0.03, 0.5
_SHRINKING_SECONDS = 0.15
_SLOW_SECONDS = 0.15  # after a trial that takes so long, only the counts that are needed are tried
_MOST_PLACES = 8
_MOST_FAILURES = 2  # differences in one series that are not confirmed
_SHARE = 0.4  # of the time-out, since a replay takes as long again
_LONG_SHARE, _HOPELESS_SHARE = 0.7, 0.1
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
    def __init__(self, goal: Goal, ladder: Ladder, skipped: int = 0) -> None:
        self._skipped, self.is_cut_short = skipped, False
        self._goal, self._ladder = replace(goal, ideal_libm=True), ladder
        self._world = self._goal.world()
        self._has_leeway = any(map(has_leeway, reached_instructions(goal.source)))
        self.plan = Plan(goal.source, goal.target, self._has_leeway)
        self._gap = ""
        """Why a difference that was seen refutes nothing."""
        self._differed: set[int] = set()
        self._tried: set[Trial] = set()
        self.agreed: set[int] = set()

    @cached_property
    def _symbolic(self) -> Sides:
        return Sides(self._goal, self._ladder, FIRST_LOOK._replace(unroll=0))

    def _difference(self, trial: Trial, until: float, is_long: bool = False) -> _Difference | None:
        self._world.deadline = until
        try:
            steps = MOST_STEPS if is_long else self.plan.steps_for(trial.count)
            run = TrialRun(self._goal, self._world, trial, steps, is_final=is_long and not self._has_leeway)
        except ExcusedError as error:
            self.is_cut_short |= error.is_cut_short and clock.now() <= until
            return None
        finally:
            if clock.now() <= until:
                self._tried.add(trial)
        if run.excuse is not FALSE:
            return None
        if any(each.condition is TRUE for each in run.target.undefined):
            failed = [Obligation("defined", TRUE, FALSE)]
        elif not (failed := [each for each in run.obligations if each.holds is not TRUE]):
            self.agreed.add(trial.count)
        is_loose = self._has_leeway or run.source.trace.folds_libm
        if failed and is_loose:
            from llfp.check.margins import Margins  # FLINT is slow to import

            failed = list(filter(Margins(run).is_beyond_licence, failed))
        if not failed:
            return None
        self._differed.add(trial.count)
        return _Difference(run, failed, is_loose)

    def _confirmed(self, difference: _Difference) -> Result | None:
        with suppress(UndecidedError):
            return self._replayed(*difference, self._ladder.part(1 / 4))
        return None

    def _replayed(self, run: TrialRun, failed: list[Obligation], is_loose: bool, ladder: Ladder) -> Result | None:
        replayed, places = run.replay(self._ladder.deadline), set(map(_place, failed))
        if gaps := refutation_gaps(replayed):
            self._gap = gaps[0]
            return None
        if replayed is not run:  # comparing all of memory under every choice would take long
            pointers = (each.detail for each in failed[:_MOST_PLACES] if isinstance(each.detail, Pointer))
            compared = {(each.block, each.offset) for each in pointers}
            replayed.obligations = obligations_at(replayed.source, replayed.target, compared)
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
        words, example = located(explanation)
        if self.plan.is_counted:
            words.insert(0, f"trip count {run.trial.count}")
        if self._skipped:
            words.insert(0, f"after {self._skipped:,} iterations that agree")
        where = f" ({'; '.join(words)})" if words else ""
        unlicensed = "; no rewrite flag licenses that" if has_rewrite_flags(self._goal.source) else ""
        return incorrect(explanation.cause + where + unlicensed, METHOD, example, kind=kind_of(explanation))

    def _smallest(self, found: _Difference) -> _Difference:
        """The difference at the least count that shows one, as far as time allows."""
        until, trial = clock.now() + _SHRINKING_SECONDS, found.run.trial
        for each in (replace(trial, count=count) for count in range(trial.count)):
            if clock.now() > until:
                break
            if each not in self._tried and (smaller := self._difference(each, until)):
                return smaller
        return found

    def _in_series(self, series: list[Trial], until: float) -> Result | None:
        is_slow, failures = False, 0
        for trial in series:
            if (started := clock.now()) > until or self._gap or failures == _MOST_FAILURES:
                break
            if trial in self._tried or (is_slow and not self.plan.is_needed(trial.count)):
                continue
            found = self._difference(trial, until)
            is_slow = clock.now() - started > _SLOW_SECONDS
            if self.is_cut_short and trial.count > 1 and not (found or self.agreed):
                break  # something else than the count keeps it going
            if found:
                smallest = self._smallest(found)
                if refuted := self._confirmed(smallest) or (smallest is not found and self._confirmed(found)):
                    return refuted
                failures += 1
        return None

    def at_first_sight(self, seconds: float = _FIRST_SECONDS) -> Result | None:
        return self._in_series(next(self.plan.series()), clock.now() + seconds)

    def _with_poison_pointers(self, until: float) -> Result | None:
        """A source that has not used the pointer for long is followed to its end."""
        for trial in self.plan.with_poison_pointers():
            found, was_cut_short, self.is_cut_short = self._difference(trial, until), self.is_cut_short, False
            if was_cut_short:
                found = self._difference(trial, until, is_long=True)
            if found or was_cut_short:
                return found and self._confirmed(found)
        return None

    def refutation(self) -> Result | None:
        if refuted := self._with_poison_pointers(clock.now() + self._ladder.remaining() * _LONG_SHARE):
            return refuted
        start, share = clock.now(), self._ladder.remaining() * _SHARE
        for number, series in enumerate(self.plan.series()):
            # A nest needs longer to reach each of its parts once.
            if refuted := self._in_series(series, start + (min(_SECONDS, share) if number else share)):
                return refuted
            if self.is_cut_short and not self.agreed:
                return self._at_full_length(self.plan.only_trial(), start + share * _LONG_SHARE / _SHARE)
        return None

    def _at_full_length(self, trial: Trial, until: float) -> Result | None:
        """For a source that no trial has seen the end of. It is sure to have one if no input steers it."""
        if not self._skipped and (later := near_the_end(self._goal, until)) and later[1]:
            return _Runner(later[0], self._ladder, skipped=later[1]).refutation()
        if fixed_steps(self._goal.source) > 2 * MOST_STEPS:
            return None
        if self._symbolic.source.trace.exhausted and (found := self._difference(trial, until, is_long=True)):
            return self._confirmed(found)
        return None

    def summary(self) -> str:
        if self._gap:
            return f"; the sides differ when run, but {self._gap}"
        if not (counts := [each for each in self.agreed if each < min(self._differed, default=inf)]):
            return ""
        extent = f" up to a trip count of {max(counts)}" if self.plan.is_counted else ""
        return f"; the sides agreed when run{extent}"


def unless_runs_differ(goal: Goal, ladder: Ladder, judge: Callable[[Ladder], Proof | Result]) -> Proof | Result:
    """For a caller that wants only a proof. A wrong pair would use up the time in which it could be refuted."""
    runner = _Runner(goal, ladder)
    with suppress(UnsupportedError):
        if runner.at_first_sight(min(_SECONDS, ladder.remaining() * _HOPELESS_SHARE)):
            return unknown("the sides differ when run", METHOD)
    is_hopeless = runner.plan.is_counted and runner.agreed and not runner.plan.are_alike
    return judge(ladder.part(2 * _HOPELESS_SHARE) if is_hopeless else ladder)


def with_runs(
    goal: Goal, ladder: Ladder, judge: Callable[[Ladder, bool], Proof | Result], was_simulated: bool = False
) -> Proof | Result:
    """A refutation by running, or else the verdict of `judge`, which is told whether to explain a failure.

    If a simulation has covered the pair and found a step that fails, induction is unlikely to do better."""
    runner = _Runner(goal, ladder)
    with suppress(UnsupportedError):
        if runner.plan.are_alike:
            # Induction may well prove such a pair in less time than all the trials take.
            if refuted := runner.at_first_sight():
                return refuted
            glance = Ladder(min(ladder.deadline, clock.now() + _GLANCE_SECONDS), ladder.dump)
            if isinstance(found := judge(glance, False), Proof):
                return judge(ladder, True) if found.provisos else found  # more time may show it to be exact
        if refuted := runner.refutation():
            return refuted
    # Terms seldom decide long loops that are out of step, unless a short run shows a rare input.
    is_long = runner.is_cut_short or (runner.plan.is_counted if runner.agreed else was_simulated)
    # Loops of fixed length may yet be followed to their ends.
    is_hopeless = is_long and ((was_simulated and runner.plan.is_counted) or not runner.plan.are_alike)
    found = judge(ladder.part(_HOPELESS_SHARE) if is_hopeless else ladder, True)
    is_open = isinstance(found, Result) and found.verdict is Verdict.UNKNOWN
    return replace(found, reason=found.reason + runner.summary()) if isinstance(found, Result) and is_open else found
