"""Reading operands: names, constants and metadata."""

from llfp.errors import Span
from llfp.ir import limits, types
from llfp.ir.literals import read_float, read_integer
from llfp.ir.model import Aggregate, Global, Keyword, Local, Scalar, Splat, Value, Verbatim
from llfp.ir.names import unescape
from llfp.ir.reader.tokens import canonical_node, shown
from llfp.ir.reader.types import Scope, TypeReader
from llfp.ir.types import METADATA, ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType, byte_width

_BYTE = IntType(8)
_BYTES = [Scalar(_BYTE, byte) for byte in range(256)]
_ASSEMBLY_OPTIONS = ("sideeffect", "alignstack", "inteldialect", "unwind")
_NAN_WORDS = ("+nan", "-nan", "+snan", "-snan")


class ValueReader(TypeReader):
    def __init__(self, scope: Scope, start: int, end: int, place: Span) -> None:
        super().__init__(scope, start, end, place)
        self.values: dict[str, Value] = {}
        """What a token stood for when last seen: the defined locals, and constants."""
        self.forward: dict[str, tuple[Local, int]] = {}
        """Locals that are used but not yet defined, each with its first use."""

    def typed_value(self) -> Value:
        tokens, position = self.tokens, self.position
        known = self.values.get(tokens[position + 1])
        if known is not None and known.type is self.types.get(tokens[position]):
            self.position = position + 2
            return known
        return self.value(self.data_type())

    def value(self, type_: Type) -> Value:
        position = self.position
        token = self.tokens[position]
        known = self.values.get(token)
        if known is not None and known.type is type_:
            self.position = position + 1
            return known
        if token[0] != "%":
            return self.constant(type_)
        if known is None:
            known = self.forward.setdefault(token, (Local(type_, token[1:]), position))[0]
        if known.type != type_:
            self.fail(f"{shown(token)} has type {known.type}, expected {type_}")
        self.position = position + 1
        return known

    def typed_constant(self) -> Value:
        return self.constant(self.data_type())

    def constant(self, type_: Type) -> Value:
        position = self.position
        token = self.tokens[position]
        value: Value | None
        if token == "zeroinitializer" and isinstance(type_, (IntType, FloatType)):
            value = Scalar(type_, 0)
        elif token in ("undef", "poison", "zeroinitializer", "null", "none"):
            if (token == "null" and not isinstance(type_, PointerType)) or (token == "none" and type_ != types.TOKEN):
                self.fail(f"{token} cannot have type {type_}")
            value = Keyword(type_, token)
        elif token[0] == "@":
            value = self._global(type_, token)
        elif token[0] in "0123456789+-" or token in ("true", "false") or token[1:3] == "0x":
            value = self._scalar(type_, token)
        else:
            self.descend()
            value = self._compound(type_, token)
            self.depth -= 1
            if value.type is not type_ and value.type != type_:
                self.fail(f"the constant has type {value.type}, expected {type_}", position)
            return value
        if self.position == position:
            self.values[token] = value
        self.position += 1
        return value

    def constant_expression(self) -> Value:
        self.expected("a value")

    def _global(self, type_: Type, token: str) -> Value:
        if not isinstance(type_, PointerType):
            self.fail(f"{shown(token)} is a pointer, expected {type_}")
        module = self.scope.module
        if not (token.startswith("@llvm.") or token in module.names_in_text or token[1:] in module.origins):
            self.fail(f"{shown(token)} is not defined")
        name = token[1:]
        return Global(type_, module.aliases[name], name) if name in module.aliases else Global(type_, name)

    def _scalar(self, type_: Type, token: str) -> Value:
        position = self.position
        if token in _NAN_WORDS and self.tokens[position + 1] == "(":
            self.position = self.after_brackets(position + 1) - 1
            token = "".join(self.tokens[position : self.position + 1])
        if len(token) > limits.LITERAL_LENGTH:
            self.fail(f"the number is longer than the limit of {limits.LITERAL_LENGTH} characters", position)
        try:
            if isinstance(type_, FloatType):
                return Scalar(type_, read_float(token, type_.format))
            if isinstance(type_, IntType):
                return Scalar(type_, read_integer(token, type_.width))
            if width := byte_width(type_):
                return Verbatim(type_, str(read_integer(token, width)))
            cause = ""
        except ValueError as error:
            cause = f": {error}"
        self.fail(f"'{shown(token)}' is not a constant of type {type_}{cause}", position)

    def _compound(self, type_: Type, token: str) -> Value:
        position = self.position
        if token in ("[", "{", "<"):
            return self._aggregate(type_)
        if self.accept("c"):
            raw = unescape(self.string()[1:-1])
            if isinstance(type_, ArrayType) and byte_width(type_.element) == 8:
                return Verbatim(ArrayType(len(raw), type_.element), self.text_from(position))
            return Aggregate(ArrayType(len(raw), _BYTE), tuple(map(_BYTES.__getitem__, raw)))
        if self.accept("splat"):
            self.expect("(")
            element = self.typed_constant()
            self.expect(")")
            if not isinstance(type_, VectorType) or type_.element != element.type:
                self.fail(f"a splat of {element.type} cannot have type {type_}", position)
            return Splat(type_, element)
        if self.accept("asm"):
            while self.peek() in _ASSEMBLY_OPTIONS:
                self.position += 1
            self.string()
            self.expect(",")
            self.string()
        elif self.accept("blockaddress") or self.accept("ptrauth"):
            self.skip_parentheses()
        elif self.accept("dso_local_equivalent") or self.accept("no_cfi"):
            self.constant(type_)
        else:
            return self.constant_expression()
        if not isinstance(type_, PointerType):
            self.fail(f"{token} gives a pointer, expected {type_}", position)
        return Verbatim(type_, self.text_from(position))

    def _aggregate(self, type_: Type) -> Value:
        start = self.position
        opener = self.tokens[start]
        packed = opener == "<" and self.tokens[start + 1] == "{"
        self.position += 1 + packed
        elements = tuple([self.typed_value() for _ in self.items("}" if packed else "]>}"["[<{".index(opener)])])
        if packed:
            self.expect(">")
        if isinstance(type_, StructType) and (packed if type_.packed else opener == "{"):
            count, wanted = len(type_.fields), type_.fields
        elif (isinstance(type_, ArrayType) and opener == "[") or (
            isinstance(type_, VectorType) and opener == "<" and not packed and not type_.scalable
        ):
            count, wanted = type_.count, (type_.element,) * len(elements)
        else:
            self.fail(f"expected a constant of type {type_}", start)
        if len(elements) != count:
            self.fail(f"{type_} has {count} elements, found {len(elements)}", start)
        for element, element_type in zip(elements, wanted, strict=True):
            if element.type is not element_type and element.type != element_type:
                self.fail(f"an element has type {element.type}, expected {element_type}", start)
            if isinstance(element, Local):
                self.fail(f"a constant cannot hold %{shown(element.name)}", start)
        return Aggregate(type_, elements)

    def metadata_node(self) -> str:
        """A reference to a node, or a node or string written in place."""
        position = self.position
        token = self.tokens[position]
        if token in self.scope.module.metadata:
            self.position += 1
            return token
        if token[0] != "!":
            self.expected("metadata")
        self.position += 1
        if token[1:2] == '"':
            return token
        if token[1:2].isdigit():
            self.fail(f"{shown(token)} is not defined", position)
        self.expect("{" if token == "!" else "(")
        self.position = self.after_brackets(position + 1)
        return canonical_node(self.text_from(position))

    def metadata_operand(self) -> Value:
        """What follows the type `metadata`: a node, or a value with its type."""
        position = self.position
        if self.tokens[position][0] == "!":
            return Verbatim(METADATA, self.metadata_node())
        self.typed_value()
        return Verbatim(METADATA, self.text_from(position))
