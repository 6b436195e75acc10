"""Reporting a stream of results: as text or JSON, to JUnit and a baseline, and in a summary with an exit status."""

import shutil
import sys
import time
from argparse import ArgumentParser, Namespace, _ArgumentGroup
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import llfp
from llfp.check.result import Result, Verdict
from llfp.cli.by_file import ByFile
from llfp.cli.files import BASELINE, JUNIT, Output
from llfp.cli.options import add_json_option
from llfp.cli.output import Exit, count, paint, report_error, safe, say, say_json
from llfp.cli.verdicts import STYLES, KindCounts, Layout, render
from llfp.errors import InputError, Span
from llfp.ir import readable_name


def add_report_options(parser: ArgumentParser) -> _ArgumentGroup:
    """A `Report` reads these, and `inputs` and `run_lines`. Without `run_lines`, also `passes` and `opt_args`."""
    add_json_option(parser)
    group = parser.add_argument_group("what to report")
    add = group.add_argument
    add("--quiet", "-quiet", "-q", action="store_true", help="leave out what is correct, allowed or known")
    add("--full-trace", action="store_true", help="show every step and lane of a counterexample")
    add("--junit", metavar="FILE", help="also write the results as JUnit XML")
    add("--baseline", metavar="FILE", help="findings listed there do not affect the exit status")
    add("--write-baseline", metavar="FILE", help="accept this run's findings, and list them there")
    return group


class Report:
    """What is kept of the results as they go by."""

    def __init__(self, arguments: Namespace) -> None:
        inputs = [*arguments.inputs, arguments.baseline]
        junit = Output(arguments.junit, JUNIT, inputs) if arguments.junit else None
        accepted = arguments.write_baseline
        self._accepted = Output(accepted, BASELINE, inputs, beside=junit) if accepted else None
        outputs = [each for each in (junit, self._accepted) if each]
        for output in outputs:
            output.refuse_beside_json(arguments.json)
        self.stream = sys.stderr if any(each.is_standard for each in outputs) else sys.stdout
        """Where the text for people goes."""
        self.layout = Layout(shutil.get_terminal_size((100, 24)).columns, whole=arguments.full_trace)
        self._arguments, self._start = arguments, time.perf_counter()
        self._verdicts: Counter[Verdict] = Counter()
        self._known: Counter[Verdict] = Counter()
        self._vacuous: Counter[Verdict] = Counter()
        self._errors = 0
        self._kinds, self.by_file = KindCounts(), ByFile()
        self._noun = "function"
        self._baseline = llfp.Baseline.read(arguments.baseline) if arguments.baseline else None
        self._new_baseline = llfp.Baseline(arguments.write_baseline) if arguments.write_baseline else None
        self._junit = None
        if junit:
            from llfp.cli.junit import JUnitReport

            self._junit = JUnitReport(junit)

    def add(self, result: Result) -> bool:
        """Returns whether it is a known finding."""
        if format_ := getattr(result, "format", None):  # A baseline and JUnit list each format by itself.
            result, self._noun = replace(result, function=f"{result.function} in {format_}"), "result"
        known = self._baseline is not None and self._baseline.covers(result)
        self._verdicts[result.verdict] += 1
        self._known[result.verdict] += known
        self._vacuous[result.verdict] += result.vacuous
        self._kinds.add(result)
        if self._arguments.run_lines:
            self.by_file.add(result)
        if self._new_baseline is not None:
            self._new_baseline.add(result)
        if self._junit:
            self._junit.add(result, known)
        return known

    def show(self, results: Iterable[Result]) -> None:
        for result in results:
            known = self.add(result)
            if self._arguments.json:
                say_json(self.record(result, known))
            elif not (self._arguments.quiet and (known or result.verdict.is_right)):
                say(render(result, self.layout, known), self.stream)

    def record(self, result: Result, known: bool) -> dict[str, object]:
        """For JSON."""
        shown = {"function": readable_name(result.function), "seconds": round(result.seconds, 6)}
        others = {"other_outcomes": [self.record(each, known) for each in result.other_outcomes]}
        return vars(result) | shown | others | ({"known": known} if self._arguments.baseline else {})

    def add_error(self, error: InputError) -> None:
        self._errors += 1
        report_error(error)
        if self._arguments.run_lines:
            self.by_file.add_error(error)
        if self._junit:
            self._junit.add_error(error)

    def finish(self) -> Exit:
        if self._junit:
            self._junit.write()
        if not self._arguments.json and (self._verdicts or not self._errors):
            self.by_file.show(self.stream)
            say(self._kinds.table() + self._summary(), self.stream)
        if self._new_baseline is not None and self._accepted:
            return self._write_baseline(self._new_baseline, self._accepted)
        new = self._verdicts - self._known
        if self._errors:
            return Exit.BAD_INPUT
        if new[Verdict.INCORRECT]:
            return Exit.FINDINGS
        return Exit.UNDECIDED if new[Verdict.UNKNOWN] or new[Verdict.UNSUPPORTED] else Exit.OK

    def _write_baseline(self, baseline: "llfp.Baseline", output: Output) -> Exit:
        if self._errors:
            raise InputError("not written, because bad input has left the findings incomplete", Span(output.path))
        output.write([baseline.text()])
        if not self._arguments.json:
            say(f"wrote {count(len(baseline), 'finding')} to {safe(output.path)}", self.stream)
        return Exit.OK

    def _summary(self) -> str:
        if not self._verdicts:
            given = self._arguments
            uses_opt = given.run_lines or given.passes is not None or given.opt_args
            return f"{'opt' if uses_opt else 'the compiler'} changed no function"
        remarks = {"known": self._known, "vacuous": self._vacuous}
        parts = [
            paint(f"{self._verdicts[verdict]:,} {verdict}", STYLES[verdict])
            + "".join(f" ({counts[verdict]:,} {word})" for word, counts in remarks.items() if counts[verdict])
            for verdict in Verdict
            if self._verdicts[verdict]
        ]
        errors = f"; {paint(count(self._errors, 'error'), 'bold red')}" if self._errors else ""
        seconds = time.perf_counter() - self._start
        return f"{count(self._verdicts.total(), self._noun)} in {seconds:.2f} s: {', '.join(parts)}{errors}"
