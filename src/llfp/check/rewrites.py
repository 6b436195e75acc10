"""The verdict on a pair that may not be bit-exact, and whose source lets itself be rewritten."""

from dataclasses import replace

from flint import ctx

from llfp.check.exactness import Finding, settle
from llfp.check.explain.evidence import Evidence, Refuted, replayed
from llfp.check.result import Options, Result, Verdict
from llfp.kernel.licences.gains import unless_it_gains
from llfp.kernel.licences.precision import Precision, breach
from llfp.kernel.licences.ties import TiedSides
from llfp.kernel.sides import Sides
from llfp.reals.balls import PRECISION
from llfp.reals.judge import Kind
from llfp.semantics.library.libm import POWI_GAP
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.term import FALSE


def _unknown(reason: str, method: str) -> Result:
    return Result("", "", Verdict.UNKNOWN, reason, method)


def _incorrect(refuted: Refuted, method: str) -> Result:
    explanation, reason = refuted
    return Result("", "", Verdict.INCORRECT, f"{explanation.cause}; {reason}", method, 0, explanation.counterexample())


def _why_undecided(sides: TiedSides, finding: Finding) -> str:
    for each in sides.loose:
        if each in sides.judged and sides.judged[each].kind is Kind.UNPROVED:
            return f"{each.label} seems to be rewritten: {sides.judged[each].reason}"
    if not (sides.loose and finding.differs):
        return finding.doubt
    if estimate := next(filter(sides.may_be_approximated, sides.loose), None):
        return f"{estimate.label} may be approximated, but no error bound was proved for it: give --max-ulp"
    return f"it is not bit-exact, and the rewrite of {sides.loose[-1].label} was neither licensed nor refuted"


def _allowed(sides: TiedSides, ladder: Ladder) -> Result:
    """The verdict where the target refines the rewritten source, which leaves only the errors to be bounded."""
    precision = Precision(sides)
    notes = tuple(filter(None, [precision.worst_found()]))
    steps = list(dict.fromkeys(step for tie in sides.ties for step in tie.steps))
    reasons, doubt = [f"equal over the reals, by {' and '.join(steps)}"] if steps else [], ""
    try:
        bounds = precision.bounds()
    except UndecidedError as error:
        bounds, doubt = [], str(error)
    if sides.options.max_ulp is not None and sides.unfinished is not FALSE:
        doubt = "the error is not bounded over every turn of a loop"
    for bound in bounds:
        try:
            if (model := breach(bound, ladder)) is None:
                continue
            if found := replayed(sides, model, model.evaluate([bound.target])[bound.target]):
                return _incorrect(Refuted(found, f"the error is more than {bound.claim}"), ladder.method)
            doubt = f"the error may be more than {bound.claim}"
        except UndecidedError as error:
            doubt = f"the error was not proved to be within {bound.claim}: {error}"
    if doubt:
        refuted = Evidence(sides).in_approximations()
        return _incorrect(refuted, "sampling") if refuted else replace(_unknown(doubt, ladder.method), notes=notes)
    reasons += [f"the error is proved to be within {claim}" for claim in dict.fromkeys(each.claim for each in bounds)]
    reason = "; ".join(reasons) or "the approximation is never seen"
    return Result("", "", Verdict.ALLOWED, reason, ladder.method if bounds else "algebra", notes=notes)


def _hidden_by_overflow(sides: TiedSides, ladder: Ladder) -> Result | None:
    """The verdict if the proof rests on undefined behaviour that only the target's overflow brings."""
    if not ((apart := sides.apart_from_rewrites()) and (refutation := apart.search(ladder).refutation())):
        return None
    reason = "a new operation may overflow, but that excuses no difference in what does not depend on it"
    found = replayed(sides, refutation.model)
    return _incorrect(Refuted(found, reason), ladder.method) if found else _unknown(reason, ladder.method)


def judge_rewrites(exact: Sides, options: Options, ladder: Ladder) -> Result | None:
    """None if no licence has a bearing on the pair, so that the exact verdict stands."""
    try:
        with ctx.workprec(PRECISION):
            return _judge(exact, options, ladder)
    except UndecidedError as error:
        return _unknown(str(error), ladder.method)
    except RecursionError:
        return _unknown("an expression is too deep for the algebra", ladder.method)


def _judge(exact: Sides, options: Options, ladder: Ladder) -> Result | None:
    sides = TiedSides(exact, options, ladder)
    bounded = options.max_ulp is not None and any(map(sides.may_be_approximated, sides.ours.expressions()))
    if bounded or any(map(sides.may_be_approximated, sides.loose)):
        sides = TiedSides(exact, options, ladder, approximate=True)
    has_powi = POWI_GAP in sides.source.refutation_gaps | sides.target.refutation_gaps
    if not (sides.ties or sides.loose or sides.judged or has_powi or sides.unfinished is not FALSE):
        return None
    if refuted := Evidence(sides).on_ordinary_inputs():
        return _incorrect(refuted, "sampling")
    finding = settle(sides, ladder, explain=False)
    assert isinstance(finding.sides, TiedSides)
    if finding.proved and not sides.ties:
        return None
    if finding.proved:
        return _hidden_by_overflow(finding.sides, ladder) or unless_it_gains(_allowed(sides, ladder), finding)
    if finding.differs:
        evidence = Evidence(finding.sides)
        if refuted := evidence.in_approximations() or evidence.by_search() or evidence.beside_rewrites():
            return _incorrect(refuted, ladder.method)
        if not (sides.ties or finding.sides.loose):
            return None
    return _unknown(_why_undecided(finding.sides, finding), finding.method)
