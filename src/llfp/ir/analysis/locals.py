"""The locals of a function whose addresses it only reads and writes through. Nothing else can touch them."""

from typing import NamedTuple

from llfp.ir.analysis.cfg import reverse_postorder
from llfp.ir.analysis.uses import used_values
from llfp.ir.layout import DataLayout
from llfp.ir.model import Function, Instruction, Local, Scalar, Value
from llfp.ir.types import ArrayType, StructType, VectorType

LIFETIME = "llvm.lifetime."
_RANGES = ("llvm.memcpy.", "llvm.memmove.", "llvm.memset.")


class Place(NamedTuple):
    local: str
    offset: int | None
    """None if it varies."""


def place_of(pointer: Value | None, places: dict[str, Place]) -> Place | None:
    return places.get(pointer.name) if isinstance(pointer, Local) else None


def written_through(instruction: Instruction) -> Value | None:
    """The one pointer that a store, a copy, a fill or a lifetime marker writes through."""
    name = instruction.callee_name or ""
    if instruction.opcode == "store" or name.startswith(LIFETIME):
        return instruction.operands[-1]
    return instruction.operands[0] if name.startswith(_RANGES) else None


def constant_offset(step: Instruction, layout: DataLayout) -> int | None:
    """How far a `getelementptr` moves, if that is a constant."""
    distance, type_ = 0, step.element_type
    for place, index in enumerate(step.operands[1:]):
        if not isinstance(index, Scalar) or index.bits >> 31 or type_ is None or isinstance(type_, VectorType):
            return None
        if place and isinstance(type_, StructType):
            distance, type_ = distance + layout.field_offset(type_, index.bits), type_.fields[index.bits]
        else:
            type_ = type_.element if place and isinstance(type_, ArrayType) else type_
            distance += index.bits * layout.alloc_size(type_)
    return distance


def _only_accesses(user: Instruction, place: int) -> bool:
    if user.opcode in ("load", "store"):
        return place == len(user.operands) - 1 and not user.flags
    return user.opcode == "getelementptr" or (user.callee_name or "").startswith((LIFETIME, *_RANGES))


def private_places(function: Function, layout: DataLayout) -> dict[str, Place]:
    """By name, each pointer into such a local."""
    entry = function.blocks[0].instructions
    places = {each.name: Place(each.name, 0) for each in entry if each.opcode == "alloca" and each.name}
    exposed = set()
    for each in (each for block in reverse_postorder(function) for each in block.instructions) if places else ():
        if each.opcode == "getelementptr" and each.name and (base := place_of(each.operands[0], places)):
            distance = constant_offset(each, layout)
            offset = None if distance is None or base.offset is None else base.offset + distance
            places[each.name] = Place(base.local, offset)
    for each in function.instructions() if places else ():
        for place, operand in enumerate(used_values(each)):
            if (found := place_of(operand, places)) and not _only_accesses(each, place):
                exposed.add(found.local)
    return {name: place for name, place in places.items() if place.local not in exposed}
