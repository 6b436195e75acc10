"""Trees of one associative operation that have the same leaves. A solver takes very long to see that they agree."""

from collections import Counter
from typing import NamedTuple

from llfp.ieee.formats import NZERO, ZERO
from llfp.terms.bits import all_, eq, has_class, implies, zero_flip_of
from llfp.terms.floats import equal, is_nan, less
from llfp.terms.rewriting import substitute
from llfp.terms.term import Term

_LEAF_LIMIT = 256
_IDEMPOTENT = ("and", "or", "least", "greatest")


class _Step(NamedTuple):
    operation: str
    order: str
    """For a minimum or maximum, its comparison."""
    operands: tuple[Term, ...]
    keeps_zeros: bool = True
    """Whether it takes -0 to be below +0, and changes neither."""


class _Tree(NamedTuple):
    kind: tuple[str, str]
    leaves: frozenset[tuple[Term, int]]
    """Each with the number of times that it counts."""
    keeps_zeros: bool


def _is_a_tie(condition: Term, x: Term, y: Term) -> bool:
    """Whether it evidently holds only of equal numbers."""
    tests = condition.args if condition.op == "and" else ()
    zeros = {zero_flip_of(each.args[0])[1] for each in tests if each.op == "class" and not each.data & ~ZERO}
    return {x, y} <= zeros or (condition.op == "feq" and {*condition.args} == {x, y})


def _extremum(condition: Term, a: Term, b: Term) -> _Step | None:
    """The `ite` as a minimum or maximum, of floats if neither is NaN."""
    x, y = zero_flip_of(a)[1], zero_flip_of(b)[1]
    options = condition.args if condition.op == "or" else (condition,)
    test = next((each for each in options if each.op in ("slt", "ult", "flt")), None)
    if test is None or {*test.args} != {x, y} or not all(each is test or _is_a_tie(each, x, y) for each in options):
        return None
    low, high = test.args
    keeps_zeros = not a.classes or (
        a is x and b is y and condition is less(low, high) | (has_class(low, NZERO) & has_class(high, ZERO))
    )
    return _Step("least" if x is low else "greatest", test.op, (x, y), keeps_zeros)


def _step(term: Term) -> _Step | None:
    if term.op == "ite":
        return _extremum(*term.args)
    if term.op in ("add", "sub", "mul", "and", "or", "xor") and term.sort != 1:
        return _Step("add" if term.op == "sub" else term.op, "", term.args)
    return None


def _trees(terms: list[Term]) -> dict[Term, _Tree]:
    trees: dict[Term, _Tree] = {}
    for term in terms:
        if (step := _step(term)) is None:
            continue
        kind, keeps_zeros, counts = (step.operation, step.order), step.keeps_zeros, Counter[Term]()
        for operand, sign in zip(step.operands, (1, -1 if term.op == "sub" else 1), strict=True):
            inner = trees.get(operand)
            if inner is None or inner.kind != kind or len(inner.leaves) > _LEAF_LIMIT:
                inner = _Tree(kind, frozenset([(operand, 1)]), True)
            keeps_zeros &= inner.keeps_zeros
            counts.update({leaf: sign * count for leaf, count in inner.leaves})
        leaves = ((leaf, 1 if step.operation in _IDEMPOTENT else count) for leaf, count in counts.items() if count)
        trees[term] = _Tree(kind, frozenset(leaves), keeps_zeros)
    return trees


def regrouped(formula: Term, terms: list[Term]) -> Term:
    """An equivalent formula, in which such integers are one term, and such floats are said to be equal.

    `terms` are its subterms, operands first."""
    first: dict[tuple[object, ...], Term] = {}
    same: dict[Term, Term] = {}
    facts = []
    for term, tree in (trees := _trees(terms)).items():
        earlier = first.setdefault((term.sort, tree.kind, tree.leaves), term)
        if earlier is term:
            continue
        if term.classes:
            agree = eq if tree.keeps_zeros and trees[earlier].keeps_zeros else equal
            facts.append(implies(all_(~is_nan(leaf) for leaf, _ in tree.leaves), agree(earlier, term)))
        else:
            same[term] = earlier
    formula = all_([formula, *facts]) if facts else formula
    return substitute(formula, same) if same else formula
