"""Changing a function: adding instructions, replacing values and deleting dead code."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property

from llfp.ir.analysis.constants import format_of, shaped_like, uniform
from llfp.ir.analysis.effects import is_debug_call, is_removable
from llfp.ir.analysis.operations import FloatOperation, decode
from llfp.ir.analysis.uses import names_read, result_of
from llfp.ir.model import Function, Instruction, Keyword, Local, Value, Verbatim
from llfp.ir.spelling import print_value
from llfp.ir.transform.edit import map_operands
from llfp.ir.transform.respelling import respell
from llfp.ir.types import I1, Type

_LOCAL_IN_RECORD = re.compile(r'%([-\w$.]+|"[^"]*")(?=[,)]|$)')


class Editor:
    """Collects changes, which `finish` applies in one sweep."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.replacements: dict[str, Value] = {}
        self._rewritten: dict[Instruction, list[Instruction]] = {}
        self._orphans: list[str] = []
        self._serials: Counter[str] = Counter()
        self._origin = Instruction("", I1, [])
        self._emitted: list[Instruction] = []

    @cached_property
    def _names(self) -> set[str | None]:
        blocks = self.function.blocks
        return {each.name for kind in (self.function.parameters, blocks, self.function.instructions()) for each in kind}

    def fresh_name(self, like: str | None) -> str:
        stem = like if like and like[0] != '"' and not like.isdigit() else "v"
        while True:
            self._serials[stem] += 1
            if (name := f"{stem}.{self._serials[stem]}") not in self._names:
                self._names.add(name)
                return name

    def expand(self, instruction: Instruction, build: Callable[[], Value]) -> None:
        """Replace the instruction by the value that `build` makes with the methods below."""
        self._origin, self._emitted = instruction, []
        value = build()
        self._drop_needless_freeze()
        if self._emitted and value == Local(value.type, self._emitted[-1].name or ""):
            self._emitted[-1].name = instruction.name
            self.release(instruction)
        else:
            self.replace(instruction, value)
        self._rewritten[instruction] = self._emitted

    def _drop_needless_freeze(self) -> None:
        """An expansion that uses each of its values once needs no `freeze` at its start."""
        if len(self._emitted) < 2 or (first := self._emitted[0]).opcode != "freeze":
            return
        uses = Counter(name for each in self._emitted for name in names_read(each))
        if all(uses[each.name or ""] <= 1 for each in self._emitted):
            frozen, self._emitted = result_of(first), self._emitted[1:]
            for each in self._emitted:
                each.operands = [first.operands[0] if one == frozen else one for one in each.operands]

    def emit(self, opcode: str, type_: Type, *operands: Value, predicate: str = "") -> Local:
        origin, name = self._origin, self.fresh_name(self._origin.name)
        place = {"dbg": origin.metadata["dbg"]} if "dbg" in origin.metadata else {}
        self._emitted.append(
            Instruction(opcode, type_, list(operands), name, predicate=predicate, metadata=place, span=origin.span)
        )
        return Local(type_, name)

    def operation(self, op: FloatOperation) -> Local:
        result = self.emit("", op.type)
        respell(self.function, self._emitted[-1], op)
        return result

    def integer(self, opcode: str, a: Value, b: Value | int) -> Local:
        return self.emit(opcode, a.type, a, uniform(a.type, b) if isinstance(b, int) else b)

    def compare(self, predicate: str, a: Value, b: int) -> Local:
        return self.emit("icmp", shaped_like(a.type, I1), a, uniform(a.type, b), predicate=predicate)

    def select(self, condition: Value, a: Value, b: Value) -> Local:
        return self.emit("select", a.type, condition, a, b)

    def replace(self, instruction: Instruction, value: Value) -> None:
        """Remove the instruction, and give its uses the value."""
        if instruction.name is not None:
            self.replacements[instruction.name] = value
        self._rewritten[instruction] = []
        self.release(instruction)

    def release(self, instruction: Instruction) -> None:
        """Note that its operands may lose their last use."""
        self._orphans += names_read(instruction)

    def substitute(self, instruction: Instruction) -> bool:
        """Put the replacements so far into the instruction, and say whether there were any."""
        if not self.replacements or self.replacements.keys().isdisjoint(names_read(instruction)):
            return False
        map_operands(instruction, self._resolved)
        return True

    def _resolved(self, value: Value) -> Value:
        passed: set[str] = set()
        while type(value) is Local and value.name in self.replacements:
            # Unreachable code may define a value by itself.
            name, value = value.name, self.replacements[value.name]
            value = Keyword(value.type, "poison") if name in passed else value
            passed.add(name)
        if len(passed) > 1:
            self.replacements.update(dict.fromkeys(passed, value))
        return value

    def finish(self, sweep_all: bool = False) -> list[Instruction]:
        """Apply the changes. Remove, and return, what they left unused and with `sweep_all` any unused operation."""
        if not (self._rewritten or self._orphans or self.replacements or sweep_all):
            return []
        self._splice(self._rewritten)
        for instruction in self.function.instructions():
            self.substitute(instruction)
        dead = self._dead(sweep_all)
        self._splice({each: [] for each in dead})
        self.replacements.update({each.name: Keyword(each.type, "poison") for each in dead if each.name})
        for instruction in self.function.instructions():
            if instruction.debug_records:
                records = (_LOCAL_IN_RECORD.sub(self._in_record, each) for each in instruction.debug_records)
                instruction.debug_records = tuple(records)
            if instruction.call and is_debug_call(instruction):
                instruction.operands = list(map(self._in_debug_operand, instruction.operands))
        return dead

    def _in_debug_operand(self, value: Value) -> Value:
        if type(value) is not Verbatim:
            return value
        return Verbatim(value.type, _LOCAL_IN_RECORD.sub(self._in_record, value.text))

    def _in_record(self, match: re.Match[str]) -> str:
        return print_value(self._resolved(self.replacements[match[1]])) if match[1] in self.replacements else match[0]

    def _splice(self, rewritten: dict[Instruction, list[Instruction]]) -> None:
        for block in self.function.blocks if rewritten else ():
            kept: list[Instruction] = []
            records: tuple[str, ...] = ()
            for old in block.instructions:
                if old.debug_records:
                    records, old.debug_records = records + old.debug_records, ()
                new = rewritten.get(old, (old,))
                kept += new
                if new and records:
                    new[0].debug_records, records = records, ()
            block.instructions = kept

    def _dead(self, sweep_all: bool) -> list[Instruction]:
        instructions = list(self.function.instructions())
        uses = Counter(name for each in instructions for name in names_read(each))
        defining = {each.name: each for each in instructions if each.name is not None}
        pending = [defining[name] for name in self._orphans if name in defining and not uses[name]]
        if sweep_all:
            unused = (each for each in instructions if not uses[each.name or ""])
            pending += [each for each in unused if decode(each) or format_of(each.type)]
        dead: dict[Instruction, None] = {}
        while pending:
            if (instruction := pending.pop()) not in dead and is_removable(instruction):
                dead[instruction] = None
                for name in names_read(instruction):
                    uses[name] -= 1
                    if not uses[name] and name in defining:
                        pending.append(defining[name])
        return list(dead)
