"""Class analysis of a function: through arithmetic, flags, `nofpclass`, `assume` and dominating tests.

analysis = Classes(function)
for instruction in analysis.walk():
    analysis.of(instruction.operands[0])  # the classes that it may have here, unless it is poison
"""

from collections.abc import Callable, Iterator

from llfp.analysis.conditions import Conditions
from llfp.analysis.evaluation import KnownLane, evaluator_for
from llfp.analysis.segments import classes_of
from llfp.ieee.formats import ALL, DOUBLE_DOUBLE, NAN, QNAN, SNAN, ZERO, Format
from llfp.ir.analysis.calls import result_attributes
from llfp.ir.analysis.cfg import Dominators
from llfp.ir.analysis.constants import constant_classes, format_of, uniform_bits, width_of
from llfp.ir.analysis.definitions import Definitions
from llfp.ir.analysis.dominator_walk import ScopedTable, dominator_preorder, edge_condition, entering_blocks
from llfp.ir.analysis.fast_math import allowed_by, allowed_by_flags
from llfp.ir.analysis.operations import REDUCTIONS, FloatOperation, decode
from llfp.ir.attachments import metadata_as_attributes
from llfp.ir.model import Attributes, Block, Function, Instruction, Local, Scalar, Value
from llfp.semantics.rules import Rules

_LOOP_WALKS = 5
_LANE_MOVES = {"extractelement": 1, "insertelement": 2, "shufflevector": 2}
_DEFAULT_RULES = Rules()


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
        self._excluded = ScopedTable()
        """By name, the classes that dominating tests rule out."""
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
            return self._defined.get(value.name, ALL) & ~(self._excluded.get(value.name) or 0)
        return constant_classes(value)

    def walk(self, prepare: Callable[[Instruction], None] | None = None) -> Iterator[Instruction]:
        """Each reachable instruction, after those that dominate it. `prepare` may first change its operands."""
        for block, depth in dominator_preorder(self.tree):
            self._excluded.enter(depth)
            self.block = block
            if len(entries := entering_blocks(self.tree, block)) == 1:
                self._take_edge(entries[0], block)
            for instruction in block.instructions:
                if prepare:
                    prepare(instruction)
                self._define(instruction)
                yield instruction
                if instruction.call and instruction.callee_name == "llvm.assume":
                    self._assume(instruction.operands[0], True)
            for phi, place, target in self._feeds.get(block.name, ()):
                self._excluded.enter(depth + 1)
                self._take_edge(block, target)
                self._arriving[phi] |= self.of(phi.operands[place])
        self._excluded.enter(0)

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
            excluded = ALL & ~classes_of(test.if_true if truth else test.if_false)
            self._excluded.put(value.name, excluded | (self._excluded.get(value.name) or 0))

    def _take_edge(self, source: Block, target: Block) -> None:
        if condition := edge_condition(source, target):
            self._assume(*condition)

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
    """Its bits, if it is a constant power of two. These decide overflow, and are few enough for the cache."""
    if type(value) is not Scalar or f.width != f.stored_width:
        return None
    return value.bits if not value.bits % f.least_normal and value.bits & f.infinity != f.infinity else None
