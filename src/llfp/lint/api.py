"""`lint`: read the inputs, in parallel if there are several, and merge what is found."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from llfp.errors import InputError, Span
from llfp.ir.model import Module
from llfp.ir.reader.functions import collector_paused
from llfp.lint.inputs import Input, find_inputs
from llfp.lint.linter import Linter
from llfp.lint.result import Finding, Report
from llfp.lint.rules import chosen_rules
from llfp.lint.source_map import SourceMap


class _Outcome(NamedTuple):
    findings: list[Finding]
    silenced: list[Finding]
    errors: list[InputError]
    was_read: bool = True


def lint(
    *inputs: str | os.PathLike[str] | Module,
    compiler_arguments: Sequence[str] = (),
    database: str | os.PathLike[str] | None = None,
    only: Iterable[str] = (),
    enable: Iterable[str] = (),
    disable: Iterable[str] = (),
    jobs: int | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Lint IR, C and C++ files, compilation databases, folders of them, or modules that were already read.

    `database` is a `compile_commands.json`, or its folder, to take the sources' options from; `compiler_arguments`
    come after those. `only`, `enable` and `disable` name rules or groups. An input that cannot be read goes into the
    report's `errors`. `on_progress` is told how many inputs are done, and of how many.
    """
    rules, report = chosen_rules(only, enable, disable), Report()
    if not inputs and database is None:
        raise InputError("give a file to lint, or a compilation database")
    paths = [os.fspath(each) for each in inputs if not isinstance(each, Module)]
    units = find_inputs(paths, compiler_arguments, None if database is None else os.fspath(database), report.errors)
    work: list[Input | Module] = [*units, *(each for each in inputs if isinstance(each, Module))]
    findings, silenced = [], []
    for done, outcome in enumerate(_outcomes(work, rules, jobs), 1):
        findings += outcome.findings
        silenced += outcome.silenced
        report.errors += outcome.errors
        report.files += outcome.was_read
        if on_progress:
            on_progress(done, len(work))
    report.findings, report.silenced = _distinct(findings), len(_distinct(silenced))
    return report


def _distinct(findings: list[Finding]) -> list[Finding]:
    """One for each rule and line, though a header is compiled many times and a macro or template expands to many."""
    first: dict[tuple[str, int, str], Finding] = {}
    real = {file: os.path.realpath(file) for file in {each.file for each in findings}}
    for each in sorted(findings, key=lambda each: (each.file, each.line, each.column, each.rule, each.message)):
        first.setdefault((real[each.file], each.line, each.rule), each)
    return list(first.values())


def _outcomes(work: list[Input | Module], rules: frozenset[str], jobs: int | None) -> Iterator[_Outcome]:
    if len(work) < 2 or jobs == 1 or any(isinstance(each, Module) or each.file == "-" for each in work):
        yield from (_lint_one(rules, each) for each in work)
        return
    from llfp.workers import pool

    tasks = [_Task(each, rules) for each in work]
    for outcome in pool.run(tasks, pool.OPENING_SECONDS, jobs or pool.all_cores()):
        yield _Outcome([], [], [outcome], was_read=False) if isinstance(outcome, InputError) else outcome


@dataclass
class _Task:
    """One input, as a job of the pool. It is linted as it is loaded, where the pool does not limit memory."""

    given: Input | Module
    rules: frozenset[str]
    outcomes: list[_Outcome] = field(default_factory=list)

    @property
    def file(self) -> str:
        return self.given.file

    def open(self) -> _Task:
        return self

    def __len__(self) -> int:
        return 1

    def load(self) -> None:
        self.outcomes.append(_lint_one(self.rules, self.given))

    def work(self, index: int, checkpoint: Callable[[_Outcome], None]) -> _Outcome:
        return self.outcomes.pop()

    def lost(self, index: int, failure: str | None, seconds: float) -> _Outcome:
        return _Outcome([], [], [InputError(f"linting it {failure or 'timed out'}", Span(self.file))], was_read=False)


@collector_paused()
def _lint_one(rules: frozenset[str], given: Input | Module) -> _Outcome:
    try:
        module, folders = (given, []) if isinstance(given, Module) else (given.read(), given.system_folders)
        if isinstance(given, Input) and given.is_source:
            rules -= {"missing-strictfp"}  # Clang omits it in code of its own making, which no user can mend.
        linter = Linter(module, SourceMap(module, given.file, folders), rules)
        return _Outcome(linter.findings, linter.silenced, linter.errors)
    except InputError as error:
        return _Outcome([], [], [error], was_read=False)
