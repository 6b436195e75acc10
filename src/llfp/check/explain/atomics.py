"""The model keeps atomic operations, and the accesses around them, in their order. LLVM's memory model is freer."""

from itertools import combinations

from llfp.check.explain.assumed import Doubt
from llfp.ir.address_spaces import has_segments
from llfp.ir.analysis.lowering import Lowering
from llfp.ir.catalogue.atomics import MONOTONIC, SEQ_CST, SHARED_SPACE, may_be_atomic
from llfp.ir.types import PointerType
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.state.records import ATOMIC, ATOMIC_READ, RETURN, Event
from llfp.semantics.state.values import Pointer
from llfp.terms.bits import any_
from llfp.terms.term import FALSE, TRUE, Term


def _atomic_events(side: Behaviour) -> list[Event]:
    return [each for each in side.events if each.guarantees is not None]


def _order(side: Behaviour) -> list[object]:
    """The events, and where each of several atomic ones is."""
    is_alone = len(_atomic_events(side)) == 1
    return [
        (each.name, each.guard)
        if is_alone or not each.name.startswith(ATOMIC)
        else (each.name, each.guard, [lane.terms()[1:3] for lane in each.values[1:] if isinstance(lane, Pointer)])
        for each in side.events[:-1]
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


def _changes_nothing(event: Event) -> bool:
    """Whether it is an integer update that leaves what it finds."""
    left = event.values[0].terms()[1] if event.values else FALSE
    return left.op == "apply" and left.data.name.startswith(ATOMIC_READ)


def _has_other_convention(sides: Sides, ours: Event, theirs: Event) -> bool:
    """Whether the target lacks only the fence that makes an access sequentially consistent, by one convention."""
    lacking = (ours.guarantees or {}).keys() - (theirs.guarantees or {}).keys()
    return Lowering.FENCES in sides.world.lowered and lacking == {SEQ_CST}


def _has_few_rivals(source: Behaviour, event: Event) -> bool:
    """Whether a promise, or a GPU's shared memory, rules out threads that the operation would be in order with."""
    assert event.instruction
    is_in_group = any(each.type == PointerType(SHARED_SPACE) for each in event.instruction.operands)
    if "invariant.load" in event.instruction.metadata or (
        is_in_group and has_segments(source.world.source.module.triple)
    ):
        return True
    return any("nosync" in each.attributes for each in source.trace.functions_run)


def _difference_in_form(sides: Sides, ours: list[Event], theirs: list[Event]) -> str | None:
    source, target = sides.source, sides.target
    if sides.world.restricted or source.memory.shared_numbers or target.memory.shared_numbers:
        return "which atomic accesses another thread can see is not known"
    if len(ours) == 1 and not theirs and _stays_ordered(ours[0]) and _writes_plainly(sides, ours[0]):
        return None
    if _order(source) != _order(target):
        return "the memory model may let atomic operations be merged, dropped, added or reordered"
    if _plain_accesses(source) != _plain_accesses(target):
        return "the memory model may let an access move past an atomic operation"
    if [each.guarantees for each in ours] != [each.guarantees for each in theirs]:
        if len(ours) > 1:
            return "another atomic operation may make up for a weaker ordering"
        if _changes_nothing(ours[0]) and (theirs[0].guarantees or {}).get("a write") is FALSE:
            return "the processor may let an update that changes nothing become a load"
        if _has_few_rivals(source, ours[0]):
            return "there may be no thread that needs the source's ordering or scope"
    if _has_other_convention(sides, ours[0], theirs[0]):
        return "the processor may need fewer fences for `seq_cst`"
    return None


def _meets_itself(side: Behaviour) -> Term:
    """That an atomic access overlaps another of the function, from which its value may be known."""
    made = [
        (place in side.atomic_accesses, each)
        for place, each in enumerate(side.memory.accesses)
        # The first guess of a retry loop stands for no access.
        if place not in side.atomic_accesses or each.writes or (each.instruction and may_be_atomic(each.instruction))
    ]
    return any_(
        a.guard & b.guard & a.overlaps(b)
        for (is_atomic, a), (is_too, b) in combinations(made, 2)
        if (is_atomic or is_too) and a.step != b.step
    )


def atomic_doubts(sides: Sides) -> list[Doubt]:
    """Where the sides may differ in the model only."""
    ours, theirs = _atomic_events(sides.source), _atomic_events(sides.target)
    if not (ours or theirs):
        return []
    if reason := _difference_in_form(sides, ours, theirs):
        return [Doubt(TRUE, reason)]
    return [
        Doubt(_meets_itself(sides.source), "only where another thread writes between two accesses of one place"),
        Doubt(TRUE, "another thread may not be able to read that memory", "memory before the return"),
    ]


def _writes_plainly(sides: Sides, event: Event) -> bool:
    """Whether the target has only traded the operation for plain accesses, as if there were one thread."""
    place = event.values[-1]
    assert isinstance(place, Pointer)
    stores = (each.pointer for each in sides.target.memory.accesses if each.writes and each.guard is not FALSE)
    is_alone = all(each is event or each.name == RETURN for each in sides.source.events)
    return is_alone and any(each.block is place.block and each.offset is place.offset for each in stores)
