"""A front end's code is nearly all calls and locals, so a proof is first sought without those."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from llfp.check.judgement import in_time
from llfp.check.judgement import judge as judge_fixed
from llfp.check.result import Result, Verdict, unknown
from llfp.check.stepwise import is_quick_to_run
from llfp.errors import UnsupportedError
from llfp.ir import display_name
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.kernel import proof as rules
from llfp.kernel.callees import defined_callees
from llfp.kernel.options import Options
from llfp.kernel.proof import Proof, RightCallee, RightCaller
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder
from llfp.tactics.call_sites import inlined_calls

Judge = Callable[[Goal, Ladder, bool], Proof | Result]
_SHARE = 0.85
_CALLER_SHARE, _CALLEE_SHARE = 0.7, 0.95
_FEWEST_LOCALS, _MOST_KEPT = 2, 64
_RETRY = 1.5  # times the seconds of a try that failed, from which on another is worth it


def _is_worth_flattening(goal: Goal) -> bool:
    ours, theirs = (
        sum(each.opcode == "alloca" for each in reached_instructions(side)) for side in (goal.source, goal.target)
    )
    has_callees = goal.options.compiled and bool(defined_callees(goal.source))
    return (ours - theirs >= _FEWEST_LOCALS or has_callees) and not goal.is_scalable


def may_be_wrong(result: Result) -> bool:
    """Whether some input has told the sides apart."""
    return result.counterexample is not None or "the sides differ" in result.reason or "may differ" in result.reason


def flat_first(goal: Goal, ladder: Ladder, judge: Judge, explain: bool = True) -> Proof | Result:
    """Only the source as it is written can be refuted, since the flat one may do less."""
    failures = []

    def prove(flat: Goal) -> Proof | None:
        share = ladder.part(_SHARE if explain else 1)
        if isinstance(found := in_time(share, "proving it", lambda: judge(flat, share, False)), Proof):
            return found
        failures.append(found)
        return None

    with suppress(UnsupportedError):
        if _is_worth_flattening(goal) and (proof := rules.flattening(goal, prove, inlined_calls)):
            return proof
    if failures and not explain:
        return failures[0]
    if not failures:
        return judge(goal, ladder, explain)
    found = in_time(ladder, "looking for a counterexample", lambda: judge(goal, ladder, explain))
    is_open = isinstance(found, Result) and found.verdict is Verdict.UNKNOWN and ladder.remaining() <= 0.2
    return failures[0] if is_open and failures[0].verdict is Verdict.UNKNOWN else found


class Callees:
    """What has been found of the functions of one compilation, each of which may be called by many others."""

    def __init__(self) -> None:
        self.open = set[RightCaller]()
        """Those whose proofs are under way."""
        self._found: dict[RightCaller, tuple[Options, Proof | Result, float]] = {}

    def tried(self, goal: Goal, ladder: Ladder, attempt: Callable[[], Proof | Result]) -> Proof | Result:
        """Make an attempt, and keep its outcome."""
        key, seconds = RightCaller(goal.source, goal.target), ladder.remaining()
        options, outside = goal.options, self.open
        if not (options.compiled and options.poison_inputs and options.undef_inputs):
            return attempt()
        self.open = outside | {key}
        try:
            found = rules.by_recursion(found) if isinstance(found := attempt(), Proof) else found
        finally:
            self.open = outside
        if isinstance(found, Result) or found.hypotheses == found.callers:
            self._found[key] = options, rules.without_runs(found) if isinstance(found, Proof) else found, seconds
            if len(self._found) > _MOST_KEPT:
                del self._found[next(iter(self._found))]
        return found

    def judged(self, goal: Goal, ladder: Ladder, judge: Judge) -> Proof | Result:
        options, found, seconds = self._found.get(RightCaller(goal.source, goal.target), (None, None, 0))
        is_of_use = found.callers <= self.open if isinstance(found, Proof) else ladder.remaining() <= _RETRY * seconds
        if found and is_of_use and options == goal.options:
            return found
        return self.tried(goal, ladder, lambda: rules.identity(goal) or flat_first(goal, ladder, judge, explain=False))


def by_callees(goal: Goal, ladder: Ladder, judge: Judge, known: Callees, explain: bool) -> Proof | Result | None:
    """For a compilation: a proof of the caller by itself and of each callee by itself, by any means.

    A large callee that is left undecided leaves the caller so. None if running the callees may still decide it."""
    options = goal.options
    if not (options.compiled and options.max_ulp is None and goal.shared_callees):
        return None
    alone, share = replace(goal, opaque_callees=True), ladder.part(_CALLER_SHARE)
    proof = in_time(share, "proving it apart from its callees", lambda: judge_fixed(alone, share, explain=False))
    if not isinstance(proof, Proof):
        return proof if "timed out" in proof.reason and not (explain or is_quick_to_run(goal.source)) else None
    callees, callers, any_input = [], [], replace(options, poison_inputs=True, undef_inputs=True)
    for name in sorted({each.name for each in proof.hypotheses if isinstance(each, RightCallee)}):
        ours, theirs = (each.module.functions[name] for each in (goal.source, goal.target))
        if RightCaller(ours, theirs) in known.open:
            callers.append(name)
            continue
        found = known.judged(Goal(ours, theirs, any_input), ladder.part(_CALLEE_SHARE), judge)
        if not (isinstance(found, Proof) and found.hypotheses == found.callers):
            if is_quick_to_run(goal.source) or (isinstance(found, Result) and may_be_wrong(found)):
                return None
            doubt = f"it is right if the change to {display_name(ours.name)} is, which was not proved"
            why = [f"{display_name(ours.name)}: {found.reason}", *found.notes] if isinstance(found, Result) else []
            return replace(unknown(doubt, proof.method), notes=tuple(why))
        if rules.OF_INPUTS.keys() & found.provisos and is_quick_to_run(goal.source):
            return None  # running it shows what the caller gives it
        callees.append(found)
    return rules.with_compiled_callees(proof, callees, callers)
