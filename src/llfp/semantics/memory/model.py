"""Memory as a function uses it: which accesses are defined, and what the rest of the program can see."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from llfp.ir.catalogue.effects import AccessKind
from llfp.semantics.memory import promises
from llfp.semantics.memory.contents import Contents
from llfp.semantics.state.blocks import (
    BlockTest,
    is_constant,
    is_token,
    locals_in,
    map_blocks,
    outlives_return,
    same_block,
)
from llfp.semantics.state.history import Access, Overwrite, Write
from llfp.semantics.state.offsets import spread
from llfp.semantics.state.values import Lane, Pointer
from llfp.semantics.state.world import BLOCK_WIDTH, STACK_BLOCKS
from llfp.terms.bits import (
    any_,
    eq,
    equals,
    ite,
)
from llfp.terms.term import FALSE, TRUE, Term, constant


def _is_from_elsewhere(block: Term) -> bool:
    """Whether a pointer has come from memory, from a call or from an integer."""
    return any(each.op == "apply" for each in (block, *block.args))


class Memory(Contents):
    def share(self, pointer: Pointer) -> Pointer:
        # Two fat pointers to one byte may differ. A function can find that they meet only by a write and a read.
        if self._world.space(pointer.space).is_opaque and self._has_read_after_write():
            self.state.cannot_prove("two pointers to one byte that are more than an address are not told apart")
        return super().share(pointer)

    def _has_read_after_write(self) -> bool:
        fat = [each for each in self.accesses if self._world.space(each.pointer.space).is_opaque]
        pairs = ((a, b) for place, a in enumerate(fat) if a.writes for b in fat[place:] if not b.writes)
        return any(a.pointer.block is not b.pointer.block for a, b in pairs)

    def expose(self, pointer: Pointer) -> None:
        promises.capture(self, pointer)
        super().expose(pointer)

    def fingerprint(self, sees: BlockTest) -> Term:
        """A term that is equal on two sides that have made the same writes to these blocks in the same order."""
        state, respond = constant(32, 0), self._world.response
        locals_ = [[constant(BLOCK_WIDTH, each) for each in pair] for pair in self.shared_numbers.items()]
        filled: set[Term] = set()
        for entry in self.history:
            if not isinstance(entry, Overwrite) and (seen := entry.guard & sees(entry.pointer.block)) is not FALSE:
                if isinstance(entry, Write):
                    written = [entry.lane.poison, self.state.bits_of(entry.lane)]
                    written += [self.share(entry.lane).block] if isinstance(entry.lane, Pointer) else []
                else:
                    self.state.cannot_prove("a call that only reads memory follows a long fill or copy")
                    written = [FALSE, entry.length]
                place = (self.share(entry.pointer).block, entry.pointer.offset)
                state = ite(seen, respond("memory state", 32, state, *place, *written), state)
            elif isinstance(entry, Overwrite):
                for own, shared in locals_:
                    if (seen := entry.guard & entry.covers(own) & sees(own)) is FALSE:
                        continue
                    if entry.position is not None:
                        filled.add(own)
                    elif own in filled or state.value is None:
                        state = ite(seen, respond("memory reset", 32, state, shared), state)
        for own, shared in locals_:
            has_ended = self.is_dead(own) | self.dangling.get(own.value or 0, FALSE)
            state = ite(has_ended & sees(own), respond("memory ended", 32, state, shared), state)
        return state

    def check_access(self, pointer: Pointer, size: int, align: int, writes: bool) -> Pointer:
        """Make a bad access undefined. Gives the pointer, which is then neither poison nor undef."""
        return self.check_range(pointer, constant(pointer.offset.sort, size), align, writes)

    def check_range(self, pointer: Pointer, size: Term, align: int, writes: bool) -> Pointer:
        state = self.state
        [defined] = state.well_defined([pointer], "accesses memory through a poison or undef pointer")
        assert isinstance(defined, Pointer)
        pointer = self.located(defined)
        narrow = self.cast_from.get(defined.block)
        if (placed := self.without_null(pointer)) is not pointer:
            state.undefined_if(equals(pointer.block, 0), "accesses memory through null")
        pointer = self.follow(placed)
        if pointer.block.value == 0 and pointer.offset.value and is_token(pointer.offset):
            state.cannot_decide("one of the last two addresses is accessed")
        if size.value == 0:
            state.cannot_decide("an access has no bytes")
        if defined.block in self.cast_to_constant and self._world.space(pointer.space).is_constant:
            state.only_as_the_source(
                "reads through its own cast to a constant address space", ~is_constant(defined.block)
            )
        if pointer.space:
            is_elsewhere = ~self.is_reached_from(pointer.block, pointer.space)
            state.undefined_if(is_elsewhere, "accesses an object that its address space does not reach")
        state.undefined_if(~self.dereferenceable(pointer, size), "accesses memory out of bounds")
        if narrow:  # the same offset, as the narrow pointer would have it
            pointer = replace(pointer, offset=spread(pointer.offset, narrow))
        self.note_extent(pointer, size.value or 0)
        is_gone = FALSE if writes or self._world.program_start else self.is_released(defined.block)
        # Such a read gives poison, and may be undefined too.
        state.breach(None, is_gone, "reads a local that is gone", is_sure=False, casts_doubt=True)
        state.undefined_if(self.is_freed(pointer.block) & ~is_gone, "accesses memory that has been freed")
        state.undefined_if(~self.aligned(pointer, align), "accesses memory at too low an alignment")
        if writes:
            state.undefined_if(self.is_read_only(pointer.block), "writes to read-only memory")
            state.undefined_if(self.is_dead(pointer.block), "writes to a local outside its lifetime")
        promises.touch(self, pointer, AccessKind.WRITE if writes else AccessKind.READ, TRUE)
        promises.record(self, pointer, size, writes)
        return pointer

    def store_back(self, when: Term, pointer: Pointer, size: int, is_alone: bool) -> None:
        state, length = self.state, constant(pointer.offset.sort, size)
        if not self._world.program_start:
            guard = when & state.path & state.running
            access = Access(
                guard, pointer, length, True, state.instruction, step=len(state.trace.steps), epoch=state.epoch
            )
            promises.hold_to_noalias(self, access)
            promises.touch(self, pointer, AccessKind.WRITE, when)
            self.stored_back.append((access, is_alone))

    def set_errno(self, entry: Write | Overwrite) -> None:
        """A library's write, which is no access of the function's own."""
        self.errno()
        promises.write_errno(self, entry.guard)
        if self._world.program_start and isinstance(entry, Write):
            self.write(*entry)
        else:
            self.enter(entry, of_errno=True)

    def follow(self, pointer: Pointer) -> Pointer:
        """A pointer that is about to be used. One from memory or from a call may be to a local that has escaped."""
        return replace(pointer, block=map_blocks(pointer.block, self._or_escaped)) if self.captured else pointer

    def _or_escaped(self, block: Term) -> Term:
        if not _is_from_elsewhere(block):
            return block
        state, number = self.state, self._world.response("local at", BLOCK_WIDTH, block, role="rare")
        for shared, local in sorted((shared, local) for local, shared in self.shared_numbers.items()):
            if (is_it := self.captured.get(local, FALSE) & equals(number, shared)) is not FALSE:
                state.doubt(is_it, "only where a pointer from elsewhere is to a local that has escaped")
                block = ite(is_it, constant(BLOCK_WIDTH, local), block)
        return block

    def end_frame(self, earlier: int) -> None:
        """A callee has returned, and its locals are gone: all objects of that kind but so many earlier ones."""
        for block in (each for each in list(self.objects)[earlier:] if each >= STACK_BLOCKS):
            self.dead[block] = TRUE
            self.released[block] = TRUE
            if block in self.shared_numbers:
                self.overwrite(self.state.path, partial(same_block, constant(BLOCK_WIDTH, block)), None)

    def lose_track_of(self, local: int, leaks: bool) -> None:
        """A loop gives a local any contents, so a pointer that is read from it may be any that it held."""
        self.mark_captured(pointer := self.pointer(local), self.state.path if leaks else FALSE)
        self.share(pointer)
        for guard, stored in self._pointers_in(local):
            self.share(stored)
            self.mark_captured(stored, guard)

    def seen_at_event(self, sees: BlockTest, values: Sequence[Lane]) -> BlockTest:
        """What is freed is not seen. Where all that outlives the function is, so are the allocations that get out."""
        if (is_freed := self.deallocated_by_now()) is None:
            return sees
        if sees is not outlives_return or not self.allocations:
            return lambda block: sees(block) & ~is_freed(block)
        given = [self.as_own(each) for each in values if isinstance(each, Pointer)]
        for each in given:
            self.lend(each, ~each.poison)
        held = {number: self.captured.get(number, FALSE) for number in self.allocations}

        def is_seen(block: Term) -> Term:
            if block.value not in held:
                return outlives_return(block)
            return held[block.value or 0] | any_(same_block(block, each.block) & ~each.poison for each in given)

        return lambda block: map_blocks(block, is_seen) & ~is_freed(block)

    def note_dangling(self, when: Term, position: Term, values: Sequence[Lane]) -> None:
        """An event may show a freed allocation, as an operand or by an earlier escape, only if the source's does."""
        state = self.state
        given = [self.as_own(each) for each in values if isinstance(each, Pointer)]
        for number, is_freed in self.dangling.items():
            block = constant(BLOCK_WIDTH, number)
            is_given = any_(same_block(each.block, block) & ~each.poison for each in given)
            if (shows := when & is_freed & (is_given | self.captured.get(number, FALSE))) is not FALSE:
                shows &= eq(position, self._world.input("any event", position.sort))
                state.promise(("dangles", number), state.path & shows)
                state.breach(("dangles", number), shows, "may show memory that it has freed", is_sure=False)

    def is_fresh(self, pointer: Pointer) -> Term:
        """Whether it is null, or the only way to an allocation of the function's: what `noalias` says of a result."""
        own = (equals(pointer.block, each) & ~self.captured.get(each, FALSE) for each in self.allocations)
        return pointer.poison | pointer.is_null | any_(own)

    def is_exposed(self, block: Term) -> Term:
        """Whether the rest of the program can find what is stored in the block."""
        held = any_(equals(block, each) & self.captured.get(each, FALSE) for each in locals_in(block))
        return outlives_return(block) | held
