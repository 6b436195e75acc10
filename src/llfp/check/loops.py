"""Proving a pair by simulation, which does not need its loops to run in step."""

from collections.abc import Callable
from functools import partial

from llfp import clock
from llfp.check.result import Result
from llfp.errors import UnsupportedError
from llfp.kernel import proof as rules
from llfp.kernel.objection import Objection
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder
from llfp.tactics.alignment import Alignment

_LEMMA_SECONDS, _LEAST_SECONDS = 1.0, 0.15
_EXACT_SECONDS = 1.0  # for doing without the proviso on memory
_FAILING_SHARE = 0.2  # of the time, after which lemmas that fail leave each further one only the least
Judge = Callable[[Goal, Ladder, bool], Proof | Result]


def by_simulation(goal: Goal, ladder: Ladder, judge: Judge, unrolls: bool = False) -> Proof | Objection:
    """`judge` decides the floats of one lane. With `unrolls`, loops of fixed length are followed to their ends."""

    patience = ladder.remaining() * _FAILING_SHARE

    def prove(lemma: Goal) -> Proof | None:
        nonlocal patience
        started, seconds = clock.now(), max(min(_LEMMA_SECONDS, patience), _LEAST_SECONDS)
        try:
            found = judge(lemma, Ladder.within(min(seconds, ladder.remaining())), False)
        except UnsupportedError:
            return None
        patience -= 0 if isinstance(found, Proof) else clock.now() - started
        return found if isinstance(found, Proof) else None

    try:
        planner = partial(Alignment, unrolls=unrolls, unrolls_short=goal.options.compiled)
        started = clock.now()
        found = rules.simulation(goal, planner, prove, ladder, is_initialised=goal.options.compiled)
        is_quick = clock.now() - started < _EXACT_SECONDS / 2
        if isinstance(found, Proof) and found.provisos == (rules.INITIALISED_MEMORY,) and is_quick:
            brief = Ladder.within(min(_EXACT_SECONDS, ladder.remaining() / 2))
            return exact if isinstance(exact := rules.simulation(goal, planner, prove, brief), Proof) else found
        return found
    except UnsupportedError as error:
        return Objection(f"{error.construct} is understood only in loops that run in step")
