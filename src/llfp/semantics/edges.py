"""Merging the paths that lead to one place."""

from llfp.semantics.memory.model import Memory
from llfp.semantics.state.path import Edge
from llfp.semantics.state.values import choose_all
from llfp.terms.bits import all_, conjuncts
from llfp.terms.term import Term


def merge(memory: Memory, edges: list[Edge]) -> Edge:
    """One edge for several that exclude each other.

    It chooses by the branches that parted them, so it depends neither on their order nor on how those were reached."""
    if len(edges) == 1:
        return edges[0]
    tests = [set(conjuncts(each.path)) for each in edges]
    common = set.intersection(*tests)
    for test in sorted(tests[0] - common, key=lambda each: min(each.order, (~each).order)):
        if all(test in each or ~test in each for each in tests):
            yes, no = ([edge for edge, own in zip(edges, tests, strict=True) if each in own] for each in (test, ~test))
            return _either(memory, test, merge(memory, yes), merge(memory, no))
    parted = sorted(zip((all_(each - common) for each in tests), edges, strict=True), key=lambda each: each[0].order)
    merged = parted.pop()[1]
    for test, edge in reversed(parted):
        merged = _either(memory, test, edge, merged)
    return merged


def _either(memory: Memory, test: Term, a: Edge, b: Edge) -> Edge:
    values = [choose_all(test, x, y) for x, y in zip(a.values, b.values, strict=True)]
    return Edge(a.path | b.path, values, memory.join(test, a.moment, b.moment))
