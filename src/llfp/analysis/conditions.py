"""What a condition says of the classes of the values that it tests: by comparing, by classifying, or by their bits."""

from collections.abc import Callable

from llfp.analysis import segments
from llfp.analysis.evaluation import Evaluator
from llfp.analysis.segments import SIGN_SET, Interval, Test
from llfp.ieee.formats import ALL
from llfp.ir.analysis.constants import constant_classes, format_of, uniform_bits, width_of
from llfp.ir.analysis.definitions import Definitions
from llfp.ir.analysis.operations import CLASS_TESTS, FloatOperation, decode
from llfp.ir.model import Instruction, Local, Value
from llfp.ir.opcodes import shape
from llfp.ir.types import I1, scalar_of

Tests = dict[Local, Test]

_DEPTH = 12
_MOST_VALUES = 32
_NOTHING_KNOWN = Test()


def tested_mask(op: FloatOperation) -> int | None:
    """The classes for which `is.fpclass`, `isnan` or one of their kin is true."""
    if op.name != "is.fpclass":
        return CLASS_TESTS.get(op.name)
    mask = uniform_bits(op.operands[1])
    return None if mask is None else mask & ALL


def flushing(evaluator: Evaluator, value: Value) -> tuple[bool, ...]:
    """Whether a subnormal operand is read as zero: each answer that is possible."""
    f = format_of(value.type)
    mode = evaluator.denormal_modes(f)[1] if f else "ieee"
    if mode == "ieee":
        return (False,)
    return (False, True) if mode == "dynamic" or evaluator.rules.input_flush == "optional" else (True,)


def _negated(tests: Tests) -> Tests:
    return {value: test.negated for value, test in tests.items()}


def _both(a: Tests, b: Tests) -> Tests:
    found = {}
    for value in list(a | b)[:_MOST_VALUES]:
        x, y = a.get(value, _NOTHING_KNOWN), b.get(value, _NOTHING_KNOWN)
        found[value] = Test(x.if_true & y.if_true, x.if_false | y.if_false)
    return found


def _either(a: Tests, b: Tests) -> Tests:
    return _negated(_both(_negated(a), _negated(b)))


class Conditions:
    def __init__(self, definitions: Definitions, evaluator: Evaluator) -> None:
        self.definitions, self.evaluator = definitions, evaluator
        self._found: dict[Instruction, Tests] = {}

    def of(self, condition: Value, depth: int = _DEPTH) -> Tests:
        """A test for each value that the condition says something of. The tests hold unless it is poison."""
        instruction = self.definitions.instruction(condition)
        if instruction is None or not depth or scalar_of(instruction.type) != I1:
            return {}
        if instruction not in self._found:
            self._found[instruction] = {}  # Unreachable code may define a value by itself.
            op = decode(instruction)
            self._found[instruction] = self.of_operation(op) if op else self._of_logic(instruction, depth - 1)
        return self._found[instruction]

    def of_operation(self, op: FloatOperation, classes_of: Callable[[Value], int] = constant_classes) -> Tests:
        """The same for a comparison or classification, where its operands have these classes."""
        x = op.operands[0]
        if op.name == "signbit":
            return self._traced(x, Test.exactly(SIGN_SET))
        if (mask := tested_mask(op)) is not None:
            return self._traced(x, Test.exactly(segments.segments_of(mask)))
        if op.name not in ("fcmp", "fcmps"):
            return {}
        y = op.operands[1]
        found = self._compared(y, segments.swapped(op.predicate), x, classes_of(x))
        for value, test in self._compared(x, op.predicate, y, classes_of(y)).items():
            other = found.get(value, _NOTHING_KNOWN)
            found[value] = Test(test.if_true & other.if_true, test.if_false & other.if_false)
        return found

    def _compared(self, x: Value, predicate: str, y: Value, y_classes: int) -> Tests:
        if type(x) is not Local or (f := format_of(x.type)) is None:
            return {}
        # `x` against itself is one value even if undef: its two uses may agree, and a branch on undef is undefined.
        other = None if x == y else segments.encodings(f, y_classes, uniform_bits(y))
        return self._traced(x, segments.compare_test(f, predicate, other, flushing(self.evaluator, x)))

    def _traced(self, value: Value, test: Test) -> Tests:
        """The test, and what it says of the operands of the `fabs` and `fneg` that the value came through."""
        found: Tests = {}
        while type(value) is Local and value not in found and len(found) < _DEPTH:
            found[value] = test
            op = self.definitions.operation(value)
            if op is None or op.name not in ("fabs", "fneg"):
                break
            sides = [_with_both_zeros(side) for side in test] if "nsz" in op.flags else test
            test = Test(*map(segments.before_fabs if op.name == "fabs" else segments.before_fneg, sides))
            value = op.operands[0]
        return found

    def _of_logic(self, instruction: Instruction, depth: int) -> Tests:
        opcode, operands = instruction.opcode, instruction.operands
        if opcode == "icmp":
            return self._of_bits(instruction)
        if opcode == "xor" and 1 in map(uniform_bits, operands):
            return _negated(self.of(operands[uniform_bits(operands[0]) == 1], depth))
        if opcode == "select" and operands[0].type == instruction.type:
            if uniform_bits(operands[2]) == 0:
                opcode, operands = "and", operands[:2]
            elif uniform_bits(operands[1]) == 1:
                opcode, operands = "or", operands[::2]
        if opcode in ("and", "or"):
            return (_both if opcode == "and" else _either)(self.of(operands[0], depth), self.of(operands[1], depth))
        return self.of(operands[0], depth) if (instruction.callee_name or "").startswith("llvm.expect.") else {}

    def _of_bits(self, compare: Instruction) -> Tests:
        (n, other), predicate = compare.operands, compare.predicate
        if type(n) is not Local:
            n, other, predicate = other, n, segments.swapped(predicate)
        bits, width = uniform_bits(other), width_of(n.type)
        if bits is None or not width or (source := self._intervals(n, _DEPTH)) is None:
            return {}
        return self._traced(source[0], segments.integer_test(source[1], predicate, bits, width))

    def _intervals(self, n: Value, depth: int) -> tuple[Value, list[Interval]] | None:
        """The float that an integer was computed from, and the integer's bounds in each segment of that."""
        instruction = self.definitions.instruction(n)
        if instruction is None or not depth or not instruction.operands:
            return None
        opcode, first, width = instruction.opcode, instruction.operands[0], width_of(n.type)
        amount = uniform_bits(instruction.operands[-1])
        if opcode == "bitcast":
            f = format_of(first.type)
            is_plain = f and f.width == f.stored_width and shape(first.type) == shape(n.type)
            return (first, list(segments.bounds(f))) if f and is_plain else None
        if opcode == "call" and amount is not None and (op := decode(instruction)) and op.name == "s390.tdc":
            return first, [(min(amount & bit, 1),) * 2 for bit in segments.DATA_CLASS_BITS]
        if opcode == "zext" and width_of(first.type) == 1:
            found = self.of(first, depth - 1)
            for value, test in reversed(found.items()):
                places = range(segments.COUNT)
                return value, [
                    (0 if test.if_false >> at & 1 else 1, 1 if test.if_true >> at & 1 else 0) for at in places
                ]
        if opcode in ("trunc", "zext"):
            amount = 0
        elif opcode not in ("and", "add", "sub", "shl", "lshr"):
            return None
        if amount is None or (source := self._intervals(first, depth - 1)) is None:
            return None
        return source[0], [segments.after_integer_step(each, opcode, amount, width) for each in source[1]]


def _with_both_zeros(found: int) -> int:
    zeros = 1 | 1 << 6
    return found | zeros if found & zeros else found
