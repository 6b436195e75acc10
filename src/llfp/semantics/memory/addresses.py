"""Where objects lie: the address of a pointer in its space, its alignment, and null."""

from __future__ import annotations

from dataclasses import replace

from llfp.errors import UnsupportedError
from llfp.ir.catalogue.c_library import c_library
from llfp.ir.types import IntType
from llfp.semantics.memory.extents import Extents
from llfp.semantics.memory.objects import Object
from llfp.semantics.state.blocks import (
    UNKNOWN_BLOCK_BITS,
    arms,
    is_local,
    is_token,
    locals_in,
    map_blocks,
    same_block,
)
from llfp.semantics.state.offsets import narrowed, spread, widened
from llfp.semantics.state.path import PathState
from llfp.semantics.state.values import Pointer
from llfp.semantics.state.world import (
    BASIS_WIDTH,
    BLOCK_WIDTH,
    CONSTANT_BLOCKS,
    ELSEWHERE,
    ERRNO_BLOCK,
    ESCAPED_BLOCKS,
    LOCAL_BLOCKS,
)
from llfp.terms.bits import (
    add,
    any_,
    boolean,
    concat,
    eq,
    equals,
    extract,
    ite,
    offset_of,
    plus,
    resize,
    sub,
    top_bit,
    ult,
)
from llfp.terms.term import CHOICE, FALSE, SOURCE_CHOICE, TRUE, Term, constant

_ANY_ADDRESS = "a local may have any address"
_PAGE_BITS = 12


def _is_multiple(number: Term, power_of_two: int) -> Term:
    bits = min(power_of_two.bit_length() - 1, number.sort)
    return equals(extract(number, 0, bits), 0) if bits else TRUE


def _laid_apart(block: Term, high: Term, low: Term) -> Term:
    return ite(equals(block, 0), constant(high.sort + low.sort, 0), concat(high ^ resize(block, high.sort), low))


class Addresses(Extents):
    def __init__(self, state: PathState) -> None:
        super().__init__(state)
        self._placed: set[tuple[Term, int]] = set()
        """The blocks whose addresses have been used, each with the numbering."""
        self._inspected: list[tuple[Term, int]] = []
        self.cast_from: dict[Term, int] = {}
        """By the block of a cast's result, the narrower width of an index that its object fits."""
        self.cast_to_constant: set[Term] = set()
        """The blocks that the function itself has cast to a constant address space."""
        self._at_null: set[int] = set()
        self.changes_numbering = False
        """Whether a cast has given a pointer another address."""
        self.may_leave_bounds = False
        """Whether a pointer has been moved without `inbounds`."""

    def _base(self, block: Term) -> Term:
        """The address of a block in the default space, by its shared number. The simplest answers lay all apart."""
        width = self._world.offset_width

        def base(each: Term) -> Term:
            each = self._as_all_know_it(each)
            held = self.objects.get(each.value or 0) if (each.value or 0) >= LOCAL_BLOCKS else None
            name = f"address of a local {held.size} {held.align}" if held else "address"
            unknown, half = self._world.response(name, width, each, role="rare"), width // 2
            return _laid_apart(each, extract(unknown, half, width - half), extract(unknown, 0, half))

        return map_blocks(block, base)

    def _base_in(self, block: Term, space: int) -> Term:
        """The place within a page is the same in every space, since LLVM takes a cast to keep the alignment."""
        width, numbering = self._world.space(space).index_width, self._world.space(space).numbering
        if not numbering:
            return extract(self._base(block), 0, width)

        def base(each: Term) -> Term:
            each = self._as_all_know_it(each)
            held = self.objects.get(each.value or 0) if (each.value or 0) >= LOCAL_BLOCKS else None
            name = f"address in space {numbering}" + (f" of a local {held.size} {held.align}" if held else "")
            half, kept = width // 2, min(width // 2, _PAGE_BITS)
            own = self._world.response(name, width - kept, each, role="rare")
            bits = concat(own, extract(self._base(each), 0, kept))
            return _laid_apart(each, extract(bits, half, width - half), extract(bits, 0, half))

        return map_blocks(block, base)

    def placed(self, block: Term, space: int = 0) -> Term:
        """The address of one of this side's blocks. No object wraps around, and each is aligned as declared."""
        for each in arms(block):
            shared = self.renumbered(each, to_shared=True)
            key = shared, self._world.space(space).numbering
            if each.value != 0 and key not in self._placed and not self._world.program_start:
                self._placed.add(key)
                base, size = self._base_in(shared, space), self._capacity(each)
                is_whole = top_bit(size) | ~self.fits(each, space) | ~ult(add(base, resize(size, base.sort)), base)
                self.state.assume(is_whole, _is_multiple(base, self.known_alignment(each)))
        return self._base_in(self.renumbered(block, to_shared=True), space)

    def address(self, pointer: Pointer) -> Term:
        self.share(pointer)
        return self._address_of(pointer)

    def _address_of(self, pointer: Pointer) -> Term:
        """It has the width of an index."""
        self.state.require_integral_pointers(pointer.space)
        base = self.placed(pointer.block, pointer.space)
        offset, distance = offset_of(narrowed(pointer.offset, base.sort))
        is_from_address = offset.op == "sub" and offset.args[1] is base
        return plus(offset.args[0] if is_from_address else add(base, offset), distance)

    def inspect(self, pointer: Pointer) -> Term:
        """An address that the function looks at. A counterexample then needs a layout that memory can have."""
        state, address = self.state, self.address(pointer)
        if self._world.program_start:
            return address
        if not self.null_is_valid(pointer):
            is_placed = equals(pointer.block, 0) | ~equals(self.placed(pointer.block, pointer.space), 0)
            state.assume(pointer.poison | (is_placed & eq(self.is_null(pointer), equals(address, 0))))
        if self.changes_numbering:
            state.cannot_refute("what `addrspacecast` does to an address is left to the target")
        numbering = self._world.space(pointer.space).numbering
        for block in arms(pointer.block):
            if CONSTANT_BLOCKS <= (block.value or 0) < LOCAL_BLOCKS:
                # The model gives an unknown pointer an object of its own, even where it has this address.
                state.cannot_refute("the address of a function or of a constant is inspected")
            if (block.value or 0) >= LOCAL_BLOCKS:
                state.doubt(state.path & eq(pointer.block, block), _ANY_ADDRESS)
            elif block.value != 0 and (block, numbering) not in self._inspected:
                others = (other for other, its in self._inspected if its == numbering)
                overlaps = any_(self._overlap(block, other, numbering) for other in others)
                state.doubt(overlaps, "only where two objects would overlap or touch")
                self._inspected.append((block, numbering))
        return address

    def _overlap(self, a: Term, b: Term, space: int) -> Term:
        def ends_before(x: Term, y: Term) -> Term:
            start = self.placed(x, space)
            return self.fits(x, space) & ult(add(start, resize(self.size_of(x), start.sort)), self.placed(y, space))

        return ~eq(a, b) & ~equals(a, 0) & ~equals(b, 0) & ~(ends_before(a, b) | ends_before(b, a))

    def is_out_of_bounds(self, pointer: Pointer) -> Term:
        """Whether arithmetic has taken the pointer out of its object."""
        if not self.may_leave_bounds or pointer.offset in self._world.argument_offsets:
            return FALSE
        return ~equals(pointer.block, 0) & ~self.dereferenceable(pointer, 0)

    def null_is_valid(self, pointer: Pointer) -> bool:
        return bool(pointer.space) or "null_pointer_is_valid" in self.state.frames[-1].function.attributes

    def is_null(self, pointer: Pointer) -> Term:
        """Whether its address is 0. A pointer from outside that has that address is null itself."""
        self.state.require_integral_pointers(pointer.space)
        may_be_anywhere = self.is_out_of_bounds(pointer)
        if pointer.block.depends & CHOICE:  # undef or frozen poison
            may_be_anywhere |= map_blocks(pointer.block, lambda each: boolean(each.op == "var") & ~equals(each, 0))
        if self.null_is_valid(pointer) and not self._world.program_start:
            may_be_anywhere |= map_blocks(pointer.block, lambda each: boolean(each.value))
        if may_be_anywhere is FALSE:
            return pointer.is_null
        exact = equals(self.unshared_address(pointer), 0)
        self.state.doubt(may_be_anywhere & exact, "it depends on the address of an object")
        return ite(may_be_anywhere, exact, pointer.is_null)

    def unshared_address(self, pointer: Pointer) -> Term:
        """The address, for a test that shows nothing to the rest of the program."""
        self.doubt_outside_local(pointer)
        return self._address_of(pointer)

    def doubt_outside_local(self, pointer: Pointer) -> None:
        """What holds of such an address depends on where the local lies, which the source may choose."""
        if locals_in(pointer.block):
            is_outside = is_local(pointer.block) & ~self.dereferenceable(pointer, 0)
            self.state.doubt(self.state.path & is_outside, _ANY_ADDRESS)

    def located(self, pointer: Pointer) -> Pointer:
        """A pointer that is about to be dereferenced. Where null may be, an object of unknown size lies there."""
        if self._world.program_start:
            return pointer
        if (offset := spread(pointer.offset, self._world.space(pointer.space).index_width)) is not pointer.offset:
            pointer = replace(pointer, offset=offset)
        if not self.null_is_valid(pointer) or (is_null := equals(pointer.block, 0)) is FALSE:
            return pointer
        return replace(pointer, block=ite(is_null, self.block_at_null(pointer), pointer.block))

    def without_null(self, pointer: Pointer) -> Pointer:
        """A pointer that is known not to be null, without the null of a failed allocation or of a cast."""

        def pruned(block: Term, depth: int) -> Term:
            if block.op != "ite" or not depth:
                return block
            a, b = (pruned(each, depth - 1) for each in block.args[1:])
            return b if a.value == 0 else a if b.value == 0 else ite(block.args[0], a, b)

        block = pruned(pointer.block, 3) if self.allocations or self.changes_numbering else pointer.block
        return pointer if block is pointer.block else replace(pointer, block=block)

    def block_at_null(self, like: Pointer) -> Term:
        """Where null is not valid the object is empty, and only a cast to another space leads to it."""
        is_valid, space = self.null_is_valid(like), like.space
        name = f"null {self._world.space(space).numbering}" if is_valid else "cast of null"
        number = self._world.block_of(name, is_constant=False)
        block = constant(BLOCK_WIDTH, number)
        if number not in self._at_null:
            self._at_null.add(number)
            if is_valid:
                self.state.assume(equals(self._base_in(block, space), 0))
                self._place_in_space(number, space)
            else:
                self.declare(number, Object(0, 1))
        return block

    def pointer_at(self, address: Term, origin: Term, space: int = 0) -> Pointer:
        """A pointer with an address. Those of another `origin` may belong to another object."""
        whole, width = self._world.offset_width, self._world.space(space).index_width
        if address.value is not None and (is_token(address) or self._world.program_start):
            return replace(self.pointer(0), offset=widened(extract(address, 0, width), whole))
        unknown = self._world.response("block at", UNKNOWN_BLOCK_BITS, address, origin, role="block")
        block = ite(equals(address, 0), constant(BLOCK_WIDTH, 0), resize(unknown, BLOCK_WIDTH))
        offset = sub(extract(address, 0, width), self._base_in(block, space))
        return Pointer(block, widened(offset, whole), constant(BASIS_WIDTH, ELSEWHERE))

    def declare(self, block: int, variable: Object) -> None:
        """Add a global variable. An unknown pointer may point to it, and then meets the same bounds."""
        if max(variable.least_size, variable.align) >> self._world.space(variable.space).index_width - 1:
            raise UnsupportedError("a variable that takes half the address space")
        self.objects[block] = variable
        if self._world.program_start:
            return
        number, facts = constant(BLOCK_WIDTH, block), self.state.behaviour.assumptions
        size = self._unknown_size(number)
        if variable.size is None:
            facts.append(~ult(size, constant(size.sort, variable.least_size)))
        elif block < ESCAPED_BLOCKS:
            answer, simplest = self._size_answer(number)
            facts.append(equals(answer, variable.size ^ simplest))
        if block < ESCAPED_BLOCKS:
            writable = eq(self._world.response("read-only", 1, number, role="rare"), boolean(not variable.writable))
            facts += [writable, ~self._is_on_heap(number), _is_multiple(self._base(number), variable.align)]
            facts.append(equals(self._growth(number), 0))
        self._place_in_space(block, variable.space)

    def errno(self) -> Pointer:
        if ERRNO_BLOCK not in self.objects:
            size = c_library(self._world.source.module.triple).int_width // 8
            self.declare(ERRNO_BLOCK, Object(size, self._world.layout.alignment(IntType(8 * size))))
        return self.pointer(ERRNO_BLOCK)

    def known_alignment(self, block: Term) -> int:
        held = self.objects.get(-1 if block.value is None else block.value)
        return held.align if held else 1

    def aligned(self, pointer: Pointer, align: int) -> Term:
        """Whether the address is a multiple. An object may happen to be more aligned than it is declared."""
        return TRUE if align < 2 else equals(self.remainder(pointer, align), 0)

    def remainder(self, pointer: Pointer, align: int) -> Term:
        """The low bits of the address, which are zero if it has that alignment."""
        state, space, width = self.state, pointer.space, self._world.space(pointer.space).index_width
        bits = min(align.bit_length() - 1, width)
        state.require_plain_pointers(pointer.space)
        is_kept_by_casts = bits <= min(width // 2, _PAGE_BITS)
        if self.changes_numbering and not is_kept_by_casts:
            state.cannot_refute("what `addrspacecast` does to an address is left to the target")

        def low_bits(block: Term) -> Term:
            is_aligned = self.known_alignment(block) >= align
            if not is_aligned and locals_in(block) and state.choices.side == SOURCE_CHOICE:
                state.doubt(state.path & same_block(pointer.block, block), _ANY_ADDRESS)
            if is_aligned:
                return constant(bits, 0)
            shared = self.renumbered(block, to_shared=True)
            return extract(self._base(shared) if is_kept_by_casts else self._base_in(shared, space), 0, bits)

        variable, distance = offset_of(narrowed(pointer.offset, width))
        if variable.op == "sub" and variable.args[1] is self._base_in(pointer.block, space):
            return plus(extract(variable.args[0], 0, bits), distance)
        return plus(add(map_blocks(pointer.block, low_bits), extract(variable, 0, bits)), distance)
