"""Reading the operations that compute a value from operands, as instructions and as constant expressions.

Each reader starts after the opcode and its flags, and checks the types of what it reads.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from llfp.ir import model, opcodes
from llfp.ir.model import FAST_MATH_FLAGS, Aggregate, Instruction, Keyword, Local, Scalar, Splat, Value
from llfp.ir.opcodes import FLAGS, PREDICATES, can_cast, shape, takes_fast_math_flags
from llfp.ir.reader.attributes import AttributeReader
from llfp.ir.reader.types import is_sized
from llfp.ir.types import I1, ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType, scalar_of

FlagSet = frozenset[str]
NO_FLAGS: FlagSet = frozenset()
_I32 = IntType(32)
_KIND_NAMES = {
    FloatType: "a floating-point type",
    IntType: "an integer type",
    PointerType: "a pointer",
    VectorType: "a vector",
}


@cache
def _flag_set(words: frozenset[str]) -> FlagSet:
    return words - {"fast"} | FAST_MATH_FLAGS if "fast" in words else words


class OperationReader(AttributeReader):
    def flags(self, opcode: str) -> FlagSet:
        allowed, tokens = FLAGS.get(opcode, NO_FLAGS), self.tokens
        start = end = self.position
        while tokens[end] in allowed:
            end += 1
        self.position = end
        return _flag_set(frozenset(tokens[start:end])) if end > start else NO_FLAGS

    def operand(self, kind: type, lanes: bool = False) -> Value:
        """A value with its type, which is of the given kind or, with `lanes`, may be a vector of that kind."""
        position = self.position
        value = self.typed_value()
        type_ = value.type
        if type_.__class__ is not kind and not (lanes and scalar_of(type_).__class__ is kind):
            self.fail(f"expected {_KIND_NAMES[kind]}, found {type_}", position)
        return value

    def operand_of(self, type_: Type) -> Value:
        """A value with its type, which must be the given one."""
        position = self.position
        value = self.typed_value()
        if value.type is not type_ and value.type != type_:
            self.fail(f"expected a value of type {type_}, found {value.type}", position)
        return value

    def more_operands(self) -> bool:
        """Pass a comma, unless attachments follow it."""
        position = self.position
        if self.tokens[position] == "," and self.tokens[position + 1][0] != "!":
            self.position = position + 1
            return True
        return False

    def check_fast_math(self, flags: FlagSet, type_: Type, position: int) -> None:
        if flags and not takes_fast_math_flags(type_):
            self.fail(f"fast-math flags do not apply to {type_}", position)

    def constant_expression(self) -> Value:
        start = self.position
        opcode = self.one_of(OPERATIONS, "a value")
        flags = self.flags(opcode)
        predicate = self.one_of(PREDICATES[opcode], "a predicate") if opcode in PREDICATES else ""
        position = self.position
        if self.accept("inrange"):
            self.skip_parentheses()
        detail = self.text_from(position)
        if "0x" in detail:
            self.fail("the bounds of inrange must be in decimal", position)
        self.expect("(")
        instruction = self._compared(opcode, flags, predicate) if predicate else OPERATIONS[opcode](self, opcode, flags)
        self.expect(")")
        instruction.detail = detail
        if any(isinstance(operand, Local) for operand in instruction.operands):
            self.fail("the operands of a constant expression must be constants", start)
        return model.ConstantExpression(instruction.type, instruction)

    def _second(self, type_: Type) -> Value:
        """The second of two operands. Only within a constant does it repeat the type."""
        if self.tokens[self.position] != ",":  # `expect`, inlined for speed
            self.expected("','")
        self.position += 1
        return self.operand_of(type_) if self.depth else self.value(type_)

    def binary(self, opcode: str, flags: FlagSet) -> Instruction:
        left = self.operand(FloatType if opcode[0] == "f" else IntType, True)
        return Instruction(opcode, left.type, [left, self._second(left.type)], None, flags)

    def unary(self, opcode: str, flags: FlagSet) -> Instruction:
        value = self.operand(FloatType, True) if opcode == "fneg" else self.typed_value()
        return Instruction(opcode, value.type, [value], None, flags)

    def comparison(self, opcode: str, flags: FlagSet) -> Instruction:
        return self._compared(opcode, flags, self.one_of(PREDICATES[opcode], f"a predicate of {opcode}"))

    def _compared(self, opcode: str, flags: FlagSet, predicate: str) -> Instruction:
        position = self.position
        left = self.operand(FloatType, True) if opcode == "fcmp" else self.typed_value()
        type_ = left.type
        if opcode == "icmp" and not isinstance(scalar_of(type_), (IntType, PointerType)):
            self.fail(f"expected an integer type or a pointer, found {type_}", position)
        result = self.scope.vector(type_.count, I1, type_.scalable) if isinstance(type_, VectorType) else I1
        return Instruction(opcode, result, [left, self._second(type_)], None, flags, predicate)

    def cast(self, opcode: str, flags: FlagSet) -> Instruction:
        value = self.typed_value()
        self.expect("to")
        position = self.position
        type_ = self.type()
        if not can_cast(opcode, value.type, type_):
            self.fail(f"{opcode} cannot convert {value.type} to {type_}", position)
        return Instruction(opcode, type_, [value], None, flags)

    def select(self, opcode: str, flags: FlagSet) -> Instruction:
        position = self.position
        condition = self.typed_value()
        self.expect(",")
        chosen = self.typed_value()
        self.expect(",")
        type_ = chosen.type
        other = self.operand_of(type_)
        kind = condition.type
        if kind is not I1 and (scalar_of(kind) != I1 or shape(kind) not in (None, shape(type_))):
            self.fail(f"a condition of type {condition.type} cannot select a {type_}", position)
        self.check_fast_math(flags, type_, position - 1)
        return Instruction(opcode, type_, [condition, chosen, other], None, flags)

    def lane_access(self, opcode: str, flags: FlagSet) -> Instruction:
        operands = [self.operand(VectorType)]
        type_ = operands[0].type
        self.expect(",")
        if opcode == "insertelement":
            operands.append(self.operand_of(scalar_of(type_)))
            self.expect(",")
        else:
            type_ = scalar_of(type_)
        operands.append(self.operand(IntType))
        return Instruction(opcode, type_, operands)

    def shuffle(self, opcode: str, flags: FlagSet) -> Instruction:
        left = self.operand(VectorType)
        self.expect(",")
        right = self.operand_of(left.type)
        self.expect(",")
        position = self.position
        mask = self.operand(VectorType)
        source, lanes = left.type, mask.type
        assert isinstance(source, VectorType) and isinstance(lanes, VectorType)
        picks = mask.elements if isinstance(mask, Aggregate) else (mask.element if isinstance(mask, Splat) else mask,)
        bound = 1 if source.scalable else 2 * source.count
        in_range = all(isinstance(pick, Keyword) or (isinstance(pick, Scalar) and pick.bits < bound) for pick in picks)
        if lanes.element != _I32 or lanes.scalable != source.scalable or not in_range:
            self.fail(f"the mask must be a constant vector of i32 below {bound}", position)
        return Instruction(opcode, self.scope.vector(lanes.count, source.element, lanes.scalable), [left, right, mask])

    def field_access(self, opcode: str, flags: FlagSet) -> Instruction:
        operands = [self.typed_value()]
        self.expect(",")
        position = self.position
        if opcode == "insertvalue":
            operands.append(self.typed_value())
            self.expect(",")
        whole = part = operands[0].type
        indices: list[int] = []
        while not indices or self.more_operands():
            index = self.number("an index")
            if isinstance(part, StructType) and index < len(part.fields):
                part = part.fields[index]
            elif isinstance(part, ArrayType) and index < part.count:
                part = part.element
            else:
                self.fail(f"{part} has no field {index}", self.position - 1)
            indices.append(index)
        if opcode == "insertvalue" and operands[1].type != part:
            self.fail(f"expected a value of type {part}, found {operands[1].type}", position)
        return Instruction(opcode, whole if opcode == "insertvalue" else part, operands, indices=tuple(indices))

    def element_pointer(self, opcode: str, flags: FlagSet) -> Instruction:
        start = self.position
        part = element_type = self.type()
        self.expect(",")
        operands = [self.operand(PointerType, True)]
        result = operands[0].type
        while self.more_operands():
            self.accept("inrange")  # a hint of LLVM 18 and before, with no spelling in 22
            position = self.position
            index = self.operand(IntType, True)
            if isinstance(index.type, VectorType):
                if shape(result) not in (None, shape(index.type)):
                    self.fail("the vectors of a getelementptr must have one length", position)
                result = self.scope.vector(index.type.count, scalar_of(result), index.type.scalable)
            if len(operands) > 1:
                part = self._indexed(part, index, position)
            elif not isinstance(part, StructType) and not is_sized(part):
                self.fail(f"type {part} has no size", start)
            operands.append(index)
        return Instruction(opcode, result, operands, None, flags, element_type=element_type)

    def _indexed(self, whole: Type, index: Value, position: int) -> Type:
        if isinstance(whole, (ArrayType, VectorType)):
            return whole.element
        if not isinstance(whole, StructType):
            self.fail(f"{whole} has no elements to index", position)
        if isinstance(index, Splat):
            index = index.element
        elif isinstance(index, Aggregate) and len(set(index.elements)) == 1:
            index = index.elements[0]
        if isinstance(index, Keyword) and index.word == "zeroinitializer":
            index = Scalar(scalar_of(index.type), 0)
        if not isinstance(index, Scalar) or index.type != _I32 or index.bits >= len(whole.fields):
            self.fail(f"an index into {whole} must be an i32 constant below {len(whole.fields)}", position)
        return whole.fields[index.bits]


Readers = dict[str, Callable[[Any, str, FlagSet], Instruction]]

OPERATIONS: Readers = {
    **dict.fromkeys(opcodes.FLOAT_BINARY | opcodes.INTEGER_BINARY, OperationReader.binary),
    **dict.fromkeys(PREDICATES, OperationReader.comparison),
    **dict.fromkeys(opcodes.CASTS, OperationReader.cast),
    **dict.fromkeys(("extractelement", "insertelement"), OperationReader.lane_access),
    **dict.fromkeys(("extractvalue", "insertvalue"), OperationReader.field_access),
    "fneg": OperationReader.unary,
    "select": OperationReader.select,
    "shufflevector": OperationReader.shuffle,
    "getelementptr": OperationReader.element_pointer,
}
