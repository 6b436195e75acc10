"""The local variables of unoptimized code: which can become values, and where their stores meet."""

from collections import defaultdict

from llfp.ir.analysis.cfg import Dominators
from llfp.ir.analysis.dominator_walk import dominance_frontiers
from llfp.ir.analysis.effects import is_marker, operand_access
from llfp.ir.analysis.locals import unescaped_locals
from llfp.ir.catalogue.effects import AccessKind
from llfp.ir.model import Block, Function, Instruction, Local
from llfp.ir.types import Type

SHARED = ""
"""Stands for all memory but the private variables."""


class Variables:
    def __init__(self, function: Function, tree: Dominators, preorder: list[Block]) -> None:
        self.private = unescaped_locals(function)
        self.scalars: dict[str, Type] = {}
        """The private allocas that are only loaded and stored, whole."""
        self._tree = tree
        self._writers: defaultdict[str, dict[Block, None]] = defaultdict(dict)
        self._first_user: dict[str, Block] = {}
        self._last_user: dict[str, Block] = {}
        for block in preorder:
            for instruction in block.instructions:
                if instruction.opcode == "alloca" and instruction.name in self.private:
                    self.scalars[instruction.name] = instruction.element_type or instruction.type
                elif not (instruction.call and is_marker(instruction.callee_name or "")):
                    self._note_uses(block, instruction)

    def _note_uses(self, block: Block, instruction: Instruction) -> None:
        opcode, operands = instruction.opcode, instruction.operands
        if opcode in ("atomicrmw", "cmpxchg") or (instruction.call and not operand_access(instruction, 0)):
            self._writers[SHARED][block] = None
            return
        accessed = instruction.type if opcode == "load" else operands[0].type if opcode == "store" else None
        for place, operand in enumerate(operands if accessed or instruction.call or opcode == "getelementptr" else ()):
            root = self.private.get(operand.name, SHARED) if type(operand) is Local else SHARED
            if operand_access(instruction, place) is AccessKind.WRITE:
                self._writers[root][block] = None
            if root:
                self._first_user.setdefault(root, block)
                self._last_user[root] = block
                if instruction.flags or self.scalars.get(root) != accessed:
                    self.scalars.pop(root, None)

    def merges(self) -> dict[Block, list[str]]:
        """For each block, the variables that may reach it from different stores."""
        frontiers, found = dominance_frontiers(self._tree), defaultdict(list)
        for name, writers in self._writers.items():
            scope, seen, pending = self._scope(name), set(), list(writers)
            while pending:
                for join in frontiers.get(pending.pop(), ()):
                    if join not in seen and self._tree.dominates(scope, join):
                        seen.add(join)
                        pending.append(join)
                        found[join].append(name)
        return found

    def _scope(self, name: str) -> Block:
        """The nearest block above every use. Merging only below it keeps a chain of early returns linear."""
        if name == SHARED:
            return self._tree.order[0]
        block = self._first_user[name]
        while not self._tree.dominates(block, self._last_user[name]):
            block = self._tree.immediate[block]
        return block
