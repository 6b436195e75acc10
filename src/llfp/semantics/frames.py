"""The calls that are under way, each with the attributes that hold until it ends."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from llfp.ir.model import Attributes, Function
from llfp.semantics.values import Pointer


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
    """The callee's, and empty for the outermost function. The sides' frames correspond by it."""
    function: Function
    """Whose instructions run. For an intrinsic or a library function that is the caller."""
    ruled_out: frozenset[str] = frozenset()
    parameters: list[PointerParameter] = field(default_factory=list)
    first_local: int = 0
    """The blocks from this number on are allocated within the call."""
    first_access: int = 0
    first_write: int = 0
    """How long the memory's history was at the start."""

    def parameters_with(self, *attributes: str) -> Iterator[PointerParameter]:
        return (each for each in self.parameters if any(map(each.has, attributes)))
