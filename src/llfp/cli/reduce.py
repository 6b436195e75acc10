"""`llfp reduce`."""

import shlex
import sys
from argparse import ArgumentParser, Namespace

import llfp
from llfp.cli.check_options import add_check_options, keywords_from, options_from
from llfp.cli.files import IR, Output
from llfp.cli.options import add_json_option
from llfp.cli.output import Exit, count, safe, say, say_json
from llfp.cli.progress import Progress
from llfp.cli.verdicts import Layout, details, title


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        "It takes the first incorrect pair, and prints a module with @src and @tgt.\n\n"
        "exit status: 0 reduced, 2 bad input or usage, or no pair is incorrect"
    )
    add_check_options(parser)
    add_json_option(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="write the module there")


def execute(arguments: Namespace) -> int:
    output = Output(arguments.output or "-", IR, arguments.inputs)
    with Progress("reducing") as progress:
        reduction = llfp.reduce(
            *arguments.inputs,
            options=options_from(arguments),
            on_progress=lambda left: progress.update(0, None, f"reducing: {count(left, 'instruction')} left"),
            **keywords_from(arguments),
        )
    comments = (
        [f"@tgt is what opt {shlex.join(reduction.opt_arguments)} makes of @src."] if reduction.opt_arguments else []
    )
    comments += [line[2:] for line in details(reduction.result, Layout(118, colour=False))]
    text = "".join(f"; {safe(line)}".rstrip() + "\n" for line in comments) + reduction.text
    if not (arguments.json and output.is_standard):
        output.write([text])
    if arguments.json:
        say_json(reduction)
        return Exit.OK
    before, after = reduction.instructions
    say(f"{title(reduction.original)}: reduced from {count(before, 'instruction')} to {after}", sys.stderr)
    return Exit.OK
