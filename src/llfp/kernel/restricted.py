"""`noalias` across loops and unknown calls, whose accesses are not listed and so clash with none.

The target keeps the source's promise if each of its accesses is based on the parameter just where the source's is.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, product

from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.state.blocks import arms, is_constant, same_block
from llfp.semantics.state.frames import Frame, PointerParameter
from llfp.semantics.state.history import Access, Write
from llfp.semantics.state.values import Pointer
from llfp.semantics.state.world import LOCAL_BLOCKS
from llfp.terms.bits import add, any_, eq, ult
from llfp.terms.term import FALSE, TRUE, Term, constant


def _accesses(side: Behaviour, frame: Frame, parameter: PointerParameter) -> Iterator[tuple[Access, Term]]:
    """Those of one call, apart from its own locals, each with whether it is based on the parameter.

    A pointer that is passed to an unknown callee counts as a write."""
    first = frame.first_access
    ends = (each.accesses.stop for each in side.trace.calls if each.callee is frame.function and first in each.accesses)
    lent = (
        Access(call.path, lane, constant(lane.offset.sort, 1), writes=True)
        for call in side.trace.calls
        if not (call.is_known or call.steps)
        for lane in chain(*call.arguments)
        if isinstance(lane, Pointer)
    )
    for each in chain(side.memory.accesses[first : next(ends, first) if frame.name else None], lent):
        is_based = side.memory.is_based_on(each.pointer, parameter)
        if is_based is not FALSE or frame.allocates(each.pointer.block) is not TRUE:
            block = side.memory.renumbered(each.pointer.block, to_shared=True)
            yield each._replace(pointer=replace(each.pointer, block=block)), is_based


def _handed_out(side: Behaviour, frame: Frame, parameter: PointerParameter) -> list[tuple[Term, ...]]:
    """The pointers that unknown code is passed, or may find in memory: when, where to, and whether each is based."""
    memory = side.memory
    calls = (each for each in side.trace.calls if not (each.is_known or each.steps))
    lanes = [(call.path, lane) for call in calls for lane in chain(*call.arguments)]
    for entry in (each for each in memory.history[frame.first_write :] if isinstance(each, Write)):
        is_private = (block := entry.pointer.block.value or 0) >= LOCAL_BLOCKS
        if not is_private or block in memory.shared_numbers:
            lanes.append((entry.guard, entry.lane))
    return [
        (when, memory.renumbered(lane.block, to_shared=True), lane.offset, memory.is_based_on(lane, parameter))
        for when, lane in lanes
        if isinstance(lane, Pointer)
    ]


def _exchanged(ours: list[tuple[Term, ...]], theirs: list[tuple[Term, ...]]) -> Iterator[Term]:
    """Where the sides hand out equal pointers, of which only one is based on the parameter."""
    for (a, block, offset, is_based), (b, other, at, was_based) in product(theirs, ours) if ours != theirs else ():
        if is_based is not was_based and not set(arms(block)).isdisjoint(arms(other)):
            yield a & b & same_block(block, other) & eq(offset, at) & (is_based ^ was_based)


def _place(access: Access, is_based: Term) -> tuple[Term, ...]:
    return access.guard, access.pointer.block, access.pointer.offset, access.size, is_based


def changed_bases(sides: Sides) -> Iterator[Term]:
    """Where an access differs so from the source's. With loops, a new one that may clash counts too."""
    unseen, calls = {each.promise for each in sides.target.breaches}, defaultdict(list)
    for frame, parameter in sides.source.trace.restricted:
        calls[frame.key, parameter.number].append((frame, parameter))
    for frame, parameter in sides.target.trace.restricted:
        alike = calls[frame.key, parameter.number]
        call = alike.pop(0) if alike else None
        if (frame.key, parameter.number, "noalias") not in unseen:
            continue
        if call:
            yield from _exchanged(_handed_out(sides.source, *call), _handed_out(sides.target, frame, parameter))
        ours = list(_accesses(sides.source, *call)) if call else []
        places = {_place(*each) for each in ours}
        theirs = list(_accesses(sides.target, frame, parameter))
        written = {each.pointer.block for each, is_based in theirs if each.writes and is_based is not FALSE}
        for access, is_based in theirs:
            if _place(access, is_based) in places:
                continue
            distance, block = sides.world.input("byte of an access", access.size.sort, "offset"), access.pointer.block
            at, is_kept, is_changed = add(access.pointer.offset, distance), FALSE, FALSE if call else TRUE
            for other, was_based in ours:
                covers = other.guard & same_block(block, other.pointer.block) & other.covers(at)
                is_kept |= covers & eq(is_based, was_based)
                is_changed |= covers if other.pointer.block is block else FALSE
            may_clash = any_([is_based, *(same_block(block, each) & ~is_constant(block) for each in written)])
            is_new = may_clash if sides.induction.target else FALSE
            yield access.guard & ult(distance, access.size) & ~is_kept & (is_changed | is_new)
