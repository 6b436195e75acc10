"""The copy of a module that a run executes: with the opcodes of `runtime`, and with spans from debug information."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from llfp.interpreter.runtime import HEADER, RELEASE, runtime_opcode
from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.analysis.uses import result_of, used_values
from llfp.ir.debug import source_location, subprogram
from llfp.ir.lazy import LazyDict
from llfp.ir.model import Block, Function, Instruction, Local
from llfp.ir.types import VOID


class MarkedLoop(NamedTuple):
    function: Function
    blocks: list[Block]
    """The header is first."""
    marker: Instruction
    """The `HEADER` that follows the phis. Its operands are the phis, then the loop's live-in values."""


class Prepared:
    """Each body is prepared when it is first called."""

    def __init__(self, function: Function) -> None:
        self.loops: dict[Instruction, MarkedLoop] = {}
        """By their markers."""
        self.originals: dict[Instruction, Instruction] = {}
        """For each instruction that was changed, the one to show."""
        self._module, functions = replace(function.module), function.module.functions
        self._module.functions = LazyDict(functions, lambda name: self._copy(functions[name]))
        self.function = self._copy(function)

    def _copy(self, function: Function) -> Function:
        copy = replace(function, module=self._module)
        if function.is_definition:
            copy.read_body = partial(self._body, function, copy)
            if (frame := subprogram(function)) and frame.span.line:
                copy.span = frame.span
        return copy

    def _body(self, function: Function, copy: Function) -> list[Block]:
        blocks = [
            Block(block.name, [new for each in block.instructions for new in self._translated(each, copy)])
            for block in function.blocks
        ]
        allocas = [result_of(each) for each in blocks[0].instructions if each.opcode == "alloca"]
        for block in blocks:
            if allocas and block.instructions[-1].opcode == "ret":
                block.instructions.insert(-1, Instruction(RELEASE, VOID, [*allocas]))
        for loop in natural_loops(blocks).loops if len(blocks) > 1 else ():
            phis = [result_of(each) for each in loop.header.instructions if each.opcode == "phi"]
            marker = Instruction(HEADER, VOID, [*phis, *_live_in(loop.blocks)])
            loop.header.instructions.insert(len(phis), marker)
            self.loops[marker] = MarkedLoop(copy, loop.blocks, marker)
        return blocks

    def _translated(self, written: Instruction, function: Function) -> Iterator[Instruction]:
        """A run has no other observer and no callee that unwinds, so `volatile` goes and `invoke` becomes `call`."""
        new = written
        if "dbg" in dict(function.metadata):
            place = source_location(self._module, written)
            new = replace(new, span=place if place and place.line else function.span)
        if "volatile" in written.flags:
            new = replace(new, flags=new.flags - {"volatile"})
        if opcode := runtime_opcode(self._module, written):
            new = replace(new, opcode=opcode, call=None, labels=())
        elif written.opcode == "invoke":
            new = replace(new, opcode="call", labels=())
        if new is not written:
            self.originals[new] = written
        yield new
        if written.opcode == "invoke":
            yield Instruction("br", VOID, [], labels=written.labels[:1], span=new.span)


def _live_in(blocks: Sequence[Block]) -> list[Local]:
    """The values from outside that an iteration of a loop uses."""
    inside = {block.name for block in blocks}
    instructions = [each for block in blocks for each in block.instructions]
    used = []
    for each in instructions:
        if each.opcode == "phi":
            used += [value for value, label in zip(each.operands, each.labels, strict=True) if label in inside]
        else:
            used += used_values(each)
    own = {each.name for each in instructions}
    return [each for each in dict.fromkeys(used) if isinstance(each, Local) and each.name not in own]
