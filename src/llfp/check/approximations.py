"""Where the semantics of memory and calls is approximate, so that a proof or a counterexample would not count."""

from llfp.check.prover.ladder import Ladder, UndecidedError
from llfp.check.sides import Sides
from llfp.semantics.behaviours import WRITES, ruled_out_at
from llfp.semantics.machine import Machine
from llfp.terms.term import FALSE, TRUE, Term

_SECONDS = 1.0


def _can_happen(condition: Term, sides: Sides) -> bool:
    try:
        return condition is not FALSE and Ladder.within(_SECONDS).satisfy(condition & ~sides.excuse) is not None
    except UndecidedError:
        return True


def unchecked_promises(sides: Sides) -> list[str]:
    """The promises that the target may break, and the source does not make. One that both make is about behaviour
    that the rest of the program sees, so the target keeps it by refining the source."""
    unsure: dict[str, Term] = {}
    for each in sides.target.breaches:
        if not each.is_sure and (inherited := sides.source.promised.get(each.promise, FALSE)) is not TRUE:
            unsure[each.reason] = unsure.get(each.reason, FALSE) | (each.condition & ~inherited)
    return [f"the target {reason}" for reason, condition in unsure.items() if _can_happen(condition, sides)]


def _only_writes(side: Machine) -> bool:
    """Whether it makes a call that shows by nothing but the memory that it writes."""
    needed = {"unwinds", "never returns"} | {each for each in WRITES if not each.endswith(("argmem", "other"))}
    for call in side.calls:
        assert call.instruction.call
        if call.events and ruled_out_at(call.instruction.call, call.callee) >= needed - {"writes errnomem"}:
            return True
    return False


def unobservable_differences(sides: Sides) -> list[str]:
    """Why the events may differ where no program could tell."""
    source, target = sides.source, sides.target
    ours, theirs = (
        [(each.name, *(lane.terms()[1] for lane in each.values)) for each in side.events[:-1]]
        for side in (source, target)
    )
    is_alone = len(ours) + len(theirs) == 1 and not any(each.writes for each in source.memory.accesses)
    is_moved = len(ours) != len(theirs) or (ours != theirs and set(ours) == set(theirs))
    if is_moved and not is_alone and (_only_writes(source) or _only_writes(target)):
        return ["a call that only writes memory may be dead, or commute with another"]
    return []
