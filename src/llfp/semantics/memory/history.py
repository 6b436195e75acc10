"""What has been written to memory, and along which paths."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from llfp.ir.analysis.type_aliasing import AccessType
from llfp.semantics.memory.blocks import BlockTest, Write
from llfp.semantics.state.values import Int, Pointer
from llfp.terms.term import Term


class Fill(NamedTuple):
    """A range of any length gets the bytes that a function gives for their distances from its start."""

    guard: Term
    pointer: Pointer
    length: Term
    byte_at: Callable[[Term], Int]


class Overwrite(NamedTuple):
    """Whole blocks get unknown contents: from the call at a position, or `undef` if there is none."""

    guard: Term
    covers: BlockTest
    position: Term | None
    hides_undef: BlockTest | None = None
    """The blocks in which the unknown contents may stand for undef, as what an outsider writes does not."""
    in_part: bool = False
    """Whether each byte may keep its contents, which a callee that does not read them could not write back."""


Entry = Write | Fill | Overwrite


@dataclass(slots=True, eq=False)
class Start:
    """Nothing has been written."""


@dataclass(slots=True, eq=False)
class After:
    """An entry has been made, at this place in the history, on a path on which `reach` holds."""

    place: int
    reach: Term
    before: Moment
    access_type: AccessType


@dataclass(slots=True, eq=False)
class Join:
    """Two paths have met. A read chooses between them as a `phi` would, so promoting a local changes no term."""

    condition: Term
    if_true: Moment
    if_false: Moment


Moment = Start | After | Join
