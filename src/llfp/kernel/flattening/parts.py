"""Taking values apart and putting them together as a store and a load would, with instructions that need no memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from llfp.ieee.formats import DOUBLE_DOUBLE
from llfp.ir.layout import DataLayout
from llfp.ir.model import Instruction, Keyword, Local, Scalar, Value
from llfp.ir.types import POINTER, ArrayType, FloatType, IntType, StructType, Type, VectorType

BYTE, _INDEX = IntType(8), IntType(32)


class StaysError(Exception):
    """Only memory can make this value."""


class Part(NamedTuple):
    """The bytes of a scalar or a vector from an offset on. A keyword fills any number of bytes."""

    value: Value
    offset: int = 0
    is_raw: bool = False
    """Whether it stands for copied bytes, of which only some may have been poison."""
    stored: Value | None = None
    """The value that was stored, if this is a field of it."""


UNDEF, POISON, ZERO = (Part(Keyword(BYTE, word)) for word in ("undef", "poison", "zeroinitializer"))
Parts = Sequence[tuple[Part, int]]
"""Each with its size, in the order of memory."""


def is_opaque(type_: Type) -> bool:
    """Whether its bytes are more than its bits, or lie in another order."""
    if isinstance(type_, IntType):
        return type_.width % 8 > 0
    if isinstance(type_, VectorType):
        return is_opaque(type_.element)
    return not isinstance(type_, FloatType) or type_.format is DOUBLE_DOUBLE


def _members(type_: Type, layout: DataLayout) -> list[tuple[int, Type]] | None:
    if isinstance(type_, StructType):
        return [(layout.field_offset(type_, index), each) for index, each in enumerate(type_.fields)]
    if isinstance(type_, ArrayType):
        return [(index * layout.alloc_size(type_.element), type_.element) for index in range(type_.count)]
    return None


def lanes_of(type_: Type, layout: DataLayout) -> list[tuple[int, int, Type]] | None:
    """The offset, size and type of each scalar. None for a vector whose lanes are not plain bytes."""
    if isinstance(type_, VectorType):
        size = layout.store_size(type_.element)
        return None if is_opaque(type_) else [(index * size, size, type_.element) for index in range(type_.count)]
    if (members := _members(type_, layout)) is None:
        return [(0, layout.store_size(type_), type_)]
    found = []
    for start, member in members:
        if (inner := lanes_of(member, layout)) is None:
            return None
        found += [(start + offset, size, lane) for offset, size, lane in inner]
    return found


class Builder:
    def __init__(self, layout: DataLayout, numbers: Iterator[int]) -> None:
        self._layout, self._numbers = layout, numbers
        self.instructions: list[Instruction] = []

    def add(self, instruction: Instruction) -> Local:
        instruction.name = f"part'{next(self._numbers)}"
        self.instructions.append(instruction)
        return Local(instruction.type, instruction.name)

    def _make(self, opcode: str, type_: Type, *operands: Value, indices: tuple[int, ...] = ()) -> Local:
        return self.add(Instruction(opcode, type_, list(operands), indices=indices))

    def fields(self, value: Value, start: int = 0) -> Iterator[tuple[int, Value]]:
        """The scalars and vectors in a value, each with its offset."""
        if (members := _members(value.type, self._layout)) is None:
            yield start, value
        for index, (offset, type_) in enumerate(members or ()):
            yield from self.fields(self._make("extractvalue", type_, value, indices=(index,)), start + offset)

    def loaded(self, type_: Type, parts: Callable[[int, int], Parts], start: int = 0) -> Value:
        """`parts` gives those of so many bytes at an offset."""
        whole: Value = Keyword(type_, "poison")
        if (members := _members(type_, self._layout)) is not None:
            for index, (offset, member) in enumerate(members):
                field = self.loaded(member, parts, start + offset)
                whole = self._make("insertvalue", type_, whole, field, indices=(index,))
            return whole
        found = parts(start, self._layout.store_size(type_))
        if not isinstance(type_, VectorType) or self._whole(found):
            return self.assembled(type_, found)
        for index, (offset, size, lane) in enumerate(lanes_of(type_, self._layout) or ()):
            element = self.assembled(lane, parts(start + offset, size))
            whole = self._make("insertelement", type_, whole, element, Scalar(_INDEX, index))
        return whole

    def _whole(self, parts: Parts) -> Value | None:
        """The value of which these are all the bytes."""
        [(first, size), *others] = runs_of(parts)
        is_whole = not (others or first.offset) and size == self._layout.store_size(first.value.type)
        return first.value if is_whole and not isinstance(first.value, Keyword) else None

    def _cast(self, value: Value, type_: Type) -> Value:
        if value.type == type_:
            return value
        if is_opaque(value.type) or is_opaque(type_):
            raise StaysError
        return self._make("bitcast", type_, value)

    def assembled(self, type_: Type, parts: Parts) -> Value:
        """A scalar, or a vector that was stored whole."""
        runs = runs_of(parts)
        if len(runs) == 1:
            return self._piece(*runs[0], type_)
        if is_opaque(type_) or self._layout.big_endian:
            raise StaysError
        wide, start = IntType(8 * sum(size for _, size in runs)), 0
        joined: Value | None = None
        for part, size in runs:
            bits = self._make("zext", wide, self._piece(part, size, IntType(8 * size)))
            bits = self._make("shl", wide, bits, Scalar(wide, 8 * start)) if start else bits
            joined, start = self._make("or", wide, joined, bits) if joined else bits, start + size
        assert joined
        return self._cast(joined, type_)

    def _piece(self, part: Part, size: int, type_: Type) -> Value:
        value, offset = part[:2]
        if isinstance(value, Keyword) and (value.word in ("undef", "poison") or value.type == type_):
            return Keyword(type_, value.word)
        if value == ZERO.value and (type_ == POINTER or not is_opaque(type_)):
            return Keyword(type_, "null") if type_ == POINTER else Scalar(type_, 0)
        whole = self._layout.store_size(value.type)
        if size == whole:
            return self._cast(value, type_)
        if isinstance(value.type, VectorType):
            index, inside = divmod(offset, lane_size := self._layout.store_size(value.type.element))
            if (rest := inside + size - lane_size) > 0:
                head = self._piece(part, size - rest, IntType(8 * (size - rest)))
                tail = self._piece(Part(value, offset + size - rest), rest, IntType(8 * rest))
                return self.assembled(type_, [(Part(head), size - rest), (Part(tail), rest)])
            lane = self._make("extractelement", value.type.element, value, Scalar(_INDEX, index))
            return self._piece(Part(lane, inside), size, type_)
        if is_opaque(value.type) or self._layout.big_endian:
            raise StaysError
        bits = self._cast(value, wide := IntType(8 * whole))
        bits = self._make("lshr", wide, bits, Scalar(wide, 8 * offset)) if offset else bits
        return self._cast(self._make("trunc", IntType(8 * size), bits), type_)


def runs_of(parts: Parts) -> list[tuple[Part, int]]:
    """Neighbours that continue one value become one part, which then uses it once."""
    runs = [parts[0]]
    for part, size in parts[1:]:
        last, length = runs[-1]
        if part.value == last.value and (part in (UNDEF, POISON, ZERO) or part.offset == last.offset + length):
            runs[-1] = last, length + size
        else:
            runs.append((part, size))
    return runs
