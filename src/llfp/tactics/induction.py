"""Weakening a plan for induction until what is left of it holds."""

from llfp.kernel import proof
from llfp.kernel.contracts.comparison import unmet_conditions
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Sides
from llfp.solver.ladder import Ladder
from llfp.tactics.loops import InStep
from llfp.terms.term import FALSE


def by_induction(sides: Sides, ladder: Ladder) -> Proof | None:
    """The sides have been run by an `InStep` plan. Raises `UndecidedError`."""
    while sides.unfinished is FALSE and isinstance(planner := sides.planner, InStep) and not unmet_conditions(sides):
        guessed = [each for each in sides.obligations if each.kind == "invariant"]
        if not (guessed and (refutation := sides.search(ladder, guessed).refutation())):
            return found if isinstance(found := proof.refinement(sides, ladder), Proof) else None
        if not (
            wrong := {str(each.detail) for each in guessed if not refutation.model.holds(each.holds)} - planner.refuted
        ):
            break
        sides = sides.again(planner=planner.without(wrong))
    return None
