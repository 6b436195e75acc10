"""`llfp.reduce`: shrinking a refuted pair until no edit keeps it refuted."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self

from llfp import ir
from llfp.check import pool, shrinking
from llfp.check.api import validate
from llfp.check.comparison import decide_timed, hard_limit
from llfp.check.merging import standalone
from llfp.check.planning import Input, plan
from llfp.check.result import Counterexample, Options, Result, Verdict
from llfp.check.tidying import tidy
from llfp.errors import InputError, Span
from llfp.ir.model import Function
from llfp.ir.toolchain import run_opt

_FILE = "<reduced>"


@dataclass(frozen=True)
class Reduction:
    text: str
    """A module with `@src`, `@tgt` and only what they need."""
    result: Result
    """Its verdict, which is `incorrect`, and its counterexample."""
    original: Result
    instructions: tuple[int, int]
    """How many both sides had before, and have now."""
    opt_arguments: tuple[str, ...]
    """If not empty, opt makes this `@tgt` of this `@src` with them."""


def reduce(
    *inputs: Input,
    options: Options | None = None,
    jobs: int | None = None,
    on_progress: Callable[[int], None] | None = None,
    **keywords: Any,
) -> Reduction:
    """Shrink the first pair that `check` refutes. The inputs and `keywords` choose pairs as they do for `check`.

    `on_progress` is told how many instructions are left.
    """
    (options,), workers = validate(options or Options(), jobs), jobs or pool.all_cores()
    original, functions, opt_arguments = _first_refuted(inputs, options, workers, keywords)
    step = _Step(standalone(functions), None, opt_arguments, options)
    best, before = None, shrinking.size(functions)[0]
    # A smaller pair that takes much longer to refute is no better.
    later_options = replace(options, advice=False, timeout=min(options.timeout, 1 + 4 * original.seconds))
    while found := _first_success(step, workers, on_progress):
        best, step = found, _Step(found[0], found[1].counterexample, opt_arguments, later_options)
    if best is None:
        message = f"@{original.function} is not refuted once it is taken out of its module; try what it calls"
        raise InputError(message, Span(original.file))
    return Reduction(*best, original, (before, step.instructions), opt_arguments)


def _first_refuted(
    inputs: tuple[Input, ...], options: Options, workers: int, keywords: dict[str, Any]
) -> tuple[Result, tuple[Function, Function], tuple[str, ...]]:
    jobs, lack = plan(inputs, [options], **keywords)
    errors = []
    for job in jobs:
        try:
            batch = job.open()
        except InputError as error:
            errors.append(error)
            continue
        with closing(pool.run([batch], hard_limit(options), workers)) as outcomes:
            for index, outcome in enumerate(outcomes):
                lack = ""
                if isinstance(outcome, InputError):
                    errors.append(outcome)
                elif outcome.verdict is Verdict.INCORRECT:
                    return outcome, batch.functions(index), batch.opt_arguments
    raise errors[0] if errors else InputError(f"nothing to reduce: {lack or 'no pair is incorrect'}")


_Smaller = tuple[str, Result]


class _Step:
    """A batch whose items are the edits of one pair. Without a counterexample, it only confirms the pair."""

    file = _FILE

    def __init__(
        self, text: str, example: Counterexample | None, opt_arguments: tuple[str, ...], options: Options
    ) -> None:
        self._text, self._example, self._opt_arguments, self.options = text, example, opt_arguments, options
        self.instructions = shrinking.size(_pair(text))[0]
        sides = self._sides()
        self._size = shrinking.size(sides)
        self._count = 1 if example is None else 1 + sum(1 for _ in shrinking.edits(sides))

    def __len__(self) -> int:
        return self._count

    def open(self) -> Self:
        return self

    def load(self) -> None:
        pass

    def work(self, index: int, checkpoint: Callable[[_Smaller | None], None]) -> _Smaller | None:
        if self._example is None:
            return self._if_refuted(self._sides())
        sides, edit = self._edit(index)
        if edit.provided:
            edit.provided()
            if decide_timed(*_pair(standalone(_tidied(sides))), self.options).verdict is not Verdict.CORRECT:
                return None
            checkpoint(None)
            sides, edit = self._edit(index)
        edit.apply()
        found = self._if_refuted(sides) if shrinking.size(_tidied(sides)) < self._size else None
        example = found and found[1].counterexample
        if (
            example
            and edit.is_same_fault
            and not self._opt_arguments
            and not edit.is_same_fault(self._example, example)
        ):
            return None
        return found

    def lost(self, index: int, failure: str | None, seconds: float) -> None:
        return None

    def _sides(self) -> list[Function]:
        return list(_pair(self._text)[: 1 if self._opt_arguments else 2])

    def _edit(self, index: int) -> tuple[list[Function], shrinking.Edit]:
        """Fresh sides, and an edit of them. Number 0 leaves it at tidying."""
        sides = self._sides()
        return sides, next(islice(shrinking.edits(sides), index - 1, None)) if index else shrinking.Edit(lambda: None)

    def _if_refuted(self, sides: list[Function]) -> _Smaller | None:
        if self._opt_arguments:
            optimized = ir.parse(run_opt(standalone(sides), self._opt_arguments, _FILE), _FILE)
            sides = [*sides, optimized.functions["src"]]
        text = standalone(sides)
        result = decide_timed(*_pair(text), self.options)
        return (text, result) if result.verdict is Verdict.INCORRECT else None


def _first_success(step: _Step, workers: int, on_progress: Callable[[int], None] | None) -> _Smaller | None:
    """An edit that gives invalid IR is an `InputError`, and so no success."""
    report = (lambda *_: on_progress(step.instructions)) if on_progress else None
    job: pool.Job[_Smaller | None] = step
    with closing(pool.run([job], hard_limit(step.options), workers, report)) as outcomes:
        return next((each for each in outcomes if isinstance(each, tuple)), None)


def _pair(text: str) -> tuple[Function, Function]:
    functions = ir.parse(text, _FILE).functions
    return functions["src"], functions["tgt"]


def _tidied(sides: list[Function]) -> list[Function]:
    for side in sides:
        tidy(side)
    shrinking.drop_unused_parameters(sides)
    return sides
