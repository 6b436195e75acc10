"""Testing one operation in one format, or one function, from compiling it to the report."""

import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest
from typing import NamedTuple

from llfp.backend.conformance.adapter import adapted
from llfp.backend.conformance.cases import cases_for, complexity
from llfp.backend.conformance.catalogue import default_cases, subjects_of
from llfp.backend.conformance.executable import BuildError, Executable
from llfp.backend.conformance.judge import MODELLED, Discrepancy, RunJudge
from llfp.backend.conformance.platforms import Tools
from llfp.backend.conformance.reproducer import reproducer, shown_inputs, shown_outcomes
from llfp.backend.conformance.result import Conformance, Mismatch, Severity
from llfp.backend.conformance.shrink import shrink_case, shrink_function
from llfp.backend.conformance.subject import InputCase, Observed, Subject
from llfp.errors import InputError, UnsupportedError
from llfp.ieee.formats import FORMATS, Format
from llfp.ieee.rounding import MODE_NAMES
from llfp.ir import display_name, parse, print_function
from llfp.ir.model import Function

_FEWEST_CASES, _MOST_CASES, _FUNCTION_STEPS = 200, 10_000, 200_000
"""For a user's function: the longer it runs, the fewer cases it gets."""
_OTHER_INPUTS = 4


@dataclass(frozen=True)
class Setup:
    tools: Tools
    version: str
    levels: tuple[str, ...]
    cases: int | None
    seed: int
    scratch: str


class _Example(NamedTuple):
    judge: RunJudge
    program: Executable
    case: InputCase
    seen: Observed


_Failures = dict[Subject, dict[InputCase, list[str]]]
"""For each form and case, the levels at which it fails."""


class Trial:
    """Give `format` for an operation, and `function` for one of the user's."""

    def __init__(self, setup: Setup, operation: str, f: Format | None = None, function: Function | None = None) -> None:
        self._setup, self._format, self._function, self._target = setup, f, function, setup.tools.platform
        self.blank = Conformance(self._target.name, operation, f.name if f else _formats_of(function))
        self._title = f"{operation} {f}" if f else display_name(operation)

    def run(self) -> Conformance:
        started = time.perf_counter()
        self._untested: dict[str, list[str]] = defaultdict(list)
        try:
            with tempfile.TemporaryDirectory(dir=self._setup.scratch) as self._scratch:
                result = self._run()
        except UnsupportedError as error:
            result = replace(self.blank, untested=(str(error),))
        return replace(result, seconds=time.perf_counter() - started)

    def _plan(self) -> dict[Subject, int]:
        """The subjects, and how many cases each gets: the same number in each rounding mode."""
        if self._function:
            try:
                subject = adapted(self._function, self._target)
            except InputError as error:
                if error.span and error.span.file != MODELLED:
                    raise
                self._untested[error.message].append("")  # valid, but more than the model can run
                return {}
            affordable = _FUNCTION_STEPS // subject.steps if subject.runs_whole else 0
            return {subject: self._setup.cases or min(max(affordable, _FEWEST_CASES), _MOST_CASES)}
        assert self._format
        subjects = subjects_of(self.blank.operation, self._format, self._target)
        total, shares = self._setup.cases or default_cases(self.blank.operation), sum(len(s.modes) for s in subjects)
        return {each: -(-total * len(each.modes) // shares) for each in subjects}

    def _skip(self, subject: Subject, reason: object) -> None:
        self._untested[str(reason)].append(subject.variant)

    def _programs(self, subjects: Sequence[Subject], level: str) -> list[Executable]:
        """One for all, or where a tool refuses that, one for each half."""
        try:
            return [Executable(self._setup.tools, subjects, level, self._scratch)]
        except BuildError as error:
            if len(subjects) == 1:
                self._skip(subjects[0], error)
                return []
        half = len(subjects) // 2
        return self._programs(subjects[:half], level) + self._programs(subjects[half:], level)

    def _run(self) -> Conformance:
        plan = self._plan()
        judges = {each: RunJudge(each, self._target) for each in plan}
        cases: dict[Subject, list[InputCase]] = {}
        runs: dict[Subject, dict[str, tuple[Executable, list[tuple[InputCase, Observed]]]]] = defaultdict(dict)
        for level in self._setup.levels:
            for program in self._programs(list(plan), level) if plan else ():
                work = []
                for subject in program.subjects:
                    if lacking := program.lacks(subject):
                        self._skip(subject, f"the target's libraries have no {', '.join(lacking)}")
                        continue
                    if subject not in cases:
                        seed = f"{self._setup.seed} {self._title} {subject.variant}"
                        cases[subject] = judges[subject].defined(cases_for(subject, plan[subject], seed))
                    if cases[subject]:
                        work.append((subject, cases[subject]))
                    else:
                        self._skip(subject, "every case tried has undefined behaviour, or runs too long for the model")
                try:
                    for (subject, given), seen in zip(work, program.run(work), strict=True):
                        runs[subject][level] = program, list(zip(given, seen, strict=False))
                except BuildError as error:
                    for subject, _ in work:
                        self._skip(subject, error)
        groups: dict[tuple[Discrepancy, bool], _Failures] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for subject in (each for each in plan if each in runs):
            faults = judges[subject].faults([pair for _, pairs in runs[subject].values() for pair in pairs])
            for level, (_, pairs) in runs[subject].items() if faults else ():
                for pair in (each for each in pairs if each in faults):
                    groups[faults[pair], subject.keeps_flags][subject][pair[0]].append(level)
        findings = []
        for (fault, _), failures in groups.items():
            subject, failing = next(iter(failures.items()))
            simplest = nsmallest(40, failing, key=lambda each: complexity(subject.parameters, each))
            program, pairs = runs[subject][failing[simplest[0]][0]]
            example = _Example(judges[subject], program, *next(each for each in pairs if each[0] == simplest[0]))
            findings.append(self._report(fault, failures, example, simplest))

        def total(*severities: Severity) -> int:
            wanted = (failures for (fault, _), failures in groups.items() if fault.severity in severities)
            return len(
                {(subject.name, case) for failures in wanted for subject in failures for case in failures[subject]}
            )

        return replace(
            self.blank,
            cases=sum(max(len(pairs) for _, pairs in each.values()) for each in runs.values()),
            mismatches=total(*Severity),
            breaks=total(Severity.BREAKS),
            findings=tuple(sorted(findings, key=lambda each: each.severity is not Severity.BREAKS)),
            untested=tuple(_with_variants(reason, variants, len(plan)) for reason, variants in self._untested.items()),
        )

    def _failing(
        self, judge: RunJudge, program: Executable, cases: list[InputCase], fault: Discrepancy
    ) -> dict[InputCase, Observed]:
        cases = judge.defined(cases)
        pairs = list(zip(cases, program.run([(judge.subject, cases)])[0], strict=False))
        return {case: seen for (case, seen), found in judge.faults(pairs).items() if found == fault}

    def _shrunk(self, example: _Example, fault: Discrepancy, level: str) -> _Example:
        seen = {example.case: example.seen}

        def failing(cases: list[InputCase]) -> list[InputCase]:
            seen.update(found := self._failing(example.judge, example.program, cases, fault))
            return list(found)

        def still_fails(function: Function) -> bool:
            nonlocal example
            try:
                subject = adapted(function, self._target)
                if subject.parameters != example.judge.subject.parameters:
                    return False
                judge, program = (
                    RunJudge(subject, self._target),
                    Executable(self._setup.tools, [subject], level, self._scratch),
                )
                # With an instruction gone, the fault may need other operands, so try new ones too.
                others = cases_for(subject, 100, "") if subject.runs_whole else []
                found = self._failing(judge, program, [example.case, *others], fault)
            except (BuildError, InputError, UnsupportedError):
                return False
            if found:
                example = _Example(
                    judge, program, *min(found.items(), key=lambda each: complexity(subject.parameters, each[0]))
                )
            return bool(found)

        if example.seen.failure.startswith("does not finish"):
            return example
        if self._function:
            shrink_function(self._function, still_fails)
            seen = {example.case: example.seen}
        case = shrink_case(example.judge.subject, example.case, failing)
        return example._replace(case=case, seen=seen[case])

    def _report(
        self, fault: Discrepancy, failures: _Failures, example: _Example, simplest: list[InputCase]
    ) -> Mismatch:
        original = example.judge.subject
        levels = failures[original][example.case]
        judge, program, case, seen = self._shrunk(example, fault, levels[0])
        subject = judge.subject
        rows = {each.row: each for each in simplest if each.row != case.row and not self._function}
        mismatch = Mismatch(
            fault.severity,
            fault.symptom,
            sum(map(len, failures.values())),
            tuple(each.variant for each in failures),
            tuple(levels),
            shown_inputs(subject, case),
            MODE_NAMES[case.mode],
            *shown_outcomes(subject, judge.expected[case], seen),
            tuple(", ".join(shown_inputs(subject, each, with_bits=False)) for each in rows.values())[:_OTHER_INPUTS],
            program.runtime_calls(subject),
            print_function(parse(subject.text).functions[subject.shown or subject.name]),
            program.assembly(subject),
            "",
        )
        title = f"{self._title} {subject.variant}".strip()
        return replace(
            mismatch, reproducer=reproducer(title, mismatch, subject, case, self._setup.tools, self._setup.version)
        )


def _formats_of(function: Function | None) -> str:
    """The first floating-point type in its text."""
    found = re.search(rf"\b({'|'.join(FORMATS)})\b", function.text if function else "")
    return found[1] if found else ""


def _with_variants(reason: str, variants: Sequence[str], of: int) -> str:
    distinct = [each or "constrained" for each in dict.fromkeys(variants)]
    return reason if len(distinct) >= of else f"{', '.join(distinct)}: {reason}"
