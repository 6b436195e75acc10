"""Flag inference: which flags would repair a wrong pair, and which a right one does not need."""

from collections.abc import Callable, Collection, Iterator
from itertools import combinations

from llfp.ir import copy_function
from llfp.ir.model import Function
from llfp.ir.spelling import label_of
from llfp.semantics.function_flags import can_carry_flags

IsRight = Callable[[Function, Function], bool]
"""Whether a pair is proved correct or allowed. It raises `TimeoutError` when the time for advice is up."""

_VALUE_FLAGS = ("nnan", "nsz", "ninf")
_FLAGS = (*_VALUE_FLAGS, "contract", "arcp", "reassoc", "afn")

_Site = tuple[int, str]
"""The place of an instruction in its function, and one of its flags."""


def _with(function: Function, flags: Collection[str]) -> Function:
    copy = copy_function(function)
    for instruction in filter(can_carry_flags, copy.instructions()):
        instruction.flags = instruction.flags.union(flags)
    return copy


def _sites(function: Function, flags: Collection[str]) -> list[_Site]:
    return [(place, flag) for place, each in enumerate(function.instructions()) for flag in flags if flag in each.flags]


def _without(function: Function, sites: Collection[_Site]) -> Function:
    copy = copy_function(function)
    instructions = list(copy.instructions())
    for place, flag in sites:
        instructions[place].flags -= {flag}
    return copy


def _spelled(function: Function, sites: Collection[_Site]) -> str:
    parts = []
    for place, each in enumerate(function.instructions()):
        if flags := [flag for at, flag in sites if at == place]:
            parts.append(f"`{' '.join(flags)}` on {label_of(each)}")
    return ", ".join(parts)


def _smallest_addition(source: Function, target: Function, is_right: IsRight) -> tuple[str, ...] | None:
    carriers = list(filter(can_carry_flags, source.instructions()))
    missing = [flag for flag in _FLAGS if any(flag not in each.flags for each in carriers)]
    if not missing or not is_right(_with(source, missing), target):
        return None
    if is_right(_with(source, missing[:1]), target):  # `nnan` alone is by far the commonest answer
        return (missing[0],)
    # Adding flags never makes a right pair wrong. So if all the others together do not suffice, a flag is needed.
    needed = [flag for flag in missing if not is_right(_with(source, set(missing) - {flag}), target)]
    optional = [flag for flag in missing if flag not in needed]
    sets = ((*needed, *extra) for size in range(len(optional) + 1) for extra in combinations(optional, size))
    return next((each for each in sets if each and is_right(_with(source, each), target)), tuple(missing))


def repairs(source: Function, target: Function, is_right: IsRight) -> Iterator[str]:
    """Notes on how a wrong pair would become right."""
    dropped = _sites(target, _VALUE_FLAGS)
    if dropped and is_right(source, _without(target, dropped)):
        for site in list(dropped):
            if (fewer := [each for each in dropped if each != site]) and is_right(source, _without(target, fewer)):
                dropped = fewer
        yield f"it would be right without {_spelled(target, dropped)} in the target"
    if added := _smallest_addition(source, target, is_right):
        yield f"it would be right with `{' '.join(added)}` on the source's floating-point instructions"


def unneeded_flags(source: Function, target: Function, is_right: IsRight) -> Iterator[str]:
    """A note on flags that a right pair's source can lose all together.

    The target usually inherits its flags, so a kind of flag that the source loses everywhere goes there too.
    """
    spare: list[_Site] = []
    inherited: list[_Site] = []
    for flag in reversed(_FLAGS):
        ours, theirs = _sites(source, [flag]), _sites(target, [flag])
        if ours and is_right(_without(source, spare + ours), _without(target, inherited + theirs)):
            spare, inherited = spare + ours, inherited + theirs
            continue
        for site in ours if len(ours) > 1 else ():
            if is_right(_without(source, [*spare, site]), _without(target, inherited)):
                spare.append(site)
    if spare:
        also = f", if the target drops {_spelled(target, inherited)}" if inherited else ""
        yield f"it does not need {_spelled(source, spare)} in the source{also}"
    elif _sites(source, _FLAGS):
        yield "no flag of the source could be shown unneeded"
