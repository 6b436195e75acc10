"""The verdict on one pair: exact if it can be, and otherwise under the licences that the source gives."""

from dataclasses import replace

from llfp import clock
from llfp.check.exactness import FIRST_LOOK, Finding, find, settle
from llfp.check.result import Options, Result, Verdict
from llfp.check.stepwise import find_stepwise, is_long
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction
from llfp.kernel.licences.gains import unless_it_gains
from llfp.kernel.sides import Sides, world_of
from llfp.semantics.library.fenv import OTHER_FLAG
from llfp.semantics.state.environment import UNTOUCHED
from llfp.solver.ladder import Ladder
from llfp.terms.term import FALSE

_EXACT_SECONDS = 2.0  # for showing that an allowed pair is bit-exact too


def _result(verdict: Verdict, reason: str, method: str) -> Result:
    return Result("", "", verdict, reason, method)


def result_of(finding: Finding) -> Result:
    return unless_it_gains(_as_found(finding), finding)


def _differ_in_other_flag(sides: Sides) -> bool:
    """Whether they may treat the flag for subnormal operands differently, which no obligation covers."""
    ours, theirs = (
        {(e.position, flag) for e in side.events if e.environment and (flag := e.environment.other_flag) != UNTOUCHED}
        for side in (sides.source, sides.target)
    )
    return ours != theirs


def _as_found(finding: Finding) -> Result:
    if finding.explanation:
        refuted = _result(Verdict.INCORRECT, finding.explanation.cause, finding.method)
        return replace(refuted, counterexample=finding.explanation.counterexample())
    if not finding.proved:
        return _result(Verdict.UNKNOWN, finding.doubt, finding.method)
    if _differ_in_other_flag(finding.sides):
        return _result(Verdict.UNKNOWN, OTHER_FLAG, finding.method)
    if finding.proviso:
        return _result(Verdict.ALLOWED, finding.proviso, finding.method)
    if finding.sides.source_is_undefined.value:
        return _result(Verdict.CORRECT, "the source always has undefined behaviour", finding.method)
    return _result(Verdict.CORRECT, "proved for every input", finding.method)


def _is_free(instruction: Instruction) -> bool:
    """Whether it computes a float that may be computed in another way."""
    if instruction.opcode not in ("fadd", "fsub", "fmul", "fdiv", "fptrunc", "call"):
        return False
    return bool(instruction.flags & REWRITE_FLAGS) or "fpmath" in instruction.metadata or _is_powi(instruction)


def _is_powi(instruction: Instruction) -> bool:
    return ".powi." in (instruction.callee_name or "")


def _with_licences(source: Function, target: Function, options: Options, ladder: Ladder) -> Result | None:
    """None if the exact verdict stands, and is yet to be found."""
    from llfp.tactics.difference import shows_other_numbers

    world = world_of(source, target, options, ladder)
    sides = ideal = Sides(replace(world, ideal_libm=True), target, FIRST_LOOK)
    if not (differ := shows_other_numbers(ideal)):
        if ideal.source.uses_libm or ideal.target.uses_libm or ideal.unfinished is not FALSE:
            sides = Sides(world, target, FIRST_LOOK)
        else:
            ideal.world.ideal_libm = False  # nothing rests on it
        exact = settle(sides, Ladder(ladder.deadline, ladder.dump, thorough=False), explain=False)
        if exact.proved:
            return result_of(exact)
        differ = exact.differs
    from llfp.check.rewrites import judge_rewrites  # FLINT is slow to import

    result = judge_rewrites(ideal, options, ladder)
    if result and result.verdict.is_right and _differ_in_other_flag(ideal):
        return _result(Verdict.UNKNOWN, OTHER_FLAG, result.method)
    if result and result.verdict is not Verdict.INCORRECT and not differ:
        # No input has told the sides apart, so they may be bit-exact after all.
        patience = ladder.remaining() if result.verdict is Verdict.UNKNOWN else min(ladder.remaining(), _EXACT_SECONDS)
        if (exact := settle(sides, Ladder(clock.now() + patience, ladder.dump), explain=False)).proved:
            return result_of(exact)
    return result


def judge(source: Function, target: Function, options: Options, ladder: Ladder, explain: bool = True) -> Result:
    """Without `explain`, a wrong pair may be left as unknown."""
    source_is_free = any(map(_is_free, reached_instructions(source)))
    target_has_powi = any(map(_is_powi, reached_instructions(target)))
    has_licences = source_is_free or target_has_powi
    finding = find_stepwise(source, target, options, ladder, explain and not has_licences) if is_long(source) else None
    if finding and has_licences and options.max_ulp is not None and finding.sides.world.folding_error:
        finding = None  # the constants' errors are yet to be bounded
    if (
        not (finding and finding.proved)
        and has_licences
        and (result := _with_licences(source, target, options, ladder))
    ):
        return result
    result = result_of(finding or find(source, target, options, ladder, explain))
    if result.counterexample and any(each.flags & REWRITE_FLAGS for each in reached_instructions(source)):
        return replace(result, reason=f"{result.reason}; no rewrite flag licenses that")
    return result
