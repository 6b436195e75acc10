"""Whether the target refines the source bit for bit, loops included."""

from dataclasses import dataclass, replace

from llfp.check.causes import Explanation
from llfp.check.counterexample import replay
from llfp.check.gaps import apart, proof_gaps, refutation_gaps
from llfp.check.prover.ladder import Ladder, UndecidedError
from llfp.check.prover.witness import default_for
from llfp.check.result import Options
from llfp.check.sides import Sides
from llfp.errors import UnsupportedError
from llfp.ir.model import Function
from llfp.semantics.execution import Limits
from llfp.semantics.world import World
from llfp.terms.rewriting import substitute
from llfp.terms.term import CHOICE, FALSE, TRUE, variables

_UNROLLINGS = (2, 4, 8, 16, 32)


@dataclass
class Finding:
    """Proved, refuted with an explanation, or else undecided for a reason."""

    sides: Sides
    method: str
    proved: bool = False
    explanation: Explanation | None = None
    doubt: str = ""


def _is_always_undefined(sides: Sides) -> bool:
    """Whether the source is undefined with the plainest choices, as when it stores through an undef pointer."""
    undefined = sides.source_is_undefined
    return substitute(undefined, {each: default_for(each) for each in variables([undefined], CHOICE)}, CHOICE) is TRUE


def _within_bounds(sides: Sides, ladder: Ladder, explain: bool) -> Finding:
    if sides.source.choices.has_undef and _is_always_undefined(sides):
        return Finding(sides, ladder.method, proved=True)
    search = sides.search(ladder)
    if (refutation := search.refutation()) and (separate := apart(sides)) is not None:
        # The source's aliasing promises are not modelled, but inputs that do not alias keep them all.
        search = sides.search(ladder, excuse=~separate)
        if not (refutation := search.refutation()):
            raise UndecidedError("the sides differ only where pointers alias, which the source's metadata may rule out")
    method = ladder.method
    if refutation is None:
        gaps = proof_gaps(sides)
        return Finding(sides, method, not gaps, doubt=f"no counterexample was found, but {gaps[0]}" if gaps else "")
    if not explain:
        return Finding(sides, method, doubt="the sides may differ")
    if gaps := refutation_gaps(sides):
        return Finding(sides, method, doubt=f"the sides may differ, but {gaps[0]}")
    ladder.thorough, thorough = True, ladder.thorough
    try:
        return Finding(sides, method, explanation=replay(sides, search, refutation, ladder))
    finally:
        ladder.thorough = thorough


def _always_finishes(sides: Sides, ladder: Ladder) -> bool:
    """Whether no input, under any choices, reaches the bound without the source being undefined."""
    return ladder.satisfy(sides.unfinished & ~sides.source_is_undefined) is None


def _promises_to_end(sides: Sides, source: bool) -> bool:
    function = (sides.source if source else sides.target).function
    marks = [name for name in ("willreturn", "mustprogress") if name in function.attributes]
    nodes = function.module.metadata.values()
    in_loops = any("llvm.loop" in each.metadata for each in function.instructions())
    return bool(marks) or (in_loops and any("llvm.loop.mustprogress" in node for node in nodes))


def _by_induction(sides: Sides, ladder: Ladder) -> bool:
    """Whether the loops run in step, with equal states at each header."""
    if _promises_to_end(sides, source=False) and not _promises_to_end(sides, source=True):
        return False
    quick = Ladder(ladder.deadline - ladder.remaining() / 2, ladder.dump, ladder.thorough)
    try:
        cut = sides.again(limits=Limits(cut_loops=True))
        return cut.unfinished is FALSE and cut.search(quick).refutation() is None and not proof_gaps(cut)
    except (UndecidedError, UnsupportedError):
        return False


def settle(sides: Sides, ladder: Ladder, explain: bool = True) -> Finding:
    """Without `explain` only a proof is of interest, and a refutation is left as a doubt."""
    covered, allowance = "", ladder.remaining()
    try:
        if sides.unfinished is FALSE:
            return _within_bounds(sides, ladder, explain)
        if _by_induction(sides, ladder):
            return Finding(sides, "induction", proved=True)
        for bound in _UNROLLINGS:
            sides = sides if bound == sides.limits.unroll else sides.again(limits=Limits(unroll=bound))
            finding = _within_bounds(sides, ladder, explain)
            if not finding.proved or _always_finishes(sides, ladder):
                return finding
            covered = f"the loops do not run in step, and {bound} turns of them show no difference"
            if ladder.remaining() < 0.75 * allowance or not ladder.thorough:
                break
        return Finding(sides, "unrolling", doubt=covered)
    except UndecidedError as error:
        tested = f"; {ladder.samples:,} inputs agreed" if ladder.samples else ""
        return Finding(sides, ladder.method, doubt=covered or f"{error}{tested}")


def find(source: Function, target: Function, options: Options, ladder: Ladder) -> Finding:
    """Compare the sides bit for bit under any libm, and failing that under an ideal one."""
    callees = [each.callee_name or "" for side in (source, target) for each in side.instructions()]
    canonicalises = any(name.startswith("llvm.canonicalize") for name in callees)
    world = World(source, options.rules, poison_inputs=options.poison_inputs, odd_encodings=canonicalises)
    sides = Sides(world, target)
    if not (sides.source.uses_libm or sides.target.uses_libm):
        return settle(sides, ladder)
    finding = settle(sides, ladder, explain=False)
    if finding.proved:
        return finding
    return settle(Sides(replace(world, ideal_libm=True), target), ladder)
