"""Loads and stores of some lanes of a vector."""

from collections.abc import Iterator

from llfp.errors import UnsupportedError
from llfp.ir.attributes import byte_count
from llfp.ir.types import Type
from llfp.semantics.instructions.accesses import alignment_at, lane_offsets, load, store, the_pointer
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.values import (
    Lanes,
    LaneType,
    Pointer,
    choose,
    depends_on_undef,
)
from llfp.terms.bits import ite
from llfp.terms.term import FALSE

DEFINITIONS = Definitions()


def _masked_lanes(op: Operation, type_: Type, pointer: Lanes, mask: Lanes) -> Iterator[tuple[Pointer, LaneType, int]]:
    """The place, type and alignment of each lane. While one is in hand, only its part of the mask is reached."""
    machine, path, site = op.machine, op.machine.path, op.instruction.call
    assert site
    place = op.name == "masked.store"
    is_old_form = len(op.written) == 4
    marked = byte_count(site.argument_attributes[place], "align") or 1
    align = getattr(op.written[place + 1], "bits", 1) if is_old_form else marked
    if depends_on_undef(mask):
        raise UnsupportedError(f"`llvm.{op.name}` with undef in its mask")
    for (offset, each), bit in zip(lane_offsets(machine, type_), mask, strict=True):
        is_on = machine.bits_of(bit)
        if bit.poison is not FALSE:  # the lane may be accessed or not
            machine.doubt(path & bit.poison, "only where a mask is poison")
            is_on = ite(bit.poison, machine.choices.make("mask", bit.poison), is_on)
        machine.path = path & is_on
        if is_old_form and offset % align:  # the operand speaks of the first lane, as the attribute does
            machine.undefined_if(~machine.memory.aligned(the_pointer(pointer), align), "has too low an alignment")
        yield moved(the_pointer(pointer), offset), each, alignment_at(align, offset)
    machine.path = path


@DEFINITIONS.whole("masked.load")
def masked_load(op: Operation, pointer: Lanes, *rest: Lanes) -> Lanes:
    machine, (mask, otherwise) = op.machine, rest[-2:]
    loaded = [load(machine, *each)[0] for each in _masked_lanes(op, op.type, pointer, mask)]
    return [
        choose(machine.bits_of(bit), a, b).poisoned(bit.poison)
        for bit, a, b in zip(mask, loaded, otherwise, strict=True)
    ]


@DEFINITIONS.whole("masked.store")
def masked_store(op: Operation, lanes: Lanes, pointer: Lanes, *rest: Lanes) -> Lanes:
    places = _masked_lanes(op, op.written[0].type, pointer, rest[-1])
    for (at, type_, align), lane, bit in zip(places, lanes, rest[-1], strict=True):
        store(op.machine, at, type_, [lane.poisoned(bit.poison)], align)
    return []
