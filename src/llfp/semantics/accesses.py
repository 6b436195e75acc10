"""Loads and stores, and `errno`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from llfp.errors import UnsupportedError
from llfp.ir.types import ArrayType, IntType, StructType, Type, VectorType, scalar_of
from llfp.semantics import promises
from llfp.semantics.blocks import Write, moved
from llfp.semantics.machine import Machine, depends_on_undef
from llfp.semantics.operation import Operation, whole
from llfp.semantics.values import Int, Lane, Lanes, LaneType, Pointer, choose, count_of, lane_types
from llfp.semantics.world import BLOCK_WIDTH, ERRNO_BLOCK
from llfp.terms.bits import any_, concat, equals, ite
from llfp.terms.term import FALSE, TRUE, Term, constant

EDOM, ERANGE = 33, 34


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


def extent(machine: Machine, type_: Type) -> int:
    size = machine.world.layout.store_size
    if isinstance(type_, LaneType):
        return size(type_)
    whole = size(type_) if isinstance(type_, StructType | ArrayType) else 0
    return max([whole, *(offset + size(each) for offset, each in lane_offsets(machine, type_))])


def padding(machine: Machine, type_: Type) -> Iterator[int]:
    """The offsets of the bytes of an aggregate that belong to no field."""
    if isinstance(type_, StructType | ArrayType):
        end, size = 0, machine.world.layout.store_size
        for offset, each in lane_offsets(machine, type_):
            yield from range(end, offset)
            end = offset + size(each)
        yield from range(end, size(type_))


def the_pointer(lanes: Lanes) -> Pointer:
    [pointer] = lanes
    assert isinstance(pointer, Pointer)
    return pointer


def put(machine: Machine, write: Write) -> None:
    """Make a write that has been checked."""
    if isinstance(write.lane, Pointer) and (exposed := machine.memory.is_exposed(write.pointer.block)) is not FALSE:
        promises.capture(machine, write.lane, exposed)
        machine.memory.escape(write.lane, exposed)
    machine.memory.write(*write)


def store(machine: Machine, pointer: Pointer, type_: Type, lanes: Lanes, align: int = 0) -> None:
    align = align or machine.world.layout.alignment(type_)
    pointer = machine.memory.check_access(pointer, extent(machine, type_), align, writes=True)
    gaps, spoilt = list(padding(machine, type_)), machine.reach
    if gaps and machine.is_source:
        spoilt &= machine.choices.make("padding", pointer.offset)  # LLVM splits such a store, and so leaves the padding
    for offset in gaps:
        machine.memory.write(spoilt, moved(pointer, offset), machine.any_value(IntType(8), undef=True), 1, 1)
    for write in as_writes(machine, pointer, type_, lanes, align, machine.reach):
        if isinstance(lane := write.lane, Int) and (spare := 8 * write.size - lane.bits.sort):
            if machine.world.layout.big_endian:
                machine.refutation_gaps.add("which bits of its bytes hold a value of an odd width is not specified")
            unspecified = machine.choices.make("spare bits", lane.bits, width=spare)
            write = write._replace(lane=Int(concat(unspecified, lane.bits), lane.poison))
        put(machine, write)


def fetch(machine: Machine, pointer: Pointer, type_: Type, align: int = 1) -> Lanes:
    """Make a read that has been checked. A local outside its lifetime holds poison."""
    memory, size, dead = machine.memory, machine.world.layout.store_size, machine.memory.is_dead(pointer.block)
    lanes = [
        memory.read(moved(pointer, offset), each, size(each), _alignment_at(align, offset), machine.reach)
        for offset, each in lane_offsets(machine, type_)
    ]
    if dead is FALSE:
        return lanes
    return [lane.poisoned(machine.poison_cause(dead, "reads a local outside its lifetime")) for lane in lanes]


def load(machine: Machine, pointer: Pointer, type_: Type, align: int = 0) -> Lanes:
    align = align or machine.world.layout.alignment(type_)
    pointer = machine.memory.check_access(pointer, extent(machine, type_), align, writes=False)
    return fetch(machine, pointer, type_, align)


def address_space(op: Operation, type_: Type) -> int:
    space, layout = getattr(scalar_of(type_), "address_space", 0), op.machine.world.layout
    if space and not layout.pointer_width(space) == layout.index_width(space) == layout.pointer_width():
        op.machine.proof_gaps.add("pointers of another width are not modelled")
        op.machine.refutation_gaps |= op.machine.proof_gaps
    return space


def null_is_valid(op: Operation, type_: Type) -> bool:
    return bool(address_space(op, type_)) or "null_pointer_is_valid" in op.function.attributes


def _accessed(op: Operation, lanes: Lanes) -> Pointer:
    """The pointer of a load or store. Where null may be accessed, an object of unknown size lies there."""
    pointer, world = the_pointer(lanes), op.machine.world
    is_device = "volatile" in op.flags and pointer.block.value == 0
    if world.program_start or depends_on_undef(lanes) or not (is_device or null_is_valid(op, op.written[-1].type)):
        return pointer
    at_null = constant(BLOCK_WIDTH, world.block_of("null", is_constant=False))
    return replace(pointer, block=ite(equals(pointer.block, 0), at_null, pointer.block))


def _volatile(op: Operation, name: str, values: Lanes) -> Term | None:
    """Make a volatile access an event, and give its position."""
    if "atomic" in op.flags:
        raise UnsupportedError("an atomic access")
    if "volatile" not in op.flags:
        return None
    machine = op.machine
    for pointer in (each for each in values if isinstance(each, Pointer)):
        promises.capture(machine, pointer, kept=promises.ADDRESS)
    machine.does("synchronises")
    shown = [machine.memory.share(each) if isinstance(each, Pointer) else each for each in values]
    return machine.emit(f"volatile {name}", shown, sees_environment=False, sees=None)


def _packed(type_: Type) -> IntType | None:
    """The integer that holds a vector of elements smaller than whole bytes."""
    if isinstance(type_, VectorType) and isinstance(type_.element, IntType) and type_.element.width % 8:
        return None if type_.scalable else IntType(type_.count * type_.element.width)
    return None


@whole("store")
def store_instruction(op: Operation, lanes: Lanes, pointer: Lanes) -> Lanes:
    packed = _packed(op.written[0].type)
    stored = op.machine.repack(lanes, packed) if packed else lanes
    store(op.machine, _accessed(op, pointer), packed or op.written[0].type, stored, op.instruction.align)
    _volatile(op, f"store of {op.written[0].type}", lanes + pointer)
    return []


@whole("load")
def load_instruction(op: Operation, pointer: Lanes) -> Lanes:
    packed = _packed(op.type)
    lanes = load(op.machine, _accessed(op, pointer), packed or op.type, op.instruction.align)
    lanes = op.machine.repack(lanes, op.type) if packed else lanes
    position = _volatile(op, f"load of {op.type}", pointer)
    return lanes if position is None else op.machine.responses("volatile load", op.type, position)


def _masked_lanes(op: Operation, type_: Type, pointer: Lanes, mask: Lanes) -> Iterator[tuple[Pointer, LaneType, int]]:
    """The place, type and alignment of each lane. While one is in hand, only its part of the mask is reached."""
    machine, reach, site = op.machine, op.machine.reach, op.instruction.call
    assert site
    place = op.name == "masked.store"
    is_old_form = len(op.written) == 4
    align = (
        getattr(op.written[place + 1], "bits", 1) if is_old_form else site.argument_attributes[place].get("align", 1)
    )
    if depends_on_undef(mask):
        raise UnsupportedError(f"`llvm.{op.name}` with undef in its mask")
    enabled = machine.well_defined(mask, "has a mask that is poison")
    for (offset, each), bit in zip(lane_offsets(machine, type_), enabled, strict=True):
        machine.reach = reach & machine.bits_of(bit)
        yield moved(the_pointer(pointer), offset), each, _alignment_at(int(align), offset)
    machine.reach = reach


@whole("masked.load")
def masked_load(op: Operation, pointer: Lanes, *rest: Lanes) -> Lanes:
    machine, (mask, otherwise) = op.machine, rest[-2:]
    loaded = [load(machine, *each)[0] for each in _masked_lanes(op, op.type, pointer, mask)]
    return [choose(machine.bits_of(bit), a, b) for bit, a, b in zip(mask, loaded, otherwise, strict=True)]


@whole("masked.store")
def masked_store(op: Operation, lanes: Lanes, pointer: Lanes, *rest: Lanes) -> Lanes:
    for (at, type_, align), lane in zip(_masked_lanes(op, op.written[0].type, pointer, rest[-1]), lanes, strict=True):
        store(op.machine, at, type_, [lane], align)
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
