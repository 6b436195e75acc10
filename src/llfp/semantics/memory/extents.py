"""Which bytes are there: the size of each object, the address spaces that reach it, and whether it has been freed."""

from __future__ import annotations

from llfp.ir.address_spaces import GLOBAL, PRIVATE, SEGMENT_BITS, has_segments
from llfp.semantics.memory.objects import Allocation, Object, Objects, as_shared
from llfp.semantics.state.blocks import (
    BlockTest,
    arms,
    difference,
    map_blocks,
    outlives_return,
    same_block,
)
from llfp.semantics.state.offsets import spread
from llfp.semantics.state.path import PathState
from llfp.semantics.state.values import Lane, Pointer
from llfp.semantics.state.world import (
    BLOCK_WIDTH,
    LOCAL_BLOCKS,
    SHARED_HEAP_BLOCKS,
    STACK_BLOCKS,
    SharedLocal,
)
from llfp.terms.bits import (
    any_,
    boolean,
    eq,
    equals,
    extract,
    first_of,
    ite,
    offset_of,
    resize,
    slt,
    top_bit,
)
from llfp.terms.operations import signed
from llfp.terms.term import FALSE, TRUE, Term, constant


class Extents(Objects):
    def __init__(self, state: PathState) -> None:
        super().__init__(state)
        self.variable_sizes: dict[int | None, Term] = {}
        self.frees: list[tuple[Term, BlockTest, Term]] = []
        self.dangling: dict[int, Term] = {}
        """By allocation, the condition on which the function has got it and freed it."""
        self._deallocated_outside: list[tuple[Term, Term]] = []
        """When the function has freed which block that it did not allocate."""
        self._spans: dict[tuple[Term, Term], tuple[int, int]] = {}
        self._least_sizes: dict[Term, int] = {}
        """By block, how large it is unless the function is undefined."""
        self._freed: dict[Term, tuple[int, Term]] = {}
        """By block: how many of `frees` have been looked at, and the condition on which one has freed it."""

    def allocate_in_family(self, family: str, size: Term, asked: int | None, position: Term) -> tuple[Pointer, Term]:
        """An object on the heap, and whether the allocator has none to give. Like allocations of the sides agree.

        One that asks for no alignment may get more than a pointer's, so it is unlike any that asks."""
        state, name = self.state, self.state.instruction.name or ""
        number = self._shared_number(SharedLocal(name, size, family)) - SHARED_HEAP_BLOCKS + LOCAL_BLOCKS
        fails = self._world.response(f"allocation {number} at {asked} fails", 1, size, role="rare")
        align = asked or self._world.layout.pointer_width() // 8
        earlier = STACK_BLOCKS + len(self.objects), position, any_(each[0] for each in self.frees), dict(self.dangling)
        self.allocations[number] = Allocation(family, state.path & state.running, fails, *earlier)
        self.objects[number] = Object(size.value or 0, align, name=name, made_by=state.instruction)
        self.variable_sizes[number], self.deallocated[number] = size, ~state.path | fails
        return self.pointer(number), fails

    def deallocate(self, block: Term, position: Term) -> None:
        """The running path frees the block."""
        path = self.state.path
        for number in self.allocations:
            if (frees := path & same_block(block, constant(BLOCK_WIDTH, number))) is not FALSE:
                self.deallocated[number] |= frees
                self.dangling[number] = self.dangling.get(number, FALSE) | frees
        if (is_outside := path & outlives_return(block)) is not FALSE:
            self._deallocated_outside.append((is_outside, block))
            self.may_free(is_outside, lambda other: same_block(block, other), position)  # which a loop's cut checks

    def deallocated_by_now(self) -> BlockTest | None:
        """The blocks that the function itself has freed, if there are any."""
        own, outside = dict(self.deallocated), list(self._deallocated_outside)

        def test(block: Term) -> Term:
            if block.value in own:
                return own[block.value or 0]
            return any_(when & same_block(block, each) for when, each in outside)

        return (lambda block: map_blocks(block, test)) if own or outside else None

    def is_deallocated(self, block: Term) -> Term:
        return test(block) if (test := self.deallocated_by_now()) else FALSE

    def may_free(self, guard: Term, covers: BlockTest, position: Term) -> None:
        if guard is not FALSE:
            self.frees.append((guard, covers, position))

    def _is_on_heap(self, block: Term) -> Term:
        return self._world.response("on the heap", 1, block, role="rare")

    def can_be_freed(self, block: Term) -> Term:
        """By a callee."""

        def can_be(each: Term) -> Term:
            is_fixed = each.value in self.objects and each.value not in self.allocations
            return FALSE if is_fixed else self._is_on_heap(self._as_all_know_it(each))

        return map_blocks(block, can_be)

    def _as_all_know_it(self, block: Term) -> Term:
        """An allocation has its shared number even before it is shown."""
        return constant(BLOCK_WIDTH, as_shared(block.value or 0)) if block.value in self.allocations else block

    def is_freed(self, block: Term) -> Term:
        if block.op == "ite" and self.allocations:
            return map_blocks(block, self.is_freed)
        is_gone = self.is_released(block) | self.is_deallocated(block)
        if self._world.program_start or (on_heap := self.can_be_freed(block)) is FALSE:
            return is_gone
        respond, shared, is_own = self._world.response, self._as_all_know_it(block), block.value in self.allocations
        done, freed = self._freed.get(block) or (0, FALSE if is_own else respond("freed before", 1, block, role="rare"))
        for guard, covers, position in self.frees[done:]:
            freed |= guard & covers(block) & respond("frees this", 1, position, shared, role="rare")
        self._freed[block] = len(self.frees), freed
        return is_gone | (on_heap & freed)

    def _size_answer(self, block: Term) -> tuple[Term, int]:
        """How an unknown size differs from the simplest, which fills the room that `_base` leaves."""
        width = self._world.offset_width
        simplest = (1 << min(self._world.index_widths) // 2) - 1
        return self._world.response("object size", width - 1, block, role="rare"), simplest

    def _unknown_size(self, block: Term) -> Term:
        answer, simplest = self._size_answer(block)
        return resize(answer ^ constant(answer.sort, simplest), answer.sort + 1)

    def size_of(self, block: Term) -> Term:
        width = self._world.offset_width

        def size(each: Term) -> Term:
            known = self.objects.get(-1 if each.value is None else each.value)
            if each.value in self.variable_sizes:
                return self.variable_sizes[each.value]
            if known and known.size is not None:
                return constant(width, known.size)
            return ite(equals(each, 0), constant(width, 0), self._unknown_size(each))

        return map_blocks(block, size)

    def _growth(self, block: Term) -> Term:
        width = self._world.offset_width
        return resize(self._world.response("object size to come", width - 1, block, role="rare"), width)

    def _capacity(self, block: Term) -> Term:
        """The size that it may grow to, as a mapping can. Pointers are in bounds that far."""

        def capacity(each: Term) -> Term:
            size, is_fixed = self.size_of(each), each.value in self.objects or self._world.program_start
            return size if is_fixed else ite(equals(each, 0), size, size | self._growth(each))

        return map_blocks(block, capacity)

    def dereferenceable(self, pointer: Pointer, size: int | Term) -> Term:
        """With a size of 0, whether it is in bounds. No object takes half the address space, so its room is signed."""
        self.state.require_plain_pointers(pointer.space)
        if isinstance(size, int) and size >> pointer.offset.sort:
            return FALSE
        size = constant(pointer.offset.sort, size) if isinstance(size, int) else size
        held, start = self.objects.get(pointer.block.value or 0), pointer.offset.value
        objects = (self.objects.get(each.value or 0) for each in arms(pointer.block))
        if (start, size.value) != (0, 0) and any(each and each.is_code for each in objects):
            self.state.cannot_decide("the code of a function is not modelled as memory")
        is_reached = (self.fits if size.value == 0 else self.is_reached_from)(pointer.block, pointer.space)
        if held and start is not None and size.value is not None and 0 < start + size.value <= held.least_size:
            return is_reached
        offset = spread(pointer.offset, self._world.space(pointer.space).index_width)
        room = difference((self._capacity if size.value == 0 else self.size_of)(pointer.block), offset)
        return is_reached & ~top_bit(offset) & ~top_bit(size) & ~slt(room, size)

    def note_extent(self, pointer: Pointer, size: int) -> None:
        """The running instruction is undefined unless so many bytes are there."""
        if pointer.block.value is None and self.state.path is TRUE and self.state.running is TRUE:
            base, distance = offset_of(pointer.offset)
            if abs(start := signed(distance, base.sort)) + size < 1 << base.sort - 2:
                low, high = self._spans.get((pointer.block, base), (start, start))
                low, high = self._spans[pointer.block, base] = min(low, start), max(high, start + size)
                self._least_sizes[pointer.block] = max(self._least_sizes.get(pointer.block, 0), high - low)

    def is_larger(self, block: Term, accessed: int, than: int | None) -> bool:
        """Whether an unknown object, of which so many bytes are accessed at once, is sure to exceed a known one."""
        held = self.objects.get(than or 0)
        return held is not None and 0 < (held.size or 0) < max(accessed, self._least_sizes.get(block, 0))

    def fits(self, block: Term, space: int) -> Term:
        """Whether the object takes less than half of the space."""
        if (width := self._world.space(space).index_width) == (whole := self._world.offset_width):
            return TRUE
        return equals(extract(self._capacity(block), width - 1, whole - width + 1), 0)

    def is_reached_from(self, block: Term, space: int) -> Term:
        """Whether pointers of the space can access the object."""
        segment = self._world.space(space).segment
        if segment is None or self._world.program_start:
            return self.fits(block, space)
        return self.fits(block, space) & self.is_in_segment(block, segment)

    def lies_in(self, pointer: Pointer, space: int) -> Term:
        """Whether the object that it can access is in the segment of that space. Only a GPU's memory has segments."""
        own, wanted = self._world.space(pointer.space).segment, self._world.space(space).segment
        if wanted is None or own is not None:
            return boolean(wanted is not None and own == wanted)
        return self.is_in_segment(pointer.block, wanted)

    def is_in_segment(self, block: Term, segment: int) -> Term:
        def is_in(each: Term) -> Term:
            if held := self.objects.get(-1 if each.value is None else each.value):
                return boolean(each.value and self._segment_of(each.value, held.space) == segment)
            return equals(self._unknown_segment(each), segment) & ~equals(each, 0)

        return map_blocks(block, is_in)

    def expect_in_global_memory(self, pointer: Lane) -> None:
        """A generic pointer that a GPU has from its host, which can name no other segment."""
        is_on_gpu = has_segments(self._world.source.module.triple) and not self._world.program_start
        if is_on_gpu and isinstance(pointer, Pointer) and not pointer.space:
            is_there = pointer.poison | equals(pointer.block, 0) | self.is_in_segment(pointer.block, GLOBAL)
            self.state.behaviour.preconditions.append(~self.state.path | is_there)

    def _segment_of(self, block: int, space: int) -> int:
        segment = self._world.space(space).segment
        return segment if segment is not None else PRIVATE if block >= STACK_BLOCKS else GLOBAL

    def _unknown_segment(self, block: Term) -> Term:
        """The simplest answers put the object of each argument where its space says."""
        world = self._world
        likely = [
            (eq(block, lane.block), constant(SEGMENT_BITS, segment))
            for lanes in world.arguments()
            for lane in lanes
            if isinstance(lane, Pointer) and (segment := world.space(lane.space).segment)
        ]
        answer = world.response("segment", SEGMENT_BITS, block, role="rare")
        return answer ^ first_of(*likely, otherwise=constant(SEGMENT_BITS, GLOBAL))

    def _place_in_space(self, block: int, space: int) -> None:
        """Of an object that unknown pointers may point to as well."""
        number = constant(BLOCK_WIDTH, block)
        if has_segments(self._world.source.module.triple):
            self.state.assume(equals(self._unknown_segment(number), self._segment_of(block, space)))
        if (fits := self.fits(number, space)).value is None:
            self.state.assume(fits)

    def is_read_only(self, block: Term) -> Term:
        def read_only(each: Term) -> Term:
            if each.value in self.objects:
                return boolean(not self.objects[each.value or 0].writable)
            return self._world.response("read-only", 1, each, role="rare")

        return map_blocks(block, read_only)
