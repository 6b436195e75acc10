"""Trials: build the copy of the project under a plan, and run its tests."""

import math
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from llfp.compilers.command_line import Unit
from llfp.errors import raise_machine_failure
from llfp.triage.compiling.wrappers import Activity, Wrappers
from llfp.triage.licences import FAST_MACRO, FINITE_MACRO, MACROS
from llfp.triage.plan import Plan
from llfp.triage.project.shell import Finished, Limit, run_shell
from llfp.triage.project.workspace import Workspace
from llfp.triage.result import Event

MACRO_USES = {
    FAST_MACRO: {FAST_MACRO: "__LLFP_UNDEFINED__", "math_errhandling": "(MATH_ERRNO | MATH_ERREXCEPT)"},
    FINITE_MACRO: {FINITE_MACRO: "0"},
}
"""How a line may depend on each macro, and what to write there for its strict meaning."""

_WATCHED_SLACK = 10


class OutOfTimeError(Exception):
    """The budget is spent."""


class Commands(NamedTuple):
    build: str
    test: str | None
    clean: str | None
    bench: str | None


@dataclass
class TrialResult:
    stages: dict[str, Finished]
    """`build`, and `test` if the build got through."""
    activity: Activity
    built: set[Unit]
    """The units compiled before the test command started."""
    compile_seconds: float

    @property
    def passed(self) -> bool:
        return all(stage.succeeded for stage in self.stages.values())

    @property
    def last(self) -> Finished:
        return list(self.stages.values())[-1]

    def __str__(self) -> str:
        if self.passed:
            return "passes"
        return "hangs" if self.last.hung else "fails" if "test" in self.stages else "fails in the build command"


class TrialRunner:
    def __init__(
        self,
        commands: Commands,
        workspace: Workspace,
        wrappers: Wrappers,
        journal: Path,
        notify: Callable[[Event], None],
    ) -> None:
        self.commands, self.workspace, self.wrappers = commands, workspace, wrappers
        self.trials, self.deadline = 0, math.inf
        self.environment = {name: workspace.to_copy(value) for name, value in os.environ.items()}
        self.environment |= wrappers.paths | {"CCACHE_DISABLE": "1", "PWD": str(workspace.folder)}
        self.incremental = True
        """Whether newer sources are enough to rebuild everything, which saves configuring for each trial."""
        self.timeout: float | None = None
        self.reference: TrialResult | None = None
        """The strict run, from which time-outs are taken."""
        self._journal, self._notify, self._doing = journal, notify, ""
        self._sources: set[str] = set()
        text = journal.read_text() if journal.exists() else ""
        self.verdicts: dict[str, bool] = {
            digest: verdict == "+" for digest, verdict in re.findall(r"(\w{64}) ([+-])\n", text)
        }

    def answer(self, message: str) -> None:
        self._notify(Event("answer", message, self.trials))

    def working(self, message: str) -> None:
        self._doing = message
        self._clock()

    def passes(self, plan: Plan, purpose: str) -> bool:
        """Whether the tests pass. No plan is tried twice, even across an interruption."""
        if (digest := plan.digest()) not in self.verdicts:
            self.verdicts[digest] = self.run(plan, purpose).passed
            with self._journal.open("a") as journal:
                journal.write(f"{digest} {'+' if self.verdicts[digest] else '-'}\n")
        return self.verdicts[digest]

    def run(self, plan: Plan, purpose: str, fresh: bool = False) -> TrialResult:
        """One trial. If `fresh`, it starts from a new copy of the project."""
        self.working(purpose)
        self.trials += 1
        fresh |= (
            self.wrappers.saw_probe and plan.strict != self.wrappers.plan.strict
        )  # The probes may answer otherwise.
        self._prepare(plan, fresh or not (self.incremental or self.commands.clean))
        self.wrappers.begin(plan)
        busy = self.wrappers.busy_seconds()
        stages = {"build": self.shell(self.commands.build, self._limit("build", plan))}
        built = set(self.wrappers.activity.units)
        if stages["build"].succeeded and self.commands.test:
            stages["test"] = self.retest(plan)
        self._sources.update(unit.path for unit in self.wrappers.activity.units)
        return TrialResult(stages, self.wrappers.activity, built, self.wrappers.busy_seconds() - busy)

    def retest(self, plan: Plan) -> Finished:
        assert self.commands.test
        return self.shell(self.commands.test, self._limit("test", plan))

    def shell(self, command: str, limit: Limit) -> Finished:
        workspace = self.workspace
        finished = run_shell(workspace.to_copy(command), workspace.folder, self.environment, limit, self._clock)
        if fault := self.wrappers.activity.fault:
            raise fault
        # A trial that failed for lack of room says nothing about fast-math.
        known = "".join(stage.output for stage in self.reference.stages.values()) if self.reference else ""
        raise_machine_failure("" if finished.succeeded else finished.output, finished.status, workspace.copy, known)
        return finished._replace(output=workspace.from_copy(finished.output))

    def _prepare(self, plan: Plan, fresh: bool) -> None:
        commands = []
        if fresh:
            self.wrappers.external_outputs.remove()
            self.workspace.reset()
            commands += self.workspace.configure_commands(f"{self.commands.build} {self.commands.test}")
        self.workspace.edit(dict(plan.edits) | self._macro_edits(plan))
        if self.commands.clean and (fresh or not self.incremental):
            commands.append(self.commands.clean)
        self.wrappers.begin(plan)
        for command in commands:
            self.shell(command, Limit())  # Cleaning may well fail before the first build.
        self.workspace.touch(self._sources)

    def _macro_edits(self, plan: Plan) -> dict[str, str]:
        """A macro is withdrawn from one line by rewriting that line."""
        files: dict[str, list[str]] = {}
        for licence, (file, line) in plan.denials:
            if licence in MACROS and line:
                lines = files.setdefault(file, self.workspace.text(file).split("\n"))
                lines[line - 1] = re.sub(rf"defined\s*(\(\s*{FINITE_MACRO}\s*\)|{FINITE_MACRO})", "1", lines[line - 1])
                if licence == FAST_MACRO or not re.match(r"\s*#\s*ifn?def\b", lines[line - 1]):
                    for name, strict in MACRO_USES[licence].items():
                        lines[line - 1] = re.sub(rf"\b{name}\b", strict, lines[line - 1])
        return {file: "\n".join(lines) for file, lines in files.items()}

    def _limit(self, stage: str, plan: Plan) -> Limit:
        if self.timeout and stage == "test":
            return Limit(seconds=self.timeout * (_WATCHED_SLACK if plan.watch else 1))
        if self.reference is None:
            return Limit()
        compiling = self.reference.compile_seconds if plan.plain else 0
        return self.reference.stages[stage].limit(_WATCHED_SLACK if plan.watch else 1, compiling)

    def _clock(self) -> float:
        if time.monotonic() > self.deadline:
            raise OutOfTimeError
        self._notify(Event("working", self._doing, self.trials))
        return time.monotonic() - self.wrappers.busy_seconds()
