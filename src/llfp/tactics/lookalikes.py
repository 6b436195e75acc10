"""The guide of a stepwise proof: which of the target's terms one of the source may equal, and which choice to copy."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import compress
from operator import eq

from llfp.kernel.stepwise import Situation
from llfp.semantics.behaviour import Behaviour
from llfp.solver.abstraction import is_hard
from llfp.solver.sampling import Sampler, Samples
from llfp.terms import floats
from llfp.terms.bits import conjuncts
from llfp.terms.term import FALSE, Sort, Term, walk

_ROWS, _PATIENCE = 24, 64
_WINDOW, _CANDIDATES = 80, 3


def _surroundings(term: Term) -> set[Term]:
    """The terms a few steps below."""
    found, level = {term}, {term}
    for _ in range(4):
        found |= (level := {arg for each in level for arg in each.args if arg.value is None})
    return found


def _key(situation: Situation) -> object:
    """Which NaN is passed on does not depend on signs."""
    role, context, width, *_ = situation
    is_unsigned = role.startswith("nan-") and role != "nan-sign"
    return role, width, *(floats.abs_(each) if is_unsigned and each.classes else each for each in context)


def _is_folded(fused: Term) -> bool:
    """Whether LLVM makes a plain sum or product of this `fmuladd`."""
    return fused.value is None and (fused.op != "fma" or all(each.value is not None for each in fused.args[1:3]))


class Lookalikes:
    def __init__(self, target: Behaviour, choices: Mapping[Term, Situation]) -> None:
        values = dict.fromkeys(term for step in target.trace.steps for lane in step.lanes for term in lane.terms())
        self._choices: dict[object, list[tuple[Term, Situation]]] = defaultdict(list)
        for choice, situation in choices.items():
            self._choices[_key(situation)].append((choice, situation))
        self._copied: set[Term] = set()
        self._misses = 0
        self._terms = walk(values)
        self._place = {term: place for place, term in enumerate(self._terms)}
        self._by_sort: dict[Sort, list[Term]] = defaultdict(list)
        for term in filter(values.__contains__, self._terms):
            self._by_sort[term.sort].append(term)
        self._latest = 0
        self._ours: set[Term] = set()
        self.common: set[Term] = set()
        """The terms that both sides have so far."""
        self._samples: Samples | None = None

    def choice(self, situation: Situation) -> Term | None:
        alike = [each for each in self._choices[_key(situation)] if each[1].stage <= situation.stage]
        if situation.role != "nan-sign":  # from other payloads, the same choice makes another NaN
            ours = situation.payloads
            alike = [each for each in alike if ours <= each[1].payloads or each[1].payloads <= ours]
            alike = [each for each in alike if each[1].is_call == situation.is_call or not ours]
        if not alike:
            return FALSE if situation.role == "fuse" and _is_folded(situation.context[0]) else None
        here, known = situation.path, set(conjuncts(situation.path))
        choice, _ = min(
            alike,
            key=lambda e: (not known.issuperset(conjuncts(e[1].path)), e[0] in self._copied, e[1].path is not here),
        )
        self._copied.add(choice)
        return choice

    def has(self, term: Term) -> bool:
        is_common = term.value is not None or term in self._place or (term.sort == 1 and ~term in self._place)
        if is_common and term.classes and term.args:
            self._misses = 0  # a float that both sides compute
        return is_common

    def equal(self, term: Term, where: Term, is_proved: Callable[[Term], bool]) -> None:
        self._misses += 1
        if self._misses > _PATIENCE and self._misses.bit_count() > 2:
            return  # the sides seem to have parted for good, so look less and less often
        if (equal := next(filter(is_proved, self._candidates(term, where)), None)) is not None:
            self._misses = 0
            self.note([equal])

    def note(self, ours: Iterable[Term]) -> None:
        pending, latest = list(ours), 0
        while pending:
            if (term := pending.pop()) not in self._ours:
                self._ours.add(term)
                pending += term.args
                if term in self._place:
                    self.common.add(term)
                    latest = max(latest, self._place[term] * bool(term.args))
        self._latest = latest or self._latest

    def _column(self, term: Term) -> Sequence[int]:
        self._samples = self._samples or Samples(Sampler(self._terms), _ROWS)
        return self._samples.column(term)

    def _nearby(self, sort: Sort) -> list[Term]:
        """The target's values of a sort, around the place that the source seems to have come to."""
        values = self._by_sort[sort]
        middle = bisect_left(values, self._latest, key=self._place.__getitem__)
        window = values[max(0, middle - _WINDOW) : middle + _WINDOW]
        return list(dict.fromkeys([*window, *(~each for each in window if sort == 1)]))

    def _candidates(self, term: Term, where: Term) -> list[Term]:
        """The likeliest equals: those that agree on every sample that meets the condition, and on most others."""
        ours, counted, near = self._column(term), self._column(where), _surroundings(term)
        ranked = {}
        for each in self._nearby(term.sort):
            agrees = list(map(eq, ours, self._column(each)))
            if sum(agrees) >= _ROWS // (2 if term.sort == 1 else 4) and all(compress(agrees, counted)):
                other = _surroundings(each)
                ranked[each] = sum(agrees) + 8 * len(near & other) / len(near | other) - (each in self._ours)
        return sorted(ranked, key=lambda each: -ranked[each])[:_CANDIDATES]


class PlainLookalikes(Lookalikes):
    """For a source under rewrite flags. Its sums and products are left to the algebra, since few are exactly equal."""

    def equal(self, term: Term, where: Term, is_proved: Callable[[Term], bool]) -> None:
        if not any(is_hard(each) and each not in self.common for each in _surroundings(term)):
            super().equal(term, where, is_proved)
