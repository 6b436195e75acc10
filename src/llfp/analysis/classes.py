"""Class analysis of a function: through arithmetic, flags, `nofpclass`, `assume` and dominating tests.

analysis = Classes(function)
for instruction in analysis.walk():
    analysis.of(instruction.operands[0])  # the classes that it may have here, unless it is poison
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from llfp.analysis.conditions import Conditions
from llfp.analysis.evaluation import KnownLane, evaluator_for
from llfp.analysis.segments import classes_of
from llfp.ieee.formats import ALL, DOUBLE_DOUBLE, INF, NAN, QNAN, SNAN, ZERO, Format
from llfp.ir.analysis.calls import result_attributes
from llfp.ir.analysis.cfg import Dominators
from llfp.ir.analysis.constants import constant_classes, format_of, uniform_bits, width_of
from llfp.ir.analysis.definitions import Definitions
from llfp.ir.analysis.operations import REDUCTIONS, FloatOperation, decode
from llfp.ir.attachments import metadata_as_attributes
from llfp.ir.attributes import excluded_classes
from llfp.ir.model import Attributes, Block, Function, Instruction, Local, Scalar, Value
from llfp.semantics.rules import Rules

FORBIDDEN = {"nnan": NAN, "ninf": INF}
"""The classes that each flag turns into poison."""

_LOOP_WALKS = 5
_LANE_MOVES = {"extractelement": 1, "insertelement": 2, "shufflevector": 2}
_DEFAULT_RULES = Rules()


def allowed_by(attributes: Attributes) -> int:
    return ALL & ~excluded_classes(attributes)


def allowed_by_flags(flags: frozenset[str]) -> int:
    return ALL & ~(NAN if "nnan" in flags else 0) & ~(INF if "ninf" in flags else 0)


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


class Classes:
    """`distrusted` lists what to take no notice of, among `nnan`, `ninf` and `nofpclass`."""

    def __init__(
        self, function: Function, rules: Rules = _DEFAULT_RULES, distrusted: frozenset[str] = frozenset()
    ) -> None:
        self.function, self.distrusted = function, distrusted
        self.evaluator = evaluator_for(function, rules)
        self.definitions = Definitions(function)
        self.conditions = Conditions(self.definitions, self.evaluator)
        self.tree = Dominators(function)
        self._defined = {each.name: self._promised(each.attributes) for each in function.parameters}
        self._narrowed: dict[str, int] = {}
        self._undo: list[tuple[str, int]] = []
        self._arriving: dict[Instruction, int] = {}
        self._feeds: dict[str, list[tuple[Instruction, int, Block]]] = {}
        self.block = function.blocks[0]
        self.operation: FloatOperation | None = None
        """The instruction where the walk stands, decoded."""
        self._result = ALL
        self._settle_phis()

    def of(self, value: Value) -> int:
        """The classes of a float, or of any lane of a vector, where the walk now stands."""
        if type(value) is Local:
            return self._defined.get(value.name, ALL) & self._narrowed.get(value.name, ALL)
        f = format_of(value.type)
        return constant_classes(value, f) if f else ALL

    def walk(self, prepare: Callable[[Instruction], None] | None = None) -> Iterator[Instruction]:
        """Each reachable instruction, after those that dominate it. `prepare` may first change its operands."""
        marks: list[int] = []
        for block, depth in dominator_preorder(self.tree):
            if depth < len(marks):
                self._forget(marks[depth])
            marks[depth:], self.block = [len(self._undo)], block
            entries = [each for each in self.tree.predecessors[block] if not self.tree.dominates(block, each)]
            if len(entries) == 1:
                self._take_edge(entries[0], block)
            for instruction in block.instructions:
                if prepare:
                    prepare(instruction)
                self._define(instruction)
                yield instruction
                if instruction.call and instruction.callee_name == "llvm.assume":
                    self._assume(instruction.operands[0], True)
            for phi, place, target in self._feeds.get(block.name, ()):
                mark = len(self._undo)
                self._take_edge(block, target)
                self._arriving[phi] |= self.of(phi.operands[place])
                self._forget(mark)
        self._forget(0)

    def _define(self, instruction: Instruction) -> None:
        self.operation = op = decode(instruction)
        if f := format_of(instruction.type):
            self._result = found = self._computed(op, f) if op else self._moved(instruction)
            for attributes in result_attributes(self.function.module, instruction):
                found &= self._promised(attributes)
            self._defined[instruction.name or ""] = found

    def operands_of(self, op: FloatOperation) -> tuple[KnownLane, ...]:
        """What is known of each operand, where the operation's own flags are not violated."""
        allowed = allowed_by_flags(op.flags - self.distrusted) if op.flags else ALL
        found = []
        for place, operand in enumerate(op.operands):
            if (f := format_of(operand.type)) is None:
                found.append(KnownLane(width_of(operand.type), 0, uniform_bits(operand), place))
            elif place == 1 and type(operand) is Local and operand == op.operands[0]:
                found.append(found[0] if self.definitions.is_fixed(operand) else found[0]._replace(identity=1))
            else:
                found.append(KnownLane(f, self.of(operand) & allowed, _power_of_two(operand, f), place))
        return tuple(found)

    def result_of(self, op: FloatOperation, f: Format) -> int:
        """The classes that an operation would give here, by its operands and flags alone."""
        return self._result if op is self.operation else self._computed(op, f)

    def _computed(self, op: FloatOperation, f: Format) -> int:
        allowed = allowed_by_flags(op.flags - self.distrusted) if op.flags else ALL
        if op.name in REDUCTIONS:
            return allowed
        operands, given = self.operands_of(op), 0
        for each in operands:
            if not (each.classes or type(each.sort) is int):
                return 0
            given |= each.classes
        found = self.evaluator.classes(op.name, f, operands, op.rounding, "nsz" in op.flags) & allowed
        if not found & NAN:
            return found
        if op.name in ("fneg", "fabs", "copysign"):
            return found & (operands[0].classes | ~NAN)
        is_unspecified = f is DOUBLE_DOUBLE or operands[0].sort is DOUBLE_DOUBLE
        passes = (given & SNAN or is_unspecified) and not self.evaluator.must_quiet(op) and op.name != "canonicalize"
        return found & ~NAN | (NAN if passes else QNAN)

    def _promised(self, attributes: Attributes) -> int:
        return ALL if "nofpclass" in self.distrusted else allowed_by(attributes)

    def _moved(self, instruction: Instruction) -> int:
        """The classes of an instruction that is no floating-point operation."""
        opcode, operands, found = instruction.opcode, instruction.operands, ALL
        if opcode == "phi":
            found = self._arriving.get(instruction, ALL)
        elif opcode == "select":
            found = self._chosen(operands[0], operands[1], True) | self._chosen(operands[0], operands[2], False)
        elif opcode in _LANE_MOVES:
            found = self.of(operands[0]) | self.of(operands[_LANE_MOVES[opcode] - 1])
        elif opcode == "load" and "nofpclass" in instruction.metadata:
            found = self._promised(metadata_as_attributes(self.function.module, instruction))
        if "nsz" in instruction.flags and found & ZERO:
            found |= ZERO
        return found & allowed_by_flags(instruction.flags - self.distrusted)

    def _chosen(self, condition: Value, value: Value, truth: bool) -> int:
        test = self.conditions.of(condition).get(value) if type(value) is Local else None
        if test is None or not self.definitions.is_fixed(value):
            return self.of(value)
        return self.of(value) & classes_of(test.if_true if truth else test.if_false)

    def _assume(self, condition: Value, truth: bool) -> None:
        for value, test in self.conditions.of(condition).items():
            before = self._narrowed.get(value.name, ALL)
            self._undo.append((value.name, before))
            self._narrowed[value.name] = before & classes_of(test.if_true if truth else test.if_false)

    def _take_edge(self, source: Block, target: Block) -> None:
        branch = source.instructions[-1]
        if branch.opcode == "br" and len(set(branch.labels)) == 2:
            self._assume(branch.operands[0], branch.labels[0] == target.name)

    def _forget(self, mark: int) -> None:
        while len(self._undo) > mark:
            name, before = self._undo.pop()
            self._narrowed[name] = before

    def _settle_phis(self) -> None:
        """Find what the phis of loops may hold, starting from nothing. After a few walks, take it to be anything."""
        rank = {block.name: place for place, block in enumerate(self.tree.order)}
        in_loops = []
        for block in self.tree.order:
            for phi in (each for each in block.instructions if each.opcode == "phi" and format_of(each.type)):
                self._arriving[phi] = 0
                for place, label in enumerate(phi.labels):
                    self._feeds.setdefault(label, []).append((phi, place, block))
                if any(rank.get(label, -1) >= rank[block.name] for label in phi.labels):
                    in_loops.append(phi)
        for _ in range(_LOOP_WALKS if in_loops else 0):
            seen = {each: self._arriving[each] for each in self.walk() if each in self._arriving}
            if seen == self._arriving:
                return
        self._arriving.update(dict.fromkeys(in_loops, ALL))


def _power_of_two(value: Value, f: Format) -> int | None:
    """A constant that is one. Its size decides whether a product can overflow, and there are few of them."""
    if type(value) is not Scalar or f.width != f.stored_width:
        return None
    return value.bits if not value.bits % f.least_normal and value.bits & f.infinity != f.infinity else None
