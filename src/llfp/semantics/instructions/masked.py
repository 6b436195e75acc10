"""Loads and stores of some lanes of a vector."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.attributes import byte_count
from llfp.ir.types import VOID, Type, scalar_of
from llfp.semantics.instructions import integers
from llfp.semantics.instructions.accesses import alignment_at, fetch, lane_offsets, load, store, the_pointer
from llfp.semantics.instructions.scalable import crosses_lanes, is_viewed
from llfp.semantics.instructions.scalable_memory import access, one_part, parts_at, stepped, write_unseen_parts
from llfp.semantics.instructions.vectors import counts_before
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.values import Int, Lanes, LaneType, Pointer, choose, depends_on_undef, lane_types, poison_of
from llfp.terms.bits import ite
from llfp.terms.term import FALSE, TRUE, Term

DEFINITIONS = Definitions()
_POISON_MASK = "only where a mask is poison"


class Place(NamedTuple):
    pointer: Pointer
    type: LaneType
    align: int
    is_aligned: Term | None = None
    """Whether the vector's start has the alignment that the access of any lane asks of it."""
    has_unseen_parts: bool = False
    may_overlap: bool = False


def marked_alignment(op: Operation, place: int) -> int:
    """That of the `align` attribute on an argument, or 0."""
    assert op.instruction.call
    return byte_count(op.instruction.call.argument_attributes[place], "align") or 0


def consecutive(machine: Machine, pointer: Pointer, type_: Type, align: int, checks_start: bool = False) -> list[Place]:
    """The lanes of a vector in memory. An attribute makes a misaligned start poison, so only a default is checked."""
    is_aligned = machine.memory.aligned(pointer, align) if checks_start else None
    starts, in_view = [(pointer, align)], is_viewed(machine, type_)
    if in_view:
        type_, size = one_part(machine, type_)
        starts = parts_at(machine, pointer, size, align)
    return [
        Place(moved(start, offset), each, alignment_at(aligned, offset), is_aligned, in_view)
        for start, aligned in starts
        for offset, each in lane_offsets(machine, type_)
    ]


def scattered(op: Operation, pointers: Iterable[Pointer], type_: Type, align: int) -> list[Place]:
    """A place for each lane, which has its type's own alignment unless another is given."""
    [element], in_view = lane_types(scalar_of(type_)), is_viewed(op.machine, type_)
    align = align or op.machine.world.layout.alignment(element)
    return [Place(each, element, align, None, in_view, may_overlap=True) for each in pointers]


def pointers_of(lanes: Lanes) -> list[Pointer]:
    return [the_pointer([each]) for each in lanes]


def _may_clash(machine: Machine) -> bool:
    """Whether a promise speaks of several lanes at once, which no one view of a scalable vector may hold."""
    names = "noalias", "initializes"
    is_promised = any(any(frame.parameters_with(name)) for frame in machine.frames for name in names)
    return is_promised or bool(machine.instruction.metadata.keys() - {"dbg"})


def _enabled(machine: Machine, places: list[Place], mask: Lanes) -> Iterator[Place]:
    """Each place, while only the paths are taken on which its lane is accessed.

    A lane whose bit is poison may be accessed or not. Accessing it covers both, but no counterexample rests on that."""
    path, undefined = machine.path, machine.behaviour.undefined
    if places[0].has_unseen_parts and _may_clash(machine):
        machine.cannot_prove("some lanes of a scalable vector are accessed under a promise about memory")
    for place, bit in zip(places, machine.choices.choose_again(mask, undef=False), strict=True):
        machine.path, before = path & (machine.bits_of(bit) | bit.poison), len(undefined)
        if place.is_aligned is not None:
            machine.undefined_if(~place.is_aligned, "has too low an alignment")
        yield place
        for each in undefined[before:] if bit.poison is not FALSE else ():
            machine.doubt(each.condition & bit.poison, _POISON_MASK)
    machine.path = path


def load_lanes(machine: Machine, places: list[Place], mask: Lanes, otherwise: Lanes) -> Lanes:
    loaded = [
        otherwise[number] if machine.path is FALSE else load(machine, *each[:3])[0]
        for number, each in enumerate(_enabled(machine, places, mask))
    ]
    if depends_on_undef(mask):  # each use of the result may see other lanes
        memory = machine.memory
        loaded = [fetch(machine, memory.follow(memory.located(each.pointer)), *each[1:3])[0] for each in places]
    return [
        choose(machine.bits_of(bit), a, b).poisoned(bit.poison)
        for bit, a, b in zip(mask, loaded, otherwise, strict=True)
    ]


def store_lanes(machine: Machine, places: list[Place], mask: Lanes, lanes: Lanes) -> None:
    unseen = None
    # The later part stands for every other, so a mask that is off there whatever the inputs is off throughout.
    if places[0].has_unseen_parts and any(machine.bits_of(bit) | bit.poison is not FALSE for bit in mask):
        unseen = write_unseen_parts(machine, [each.pointer for each in places], mask, lanes, None)
    for place, lane, bit in zip(_enabled(machine, places, mask), lanes, mask, strict=True):
        if machine.path is not FALSE:
            store(machine, place.pointer, place.type, [lane.poisoned(bit.poison)], place.align)
    if unseen and places[0].may_overlap:  # a lane that is not run may come last
        machine.memory.enter(unseen)


def is_whole(mask: Lanes) -> bool:
    return all(isinstance(bit, Int) and bit.bits is TRUE and bit.poison is FALSE for bit in mask)


def access_whole(op: Operation, type_: Type, pointer: Lanes, stored: Lanes | None, align: int) -> Lanes:
    """With every lane on, it is the very load or store that may replace it."""
    if is_viewed(op.machine, type_):
        return access(op, type_, pointer, stored, align)
    if stored is None:
        return load(op.machine, the_pointer(pointer), type_, align)
    store(op.machine, the_pointer(pointer), type_, stored, align)
    return []


def doubt_poison(machine: Machine, mask: Lanes) -> None:
    """For an access that LangRef likens to branches on its mask, and not to a `select`."""
    machine.doubt(machine.path & poison_of(mask), _POISON_MASK)


def _alignment(op: Operation) -> int:
    """The forms of LLVM 21 have it as an operand."""
    at = int(op.type == VOID)
    return getattr(op.written[at + 1], "bits", 1) if len(op.written) == 4 else marked_alignment(op, at) or 1


def _places(op: Operation, type_: Type, pointers: Lanes, mask: Lanes) -> list[Place]:
    machine, align = op.machine, _alignment(op)
    if op.name in ("masked.load", "masked.store"):
        return consecutive(machine, the_pointer(pointers), type_, align, checks_start=len(op.written) == 4)
    doubt_poison(machine, mask)
    if op.name in ("masked.gather", "masked.scatter"):
        return scattered(op, pointers_of(pointers), type_, align)
    crosses_lanes(op)
    if depends_on_undef(mask):
        raise UnsupportedError(f"`llvm.{op.name}` with undef in its mask")
    bits = [
        machine.bits_of(bit)
        if bit.poison is FALSE
        else ite(bit.poison, machine.choices.make("mask", bit.poison), machine.bits_of(bit))
        for bit in mask
    ]
    size = machine.world.layout.alloc_size(scalar_of(type_))
    if size * 8 != machine.world.layout.bit_size(scalar_of(type_)):
        raise UnsupportedError(f"`llvm.{op.name}` of {type_}")
    packed = [stepped(the_pointer(pointers), each, size) for each in counts_before(bits)[:-1]]
    return scattered(op, packed, type_, alignment_at(align, size))


@DEFINITIONS.whole("masked.load", "masked.gather", "masked.expandload")
def masked_load(op: Operation, pointers: Lanes, *rest: Lanes) -> Lanes:
    mask, otherwise = rest[-2:]
    if op.name == "masked.load" and is_whole(mask):
        return access_whole(op, op.type, pointers, None, _alignment(op))
    return load_lanes(op.machine, _places(op, op.type, pointers, mask), mask, otherwise)


@DEFINITIONS.whole("masked.store", "masked.scatter", "masked.compressstore")
def masked_store(op: Operation, lanes: Lanes, pointers: Lanes, *rest: Lanes) -> Lanes:
    if op.name == "masked.store" and is_whole(rest[-1]):
        return access_whole(op, op.written[0].type, pointers, lanes, _alignment(op))
    store_lanes(op.machine, _places(op, op.written[0].type, pointers, rest[-1]), rest[-1], lanes)
    return []


@DEFINITIONS.whole(*(f"experimental.vector.histogram.{each}" for each in ("add", "uadd.sat", "umax", "umin")))
def histogram(op: Operation, pointers: Lanes, amount: Lanes, mask: Lanes) -> Lanes:
    """The lanes update their buckets one after another."""
    machine, places = op.machine, scattered(op, pointers_of(pointers), op.written[1].type, 0)
    crosses_lanes(op)
    op.name = op.name.removeprefix("experimental.vector.histogram.")
    doubt_poison(machine, mask)
    for place, bit in zip(_enabled(machine, places, mask), mask, strict=True):
        [updated] = integers.DEFINITIONS[op.name](op, load(machine, *place[:3]), amount)
        store(machine, place.pointer, place.type, [updated.poisoned(bit.poison)], place.align)
    return []
