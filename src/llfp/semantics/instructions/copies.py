"""Filling and copying ranges of memory: `memset`, `memcpy`, `memmove` and `byval`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from llfp.errors import UnsupportedError
from llfp.ir.catalogue.effects import AccessKind
from llfp.ir.model import Local
from llfp.semantics.instructions.accesses import address_space, put, the_pointer, volatile_effects
from llfp.semantics.instructions.integers import loses_bits
from llfp.semantics.machine import Machine
from llfp.semantics.memory import promises
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.blocks import anywhere, moved, same_block
from llfp.semantics.state.history import Access, Fill, Write
from llfp.semantics.state.values import Int, Lane, Lanes, LaneType, Pointer
from llfp.terms.bits import add, any_, eq, equals, plus, resize, sub
from llfp.terms.term import FALSE, Term, constant

DEFINITIONS = Definitions()
_BYTE_BY_BYTE = 256
"""A longer range is one entry of the history, except in a run."""


def _known_count(machine: Machine, length: Term) -> int | None:
    if length.value is not None and length.value <= _BYTE_BY_BYTE:
        return length.value
    if machine.world.program_start and length.value is None:
        raise UnsupportedError("a fill or copy whose length is not known")
    return length.value if machine.world.program_start else None


def pieces(machine: Machine, source: Pointer, count: int) -> Iterator[tuple[int, Lane, int]]:
    """The contents of a range, as offsets, lanes and sizes. What was surely written whole stays whole."""
    memory, shapes, offset = machine.memory, dict[int | None, Write](), 0
    for write in memory.writes_seen(source):
        shapes.setdefault(sub(write.pointer.offset, source.offset).value, write)
    while offset < count:
        at, shape, lane = moved(source, offset), shapes.get(offset), None
        if shape and offset + shape.size <= count:
            lane = memory.read_whole(at, type_of(shape.lane), shape.size, 1, machine.path, None, only_written=True)
        size = shape.size if shape and lane else 1
        yield offset, lane or memory.read_byte(at, machine.path, None), size
        offset += size


def copy(
    machine: Machine,
    destination: Pointer,
    source: Pointer,
    length: Term,
    unreadable: Callable[[Term], Term] | None,
    spreads: bool = False,
) -> None:
    """Copy a range that has been checked. `unreadable` is from before the copy's own write was recorded.

    With `spreads`, a short range is poison as a whole, as an integer is."""
    memory, path = machine.memory, machine.path
    dead, count = memory.is_dead(source.block), _known_count(machine, length)
    is_unreadable = unreadable or (lambda _: FALSE)
    if count is not None:
        copied = list(pieces(machine, source, count))
        if spreads:
            dead |= any_(lane.poison for _, lane, _ in copied)
        for offset, lane, size in copied:
            early = any_(is_unreadable(plus(source.offset, offset + byte)) for byte in range(size))
            put(machine, Write(path, moved(destination, offset), lane.poisoned(dead | early), size, 1))
        return
    for write in list(memory.writes_seen(source)):
        if isinstance(write.lane, Pointer):
            memory.expose(write.lane)
    end = memory.now

    def byte_at(distance: Term) -> Int:
        at = replace(source, offset=add(source.offset, distance))
        return memory.read_byte(at, path, end).poisoned(dead | is_unreadable(at.offset))

    def lane_at(distance: Term, type_: LaneType, size: int, align: int) -> Lane:
        at = replace(source, offset=add(source.offset, distance))
        return memory.read(at, type_, size, min(align, memory.alignment_of(source)), path, end).poisoned(dead)

    memory.enter(Fill(path, destination, length, byte_at, None if unreadable else lane_at))


def private_copy(machine: Machine, source: Pointer, size: int, align: int, basis: Term) -> Pointer:
    """What the callee gets for a `byval` argument."""
    local = replace(machine.memory.in_space(machine.memory.allocate(size, align), source.space), basis=basis)
    copy(machine, local, source, constant(source.offset.sort, size), promises.unreadable(machine.memory, source))
    return local


def fill(machine: Machine, destination: Pointer, byte: Lane, length: Term) -> None:

    def one_use() -> Int:
        [again] = machine.choices.choose_again([byte])
        assert isinstance(again, Int)
        return again

    if (count := _known_count(machine, length)) is None:
        machine.memory.enter(Fill(machine.path, destination, length, lambda _: one_use()))
    for offset in range(count or 0):
        machine.memory.write(machine.path, moved(destination, offset), one_use(), 1, 1)


def _checked(machine: Machine, pointer: Lanes, length: Term, writes: bool) -> Pointer:
    if length.value is not None:
        return machine.memory.check_access(the_pointer(pointer), length.value, 1, writes)
    return machine.memory.check_range(the_pointer(pointer), length, 1, writes)


def _volatile(op: Operation, values: Lanes) -> None:
    """LangRef leaves its accesses open, so it is an event that shows both objects and leaves anything in the first."""
    machine, memory = op.machine, op.machine.memory
    machine.cannot_refute(f"the accesses of a volatile `{op.name}` are not specified")
    pointers = [memory.follow(memory.located(each)) for each in values if isinstance(each, Pointer)]
    for pointer, kind in zip(pointers, (AccessKind.WRITE, AccessKind.READ), strict=False):
        memory.expose(pointer)
        promises.touch(memory, pointer, kind, machine.path, by_callee=True)
    promises.lose_sight(memory, of_accesses=True)
    shown = [memory.share(each) if isinstance(each, Pointer) else each for each in values]
    position = machine.emit(
        f"volatile {op.name}", shown, False, lambda block: any_(same_block(block, each.block) for each in pointers)
    )
    volatile_effects(machine, pointers[0], position, True)
    memory.overwrite(machine.path, partial(same_block, pointers[0].block), position, anywhere)


@DEFINITIONS.whole("memcpy", "memmove", "memset", "memcpy.inline", "memset.inline")
def fill_or_copy(op: Operation, destination: Lanes, source: Lanes, count: Lanes, volatile: Lanes) -> Lanes:
    machine, path = op.machine, op.machine.path
    for each in op.written[:2]:
        address_space(op, each.type)
    if op.immediate(volatile[0]) and not machine.world.program_start:
        _volatile(op, [*destination, *source, *count])
        return []
    [defined] = machine.well_defined(count, "has a length that is poison or undef")
    wide, width = machine.bits_of(defined), machine.world.offset_width
    if wide.sort > width:
        machine.undefined_if(loses_bits(wide, width, signed=False), "is longer than the address space")
    length = resize(wide, width)
    machine.path &= ~equals(length, 0)
    if machine.path is not FALSE and op.name.startswith("memset"):
        fill(machine, _checked(machine, destination, length, writes=True), source[0], length)
    elif machine.path is not FALSE:
        unreadable = promises.unreadable(machine.memory, start := _checked(machine, source, length, False))
        end = _checked(machine, destination, length, True)
        if op.name != "memmove":
            overlap = Access(path, start, length, False).overlaps(Access(path, end, length, True))
            machine.undefined_if(overlap & ~eq(start.offset, end.offset), "copies between ranges that overlap")
        spreads = op.rules.memcpy == "integer" and machine.latitude.is_unspecified and not machine.world.program_start
        copy(machine, end, start, length, unreadable, spreads and not isinstance(op.written[2], Local))
    machine.path = path
    return []
