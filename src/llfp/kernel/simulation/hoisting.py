"""Taking the values of a source's loads before the loops that cannot change them, as the target mostly has.

The load stays where it is, with all that it requires. Only its value comes from a `PEEK`, which requires nothing. Each
use of that value follows the load, and by `!tbaa` no store of the loop has touched its bytes, so the two are equal.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace

from llfp.ir.analysis.cfg import Loop, natural_loops, predecessors
from llfp.ir.analysis.type_aliasing import Tag, access_type, are_apart, read_tag
from llfp.ir.analysis.uses import names_read
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.catalogue.operations import Trait, intrinsics_with
from llfp.ir.model import Block, Function, Instruction, Module
from llfp.ir.types import VOID, VectorType

PEEK = "peek"
_ONLY_COMPUTE = {"getelementptr", "sext", "zext", "trunc", "add", "sub", "mul", "shl"}
_STORE_NOTHING = {"llvm.lifetime.end", "llvm.assume"}
_STORE_NOTHING |= {f"llvm.{each}" for each in intrinsics_with(Trait.FLOAT | Trait.PURE)}


def _tag(module: Module, load: Instruction) -> Tag | None:
    is_plain = load.opcode == "load" and not (load.flags or isinstance(load.type, VectorType))
    return read_tag(module, load.metadata["tbaa"]) if is_plain and "tbaa" in load.metadata else None


def _depths(target: Function) -> dict[Tag | None, int]:
    """How deep in its loops the target still loads with each tag. That only guides what is hoisted."""
    found: dict[Tag | None, int] = {}
    for block, loop in natural_loops(target).innermost.items():
        for each in (each for each in block.instructions if each.opcode == "load" and "tbaa" in each.metadata):
            tag = read_tag(target.module, each.metadata["tbaa"])
            found[tag] = max(found.get(tag, 0), loop.depth)
    return found


def _may_store(each: Instruction) -> bool:
    """A library call that gives a number writes at most `errno`, which no load of a simulation may read."""
    name = each.callee_name or ""
    if not each.call:
        return each.opcode == "store"
    return intrinsic_name(name) not in _STORE_NOTHING if name.startswith("llvm.") else each.type == VOID


def hoisted(
    module: Module, blocks: list[Block], loops: Sequence[Loop], events: Container[Block], target: Function
) -> Iterator[tuple[Instruction, Instruction]]:
    """Gives each new `PEEK` with its load. The loops are outer before inner."""
    sources, depths = predecessors(blocks), _depths(target)
    for loop in reversed(loops):
        before = [each for each in sources[loop.header] if each not in loop.blocks]
        if len(before) != 1 or any(each in events for each in loop.blocks):
            continue
        inside = {each.name: (block, each) for block in loop.blocks for each in block.instructions if each.name}
        stored = {access_type(module, e) for block in loop.blocks for e in block.instructions if _may_store(e)}
        steady: dict[str | None, None] = {}

        def move(name: str, inside: dict[str, tuple[Block, Instruction]] = inside, to: Block = before[0]) -> None:
            block, each = inside.pop(name)
            for operand in names_read(each):
                if operand in inside:
                    move(operand)
            block.instructions.remove(each)
            to.instructions.insert(-1, each)

        for name, (block, each) in list(inside.items()):
            if not all(one in steady or one not in inside for one in names_read(each)):
                continue
            if each.opcode in _ONLY_COMPUTE:
                steady[name] = None
            elif (tag := _tag(module, each)) and depths.get(tag, 0) < loop.depth:
                if not all(are_apart(access_type(module, each), kind) for kind in stored):
                    continue
                if each.detail != PEEK:
                    block.instructions.insert(block.instructions.index(each), stays := replace(each, name=None))
                    each.detail = PEEK
                    yield each, stays
                move(name)
