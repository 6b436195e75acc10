"""The contents of memory, as the history of what was written. A read looks back through it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from llfp import clock
from llfp.ir.address_spaces import GLOBAL
from llfp.ir.analysis.type_aliasing import AccessType, access_type, are_apart, errno_type
from llfp.ir.types import FloatType, IntType, PointerType
from llfp.semantics.memory.addresses import Addresses
from llfp.semantics.state.blocks import BlockTest, arms, difference, is_shared, locals_in, moved, same_block
from llfp.semantics.state.history import Access, After, Entry, Fill, Join, Moment, Overwrite, Start, Write
from llfp.semantics.state.path import PathState
from llfp.semantics.state.values import PROVENANCE_WIDTH, Float, Int, L, Lane, LaneType, Pointer, choose
from llfp.semantics.state.world import ERRNO_BLOCK, LOCAL_BLOCKS
from llfp.terms.bits import (
    all_,
    any_,
    conjuncts,
    eq,
    equals,
    extract,
    join,
    offset_of,
    plus,
    resize,
    shift,
    sub,
    ult,
)
from llfp.terms.term import FALSE, TRUE, Term, constant

BYTE = IntType(8)
_SELECTED_OFFSETS, _LONGEST_TABLE = 4, 32
_NESTED_JOINS = 40  # beyond these a read starts from the oldest, which bounds its recursion
_UNINITIALISED = Overwrite(TRUE, is_shared, None)


def type_of(lane: Lane) -> LaneType:
    if isinstance(lane, Float):
        return FloatType(lane.format)
    return IntType(lane.bits.sort) if isinstance(lane, Int) else lane.type


class Contents(Addresses):
    def __init__(self, state: PathState) -> None:
        super().__init__(state)
        self.history: list[Entry] = []
        self.now: Moment = Start()
        """The history as the running path has made it."""
        self._joins: list[Join] = []
        self._read_at: dict[tuple[object, ...], Any] = {}
        self._nesting = 0
        self.is_finished = False
        """Whether the function has run, so that reads are now those of a comparison."""
        self.accesses: list[Access] = []
        self.stored_back: list[tuple[Access, bool]] = []
        """What `writable` stores back on entry, and whether `noalias` keeps other threads from it throughout."""
        self.odd_widths: dict[Lane, int] = {}
        """For each lane that was widened to whole bytes for a write, its own width."""
        self._exposes_pointers = False
        """Whether a read has let a pointer out, as each read must then do anew."""

    def accesses_near(self, access: Access, first: int) -> Iterable[Access]:
        """Those from a place on. Any that cannot overlap the given one may be left out."""
        return self.accesses[first:]

    def escape(self, pointer: Pointer, when: Term = TRUE) -> None:
        """Let the rest of the program keep a pointer, and so every pointer that is stored behind it."""
        self.mark_captured(pointer, self.state.path & when)
        self.lend(pointer, when)

    def expose(self, pointer: Pointer) -> None:
        """The pointer becomes bits, which can go anywhere."""
        self.escape(pointer)

    def lend(self, pointer: Pointer, when: Term = TRUE) -> Pointer:
        """Show what a pointer points to. Gives the pointer as both sides know it."""
        shared, pending, seen = self.share(pointer), locals_in(pointer.block), set()
        while pending:
            seen.add(block := pending.pop())
            for guard, stored in self._pointers_in(block):
                self.share(stored)
                self.mark_captured(stored, self.state.path & when & guard)
                pending += [each for each in locals_in(stored.block) if each not in seen]
        return shared

    def _pointers_in(self, local: int) -> Iterator[tuple[Term, Pointer]]:
        for entry in self.history:
            if isinstance(entry, Write) and isinstance(entry.lane, Pointer) and local in locals_in(entry.pointer.block):
                yield entry.guard, entry.lane

    def overwrite(
        self, guard: Term, covers: BlockTest, position: Term | None, hides_undef: BlockTest | None = None
    ) -> None:
        self.enter(Overwrite(guard, covers, position, hides_undef))

    def write(self, guard: Term, pointer: Pointer, lane: Lane, size: int, align: int) -> None:
        self.enter(Write(guard, pointer, lane, size, align))

    def enter(self, entry: Entry, of_errno: bool = False) -> None:
        """With `of_errno`, the entry is a library's write of that `int`, whatever the running instruction says."""
        if not self._world.program_start:
            type_ = self._access_type() if isinstance(entry, Write) else ()
            if of_errno:
                type_ = errno_type(self.state.function.module) if self._world.strict_aliasing else ()
            self.now = After(len(self.history), self.state.step.path, self.now, type_)
        self.history.append(entry)

    def _access_type(self) -> AccessType:
        state = self.state
        return access_type(state.function.module, state.step.instruction) if self._world.strict_aliasing else ()

    def join(self, condition: Term, a: Moment, b: Moment) -> Moment:
        if a is b:
            return a
        self._joins.append(Join(condition, a, b))
        return self._joins[-1]

    def read(
        self, pointer: Pointer, type_: LaneType, size: int, align: int, path: Term, end: Moment | None = None
    ) -> Lane:
        """What an aligned read gives where `path` holds: now, or at the moment `end`."""
        if selected := _selected_from(pointer):
            return choose(selected[0], *(self.read(each, type_, size, align, path, end) for each in selected[1:]))
        lane = self.read_whole(pointer, type_, size, align, path, end)
        lane = lane or self._in_parts(pointer, type_, size, align, path, end)
        space = self._world.space(pointer.space)
        # NVPTX has a segment of constants, whose variables may point to each other.
        if isinstance(lane, Pointer) and end is None and space.is_constant and space.segment == GLOBAL:
            self.expect_in_global_memory(self._unknown_lane(pointer, type_, size, None))
        return lane

    def read_whole(
        self,
        pointer: Pointer,
        type_: LaneType,
        size: int,
        align: int,
        path: Term,
        end: Moment | None,
        only_written: bool = False,
    ) -> Lane | None:
        """The read, if every write that it may see covers it exactly or not at all. That keeps a float a float."""

        def read_from(moment: Moment, path: Term) -> Lane | None:
            layers: list[tuple[Term, Lane]] = []
            for guard, entry in self._look_back(pointer, size, path, moment, is_own=end is None):
                if isinstance(entry, Join):
                    lane = self._at_join(entry, (*pointer.terms(), type_, align, only_written, end is None), read_from)
                    if lane is None:
                        return None
                    layers.append((TRUE, lane))
                    continue
                if isinstance(entry, Fill) and entry.lane_at and not only_written:
                    if (place := self._inside(entry, pointer, size, end)) is None:
                        return None
                    step = min(align, self.alignment_of(entry.pointer))
                    layers.append((guard, entry.lane_at(place, type_, size, step)))
                    if guard is TRUE:
                        break
                    continue
                if isinstance(entry, Fill) or (isinstance(entry, Overwrite) and (only_written or entry.in_part)):
                    return None
                if isinstance(entry, Overwrite):
                    layers.append((guard, self._unknown_lane(pointer, type_, size, entry)))
                    continue
                distance = difference(pointer.offset, entry.pointer.offset)
                if distance.value is not None and entry.size <= distance.value <= (1 << distance.sort) - size:
                    continue
                if distance.value is None:
                    alignments = self.alignment_of(pointer, align), self.alignment_of(entry.pointer, entry.align)
                    in_step = min(alignments) >= size and (size.bit_count() == 1 or entry.size == size)
                else:
                    in_step = distance.value % size == 0 and size.bit_count() == 1
                if entry.size == size and (in_step or distance.value == 0):
                    layers.append((guard & equals(distance, 0), self._reinterpret(entry.lane, type_, end)))
                elif entry.size % size == 0 and in_step and not isinstance(type_, PointerType):
                    part = self._part_of(entry, distance, size, end)
                    inside = ult(distance, constant(distance.sort, entry.size))
                    layers.append((guard & inside, self._assemble(type_, [part])))
                else:
                    return None
                if layers[-1][0] is TRUE:
                    break
            if only_written and not (layers and layers[-1][0] is TRUE):
                return None
            return _stack(layers, lambda: self._unknown_lane(pointer, type_, size, _first_contents(pointer)))

        return read_from(end or self.now, path)

    def _is_too_small(self, entry: Entry, guard: Term, pointer: Pointer, size: int) -> bool:
        """Whether one of the two is of an object that cannot be the other's, as `errno` holds no double."""
        if isinstance(entry, Overwrite):
            is_errno = ERRNO_BLOCK in self.objects and equals(pointer.block, ERRNO_BLOCK) in conjuncts(guard)
            return is_errno and self.is_larger(pointer.block, size, than=ERRNO_BLOCK)
        if pointer.block.value is None:
            return self.is_larger(pointer.block, size, than=entry.pointer.block.value)
        written = entry.size if isinstance(entry, Write) else 0
        return entry.pointer.block.value is None and self.is_larger(entry.pointer.block, written, pointer.block.value)

    def _inside(self, fill: Fill, pointer: Pointer, size: int, end: Moment | None) -> Term | None:
        """The distance of a read from the start of a long copy, if it is sure to lie inside."""
        distance, length = difference(pointer.offset, fill.pointer.offset), fill.length.value
        if length is None:
            return None
        if distance.value is not None:
            return distance if distance.value + size <= length else None
        # The running function's reads have been checked, so they lie within their object.
        is_all = fill.pointer.offset.value == 0 and self.size_of(fill.pointer.block) is fill.length
        return distance if is_all and end is None else None

    def alignment_of(self, pointer: Pointer, promised: int = 1) -> int:
        """That of the address."""
        offset = pointer.offset.value
        known = 1 if offset is None else min(self.known_alignment(pointer.block), offset & -offset or 1 << 32)
        return max(promised, known)

    def _at_join(self, join: Join, read: tuple[object, ...], read_from: Callable[[Moment, Term], L | None]) -> L | None:
        """What a read finds on both ways to a join, worked out once."""
        key = (join, *read, self._access_type(), self.state.path if self._exposes_pointers else None)
        if key not in self._read_at:
            self._nesting += 1
            if self._nesting == _NESTED_JOINS:
                for earlier in self._joins[: self._joins.index(join)]:
                    self._at_join(earlier, read, read_from)
            a, b = read_from(join.if_true, TRUE), read_from(join.if_false, TRUE)
            self._read_at[key] = a and b and choose(join.condition, a, b)
            self._nesting -= 1
        found: L | None = self._read_at[key]
        return found

    def writes_seen(self, pointer: Pointer) -> Iterator[Write]:
        """The writes that may be to the pointer's block, newest first."""
        for entry in reversed([*self._initial_writes(pointer), *self.history]):
            if isinstance(entry, Write) and same_block(pointer.block, entry.pointer.block) is not FALSE:
                yield entry

    def _initial_writes(self, pointer: Pointer) -> Sequence[Write | Fill]:
        held = self.objects.get(-1 if pointer.block.value is None else pointer.block.value)
        return held.contents(pointer.offset) if held and held.contents else ()

    def _path_to(self, moment: Moment, pointer: Pointer, own_type: AccessType) -> Iterator[tuple[Entry | Join, Term]]:
        """The entries back to the last join or the start, each with what is known to hold wherever it counts."""
        while isinstance(moment, After):
            if not are_apart(own_type, moment.access_type):
                yield self.history[moment.place], moment.path
            moment = moment.before
        if isinstance(moment, Join):
            yield moment, TRUE
        else:
            # A run keeps no paths, since it follows one at a time.
            entries = [*self._initial_writes(pointer), *(self.history if self._world.program_start else ())]
            yield from ((entry, TRUE) for entry in reversed(entries))

    def _look_back(
        self, pointer: Pointer, size: int, path: Term, moment: Moment, is_own: bool
    ) -> Iterator[tuple[Term, Entry | Join]]:
        """The entries that may touch the pointer's block, newest first, each with the condition on which it does."""
        clock.check()
        known, block = set(conjuncts(path)), pointer.block
        own_type = self._access_type() if is_own and not locals_in(block) else ()  # LLVM lets a local be punned
        for entry, taken in self._path_to(moment, pointer, own_type):
            if isinstance(entry, Join):
                yield TRUE, entry
                return
            guard = entry.covers(block) if isinstance(entry, Overwrite) else same_block(block, entry.pointer.block)
            if guard is FALSE or (guard is not TRUE and self._is_too_small(entry, guard, pointer, size)):
                continue
            if not (is_own and self._is_promised_apart(pointer, entry)):
                if entry.guard is not taken:
                    guard &= all_(set(conjuncts(entry.guard)).difference(known, conjuncts(taken)))
                yield guard, entry
                if guard is TRUE and isinstance(entry, Overwrite) and not entry.in_part:
                    return

    def _is_promised_apart(self, pointer: Pointer, entry: Entry) -> bool:
        """Whether a read of the running function would be undefined if it saw the entry, by its space or `noalias`."""
        if isinstance(entry, Overwrite) or self._world.program_start:
            return False
        if pointer.space != entry.pointer.space:
            segments = {self._world.space(each.space).segment for each in (pointer, entry.pointer)}
            if len(segments - {None}) == 2:
                return True
        return any(
            (self.is_based_on(pointer, each) ^ self.is_based_on(entry.pointer, each)) is TRUE
            for each in self.state.frames[0].parameters_with("noalias")
            if not each.has("byval")  # the copy was filled before the promise began
        )

    def _in_parts(
        self, pointer: Pointer, type_: LaneType, size: int, align: int, path: Term, end: Moment | None
    ) -> Lane:
        """A read that some write may cover in part: in aligned halves if the object is unknown, else as bytes."""
        length = self.size_of(pointer.block).value if end is None and pointer.offset.value is None else None
        if length and size <= length <= _LONGEST_TABLE * (step := min(align, self.known_alignment(pointer.block))):
            # The access has been checked, so it is at one of these places.
            places = [constant(pointer.offset.sort, each) for each in range(0, length - size + 1, step)]
            lanes = [self.read(replace(pointer, offset=each), type_, size, step, path) for each in places]
            return _stack(
                [(eq(pointer.offset, a), b) for a, b in zip(places[1:], lanes[1:], strict=True)], lambda: lanes[0]
            )
        if isinstance(type_, PointerType):
            self.state.cannot_refute("a pointer is put together from bytes")
        half = size // 2
        if half < 2 or size.bit_count() > 1 or align < half or pointer.block.value is not None:
            return self._assemble(type_, [self.read_byte(moved(pointer, i), path, end) for i in range(size)])
        halves = (self.read(moved(pointer, i), IntType(8 * half), half, half, path, end) for i in (0, half))
        first, *rest = (each for each in halves if isinstance(each, Int))
        if isinstance(type_, PointerType):
            first = replace(first, provenance=self.read_byte(pointer, path, end).provenance)
        return self._assemble(type_, [first, *rest])

    def read_byte(self, pointer: Pointer, path: Term, end: Moment | None) -> Int:
        if selected := _selected_from(pointer):
            return choose(selected[0], *(self.read_byte(each, path, end) for each in selected[1:]))

        def read_from(moment: Moment, path: Term) -> Int:
            layers: list[tuple[Term, Int]] = []
            for guard, entry in self._look_back(pointer, 1, path, moment, is_own=end is None):
                if isinstance(entry, Join):
                    byte = self._at_join(entry, (*pointer.terms(), end is None), read_from)
                    assert byte
                    layers.append((TRUE, byte))
                    continue
                if isinstance(entry, Overwrite):
                    layers.append((guard & ~self._leaves(entry, pointer), self._unknown_byte(pointer, entry)))
                    continue
                distance = difference(pointer.offset, entry.pointer.offset)
                length = entry.length if isinstance(entry, Fill) else constant(distance.sort, entry.size)
                if (inside := ult(distance, length)) is not FALSE:
                    byte = (
                        entry.byte_at(distance) if isinstance(entry, Fill) else self._part_of(entry, distance, 1, end)
                    )
                    layers.append((guard & inside, byte))
                    if layers[-1][0] is TRUE:
                        break
            return _stack(layers, lambda: self._unknown_byte(pointer, _first_contents(pointer)))

        return read_from(end or self.now, path)

    def _leaves(self, entry: Overwrite, pointer: Pointer) -> Term:
        if not entry.in_part or entry.position is None:
            return FALSE
        place = self.renumbered(pointer.block, to_shared=True), pointer.offset
        return self._world.response("memory kept", 1, entry.position, *place, role="rare")

    def _part_of(self, write: Write, distance: Term, size: int, end: Moment | None) -> Int:
        if isinstance(write.lane, Int) and write.lane.bits.sort == 8:
            return write.lane
        bits = self._bits(write.lane, end)
        if self._world.layout.big_endian:
            distance = sub(constant(distance.sort, write.size - size), distance)
        places = shift("shl", resize(distance, bits.sort), constant(bits.sort, 3))
        return Int(extract(shift("lshr", bits, places), 0, 8 * size), write.lane.poison)

    def _bits(self, lane: Lane, end: Moment | None) -> Term:
        """A pointer that the running function reads as bits can go anywhere from there."""
        if isinstance(lane, Pointer) and end is None:
            self.state.cannot_refute("a pointer is read as bits")
            self._exposes_pointers = True
            self.expose(lane)
        return self.state.bits_of(lane)

    def _unknown_lane(self, pointer: Pointer, type_: LaneType, size: int, entry: Overwrite | None) -> Lane:
        if _is_undef(entry) and not self.state.uninitialised_byte(pointer):
            return self.state.any_value(type_, undef=True)
        may_point = isinstance(type_, PointerType) or type_ == BYTE
        parts = [self._unknown_byte(moved(pointer, i), entry, may_point and not i) for i in range(size)]
        return self._assemble(type_, parts)

    def _unknown_byte(self, pointer: Pointer, entry: Overwrite | None, may_point: bool = True) -> Int:
        if _is_undef(entry):
            undef = self.state.uninitialised_byte(pointer) or self.state.any_value(BYTE, undef=True)
            assert isinstance(undef, Int)
            return undef
        after, respond = () if entry is None or entry.position is None else (entry.position,), self._world.response
        place = (*after, self.renumbered(pointer.block, to_shared=True), pointer.offset)
        is_own = entry and (entry.hides_undef or self._world.opaque)  # a loop or a callee of the module may leave it
        poison = respond("memory poison", 1, *place, role="rare") if self._world.poison_inputs or is_own else FALSE
        provenance = respond("memory provenance", PROVENANCE_WIDTH, *place, role="rare") if may_point else None
        bits = respond("memory", 8, *place, role="byte")
        hides_undef = entry.hides_undef if entry else is_shared if self._world.undef_memory else None
        if hides_undef and not self.is_finished and hides_undef(pointer.block) is not FALSE:
            self.state.hides_undef([bits])
        return Int(bits, poison, provenance)

    def _assemble(self, type_: LaneType, parts: list[Int]) -> Lane:
        bits = join(part.bits for part in (parts[::-1] if self._world.layout.big_endian else parts))
        if type_ == BYTE:
            return parts[0]
        bits = resize(bits, self.state.width_of(type_))
        return self.state.lane_from(type_, bits, any_(each.poison for each in parts), parts[0].provenance)

    def _reinterpret(self, lane: Lane, type_: LaneType, end: Moment | None) -> Lane:
        if type_of(lane) == type_:
            return lane
        if self._world.program_start and isinstance(lane, Pointer) and isinstance(type_, PointerType):
            return replace(lane, space=type_.address_space)  # a run has one memory
        if isinstance(type_, PointerType):
            self.state.cannot_refute("an integer is read as a pointer")
        bits = resize(self._bits(lane, end), self.state.width_of(type_))
        return self.state.lane_from(type_, bits, lane.poison)


def _selected_from(pointer: Pointer) -> tuple[Term, Pointer, Pointer] | None:
    """A condition, and the two pointers between which it chooses."""
    base, distance = offset_of(pointer.offset)
    if pointer.block.op != "ite" and (base.op != "ite" or len(arms(base)) > _SELECTED_OFFSETS):
        return None
    condition = (pointer.block if pointer.block.op == "ite" else base).args[0]

    def arm(place: int) -> Pointer:
        parts = (pointer.block, base, pointer.basis)
        block, offset, basis = (t.args[place] if t.op == "ite" and t.args[0] is condition else t for t in parts)
        return Pointer(block, plus(offset, distance), basis, space=pointer.space)

    return condition, arm(1), arm(2)


def _is_undef(entry: Overwrite | None) -> bool:
    return entry is not None and entry.position is None


def _first_contents(pointer: Pointer) -> Overwrite | None:
    return _UNINITIALISED if (pointer.block.value or 0) >= LOCAL_BLOCKS else None


def _stack(layers: list[tuple[Term, L]], bottom: Callable[[], L]) -> L:
    """The first layer whose condition holds."""
    lane = layers.pop()[1] if layers and layers[-1][0] is TRUE else bottom()
    for condition, above in reversed(layers):
        lane = choose(condition, above, lane)
    return lane
