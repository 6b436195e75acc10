"""The model keeps atomic operations, and the accesses around them, in their order. LLVM's memory model is freer."""

from llfp.ir.catalogue.atomics import MONOTONIC
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.state.records import ATOMIC, RETURN, Event
from llfp.semantics.state.values import Pointer
from llfp.terms.term import FALSE, TRUE


def _atomic_events(side: Behaviour) -> list[Event]:
    return [each for each in side.events if each.guarantees is not None]


def _order(side: Behaviour) -> list[object]:
    """The events, and where each of several atomic ones is."""
    is_alone = len(_atomic_events(side)) == 1
    return [
        (each.name, each.guard)
        if is_alone or not each.name.startswith(ATOMIC)
        else (each.name, each.guard, [lane.terms()[1:3] for lane in each.values[1:] if isinstance(lane, Pointer)])
        for each in side.events
    ]


def _plain_accesses(side: Behaviour) -> list[object]:
    """Those that another thread may see, each with how many atomic operations came before."""
    found: list[object] = []
    count = 0
    for place, each in enumerate(side.memory.accesses):
        if place in side.atomic_accesses:
            count += each.writes
        elif each.is_private is not TRUE:
            found.append((each.pointer.block, each.pointer.offset, each.size, each.writes, each.epoch, count))
    return found


def _stays_ordered(event: Event) -> bool:
    """Whether it is a write that no rule of the memory model lets a lone operation lose."""
    guarantees = event.guarantees or {}
    return MONOTONIC in guarantees and guarantees.get("a write") is TRUE and len(event.values) > 1


def atomic_doubt(sides: Sides) -> str | None:
    """Why the sides may differ in the model only, if they may."""
    source, target = sides.source, sides.target
    ours, theirs = _atomic_events(source), _atomic_events(target)
    if not (ours or theirs):
        return None
    if sides.world.restricted or any(each.shared_numbers for each in (source.memory, target.memory)):
        return "which atomic accesses another thread can see is not known"
    if len(ours) == 1 and not theirs and _stays_ordered(ours[0]) and _writes_plainly(sides, ours[0]):
        return None
    if _order(source) != _order(target):
        return "the memory model may let atomic operations be merged, dropped, added or reordered"
    if _plain_accesses(source) != _plain_accesses(target):
        return "the memory model may let an access move past an atomic operation"
    if len(ours) > 1 and [each.guarantees for each in ours] != [each.guarantees for each in theirs]:
        return "another atomic operation may make up for a weaker ordering"
    return None


def _writes_plainly(sides: Sides, event: Event) -> bool:
    """Whether the target has only traded the operation for plain accesses, as if there were one thread."""
    place = event.values[-1]
    assert isinstance(place, Pointer)
    stores = (each.pointer for each in sides.target.memory.accesses if each.writes and each.guard is not FALSE)
    is_alone = all(each is event or each.name == RETURN for each in sides.source.events)
    return is_alone and any(each.block is place.block and each.offset is place.offset for each in stores)
