"""`llfp conform`."""

import os
import re
import shlex
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from llfp.backend import PLATFORMS, Conformance, Mismatch, Severity, conform
from llfp.cli.files import IR, Output, is_same_file
from llfp.cli.options import (
    add_arguments_option,
    add_functions_option,
    add_jobs_option,
    add_json_option,
    positive_integer,
)
from llfp.cli.output import Exit, count, paint, report_error, safe, say, say_json
from llfp.cli.progress import Progress
from llfp.errors import InputError
from llfp.ir import display_name

_VARIANTS_LISTED = 6
_ASSEMBLY_LINES = 16


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "exit status: 0 nothing breaks LangRef, 1 something does, 2 bad input or usage, 3 something not run"
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="test its functions (.ll, .bc, C, C++, a folder), not the operations")
    add("--run-lines", action="store_true", help="take llc's arguments from each RUN line of each file")
    add("--target", metavar="NAME", help=f"{', '.join(PLATFORMS)} (the file's, or else the host's)")
    add("--operation", action="append", default=[], metavar="NAME", help="such as fadd or is.fpclass (repeatable)")
    add("--format", action="append", default=[], metavar="NAME", help="such as float or fp128 (repeatable)")
    add_functions_option(parser)
    add("--cases", type=positive_integer, metavar="N", help="for each line, at least")
    add("--seed", type=int, default=0, metavar="N", help="of the random cases (0)")
    add("-O", dest="levels", action="append", choices=list("0123"), help="llc's level (repeatable; 0 and 2)")
    add("--llc", metavar="PROGRAM", help="the compiler to test (the llc of --llvm, or the newest on PATH)")
    add_arguments_option(parser, "llc", "-mcpu=x86-64-v3")
    add_arguments_option(parser, "clang", "-O2 -ffp-model=strict")
    add("--allowed", action="store_true", help="show the differences that LangRef allows, which are else only counted")
    add("--no-reduce", action="store_true", help="show a failing function whole, which is quicker")
    add("--reproducers", metavar="FOLDER", help="write a module there for each kind of mismatch")
    add_jobs_option(parser)
    add("-v", "--verbose", action="store_true", help="show the assembly of every mismatch, and all of it")
    add_json_option(parser)


def execute(arguments: Namespace) -> int:
    errors: list[InputError] = []
    tally = _Tally()

    def on_error(error: InputError) -> None:
        errors.append(error)
        report_error(error)

    with Progress("testing") as progress:
        results = conform(
            arguments.files or None,
            run_lines=arguments.run_lines,
            target=arguments.target,
            operations=[name for each in arguments.operation for name in each.split(",")],
            formats=[name for each in arguments.format for name in each.split(",")],
            functions=arguments.function,
            cases=arguments.cases,
            seed=arguments.seed,
            levels=[f"-O{each}" for each in arguments.levels or ()] or None,
            llc=arguments.llc,
            llc_arguments=arguments.llc_args,
            clang_arguments=arguments.clang_args,
            allowed=arguments.allowed or arguments.json,
            reduce=not arguments.no_reduce,
            jobs=arguments.jobs,
            on_error=on_error,
            on_progress=progress.update,
        )
        if arguments.reproducers:
            os.makedirs(arguments.reproducers, exist_ok=True)
        taken: set[str] = set()
        is_many = arguments.run_lines or len(arguments.files) > 1 or any(map(os.path.isdir, arguments.files))
        heading, said = "", set[str]()
        with closing(results):
            for result in results:
                tally.add(result)
                paths = [_save(arguments, result, each, taken) for each in result.findings]
                if arguments.json:
                    say_json(result)
                    continue
                if is_many and result.operation and _heading(result) != heading:
                    say(paint(safe(heading := _heading(result)), "bold"))
                    said.clear()
                # What holds for a whole RUN line is said once.
                notes = [each for each in result.notes if not ("for Linux" in each and each in said)]
                said.update(notes)
                say("\n".join(_lines(replace(result, notes=tuple(notes)), paths, arguments)))
    if (tally.verdicts or tally.skipped) and not arguments.json:
        say(tally.summary(arguments))
    if errors:
        return Exit.BAD_INPUT
    if tally.verdicts["break LangRef"]:
        return Exit.FINDINGS
    return Exit.OK if all(tally.has_run.values()) else Exit.UNDECIDED


class _Tally:
    def __init__(self) -> None:
        self.verdicts: Counter[str] = Counter()
        self.has_run: dict[tuple[str, str], bool] = {}
        """For each file and operation, on any RUN line and in any format. No operation stands for the whole file."""
        self.targets: dict[str, None] = {}
        self.cases = self.skipped = 0

    def add(self, result: Conformance) -> None:
        for key in ((result.file, result.operation), (result.file, "")):
            self.has_run[key] = self.has_run.get(key, False) or result.cases > 0
        if not result.operation:
            self.skipped += 1
            return
        agreement = "allowed" if result.mismatches else "agree" if result.cases else "not run"
        self.verdicts["break LangRef" if result.breaks else agreement] += 1
        self.targets[result.target] = None
        self.cases += result.cases

    def summary(self, arguments: Namespace) -> str:
        verdicts, lines = self.verdicts, [""]
        if verdicts:
            order = ("agree", "break LangRef", "allowed", "not run")
            listed = ", ".join(f"{verdicts[name]:,} {name}" for name in order if verdicts[name])
            things = count(verdicts.total(), "function" if arguments.files else "line")
            lines.append(f"{', '.join(self.targets)}: {count(self.cases, 'case')} in {things}: {listed}")
        if self.skipped:
            lines.append(f"{count(self.skipped, 'RUN line')} not run")
        if verdicts["allowed"] and not arguments.allowed:
            lines.append("--allowed shows the differences that LangRef allows.")
        if (verdicts["break LangRef"] or (verdicts["allowed"] and arguments.allowed)) and not arguments.reproducers:
            lines.append("--reproducers FOLDER writes each mismatch as a module to report.")
        return "\n".join(lines)


def _heading(result: Conformance) -> str:
    return f"{result.file}: {result.target}, {', '.join(result.levels)}"


def _save(arguments: Namespace, result: Conformance, mismatch: Mismatch, taken: set[str]) -> str:
    if not arguments.reproducers or not (arguments.allowed or mismatch.severity is Severity.BREAKS):
        return ""
    words = (result.target, result.operation[:80], result.format, mismatch.variants[0], mismatch.symptom)
    name = re.sub(r"[^A-Za-z0-9_]+", "-", " ".join(words))
    path = os.path.join(arguments.reproducers, f"{name}.ll")
    # An earlier reproducer may be this run's input.
    while path in taken or any(_holds(each, path) for each in arguments.files):
        path = f"{path.removesuffix('.ll')}_.ll"
    taken.add(path)
    Output(path, IR, arguments.files).write([mismatch.reproducer])
    return path


def _holds(given: str, path: str) -> bool:
    if os.path.isdir(given):
        return os.path.lexists(path) and Path(path).resolve().is_relative_to(Path(given).resolve())
    return is_same_file(path, given)


def _lines(result: Conformance, paths: Sequence[str], arguments: Namespace) -> Iterator[str]:
    if not result.operation:
        yield f"{safe(result.file)}: {result.levels[0]}: {paint('not run', 'magenta')}: {safe(result.untested[0])}"
        return
    allowed = result.mismatches - result.breaks
    verdicts = [paint(f"{result.breaks:,} break LangRef", "bold red")] if result.breaks else []
    verdicts += [paint(f"{allowed:,} allowed but unlike the record", "yellow")] if allowed else []
    verdict = ", ".join(verdicts) or (paint("agree", "green") if result.cases else paint("not run", "magenta"))
    title = display_name(result.operation) if arguments.files else f"{result.operation:<12} {result.format}"
    yield f"{safe(title):<22} {count(result.cases, 'case'):>13}  {verdict}"
    for reason in result.untested:
        yield safe(f"  not run: {reason}")
    yield from (paint(safe(f"  note: {each}"), "dim") for each in result.notes)
    few = bool(arguments.files or arguments.operation)
    for mismatch, path in zip(result.findings, paths, strict=True):
        forms = [each or "constrained" for each in mismatch.variants] if any(mismatch.variants) else []
        forms[_VARIANTS_LISTED:] = ["..."] if forms[_VARIANTS_LISTED:] else []
        levels = (", " if arguments.run_lines else " ").join(mismatch.levels)
        where = "; ".join(filter(None, [count(mismatch.cases, "case"), ", ".join(forms), levels]))
        breaks = mismatch.severity is Severity.BREAKS
        yield f"  {paint(mismatch.severity, 'red' if breaks else 'yellow')}: {safe(f'{mismatch.symptom} ({where})')}"
        details = {
            "input": f"{', '.join(mismatch.inputs) or 'none'}, rounding {mismatch.rounding}",
            "expected": mismatch.expected,
            "observed": mismatch.observed,
            "also for": "; ".join(mismatch.other_inputs),
            "llc": shlex.join(mismatch.llc_arguments) if arguments.run_lines else "",
            "calls": ", ".join(mismatch.runtime_calls),
            "saved as": path,
        }
        yield from (safe(f"    {name:<9} {text}") for name, text in details.items() if text)
        if arguments.files:
            yield "    in the function" + " cut down to" * (breaks and not arguments.no_reduce)
            yield from (safe(f"      {line}") for line in mismatch.ir.splitlines() if line)
        assembly = mismatch.assembly.splitlines() if arguments.verbose or (breaks and few) else []
        if not arguments.verbose and assembly[_ASSEMBLY_LINES:]:
            assembly[_ASSEMBLY_LINES:] = ["        ..."]
        yield from (paint(safe(f"    | {line}"), "dim") for line in assembly)
