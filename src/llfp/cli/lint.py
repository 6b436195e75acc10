"""`llfp lint`."""

import sys
from argparse import ArgumentParser, Namespace

from llfp.cli.files import SARIF, Output
from llfp.cli.options import (
    add_arguments_option,
    add_jobs_option,
    add_json_option,
)
from llfp.cli.output import Exit, as_json, count, excerpt, paint, report_error, safe, say, say_json
from llfp.cli.progress import Progress
from llfp.errors import InputError, Span
from llfp.ir.suffixes import language_of
from llfp.lint import RULES, Report, as_sarif, lint


def configure(parser: ArgumentParser) -> None:
    parser.usage = "llfp lint [options] FILE... [-- COMPILER-ARGUMENT...]"
    parser.epilog = (
        "example: llfp lint solver.c -- -O2 -ffast-math -Iinclude\n\n"
        "A comment `llfp-ignore: RULE` silences its line; see also llfp-ignore-next-line and llfp-ignore-file.\n\n"
        "exit status: 0 no findings, 1 findings, 2 bad input or usage"
    )
    parser.add_argument("inputs", nargs="*", metavar="FILE", help="IR, C, C++, compile_commands.json, a folder or -")
    parser.add_argument("-p", "--database", metavar="PATH", help="take options from this compile_commands.json")
    add_json_option(parser)
    parser.add_argument("--sarif", action="store_true", help="print a SARIF 2.1.0 log")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the SARIF log there, and print as usual")
    for name, effect in (("only", "run only"), ("enable", "also run"), ("disable", "do not run")):
        parser.add_argument(
            f"--{name}",
            action="extend",
            type=_names,
            default=[],
            metavar="RULES",
            help=f"{effect} these rules or groups",
        )
    parser.add_argument("--list-rules", action="store_true", help="list the rules and exit")
    add_arguments_option(parser, "clang", "-ffast-math -Iinclude")
    add_jobs_option(parser)
    parser.set_defaults(passed_on=[])


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def execute(arguments: Namespace) -> int:
    if arguments.list_rules:
        _list_rules(arguments.json)
        return Exit.OK
    path = arguments.output or ("-" if arguments.sarif else None)
    log = Output(path, SARIF, [*arguments.inputs, arguments.database]) if path else None
    if log and log.is_standard and arguments.json:
        raise InputError("--json and --sarif cannot share standard output: give the log a file with -o")
    with Progress("linting") as progress:
        report = lint(
            *arguments.inputs,
            compiler_arguments=arguments.clang_args + arguments.passed_on,
            database=arguments.database,
            only=arguments.only,
            enable=arguments.enable,
            disable=arguments.disable,
            jobs=arguments.jobs,
            on_progress=progress.update,
        )
    for error in report.errors:
        report_error(error)
    if log:
        log.write([as_json(as_sarif(report), indent=2) + "\n"])
    if arguments.json:
        for finding in report:
            say_json(finding)
    elif not (log and log.is_standard):
        _print_text(report)
        is_bare = not (arguments.clang_args or arguments.passed_on or arguments.database)
        if is_bare and report.files and any(map(language_of, arguments.inputs)):
            say("note: the fast-math rules apply only with your compiler's options, as in `-- -ffast-math`", sys.stderr)
    return Exit.BAD_INPUT if report.errors else Exit.FINDINGS if report.findings else Exit.OK


def _list_rules(in_json: bool) -> None:
    for rule in RULES.values():
        if in_json:
            say_json(rule._asdict())
        else:
            say(f"{rule.name:21}{rule.group:11}{rule.summary}{'' if rule.by_default else ' (off by default)'}")


def _print_text(report: Report) -> None:
    advised = set()
    for finding in report:
        place = str(Span(finding.file, finding.line, finding.column))
        level = paint(f"{finding.level}:", "bold red" if finding.level == "error" else "bold magenta")
        lines = [f"{paint(safe(place) + ':', 'bold')} {level} {safe(finding.message)} [{finding.rule}]"]
        lines += (f"  {line}" for line in excerpt(finding.source, finding.character_column))
        if (finding.file, finding.rule) not in advised:
            advised.add((finding.file, finding.rule))
            lines.append(f"  {paint('fix:', 'bold cyan')} {finding.fix}")
        say("\n".join(lines))
    if report.files:
        silenced = f", {report.silenced:,} silenced" if report.silenced else ""
        errors = f"; {count(len(report.errors), 'error')}" if report.errors else ""
        say(f"{count(len(report), 'finding')} in {count(report.files, 'file')}{silenced}{errors}", sys.stderr)
