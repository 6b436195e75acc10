"""Calls of the vector variant of a function: its scalar function, lane by lane."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations, product

from llfp.ir.analysis.calls import argument_attributes, callee_of
from llfp.ir.types import VOID, VectorType, scalar_of
from llfp.semantics.calls.unknown import UnknownCall
from llfp.semantics.float.value_flags import flip_zero, hold_to_flags
from llfp.semantics.instructions.scalable import is_viewed
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.history import Access
from llfp.semantics.state.values import Int, Lane, Lanes, Pointer, choose, depends_on_undef, lane_types
from llfp.terms.bits import any_, ite, plus
from llfp.terms.term import FALSE, TRUE, Term

DEFINITIONS = Definitions()
BY_LANES = "vector variant"


def unknown_function(op: Operation, *operands: Lanes) -> Lanes:
    """One lane of a program's own function, which is called as the source calls it."""
    module, call = op.machine.world.source.module, op.instruction
    assert call.call
    marks = [
        {key: value for each in reversed(argument_attributes(module, call, place)) for key, value in each.items()}
        for place in range(len(operands))
    ]

    def flipped(lanes: Lanes) -> Lanes:
        return [flip_zero(op, lane) for lane in lanes] if "nsz" in op.flags else lanes

    result = UnknownCall(op, call.call, callee_of(module, call)).run(list(map(flipped, operands)), marks, [])
    return hold_to_flags(op, [lane for lanes in operands for lane in lanes], flipped(result))[0]


def _argument(op: Operation, lanes: Lanes, step: int | None, place: int) -> Lane:
    if step is None:
        return lanes[place]
    [lane] = op.machine.choices.choose_again(lanes)
    if isinstance(lane, Int):
        return replace(lane, bits=plus(lane.bits, step * place))
    return moved(lane, step * place) if isinstance(lane, Pointer) else lane


def _is_on(op: Operation, bit: Lane) -> Term:
    machine = op.machine
    if depends_on_undef([bit]):
        machine.cannot_decide("the mask of a vector function is undef")
    if bit.poison is FALSE:
        return machine.bits_of(bit)
    machine.doubt(machine.path & bit.poison, "only where a mask is poison")
    return ite(bit.poison, machine.choices.make("mask", bit.poison), machine.bits_of(bit))


@DEFINITIONS.whole(BY_LANES)
def by_lanes(op: Operation, *operands: Lanes) -> Lanes:
    assert op.variant and op.scalar
    machine, path, (scalar, define), results = op.machine, op.machine.path, op.scalar, []
    name, type_ = scalar.name, scalar.type
    shape = next(each.type for each in (op.instruction, *op.written) if isinstance(each.type, VectorType))
    has_places = any(op.variant.steps) or any(isinstance(lanes[0], Pointer) for lanes in operands)
    if has_places and is_viewed(machine, shape):
        # A lane out of view has an index of its own, or a place in memory.
        machine.cannot_prove(f"`{op.instruction.callee_name}` depends on the length of a scalable vector")
    accesses = list[list[Access]]()
    for place in range(len(lane_types(shape))):
        first = len(machine.memory.accesses)
        is_on = _is_on(op, operands[-1][place]) if op.variant.is_masked else TRUE
        given = [[_argument(op, lanes, step, place)] for lanes, step in zip(operands, op.variant.steps, strict=False)]
        machine.path, scalar.name, scalar.type = path & is_on, name, type_
        result = define(scalar, *given) if machine.path is not FALSE else machine.filled(type_) if type_ != VOID else []
        machine.path = path
        accesses.append(machine.memory.accesses[first:])
        if op.type != VOID and op.variant.is_masked:
            lane = result[0]
            if is_on is not TRUE:
                [off], _ = hold_to_flags(op, [], [machine.any_value(lane_types(scalar_of(op.type))[0], is_on)])
                lane = choose(is_on, lane, off)
            result = [lane.poisoned(operands[-1][place].poison)]
        results += result
    pairs = (
        pair for lanes in combinations(accesses, 2) for pair in product(*lanes) if pair[0].writes or pair[1].writes
    )
    meets = any_(a.guard & b.guard & a.overlaps(b) for a, b in pairs)
    machine.only_as_the_source("calls a vector function whose lanes, which have no order, may overlap in memory", meets)
    return results
