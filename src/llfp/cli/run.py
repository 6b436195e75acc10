"""`llfp run`."""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from llfp.cli.options import (
    FILE_HELP,
    add_arguments_option,
    add_json_option,
    add_rules_options,
    positive_integer,
    rules_from,
)
from llfp.cli.output import Exit, paint, report_error, safe, say, say_json
from llfp.errors import InputError, UnsupportedError
from llfp.ieee.rounding import MODE_NAMES
from llfp.ieee.targets import EXCEPTION_NAMES, TARGETS
from llfp.interpreter import DEFAULT_STEPS, SOURCE_LINES, Interruption, NamedValue, Possible, Run, Termination, run
from llfp.ir import read, readable_name

_EPILOG = """\
arguments:
  float      1.5  1e-3  0x1.8p1  0x7FC00001 (bits)  inf  nan  snan  nan(0x5)  max  min  denorm-min  poison
  integer    42  -1  0xFF  true  poison
  aggregate  '<1, 2, nan, 4>'  '{1.5, 7}'  or one value for all lanes
  pointer    '[1, 2, 3]'  'i32[1, 2]'  '[8 x double]' (zeros)  null

exit status: 0 it returns, 1 it is undefined or traps, 2 bad input or usage, 3 not modelled or unfinished"""
_STATUS = {Termination.RETURNS: Exit.OK, Termination.UNFINISHED: Exit.UNDECIDED}
_HEADINGS = {
    Termination.UNDEFINED: ("undefined behaviour", "undefined behaviour under some choices"),
    Termination.TRAPS: ("trap", "trap under some choices"),
    Termination.UNFINISHED: ("stopped", "stopped"),
}
_BITS_LISTED = 8


def configure(parser: ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser._negative_number_matcher = re.compile(r"-(\.?\d|inf|[qs]?nan|max|min|denorm)", re.IGNORECASE)
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    # Unlike "*", "+" waits for the words that come after the options.
    parser.add_argument("values", metavar="ARG", nargs="+", default=[], help="one for each parameter").required = False
    parser.add_argument("--function", metavar="NAME", help="the function to run, if the module defines several")
    parser.add_argument(
        "--rounding", metavar="MODE", default="tonearest", help=f"at the start: {', '.join(MODE_NAMES)}"
    )
    parser.add_argument(
        "--target", metavar="NAME", help=f"give one processor's bits and flags: a triple, {', '.join(TARGETS)}"
    )
    parser.add_argument(
        "--denormals",
        metavar="OUT[,IN]",
        default="ieee",
        help="what a dynamic denormal mode is: ieee, preserve-sign, positive-zero",
    )
    parser.add_argument(
        "--trap",
        metavar="LIST",
        action="append",
        default=[],
        help=f"stop where these are raised: all, {', '.join(EXCEPTION_NAMES)}",
    )
    parser.add_argument("--trace", action="store_true", help="show each instruction as it is executed")
    parser.add_argument(
        "--steps",
        metavar="N",
        type=positive_integer,
        default=DEFAULT_STEPS,
        help=f"stop after so many instructions ({DEFAULT_STEPS:,})",
    )
    add_arguments_option(parser, "clang", "-O2 -ffp-model=strict")
    add_json_option(parser)
    add_rules_options(parser, ("nan", "constrained_nan", "value_flags", "input_flush", "langref"))


def execute(arguments: Namespace) -> int:
    module = read(arguments.file, [*SOURCE_LINES, *arguments.clang_args])
    show_step = _step_as_json if arguments.json else partial(_step_as_text, module.file)
    try:
        answer = run(
            module,
            *arguments.values,
            function=arguments.function,
            rounding=arguments.rounding,
            target=arguments.target,
            denormals=arguments.denormals,
            traps=",".join(arguments.trap),
            rules=rules_from(arguments),
            steps=arguments.steps,
            on_step=show_step if arguments.trace else None,
        )
    except UnsupportedError as error:
        report_error(InputError(f"{error.construct} is not modelled", error.span))
        return Exit.UNDECIDED
    if arguments.json:
        say_json(replace(answer, function=readable_name(answer.function)))
    else:
        say("\n".join(_lines(answer)))
    return _STATUS.get(answer.ending, Exit.FINDINGS)


def _step_as_json(step: NamedValue) -> None:
    say_json({"step": step})


def _is_in(file: str, given: str) -> bool:
    return file.removesuffix(" (as IR)") == given or os.path.realpath(file) == os.path.realpath(given)


def _step_as_text(given: str, step: NamedValue) -> None:
    texts = [each.text for each in step.lanes]
    value = f"<{', '.join(texts)}>" if len(texts) > 1 else "".join(texts)
    remark = ", ".join(filter(None, (value, f"raises {' and '.join(step.raises)}" if step.raises else "")))
    place = step.line if _is_in(step.file, given) else safe(f"{os.path.basename(step.file)}:{step.line}")
    say(f"{place:>5}  {safe(step.instruction)}" + (paint(f"  ; {safe(remark)}", "cyan") if remark else ""))


def _lane(lane: Possible) -> str:
    """The set, with its bits and classes where they are few."""
    details = []
    if lane.complete and len(lane.values) <= _BITS_LISTED:
        details = [
            " ".join(each.bits for each in lane.values if each.bits),
            " or ".join(dict.fromkeys(each.kind for each in lane.values if each.kind)),
        ]
    remark = ", ".join(filter(None, details))
    return safe(lane.text) + (paint(f"  ({remark})", "dim") if remark else "")


def _value(heading: str, value: NamedValue) -> Iterator[str]:
    if len(value.lanes) == 1:
        yield f"{heading} {_lane(value.lanes[0])}"
    else:
        yield heading
        yield from (f"  [{place}] {_lane(lane)}" for place, lane in enumerate(value.lanes))


def _interruption(each: Interruption, given: str) -> str:
    heading = paint(_HEADINGS[each.ending][not each.always], "bold red")
    place = safe(f"{'line ' if _is_in(each.file, given) else f'{each.file}:'}{each.line}: `{each.instruction}`")
    return f"{heading} at {place}{':' if each.ending is Termination.UNFINISHED else ''} {safe(each.reason)}"


def _lines(answer: Run) -> Iterator[str]:
    for each in answer.arguments:
        yield from _value(safe(f"{each.type} {each.name} ="), each)
    yield from (_interruption(each, answer.file) for each in answer.interruptions)
    if answer.result:
        yield from _value(f"{paint('returns', 'bold')} {safe(answer.result.type)}", answer.result)
    elif not answer.interruptions:
        yield paint("returns", "bold")
    for each in answer.memory:
        yield from _value(safe(f"{each.name} holds {each.type}"), each)
    if answer.ending is not Termination.UNDEFINED or answer.result:
        optional = [name for name in answer.may_raise if name not in answer.must_raise]
        if answer.must_raise or not optional:
            yield f"raises {', '.join(answer.must_raise) or 'nothing'}"
        if optional:
            yield f"may raise {', '.join(optional)}"
    if answer.rounding != ("tonearest",):
        yield f"rounding mode {' or '.join(answer.rounding)}"
    yield from (f"note: {safe(note)}" for note in answer.notes)
