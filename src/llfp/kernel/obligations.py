"""What the target owes the source: the same events in the same order, each showing what the source could show."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import NamedTuple

from llfp.ieee.formats import X87
from llfp.ieee.targets import EXCEPTION_NAMES
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.memory.contents import type_of
from llfp.semantics.state.blocks import map_blocks, moved, same_block
from llfp.semantics.state.environment import DENORMAL_NAMES, Environment
from llfp.semantics.state.history import Access, Entry, Fill, Overwrite, Write
from llfp.semantics.state.records import EVERY_SCOPE, SCOPE, Breach, Event, Undefined
from llfp.semantics.state.values import Float, Int, Lane, Lanes, Pointer, depends_on_undef, has_several_encodings
from llfp.semantics.state.world import BLOCK_WIDTH, ERRNO_BLOCK
from llfp.solver.instantiation import Wish
from llfp.terms.bits import add, all_, any_, conjuncts, eq, equals, extract, implies, plus, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

_ANY_BYTE = Int(constant(8, 0))
_WIDEST = 64  # bytes of a store that are looked at one by one
Prover = Callable[[Term, Term], bool]
"""Whether a claim is proved wherever a condition holds."""


class Obligation(NamedTuple):
    kind: str
    """Is "defined", "event", "value", "memory", "errno", "mode", "invariant", "promise", "race", "ordering", or a flag
    or trap "lost" or "added"."""
    applies: Term
    met: Term
    events: tuple[Event, Event | None] | None = None
    lanes: tuple[Lane, Lane] | None = None
    """What the source and the target show."""
    detail: str | int | Pointer = 0
    """The lane's place among the event's values, the place in memory, or the name of the flag or mode."""
    wishes: Sequence[Wish] = ()
    blame: Breach | Undefined | None = None
    """The instruction that breaks a promise, or that makes a new store."""

    @property
    def holds(self) -> Term:
        return implies(self.applies, self.met)


def refines(source: Lane, target: Lane, nan_bits: bool = True) -> tuple[Term, list[Wish]]:
    """Whether the source's value allows the target's, and what would make it so."""
    if isinstance(source, Float) and isinstance(target, Float):
        wishes = [
            Wish(source.number, target.number, (target.nan_sign, target.nan_fraction)),
            Wish(source.nan_fraction, target.nan_fraction),
            Wish(source.nan_sign, target.nan_sign),
        ]
        same = eq(source.number, target.number)
        if nan_bits and same is not FALSE:
            same &= implies(target.is_nan, all_(eq(a, b) for a, b, _ in wishes[1:]))
        if has_several_encodings(source.format) and not (source.stored is None and target.stored is None):
            odd = (extract(each.bits, 63, 2 if each.format.width > 64 else 65) for each in (source, target))
            same &= eq(*odd) | (FALSE if nan_bits else target.is_nan)
            if nan_bits and source.format is X87:  # all unnormals are read as one NaN
                same &= implies(source.is_nan & ~extract(source.bits, 63, 1), eq(source.bits, target.bits))
        if source.stored is not None and has_several_encodings(source.format):
            wishes.insert(0, Wish(source.stored, target.bits))
    else:
        wishes = list(map(Wish, source.terms()[1:3], target.terms()[1:3]))
        same = all_(eq(a, b) for a, b, _ in wishes)
    if source.poison is not target.poison:
        same &= ~target.poison
    return source.poison | same, wishes


def _kind(event: Event) -> object:
    return event.name, *map(type_of, event.values)


def _is_stored(stores: Sequence[tuple[Access, Term]], offset: Term) -> Term:
    return any_(when & each.covers(offset) for each, when in stores if when is not FALSE)


def _known_bytes(store: Access) -> list[tuple[Term, Term, Term, int]]:
    """When and where it writes each byte, if it is short and at a constant offset."""
    offset, size = store.pointer.offset.value, store.size.value
    if offset is None or size is None or size > _WIDEST:
        return []
    return [(store.guard, store.epoch, store.pointer.block, offset + each) for each in range(size)]


def _as_shared(source: Behaviour, target: Behaviour, a: Lane, b: Lane) -> tuple[Lane, Lane]:
    if isinstance(a, Pointer) and isinstance(b, Pointer):
        a = replace(a, block=source.memory.renumbered(a.block, to_shared=True))
        b = replace(b, block=target.memory.renumbered(b.block, to_shared=True))
    return a, b


def _looks(source: Behaviour, target: Behaviour, a: Lane, b: Lane) -> list[tuple[Lane, Lane]]:
    """Two looks at an undef may differ, which the source must allow too."""
    a, b = _as_shared(source, target, a, b)
    if not depends_on_undef([b]):
        return [(a, b)]
    return [(a, b), (source.choices.choose_again([a])[0], target.choices.choose_again([b])[0])]


def carried_value(
    source: Behaviour, target: Behaviour, events: tuple[Event, Event], ours: Lanes, theirs: Lanes, place: int
) -> Iterator[Obligation]:
    """That a variable of a loop is the same on both sides, NaN bits included."""
    applies = events[0].guard & events[1].guard
    for a, b in zip(ours, theirs, strict=True):
        for lanes in _looks(source, target, a, b):
            met, wishes = refines(*lanes)
            yield Obligation("value", applies, met, events, lanes, place, wishes)


class _Builder:
    def __init__(self, source: Behaviour, target: Behaviour, is_met: Prover, places: Container[object] | None) -> None:
        self.source, self.target, self._is_met, self._places = source, target, cache(is_met), places
        self.world = source.world
        entries = chain(source.memory.history, target.memory.history)
        self._writes_itself = not all(isinstance(each, Overwrite) and each.position is not None for each in entries)

    def all(self) -> Iterator[Obligation]:
        yield Obligation("defined", TRUE, ~any_(each.condition for each in self.target.undefined))
        theirs: dict[object, dict[int | None, list[Event]]] = defaultdict(lambda: defaultdict(list))
        for other in self.target.events:
            theirs[_kind(other)][other.position.value].append(other)
        for event in self.source.events:
            alike, position, matches = theirs[_kind(event)], event.position.value, []
            others = list(chain(*alike.values())) if position is None else alike[position] + alike[None]
            # The target has one event at each position, so a sure match is the only one.
            sure = next(
                (each for each in others if each.guard is event.guard and each.position is event.position), None
            )
            for other in [sure] if sure else others:
                if (match := other.guard & eq(event.position, other.position)) is not FALSE:
                    matches.append(match)
                    yield from self._shown(event.guard & match, (event, other))
            yield Obligation("event", event.guard, any_(matches), (event, None))
        yield from self._promises()
        yield from self._stores()

    def _promises(self) -> Iterator[Obligation]:
        """The target may break a promise only where the source breaks it too."""
        for each in self.target.breaches:
            if each.is_sure:
                ours = any_(other.condition for other in self.source.breaches if other.promise == each.promise)
                yield Obligation("promise", each.condition, implies(each.condition, ours), blame=each)

    def _stores(self) -> Iterator[Obligation]:
        """A store that the source does not make could race with another thread."""
        if not (self.target.memory.accesses or self.target.memory.stored_back):
            return
        if not (theirs := list(self._shared_stores(self.target))):
            return
        ours = list(self._shared_stores(self.source))
        made = {(each.guard, each.pointer.block, each.pointer.offset, each.size, each.epoch) for each, _ in ours}
        bytes_made = {byte for each, _ in ours for byte in _known_bytes(each)}
        for store, is_alone in theirs:
            pointer = store.pointer
            if (store.guard, pointer.block, pointer.offset, store.size, store.epoch) in made:
                continue
            if (covered := _known_bytes(store)) and bytes_made.issuperset(covered):
                continue
            known, near = set(conjuncts(store.guard)), []
            for other, other_is_alone in ours:
                when = all_(set(conjuncts(other.guard)) - known) & same_block(pointer.block, other.pointer.block)
                may_move = ~store.has_escaped if is_alone or other_is_alone else FALSE
                near.append((other, when & (TRUE if may_move is TRUE else may_move | eq(store.epoch, other.epoch))))
            size = store.size.value
            offsets = [plus(pointer.offset, each) for each in range(size or 0)] if (size or 0) <= _WIDEST else []
            if offsets and all(_is_stored(near, each) is TRUE for each in offsets):
                continue
            distance = self.world.input("byte of a store", store.size.sort, "offset")
            applies, at = store.guard & ult(distance, store.size), add(pointer.offset, distance)
            blame = Undefined(applies, "stores", store.instruction)
            yield Obligation("race", applies, _is_stored(near, at), detail=replace(pointer, offset=at), blame=blame)

    def _shared_stores(self, side: Behaviour) -> Iterator[tuple[Access, bool]]:
        """Those that another thread could see, each with whether `noalias` lets it move across synchronisation."""
        memory = side.memory
        restricted = [each for each in memory.outermost.parameters if each.number in self.world.restricted]

        def is_visible(block: Term) -> Term:
            return FALSE if block.value == ERRNO_BLOCK else memory.is_exposed(block)

        plain = (each for place, each in enumerate(memory.accesses) if place not in side.atomic_accesses)
        for store, is_alone in (*((each, False) for each in plain if each.writes), *memory.stored_back):
            pointer = store.pointer
            if side is self.source or (visible := map_blocks(pointer.block, is_visible)) is not FALSE:
                guard = store.guard if side is self.source else store.guard & visible
                shared = replace(pointer, block=memory.renumbered(pointer.block, to_shared=True))
                is_alone = is_alone or any(memory.is_based_on(pointer, each) is TRUE for each in restricted)
                yield store._replace(guard=guard, pointer=shared), is_alone

    def _values(
        self, kind: str, applies: Term, events: tuple[Event, Event], a: Lane, b: Lane, detail: int | Pointer
    ) -> Iterator[Obligation]:
        for lanes in _looks(self.source, self.target, a, b):
            met, wishes = refines(*lanes, self.world.rules.nan_bits == "compare")
            yield Obligation(kind, applies, met, events, lanes, detail, wishes)

    def _shown(self, applies: Term, events: tuple[Event, Event]) -> Iterator[Obligation]:
        first, second = events
        for place, (a, b) in enumerate(zip(first.values, second.values, strict=True)):
            yield from self._values("value", applies, events, a, b, place)
        for name, is_needed in (first.guarantees or {}).items():
            given = second.guarantees or {}
            is_given = TRUE if name.startswith(SCOPE) and EVERY_SCOPE in given else given.get(name, FALSE)
            yield Obligation("ordering", applies, implies(is_needed, is_given), events, detail=name)
        if first.environment and second.environment:
            yield from self._environment(applies, events, first.environment, second.environment)
        if first.sees and second.sees and self._writes_itself and not self._write_alike(first, second):
            yield from self._memory(applies, events)

    def _environment(
        self, applies: Term, events: tuple[Event, Event], a: Environment, b: Environment
    ) -> Iterator[Obligation]:
        if a is b:
            return
        names = ("rounding mode", *DENORMAL_NAMES, *(f"{name} trap" for name in EXCEPTION_NAMES))
        for name, x, y in zip(names, a.modes, b.modes, strict=True):
            if x is not y:
                yield Obligation("mode", applies, eq(x, y), events, detail=name)
        if not self.world.strict:
            return
        a = self.source.flags_that_may_be_set(a)
        sets = [("lost flag", a.must, b.must), ("added flag", b.may, a.may)]
        if self.source.manages_exceptions or self.target.manages_exceptions:
            sets += [("lost trap", a.must_trap, b.must_trap), ("added trap", b.may_trap, a.may_trap)]
        for kind, fewer, more in sets:
            for name, x, y in zip(EXCEPTION_NAMES, fewer, more, strict=True):
                yield Obligation(kind, applies, implies(x, y), events, detail=name)

    def _seen(self, side: Behaviour, event: Event) -> Iterator[tuple[object, Write | None]]:
        """The changes to the memory that an event sees, in order: where and when each is made, and what it writes."""
        assert event.sees
        locals_ = [(constant(BLOCK_WIDTH, own), shared) for own, shared in side.memory.shared_numbers.items()]
        for entry in side.memory.history[: event.writes]:
            if isinstance(entry, Overwrite) and entry.position is not None:
                yield (entry.guard, entry.position), None
            elif isinstance(entry, Overwrite):
                if reset := {shared: when for own, shared in locals_ if (when := entry.covers(own)) is not FALSE}:
                    yield (entry.guard, reset), None
            elif (visible := event.sees(entry.pointer.block)) is not FALSE:
                block = side.memory.renumbered(entry.pointer.block, to_shared=True)
                if isinstance(entry, Fill):
                    yield entry.byte_at, None
                else:
                    yield (entry.guard, visible, block, entry.pointer.offset, type_of(entry.lane)), entry

    def _write_alike(self, first: Event, second: Event) -> bool:
        """Whether both sides have made the same writes in the same order, which spares reading each place back."""
        ours, theirs = list(self._seen(self.source, first)), list(self._seen(self.target, second))
        if [where for where, _ in ours] != [where for where, _ in theirs]:
            return False
        pairs = ((a, b) for (_, a), (_, b) in zip(ours, theirs, strict=True) if a and b)
        return all(
            self._is_met(refines(*_as_shared(self.source, self.target, a.lane, b.lane))[0], a.guard) for a, b in pairs
        )

    def _visible_writes(self, side: Behaviour, event: Event) -> dict[tuple[Term, Term, int], list[Write]]:
        """The writes that the event can see, by their place, with blocks numbered as both sides know them."""
        assert event.sees
        found: dict[tuple[Term, Term, int], list[Write]] = {}
        for entry in chain.from_iterable(self._as_writes(side, each) for each in side.memory.history[: event.writes]):
            if (visible := event.sees(entry.pointer.block)) is not FALSE:
                write = self._any_byte_of(entry) if isinstance(entry, Fill) else entry
                pointer = replace(write.pointer, block=side.memory.renumbered(write.pointer.block, to_shared=True))
                shared = write._replace(guard=write.guard & visible, pointer=pointer)
                found.setdefault((pointer.block, pointer.offset, write.size), []).append(shared)
        return found

    def _as_writes(self, side: Behaviour, entry: Entry) -> list[Write | Fill]:
        """A lifetime marker of the target's spoils any byte of its local. What a call writes, it does on both sides."""
        if not isinstance(entry, Overwrite):
            return [entry]
        if side is self.source or entry.position is not None:
            return []
        starts = map(side.memory.pointer, side.memory.shared_numbers)
        return [
            Fill(entry.guard & reset, each, side.memory.size_of(each.block), lambda _: _ANY_BYTE)
            for each in starts
            if (reset := entry.covers(each.block)) is not FALSE
        ]

    def _any_byte_of(self, fill: Fill) -> Write:
        distance = self.world.input("byte of a range", fill.length.sort, "offset")
        pointer = replace(fill.pointer, offset=add(fill.pointer.offset, distance))
        return Write(fill.guard & ult(distance, fill.length), pointer, _ANY_BYTE, 1, 1)

    def _memory(self, applies: Term, events: tuple[Event, Event]) -> Iterator[Obligation]:
        sides = list(zip((self.source, self.target), events, strict=True))
        ours, theirs = (self._visible_writes(*each) for each in sides)
        for place in ours | theirs:
            writes = ours.get(place, []) + theirs.get(place, [])
            # Its address alone does not stand for a pointer.
            first = next((each for each in reversed(writes) if isinstance(each.lane, Pointer)), writes[-1])
            if self._places is not None and (first.pointer.block, first.pointer.offset) not in self._places:
                continue
            when = applies & any_(each.guard for each in writes)
            kind = "errno" if equals(first.pointer.block, ERRNO_BLOCK) is TRUE else "memory"
            align = min(each.align for each in writes)
            views = [(side.memory, side.memory.as_own(first.pointer), event.moment) for side, event in sides]
            a, b = (memory.read(at, type_of(first.lane), first.size, align, when, end) for memory, at, end in views)
            [a], [b] = self.source.choices.choose_again([a]), self.target.choices.choose_again([b])
            yield from self._values(kind, when, events, a, b, first.pointer)
            memory, at, end = views[0]
            if (
                a.poison is FALSE
                or first.size == 1
                or kind == "errno"
                or memory.read_whole(at, type_of(a), first.size, align, when, end, True)
            ):
                continue
            # One poison byte makes a whole read poison, and that must not excuse the others.
            for offset in range(first.size):
                x, y = (memory.read_byte(moved(at, offset), when, end) for memory, at, end in views)
                yield from self._values(kind, when & a.poison, events, x, y, moved(first.pointer, offset))


def obligations(source: Behaviour, target: Behaviour, is_met: Prover) -> Iterator[Obligation]:
    return _Builder(source, target, is_met, None).all()


def obligations_at(source: Behaviour, target: Behaviour, places: Container[object]) -> list[Obligation]:
    """Enough to refute: of memory, only these blocks and offsets are compared."""
    owed = _Builder(source, target, lambda claim, _: claim is TRUE, places).all()
    return [each for each in owed if each.met is not TRUE]
