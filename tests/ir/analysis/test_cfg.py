"""Dominators and loops against their definitions, on random graphs."""

import random

from llfp.ir.analysis.cfg import Dominators, natural_loops, predecessors, reverse_postorder, successors
from llfp.ir.model import Block, Instruction
from llfp.ir.types import VOID


def graph(targets):
    return [
        Block(str(index), [Instruction("indirectbr", VOID, [], labels=tuple(map(str, each)))])
        for index, each in enumerate(targets)
    ]


def random_graphs():
    rng = random.Random(0)
    for _ in range(600):
        size = rng.randint(2, 14)
        yield graph([[rng.randrange(1, size) for _ in range(rng.choice((0, 1, 2, 2, 2, 3)))] for _ in range(size)])


def reached(edges, starts, avoiding=None):
    seen, pending = set(), list(starts)
    while pending:
        block = pending.pop()
        if block is not avoiding and block not in seen:
            seen.add(block)
            pending += edges[block]
    return seen


def test_dominance():
    for blocks in random_graphs():
        tree, edges = Dominators(blocks), successors(blocks)
        assert set(reverse_postorder(blocks)) == reached(edges, blocks[:1])
        for above in blocks:
            without = reached(edges, blocks[:1], above)
            assert [tree.dominates(above, below) for below in blocks] == [below not in without for below in blocks]


def test_loops():
    kinds = set()
    for blocks in random_graphs():
        tree, found, sources = Dominators(blocks), natural_loops(blocks), predecessors(blocks)
        live = set(tree.order)
        expected = {}
        for header in live:
            if latches := [each for each in sources[header] if each in live and tree.dominates(header, each)]:
                expected[header] = reached(sources, latches, header) & live | {header}
        assert {loop.header: set(loop.blocks) for loop in found.loops} == expected
        for loop in found.loops:
            assert loop.blocks[0] is loop.header
            assert loop.depth == sum(loop.header in members for members in expected.values())
        forward = {block: [t for t in tree.successors[block] if not tree.dominates(t, block)] for block in live}
        assert found.irreducible == any(block in reached(forward, forward[block]) for block in live)
        if not found.irreducible:
            assert all(tree.order.index(block) < tree.order.index(t) for block in live for t in forward[block])
        kinds.add((found.irreducible, max((loop.depth for loop in found.loops), default=0) > 1))
    assert len(kinds) == 4


def test_a_long_chain_needs_no_recursion():
    size = 20_000
    (loop,) = natural_loops(graph([[1], *([index + 1, 1] for index in range(1, size)), []])).loops
    assert len(loop.blocks) == size - 1
