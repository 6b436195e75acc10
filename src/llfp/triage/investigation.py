"""The steps of a triage, in order."""

import time
from collections.abc import Sequence
from contextlib import suppress

from llfp.errors import InputError
from llfp.triage.checks import check_fast, check_repeatable, check_strict, tail
from llfp.triage.compiler import Compiler
from llfp.triage.effects import Effects
from llfp.triage.explain import Explainer
from llfp.triage.fix import Fixer, Repair
from llfp.triage.lab import Lab, Outcome, OutOfTimeError
from llfp.triage.plan import FAST
from llfp.triage.result import Report, Status
from llfp.triage.search import Search
from llfp.triage.speed import measure, recommend
from llfp.triage.survey import Survey

_SHARE_FOR_SEARCH = 0.75
"""The rest of the budget is kept for a fix of whatever has been found."""
_NO_SOURCE_IS_GUILTY = (
    "The tests fail even with every source compiled strictly. Most likely a configure-time probe gives another answer "
    "under fast-math: add the fast options after the probes have run."
)


class Investigation:
    def __init__(self, lab: Lab, compiler: Compiler, harness: Sequence[str]) -> None:
        self.report = Report()
        self.repair: Repair | None = None
        self._lab, self._compiler, self._harness = lab, compiler, harness
        self._effects = Effects(compiler)

    def run(self, budget: float, report_only: bool) -> None:
        lab, report = self._lab, self.report
        lab.deadline = time.monotonic() + budget
        if lab.verdicts:
            lab.answer(f"Resuming, with the results of {len(lab.verdicts)} earlier trials.")
        try:
            strict = check_strict(lab, report.notes)
            files = len({unit.path for unit in strict.activity.units})
            lab.answer(f"The wrappers are in use: they compiled {files} file{'s' * (files > 1)}.")
            if report_only:
                self._list_uses(strict)
            else:
                self._trace(strict, search_deadline=lab.deadline - (1 - _SHARE_FOR_SEARCH) * budget)
            if lab.commands.bench:
                self._time()
        except OutOfTimeError:
            report.status = Status.OUT_OF_TIME
        report.trials = lab.trials

    def _list_uses(self, strict: Outcome) -> None:
        if self._lab.commands.test:
            check_repeatable(self._lab, strict)
        explainer = Explainer(self._lab, Survey(self._lab, self._compiler, strict, self._harness), self._effects)
        self.report.lucky = explainer.lucky()
        self.report.uses = explainer.uses()
        self.report.status = Status.REPORTED

    def _trace(self, strict: Outcome, search_deadline: float) -> None:
        lab, report = self._lab, self.report
        check_repeatable(lab, strict)
        lab.answer("The strict build passes, every time.")
        fast = check_fast(lab)
        lab.answer(f"The fast build {fast}, every time.")
        survey = Survey(lab, self._compiler, strict, self._harness)
        explainer = Explainer(lab, survey, self._effects)
        if fast.passed:
            report.status, report.lucky = Status.PASSES, explainer.lucky()
            if names := ", ".join(sorted({name for _, name in fast.activity.warnings_as_errors()})):
                report.notes.append(f"Under -Werror, a build with fast-math also needs -Wno-error= for {names}.")
            return
        report.failure = tail(fast.last)
        search, complete, deadline = Search(lab, survey), False, lab.deadline
        lab.deadline = search_deadline
        with suppress(OutOfTimeError):
            search.run()
            complete = True
        lab.deadline = deadline
        lab.workspace.edit({})
        report.causes = explainer.causes(search.repair)
        if search.repair:
            fixer = Fixer(lab, survey, self._effects)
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
            for speed in measure(self._lab, self.repair.plan if self.repair and self.repair.verified else None):
                self.report.speeds.append(speed)
        except InputError as error:  # The causes and the fix are still worth having.
            self.report.notes.append(f"No timings, because {error.message}")
        self.report.recommended = recommend(self.report.speeds)
