"""Guessing which selects of a compiled target stand for branches that a proof had better follow."""

from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Function, Instruction, Scalar
from llfp.ir.types import IntType, PointerType


def chosen_counts(target: Function) -> list[Instruction]:
    """Those between two constants that say where a loop starts counting, as when a mode sets the length of a series."""
    loops = natural_loops(target).loops
    inside = {block for loop in loops for block in loop.blocks}
    made = {each.name: each for each in target.instructions() if isinstance(each.type, IntType | PointerType)}
    counters = (each.name for loop in loops for each in loop.header.instructions if each.opcode == "phi")
    needed = set(reachable(counters, lambda name: names_read(made[name]) if name in made else ()))
    outside = (each for block in target.blocks if block not in inside for each in block.instructions)
    selects = (each for each in outside if each.opcode == "select" and each.name in needed & made.keys())
    return [each for each in selects if all(type(e) is Scalar and e.bits > 1 for e in each.operands[1:])]
