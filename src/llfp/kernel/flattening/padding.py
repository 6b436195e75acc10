"""Zeroing the padding of a local `long double`, where no bit of it can be seen.

A maths library reads the exponent of an x87 float as a bit-field, with a load that takes in the bytes after it. Those
are undef, and every later use would choose them anew. They are followed here bit by bit. If they only ever return to
padding, and decide no poison on the way, the function does the same whatever they hold. So this also serves a target.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import or_

from llfp.ir.analysis.offsets import constant_offset
from llfp.ir.analysis.uses import names_read
from llfp.ir.layout import layout_of
from llfp.ir.model import Function, Instruction, Local, Scalar, Value
from llfp.ir.types import POINTER, VOID, FloatType, IntType, Type

_USED, _SIZES, _DEEPEST = 10, (12, 16), 8
_START, _MARKERS = "llvm.lifetime.start.p0", ("llvm.lifetime.start.p0", "llvm.lifetime.end.p0")
_HARMLESS = {"tbaa", "dbg", "alias.scope", "noalias"}
_BYTE = IntType(8)


def _is_x87(type_: Type) -> bool:
    return isinstance(type_, FloatType) and type_.format.stored_width == 8 * _USED


def _ones(type_: Type) -> int:
    return (1 << type_.width) - 1 if isinstance(type_, IntType) else -1


def _accessed(access: Instruction) -> Type:
    return access.type if access.opcode == "load" else access.operands[0].type


def _spread(instruction: Instruction, masks: list[int]) -> int | None:
    """The bits of an integer that those bits of its operands can reach. None if that is not known."""
    opcode, last, either = instruction.opcode, instruction.operands[-1], reduce(or_, masks)
    if not isinstance(instruction.type, IntType) or instruction.call:
        return None
    if opcode == "and" and type(last) is Scalar:
        return masks[0] & last.bits
    if opcode in ("shl", "lshr") and type(last) is Scalar and last.bits < instruction.type.width:
        return (masks[0] << last.bits if opcode == "shl" else masks[0] >> last.bits) & _ones(instruction.type)
    if opcode in ("add", "sub", "mul"):
        return -(either & -either) & _ones(instruction.type)
    return either & _ones(instruction.type) if opcode in ("and", "or", "xor", "trunc", "zext", "phi") else None


class _Padding:
    def __init__(self, function: Function) -> None:
        self._layout, self._body = layout_of(function.module), list(function.instructions())
        self._made = {each.name: each for each in self._body if each.name}
        self._users: dict[str | None, list[Instruction]] = {}
        for each in self._body:
            for name in set(names_read(each)):
                self._users.setdefault(name, []).append(each)
        self.sizes: dict[Instruction, int] = {}
        self._masks: dict[Instruction, int] = {}
        """For each access of those locals, the bits that lie in the padding."""
        for each in () if self._layout.big_endian else self._body:
            if each.opcode == "alloca" and each.type == POINTER and not (each.operands or each.flags):
                self._add(each)

    def _accesses(self, pointer: Instruction, offset: int) -> Iterator[tuple[Instruction, int | None]]:
        """Each with its offset, or with None if it is no plain load or store."""
        for each in self._users.get(pointer.name, ()):
            places = [at for at, e in enumerate(each.operands) if type(e) is Local and e.name == pointer.name]
            if each.opcode == "getelementptr" and each.type == POINTER:
                step = constant_offset(each, self._layout)
                yield from [(each, None)] if step is None else self._accesses(each, offset + step)
            elif (each.opcode, places) in (("load", [0]), ("store", [1])) and not each.flags:
                yield each, offset if isinstance(_accessed(each), IntType | FloatType) else None
            elif not (each.callee_name in _MARKERS and pointer.opcode == "alloca" and each.opcode == "call"):
                yield each, None

    def _add(self, local: Instruction) -> None:
        accesses = list(self._accesses(local, 0))
        if not (local.element_type and any(at == 0 and _is_x87(_accessed(each)) for each, at in accesses)):
            return
        size, masks = self._layout.alloc_size(local.element_type), {}
        for each, offset in accesses:
            if offset is None or not 0 <= offset <= size - (length := self._layout.store_size(_accessed(each))):
                return
            masks[each] = (1 << 8 * length) - 1 & -1 << 8 * max(_USED - offset, 0)
            if masks[each] and _ones(_accessed(each)) != (1 << 8 * length) - 1:
                return
        if size in _SIZES and any(masks.values()):
            self.sizes[local] = size
            self._masks |= masks

    def _may_be_set(self, value: Value, depth: int = _DEEPEST) -> int:
        if type(value) is Scalar:
            return value.bits
        made = self._made.get(value.name) if type(value) is Local and depth else None
        found = made and made.operands and _spread(made, [self._may_be_set(e, depth - 1) for e in made.operands])
        return found if isinstance(found, int) else _ones(value.type)

    def _is_unmoved(self, instruction: Instruction, masks: list[int]) -> bool:
        """Whether those bits of its operands cannot make it poison."""
        if instruction.opcode == "or":
            a, b = map(self._may_be_set, instruction.operands)
            return not (instruction.flags and (masks[0] & b or masks[1] & a))
        return not instruction.flags

    def is_unseen(self) -> bool:
        pending = [each for each, mask in self._masks.items() if mask and each.opcode == "load"]
        reached = {each.name: self._masks[each] for each in pending}
        while pending:
            if not (made := pending.pop()).metadata.keys() <= _HARMLESS:
                return False
            for each in self._users.get(made.name, ()):
                masks = [reached.get(e.name, 0) if type(e) is Local else 0 for e in each.operands]
                if each.opcode == "store" and not masks[0] & ~self._masks.get(each, 0):
                    continue
                if each.call or (mask := _spread(each, masks)) is None or not self._is_unmoved(each, masks):
                    return False
                if mask & ~reached.get(each.name, 0):
                    reached[each.name] = mask | reached.get(each.name, 0)
                    pending.append(each)
        return True

    def beginnings(self, local: Instruction) -> list[Instruction]:
        return [each for each in self._users[local.name] if each.callee_name == _START] or [local]


def zero_padding(function: Function, fresh: Callable[[str], str]) -> bool:
    """Whether it has changed the function."""
    if not any(each.opcode == "store" and _is_x87(each.operands[0].type) for each in function.instructions()):
        return False
    if not ((padding := _Padding(function)).sizes and padding.is_unseen()):
        return False
    after = dict[Instruction, list[Instruction]]()
    for local, size in padding.sizes.items():
        for each in padding.beginnings(local):
            base, name = Local(POINTER, local.name or ""), fresh("padding")
            after[each] = [
                Instruction("getelementptr", POINTER, [base, Scalar(IntType(64), _USED)], name, element_type=_BYTE),
                Instruction("store", VOID, [Scalar(IntType(8 * (size - _USED)), 0), Local(POINTER, name)], align=1),
            ]
    for block in function.blocks:
        block.instructions = [one for each in block.instructions for one in (each, *after.get(each, ()))]
    return True
