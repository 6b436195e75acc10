"""The pass `inline`. A plain callee's operations become constrained in a strict caller; the reverse is refused."""

import re
from typing import NamedTuple

from llfp.ir.analysis.calls import has_types_of
from llfp.ir.analysis.effects import is_annotation
from llfp.ir.analysis.fast_math import FUNCTION_ATTRIBUTES
from llfp.ir.analysis.operations import is_strict
from llfp.ir.attributes import declared_denormal_modes, is_true
from llfp.ir.demangling import display_name
from llfp.ir.model import REPLACEABLE, Block, Function, Instruction, Keyword, Local, Value
from llfp.ir.transform.edit import copy_function, copy_instruction, map_operands
from llfp.ir.types import VOID
from llfp.opt.context import Context
from llfp.opt.editor import Editor
from llfp.opt.passes.strictness import constrain

_LARGEST_CALLEE, _DEEPEST = 1000, 16
_GROWTH, _LEAST_ALLOWANCE = 10, 2000
"""A caller may gain so many times its size, or so many instructions if that is more."""

_FORBIDDING = {"noinline", "optnone", "naked", "presplitcoroutine", "returns_twice", "null_pointer_is_valid"}
_PASSED_IN_MEMORY = {"byval", "inalloca", "preallocated", "swifterror"}
_PLAIN_TERMINATORS = ("ret", "br", "switch", "unreachable")
_BOUND_TO_ITS_FRAME = re.compile(r"llvm\.(localescape|.*address|sponentry|coro\.|experimental\.deopt|gcroot|eh\.)")
_STILL_TRUE = ("fpmath", "range", "nofpclass", "noundef", "nonnull", "align", "prof", "nontemporal")
"""`!tbaa` would be too, but a check cannot accept a new one."""


def _can_move(callee: Function) -> bool:
    """Whether its body means the same inside another function."""
    instructions = list(callee.instructions())
    allocas = [each for each in instructions if each.opcode == "alloca"]
    calls = [(each.callee_name or "", each.call) for each in instructions if each.call]
    return (
        len(instructions) <= _LARGEST_CALLEE
        and not (callee.variadic or callee.linkage in REPLACEABLE or _FORBIDDING & callee.attributes.keys())
        and not re.search(r"\b(gc|prologue) ", callee.trailer)
        and not any(_PASSED_IN_MEMORY & each.attributes.keys() for each in callee.parameters)
        and all(block.instructions[-1].opcode in _PLAIN_TERMINATORS for block in callee.blocks)
        and all(each in callee.blocks[0].instructions and Local not in map(type, each.operands) for each in allocas)
        and not any(call.tail == "musttail" or "returns_twice" in call.attributes for _, call in calls)
        and not any(_BOUND_TO_ITS_FRAME.match(name) for name, _ in calls)
    )


class _Callee(NamedTuple):
    function: Function
    """A copy from before the pass, so that the order of the functions does not matter."""
    size: int
    is_strict: bool


def _movable(context: Context) -> dict[str, _Callee]:
    return {
        name: _Callee(copy_function(each), _size(each), is_strict(each))
        for name, each in context.functions.items()
        if _can_move(each)
    }


def _size(function: Function) -> int:
    return sum(len(block.instructions) for block in function.blocks)


def _fits(call: Instruction, callee: Function, caller: Function) -> bool:
    assert call.call
    features = callee.attributes.get('"target-features"')
    return (
        has_types_of(call, callee)
        and not (call.call.bundles or call.call.tail == "musttail" or "noinline" in call.call.attributes)
        and features in (None, caller.attributes.get('"target-features"'))
        and ("dbg" in call.metadata or "dbg" not in dict(caller.metadata))
    )


class _Inliner:
    def __init__(self, caller: Function, context: Context) -> None:
        self.caller, self.context, self.editor = caller, context, Editor(caller)
        self.allowance = max(_LEAST_ALLOWANCE, _GROWTH * _size(caller))
        self.allocas: list[Instruction] = []
        self.changed = False

    def run(self) -> bool:
        self.caller.blocks = self._expanded(self.caller.blocks, (self.caller.name,))
        self.caller.blocks[0].instructions[:0] = self.allocas
        self.editor.finish()
        return self.changed

    def _callee(self, call: Instruction, chain: tuple[str, ...]) -> Function | None:
        found = self.context.once(_movable).get(call.callee_name or "") if call.opcode == "call" else None
        if found is None:
            return None
        callee = found.function
        if callee.name in chain or len(chain) > _DEEPEST or not _fits(call, callee, self.caller):
            return None
        if "strictfp" not in self.caller.attributes and found.is_strict:
            reason = "is strict, and its caller is not"
        elif declared_denormal_modes(callee.attributes) != declared_denormal_modes(self.caller.attributes):
            reason = "has another denormal mode"
        elif found.size > self.allowance:
            return None
        else:
            self.allowance -= found.size
            return callee
        message = f"is not inlined: {display_name(callee.name)} {reason}"
        self.context.remark(self.caller, call, "inline", message, declined=True)
        return None

    def _expanded(self, blocks: list[Block], chain: tuple[str, ...]) -> list[Block]:
        result: list[Block] = []
        last_part = {}
        for block in blocks:
            result.append(Block(block.name, []))
            for instruction in block.instructions:
                if callee := self._callee(instruction, chain):
                    self._inline(instruction, callee, result, chain)
                else:
                    result[-1].instructions.append(instruction)
            last_part[block.name] = result[-1].name
        for phi in (each for block in blocks for each in block.instructions if each.opcode == "phi"):
            phi.labels = tuple(last_part[label] for label in phi.labels)
        return result

    def _inline(self, call: Instruction, callee: Function, blocks: list[Block], chain: tuple[str, ...]) -> None:
        """Add the callee's body to the blocks, whose last then stands after the call."""
        self.context.remark(self.caller, call, "inline", "is inlined")
        self.changed = True
        for name in FUNCTION_ATTRIBUTES:
            if not is_true(callee.attributes, name) and is_true(self.caller.attributes, name):
                del self.caller.attributes[name]
        body = self._expanded(self._copied(call, callee, blocks[-1].name), (*chain, callee.name))
        # The entry block has no predecessor, so it can go on from the caller's block, whose name it has.
        blocks[-1].instructions += body[0].instructions
        body[0] = blocks[-1]
        blocks += body[1:]
        exits = [block for block in body if block.instructions[-1].opcode == "ret"]
        results = [value for block in exits for value in block.instructions.pop().operands]
        if exits != blocks[-1:]:
            blocks.append(Block(self.editor.fresh_name("inlined"), []))
            for block in exits:
                branch = Instruction("br", VOID, [], labels=(blocks[-1].name,), metadata=_place(call), span=call.span)
                block.instructions.append(branch)
        if call.name is not None and len(results) > 1:
            labels = tuple(block.name for block in exits)
            blocks[-1].instructions.append(Instruction("phi", call.type, results, call.name, labels=labels))
        elif call.name is not None:
            self.editor.replacements[call.name] = results[0] if results else Keyword(call.type, "poison")

    def _copied(self, call: Instruction, callee: Function, entry_name: str) -> list[Block]:
        labels = {block.name: self.editor.fresh_name(block.name) for block in callee.blocks[1:]}
        labels[callee.blocks[0].name] = entry_name
        values: dict[str, Value] = dict(zip((each.name for each in callee.parameters), call.operands, strict=True))
        names = {each.name: self.editor.fresh_name(each.name) for each in callee.instructions() if each.name}
        values |= {each.name: Local(each.type, names[each.name]) for each in callee.instructions() if each.name}
        blocks = []
        for block in callee.blocks:
            copies = [
                copy_instruction(each) for each in block.instructions if not is_annotation(each.callee_name or "")
            ]
            for each in copies:
                map_operands(each, lambda value: values[value.name] if type(value) is Local else value)
                each.name, each.labels = names.get(each.name or ""), tuple(labels[label] for label in each.labels)
                each.metadata = {kind: node for kind, node in each.metadata.items() if kind in _STILL_TRUE}
                each.metadata |= _place(call)
                each.debug_records = ()
                if each.call and each.call.tail == "tail":
                    each.call.tail = ""  # Its arguments may now point into the caller's frame.
            if "strictfp" in self.caller.attributes:
                constrain(self.caller, copies, self.editor)
            self.allocas += [each for each in copies if each.opcode == "alloca"]
            blocks.append(Block(labels[block.name], [each for each in copies if each.opcode != "alloca"]))
        return blocks


def _place(call: Instruction) -> dict[str, str]:
    return {"dbg": call.metadata["dbg"]} if "dbg" in call.metadata else {}


def inline(function: Function, context: Context) -> bool:
    context.once(_movable)
    return _Inliner(function, context).run()
