"""Scalable vectors of any length.

A vector of `vscale` parts runs as two of them: the first, and one later part whose number is unknown. Where each lane
comes from the same lane of its operands, that is an exact view of any longer execution, and every lane is in some view.

What depends on all the parts is an event. Its operands are then compared in every view, so the target's refine the
source's in every lane, and the source may give whatever the target's operation gives.
"""

from functools import wraps

from llfp.ir.attributes import declared_denormal_modes, vscale_range
from llfp.ir.transform.scalable import is_scalable
from llfp.ir.types import Type, VectorType
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Definition, Operation
from llfp.semantics.state.values import VSCALE, Lanes, Pointer, depends_on_undef
from llfp.terms.bits import add, equals, ite, mul, plus, resize, ult
from llfp.terms.term import TRUE, Term, constant

LATER_PART = "the later part of a scalable vector"
WIDTH = 64
"""Of lengths and of lanes' numbers. `vscale` is taken to fit in 32 bits, so they never wrap."""
ONLY_A_VIEW = "only two parts of each scalable vector were run"


def is_viewed(machine: Machine, type_: Type | None) -> bool:
    """Whether values of that type have lanes that are not run. In a run, two parts are all."""
    return isinstance(type_, VectorType) and type_.scalable and not machine.world.program_start


def _has_viewed_type(op: Operation) -> bool:
    return is_viewed(op.machine, op.type) or any(is_viewed(op.machine, each.type) for each in op.written)


def crosses_lanes(op: Operation) -> None:
    """For an operation whose lanes are not independent."""
    if _has_viewed_type(op):
        op.machine.cannot_prove(f"`llvm.{op.name}` depends on the length of a scalable vector")


def across_lanes(define: Definition) -> Definition:
    """Let an operation with no effect, whose lanes are not independent, be an event on scalable vectors."""

    @wraps(define)
    def as_event(op: Operation, *operands: Lanes) -> Lanes:
        if not _has_viewed_type(op):
            return define(op, *operands)
        machine, values = op.machine, [lane for each in operands for lane in each]
        modes = declared_denormal_modes(op.function.attributes)
        is_dynamic = "dynamic" in modes and op.function is not machine.function
        if machine.world.strict or is_dynamic or depends_on_undef(values) or Pointer in map(type, values):
            crosses_lanes(op)
            return define(op, *operands)
        machine.cannot_refute(ONLY_A_VIEW)
        types = op.type, *(each.type for each in op.written)
        name = " ".join(map(str, (op.name, *sorted(op.flags), *types, *modes)))
        return machine.responses(name, op.type, machine.emit(name, values, sees_environment=False, sees=None))

    return as_event


def unseen_arguments(op: Operation, name: str, values: Lanes) -> list[Term]:
    """What else a callee that writes nothing depends on. The lanes in view do not settle its result."""
    machine = op.machine
    if machine.world.program_start or not any(is_scalable(each.type) for each in op.written):
        return []
    machine.cannot_refute(ONLY_A_VIEW)
    return [machine.emit(name, values, sees_environment=False, sees=None)]


def any_vscale(machine: Machine) -> Term:
    """Any that the source allows, from 2 up."""
    world = machine.world
    if world.program_start:
        return constant(WIDTH, VSCALE)
    machine.cannot_refute(ONLY_A_VIEW)
    (least, most), given = vscale_range(world.source), world.input("vscale", 32)
    least = min(max(least, 2), 1 << 31)
    is_allowed = ~ult(given, constant(32, least))
    if most is not None and not most >> 32:
        is_allowed &= ~ult(constant(32, most), given)
    if "vscale_range" in world.source.attributes:
        is_allowed &= equals(given & plus(given, -1), 0)
    return resize(ite(is_allowed, given, constant(32, least)), WIDTH)


def later_part(machine: Machine) -> Term:
    part = resize(TRUE if machine.world.program_start else machine.world.input(LATER_PART, 32), WIDTH)
    return ite(~equals(part, 0) & ult(part, any_vscale(machine)), part, constant(WIDTH, 1))


def vscale(op: Operation) -> Term:
    return any_vscale(op.machine)


def length(op: Operation, type_: Type) -> Term:
    assert isinstance(type_, VectorType)
    return mul(vscale(op), constant(WIDTH, type_.count)) if type_.scalable else constant(WIDTH, type_.count)


def lane_numbers(op: Operation, type_: Type) -> list[Term]:
    assert isinstance(type_, VectorType)
    first = [constant(WIDTH, each) for each in range(type_.count)]
    if not type_.scalable:
        return first
    return first + [add(mul(later_part(op.machine), constant(WIDTH, type_.count)), each) for each in first]
