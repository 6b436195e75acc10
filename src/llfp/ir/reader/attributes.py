"""Reading attributes and calling conventions."""

import re
from collections.abc import Iterable

from llfp.ieee.formats import ALL, CLASS_NAMES
from llfp.ir.catalogue.attributes import KEYWORDS, NAME_A_TYPE
from llfp.ir.literals import write_integer
from llfp.ir.model import Attributes, Scalar
from llfp.ir.opcodes import takes_fast_math_flags
from llfp.ir.reader.values import ValueReader
from llfp.ir.types import VOID, IntType, PointerType, Type, scalar_of

_NEEDS_ARGUMENT = frozenset({
    "align", "alignstack", "allockind", "allocsize", "byref", "byval", "captures", "denormal_fpenv", "dereferenceable",
    "dereferenceable_or_null", "elementtype", "inalloca", "initializes", "memory", "nofpclass", "preallocated", "range",
    "sret", "vscale_range",
})  # fmt: skip
_MAY_HAVE_ARGUMENT = _NEEDS_ARGUMENT | {"uwtable", "dead_on_return"}
_FOR_POINTERS = {"byref", "byval", "dereferenceable", "dereferenceable_or_null", "noalias", "nonnull", "sret"}
_FOR_VALUES = _FOR_POINTERS | {"immarg", "nofpclass", "noundef", "range", "returned", "signext", "zeroext"}
_OF_POINTEES = _FOR_POINTERS | {"captures", "initializes", "nocapture", "readnone", "readonly"}
_CAPTURES = ("captures", "nocapture")
_OLD_MEMORY = frozenset({
    "argmemonly", "inaccessiblemem_or_argmemonly", "inaccessiblememonly", "readnone", "readonly", "writeonly",
})  # fmt: skip
_MEMORY = _OLD_MEMORY | {"memory"}
_ACCESSES = ("none", "read", "write", "readwrite")
_ALIGNMENTS = {str(1 << power): 1 << power for power in range(8)}
"""The usual ones, which nearly every load and store has."""
_INTERVALS = re.compile(r"(\(-?[0-9]{1,20},-?[0-9]{1,20}\),?)+")
_CONVENTION_PREFIXES = ("aarch64_", "amdgpu_", "ptx_", "spir_")

_DENORMAL_KEYS = ('"denormal-fp-math"', '"denormal-fp-math-f32"')
_DENORMAL_MODES = {mode.replace("-", ""): mode for mode in ("ieee", "preserve-sign", "positive-zero", "dynamic")}


def group_name(token: str) -> str:
    return "#" + (token[1:].lstrip("0") or "0")


def _drop(attributes: Attributes, names: Iterable[str]) -> None:
    for name in names:
        attributes.pop(name, None)


class AttributeReader(ValueReader):
    def attributes(self) -> Attributes:
        """As in LLVM, the last of a kind counts, and groups come after all that is written in place."""
        found: Attributes = {}
        groups: list[Attributes] = []
        tokens = self.tokens
        while True:
            token = tokens[self.position]
            if token in KEYWORDS:
                self.position += 1
                if token in _CAPTURES:
                    _drop(found, _CAPTURES)
                if token in _NEEDS_ARGUMENT or (token in _MAY_HAVE_ARGUMENT and tokens[self.position] == "("):
                    self._argument(token, found)
                else:
                    found[token] = ""
            elif token[0] == "#" and token[1:2].isdigit():
                self.position += 1
                groups.append(self.scope.module.attribute_groups.get(group_name(token), {}))  # it may be undefined
            elif token[0] == '"' and token[-1] == '"':
                self._string_attribute(found)
            else:
                break
        if "memory" in found and not _OLD_MEMORY.isdisjoint(found):
            del found["memory"]  # the old keywords override it, wherever they stand
        for group in groups:
            if found and not _MEMORY.isdisjoint(group):
                _drop(found, _MEMORY)
            found.update(group)
        return found

    def function_attributes(self) -> Attributes:
        position = self.position
        found = self.attributes()
        if found and not _FOR_VALUES.isdisjoint(found):
            self.fail(f"{min(_FOR_VALUES.intersection(found))} applies to a value, not to a function", position)
        return found

    def check_attributes(self, attributes: Attributes, type_: Type, position: int) -> None:
        """Refuse the attributes of a value that mean nothing for its type."""
        if "nofpclass" in attributes and not takes_fast_math_flags(type_):
            self.fail(f"nofpclass does not apply to {type_}", position)
        if "range" in attributes and attributes["range"].partition(" ")[0] != str(scalar_of(type_)):
            self.fail(f"range({attributes['range']}) does not apply to {type_}", position)
        if not isinstance(scalar_of(type_), PointerType) and not _OF_POINTEES.isdisjoint(attributes):
            self.fail(f"{min(_OF_POINTEES.intersection(attributes))} does not apply to {type_}", position)
        if type_ is VOID and "noundef" in attributes:
            self.fail("noundef does not apply to void", position)

    def check_argument(self, attributes: Attributes, type_: Type, result: Type, position: int) -> None:
        self.check_attributes(attributes, type_, position)
        are_vectors = scalar_of(type_) != type_ and scalar_of(result) != result  # those may be bitcast
        if "returned" in attributes and type_ != result and not are_vectors:
            self.fail(f"returned does not apply to {type_} where the result is {result}", position)

    def convention(self) -> str:
        position = self.position
        token = self.tokens[position]
        if token[0] not in "%@" and (token.endswith("cc") or token.startswith(_CONVENTION_PREFIXES)):
            self.position += 1
            if token == "cc":
                self.number("a calling convention")
            elif token == "riscv_vls_cc":
                self.accept_parentheses()
        elif token[:2] == "cc" and token[2:].isdigit():
            self.position += 1
        return self.text_from(position)

    def alignment(self) -> int:
        if align := _ALIGNMENTS.get(self.tokens[self.position]):
            self.position += 1
            return align
        align = self.number("an alignment")
        if align.bit_count() != 1 or align > 1 << 32:
            self.fail("an alignment must be a power of two, up to 2^32", self.position - 1)
        return align

    def _string_attribute(self, found: Attributes) -> None:
        key = self.string()
        found[key] = argument = self.string()[1:-1] if self.accept("=") else ""
        if key in _DENORMAL_KEYS:
            modes = argument.split(",")
            if len(modes) > 2 or not set(modes) <= {"", *_DENORMAL_MODES.values()}:
                known = ", ".join(_DENORMAL_MODES.values())
                self.fail(f"{key} takes one or two of {known}", self.position - 1)
            if "" in modes:
                output = modes[0] or "ieee"
                found[key] = f"{output},{modes[-1] or output}"

    def _argument(self, word: str, found: Attributes) -> None:
        if word in ("align", "alignstack") and self.peek() != "(":
            self.accept("=")
            found[word] = str(self.alignment())
            return
        self.expect("(")
        position = self.position
        if word == "denormal_fpenv":
            self._denormal_environment(found)
            return
        if word == "nofpclass":
            found[word] = self._classes()
        elif word == "range":
            found[word] = self._range()
        elif word in ("align", "alignstack"):
            found[word] = str(self.alignment())
        elif word.startswith("dereferenceable"):
            found[word] = str(self.number())
        elif word in ("allocsize", "vscale_range"):
            self.number()
            if self.accept(","):
                self.number()
            found[word] = self.text_from(position)
        elif word == "memory":
            found[word] = ", ".join([self._memory_effect() for _ in self.items(")")])
            if not found[word]:
                self.fail("expected a kind of access", position)
            return
        elif word in NAME_A_TYPE:
            found[word] = str(self.data_type())
        else:
            self.position = self.after_brackets(position - 1) - 1
            if word == "initializes" and not _INTERVALS.fullmatch("".join(self.tokens[position : self.position])):
                self.fail("expected intervals of bytes, such as (0, 4)", position)
            found[word] = self.text_from(position)
        self.expect(")")

    def _memory_effect(self) -> str:
        location = ""
        if self.peek()[-1] == ":":
            location = self.peek() + " "
            self.position += 1
        elif self.tokens[self.position + 1] == ":":
            location = self.peek() + ": "
            self.position += 2
        return location + self.one_of(_ACCESSES, "none, read, write or readwrite")

    def _classes(self) -> str:
        if self.peek().isdigit():
            mask = self.number()
            if not 0 < mask <= ALL:
                self.fail(f"a mask of classes must be from 1 to {ALL}", self.position - 1)
            return str(mask)
        names = [self.one_of(CLASS_NAMES, "a floating-point class")]
        while self.peek() != ")":
            names.append(self.one_of(CLASS_NAMES, "a floating-point class"))
        return " ".join(names)

    def _range(self) -> str:
        position = self.position
        type_ = self.type()
        if not isinstance(type_, IntType):
            self.fail("a range must have an integer type", position)
        low = self._bound(type_)
        self.expect(",")
        high = self._bound(type_)
        if low == high != "0":
            self.fail("the bounds of a range must differ, unless both are 0", position)
        return f"{type_} {low}, {high}"

    def _bound(self, type_: IntType) -> str:
        position = self.position
        token = self.peek()
        bound = self.constant(type_)
        if not isinstance(bound, Scalar):
            self.fail("a bound of a range must be an integer", position)
        if type_.width == 1:
            return str(-bound.bits)
        if len(token) < 100 and token.lstrip("-").isdigit() and int(token).bit_length() > type_.width:
            self.fail(f"the bound does not fit {type_}", position)
        return write_integer(bound.bits, type_.width)

    def _denormal_environment(self, found: Attributes) -> None:
        """LLVM main's `denormal_fpenv`, read as the two string attributes of LLVM 22, which mean the same."""
        if self.peek() == ")":
            self.expected("a denormal mode")
        for _ in self.items(")"):
            for_float = self.accept("float:")
            if not for_float and self.accept("float"):
                self.expect(":")
                for_float = True
            output = self.one_of(_DENORMAL_MODES, "a denormal mode")
            input_ = self.one_of(_DENORMAL_MODES, "a denormal mode") if self.accept("|") else output
            found[_DENORMAL_KEYS[for_float]] = f"{_DENORMAL_MODES[output]},{_DENORMAL_MODES[input_]}"
