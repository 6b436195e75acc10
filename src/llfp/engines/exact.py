"""The exact engine: terms evaluated on Python integers, many inputs at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress

from llfp.terms.bits import all_, equals, first_of
from llfp.terms.operations import Meaning, meaning
from llfp.terms.rewriting import rebuild
from llfp.terms.term import Symbol, Term, constant, walk


@dataclass
class Model:
    """Values for variables and uninterpreted functions. Whatever is not listed is 0."""

    values: dict[Term, int] = field(default_factory=dict)
    tables: dict[tuple[Symbol, tuple[int, ...]], int] = field(default_factory=dict)

    def evaluate(self, roots: Iterable[Term]) -> dict[Term, int]:
        """The value of every subterm."""
        columns = evaluate_columns(walk(roots), 1, lambda term: [self.values.get(term, 0)], self._call)
        return {term: int(column[0]) for term, column in columns.items()}

    def value(self, term: Term) -> int:
        return self.evaluate([term])[term]

    def _call(self, term: Term, row: int, args: tuple[int, ...]) -> int:
        return self.tables.get((term.data, args), 0)

    def first_change_for(self, terms: Sequence[Term], changes: Sequence[dict[Term, int]]) -> dict[Term, int] | None:
        """The first of the changes to `values` under which the last of the terms holds. Operands are listed first."""

        def column(term: Term) -> list[int]:
            return [change.get(term, self.values.get(term, 0)) for change in changes]

        return next(compress(changes, evaluate_columns(terms, len(changes), column, self._call)[terms[-1]]), None)

    def lookup(self, symbol: Symbol, width: int, args: Sequence[Term]) -> Term:
        """A function's table as a term, on arguments that need not be constant."""
        known = tuple(arg.value for arg in args if arg.value is not None)
        if len(known) == len(args):
            return constant(width, self.tables.get((symbol, known), 0))
        rows = [(given, value) for (each, given), value in self.tables.items() if each == symbol]
        cases = [(all_(map(equals, args, given)), constant(width, value)) for given, value in rows]
        return first_of(*cases, otherwise=constant(width, 0))

    def holds(self, formula: Term) -> bool:
        return bool(self.value(formula))

    def specialise(self, root: Term, keep: int) -> Term:
        """The term with the model's values put in, except for variables of the kinds in `keep`."""
        done: dict[Term, Term] = {}
        for term in walk([root]):
            args = [done[arg] for arg in term.args]
            if term.op == "var" and not term.depends & keep:
                done[term] = constant(term.sort, self.values.get(term, 0))
            elif term.op == "apply":
                done[term] = self.lookup(term.data, term.sort, args)
            else:
                done[term] = rebuild(term, args)
        return done[root]


def meaning_of(term: Term) -> Meaning:
    return meaning(term.op, term.sort, [arg.sort for arg in term.args], term.data)


def evaluate_columns(
    terms: Sequence[Term],
    rows: int,
    variable: Callable[[Term], Sequence[int]],
    function: Callable[[Term, int, tuple[int, ...]], int] = lambda *_: 0,
    known: dict[Term, Sequence[int]] | None = None,
) -> Mapping[Term, Sequence[int]]:
    """Each term's value in each row. `terms` lists operands first; `function` gives an uninterpreted one in a row.

    The columns are added to `known`, if it is given, which may hold those of operands."""
    columns = {} if known is None else known
    for term in terms:
        if term.value is not None:
            columns[term] = [term.value] * rows
        elif term.op == "var":
            columns[term] = variable(term)
        elif term.op == "apply":
            calls = zip(*[columns[arg] for arg in term.args], strict=True)
            columns[term] = [function(term, row, args) for row, args in enumerate(calls)]
        else:
            columns[term] = list(map(meaning_of(term), *[columns[arg] for arg in term.args]))
    return columns
