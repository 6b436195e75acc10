"""A target that branches where it selects, so that each case is a path of its own.

The select stays, on a `phi` of constants. So all that changes is that a condition which is poison or undef becomes
undefined, and a source that allows the new target allows the old one.
"""

from collections.abc import Container

from llfp.ir.model import Block, Function, Instruction, Local, Scalar
from llfp.ir.transform.edit import copy_function
from llfp.ir.types import I1, VOID


def with_branches(target: Function, selects: Container[Instruction]) -> Function:
    function, blocks, ends = copy_function(target), list[Block](), dict[str, str]()
    chosen = {b for a, b in zip(target.instructions(), function.instructions(), strict=True) if a in selects}
    taken = {each.name for each in function.blocks} | {each.name for each in function.instructions()}
    taken.update(each.name for each in function.parameters)
    for block in function.blocks:
        blocks.append(Block(block.name, []))
        for each in block.instructions:
            names = arm, after, test = tuple(f"{word}.{each.name}'" for word in ("true", "cases", "test"))
            if each in chosen and each.opcode == "select" and each.operands[0].type == I1 and taken.isdisjoint(names):
                outcome = [Scalar(I1, 1), Scalar(I1, 0)]
                phi = Instruction("phi", I1, [*outcome], test, labels=(arm, blocks[-1].name))
                blocks[-1].instructions.append(Instruction("br", VOID, each.operands[:1], labels=(arm, after)))
                blocks += Block(arm, [Instruction("br", VOID, [], labels=(after,))]), Block(after, [phi])
                each.operands = [Local(I1, test), *each.operands[1:]]
            blocks[-1].instructions.append(each)
        ends[block.name] = blocks[-1].name
    for phi in (each for each in function.instructions() if each.opcode == "phi"):
        phi.labels = tuple(ends[each] for each in phi.labels)
    function.blocks = blocks
    return function
