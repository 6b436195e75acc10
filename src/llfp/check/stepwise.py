"""Whether a long target refines its source bit for bit, decided a small step at a time."""

from contextlib import suppress
from dataclasses import replace

from llfp.check.exactness import FOLDING_ERROR, Finding, by_induction, within_bounds
from llfp.check.following import FollowingSides
from llfp.check.result import Options
from llfp.errors import UnsupportedError
from llfp.ir import display_name
from llfp.ir.model import Function
from llfp.kernel.callees import are_quick_to_run, shared_callees
from llfp.kernel.identity import is_unchanged
from llfp.kernel.sides import Sides, world_of
from llfp.kernel.undef.uses import UndefUses
from llfp.semantics.execution import Limits
from llfp.semantics.rotation import loops_that_test_at_top
from llfp.semantics.state.world import World
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.term import FALSE

_LONG = 16  # instructions


def is_long(function: Function) -> bool:
    """Whether it has many instructions, or may have once its loops and callees are run."""
    instructions = list(function.instructions())
    return (
        len(instructions) >= _LONG
        or any(function.module.defines(each.callee_name or "") for each in instructions)
        or (len(function.blocks) > 1 and any(each.opcode == "alloca" for each in instructions))
        or (len(function.blocks) > 2 and loops_that_test_at_top(function) > 0)
    )


def _seems_rotated(source: Function, target: Function) -> bool:
    """Whether fewer loops test at their top, though some are left."""
    if len(source.blocks) < 3 or len(target.blocks) < 3:
        return False
    return loops_that_test_at_top(source) > loops_that_test_at_top(target)


def find_stepwise(
    source: Function,
    target: Function,
    options: Options,
    ladder: Ladder,
    explain: bool,
    met: set[tuple[str, bool]] | None = None,
    undef_arguments: frozenset[int] = frozenset(),
    undef_memory: bool = False,
) -> Finding | None:
    """A proof, a counterexample if `explain`, or the callee that a proof waits for. None if there is none of these.

    `met` are the functions that the whole proof has come upon. It needs them all, so each is taken as right."""
    world, callees = world_of(source, target, options, ladder), shared_callees(source, target, options.rules)
    undef_memory |= any(
        each.callee_name == target.name for each in target.instructions()
    )  # it may pass undef to itself
    world.undef_arguments, world.undef_memory = undef_arguments, undef_memory
    world.rotates = _seems_rotated(source, target) and options.rules.input_flush == "required"
    if not callees:
        return _with_some_libm(world, target, ladder.part(2 / 3), explain)
    is_small = are_quick_to_run(source)
    if is_small and (finding := _with_some_libm(world, target, ladder.part(1 / 3), explain)):
        return finding
    if not (finding := _with_some_libm(replace(world, opaque=callees), target, ladder.part(1 / 2), explain=False)):
        return None if is_small else _with_some_libm(world, target, ladder.part(2 / 3), explain)
    met, options = met or {(source.name, False)}, replace(options, poison_inputs=True)  # a caller may pass poison
    undef_memory |= finding.sides.target.lends_undef
    for name, theirs in callees.items():
        if not met.isdisjoint([(name, True), (name, undef_memory)]) or is_unchanged(
            ours := source.module.functions[name], theirs
        ):
            continue
        met.add((name, undef_memory))
        places = UndefUses(ours, theirs).places  # a caller may pass undef too
        callee = None
        if ladder.remaining() > 0:
            callee = find_stepwise(ours, theirs, options, ladder, False, met, places, undef_memory)
        if not (callee and callee.proved and not callee.proviso):
            doubt = f"it is right if the change to {display_name(name)} is, which was not proved bit for bit"
            return None if is_small else Finding(finding.sides, finding.method, doubt=doubt)
    return finding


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
