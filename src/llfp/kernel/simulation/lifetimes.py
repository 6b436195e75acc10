"""Where the locals that have lifetime markers may be alive."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Block, Instruction


def _marked(instruction: Instruction, kind: str) -> list[str]:
    return names_read(instruction) if (instruction.callee_name or "").startswith(f"llvm.lifetime.{kind}") else []


def lifetimes(blocks: Sequence[Block]) -> dict[str, set[Instruction]]:
    """For each local that is started, its ends and its `alloca` as far as they may find it alive."""
    named, starts = {each.name: each for each in blocks}, defaultdict[str, list[tuple[Block, int]]](list)
    for block in blocks:
        for place, each in enumerate(block.instructions):
            for name in _marked(each, "start"):
                starts[name].append((block, place))

    def met(name: str) -> set[Instruction]:
        found = set[Instruction]()

        def onward(point: tuple[Block, int]) -> Iterator[tuple[Block, int]]:
            for each in point[0].instructions[point[1] :]:
                if each.name == name or (each.call and name in _marked(each, "end")):
                    found.add(each)
                    return
            yield from ((named[label], 0) for label in point[0].instructions[-1].labels)

        reachable(starts[name], onward)
        return found

    return {name: met(name) for name in starts}


def drop_idle_ends(blocks: Sequence[Block]) -> None:
    """Inlining ends each local of a callee once more. A source may do without any end."""
    alive = lifetimes(blocks)
    for block in blocks if alive else ():
        block.instructions = [
            each
            for each in block.instructions
            if not any(name in alive and each not in alive[name] for name in _marked(each, "end"))
        ]
