"""The verdict on one pair: exact if it can be, and otherwise under the licences that the source gives."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from llfp import clock
from llfp.check.exactness import FIRST_LOOK, find, settle
from llfp.check.result import Result, Verdict, unknown
from llfp.check.stepwise import find_by_paths, find_stepwise, is_long
from llfp.ir.analysis.atomic_plan import only_retries
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction, Local
from llfp.kernel import proof as rules
from llfp.kernel.licences.operations import has_rewrite_flags
from llfp.kernel.objection import Objection
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal, Sides
from llfp.solver.ladder import Ladder
from llfp.tactics.selects import chosen_counts
from llfp.tactics.trip_counts import has_loops
from llfp.terms.term import FALSE

_GRACE_SECONDS = 0.1  # for an attempt to say how far it got
_EXACT_SECONDS = 2.0  # for showing that an allowed pair is bit-exact too
_EXACT_SHARE = 1 / 6  # for a long pair, before the algebra is tried
_PATHS_SHARE = 0.9  # one that is going to fail mostly does so early
_CASES_SHARE = 0.6
_LARGE = 24  # instructions
_FIRST_SIMULATION_SHARE = 0.3  # where there are other means
_SIMULATION_SHARE = 0.8  # a simulation that is going to fail mostly does so at once


def in_time(ladder: Ladder, doing: str, attempt: Callable[[], Proof | Result]) -> Proof | Result:
    """Ends an attempt that overruns its deadline, as in one long run of the semantics."""
    with clock.until(ladder.deadline + _GRACE_SECONDS):
        return attempt()
    return unknown(f"timed out while {doing}", ladder.method)


def _is_free(instruction: Instruction) -> bool:
    """Whether it computes a float that may be computed in another way."""
    if instruction.opcode not in ("fadd", "fsub", "fmul", "fdiv", "fptrunc", "call"):
        return False
    return bool(instruction.flags & REWRITE_FLAGS) or "fpmath" in instruction.metadata or _is_powi(instruction)


def _is_powi(instruction: Instruction) -> bool:
    return ".powi." in (instruction.callee_name or "")


def _with_licences(goal: Goal, ladder: Ladder, is_hurried: bool) -> Proof | Result | None:
    """None if the exact verdict stands, and is yet to be found."""
    from llfp.tactics.difference import shows_other_numbers

    sides = ideal = Sides(replace(goal, ideal_libm=True), ladder, FIRST_LOOK)
    if not (differ := shows_other_numbers(ideal)):
        if ideal.uses_libm or ideal.unfinished is not FALSE:
            sides = Sides(goal, ladder, FIRST_LOOK)
        deadline = ladder.part(_EXACT_SHARE).deadline if is_long(goal.source) else ladder.deadline
        exact = settle(sides, Ladder(deadline, ladder.dump, thorough=False), explain=False)
        if exact.proof:
            return exact.outcome()
        differ = exact.differs
    from llfp.check.rewrites import judge_rewrites  # FLINT is slow to import

    found = judge_rewrites(ideal, ladder)
    if found and not differ and (isinstance(found, Proof) or found.verdict is Verdict.UNKNOWN):
        # No input has told the sides apart, so they may be bit-exact after all.
        patience = min(ladder.remaining(), _EXACT_SECONDS) if isinstance(found, Proof) else ladder.remaining()
        is_hurried |= goal.options.compiled and is_long(goal.source)
        patience = 0 if isinstance(found, Proof) and is_hurried else patience
        if (exact := settle(sides, Ladder(clock.now() + patience, ladder.dump), explain=False)).proof:
            return exact.outcome()
    return found


def _by_terms(goal: Goal, ladder: Ladder, explain: bool, is_hurried: bool = False) -> Proof | Result:
    """In a hurry, no long search is made for an exact proof of what a licence allows."""
    if goal.options.compiled and ladder.remaining() <= 0:
        return unknown("timed out", ladder.method)  # merely running a front end's function may take seconds
    source = goal.source
    has_licences = any(map(_is_free, reached_instructions(source))) or any(
        map(_is_powi, reached_instructions(goal.target))
    )
    finding = find_stepwise(goal, ladder, explain and not has_licences) if is_long(source) else None
    if finding and has_licences and goal.options.max_ulp is not None and finding.sides.goal.folding_error:
        finding = None  # the constants' errors are yet to be bounded
    if not (finding and finding.proof) and has_licences and (found := _with_licences(goal, ladder, is_hurried)):
        return found
    found = (finding or find(goal, ladder, explain)).outcome()
    if isinstance(found, Result) and found.counterexample and has_rewrite_flags(source):
        return replace(found, reason=f"{found.reason}; no rewrite flag licenses that")
    return found


def needs_loop_rules(goal: Goal) -> bool:
    return (has_loops(goal.source) or has_loops(goal.target)) and not only_retries(goal.source, goal.target)


def _suits_simulation(function: Function) -> bool:
    """It merges paths, and needs no bit-vectors for memory or for the products in an address."""
    body = list(function.instructions())
    has_calls = any(each.call and not (each.callee_name or "").startswith("llvm.") for each in body)
    has_products = any(each.opcode == "mul" and all(type(e) is Local for e in each.operands) for each in body)
    return has_products or (len(body) >= _LARGE and (has_calls or len(function.blocks) > 1))


def _simulated(goal: Goal, ladder: Ladder) -> Proof | Objection:
    from llfp.check.loops import by_simulation

    return by_simulation(goal, ladder, partial(_by_terms, is_hurried=goal.options.compiled))


def _after(simulated: Objection, goal: Goal, ladder: Ladder, attempt: Callable[[], Proof | Result]) -> Proof | Result:
    """A further attempt. If that fails too, why the simulation did is what says most."""
    found = in_time(ladder, "running the sides on symbolic inputs", attempt) if goal.options.compiled else attempt()
    if isinstance(found, Result) and found.verdict is Verdict.UNKNOWN:
        return replace(found, notes=(*found.notes, f"no simulation was found: {simulated.reason}"))
    return found


def judge(goal: Goal, ladder: Ladder, explain: bool = True) -> Proof | Result:
    """A proof for arguments that are not undef, or why there is none. Without `explain`, that may be left unknown."""
    is_looping = needs_loop_rules(goal)
    simulated: Proof | Objection | None = None
    if goal.options.compiled and not explain:
        if is_looping or _suits_simulation(goal.source):
            share = _SIMULATION_SHARE if natural_loops(goal.target).loops else _FIRST_SIMULATION_SHARE
            counts = chosen_counts(goal.target)
            if proof := rules.by_cases(goal, counts, lambda split: _simulated(split, ladder.part(_CASES_SHARE))):
                return proof
            if isinstance(simulated := _simulated(goal, ladder.part(share)), Proof):
                return simulated
        with clock.until((paths := ladder.part(_PATHS_SHARE)).deadline + _GRACE_SECONDS):
            if proof := find_by_paths(goal, paths):
                return proof
    if not is_looping:
        compare = partial(_by_terms, goal, ladder, explain)
        return _after(simulated, goal, ladder, compare) if isinstance(simulated, Objection) else compare()
    from llfp.check.loops import by_simulation  # a small pair without loops needs none of it
    from llfp.check.running import unless_runs_differ, with_runs

    if isinstance(simulated := simulated or _simulated(goal, ladder.part(_SIMULATION_SHARE)), Proof):
        return simulated
    if goal.is_scalable:  # all else is done at fixed lengths
        return unknown(f"no simulation was found for every length: {simulated.reason}", "simulation")

    def otherwise(rest: Ladder, explains: bool) -> Proof | Result:
        unrolled = (
            by_simulation(
                goal, rest.part(_SIMULATION_SHARE), partial(_by_terms, is_hurried=goal.options.compiled), unrolls=True
            )
            if explains
            else None
        )
        return unrolled if isinstance(unrolled, Proof) else _by_terms(goal, rest, explains)

    was_simulated = " at or after " in simulated.reason and not (
        goal.options.compiled or "timed out" in simulated.reason
    )
    if explain:
        return _after(simulated, goal, ladder, lambda: with_runs(goal, ladder, otherwise, was_simulated))
    return _after(
        simulated, goal, ladder, lambda: unless_runs_differ(goal, ladder, lambda rest: otherwise(rest, False))
    )
