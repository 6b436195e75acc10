"""Where a pointer points."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir import intrinsic_name
from llfp.ir.analysis.effects import ACCESSING_INTRINSICS
from llfp.ir.analysis.uses import used_values
from llfp.ir.layout import layout_of
from llfp.ir.model import ConstantExpression, Function, Global, Instruction, Local, Scalar, Value
from llfp.ir.types import ArrayType, PointerType, StructType, Type

UNKNOWN, ARGUMENT, NOALIAS, VARIABLE, ESCAPED, PRIVATE = ORIGINS = range(6)
"""What a pointer is based on. The last two are an `alloca` whose address is handed on, and one whose is not."""


class Location(NamedTuple):
    origin: int = UNKNOWN
    object: str = ""
    base: str = ""
    """The pointer that `offset` counts from. Empty if the place within the object is not known."""
    size: int = 0
    offset: int = 0

    def __str__(self) -> str:
        return self.object or "memory"

    def in_another_iteration(self) -> Location:
        """A pointer that the loop computes has another value by then."""
        return self if self.base == self.object and self.origin != UNKNOWN else Location(self.origin, self.object)


ANYWHERE = Location()
ERRNO = Location(VARIABLE, "errno")


def may_alias(origin: int, other: int) -> bool:
    """Whether two objects with different names may be one."""
    low, high = sorted((origin, other))
    return high != PRIVATE if low == UNKNOWN else low == ARGUMENT and high in (ARGUMENT, VARIABLE)


class _Path(NamedTuple):
    root: Value
    """The pointer from which all the steps start."""
    base: Value
    """The result of the last step whose distance is not known, or else the root."""
    offset: int


class Locations:
    """The pointers of one function."""

    def __init__(self, function: Function) -> None:
        self._module, self._layout = function.module, layout_of(function.module)
        self._definitions = {each.name: each for each in function.instructions() if each.name}
        self._paths: dict[Instruction, _Path] = {}
        self._origins = {
            f"%{each.name}": NOALIAS if "noalias" in each.attributes else ARGUMENT for each in function.parameters
        }
        for block in function.blocks:
            for each in (each for each in block.instructions if each.opcode == "alloca"):
                # `llvm.stackrestore` frees a dynamic one without being given its address.
                is_static = block is function.blocks[0] and all(isinstance(size, Scalar) for size in each.operands)
                self._origins[f"%{each.name}"] = PRIVATE if is_static else ESCAPED
        for instruction in function.instructions():
            for pointer in _handed_on(instruction):
                if (place := self.of(pointer)).origin == PRIVATE:
                    self._origins[place.object] = ESCAPED

    def of(self, pointer: Value, accessed: Type | None = None) -> Location:
        """What an access of a type touches, or with no type, all that the pointer can reach."""
        pointer, base, offset = self._path(pointer)
        name, size = _name(pointer), 0
        is_variable = isinstance(pointer, Global) and pointer.name in self._module.globals
        origin = VARIABLE if is_variable else self._origins.get(name, UNKNOWN)
        with suppress(UnsupportedError):
            size = self._layout.store_size(accessed) if accessed else 0
        if size and abs(offset) < 1 << 30 and (start := _name(base)):  # a greater offset might wrap
            return Location(origin, name, start, size, offset)
        return Location(origin, name)

    def _path(self, pointer: Value) -> _Path:
        """Each step is followed once, however many accesses lie beyond it."""
        steps: dict[Instruction, Value] = {}
        # Unreachable code may be circular.
        while (step := self._address_step(pointer)) and step not in self._paths and step not in steps:
            steps[step], pointer = pointer, step.operands[0]
        path = self._paths[step] if step in self._paths else _Path(pointer, pointer, 0)
        for step, result in reversed(steps.items()):
            distance = self._constant_offset(step)
            path = _Path(path.root, result, 0) if distance is None else path._replace(offset=path.offset + distance)
            self._paths[step] = path
        return path

    def _address_step(self, pointer: Value) -> Instruction | None:
        step = self._definitions.get(pointer.name) if isinstance(pointer, Local) else None
        step = pointer.instruction if isinstance(pointer, ConstantExpression) else step
        return step if step and _is_address_step(step) else None

    def _constant_offset(self, step: Instruction) -> int | None:
        type_, offset = step.element_type, 0
        for place, index in enumerate(step.operands[1:]):
            if type_ is None or not isinstance(index, Scalar):
                return None
            count = index.bits - (
                index.bits >> self._layout.bit_size(index.type) - 1 << self._layout.bit_size(index.type)
            )
            try:
                if place and isinstance(type_, StructType):
                    offset, type_ = offset + self._layout.field_offset(type_, count), type_.fields[count]
                    continue
                if place and not isinstance(type_, ArrayType):
                    return None
                type_ = type_.element if place and isinstance(type_, ArrayType) else type_
                offset += count * self._layout.alloc_size(type_)
            except UnsupportedError:
                return None
        return offset


def _name(pointer: Value) -> str:
    return (
        f"%{pointer.name}" if isinstance(pointer, Local) else f"@{pointer.name}" if isinstance(pointer, Global) else ""
    )


def _is_address_step(instruction: Instruction) -> bool:
    return instruction.opcode == "getelementptr" and isinstance(instruction.type, PointerType)


def _handed_on(instruction: Instruction) -> list[Value]:
    """The pointers that an instruction does more with than access them or step from them."""
    if instruction.opcode == "load" or _is_address_step(instruction):
        return []
    if intrinsic_name(instruction.callee_name or "") in ACCESSING_INTRINSICS:
        return []
    values = instruction.operands[:1] if instruction.opcode == "store" else used_values(instruction)
    return [each for each in values if isinstance(each.type, PointerType)]
