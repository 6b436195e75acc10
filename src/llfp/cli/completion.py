"""`llfp completion`."""

from argparse import ArgumentParser, Namespace

from llfp.cli import COMMANDS, build_parsers
from llfp.cli.output import Exit, say


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "tcsh"))
    parser.epilog = 'example:\n  eval "$(llfp completion bash)"'


def execute(arguments: Namespace) -> int:
    import shtab

    top, parsers = build_parsers(list(COMMANDS))
    for parser in parsers.values():
        for action in parser._actions:
            if action.metavar in ("FILE", "PATH", "FOLDER"):  # shtab reads this attribute.
                vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "FOLDER" else shtab.FILE
    say(shtab.complete(top, arguments.shell))
    return Exit.OK
