"""Floats that a loop of the target carries twice: in a scalar and in a vector, or with both signs."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from llfp.ir.types import FloatType
from llfp.kernel.simulation.arithmetic import Flags
from llfp.kernel.simulation.foresight import Slot
from llfp.kernel.simulation.lanes import Expression, Lane, Operator, UnprovedError, type_of
from llfp.kernel.simulation.operations import Operations
from llfp.kernel.simulation.respelling import bits_of, is_finite
from llfp.kernel.simulation.state import Pair, State
from llfp.terms.term import TRUE

_NO_COPY = "a variable of the target may be no copy"


class Copy(NamedTuple):
    original: Slot
    negation: Flags | None = None
    """The flags of the `fneg` that makes it, if one does."""
    is_source: bool = False
    """Whether the original is a variable of the source, which the target has only with the other sign."""


def make_copies(
    state: State, copies: Mapping[Slot, Copy], free: Container[tuple[bool, Slot]], operations: Operations
) -> None:
    """At a cut, where the `free` floats of each side may so far be anything."""
    registers = state.target.registers
    for (name, place), (original, flags, is_source) in copies.items():
        is_plain = flags is not None if is_source else original not in copies
        if not (is_plain and (False, (name, place)) in free and (is_source, original) in free):
            raise UnprovedError(_NO_COPY, ("copy", (name, place)))
        value = state.side(is_source).registers[original[0]][original[1]]
        assert isinstance(value, Expression)
        made = value if flags is None else operations.make(state, False, Operator("fneg", value.type), (value,), flags)
        registers[name] = [made if number == place else each for number, each in enumerate(registers[name])]


def check_copies(state: State, copies: Mapping[Slot, Copy]) -> None:
    """At an arrival. It may leave pairs to be proved."""
    for (name, place), (original, flags, is_source) in copies.items():
        lane, claim = state.target.registers[name][place], ("copy", (name, place))
        value = state.side(is_source).registers[original[0]][original[1]]
        if is_source and isinstance(lane, Expression) and lane.name == "fneg" and lane.type == type_of(value):
            state.pairs.append(Pair(value, value := lane.args[0], TRUE, claim))
        if not (lane is value if flags is None else _is_negation(lane, value, flags)):
            raise UnprovedError(_NO_COPY, claim)


def _is_negation(lane: Lane, value: Lane, flags: Flags) -> bool:
    if not (isinstance(lane, Expression) and isinstance(value, Expression) and lane.type == value.type):
        return False
    if is_finite(lane) and is_finite(value) and isinstance(lane.type, FloatType):
        return (bits_of(lane) or 0) ^ (bits_of(value) or 0) == lane.type.format.sign_bit
    return (lane.name, lane.args, lane.flags) == ("fneg", (value,), flags)
