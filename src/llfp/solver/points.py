"""Values of the unknowns that have answered one query. Most later queries that can be met are met by one of them."""

from collections.abc import Sequence
from math import prod

from llfp.solver.polynomials import AT_LEAST, CHOICE, FLOOR, PRODUCT, Atom, Linear, Polynomial
from llfp.terms.term import TRUE, Term


class Point:
    """It only ever shows that a proof is not worth seeking. An unknown that it lacks is as near to zero as may be."""

    def __init__(self, values: dict[Atom, int], flags: dict[Term, bool]) -> None:
        self._atoms, self._truths = values, flags
        self._linears: dict[Linear, int] = {}
        products = [each for each in values if each.kind == PRODUCT]
        self.is_exact = all(values[each] == prod(map(self._value, each.operands)) for each in products)
        """Whether each product has its true value, which the solver's lemmas do not enforce."""

    def _value(self, p: Polynomial) -> int:
        if (found := self._linears.get(p.linear)) is None:
            found = self._linears[p.linear] = sum(self._atom(atom) * times for atom, times in p.linear.items)
        return found + p.constant

    def _atom(self, atom: Atom) -> int:
        if (found := self._atoms.get(atom)) is None:
            if atom.kind == FLOOR:
                found = self._value(atom.operands[0]) // atom.divisor
            elif atom.kind == CHOICE:
                found = self._value(atom.operands[not self._is_true(atom.condition)])
            else:
                found = prod(map(self._value, atom.operands)) if atom.operands else min(max(atom.low, 0), atom.high)
            self._atoms[atom] = found
        return found

    def _is_true(self, term: Term) -> bool:
        if (found := self._truths.get(term)) is None:
            parts = map(self._is_true, term.args)
            if term.op == AT_LEAST:
                found = self._value(term.data[0].plus(0)) >= term.data[1]
            elif term.op in ("not", "and", "or"):
                found = any(parts) if term.op == "or" else all(parts) == (term.op == "and")
            elif term.op == "ite":
                found = self._is_true(term.args[1 if next(parts) else 2])
            else:
                found = sum(parts) % 2 == 1 if term.op == "xor" else term is TRUE
            self._truths[term] = found
        return found

    def meets(self, conditions: Sequence[Term]) -> bool:
        known = self._truths
        return False not in map(known.get, conditions) and all(known.get(e) or self._is_true(e) for e in conditions)
