"""Whether a long target refines its source bit for bit, decided a small step at a time."""

from contextlib import suppress
from dataclasses import replace

from llfp.check.exactness import FOLDING_ERROR, Finding, within_bounds
from llfp.errors import UnsupportedError
from llfp.ir import display_name
from llfp.ir.analysis.cfg import reverse_postorder
from llfp.ir.model import Function
from llfp.kernel import proof as rules
from llfp.kernel.callees import defined_callees
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.proof import Proof, RightCallee
from llfp.kernel.sides import Goal, Sides
from llfp.kernel.stepwise import StepwiseSides
from llfp.kernel.undef.uses import UndefUses
from llfp.semantics.execution import Limits, execute
from llfp.semantics.library.recognition import library_function
from llfp.semantics.machine import Machine
from llfp.semantics.state.choices import Choices
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.tactics.induction import by_induction
from llfp.tactics.lookalikes import Lookalikes, PlainLookalikes
from llfp.tactics.loops import InStep, loops_that_test_at_top
from llfp.tactics.trip_counts import has_loops
from llfp.terms.term import FALSE, SOURCE_CHOICE

_LONG, _QUICK, _UNROLLED = 16, 300, 2500  # instructions
_MOST_PATHS = 2000


def is_long(function: Function) -> bool:
    """Whether it has many instructions, or may have once its loops and callees are run."""
    instructions = list(function.instructions())
    return (
        len(instructions) >= _LONG
        or any(function.module.defines(each.callee_name or "") for each in instructions)
        or (len(function.blocks) > 1 and any(each.opcode == "alloca" for each in instructions))
        or any(each.opcode == "store" and "tbaa" in each.metadata for each in instructions)
        or loops_that_test_at_top(function) > 0
    )


def is_quick_to_run(function: Function) -> bool:
    """Whether the function stays small when all its calls are run."""
    pending, size = defined_callees(function), 0
    while pending and size <= _QUICK:
        callee = function.module.functions[pending.pop()]
        size += sum(len(block.instructions) for block in callee.blocks)
        pending += defined_callees(callee)
    return size <= _QUICK


def _has_fixed_counts(goal: Goal, ladder: Ladder) -> bool:
    """Whether the source's loops are short and fixed, so that a compiler may unroll them in any way."""
    if not (goal.options.compiled and has_loops(goal.source)):
        return False
    machine = Machine(goal.world(ladder), goal.source, Choices(SOURCE_CHOICE))
    return execute(machine, Limits(loop_steps=_UNROLLED)).unfinished is FALSE


def _stepwise(goal: Goal, ladder: Ladder, explain: bool) -> Finding | None:
    source, target = goal.source, goal.target
    seems_rotated = len(target.blocks) > 2 and loops_that_test_at_top(source) > loops_that_test_at_top(target)
    rotates = seems_rotated and goal.options.rules.input_flush == "required"
    with suppress(UndecidedError, UnsupportedError):
        planner = None if _has_fixed_counts(goal, ladder) else InStep(rotates)
        return _whole(goal, ladder, planner, explain)
    return None


def _path_count(function: Function) -> int:
    """Along the edges that close no loop."""
    counts: dict[str, int] = {}
    for block in reversed(reverse_postorder(function)):
        counts[block.name] = sum(counts.get(each, 0) for each in set(block.instructions[-1].labels)) or 1
    return counts[function.blocks[0].name]


def find_by_paths(goal: Goal, ladder: Ladder) -> Proof | None:
    """For a front end's function with branches or rewrite flags, and with no loop that its inputs steer."""
    options, source, runs_callees = goal.options, goal.source, not goal.opaque_callees
    if not options.compiled or options.max_ulp is not None or goal.undef_arguments or goal.is_scalable:
        return None
    is_free = has_rewrite_flags(source)
    fewest = 1 if is_free and is_long(source) else 2
    if not fewest <= _path_count(goal.target) <= _MOST_PATHS or (runs_callees and goal.shared_callees):
        return None
    with suppress(UndecidedError, UnsupportedError, RecursionError):
        uses_libm = any(each.call and library_function(source, each, False) for each in source.instructions())
        guide = PlainLookalikes if is_free else Lookalikes
        for is_ideal in (True,) if is_free else (False, True)[: 1 + uses_libm]:
            if proof := rules.by_paths(replace(goal, ideal_libm=is_ideal, strict_aliasing=True), guide, ladder):
                return proof
    return None


def _whole(goal: Goal, ladder: Ladder, planner: InStep | None, explain: bool) -> Finding | None:
    """Under any libm, then under an ideal one, then with a real one's constants."""
    ideal = replace(goal, ideal_libm=True)
    with suppress(UndecidedError):
        for each in (goal, ideal, replace(ideal, folding_error=FOLDING_ERROR)):
            sides = StepwiseSides(each, ladder, planner, Lookalikes)
            is_last = not (sides.uses_libm if each is goal else sides.source.trace.folds_libm and each is ideal)
            with suppress(UndecidedError):
                if finding := _settle(sides, ladder if is_last else ladder.part(1 / 2), explain and is_last):
                    return finding
            if is_last:
                break
    return None


def _settle(sides: Sides, ladder: Ladder, explain: bool) -> Finding | None:
    if sides.induction.source or sides.induction.target:
        return Finding(sides, proof.method, proof) if (proof := by_induction(sides, ladder)) else None
    if sides.unfinished is not FALSE:
        return None
    if not explain and has_rewrite_flags(sides.goal.source):
        from llfp.tactics.difference import shows_other_numbers  # FLINT is slow to import

        if shows_other_numbers(sides):
            return None
    if not explain:
        found = rules.refinement(sides, ladder)
        return Finding(sides, found.method, found) if isinstance(found, Proof) else None
    finding = within_bounds(sides, ladder, explain)
    return finding if finding.proof or finding.explanation else None


def _with_callees_open(goal: Goal, ladder: Ladder, explain: bool) -> Finding | None:
    """A proof may have the callees that both sides share as its hypotheses."""
    passes_undef = any(each.callee_name == goal.target.name for each in goal.target.instructions())  # to itself
    goal = replace(goal, strict_aliasing=True, undef_memory=goal.undef_memory or passes_undef)
    if goal.opaque_callees or not goal.shared_callees:
        return _stepwise(goal, ladder.part(2 / 3), explain)
    is_small = is_quick_to_run(goal.source)
    return (
        (_stepwise(goal, ladder.part(1 / 3), explain) if is_small else None)
        or _stepwise(replace(goal, opaque_callees=True), ladder.part(1 / 2), explain=False)
        or (None if is_small else _stepwise(goal, ladder.part(2 / 3), explain))
    )


def _callee(caller: Goal, needed: RightCallee, ladder: Ladder) -> Proof | None:
    """Its caller may pass poison and undef."""
    ours, theirs = (each.module.functions[needed.name] for each in (caller.source, caller.target))
    goal = Goal(ours, theirs, replace(caller.options, poison_inputs=True), undef_memory=needed.undef_memory)
    if (proof := rules.identity(goal)) or ladder.remaining() <= 0:
        return proof
    finding = _with_callees_open(replace(goal, undef_arguments=UndefUses(ours, theirs).places), ladder, explain=False)
    return (
        rules.with_harmless_undef(finding.proof) if finding and finding.proof and not finding.proof.provisos else None
    )


def find_stepwise(goal: Goal, ladder: Ladder, explain: bool) -> Finding | None:
    """A proof, a counterexample if `explain`, or the callee that a proof waits for. None if there is none of these."""
    is_free = goal.options.compiled and not explain and has_rewrite_flags(goal.source)  # most time is for the algebra
    finding = _with_callees_open(goal, replace(ladder.part(1 / 4), thorough=False) if is_free else ladder, explain)
    if goal.opaque_callees or not (finding and (first := finding.proof)):
        return finding
    proof, callees = first, list[Proof]()
    while needed := max((each for each in proof.hypotheses if isinstance(each, RightCallee)), default=None):
        if not (callee := _callee(goal, needed, ladder)):
            doubt = f"it is right if the change to {display_name(needed.name)} is, which was not proved bit for bit"
            return None if is_quick_to_run(goal.source) else Finding(finding.sides, finding.method, doubt=doubt)
        proof = rules.with_callees(first, callees := [*callees, callee])
    return replace(finding, proof=proof)
