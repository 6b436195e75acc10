"""The types of LLVM IR. `str` gives a type's spelling."""

from __future__ import annotations

from dataclasses import dataclass, field

from llfp.ieee.formats import Format


@dataclass(frozen=True, slots=True)
class IntType:
    width: int

    def __str__(self) -> str:
        return f"i{self.width}"


@dataclass(frozen=True, slots=True)
class FloatType:
    format: Format

    def __str__(self) -> str:
        return self.format.name


@dataclass(frozen=True, slots=True)
class PointerType:
    """A pointer. Typed pointers are read as opaque ones, as LLVM does."""

    address_space: int = 0

    def __str__(self) -> str:
        return f"ptr addrspace({self.address_space})" if self.address_space else "ptr"


@dataclass(frozen=True, slots=True)
class VectorType:
    count: int
    element: Type
    scalable: bool = False

    def __str__(self) -> str:
        return f"<{'vscale x ' if self.scalable else ''}{self.count} x {self.element}>"


@dataclass(frozen=True, slots=True)
class ArrayType:
    count: int
    element: Type

    def __str__(self) -> str:
        return f"[{self.count} x {self.element}]"


@dataclass(frozen=True, slots=True)
class StructType:
    """A struct. Two with the same fields are equal, whatever their names."""

    fields: tuple[Type, ...]
    packed: bool = False
    name: str | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        if self.name is not None:
            return f"%{self.name}"
        body = f"{{ {', '.join(map(str, self.fields))} }}" if self.fields else "{}"
        return f"<{body}>" if self.packed else body


@dataclass(frozen=True, slots=True)
class OtherType:
    """`void`, `label`, `metadata`, `token`, an opaque struct, a target type, a byte type: known by spelling alone."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


Type = IntType | FloatType | PointerType | VectorType | ArrayType | StructType | OtherType

VOID = OtherType("void")
METADATA = OtherType("metadata")
TOKEN = OtherType("token")
LABEL = OtherType("label")
I1 = IntType(1)
POINTER = PointerType()


def byte_width(type_: Type) -> int:
    """The N of LLVM main's byte type `bN`, and 0 for any other type."""
    return int(type_.spelling[1:]) if isinstance(type_, OtherType) and type_.spelling[0] == "b" else 0


def holds_pointer(type_: Type) -> bool:
    if isinstance(type_, StructType):
        return any(map(holds_pointer, type_.fields))
    return holds_pointer(type_.element) if isinstance(type_, ArrayType | VectorType) else isinstance(type_, PointerType)


def scalar_of(type_: Type) -> Type:
    """A vector's element type, or the type itself."""
    return type_.element if isinstance(type_, VectorType) else type_
