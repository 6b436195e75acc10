"""Alias analysis: the object that a pointer is based on, and its offset there."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.analysis.locals import is_address_step, unescaped_locals
from llfp.ir.analysis.offsets import constant_offset
from llfp.ir.layout import layout_of
from llfp.ir.model import ConstantExpression, Function, Global, Instruction, Local, Scalar, Value
from llfp.ir.types import Type

UNKNOWN, ARGUMENT, NOALIAS, VARIABLE, ESCAPED, PRIVATE = ORIGINS = range(6)
"""What a pointer is based on. The last two are an `alloca` whose address escapes, and one whose does not."""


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
        """Without the offset, if the base is a pointer that a loop may compute anew."""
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
        unescaped = unescaped_locals(function)
        for block in function.blocks:
            for each in (each for each in block.instructions if each.opcode == "alloca"):
                # `llvm.stackrestore` frees a dynamic one without being given its address.
                is_static = block is function.blocks[0] and all(isinstance(size, Scalar) for size in each.operands)
                self._origins[f"%{each.name}"] = PRIVATE if is_static and each.name in unescaped else ESCAPED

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
            distance = constant_offset(step, self._layout)
            path = _Path(path.root, result, 0) if distance is None else path._replace(offset=path.offset + distance)
            self._paths[step] = path
        return path

    def _address_step(self, pointer: Value) -> Instruction | None:
        step = self._definitions.get(pointer.name) if isinstance(pointer, Local) else None
        step = pointer.instruction if isinstance(pointer, ConstantExpression) else step
        return step if step and is_address_step(step) else None


def _name(pointer: Value) -> str:
    return (
        f"%{pointer.name}" if isinstance(pointer, Local) else f"@{pointer.name}" if isinstance(pointer, Global) else ""
    )
