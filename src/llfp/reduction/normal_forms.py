"""Which values of the two sides normalise alike, however they are written or whatever memory they pass through."""

from collections.abc import Hashable, Sequence

from llfp.check.api import FIRST_LOOK
from llfp.errors import UnsupportedError
from llfp.ir.model import Function
from llfp.kernel.options import Options
from llfp.kernel.sides import Goal, Sides
from llfp.semantics.state.values import Float, Lane
from llfp.terms.term import forget

Forms = Sequence[dict[str, Hashable]]
"""For each side, a hash of each value's terms, which ignores poison and the choices that the side makes."""


def normal_forms(sides: Sequence[Function]) -> Forms:
    source, target = sides
    forget()
    try:
        run = Sides(Goal(source, target, Options()), limits=FIRST_LOOK)
    except UnsupportedError:
        return [{}, {}]
    return [
        {step.instruction.name: tuple(map(_form, step.lanes)) for step in machine.trace.steps if step.instruction.name}
        for machine in (run.source, run.target)
    ]


def _form(lane: Lane) -> Hashable:
    return lane.number.shape if isinstance(lane, Float) else tuple(term.shape for term in lane.terms()[1:])


def still_agree(before: Forms, after: Forms) -> bool:
    """Whether the values that were alike on the two sides, and are left, are alike still."""
    became: list[dict[Hashable, set[Hashable]]] = [{}, {}]
    for old, new, table in zip(before, after, became, strict=True):
        for name in old.keys() & new.keys():
            table.setdefault(old[name], set()).add(new[name])
    ours, theirs = became
    return all(ours[form] == theirs[form] for form in ours.keys() & theirs.keys())
