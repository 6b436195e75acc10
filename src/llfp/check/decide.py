"""Checking one pair of functions: its verdict within the time-out, and the advice that goes with it."""

from contextlib import suppress
from dataclasses import replace

from llfp import clock
from llfp.check.abi import changed_abi, changed_call
from llfp.check.dumps import dumper
from llfp.check.exactness import find
from llfp.check.explain import advice
from llfp.check.explain.vacuity import keeps_its_flags, with_witness
from llfp.check.judgement import judge
from llfp.check.lengths import judge_at_each_length
from llfp.check.result import Options, Result, Verdict
from llfp.check.undef import with_undef
from llfp.errors import UnsupportedError
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.model import Function
from llfp.kernel.identity import is_unchanged
from llfp.solver.ladder import Ladder
from llfp.terms.term import forget

_MARGIN = 0.95  # of the time-out, so that the answer can still say what was tried
_REPAIR_SECONDS = 0.5


def _judged(source: Function, target: Function, options: Options, ladder: Ladder, explain: bool = True) -> Result:
    result = judge(source, target, options, ladder, explain)
    if result.verdict.is_right and options.undef_inputs:
        return with_undef(result, source, target, options, ladder)
    return result


def _with_flush_caveat(result: Result, source: Function, target: Function, options: Options, deadline: float) -> Result:
    """Say so where the verdict would change if subnormal operands only might be flushed."""
    input_modes = {mode for side in (source, target) for mode in declared_denormal_modes(side.attributes)[1::2]}
    if input_modes <= {"", "ieee"} or options.rules.input_flush != "required":
        return result
    lenient = replace(options, rules=replace(options.rules, input_flush="optional"))
    other = find(source, target, lenient, Ladder(min(deadline, clock.now() + 1), thorough=False))
    if other.proved if result.verdict is Verdict.INCORRECT else other.explanation and result.verdict is Verdict.CORRECT:
        opposite = "right" if other.proved else "wrong"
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
        is_proved = _judged(ours, theirs, options, ladder, explain=False).verdict.is_right
        return is_proved and (ours is source or not is_wrong or keeps_its_flags(ours, options, ladder))

    with suppress(TimeoutError):
        for note in (advice.repairs if is_wrong else advice.unneeded_flags)(source, target, is_right):
            result = replace(result, notes=(*result.notes, note))
    return result


def decide(source: Function, target: Function, options: Options) -> Result:
    """Whether `target` may replace `source`. The result's `file`, `function` and `seconds` are left to the caller."""
    forget()
    started = clock.now()
    deadline = started + options.timeout * _MARGIN
    try:
        # A bad header is reported when the body is read.
        signatures = [(f.blocks and f.return_type, [each.type for each in f.parameters]) for f in (source, target)]
        if signatures[0] != signatures[1]:
            raise UnsupportedError("a change of the function's type", target.span)
        if not options.unneeded_flags and is_unchanged(source, target):
            result = Result("", "", Verdict.CORRECT, "it is unchanged, as is all that it uses", "identity")
            return with_witness(result, source, options, Ladder(deadline))
        if reason := changed_abi(source, target):
            return Result("", "", Verdict.INCORRECT, reason, "contract")
        dump = dumper(options.dump_smt, source)

        def judge_instance(ours: Function, theirs: Function) -> Result:
            result = _judged(ours, theirs, options, ladder := Ladder(deadline, dump))
            return with_witness(result, ours, options, ladder) if result.verdict.is_right else result

        result = judge_at_each_length(source, target, judge_instance)
        if result.verdict is Verdict.UNKNOWN and (reason := changed_call(source, target, options, deadline)):
            return Result("", "", Verdict.INCORRECT, reason, "contract")
        # A further look takes about as long as the first, and must not cost the verdict its time-out.
        deadline -= 2 * (first_look := clock.now() - started)
        if result.verdict is Verdict.UNKNOWN or clock.now() > deadline:
            return result
        result = _with_flush_caveat(result, source, target, options, deadline)
        if first_look > 4 * _REPAIR_SECONDS:
            options = replace(options, advice=False)
        return _with_advice(result, source, target, options, deadline)
    except UnsupportedError as error:
        reason = str(UnsupportedError(error.construct, error.span or source.span))
        return Result("", "", Verdict.UNSUPPORTED, reason, "none")
