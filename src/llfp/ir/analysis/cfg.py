"""The control-flow graph: order, dominators and loops. Nothing here recurses, and nothing is cached.

Each entry point takes a function or its blocks. An edge is listed as often as the terminator names it.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from heapq import heappop, heappush

from llfp.ir.model import Block, Function

Body = Function | list[Block]
Edges = dict[Block, list[Block]]


def _blocks(body: Body) -> list[Block]:
    return body.blocks if isinstance(body, Function) else body


def successors(body: Body) -> Edges:
    named = {block.name: block for block in _blocks(body)}
    return {block: [named[label] for label in block.instructions[-1].labels] for block in named.values()}


def predecessors(body: Body) -> Edges:
    """The predecessors of every block, unreachable ones included."""
    return _reversed(successors(body))


def _reversed(edges: Edges) -> Edges:
    sources: Edges = {block: [] for block in edges}
    for block, targets in edges.items():
        for target in targets:
            sources[target].append(block)
    return sources


def _search(edges: Edges) -> tuple[dict[Block, Block], list[Block]]:
    """Depth first from the entry: each block's parent, in preorder, and the postorder."""
    if not edges:
        return {}, []
    entry = next(iter(edges))
    parents, postorder = {entry: entry}, []
    # Taking the last successor first puts the first one first in reverse postorder.
    stack = [(entry, reversed(edges[entry]))]
    while stack:
        block, targets = stack[-1]
        for target in targets:
            if target not in parents:
                parents[target] = block
                stack.append((target, reversed(edges[target])))
                break
        else:
            postorder.append(block)
            stack.pop()
    return parents, postorder


def reverse_postorder(body: Body) -> list[Block]:
    """The reachable blocks, each before its successors except along the edges that close cycles."""
    return _search(successors(body))[1][::-1]


def topological_order(body: Body) -> list[Block]:
    """As `reverse_postorder`, but otherwise in the order of the text, which swapping a branch's arms leaves alone."""
    edges, rank = successors(body), {block: place for place, block in enumerate(reverse_postorder(body))}
    forward = {block: [each for each in edges[block] if rank[each] > rank[block]] for block in rank}
    waiting, blocks = Counter(each for targets in forward.values() for each in targets), _blocks(body)
    written = {block: place for place, block in enumerate(blocks)}
    order, ready = [], [0]
    while ready:
        order.append(blocks[heappop(ready)])
        for target in forward[order[-1]]:
            waiting[target] -= 1
            if not waiting[target]:
                heappush(ready, written[target])
    return order


class Dominators:
    """The dominator tree of the reachable blocks."""

    def __init__(self, body: Body) -> None:
        self.successors = successors(body)
        self.predecessors = _reversed(self.successors)
        parents, postorder = _search(self.successors)
        self.order = postorder[::-1]
        """The reverse postorder."""
        blocks = list(parents)
        number = {block: index for index, block in enumerate(blocks)}
        immediate = _immediate_dominators(
            [number[parent] for parent in parents.values()],
            [[number[source] for source in self.predecessors[block] if source in number] for block in blocks],
        )
        self.immediate = {blocks[index]: blocks[immediate[index]] for index in range(1, len(blocks))}
        """The immediate dominator of each reachable block but the entry."""
        # Number the tree so that the blocks under each one are an interval.
        sizes = [1] * len(blocks)
        for index in range(len(blocks) - 1, 0, -1):
            sizes[immediate[index]] += sizes[index]
        starts, free = [0] * len(blocks), [1] * len(blocks)
        for index in range(1, len(blocks)):
            starts[index] = free[immediate[index]]
            free[immediate[index]] += sizes[index]
            free[index] = starts[index] + 1
        self._intervals = {
            block: (start, start + size) for block, start, size in zip(blocks, starts, sizes, strict=True)
        }

    def is_reachable(self, block: Block) -> bool:
        return block in self._intervals

    def dominates(self, above: Block, below: Block) -> bool:
        """Whether every path to `below` passes `above`, as holds for the block itself and for an unreachable one."""
        if below not in self._intervals:
            return True
        start, end = self._intervals.get(above, (0, 0))
        return start <= self._intervals[below][0] < end


def _immediate_dominators(parents: list[int], sources: list[list[int]]) -> list[int]:
    """Lengauer and Tarjan's algorithm with path compression, on blocks numbered in preorder."""
    count = len(parents)
    semi, least = list(range(count)), list(range(count))
    ancestor, immediate = [-1] * count, [0] * count
    waiting: list[list[int]] = [[] for _ in parents]

    def least_on_path(node: int) -> int:
        path, top = [], node
        while ancestor[top] >= 0 and ancestor[ancestor[top]] >= 0:
            path.append(top)
            top = ancestor[top]
        for each in reversed(path):
            if semi[least[ancestor[each]]] < semi[least[each]]:
                least[each] = least[ancestor[each]]
            ancestor[each] = ancestor[top]
        return least[node]

    for node in range(count - 1, 0, -1):
        for source in sources[node]:
            semi[node] = min(semi[node], source if source <= node else semi[least_on_path(source)])
        waiting[semi[node]].append(node)
        parent = ancestor[node] = parents[node]
        for each in waiting[parent]:
            lowest = least_on_path(each)
            immediate[each] = lowest if semi[lowest] < semi[each] else parent
        waiting[parent].clear()
    for node in range(1, count):
        if immediate[node] != semi[node]:
            immediate[node] = immediate[immediate[node]]
    return immediate


@dataclass(eq=False)
class Loop:
    """A natural loop: all the cycles through one header that dominates them."""

    header: Block
    latches: list[Block]
    blocks: list[Block] = field(default_factory=list)
    """In reverse postorder, so the header is first, with those of inner loops."""
    parent: Loop | None = field(default=None, repr=False)
    children: list[Loop] = field(default_factory=list)
    depth: int = 1


@dataclass(eq=False)
class Loops:
    loops: list[Loop]
    """Every loop, outer before inner."""
    innermost: dict[Block, Loop]
    """The innermost loop of each block that is in one."""
    irreducible: bool
    """Whether some cycle has two entries, and so is no natural loop."""


def natural_loops(body: Body) -> Loops:
    tree = Dominators(body)
    rank = {block: index for index, block in enumerate(tree.order)}
    found: list[Loop] = []
    innermost: dict[Block, Loop] = {}
    merged: dict[Block, Block] = {}  # towards the header of the outermost loop found so far
    irreducible = False
    for header in reversed(tree.order):
        closing = [each for each in dict.fromkeys(tree.predecessors[header]) if rank.get(each, -1) >= rank[header]]
        latches = [each for each in closing if tree.dominates(header, each)]
        irreducible |= len(latches) < len(closing)
        if not latches:
            continue
        innermost[header] = loop = Loop(header, latches)
        found.append(loop)
        pending = list(latches)
        while pending:
            block = _representative(merged, pending.pop())
            if block is header or block not in rank:
                continue
            merged[block] = header
            if block in innermost:
                innermost[block].parent = loop
            else:
                innermost[block] = loop
            pending += tree.predecessors[block]
    found.reverse()
    for loop in found:
        if loop.parent:
            loop.depth = loop.parent.depth + 1
            loop.parent.children.append(loop)
    for block in tree.order:
        around = innermost.get(block)
        while around:
            around.blocks.append(block)
            around = around.parent
    return Loops(found, innermost, irreducible)


def _representative(merged: dict[Block, Block], block: Block) -> Block:
    path = []
    while block in merged:
        path.append(block)
        block = merged[block]
    merged.update(dict.fromkeys(path, block))
    return block
