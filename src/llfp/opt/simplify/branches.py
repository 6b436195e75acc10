"""Branches on constants, and the blocks that they leave unreachable."""

from __future__ import annotations

import re
from dataclasses import replace

from llfp.ir.analysis.cfg import Dominators, reverse_postorder
from llfp.ir.model import Block, Function, Instruction, Keyword, Scalar
from llfp.opt.context import Context
from llfp.opt.editor import Editor


def _with_addressed_blocks(context: Context) -> set[str]:
    """A block must stay if anything holds its address."""
    return set(re.findall(r'blockaddress\s*\(\s*@("[^"]*"|[^\s,]+)', context.module.text))


class Branches:
    """It is told of the blocks after their predecessors, but for cycles, so one folded branch can decide the next."""

    def __init__(self, function: Function, context: Context, tree: Dominators) -> None:
        self._function, self._tree = function, tree
        self.taken: dict[str, str] = {}
        """For each block whose branch is decided, the label that it goes to."""
        self._dead: set[str] = set()
        self._may_fold = function.name not in context.once(_with_addressed_blocks)

    def _is_live(self, source: str, target: str) -> bool:
        return source not in self._dead and self.taken.get(source, target) == target

    def enter(self, block: Block) -> bool:
        """Whether the block may still be reached."""
        tree = self._tree
        entries = [each for each in tree.predecessors[block] if not tree.dominates(block, each)] if self.taken else []
        if entries and not any(self._is_live(each.name, block.name) for each in entries):
            self._dead.add(block.name)
        return block.name not in self._dead

    def narrowed(self, phi: Instruction, block: Block) -> Instruction:
        """A copy without the edges that are never taken, or the phi itself if there are none."""
        live = [pair for pair in zip(phi.operands, phi.labels, strict=True) if self._is_live(pair[1], block.name)]
        if len(live) == len(phi.labels):
            return phi
        return replace(phi, operands=[value for value, _ in live], labels=tuple(label for _, label in live))

    def decide(self, branch: Instruction, block: Block) -> str | None:
        """The label that a `br` or `switch` is now known to take."""
        if not (branch.operands and type(condition := branch.operands[0]) is Scalar and self._may_fold):
            return None
        if branch.opcode == "br":
            self.taken[block.name] = branch.labels[1 - condition.bits]
        else:
            cases = dict(zip(branch.operands[1:], branch.labels[1:], strict=True))
            self.taken[block.name] = cases.get(condition, branch.labels[0])
        return self.taken[block.name]

    def fold(self, editor: Editor) -> None:
        """Make the decided branches plain, and remove what no path reaches."""
        function = self._function
        for block in (each for each in function.blocks if each.name in self.taken):
            branch = block.instructions[-1]
            branch.opcode, branch.operands, branch.labels = "br", [], (self.taken[block.name],)
            branch.metadata = {kind: node for kind, node in branch.metadata.items() if kind in ("dbg", "llvm.loop")}
        reachable = set(reverse_postorder(function))
        for block in (each for each in function.blocks if each not in reachable):
            self._dead.add(block.name)
            for each in block.instructions:
                editor.replace(each, Keyword(each.type, "poison"))
        function.blocks = [each for each in function.blocks if each in reachable]
        for block in function.blocks:
            for phi in (each for each in block.instructions if each.opcode == "phi"):
                editor.release(phi)
                live = self.narrowed(phi, block)
                # A phi has an entry for each edge, and a decided branch has one edge left.
                kept = [
                    place
                    for place, label in enumerate(live.labels)
                    if label not in self.taken or live.labels.index(label) == place
                ]
                phi.operands, phi.labels = [live.operands[at] for at in kept], tuple(live.labels[at] for at in kept)
