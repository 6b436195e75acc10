"""Loads and stores, and `errno`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from llfp.errors import UnsupportedError
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.attributes import ADDRESS
from llfp.ir.catalogue.effects import Effect
from llfp.ir.types import ArrayType, IntType, PointerType, StructType, Type, VectorType, scalar_of
from llfp.semantics.machine import Machine
from llfp.semantics.memory import promises
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.blocks import is_shared, moved
from llfp.semantics.state.history import Access, Write
from llfp.semantics.state.values import (
    Int,
    Lane,
    Lanes,
    LaneType,
    Pointer,
    choose,
    choose_all,
    count_of,
    lane_types,
)
from llfp.semantics.state.world import ERRNO_BLOCK
from llfp.terms.bits import any_, boolean, concat, eq, equals, extract, plus
from llfp.terms.term import FALSE, TRUE, Term, constant

DEFINITIONS = Definitions()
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
        if isinstance(element, PointerType):
            machine.require_plain_pointers(element.address_space)
        if machine.width_of(element) % 8:
            raise UnsupportedError(f"{type_} inside an aggregate in memory")
        if type_.scalable:
            machine.cannot_prove("a scalable vector is in memory")
        yield from ((start + index * layout.store_size(element), element) for index in range(count_of(type_)))
    else:
        if isinstance(type_, PointerType):
            machine.require_plain_pointers(type_.address_space)
        yield start, lane_types(type_)[0]


def alignment_at(align: int, offset: int) -> int:
    return min(align, offset & -offset) if offset else align


def _layout_key(machine: Machine, width: int) -> Term:
    """How an integer that is not whole bytes lies in them is not specified, so they are masked with an unknown."""
    size = width + -width % 8
    if machine.world.layout.big_endian:
        machine.cannot_refute("which bits of its bytes hold a value of an odd width is not specified")
    if machine.world.program_start:
        return constant(size, 0)
    key = machine.world.input(f"layout of i{width}", size, "rare")
    machine.doubt(~equals(key, 0), f"how a value of type i{width} lies in memory is not specified")
    return key


def _in_whole_bytes(machine: Machine, lane: Lane, fills: bool) -> Lane:
    """With `fills`, the spare bits are any, and otherwise zero."""
    if not (isinstance(lane, Int) and (spare := -lane.bits.sort % 8)):
        return lane
    rest = machine.choices.make("spare bits", lane.bits, width=spare) if fills else constant(spare, 0)
    widened = Int(concat(rest, lane.bits) ^ _layout_key(machine, lane.bits.sort), lane.poison)
    if not machine.world.program_start:
        machine.memory.odd_widths[widened] = lane.bits.sort
    return widened


def as_writes(
    machine: Machine, pointer: Pointer, type_: Type, lanes: Lanes, align: int, guard: Term, fills: bool = False
) -> list[Write]:
    size, stored = machine.world.layout.store_size, (_in_whole_bytes(machine, lane, fills) for lane in lanes)
    return [
        Write(guard, moved(pointer, offset), lane, size(each), alignment_at(align, offset))
        for (offset, each), lane in zip(lane_offsets(machine, type_), stored, strict=True)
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
        machine.memory.escape(write.lane, exposed)
    machine.memory.write(*write)


def store(machine: Machine, pointer: Pointer, type_: Type, lanes: Lanes, align: int = 0) -> None:
    align = align or machine.world.layout.alignment(type_)
    pointer = machine.memory.check_access(pointer, extent(machine, type_), align, writes=True)
    gaps, spoilt = list(padding(machine, type_)), machine.path
    if gaps and machine.latitude.is_unspecified:
        spoilt &= machine.choices.make("padding", pointer.offset)  # LLVM splits such a store, and so leaves the padding
    is_read = bool(gaps) and any(each.opcode == "load" for each in reached_instructions(machine.function))
    for offset in gaps:
        old = machine.memory.read_byte(moved(pointer, offset), machine.path, None) if is_read else None
        if old and spoilt is not machine.path and (was_poison := machine.path & old.poison) is not FALSE:
            machine.doubt(was_poison, "only where padding was poison")
            spoilt |= was_poison  # old poison may not excuse what is read next
        machine.memory.write(spoilt, moved(pointer, offset), machine.any_value(IntType(8), undef=True), 1, 1)
    for write in as_writes(machine, pointer, type_, lanes, align, machine.path, fills=True):
        put(machine, write)


def _require_same_type(machine: Machine, pointer: Pointer, type_: IntType) -> None:
    """A value that is not whole bytes is undefined unless a store of its own type wrote it."""
    size = constant(pointer.offset.sort, machine.world.layout.store_size(type_))
    if machine.world.program_start:
        return
    # What the rest of the program has stored is known to be of this type only where the source loads it so.
    block, offset = (machine.world.input(f"odd load {n}", each.sort) for n, each in enumerate(pointer.terms()[1:3]))
    is_here = is_shared(pointer.block) & eq(pointer.block, block) & eq(pointer.offset, offset)
    machine.promise(type_, is_here)
    machine.breach(type_, is_here, f"may load a value of type {type_} from a store of another type", is_sure=False)
    for write in machine.memory.writes_seen(pointer):
        written = Access(TRUE, write.pointer, constant(size.sort, write.size), True)
        is_other = machine.memory.odd_widths.get(write.lane) != type_.width
        if is_other and Access(TRUE, pointer, size, False).overlaps(written) is not FALSE:
            machine.not_modelled(f"a value of type {type_} may be loaded from a store of another type")


def fetch(machine: Machine, pointer: Pointer, type_: Type, align: int = 1) -> Lanes:
    """Make a read that has been checked. A local outside its lifetime holds poison."""
    memory, size = machine.memory, machine.world.layout.store_size
    dead = memory.is_dead(pointer.block) | memory.is_released(pointer.block)
    is_unreadable, lanes = promises.unreadable(machine.memory, pointer), []
    for offset, each in lane_offsets(machine, type_):
        whole = IntType(8 * size(each)) if isinstance(each, IntType) and each.width % 8 else each
        lane = memory.read(moved(pointer, offset), whole, size(each), alignment_at(align, offset), machine.path)
        if isinstance(each, IntType) and whole is not each:
            _require_same_type(machine, moved(pointer, offset), each)
            lane = Int(extract(machine.bits_of(lane) ^ _layout_key(machine, each.width), 0, each.width), lane.poison)
        if is_unreadable:
            early = any_(is_unreadable(plus(pointer.offset, offset + byte)) for byte in range(size(each)))
            lane = lane.poisoned(machine.poison_cause(early, "reads what an attribute says is written first"))
        lanes.append(lane)
    if dead is FALSE:
        return lanes
    return [lane.poisoned(machine.poison_cause(dead, "reads a local outside its lifetime")) for lane in lanes]


def load(machine: Machine, pointer: Pointer, type_: Type, align: int = 0) -> Lanes:
    align = align or machine.world.layout.alignment(type_)
    pointer = machine.memory.check_access(pointer, extent(machine, type_), align, writes=False)
    return fetch(machine, pointer, type_, align)


def address_space(op: Operation, type_: Type) -> int:
    space = getattr(scalar_of(type_), "address_space", 0)
    op.machine.require_plain_pointers(space)
    return space


def volatile_effects(machine: Machine, pointer: Pointer, position: Term, writes: bool) -> None:
    """Hold what a volatile access may do against the attributes."""

    def does(what: str) -> Term:
        return machine.world.response(f"volatile access {what}", 1, position, role="rare")

    promises.capture(machine.memory, pointer, kept=ADDRESS, is_sure=True)
    promises.capture(machine.memory, pointer)
    for effect in (Effect.SYNCHRONISES, Effect.READS_INACCESSIBLE, Effect.WRITES_INACCESSIBLE):
        machine.does(effect, does(effect) if effect in machine.ruled_out else FALSE)
    if writes:
        machine.does(Effect.NEVER_RETURNS, does(Effect.NEVER_RETURNS))
        machine.stop_if(does(Effect.NEVER_RETURNS))


def _volatile(op: Operation, pointer: Pointer, type_: Type, stored: Lanes | None) -> Lanes:
    """A volatile access is an event. It may be of a device, and may change the memory that it names."""
    machine, memory, path = op.machine, op.machine.memory, op.machine.path
    align, size = op.instruction.align or machine.world.layout.alignment(type_), extent(machine, type_)
    pointer = the_pointer(machine.well_defined([pointer], "accesses memory through a poison or undef pointer"))
    machine.undefined_if(~memory.aligned(pointer, align), "accesses memory at too low an alignment")
    place = memory.follow(memory.located(pointer))
    is_memory = memory.dereferenceable(place, size) & ~memory.is_freed(place.block)
    is_writable = is_memory & ~memory.is_read_only(place.block)
    machine.path &= is_memory if stored is None else is_writable
    if stored is None:
        shown = [lane.poisoned(~is_memory) for lane in load(machine, pointer, type_, align)]
    else:
        store(machine, pointer, type_, shown := stored, align)
    machine.path = path
    for lane in (each for each in shown if isinstance(each, Pointer)):
        memory.expose(lane)
    # A local may lie anywhere, so until it escapes only its contents show.
    is_exposed = memory.is_exposed(pointer.block)
    shared = replace(pointer, block=memory.renumbered(memory.located(pointer).block, to_shared=True), space=0)
    named = choose(is_exposed, shared, memory.pointer(0))
    values = [*(memory.share(each) if isinstance(each, Pointer) else each for each in shown), named]
    position = machine.emit(f"volatile {op.name} of {type_}", values, sees_environment=False, sees=None)
    memory.note_dangling(TRUE, position, [pointer])
    volatile_effects(machine, pointer, position, stored is not None)
    changes = machine.world.response("volatile access changes memory", 1, position, role="rare")
    answer = machine.responses("volatile access", type_, position)
    machine.doubt(path & changes, "only where a volatile access changes the memory that it names")
    for write in as_writes(machine, place, type_, answer, align, path & is_writable & changes):
        memory.write(*write)
    return choose_all(changes | ~is_memory, answer, shown)


def _is_volatile(op: Operation) -> bool:
    """In a run it is an access like any other."""
    address_space(op, op.written[-1].type)
    return "volatile" in op.flags and not op.machine.world.program_start


def _packed(type_: Type) -> IntType | None:
    """The integer that holds a vector of elements smaller than whole bytes."""
    if isinstance(type_, VectorType) and isinstance(type_.element, IntType) and type_.element.width % 8:
        return None if type_.scalable else IntType(type_.count * type_.element.width)
    return None


@DEFINITIONS.whole("store")
def store_instruction(op: Operation, lanes: Lanes, pointer: Lanes) -> Lanes:
    packed = _packed(op.written[0].type)
    stored = op.machine.repack(lanes, packed) if packed else lanes
    if packed:
        spreads = stored[0].poison & any_(~lane.poison for lane in lanes)
        op.machine.doubt(op.machine.path & spreads, "only where a poison lane spoils the others of its bytes")
    if _is_volatile(op):
        _volatile(op, the_pointer(pointer), packed or op.written[0].type, stored)
    else:
        store(op.machine, the_pointer(pointer), packed or op.written[0].type, stored, op.instruction.align)
    return []


@DEFINITIONS.whole("load")
def load_instruction(op: Operation, pointer: Lanes) -> Lanes:
    packed = _packed(op.type)
    if _is_volatile(op):
        lanes = _volatile(op, the_pointer(pointer), packed or op.type, None)
    else:
        lanes = load(op.machine, the_pointer(pointer), packed or op.type, op.instruction.align)
    return op.machine.repack(lanes, op.type) if packed else lanes


@DEFINITIONS.whole("__errno_location")
def errno_location(op: Operation) -> Lanes:
    return [op.machine.memory.errno()]


def set_errno(op: Operation, reports: Sequence[tuple[Term, int]], operands: Sequence[Lane], violated: Term) -> None:
    """Record what a library call does to `errno`. A call whose flags are violated promises nothing about it.

    Nor does a call with a poison operand, unless its function has no error to report."""
    machine = op.machine
    memory, unspecified = machine.memory, any_(each.poison for each in operands if reports)
    if Effect.WRITES_ERRNO in machine.ruled_out:
        reported = machine.path & any_(condition for condition, _ in reports)
        machine.promise(Effect.WRITES_ERRNO, reported)
        machine.breach(Effect.WRITES_ERRNO, reported, "may set `errno`, which an attribute rules out", is_sure=False)
        if Effect.WRITES_ERRNO not in machine.frames[0].ruled_out:
            machine.doubt(reported, "a callee sets `errno`, which its attributes rule out")
        return
    pointer = memory.errno()
    size = memory.objects[ERRNO_BLOCK].size or 0
    if machine.latitude.is_unspecified:
        unspecified |= violated
    for condition, code in (*reports, (unspecified, None)):
        if condition is not FALSE:
            value = Int(constant(8 * size, code or 0), boolean(code is None))
            memory.set_errno(
                Write(machine.path & condition, pointer, value, size, memory.known_alignment(pointer.block))
            )
