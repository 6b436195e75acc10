"""The contents of memory, as the history of what was written. A read looks back through it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from llfp.ir.types import FloatType, IntType, PointerType
from llfp.semantics import promises
from llfp.semantics.blocks import (
    Blocks,
    BlockTest,
    Object,
    Write,
    difference,
    is_shared,
    locals_in,
    moved,
    outlives_return,
)
from llfp.semantics.values import Float, Int, L, Lane, LaneType, Pointer, choose
from llfp.semantics.world import ERRNO_BLOCK, LOCAL_BLOCKS
from llfp.terms.bits import any_, conjuncts, eq, equals, extract, ite, join, resize, shift, sub, ult
from llfp.terms.term import FALSE, TRUE, Term, constant, walk

if TYPE_CHECKING:
    from llfp.semantics.machine import Machine

__all__ = ["BYTE", "Fill", "Memory", "Object", "Overwrite", "Write", "moved", "type_of"]

BYTE = IntType(8)


class Fill(NamedTuple):
    """A range of any length gets the bytes that a function gives for their distances from its start."""

    guard: Term
    pointer: Pointer
    length: Term
    byte_at: Callable[[Term], Int]


class Overwrite(NamedTuple):
    """Whole blocks get unknown contents: from the call at a position, or `undef` if there is none."""

    guard: Term
    covers: BlockTest
    position: Term | None


Entry = Write | Fill | Overwrite
_UNINITIALISED = Overwrite(TRUE, is_shared, None)


def type_of(lane: Lane) -> LaneType:
    if isinstance(lane, Float):
        return FloatType(lane.format)
    return IntType(lane.bits.sort) if isinstance(lane, Int) else PointerType()


class Memory(Blocks):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self.history: list[Entry] = []
        self.accesses: list[promises.Access] = []

    def escape(self, pointer: Pointer, when: Term = TRUE) -> None:
        """Let the rest of the program keep a pointer, and so every pointer that is stored behind it."""
        self.mark_captured(pointer, self._machine.reach & when)
        self.lend(pointer, when)

    def lend(self, pointer: Pointer, when: Term = TRUE) -> Pointer:
        """Show what a pointer points to. Gives the pointer as both sides know it."""
        shared, pending, seen = self.share(pointer), locals_in(pointer.block), set()
        while pending:
            seen.add(block := pending.pop())
            for guard, stored in self._pointers_in(block):
                self.share(stored)
                self.mark_captured(stored, self._machine.reach & when & guard)
                promises.capture(self._machine, stored, when & guard)
                pending += [each for each in locals_in(stored.block) if each not in seen]
        return shared

    def _pointers_in(self, local: int) -> Iterator[tuple[Term, Pointer]]:
        for entry in self.history:
            if isinstance(entry, Write) and isinstance(entry.lane, Pointer) and local in locals_in(entry.pointer.block):
                yield entry.guard, entry.lane

    def overwrite(self, guard: Term, covers: BlockTest, position: Term | None) -> None:
        self.history.append(Overwrite(guard, covers, position))

    def write(self, guard: Term, pointer: Pointer, lane: Lane, size: int, align: int) -> None:
        self.history.append(Write(guard, pointer, lane, size, align))

    def fingerprint(self, sees: BlockTest) -> Term:
        """A term that is equal on two sides that have made the same writes to these blocks in the same order."""
        state, respond = constant(32, 0), self._world.response
        for entry in self.history:
            if not isinstance(entry, Overwrite) and (seen := entry.guard & sees(entry.pointer.block)) is not FALSE:
                if isinstance(entry, Write):
                    written = (entry.lane.poison, self._machine.bits_of(entry.lane))
                else:
                    self._machine.proof_gaps.add("a call that only reads memory follows a long fill or copy")
                    written = (FALSE, entry.length)
                place = (self.share(entry.pointer).block, entry.pointer.offset)
                state = ite(seen, respond("memory state", 32, state, *place, *written), state)
        return state

    def read(
        self, pointer: Pointer, type_: LaneType, size: int, align: int, reach: Term, end: int | None = None
    ) -> Lane:
        """What an aligned read gives where `reach` holds, after the first `end` entries of the history."""
        if pointer.block.op == "ite":
            condition, *blocks = pointer.block.args
            a, b = (self.read(replace(pointer, block=each), type_, size, align, reach, end) for each in blocks)
            return choose(condition, a, b)
        whole = self.read_whole(pointer, type_, size, align, reach, end)
        return self._from_bytes(pointer, type_, size, reach, end) if whole is None else whole

    def read_whole(
        self,
        pointer: Pointer,
        type_: LaneType,
        size: int,
        align: int,
        reach: Term,
        end: int | None,
        only_written: bool = False,
    ) -> Lane | None:
        """The read, if every write that it may see covers it exactly or not at all. That keeps a float a float."""
        layers: list[tuple[Term, Lane]] = []
        for guard, entry in self._look_back(pointer, reach, end):
            if isinstance(entry, Fill) or (only_written and isinstance(entry, Overwrite)):
                return None
            if isinstance(entry, Overwrite):
                layers.append((guard, self._unknown_lane(pointer, type_, size, entry)))
                continue
            distance = difference(pointer.offset, entry.pointer.offset)
            if distance.value is not None and entry.size <= distance.value <= (1 << distance.sort) - size:
                continue
            if entry.size != size or not (distance.value == 0 or min(align, entry.align) >= size):
                return None
            layers.append((guard & equals(distance, 0), self._reinterpret(entry.lane, type_, end)))
            if layers[-1][0] is TRUE:
                break
        if only_written and not (layers and layers[-1][0] is TRUE):
            return None
        return _stack(layers, lambda: self._unknown_lane(pointer, type_, size, _first_contents(pointer)))

    def writes_seen(self, pointer: Pointer) -> Iterator[Write]:
        """The writes that may be to the pointer's block, newest first."""
        return (entry for _, entry in self._look_back(pointer, self._machine.reach, None) if isinstance(entry, Write))

    def _look_back(self, pointer: Pointer, reach: Term, end: int | None) -> Iterator[tuple[Term, Entry]]:
        """The entries that may touch the pointer's block, newest first, each with the condition on which it does."""
        known, block = set(conjuncts(reach)), pointer.block
        held = self.objects.get(-1 if block.value is None else block.value)
        for entry in reversed([*(held.contents() if held and held.contents else ()), *self.history[:end]]):
            touches = entry.covers(block) if isinstance(entry, Overwrite) else eq(block, entry.pointer.block)
            if touches is not FALSE and not (end is None and self._is_promised_apart(pointer, entry)):
                guard = touches if known.issuperset(conjuncts(entry.guard)) else touches & entry.guard
                yield guard, entry
                if guard is TRUE and isinstance(entry, Overwrite):
                    return

    def _is_promised_apart(self, pointer: Pointer, entry: Entry) -> bool:
        """Whether a read of the running function would be undefined by `noalias` if it saw the entry."""
        if isinstance(entry, Overwrite) or self._world.program_start:
            return False
        if eq(pointer.parameter, entry.pointer.parameter) is not FALSE:
            return False
        return any(promises.based_on(self._machine, each, "noalias") is TRUE for each in (pointer, entry.pointer))

    def _from_bytes(self, pointer: Pointer, type_: LaneType, size: int, reach: Term, end: int | None) -> Lane:
        if isinstance(type_, PointerType):
            self._machine.refutation_gaps.add("a pointer is put together from bytes")
        return self._assemble(type_, [self.read_byte(moved(pointer, i), reach, end) for i in range(size)])

    def read_byte(self, pointer: Pointer, reach: Term, end: int | None) -> Int:
        if pointer.block.op == "ite":
            a, b = (self.read_byte(replace(pointer, block=each), reach, end) for each in pointer.block.args[1:])
            return choose(pointer.block.args[0], a, b)
        layers: list[tuple[Term, Int]] = []
        for guard, entry in self._look_back(pointer, reach, end):
            if isinstance(entry, Overwrite):
                layers.append((guard, self._unknown_byte(pointer, entry)))
                continue
            distance = difference(pointer.offset, entry.pointer.offset)
            inside = ult(distance, entry.length if isinstance(entry, Fill) else constant(distance.sort, entry.size))
            if inside is not FALSE:
                byte = entry.byte_at(distance) if isinstance(entry, Fill) else self._byte_of(entry, distance, end)
                layers.append((guard & inside, byte))
                if layers[-1][0] is TRUE:
                    break
        return _stack(layers, lambda: self._unknown_byte(pointer, _first_contents(pointer)))

    def _byte_of(self, write: Write, distance: Term, end: int | None) -> Int:
        bits = resize(self._bits(write.lane, end), 8 * write.size)
        if self._world.layout.big_endian:
            distance = sub(constant(distance.sort, write.size - 1), distance)
        places = shift("shl", resize(distance, bits.sort), constant(bits.sort, 3))
        return Int(extract(shift("lshr", bits, places), 0, 8), write.lane.poison)

    def _bits(self, lane: Lane, end: int | None) -> Term:
        """A pointer that the running function reads as bits can go anywhere from there."""
        if isinstance(lane, Pointer) and end is None:
            self._machine.refutation_gaps.add("a pointer is read as bits")
            self.escape(lane)
        return self._machine.bits_of(lane)

    def _unknown_lane(self, pointer: Pointer, type_: LaneType, size: int, entry: Overwrite | None) -> Lane:
        if entry and entry.position is None:
            return self._machine.any_value(type_, undef=True)
        return self._assemble(type_, [self._unknown_byte(moved(pointer, i), entry) for i in range(size)])

    def _unknown_byte(self, pointer: Pointer, entry: Overwrite | None) -> Int:
        if entry and entry.position is None:
            undef = self._machine.any_value(BYTE, undef=True)
            assert isinstance(undef, Int)
            return undef
        after = () if entry is None or entry.position is None else (entry.position,)
        place = (*after, self.renumbered(pointer.block, to_shared=True), pointer.offset)
        may_be_poison = self._world.poison_inputs and pointer.block.value != ERRNO_BLOCK
        poison = self._world.response("memory poison", 1, *place, role="rare") if may_be_poison else FALSE
        return Int(self._world.response("memory", 8, *place, role="byte"), poison)

    def _assemble(self, type_: LaneType, parts: list[Int]) -> Lane:
        bits = join(part.bits for part in (parts[::-1] if self._world.layout.big_endian else parts))
        return self._machine.lane_from(
            type_, resize(bits, self._machine.width_of(type_)), any_(p.poison for p in parts)
        )

    def _reinterpret(self, lane: Lane, type_: LaneType, end: int | None) -> Lane:
        if type_of(lane) == type_ or (isinstance(lane, Pointer) and isinstance(type_, PointerType)):
            return lane
        if isinstance(type_, PointerType):
            self._machine.refutation_gaps.add("an integer is read as a pointer")
        bits = resize(self._bits(lane, end), self._machine.width_of(type_))
        return self._machine.lane_from(type_, bits, lane.poison)

    def check_access(self, pointer: Pointer, size: int, align: int, writes: bool) -> Pointer:
        """Make a bad access undefined. Gives the pointer, which is then neither poison nor undef."""
        return self.check_range(pointer, constant(pointer.offset.sort, size), align, writes)

    def check_range(self, pointer: Pointer, size: Term, align: int, writes: bool) -> Pointer:
        machine = self._machine
        [defined] = machine.well_defined([pointer], "accesses memory through a poison or undef pointer")
        assert isinstance(defined, Pointer)
        pointer = defined
        machine.undefined_if(~self.dereferenceable(pointer, size), "accesses memory out of bounds")
        machine.undefined_if(self.is_freed(pointer.block), "accesses memory that a call has freed")
        machine.undefined_if(~self.aligned(pointer, align), "accesses memory at too low an alignment")
        if writes:
            machine.undefined_if(self.is_read_only(pointer.block), "writes to read-only memory")
            machine.undefined_if(self.is_dead(pointer.block), "writes to a local outside its lifetime")
        promises.touch(machine, pointer, "writes" if writes else "reads", TRUE)
        promises.record(machine, promises.Access(machine.reach, pointer, size, writes))
        self.follow(pointer)
        return pointer

    def follow(self, pointer: Pointer) -> None:
        """Note an access. The model takes no unknown pointer for a copy of one that was captured."""
        if self.captured and any(each.op == "apply" for each in walk([pointer.block])):
            self._machine.proof_gaps.add("a pointer from memory or from a call may be one that has escaped")

    def is_exposed(self, block: Term) -> Term:
        """Whether the rest of the program can find what is stored in the block."""
        held = any_(equals(block, each) & self.captured.get(each, FALSE) for each in locals_in(block))
        return outlives_return(block) | held


def _first_contents(pointer: Pointer) -> Overwrite | None:
    return _UNINITIALISED if (pointer.block.value or 0) >= LOCAL_BLOCKS else None


def _stack(layers: list[tuple[Term, L]], bottom: Callable[[], L]) -> L:
    """The first layer whose condition holds."""
    lane = layers.pop()[1] if layers and layers[-1][0] is TRUE else bottom()
    for condition, above in reversed(layers):
        lane = choose(condition, above, lane)
    return lane
