"""The properties in `!llvm.loop`."""

from collections.abc import Iterator

from llfp.ir.analysis.cfg import Loop, natural_loops
from llfp.ir.catalogue import metadata
from llfp.ir.model import Function, Module
from llfp.ir.nodes import node_contents, node_operands
from llfp.kernel.contracts.headers import Difference


def _properties(module: Module, node: str) -> Iterator[tuple[str, str]]:
    """Each with its name. The node also holds itself, and debug locations."""
    for each in node_operands(module, node):
        if each != node and (operands := node_operands(module, each)):
            yield operands[0].strip('!"'), each


def _latches(loop: Loop) -> list[str]:
    return [each.instructions[-1].metadata.get("llvm.loop", "") for each in loop.latches]


def access_groups(module: Module, node: str) -> set[str]:
    """A group is an empty node, and may stand alone or in a list."""
    return set(node_operands(module, node) or [node])


def parallel_groups(module: Module, loop: Loop, at_every_latch: bool) -> set[str]:
    """The access groups in which no iteration depends on another."""
    groups = [
        {
            group
            for name, each in _properties(module, latch)
            if name == "llvm.loop.parallel_accesses"
            for group in node_operands(module, each)[1:]
        }
        for latch in _latches(loop)
    ]
    return set.intersection(*groups) if at_every_latch else set.union(*groups)


def _promises(module: Module, node: str) -> dict[str, object]:
    found = _properties(module, node)
    return {name: node_contents(module, each) for name, each in found if not metadata.LOOP.ignores(name)}


def _loops(functions: list[Function]) -> list[tuple[Function, Loop]]:
    return [(each, loop) for each in functions for loop in natural_loops(each).loops]


def loop_differences(source: list[Function], target: list[Function]) -> Iterator[Difference]:
    """Loops correspond in their order if there are as many. Otherwise any of the source may be the one."""
    promised = [
        (function, each, promises)
        for function in target
        for each in function.instructions()
        if "llvm.loop" in each.metadata and (promises := _promises(function.module, each.metadata["llvm.loop"]))
    ]
    ours, theirs = map(_loops, (source, target)) if promised else ([], [])
    for _, latch, promises in promised:
        places = [
            n for n, (_, loop) in enumerate(theirs) if any(latch is each.instructions[-1] for each in loop.latches)
        ]
        candidates = [ours[n] for n in places] if len(ours) == len(theirs) and places else ours
        earlier = [_promises(function.module, node) for function, loop in candidates for node in _latches(loop)]
        for each in earlier or [{}]:
            yield from (Difference(change, "a loop", latch.span) for change in metadata.LOOP.changes(each, promises))
