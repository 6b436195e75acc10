"""Comparing what a target did with the record of its hardware, and where they differ, with LangRef."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import permutations
from typing import TYPE_CHECKING, NamedTuple

from llfp.backend.conformance.platforms import Platform
from llfp.backend.conformance.result import Severity
from llfp.backend.conformance.subject import InputCase, Observed, Row, Subject
from llfp.ieee.formats import NORM, SNAN, ZERO
from llfp.ieee.rounding import MODE_NAMES, NEAREST
from llfp.ieee.targets import EXCEPTION_NAMES, Target
from llfp.interpreter import Batch, RowResult, Termination, run
from llfp.ir import parse
from llfp.ir.model import Function
from llfp.ir.types import FloatType
from llfp.semantics.rules import Rules

if TYPE_CHECKING:
    from llfp.backend.conformance.licences import Licences

MODELLED = "<adapted>"
STEPS = 2_000
"""How long one case of a looping function may run."""
LIBM_ULPS = 16
"""How far a library function may be from the correctly rounded one before that is worth a line."""
_UNDEFINED_CASES_TRIED = 32
_ROUNDING_FLAGS = frozenset({"inexact", "underflow"})
_NEVER = RowResult((), (), frozenset(), frozenset(), undefined=True)
_RULES = Rules(input_flush="optional")
"""LLVM folds `x * 1.0` in every denormal mode, and library routines read subnormals as integers."""
_Run = tuple[InputCase, Observed]


class Discrepancy(NamedTuple):
    severity: Severity
    symptom: str


def modelled(subject: Subject, target: Platform) -> Function:
    module = parse(subject.text, MODELLED)
    module.triple, module.data_layout = target.triple, target.data_layout
    return module.functions[subject.name]


def applied(subject: Subject, arguments: Sequence[str], target: Platform, parameters: str = "") -> Function:
    """A function that calls the subject."""
    name, type_, result = "llfp.case", subject.return_type, "%r0" if len(subject.results) == 1 else "%r"
    header = f"define {type_} @{name}({parameters}){' strictfp' * subject.keeps_flags}"
    text = f"{subject.text}{header} {{\n{subject.call(arguments)}  ret {type_} {result}\n}}\n"
    return modelled(replace(subject, name=name, text=text), target)


@lru_cache(maxsize=256)
def batch_of(subject: Subject, target: Platform, hardware: Target) -> Batch:
    return Batch(modelled(subject, target), target=hardware, rules=_RULES)


class _Oracle:
    """The model of a subject on one processor, with one execution for all cases or else one for each."""

    def __init__(self, subject: Subject, target: Platform, hardware: Target) -> None:
        self._subject, self._target, self._hardware = subject, target, hardware
        self._batches: dict[Row, Batch] = {}
        self._licences: dict[tuple[Row, int], Licences] = {}

    def _batch(self, row: Row) -> Batch:
        if row not in self._batches:
            subject = self._subject
            self._batches[row] = (
                batch_of(subject, self._target, self._hardware)
                if subject.runs_whole
                else Batch(applied(subject, subject.literals(row), self._target), target=self._hardware, rules=_RULES)
            )
        return self._batches[row]

    def licences(self, row: Row, mode: int) -> "Licences":
        """For all rows if the subject runs whole, which `row` must then be empty for."""
        from llfp.backend.conformance.licences import Licences  # FLINT is slow to import

        if (row, mode) not in self._licences:
            batch = self._batch(row)
            self._licences[row, mode] = Licences(self._subject, batch.function, batch.traced(mode, on_hardware=False))
        return self._licences[row, mode]

    def _modes(self, cases: Sequence[InputCase]) -> list[int]:
        return [NEAREST if self._subject.approximate else each.mode for each in cases]

    def evaluate(self, cases: Sequence[InputCase]) -> list[RowResult]:
        if self._subject.runs_whole:
            return self._batch(()).evaluate([each.row for each in cases], self._modes(cases))
        outcomes: list[RowResult] = []
        for row, mode in cases:
            is_hopeless = len(outcomes) >= _UNDEFINED_CASES_TRIED and all(each.undefined for each in outcomes)
            returns = not is_hopeless and self._returns(row, mode)
            outcomes.append(self._batch(row).evaluate([()], mode)[0] if returns else _NEVER)
        return outcomes

    def _returns(self, row: Row, mode: int) -> bool:
        """The interpreter stops at undefined behaviour, where a batch would go on through all of a loop."""
        function = self._batch(row).function
        return (
            run(function, rounding=MODE_NAMES[mode], target=self._hardware, steps=STEPS).ending is Termination.RETURNS
        )

    def accepts(self, pairs: Sequence[_Run], by_langref: bool, with_flags: bool) -> list[bool]:
        ask = Batch.allows if by_langref else Batch.matches
        has_flags = with_flags and self._subject.keeps_flags
        observed = [
            (
                [None if at in seen.excused else each for at, each in enumerate(seen.bits)]
                if seen.excused
                else seen.bits,
                seen.flags if has_flags else None,
            )
            for _, seen in pairs
        ]
        cases = [case for case, _ in pairs]
        if self._subject.runs_whole:
            return ask(self._batch(()), [each.row for each in cases], observed, self._modes(cases))
        return [ask(self._batch(row), [()], [seen], mode)[0] for (row, mode), seen in zip(cases, observed, strict=True)]


class RunJudge:
    def __init__(self, subject: Subject, target: Platform) -> None:
        self.subject, self._target = subject, target
        self._record = _Oracle(subject, target, target.hardware)
        self.expected: dict[InputCase, RowResult] = {}

    def defined(self, cases: Sequence[InputCase]) -> list[InputCase]:
        """Those without undefined behaviour, which alone are run."""
        new = [each for each in cases if each not in self.expected]
        self.expected.update(zip(new, self._record.evaluate(new), strict=True))
        return [each for each in cases if not self.expected[each].undefined]

    @cached_property
    def _others(self) -> list[_Oracle]:
        """The processors that differ from this one where IEEE 754 gives a choice of flags."""
        own = self._target.hardware
        choices = [
            own._replace(tiny_before_rounding=before, fma_invalid_with_quiet_addend=invalid)
            for before in (False, True)
            for invalid in (False, True)
        ]
        return [_Oracle(self.subject, self._target, each) for each in choices if each != own]

    def faults(self, pairs: Sequence[_Run]) -> dict[_Run, Discrepancy]:
        """The runs that disagree with the record."""
        faults: dict[_Run, Discrepancy] = {}
        odd: dict[_Run, _Run] = {}
        for case, seen in dict.fromkeys(pairs):
            expected = self.expected[case]
            if seen.failure:
                faults[case, seen] = Discrepancy(Severity.BREAKS, seen.failure)
            elif not self._is_as_expected(expected, seen) and not self._is_as_expected(
                expected, relevant := self._relevant(expected, seen)
            ):
                odd[case, seen] = case, relevant
        if self.subject.is_rewritable or self.subject.implied_flags or self.subject.flushing:
            self._apply_licences(faults, odd)
        for order in permutations(range(self.subject.commuting)):
            exchanged = {
                key: (InputCase((*(case.row[at] for at in order), *case.row[len(order) :]), case.mode), seen)
                for key, (case, seen) in odd.items()
                if order == tuple(sorted(order)) or self._nans_among(case) > 1
            }
            for key in _accepted(self._record, exchanged, by_langref=False):
                del odd[key]
        unexplained = {
            key: (case, self._with_open_parts(self.expected[case], seen)) for key, (case, seen) in odd.items()
        }
        for oracle in (self._record, *(self._others if unexplained and self.subject.keeps_flags else ())):
            for key in _accepted(oracle, unexplained, by_langref=True):
                del unexplained[key]
        # Where the record leaves a choice, differing bits may be right, and only the flags wrong.
        only_flags = set(_accepted(self._record, odd, by_langref=False, with_flags=False))
        for key, (case, seen) in odd.items():
            severity = Severity.BREAKS if key in unexplained else Severity.ALLOWED
            expected = self.expected[case]
            symptom = self._symptom(expected, seen, key in only_flags) or self._symptom(expected, seen, False)
            faults[key] = Discrepancy(severity, symptom)
        return faults

    def _apply_licences(self, faults: dict[_Run, Discrepancy], odd: dict[_Run, _Run]) -> None:
        """Marks the results that a licence covers, and takes a run from `odd` if nothing else is left of it."""
        from llfp.backend.conformance.licences import Standing

        groups = defaultdict[tuple[Row, int], list[_Run]](list)
        for key in (*faults, *odd):
            groups[() if self.subject.runs_whole else key[0].row, key[0].mode].append(key)
        for (row, mode), keys in groups.items():
            rows = [case.row[len(row) :] for case, _ in keys]
            found = self._record.licences(row, mode).standings(rows, [seen.bits for _, seen in keys])
            for key, standings in zip(keys, found, strict=True):
                if standings is not None and key in odd:
                    case, seen = odd[key]
                    seen = seen._replace(excused=tuple(at for at, e in enumerate(standings) if e is not Standing.FIXED))
                    odd[key] = case, seen
                    if not (seen.excused and self._is_as_expected(self.expected[case], seen)):
                        continue
                elif standings is not None:
                    continue
                odd.pop(key, None)
                is_open = standings is None or Standing.OPEN in standings
                faults[key] = Discrepancy(
                    Severity.ALLOWED, "left open by a flag or an attribute" if is_open else "rewritten"
                )

    def _is_as_expected(self, expected: RowResult, seen: Observed) -> bool:
        if self.subject.keeps_flags and not expected.must_raise <= seen.flags <= expected.may_raise:
            return False
        return seen.bits == expected.bits or not differing(expected, seen)

    def _relevant(self, expected: RowResult, seen: Observed) -> Observed:
        """The run, with the model's own answer wherever nothing is expected of the hardware."""
        if not self.subject.adds_no_flags:
            return seen._replace(flags=seen.flags & expected.may_raise)
        if not self.subject.approximate:
            return seen
        free, [type_] = _ROUNDING_FLAGS, self.subject.results
        assert isinstance(type_, FloatType)
        f = type_.format
        wanted, given = f.from_stored(expected.bits[0]), f.from_stored(seen.bits[0])
        if "inexact" in expected.must_raise and not f.is_nan(given):
            if f.largest - LIBM_ULPS <= wanted % f.sign_bit <= f.largest:
                free |= {"overflow"}
            seen = seen._replace(bits=expected.bits) if abs(f.rank(wanted) - f.rank(given)) <= LIBM_ULPS else seen
        return _flags_as_expected(expected, seen, free)

    def _with_open_parts(self, expected: RowResult, seen: Observed) -> Observed:
        """The run, with the model's own answer wherever LangRef is silent and the model is not."""
        if self.subject.approximate and "inexact" in expected.must_raise and not self._is_nan(0, seen.bits[0]):
            return _flags_as_expected(expected, seen._replace(bits=expected.bits), self.subject.open_flags)
        if self.subject.approximate or ("invalid" in expected.must_raise and not self.subject.labels):
            return seen
        return _flags_as_expected(expected, seen, self.subject.open_flags)

    def _class(self, place: int, bits: int) -> int:
        type_ = self.subject.results[place]
        return type_.format.classify(type_.format.from_stored(bits)) if isinstance(type_, FloatType) else NORM

    def _is_nan(self, place: int, bits: int) -> bool:
        type_ = self.subject.results[place]
        return isinstance(type_, FloatType) and type_.format.is_nan(type_.format.from_stored(bits))

    def _nans_among(self, case: InputCase) -> int:
        return sum(self._is_nan(0, each) for each in case.row)

    def _symptom(self, expected: RowResult, seen: Observed, only_flags: bool) -> str:
        parts = []
        for place in () if only_flags else differing(expected, seen)[:1]:
            wanted, given = self._class(place, expected.bits[place]), self._class(place, seen.bits[place])
            if self._is_nan(place, seen.bits[place]) and self._is_nan(place, expected.bits[place]):
                parts.append("signalling NaN" if given == SNAN != wanted else "other NaN")
            elif self._is_nan(place, seen.bits[place]):
                parts.append("NaN for a number")
            elif self._is_nan(place, expected.bits[place]):
                parts.append("number for a NaN")
            else:
                parts.append("other zero" if wanted & ZERO and given & ZERO else "other value")
        if self.subject.keeps_flags:
            for verb, flags in (
                ("misses", expected.must_raise - seen.flags),
                ("raises", seen.flags - expected.may_raise),
            ):
                parts += [f"{verb} {listed(flags)}"] if flags else []
        return ", ".join(parts)


def differing(expected: RowResult, seen: Observed) -> list[int]:
    """The places of the results that are not as expected."""
    lanes = zip(expected.bits, seen.bits, expected.poison, strict=not seen.failure)
    return [
        at for at, (wanted, given, poison) in enumerate(lanes) if not (wanted == given or poison or at in seen.excused)
    ]


def listed(flags: Collection[str]) -> str:
    return " and ".join(each for each in EXCEPTION_NAMES if each in flags)


def _flags_as_expected(expected: RowResult, seen: Observed, free: frozenset[str]) -> Observed:
    return seen._replace(flags=seen.flags - free | expected.must_raise & free)


def _accepted(
    oracle: _Oracle,
    runs: dict[_Run, _Run],
    by_langref: bool,
    with_flags: bool = True,
) -> list[_Run]:
    verdicts = oracle.accepts(list(runs.values()), by_langref, with_flags) if runs else []
    return [key for key, accepted in zip(runs, verdicts, strict=True) if accepted]
