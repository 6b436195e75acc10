"""`llfp summary`."""

from argparse import ArgumentParser, Namespace

from llfp.cli.output import Exit, count, safe, say
from llfp.cli.report import Report, add_report_options
from llfp.lit import DEFAULT_LOG, Log


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("log", nargs="?", default=DEFAULT_LOG, metavar="FOLDER", help=f"the log ({DEFAULT_LOG})")
    parser.add_argument("--clear", action="store_true", help="empty the log, and show nothing")
    add_report_options(parser)
    parser.set_defaults(inputs=[], run_lines=True)
    parser.epilog = "The output and the exit status are those of `llfp check --run-lines`."


def execute(arguments: Namespace) -> int:
    log = Log(arguments.log)
    if arguments.clear:
        runs = log.clear()
        if not arguments.json:
            say(f"removed {count(runs, 'run')} from {safe(log.folder)}")
        return Exit.OK
    report = Report(arguments)
    report.show(log.results(report.add_error, report.by_file.add_skip))
    return report.finish()
