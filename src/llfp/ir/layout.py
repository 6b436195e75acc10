"""Sizes, alignments and offsets, in bytes, under a module's data layout."""

import re
from typing import NoReturn

from llfp.errors import InputError, UnsupportedError
from llfp.ir.model import Module
from llfp.ir.triples import default_layout
from llfp.ir.types import ArrayType, FloatType, IntType, PointerType, StructType, Type, VectorType

_SIZED = re.compile(r"(p[a-z]*|[ifva])([0-9]{0,8})(?:\([^():]+\))?((?::[0-9]{1,8})+)")
_OTHER = re.compile(r"[eE]|[SPAG][0-9]{1,8}|F[in][0-9]+|m:[a-z]|n[0-9:]+|ni[0-9:]+|s[0-9:]*")


def _aligned(offset: int, alignment: int) -> int:
    return offset + -offset % alignment


class DataLayout:
    """A `target datalayout` string over LLVM's defaults. A type without a fixed size raises `UnsupportedError`."""

    def __init__(self, description: str = "") -> None:
        self.big_endian, self._description = False, description
        integers, floats = {8: 1, 16: 2, 32: 4, 64: 4}, {16: 2, 32: 4, 64: 8, 128: 16}
        self._alignments = {"i": integers, "f": floats, "v": {64: 8, 128: 16}, "a": {0: 1}}
        self._preferred = {("i", 64): 8, ("a", 0): 8}
        self._pointers = {0: (64, 8, 64)}  # width, alignment, width of an index
        self._structs: dict[StructType, tuple[list[int], int, int]] = {}
        for part in description.split("-") if description else ():
            if part in ("e", "E"):
                self.big_endian = part == "E"
            elif not (_OTHER.fullmatch(part) or self._set_sizes(part)):
                raise InputError(f"the data layout has an invalid part, {part[:40]!a}")

    def _set_sizes(self, part: str) -> bool:
        match = _SIZED.fullmatch(part)
        if not match:
            return False
        kind, key = match[1][0], int(match[2] or 0)
        numbers = [int(number) for number in match[3][1:].split(":")]
        if kind == "p":
            if len(numbers) < 2 or not numbers[0]:
                return False
            bits = numbers[1]
            self._preferred[kind, key] = (numbers[2] if len(numbers) > 2 else bits) // 8
            self._pointers[key] = numbers[0], bits // 8, numbers[3] if len(numbers) > 3 else numbers[0]
        else:
            bits = numbers[0] or (8 if kind == "a" else 0)
            self._alignments[kind][key] = bits // 8
            self._preferred[kind, key] = numbers[-1] // 8
        return bits >= 8 and bits.bit_count() == 1

    def _pointer(self, address_space: int) -> tuple[int, int, int]:
        return self._pointers.get(address_space, self._pointers[0])

    def pointer_width(self, address_space: int = 0) -> int:
        """In bits."""
        return self._pointer(address_space)[0]

    def index_width(self, address_space: int = 0) -> int:
        """The bits in which `getelementptr` computes."""
        return self._pointer(address_space)[2]

    def pointer_flags(self, address_space: int) -> str:
        """With `u` if its pointers are unstable, as non-integral ones are, and `e` if they have external state."""
        flags = re.findall(rf"\bp([a-z]*)0*(?:{address_space})?[:(]", self._description)
        return "".join(flags) + "u" * bool(re.search(rf"\bni(:\d+)*:0*{address_space}\b", self._description))

    def has_plain_pointers(self, address_space: int) -> bool:
        """Whether they are addresses, and nothing else."""
        is_whole = self.pointer_width(address_space) == self.index_width(address_space)
        return is_whole and not {"u", "e"}.intersection(self.pointer_flags(address_space))

    def bit_size(self, type_: Type) -> int:
        if isinstance(type_, IntType):
            return type_.width
        if isinstance(type_, FloatType):
            return type_.format.stored_width
        if isinstance(type_, PointerType):
            return self.pointer_width(type_.address_space)
        if isinstance(type_, VectorType) and not type_.scalable:
            return type_.count * self.bit_size(type_.element)
        if isinstance(type_, ArrayType):
            return 8 * type_.count * self.alloc_size(type_.element)
        if isinstance(type_, StructType):
            return 8 * self._struct(type_)[1]
        raise UnsupportedError(f"the size of {type_}")

    def store_size(self, type_: Type) -> int:
        """The bytes that a store may write."""
        return (self.bit_size(type_) + 7) // 8

    def alloc_size(self, type_: Type) -> int:
        """The distance between elements of an array."""
        if isinstance(type_, ArrayType):
            return type_.count * self.alloc_size(type_.element)
        return _aligned(self.store_size(type_), self.alignment(type_))

    def alignment(self, type_: Type) -> int:
        """The alignment that the ABI requires."""
        if isinstance(type_, IntType):
            return self._alignments["i"][self._listed_width(type_)]
        if isinstance(type_, PointerType):
            return self._pointer(type_.address_space)[1]
        if isinstance(type_, ArrayType):
            return self.alignment(type_.element)
        if isinstance(type_, StructType):
            return 1 if type_.packed else max(self._struct(type_)[2], self._alignments["a"][0])
        natural = 1 << (self.store_size(type_) - 1).bit_length()
        return self._alignments["f" if isinstance(type_, FloatType) else "v"].get(self.bit_size(type_), natural)

    def preferred_alignment(self, type_: Type) -> int:
        """What an `alloca` without `align` has."""
        if isinstance(type_, ArrayType):
            return self.preferred_alignment(type_.element)
        if isinstance(type_, IntType):
            key = "i", self._listed_width(type_)
        elif isinstance(type_, PointerType):
            key = "p", type_.address_space if type_.address_space in self._pointers else 0
        elif isinstance(type_, StructType):
            key = "a", 0
        else:
            key = "f" if isinstance(type_, FloatType) else "v", self.bit_size(type_)
        return max(self.alignment(type_), self._preferred.get(key, 1))

    def _listed_width(self, type_: IntType) -> int:
        known = self._alignments["i"]
        return min((width for width in known if width >= type_.width), default=max(known))

    def field_offset(self, struct: StructType, index: int) -> int:
        return self._struct(struct)[0][index]

    def _struct(self, struct: StructType) -> tuple[list[int], int, int]:
        """The offsets of the fields, the size, and the largest alignment of a field."""
        known = self._structs.get(struct)
        if known is None:
            offsets, size, largest = [], 0, 1
            for field in struct.fields:
                alignment = 1 if struct.packed else self.alignment(field)
                offsets.append(_aligned(size, alignment))
                size = offsets[-1] + self.alloc_size(field)
                largest = max(largest, alignment)
            known = self._structs[struct] = offsets, _aligned(size, largest), largest
        return known


class _UnknownLayout(DataLayout):
    """That of a triple which is not known. Every question about it is refused."""

    def __init__(self, triple: str) -> None:
        self._triple = triple

    def __getattr__(self, _: str) -> NoReturn:
        raise UnsupportedError(f"the data layout of the triple {self._triple!a}, without a `target datalayout`")


def named_address_space(description: str, name: str) -> int | None:
    """What `addrspace("name")` stands for: that of locals, globals or the program, or one that a `p` part names."""
    is_letter = name in ("A", "G", "P")
    pattern = f"{name}([0-9]+)" if is_letter else rf"p[a-z]*([0-9]*)\({re.escape(name)}\):.*"
    found = [int(match[1] or 0) for part in description.split("-") if (match := re.fullmatch(pattern, part))]
    return found[-1] if found else 0 if is_letter else None


def layout_description(module: Module) -> str | None:
    """The module's own, or else its triple's, as in LLVM. None if it has only a triple, and that is not known."""
    return module.data_layout or (default_layout(module.triple) if module.triple else "")


def layout_of(module: Module) -> DataLayout:
    description = layout_description(module)
    return _UnknownLayout(module.triple) if description is None else DataLayout(description)
