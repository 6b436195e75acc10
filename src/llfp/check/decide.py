"""The verdict on one pair of functions."""

import time
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path

from llfp.check.exactness import Finding, find, settle
from llfp.check.prover.ladder import Ladder
from llfp.check.result import Options, Result, Verdict
from llfp.check.sides import Sides, world_of
from llfp.errors import UnsupportedError
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction
from llfp.semantics.environment import declared_denormal_modes
from llfp.semantics.execution import Limits
from llfp.terms.term import FALSE, forget

_MARGIN = 0.95  # of the time-out, so that the answer can still say what was tried
_FIRST_LOOK = Limits(steps=500)  # a long loop is left to induction
_EXACT_SECONDS = 2.0  # for showing that an allowed pair is bit-exact too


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


def _is_free(instruction: Instruction) -> bool:
    """Whether it computes a float that may be computed in another way."""
    if instruction.opcode not in ("fadd", "fsub", "fmul", "fdiv", "fptrunc", "call"):
        return False
    return bool(instruction.flags & REWRITE_FLAGS) or "fpmath" in instruction.metadata or _is_powi(instruction)


def _is_powi(instruction: Instruction) -> bool:
    return ".powi." in (instruction.callee_name or "")


def _with_licences(source: Function, target: Function, options: Options, ladder: Ladder) -> Result | None:
    """None if the exact verdict stands, and is yet to be found."""
    from llfp.check.rewrite.difference import shows_other_numbers

    world = replace(world_of(source, target, options), deadline=ladder.deadline - ladder.remaining() / 4)
    sides = ideal = Sides(replace(world, ideal_libm=True), target, _FIRST_LOOK)
    if not (differ := shows_other_numbers(ideal)):
        if ideal.source.uses_libm or ideal.target.uses_libm or ideal.unfinished is not FALSE:
            sides = Sides(world, target, _FIRST_LOOK)
        else:
            ideal.world.ideal_libm = False  # nothing rests on it
        exact = settle(sides, Ladder(ladder.deadline, ladder.dump, thorough=False), explain=False)
        if exact.proved:
            return result_of(exact)
        differ = exact.doubt.endswith("may differ")
    from llfp.check.rewrite.verdict import judge_rewrites  # FLINT is slow to import

    result = judge_rewrites(ideal, options, ladder)
    if result and result.verdict is not Verdict.INCORRECT and not differ:
        # No input has told the sides apart, so they may be bit-exact after all.
        patience = ladder.remaining() if result.verdict is Verdict.UNKNOWN else min(ladder.remaining(), _EXACT_SECONDS)
        if (exact := settle(sides, Ladder(time.monotonic() + patience, ladder.dump), explain=False)).proved:
            return result_of(exact)
    return result


def _judge(source: Function, target: Function, options: Options, ladder: Ladder) -> Result:
    source_is_free = any(map(_is_free, source.instructions()))
    target_has_powi = any(map(_is_powi, target.instructions()))
    if (source_is_free or target_has_powi) and (result := _with_licences(source, target, options, ladder)):
        return result
    result = result_of(find(source, target, options, ladder))
    if result.verdict is Verdict.ALLOWED and not source_is_free and target_has_powi:
        return _result(Verdict.UNKNOWN, "the target adds a `powi`, which need not be correctly rounded", result.method)
    if result.verdict is Verdict.INCORRECT and any(each.flags & REWRITE_FLAGS for each in source.instructions()):
        return replace(result, reason=f"{result.reason}; no rewrite flag licenses that")
    return result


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
