"""Escape analysis: the locals whose addresses a function only reads and writes through. Nothing else can touch them."""

from typing import NamedTuple

from llfp.ir.analysis.cfg import reverse_postorder
from llfp.ir.analysis.effects import operand_access
from llfp.ir.analysis.offsets import constant_offset
from llfp.ir.analysis.uses import used_values
from llfp.ir.layout import DataLayout
from llfp.ir.model import Function, Instruction, Local, Value
from llfp.ir.types import PointerType

LIFETIME = "llvm.lifetime."
_RANGES = ("llvm.memcpy", "llvm.memmove", "llvm.memset")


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


def is_address_step(instruction: Instruction) -> bool:
    return instruction.opcode == "getelementptr" and isinstance(instruction.type, PointerType)


def unescaped_locals(function: Function) -> dict[str, str]:
    """By name, each pointer into an `alloca` whose address does not escape, with the name of that `alloca`.

    An address escapes by any use but an access or a `getelementptr`, even a `phi` or a comparison.
    """
    roots: dict[str, str] = {}
    for each in (each for block in reverse_postorder(function) for each in block.instructions):
        if each.opcode == "alloca" and each.name:
            roots[each.name] = each.name
        elif is_address_step(each) and each.name and type(base := each.operands[0]) is Local and base.name in roots:
            roots[each.name] = roots[base.name]
    escaped = {
        roots[operand.name]
        for each in (function.instructions() if roots else ())
        for place, operand in enumerate(used_values(each))
        if type(operand) is Local
        and operand.name in roots
        and not (operand_access(each, place) or is_address_step(each))
    }
    return {name: root for name, root in roots.items() if root not in escaped}


def private_places(function: Function, layout: DataLayout) -> dict[str, Place]:
    """The same for the locals of the entry block that have no volatile or atomic access, with each pointer's offset."""
    places = {i.name: Place(i.name, 0) for i in function.blocks[0].instructions if i.opcode == "alloca" and i.name}
    if not places:
        return {}
    unescaped, volatile = unescaped_locals(function), set()
    for each in (each for block in reverse_postorder(function) for each in block.instructions):
        if each.opcode in ("load", "store") and each.flags and (accessed := place_of(each.operands[-1], places)):
            volatile.add(accessed.local)
        elif is_address_step(each) and each.name and (base := place_of(each.operands[0], places)):
            places[each.name] = Place(base.local, _offset_after(each, base.offset, layout))
    return {name: place for name, place in places.items() if name in unescaped and place.local not in volatile}


def _offset_after(step: Instruction, before: int | None, layout: DataLayout) -> int | None:
    """An offset that may have wrapped is not known."""
    if before is None or (distance := constant_offset(step, layout)) is None:
        return None
    assert isinstance(step.type, PointerType)
    return before + distance if 0 <= before + distance < 1 << layout.index_width(step.type.address_space) - 1 else None
