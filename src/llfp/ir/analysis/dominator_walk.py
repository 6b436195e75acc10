"""Walking the dominator tree."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from llfp.ir.analysis.cfg import Dominators
from llfp.ir.model import Block, Value


def dominator_preorder(tree: Dominators) -> Iterator[tuple[Block, int]]:
    """Each reachable block with its depth: after its dominators and, but for cycles, after its predecessors."""
    children: dict[Block, list[Block]] = {block: [] for block in tree.order}
    for block in reversed(tree.order[1:]):
        children[tree.immediate[block]].append(block)
    stack = [(block, 0) for block in tree.order[:1]]
    while stack:
        block, depth = stack.pop()
        yield block, depth
        stack += [(child, depth + 1) for child in children[block]]


def dominance_frontiers(tree: Dominators) -> dict[Block, dict[Block, None]]:
    found: defaultdict[Block, dict[Block, None]] = defaultdict(dict)
    for join in tree.order[1:]:
        for block in filter(tree.is_reachable, tree.predecessors[join]):
            while block is not tree.immediate[join] and join not in found[block]:
                found[block][join] = None
                block = tree.immediate[block]
    return found


def entering_blocks(tree: Dominators, block: Block) -> list[Block]:
    """Its predecessors, without those on back edges and those that are unreachable."""
    return [each for each in tree.predecessors[block] if not tree.dominates(block, each)]


def edge_condition(source: Block, target: Block) -> tuple[Value, bool] | None:
    """The condition of the branch that this edge is an arm of, and its value there."""
    branch = source.instructions[-1]
    is_arm = branch.opcode == "br" and len(set(branch.labels)) == 2
    return (branch.operands[0], branch.labels[0] == target.name) if is_arm else None


class ScopedTable(dict[Hashable, Any]):
    """A table that forgets what was `put` in a subtree when the walk leaves it. A value of None is no entry."""

    def __init__(self) -> None:
        self._undo: list[tuple[Hashable, Any]] = []
        self._marks: list[int] = []

    def put(self, key: Hashable, value: object) -> None:
        self._undo.append((key, self.get(key)))
        self[key] = value

    def enter(self, depth: int) -> None:
        """Leave the scopes of this depth and deeper, and open a new one."""
        while depth < len(self._marks) and len(self._undo) > self._marks[depth]:
            key, self[key] = self._undo.pop()
        self._marks[depth:] = [len(self._undo)]
