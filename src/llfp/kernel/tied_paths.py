"""The source with its licensed rewrites carried out, on one path of the target."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from flint import ctx

from llfp.kernel.licences.ties import TiedSides
from llfp.kernel.paths import PathSides, Steered, Steering, Ways
from llfp.reals.balls import PRECISION
from llfp.reals.expressions import Expressions
from llfp.semantics.machine import Machine
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Int, Lane, Pointer
from llfp.solver.ladder import Ladder
from llfp.terms.term import CHOICE, Term


class TiedPathSides(TiedSides):
    is_whole = False

    def __init__(self, exact: PathSides, ladder: Ladder) -> None:
        self.steering, self._stepwise = Steering(exact.steering.taken, ladder), exact
        super().__init__(exact, ladder)
        self.steering.require_whole_route()

    def _machine(
        self, is_source: bool, make: Callable[..., Machine] = Machine, choices: Choices | None = None
    ) -> Machine:
        return super()._machine(is_source, partial(Steered, self._follow if is_source else self.steering.lead), choices)

    def _watch(self, machine: Machine, graph: Expressions, step: Step) -> None:
        if machine.behaviour is self.source:
            step.lanes = [self._as_proved(each, step.path & ~each.poison) for each in step.lanes]
        super()._watch(machine, graph, step)

    def _as_proved(self, lane: Lane, where: Term) -> Lane:
        """An equality of the exact run holds on this path wherever the source is defined, if it is of inputs alone."""
        term = lane.terms()[1]
        equal = None if isinstance(lane, Pointer) else self._stepwise.known_equal(term, where)
        if equal is None or equal is term or (term.depends | equal.depends | where.depends) & CHOICE:
            return lane
        return replace(lane, number=equal, origin=None) if isinstance(lane, Float) else Int(equal, lane.poison)

    def _follow(self, machine: Machine, ways: Ways) -> str | None:
        """What is undefined only after a rewrite is no excuse of the source's own, so it decides no branch."""
        prover = self.steering.prover()
        for each in machine.behaviour.undefined:
            if not (self.ties and self.sees_a_rewrite(each.condition)):
                prover.learn(~each.condition)
        return self.steering.follow(machine, ways, prover)


@contextmanager
def tied_on_path(exact: PathSides, ladder: Ladder) -> Iterator[TiedPathSides]:
    with ctx.workprec(PRECISION):
        yield TiedPathSides(exact, ladder)
