"""Whether a proof on scalable vectors of one length has used that there are no more lanes."""

from collections.abc import Iterable

from llfp.ir.transform.scalable import is_scalable
from llfp.ir.types import VectorType
from llfp.kernel.sides import Sides
from llfp.semantics.instructions.scalable import LATER_PART
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import VSCALE
from llfp.terms.term import CHOICE, Term, variables, walk


def _parts(steps: Iterable[Step]) -> tuple[list[Term], list[Term]]:
    """The terms in scalars and in the lanes that every length has, and those in the other lanes."""
    first, later = list[Term](), list[Term]()
    for step in steps:
        if isinstance(type_ := step.instruction.type, VectorType) and type_.scalable:
            for place, lane in enumerate(step.lanes):
                (first if place * VSCALE < len(step.lanes) else later).extend(lane.terms())
        elif not is_scalable(type_):
            first += (term for lane in step.lanes for term in lane.terms())
    return first, later


def _symbols(terms: Iterable[Term]) -> set[Term]:
    return {each for each in walk(terms) if each.op in ("var", "apply")}


def ties_lanes(sides: Sides) -> bool:
    """Whether a choice that the source makes for all lanes follows a later lane, of which there may be any number."""
    ours, theirs = _parts(sides.source.trace.steps), _parts(sides.target.trace.steps)
    shared = set(variables(ours[0], CHOICE)).intersection(variables(ours[1], CHOICE))
    if not shared:
        return False
    guesses = sides.proving_search.guesses() if sides.proving_search else []
    followed = _symbols([*shared, *(term for choice, term in guesses if choice in shared)])
    if any(each.data.name == LATER_PART for each in followed):
        return True
    return any(not followed.isdisjoint(_symbols(later) - _symbols(first)) for first, later in (ours, theirs))
