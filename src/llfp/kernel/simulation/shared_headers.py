"""Making one loop of two that start at the same place, as LLVM does where a draw has two ways to be rejected."""

from collections.abc import Mapping

from llfp.ir.analysis.cfg import Loop, natural_loops, predecessors
from llfp.ir.model import Block, Function, Instruction


def _only_jumps(block: Block) -> bool:
    return len(block.instructions) == 1 and block.instructions[0].opcode == "br" and not block.instructions[0].operands


def _has_several_ways_back(target: Function) -> bool:
    sources = predecessors(target)
    latches = (each.latches for each in natural_loops(target).loops)
    return any(
        others or (len(sources[first]) > 1 and all(each.opcode in ("phi", "br") for each in first.instructions))
        for first, *others in latches
    )


def _may_merge(outer: Loop, inner: Loop, owners: Mapping[Instruction, Function]) -> bool:
    """The new loop promises to end only if both did. No promise may be a callee's, or be about iterations."""
    made = [each for block in outer.blocks for each in block.instructions]
    functions = {id(owners.get(each.instructions[-1])) for each in (*outer.latches, *inner.latches)}
    is_next = _only_jumps(outer.header) and outer.header.instructions[0].labels == (inner.header.name,)
    # A phi has one value for each predecessor.
    is_next &= set(outer.latches).isdisjoint(inner.latches) or inner.header.instructions[0].opcode != "phi"
    return is_next and len(functions) == 1 and not any("llvm.access.group" in each.metadata for each in made)


def merge_nest(blocks: list[Block], owners: Mapping[Instruction, Function], target: Function) -> bool:
    """Go past one header that only jumps to the next. Whether there was one."""
    nests = ((each, one) for each in natural_loops(blocks).loops for one in each.children)
    outer, inner = next((each for each in nests if _may_merge(*each, owners)), (None, None))
    if not (outer and inner and _has_several_ways_back(target)):
        return False
    old, sources = outer.header.name, predecessors(blocks)[outer.header]
    for last in (each.instructions[-1] for each in sources):
        last.labels = tuple(inner.header.name if each == old else each for each in last.labels)
    for phi in (each for each in inner.header.instructions if each.opcode == "phi"):
        rows = [(value, label) for value, label in zip(phi.operands, phi.labels, strict=True) if label != old]
        rows += [(phi.operands[phi.labels.index(old)], each.name) for each in sources]
        phi.operands, phi.labels = [value for value, _ in rows], tuple(label for _, label in rows)
    blocks.remove(outer.header)
    return True
