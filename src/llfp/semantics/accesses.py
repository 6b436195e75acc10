"""Instructions that make pointers and go through them."""

from collections.abc import Iterator, Sequence

from llfp.errors import UnsupportedError
from llfp.ir.types import ArrayType, IntType, PointerType, StructType, Type, VectorType
from llfp.semantics.integers import loses_bits, overflows
from llfp.semantics.machine import Machine
from llfp.semantics.memory import BYTE, Write, is_shared, moved
from llfp.semantics.operation import Operation, lanewise, whole
from llfp.semantics.values import Int, Lane, Lanes, LaneType, Pointer, count_of, lane_types
from llfp.semantics.world import ERRNO_BLOCK
from llfp.terms.bits import add, any_, eq, equals, mul, resize, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

EDOM, ERANGE = 33, 34
_COPY_LIMIT = 1024


def lane_offsets(machine: Machine, type_: Type, start: int = 0) -> Iterator[tuple[int, LaneType]]:
    """Where each lane of a value lies in memory."""
    layout = machine.world.layout
    if isinstance(type_, StructType):
        for index, field in enumerate(type_.fields):
            yield from lane_offsets(machine, field, start + layout.field_offset(type_, index))
    elif isinstance(type_, ArrayType):
        for index in range(type_.count):
            yield from lane_offsets(machine, type_.element, start + index * layout.alloc_size(type_.element))
    elif isinstance(type_, VectorType):
        [element] = lane_types(type_.element)
        if machine.width_of(element) % 8:
            raise UnsupportedError(f"{type_} inside an aggregate in memory")
        if type_.scalable:
            machine.proof_gaps.add("a scalable vector is in memory")
        yield from ((start + index * layout.store_size(element), element) for index in range(count_of(type_)))
    else:
        yield start, lane_types(type_)[0]


def _alignment_at(align: int, offset: int) -> int:
    return min(align, offset & -offset) if offset else align


def as_writes(machine: Machine, pointer: Pointer, type_: Type, lanes: Lanes, align: int, guard: Term) -> list[Write]:
    return [
        Write(guard, moved(pointer, offset), lane, machine.world.layout.store_size(each), _alignment_at(align, offset))
        for (offset, each), lane in zip(lane_offsets(machine, type_), lanes, strict=True)
    ]


def _extent(machine: Machine, type_: Type) -> int:
    size = machine.world.layout.store_size
    return max((offset + size(each) for offset, each in lane_offsets(machine, type_)), default=0)


def the_pointer(lanes: Lanes) -> Pointer:
    [pointer] = lanes
    assert isinstance(pointer, Pointer)
    return pointer


def store(machine: Machine, pointer: Pointer, type_: Type, lanes: Lanes, align: int = 0) -> None:
    align = align or machine.world.layout.alignment(type_)
    pointer = machine.memory.check_access(pointer, _extent(machine, type_), align, writes=True)
    for write in as_writes(machine, pointer, type_, lanes, align, machine.reach):
        if isinstance(write.lane, Pointer):
            capture(machine, write.lane, is_shared(pointer.block))
        machine.memory.write(*write)


def load(machine: Machine, pointer: Pointer, type_: Type, align: int = 0) -> Lanes:
    layout = machine.world.layout
    align = align or layout.alignment(type_)
    pointer = machine.memory.check_access(pointer, _extent(machine, type_), align, writes=False)
    return [
        machine.memory.read(
            moved(pointer, offset), each, layout.store_size(each), _alignment_at(align, offset), machine.reach
        )
        for offset, each in lane_offsets(machine, type_)
    ]


def capture(machine: Machine, pointer: Pointer, condition: Term = TRUE) -> None:
    promised = machine.memory.based_on(pointer, "captures", "none") | machine.memory.based_on(pointer, "nocapture")
    machine.undefined_if(condition & promised & ~pointer.poison, "captures a parameter that is marked as not captured")


def _volatile(op: Operation, name: str, values: Lanes) -> Term | None:
    """Make a volatile access an event, and give its position."""
    if "atomic" in op.flags:
        raise UnsupportedError("an atomic access")
    if "volatile" not in op.flags:
        return None
    shown = [op.machine.memory.escape(each) if isinstance(each, Pointer) else each for each in values]
    op.machine.does("synchronises")
    return op.machine.emit(f"volatile {name}", shown, sees_environment=False, sees_memory=False)


def _packed(type_: Type) -> IntType | None:
    """The integer that holds a vector of elements smaller than whole bytes."""
    if isinstance(type_, VectorType) and isinstance(type_.element, IntType) and type_.element.width % 8:
        return None if type_.scalable else IntType(type_.count * type_.element.width)
    return None


@whole("store")
def store_instruction(op: Operation, lanes: Lanes, pointer: Lanes) -> Lanes:
    packed = _packed(op.written[0].type)
    stored = op.machine.repack(lanes, packed) if packed else lanes
    store(op.machine, the_pointer(pointer), packed or op.written[0].type, stored, op.instruction.align)
    _volatile(op, f"store of {op.written[0].type}", lanes + pointer)
    return []


@whole("load")
def load_instruction(op: Operation, pointer: Lanes) -> Lanes:
    packed = _packed(op.type)
    lanes = load(op.machine, the_pointer(pointer), packed or op.type, op.instruction.align)
    lanes = op.machine.repack(lanes, op.type) if packed else lanes
    position = _volatile(op, f"load of {op.type}", pointer)
    return lanes if position is None else op.machine.responses("volatile load", op.type, position)


@whole("alloca")
def alloca(op: Operation, *count: Lanes) -> Lanes:
    type_, layout = op.instruction.element_type, op.machine.world.layout
    assert type_ is not None
    size = max(layout.alloc_size(type_), _extent(op.machine, type_) if isinstance(type_, VectorType) else 0)
    times = op.immediate(count[0][0]) if count else 1
    return [op.machine.memory.allocate(size * times, op.instruction.align or layout.alignment(type_))]


@lanewise("getelementptr")
def element_pointer(op: Operation, base: Pointer, *indices: Int) -> Pointer:
    machine, layout, type_ = op.machine, op.machine.world.layout, op.instruction.element_type
    assert type_ is not None
    offset, width, broken = base.offset, base.offset.sort, FALSE
    signs = [signed for signed, flags in ((True, {"inbounds", "nusw"}), (False, {"nuw"})) if flags & op.flags]
    size, moves = machine.memory.size_of(base.block), FALSE
    for place, index in enumerate(indices):
        if place and isinstance(type_, StructType):
            field = op.immediate(index)
            step, type_ = constant(width, layout.field_offset(type_, field)), type_.fields[field]
        else:
            type_ = type_.element if place and isinstance(type_, ArrayType | VectorType) else type_
            if isinstance(type_, VectorType) and type_.scalable:
                raise UnsupportedError("a step over a scalable vector")
            count, stride = resize(index.bits, width, signed=True), constant(width, layout.alloc_size(type_))
            step = mul(count, stride)
            broken |= any_(overflows("mul", count, stride, signed) for signed in signs)
            broken |= any_(loses_bits(index.bits, width, signed) for signed in signs if index.bits.sort > width)
        broken |= any_(overflows("add", offset, step, signed) for signed in signs)
        offset, moves = add(offset, step), moves | ~equals(step, 0)
        if "inbounds" in op.flags:
            broken |= moves & (ult(size, offset) | ult(size, base.offset))
    return Pointer(base.block, offset, base.parameter, machine.poison_cause(broken, "leaves its object or wraps"))


@lanewise("ptrtoint", "ptrtoaddr")
def to_address(op: Operation, pointer: Pointer) -> Int:
    capture(op.machine, pointer)
    return Int(resize(op.machine.memory.address(pointer), op.width))


@lanewise("inttoptr")
def from_address(op: Operation, address: Int) -> Lane:
    if address.bits.value is None:
        op.machine.refutation_gaps.add("a pointer is made from an integer")
    return op.machine.lane_from(PointerType(), resize(address.bits, op.machine.world.layout.pointer_width()))


@whole("lifetime.start", "lifetime.end")
def lifetime(op: Operation, *operands: Lanes) -> Lanes:
    block = the_pointer(operands[-1]).block
    op.machine.memory.overwrite(op.machine.reach, lambda each: eq(each, block), None)
    return []


@whole("memcpy", "memmove", "memset", "memcpy.inline", "memset.inline")
def fill_or_copy(op: Operation, destination: Lanes, source: Lanes, length: Lanes, volatile: Lanes) -> Lanes:
    machine, count = op.machine, op.immediate(length[0])
    if count > _COPY_LIMIT or op.immediate(volatile[0]):
        raise UnsupportedError(f"a `{op.name}` that is volatile or of more than {_COPY_LIMIT} bytes")
    if count:
        type_ = ArrayType(count, BYTE)
        lanes = source * count if op.name.startswith("memset") else load(machine, the_pointer(source), type_, 1)
        store(machine, the_pointer(destination), type_, lanes, 1)
    return []


@whole("__errno_location")
def errno_location(op: Operation) -> Lanes:
    return [op.machine.memory.pointer(ERRNO_BLOCK)]


def set_errno(op: Operation, reports: Sequence[tuple[Term, int]], operands: Sequence[Lane], violated: Term) -> None:
    """Record what a library call does to `errno`. A source whose flags are violated promises nothing about it."""
    machine = op.machine
    if "writes errnomem" in machine.ruled_out:
        return
    pointer, unspecified = machine.memory.pointer(ERRNO_BLOCK), any_(each.poison for each in operands)
    if machine.is_source:
        unspecified |= violated
    for condition, code in (*reports, (unspecified, None)):
        if condition is not FALSE:
            value = Int(constant(32, code or 0), TRUE if code is None else FALSE)
            machine.memory.write(machine.reach & condition, pointer, value, 4, 4)
