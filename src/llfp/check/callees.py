"""Comparing a function without running those that it calls, each of which is compared by itself.

If a callee's target refines its source, the source may call the target's callee in place of its own. Both sides then
call one function, whose body need not be known.
"""

from llfp.ir.model import Function
from llfp.semantics.behaviours import ruled_out
from llfp.semantics.environment import declared_denormal_modes

_QUICK = 300  # instructions


def _defined_callees(function: Function) -> list[str]:
    names = (each.callee_name for each in function.instructions())
    return [name for name in names if name and function.module.defines(name)]


def _type(function: Function) -> object:
    return function.return_type, function.variadic, [each.type for each in function.parameters]


def _may_recurse(function: Function) -> bool:
    reached = list(dict.fromkeys(_defined_callees(function)))
    for name in reached:
        if name == function.name or len(reached) > _QUICK:
            return True
        reached += set(_defined_callees(function.module.functions[name])).difference(reached)
    return False


def shared_callees(source: Function, target: Function) -> dict[str, Function]:
    """The target's definitions of the functions that both sides call, and that have kept their types."""
    if declared_denormal_modes(source.attributes) != declared_denormal_modes(target.attributes):
        return {}  # a callee may inherit them
    gained = ruled_out(target.attributes) - ruled_out(source.attributes)
    if gained & {"never returns", "recurses"} and _may_recurse(target):
        return {}  # each function of a cycle would take it from the next
    names = set(_defined_callees(source)) & set(_defined_callees(target)) - {source.name, target.name}
    pairs = ((source.module.functions[name], target.module.functions[name]) for name in sorted(names))
    return {theirs.name: theirs for ours, theirs in pairs if _type(ours) == _type(theirs)}


def are_quick_to_run(function: Function) -> bool:
    """Whether the function stays small when all its calls are run."""
    pending, size = _defined_callees(function), 0
    while pending and size <= _QUICK:
        callee = function.module.functions[pending.pop()]
        size += sum(len(block.instructions) for block in callee.blocks)
        pending += _defined_callees(callee)
    return size <= _QUICK
