"""A changed ABI, which is wrong whatever the inputs are."""

from contextlib import suppress

from llfp.check.exactness import FIRST_LOOK
from llfp.check.explain.conditions import refutation_gaps
from llfp.check.explain.doubts import Doubts
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.catalogue.headers import LOCAL_LINKAGES
from llfp.ir.model import Function
from llfp.ir.types import IntType, Type
from llfp.kernel.contracts.calls import Calls
from llfp.kernel.contracts.headers import header_differences
from llfp.kernel.contracts.runs import Runs
from llfp.kernel.obligations import Obligation
from llfp.kernel.sides import Goal, Sides
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.term import FALSE, TRUE, Term

_NARROW = 32
"""Most processors pass an integer of fewer bits in a wider register, and some leave any other as it is."""


def _may_be_idle(name: str, type_: Type) -> bool:
    """Whether an attribute is of the ABI, and yet changes nothing on some processors."""
    is_narrow = isinstance(type_, IntType) and type_.width < _NARROW
    return name == "inreg" or (name in ("signext", "zeroext") and not is_narrow)


def _idle_marks(function: Function) -> list[object]:
    """Where it and its calls have such attributes."""
    values = [
        [(function.return_type, function.return_attributes), *((p.type, p.attributes) for p in function.parameters)]
    ]
    for each in reached_instructions(function):
        if site := each.call:
            types = (one.type for one in (each, *each.operands))
            values.append(list(zip(types, (site.return_attributes, *site.argument_attributes), strict=False)))
    return [
        (number, place, name)
        for number, group in enumerate(values)
        for place, (type_, marks) in enumerate(group)
        for name in marks
        if _may_be_idle(name, type_)
    ]


def _is_in_doubt(sides: Sides) -> bool:
    source, target = sides.goal.source, sides.goal.target
    is_arguable = source.variadic != target.variadic or _idle_marks(source) != _idle_marks(target)
    return is_arguable or bool(refutation_gaps(sides))


def _is_reached(sides: Sides, where: Term, ladder: Ladder) -> bool:
    """Whether the source is defined there on some input, beyond doubt."""
    owed = [Obligation("event", where, FALSE)]
    return where is not FALSE and bool(Doubts(sides).search(ladder, owed=owed).refutation())


def changed_abi(goal: Goal, deadline: float) -> str | None:
    """How the target can no longer be called as the source is. The callers of a local function may change with it."""
    if goal.source.linkage in LOCAL_LINKAGES:
        return None
    if found := next((each for each in header_differences(goal.source, goal.target) if each.breaks_abi), None):
        with suppress(UndecidedError):
            sides = Sides(goal, ladder := Ladder(deadline, thorough=False), FIRST_LOOK)
            if not _is_in_doubt(sides) and _is_reached(sides, TRUE, ladder):
                return f"{found}, which changes its ABI"
    return None


def changed_call(goal: Goal, deadline: float) -> str | None:
    """A call that the target makes in a way that its callee does not expect, where the source is defined."""
    ladder = Ladder(deadline, thorough=False)
    calls = (each for each in reached_instructions(goal.target) if each.call)
    if ladder.remaining() <= 0 or all((each.callee_name or "").startswith("llvm.") for each in calls):
        return None
    with suppress(UndecidedError):
        sides = Sides(goal, ladder, FIRST_LOOK)
        for where, reason in Calls(Runs(sides)).broken_abi():
            if _is_reached(sides, where, ladder):
                return None if _is_in_doubt(sides) else reason
    return None
