"""Folding constants and dropping what is not needed. Each step only removes poison or undefined behaviour."""

import operator
from collections.abc import Callable, Mapping

from llfp.ir.analysis.cfg import natural_loops, reverse_postorder
from llfp.ir.analysis.constants import has_undef
from llfp.ir.analysis.effects import PURE_OPCODES
from llfp.ir.analysis.offsets import constant_offset
from llfp.ir.analysis.uses import needed_by
from llfp.ir.attributes import byte_count
from llfp.ir.catalogue.intrinsics import intrinsic_name
from llfp.ir.layout import DataLayout
from llfp.ir.model import Block, Call, Function, Global, Instruction, Keyword, Local, Scalar, Value
from llfp.ir.transform.branches import fold_branches, taken_label
from llfp.ir.transform.tidying import join_blocks, substitute
from llfp.ir.types import I1, POINTER, VOID, IntType

_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add, "sub": operator.sub, "mul": operator.mul,
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
}  # fmt: skip
_DIVISIONS = {"udiv", "sdiv", "urem", "srem"}
_REMOVABLE = {*PURE_OPCODES, "alloca", "phi"} - _DIVISIONS  # What is undefined stays, since the target may rely on it.
_PURE_CALLS = ("llvm.fabs", "llvm.fmuladd", "llvm.fma", "llvm.sqrt")
_ASSUME, _NOUNDEF = "llvm.assume", "noundef"
_NULL = Keyword(POINTER, "null")


def requirement(value: Value) -> Instruction:
    """What `noundef` asks of a value."""
    call = Call(Global(POINTER, _ASSUME), [{}], bundles=[(_NOUNDEF, [value])])
    return Instruction("call", VOID, [Scalar(I1, 1)], call=call)


def required(instruction: Instruction) -> Value | None:
    """The value that a `requirement` is of."""
    call = instruction.call
    if call and len(call.bundles) == 1 and instruction.callee_name == _ASSUME and call.bundles[0][0] == _NOUNDEF:
        return call.bundles[0][1][0] if instruction.operands == [Scalar(I1, 1)] else None
    return None


def _signed(number: Scalar) -> int:
    assert isinstance(number.type, IntType)
    return number.bits - (number.bits >> number.type.width - 1 << number.type.width)


def _on_integers(instruction: Instruction, numbers: list[Scalar]) -> int | None:
    """The wrapped result, which refines the poison that a flag may ask for."""
    opcode, predicate, first = instruction.opcode, instruction.predicate, numbers[0]
    if opcode in _ARITHMETIC:
        return _ARITHMETIC[opcode](first.bits, numbers[1].bits)
    if opcode in ("shl", "lshr") and numbers[1].bits < getattr(first.type, "width", 0):
        return first.bits << numbers[1].bits if opcode == "shl" else first.bits >> numbers[1].bits
    if opcode in _DIVISIONS and _signed(first) >= 0 < _signed(numbers[1]):
        return divmod(first.bits, numbers[1].bits)[opcode.endswith("rem")]
    if opcode == "icmp":
        a, b = (_signed(each) if predicate[0] == "s" else each.bits for each in numbers)
        return int(getattr(operator, predicate[-2:])(a, b))
    return {"zext": first.bits, "trunc": first.bits, "sext": _signed(first)}.get(opcode)


class _Folder:
    def __init__(self, function: Function, layout: DataLayout) -> None:
        self._layout, self._rules_out_null = layout, "null_pointer_is_valid" not in function.attributes
        self._alignments = {each.name: byte_count(each.attributes, "align") for each in function.parameters}
        self._definitions: dict[str, Instruction] = {}

    def _made_by(self, value: Value, opcode: str) -> Instruction | None:
        found = self._definitions.get(value.name) if type(value) is Local else None
        return found if found and found.opcode == opcode else None

    def _base_of(self, pointer: Value) -> tuple[Value, int]:
        """A pointer into the same object, and the distance from it. Where that is out of bounds, it is poison."""
        offset = 0
        while (step := self._made_by(pointer, "getelementptr")) and "inbounds" in step.flags:
            if (distance := constant_offset(step, self._layout)) is None:
                break
            pointer, offset = step.operands[0], offset + distance
        return pointer, offset

    def _in_local(self, pointer: Value) -> tuple[Instruction, int] | None:
        base, offset = self._base_of(pointer)
        local = self._made_by(base, "alloca")
        return (local, offset) if local and local.type == POINTER else None

    def realign(self, access: Instruction) -> None:
        """Give it the alignment that a parameter promises, as LLVM will. Memory is then read alike on both sides."""
        base, offset = self._base_of(access.operands[-1])
        if access.align and type(base) is Local and (align := self._alignments.get(base.name)):
            access.align = max(access.align, min(align, offset & -offset or align))

    def _low_bits(self, address: Value, mask: int) -> int | None:
        """Those of a number that are known: none, or of a local's address those that its alignment fixes."""
        found = (cast := self._made_by(address, "ptrtoint")) and self._in_local(cast.operands[0])
        return found[1] & mask if found and mask < found[0].align else None if mask else 0

    def _element(self, vector: Value, index: Value) -> Value | None:
        while (made := self._made_by(vector, "insertelement")) and type(index) is type(made.operands[2]) is Scalar:
            if getattr(made.operands[2], "bits", 0) == getattr(index, "bits", 0):
                return made.operands[1]
            vector = made.operands[0]
        return None

    def outcome(self, instruction: Instruction) -> Value | None:
        """The value that may take its place, if there is one."""
        opcode, operands, type_ = instruction.opcode, instruction.operands, instruction.type
        self._definitions[instruction.name or ""] = instruction
        if opcode == "phi":
            return operands[0] if all(each == operands[0] for each in operands) else None
        if opcode == "extractelement":
            return self._element(*operands)
        if opcode == "icmp" and operands[1] == _NULL and instruction.predicate in ("eq", "ne"):
            is_local = self._rules_out_null and self._in_local(operands[0])
            return Scalar(I1, int(instruction.predicate == "ne")) if is_local else None
        if opcode == "select":
            return operands[2 - operands[0].bits] if type(operands[0]) is Scalar else None
        if opcode == "getelementptr":
            is_still = all(type(each) is Scalar and not each.bits for each in operands[1:])
            return operands[0] if is_still and operands[0].type == type_ else None
        if opcode == "extractvalue":
            whole = operands[0]
            while (made := self._made_by(whole, "insertvalue")) and made.indices[0] != instruction.indices[0]:
                whole = made.operands[0]
            return made.operands[1] if made and made.indices == instruction.indices else None
        if not (operands and type(type_) is IntType and type(last := operands[-1]) is Scalar) or instruction.call:
            return None
        numbers = [each for each in operands if type(each) is Scalar and type(each.type) is IntType]
        if len(numbers) == len(operands):
            bits = _on_integers(instruction, numbers)
        elif opcode == "urem" and last.bits.bit_count() == 1:
            bits = self._low_bits(operands[0], last.bits - 1)
        else:
            bits = self._low_bits(operands[0], last.bits) if opcode == "and" else None
        return None if bits is None else Scalar(type_, bits % (1 << type_.width))


def _onward(label: str, blocks: Mapping[str, Block]) -> str:
    """Where a block goes if it does nothing else."""
    first = blocks[label].instructions[0]
    return first.labels[0] if first.opcode == "br" and not (first.operands or first.metadata) else label


def _fold(function: Function, layout: DataLayout, same: Mapping[str, Value]) -> bool:
    """Whether a branch has gone, after which there may be more to fold."""
    folder, values, taken = _Folder(function, layout), dict(same), {}
    named = {each.name: each for each in function.blocks}

    def resolved(value: Value) -> Value:
        while type(value) is Local and value.name in values:
            value = values[value.name]
        return value

    for block in reverse_postorder(function):
        kept = []
        for each in block.instructions:
            each.operands = list(map(resolved, each.operands))
            if each.name and (value := folder.outcome(each)):
                values[each.name] = value
                continue
            if each.opcode in ("load", "store"):
                folder.realign(each)
            kept.append(each)
        block.instructions = kept
        if label := taken_label(kept[-1]):
            taken[block.name] = label
    for block in function.blocks:
        if (last := block.instructions[-1]).opcode == "br" and last.operands:
            first, second = (_onward(each, named) for each in last.labels)
            if first == second and named[first].instructions[0].opcode != "phi" and "llvm.loop" not in last.metadata:
                taken[block.name] = first
    if values:
        substitute(function, {name: resolved(value) for name, value in values.items()})
    return len(function.blocks) > 1 and bool(fold_branches(function, taken) or taken)


def _drop_idle_requirements(function: Function) -> None:
    given = {each.name for each in function.parameters if "noundef" in each.attributes}
    for block in function.blocks:
        kept, met = [], set(given)
        for each in block.instructions:
            if value := required(each):
                if value.name in met if type(value) is Local else not has_undef(value):
                    continue
                met.add(getattr(value, "name", ""))
            elif "noundef" in each.metadata and each.name:
                met.add(each.name)
            kept.append(each)
        block.instructions = kept


def _is_removable(instruction: Instruction) -> bool:
    if not (call := instruction.call):
        return instruction.opcode in _REMOVABLE
    is_defined = any(_NOUNDEF in each for each in (call.return_attributes, *call.argument_attributes))
    is_pure = instruction.opcode == "call" and intrinsic_name(instruction.callee_name or "") in _PURE_CALLS
    return is_pure and not (is_defined or call.attributes or call.bundles)


def share_conversions(function: Function, layout: DataLayout) -> bool:
    """Where a loop tests its counter as a float, the body takes that float too, as LLVM has it. Whether any does."""

    def key(each: Instruction) -> object:
        return each.type, each.operands[0], each.flags

    same = dict[str, Value]()
    for loop in natural_loops(function).loops:
        tested = {key(each): each.name for each in loop.header.instructions if each.opcode == "sitofp"}
        for each in (each for block in loop.blocks if block is not loop.header for each in block.instructions):
            if each.opcode == "sitofp" and each.name and (name := tested.get(key(each))):
                same[each.name] = Local(each.type, name)
    if same:
        simplify(function, layout, same)
    return bool(same)


def simplify(function: Function, layout: DataLayout, same: Mapping[str, Value]) -> None:
    """`same` has the values of names whose instructions are gone. No block is left that cannot be reached."""
    while _fold(function, layout, same):
        same = {}
    if len(function.blocks) > 1:
        join_blocks(function)
    _drop_idle_requirements(function)
    needed = needed_by(function, (each for each in function.instructions() if not _is_removable(each)))
    for block in function.blocks:
        block.instructions = [each for each in block.instructions if each in needed]
