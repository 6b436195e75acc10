"""`llfp triage`."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from llfp.cli.options import add_json_option, positive_number
from llfp.cli.output import Exit, count, paint, safe, say, say_json
from llfp.cli.progress import Progress
from llfp.triage import (
    DEFAULT_BUDGET,
    DEFAULT_OUTPUT,
    Cause,
    Event,
    Remark,
    Report,
    Status,
    details,
    headline,
    timing,
    triage,
)

_EXITS = {Status.FIXED: Exit.FINDINGS, Status.PASSES: Exit.OK, Status.REPORTED: Exit.OK}
_MOST_LUCKY_LINES = 10
_PASSED_ON = ("clean", "bench", "root", "cc", "cxx", "fast_flags", "harness", "timeout", "budget", "report_only")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--build", required=True, metavar="CMD", help="builds the project, with the compilers in $CC and $CXX")
    add("--test", metavar="CMD", help="runs the tests, and exits with 0 if they pass")
    add("--clean", metavar="CMD", help="removes what the build made")
    add("--bench", metavar="CMD", help="runs a benchmark, to compare the speed of the fix")
    add("--report-only", action="store_true", help="only list the lines at which fast-math changes the code")
    add("--apply", action="store_true", help="apply the fix to the project's files, if it is verified")
    add("--fast-flags", default="-ffast-math", metavar="FLAGS", help="the options to add (%(default)s)")
    add("--cc", metavar="FILE", help="the clang to use (that of --llvm, or the newest on PATH)")
    add("--cxx", metavar="FILE", help="the clang++ to use (the one beside --cc)")
    add("--root", metavar="FOLDER", help="the folder to copy, if the build needs files above this one")
    add("--harness", action="append", default=[], metavar="GLOB", help="files of the tests (guessed from their names)")
    add("--timeout", type=positive_number, metavar="SECONDS", help="when a test hangs (taken from the strict run)")
    add("--budget", type=positive_number, default=DEFAULT_BUDGET, metavar="SECONDS", help="when to stop (%(default)g)")
    add("--output", default=DEFAULT_OUTPUT, metavar="FOLDER", help="for report.html and fix.patch (%(default)s)")
    add_json_option(parser)
    parser.epilog = (
        "examples:\n"
        '  llfp triage --build make --test "make check"\n'
        '  llfp triage --build "cmake -B build && cmake --build build -j" --test "ctest --test-dir build"\n'
        "  llfp triage --build make --report-only"
    )


def execute(arguments: Namespace) -> int:
    for stop in (signal.SIGTERM, signal.SIGHUP):  # The build runs in a group of its own, and must be stopped too.
        signal.signal(stop, signal.default_int_handler)
    with Progress("starting") as progress:

        def show(event: Event) -> None:
            if event.kind == "answer":
                say(safe(event.message), sys.stderr)
            else:
                progress.update(event.trials, description=f"trial {event.trials}: {event.message}")

        try:
            settings = {name: getattr(arguments, name) for name in (*_PASSED_ON, "apply", "output")}
            report = triage(arguments.build, arguments.test, on_event=show, **settings)
        except KeyboardInterrupt:
            say("Stopped. Run the same command to go on from here.", sys.stderr)
            raise
    if arguments.json:
        say_json(report)
    else:
        _print_report(report)
    return _EXITS.get(report.status, Exit.UNDECIDED)


def _print_report(report: Report) -> None:
    for cause in report.causes:
        _print_cause(cause)
    _print_remarks("Where fast-math changes the code", report.uses)
    _print_remarks("Broken promises that no test notices", report.lucky[:_MOST_LUCKY_LINES])
    if (more := len(report.lucky) - _MOST_LUCKY_LINES) > 0:
        say(f"  and {more} more, in the HTML report")
    if fix := report.fix:
        _heading(f"Fix ({'verified' if report.verified else 'NOT verified'}{', applied' * report.applied})")
        for step in fix.steps:
            say(f"  {safe(step)}")
        if not fix.complete:
            say("  The options are not in the patch: add them to the build yourself.")
    if report.speeds:
        _heading("Speed")
        width = max(len(speed.name) for speed in report.speeds)
        for speed in report.speeds:
            mark = paint("  recommended", "bold green") if speed.name == report.recommended else ""
            say(f"  {speed.name:{width}}  {timing(speed, report.speeds[0])}{mark}")
    say()
    for line in (line for note in report.notes for line in note.splitlines()):
        say(safe(line))
    say(paint(headline(report), "bold"))
    say(safe(f"{count(report.trials, 'trial')} in {report.seconds:.1f} s. Wrote {' and '.join(report.written)}."))


def _print_cause(cause: Cause) -> None:
    function = f" in {cause.function}" if cause.function else ""
    say(f"\n{paint(safe(f'{cause.where}{function}:'), 'bold')} {paint(' '.join(cause.licences), 'bold red')}")
    if cause.source:
        say(f"  {cause.line:>8} | {safe(cause.source.expandtabs(1))}")
    for label, text in details(cause):
        say(f"  {paint(f'{label:>8}', 'dim')}   {safe(text)}")


def _print_remarks(title: str, remarks: Sequence[Remark]) -> None:
    if remarks:
        _heading(title)
    for remark in remarks:
        flags = paint(" ".join(remark.flags), "yellow")
        say(f"  {safe(remark.file)}:{remark.line}: {flags}: {safe(remark.message)}")


def _heading(title: str) -> None:
    say(f"\n{paint(title, 'bold')}")
