"""`llfp-opt`, which stands in for opt. Once opt has been started, nothing here may change what the caller sees."""

import os
import shlex
import sys
from argparse import Namespace, RawDescriptionHelpFormatter
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn, TextIO

from llfp import lit
from llfp.cli import Parser
from llfp.cli.output import Exit, report_error, safe, say
from llfp.errors import InputError
from llfp.ir.toolchain import FOLDER_VARIABLE, OPT_VARIABLE

if TYPE_CHECKING:
    from llfp import Baseline

FLAGS_VARIABLE = "LLFP_OPT_FLAGS"
_PREFIX = "--llfp-"
_DESCRIPTION = f"""\
Run opt as it is, check each function that it changes, and log the verdicts for `llfp summary`.

Among opt's arguments, each option below is spelled {_PREFIX}NAME or {_PREFIX}NAME=VALUE.
In ${FLAGS_VARIABLE} it is spelled as shown."""


def main() -> NoReturn:
    own = ["--" + word.removeprefix(_PREFIX) for word in sys.argv[1:] if word.startswith(_PREFIX)]
    arguments = [word for word in sys.argv[1:] if not word.startswith(_PREFIX)]
    try:
        settings = _settings(own) if own or os.environ.get(FLAGS_VARIABLE) else None  # The parser is slow to import.
        opt, command = lit.RealOpt.find(sys.argv[0]), lit.OptCommand.parse(arguments)
        if opt.is_called_back or not command.words:
            opt.become(arguments)
        status, content, path = opt.run(arguments, command.input)
    except (InputError, OSError) as error:
        with suppress(OSError):
            if sys.stderr:
                report_error(error if isinstance(error, InputError) else InputError(str(error)))
        lit.end_as(Exit.BAD_INPUT)
    try:
        stream = _leave_streams()
        status = _check(settings or _settings([]), command, content, path, status, stream)
    finally:
        lit.end_as(status)


def _settings(own: list[str]) -> Namespace:
    from llfp.cli.check_options import add_decision_options, options_from
    from llfp.cli.llvm import add_llvm_option
    from llfp.cli.options import positive_number

    usage = "llfp-opt [--llfp-OPTION...] OPT-ARGUMENTS"
    parser = Parser("llfp-opt", usage, _DESCRIPTION, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False)
    add = parser.add_argument
    add("--log", default=lit.DEFAULT_LOG, metavar="FOLDER", help=f"where the verdicts go ({lit.DEFAULT_LOG})")
    add("--fail", action="store_true", help="show each refutation on standard error, and exit with 1")
    add("--baseline", metavar="FILE", help="findings listed there do not fail")
    add("--verbose", action="store_true", help="show every verdict, and what is skipped, on standard error")
    help_ = f"stop checking after this much wall time ({lit.DEFAULT_SECONDS:g})"
    add("--seconds", type=positive_number, default=lit.DEFAULT_SECONDS, metavar="N", help=help_)
    add("--opt", metavar="PROGRAM", help=f"the real opt (${OPT_VARIABLE})")
    add_llvm_option(parser)
    add_decision_options(parser)
    jobs = parser._option_string_actions["--jobs"]
    jobs.default, jobs.help = 1, "worker processes (1, since lit keeps every core busy)"
    try:
        settings = parser.parse_args([*shlex.split(os.environ.get(FLAGS_VARIABLE, "")), *own])
    except ValueError as error:
        raise InputError(f"cannot split {FLAGS_VARIABLE}: {str(error).lower()}") from None
    except InputError as error:
        raise InputError(error.message.replace("llfp-opt --help", f"llfp-opt {_PREFIX}help")) from None
    if not settings.log:  # An unset variable would scatter the log over the tests' folders.
        raise InputError("the name of the log's folder is empty")
    settings.options = options_from(settings)
    if settings.baseline:
        from llfp import Baseline

        settings.baseline = Baseline.read(settings.baseline)
    if settings.opt or settings.llvm:
        os.environ[OPT_VARIABLE if settings.opt else FOLDER_VARIABLE] = settings.opt or settings.llvm
    return settings


def _leave_streams() -> TextIO:
    """Let the next command of a pipe see the end of its input, and keep a solver from printing. Returns stderr."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    while nowhere <= 2:  # One of them was closed.
        nowhere = os.dup(nowhere)
    stream = open(os.dup(2), "w", errors="backslashreplace")  # noqa: SIM115
    for each in range(3):
        os.dup2(nowhere, each)
    return stream


def _check(
    settings: Namespace, command: lit.OptCommand, content: bytes | None, path: str | None, status: int, stream: TextIO
) -> int:
    """Returns the exit status."""
    keywords = {"options": settings.options, "jobs": settings.jobs, "seconds": settings.seconds}
    run = lit.check_opt(command, content, path=path, status=status, log=lit.Log(settings.log), **keywords)
    baseline: Baseline | None = settings.baseline
    failing = [each for each in run.results if settings.fail and each.kind and not (baseline and baseline.covers(each))]
    with suppress(OSError):
        for result in run.results if settings.verbose else failing:
            from llfp.cli.verdicts import Layout, render

            say(render(result, Layout(100, colour=False)), stream)
        for reason in run.skipped if settings.verbose else ():
            say(safe(f"{run.file}: skipped: {reason}"), stream)
    return Exit.FINDINGS if failing else status


if __name__ == "__main__":
    main()
