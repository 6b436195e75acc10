"""The verdict on a pair that may not be bit-exact, and whose source lets itself be rewritten."""

from dataclasses import replace

from flint import ctx

from llfp.check.exactness import Finding, settle, with_licences_compared
from llfp.check.explain.evidence import Evidence, Refuted, replayed
from llfp.check.explain.kinds import kind_of
from llfp.check.explain.precision import worst_error
from llfp.check.leeway import licence_in_reach
from llfp.check.result import Kind, Result, Verdict, incorrect, unknown
from llfp.kernel import proof as rules
from llfp.kernel.licences.ties import TiedSides
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Sides
from llfp.reals.balls import PRECISION
from llfp.reals.judge import Lack, Ruling
from llfp.semantics.library.libm import POWI_GAP
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.term import FALSE

_OF_LACK = {Lack.FLAG: Kind.MISSING_FLAG, Lack.INNER_FLAG: Kind.OUTER_FLAG_ONLY}


def _incorrect(refuted: Refuted, method: str, kind: Kind | None) -> Result:
    explanation, reason = refuted
    kind = kind or (Kind.WRONG_NUMBER if refuted.differs_over_the_reals else kind_of(explanation))
    return incorrect(f"{explanation.cause}; {reason}", method, explanation.counterexample(), kind=kind)


def _unless_licensed(sides: TiedSides, refuted: Refuted, method: str) -> Result:
    """A rewrite that is known, and lacks a flag, is not taken for an approximation."""
    refusals = [e for e in sides.judged.values() if e.kind is Ruling.REFUSED and e.reason == refuted.reason]
    doubt = licence_in_reach(sides.exact, refuted.explanation, sides.ladder, lacks_flag=bool(refusals))
    kind = next((_OF_LACK[each.lack] for each in refusals if each.lack), None)
    return unknown(doubt, method) if doubt else _incorrect(refuted, method, kind)


def _why_undecided(sides: TiedSides, finding: Finding) -> str:
    for each in sides.loose:
        if each in sides.judged and sides.judged[each].kind is Ruling.UNPROVED:
            return f"{each.label} seems to be rewritten: {sides.judged[each].reason}"
    if not (sides.loose and finding.differs):
        return finding.doubt
    if estimate := next(filter(sides.may_be_approximated, sides.loose), None):
        return f"{estimate.label} may be approximated, but no error bound was proved for it: give --max-ulp"
    return f"it is not bit-exact, and the rewrite of {sides.loose[-1].label} was neither licensed nor refuted"


def _licensed(proof: Proof, sides: TiedSides, ladder: Ladder) -> Proof | Result:
    """The verdict where the target refines the rewritten source."""
    if isinstance(found := rules.with_errors_bounded(proof, ladder), Proof):
        return with_licences_compared(found)
    if found.model is not None and (explanation := replayed(sides, found.model, found.value)):
        shown = Refuted(explanation, found.reason)
        if found.value is None:  # no bound is broken
            return _unless_licensed(sides, shown, ladder.method)
        return _incorrect(shown, ladder.method, Kind.ERROR_BOUND)
    if refuted := Evidence(sides.first).in_approximations():
        return _unless_licensed(sides, refuted, "sampling")
    return replace(
        unknown(found.reason.replace("error is more", "error may be more"), ladder.method), notes=worst_error(sides)
    )


def judge_rewrites(exact: Sides, ladder: Ladder) -> Proof | Result | None:
    """None if no licence has a bearing on the pair, so that the exact verdict stands."""
    try:
        with ctx.workprec(PRECISION):
            return _judge(exact, ladder)
    except UndecidedError as error:
        return unknown(str(error), ladder.method)
    except RecursionError:
        return unknown("an expression is too deep for the algebra", ladder.method)


def _judge(exact: Sides, ladder: Ladder) -> Proof | Result | None:
    sides = TiedSides(exact, ladder)
    bounded = sides.options.max_ulp is not None and any(map(sides.may_be_approximated, sides.ours.expressions()))
    if bounded or any(map(sides.may_be_approximated, sides.loose)):
        sides = TiedSides(exact, ladder, approximate=True)
    has_powi = POWI_GAP in sides.source.refutation_gaps | sides.target.refutation_gaps
    if not (sides.ties or sides.loose or sides.judged or has_powi or sides.unfinished is not FALSE):
        return None
    refuted = Evidence(sides).on_ordinary_inputs()
    if refuted and (sampled := _unless_licensed(sides, refuted, "sampling")).verdict is Verdict.INCORRECT:
        return sampled
    finding = settle(sides, ladder, explain=False)
    assert isinstance(finding.sides, TiedSides)
    if finding.proof and not finding.sides.is_rewritten:
        return None
    if finding.proof:
        return _licensed(finding.proof, finding.sides, ladder)
    if finding.differs:
        evidence = Evidence(finding.sides)
        if refuted := evidence.in_approximations() or evidence.by_search() or evidence.beside_rewrites():
            return _unless_licensed(finding.sides, refuted, ladder.method)
        if not (sides.ties or finding.sides.loose):
            return None
    return unknown(_why_undecided(finding.sides, finding), finding.method)
