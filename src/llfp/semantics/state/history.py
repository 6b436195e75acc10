"""What has been done to memory, and along which paths."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from llfp.ir.analysis.type_aliasing import AccessType
from llfp.ir.model import Function, Instruction
from llfp.semantics.state.blocks import BlockTest, difference
from llfp.semantics.state.values import Int, Lane, LaneType, Pointer
from llfp.terms.bits import add, eq, plus, ult
from llfp.terms.term import FALSE, Term


class Write(NamedTuple):
    guard: Term
    pointer: Pointer
    lane: Lane
    size: int
    align: int


class Fill(NamedTuple):
    """A range of any length gets the bytes that a function gives for their distances from its start."""

    guard: Term
    pointer: Pointer
    length: Term
    byte_at: Callable[[Term], Int]
    lane_at: Callable[[Term, LaneType, int, int], Lane] | None = None
    """What those bytes make as one value, given the distance, the type, its size and the alignment of the distance."""


class Overwrite(NamedTuple):
    """Whole blocks get unknown contents: from the call at a position, or `undef` if there is none."""

    guard: Term
    covers: BlockTest
    position: Term | None
    hides_undef: BlockTest | None = None
    """The blocks in which the unknown contents may stand for undef, as what an outsider writes does not."""
    in_part: bool = False
    """Whether each byte may keep its contents, which a callee that does not read them could not write back."""


class Access(NamedTuple):
    guard: Term
    pointer: Pointer
    size: Term
    writes: bool
    instruction: Instruction | None = None
    function: Function | None = None
    step: int = 0
    """How many steps had been done."""
    epoch: Term = FALSE
    """How often another thread may have run before."""
    is_private: Term = FALSE
    """Whether it is of a local that has not yet escaped."""
    has_escaped: Term = FALSE
    """Whether it writes through a `noalias` parameter that the rest of the program holds."""

    def covers(self, offset: Term) -> Term:
        return ult(difference(offset, self.pointer.offset), self.size)

    def overlaps(self, other: Access) -> Term:
        if (self.pointer.basis.value or 0) > (other.pointer.basis.value or 0):
            return other.overlaps(self)  # One subtraction then serves both orders.
        distance = plus(add(difference(self.pointer.offset, other.pointer.offset), self.size), -1)
        return eq(self.pointer.block, other.pointer.block) & ult(distance, plus(add(self.size, other.size), -1))


Entry = Write | Fill | Overwrite


@dataclass(slots=True, eq=False)
class Start:
    """Nothing has been written."""


@dataclass(slots=True, eq=False)
class After:
    """An entry has been made, at this place in the history, on a path on which `path` holds."""

    place: int
    path: Term
    before: Moment
    access_type: AccessType


@dataclass(slots=True, eq=False)
class Join:
    """Two paths have met. A read chooses between them as a `phi` would, so promoting a local changes no term."""

    condition: Term
    if_true: Moment
    if_false: Moment


Moment = Start | After | Join
