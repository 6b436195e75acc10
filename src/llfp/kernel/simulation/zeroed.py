"""What `calloc` gives holds zeros, so a source's store of zero to it may change nothing."""

from llfp.ir.types import OtherType
from llfp.kernel.simulation.lanes import NULL, Address, Bit, Expression, Integer, Lane, Root
from llfp.kernel.simulation.memory import Aliasing
from llfp.kernel.simulation.respelling import bits_of
from llfp.kernel.simulation.state import Access, Loaded, LoadKey, Location, State
from llfp.solver.polynomials import ZERO
from llfp.terms.term import TRUE

_ZEROS = OtherType("zeros")


def _key(root: Root) -> LoadKey:
    return Location(root, ZERO, _ZEROS, 0), ()


def note_zeros(state: State, root: Root) -> None:
    """It is kept among the loads, so that it is forgotten with memory."""
    state.loads[_key(root)] = Loaded(Bit(TRUE), (), False)


def _is_zero(lane: Lane) -> bool:
    """Or else poison, which zero refines."""
    if isinstance(lane, Address):
        return lane.root.name == NULL and lane.offset is ZERO and not lane.root.type.address_space
    return bits_of(lane) == 0 if isinstance(lane, Expression) else isinstance(lane, Integer) and lane.value is ZERO


def drop_stores_of_zero(state: State) -> None:
    """Those of the source that the target lacks."""
    writes, aliasing = state.source.writes, Aliasing(state)

    def is_idle(place: int, write: Access) -> bool:
        if place < state.settled or _key(write.location.root) not in state.loads or not _is_zero(write.lane):
            return False
        is_first = all(aliasing.are_apart(write, each) for each in writes[:place])
        return is_first and write.is_real and all(aliasing.are_apart(write, each) for each in state.target.writes)

    state.source.writes = [each for place, each in enumerate(writes) if not is_idle(place, each)]
