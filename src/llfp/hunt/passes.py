"""Hunting in a pipeline of opt."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import cast

from llfp import ir
from llfp.check.api import Pipeline, decide_timed, plan
from llfp.check.result import Result, Verdict
from llfp.errors import InputError
from llfp.hunt.causes import Beside, Rewrite, cause_of_rewrite
from llfp.hunt.failures import HANG_SECONDS, cause_of, in_parts, kind_of, pass_in, place_of, without_addresses
from llfp.hunt.quarry import FILE, Outcome, Reduced, Suspect, Tried, length_of, version_of
from llfp.hunt.reports import module_of, report, shown_inputs
from llfp.hunt.result import Fault
from llfp.hunt.screening import Changes, Screening, screened, warm_up
from llfp.hunt.steps import first_wrong_fold, first_wrong_pass, only_pass, optimized
from llfp.ir.model import Function
from llfp.ir.toolchain import run_opt, tools_limited
from llfp.ir.transform.extraction import standalone
from llfp.kernel.options import Options
from llfp.reduction import simplest

_PROBE = "define void @probe() {\n  ret void\n}\n"
_WITHOUT_SYMBOLS = "-disable-symbolication"  # A stack dump with them takes a second.
_SHARE = 16
_PATIENCE = 5
"""How much longer a check may take in a reduction."""
_PLAIN = Options(advice=False)
_SECONDS_FOR_AN_EDIT = 1.0
"""After which opt is taken to hang on a smaller function too. The last one gets the full time."""


class Passes:
    batch_size = 512
    seconds_for_an_item = 20.0
    formats = ()

    def __init__(self, passes: str | None, opt_arguments: Sequence[str], options: Options) -> None:
        self._options = replace(options, advice=False)
        (job,), _ = plan([_PROBE], [options], passes=passes, opt_arguments=opt_arguments)
        try:
            with tools_limited(3 * HANG_SECONDS):
                pipeline = job.open().pipeline
        except InputError as error:
            raise InputError(error.message) from None
        assert isinstance(pipeline, Pipeline)
        if not all(map(str.isprintable, pipeline.arguments)):
            raise InputError("opt's arguments must fit on a RUN line, so they cannot hold control characters")
        self._pipeline, self.version = pipeline, version_of("opt")
        warm_up(self._options)

    def settings(self) -> dict[str, object]:
        return {"passes": self._pipeline.arguments, "semantics": self._options.words()}

    def batch(self, modules: list[tuple[str, list[int]]]) -> Screening:
        comparisons: list[Changes] = []
        items: dict[int, tuple[int, int, int] | Tried] = {}
        for text, numbers in modules:
            for part, found in in_parts(numbers, partial(self._compared, text, len(numbers))):
                if isinstance(found, InputError):
                    items[part[0]] = self._failed(text, part[0], found)
                    continue
                wanted = {f"f{each}": each for each in part}
                for place, pair in enumerate(found.pairs):
                    if isinstance(pair, tuple) and pair[0] in wanted:
                        items[wanted[pair[0]]] = wanted[pair[0]], len(comparisons), place
                comparisons.append(found)
        for last in sorted(number for _, numbers in modules for number in numbers)[-1:]:
            items.setdefault(last, Tried(last))
        # Loops are slow to check, and a share that is not finished in time is lost.
        has_many_loops = sum(text.count(" phi ") for text, _ in modules) > len(items) / 4
        listed = [items[each] for each in sorted(items)]
        return Screening(comparisons, listed, self._options, 1 if has_many_loops else _SHARE)

    def _compared(self, text: str, total: int, numbers: Sequence[int]) -> Changes:
        if len(numbers) < total:
            names, module = [f"f{each}" for each in numbers], ir.parse(text, FILE)
            text = standalone([module.functions[each] for each in names], names)
        arguments = (*self._pipeline.lenient().arguments, _WITHOUT_SYMBOLS)
        (job,), _ = plan([text], [self._options], opt_arguments=arguments)
        return cast(Changes, job.open())

    def _failed(self, text: str, number: int, error: InputError) -> Tried:
        """A failure is a finding if opt takes the function when it has no pass to run."""
        try:
            function = ir.parse(text, FILE).functions[f"f{number}"]
            with tools_limited(HANG_SECONDS):
                run_opt(module := standalone([function]), ["-disable-output", _WITHOUT_SYMBOLS])
        except InputError:
            return Tried(number)
        if not re.match(r"\S+ (crashed|failed|hung)", error.message):
            return Tried(number, Outcome.UNDECIDED)  # It is llfp that cannot read what opt wrote.
        kind = f"{kind_of(error.message)} {place_of(error.message)}"
        return Tried(number, Outcome.WRONG, Suspect(module, kind, Rewrite.of(function), error.message))

    def reduced(self, suspect: Suspect, origin: str) -> Reduced | None:
        function = ir.parse(suspect.module, FILE).functions["src"]
        with tools_limited(HANG_SECONDS):
            if suspect.failure:
                return self._reduced_failure(function, suspect.failure, origin)
            return self._reduced_refutation(function, suspect.kind, origin)

    def _is_wrong(self, source: Function, target: Function, kind: str = "") -> bool:
        found = screened(source, target, self._options, _PATIENCE)
        return isinstance(found, Result) and kind in ("", found.kind)

    def _first_wrong(self, pipeline: Pipeline, kind: str, functions: Sequence[Function]) -> int | None:
        """It must be wrong in the same way, or a reduction would drift to a commoner fault."""
        lenient = Pipeline((*pipeline.lenient().arguments, _WITHOUT_SYMBOLS))

        def run(places: Sequence[int]) -> str:
            return lenient.run(standalone([functions[each] for each in places], [f"f{e}" for e in places]), FILE)

        for places, text in in_parts(range(len(functions)), run):
            module = ir.parse(text if isinstance(text, str) else "", FILE)
            for place in places:
                with suppress(InputError):
                    target = module.functions.get(f"f{place}")
                    if target and target.is_definition and self._is_wrong(functions[place], target, kind):
                        return place
        return None

    def _reduced_refutation(self, function: Function, kind: str, origin: str) -> Reduced | None:
        pipeline = self._pipeline
        if not (culprit := only_pass(pipeline)):
            culprit, function, pipeline = first_wrong_pass(function, pipeline, self._is_wrong)
        first_wrong = partial(self._first_wrong, pipeline, kind)
        source = simplest(function, first_wrong)
        pairs = [(source, target := optimized(source, pipeline))]
        fold = self._fold(source, target, pipeline)
        if fold[0] is not source and length_of(fold[0]) <= length_of(source) and first_wrong(fold[:1]) == 0:
            # The folds before the wrong one were right, so the report starts after them.
            source = simplest(fold[0], first_wrong)
            pairs.append((source, target := optimized(source, pipeline)))
            fold = self._fold(source, target, pipeline)
        signs = tuple(Rewrite.between(*each, Beside.FLAGS) for each in (*pairs, fold))

        result, words = decide_timed(source, target, self._options), self._options.words()
        if result.verdict is not Verdict.INCORRECT:
            return None
        if words == ["--practice"] and decide_timed(source, target, _PLAIN).verdict is not Verdict.INCORRECT:
            return None  # What LangRef allows is no fault, whatever the practice.
        step = result if fold[0] is source and fold[1] is target else screened(*fold, self._options, _PATIENCE)
        module, culprit = module_of(source), culprit or _passes_of(pipeline)
        cause = cause_of_rewrite(culprit, step if isinstance(step, Result) else result, *fold)
        fault = Fault(
            cause, str(result.kind), culprit, result.reason, _run_line(pipeline, module), ir.print_function(source),
            ir.print_function(target), shown_inputs(result.counterexample), length_of(source), origin,
        )  # fmt: skip
        confirm = shlex.join(["llfp", "check", "--run-lines", *words, "FILE"])
        return Reduced(fault, report(fault, module, self.version, confirm, result.counterexample), signs)

    def _fold(self, source: Function, target: Function, pipeline: Pipeline) -> tuple[Function, Function]:
        is_combined = only_pass(pipeline) == "instcombine"
        return first_wrong_fold(source, target, pipeline, self._is_wrong) if is_combined else (source, target)

    def _reduced_failure(self, function: Function, failure: str, origin: str) -> Reduced | None:
        kind, place, pipeline = kind_of(failure), place_of(failure), self._pipeline.lenient()

        def said(function: Function, seconds: float) -> str:
            try:
                with tools_limited(seconds):
                    optimized(function, pipeline, _WITHOUT_SYMBOLS)
            except InputError as error:
                if " hung" in error.message or "crashed" in error.message or error.message == failure:
                    return error.message if (kind_of(error.message), place_of(error.message)) == (kind, place) else ""
            return ""

        def first_failing(functions: Sequence[Function]) -> int | None:
            return next((at for at, each in enumerate(functions) if said(each, _SECONDS_FOR_AN_EDIT)), None)

        source = simplest(function, first_failing)
        if not (message := said(source, HANG_SECONDS)):
            source, message = function, failure
        culprit = pass_in(message) or only_pass(pipeline) or _passes_of(self._pipeline)
        rewrite, module = Rewrite.of(source), module_of(source)
        fault = Fault(
            cause_of(culprit, message, rewrite), kind, culprit, without_addresses(message), _spelled(pipeline),
            ir.print_function(source), "", (), length_of(source), origin,
        )  # fmt: skip
        return Reduced(fault, report(fault, module, self.version, "llfp check --run-lines FILE"), (rewrite,))


def _passes_of(pipeline: Pipeline) -> str:
    return shlex.join(pipeline.arguments).replace("-passes=", "")


def _run_line(pipeline: Pipeline, module: str) -> str:
    """As the user spelled it, unless InstCombine would then stop for want of a fixpoint."""
    try:
        run_opt(module, [*pipeline.arguments, _WITHOUT_SYMBOLS])
    except InputError:
        return _spelled(pipeline.lenient())
    return _spelled(pipeline)


def _spelled(pipeline: Pipeline) -> str:
    return f"opt -S {shlex.join(pipeline.arguments).replace('%', '%%')} %s"
