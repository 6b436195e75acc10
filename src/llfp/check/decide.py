"""Checking one pair of functions: its verdict within the time-out, and the advice that goes with it."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from llfp import clock
from llfp.check.abi import changed_abi, changed_call
from llfp.check.dumps import dumper
from llfp.check.exactness import find
from llfp.check.explain import advice
from llfp.check.explain.licences import doubt_on_licences
from llfp.check.explain.vacuity import keeps_its_flags, with_witness
from llfp.check.flattening import Callees, by_callees, flat_first, may_be_wrong
from llfp.check.folds import ASSUMES
from llfp.check.judgement import in_time, judge
from llfp.check.lengths import judge_at_each_length
from llfp.check.result import Kind, Result, Verdict, incorrect, unknown, unsupported
from llfp.check.undef import with_undef
from llfp.errors import UnsupportedError
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.model import Function
from llfp.kernel import proof as rules
from llfp.kernel.options import Options
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder
from llfp.terms.term import forget

_MARGIN = 0.95  # of the time-out, so that the answer can still say what was tried
_REPAIR_SECONDS, _PRACTICE_SECONDS, _WITNESS_SECONDS = 0.5, 1.0, 0.2


def _judged(known: Callees, goal: Goal, ladder: Ladder, explain: bool = True) -> Proof | Result:
    """LLVM copies a struct as wider numbers, which spreads a poison byte. In a compilation that is allowed."""
    found, options = _as_given(known, goal, ladder, explain), goal.options
    if not (options.compiled and options.poison_inputs and isinstance(found, Result) and may_be_wrong(found)):
        return found
    plain = replace(goal, options=replace(options, poison_inputs=False, undef_inputs=False))
    if isinstance(other := _as_given(known, plain, ladder, explain), Proof):
        return rules.for_defined_inputs(goal, other) if other.is_closed else found
    return other if other.verdict is Verdict.INCORRECT else found


def _as_given(known: Callees, goal: Goal, ladder: Ladder, explain: bool) -> Proof | Result:
    try:
        found = by_callees(goal, ladder, partial(_judged, known), known, explain) or judge(goal, ladder, explain)
        return with_undef(found, ladder) if isinstance(found, Proof) and goal.options.undef_inputs else found
    except UnsupportedError as error:
        return unsupported(error, goal.source)


def accepted(proof: Proof) -> Result:
    """The only way to a right verdict."""
    if not proof.is_closed:
        return unknown("its proof rests on a hypothesis that was not discharged", proof.method)
    reason = "; ".join(proof.provisos) or (
        "it is unchanged, as is all that it uses" if proof.method == "identity" else "proved for every input"
    )
    verdict = Verdict.ALLOWED if proof.provisos else Verdict.CORRECT
    return Result("", "", verdict, reason + proof.scope, proof.method, notes=proof.readings)


def _with_notes(proof: Proof, ladder: Ladder) -> Result:
    result, run = accepted(proof), next(iter(proof.runs), None)
    if run and run.is_rewritten:
        from llfp.check.explain.precision import worst_error

        result = replace(result, notes=(*result.notes, *worst_error(run)))
    source = (run if run and proof.goal.is_scalable else proof).goal.source
    with clock.until(ladder.deadline + _WITNESS_SECONDS):
        return with_witness(result, source, proof.goal.options, ladder) if proof.is_closed else result
    return replace(result, notes=(*result.notes, "there was no time to find an input on which the source is defined"))


def _with_flush_caveat(result: Result, goal: Goal, deadline: float) -> Result:
    """Say so where the verdict would change if subnormal operands only might be flushed."""
    source, target, options = goal.source, goal.target, goal.options
    input_modes = {mode for side in (source, target) for mode in declared_denormal_modes(side.attributes)[1::2]}
    if input_modes <= {"", "ieee"} or options.rules.input_flush != "required":
        return result
    lenient = replace(options, rules=replace(options.rules, input_flush="optional"))
    other = find(Goal(source, target, lenient), Ladder(min(deadline, clock.now() + 1), thorough=False))
    if other.proof if result.verdict is Verdict.INCORRECT else other.explanation and result.verdict is Verdict.CORRECT:
        opposite = "right" if other.proof else "wrong"
        caveat = f"; this depends on input flushing being required: with --input-flush optional it is {opposite}"
        return replace(result, reason=result.reason + caveat)
    return result


def _with_advice(result: Result, source: Function, target: Function, options: Options, deadline: float) -> Result:
    """Add what flag inference finds in the time that is left."""
    is_wrong = result.verdict is Verdict.INCORRECT
    if not (options.advice if is_wrong else options.unneeded_flags):
        return result
    deadline = min(deadline, clock.now() + _REPAIR_SECONDS) if is_wrong else deadline

    def is_right(ours: Function, theirs: Function) -> bool:
        if clock.now() > deadline:
            raise TimeoutError
        ladder = Ladder(deadline, thorough=not is_wrong)
        is_proved = isinstance(_judged(Callees(), Goal(ours, theirs, options), ladder, explain=False), Proof)
        return is_proved and (ours is source or not is_wrong or keeps_its_flags(ours, options, ladder))

    with suppress(TimeoutError):
        for note in (advice.repairs if is_wrong else advice.unneeded_flags)(source, target, is_right):
            result = replace(result, notes=(*result.notes, note))
    return result


def _with_practice(result: Result, goal: Goal, deadline: float) -> Result:
    from llfp.check.explain.practice import with_practice

    def accepts(options: Options) -> Verdict | None:
        if clock.now() > deadline:
            raise TimeoutError
        ladder, by = Ladder(deadline), partial(_judged, Callees())
        judge_one = partial(flat_first, ladder=ladder, judge=by, explain=False)
        attempt = partial(judge_at_each_length, Goal(goal.source, goal.target, options), judge_one)
        found = in_time(ladder, "proving it", attempt)
        return accepted(found).verdict if isinstance(found, Proof) and found.is_closed else None

    return with_practice(result, goal.source, goal.target, goal.options, accepts)


def _decided(goal: Goal, deadline: float, known: Callees) -> Proof | Result:
    source, options = goal.source, goal.options
    goal.require_one_type()
    if not options.unneeded_flags and (proof := rules.identity(goal)):
        return proof
    if reason := changed_abi(goal, deadline):
        return incorrect(reason, "contract", kind=Kind.ABI)
    dump, by = dumper(options.dump_smt, source), partial(_judged, known)
    last_moment = deadline + (1 - _MARGIN) * options.timeout
    attempt = partial(judge_at_each_length, goal, lambda instance: flat_first(instance, Ladder(deadline, dump), by))
    found = known.tried(
        goal, Ladder(deadline), lambda: in_time(Ladder(last_moment), "running the sides on symbolic inputs", attempt)
    )
    if isinstance(found, Proof):
        return found
    with clock.until(last_moment):
        if found.verdict is Verdict.UNKNOWN and (reason := changed_call(goal, deadline)):
            return incorrect(reason, "contract", kind=Kind.ABI)
    if found.verdict is Verdict.INCORRECT and found.method == "licences" and (doubt := doubt_on_licences(goal)):
        return unknown(f"the target may gain a licence, but {doubt}", found.method)
    return found


def decide_with_proof(
    source: Function, target: Function, options: Options, is_bare: bool = False, known: Callees | None = None
) -> tuple[Result, Proof | None]:
    """With `is_bare`, a right pair gets no witness and no notes."""
    forget()
    started, goal = clock.now(), Goal(source, target, options)
    deadline = started + options.timeout * _MARGIN
    try:
        found = _decided(goal, deadline, known or Callees())
        if is_bare and isinstance(found, Proof) and found.is_closed:
            return accepted(found), found
        result = _with_notes(found, Ladder(deadline)) if isinstance(found, Proof) else found
        # A further look takes about as long as the first, and must not cost the verdict its time-out.
        deadline -= 2 * (first_look := clock.now() - started)
        is_decided = result.verdict.is_right or result.verdict is Verdict.INCORRECT
        if is_decided and result.method not in ("identity", "contract") and clock.now() <= deadline:
            result = result if result.method == "licences" else _with_flush_caveat(result, goal, deadline)
            if result.kind and options.advice:
                result = _with_practice(result, goal, min(deadline, clock.now() + _PRACTICE_SECONDS + 2 * first_look))
            is_explained = result.kind is Kind.OUTER_FLAG_ONLY and result.practice  # its reason names the flag
            if is_explained or first_look > 4 * _REPAIR_SECONDS:
                options = replace(options, advice=False)
            result = _with_advice(result, source, target, options, deadline)
    except UnsupportedError as error:
        return unsupported(error, source), None
    return result, found if isinstance(found, Proof) and result.verdict.is_right else None


def decide(source: Function, target: Function, options: Options, known: Callees | None = None) -> Result:
    """Whether `target` may replace `source`. The result's `file`, `function` and `seconds` are left to the caller."""
    if ASSUMES in source.attributes or ASSUMES in target.attributes:
        from llfp.check.folds.assumptions import under_conditions, without_induction

        options = without_induction(options, target)
        return under_conditions(source, target, partial(decide, options=options, known=known))
    return decide_with_proof(source, target, options, known=known)[0]
