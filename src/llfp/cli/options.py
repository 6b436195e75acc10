"""Options that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Collection
from dataclasses import fields

from llfp.semantics.rules import Rules


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON Lines, and nothing else, on standard output")


def add_rules_options(parser: ArgumentParser, only: Collection[str] | None = None) -> None:
    """One option for each field of `Rules`, or for those in `only`."""
    group = parser.add_argument_group("rival semantics (the first choice is the default)")
    for each in fields(Rules):
        if only is None or each.name in only:
            choices = each.metadata["choices"]
            group.add_argument(
                option_name(each.name),
                choices=choices,
                default=each.default,
                metavar="NAME",
                help=f"{each.metadata['help']}: {', '.join(choices)}",
            )


def rules_from(arguments: Namespace) -> Rules:
    return Rules(**{each.name: getattr(arguments, each.name) for each in fields(Rules) if each.name in arguments})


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
