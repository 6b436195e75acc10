"""For all inputs and target choices, do source choices exist that meet every obligation?

The source's choices are guessed as terms. Where a guess fails on some input, either other choices work there and
become a further guess, or none do and the input refutes the transformation.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice
from typing import NamedTuple

from llfp.engines.exact import Model
from llfp.solver.instantiation import Contexts, Counterparts, Instantiation, Wish
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.nan_matching import Computed, tie
from llfp.solver.sampling import simple_floats
from llfp.solver.simplification import simplify
from llfp.terms.bits import all_
from llfp.terms.rewriting import substitute
from llfp.terms.term import FALSE, INPUT, SOURCE_CHOICE, UNDEF, Term, constant, variables, walk

_ROUNDS = 64
_CONSTANT_GUESSES = 10  # trying the values of a wide choice one at a time never ends
_CANDIDATES = 400
_WORTH_TYING = 6  # distinct operations, counting the lanes of a vector as one


class Conjecture(NamedTuple):
    holds: Term
    wishes: Sequence[Wish] = ()


class Refutation(NamedTuple):
    model: Model
    """Inputs and target choices, and the source's choices that come nearest."""
    fails: Term
    """A formula without source choices that any such model satisfies."""
    goal: Term
    """What no choices of the source make true."""


def _renamed(formula: Term) -> tuple[object, ...]:
    """A key that is equal for formulas that differ only in which variables they use, as a vector's lanes do."""
    terms = walk([formula])
    place = {term: number for number, term in enumerate(terms)}
    return tuple((t.op, t.sort, None if t.op == "var" else t.data, *map(place.__getitem__, t.args)) for t in terms)


class Search:
    def __init__(
        self,
        claims: Sequence[Conjecture],
        excuse: Term,
        contexts: Contexts,
        ladder: Ladder,
        results: tuple[Sequence[Computed], Sequence[Computed]] = ((), ()),
        pinned: Mapping[Term, Term] | None = None,
    ) -> None:
        """`excuse` frees the target of every claim, as undefined behaviour in the source does. `pinned` are the
        choices that have been made in both already."""
        self.results, self.pinned = results, pinned or {}
        self._is_long = len({each.number.shape for each in results[0]}) >= _WORTH_TYING
        self.claims, self.excuse, self.ladder = claims, excuse, ladder
        self.counterparts = Counterparts(contexts, [excuse, *(claim.holds for claim in claims)])
        self._proved: set[tuple[object, ...]] = set()
        self._first: Instantiation | None = None
        self._searched: list[tuple[Term, Term]] = []
        """The choices for which the first guess did not do, each with the goal that they were found from."""

    def _witness(self, claims: Sequence[Conjecture], pinned: Mapping[Term, Term], *style: bool) -> Instantiation:
        return Instantiation(self.counterparts, pinned, [wish for claim in claims for wish in claim.wishes], *style)

    def _fails(self, witness: Instantiation, holds: Term) -> Term:
        failure = ~witness.resolve(holds)
        return FALSE if failure is FALSE else failure & ~witness.resolve(self.excuse)

    def _model_of(self, formula: Term) -> Model | None:
        if formula.value is not None:
            return Model() if formula.value else None
        if self.ladder.remaining() <= 0:
            raise UndecidedError("timed out")
        if (key := _renamed(formula)) in self._proved:
            return None
        if (model := self.ladder.satisfy(formula)) is None:
            self._proved.add(key)
        return model

    def refutation(self, ties: bool = False) -> Refutation | None:
        """None if every claim is proved. `ties` starts from NaNs chosen step by step. Raises `UndecidedError`."""
        self._first = first = self._tied() if ties else self._first_guess()
        undecided = None
        thorough, groups = self.ladder.thorough, self._groups()
        # A quick pass over all comes first, so that one hard proof does not hide an easy counterexample.
        for effort in (False, True)[: 1 + thorough] if len(self.claims) > 1 else (thorough,):
            self.ladder.thorough = effort
            hard, undecided = [], None
            for group in groups:
                try:
                    if found := self._settle(group, first):
                        self.ladder.thorough = thorough
                        return found
                except UndecidedError as error:
                    hard.append(group)
                    undecided = error
            groups = hard
        if undecided:
            raise undecided
        return None

    def guesses(self) -> list[tuple[Term, Term]]:
        """Once every claim is proved: each choice of the source, with each term that it was made from, in order."""
        first = self._first or self._first_guess()
        choices = variables([self.excuse, *(each.holds for each in self.claims)], SOURCE_CHOICE)
        return [*self.pinned.items(), *((each, first.resolve(each)) for each in choices), *self._searched]

    def _first_guess(self) -> Instantiation:
        witness = self._witness(self.claims, {})
        if not self._is_long or all(simplify(self._fails(witness, claim.holds))[0] is FALSE for claim in self.claims):
            return witness
        return self._tied()

    def _tied(self) -> Instantiation:
        witness = self._witness((), {})
        tie(witness, self.counterparts, self.results, lambda formula: self._model_of(formula) is None)
        witness.grant([wish for claim in self.claims for wish in claim.wishes])
        return witness

    def _groups(self) -> list[list[Conjecture]]:
        """Claims that share no choice of the source can be met one at a time."""
        leader = list(range(len(self.claims)))

        def find(place: int) -> int:
            while leader[place] != place:
                leader[place] = place = leader[leader[place]]
            return place

        owner: dict[Term, int] = {}
        for place, claim in enumerate(self.claims):
            pending = [claim.holds] if len(self.claims) > 1 else []
            while pending:
                term = pending.pop()
                if term.depends & SOURCE_CHOICE and term in owner:
                    leader[find(owner[term])] = find(place)
                elif term.depends & SOURCE_CHOICE:
                    owner[term] = place
                    pending += term.args
        groups: dict[int, list[Conjecture]] = {}
        for place, claim in enumerate(self.claims):
            groups.setdefault(find(place), []).append(claim)
        return list(groups.values())

    def _settle(self, group: list[Conjecture], witness: Instantiation) -> Refutation | None:
        model = next(filter(None, (self._model_of(self._fails(witness, claim.holds)) for claim in group)), None)
        if model is None:
            return None
        holds = all_(claim.holds for claim in group)
        goal, fails = self.excuse | holds, self._fails(witness, holds)
        choices = variables([goal], SOURCE_CHOICE)
        self._searched += ((each, goal) for each in choices)
        pinned: dict[Term, Term] = {}
        constants = 0
        styles = [(self.counterparts.of, True, True), ({}, False, True), *([({}, True, True)] if self._is_long else ())]
        styles += [({}, True, False)] if any(each.depends & UNDEF for each in choices) else []
        spares = [self._fails(self._witness(group, *style), holds) for style in styles if 0 < len(choices) < 500]
        if any(each.sort > 1 for each in choices) and (extreme := self._on_extreme_inputs(goal, fails, model)):
            model = extreme
        for _ in range(_ROUNDS):
            guessed = {choice: witness.resolve(choice) for choice in choices}
            values = model.evaluate(guessed.values())
            current = {choice: values[term] for choice, term in guessed.items()}
            works = next((each for each in spares if not model.holds(each)), None)
            if works is not None:
                fails &= works
            elif (changes := self._repair(goal, model, current)) is None:
                model.values.update(current)
                return Refutation(model, fails, goal)
            else:
                general = {
                    c: ~guessed[c] if c.sort == 1 else _generalised(c, value, goal, model)
                    for c, value in changes.items()
                }
                constants += any(each.sort > 8 and each.value is not None for each in general.values())
                if constants > _CONSTANT_GUESSES:
                    break
                pinned |= general
                witness = self._witness(group, pinned)
                if model.holds(failure := self._fails(witness, holds)):
                    witness = Instantiation(self.counterparts, guessed | general, ())
                    failure = self._fails(witness, holds)
                fails &= failure
            if (model := self._model_of(fails)) is None:
                return None
        raise UndecidedError("the source's choices worked on every input tried, but no rule for them was found")

    def _on_extreme_inputs(self, goal: Term, fails: Term, model: Model) -> Model | None:
        """A refuting model with all float inputs zero, or infinite, where an `undef` operand matters least."""
        inputs = [each for each in model.values if each.data.format and each.depends == INPUT]
        for infinite in (False, True) if inputs else ():
            extreme = {each: (f := each.data.format).encoded(f.infinity * infinite, each.sort) for each in inputs}
            if (candidate := Model(model.values | extreme, model.tables)).holds(fails):
                with suppress(UndecidedError):
                    if not can_be_met(goal, candidate, Ladder.within(0.1, thorough=False)):
                        return candidate
        return None

    def _repair(self, goal: Term, model: Model, current: Mapping[Term, int]) -> dict[Term, int] | None:
        """A small change to the source's choices that meets the goal on this input, or None if no choices do."""
        if not current:
            return None
        if (residue := model.specialise(goal, keep=SOURCE_CHOICE)) is FALSE:
            return None
        terms = walk([residue])
        choices = [term for term in terms if term.op == "var"]
        tries = list(islice(_small_changes(choices, current, model), _CANDIDATES))
        if change := Model(dict(current)).first_change_for(terms, tries):
            return change
        if (found := self.ladder.satisfy(residue)) is None:
            return None
        changes = {c: found.values.get(c, 0) for c in choices if found.values.get(c, 0) != current[c]}
        for choice in list(changes):
            fewer = {c: value for c, value in changes.items() if c is not choice}
            if Model({**current, **fewer}).holds(residue):
                changes = fewer
        return changes


def can_be_met(goal: Term, model: Model, ladder: Ladder) -> bool:
    """Whether some choices of the source meet the goal, on the model's inputs and choices of the target."""
    return ladder.satisfy(model.specialise(goal, keep=SOURCE_CHOICE)) is not None


def _small_changes(choices: Sequence[Term], current: Mapping[Term, int], model: Model) -> Iterator[dict[Term, int]]:
    def others(choice: Term) -> list[int]:
        f, width = choice.data.format, choice.sort
        if width == 1:
            return [1 - current[choice]]
        plain = [f.encoded(e, width) for e in (0, f.sign_bit, *simple_floats(f))] if f else [0, 1, (1 << width) - 1]
        return list(dict.fromkeys([*plain[:2], *(v for each, v in model.values.items() if each.sort == width), *plain]))

    for choice in reversed(choices):
        yield from ({choice: value} for value in others(choice))
    for a, b in combinations(reversed(choices), 2):
        yield from ({a: x, b: y} for x in others(a)[:4] for y in others(b)[:4])


def _generalised(choice: Term, value: int, goal: Term, model: Model) -> Term:
    """A term that has the value here: a plain constant if it is one, else an input or some value of the target."""
    f = choice.data.format
    if value not in ([f.encoded(each, choice.sort) for each in simple_floats(f)[:4]] if f else (0,)):
        candidates = [t for t in walk([goal]) if t.sort == choice.sort and t.depends and not t.depends & SOURCE_CHOICE]
        values = model.evaluate(candidates)
        for term in reversed(candidates):
            if values[term] == value:
                return term
    return constant(choice.sort, value)


def pin(claims: Sequence[Conjecture], excuse: Term, pinned: Mapping[Term, Term]) -> tuple[list[Conjecture], Term]:
    """The claims and the excuse with some of the source's choices made for good."""

    def fixed(term: Term) -> Term:
        return substitute(term, pinned, SOURCE_CHOICE)

    wishes = ([wish._replace(term=fixed(wish.term)) for wish in claim.wishes] for claim in claims)
    return list(map(Conjecture, (fixed(claim.holds) for claim in claims), wishes)), fixed(excuse)
