"""What a target may not take from the body of a callee, and what it must take over along with that body."""

from collections import Counter
from collections.abc import Iterator

from llfp.ir.attributes import stack_probe_size
from llfp.ir.catalogue import attributes
from llfp.ir.catalogue.effects import INACCESSIBLE_ACCESSES, OTHER_ACCESSES, Effect, ruled_out, ruled_out_at
from llfp.ir.catalogue.headers import EXACT_LINKAGES
from llfp.ir.catalogue.treatment import Treatment
from llfp.ir.demangling import display_name
from llfp.ir.model import Function
from llfp.kernel.callees import shared_callees
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour

_TAKEN_FROM_CALLEES = OTHER_ACCESSES | INACCESSIBLE_ACCESSES | {Effect.UNWINDS, Effect.NEVER_RETURNS}


def _calls_run(side: Behaviour) -> Counter[tuple[str, str]]:
    """How many call instructions have run a body, by their caller and callee. The function under check has no name."""
    sites = {each.instruction: each for each in side.trace.calls if each.steps}
    return Counter(
        ("" if each.function is side.trace.function else each.function.name, each.callee.name)
        for each in sites.values()
        if each.callee
    )


def lost_attributes(callee: Function, caller: Function) -> Iterator[str]:
    """Those that bind the callee's code, and would no longer within the caller."""
    for name in callee.attributes.keys() - caller.attributes.keys() - attributes.NOT_INHERITED:
        if attributes.FUNCTION[name] in (Treatment.RESTRICTION, Treatment.MATCH):
            yield name
    if (name := '"stack-probe-size"') in callee.attributes:
        needed, given = stack_probe_size(callee), stack_probe_size(caller)
        if needed is None or given is None or given > needed:
            yield name


def lost_by_inlining(sides: Sides) -> Iterator[str]:
    if not (gone := _calls_run(sides.source)):
        return
    kept = {each.name: each for each in sides.target.trace.functions_run}
    for caller, name in gone - _calls_run(sides.target):
        callee = sides.goal.source.module.functions[name]
        for each in sorted(lost_attributes(callee, kept.get(caller, sides.goal.target))):
            yield f"may inline {display_name(name)}, whose `{each}` its caller lacks"


def taken_from_one_copy(sides: Sides) -> Iterator[str]:
    """The linker may choose another copy of an ODR callee, so a call that stays tells nothing of the body."""
    goal = sides.goal
    calls = [
        (each.instruction, each.callee)
        for each in sides.target.trace.calls
        if each.steps and each.callee and each.callee.linkage not in EXACT_LINKAGES
    ]
    if not calls:
        return
    gained = ruled_out(goal.target.attributes) - ruled_out(goal.source.attributes) & _TAKEN_FROM_CALLEES
    gained -= {Effect.NEVER_RETURNS} if "mustprogress" in goal.source.attributes else set()
    # Where it can be, such a callee is taken for an unknown function instead of being run.
    is_exact = not (sides.is_rewritten or (goal.ideal_libm and sides.uses_libm))
    shared = shared_callees(goal.source, goal.target, goal.options.rules) if is_exact else {}
    inlined = {name for _, name in _calls_run(sides.source) - _calls_run(sides.target)}
    for instruction, callee in dict(calls).items():
        assert instruction.call
        is_opaque = callee.name in shared and inlined.isdisjoint(shared)
        if is_opaque or gained - ruled_out_at(instruction.call, callee):
            yield f"relies on the body of {display_name(callee.name)}, of which another definition may be linked"
