"""Scalable vectors of any length.

A vector of `vscale` parts runs as two of them: the first, and one later part whose number is unknown. Where each lane
comes from the same lane of its operands, that is an exact view of any longer execution, and every lane is in some view.
"""

from llfp.ir.attributes import vscale_range
from llfp.ir.types import Type, VectorType
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import VSCALE
from llfp.terms.bits import add, equals, ite, mul, plus, resize, ult
from llfp.terms.term import TRUE, Term, constant

LATER_PART = "the later part of a scalable vector"
WIDTH = 64
"""Of lengths and of lanes' numbers. `vscale` is taken to fit in 32 bits, so they never wrap."""


def crosses_lanes(op: Operation) -> None:
    """For an operation whose lanes are not independent."""
    types = op.type, *(each.type for each in op.written)
    if any(isinstance(each, VectorType) and each.scalable for each in types):
        op.machine.cannot_prove(f"`llvm.{op.name}` depends on the length of a scalable vector")


def vscale(op: Operation) -> Term:
    """Any that the source allows, from 2 up."""
    world = op.machine.world
    if world.program_start:
        return constant(WIDTH, VSCALE)
    op.machine.cannot_refute("only two parts of each scalable vector were run")
    (least, most), given = vscale_range(world.source), world.input("vscale", 32)
    least = min(max(least, 2), 1 << 31)
    is_allowed = ~ult(given, constant(32, least))
    if most is not None and not most >> 32:
        is_allowed &= ~ult(constant(32, most), given)
    if "vscale_range" in world.source.attributes:
        is_allowed &= equals(given & plus(given, -1), 0)
    return resize(ite(is_allowed, given, constant(32, least)), WIDTH)


def length(op: Operation, type_: Type) -> Term:
    assert isinstance(type_, VectorType)
    return mul(vscale(op), constant(WIDTH, type_.count)) if type_.scalable else constant(WIDTH, type_.count)


def lane_numbers(op: Operation, type_: Type) -> list[Term]:
    assert isinstance(type_, VectorType)
    first = [constant(WIDTH, each) for each in range(type_.count)]
    if not type_.scalable:
        return first
    part = TRUE if op.machine.world.program_start else op.machine.world.input(LATER_PART, 32)
    part = resize(part, WIDTH)
    part = ite(~equals(part, 0) & ult(part, vscale(op)), part, constant(WIDTH, 1))
    return first + [add(mul(part, constant(WIDTH, type_.count)), each) for each in first]
