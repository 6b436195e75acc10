"""A changed ABI, which is wrong whatever the inputs are."""

from contextlib import suppress

from llfp.check.exactness import FIRST_LOOK
from llfp.check.explain.conditions import refutation_gaps
from llfp.check.explain.doubts import Doubts
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.catalogue.headers import LOCAL_LINKAGES
from llfp.ir.model import Function
from llfp.kernel.contracts.calls import Calls
from llfp.kernel.contracts.headers import header_differences
from llfp.kernel.contracts.runs import Runs
from llfp.kernel.obligations import Obligation
from llfp.kernel.sides import Goal, Sides
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.term import FALSE


def changed_abi(source: Function, target: Function) -> str | None:
    """How the target can no longer be called as the source is. The callers of a local function may change with it."""
    if source.linkage in LOCAL_LINKAGES:
        return None
    found = next((each for each in header_differences(source, target) if each.breaks_abi), None)
    return f"{found}, which changes its ABI" if found else None


def changed_call(goal: Goal, deadline: float) -> str | None:
    """A call that the target makes in a way that its callee does not expect, where the source is defined."""
    ladder = Ladder(deadline, thorough=False)
    calls = (each for each in reached_instructions(goal.target) if each.call)
    if ladder.remaining() <= 0 or all((each.callee_name or "").startswith("llvm.") for each in calls):
        return None
    with suppress(UndecidedError):
        sides = Sides(goal, ladder, FIRST_LOOK)
        for where, reason in Calls(Runs(sides)).broken_abi():
            if (
                where is not FALSE
                and Doubts(sides).search(ladder, owed=[Obligation("event", where, FALSE)]).refutation()
            ):
                return None if refutation_gaps(sides) else reason
    return None
