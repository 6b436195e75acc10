"""The verdict on a pair with scalable vectors, from its instances at each `vscale` that the source allows."""

from collections.abc import Callable
from dataclasses import replace

from llfp.check.result import Result, Verdict, unknown
from llfp.ir.attributes import allows_vscale
from llfp.ir.transform.scalable import LONGEST
from llfp.kernel import proof as rules
from llfp.kernel.proof import Pending, Proof
from llfp.kernel.sides import Goal
from llfp.semantics.state.values import VSCALE

Judge = Callable[[Goal], Proof | Result]


def judge_at_each_length(goal: Goal, judge: Judge) -> Proof | Result:
    """The semantics runs a scalable vector at one length, and proves only what holds lane by lane."""
    general, source = judge(goal), goal.source
    if isinstance(general, Proof) and Pending.ONE_VSCALE not in general.hypotheses:
        return general
    if not goal.is_scalable:
        return general
    outcomes: dict[int, Proof | Result] = {}

    def prove(vscale: int, instance: Goal) -> Proof | None:
        if any(isinstance(each, Result) for each in outcomes.values()):
            return None  # a longer one would fare no better, and take longer
        outcomes[vscale] = found = judge(instance)
        return found if isinstance(found, Proof) else None

    if isinstance(general, Proof) and (proof := rules.lane_by_lane(general, prove)):
        return proof
    if isinstance(general, Result) and general.verdict is Verdict.INCORRECT and allows_vscale(source, VSCALE):
        return general
    if proof := rules.at_each_vscale(goal, prove):
        return proof
    failures = [
        replace(e, reason=f"{e.reason}, where vscale is {v}") for v, e in outcomes.items() if isinstance(e, Result)
    ]
    if failures:
        return max(failures, key=lambda each: each.verdict is Verdict.INCORRECT)
    listed, method = ", ".join(map(str, outcomes)), list(outcomes.values())[-1].method
    return unknown(
        f"it is right where vscale is {listed}; a `vscale_range` up to {LONGEST} would let each be checked", method
    )
