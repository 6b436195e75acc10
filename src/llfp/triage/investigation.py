"""The steps of a triage, in order."""

import time
from collections.abc import Sequence
from contextlib import suppress

from llfp.errors import InputError
from llfp.triage.compiling.code_changes import CodeChanges
from llfp.triage.compiling.compiler import Compiler
from llfp.triage.fix.fixer import Fixer, Repair
from llfp.triage.plan import FAST
from llfp.triage.report.explain import Explainer
from llfp.triage.result import Report, Status
from llfp.triage.search.bisection import Bisection
from llfp.triage.search.preconditions import check_fast, check_repeatable, check_strict, tail
from llfp.triage.search.survey import Survey
from llfp.triage.search.timing import measure, recommend
from llfp.triage.search.trials import OutOfTimeError, TrialResult, TrialRunner

_SHARE_FOR_SEARCH = 0.75
"""The rest of the budget is kept for a fix of whatever has been found."""
_NO_SOURCE_IS_GUILTY = (
    "The tests fail even with every source compiled strictly. Most likely a configure-time probe gives another answer "
    "under fast-math: add the fast options after the probes have run."
)


class Investigation:
    def __init__(self, runner: TrialRunner, compiler: Compiler, harness: Sequence[str]) -> None:
        self.report = Report()
        self.repair: Repair | None = None
        self._runner, self._compiler, self._harness = runner, compiler, harness
        self._changes = CodeChanges(compiler)

    def run(self, budget: float, report_only: bool) -> None:
        runner, report = self._runner, self.report
        runner.deadline = time.monotonic() + budget
        if runner.verdicts:
            runner.answer(f"Resuming, with the results of {len(runner.verdicts)} earlier trials.")
        try:
            strict = check_strict(runner, report.notes)
            files = len({unit.path for unit in strict.activity.units})
            runner.answer(f"The wrappers are in use: they compiled {files} file{'s' * (files > 1)}.")
            if report_only:
                self._list_uses(strict)
            else:
                self._trace(strict, search_deadline=runner.deadline - (1 - _SHARE_FOR_SEARCH) * budget)
            if runner.commands.bench:
                self._time()
        except OutOfTimeError:
            report.status = Status.OUT_OF_TIME
        report.trials = runner.trials

    def _list_uses(self, strict: TrialResult) -> None:
        if self._runner.commands.test:
            check_repeatable(self._runner, strict)
        explainer = Explainer(self._runner, Survey(self._runner, self._compiler, strict, self._harness), self._changes)
        self.report.lucky = explainer.lucky()
        self.report.uses = explainer.uses()
        self.report.status = Status.REPORTED

    def _trace(self, strict: TrialResult, search_deadline: float) -> None:
        runner, report = self._runner, self.report
        check_repeatable(runner, strict)
        runner.answer("The strict build passes, every time.")
        fast = check_fast(runner)
        runner.answer(f"The fast build {fast}, every time.")
        survey = Survey(runner, self._compiler, strict, self._harness)
        explainer = Explainer(runner, survey, self._changes)
        if fast.passed:
            report.status, report.lucky = Status.PASSES, explainer.lucky()
            if names := ", ".join(sorted({name for _, name in fast.activity.warnings_as_errors()})):
                report.notes.append(f"Under -Werror, a build with fast-math also needs -Wno-error= for {names}.")
            return
        report.failure = tail(fast.last)
        search, complete, deadline = Bisection(runner, survey), False, runner.deadline
        runner.deadline = search_deadline
        with suppress(OutOfTimeError):
            search.run()
            complete = True
        runner.deadline = deadline
        runner.workspace.edit({})
        report.causes = explainer.causes(search.repair)
        if search.repair:
            fixer = Fixer(runner, survey, self._changes)
            self.repair = fixer.run(search.repair)
            if fixer.last_failure:
                report.notes.append(f"The verifying build ended with:\n{fixer.last_failure}")
        elif complete:
            report.notes.append(_NO_SOURCE_IS_GUILTY)
        if self.repair:
            report.fix, report.verified = self.repair.fix, self.repair.verified
        if complete:
            report.lucky = explainer.lucky(report.causes, self.repair.plan if self.repair else FAST)
        report.status = Status.OUT_OF_TIME if not complete else Status.FIXED if report.verified else Status.UNVERIFIED

    def _time(self) -> None:
        try:
            for speed in measure(self._runner, self.repair.plan if self.repair and self.repair.verified else None):
                self.report.speeds.append(speed)
        except InputError as error:  # The causes and the fix are still worth having.
            self.report.notes.append(f"No timings, because {error.message}")
        self.report.recommended = recommend(self.report.speeds)
