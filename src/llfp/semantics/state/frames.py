"""The calls that are under way, each with the attributes that hold until it ends."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from llfp.ir.catalogue.effects import Effects
from llfp.ir.model import Attributes, Call, Function
from llfp.semantics.state.blocks import map_blocks, same_block
from llfp.semantics.state.values import Pointer
from llfp.semantics.state.world import STACK_BLOCKS
from llfp.terms.bits import any_, boolean
from llfp.terms.term import Term


class PointerParameter(NamedTuple):
    number: int
    """Counting from 1."""
    basis: int
    """What marks the pointers that are based on it."""
    start: Pointer
    attributes: Sequence[Attributes]
    """Those of the call and those of the callee, which both hold."""

    def has(self, attribute: str) -> bool:
        return any(attribute in each for each in self.attributes)


@dataclass(eq=False)
class Frame:
    name: str
    """The callee's, and empty for the outermost function."""
    function: Function
    """Whose instructions run. For an intrinsic or a library function that is the caller."""
    ruled_out: Effects = frozenset()
    parameters: list[PointerParameter] = field(default_factory=list)
    is_tail_call: bool = False
    """Whether it may not touch the locals of its caller."""
    first_local: int = STACK_BLOCKS
    """The blocks from this number on are allocated within the call."""
    first_store_back: int = 0
    first_access: int = 0
    first_write: int = 0
    """How long the memory's history was at the start."""
    allocations: list[tuple[Term, Term]] = field(default_factory=list)
    """The blocks that unknown callees have returned, each with the condition on which it was inaccessible before."""
    key: Hashable = ""
    """The frames of the two sides that have the same one are the same call, and so inherit each other's promises."""

    def parameters_with(self, *attributes: str) -> Iterator[PointerParameter]:
        return (each for each in self.parameters if any(map(each.has, attributes)))

    def allocates(self, block: Term) -> Term:
        """Whether the block is on the stack of this call, or of one that it has made."""
        return map_blocks(block, lambda each: boolean((each.value or 0) >= self.first_local))

    def has_on_stack(self, block: Term) -> Term:
        copies = (same_block(block, each.start.block) for each in self.parameters_with("byval"))
        return self.allocates(block) | any_(copies)


def is_tail_call(site: Call) -> bool:
    return site.tail in ("tail", "musttail")
