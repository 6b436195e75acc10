"""Finding the terms of the target that a term of the source may equal. Nothing here is trusted."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress
from operator import eq

from llfp.solver.sampling import Sampler, Samples
from llfp.terms.term import Sort, Term, walk

_ROWS = 24
_WINDOW, _CANDIDATES = 80, 3


def _surroundings(term: Term) -> set[Term]:
    """The terms a few steps below."""
    found, level = {term}, {term}
    for _ in range(4):
        found |= (level := {arg for each in level for arg in each.args if arg.value is None})
    return found


class Lookalikes:
    def __init__(self, values: Iterable[Term]) -> None:
        """The target's values, in the order in which it makes them."""
        values = dict.fromkeys(values)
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

    def has(self, term: Term) -> bool:
        return term.value is not None or term in self._place or (term.sort == 1 and ~term in self._place)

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

    def of(self, term: Term, where: Term) -> list[Term]:
        """The likeliest equals: those that agree on every sample that meets the condition, and on most others."""
        ours, counted, near = self._column(term), self._column(where), _surroundings(term)
        ranked = {}
        for each in self._nearby(term.sort):
            agrees = list(map(eq, ours, self._column(each)))
            if sum(agrees) >= _ROWS // (2 if term.sort == 1 else 4) and all(compress(agrees, counted)):
                other = _surroundings(each)
                ranked[each] = sum(agrees) + 8 * len(near & other) / len(near | other) - (each in self._ours)
        return sorted(ranked, key=lambda each: -ranked[each])[:_CANDIDATES]
