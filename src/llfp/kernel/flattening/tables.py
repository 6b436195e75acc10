"""Reading a constant in place of a local that is a copy of it. Outside the life of the copy, that defines more."""

from collections import defaultdict

from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.layout import DataLayout
from llfp.ir.model import Function, Global, Instruction, Scalar, Value
from llfp.ir.types import I1, POINTER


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
    """Removes each local that is filled from a constant and otherwise only loaded from. Gives the constants."""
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
