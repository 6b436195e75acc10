"""Why a licence that only the target has may be no fault."""

from contextlib import suppress

from llfp.check.exactness import FIRST_LOOK
from llfp.ir.model import REWRITE_FLAGS
from llfp.kernel.contracts.symbols import Reached
from llfp.kernel.sides import Goal, Sides
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.bits import any_
from llfp.terms.term import TRUE

_SECONDS = 1.0


def doubt_on_licences(goal: Goal) -> str | None:
    from llfp.check.explain.understood import not_understood  # a proof needs none of it

    sides = Sides(goal, None, FIRST_LOOK)
    if reason := next(not_understood(Reached(sides.source)), None):
        return reason
    shows_poison = any_(each.guard & lane.poison for each in sides.source.events for lane in each.values)
    paths = dict.fromkeys(
        each.path
        for each in sides.target.trace.steps
        if each.instruction.flags & REWRITE_FLAGS or "fpmath" in each.instruction.metadata
    )
    ladder = Ladder.within(_SECONDS)
    with suppress(UndecidedError):
        for path in paths or [TRUE]:
            if ladder.satisfy(path & ~shows_poison & ~sides.source_is_undefined) is None:
                return "it may stand only where the source is undefined or gives poison"
    return None
