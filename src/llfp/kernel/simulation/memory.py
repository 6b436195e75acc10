"""Memory between two cuts: the same unknown contents on both sides, and the writes that each has made since."""

from collections.abc import Callable, Iterator
from itertools import combinations

from llfp.ir.analysis.type_aliasing import are_apart
from llfp.ir.types import OtherType, Type
from llfp.kernel.simulation.decoding import LIFETIME_END, Decoded
from llfp.kernel.simulation.lanes import (
    Address,
    Bit,
    Expression,
    Lane,
    MayWrapError,
    Root,
    UnprovedError,
    any_value,
    unknowns_in,
)
from llfp.kernel.simulation.state import Access, Loaded, Location, Pair, Span, State
from llfp.solver.integer_smt import FULL, GUESS, HOPE
from llfp.solver.polynomials import (
    ZERO,
    Linear,
    Polynomial,
    Substitution,
    at_least,
    atom_of,
    flag,
    is_zero,
    reduced,
    remainder,
    unknown,
    unknowns_of,
    within,
    without_wrapping,
)
from llfp.terms.term import FALSE, TRUE, Term

Choose = Callable[[Bit, Lane, Lane], Lane]

_MOST_SEARCHED = 256  # accesses, for another spelling of an offset


class Aliasing:
    """Which accesses never overlap, given that both are defined."""

    def __init__(self, state: State) -> None:
        self._state = state

    def are_apart(self, a: Access, b: Access) -> bool:
        here, there = a.location, b.location
        one, other = here.root, there.root
        if one is other:
            distance = here.offset - there.offset
            if not distance.linear.items and abs(distance.constant) < one.modulus // 4:
                return not -here.size < distance.constant < there.size
        elif one.is_apart_from(other):
            return True
        if are_apart(a.made_by.kind, b.made_by.kind):
            return True
        if one.type != other.type:  # addresses in two spaces say nothing of each other
            return False
        distance = (one.address - other.address) + (here.offset - there.offset)
        if self._state.setting.wraps:
            if abs(distance.constant) >= one.modulus // 4:
                return False
            distance = centred(distance.linear.plus(0), one.modulus) + distance.constant
        return bool(distance.linear.items) and self._avoids(distance, 1 - here.size, there.size - 1)

    def _avoids(self, distance: Polynomial, low: int, high: int) -> bool:
        """Whether it is outside the interval. One query settles its neighbours too, where that can be done."""
        state, linear = self._state, distance.linear
        unit, factor = linear.in_lowest_terms()
        low, high = low - distance.constant, high - distance.constant
        base, (low, high) = unit.plus(0) * abs(factor), (low, high) if factor > 0 else (-high, -low)
        gaps = state.gaps.get(base, ())
        if any(start <= low and high <= end for start, end, is_gap in gaps if is_gap):
            return True
        if any(low <= start and end <= high for start, end, is_gap in gaps if not is_gap):
            return False
        facts, reach = state.path_facts, self._reach()
        # Nothing is known of an address that no fact compares, and most never are.
        is_asked = not state.looks_ahead and (facts.relates(unit) if linear.is_data else not _strides_wrap(base))
        tries = [(low, high)]
        tries += [
            (min(low, start), max(high, end)) for start, end in ((1, reach), (-reach, -1)) if (start > 0) == (high > 0)
        ]
        tries.append((min(low, -reach), max(high, reach)))
        for place, (start, end) in enumerate(tries):
            effort = GUESS if not linear.is_data else FULL if state.spans and not place else HOPE  # scopes promise it
            is_gap = is_asked and facts.is_proved_with(effort, ~within(base, start, end))
            state.gaps[base] = gaps = (*gaps, (start, end, is_gap))
            if not is_gap:
                return (start, end) != (low, high)
        return True

    def _reach(self) -> int:
        """Just less than the widest stretch that the target has accessed."""
        ends: dict[object, list[int]] = {}
        for root, offset, _, size in (each.location for each in self._state.target.accesses):
            ends.setdefault((root, offset.linear), []).extend((offset.constant, offset.constant + size))
        return max((max(each) - min(each) for each in ends.values()), default=2) - 1


def _strides_wrap(distance: Polynomial) -> bool:
    """Whether it is an unknown number of strides that may wrap, so that it may be anything."""
    plain = without_wrapping(distance)
    return plain is not distance and bool(plain.linear.items) and any(e.hard_atoms for e, _ in distance.linear.items)


def are_parallel(a: Access, b: Access) -> bool:
    """Whether the source makes them in different iterations of a loop that promises to keep them apart."""
    return bool(a.lap and b.lap and a.lap[0] is b.lap[0] and a.lap[1] != b.lap[1])


def are_lanes_independent(state: State, lane: Polynomial) -> bool:
    """Whether the target's lanes could run one after the other: no access overlaps a later one of a lower lane."""
    lower, apart = unknown(*lane.limits), state.copy()
    apart.facts.assume(at_least(lane - lower, 1))
    in_lower = Substitution({atom_of(lane): lower})
    for first, second in (each for each in combinations(state.target.accesses, 2) if each[0].writes or each[1].writes):
        root, offset, *_ = second.location
        if not (root.name or (state.iteration and state.iteration.is_over(root.address.linear.unknowns))):
            return False  # each lane may have an object of its own
        is_known = state.iteration and state.iteration.is_over(offset.linear.unknowns)
        offset = in_lower(offset) if is_known else unknown(-root.modulus, root.modulus, is_data=True)
        if not Aliasing(apart).are_apart(first, second._replace(location=second.location._replace(offset=offset))):
            return False
    return True


def as_in_target(state: State, root: Root, offset: Polynomial) -> Polynomial:
    """An offset of the source's, spelled as the target has it if only the solver can tell that they are equal."""
    if (key := (root, offset.linear)) not in state.spellings:
        firsts: dict[Linear, Polynomial] = {}
        latest = state.target.accesses[max(state.checked, len(state.target.accesses) - _MOST_SEARCHED) :]
        for each in (each.location for each in latest if each.location.root is root):
            firsts.setdefault(each.offset.linear, each.offset)
        facts = state.path_facts
        if offset.linear in firsts or not firsts:  # the place after a known one may still have another spelling
            alike = (e for e in firsts.values() if e is not offset and reduced(e - offset, root.modulus) is ZERO)
            return next((each for each in alike if facts.is_likely_proved(is_zero(each - offset))), offset)
        equal = (each for each in firsts.values() if facts.is_likely_proved(is_zero(each - offset)))
        if (found := next(equal, None)) is None:
            if not state.setting.wraps and reduced(offset, root.modulus).linear in (
                reduced(e, root.modulus).linear for e in firsts.values()
            ):
                raise MayWrapError("an offset of the target may wrap")
            found = offset
        state.spellings[key] = found - offset
    return offset + state.spellings[key]


def read(state: State, is_source: bool, access: Access, choose: Choose, is_data: bool = True) -> Lane:
    """A load that may see some writes is an unknown, which the other side's equals if it may see the same ones."""
    aliasing, location, facts = Aliasing(state), access.location, state.facts
    seen: list[Access] = []
    writes, first = state.side(is_source).writes, state.loads.get((location, ()))
    for write in reversed(writes):
        is_same = write.location == location
        if not is_same and ((is_source and are_parallel(access, write)) or aliasing.are_apart(access, write)):
            continue
        if (guard := facts.simplified(write.guard)) is not FALSE:
            seen.append(write)
        if is_same and guard is TRUE:
            break
    # A dead local reads as poison, so the source may as well see what was there before.
    marked = (at for at, under in state.loads if any(_is_marker(each) for each, _ in under))
    if is_source and any(_is_marker(each.location) for each in seen) and location not in marked:
        seen = [each for each in seen if each.made_by.name != LIFETIME_END]
    if first and all(_keeps(each, access, first.lane) for each in seen):
        return first.lane
    if is_source and not (seen or first) and access.guard is TRUE:
        _adopt_untagged(state, access)
    layers = []
    while seen and seen[0].location == location:
        layers.append((facts.simplified(seen[0].guard), seen.pop(0).lane))
    is_known = layers and layers[-1][0] is TRUE
    lane = layers.pop()[1] if is_known else _unknown(state, is_source, location, seen, is_data)
    for guard, above in reversed(layers):
        lane = choose(Bit(guard), above, lane)
    return lane


def _adopt_untagged(state: State, load: Access) -> None:
    """A merged store has no `!tbaa`. The target's load has not seen it either, if the source's keeps from its bytes."""
    for (at, under), loaded in state.loads.items():
        if under and at == load.location and not loaded.is_source:
            aliasing, made = Aliasing(state), (e for e in state.source.writes if e.guard is TRUE and e.is_real)
            apart = {e.location._replace(type=at.type) for e in made if aliasing.are_apart(load, e)}
            if all(each._replace(type=at.type) in apart for each, _ in under):
                state.loads[at, ()] = loaded._replace(written=())
                return


def _is_marker(location: Location) -> bool:
    return isinstance(location.type, OtherType)


def _keeps(write: Access, load: Access, held: Lane) -> bool:
    """Whether it stores what the place holds, and is aligned so as to hit all of it or none."""
    size = load.location.size
    return write.lane is held and size.bit_count() == 1 and min(write.made_by.align, load.made_by.align) >= size


def anything(state: State, type_: Type, is_data: bool = True) -> Lane:
    """A value from the rest of the program."""
    lane = any_value(state.setting.layout, type_, flag(), is_data)
    if isinstance(lane, Address):
        state.facts.assume(lane.root.lies_in_memory())
    return lane


def _unknown(state: State, is_source: bool, location: Location, seen: list[Access], is_data: bool) -> Lane:
    key = location, tuple((each.location, each.guard) for each in seen)
    found, written = state.loads.get(key), tuple(each.lane for each in seen)
    if found is None or (found.is_source == is_source and found.written != written):
        found = state.loads[key] = Loaded(anything(state, location.type, is_data), written, is_source)
        for write in seen if is_source else ():
            state.steering |= unknowns_in(write.lane) | unknowns_of(write.guard) | write.location.offset.linear.unknowns
            state.read_back |= {write.lane} if isinstance(write.lane, Expression) and write.lane.is_own else set()
    elif found.is_source != is_source:
        for write, other in zip(seen, found.written, strict=True):
            state.pairs.append(Pair(*((write.lane, other) if is_source else (other, write.lane)), write.guard))
    return found.lane


def _weaker(a: Decoded, b: Decoded) -> Decoded:
    """What two accesses both promise."""
    both = a._replace(align=min(a.align, b.align))
    return both if a.kind == b.kind else both._replace(tag=None, kind=())


def promises_as_much(access: Access, other: Access) -> bool:
    """As far as it keeps accesses apart."""
    ours, theirs = access.made_by, other.made_by
    return theirs.kind in ((), ours.kind) and ours.align >= min(theirs.align, other.location.size)


def last_values(state: State, writes: list[Access], choose: Choose) -> list[Access]:
    """The same effect on memory, with one write to each place as far as their order allows."""
    aliasing, kept = Aliasing(state), list[Access]()
    places: set[Location] = set()
    for write in writes:
        if (guard := state.facts.simplified(write.guard)) is FALSE:
            continue
        write = write._replace(guard=guard)
        if _is_marker(write.location):  # a store to a dead local is undefined, even if it is overwritten
            near = [at for at, each in enumerate(kept) if not aliasing.are_apart(write, each)]
            places -= {kept[at].location for at in near}
            if write.made_by.name == LIFETIME_END and near and kept[near[-1]].location == write.location:
                write = write._replace(guard=guard | kept.pop(near[-1]).guard)  # each arm may have its own
        elif write.location in places:
            at = max(place for place, each in enumerate(kept) if each.location == write.location)
            if guard is TRUE:
                write = write._replace(lap=write.lap if write.lap == kept[at].lap else None)
                del kept[at]
            elif kept[at].is_real and all(aliasing.are_apart(kept[at], each) for each in kept[at + 1 :]):
                earlier = kept.pop(at)
                lane, op = choose(Bit(guard), write.lane, earlier.lane), _weaker(write.made_by, earlier.made_by)
                lap = write.lap if write.lap == earlier.lap else None
                write = write._replace(guard=guard | earlier.guard, lane=lane, made_by=op, lap=lap)
        places.add(write.location)
        kept.append(write)
    return kept


def settle_writes(state: State, choose_ours: Choose, choose_theirs: Choose) -> None:
    """Pair the writes of the two sides, so that they leave the same memory if the paired values are equal.

    The source's list is then the target's, followed by those that the target has not made."""
    aliasing, source, target = Aliasing(state), state.source, state.target
    ours = last_values(state, source.writes[state.settled :], choose_ours)
    theirs = last_values(state, target.writes[state.settled :], choose_theirs)
    waiting: dict[Location, list[int]] = {}
    for place, each in enumerate(ours):
        waiting.setdefault(each.location, []).append(place)
    order = []
    for write in theirs:
        if not (waiting.get(write.location) and (original := ours[waiting[write.location][0]]).is_real):
            raise UnprovedError("the target makes a store that the source may not")
        if original.guard is not write.guard and not state.facts.holds(~(original.guard ^ write.guard)):
            raise UnprovedError("the sides may store under different conditions")
        order.append(waiting[write.location].pop(0))
        state.pairs.append(Pair(original.lane, write.lane, write.guard))
    left = sorted(place for each in waiting.values() for place in each)
    # The source may do without the end of a lifetime, and without a store that is dead by then.
    ends = {e.location.root: at for at, e in enumerate(ours) if e.made_by.name == LIFETIME_END and e.guard is TRUE}
    left = [e for e in left if e >= ends.get(ours[e].location.root, 0) or _is_marker(ours[e].location)]
    left = [each for each in left if ours[each].made_by.name != LIFETIME_END or each > max(order, default=-1)]
    for first, second in combinations(order + left, 2):
        a, b = ours[first], ours[second]
        if first > second and not (are_parallel(a, b) or aliasing.are_apart(a, b)):
            raise UnprovedError("the target reorders stores that may overlap")
    state.settled = len(target.writes)
    source.writes = target.writes + [ours[each] for each in left]


def changes(state: State, start: int) -> list[Access]:
    """The source's writes from this one on, but for those that put back what was there or end a lifetime."""
    aliasing, writes = Aliasing(state), state.source.writes

    def is_idle(place: int, write: Access) -> bool:
        loaded = state.loads.get((write.location, ()))
        if not (loaded and loaded.lane is write.lane):
            return write.made_by.name == LIFETIME_END
        return all(aliasing.are_apart(write, each) for each in writes[:place])

    return [each for place, each in enumerate(writes[start:], start) if not is_idle(place, each)]


def by_location(accesses: list[Access]) -> dict[Location, list[Access]]:
    found: dict[Location, list[Access]] = {}
    for each in accesses:
        found.setdefault(each.location, []).append(each)
    return found


def uncovered(state: State) -> Iterator[Access]:
    """The target's accesses where the source may not make one that promises as much."""
    ours, facts = by_location(state.source.accesses + state.cells), state.facts
    for access in state.target.accesses[state.checked :]:
        guard, tag = FALSE, access.made_by.tag
        for each in ours.get(access.location, ()):
            is_implied = tag is None or (each.made_by.tag is not None and each.made_by.tag.implies(tag))
            is_implied &= not access.lap or each.lap is not None
            guard |= each.guard if is_implied and each.writes >= access.writes else FALSE
        if not (guard is TRUE or guard is access.guard or facts.holds(~access.guard | guard)):
            yield access


def uses_spoiled_value(state: State) -> bool:
    """Whether the source may read a place without a promise that the target's load of it has made."""
    ours = by_location([each for each in state.source.accesses if not each.writes])
    for access in (*state.cells, *state.target.accesses):
        if (tag := access.made_by.tag) and not access.writes and (reads := ours.get(access.location)):
            alike = [each for each in reads if each.made_by.tag and each.made_by.tag.implies(tag)]
            if len(alike) < len(reads) and not any(each.guard is TRUE for each in alike):
                return True
    return False


def centred(value: Polynomial, modulus: int) -> Polynomial:
    """What is congruent to it, and nearest to zero."""
    return remainder(value + modulus // 2, modulus) - modulus // 2


def overlap(state: State, a: Span, b: Span) -> Term:
    if a.root.type != b.root.type or (state.setting.wraps and max(a.size, b.size) >= a.root.modulus // 4):
        return TRUE
    distance = (a.root.address + a.offset) - (b.root.address + b.offset)
    return within(centred(distance, a.root.modulus) if state.setting.wraps else distance, 1 - a.size, b.size - 1)
