"""The properties in `!llvm.loop`."""

from collections.abc import Iterator

from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.attachments import loop_properties
from llfp.ir.catalogue import metadata
from llfp.ir.model import Function, Instruction
from llfp.ir.nodes import node_contents
from llfp.kernel.contracts.headers import Difference


def _promises(function: Function, branch: Instruction) -> dict[str, object]:
    found = loop_properties(function.module, branch)
    return {name: node_contents(function.module, node) for name, node in found if not metadata.LOOP.ignores(name)}


def _latches(functions: list[Function]) -> list[list[tuple[Function, Instruction]]]:
    """The branches back of each loop."""
    loops = ((function, loop) for function in functions for loop in natural_loops(function).loops)
    return [[(function, each.instructions[-1]) for each in loop.latches] for function, loop in loops]


def loop_differences(source: list[Function], target: list[Function]) -> Iterator[Difference]:
    """Loops are paired in order if there are as many. Otherwise every loop of the source must make the promise."""
    marked = ((function, each) for function in target for each in function.instructions() if each.metadata)
    promised = {each: promises for each in marked if (promises := _promises(*each))}
    ours, theirs = map(_latches, (source, target)) if promised else ([], [])
    for latch, promises in promised.items():
        paired = [a for a, b in zip(ours, theirs, strict=True) if latch in b] if len(ours) == len(theirs) else []
        for each in [_promises(*each) for loop in paired or ours for each in loop] or [{}]:
            yield from (Difference(change, "a loop", latch[1].span) for change in metadata.LOOP.changes(each, promises))
