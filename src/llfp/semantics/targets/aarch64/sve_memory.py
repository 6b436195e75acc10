"""SVE's loads and stores. They ask for no alignment."""

from dataclasses import replace

from llfp.errors import UnsupportedError
from llfp.ir.transform.scalable import fixed_vscale
from llfp.ir.types import I1, POINTER, StructType, Type, VectorType, scalar_of
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.instructions.masked import Place, consecutive, load_lanes, pointers_of, scattered, store_lanes
from llfp.semantics.instructions.scalable import is_viewed
from llfp.semantics.instructions.scalable_memory import access, stepped
from llfp.semantics.instructions.structure import with_value_flags
from llfp.semantics.operation import Operation, by_lane
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.values import Lanes, Pointer
from llfp.semantics.targets.aarch64.sve import PACKED, PREFIX, UNPACKED, vscale
from llfp.semantics.targets.arm_common import memory
from llfp.semantics.targets.arm_common.table import Table, struct_of
from llfp.semantics.targets.lanes import interleaved
from llfp.terms.bits import add, offset_of, resize
from llfp.terms.term import FALSE, TRUE

TABLE = Table(PREFIX)
_ANY = f"{PACKED} {UNPACKED} nxv2p0"
_BY_WORDS, _BY_DOUBLEWORDS = "nxv4f32 nxv4i32 nxv4i16 nxv4i8", "nxv2f64 nxv2i64 nxv2i32 nxv2i16 nxv2i8"


def _is_idle(op: Operation, predicate: Lanes) -> bool:
    return all(op.machine.bits_of(each) is FALSE and each.poison is FALSE for each in predicate)


def _wide(type_: Type, count: int) -> VectorType:
    """So many vectors of a type, as one."""
    assert isinstance(type_, VectorType)
    return replace(type_, count=type_.count * count)


def _is_full(op: Operation, predicate: Lanes) -> bool:
    return all(op.machine.bits_of(each) is TRUE and each.poison is FALSE for each in predicate)


def _leading_run(op: Operation, predicate: Lanes) -> int | None:
    """How many lanes are active, if they are known and come first. One access then does for them all."""
    known = [op.machine.bits_of(each) if each.poison is FALSE else None for each in predicate]
    count = known.count(TRUE) if fixed_vscale(op.function) else 0
    return count if known == [TRUE] * count + [FALSE] * (len(known) - count) else None


@TABLE.row("ld1 ldnt1", "V P p0", _ANY)
@with_value_flags
def load(op: Operation, predicate: Lanes, pointer: Lanes) -> Lanes:
    """A structure for each lane. An inactive one is not accessed, and is zero."""
    vectors, zeros = op.type.fields if isinstance(op.type, StructType) else [op.type], op.machine.filled(op.type)
    count = len(vectors)
    if _is_idle(op, predicate):
        return zeros
    if run := _leading_run(op, predicate):
        return memory.fields(memory.load_run(op, the_pointer(pointer), run * count) + zeros[run * count :], count)
    if is_viewed(op.machine, vectors[0]) and _is_full(op, predicate):
        return memory.fields(access(op, _wide(vectors[0], count), pointer, None, align=1), count)
    places = consecutive(op.machine, the_pointer(pointer), _wide(vectors[0], count), 1)
    return memory.fields(load_lanes(op.machine, places, interleaved(*[predicate] * count), zeros), count)


@TABLE.row("ld1rq", "V P p0", PACKED)
@with_value_flags
def load_granule(op: Operation, predicate: Lanes, pointer: Lanes) -> Lanes:
    count, zeros = len(predicate) // vscale(op), op.machine.filled(op.type)
    places = consecutive(op.machine, the_pointer(pointer), VectorType(count, scalar_of(op.type)), 1)
    return load_lanes(op.machine, places, predicate[:count], zeros[:count]) * vscale(op)


@TABLE.row("st1 stnt1", "void V P p0", _ANY)
def store(op: Operation, *operands: Lanes) -> Lanes:
    *vectors, predicate, pointer = operands
    if _is_idle(op, predicate):
        return []
    lanes, type_ = interleaved(*vectors), _wide(op.written[0].type, len(vectors))
    if run := _leading_run(op, predicate):
        return memory.store_run(op, the_pointer(pointer), lanes[: run * len(vectors)])
    if is_viewed(op.machine, type_) and _is_full(op, predicate):
        return access(op, type_, pointer, lanes, align=1)
    places = consecutive(op.machine, the_pointer(pointer), type_, 1)
    store_lanes(op.machine, places, interleaved(*[predicate] * len(vectors)), lanes)
    return []


def _addressed(op: Operation, type_: Type, base: Lanes, offsets: Lanes) -> list[Place]:
    """A pointer plus a vector of offsets or indices, or a vector of addresses plus one offset."""
    machine, pointers = op.machine, Lanes()
    size = machine.world.layout.store_size(scalar_of(type_)) if op.name.endswith(".index") else 1
    for first, offset in by_lane((base, offsets)):
        start = first
        distance = resize(machine.bits_of(offset), 64, "sxtw" in op.name)
        if isinstance(start, Pointer):
            # Term by term, so that consecutive indices give the very addresses of a contiguous access.
            variable, fixed = offset_of(distance)
            for each in variable.args if variable.op == "add" else [variable]:
                start = stepped(start, each, size)
            pointers.append(moved(start, fixed * size).poisoned(offset.poison))
        else:
            address = resize(add(resize(machine.bits_of(start), 64), distance), machine.width_of(POINTER))
            pointers.append(machine.lane_from(POINTER, address, start.poison | offset.poison))
    return scattered(op, pointers_of(pointers), type_, 1)


@with_value_flags
def gather(op: Operation, predicate: Lanes, base: Lanes, offsets: Lanes) -> Lanes:
    zeros = op.machine.filled(op.type)
    if _is_idle(op, predicate):
        return zeros
    return load_lanes(op.machine, _addressed(op, op.type, base, offsets), predicate, zeros)


def scatter(op: Operation, vector: Lanes, predicate: Lanes, base: Lanes, offsets: Lanes) -> Lanes:
    """From the lowest lane up."""
    if not _is_idle(op, predicate):
        store_lanes(op.machine, _addressed(op, op.written[0].type, base, offsets), predicate, vector)
    return []


def only_idle(op: Operation, *operands: Lanes) -> Lanes:
    """Those that may stop early or move whole granules are modelled only where they do nothing."""
    predicate = next(lanes for lanes, each in zip(operands, op.written, strict=True) if scalar_of(each.type) == I1)
    if not _is_idle(op, predicate):
        raise UnsupportedError(f"`@{op.instruction.callee_name}` with lanes that may be active")
    return op.machine.filled(op.type)


for _count in (2, 3, 4):
    TABLE.row(f"ld{_count}.sret", f"{struct_of(_count)} P p0", f"{PACKED} nxv2p0")(load)
    TABLE.row(f"st{_count}", f"void {'V ' * _count}P p0", f"{PACKED} nxv2p0")(store)
    TABLE.row(f"ld{_count}q.sret", f"{struct_of(_count)} P p0", PACKED)(only_idle)
    TABLE.row(f"st{_count}q", f"void {'V ' * _count}P p0", PACKED)(only_idle)

_FORMS = (
    # The suffixes, those of them that have a non-temporal form, the operands, and the types.
    (("", ".index"), ("", ".index"), "p0 nxv2i64", _BY_DOUBLEWORDS),
    ((".sxtw", ".uxtw", ".sxtw.index", ".uxtw.index"), (".uxtw",), "p0 nxv4i32", _BY_WORDS),
    ((".sxtw", ".uxtw", ".sxtw.index", ".uxtw.index"), (), "p0 nxv2i32", _BY_DOUBLEWORDS),
    ((".scalar.offset",), (".scalar.offset",), "nxv4i32 i64", _BY_WORDS),
    ((".scalar.offset",), (".scalar.offset",), "nxv2i64 i64", _BY_DOUBLEWORDS),
)
for _plain, _non_temporal, _operands, _types in _FORMS:
    for _kind, _suffixes in (("1", _plain), ("nt1", _non_temporal)):
        TABLE.row([f"ld{_kind}.gather{each}" for each in _suffixes], f"V P {_operands}", _types)(gather)
        TABLE.row([f"st{_kind}.scatter{each}" for each in _suffixes], f"void V P {_operands}", _types)(scatter)
    TABLE.row([f"ldff1.gather{each}" for each in _plain], f"V P {_operands}", _types)(only_idle)

TABLE.row("ldff1 ldnf1 ld1ro", "V P p0", f"{PACKED} {UNPACKED}")(only_idle)
TABLE.row("ld1uwq ld1udq", "V nxv1i1 p0", PACKED)(only_idle)
TABLE.row("st1wq st1dq", "void V nxv1i1 p0", PACKED)(only_idle)
for _suffix, _operands in (("index", "p0 nxv2i64"), ("vector.offset", "p0 nxv2i64"), ("scalar.offset", "nxv2i64 i64")):
    TABLE.row(f"ld1q.gather.{_suffix}", f"V nxv1i1 {_operands}", PACKED)(only_idle)
    TABLE.row(f"st1q.scatter.{_suffix}", f"void V nxv1i1 {_operands}", PACKED)(only_idle)
