"""The command line. Command X is the module `llfp.cli.X`, with `configure(parser)` and `execute(arguments) -> int`."""

import io
import os
import signal
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from llfp.cli.output import Exit, report_error
from llfp.errors import InputError, Span, is_machine_failure

COMMANDS = {
    "check": "prove a transformation right, or find the input that breaks it",
    "run": "show what a function may return and raise",
    "reduce": "shrink a wrong transformation to a minimal one",
    "hunt": "find what a pass or a back end gets wrong",
    "summary": "show what llfp-opt has checked, by file and kind",
    "opt": "optimize or lower strict code without changing a flag",
    "lint": "find code that breaks the floating-point rules",
    "triage": "find the line and the fast-math flag that broke the tests",
    "deps": "show which operations may be reordered",
    "conform": "test a target's code against the model",
    "completion": "print a completion script for a shell",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. Whatever goes wrong, that is not the status of a finding."""
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        try:
            _prepare_streams()
            try:
                return _dispatch(words)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            raise
        except Exception as error:
            if sys.stderr:
                report_error(_explained(error))
            return Exit.BAD_INPUT
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except OSError:  # Standard error has failed too.
        return Exit.BAD_INPUT
    finally:
        _drop_unwritable()


def _prepare_streams() -> None:
    for name, stream in (("output", sys.stdout), ("error", sys.stderr)):
        if stream is None:
            raise InputError(f"standard {name} is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):
        if sys.stdout is sys.__stdout__ and isinstance(sys.stdout.buffer, io.RawIOBase):
            # Unbuffered, Python silently drops the rest of a write that was cut short. We flush each line anyway.
            sys.stdout = io.TextIOWrapper(open(sys.stdout.fileno(), "wb", closefd=False), sys.stdout.encoding)  # noqa: SIM115
        sys.stdout.reconfigure(errors="backslashreplace")


def _drop_unwritable() -> None:
    """Python flushes once more as it exits, and would change the status if that failed."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _explained(error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, OSError) and is_machine_failure(error):
        return InputError(str(error.strerror), Span(str(error.filename)) if error.filename else None)
    if isinstance(error, MemoryError):
        return InputError("out of memory")
    from traceback import format_exception

    return InputError("this is a fault in llfp:\n" + "".join(format_exception(error)).rstrip())


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Bad usage reads like any other error, and is as safe to print."""
        raise InputError(f"{message}\nfor the usage, see `{self.prog} --help`")


def build_parsers(commands: Sequence[str]) -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    """The top parser and each command's. Only `commands` are imported and given their options."""
    top: ArgumentParser = Parser(prog="llfp", description="An executable model of floating point in LLVM IR.")
    top.epilog = "`llfp COMMAND --help` gives a command's options. Files of IR with no command are checked."
    top.add_argument("--version", action="store_true", help="print the version and exit")
    group = top.add_subparsers(metavar="COMMAND")
    parsers = {
        name: group.add_parser(name, help=summary, description=summary, formatter_class=RawDescriptionHelpFormatter)
        for name, summary in COMMANDS.items()
    }
    for name in commands:
        from llfp.cli.llvm import add_llvm_option  # Not at the top, so that `--help` loads no reader.

        import_module(f"llfp.cli.{name}").configure(parsers[name])
        if name != "completion":
            add_llvm_option(parsers[name])
    return top, parsers


def _dispatch(words: list[str]) -> int:
    if _stands_in_for_alive_tv(words):
        words = ["check", *words]
    if words and (name := words[0]) in COMMANDS:
        from llfp.cli.llvm import chosen_llvm

        arguments = _parse(build_parsers([name])[1][name], words[1:])
        with chosen_llvm(getattr(arguments, "llvm", None)):
            return int(import_module(f"llfp.cli.{name}").execute(arguments))
    top, _ = build_parsers([])
    if top.parse_args(words).version:
        from importlib.metadata import version

        print(f"llfp {version('llfp')}")
        return Exit.OK
    top.print_help(sys.stderr)
    return Exit.BAD_INPUT


def _stands_in_for_alive_tv(words: list[str]) -> bool:
    """Whether the words are options and files of IR with no command, as `alive-tv` takes them."""
    files = [word for word in words if word.lower().endswith((".ll", ".bc"))]
    return bool(files) and COMMANDS.keys().isdisjoint(words) and (words[0] == files[0] or words[0].startswith("-"))


def _parse(parser: ArgumentParser, words: list[str]) -> Namespace:
    """Options may stand between files, and `--X-args` or `--fast-flags` takes the next word, dash or not.

    A command with a default for `passed_on` gets there whatever follows `--`.
    """
    if parser.get_default("passed_on") is not None and "--" in words:
        parser.set_defaults(passed_on=words[words.index("--") + 1 :])
        words = words[: words.index("--")]
    joined, remaining = [], iter(words)
    for word in remaining:
        passes_on = word.startswith("--") and word.endswith(("-args", "--fast-flags"))
        joined.append(f"{word}={next(remaining, '')}" if passes_on else word)
    arguments, left_over = parser.parse_known_args(joined)
    return parser.parse_intermixed_args(joined) if left_over else arguments
