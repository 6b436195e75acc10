"""The contents of memory, as the history of what was written. A read looks back through it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.types import FloatType, IntType, PointerType
from llfp.semantics.values import Float, Int, L, Lane, LaneType, Pointer, choose
from llfp.semantics.world import (
    BLOCK_WIDTH,
    CONSTANT_BLOCKS,
    ERRNO_BLOCK,
    ESCAPED_BLOCKS,
    LOCAL_BLOCKS,
    PARAMETER_WIDTH,
)
from llfp.terms.bits import add, any_, boolean, conjuncts, eq, equals, extract, ite, join, plus, resize, shift, sub, ult
from llfp.terms.term import FALSE, TRUE, Term, constant, walk

if TYPE_CHECKING:
    from llfp.semantics.machine import Machine

BYTE = IntType(8)
_UNKNOWN_BLOCK_BITS = ESCAPED_BLOCKS.bit_length() - 1


class Write(NamedTuple):
    guard: Term
    pointer: Pointer
    lane: Lane
    size: int
    align: int


class Overwrite(NamedTuple):
    """Whole blocks get unknown contents: from the call at a position, or `undef` if there is none."""

    guard: Term
    covers: Callable[[Term], Term]
    position: Term | None


class Object(NamedTuple):
    size: int | None
    align: int
    writable: bool = True
    contents: Callable[[], Sequence[Write]] | None = None


def type_of(lane: Lane) -> LaneType:
    if isinstance(lane, Float):
        return FloatType(lane.format)
    return IntType(lane.bits.sort) if isinstance(lane, Int) else PointerType()


def moved(pointer: Pointer, distance: int) -> Pointer:
    return replace(pointer, offset=plus(pointer.offset, distance)) if distance else pointer


def map_blocks(block: Term, change: Callable[[Term], Term]) -> Term:
    """Apply a function to each block that a pointer may have been selected from."""
    if block.op == "ite":
        return ite(block.args[0], map_blocks(block.args[1], change), map_blocks(block.args[2], change))
    return change(block)


def is_shared(block: Term) -> Term:
    """Whether the block is a variable or unknown: no local, no constant and not `errno`."""
    return map_blocks(
        block, lambda each: equals(extract(each, _UNKNOWN_BLOCK_BITS, BLOCK_WIDTH - _UNKNOWN_BLOCK_BITS), 0)
    )


class Memory:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._world = machine, machine.world
        self.history: list[Write | Overwrite] = []
        self.objects: dict[int, Object] = {0: Object(0, 1 << 32), ERRNO_BLOCK: Object(4, 4)}
        self.escaped: dict[int, int] = {}
        """The shared number of each local that has escaped."""
        self.accesses: list[tuple[Term, Pointer, int, bool]] = []

    def pointer(self, block: int, offset: int = 0) -> Pointer:
        width = self._world.layout.pointer_width()
        return Pointer(constant(BLOCK_WIDTH, block), constant(width, offset), constant(PARAMETER_WIDTH, 0))

    def allocate(self, size: int, align: int) -> Pointer:
        block = LOCAL_BLOCKS + len(self.objects)
        self.objects[block] = Object(size, align)
        return self.pointer(block)

    def escape(self, pointer: Pointer) -> Pointer:
        """The pointer as the rest of the program knows it. From now on calls can reach what it points to."""

        def share(block: Term) -> Term:
            if block.value is None or block.value < LOCAL_BLOCKS:
                return block
            if block.value not in self.escaped:
                self.escaped[block.value] = ESCAPED_BLOCKS + len(self.escaped)
                for entry in self.history:
                    if (
                        isinstance(entry, Write)
                        and isinstance(entry.lane, Pointer)
                        and block in walk([entry.pointer.block])
                    ):
                        self.escape(entry.lane)
            return constant(BLOCK_WIDTH, self.escaped[block.value])

        return replace(pointer, block=map_blocks(pointer.block, share))

    def renumbered(self, block: Term, to_shared: bool) -> Term:
        numbers = self.escaped if to_shared else {shared: own for own, shared in self.escaped.items()}
        return map_blocks(
            block, lambda each: constant(BLOCK_WIDTH, numbers[each.value]) if each.value in numbers else each
        )

    def as_own(self, pointer: Pointer) -> Pointer:
        return replace(pointer, block=self.renumbered(pointer.block, to_shared=False))

    def visibility(self, block: Term, at_return: bool) -> tuple[Term, Term]:
        """Whether the rest of the program can see a block, and its number there. No local outlives the return."""

        def visible(each: Term) -> Term:
            number = each.value or 0
            return boolean(number < LOCAL_BLOCKS or (number in self.escaped and not at_return))

        return map_blocks(block, visible), self.renumbered(block, to_shared=True)

    def _base(self, block: Term) -> Term:
        width = self._world.layout.pointer_width()
        return ite(equals(block, 0), constant(width, 0), self._world.response("address", width, block))

    def address(self, pointer: Pointer) -> Term:
        return add(self._base(self.escape(pointer).block), pointer.offset)

    def pointer_at(self, address: Term) -> Pointer:
        if address.value is not None:
            return self.pointer(0, address.value)
        unknown = self._world.response("block at", _UNKNOWN_BLOCK_BITS, address, role="block")
        block = ite(equals(address, 0), constant(BLOCK_WIDTH, 0), resize(unknown, BLOCK_WIDTH))
        return Pointer(block, sub(address, self._base(block)), constant(PARAMETER_WIDTH, 0))

    def overwrite(self, guard: Term, covers: Callable[[Term], Term], position: Term | None) -> None:
        self.history.append(Overwrite(guard, covers, position))

    def write(self, guard: Term, pointer: Pointer, lane: Lane, size: int, align: int) -> None:
        if isinstance(lane, Pointer) and (pointer.block.value is None or not self.is_private(pointer.block.value)):
            self.escape(lane)
        self.history.append(Write(guard, pointer, lane, size, align))

    def fingerprint(self) -> Term:
        """A term that is equal on two sides that have made the same visible writes in the same order."""
        state = constant(32, 0)
        for entry in self.history:
            if isinstance(entry, Write) and not self.is_private(entry.pointer.block.value or 0):
                place = (self.renumbered(entry.pointer.block, to_shared=True), entry.pointer.offset)
                written = (entry.lane.poison, self._machine.bits_of(entry.lane))
                state = ite(entry.guard, self._world.response("memory state", 32, state, *place, *written), state)
        return state

    def is_constant(self, block: Term) -> Term:
        return map_blocks(block, lambda each: boolean(CONSTANT_BLOCKS <= (each.value or 0) < LOCAL_BLOCKS))

    def is_private(self, block: int) -> bool:
        return block >= LOCAL_BLOCKS and block not in self.escaped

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
            if isinstance(entry, Overwrite):
                if only_written:
                    return None
                layers.append(
                    (guard, self._assemble(type_, [self._unknown_byte(moved(pointer, i), entry) for i in range(size)]))
                )
                continue
            distance = sub(pointer.offset, entry.pointer.offset)
            if distance.value is not None and entry.size <= distance.value <= (1 << distance.sort) - size:
                continue
            if entry.size != size or not (distance.value == 0 or min(align, entry.align) >= size):
                return None
            layers.append((guard & eq(pointer.offset, entry.pointer.offset), self._reinterpret(entry.lane, type_)))
            if layers[-1][0] is TRUE:
                break
        if only_written and not (layers and layers[-1][0] is TRUE):
            return None
        return _stack(layers, lambda: self._assemble(type_, [self._first_byte(moved(pointer, i)) for i in range(size)]))

    def _look_back(self, pointer: Pointer, reach: Term, end: int | None) -> Iterator[tuple[Term, Write | Overwrite]]:
        """The entries that may touch the pointer's block, newest first, each with the condition on which it does."""
        known = set(conjuncts(reach))
        held = self.objects.get(-1 if pointer.block.value is None else pointer.block.value)
        for entry in reversed([*(held.contents() if held and held.contents else ()), *self.history[:end]]):
            touches = (
                eq(pointer.block, entry.pointer.block) if isinstance(entry, Write) else entry.covers(pointer.block)
            )
            if touches is not FALSE:
                guard = touches if known.issuperset(conjuncts(entry.guard)) else touches & entry.guard
                yield guard, entry
                if guard is TRUE and isinstance(entry, Overwrite):
                    return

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
            distance = sub(pointer.offset, entry.pointer.offset)
            inside = ult(distance, constant(distance.sort, entry.size))
            if inside is FALSE:
                continue
            bits = resize(self._machine.bits_of(entry.lane), 8 * entry.size)
            if self._world.layout.big_endian:
                distance = sub(constant(distance.sort, entry.size - 1), distance)
            places = shift("shl", resize(distance, bits.sort), constant(bits.sort, 3))
            layers.append((guard & inside, Int(extract(shift("lshr", bits, places), 0, 8), entry.lane.poison)))
            if layers[-1][0] is TRUE:
                break
        return _stack(layers, lambda: self._first_byte(pointer))

    def _unknown_byte(self, pointer: Pointer, entry: Overwrite | None) -> Int:
        if entry and entry.position is None:
            undef = self._machine.any_value(BYTE, undef=True)
            assert isinstance(undef, Int)
            return undef
        after = () if entry is None or entry.position is None else (entry.position,)
        place = (*after, self.renumbered(pointer.block, to_shared=True), pointer.offset)
        poison = self._world.response("memory poison", 1, *place, role="rare") if self._world.poison_inputs else FALSE
        return Int(self._world.response("memory", 8, *place, role="byte"), poison)

    def _first_byte(self, pointer: Pointer) -> Int:
        is_local = (pointer.block.value or 0) >= LOCAL_BLOCKS
        return self._unknown_byte(pointer, Overwrite(TRUE, is_shared, None) if is_local else None)

    def _assemble(self, type_: LaneType, parts: list[Int]) -> Lane:
        bits = join(part.bits for part in (parts[::-1] if self._world.layout.big_endian else parts))
        return self._machine.lane_from(
            type_, resize(bits, self._machine.width_of(type_)), any_(p.poison for p in parts)
        )

    def _reinterpret(self, lane: Lane, type_: LaneType) -> Lane:
        if type_of(lane) == type_ or (isinstance(lane, Pointer) and isinstance(type_, PointerType)):
            return lane
        if isinstance(type_, PointerType):
            self._machine.refutation_gaps.add("an integer is read as a pointer")
        bits = resize(self._machine.bits_of(lane), self._machine.width_of(type_))
        return self._machine.lane_from(type_, bits, lane.poison)

    def size_of(self, block: Term) -> Term:
        """The size of a block. An unknown one is complemented, so that the simplest answer is the roomiest."""
        width = self._world.layout.pointer_width()

        def size(each: Term) -> Term:
            known = self.objects.get(-1 if each.value is None else each.value)
            if known and known.size is not None:
                return constant(width, known.size)
            unknown = resize(~self._world.response("object size", width - 1, each, role="rare"), width)
            return ite(equals(each, 0), constant(width, 0), unknown)

        return map_blocks(block, size)

    def check_access(self, pointer: Pointer, size: int, align: int, writes: bool) -> Pointer:
        """Make a bad access undefined. Gives the pointer, which is then neither poison nor undef."""
        machine = self._machine
        [defined] = machine.well_defined([pointer], "accesses memory through a poison or undef pointer")
        assert isinstance(defined, Pointer)
        pointer = defined
        machine.undefined_if(~self.dereferenceable(pointer, size), "accesses memory out of bounds")
        machine.undefined_if(~self.aligned(pointer, align), "accesses memory at too low an alignment")
        if writes:
            machine.undefined_if(map_blocks(pointer.block, self._is_read_only), "writes to read-only memory")
        self.touch(pointer, "writes" if writes else "reads", TRUE)
        self._check_noalias(pointer, size, writes)
        if self.escaped and any(each.op == "apply" for each in walk([pointer.block])):
            machine.proof_gaps.add("a pointer from memory or from a call may point to a local that has escaped")
        return pointer

    def dereferenceable(self, pointer: Pointer, size: int) -> Term:
        end = plus(pointer.offset, size)
        return ~ult(self.size_of(pointer.block), end) & ~ult(end, pointer.offset)

    def aligned(self, pointer: Pointer, align: int) -> Term:
        def base_is_aligned(block: Term) -> Term:
            known = self.objects.get(-1 if block.value is None else block.value)
            if known is None or known.align >= align:
                return TRUE
            # An optimizer may raise an object's alignment, but only by declaring it.
            return equals(extract(self._base(block), 0, align.bit_length() - 1), 0)

        if align < 2:
            return TRUE
        return equals(extract(pointer.offset, 0, align.bit_length() - 1), 0) & map_blocks(
            pointer.block, base_is_aligned
        )

    def _is_read_only(self, block: Term) -> Term:
        if block.value in self.objects:
            return FALSE if self.objects[block.value or 0].writable else TRUE
        return self._world.response("read-only", 1, block, role="rare")

    def touch(self, pointer: Pointer, verb: str, condition: Term) -> None:
        """Hold a read or a write against the function's `memory` attribute and those of its parameters."""
        machine = self._machine
        if machine.ruled_out:
            through_parameter = ~equals(pointer.parameter, 0)
            machine.does(f"{verb} argmem", condition & through_parameter)
            machine.does(f"{verb} other", condition & ~through_parameter & is_shared(pointer.block))
            machine.does(f"{verb} errnomem", condition & equals(pointer.block, ERRNO_BLOCK))
        for attribute in ("readnone", "readonly" if verb == "writes" else "writeonly"):
            machine.undefined_if(
                condition & self.based_on(pointer, attribute), f"{verb} through a {attribute} parameter"
            )

    def based_on(self, pointer: Pointer, attribute: str, argument: str | None = None) -> Term:
        """Whether the pointer comes from a parameter with the attribute."""
        parameters = self._machine.function.parameters
        marked = [
            i + 1
            for i, each in enumerate(parameters)
            if attribute in each.attributes and argument in (None, each.attributes[attribute])
        ]
        if marked and marked[-1] >= 255:
            raise UnsupportedError(f"`{attribute}` past the 254th parameter")
        return any_(equals(pointer.parameter, number) for number in marked)

    def _check_noalias(self, pointer: Pointer, size: int, writes: bool) -> None:
        machine = self._machine
        if not any("noalias" in each.attributes for each in machine.function.parameters):
            return
        for guard, other, other_size, other_writes in self.accesses:
            if (writes or other_writes) and (apart := ~eq(pointer.parameter, other.parameter)) is not FALSE:
                promised = self.based_on(pointer, "noalias") | self.based_on(other, "noalias")
                distance = plus(sub(pointer.offset, other.offset), size - 1)
                overlap = eq(pointer.block, other.block) & ult(distance, constant(distance.sort, size + other_size - 1))
                machine.undefined_if(guard & apart & promised & overlap, "accesses what a noalias parameter does")
        self.accesses.append((machine.reach, pointer, size, writes))


def _stack(layers: list[tuple[Term, L]], bottom: Callable[[], L]) -> L:
    """The first layer whose condition holds."""
    lane = layers.pop()[1] if layers and layers[-1][0] is TRUE else bottom()
    for condition, above in reversed(layers):
        lane = choose(condition, above, lane)
    return lane
