"""Rotating a source's loops that test at their top, so that they are cut after the test, as the target's are.

The blocks up to the test are copied for the way in, and the originals then end the loop. Both run the same
instructions in the same order as before. What they define goes through new locals, which are promoted afterwards.
"""

import re
from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import count

from llfp.ir.analysis.cfg import Loop, natural_loops, predecessors
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Block, Function, Instruction, Local, Value
from llfp.ir.types import POINTER, VOID, FloatType, IntType, PointerType
from llfp.kernel.simulation.shared_headers import merge_nest
from llfp.semantics.function_flags import implied_flags

_LONGEST = 60  # instructions
_COUNTING = {"br", "icmp", "phi", "add", "sub", "mul", "sext", "zext", "trunc", "getelementptr"}


def _leaves(loop: Loop, block: Block) -> bool:
    return not {*block.instructions[-1].labels} <= {each.name for each in loop.blocks}


def _test_at_top(loop: Loop) -> list[Block]:
    """The blocks up to its first exit, unless it has one at its end."""
    if len(loop.latches) > 1 or _leaves(loop, loop.latches[0]):
        return []
    return next((loop.blocks[: place + 1] for place, each in enumerate(loop.blocks) if _leaves(loop, each)), [])


def _stem(block: Block) -> str:
    """Its name without what inlining adds."""
    return re.sub(r"^\d+ |('\d+|\.i\d*)+$", "", block.name)


class Rotation:
    def __init__(self, blocks: list[Block], owners: dict[Instruction, Function], events: Container[Block]) -> None:
        self.blocks, self._owners, self._events = blocks, owners, events
        self._numbers = count()
        self.spare: list[Instruction] = []
        """The phis that may have one operand left."""

    def as_in(self, source: Function, target: Function) -> bool:
        """Whether any loop was changed. One that only counts is easier to follow as it is."""
        if natural_loops(self.blocks).irreducible:  # a way in from the side would miss the copies
            return False
        is_changed = False
        while merge_nest(self.blocks, self._owners, target):
            is_changed = True
        loops = [each for each in natural_loops(self.blocks).loops if _test_at_top(each)]
        kept = [_stem(each.header) for each in natural_loops(target).loops if _test_at_top(each)]
        if 2 * len(kept) > len(loops):
            return is_changed
        chosen = [each for each in loops if _stem(each.header) not in kept and self._is_worth_it(each)]
        tops = [(each, _test_at_top(each)) for each in chosen if self._is_simple(source, each, _test_at_top(each))]
        for loop, top in tops:
            self._rotate(loop, top)
        return is_changed or bool(tops)

    def _is_worth_it(self, loop: Loop) -> bool:
        top = [each for block in _test_at_top(loop) for each in block.instructions]
        made = {each.name: each for block in loop.blocks for each in block.instructions if each.name}

        def operands(user: Instruction) -> Iterator[Instruction]:
            return (made[name] for name in names_read(user) if name in made)

        tested = reachable(top[-1:], operands)
        if any(e.opcode not in _COUNTING or (e.opcode == "phi" and e not in top) for e in tested):
            return True
        return any(each.opcode in ("load", "fcmp") for each in top) or any(e in self._events for e in loop.blocks)

    def _is_simple(self, source: Function, loop: Loop, top: list[Block]) -> bool:
        made = [each for block in top for each in block.instructions]
        names, test, back = {each.name for each in top}, made[-1], loop.latches[0].instructions[-1]
        sources, headers = predecessors(self.blocks), {each.header for each in natural_loops(self.blocks).loops}
        onward = [each for each in self.blocks if each.name in test.labels]
        if len(made) > _LONGEST or test.opcode != "br" or self._owners.get(test) is not self._owners.get(back):
            return False
        if any(each in self._events for each in top) or not headers.isdisjoint([*top[1:], *onward]):
            return False
        if not all(names.issuperset(each.instructions[-1].labels) for each in top[:-1]):
            return False
        if any(sources[each] != top[-1:] for each in onward if each in loop.blocks):
            return False
        # A variable's phi may have `nsz`, and a parallel loop speaks of its iterations as they are written.
        read = {
            name
            for block in self.blocks
            for e in block.instructions
            if block not in top or e.opcode == "phi"
            for name in names_read(e)
        }
        floats = (e for e in made if isinstance(e.type, FloatType) and e.opcode != "phi" and e.name in read)
        is_parallel = any("llvm.access.group" in each.metadata for each in made)
        has_scalars = all(e.type == VOID or isinstance(e.type, IntType | FloatType | PointerType) for e in made)
        return has_scalars and not (is_parallel or ("nsz" in implied_flags(source) and any(floats)))

    def _rotate(self, loop: Loop, top: list[Block]) -> None:
        header, test, names = loop.header, top[-1], {each.name for each in top}
        defined = {each.name: each.type for block in top for each in block.instructions if each.name}
        places = self._demote(top, defined)
        for block in top:
            stores = [
                Instruction("store", VOID, [Local(each.type, each.name), places[each.name]])
                for each in block.instructions
                if each.name and each.name in places
            ]
            block.instructions[-1:-1] = stores

        def first(name: str) -> str:
            return f"{name} at first"

        def copied(value: Value) -> Value:
            return Local(value.type, first(value.name)) if type(value) is Local and value.name in defined else value

        def copies(block: Block) -> Iterator[Instruction]:
            for each in block.instructions:
                labels = tuple(first(one) if one in names else one for one in each.labels)
                copy = replace(each, operands=[*map(copied, each.operands)], labels=labels)
                copy.name, copy.metadata = each.name and first(each.name), _without_loop(each)
                if each in self._owners:
                    self._owners[copy] = self._owners[each]
                if each.opcode == "phi" and block is header:
                    _keep_edges(copy, loop.latches[0].name, is_kept=False)
                    _keep_edges(each, loop.latches[0].name, is_kept=True)
                    self.spare += [] if each.flags else [each, copy]
                yield copy

        guards = [Block(first(each.name), list(copies(each))) for each in top]
        for block in self.blocks:
            if block is not loop.latches[0] and header.name in (last := block.instructions[-1]).labels:
                last.labels = tuple(first(each) if each == header.name else each for each in last.labels)
            for phi in (each for each in block.instructions if each.opcode == "phi" and test.name in each.labels):
                phi.operands = [*phi.operands, copied(phi.operands[phi.labels.index(test.name)])]
                phi.labels += (first(test.name),)
        promises = {kind: e for kind, e in loop.latches[0].instructions[-1].metadata.items() if kind == "llvm.loop"}
        test.instructions[-1].metadata = _without_loop(test.instructions[-1]) | promises
        self.blocks += guards

    def _demote(self, top: list[Block], defined: Container[str]) -> dict[str, Local]:
        """Each use outside the blocks reads a local."""
        places, named = dict[str, Local](), {each.name: each for each in self.blocks}
        for block, user in [(one, each) for one in self.blocks for each in one.instructions]:
            for place, value in enumerate(user.operands):
                home = named[user.labels[place]] if user.opcode == "phi" else block
                if type(value) is not Local or value.name not in defined or home in top:
                    continue
                if value.name not in places:
                    places[value.name] = Local(POINTER, name := f"{value.name} rotated")
                    self.blocks[0].instructions.insert(
                        0, Instruction("alloca", POINTER, [], name, element_type=value.type)
                    )
                load = Instruction("load", value.type, [places[value.name]], f"{value.name} read {next(self._numbers)}")
                home.instructions.insert(-1 if user.opcode == "phi" else home.instructions.index(user), load)
                user.operands[place] = Local(value.type, load.name or "")
        return places


def _without_loop(instruction: Instruction) -> dict[str, str]:
    return {kind: node for kind, node in instruction.metadata.items() if kind != "llvm.loop"}


def _keep_edges(phi: Instruction, label: str, is_kept: bool) -> None:
    rows = [each for each in zip(phi.operands, phi.labels, strict=True) if (each[1] == label) == is_kept]
    phi.operands, phi.labels = [value for value, _ in rows], tuple(name for _, name in rows)
