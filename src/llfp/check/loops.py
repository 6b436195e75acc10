"""Proving a pair by simulation, which does not need its loops to run in step."""

from collections.abc import Callable
from functools import partial

from llfp import clock
from llfp.check.result import Result
from llfp.errors import UnsupportedError
from llfp.ir.analysis.cfg import Loop, natural_loops
from llfp.ir.model import Function, Scalar
from llfp.ir.types import IntType
from llfp.kernel import proof as rules
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.objection import Objection
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder
from llfp.tactics.alignment import Alignment

_LEMMA_SECONDS, _LEAST_SECONDS = 1.0, 0.15
_EXACT_SECONDS = 1.0  # for doing without the proviso on memory
_FIRST_SHARE = 0.7
_FAILING_SHARE = 0.2  # of the time, after which lemmas that fail leave each further one only the least
Judge = Callable[[Goal, Ladder, bool], Proof | Result]


def _may_have_a_short_loop(function: Function) -> bool:
    """Whether an outermost loop has an integer that starts at a constant, and compares one with a constant."""

    def has_constant(opcode: str, loop: Loop) -> bool:
        found = (each for block in loop.blocks for each in block.instructions if each.opcode == opcode)
        return any(type(e) is Scalar and type(e.type) is IntType for each in found for e in each.operands)

    loops = (each for each in natural_loops(function).loops if each.depth == 1 and not each.children)
    return any(has_constant("phi", each) and has_constant("icmp", each) for each in loops)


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

    def attempt(unrolls_short: bool, within: Ladder) -> Proof | Objection:
        planner, started = partial(Alignment, unrolls=unrolls, unrolls_short=unrolls_short), clock.now()
        found = rules.simulation(goal, planner, prove, within, is_initialised=goal.options.compiled)
        is_quick = clock.now() - started < _EXACT_SECONDS / 2
        if isinstance(found, Proof) and found.provisos == (rules.INITIALISED_MEMORY,) and is_quick:
            brief = Ladder.within(min(_EXACT_SECONDS, ladder.remaining() / 2))
            return exact if isinstance(exact := rules.simulation(goal, planner, prove, brief), Proof) else found
        return found

    try:
        if unrolls or not (goal.options.compiled and _may_have_a_short_loop(goal.target)):
            return attempt(goal.options.compiled, ladder)
        # A sum that may be regrouped is best compared one iteration at a time.
        is_exact = not has_rewrite_flags(goal.source)
        if isinstance(first := attempt(is_exact, ladder.part(_FIRST_SHARE)), Proof):
            return first
        return second if isinstance(second := attempt(not is_exact, ladder), Proof) else first
    except UnsupportedError as error:
        return Objection(f"{error.construct} is understood only in loops that run in step")
