"""Finding the terms of the target that a term of the source may equal. Nothing here is trusted."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from llfp.check.prover.sampling import Sampler, Samples
from llfp.terms.term import Sort, Term, walk

_ROWS = 24
_CANDIDATES = 3


def _surroundings(term: Term) -> set[Term]:
    """The terms a few steps below."""
    found, level = {term}, {term}
    for _ in range(4):
        found |= (level := {arg for each in level for arg in each.args if arg.value is None})
    return found


class Lookalikes:
    def __init__(self, values: Iterable[tuple[Term, Term]]) -> None:
        """Each of the target's values comes with the condition on which it is computed."""
        self._reach = dict(values)
        self._terms = walk(self._reach)
        self._theirs = set(self._terms)
        self._ours: set[Term] = set()
        self.common: set[Term] = set()
        """The terms that both sides have so far."""
        self._samples: Samples | None = None
        self._with_value: dict[Sort, dict[tuple[int, int], list[Term]]] = {}

    def has(self, term: Term) -> bool:
        return term.value is not None or term in self._theirs or (term.sort == 1 and ~term in self._theirs)

    def note(self, ours: Iterable[Term]) -> None:
        pending = list(ours)
        while pending:
            if (term := pending.pop()) not in self._ours:
                self._ours.add(term)
                pending += term.args
                if term in self._theirs:
                    self.common.add(term)

    def _column(self, term: Term) -> Sequence[int]:
        self._samples = self._samples or Samples(Sampler(self._terms), _ROWS)
        return self._samples.column(term)

    def _index(self, sort: Sort) -> dict[tuple[int, int], list[Term]]:
        if sort not in self._with_value:
            index = self._with_value[sort] = defaultdict[tuple[int, int], list[Term]](list)
            terms = [term for term in self._reach if term.sort == sort]
            for term in dict.fromkeys([*terms, *(~term for term in terms if sort == 1)]):
                for cell in enumerate(self._column(term)):
                    index[cell].append(term)
        return self._with_value[sort]

    def of(self, term: Term, where: Term) -> list[Term]:
        """The likeliest equals: those that agree on every sample that meets the condition, and on most others."""
        ours, index = self._column(term), self._index(term.sort)
        counted = [row for row, holds in enumerate(self._column(where)) if holds]
        votes = Counter(each for cell in enumerate(ours) for each in index.get(cell, ()))
        near, least = _surroundings(term), _ROWS // (2 if term.sort == 1 else 4)
        ranked = {
            each: count + 8 * len(near & (other := _surroundings(each))) / len(near | other) - (each in self._ours)
            for each, count in votes.items()
            if count >= least and all(self._column(each)[row] == ours[row] for row in counted)
        }
        return sorted(ranked, key=lambda each: -ranked[each])[:_CANDIDATES]
