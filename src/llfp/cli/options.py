"""Options that several commands share."""

import math
import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Collection
from dataclasses import fields

from llfp.semantics.rules import Rules

FILE_HELP = "IR, bitcode, C or C++, or - for standard input"


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON Lines, and nothing else, on standard output")


def add_jobs_option(group: _ActionsContainer) -> None:
    group.add_argument("-j", "--jobs", type=positive_integer, metavar="N", help="worker processes (one for each core)")


def add_functions_option(group: _ActionsContainer, *synonyms: str) -> None:
    help_ = "only this function; may be repeated"
    group.add_argument("--function", *synonyms, action="append", default=[], metavar="NAME", help=help_)


def add_arguments_option(group: _ActionsContainer, tool: str, example: str) -> None:
    """`--TOOL-args`, which is split as a shell would, and may be repeated."""
    help_ = f"more arguments for {tool}, such as '{example}'"
    group.add_argument(f"--{tool}-args", type=_words, action="extend", default=[], metavar="ARGS", help=help_)


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ArgumentTypeError(f"cannot split {text!r} into arguments: {str(error).lower()}") from None


def add_rules_options(parser: ArgumentParser, only: Collection[str] | None = None) -> None:
    """One option for each field of `Rules`, or for those in `only`."""
    group = parser.add_argument_group("rival semantics (the first choice is the default)")
    for each in fields(Rules):
        if only is None or each.name in only:
            choices = each.metadata["choices"]
            group.add_argument(
                option_name(each.name),
                choices=choices,
                metavar="NAME",
                help=f"{each.metadata['help']}: {', '.join(choices)}",
            )


def rules_from(arguments: Namespace) -> Rules:
    given = {each.name: choice for each in fields(Rules) if (choice := getattr(arguments, each.name, None))}
    return Rules.practice(**given) if getattr(arguments, "practice", False) else Rules(**given)


def option_name(field: str) -> str:
    return "--" + field.replace("_", "-")


def positive_integer(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a positive number")
    return float(text)
