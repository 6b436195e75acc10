"""Testing one operation in one format, or a batch of functions, from compiling to judging."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from heapq import nsmallest

from llfp import clock
from llfp.backend.conformance.cases import cases_for, complexity
from llfp.backend.conformance.catalogue import default_cases, subjects_of
from llfp.backend.conformance.executable import Executable
from llfp.backend.conformance.findings import Build, Example, Failures, Reporter, Setup
from llfp.backend.conformance.judge import MODELLED, Discrepancy, RunJudge
from llfp.backend.conformance.modules import cut_down
from llfp.backend.conformance.result import Conformance, Severity
from llfp.backend.conformance.subject import InputCase, Observed, Subject
from llfp.backend.conformance.tools import BuildError
from llfp.errors import InputError, UnsupportedError
from llfp.ieee.formats import Format
from llfp.ir import display_name
from llfp.ir.model import Function, Module

_FEWEST_CASES, _MOST_CASES, _FUNCTION_STEPS = 200, 10_000, 200_000
"""For a user's function: the longer it runs, the fewer cases it gets."""
_JUDGING_SECONDS, _RUNS_A_SECOND = 20, 200
_CASES_AT_ONCE = 20_000
"""So many share one run of a program. It bounds memory."""


@dataclass(eq=False)
class _Code:
    """What some builds have all made of a subject."""

    program: Executable
    builds: list[Build]
    runs: list[tuple[InputCase, Observed]] = field(default_factory=list)


@dataclass(eq=False)
class _Entry:
    """One result in the making."""

    blank: Conformance
    title: str
    function: Function | None = None
    forms: list["_Form"] = field(default_factory=list)
    untested: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    """For each reason, the variants and builds that it holds for."""
    error: InputError | None = None
    seconds: float = 0.0

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Whatever goes wrong here costs only this entry."""
        started = time.perf_counter()
        try:
            yield
        except UnsupportedError as error:
            self.forms, self.untested = (
                [],
                {str(error) if error.span and error.span.file != MODELLED else _placeless(error): []},
            )
        except InputError as error:
            self.forms = []
            if error.span and error.span.file != MODELLED:
                self.error = error
            else:  # valid, but more than the model can run
                self.untested = {error.message: []}
        self.seconds += time.perf_counter() - started


@dataclass(eq=False)
class _Form:
    entry: _Entry
    subject: Subject
    count: int
    codes: dict[object, _Code] = field(default_factory=dict)

    def skip(self, reason: object, builds: Sequence[Build]) -> None:
        self.entry.untested.setdefault(str(reason), []).extend((self.subject.variant, each.label) for each in builds)


class Trial:
    """All its subjects share the runs of llc, of the linker and of the program. The functions are `module`'s."""

    def __init__(self, setup: Setup, module: Module | None = None) -> None:
        self._setup, self._module, self._target = setup, module, setup.platform
        self._entries: list[_Entry] = []

    def add_operation(self, blank: Conformance, f: Format) -> None:
        """Each rounding mode of each form gets the same number of cases."""
        entry, subjects = _Entry(blank, f"{blank.operation} {f}"), subjects_of(blank.operation, f, self._target)
        total, shares = self._setup.cases or default_cases(blank.operation), sum(len(s.modes) for s in subjects)
        entry.forms = [_Form(entry, each, -(-total * len(each.modes) // shares)) for each in subjects]
        self._entries.append(entry)

    def add_function(self, blank: Conformance, name: str) -> None:
        assert self._module
        self._entries.append(entry := _Entry(blank, display_name(blank.operation)))
        with entry.at_work():
            entry.function = self._module.functions[name]
            subject = self._setup.subject_of(entry.function)
            affordable = _FUNCTION_STEPS // subject.steps if subject.runs_whole else 0
            entry.forms = [_Form(entry, subject, self._setup.cases or min(max(affordable, _FEWEST_CASES), _MOST_CASES))]

    def run(self) -> Iterator[Conformance | InputError]:
        started = time.perf_counter()
        with tempfile.TemporaryDirectory(dir=self._setup.scratch) as self._scratch:
            forms = [form for entry in self._entries for form in entry.forms]
            for build in self._setup.builds if forms else ():
                self._build(forms, build)
            share, waiting = (time.perf_counter() - started) / len(self._entries), list[_Entry]()
            for entry in self._entries:
                entry.seconds += share
                waiting.append(entry)
                if entry is self._entries[-1] or sum(f.count for e in waiting for f in e.forms) >= _CASES_AT_ONCE:
                    yield from self._finish(waiting)
                    waiting = []

    def _build(self, forms: Sequence[_Form], build: Build) -> None:
        """One program for all, or where a tool refuses that, one for each part."""
        subjects = [each.subject for each in forms]
        if self._module:
            text = cut_down(self._module, [each.shown for each in subjects])
        else:
            text = "".join(each.text for each in subjects)
        try:
            program = Executable(build.processor, subjects, text, self._scratch)
            identities = [program.identity(each) for each in subjects]
            if any(identity not in form.codes for form, identity in zip(forms, identities, strict=True)):
                program.link()
        except BuildError as error:
            named = [each for each in forms if error.culprit == (each.subject.shown or each.subject.name)]
            failed = named or (forms if len(forms) == 1 else [])
            for form in failed:
                form.skip(error, [build])
            rest = [each for each in forms if each not in failed]
            for part in filter(None, [rest] if failed else [rest[: len(rest) // 2], rest[len(rest) // 2 :]]):
                self._build(part, build)
            return
        for form, identity in zip(forms, identities, strict=True):
            try:
                if identity not in form.codes:
                    program.check(form.subject)
                form.codes.setdefault(identity, _Code(program, [])).builds.append(build)
            except BuildError as error:
                form.skip(error, [build])

    def _finish(self, entries: Sequence[_Entry]) -> Iterator[Conformance | InputError]:
        judges: dict[_Form, RunJudge] = {}
        work: dict[Executable, list[tuple[_Form, _Code, list[InputCase]]]] = defaultdict(list)
        for entry in entries:
            with entry.at_work():
                for form in (each for each in entry.forms if each.codes):
                    judges[form] = judge = RunJudge(form.subject, self._target)
                    seed = f"{self._setup.seed} {entry.title} {form.subject.variant}"
                    if not (cases := judge.defined(cases_for(form.subject, form.count, seed))):
                        reason = "every case tried has undefined behaviour, or runs too long for the model"
                        form.skip(reason, self._setup.builds)
                    for code in form.codes.values() if cases else ():
                        work[code.program].append((form, code, cases))
        started = time.perf_counter()
        for program, items in work.items():
            outcomes = program.run([(form.subject, cases) for form, _, cases in items])
            for (form, code, cases), seen in zip(items, outcomes, strict=True):
                if isinstance(seen, BuildError):
                    form.skip(seen, code.builds)
                else:
                    code.runs = list(zip(cases, seen, strict=False))
        share = (time.perf_counter() - started) / len(entries)
        for entry in entries:
            result = entry.blank
            with entry.at_work():
                result = self._judged(entry, judges)
            untested = tuple(self._qualified(entry, *each) for each in entry.untested.items())
            yield entry.error or replace(result, untested=untested, seconds=entry.seconds + share)
            entry.forms = []

    def _judged(self, entry: _Entry, judges: dict[_Form, RunJudge]) -> Conformance:
        groups: dict[tuple[Discrepancy, bool], Failures] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        ran = {form: codes for form in entry.forms if (codes := [each for each in form.codes.values() if each.runs])}
        notes: dict[str, None] = {}
        for form, codes in ran.items():
            faults = _faults(judges[form], [pair for code in codes for pair in code.runs])
            for code in codes:
                notes |= dict.fromkeys(_notes(code, form.subject))
                for pair in (each for each in code.runs if each in faults) if faults else ():
                    example = Example(judges[form], code.program, *pair, code.builds)
                    groups[faults[pair], form.subject.keeps_flags][form.subject.variant][pair[0]].append(example)
        reporter, findings = Reporter(self._setup, self._scratch, entry.title, entry.function), []
        for (fault, _), failures in groups.items():
            if self._setup.shows_allowed or fault.severity is Severity.BREAKS:
                failing = next(iter(failures.values()))
                types = next(iter(failing.values()))[0].judge.subject.parameters
                simplest = nsmallest(40, failing, key=lambda each: complexity(types, each))
                findings.append(reporter.mismatch(fault, failures, simplest))

        def total(*severities: Severity) -> int:
            wanted = (failures for (fault, _), failures in groups.items() if fault.severity in severities)
            return len({(variant, case) for failures in wanted for variant in failures for case in failures[variant]})

        return replace(
            entry.blank,
            cases=sum(max(len(code.runs) for code in codes) for codes in ran.values()),
            mismatches=total(*Severity),
            breaks=total(Severity.BREAKS),
            findings=tuple(sorted(findings, key=lambda each: each.severity is not Severity.BREAKS)),
            notes=tuple(notes),
        )

    def _qualified(self, entry: _Entry, reason: str, places: Sequence[tuple[str, str]]) -> str:
        """With the forms and builds that it holds for, unless it holds for all."""
        variants = list(dict.fromkeys(each or "constrained" for each, _ in places))
        labels = list(dict.fromkeys(label for _, label in places))
        some = variants * (len(variants) < len(entry.forms)) + labels * (len(labels) < len(self._setup.builds))
        return f"{', '.join(some)}: {reason}" if some else reason


def _placeless(error: UnsupportedError) -> str:
    return str(UnsupportedError(error.construct.removesuffix(", in a batch")))


def _faults(
    judge: RunJudge, runs: Sequence[tuple[InputCase, Observed]]
) -> dict[tuple[InputCase, Observed], Discrepancy]:
    """Each run that differs from the record may need the solver, over all the choices of a long function."""
    seconds = max(_JUDGING_SECONDS, len(runs) // _RUNS_A_SECOND)
    with clock.until(clock.now() + seconds):
        return judge.faults(runs)
    raise InputError(f"llfp could not tell in {seconds} s whether LangRef allows what it returns")


def _notes(code: _Code, subject: Subject) -> Iterator[str]:
    yield from (f"{each.label}: {each.note}" for each in code.builds if each.note)
    if supplied := code.program.supplied(subject):
        yield f"with llfp's own {', '.join(supplied)}"
    if code.program.processor.tools.platform.is_native and code.program.emulator(subject):
        yield f"{code.builds[0].label}: under QEMU, since the host lacks an instruction"
