"""`llfp.reduce`: shrinking a refuted pair until no edit keeps it refuted."""

import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from llfp import ir
from llfp.check.api import (
    Checkable,
    Pipeline,
    decide_timed,
    hard_limit,
    judge,
    plan,
    validate,
    with_conditions_written_out,
)
from llfp.check.result import Counterexample, Result, Verdict
from llfp.errors import InputError, Span
from llfp.ir.model import Function
from llfp.ir.transform.extraction import standalone
from llfp.kernel.options import Options
from llfp.kernel.proof import Proof
from llfp.kernel.sides import Goal
from llfp.reduction.correspondence import Edited
from llfp.reduction.draft import Draft, size
from llfp.reduction.edits import NO_EXAMPLE, Edit, RefutedBy, edits
from llfp.reduction.normal_forms import normal_forms, still_agree
from llfp.reduction.replay import replay, values_by_side
from llfp.solver.ladder import Ladder
from llfp.terms.term import forget
from llfp.workers import pool

_FILE = "<reduced>"
_SMALL = 40  # instructions
_PLACES = re.compile(r'[%@](?:"[^"]*"|[-\w$.]+)|\d+')


@dataclass(frozen=True)
class Reduction:
    text: str
    """A module with `@src`, `@tgt` and only what they need."""
    result: Result
    """Its verdict, which is `incorrect`, and any counterexample."""
    original: Result
    instructions: tuple[int, int]
    """How many both sides had before, and have now."""
    opt_arguments: tuple[str, ...]
    """If not empty, opt makes this `@tgt` of this `@src` with them."""


def reduce(
    *inputs: Checkable,
    options: Options | None = None,
    jobs: int | None = None,
    on_progress: Callable[[int], None] | None = None,
    **keywords: Any,
) -> Reduction:
    """Shrink the first pair that `check` refutes. The inputs and `keywords` choose pairs as they do for `check`.

    `on_progress` is told how many instructions are left.
    """
    (options,), workers = validate(options or Options(), jobs), jobs or pool.all_cores()
    original, functions, pipeline = _first_refuted(inputs, options, workers, keywords)
    # A smaller pair that takes much longer to refute is no better.
    hasty = replace(options, advice=False, timeout=min(options.timeout, 1 + 4 * original.seconds))

    def first_success(pair: _WrongPair, tried: Sequence[Edit], options: Options) -> tuple[int, _WrongPair | None]:
        job: pool.Job[_WrongPair | None] = _EditTrials(pair, tried, pipeline, options)
        report = (lambda *_: on_progress(pair.instructions)) if on_progress else None
        with closing(pool.run([job], hard_limit(options), workers, report)) as outcomes:
            # An edit that gives invalid IR is an `InputError`, and so no success.
            successes = ((place, each) for place, each in enumerate(outcomes) if isinstance(each, _WrongPair))
            return next(successes, (len(tried), None))

    whole = _WrongPair(standalone(functions), original)
    _, best = first_success(whole, [Edit(None, None)], replace(options, advice=False))
    if best is None:
        name = ir.display_name(original.function)
        message = f"{name} is not refuted once it is taken out of its module; try what it calls"
        raise InputError(message, Span(original.file))
    failed: set[Hashable] = set()
    while True:
        # What has failed once seldom works later, so it waits until nothing else does.
        tried = sorted(edits(best.sides(pipeline), best.example), key=lambda each: each.key in failed)
        place, smaller = first_success(best, tried, hasty)
        if smaller is None:
            break
        best = smaller
        failed.update(each.key for each in tried[:place])
    # Prefer the counterexample of a full search, since that is what `llfp check` will show for the reduced pair.
    best = first_success(best, [Edit(None, None, RefutedBy.SEARCH)], hasty)[1] or best
    instructions = size(functions).instructions, best.instructions
    return Reduction(best.text, best.result, original, instructions, pipeline.arguments if pipeline else ())


def _first_refuted(
    inputs: tuple[Checkable, ...], options: Options, workers: int, keywords: dict[str, Any]
) -> tuple[Result, tuple[Function, Function], Pipeline | None]:
    jobs, lack = plan(inputs, [options], **keywords)
    errors, undecided = [], 0
    for job in jobs:
        try:
            workload = job.open()
        except InputError as error:
            errors.append(error)
            continue
        with closing(pool.run([workload], hard_limit(options), workers)) as outcomes:
            for index, outcome in enumerate(outcomes):
                lack = ""
                if isinstance(outcome, InputError):
                    errors.append(outcome)
                elif outcome.verdict is Verdict.INCORRECT:
                    pipeline = workload.pipeline if isinstance(workload.pipeline, Pipeline) else None
                    return outcome, workload.functions(index), pipeline
                else:
                    undecided += not outcome.verdict.is_right
    if undecided:
        lack = f"no pair is incorrect, but `llfp check` leaves {undecided} undecided, and says why"
    raise errors[0] if errors else InputError(f"nothing to reduce: {lack or 'no pair is incorrect'}")


@dataclass(frozen=True)
class _WrongPair:
    text: str
    result: Result

    @cached_property
    def functions(self) -> tuple[Function, Function]:
        return _parse(self.text)

    @cached_property
    def instructions(self) -> int:
        return size(self.functions).instructions

    @property
    def example(self) -> Counterexample:
        return self.result.counterexample or NO_EXAMPLE

    def sides(self, pipeline: Pipeline | None) -> Edited:
        """What is edited. Opt makes its own target."""
        return self.functions[: 1 if pipeline else 2]


class _EditTrials(pool.Workload[_WrongPair | None]):
    """A workload whose items are edits of one pair. The outcome of each is the edited pair, if still refuted."""

    file = _FILE

    def __init__(self, pair: _WrongPair, tried: Sequence[Edit], pipeline: Pipeline | None, options: Options) -> None:
        self._edits, self._pipeline, self._options = tried, pipeline, options
        self._sides, self._values = pair.sides(pipeline), values_by_side(pair.example)[0]
        self._size, self._result = size(self._sides), pair.result

    def __len__(self) -> int:
        return len(self._edits)

    def work(self, index: int, checkpoint: Callable[[_WrongPair | None], None]) -> _WrongPair | None:
        edit = self._edits[index]
        draft = self._draft(edit.apply)
        if edit.apply and size(draft.sides) >= self._size:
            return None
        text = self._with_target(draft.sides)
        functions = _parse(text)
        if edit.provided and not self._is_right(self._draft(edit.provided)):
            return None
        for means in edit.refuted_by:
            checkpoint(None)
            if means is RefutedBy.REPLAY:
                result = replay(*with_conditions_written_out(*functions), draft.arguments, self._options)
            else:
                result = decide_timed(*functions, self._options)
            if isinstance(result, Result) and result.verdict is Verdict.INCORRECT:
                return _WrongPair(text, result) if self._is_same_fault(edit, draft, result) else None
            if not result.provisos if isinstance(result, Proof) else result.verdict is Verdict.CORRECT:
                break
        return None

    def lost(self, index: int, failure: str | None, seconds: float) -> None:
        return None

    def _draft(self, change: Callable[[Draft], object] | None) -> Draft:
        draft = Draft(self._sides, self._values)
        if change:
            change(draft)
            draft.tidy()
        return draft

    def _is_same_fault(self, edit: Edit, draft: Draft, result: Result) -> bool:
        if not ((example := result.counterexample) and self._result.counterexample):
            # Without a counterexample, the reason must stay the same, apart from names and line numbers.
            return not edit.apply or _PLACES.sub("", result.reason) == _PLACES.sub("", self._result.reason)
        new, old = size(draft.sides), self._size
        only_returns_earlier = new.instructions == old.instructions and new.behind_the_result < old.behind_the_result
        if only_returns_earlier and example.source.result == example.target.result:
            return False  # The fault is in the effects, so this would only make the pair odder.
        if self._pipeline or not edit.apply:
            return True
        if edit.is_same_fault and not edit.is_same_fault(example):
            return False
        # An edit may break a rewrite that was right, as by deleting a store whose value the target forwards.
        return still_agree(normal_forms(self._sides), normal_forms(draft.sides))

    def _is_right(self, draft: Draft) -> bool:
        forget()
        # Exact circuits are too slow to try on each of many values.
        ladder = Ladder.within(self._options.timeout, thorough=self._size.instructions <= _SMALL)
        functions = with_conditions_written_out(*_parse(standalone(draft.sides)))
        found = judge(Goal(*functions, self._options), ladder, explain=False)
        return isinstance(found, Proof) and not found.provisos

    def _with_target(self, sides: Edited) -> str:
        if self._pipeline:
            optimized = ir.parse(self._pipeline.run(standalone(sides), _FILE), _FILE)
            sides = [*sides, optimized.functions["src"]]
        return standalone(sides)


def _parse(text: str) -> tuple[Function, Function]:
    functions = ir.parse(text, _FILE).functions
    return functions["src"], functions["tgt"]
