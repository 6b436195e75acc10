"""The verdict on one pair of functions."""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

from llfp.check.exactness import Finding, find
from llfp.check.prover.ladder import Ladder
from llfp.check.result import Options, Result, Verdict
from llfp.errors import UnsupportedError
from llfp.ir.model import REWRITE_FLAGS, Function
from llfp.semantics.environment import declared_denormal_modes
from llfp.terms.term import forget

_MARGIN = 0.95  # of the time-out, so that the answer can still say what was tried


def _dumper(folder: str | None, function: Function) -> Callable[[str], None] | None:
    if folder is None:
        return None
    stem = "".join(each if each.isalnum() else "_" for each in f"{Path(function.module.file).stem}_{function.name}")[
        -150:
    ]
    numbers = count()

    def dump(query: str) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(folder, f"{stem}.{next(numbers)}.smt2").write_text(query)

    return dump


def _result(verdict: Verdict, reason: str, method: str) -> Result:
    return Result("", "", verdict, reason, method)


def result_of(finding: Finding) -> Result:
    if finding.explanation:
        refuted = _result(Verdict.INCORRECT, finding.explanation.cause, finding.method)
        return replace(refuted, counterexample=finding.explanation.counterexample())
    if not finding.proved:
        return _result(Verdict.UNKNOWN, finding.doubt, finding.method)
    if finding.sides.world.ideal_libm:
        return _result(Verdict.ALLOWED, "it is exact if the library's functions are correctly rounded", finding.method)
    if finding.sides.source_is_undefined.value:
        return _result(Verdict.CORRECT, "the source always has undefined behaviour", finding.method)
    return _result(Verdict.CORRECT, "proved for every input", finding.method)


def _judge(source: Function, target: Function, options: Options, ladder: Ladder) -> Result:
    finding = find(source, target, options, ladder)
    if not finding.proved and any(each.flags & REWRITE_FLAGS for each in source.instructions()):
        return _result(Verdict.UNKNOWN, "it is not bit-exact, and rewrite flags may license it", finding.method)
    return result_of(finding)


def _with_flush_caveat(result: Result, source: Function, target: Function, options: Options, ladder: Ladder) -> Result:
    """Say so where the verdict would change if subnormal operands only might be flushed."""
    flushes = any(
        mode not in ("", "ieee") for side in (source, target) for mode in declared_denormal_modes(side.attributes)[1::2]
    )
    if not flushes or options.rules.input_flush != "required" or result.verdict is Verdict.UNKNOWN:
        return result
    lenient = replace(options, rules=replace(options.rules, input_flush="optional"))
    other = find(source, target, lenient, Ladder(min(ladder.deadline, time.monotonic() + 1), thorough=False))
    if other.proved if result.verdict is Verdict.INCORRECT else other.explanation and result.verdict is Verdict.CORRECT:
        opposite = "right" if other.proved else "wrong"
        caveat = f"; this depends on input flushing being required: with --input-flush optional it is {opposite}"
        return replace(result, reason=result.reason + caveat)
    return result


def decide(source: Function, target: Function, options: Options) -> Result:
    """Whether `target` may replace `source`. The result's `file`, `function` and `seconds` are left to the caller."""
    forget()
    ladder = Ladder(time.monotonic() + options.timeout * _MARGIN, _dumper(options.dump_smt, source))
    signatures = [(each.return_type, [parameter.type for parameter in each.parameters]) for each in (source, target)]
    try:
        if signatures[0] != signatures[1]:
            raise UnsupportedError("a change of the function's type", target.span)
        return _with_flush_caveat(_judge(source, target, options, ladder), source, target, options, ladder)
    except UnsupportedError as error:
        return _result(Verdict.UNSUPPORTED, str(UnsupportedError(error.construct, error.span or source.span)), "none")
