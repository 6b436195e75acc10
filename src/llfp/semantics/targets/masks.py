"""Computing lanes under a mask or a predicate."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from llfp.semantics.instructions.structure import flag_chosen
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Int, Lane, Lanes, choose
from llfp.semantics.targets.generic import Compute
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
