"""The state at a loop's cut, apart from its variables: forgetting it, and checking that the rest stays as it is."""

from collections.abc import Iterator
from itertools import pairwise

from llfp.ir.types import VectorType, scalar_of
from llfp.kernel.plans import Cell, Cut
from llfp.semantics.instructions.accesses import as_writes, extent, fetch, lane_offsets
from llfp.semantics.machine import Machine
from llfp.semantics.state.blocks import anywhere, is_constant, is_local, is_shared, map_blocks, moved, outlives_return
from llfp.semantics.state.history import Entry, Overwrite, Write
from llfp.semantics.state.values import Lanes, LaneType, Pointer, lane_types
from llfp.semantics.state.world import LOCAL_BLOCKS
from llfp.terms.bits import any_, boolean, eq
from llfp.terms.term import FALSE, TRUE, Term


class LoopFrame:
    def __init__(self, machine: Machine, cut: Cut) -> None:
        """A local whose cells are not sound variables is treated as memory, so `self.cut` may claim less."""
        self._machine, self._memory = machine, machine.memory
        self._locals = list(self._memory.live_locals())
        if spoilt := {each.local for each in cut.cells if not self._is_variable(each, cut)}:
            cells = tuple(each for each in cut.cells if each.local not in spoilt)
            cut = cut._replace(kept=cut.kept - spoilt, cells=cells, writes=True, escapes=True)
        self.cut = cut
        self._exposed = [each for each in self._locals if each not in cut.kept]
        self._alive = [each for each in self._locals if self._memory.dead.get(each) is not TRUE]
        self._new: list[int] = []
        """The locals that each iteration makes."""

    def _pointer(self, cell: Cell) -> Pointer:
        return self._memory.pointer(cell.local, cell.offset)

    def _is_variable(self, cell: Cell, cut: Cut) -> bool:
        """Whether a value lies there alone and in one piece. Otherwise one poison byte would spoil the others."""
        machine, memory, type_, start = self._machine, self._memory, cell.type, self._pointer(cell)
        if cell.local not in cut.kept or cell.local not in self._locals or memory.is_dead(start.block) is TRUE:
            return False
        if machine.frames[-1].allocates(start.block) is FALSE or any(
            each.start.block is start.block for each in machine.frames[-1].parameters
        ):
            return False  # a promise may make its contents depend on the writes of earlier iterations
        if not isinstance(scalar_of(type_), LaneType) or (isinstance(type_, VectorType) and type_.scalable):
            return False
        spans = sorted((each.offset, extent(machine, each.type)) for each in cut.cells if each.local == cell.local)
        if (
            machine.width_of(lane_types(type_)[0]) % 8
            or cell.offset < 0
            or any(sum(a) > b[0] for a, b in pairwise(spans))
        ):
            return False
        size = machine.world.layout.store_size
        unseen = (each for each in memory.history if isinstance(each, Overwrite) and each.position is not None)
        has_any_bytes = any(each.covers(start.block) is not FALSE for each in unseen)
        return all(
            memory.read_whole(moved(start, offset), each, size(each), 1, machine.path, None, has_any_bytes)
            for offset, each in lane_offsets(machine, type_)
        )

    def cell_values(self) -> list[Lanes]:
        return [fetch(self._machine, self._pointer(each), each.type) for each in self.cut.cells]

    def may_change(self, block: Term) -> Term:
        """Whether the iterations may write the block, and it is forgotten."""

        def test(each: Term) -> Term:
            return boolean(each.value in self._exposed) | (outlives_return(each) & ~is_constant(each))

        return map_blocks(block, test) if self.cut.writes else FALSE

    def expose(self) -> None:
        """Before the first arrival, let happen all that an earlier iteration may have done to pointers."""
        machine, memory, cut = self._machine, self._memory, self.cut
        memory.may_leave_bounds |= cut.leaves_bounds
        for local in self._exposed if cut.writes or cut.escapes else ():
            memory.lose_track_of(local, cut.escapes)
        if cut.escapes:
            memory.escaped.update((each.basis, TRUE) for frame in machine.frames for each in frame.parameters)

    def forget(self, position: Term, cell_values: list[Lanes]) -> None:
        """Go on from any iteration. The unknowns depend on the arrival's position, so the two sides share them."""
        machine, memory, cut = self._machine, self._memory, self.cut
        if cut.writes:
            memory.overwrite(machine.path, self.may_change, position, anywhere if cut.stores_undef else is_local)
        if cut.frees:
            held = dict(memory.captured)
            memory.may_free(machine.path, lambda each: is_shared(each) | held.get(each.value or 0, FALSE), position)
        machine.scramble_environment(position)
        machine.synchronise()
        first_cell = len(memory.history)
        for cell, lanes in zip(cut.cells, cell_values, strict=True):
            for write in as_writes(machine, self._pointer(cell), cell.type, lanes, 1, machine.path):
                memory.write(*write)
        self._cells = set(map(_extent, memory.history[first_cell:]))
        self._first_entry, self._first_free = len(memory.history), len(memory.frees)
        self._objects, self._marks, self._counts = set(memory.objects), memory.marks(), self._counted()
        self._modes = machine.environment.modes

    def _counted(self) -> object:
        return self._memory.may_leave_bounds, [len(each.allocations) for each in self._machine.frames]

    def _disturbs(self, entry: Entry, kept: list[Term]) -> Term:
        """Whether a change is to memory that was not forgotten."""
        if isinstance(entry, Overwrite):
            return any_([boolean(entry.position is not None and not self.cut.writes), *map(entry.covers, kept)])
        if _extent(entry) in self._cells:
            return FALSE
        is_outside = boolean(not self.cut.writes)
        return map_blocks(
            entry.pointer.block, lambda each: boolean(each in kept) | (outlives_return(each) & is_outside)
        )

    def violations(self) -> Iterator[Term]:
        """At the next arrival, the conditions on which state that was not forgotten has changed."""
        machine, memory, cut = self._machine, self._memory, self.cut
        for local in self._exposed if cut.writes else ():
            memory.lose_track_of(local, False)
        # A local that is dead at each arrival gets new contents when it comes to life.
        alive = (memory.pointer(each).block for each in self._alive)
        kept = [each for each in alive if self.may_change(each) is FALSE]
        yield from (each.guard & self._disturbs(each, kept) for each in memory.history[self._first_entry :])
        yield from (guard for guard, *_ in memory.frees[self._first_free :] if not cut.frees)
        self._new = [each for each in memory.objects.keys() - self._objects if each >= LOCAL_BLOCKS]
        yield from (~memory.deallocated.get(each, memory.released.get(each, FALSE)) for each in self._new)
        older = {*self._locals, *(each.basis for frame in machine.frames for each in frame.parameters)}
        yield from (~eq(now, self._marks.get(key, FALSE)) for key, now in memory.marks().items() if key[1] in older)
        yield boolean(self._counted() != self._counts)
        if not machine.world.strict:
            yield from (~eq(*each) for each in zip(self._modes, machine.environment.modes, strict=True))

    def renews_a_local_of(self, source: "LoopFrame") -> bool:
        """Whether the rest of the program takes a local of each iteration for one that lasts through the source's."""
        lasting = set(map(source._memory.shared_numbers.get, source._alive))
        return any(self._memory.shared_numbers.get(each, 0) in lasting for each in self._new)


def _extent(entry: Entry) -> object:
    return (*entry.pointer.terms(), entry.size) if isinstance(entry, Write) else None
