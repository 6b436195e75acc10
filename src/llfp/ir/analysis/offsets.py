"""How far a `getelementptr` moves, in bytes. The address wraps at the index width, and these offsets do not."""

from contextlib import suppress

from llfp.errors import UnsupportedError
from llfp.ir.layout import DataLayout
from llfp.ir.model import Instruction, Scalar, Value
from llfp.ir.types import ArrayType, IntType, StructType, Type


def gep_offset(step: Instruction, layout: DataLayout) -> tuple[int, list[tuple[Value, int]]] | None:
    """A constant, and each variable index with its stride. None if it steps into a vector or over an unsized type."""
    if step.opcode != "getelementptr" or step.element_type is None:
        return None
    constant, scaled = 0, []
    type_: Type = ArrayType(0, step.element_type)
    with suppress(UnsupportedError):
        for index in step.operands[1:]:
            if isinstance(type_, StructType) and isinstance(index, Scalar):
                constant, type_ = constant + layout.field_offset(type_, index.bits), type_.fields[index.bits]
                continue
            if not isinstance(type_, ArrayType):
                return None
            type_ = type_.element
            if isinstance(index, Scalar) and isinstance(index.type, IntType):
                signed = index.bits - (index.bits >> index.type.width - 1 << index.type.width)
                constant += signed * layout.alloc_size(type_)
            else:
                scaled.append((index, layout.alloc_size(type_)))
        return constant, scaled
    return None


def constant_offset(step: Instruction, layout: DataLayout) -> int | None:
    found = gep_offset(step, layout)
    return found[0] if found and not found[1] else None
