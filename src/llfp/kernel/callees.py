"""Comparing a function without running those that it calls, each of which is compared by itself.

If a callee's target refines its source, the source may call the target's callee in place of its own. Both sides then
call one function, whose body need not be known.
"""

from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.catalogue.effects import INACCESSIBLE_ACCESSES, Effect, ruled_out
from llfp.ir.model import Function
from llfp.ir.types import FloatType
from llfp.semantics.float.floating import MASK_SWITCHES
from llfp.semantics.rules import Rules
from llfp.semantics.state.values import has_several_encodings, lane_types

FITTED = "'fitted"
"""Ends the name by which a flat source and its target call a callee that has been fitted to its calls."""
_MOST_CALLEES = 300
_OF_USES = frozenset({"captures", "readnone", "readonly", "writeonly", "nofree", "returned", "initializes"})
"""Only what a function does with a parameter can break these, so they hold by induction over the depth of calls."""


def defined_callees(function: Function) -> list[str]:
    names = (each.callee_name for each in function.instructions())
    return [name for name in names if name and function.module.defines(name)]


def _type(function: Function) -> object:
    return function.return_type, function.variadic, [each.type for each in function.parameters]


def may_recurse(function: Function) -> bool:
    reached = list(dict.fromkeys(defined_callees(function)))
    for name in reached:
        if name == function.name or len(reached) > _MOST_CALLEES:
            return True
        reached += set(defined_callees(function.module.functions[name])).difference(reached)
    return False


def asks_more_of_callers(source: Function, target: Function) -> bool:
    pairs = zip(source.parameters, target.parameters, strict=False)
    return any(
        name not in _OF_USES for old, new in pairs for name, _ in new.attributes.items() - old.attributes.items()
    )


def _is_like_unknown(callee: Function, caller: Function) -> bool:
    """Whether it does no more than an unknown function may. That one uses the environment only as its attributes say,
    and takes and gives only canonical numbers."""
    is_strict = "strictfp" in callee.attributes or "strictfp" in caller.attributes
    if is_strict and ruled_out(callee.attributes) & INACCESSIBLE_ACCESSES:
        return False
    types = (callee.return_type, *(each.type for each in callee.parameters))
    lanes = (lane for each in types for lane in lane_types(each))
    return not any(isinstance(each, FloatType) and has_several_encodings(each.format) for each in lanes)


def shared_callees(source: Function, target: Function, rules: Rules) -> dict[str, Function]:
    """The target's definitions of the functions that both sides call, and that have kept their types."""
    if not (names := set(defined_callees(source)) & set(defined_callees(target)) - {source.name, target.name}):
        return {}
    if rules.nan_bits != "compare" or any(each.callee_name in MASK_SWITCHES for each in reached_instructions(source)):
        return {}  # more of a callee's behaviour may then show than its own proof is about
    if declared_denormal_modes(source.attributes) != declared_denormal_modes(target.attributes):
        return {}  # a callee may inherit them
    gained = ruled_out(target.attributes) - ruled_out(source.attributes)
    gains_progress = "mustprogress" in target.attributes.keys() - source.attributes
    claims_an_end = gains_progress or "speculatable" in target.attributes or Effect.NEVER_RETURNS in gained
    if (claims_an_end or Effect.RECURSES in gained or asks_more_of_callers(source, target)) and may_recurse(target):
        return {}  # each function of a cycle would take it from the next
    pairs = ((name, source.module.functions[name], target.module.functions[name]) for name in sorted(names))
    return {
        name: theirs
        for name, ours, theirs in pairs
        if _type(ours) == _type(theirs) and _is_like_unknown(theirs, source)
    }
