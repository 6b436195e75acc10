"""Moving a loop's test from its top to its bottom, as LLVM does, so that the two forms run in step.

The header is copied to the way in and to the end of the turn. It then runs a second time at the top, where its answer
is known to be "go on"; so it must give the same answer twice, and do nothing else.
"""

from dataclasses import replace

from llfp.ir.analysis.cfg import Dominators, Loop, natural_loops
from llfp.ir.model import Block, Function, Instruction, Local, Value
from llfp.ir.types import VOID

_REPEATABLE = frozenset(
    "phi br icmp add sub mul sdiv udiv srem urem shl lshr ashr and or xor sext zext trunc getelementptr".split()  # noqa: SIM905
)


def _is_repeatable(instruction: Instruction) -> bool:
    if instruction.opcode in ("load", "fcmp"):
        return not instruction.flags
    return instruction.opcode in _REPEATABLE and (instruction.opcode != "phi" or not instruction.flags)


def _tests_at_top(loop: Loop) -> bool:
    inside, end = {block.name for block in loop.blocks}, loop.header.instructions[-1]
    around = loop.parent
    while around and around.header.name not in end.labels:
        around = around.parent
    return (
        end.opcode == "br"
        and not around  # its branch would be the end of that loop's turn too
        and sorted(label in inside for label in end.labels) == [False, True]
        and len(loop.latches) == 1
        and inside.issuperset(loop.latches[0].instructions[-1].labels)
        and all(map(_is_repeatable, loop.header.instructions))
    )


def loops_that_test_at_top(function: Function) -> int:
    return sum(map(_tests_at_top, natural_loops(function).loops))


def _phi(name: str | None, like: Instruction, incoming: list[tuple[Value, str]]) -> Instruction:
    values, labels = zip(*incoming, strict=True)
    return Instruction("phi", like.type, list(values), name, like.flags, labels=labels, span=like.span)


def _incoming(phi: Instruction) -> list[tuple[Value, str]]:
    return list(zip(phi.operands, phi.labels, strict=True))


def _rotate(blocks: list[Block], loop: Loop) -> None:
    header, tree = loop.header, Dominators(blocks)
    inside, made = {block.name for block in loop.blocks}, {each.name: each for each in header.instructions if each.name}
    phis, test = [each for each in header.instructions if each.opcode == "phi"], header.instructions[-1]
    [way_out] = (block for block in tree.successors[header] if block.name not in inside)
    first, again, never = (Block(f"{header.name} {each}", []) for each in ("first", "again", "never"))

    def as_in(copy: Block, value: Value) -> Value:
        return (
            Local(value.type, f"{value.name} in {copy.name}")
            if isinstance(value, Local) and value.name in made
            else value
        )

    def from_both(value: Value) -> list[tuple[Value, str]]:
        return [(as_in(copy, value), copy.name) for copy in (first, again)]

    def jump(instruction: Instruction, old: str, new: str) -> Instruction:
        return replace(instruction, labels=tuple(new if each == old else each for each in instruction.labels))

    [onward] = (label for label in test.labels if label in inside)
    for copy in (first, again):
        for each in header.instructions:
            name = each.name and f"{each.name} in {copy.name}"
            if each.opcode == "phi":
                own = [(value, label) for value, label in _incoming(each) if (label in inside) == (copy is again)]
                copy.instructions.append(_phi(name, each, own))
            else:
                copy.instructions.append(replace(each, name=name, operands=[as_in(copy, one) for one in each.operands]))
        copy.instructions[-1] = jump(copy.instructions[-1], onward, header.name)
    again.instructions[-1].metadata = loop.latches[0].instructions[-1].metadata
    for block in dict.fromkeys(tree.predecessors[header]):
        block.instructions[-1] = jump(
            block.instructions[-1], header.name, (again if block.name in inside else first).name
        )

    for place, each in enumerate(way_out.instructions):
        if each.opcode == "phi":
            pairs = (from_both(value) if label == header.name else [(value, label)] for value, label in _incoming(each))
            way_out.instructions[place] = _phi(each.name, each, [pair for some in pairs for pair in some])
    if tree.dominates(header, way_out):
        # The header's values are defined again there, under their own names, for the code that follows the loop.
        others = [block.name for block in tree.predecessors[way_out] if block is not header]
        for name, each in made.items():
            same = Local(each.type, name)
            incoming = from_both(same) + [(same, label) for label in others]
            way_out.instructions.insert(0, _phi(name, replace(each, flags=frozenset()), incoming))

    rest = header.instructions[len(phis) : -1]
    anew = [_phi(each.name, each, from_both(Local(each.type, each.name or ""))) for each in phis]
    header.instructions = [*anew, *rest, jump(test, way_out.name, never.name)]
    never.instructions = [Instruction("unreachable", VOID, [], span=test.span)]
    blocks.insert(max(map(blocks.index, loop.blocks)) + 1, again)
    blocks[blocks.index(header) : blocks.index(header) + 1] = [first, header, never]


def rotated(function: Function) -> list[Block]:
    """The body with every such loop rotated. A name may then be defined twice, and means its latest value."""
    blocks = [Block(block.name, list(block.instructions)) for block in function.blocks]
    for header in [loop.header for loop in natural_loops(blocks).loops]:
        loop = next(each for each in natural_loops(blocks).loops if each.header is header)
        if _tests_at_top(loop):
            _rotate(blocks, loop)
    return blocks
