"""Going from one address space to another, and asking which segment of a GPU's memory a pointer is in."""

from dataclasses import replace

from llfp.ir.address_spaces import GLOBAL, PRIVATE, REGION, SHARED, has_segments
from llfp.semantics.memory.model import Memory
from llfp.semantics.state.blocks import is_constant, is_token, map_blocks, same_block
from llfp.semantics.state.offsets import narrowed, widened
from llfp.semantics.state.values import Pointer, depends_on_undef
from llfp.terms.bits import any_, eq, equals, ite
from llfp.terms.term import FALSE, Term

_SPACES = {SHARED: 3, PRIVATE: 5}
"""The narrow spaces, which AMDGPU and NVPTX number alike."""


def cast(memory: Memory, pointer: Pointer, space: int) -> Pointer:
    """The same byte of the same object, as a pointer of another space."""
    state, world = memory.state, memory.state.world
    old, new = world.space(pointer.space), world.space(space)
    offset = widened(narrowed(pointer.offset, new.index_width), pointer.offset.sort)
    if new.index_width >= old.index_width:
        offset = pointer.offset
    result = replace(pointer, offset=offset, space=space)
    if world.program_start:
        return result
    if REGION in (old.segment, new.segment):
        state.cannot_decide("no generic pointer reaches region memory")
    if depends_on_undef([pointer]):
        state.cannot_refute("an undef pointer is cast to another address space")
    if any(each.is_constant and each.segment == GLOBAL for each in (old, new)):
        _take_for_constant(memory, pointer, is_new=not old.is_constant)
    block, is_null = pointer.block, equals(pointer.block, 0)
    if old.numbering != new.numbering:
        # Null need not become null. It becomes an object of its own, which a cast back turns into null again.
        memory.changes_numbering = True
        if block.value == 0 and pointer.offset.value and is_token(pointer.offset):
            state.cannot_decide("one of the last two addresses is cast to another address space")
        ours, theirs, null = memory.block_at_null(pointer), memory.block_at_null(result), memory.pointer(0).block
        block = map_blocks(block, lambda each: ite(equals(each, 0), ours, ite(same_block(each, theirs), null, each)))
        is_inside = ~is_null & memory.dereferenceable(pointer, 0) & ~equals(block, 0)
        state.doubt(state.path & ~is_inside, "only where a pointer to no object is cast to another address space")
    held = memory.objects.get(block.value) if block.value else None
    if old.index_width < new.index_width and (held.space == pointer.space if held else block is not pointer.block):
        memory.cast_from[block] = old.index_width
    is_lost = ~is_null & (~memory.is_reached_from(pointer.block, pointer.space) | _is_refused(memory, pointer, space))
    if old.numbering != new.numbering:
        is_lost &= ~equals(block, 0)
    state.doubt(state.path & is_lost, "only where the target cannot cast a pointer to another address space")
    return replace(result, block=block, poison=state.poison_cause(is_lost, "is a cast that the target cannot make"))


def _take_for_constant(memory: Memory, pointer: Pointer, is_new: bool) -> None:
    """Global memory that a constant space reaches must not change, which the target may not be the first to say."""
    state, block, reason = memory.state, pointer.block, "may cast a pointer to a constant address space"
    is_it = ~pointer.poison & ~equals(block, 0) & ~is_constant(block)
    is_it &= eq(memory.renumbered(block, to_shared=True), state.world.input("any object", block.sort))
    memory.cast_to_constant.update([block] * is_new)
    state.promise(reason, state.path & is_it)
    state.breach(reason, is_it if is_new else FALSE, reason, is_sure=False)


def _is_refused(memory: Memory, pointer: Pointer, space: int) -> Term:
    """Whether the target lacks the cast. One that it has may still lose the object, as by cutting bits off.

    So what is asked of the operand's space says nothing of the result's."""
    world, spaces = memory.state.world, {pointer.space, space} - {0}
    old, new = world.space(pointer.space), world.space(space)
    if old.numbering == new.numbering or (len(spaces) == 1 and (old.segment, new.segment) != (None, None)):
        return FALSE
    refused = FALSE
    for each, way in ((pointer.space, "from"), (space, "to")):

        def is_foreign(block: Term, each: int = each, way: str = way) -> Term:
            held = memory.objects.get(block.value or 0)
            if held and held.space == each:
                return FALSE
            # Each side numbers its own locals, so they share one answer.
            which = () if held and held.made_by else (block,)
            return world.response(f"has no cast {way} space {each}", 1, *which, role="rare")

        refused |= map_blocks(pointer.block, is_foreign)
    return refused


def is_in_segment(memory: Memory, pointer: Pointer, segment: int) -> Term:
    """What `llvm.amdgcn.is.shared`, `llvm.nvvm.isspacep.global` and their kin say of a generic pointer."""
    state, world = memory.state, memory.state.world
    if not has_segments(world.source.module.triple) and not world.program_start:
        state.cannot_decide("the triple does not say which address spaces there are")
    pointer = memory.follow(pointer)
    is_in = memory.is_in_segment(pointer.block, segment)
    if world.program_start:
        return is_in
    if segment in _SPACES and (fits := ~is_in | memory.fits(pointer.block, _SPACES[segment])).value is None:
        state.assume(fits)
    # The processor looks at the address alone.
    is_outside = memory.is_out_of_bounds(pointer) | (equals(pointer.block, 0) & ~pointer.is_null)
    if world.source.module.triple.startswith("amdgcn"):
        is_somewhere = any_(memory.is_in_segment(pointer.block, each) for each in (GLOBAL, SHARED, PRIVATE))
        state.assume(~state.path | pointer.poison | equals(pointer.block, 0) | is_somewhere)
    else:
        is_outside |= pointer.is_null
    state.doubt(state.path & is_outside, "only where a pointer to no object is asked for its address space")
    state.cannot_refute("LLVM may know the address space of a generic pointer")
    place = memory.renumbered(pointer.block, to_shared=True), pointer.offset
    return ite(is_outside, world.response(f"strays into segment {segment}", 1, *place, role="rare"), is_in)
