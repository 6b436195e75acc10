"""Local arrays that are indexed in a loop, and so stay in memory, although LLVM unrolls the loop and drops them."""

from collections import defaultdict
from collections.abc import Callable

from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.layout import DataLayout, layout_of
from llfp.ir.model import Function, Global, Instruction, Local, Scalar, Value
from llfp.ir.types import I1, POINTER, VOID, ArrayType, FloatType, IntType

_MOST_STORES = 64


def _copied(function: Function, layout: DataLayout, local: Instruction, copy: Instruction) -> Value | None:
    """The constant, if this copies the whole of it to the whole of the local."""
    if not (copy.opcode == "call" and (copy.callee_name or "").startswith("llvm.memcpy.p0.p0.")):
        return None
    to, origin, length, is_volatile = copy.operands
    table = function.module.globals.get(origin.name) if type(origin) is Global else None
    if not (table and table.constant and table.linkage in ("private", "internal") and local.element_type):
        return None
    is_whole = getattr(length, "bits", -1) == layout.alloc_size(local.element_type) == layout.alloc_size(table.type)
    is_plain = is_volatile == Scalar(I1, 0) and not (table.thread_local or local.operands or local.flags)
    is_aligned = 0 < local.align <= table.align
    return origin if is_whole and is_plain and is_aligned and getattr(to, "name", "") == local.name else None


def drop_copied_tables(function: Function, layout: DataLayout) -> dict[str, Value]:
    """Removes each local that is filled from a constant and otherwise only loaded from. Gives the constants.

    Outside the life of the copy, that defines more."""
    locals_ = [each for each in function.instructions() if each.opcode == "alloca" and each.type == POINTER]
    users, found, gone = defaultdict[str | None, list[Instruction]](list), dict[str, Value](), set[Instruction]()
    for each in function.instructions() if locals_ else ():
        for name in names_read(each):
            users[name].append(each)
    for local in locals_:
        steps = reachable([local], lambda step: (each for each in users[step.name] if each.opcode == "getelementptr"))
        uses = (each for step in steps for each in users[step.name] if each.opcode != "getelementptr")
        others = [each for each in uses if each.opcode != "load" or each.flags]
        writes = [each for each in others if not (each.callee_name or "").startswith("llvm.lifetime.")]
        if len(writes) == 1 and (table := _copied(function, layout, local, writes[0])):
            found[local.name or ""] = table
            gone.update(others, [local])
    for block in function.blocks if gone else ():
        block.instructions = [each for each in block.instructions if each not in gone]
    return found


def _stores(
    local: Instruction, fill: Instruction, layout: DataLayout, fresh: Callable[[str], str]
) -> list[Instruction]:
    """The same as a fill of the whole of an array of numbers with zeros. Nothing if it is another fill."""
    pointer, byte, length, is_volatile = fill.operands
    if not (isinstance(whole := local.element_type, ArrayType) and isinstance(whole.element, FloatType | IntType)):
        return []
    size, total = layout.alloc_size(whole.element), layout.alloc_size(whole)
    is_dense = layout.bit_size(whole.element) == 8 * size and total <= _MOST_STORES * size and not local.operands
    if not is_dense or [getattr(each, "bits", -1) for each in (byte, length, is_volatile)] != [0, total, 0]:
        return []
    found = list[Instruction]()
    for offset in range(0, total, size):
        operands, name = [pointer, Scalar(IntType(64), offset // size)], fresh("element")
        align = min(local.align or 1, size & -size)
        found += (
            Instruction("getelementptr", POINTER, operands, name, frozenset({"inbounds"}), element_type=whole.element),
            Instruction("store", VOID, [Scalar(whole.element, 0), Local(POINTER, name)], align=align, span=fill.span),
        )
    return found


def spell_out_fills(function: Function, target: Function, fresh: Callable[[str], str]) -> bool:
    """Makes stores of those whose length no fill of the target has. Whether there was one."""

    def is_fill(each: Instruction) -> bool:
        return each.opcode == "call" and (each.callee_name or "").startswith("llvm.memset.p0.")

    kept, is_changed = [each.operands[2] for each in target.instructions() if is_fill(each)], False
    locals_ = {Local(POINTER, each.name or ""): each for each in function.instructions() if each.opcode == "alloca"}
    for block in function.blocks:
        for fill in [each for each in block.instructions if is_fill(each) and each.operands[2] not in kept]:
            local = locals_.get(fill.operands[0]) if type(fill.operands[0]) is Local else None
            if stores := local and _stores(local, fill, layout_of(function.module), fresh):
                place, is_changed = block.instructions.index(fill), True
                block.instructions[place : place + 1] = stores
    return is_changed
