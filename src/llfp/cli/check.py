"""`llfp check`."""

import shutil
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import closing
from dataclasses import replace
from typing import Any

import llfp
from llfp.check.result import Result, Verdict
from llfp.cli.check_options import add_check_options, keywords_from, options_from
from llfp.cli.files import BASELINE, JUNIT, Output
from llfp.cli.options import add_json_option
from llfp.cli.output import Exit, count, paint, report_error, safe, say, say_json
from llfp.cli.progress import Progress
from llfp.cli.verdicts import STYLES, Layout, render
from llfp.errors import InputError, Span
from llfp.ir import readable_name
from llfp.kernel.options import Options

_USAGE = """\
llfp check [options] FILE.ll                 @src against @tgt (also @src_NAME, @src1)
       llfp check [options] BEFORE.ll AFTER.ll      functions of the same name
       llfp check [options] FOLDER                  each X.src.ll with X.tgt.ll, each .ll with @src
       llfp check [options] --passes PIPELINE FILE...   each function that opt changes
       llfp check [options] FILE.c --clang-args -O2     what that compilation does (FILE.rs: --rustc-args -O)"""
_EPILOG = "exit status: 0 all correct or allowed, 1 something incorrect, 2 bad input or usage, 3 something undecided"


def configure(parser: ArgumentParser) -> None:
    parser.usage, parser.epilog = _USAGE, _EPILOG
    add_check_options(parser)
    add_json_option(parser)
    add = parser.add_argument_group("what to report").add_argument
    add("--quiet", "-quiet", "-q", action="store_true", help="leave out what is correct, allowed or known")
    add("--full-trace", action="store_true", help="show every step and lane of a counterexample")
    add("--compare", action="store_true", help="give the verdict under each rival semantics")
    add("--unneeded-flags", action="store_true", help="name the source's flags that a right pair does not need")
    add("--dump-smt", metavar="FOLDER", help="save each solver query there")
    add("--junit", metavar="FILE", help="also write the results as JUnit XML")
    add("--baseline", metavar="FILE", help="findings listed there do not affect the exit status")
    add("--write-baseline", metavar="FILE", help="accept this run's findings, and list them there")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


def execute(arguments: Namespace) -> int:
    options = replace(options_from(arguments), unneeded_flags=arguments.unneeded_flags, dump_smt=arguments.dump_smt)
    report = _Report(arguments)
    with Progress("checking") as progress:
        keywords = keywords_from(arguments)
        keywords |= {"scheduler": arguments.scheduler, "on_error": report.add_error, "on_progress": progress.update}
        (_compare if arguments.compare else _check)(arguments, options, keywords, report)
    return report.finish()


class _Report:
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
        self._arguments, self._start = arguments, time.perf_counter()
        self._verdicts: Counter[Verdict] = Counter()
        self._known: Counter[Verdict] = Counter()
        self._vacuous: Counter[Verdict] = Counter()
        self._errors = 0
        self._baseline = llfp.Baseline.read(arguments.baseline) if arguments.baseline else None
        self._new_baseline = llfp.Baseline(arguments.write_baseline) if arguments.write_baseline else None
        self._junit = None
        if junit:
            from llfp.cli.junit import JUnitReport

            self._junit = JUnitReport(junit)

    def add(self, result: Result) -> bool:
        """Returns whether it is a known finding."""
        known = self._baseline is not None and self._baseline.covers(result)
        self._verdicts[result.verdict] += 1
        self._known[result.verdict] += known
        self._vacuous[result.verdict] += result.vacuous
        if self._new_baseline is not None:
            self._new_baseline.add(result)
        if self._junit:
            self._junit.add(result, known)
        return known

    def add_error(self, error: InputError) -> None:
        self._errors += 1
        report_error(error)
        if self._junit:
            self._junit.add_error(error)

    def finish(self) -> Exit:
        if self._junit:
            self._junit.write()
        if not self._arguments.json and (self._verdicts or not self._errors):
            say(self._summary(), self.stream)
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
            uses_opt = self._arguments.passes is not None or self._arguments.opt_args or self._arguments.run_lines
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
        return f"{count(self._verdicts.total(), 'function')} in {seconds:.2f} s: {', '.join(parts)}{errors}"


def _check(arguments: Namespace, options: Options, keywords: dict[str, Any], report: _Report) -> None:
    layout = Layout(shutil.get_terminal_size((100, 24)).columns, whole=arguments.full_trace)
    with closing(llfp.check(*arguments.inputs, options=options, **keywords)) as results:
        for result in results:
            known = report.add(result)
            if arguments.json:
                say_json(_record(result, known, arguments))
            elif not (arguments.quiet and (known or result.verdict.is_right)):
                say(render(result, layout, known), report.stream)


def _compare(arguments: Namespace, options: Options, keywords: dict[str, Any], report: _Report) -> None:
    from llfp.cli.rivals import RivalsTable

    table = RivalsTable(report.stream)
    with closing(llfp.compare(*arguments.inputs, options=options, **keywords)) as comparisons:
        for compared in comparisons:
            known = report.add(compared.result)
            if not arguments.json:
                table.add(compared)
                continue
            rivals = {name: {"verdict": each.verdict, "reason": each.reason} for name, each in compared.rivals.items()}
            effects = {"rivals": rivals, "outlawed_by": compared.outlawed_by, "permitted_by": compared.permitted_by}
            say_json(_record(compared.result, known, arguments) | effects)
    table.finish()


def _record(result: Result, known: bool, arguments: Namespace) -> dict[str, object]:
    shown = {"function": readable_name(result.function), "seconds": round(result.seconds, 6)}
    return vars(result) | shown | ({"known": known} if arguments.baseline else {})
