"""The attribute `"llfp-assume"`, which states a condition on a function's arguments."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from llfp import ir
from llfp.check.folds import ASSUMES
from llfp.check.folds.language import read_condition
from llfp.check.folds.lowering import Lowering
from llfp.check.result import Result, unsupported
from llfp.errors import InputError, UnsupportedError
from llfp.ir.model import Function
from llfp.ir.names import unescape
from llfp.kernel.options import Options


class Assuming(NamedTuple):
    function: Function
    """A copy that starts with `lines`."""
    lines: tuple[str, ...] = ()
    """The condition as IR."""
    prefix: str = ""
    """Of the names that they define."""


def stated_condition(function: Function) -> str:
    return unescape(function.attributes.get(ASSUMES, "")).decode(errors="replace")


def with_body(function: Function, lines: Sequence[str]) -> Function:
    """A function with the same parameters that only runs these instructions."""
    parameters = ", ".join(f"{each.type} %{each.name}" for each in function.parameters)
    has_named_types = any("%" in str(each.type) for each in function.parameters)
    named = re.findall(r"(?m)^%.* = type .*", function.module.text) if has_named_types else []
    body = "\n".join([*named, f"define void @condition({parameters}) {{", '"the condition":', *lines, "ret void", "}"])
    return ir.parse(body, function.module.file).functions["condition"]


def assuming(function: Function, condition: str) -> Assuming:
    """The function, undefined unless the condition holds and no argument that it names is undef or poison."""
    lowering = Lowering(function)
    try:
        holds = lowering.holds(read_condition(condition))
    except InputError as error:
        raise InputError(f"in {ASSUMES}: {error.message}", function.span._replace(column=0)) from None
    except UnsupportedError as error:
        raise UnsupportedError(error.construct, function.span) from None
    lines = [*lowering.lines, *([] if holds.text == "true" else [lowering.assumption(holds.text)])]
    copy, added = _without_condition(function), with_body(function, lines).blocks[0].instructions[:-1]
    for instruction in added:
        instruction.span = function.span
    copy.blocks[0].instructions[:0] = added
    unmarked = [each for each in copy.parameters if each.name in lowering.named and "noundef" not in each.attributes]
    for each in unmarked:
        each.attributes["noundef"] = ""
    bundles = ", ".join(f'"noundef"({each.type} %{each.name})' for each in unmarked)
    marks = [lowering.assumption("true", f" [ {bundles} ]")] if bundles else []
    return Assuming(copy, (*marks, *lines), lowering.prefix)


def _without_condition(function: Function) -> Function:
    copy = ir.copy_function(function)
    copy.attributes.pop(ASSUMES, None)
    return copy


def with_conditions(source: Function, target: Function) -> tuple[Assuming, Assuming]:
    """Each side with its stated condition as instructions. A target that only repeats the source's needs none."""
    ours = assuming(source, stated_condition(source)) if ASSUMES in source.attributes else Assuming(source)
    if ASSUMES not in target.attributes:
        return ours, Assuming(target)
    a, b = ((each.attributes.get(ASSUMES), [one.name for one in each.parameters]) for each in (source, target))
    return ours, Assuming(_without_condition(target)) if a == b else assuming(target, stated_condition(target))


def without_induction(options: Options, target: Function) -> Options:
    """A compilation's call of itself is right by induction, but it need not meet the condition of the first call."""
    calls_itself = any(each.callee_name == target.name for each in target.instructions())
    return replace(options, compiled=False) if calls_itself else options


def under_conditions(source: Function, target: Function, decide: Callable[[Function, Function], Result]) -> Result:
    try:
        ours, theirs = with_conditions(source, target)
    except UnsupportedError as error:
        return unsupported(error, source)
    return _without_condition_steps(decide(ours.function, theirs.function), ours)


def _without_condition_steps(result: Result, source: Assuming) -> Result:
    """A counterexample meets the source's condition, so the steps that test it say nothing."""
    if not (source.prefix and (example := result.counterexample)):
        return result
    mark = f"%{source.prefix}"
    hidden = len(list(takewhile(lambda step: mark in step.name + step.instruction, example.source.steps)))
    ours, theirs = example.parts_at
    trace = replace(example.source, steps=example.source.steps[hidden:])
    parts_at = ours and max(0, ours - hidden), theirs
    return replace(result, counterexample=replace(example, source=trace, parts_at=parts_at))
