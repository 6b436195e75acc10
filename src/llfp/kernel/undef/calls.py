"""Where the model of a call that is not run is too coarse for the undef that it is given."""

from collections.abc import Iterator

from llfp.ir.analysis.calls import argument_attributes
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.machine import Machine
from llfp.semantics.state.values import Lane, Pointer


def returns_undef(side: Behaviour) -> bool:
    """Whether a number that may be undef comes back by `returned`. The result is taken for one value."""
    machine = side.memory.state
    assert isinstance(machine, Machine)
    return any(
        "returned" in marks and not isinstance(lane, Pointer) and machine.may_be_undef([lane])
        for call in side.trace.calls
        if not (call.is_known or call.steps)
        for place, lanes in enumerate(call.arguments)
        for marks in argument_attributes(call.function.module, call.instruction, place)
        for lane in lanes
    )


def seen_once(side: Behaviour) -> Iterator[Lane]:
    """The arguments of calls that write nothing. Those are no events, and are known by one look at each."""
    calls = (each for each in side.trace.calls if not (each.is_known or each.steps or each.events))
    return (lane for each in calls for lanes in each.arguments for lane in lanes)
