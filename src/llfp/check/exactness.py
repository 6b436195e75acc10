"""Whether the target refines the source bit for bit, loops included."""

from contextlib import suppress
from dataclasses import dataclass, replace

from llfp import clock
from llfp.check.explain.causes import Explanation
from llfp.check.explain.conditions import refutation_gaps
from llfp.check.explain.counterexample import replay
from llfp.check.explain.doubts import Doubts
from llfp.check.explain.kinds import kind_of
from llfp.check.leeway import licence_in_reach
from llfp.check.result import Kind, Result, incorrect, unknown
from llfp.errors import UnsupportedError
from llfp.kernel import proof as rules
from llfp.kernel.objection import Objection
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal, Sides
from llfp.semantics.execution import Limits
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.tactics.induction import by_induction
from llfp.tactics.loops import InStep
from llfp.terms.term import FALSE

_UNROLLINGS = (2, 4, 8, 16, 32)
FOLDING_ERROR = 2  # ulps: glibc's `tanh` is that far off on ordinary arguments
_QUICK_SECONDS = 0.25
FIRST_LOOK = Limits(loop_steps=500)
"""Induction is quicker than running a long loop to its end."""


@dataclass
class Finding:
    """Proved, refuted with an explanation, or else undecided for a reason."""

    sides: Sides
    method: str
    proof: Proof | None = None
    explanation: Explanation | None = None
    doubt: str = ""
    differs: bool = False
    """A refutation was found, and was not explained."""

    def outcome(self) -> Proof | Result:
        return with_licences_compared(self.proof) if self.proof else self.failure()

    def failure(self) -> Result:
        if shown := self.explanation:
            return incorrect(shown.cause, self.method, shown.counterexample(), kind=kind_of(shown))
        return unknown(self.doubt, self.method)


def with_licences_compared(proof: Proof) -> Proof | Result:
    if isinstance(found := rules.with_licences_compared(proof), Proof):
        return found
    if found.is_certain:
        return incorrect(found.reason, "licences", kind=Kind.GAINED_LICENCE)
    return unknown(found.reason, "licences")


def within_bounds(sides: Sides, ladder: Ladder, explain: bool) -> Finding:
    """It has neither a proof nor a doubt if the sides agree as far as they were followed."""
    refutation = rules.refinement(sides, ladder)
    if isinstance(refutation, Proof):
        return Finding(sides, refutation.method, refutation)
    if isinstance(refutation, Objection):
        return Finding(sides, ladder.method, doubt="" if refutation is rules.UNFINISHED else refutation.reason)
    if not explain:  # no proof is to be had, and looking for a refutation that is beyond doubt takes long
        doubt = "the sides differ on an input that no licence was shown to cover"
        return Finding(sides, ladder.method, doubt=doubt, differs=True)
    if gaps := refutation_gaps(sides):
        return Finding(sides, ladder.method, doubt=f"the sides may differ, but {gaps[0]}")
    if doubts := Doubts(sides):
        doubt = doubts.about(refutation.model)
        if not (certain := doubts.search(ladder).refutation()):
            return Finding(sides, ladder.method, doubt=f"the sides may differ, but {doubt}")
        refutation = certain
    method = ladder.method
    ladder.thorough, thorough = True, ladder.thorough
    try:
        explanation = replay(sides, refutation, ladder)
    finally:
        ladder.thorough = thorough
    if doubt := licence_in_reach(sides, explanation, ladder):
        return Finding(sides, method, doubt=doubt)
    return Finding(sides, method, explanation=explanation)


def _in_step(sides: Sides, ladder: Ladder, planner: InStep) -> Finding | None:
    with suppress(UndecidedError, UnsupportedError):
        if proof := by_induction(sides.again(planner=planner), ladder.part(1 / 2)):
            return Finding(proof.runs[0], proof.method, proof)
    return None


def _exhausted(sides: Sides) -> str:
    return sides.source.trace.exhausted or sides.target.trace.exhausted


def settle(sides: Sides, ladder: Ladder, explain: bool = True) -> Finding:
    """Without `explain` only a proof is of interest, and a refutation is left as a doubt."""
    covered, allowance, deadline = "", ladder.remaining(), ladder.deadline
    try:
        if sides.unfinished is FALSE:
            return within_bounds(sides, ladder, explain)
        if found := _in_step(sides, ladder, InStep()):
            return found
        for bound in _UNROLLINGS:
            if bound != sides.limits.unroll or (ladder.thorough and _exhausted(sides)):
                sides = sides.again(limits=Limits(unroll=bound))
            finding = within_bounds(sides, ladder, explain)
            if finding.proof or finding.explanation or finding.doubt:
                return finding
            if extent := _exhausted(sides):
                covered = f"the sides were followed for {extent}, which show no difference"
            else:
                covered = f"the loops do not run in step, and {bound} iterations of them show no difference"
            if extent or deadline - clock.now() < 0.75 * allowance or not ladder.thorough:
                break
            # What is left to try seldom changes the answer, so it gets only part of the time.
            ladder.deadline = deadline - allowance / 2
            if bound == _UNROLLINGS[0] and (found := _in_step(sides, ladder, InStep(of_classes=True))):
                return found
        return Finding(sides, "unrolling", doubt=covered)
    except UndecidedError as error:
        tested = f"; {ladder.samples:,} inputs agreed" if ladder.samples else ""
        return Finding(sides, ladder.method, doubt=covered or f"{error}{tested}")
    finally:
        ladder.deadline = deadline


def find(goal: Goal, ladder: Ladder, explain: bool = True) -> Finding:
    """Compare the sides bit for bit under any libm, then under an ideal one, then with a real one's constants."""
    sides = Sides(goal, ladder, FIRST_LOOK)
    if not sides.uses_libm:
        return settle(sides, ladder, explain)
    # Any libm may be so much harder that it gets its full time only once the ideal one has been proved.
    quick = settle(sides, Ladder(min(ladder.deadline, clock.now() + _QUICK_SECONDS), ladder.dump), explain=False)
    if quick.proof:
        return quick
    ideal = Sides(replace(goal, ideal_libm=True), ladder, FIRST_LOOK)
    if not (finding := settle(ideal, ladder, explain)).proof and ideal.source.trace.folds_libm:
        return settle(Sides(replace(ideal.goal, folding_error=FOLDING_ERROR), ladder, FIRST_LOOK), ladder, explain)
    if finding.proof and not quick.differs and (patient := settle(sides, ladder, explain=False)).proof:
        return patient
    return finding
