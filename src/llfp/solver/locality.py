"""Proving a small step of a large formula from its neighbourhood alone.

What the two sides compute alike, further down, becomes a variable. That only adds models, so a formula with none
proves the step, and one with a model says nothing.
"""

from collections import defaultdict
from collections.abc import Container, Iterable
from contextlib import suppress

from llfp import clock
from llfp.solver.abstraction import SHIFTING, is_hard
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.simplification import parts_of
from llfp.terms import floats
from llfp.terms.bits import all_, has_class
from llfp.terms.rewriting import rebuild
from llfp.terms.term import FALSE, Symbol, Term, variable

_SIZE_LIMIT = 600
_FACT_DEPTH, _FACT_LIMIT = 7, 24
_TRIES = ((0, False), (3, True), (7, True), (10, False))
"""How far to look into common terms, and whether to use facts."""
_FREE = frozenset({"not", "and", "or", "fneg", "fabs", "extract", "concat"})
_COSTLY = 8
"""What looking into an operation counts for. Most count for 1."""
_LEAST_SECONDS, _SECONDS = 0.08, 0.5


def _is_costly(term: Term) -> bool:
    is_product = term.op in ("mul", "udiv", "urem", "sdiv", "srem") and term.args[1].value is None
    return is_product or is_hard(term) or term.op in SHIFTING or term.op == "apply"


def generalised(roots: Iterable[Term], opened: Container[Term]) -> Term:
    """The conjunction of the roots, with a variable for each operation that is not among those opened."""
    done: dict[Term, Term] = {}
    known, pending = [], list(roots := list(roots))
    while pending:
        term = pending[-1]
        if term in opened and (missing := [arg for arg in term.args if arg not in done]):
            pending += missing
            continue
        if pending.pop() in done:
            continue
        if term in opened or term.value is not None:
            done[term] = rebuild(term, [done[arg] for arg in term.args])
        elif term.classes:
            symbol = Symbol(f"cut {len(done)}", format=term.sort)
            done[term] = floats.from_bits(term.sort, variable(term.sort.width, symbol))
            known.append(has_class(done[term], term.classes))
        else:
            role = term.data.role if term.op in ("var", "apply") and term.data.role in ("byte", "rare") else ""
            done[term] = variable(term.sort, Symbol(f"cut {len(done)}", role=role))
    return all_([*known, *map(done.__getitem__, roots)])


class LocalProver:
    def __init__(self, common: Container[Term], ladder: Ladder) -> None:
        self._common, self._ladder = common, ladder
        self._facts: dict[Term, int] = {}
        self._about: dict[Term, list[Term]] = defaultdict(list)
        self._unfiled: list[Term] = []
        self._near: dict[Term, set[Term]] = {}

    def learn(self, fact: Term) -> None:
        if fact not in self._facts:
            self._facts[fact] = len(self._facts)
            self._unfiled.append(fact)

    def _opened(self, root: Term, depth: int, all_common: bool = False) -> set[Term]:
        """The operations to look into: those of one side only, and the cheap common ones down to a depth."""
        left: dict[Term, int] = {}
        pending = [(root, depth)]
        while pending and len(left) < _SIZE_LIMIT:
            term, depth = pending.pop()
            if all_common or term in self._common:
                depth -= _COSTLY if _is_costly(term) else term.op not in _FREE
                if depth < 0:
                    continue
            if term.args and left.get(term, -1) < depth:
                left[term] = depth
                pending += ((arg, depth) for arg in term.args)
        return set(left)

    def _near_fact(self, fact: Term) -> set[Term]:
        if fact not in self._near:
            self._near[fact] = self._opened(fact, _FACT_DEPTH, all_common=True)
        return self._near[fact]

    def _relevant(self, opened: set[Term], given: list[Term]) -> list[Term]:
        """The facts that mention most of what the goal does."""
        for fact in self._unfiled:
            for term in _mentioned(self._near_fact(fact)):
                self._about[term].append(fact)
        self._unfiled.clear()
        mentioned, weights = _mentioned(opened), dict[Term, float]()
        for term in mentioned:
            for fact in (facts := self._about.get(term, [])):
                weights[fact] = weights.get(fact, 0) + 1 / len(facts)
        best = sorted(weights, key=lambda fact: (-weights[fact], self._facts[fact]))[:_FACT_LIMIT]
        return best + [each for each in given if not mentioned.isdisjoint(_mentioned(self._near_fact(each)) | {each})]

    def rules_out(self, goal: Term, where: Term) -> bool:
        """Whether the goal is proved false wherever the condition and the facts hold."""
        if goal is FALSE or (goal & where) is FALSE:
            return True
        given, lemmas = parts_of(where), self._ladder.lemmas
        for depth, with_facts in _TRIES:
            clock.check()
            opened = self._opened(goal, depth)
            facts = self._relevant(opened, given) if with_facts else []
            formula = generalised([goal, *given, *facts], opened.union(*map(self._near_fact, facts)))
            if formula not in lemmas:
                started, allowed = clock.now(), min(_SECONDS, max(_LEAST_SECONDS, self._ladder.remaining() / 25))
                lemmas[formula] = self._has_no_model(formula, started + allowed)
                if not lemmas[formula] and clock.now() - started >= allowed:
                    return False  # a deeper look would take longer still
            if lemmas[formula]:
                return True
        return False

    def _has_no_model(self, formula: Term, deadline: float) -> bool:
        brief = Ladder(min(self._ladder.deadline, deadline), self._ladder.dump, thorough=False)
        with suppress(UndecidedError):
            if brief.satisfy(formula) is None:
                self._ladder.used(brief.method)
                return True
        return False


def _mentioned(opened: set[Term]) -> set[Term]:
    return {arg for term in opened for arg in term.args if arg.value is None}
