"""The objects in memory: their numbers, sizes and addresses, and who can reach them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.catalogue.c_library import c_library
from llfp.ir.model import Instruction
from llfp.ir.types import IntType
from llfp.semantics.state.blocks import (
    UNKNOWN_BLOCK_BITS,
    BlockTest,
    arms,
    difference,
    is_local,
    is_shared,
    is_token,
    locals_in,
    map_blocks,
    same_block,
)
from llfp.semantics.state.frames import Frame, PointerParameter
from llfp.semantics.state.history import Write
from llfp.semantics.state.path import PathState
from llfp.semantics.state.records import Breach
from llfp.semantics.state.values import Pointer
from llfp.semantics.state.world import (
    BASIS_WIDTH,
    BLOCK_WIDTH,
    CONSTANT_BLOCKS,
    ELSEWHERE,
    ERRNO_BLOCK,
    ESCAPED_BLOCKS,
    LOCAL_BLOCKS,
    SharedLocal,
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
    slt,
    sub,
    top_bit,
    ult,
)
from llfp.terms.term import CHOICE, FALSE, SOURCE_CHOICE, TRUE, Term, constant

_FIRST_INNER_BASIS = 1 << 12
_ANY_ADDRESS = "a local may have any address"


class Object(NamedTuple):
    size: int | None
    align: int
    writable: bool = True
    contents: Callable[[Term | None], Sequence[Write]] | None = None
    """Gives the writes that a read at this offset may see, or else all. Those of a long table may be left out."""
    name: str = ""
    least_size: int = 0
    """Where the size is not known, since another module may define the object."""
    is_code: bool = False
    made_by: Instruction | None = None


class _Birth(NamedTuple):
    """A local comes to life, among those that have been allocated by then."""

    path: Term
    next_local: int
    dead: dict[int, Term]


def _is_multiple(number: Term, power_of_two: int) -> Term:
    bits = min(power_of_two.bit_length() - 1, number.sort)
    return equals(extract(number, 0, bits), 0) if bits else TRUE


class Objects:
    def __init__(self, state: PathState) -> None:
        self.state, self._world = state, state.world
        self.objects: dict[int, Object] = {0: Object(0, 1 << 32)}
        self.shared_numbers: dict[int, int] = {}
        """For each local that has been shown to the rest of the program, its number there."""
        self.captured: dict[int, Term] = {}
        """By local, the condition on which the rest of the program holds it."""
        self.dead: dict[int, Term] = {}
        """By local, the condition on which it is outside its lifetime."""
        self.released: dict[int, Term] = {}
        """By local, the condition on which its stack has been popped."""
        self._births: dict[int, list[_Birth]] = {}
        self._shown: dict[int, Term] = {}
        """By local, the condition on which its address has been shown."""
        self.variable_sizes: dict[int | None, Term] = {}
        self.escaped: dict[int, Term] = {}
        """By the basis of a parameter, the condition on which the rest of the program holds it."""
        self.calls_entered = Counter[Hashable]()
        """By callee and arguments."""
        self._outer_bases: list[Term] = []
        """For each basis that a callee's parameter has been given, that of its argument."""
        self._placed: set[Term] = set()
        """The blocks whose addresses have been used."""
        self._inspected: list[Term] = []
        self.may_leave_bounds = False
        """Whether a pointer has been moved without `inbounds`."""
        self.frees: list[tuple[Term, BlockTest, Term]] = []
        self._freed: dict[Term, tuple[int, Term]] = {}
        """By block: how many of `frees` have been looked at, and the condition on which one has freed it."""

    def pointer(self, block: int, offset: int = 0) -> Pointer:
        width = self._world.layout.pointer_width()
        return Pointer(constant(BLOCK_WIDTH, block), constant(width, offset), constant(BASIS_WIDTH, 0))

    def allocate(self, size: int, align: int, is_alive: bool = True) -> Pointer:
        block, instruction = LOCAL_BLOCKS + len(self.objects), self.state.instruction
        self.objects[block] = Object(size, align, name=(instruction and instruction.name) or "", made_by=instruction)
        if is_alive:
            self.note_birth(block)
        else:
            self.dead[block] = TRUE
        return self.pointer(block)

    def note_birth(self, local: int, when: Term = TRUE) -> None:
        if not self._world.program_start:
            births = self._births.setdefault(local, [])
            births.append(_Birth(self.state.path & when, LOCAL_BLOCKS + len(self.objects), dict(self.dead)))

    def live_locals(self) -> Iterator[int]:
        return (each for each in self.objects if each >= LOCAL_BLOCKS and self.released.get(each) is not TRUE)

    def marks(self) -> dict[tuple[str, int], Term]:
        """All that has happened to the locals and to the parameters, apart from their contents."""
        tables = {"captured": self.captured, "dead": self.dead, "released": self.released, "escaped": self.escaped}
        return {(name, key): when for name, table in tables.items() for key, when in table.items()}

    @property
    def outermost(self) -> Frame:
        return self.state.frames[0]

    def _shared_number(self, local: SharedLocal) -> int:
        """That of the likest local of an earlier run in this world, or else a new one. Any number would be sound."""
        known, taken = self._world.shared_locals, set(self.shared_numbers.values())
        named = not local.name.isdigit()
        number = max(
            (each for each in known if each not in taken),
            key=lambda each: (named and known[each].name == local.name, known[each].size is local.size),
            default=ESCAPED_BLOCKS + len(known),
        )
        known.setdefault(number, local)
        return number

    def share(self, pointer: Pointer) -> Pointer:
        """The pointer as the rest of the program knows it."""
        for block in locals_in(pointer.block):
            if block not in self.shared_numbers:
                local = SharedLocal(self.objects[block].name, self.size_of(constant(BLOCK_WIDTH, block)))
                self.shared_numbers[block] = self._shared_number(local)
                self.state.unspecified_if(self.released.get(block, FALSE), "shows a local that is gone")
            self._shown[block] = self._shown.get(block, FALSE) | self.state.path
        return replace(pointer, block=self.renumbered(pointer.block, to_shared=True))

    def note_shared_slots(self) -> None:
        """Two locals that are never alive together may have one address, which tells once both are shown.

        In a loop they may be shown in different iterations, so here one is enough."""
        state, reason = self.state, "may give one address to two locals that escape"
        for a, b in combinations(self.shared_numbers, 2) if self.dead else ():
            apart = ~self._is_born_beside(a, b) & ~self._is_born_beside(b, a)
            state.promise(pair := frozenset((self.shared_numbers[a], self.shared_numbers[b])), apart)
            if (shows := apart & (self._shown[a] | self._shown[b])) is not FALSE:
                state.behaviour.breaches.append(Breach(pair, shows, reason, None, is_sure=False))

    def _is_born_beside(self, local: int, other: int) -> Term:
        births = self._births.get(local, ())
        return any_(each.path & ~each.dead.get(other, FALSE) for each in births if other < each.next_local)

    def renumbered(self, block: Term, to_shared: bool) -> Term:
        numbers = self.shared_numbers if to_shared else {shared: own for own, shared in self.shared_numbers.items()}
        return map_blocks(
            block, lambda each: constant(BLOCK_WIDTH, numbers[each.value]) if each.value in numbers else each
        )

    def as_own(self, pointer: Pointer) -> Pointer:
        return replace(pointer, block=self.renumbered(pointer.block, to_shared=False))

    def new_basis(self, outer: Term) -> int:
        self._outer_bases.append(outer)
        if (basis := _FIRST_INNER_BASIS + len(self._outer_bases) - 1) >= ELSEWHERE:
            raise UnsupportedError("so many calls with promises about pointers")
        return basis

    def is_based_on(self, pointer: Pointer, parameter: PointerParameter) -> Term:
        if pointer.basis.value in (0, parameter.basis):
            return boolean(pointer.basis.value)

        def descends(basis: Term) -> Term:
            if basis.value == ELSEWHERE:
                return self._came_back(pointer, parameter)
            if basis.value is not None and basis.value >= _FIRST_INNER_BASIS and basis.value > parameter.basis:
                return map_blocks(self._outer_bases[basis.value - _FIRST_INNER_BASIS], descends)
            return equals(basis, parameter.basis)

        return map_blocks(pointer.basis, descends)

    def _came_back(self, pointer: Pointer, parameter: PointerParameter) -> Term:
        """Whether a pointer from elsewhere is a parameter that has escaped. The rest of the program decides."""
        if (escaped := self.escaped.get(parameter.basis, FALSE)) is FALSE:
            return FALSE
        start, name = parameter.start, f"comes back as parameter {parameter.number}"  # two may share an object
        is_it = self._world.response(name, 1, self.renumbered(start.block, to_shared=True), role="rare")
        if (came_back := escaped & same_block(pointer.block, start.block) & is_it) is not FALSE:
            self.state.doubt(came_back, "only where a pointer from elsewhere is a parameter that escaped")
        return came_back

    def mark_captured(self, pointer: Pointer, when: Term) -> None:
        """From now on calls can reach what the pointer points to."""
        for block in locals_in(pointer.block):
            if (condition := when & equals(pointer.block, block)) is not FALSE:
                self.captured[block] = self.captured.get(block, FALSE) | condition
        if pointer.basis.value not in (0, ELSEWHERE):
            for parameter in (each for frame in self.state.frames for each in frame.parameters):
                if (condition := when & self.is_based_on(pointer, parameter)) is not FALSE:
                    self.escaped[parameter.basis] = self.escaped.get(parameter.basis, FALSE) | condition

    def _restricted(self) -> list[PointerParameter]:
        return [each for each in self.state.frames[0].parameters if each.number in self._world.restricted]

    def within_reach(self, is_tail_call: bool = False) -> BlockTest:
        """The blocks that a callee can now reach without its arguments."""
        first_barred = self.state.frames[-1].first_local if is_tail_call else 1 << BLOCK_WIDTH
        captured = {block: when for block, when in self.captured.items() if block < first_barred}
        restricted = [(each.start.block, self.escaped.get(each.basis, FALSE)) for each in self._restricted()]

        def reaches(block: Term) -> Term:
            if (block.value or 0) >= LOCAL_BLOCKS:
                return captured.get(block.value or 0, FALSE)
            hidden = any_(eq(block, each) & ~escaped for each, escaped in restricted)
            return is_shared(block) & ~hidden

        return lambda block: map_blocks(block, reaches)

    def reached_through(self, pointer: Pointer) -> BlockTest:
        """The block that a callee can use through an argument. Another pointer's `noalias` keeps it out."""
        is_barred = any_(
            eq(pointer.block, each.start.block) & ~self.is_based_on(pointer, each) for each in self._restricted()
        )
        return lambda block: same_block(pointer.block, block) & ~is_barred

    def is_dead(self, block: Term) -> Term:
        return map_blocks(block, lambda each: self.dead.get(each.value or 0, FALSE)) if self.dead else FALSE

    def may_free(self, guard: Term, covers: BlockTest, position: Term) -> None:
        if guard is not FALSE:
            self.frees.append((guard, covers, position))

    def _is_on_heap(self, block: Term) -> Term:
        return self._world.response("on the heap", 1, block, role="rare")

    def can_be_freed(self, block: Term) -> Term:
        return map_blocks(block, lambda each: FALSE if each.value in self.objects else self._is_on_heap(each))

    def is_released(self, block: Term) -> Term:
        return map_blocks(block, lambda each: self.released.get(each.value or 0, FALSE)) if self.released else FALSE

    def is_freed(self, block: Term) -> Term:
        is_gone = self.is_released(block)
        if self._world.program_start or (on_heap := self.can_be_freed(block)) is FALSE:
            return is_gone
        done, freed = self._freed.get(block) or (0, self._world.response("freed before", 1, block, role="rare"))
        for guard, covers, position in self.frees[done:]:
            freed |= guard & covers(block) & self._world.response("frees this", 1, position, block, role="rare")
        self._freed[block] = len(self.frees), freed
        return is_gone | (on_heap & freed)

    def _base(self, block: Term) -> Term:
        """The address of a block, by its shared number. The simplest answers lay all objects apart."""
        width = self._world.layout.pointer_width()

        def base(each: Term) -> Term:
            held = self.objects.get(each.value or 0) if (each.value or 0) >= LOCAL_BLOCKS else None
            name = f"address of a local {held.size} {held.align}" if held else "address"
            unknown, half = self._world.response(name, width, each, role="rare"), width // 2
            spread = concat(
                extract(unknown, half, width - half) ^ resize(each, width - half), extract(unknown, 0, half)
            )
            return ite(equals(each, 0), constant(width, 0), spread)

        return map_blocks(block, base)

    def placed(self, block: Term) -> Term:
        """The address of one of this side's blocks. No object wraps around, and each is aligned as declared."""
        for each in arms(block):
            shared = self.renumbered(each, to_shared=True)
            if each.value != 0 and shared not in self._placed and not self._world.program_start:
                self._placed.add(shared)
                base, held = self._base(shared), self.objects.get(-1 if each.value is None else each.value)
                size = self._capacity(each)
                facts = [top_bit(size) | ~ult(add(base, size), base), _is_multiple(base, held.align if held else 1)]
                self.state.behaviour.assumptions += facts
        return self._base(self.renumbered(block, to_shared=True))

    def address(self, pointer: Pointer) -> Term:
        self.share(pointer)
        return self._address_of(pointer)

    def _address_of(self, pointer: Pointer) -> Term:
        self.state.require_plain_pointers(pointer.space)
        base, (offset, distance) = self.placed(pointer.block), offset_of(pointer.offset)
        is_from_address = offset.op == "sub" and offset.args[1] is base
        return plus(offset.args[0] if is_from_address else add(base, offset), distance)

    def inspect(self, pointer: Pointer) -> Term:
        """An address that the function looks at. A counterexample then needs a layout that memory can have."""
        state, address = self.state, self.address(pointer)
        if self._world.program_start:
            return address
        if not self.null_is_valid(pointer):
            is_placed = equals(pointer.block, 0) | ~equals(self.placed(pointer.block), 0)
            state.assume(pointer.poison | (is_placed & eq(self.is_null(pointer), equals(address, 0))))
        for block in arms(pointer.block):
            if CONSTANT_BLOCKS <= (block.value or 0) < LOCAL_BLOCKS:
                # The model gives an unknown pointer an object of its own, even where it has this address.
                state.cannot_refute("the address of a function or of a constant is inspected")
            if (block.value or 0) >= LOCAL_BLOCKS:
                state.doubt(state.path & eq(pointer.block, block), _ANY_ADDRESS)
            elif block.value != 0 and block not in self._inspected:
                overlaps = any_(self._overlap(block, other) for other in self._inspected)
                state.doubt(overlaps, "only where two objects would overlap or touch")
                self._inspected.append(block)
        return address

    def _overlap(self, a: Term, b: Term) -> Term:
        ends_before = (ult(add(self.placed(x), self.size_of(x)), self.placed(y)) for x, y in ((a, b), (b, a)))
        return ~eq(a, b) & ~equals(a, 0) & ~equals(b, 0) & ~any_(ends_before)

    def is_out_of_bounds(self, pointer: Pointer) -> Term:
        """Whether arithmetic has taken the pointer out of its object."""
        if not self.may_leave_bounds or pointer.offset in self._world.argument_offsets:
            return FALSE
        return ~equals(pointer.block, 0) & ~self.dereferenceable(pointer, 0)

    def null_is_valid(self, pointer: Pointer) -> bool:
        return bool(pointer.space) or "null_pointer_is_valid" in self.state.frames[-1].function.attributes

    def is_null(self, pointer: Pointer) -> Term:
        """Whether its address is 0. A pointer from outside that has that address is null itself."""
        self.state.require_plain_pointers(pointer.space)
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
        if self._world.program_start or not self.null_is_valid(pointer):
            return pointer
        at_null = constant(BLOCK_WIDTH, self._world.block_of(f"null {pointer.space}", is_constant=False))
        self.state.assume(equals(self._base(at_null), 0))
        return replace(pointer, block=ite(equals(pointer.block, 0), at_null, pointer.block))

    def pointer_at(self, address: Term, origin: Term) -> Pointer:
        """A pointer with an address. Those of another `origin` may belong to another object."""
        if address.value is not None and (is_token(address) or self._world.program_start):
            return self.pointer(0, address.value)
        unknown = self._world.response("block at", UNKNOWN_BLOCK_BITS, address, origin, role="block")
        block = ite(equals(address, 0), constant(BLOCK_WIDTH, 0), resize(unknown, BLOCK_WIDTH))
        return Pointer(block, sub(address, self._base(block)), constant(BASIS_WIDTH, ELSEWHERE))

    def _size_answer(self, block: Term) -> tuple[Term, int]:
        """How an unknown size differs from the simplest, which fills the room that `_base` leaves."""
        width = self._world.layout.pointer_width()
        return self._world.response("object size", width - 1, block, role="rare"), (1 << width // 2) - 1

    def _unknown_size(self, block: Term) -> Term:
        answer, simplest = self._size_answer(block)
        return resize(answer ^ constant(answer.sort, simplest), answer.sort + 1)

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

    def _growth(self, block: Term) -> Term:
        width = self._world.layout.pointer_width()
        return resize(self._world.response("object size to come", width - 1, block, role="rare"), width)

    def _capacity(self, block: Term) -> Term:
        """The size that it may grow to, as a mapping can. Pointers are in bounds that far."""

        def capacity(each: Term) -> Term:
            size, is_fixed = self.size_of(each), each.value in self.objects or self._world.program_start
            return size if is_fixed else ite(equals(each, 0), size, size | self._growth(each))

        return map_blocks(block, capacity)

    def declare(self, block: int, variable: Object) -> None:
        """Add a global variable. An unknown pointer may point to it, and then meets the same bounds."""
        if max(variable.least_size, variable.align) >> self._world.layout.pointer_width() - 1:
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

    def errno(self) -> Pointer:
        if ERRNO_BLOCK not in self.objects:
            size = c_library(self._world.source.module.triple).int_width // 8
            self.declare(ERRNO_BLOCK, Object(size, self._world.layout.alignment(IntType(8 * size))))
        return self.pointer(ERRNO_BLOCK)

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
        if held and start is not None and size.value is not None and 0 < start + size.value <= held.least_size:
            return TRUE
        room = difference((self._capacity if size.value == 0 else self.size_of)(pointer.block), pointer.offset)
        return ~top_bit(pointer.offset) & ~top_bit(size) & ~slt(room, size)

    def known_alignment(self, block: Term) -> int:
        held = self.objects.get(-1 if block.value is None else block.value)
        return held.align if held else 1

    def aligned(self, pointer: Pointer, align: int) -> Term:
        """Whether the address is a multiple. An object may happen to be more aligned than it is declared."""
        if align < 2:
            return TRUE
        state, bits = self.state, min(align.bit_length() - 1, pointer.offset.sort)
        state.require_plain_pointers(pointer.space)

        def low_bits(block: Term) -> Term:
            is_aligned = self.known_alignment(block) >= align
            if not is_aligned and locals_in(block) and state.choices.side == SOURCE_CHOICE:
                state.doubt(state.path & same_block(pointer.block, block), _ANY_ADDRESS)
            return constant(bits, 0) if is_aligned else extract(self._base(self.renumbered(block, True)), 0, bits)

        variable, distance = offset_of(pointer.offset)
        if variable.op == "sub" and variable.args[1] is self._base(pointer.block):
            return equals(plus(extract(variable.args[0], 0, bits), distance), 0)
        return equals(plus(add(map_blocks(pointer.block, low_bits), extract(variable, 0, bits)), distance), 0)

    def is_read_only(self, block: Term) -> Term:
        def read_only(each: Term) -> Term:
            if each.value in self.objects:
                return boolean(not self.objects[each.value or 0].writable)
            return self._world.response("read-only", 1, each, role="rare")

        return map_blocks(block, read_only)
