"""The objects in memory: their numbers and lifetimes, and who can reach them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.model import Instruction
from llfp.semantics.state.blocks import (
    BlockTest,
    is_shared,
    locals_in,
    map_blocks,
    same_block,
)
from llfp.semantics.state.frames import Frame, PointerParameter
from llfp.semantics.state.history import Fill, Write
from llfp.semantics.state.path import PathState
from llfp.semantics.state.records import Breach
from llfp.semantics.state.values import Pointer
from llfp.semantics.state.world import (
    BASIS_WIDTH,
    BLOCK_WIDTH,
    ELSEWHERE,
    ESCAPED_BLOCKS,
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
)
from llfp.terms.term import FALSE, TRUE, Term, constant

_FIRST_INNER_BASIS = 1 << 12


class Object(NamedTuple):
    size: int | None
    align: int
    writable: bool = True
    contents: Callable[[Term | None], Sequence[Write | Fill]] | None = None
    """Gives the writes that a read at this offset may see, or else all. Those of a long table may be left out."""
    name: str = ""
    least_size: int = 0
    """Where the size is not known, since another module may define the object."""
    is_code: bool = False
    made_by: Instruction | None = None
    space: int = 0


class Allocation(NamedTuple):
    """An object that the function has asked for on the heap."""

    family: str
    path: Term
    fails: Term
    next_local: int
    """The number that a local would have got then."""
    position: Term
    """Among the events."""
    follows_a_free: Term
    """Whether an event may have freed anything by then."""
    freed: dict[int, Term]
    """By allocation, the condition on which the function had freed it by then."""


class _Birth(NamedTuple):
    """A local comes to life, among those that have been allocated by then."""

    path: Term
    next_local: int
    dead: dict[int, Term]


def as_shared(allocation: int) -> int:
    return allocation - LOCAL_BLOCKS + SHARED_HEAP_BLOCKS


class Objects(ABC):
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
        self.allocations: dict[int, Allocation] = {}
        self.deallocated: dict[int, Term] = {}
        """By allocation, the condition on which the function has freed it, or has not got it."""
        self._births: dict[int, list[_Birth]] = {}
        self._shown: dict[int, Term] = {}
        """By local, the condition on which its address has been shown."""
        self.escaped: dict[int, Term] = {}
        """By the basis of a parameter, the condition on which the rest of the program holds it."""
        self.calls_entered = Counter[Hashable]()
        """By callee and arguments."""
        self._outer_bases: list[Term] = []
        """For each basis that a callee's parameter has been given, that of its argument."""

    @abstractmethod
    def size_of(self, block: Term) -> Term: ...

    def pointer(self, block: int, offset: int = 0) -> Pointer:
        width = self._world.offset_width
        return Pointer(constant(BLOCK_WIDTH, block), constant(width, offset), constant(BASIS_WIDTH, 0))

    def allocate(self, size: int, align: int, is_alive: bool = True) -> Pointer:
        block, instruction = STACK_BLOCKS + len(self.objects), self.state.instruction
        self.objects[block] = Object(size, align, name=(instruction and instruction.name) or "", made_by=instruction)
        if is_alive:
            self.note_birth(block)
        else:
            self.dead[block] = TRUE
        return self.pointer(block)

    def in_space(self, local: Pointer, space: int) -> Pointer:
        """Put a new local in an address space."""
        if space:
            block = local.block.value or 0
            self.objects[block] = self.objects[block]._replace(space=space)
        return replace(local, space=space)

    def note_birth(self, local: int, when: Term = TRUE) -> None:
        if not self._world.program_start:
            births = self._births.setdefault(local, [])
            births.append(_Birth(self.state.path & when, STACK_BLOCKS + len(self.objects), dict(self.dead)))

    def successes_beyond(self, other: Objects) -> list[Term]:
        """That the allocations succeed which another run does not make. Any allocation may, if it is optimised away."""
        return [~each.fails for number, each in self.allocations.items() if number not in other.allocations]

    def is_made_within(self, frame: Frame, block: Term) -> Term:
        """Whether the call has allocated it, on the stack or on the heap."""
        made = (number for number, each in self.allocations.items() if each.next_local >= frame.first_local)
        return frame.allocates(block) | any_(same_block(block, constant(BLOCK_WIDTH, each)) for each in made)

    def live_locals(self) -> Iterator[int]:
        return (each for each in self.objects if each >= LOCAL_BLOCKS and self.released.get(each) is not TRUE)

    def marks(self) -> dict[tuple[str, int], Term]:
        """All that has happened to the locals and to the parameters, apart from their contents."""
        tables = {"captured": self.captured, "dead": self.dead, "released": self.released, "escaped": self.escaped}
        tables["deallocated"] = self.deallocated
        return {(name, key): when for name, table in tables.items() for key, when in table.items()}

    @property
    def outermost(self) -> Frame:
        return self.state.frames[0]

    def _shared_number(self, local: SharedLocal) -> int:
        """That of the likest local of an earlier run in this world, or else a new one. Any number would be sound."""
        known, taken = self._world.shared_locals, {*self.shared_numbers.values(), *map(as_shared, self.allocations)}
        named = not local.name.isdigit()
        number = max(
            (each for each in known if each not in taken and known[each].family == local.family),
            key=lambda each: (named and known[each].name == local.name, known[each].size is local.size),
            default=(SHARED_HEAP_BLOCKS if local.family else ESCAPED_BLOCKS) + len(known),
        )
        known.setdefault(number, local)
        return number

    def share(self, pointer: Pointer) -> Pointer:
        """The pointer as the rest of the program knows it."""
        for block in locals_in(pointer.block):
            if block in self.allocations:
                self.shared_numbers[block] = as_shared(block)
            elif block not in self.shared_numbers:
                local = SharedLocal(self.objects[block].name, self.size_of(constant(BLOCK_WIDTH, block)))
                self.shared_numbers[block] = self._shared_number(local)
                self.state.unspecified_if(self.released.get(block, FALSE), "shows a local that is gone")
            self._shown[block] = self._shown.get(block, FALSE) | self.state.path
        return replace(pointer, block=self.renumbered(pointer.block, to_shared=True))

    def note_shared_slots(self) -> None:
        """Two locals that are never alive together may have one address, which tells once both are shown.

        In a loop they may be shown in different iterations, so here one is enough."""
        state, reason = self.state, "may give one address to two locals that escape"
        on_stack = (each for each in self.shared_numbers if each >= STACK_BLOCKS)
        for a, b in combinations(on_stack, 2) if self.dead else ():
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

    def is_released(self, block: Term) -> Term:
        return map_blocks(block, lambda each: self.released.get(each.value or 0, FALSE)) if self.released else FALSE
