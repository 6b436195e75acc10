"""Finding a model of a formula, by the cheapest means that settles it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf

from llfp import clock
from llfp.engines.exact import Model, evaluate_columns
from llfp.engines.smt import solve
from llfp.solver.abstraction import Abstraction, is_hard
from llfp.solver.regrouping import regrouped
from llfp.solver.sampling import Sampler
from llfp.solver.simplification import parts_of, simplify
from llfp.solver.splitting import on_compared_nans, on_disjunction, on_equation, on_selected_operand
from llfp.solver.theorems import instances
from llfp.terms.bits import all_
from llfp.terms.term import Term, variables, walk

METHODS = ("normalisation", "class analysis", "sampling", "abstraction", "smt", "theorem", "sweep")
_LEMMA_ROUNDS = 24
_MUCH_ARITHMETIC = 12
_SWEEP_BITS = 34


class UndecidedError(Exception):
    """No means within reach settled the formula."""


@dataclass
class Ladder:
    """The budget of one check, and a record of what it has needed."""

    deadline: float
    dump: Callable[[str], None] | None = None
    thorough: bool = True
    """Whether to go on to exact circuits and sweeps."""
    method: str = METHODS[0]
    samples: int = 0
    lemmas: dict[Term, bool] = field(default_factory=dict)
    """The small formulas that have been tried, and whether each is proved to have no model."""

    @staticmethod
    def within(seconds: float, thorough: bool = True) -> "Ladder":
        return Ladder(clock.now() + seconds, thorough=thorough)

    def part(self, share: float) -> "Ladder":
        """One with a share of the time that is left."""
        return Ladder(clock.now() + share * self.remaining(), self.dump, self.thorough, lemmas=self.lemmas)

    def used(self, method: str) -> None:
        self.method = max(self.method, method, key=METHODS.index)

    def remaining(self) -> float:
        return self.deadline - clock.now()

    def satisfy(self, formula: Term, splits: int = 3, regroups: int = 2) -> Model | None:
        """A model, or None if there is none. Raises `UndecidedError`."""
        if formula.value is not None:
            return Model() if formula.value else None
        if self.remaining() <= 0:
            raise UndecidedError("timed out")
        self.used("class analysis")
        formula, fixed = simplify(formula)
        try:
            model = self._climb(formula, splits, regroups) if formula.value is None else self.satisfy(formula)
        except TimeoutError:
            raise UndecidedError("timed out") from None
        if model is not None:
            model.values.update(fixed)
        return model

    def _solve(self, abstraction: Abstraction, seconds: float) -> Model | None:
        self.used("abstraction" if abstraction.operations and not abstraction.exact else "smt")
        return solve(abstraction.query(), min(self.deadline, clock.now() + seconds), self.dump)

    def _sample(self, sampler: Sampler, rows: int, seconds: float = 0) -> Model | None:
        """Test at least so many inputs, and go on for so long."""
        until = min(self.deadline, clock.now() + seconds)
        while True:
            self.samples += rows
            if (model := sampler.search(rows)) or clock.now() >= until:
                self.used("sampling")
                return model

    def _climb(self, formula: Term, splits: int, regroups: int) -> Model | None:
        if splits and (cases := on_equation(formula)):
            return self._any_of(cases, splits - 1, regroups)
        sampler = Sampler(walk([formula]))
        if any(map(is_hard, sampler.terms)) and (found := self._sample(sampler, 12)):
            return found
        if self._is_settled_without_arithmetic(formula, sampler.terms):
            return None
        if regroups and (simpler := regrouped(formula, sampler.terms)) is not formula:
            return self.satisfy(simpler, splits, regroups - 1)
        abstraction = Abstraction(formula)
        cases = (on_selected_operand(formula) or on_compared_nans(formula)) if splits else []
        with suppress(TimeoutError, UndecidedError):
            return self._with_lemmas(abstraction, sampler, 0.03 if cases else 0.2 if self.thorough else 1)
        if cases:
            return self._any_of(cases, splits - 1, regroups)
        if found := self._sample(sampler, 200, 0.02):
            return found
        if not self.thorough:
            raise UndecidedError("no quick proof was found")
        with suppress(TimeoutError, UndecidedError):
            return self._with_theorems(formula, instances(sampler.terms))
        if splits and (cases := on_disjunction(formula)):
            return self._any_of(cases, splits - 1, regroups)
        return self._exhaust(abstraction, sampler)

    def _is_settled_without_arithmetic(self, formula: Term, terms: list[Term]) -> bool:
        """A question about addresses often comes with all that the source's flags promise of its floats."""
        if sum(map(is_hard, terms)) < _MUCH_ARITHMETIC:
            return False
        computed: set[Term] = set()
        for term in terms:
            if is_hard(term) or not computed.isdisjoint(term.args):
                computed.add(term)
        rest = all_(each for each in parts_of(formula) if each not in computed)
        if rest.value is not None or Sampler(walk([rest])).search(8):
            return False
        with suppress(TimeoutError):
            return self._solve(Abstraction(rest), 0.5) is None
        return False

    def _with_lemmas(self, abstraction: Abstraction, sampler: Sampler | None, seconds: float) -> Model | None:
        until = clock.now() + seconds
        for round_ in range(_LEMMA_ROUNDS):
            model = self._solve(abstraction, until - clock.now())
            if model is None or model.holds(abstraction.formula):
                return model
            if sampler and not round_ and (found := self._sample(sampler, 100)):
                return found
            if not abstraction.refine(model):
                break
        raise UndecidedError("no quick proof was found")

    def _with_theorems(self, formula: Term, theorems: list[Term]) -> Model | None:
        """The abstraction again, with instances of theorems and more time."""
        formula, fixed = simplify(all_([formula, *theorems]))
        model = self._with_lemmas(Abstraction(formula), None, min(2, self.remaining() / 4))
        self.used("theorem" if theorems else self.method)
        return model and Model(model.values | fixed, model.tables)

    def _any_of(self, cases: list[Term], splits: int, regroups: int) -> Model | None:
        undecided = None
        for case in cases:
            try:
                if model := self.satisfy(case, splits, regroups):
                    return model
            except UndecidedError as error:
                undecided = error
        if undecided:
            raise undecided
        return None

    def _exhaust(self, abstraction: Abstraction, sampler: Sampler) -> Model | None:
        from llfp.engines import native  # it is slow to import

        formula = abstraction.formula
        width = sum(each.sort for each in variables([formula]))
        sweep_seconds = native.sweep_seconds(formula) if width <= _SWEEP_BITS else inf
        if sweep_seconds == inf and width <= 16 and not any(each.op == "apply" for each in walk([formula])):
            self.used("sweep")
            return _enumerate(formula)
        if sweep_seconds < self.remaining():
            with suppress(TimeoutError, UndecidedError):
                if sweep_seconds > 0.2:
                    return self._with_circuits(abstraction, sampler, sweep_seconds / 2)
            self.used("sweep")
            return native.sweep(formula, self.deadline)
        return self._with_circuits(abstraction, sampler, self.remaining())

    def _with_circuits(self, abstraction: Abstraction, sampler: Sampler, seconds: float) -> Model | None:
        """Give circuits to the operations that models get wrong, sums first, with more testing between the tries."""
        until, patience = clock.now() + seconds, 0.25
        while (left := until - clock.now()) > 0:
            try:
                model = self._solve(abstraction, min(left, patience))
            except TimeoutError:
                if found := self._sample(sampler, 500, min(patience, seconds / 8)):
                    return found
                patience = seconds
                continue
            if model is None or model.holds(abstraction.formula):
                return model
            wrong = [each for each in abstraction.mistaken(model) if each.op != "library"]
            if not wrong:
                if found := self._sample(sampler, 200, min(left, 0.05)):
                    return found
                raise UndecidedError("it depends on the values of a library function")
            abstraction.exact.update([each for each in wrong if each.op == "fadd"] or wrong)
        raise TimeoutError


def _enumerate(formula: Term) -> Model | None:
    """Try every value of a few variables on the exact engine."""
    terms, columns, rows = walk([formula]), {}, 1
    for each in variables([formula]):
        columns[each], rows = (rows, 1 << each.sort), rows << each.sort

    def column(term: Term) -> list[int]:
        return [row // columns[term][0] % columns[term][1] for row in range(rows)]

    values = evaluate_columns(terms, rows, column)
    row = next((row for row, holds in enumerate(values[formula]) if holds), None)
    return None if row is None else Model({each: values[each][row] for each in columns})
