"""`llfp opt`."""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from llfp.backend import GENERIC, Latencies
from llfp.check.result import Verdict
from llfp.cli.files import IR, Output
from llfp.cli.options import (
    FILE_HELP,
    add_arguments_option,
    add_functions_option,
    add_jobs_option,
    add_json_option,
    add_rules_options,
    positive_number,
    rules_from,
)
from llfp.cli.output import Exit, paint, report_error, safe, say, say_json
from llfp.cli.progress import Progress
from llfp.errors import InputError, Span
from llfp.ir import display_name
from llfp.kernel.options import Options
from llfp.opt import EXCEPTIONS, FORMS, PASSES, RIVALS, ROUNDINGS, LeftAlone, Remark, optimize

_STATUSES = "exit status: 0 done, 1 a change was refuted, 2 bad input or usage, 3 a change was undecided"


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "passes:\n  " + "\n  ".join(PASSES) + f"\n\n{_STATUSES}"
    add = parser.add_argument
    add("input", metavar="FILE", help=FILE_HELP)
    add("--passes", "-passes", default="simplify", metavar="A,B", help="the passes, in order (simplify)")
    add("-o", "--output", metavar="FILE", default="-", help="write the module there")
    add_functions_option(parser)
    add("--remarks", action="store_true", help="say which rule fired where, and which flag it relied on")
    add("--no-check", action="store_true", help="do not check the result against the input")
    add("--timeout", type=positive_number, default=Options.timeout, metavar="SECONDS", help="for one check (10)")
    add_jobs_option(parser)
    add_arguments_option(parser, "clang", "-O1 -ffp-model=strict")
    add_json_option(parser)
    add = parser.add_argument_group("for single passes").add_argument
    add("--flags", default="fast", metavar="A,B", help="strip-flags: the flags to drop (all)")
    add("--rounding", default="tonearest", metavar="MODE", help=f"strictify: {', '.join(ROUNDINGS)} (tonearest)")
    add("--exceptions", default="ignore", metavar="NAME", help=f"strictify: {', '.join(EXCEPTIONS)} (ignore)")
    add("--fpclass-as", default="auto", choices=FORMS, help="lower-fpclass: the cheapest right form, or only integers")
    add("--latencies", metavar="FILE", help="schedule: a JSON object of cycles")
    add_rules_options(parser, RIVALS)


def execute(arguments: Namespace) -> int:
    output = Output(arguments.output, IR, [arguments.latencies])  # IR may be rewritten in place.
    if output.is_standard and arguments.json:
        raise InputError("--json takes standard output, so the module needs -o FILE")
    errors: list[InputError] = []
    with Progress("optimizing") as progress:
        result = optimize(
            Path(arguments.input),
            arguments.passes,
            options=Options(rules_from(arguments), arguments.timeout),
            check=not arguments.no_check,
            remarks=arguments.remarks,
            functions=arguments.function,
            flags=arguments.flags.split(","),
            rounding=arguments.rounding,
            exceptions=arguments.exceptions,
            fpclass_as=arguments.fpclass_as,
            latencies=Latencies.read(arguments.latencies) if arguments.latencies else GENERIC,
            clang_arguments=arguments.clang_args,
            jobs=arguments.jobs,
            on_error=errors.append,
            on_progress=progress.update,
        )
    output.write([result.text])
    for each in errors:
        report_error(each)
    for remark in result.remarks:
        _show_remark(remark, arguments.json)
    for left in result.left_alone:
        _show_left_alone(left, arguments.json)
    verdicts = {each.result.verdict for each in result.left_alone}
    if errors:
        return Exit.BAD_INPUT
    return Exit.FINDINGS if Verdict.INCORRECT in verdicts else Exit.UNDECIDED if verdicts else Exit.OK


def _show(place: Span, kind: str, style: str, message: str) -> None:
    stream = sys.stderr
    say(f"{paint(safe(f'{place}:'), 'bold', stream)} {paint(f'{kind}:', style, stream)} {safe(message)}", stream)


def _show_remark(remark: Remark, as_json: bool) -> None:
    if as_json:
        say_json({"kind": "remark", **asdict(remark)})
        return
    name = display_name(remark.function)
    subject = f"in {name}, `{remark.instruction}`" if remark.instruction else f"{name}:"
    relied = f", relying on {' and '.join(remark.flags)}" if remark.flags else ""
    message = f"{subject} {remark.message}{relied} [{remark.rule}]"
    _show(Span(remark.file, remark.line), "note" if remark.declined else "remark", "bold cyan", message)


def _show_left_alone(left: LeftAlone, as_json: bool) -> None:
    result = left.result
    if as_json:
        say_json({"kind": "left alone", "line": left.span.line, **asdict(result)})
        return
    is_refuted = result.verdict is Verdict.INCORRECT
    why = "the check refutes the change" if is_refuted else "the check cannot decide the change (--no-check skips it)"
    message = f"{display_name(left.function)} is left as it was, since {why}: {result.reason}"
    _show(Span(left.span.file, left.span.line), "error" if is_refuted else "warning", "bold yellow", message)
