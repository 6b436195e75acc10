"""What a tactic tells the simulation. All of it is checked, so it may be wrong."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from types import MappingProxyType
from typing import NamedTuple, Protocol

from llfp.ir.analysis.cfg import Loop
from llfp.ir.model import Instruction
from llfp.kernel.simulation.copies import Copy
from llfp.kernel.simulation.foresight import Count, Slot
from llfp.kernel.simulation.lanes import Expression, Lane
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.merging import Merger
from llfp.kernel.simulation.progressions import Step
from llfp.kernel.simulation.state import Location, Pair, State
from llfp.solver.polynomials import Polynomial
from llfp.terms.term import Term


class Recipe(NamedTuple):
    """How a value of the source is made from the target's variables."""

    result: Slot
    instructions: tuple[Instruction, ...] = ()
    """Pure ones of the target, such as those that sum its lanes after the loop."""
    renamed: tuple[tuple[str, str], ...] = ()
    """The registers that those read, each with the variable that takes its place."""
    is_counter: bool = False
    """Whether the source only adds to the value under `reassoc`, and the target makes it of its index instead."""


class Cell(NamedTuple):
    """Memory holds a value that the target has at hand: a variable, or one from before the loop."""

    location: Location
    value: Slot | Lane | None
    """None for an integer that neither side keeps, so that a bound can speak of it."""


class Plan(NamedTuple):
    """What holds at the header in every iteration. A variable that it does not mention may be anything."""

    laps: int
    """How often the source goes round for each iteration of the target."""
    target_steps: Mapping[Slot, Polynomial]
    source_steps: Mapping[Slot, Polynomial]
    """By how much each grows in one iteration of the target."""
    recipes: Mapping[Slot | Location, Recipe]
    """A location here is one that the source has written, and the target has yet to."""
    cells: Sequence[Cell]
    defined: Mapping[Slot, Term | Slot]
    """The target's variables that are not poison, unless this condition from before the loop holds, or this counter of
    the source is poison."""
    tame: Set[Slot]
    """Those that are finite unless they are poison."""
    numbers: Set[Slot]
    """Those of which none is a NaN, unless one is poison."""
    counters: Mapping[Slot, Step]
    """The target's floats to which each iteration adds the same, under `reassoc`."""
    masks: Mapping[Slot, Term]
    """The target's conditions that follow from the counter, as those of a loop whose tail is folded do."""
    exact: Set[tuple[bool, Slot]]
    """The counters that do not wrap as signed numbers, unless they are poison. True for the source's."""
    settles_at_latch: bool
    """Whether the source has done its iterations by then, whichever way the target goes on."""
    copies: Mapping[Slot, Copy] = MappingProxyType({})
    """The target's floats that are the very value of another, or its negation."""
    fixed: Set[Slot] = frozenset()
    """The source's floats that are the same at each header, as a sign is that alternates in a loop unrolled twice."""


class Planner(Protocol):
    def unrolls(self, state: State) -> bool:
        """Whether the loop that the target has come to is better followed to its end than cut."""

    def cases(self, state: State) -> Sequence[Term]:
        """The conditions for which the loop that the target has come to is better proved twice."""

    def splits(self, state: State) -> Sequence[Term]:
        """Conditions on which one iteration is better proved case by case, as where a count masks some lanes."""

    def spellings(self, state: State) -> Iterable[tuple[Slot, Polynomial]]:
        """For counters of the source at its header, how the target writes what may be the same number."""

    def laps(self, state: State, around: Loop | None) -> int | None:
        """If the source is at the header that goes with the target's, how often it goes round for each iteration.

        `around` is the source's loop that goes with the next one out in the target."""

    def kind(self, state: State) -> Hashable:
        """Only arrivals of one kind are merged, so that what tells them apart is kept."""

    def are_alike(self, ours: Expression, theirs: Expression) -> bool:
        """Whether two floats seem to be the same number."""

    def equals(self, state: State) -> Iterable[Pair]:
        """For the floats of the source's own that its loop will use, values of the target that may refine them."""

    def count(self, state: State, loop: Loop) -> Count | None:
        """Of a loop of the source that is at its header."""

    def plan(self, merger: Merger, counter: Polynomial, laps: int, refuted: Set[object]) -> Plan:
        """`refuted` has the claims that have failed, as `Claim` spells them."""

    def invariants(self, state: State, counter: Polynomial) -> Sequence[tuple[object, Term]]:
        """Named conditions on the counter of iterations, and on the integers that the cut has forgotten."""


class MakePlanner(Protocol):
    def __call__(self, source: Machine, target: Machine, /) -> Planner: ...
