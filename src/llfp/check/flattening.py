"""A front end's code is nearly all calls and locals, so a proof is first sought without those."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from llfp.check.judgement import judge as judge_fixed
from llfp.check.result import Result, Verdict, unknown
from llfp.check.stepwise import is_quick_to_run
from llfp.errors import UnsupportedError
from llfp.ir import display_name
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.kernel import proof as rules
from llfp.kernel.callees import may_recurse
from llfp.kernel.proof import Proof, RightCallee
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder

Judge = Callable[[Goal, Ladder, bool], Proof | Result]
_SHARE = 0.85
_CALLER_SHARE, _CALLEE_SHARE = 0.7, 0.95
_FEWEST_LOCALS = 2


def _has_lost_locals(goal: Goal) -> bool:
    ours, theirs = (
        sum(each.opcode == "alloca" for each in reached_instructions(side)) for side in (goal.source, goal.target)
    )
    return ours - theirs >= _FEWEST_LOCALS and not goal.is_scalable


def may_be_wrong(result: Result) -> bool:
    """Whether some input has told the sides apart."""
    return result.counterexample is not None or "the sides differ" in result.reason or "may differ" in result.reason


def flat_first(goal: Goal, ladder: Ladder, judge: Judge, explain: bool = True) -> Proof | Result:
    """Only the source as it is written can be refuted, since the flat one may do less."""
    failures = []

    def prove(flat: Goal) -> Proof | None:
        if isinstance(found := judge(flat, ladder.part(_SHARE), False), Proof):
            return found
        failures.append(found)
        return None

    with suppress(UnsupportedError):
        if _has_lost_locals(goal) and (proof := rules.flattening(goal, prove)):
            return proof
    if failures and not explain:
        return failures[0]
    found = judge(goal, ladder, explain)
    is_open = isinstance(found, Result) and found.verdict is Verdict.UNKNOWN and ladder.remaining() <= 0.2
    return failures[0] if is_open and failures and failures[0].verdict is Verdict.UNKNOWN else found


def by_callees(goal: Goal, ladder: Ladder, judge: Judge) -> Proof | Result | None:
    """For a compilation: a proof of the caller by itself and of each callee by itself, by any means.

    A large callee that is left undecided leaves the caller so. None if running the callees may still decide it."""
    options = goal.options
    if not (options.compiled and options.max_ulp is None and goal.shared_callees) or may_recurse(goal.target):
        return None
    proof = judge_fixed(replace(goal, opaque_callees=True), ladder.part(_CALLER_SHARE), explain=False)
    if not isinstance(proof, Proof):
        return None
    callees, any_input = [], replace(options, poison_inputs=True, undef_inputs=True)
    for name in sorted({each.name for each in proof.hypotheses if isinstance(each, RightCallee)}):
        ours, theirs = (each.module.functions[name] for each in (goal.source, goal.target))
        callee = Goal(ours, theirs, any_input)
        found = rules.identity(callee) or flat_first(callee, ladder.part(_CALLEE_SHARE), judge, explain=False)
        if not (isinstance(found, Proof) and found.is_closed):
            if is_quick_to_run(goal.source) or (isinstance(found, Result) and may_be_wrong(found)):
                return None
            return unknown(f"it is right if the change to {display_name(name)} is, which was not proved", proof.method)
        if rules.OF_INPUTS.keys() & found.provisos and is_quick_to_run(goal.source):
            return None  # running it shows what the caller gives it
        callees.append(found)
    return rules.with_compiled_callees(proof, callees)
