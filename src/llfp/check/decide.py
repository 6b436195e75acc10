"""Checking one pair of functions: its verdict within the time-out, and the advice that goes with it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from llfp import clock
from llfp.check import advice
from llfp.check.exactness import find
from llfp.check.identity import is_unchanged
from llfp.check.judgement import judge
from llfp.check.prover.ladder import Ladder
from llfp.check.result import Options, Result, Verdict
from llfp.errors import UnsupportedError
from llfp.ir.model import Function
from llfp.semantics.environment import declared_denormal_modes
from llfp.terms.term import forget

_MARGIN = 0.95  # of the time-out, so that the answer can still say what was tried
_REPAIR_SECONDS = 0.5


def _dumper(folder: str | None, function: Function) -> Callable[[str], None] | None:
    if folder is None:
        return None
    stem = re.sub(r"\W", "_", f"{Path(function.module.file).stem}_{function.name}")[-150:]
    numbers = count()

    def dump(query: str) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, f"{stem}.{next(numbers)}.smt2").write_text(query)

    return dump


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
    if not is_wrong:
        result = replace(result, notes=(*result.notes, *advice.gained_licences(source, target)))
    if not (options.advice if is_wrong else options.unneeded_flags):
        return result
    deadline = min(deadline, clock.now() + _REPAIR_SECONDS) if is_wrong else deadline

    def is_right(ours: Function, theirs: Function) -> bool:
        if clock.now() > deadline:
            raise TimeoutError
        return judge(ours, theirs, options, Ladder(deadline, thorough=not is_wrong), explain=False).verdict.is_right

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
            return Result("", "", Verdict.CORRECT, "it is unchanged, as is all that it uses", "identity")
        result = judge(source, target, options, Ladder(deadline, _dumper(options.dump_smt, source)))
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
