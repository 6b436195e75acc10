"""How instructions go over the lanes of vectors: under a predicate, in pairs, as complex numbers, and as a tree."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace

from llfp.semantics.float.value_flags import hold_to_flags
from llfp.semantics.instructions.structure import flag_chosen
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Int, Lane, Lanes, choose
from llfp.semantics.targets.arm_common.arithmetic import Compute, hides_rewrites
from llfp.terms.bits import equals
from llfp.terms.term import FALSE, TRUE, Term


def where_active(lane: Lane, active: Term) -> Lane:
    """The lane as it is on a condition. A chain of operations under one predicate is then plain arithmetic."""
    if isinstance(lane, Int) and lane.bits.op == "ite" and lane.bits.args[0] is active:
        return Int(lane.bits.args[1], lane.poison)
    if isinstance(lane, Float) and lane.origin and lane.origin.name == "select":
        test, chosen, other = lane.origin.operands
        assert isinstance(test, Int) and isinstance(chosen, Float) and isinstance(other, Float)
        if test.bits is active and choose(active, chosen, other).terms()[1:] == lane.terms()[1:]:
            return replace(chosen, poison=lane.poison)
    return lane


def merge(op: Operation, predicate: Lane, compute: Compute, operands: Sequence[Lane], idle: Lane) -> Lane:
    """One lane under a predicate, as a `select`. An inactive lane computes nothing, and so raises nothing."""
    machine, active = op.machine, op.machine.bits_of(predicate)
    if active is FALSE:
        return flag_chosen(op, idle).poisoned(predicate.poison)
    path, machine.path = machine.path, machine.path & (active | predicate.poison)
    result = compute(op, *(where_active(each, active) for each in operands))
    machine.path = path
    return (result if active is TRUE else choose(active, result, flag_chosen(op, idle))).poisoned(predicate.poison)


def merged(op: Operation, predicate: Lanes, compute: Compute, operands: Iterable[Lanes], idle: Lanes) -> Lanes:
    rows = zip(predicate, idle, zip(*operands, strict=True), strict=True)
    return [merge(op, bit, compute, lanes, kept) for bit, kept, lanes in rows]


def each_lane(op: Operation, compute: Compute, *operands: Lanes) -> Lanes:
    return [compute(op, *lanes) for lanes in zip(*operands, strict=True)]


def interleaved(*vectors: Lanes) -> Lanes:
    return [lane for lanes in zip(*vectors, strict=True) for lane in lanes]


def picked(op: Operation, lanes: Lanes, places: Iterable[int]) -> Lanes:
    """As in a shuffle, a lane that is picked again comes from another use, so a splat of `undef` is `undef`."""
    seen, result = set(), Lanes()
    for place in places:
        result += op.machine.choices.choose_again([lanes[place]]) if place in seen else [lanes[place]]
        seen.add(place)
    return result


def looked_up(op: Operation, table: Lanes, indices: Lanes, outside: Lanes) -> Lanes:
    """For each index its lane of the table, or where there is none that of `outside`."""
    result = Lanes()
    for index, lane in zip(indices, outside, strict=True):
        place = op.machine.bits_of(index)
        if place.value is None:
            for number, each in enumerate(table[: 1 << place.sort]):
                lane = choose(equals(place, number), each, lane)
        elif place.value < len(table):
            lane = table[place.value]
        result += op.machine.choices.choose_again([lane.poisoned(index.poison)])
    return result


def turned(op: Operation, vector: Lanes, degrees: int, negate: Compute) -> Lanes:
    """Complex numbers, each a pair of lanes, multiplied by a power of i."""
    real, imaginary = (vector[1::2], vector[::2]) if degrees % 180 else (vector[::2], vector[1::2])
    real = each_lane(op, negate, real) if degrees in (90, 180) else real
    return interleaved(real, each_lane(op, negate, imaginary) if degrees in (180, 270) else imaginary)


def complex_factors(op: Operation, x: Lanes, y: Lanes, degrees: int, negate: Compute) -> tuple[Lanes, Lanes]:
    """Those of half a complex product: one part of `x`, and `y` turned."""
    part = x[degrees // 90 % 2 :: 2]
    return interleaved(part, part), turned(op, y, degrees, negate)


def unflagged(op: Operation) -> Operation:
    """For the steps of a reduction, which may meet a NaN or an infinity that is neither an operand nor the result."""
    hides_rewrites(op)
    plain = copy(op)
    plain.flags = op.flags - {"nnan", "ninf"}
    return plain


def tree(op: Operation, combine: Compute, lanes: Lanes) -> Lane:
    """Each half is reduced, and then the two results."""
    while len(lanes) > 1:
        lanes = each_lane(op, combine, lanes[::2], lanes[1::2])
    return lanes[0]


def under_flags(op: Operation, operands: Lanes, result: Lane) -> Lanes:
    return hold_to_flags(op, operands, [result])[0]
