"""Branches on constants, and the blocks that they leave unreachable."""

import re
from dataclasses import replace

from llfp.ir.analysis.cfg import Dominators
from llfp.ir.analysis.dominator_walk import entering_blocks
from llfp.ir.model import Block, Function, Instruction, Keyword
from llfp.ir.transform.branches import fold_branches, taken_label
from llfp.opt.context import Context
from llfp.opt.editor import Editor


def _with_addressed_blocks(context: Context) -> set[str]:
    """A block must stay if anything holds its address."""
    return set(re.findall(r'blockaddress\s*\(\s*@("[^"]*"|[^\s,]+)', context.module.text))


class Branches:
    """Sees each block after its forward predecessors, so that one folded branch can decide the next."""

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
        entries = entering_blocks(self._tree, block) if self.taken else []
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
        if label := taken_label(branch) if self._may_fold else None:
            self.taken[block.name] = label
        return label

    def fold(self, editor: Editor) -> None:
        for phi in (each for each in self._function.instructions() if each.opcode == "phi"):
            editor.release(phi)
        for block in fold_branches(self._function, self.taken):
            for each in block.instructions:
                editor.replace(each, Keyword(each.type, "poison"))
