"""The objects in memory: their numbers, sizes and addresses, and who can reach them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from llfp.semantics.values import Lane, Pointer
from llfp.semantics.world import (
    BLOCK_WIDTH,
    CONSTANT_BLOCKS,
    ERRNO_BLOCK,
    ESCAPED_BLOCKS,
    LOCAL_BLOCKS,
    PARAMETER_WIDTH,
    SharedLocal,
)
from llfp.terms.bits import (
    add,
    any_,
    boolean,
    eq,
    equals,
    extract,
    ite,
    offset_of,
    plus,
    resize,
    slt,
    sub,
    top_bit,
    ult,
)
from llfp.terms.term import FALSE, TRUE, Term, constant

if TYPE_CHECKING:
    from llfp.semantics.machine import Machine

BlockTest = Callable[[Term], Term]
_UNKNOWN_BLOCK_BITS = ESCAPED_BLOCKS.bit_length() - 1


class Write(NamedTuple):
    guard: Term
    pointer: Pointer
    lane: Lane
    size: int
    align: int


class Object(NamedTuple):
    size: int | None
    align: int
    writable: bool = True
    contents: Callable[[], Sequence[Write]] | None = None
    name: str = ""


def moved(pointer: Pointer, distance: int) -> Pointer:
    return replace(pointer, offset=plus(pointer.offset, distance)) if distance else pointer


def difference(a: Term, b: Term) -> Term:
    """`a - b`, with the constants outside. Solvers then see one subtraction for all the fields of two objects."""
    (x, ahead), (y, behind) = offset_of(a), offset_of(b)
    return constant(a.sort, ahead - behind) if x is y else plus(sub(x, y), ahead - behind)


def map_blocks(block: Term, change: Callable[[Term], Term]) -> Term:
    """Apply a function to each block that a pointer may have been selected from."""
    if block.op != "ite":
        return change(block)

    @cache  # selections share their arms, so a plain walk would be exponential
    def mapped(each: Term) -> Term:
        return ite(each.args[0], mapped(each.args[1]), mapped(each.args[2])) if each.op == "ite" else change(each)

    return mapped(block)


def same_block(a: Term, b: Term) -> Term:
    if a is b or "ite" not in (a.op, b.op):
        return eq(a, b)
    return map_blocks(a, lambda x: map_blocks(b, lambda y: eq(x, y)))


def arms(block: Term) -> list[Term]:
    """The blocks that a pointer may have been selected from."""
    found, pending = dict[Term, None](), [block]
    while pending:
        if (each := pending.pop()) not in found:
            found[each] = None
            pending += each.args[:0:-1] if each.op == "ite" else ()
    return [each for each in found if each.op != "ite"]


def locals_in(block: Term) -> list[int]:
    return [each.value for each in arms(block) if each.value is not None and each.value >= LOCAL_BLOCKS]


def is_shared(block: Term) -> Term:
    """Whether the block is a variable or unknown: no local, no constant and not `errno`."""
    return map_blocks(
        block, lambda each: equals(extract(each, _UNKNOWN_BLOCK_BITS, BLOCK_WIDTH - _UNKNOWN_BLOCK_BITS), 0)
    )


def is_constant(block: Term) -> Term:
    return map_blocks(block, lambda each: boolean(CONSTANT_BLOCKS <= (each.value or 0) < LOCAL_BLOCKS))


def outlives_return(block: Term) -> Term:
    return map_blocks(block, lambda each: boolean((each.value or 0) < LOCAL_BLOCKS))


class Blocks:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._world = machine, machine.world
        self.objects: dict[int, Object] = {0: Object(0, 1 << 32), ERRNO_BLOCK: Object(4, 4)}
        self.shared_numbers: dict[int, int] = {}
        """For each local that has been shown to the rest of the program, its number there."""
        self.captured: dict[int, Term] = {}
        """By local, and by the number of a parameter: the condition on which the rest of the program holds it."""
        self.dead: dict[int, Term] = {}
        """By local, the condition on which it is outside its lifetime."""
        self.variable_sizes: dict[int | None, Term] = {}
        self.private: set[int] = set()
        """The locals that no loop changes unnoticed: those never exposed, and those of calls that are over."""
        self.parameters_let_out: set[int | None] = set()
        """By number, or None for one that is not known."""
        self.may_stray = False
        """Whether a pointer has been moved without `inbounds`."""
        self._frees: list[tuple[Term, BlockTest, Term]] = []
        self._freed: dict[Term, tuple[int, Term]] = {}
        """By block: how many of `_frees` have been looked at, and the condition on which one has freed it."""

    def pointer(self, block: int, offset: int = 0) -> Pointer:
        width = self._world.layout.pointer_width()
        return Pointer(constant(BLOCK_WIDTH, block), constant(width, offset), constant(PARAMETER_WIDTH, 0))

    def allocate(self, size: int, align: int) -> Pointer:
        block, instruction = LOCAL_BLOCKS + len(self.objects), self._machine.instruction
        self.objects[block] = Object(size, align, name=(instruction and instruction.name) or "")
        return self.pointer(block)

    def _counterpart(self, local: SharedLocal) -> int:
        """The number of the source's local that one of the target most likely stands for, or else a new number."""
        known, taken = self._world.shared_locals, set(self.shared_numbers.values())
        free = [] if self._machine.is_source else [number for number in known if number not in taken]
        named = not local.name.isdigit()
        return max(
            free,
            key=lambda number: (named and known[number].name == local.name, known[number].size is local.size),
            default=ESCAPED_BLOCKS + len(taken),
        )

    def share(self, pointer: Pointer) -> Pointer:
        """The pointer as both sides know it."""
        for block in locals_in(pointer.block):
            if block not in self.shared_numbers:
                held = self.objects[block]
                local = SharedLocal(held.name, self.size_of(constant(BLOCK_WIDTH, block)), held.align)
                self.shared_numbers[block] = number = self._counterpart(local)
                original = self._world.shared_locals.setdefault(number, local)
                if ult(local.size, original.size) is not FALSE or local.align < original.align:
                    self._machine.proof_gaps.add("a local that escapes may be smaller or less aligned in the target")
        return replace(pointer, block=self.renumbered(pointer.block, to_shared=True))

    def renumbered(self, block: Term, to_shared: bool) -> Term:
        numbers = self.shared_numbers if to_shared else {shared: own for own, shared in self.shared_numbers.items()}
        return map_blocks(
            block, lambda each: constant(BLOCK_WIDTH, numbers[each.value]) if each.value in numbers else each
        )

    def as_own(self, pointer: Pointer) -> Pointer:
        return replace(pointer, block=self.renumbered(pointer.block, to_shared=False))

    def mark_captured(self, pointer: Pointer, when: Term) -> None:
        """From now on calls can reach what the pointer points to."""
        if when is not FALSE:
            self.parameters_let_out.update(each.value for each in arms(pointer.parameter) if each.value != 0)
        found = [(block, equals(pointer.block, block)) for block in locals_in(pointer.block)]
        found += [(number, equals(pointer.parameter, number)) for number in self._world.restricted]
        for key, is_it in found:
            if (condition := when & is_it) is not FALSE:
                self.captured[key] = self.captured.get(key, FALSE) | condition

    def within_reach(self, locals_too: bool = True) -> BlockTest:
        """The blocks that a callee can now reach without its arguments, `errno` aside."""
        captured, restricted = dict(self.captured), self._world.restricted

        def reaches(block: Term) -> Term:
            if (block.value or 0) >= LOCAL_BLOCKS:
                return captured.get(block.value or 0, FALSE) if locals_too else FALSE
            hidden = (eq(block, each) & ~captured.get(number, FALSE) for number, each in restricted.items())
            return is_shared(block) & ~any_(hidden)

        return lambda block: map_blocks(block, reaches)

    def is_dead(self, block: Term) -> Term:
        return map_blocks(block, lambda each: self.dead.get(each.value or 0, FALSE)) if self.dead else FALSE

    def may_free(self, guard: Term, covers: BlockTest, position: Term) -> None:
        if guard is not FALSE:
            self._frees.append((guard, covers, position))

    def _is_on_heap(self, block: Term) -> Term:
        return self._world.response("on the heap", 1, block, role="rare")

    def can_be_freed(self, block: Term) -> Term:
        return map_blocks(block, lambda each: FALSE if each.value in self.objects else self._is_on_heap(each))

    def is_freed(self, block: Term) -> Term:
        if not self._frees or (on_heap := self.can_be_freed(block)) is FALSE:
            return FALSE
        done, freed = self._freed.get(block, (0, FALSE))
        for guard, covers, position in self._frees[done:]:
            freed |= guard & covers(block) & self._world.response("frees this", 1, position, block, role="rare")
        self._freed[block] = len(self._frees), freed
        return on_heap & freed

    def _base(self, block: Term) -> Term:
        width = self._world.layout.pointer_width()
        return ite(equals(block, 0), constant(width, 0), self._world.response("address", width, block))

    def address(self, pointer: Pointer) -> Term:
        return add(self._base(self.share(pointer).block), pointer.offset)

    def unless_astray(self, pointers: Sequence[Pointer], usual: Term, by_address: Callable[..., Term]) -> Term:
        """A test of pointers that needs no addresses, unless arithmetic has taken one of them out of its object."""
        if not self.may_stray:
            return usual
        suspects = [each for each in pointers if each.offset not in self._world.argument_offsets]
        astray = any_(~equals(each.block, 0) & ~self.dereferenceable(each, 0) for each in suspects)
        if astray is FALSE:
            return usual
        exact = by_address(*map(self.address, pointers))
        self._machine.doubts.append((astray & (exact ^ usual), "it depends on the address of an object"))
        return ite(astray, exact, usual)

    def is_null(self, pointer: Pointer) -> Term:
        return self.unless_astray([pointer], pointer.is_null, lambda address: equals(address, 0))

    def pointer_at(self, address: Term) -> Pointer:
        # No object can hold the last address, which C libraries use as a token.
        if address.value is not None and (address.value in (0, (1 << address.sort) - 1) or self._world.program_start):
            return self.pointer(0, address.value)
        unknown = self._world.response("block at", _UNKNOWN_BLOCK_BITS, address, role="block")
        block = ite(equals(address, 0), constant(BLOCK_WIDTH, 0), resize(unknown, BLOCK_WIDTH))
        return Pointer(block, sub(address, self._base(block)), constant(PARAMETER_WIDTH, 0))

    def _unknown_size(self, block: Term) -> Term:
        """It is complemented, so that the simplest answer is the roomiest."""
        width = self._world.layout.pointer_width()
        return resize(~self._world.response("object size", width - 1, block, role="rare"), width)

    def size_of(self, block: Term) -> Term:
        width = self._world.layout.pointer_width()

        def size(each: Term) -> Term:
            known = self.objects.get(-1 if each.value is None else each.value)
            if each.value in self.variable_sizes:
                return self.variable_sizes[each.value]
            if known and known.size is not None:
                return constant(width, known.size)
            return ite(equals(each, 0), constant(width, 0), self._unknown_size(each))

        return map_blocks(block, size)

    def declare(self, block: int, variable: Object) -> None:
        """Add a global variable. An unknown pointer may point to it, and then meets the same bounds."""
        self.objects[block] = variable
        if variable.size is not None and block < ESCAPED_BLOCKS and not self._world.program_start:
            number = constant(BLOCK_WIDTH, block)
            writable = eq(self._world.response("read-only", 1, number, role="rare"), boolean(not variable.writable))
            stays = ~self._is_on_heap(number)
            self._machine.assumptions += [equals(self._unknown_size(number), variable.size), writable, stays]

    def dereferenceable(self, pointer: Pointer, size: int | Term) -> Term:
        """No object takes half the address space, so the room that is left is a signed number."""
        size = constant(pointer.offset.sort, size) if isinstance(size, int) else size
        room = difference(self.size_of(pointer.block), pointer.offset)
        return ~top_bit(pointer.offset) & ~top_bit(size) & ~slt(room, size)

    def aligned(self, pointer: Pointer, align: int) -> Term:
        if align < 2:
            return TRUE
        bits = align.bit_length() - 1

        def base_is_aligned(block: Term) -> Term:
            known = self.objects.get(-1 if block.value is None else block.value)
            if known is None or known.align >= align:
                return TRUE
            # An optimizer may raise an object's alignment, but only by declaring it.
            return equals(extract(self._base(block), 0, bits), 0)

        return equals(extract(pointer.offset, 0, bits), 0) & map_blocks(pointer.block, base_is_aligned)

    def is_read_only(self, block: Term) -> Term:
        def read_only(each: Term) -> Term:
            if each.value in self.objects:
                return boolean(not self.objects[each.value or 0].writable)
            return self._world.response("read-only", 1, each, role="rare")

        return map_blocks(block, read_only)
