"""The verdict on a pair with scalable vectors, from its instances at each `vscale` that the source allows."""

from collections.abc import Callable
from dataclasses import replace

from llfp.check.result import Result, Verdict
from llfp.errors import UnsupportedError
from llfp.ir.attributes import allows_vscale, vscale_range
from llfp.ir.model import Function
from llfp.ir.transform.scalable import at_vscale, uses_vscale
from llfp.semantics.state.values import VSCALE

Judge = Callable[[Function, Function], Result]

_LONGEST = 16  # that of SVE
_SAMPLES = 3


def vscales(source: Function) -> tuple[list[int], bool]:
    """The values that are worth checking, and whether they are all that the source allows."""
    least, most = vscale_range(source)
    if most is not None and (least == most or most <= _LONGEST):
        return [least << step for step in range((most // least).bit_length())], True
    return [each for step in range(_SAMPLES) if allows_vscale(source, each := least << step)], False


def _attempt(judge: Judge, source: Function, target: Function) -> Result:
    try:
        return judge(source, target)
    except UnsupportedError as error:
        reason = str(UnsupportedError(error.construct, error.span or source.span))
        return Result("", "", Verdict.UNSUPPORTED, reason, "none")


def _covers(source: Function, target: Function) -> bool:
    (least, most), (lowest, highest) = vscale_range(source), vscale_range(target)
    return lowest <= least and (highest is None or (most is not None and most <= highest))


def judge_at_each_length(source: Function, target: Function, judge: Judge) -> Result:
    """The semantics runs a scalable vector at one length, and proves only what holds lane by lane."""
    general = _attempt(judge, source, target)
    if not (uses_vscale(source) or uses_vscale(target)):
        return general
    if general.verdict.is_right and _covers(source, target):
        if not allows_vscale(source, 1):
            return general
        # What is undefined in a lane that the shortest vector lacks excuses nothing there.
        shortest = _attempt(judge, at_vscale(source, 1), at_vscale(target, 1))
        if shortest.verdict.is_right and not general.vacuous:
            return general
    if general.verdict is Verdict.INCORRECT and allows_vscale(source, VSCALE):
        return general
    (values, is_complete), results = vscales(source), []
    for vscale in values:
        result = _attempt(judge, at_vscale(source, vscale), at_vscale(target, vscale))
        results.append(replace(result, reason=f"{result.reason}, where vscale is {vscale}"))
        if result.verdict is Verdict.INCORRECT:
            return results[-1]
    if undecided := [each for each in results if not each.verdict.is_right]:
        return undecided[0]
    listed = ", ".join(map(str, values))
    if not is_complete:
        reason = f"it is right where vscale is {listed}; a `vscale_range` up to {_LONGEST} would let each be checked"
        return Result("", "", Verdict.UNKNOWN, reason, result.method)
    weakest = next((each for each in results if each.verdict is Verdict.ALLOWED), results[-1])
    return replace(weakest, reason=f"{weakest.reason.rpartition(', where')[0]}, where vscale is {listed}")
