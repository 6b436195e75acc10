"""Guessing which calls of a source the target has inlined, where it has kept others of the same callee."""

import re
from collections.abc import Iterator

from llfp.ir.model import Block, Function, Global, Instruction, Local, Module, Scalar

_Site = tuple[Block, Instruction]
_MERGED = "sink.split"
"""In the name of a block where LLVM has made one call of several."""


def _stem(name: str | None) -> str:
    """Without what inlining adds."""
    return re.split(r"'|\.i\d*(?:\.|$)", name or "")[0]


def _sites(function: Function, module: Module) -> Iterator[_Site]:
    calls = ((block, each) for block in function.blocks for each in block.instructions)
    return (each for each in calls if module.defines(each[1].callee_name or ""))


def _likeness(ours: _Site, theirs: _Site) -> int:
    """By constant arguments and by names. The target may have dropped arguments, so their places do not count."""

    def marks(block: Block, call: Instruction) -> tuple[set[object], set[str]]:
        names = [block.name, call.name, *(each.name for each in call.operands if isinstance(each, Local))]
        return {each for each in call.operands if isinstance(each, Scalar | Global)}, set(map(_stem, names))

    (our_constants, our_names), (their_constants, their_names) = marks(*ours), marks(*theirs)
    return 3 * len(our_constants & their_constants) + len(our_names & their_names)


def inlined_calls(source: Function, target: Function) -> set[Instruction]:
    """Those that are left when each call of the target has been given the likeliest of the source."""
    ours, theirs = (list(_sites(each, source.module)) for each in (source, target))
    pairs = [(a, b) for a in ours for b in theirs if a[1].callee_name == b[1].callee_name]
    left, taken = {call for _, call in ours}, set[Instruction]()
    for (_, call), (block, other) in sorted(pairs, key=lambda pair: -_likeness(*pair)):
        if call in left and (other not in taken or _MERGED in block.name):
            left.remove(call)
            taken.add(other)
    return left
