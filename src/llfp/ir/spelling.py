"""Printing values, attributes and instructions, in the forms that LLVM 22 reads."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from llfp.ir import model
from llfp.ir.literals import write_float, write_integer
from llfp.ir.model import Aggregate, Attributes, Call, Global, Instruction, Keyword, Local, Scalar, Splat, Value
from llfp.ir.names import quote
from llfp.ir.opcodes import CASTS, FLOAT_BINARY, INTEGER_BINARY
from llfp.ir.types import METADATA, VOID, ArrayType, FloatType, IntType, PointerType, StructType, Type

_FLAG_ORDER = (
    "fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "inbounds", "nusw", "nuw", "nsw", "exact",
    "disjoint", "nneg", "samesign", "atomic", "weak", "volatile", "inalloca", "swifterror", "cleanup",
)  # fmt: skip
_ONE_TYPE = FLOAT_BINARY | INTEGER_BINARY | {"icmp", "fcmp"}
# In text, a `%name` that follows a type is a value. Elsewhere it is a type.
_LOCAL_IN_TEXT = re.compile(r'(?<=[\w$.>\]})*"-] )(?<![0-9] x )(?<! to )%([-\w$.]+|"[^"]*")')


def words(*parts: object) -> str:
    return " ".join([str(part) for part in parts if part])


def print_flags(flags: frozenset[str]) -> str:
    if not flags:
        return ""
    if flags >= model.FAST_MATH_FLAGS:
        flags = flags - model.FAST_MATH_FLAGS | {"fast"}
    return " ".join(sorted(flags, key=_FLAG_ORDER.index))


def print_attributes(attributes: Attributes, in_group: bool = False) -> str:
    parts = []
    for key, argument in attributes.items():
        if not argument:
            parts.append(key)
        elif key[0] == '"':
            parts.append(f'{key}="{argument}"')
        elif in_group and key in ("align", "alignstack"):
            parts.append(f"{key}={argument}")
        else:
            parts.append(f"align {argument}" if key == "align" else f"{key}({argument})")
    return " ".join(parts)


def print_value(value: Value) -> str:
    """An operand, without its type."""
    return Speller().value(value)


def print_instruction(instruction: Instruction, brief: bool = False) -> str:
    """One line. The brief form, for messages, leaves out attachments, alignment and a call's string attributes."""
    return Speller(brief=brief).instruction(instruction)


def label_of(instruction: Instruction) -> str:
    """How a message names an instruction."""
    return f"`%{instruction.name}`" if instruction.name else f"`{print_instruction(instruction, brief=True)}`"


@dataclass
class Speller:
    """Prints with a function's final names, and a module's attribute groups and aliases, where those are given."""

    names: Mapping[str, str] | None = None
    groups: Mapping[frozenset[tuple[str, str]], str] = field(default_factory=dict)
    brief: bool = False
    aliases: Mapping[str, str] | None = None

    def local(self, name: str) -> str:
        return "%" + (self.names.get(name, name) if self.names else name)

    def in_metadata(self, text: str) -> str:
        """Text that mentions locals, under their final names. One that was deleted is poison, as in LLVM."""
        names = self.names
        if names is None or "%" not in text or text.startswith('!"'):
            return text
        return _LOCAL_IN_TEXT.sub(lambda match: self.local(match[1]) if match[1] in names else "poison", text)

    def function_attributes(self, attributes: Attributes) -> str:
        if not attributes:
            return ""
        if self.brief:
            attributes = {key: argument for key, argument in attributes.items() if key[0] != '"'}
        return self.groups.get(frozenset(attributes.items())) or print_attributes(attributes)

    def typed(self, value: Value) -> str:
        return f"{value.type} {self.value(value)}"

    def typed_list(self, values: Iterable[Value]) -> str:
        return ", ".join([f"{value.type} {self.value(value)}" for value in values])

    def value(self, value: Value) -> str:
        if isinstance(value, Local):
            return self.local(value.name)
        if isinstance(value, Scalar):
            if isinstance(value.type, FloatType):
                return write_float(value.bits, value.type.format)
            assert isinstance(value.type, IntType)
            return write_integer(value.bits, value.type.width)
        if isinstance(value, Global):
            is_known = value.alias and (self.aliases is None or self.aliases.get(value.alias) == value.name)
            return "@" + (value.alias if is_known else value.name)
        if isinstance(value, Keyword):
            return value.word
        if isinstance(value, Aggregate):
            return self._aggregate(value)
        if isinstance(value, Splat):
            return f"splat ({self.typed(value.element)})"
        if isinstance(value, model.ConstantExpression):
            inner = value.instruction
            head = words(inner.opcode, print_flags(inner.flags), inner.predicate, inner.detail)
            return f"{head} ({self._operands(inner)})"
        return self.in_metadata(value.text) if value.type == METADATA else value.text

    def _aggregate(self, value: Aggregate) -> str:
        type_, elements = value.type, value.elements
        if isinstance(type_, ArrayType):
            if type_.element == IntType(8) and elements:
                characters = bytes([element.bits for element in elements if isinstance(element, Scalar)])
                if len(characters) == len(elements):
                    return "c" + quote(characters)
            return f"[{self.typed_list(elements)}]"
        if isinstance(type_, StructType):
            body = f"{{ {self.typed_list(elements)} }}" if elements else "{}"
            return f"<{body}>" if type_.packed else body
        return f"<{self.typed_list(elements)}>"

    def instruction(self, instruction: Instruction) -> str:
        text = self._call(instruction, instruction.call) if instruction.call else self._plain(instruction)
        if not self.brief:
            for kind, node in instruction.metadata.items():
                text += f", !{kind} {node}"
        if instruction.name is None or instruction.type == VOID:
            return text
        return f"{self.local(instruction.name)} = {text}"

    def _operands(self, instruction: Instruction) -> str:
        """The common form: each operand with its type."""
        text = self.typed_list(instruction.operands)
        if instruction.opcode in CASTS:
            return f"{text} to {instruction.type}"
        if instruction.element_type is not None:
            return f"{instruction.element_type}, {text}" if text else str(instruction.element_type)
        return text + "".join([f", {index}" for index in instruction.indices])

    def _plain(self, instruction: Instruction) -> str:
        opcode, operands, type_ = instruction.opcode, instruction.operands, instruction.type
        flags = print_flags(instruction.flags)
        if opcode in _ONE_TYPE:
            rest = f"{self.typed(operands[0])}, {self.value(operands[1])}"
        elif opcode == "phi":
            pairs = zip(operands, instruction.labels, strict=True)
            rest = words(type_, ", ".join([f"[ {self.value(value)}, {self.local(label)} ]" for value, label in pairs]))
        elif opcode == "landingpad":
            clauses = zip(instruction.detail.split(), operands, strict=True)
            return words(opcode, type_, flags, *(f"{kind} {self.typed(clause)}" for kind, clause in clauses))
        elif opcode in ("catchpad", "cleanuppad"):
            rest = f"within {self.value(operands[0])} [{self.typed_list(operands[1:])}]"
        elif instruction.labels or opcode in ("indirectbr", "cleanupret"):
            rest = self._branch(instruction)
        else:
            rest = self._operands(instruction)
            if opcode == "load":
                rest = f"{type_}, {rest}"
            elif opcode == "va_arg":
                rest = f"{rest}, {type_}"
            elif opcode == "ret":
                rest = rest or "void"
            if instruction.detail:
                rest = words(rest, instruction.detail)
            if instruction.align and not self.brief:
                rest += f", align {instruction.align}"
            if opcode == "alloca" and _space(type_):
                rest += f", {_space(type_)}"
        return words(opcode, flags, instruction.predicate, rest)

    def _labels(self, instruction: Instruction) -> list[str]:
        return [f"label {self.local(label)}" for label in instruction.labels]

    def _branch(self, instruction: Instruction) -> str:
        opcode, operands, labels = instruction.opcode, instruction.operands, self._labels(instruction)
        if opcode == "br":
            return ", ".join([*map(self.typed, operands), *labels])
        if opcode == "switch":
            first, *cases = (f"{self.typed(value)}, {label}" for value, label in zip(operands, labels, strict=True))
            return words(first, "[", *cases, "]")
        if opcode == "indirectbr":
            return f"{self.typed(operands[0])}, [{', '.join(labels)}]"
        pad = self.value(operands[0])
        if opcode == "catchret":
            return f"from {pad} to {labels[0]}"
        unwind = instruction.detail or labels.pop()
        if opcode == "cleanupret":
            return f"from {pad} unwind {unwind}"
        return f"within {pad} [{', '.join(labels)}] unwind {unwind}"

    def _call(self, instruction: Instruction, call: Call) -> str:
        # An optimizer that adds arguments need not add their empty attributes.
        attributes = [*call.argument_attributes, *[{}] * (len(instruction.operands) - len(call.argument_attributes))]
        arguments = [
            words(value.type, print_attributes(own), self.value(value))
            for value, own in zip(instruction.operands, attributes, strict=False)
        ]
        if instruction.detail:
            arguments.append(instruction.detail)
        bundles = ", ".join([f'"{tag}"({self.typed_list(values)})' for tag, values in call.bundles])
        text = words(
            call.tail,
            instruction.opcode,
            print_flags(instruction.flags),
            call.convention,
            print_attributes(call.return_attributes),
            _space(call.callee.type),
            instruction.type,
            call.variadic_signature,
            f"{self.value(call.callee)}({', '.join(arguments)})",
            self.function_attributes(call.attributes),
            bundles and f"[ {bundles} ]",
        )
        if not instruction.labels:
            return text
        normal, *others = self._labels(instruction)
        if instruction.opcode == "invoke":
            return f"{text} to {normal} unwind {others[0]}"
        return f"{text} to {normal} [{', '.join(others)}]"


def _space(pointer: Type) -> str:
    return f"addrspace({pointer.address_space})" if isinstance(pointer, PointerType) and pointer.address_space else ""
