"""`llfp conform`."""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import closing

from llfp.backend import LEVELS, PLATFORMS, Conformance, Mismatch, Severity, conform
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
    add("file", nargs="?", metavar="FILE", help="test its functions (.ll, .bc, C or C++) instead of the operations")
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
    add("--reproducers", metavar="FOLDER", help="write a module there for each kind of mismatch")
    add_jobs_option(parser)
    add("-v", "--verbose", action="store_true", help="show the assembly of every mismatch, and all of it")
    add_json_option(parser)


def execute(arguments: Namespace) -> int:
    errors: list[InputError] = []
    done: list[Conformance] = []

    def on_error(error: InputError) -> None:
        errors.append(error)
        report_error(error)

    with Progress("testing") as progress:
        results = conform(
            arguments.file,
            target=arguments.target,
            operations=[name for each in arguments.operation for name in each.split(",")],
            formats=[name for each in arguments.format for name in each.split(",")],
            functions=arguments.function,
            cases=arguments.cases,
            seed=arguments.seed,
            levels=[f"-O{each}" for each in arguments.levels or ()] or LEVELS,
            llc=arguments.llc,
            llc_arguments=arguments.llc_args,
            clang_arguments=arguments.clang_args,
            jobs=arguments.jobs,
            on_error=on_error,
            on_progress=progress.update,
        )
        if arguments.reproducers:
            os.makedirs(arguments.reproducers, exist_ok=True)
        taken: set[str] = set()
        with closing(results):
            for result in results:
                done.append(result)
                paths = [_save(arguments, result, each, taken) for each in result.findings]
                if arguments.json:
                    say_json(result)
                else:
                    say("\n".join(_lines(result, paths, arguments)))
    if done and not arguments.json:
        say(_summary(done, "function" if arguments.file else "line", bool(arguments.reproducers)))
    if errors:
        return Exit.BAD_INPUT
    if any(each.breaks for each in done):
        return Exit.FINDINGS
    idle = {each.operation for each in done} - {each.operation for each in done if each.cases}
    return Exit.UNDECIDED if idle else Exit.OK


def _save(arguments: Namespace, result: Conformance, mismatch: Mismatch, taken: set[str]) -> str:
    if not arguments.reproducers:
        return ""
    words = (result.target, result.operation[:80], result.format, mismatch.variants[0], mismatch.symptom)
    name = re.sub(r"[^A-Za-z0-9_]+", "-", " ".join(words))
    path = os.path.join(arguments.reproducers, f"{name}.ll")
    # An earlier reproducer may be this run's input.
    while path in taken or (arguments.file and is_same_file(path, arguments.file)):
        path = f"{path.removesuffix('.ll')}_.ll"
    taken.add(path)
    Output(path, IR, [arguments.file]).write([mismatch.reproducer])
    return path


def _lines(result: Conformance, paths: Sequence[str], arguments: Namespace) -> Iterator[str]:
    allowed = result.mismatches - result.breaks
    verdicts = [paint(f"{result.breaks:,} break LangRef", "bold red")] if result.breaks else []
    verdicts += [paint(f"{allowed:,} allowed but unlike the record", "yellow")] if allowed else []
    verdict = ", ".join(verdicts) or (paint("agree", "green") if result.cases else paint("not run", "magenta"))
    title = display_name(result.operation) if arguments.file else f"{result.operation:<12} {result.format}"
    yield f"{safe(title):<22} {count(result.cases, 'case'):>13}  {verdict}"
    for reason in result.untested:
        yield safe(f"  not run: {reason}")
    few = bool(arguments.file or arguments.operation)
    for mismatch, path in zip(result.findings, paths, strict=True):
        forms = [each or "constrained" for each in mismatch.variants] if any(mismatch.variants) else []
        forms[_VARIANTS_LISTED:] = ["..."] if forms[_VARIANTS_LISTED:] else []
        where = "; ".join(filter(None, [count(mismatch.cases, "case"), ", ".join(forms), " ".join(mismatch.levels)]))
        breaks = mismatch.severity is Severity.BREAKS
        yield f"  {paint(mismatch.severity, 'red' if breaks else 'yellow')}: {safe(f'{mismatch.symptom} ({where})')}"
        details = {
            "input": f"{', '.join(mismatch.inputs) or 'none'}, rounding {mismatch.rounding}",
            "expected": mismatch.expected,
            "observed": mismatch.observed,
            "also for": "; ".join(mismatch.other_inputs),
            "calls": ", ".join(mismatch.runtime_calls),
            "saved as": path,
        }
        yield from (safe(f"    {name:<9} {text}") for name, text in details.items() if text)
        if arguments.file:
            yield "    in the function cut down to"
            yield from (safe(f"      {line}") for line in mismatch.ir.splitlines() if line)
        assembly = mismatch.assembly.splitlines() if arguments.verbose or (breaks and few) else []
        if not arguments.verbose and assembly[_ASSEMBLY_LINES:]:
            assembly[_ASSEMBLY_LINES:] = ["        ..."]
        yield from (paint(safe(f"    | {line}"), "dim") for line in assembly)


def _summary(results: Sequence[Conformance], noun: str, saved: bool) -> str:
    breaking = sum(bool(each.breaks) for each in results)
    allowed = sum(each.mismatches > 0 == each.breaks for each in results)
    idle = sum(not each.cases for each in results)
    counts = {
        "agree": len(results) - breaking - allowed - idle,
        "break LangRef": breaking,
        "allowed": allowed,
        "not run": idle,
    }
    listed = ", ".join(f"{number} {name}" for name, number in counts.items() if number)
    cases = count(sum(each.cases for each in results), "case")
    summary = f"\n{results[0].target}: {cases} in {count(len(results), noun)}: {listed}"
    if (breaking or allowed) and not saved:
        summary += "\n--reproducers FOLDER writes each mismatch as a module to report."
    return summary
