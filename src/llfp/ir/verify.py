"""The checks that need a whole body: labels, phis, landing pads and dominance. The reader checks types as it goes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from llfp.ir.analysis.cfg import Dominators
from llfp.ir.analysis.uses import used_values
from llfp.ir.model import Block, Global, Instruction, Local, Scalar, Value

_PADS = ("landingpad", "cleanuppad", "catchswitch")


class Fault(NamedTuple):
    message: str
    instruction: Instruction


def flow_fault(blocks: list[Block], used_early: set[str]) -> Fault | None:
    """The first fault, given the names that are used above their definitions in the text."""
    named = {block.name: block for block in blocks}
    for block in blocks:
        terminator = block.instructions[-1]
        for label in terminator.labels:
            if label not in named:
                return Fault(f"block %{label} is not defined", terminator)
            if label == blocks[0].name:
                return Fault("the entry block cannot be branched to", terminator)
    tree = Dominators(blocks)
    faults = _phi_faults(blocks, tree), _pad_faults(named), _dominance_faults(named, tree, used_early)
    return next(chain(*faults), None)


def _pad_faults(named: dict[str, Block]) -> Iterator[Fault]:
    def first(block: Block) -> Instruction:
        return next(each for each in block.instructions if each.opcode != "phi")

    for block in named.values():
        *body, last = block.instructions
        for pad in (each for each in body if each.opcode == "landingpad"):
            if pad is not first(block):
                yield Fault("a landingpad must come first in its block, after the phis", pad)
            if not (pad.operands or pad.flags):
                yield Fault("a landingpad needs a clause or `cleanup`", pad)
        for place, label in enumerate(last.labels):
            opcode, unwinds = first(named[label]).opcode, last.opcode == "invoke" and place == 1
            if opcode not in _PADS and unwinds:
                yield Fault(f"an invoke cannot unwind to %{label}, which has no landingpad", last)
            if opcode == "landingpad" and not unwinds:
                yield Fault(f"only an exception can reach the landingpad of %{label}", last)


def _phi_faults(blocks: list[Block], tree: Dominators) -> Iterator[Fault]:
    for block in blocks:
        at_top = True
        for instruction in block.instructions:
            if instruction.opcode != "phi":
                at_top = False
                continue
            if not at_top:
                yield Fault("a phi must come before the other instructions of its block", instruction)
            sources = sorted([source.name for source in tree.predecessors[block]])
            if sorted(instruction.labels) != sources:
                if missing := set(sources).difference(instruction.labels):
                    yield Fault(f"the phi has no value for the predecessor %{min(missing)}", instruction)
                if extra := set(instruction.labels).difference(sources):
                    yield Fault(f"%{min(extra)} is not a predecessor of %{block.name}", instruction)
                yield Fault("a phi needs one value for each edge into its block", instruction)
            values: dict[str, Value] = {}
            for label, value in zip(instruction.labels, instruction.operands, strict=True):
                first = values.setdefault(label, value)
                if first is not value and _differ(first, value):
                    yield Fault(f"the phi has two different values for %{label}", instruction)


def _differ(one: Value, other: Value) -> bool:
    """Whether two values are certainly not the same. A constant has several spellings."""
    if isinstance(one, Local) or isinstance(other, Local):
        return one != other
    return isinstance(one, (Scalar, Global)) and isinstance(other, (Scalar, Global)) and one != other


def _dominance_faults(named: dict[str, Block], tree: Dominators, used_early: set[str]) -> Iterator[Fault]:
    homes = {instruction.name: block for block in named.values() for instruction in block.instructions}

    def reaches(name: str, home: Block, block: Block) -> bool:
        terminator = home.instructions[-1]
        if terminator.name != name or terminator.opcode != "invoke":
            return tree.dominates(home, block)
        # The result of an invoke exists only along its normal edge.
        normal = named[terminator.labels[0]]
        others = (source for source in tree.predecessors[normal] if source is not home)
        return not tree.is_reachable(block) or (
            tree.dominates(normal, block) and all(tree.dominates(normal, source) for source in others)
        )

    for block in tree.order:
        defined: set[str | None] = set()
        for instruction in block.instructions:
            if instruction.opcode == "phi":
                for value, label in zip(instruction.operands, instruction.labels, strict=True):
                    if isinstance(value, Local) and (home := homes.get(value.name)):
                        source = named[label]
                        on_edge = home is source and home.instructions[-1].labels[0] == block.name
                        if not on_edge and not reaches(value.name, home, source):
                            yield Fault(f"%{value.name} is not defined on every path through %{label}", instruction)
            for value in () if instruction.opcode == "phi" else used_values(instruction):
                if isinstance(value, Local) and (home := homes.get(value.name)):
                    if home is not block:
                        if not reaches(value.name, home, block):
                            yield Fault(f"%{value.name} is not defined on every path to this use", instruction)
                    elif value.name in used_early and value.name not in defined:
                        yield Fault(f"%{value.name} is used before it is defined", instruction)
            defined.add(instruction.name)
