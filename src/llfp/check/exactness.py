"""Whether the target refines the source bit for bit, loops included."""

from contextlib import suppress
from dataclasses import dataclass, replace

from llfp import clock
from llfp.check.explain.causes import Explanation
from llfp.check.explain.counterexample import replay
from llfp.check.explain.doubts import Doubts
from llfp.check.gaps import proof_gaps, refutation_gaps
from llfp.check.result import Options
from llfp.errors import UnsupportedError
from llfp.ir.model import Function
from llfp.kernel.sides import Sides, world_of
from llfp.semantics.execution import Limits
from llfp.semantics.loops import Guesses
from llfp.solver.instantiation import default_for
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.rewriting import substitute
from llfp.terms.term import CHOICE, FALSE, TRUE, variables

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
    proved: bool = False
    explanation: Explanation | None = None
    doubt: str = ""
    differs: bool = False
    """A refutation was found, and was not explained."""

    @property
    def proviso(self) -> str:
        """What a proof takes for granted of the maths library, if anything."""
        world = self.sides.world
        if world.folding_error:
            return (
                f"its constants are within {world.folding_error} ulp of the library functions' correctly rounded values"
            )
        return "it is exact if the library's functions are correctly rounded" if world.ideal_libm else ""


def _is_always_undefined(sides: Sides) -> bool:
    """Whether the source is undefined with the plainest choices, as when it stores through an undef pointer."""
    undefined = sides.source_is_undefined
    return substitute(undefined, {each: default_for(each) for each in variables([undefined], CHOICE)}, CHOICE) is TRUE


def within_bounds(sides: Sides, ladder: Ladder, explain: bool) -> Finding:
    if sides.source.choices.has_undef and _is_always_undefined(sides):
        return Finding(sides, ladder.method, proved=True)
    refutation = sides.search(ladder).refutation()
    if refutation and explain and (gaps := refutation_gaps(sides)):
        return Finding(sides, ladder.method, doubt=f"the sides may differ, but {gaps[0]}")
    if refutation and (doubts := Doubts(sides)):
        doubt = doubts.about(refutation.model)
        if not (refutation := doubts.search(ladder).refutation()):
            return Finding(sides, ladder.method, doubt=f"the sides may differ, but {doubt}")
    method = ladder.method
    if refutation is None:
        gaps = proof_gaps(sides)
        return Finding(sides, method, not gaps, doubt=f"no counterexample was found, but {gaps[0]}" if gaps else "")
    if not explain:
        return Finding(
            sides, method, doubt="the sides differ on an input that no licence was shown to cover", differs=True
        )
    ladder.thorough, thorough = True, ladder.thorough
    try:
        explanation = replay(sides, refutation, ladder)
    finally:
        ladder.thorough = thorough
    return Finding(sides, method, explanation=explanation)


def _always_finishes(sides: Sides, ladder: Ladder) -> bool:
    """Whether no input, under any choices, reaches the bound without the source being undefined."""
    return ladder.satisfy(sides.unfinished & ~sides.source_is_undefined) is None


def by_induction(cut: Sides, ladder: Ladder) -> bool:
    """Whether the loops run in step, with equal states at each header. Guessed invariants go as they are refuted."""
    while cut.unfinished is FALSE and not proof_gaps(cut):
        guessed = [each for each in cut.obligations if each.kind == "invariant" and each.detail]
        if not (guessed and (refutation := cut.search(ladder, guessed).refutation())):
            return cut.search(ladder).refutation() is None and not proof_gaps(cut)
        if not (wrong := {str(each.detail) for each in guessed if not refutation.model.holds(each.holds)}):
            break
        guesses = cut.limits.guesses
        cut = cut.again(limits=cut.limits._replace(guesses=guesses._replace(refuted=guesses.refuted | wrong)))
    return False


def _runs_in_step(sides: Sides, ladder: Ladder, guesses: Guesses) -> bool:
    with suppress(UndecidedError, UnsupportedError):
        return by_induction(sides.again(limits=Limits(cut_loops=True, guesses=guesses)), ladder.part(1 / 2))
    return False


def _exhausted(sides: Sides) -> str:
    return sides.source.exhausted or sides.target.exhausted


def settle(sides: Sides, ladder: Ladder, explain: bool = True) -> Finding:
    """Without `explain` only a proof is of interest, and a refutation is left as a doubt."""
    covered, allowance, deadline = "", ladder.remaining(), ladder.deadline
    try:
        if sides.unfinished is FALSE:
            return within_bounds(sides, ladder, explain)
        if _runs_in_step(sides, ladder, Guesses()):
            return Finding(sides, "induction", proved=True)
        for bound in _UNROLLINGS:
            if bound != sides.limits.unroll or (ladder.thorough and _exhausted(sides)):
                sides = sides.again(limits=Limits(unroll=bound))
            finding = within_bounds(sides, ladder, explain)
            if not finding.proved or _always_finishes(sides, ladder):
                return finding
            if extent := _exhausted(sides):
                covered = f"the sides were followed for {extent}, which show no difference"
            else:
                covered = f"the loops do not run in step, and {bound} turns of them show no difference"
            if extent or deadline - clock.now() < 0.75 * allowance or not ladder.thorough:
                break
            # What is left to try seldom changes the answer, so it gets only part of the time.
            ladder.deadline = deadline - allowance / 2
            if bound == _UNROLLINGS[0] and _runs_in_step(sides, ladder, Guesses(of_classes=True)):
                return Finding(sides, "induction", proved=True)
        return Finding(sides, "unrolling", doubt=covered)
    except UndecidedError as error:
        tested = f"; {ladder.samples:,} inputs agreed" if ladder.samples else ""
        return Finding(sides, ladder.method, doubt=covered or f"{error}{tested}")
    finally:
        ladder.deadline = deadline


def find(
    source: Function,
    target: Function,
    options: Options,
    ladder: Ladder,
    explain: bool = True,
    undef_arguments: frozenset[int] = frozenset(),
) -> Finding:
    """Compare the sides bit for bit under any libm, then under an ideal one, then with a real one's constants."""
    world = world_of(source, target, options, ladder)
    world.undef_arguments = undef_arguments
    sides = Sides(world, target, FIRST_LOOK)
    if not (sides.source.uses_libm or sides.target.uses_libm):
        return settle(sides, ladder, explain)
    # Any libm may be so much harder that it gets its full time only once the ideal one has been proved.
    quick = settle(sides, Ladder(min(ladder.deadline, clock.now() + _QUICK_SECONDS), ladder.dump), explain=False)
    if quick.proved:
        return quick
    ideal = Sides(replace(world, ideal_libm=True), target, FIRST_LOOK)
    if not (finding := settle(ideal, ladder, explain)).proved and ideal.source.folds_libm:
        return settle(Sides(replace(ideal.world, folding_error=FOLDING_ERROR), target, FIRST_LOOK), ladder, explain)
    if finding.proved and not quick.differs and (patient := settle(sides, ladder, explain=False)).proved:
        return patient
    return finding
