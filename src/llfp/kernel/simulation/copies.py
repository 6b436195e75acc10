"""Floats that a loop of the target carries twice: in a scalar and in a vector, or with both signs."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from llfp.ir.types import FloatType
from llfp.kernel.simulation.arithmetic import Flags
from llfp.kernel.simulation.foresight import Slot
from llfp.kernel.simulation.lanes import Expression, Lane, Operator, UnprovedError
from llfp.kernel.simulation.operations import Operations
from llfp.kernel.simulation.respelling import bits_of, is_finite
from llfp.kernel.simulation.state import State

_NO_COPY = "a variable of the target may be no copy"


class Copy(NamedTuple):
    original: Slot
    negation: Flags | None = None
    """The flags of the `fneg` that makes it, if one does."""


def make_copies(state: State, copies: Mapping[Slot, Copy], free: Container[Slot], operations: Operations) -> None:
    """At a cut, where nothing else is claimed of the `free` floats but what each arrival shows."""
    registers = state.target.registers
    for (name, place), (original, flags) in copies.items():
        if (name, place) not in free or original not in free or original in copies:
            raise UnprovedError(_NO_COPY, ("copy", (name, place)))
        value = registers[original[0]][original[1]]
        assert isinstance(value, Expression)
        made = value if flags is None else operations.make(state, False, Operator("fneg", value.type), (value,), flags)
        registers[name] = [made if number == place else each for number, each in enumerate(registers[name])]


def check_copies(state: State, copies: Mapping[Slot, Copy]) -> None:
    """At an arrival."""
    registers = state.target.registers
    for (name, place), (original, flags) in copies.items():
        lane, value = registers[name][place], registers[original[0]][original[1]]
        if not (lane is value if flags is None else _is_negation(lane, value, flags)):
            raise UnprovedError(_NO_COPY, ("copy", (name, place)))


def _is_negation(lane: Lane, value: Lane, flags: Flags) -> bool:
    if not (isinstance(lane, Expression) and isinstance(value, Expression) and lane.type == value.type):
        return False
    if is_finite(lane) and is_finite(value) and isinstance(lane.type, FloatType):
        return (bits_of(lane) or 0) ^ (bits_of(value) or 0) == lane.type.format.sign_bit
    return (lane.name, lane.args, lane.flags) == ("fneg", (value,), flags)
