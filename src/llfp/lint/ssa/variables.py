"""The local variables of unoptimized code: which can become values, and where their stores meet."""

from __future__ import annotations

from collections import defaultdict

from llfp.ir.analysis.cfg import Dominators
from llfp.ir.analysis.effects import is_marker
from llfp.ir.model import Block, Instruction, Local
from llfp.ir.types import Type

SHARED = ""
"""Stands for all memory but the private variables."""
COPIES = ("llvm.memcpy.", "llvm.memmove.")


class Variables:
    def __init__(self, tree: Dominators, preorder: list[Block]) -> None:
        self.scalars: dict[str, Type] = {}
        """The allocas that are only loaded and stored, whole."""
        self.private: set[str] = set()
        """The allocas, scalars included, whose address goes nowhere."""
        self._tree = tree
        self._roots: dict[str, str] = {}
        self._writers: defaultdict[str, dict[Block, None]] = defaultdict(dict)
        self._first_user: dict[str, Block] = {}
        self._last_user: dict[str, Block] = {}
        escaped: set[str] = set()
        for block in preorder:
            for instruction in block.instructions:
                self._take(block, instruction, escaped)
        for name in escaped & self._roots.keys():
            self.scalars.pop(self._roots[name], None)
            self.private.discard(self._roots[name])
        for name in self._writers.keys() - self.private - {SHARED}:
            self._writers[SHARED] |= self._writers.pop(name)

    def _take(self, block: Block, instruction: Instruction, escaped: set[str]) -> None:
        opcode, name = instruction.opcode, instruction.name or ""
        if opcode == "alloca":
            self._roots[name] = name
            self.private.add(name)
            self.scalars[name] = instruction.element_type or instruction.type
            return
        callee = (instruction.callee_name or "") if instruction.call else ""
        if callee and is_marker(callee):
            return
        addresses: tuple[int, ...] = ()
        written, accessed = None, None
        if opcode == "load":
            addresses, accessed = (0,), instruction.type
        elif opcode == "store":
            addresses, written, accessed = (1,), 1, instruction.operands[0].type
        elif opcode == "getelementptr":
            addresses = (0,)
        elif callee.startswith(COPIES):
            addresses, written = (0, 1), 0
        elif instruction.call or opcode in ("atomicrmw", "cmpxchg"):
            self._writers[SHARED][block] = None
        for place, operand in enumerate(instruction.operands):
            root = self._roots.get(operand.name, SHARED) if type(operand) is Local else SHARED
            if place == written:
                self._writers[root][block] = None
            if type(operand) is Local and place not in addresses:
                escaped.add(operand.name)
            elif root:
                self._first_user.setdefault(root, block)
                self._last_user[root] = block
                if opcode == "getelementptr":
                    self._roots[name] = root
                if instruction.flags or self.scalars.get(root) != accessed:
                    self.scalars.pop(root, None)

    def merges(self) -> dict[Block, list[str]]:
        """For each block, the variables that may reach it from different stores."""
        frontiers, found = self._frontiers(), defaultdict(list)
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

    def _frontiers(self) -> dict[Block, dict[Block, None]]:
        tree = self._tree
        found: defaultdict[Block, dict[Block, None]] = defaultdict(dict)
        for join in tree.order[1:]:
            for block in filter(tree.is_reachable, tree.predecessors[join]):
                while block is not tree.immediate[join] and join not in found[block]:
                    found[block][join] = None
                    block = tree.immediate[block]
        return found
