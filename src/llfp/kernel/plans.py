"""What a tactic is shown of a loop, and the plan that it answers with. A plan is plain data, and may be wrong."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from llfp.ir.analysis.cfg import Loop
from llfp.ir.model import Function, Instruction
from llfp.ir.types import Type
from llfp.semantics.state.values import Lanes
from llfp.terms.term import Symbol, Term, variable


class Claim(StrEnum):
    """The parts of a plan that can be refuted. An obligation's `detail` is one of them, after what it is about."""

    FRAME = "changes nothing else"
    STORES_NO_UNDEF = "stores no undef"
    IS_NOT_UNDEF = "is not undef"
    IS_CONSTANT = "is constant"
    KEEPS_BITS = "keeps its bits"
    KEEPS_OBJECT = "stays in its object"


class LoopEntry(NamedTuple):
    """Control has come to a loop. The loops of the two sides are paired in the order in which that happens."""

    name: str
    is_source: bool
    loop: Loop
    functions: Sequence[Function]
    """Those that are running. The loop is in the last."""
    locals: Mapping[int, Instruction | None]
    """By block number, what allocated each."""
    dead: frozenset[int]
    """The locals that are surely outside their lifetimes."""

    def variable(self, place: int, of_source: bool = False) -> str:
        return f"{self.name} value {place} of the {'source' if of_source or self.is_source else 'target'}"


class Cell(NamedTuple):
    """A part of a local that is treated as a variable of the loop."""

    local: int
    offset: int
    type: Type


class Cut(NamedTuple):
    """Where a loop is cut, and what its iterations may change. The defaults claim nothing."""

    steps: int = 1
    """How many iterations lead from the cut back to it."""
    after_test: bool = False
    """Whether the cut is after the header's exit test, which is where the header of a rotated loop is."""
    kept: frozenset[int] = frozenset()
    """The locals that change only in their cells, and do not escape."""
    cells: tuple[Cell, ...] = ()
    escapes: bool = True
    """Whether a pointer may escape."""
    leaves_bounds: bool = True
    """Whether a pointer may be moved without `inbounds`."""
    writes: bool = True
    """Whether other memory may be written. For this and the next two, the source's answer holds for both sides."""
    frees: bool = True
    stores_undef: bool = False


class Copy(NamedTuple):
    """A variable of the target equals one of the source, plus a constant, and perhaps extended to a wider type."""

    place: int
    lead: int = 0
    is_signed: bool = True


class Variable(NamedTuple):
    """What is claimed of a variable at every arrival. The variables are the header's phis, and then the cells."""

    is_constant: bool = False
    copy: Copy | None = None
    """It then takes the fields below from the source's variable."""
    high_bits: int = 0
    low_bits: int = 0
    """How many bits of an integer keep their first values, if those are constants."""
    keeps_object: bool = False
    may_be_undef: bool = False


class Fact(NamedTuple):
    """A formula that holds at every arrival if it does at the first, unless an operand is poison."""

    name: str
    formula: Term
    """Over the symbols that `operand` gives, and no others."""
    operands: tuple[tuple[int | str, int], ...]
    """Each is a variable's place or the name of a value from before the loop, and a lane."""


def operand(number: int, width: int) -> Term:
    return variable(width, Symbol(f"operand {number}"))


class Relation(NamedTuple):
    variables: Mapping[int, Variable] = {}
    facts: Sequence[Fact] = ()


class Planner(Protocol):
    def cut(self, entry: LoopEntry) -> Cut: ...

    def relation(self, entry: LoopEntry, cut: Cut, first: Sequence[Lanes]) -> Relation:
        """`cut` is as the kernel has accepted it, and `first` has each variable's first value."""
