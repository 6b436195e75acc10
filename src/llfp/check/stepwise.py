"""Whether a long target refines its source bit for bit, decided a small step at a time."""

from contextlib import suppress
from dataclasses import replace

from llfp.check.callees import are_quick_to_run, shared_callees
from llfp.check.exactness import FOLDING_ERROR, Finding, by_induction, within_bounds
from llfp.check.following import FollowingSides
from llfp.check.identity import is_unchanged
from llfp.check.prover.ladder import Ladder, UndecidedError
from llfp.check.result import Options
from llfp.check.sides import Sides, world_of
from llfp.errors import UnsupportedError
from llfp.ir.model import Function
from llfp.semantics.execution import Limits
from llfp.semantics.rotation import loops_that_test_at_top
from llfp.semantics.world import World
from llfp.terms.term import FALSE

_LONG = 16  # instructions


def is_long(function: Function) -> bool:
    """Whether it has many instructions, or may have once its loops and callees are run."""
    instructions = list(function.instructions())
    has_loop = len(function.blocks) > 2 and bool(loops_that_test_at_top(function))
    return (
        len(instructions) >= _LONG
        or has_loop
        or any(function.module.defines(each.callee_name or "") for each in instructions)
    )


def _seems_rotated(source: Function, target: Function) -> bool:
    """Whether fewer loops test at their top, though some are left."""
    if len(source.blocks) < 3 or len(target.blocks) < 3:
        return False
    return loops_that_test_at_top(source) > loops_that_test_at_top(target)


def find_stepwise(
    source: Function, target: Function, options: Options, ladder: Ladder, explain: bool
) -> Finding | None:
    """A proof or, with `explain`, a counterexample. None if neither is found."""
    world, callees = world_of(source, target, options, ladder), shared_callees(source, target)
    world.rotates = _seems_rotated(source, target) and options.rules.input_flush == "required"
    if not callees:
        return _with_some_libm(world, target, ladder.part(2 / 3), explain)
    is_small = are_quick_to_run(source)
    if is_small and (finding := _with_some_libm(world, target, ladder.part(1 / 3), explain)):
        return finding
    if finding := _with_some_libm(replace(world, opaque=callees), target, ladder.part(1 / 2), explain=False):
        pairs = ((source.module.functions[name], each) for name, each in callees.items())
        changed = [pair for pair in pairs if not is_unchanged(*pair)]
        if not is_small:
            return replace(finding, relies_on=[each.name for each, _ in changed])
        theirs = (find_stepwise(*pair, options, ladder.part(1 / 2), explain=False) for pair in changed)
        return finding if all(each and not each.proviso for each in theirs) else None
    return None if is_small else _with_some_libm(world, target, ladder.part(2 / 3), explain)


def _with_some_libm(world: World, target: Function, ladder: Ladder, explain: bool) -> Finding | None:
    """Under any libm, then under an ideal one, then with a real one's constants."""
    ideal = replace(world, ideal_libm=True)
    with suppress(UndecidedError, UnsupportedError):
        for each in (world, ideal, replace(ideal, folding_error=FOLDING_ERROR)):
            sides = FollowingSides(each, target, Limits(cut_loops=True), ladder)
            uses_libm = sides.source.uses_libm or sides.target.uses_libm
            is_last = not (uses_libm if each is world else sides.source.folds_libm and each is ideal)
            with suppress(UndecidedError):
                if finding := _settle(sides, ladder if is_last else ladder.part(1 / 2), explain and is_last):
                    return finding
            if is_last:
                break
    return None


def _settle(sides: Sides, ladder: Ladder, explain: bool) -> Finding | None:
    if sides.source.choices_before_loop or sides.target.choices_before_loop:
        return Finding(sides, "induction", proved=True) if by_induction(sides, ladder) else None
    if sides.unfinished is not FALSE:
        return None
    finding = within_bounds(sides, ladder, explain)
    return finding if finding.proved or finding.explanation else None
