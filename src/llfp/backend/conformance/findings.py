"""From cases that fail alike to a report: the simplest of them, in the smallest function."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from llfp.backend.conformance.adapter import adapted
from llfp.backend.conformance.cases import cases_for, complexity
from llfp.backend.conformance.executable import Executable
from llfp.backend.conformance.harness import abi_attributes, adapter_of
from llfp.backend.conformance.judge import Discrepancy, RunJudge
from llfp.backend.conformance.modules import Promises, cut_down, promised
from llfp.backend.conformance.platforms import Platform
from llfp.backend.conformance.processors import Processor
from llfp.backend.conformance.reproducer import Origin, reproducer, shown_inputs, shown_outcomes
from llfp.backend.conformance.result import Mismatch, Severity
from llfp.backend.conformance.shrink import shrink_case, shrink_function
from llfp.backend.conformance.subject import InputCase, Observed, Subject
from llfp.backend.conformance.tools import BuildError
from llfp.errors import InputError, UnsupportedError
from llfp.ieee.rounding import MODE_NAMES
from llfp.ir import parse, print_function
from llfp.ir.model import Function

_OTHER_INPUTS = 4


class Build(NamedTuple):
    """One way to run llc."""

    label: str
    processor: Processor
    note: str = ""


@dataclass(frozen=True)
class Setup:
    """The builds are for one target, and their options leave the IR the same meaning and `vscale`."""

    builds: tuple[Build, ...]
    promises: Promises
    version: str
    cases: int | None
    seed: int
    reduces: bool
    shows_allowed: bool
    scratch: str

    @property
    def platform(self) -> Platform:
        return self.builds[0].processor.tools.platform

    def subject_of(self, function: Function) -> Subject:
        try:
            vscale = self.builds[0].processor.vscale(abi_attributes(function))
        except BuildError as error:
            raise InputError(str(error)) from None
        return adapted(promised(function, self.promises, vscale), self.platform)


class Example(NamedTuple):
    judge: RunJudge
    program: Executable
    case: InputCase
    seen: Observed
    builds: Sequence[Build]
    """All that give this code."""


Failures = dict[str, dict[InputCase, list[Example]]]
"""For each form and case, its runs that fail."""


@dataclass
class Reporter:
    setup: Setup
    scratch: str
    title: str
    function: Function | None

    def mismatch(self, fault: Discrepancy, failures: Failures, simplest: Sequence[InputCase]) -> Mismatch:
        """`simplest` are cases of the first form."""
        examples = next(iter(failures.values()))[simplest[0]]
        judge, program, case, seen, _ = self._shrunk(examples[0], fault)
        subject = judge.subject
        origin = Origin(
            program.processor.tools, program.emulator(subject), program.supplied(subject), self.setup.version
        )
        compiled = subject
        if subject.shown:  # The model's text also has what llc's options promise.
            compiled = replace(
                subject, text=cut_down(program.code, [subject.shown]) + adapter_of(subject, program.code)
            )
        rows = {each.row: each for each in simplest if each.row != case.row and not self.function}
        mismatch = Mismatch(
            fault.severity,
            fault.symptom,
            sum(map(len, failures.values())),
            tuple(failures),
            tuple(build.label for each in examples for build in each.builds),
            shown_inputs(subject, case),
            MODE_NAMES[case.mode],
            *shown_outcomes(subject, judge.expected[case], seen),
            tuple(", ".join(shown_inputs(subject, each, with_bits=False)) for each in rows.values())[:_OTHER_INPUTS],
            program.runtime_calls(subject),
            print_function(program.code.functions[subject.shown or subject.name]),
            program.assembly(subject),
            "",
            origin.tools.llc_arguments,
        )
        title = f"{self.title} {subject.variant}".strip()
        return replace(mismatch, reproducer=reproducer(title, mismatch, compiled, case, origin))

    def _shrunk(self, example: Example, fault: Discrepancy) -> Example:
        def failing(cases: list[InputCase]) -> list[InputCase]:
            seen.update(found := _failing(example.judge, example.program, cases, fault))
            return list(found)

        def still_fails(function: Function) -> bool:
            nonlocal example
            try:
                subject = self.setup.subject_of(function)
                if subject.parameters != example.judge.subject.parameters:
                    return False
                judge, text = RunJudge(subject, self.setup.platform), cut_down(function.module, [function.name])
                program = Executable(example.program.processor, [subject], text, self.scratch)
                program.link()
                program.check(subject)
                # With an instruction gone, the fault may need other operands, so try new ones too.
                others = cases_for(subject, 100, "") if subject.runs_whole else []
                found = _failing(judge, program, [example.case, *others], fault)
            except (BuildError, InputError, UnsupportedError):
                return False
            if found:
                case = min(found, key=lambda each: complexity(subject.parameters, each))
                example = Example(judge, program, case, found[case], example.builds)
            return bool(found)

        if example.seen.failure.startswith("does not finish") or not self.setup.reduces:
            return example
        if self.function and fault.severity is Severity.BREAKS:
            name = self.function.name
            shrink_function(parse(cut_down(self.function.module, [name])).functions[name], still_fails)
        seen = {example.case: example.seen}
        case = shrink_case(example.judge.subject, example.case, failing)
        return example._replace(case=case, seen=seen[case])


def _failing(
    judge: RunJudge, program: Executable, cases: list[InputCase], fault: Discrepancy
) -> dict[InputCase, Observed]:
    cases = judge.defined(cases)
    [outcome] = program.run([(judge.subject, cases)])
    pairs = [] if isinstance(outcome, BuildError) else list(zip(cases, outcome, strict=False))
    return {case: seen for (case, seen), found in judge.faults(pairs).items() if found == fault}
