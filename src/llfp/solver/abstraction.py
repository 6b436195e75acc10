"""Hard operations as unknown values that obey the lemmas. A formula with no such model has no real one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import combinations, product

from llfp.engines.circuits import ARITHMETIC, circuit, lower
from llfp.engines.exact import Model, meaning_of
from llfp.solver.lemmas import FACTS, Lemmas, agrees_with_scaling, canonical_form, congruence, formulas
from llfp.solver.monotony import Landmarks, range_lemma
from llfp.terms import floats
from llfp.terms.bits import all_, eq, has_class, implies, resize
from llfp.terms.term import Symbol, Term, constant, variable, walk

_PAIRWISE_LIMIT = 6  # above this many operations of one kind, only the pairs that a model breaks get their lemma
SHIFTING = ("scale", "convert", "from_int", "to_int", "fround", "exponent")


def is_hard(term: Term) -> bool:
    return term.op in ARITHMETIC or term.op == "library"


def grouped(terms: Iterable[Term], key: Callable[[Term], Hashable]) -> list[list[Term]]:
    groups = defaultdict(list)
    for term in terms:
        groups[key(term)].append(term)
    return list(groups.values())


def _few_pairs(kinds: list[list[Term]]) -> list[tuple[Term, Term]]:
    return [pair for each in kinds if len(each) <= _PAIRWISE_LIMIT for pair in combinations(each, 2)]


def shortcuts(terms: list[Term]) -> Lemmas:
    """That two circuits agree on equal operands, which a solver is slow to see for itself."""
    shifting = (term for term in terms if term.op in SHIFTING)
    kinds = grouped(shifting, lambda term: (term.op, term.sort, *(arg.sort for arg in term.args if arg.classes)))

    def same(a: Term, b: Term) -> Term:
        return eq(a, b) if a.classes else eq(*(resize(each, max(a.sort, b.sort), signed=True) for each in (a, b)))

    for a, b in _few_pairs(kinds):
        yield "equal operands", all_(map(same, a.args, b.args)), eq(a, b)


class Abstraction:
    """One formula, with each hard operation's bits as a variable. Lemmas and circuits are added as models ask."""

    def __init__(self, formula: Term) -> None:
        self.formula = formula
        terms = walk([formula])
        self.operations = [term for term in terms if is_hard(term)]
        self.exact: set[Term] = set()
        self._landmarks = Landmarks(terms)
        self._lowered: dict[Term, Term] = {
            term: variable(term.sort.width, Symbol(f"operation {place}")) for place, term in enumerate(self.operations)
        }
        self._lemmas = [fact for term in self.operations for fact in self._facts(term)]
        kinds = grouped(self.operations, lambda term: (term.op, term.sort, term.data))
        self._crowded = [each for each in kinds if len(each) > _PAIRWISE_LIMIT]
        self._lemmas += [self._congruence(a, b) for a, b in _few_pairs(kinds)]
        self._lemmas += formulas(shortcuts(terms))
        scalings = [term for term in terms if term.op == "scale" and term.args[2].value is not None]
        if len(scalings) * len(self.operations) <= _PAIRWISE_LIMIT**2:
            for term, scaling in product(self.operations, scalings):
                if term.sort is scaling.sort and term.op != "library" and term is not scaling.args[1]:
                    self._lemmas += formulas(agrees_with_scaling(self._unknown(term), term, scaling))

    def _unknown(self, term: Term) -> Term:
        """The operation's result as a float of which nothing is known, not even its class."""
        return floats.from_bits(term.sort, self._lowered[term])

    def _facts(self, term: Term) -> list[Term]:
        result = self._unknown(term)
        known = [has_class(result, term.classes)]
        return known if term.op == "library" else [*known, *formulas(FACTS[term.op](result, *term.args))]

    def _key(self, term: Term) -> tuple[Term, ...]:
        return tuple(map(floats.to_bits, term.args)) if term.op == "library" else canonical_form(term.op, *term.args)[1]

    def _congruence(self, a: Term, b: Term) -> Term:
        x, y = self._unknown(a), self._unknown(b)
        if a.op == "library":
            return implies(all_(map(eq, self._key(a), self._key(b))), eq(x, y))
        return all_(formulas(congruence(a, b, x, y)))

    def query(self) -> Term:
        """The formula and what is known, as bit-vectors."""
        parts = lower([self.formula, *self._lemmas], self._lowered)
        for term in (each for each in self.operations if each in self.exact):
            computed = floats.from_bits(term.sort, circuit(term, lower(term.args, self._lowered)))
            parts += lower([eq(self._unknown(term), computed)], self._lowered)
        return all_(parts)

    def _values(self, model: Model, terms: list[Term]) -> list[int]:
        """What the model takes the terms to be, with its own results for the hard operations."""
        lowered = lower(terms, self._lowered)
        values = model.evaluate(lowered)
        return [constant(term.sort, values[each]).value or 0 for term, each in zip(terms, lowered, strict=True)]

    def mistaken(self, model: Model) -> dict[Term, list[int]]:
        """The operations whose result the model has wrong, each with its operands there."""
        terms = list(dict.fromkeys(each for term in self.operations for each in (term, *term.args)))
        value = dict(zip(terms, self._values(model, terms), strict=True))
        operands = {term: [value[arg] for arg in term.args] for term in self.operations}
        return {term: given for term, given in operands.items() if meaning_of(term)(*given) != value[term]}

    def refine(self, model: Model) -> bool:
        """Add cheap lemmas that rule the model out, if there are any."""
        candidates = []
        for kind in self._crowded:
            keys = [self._key(term) for term in kind]
            values = iter(self._values(model, [part for key in keys for part in key]))
            first: dict[tuple[int, ...], Term] = {}
            for term, key in zip(kind, keys, strict=True):
                if (earlier := first.setdefault(tuple(next(values) for _ in key), term)) is not term:
                    candidates.append(self._congruence(earlier, term))
        for term, operands in self.mistaken(model).items():
            if term.op not in ("frem", "library"):
                candidates += formulas(range_lemma(term, self._unknown(term), operands, self._landmarks))
        broken = [lemma for lemma, holds in zip(candidates, self._values(model, candidates), strict=True) if not holds]
        self._lemmas += broken
        return bool(broken)
