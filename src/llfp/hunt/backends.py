"""Hunting in a back end, by running its code as `conform` does."""

import os
import re
import shlex
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from llfp import ir
from llfp.backend import PLATFORMS, Conformance, Severity, conform
from llfp.errors import InputError
from llfp.hunt.causes import Rewrite
from llfp.hunt.failures import HANG_SECONDS, cause_of, kind_of, pass_in, place_of, without_addresses
from llfp.hunt.quarry import FILE, Outcome, Reduced, Suspect, Tried, length_of, version_of
from llfp.hunt.reports import module_of, report, with_facts
from llfp.hunt.result import Fault
from llfp.ir.model import Function
from llfp.ir.toolchain import tools_limited
from llfp.ir.transform.extraction import standalone
from llfp.reduction import simplest
from llfp.workers.pool import Workload

_PROBE = "define float @probe(float %x) {\n  ret float %x\n}\n"
_LEVEL = re.compile("-O[0-3]")
_CASES, _CASES_FOR_AN_EDIT, _CASES_FOR_A_REPORT = 100, 200, 2000
_EDITS_AT_ONCE = 12
_OF_A_VALUE = re.compile(r"\b(other|value|number|NaN|zero)\b(?<!by-zero)")
_LLC_FAILS = re.compile(r"\bllc\S* (crashed|did not finish)")
_SECONDS, _SECONDS_FOR_AN_EDIT = 3.0, 1.0
"""After which llc is taken to hang. It gets longer before that is reported."""


class Backend:
    batch_size = 64
    seconds_for_an_item = 900.0

    def __init__(self, target: str, llc_arguments: Sequence[str], scratch: str) -> None:
        self._level = ["-O2", *filter(_LEVEL.fullmatch, llc_arguments)][-1]
        self._arguments = [each for each in llc_arguments if not _LEVEL.fullmatch(each)]
        self._target, self._scratch = target, scratch
        (probe,) = conform(_PROBE, cases=1, **self._keywords())
        if not probe.cases:
            raise InputError(f"no code can be run for {probe.target}: {'; '.join(probe.untested)}")
        self._target, self.version = probe.target, version_of("llc")
        self.formats = PLATFORMS[probe.target].formats

    def settings(self) -> dict[str, object]:
        return {"target": self._target, "llc arguments": [self._level, *self._arguments]}

    def batch(self, modules: list[tuple[str, list[int]]]) -> Workload[list[Tried]]:
        return _Runs(self, modules)

    def tried(self, text: str, numbers: Sequence[int]) -> Iterator[Tried]:
        results = self._run(text, [f"f{each}" for each in numbers], _CASES, _SECONDS)
        for number in numbers:
            if (result := results.get(f"f{number}")) and (kinds := _kinds(result)):
                function = ir.parse(text, FILE).functions[result.operation]
                suspect = Suspect(standalone([function]), kinds[0], Rewrite.of(function), _failure(result))
                yield Tried(number, Outcome.WRONG, suspect)
            else:
                yield Tried(number, Outcome.RIGHT if result and result.cases else Outcome.UNDECIDED)

    def reduced(self, suspect: Suspect, origin: str) -> Reduced | None:
        def first_failing(functions: Sequence[Function]) -> int | None:
            # Each function that llc fails on would have to be sought among the others.
            size, seconds = (1, _SECONDS_FOR_AN_EDIT) if suspect.failure else (_EDITS_AT_ONCE, _SECONDS)
            for start in range(0, len(functions), size):
                names = [f"f{each}" for each in range(len(functions))[start : start + size]]
                results = self._run(standalone(functions[start:], names), names, _CASES_FOR_AN_EDIT, seconds)
                for at, name in enumerate(names, start):
                    if suspect.kind in _kinds(results.get(name)):
                        return at
            return None

        source = simplest(ir.parse(suspect.module, FILE).functions["src"], first_failing)
        result = self._run(module := module_of(source), ["src"], _CASES_FOR_A_REPORT, HANG_SECONDS, True).get("src")
        if not (result and suspect.kind in _kinds(result)):
            return None
        rewrite, confirm = Rewrite.of(source), "llfp conform --run-lines FILE"
        common: dict[str, Any] = {"target": "", "instructions": length_of(source), "origin": origin}
        if failure := _failure(result):
            culprit = " ".join(filter(None, [self._target, pass_in(failure)]))
            line = self._run_line([*PLATFORMS[self._target].standard_arguments, self._level, *self._arguments])
            fault = Fault(
                cause_of(culprit, failure, rewrite), kind_of(failure), culprit, without_addresses(failure), line,
                ir.print_function(source), inputs=(), **common,
            )  # fmt: skip
            return Reduced(fault, report(fault, module, self.version, confirm), (rewrite,))
        found = next(each for each in result.findings if _family(each.symptom) == suspect.kind)
        with suppress(InputError, KeyError):  # `conform` may have cut it down further.
            source = ir.parse(found.reproducer, FILE).functions["src"]
            rewrite, common["instructions"] = Rewrite.of(source), length_of(source)
        kind, named = _kind(found.symptom), rewrite if rewrite.source else "passing a value"
        fault = Fault(
            f"{self._target}, {kind}: {named}", kind, self._target,
            f"expected {found.expected}; observed {found.observed}", self._run_line(found.llc_arguments), found.ir,
            inputs=(*found.inputs, f"rounding {found.rounding}"), **common,
        )  # fmt: skip
        return Reduced(fault, with_facts(fault, found.reproducer, self.version, confirm), (rewrite,))

    def _run_line(self, arguments: Sequence[str]) -> str:
        return f"llc {shlex.join(arguments).replace('%', '%%')} < %s"

    def _keywords(self) -> dict[str, Any]:
        return {"target": self._target, "levels": [self._level], "llc_arguments": self._arguments, "jobs": 1}

    def _run(
        self, text: str, names: Sequence[str], cases: int, seconds: float, reduce: bool = False
    ) -> dict[str, Conformance]:
        """Only a worker calls it. One that is ended at the deadline cannot remove its files, so the hunt does."""
        if os.path.isdir(self._scratch):
            tempfile.tempdir = self._scratch
        results = {}
        with suppress(InputError), tools_limited(seconds):  # The error of a bad function is raised last.
            for each in conform(text, functions=names, cases=cases, allowed=False, reduce=reduce, **self._keywords()):
                results[each.operation] = each
        return results


@dataclass
class _Runs(Workload[list[Tried]]):
    """Its one item is the whole batch."""

    backend: Backend
    modules: list[tuple[str, list[int]]]

    def __len__(self) -> int:
        return 1

    def work(self, index: int, checkpoint: Callable[[list[Tried]], None]) -> list[Tried]:
        return sorted(each for module in self.modules for each in self.backend.tried(*module))

    def lost(self, index: int, failure: str | None, seconds: float) -> list[Tried]:
        return sorted(Tried(each, Outcome.UNDECIDED) for _, numbers in self.modules for each in numbers)


def _failure(result: Conformance) -> str:
    return next((each[found.start() :] for each in result.untested if (found := _LLC_FAILS.search(each))), "")


def _kind(symptom: str) -> str:
    return re.sub("[^a-z]+", "-", symptom.lower()).strip("-")


def _family(symptom: str) -> str:
    """How a wrong value shows depends on what uses it, so a reduction may go from one such symptom to another."""
    return "value" if _OF_A_VALUE.search(symptom) else _kind(symptom)


def _kinds(result: Conformance | None) -> list[str]:
    """Of a function's faults, as a `Suspect` has them."""
    if result and (failure := _failure(result)):
        return [f"{kind_of(failure)} {place_of(failure)}"]
    return [_family(each.symptom) for each in (result.findings if result else ()) if each.severity is Severity.BREAKS]
