"""Proving a pair by simulation, which does not need its loops to run in step."""

from collections.abc import Callable
from functools import partial

from llfp.check.result import Result
from llfp.errors import UnsupportedError
from llfp.kernel import proof as rules
from llfp.kernel.objection import Objection
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder
from llfp.tactics.alignment import Alignment

_LEMMA_SECONDS = 1.0
Judge = Callable[[Goal, Ladder, bool], Proof | Result]


def by_simulation(goal: Goal, ladder: Ladder, judge: Judge, unrolls: bool = False) -> Proof | Objection:
    """`judge` decides the floats of one lane. With `unrolls`, loops of fixed length are followed to their ends."""

    def prove(lemma: Goal) -> Proof | None:
        try:
            found = judge(lemma, Ladder.within(min(_LEMMA_SECONDS, ladder.remaining())), False)
        except UnsupportedError:
            return None
        return found if isinstance(found, Proof) else None

    try:
        planner = partial(Alignment, unrolls=unrolls, unrolls_short=goal.options.compiled)
        return rules.simulation(goal, planner, prove, ladder)
    except UnsupportedError as error:
        return Objection(f"{error.construct} is understood only in loops that run in step")
