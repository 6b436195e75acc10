"""A source and a target, run in one world."""

import math
from dataclasses import replace
from functools import cached_property

from llfp.check.result import Options
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.model import Function
from llfp.kernel.obligations import Obligation, as_claims, computed_by, obligations
from llfp.semantics.execution import Limits, execute
from llfp.semantics.machine import Machine
from llfp.semantics.state.world import Known, World
from llfp.solver.instantiation import Counterparts, default_for
from llfp.solver.ladder import Ladder
from llfp.solver.search import Search, pin
from llfp.terms.bits import all_, any_
from llfp.terms.term import FALSE, SOURCE_CHOICE, TARGET_CHOICE, Term


def world_of(source: Function, target: Function, options: Options, ladder: Ladder | None = None) -> World:
    callees = [each.callee_name or "" for side in (source, target) for each in reached_instructions(side)]
    canonicalises = any(name.startswith("llvm.canonicalize") for name in callees)
    deadline = (
        ladder.deadline - ladder.remaining() / 4 if ladder else math.inf
    )  # the rest is for deciding what has been run
    return World(
        source, options.rules, poison_inputs=options.poison_inputs, odd_encodings=canonicalises, deadline=deadline
    )


class Sides:
    def __init__(self, world: World, target: Function, limits: Limits = Limits()) -> None:  # noqa: B008
        self.world, self.limits = world, limits
        self.pinned: dict[Term, Term] = {}
        """Choices of the source that are made for good."""
        self.source: Machine = execute(world, world.source, SOURCE_CHOICE, limits)
        self.target: Machine = execute(world, target, TARGET_CHOICE, limits)

    def again(self, known: Known | None = None, limits: Limits | None = None) -> "Sides":
        """The same pair, run on given inputs or within other limits."""
        return Sides(replace(self.world, known=known, consulted={}), self.target.function, limits or self.limits)

    @cached_property
    def obligations(self) -> list[Obligation]:
        return obligations(self.source, self.target)

    @cached_property
    def source_is_undefined(self) -> Term:
        return any_(each.condition for each in self.source.undefined)

    @property
    def unfinished(self) -> Term:
        return self.source.unfinished | self.target.unfinished

    @property
    def excuse(self) -> Term:
        """Where the target owes nothing, or nothing that these runs can tell."""
        unknown = self.unfinished
        if self.source.diverges is not FALSE:
            # All that such a source does is known, and none of it allows undefined behaviour.
            unknown &= ~(self.source.diverges & any_(each.condition for each in self.target.undefined))
        return self.source_is_undefined | unknown | ~all_(self.source.assumptions + self.target.assumptions)

    @property
    def contexts(self) -> dict[Term, tuple[Term, ...]]:
        return self.source.choices.made | self.target.choices.made

    def search(self, ladder: Ladder, owed: list[Obligation] | None = None, excuse: Term = FALSE) -> Search:
        """The search for a refutation, of all the obligations or the given ones, and with a further excuse."""
        claims, excuse = as_claims(self.obligations if owed is None else owed), self.excuse | excuse
        if self.pinned:
            claims, excuse = pin(claims, excuse, self.pinned)
        if self.source.choices_before_loop:
            claims, excuse = pin(claims, excuse, self._choices_outside_loops([excuse, *(c.holds for c in claims)]))
        return Search(claims, excuse, self.contexts, ladder, (computed_by(self.source), computed_by(self.target)))

    def _choices_outside_loops(self, roots: list[Term]) -> dict[Term, Term]:
        """A choice made before a loop is the same in every turn, so it may copy only what is made before it too."""
        counterparts = Counterparts(self.contexts, roots).of

        def stages(side: Machine) -> dict[Term, int]:
            return {
                c: sum(count <= place for count in side.choices_before_loop)
                for place, c in enumerate(side.choices.made)
            }

        stage, last = stages(self.source) | stages(self.target), len(self.source.choices_before_loop)
        return {
            choice: other
            if (other := counterparts.get(choice)) is not None and stage[other] <= stage[choice]
            else default_for(choice)
            for choice in self.source.choices.made
            if stage[choice] < last
        }
