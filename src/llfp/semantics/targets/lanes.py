"""Picking lanes of vectors, by constants and by indices."""

from collections.abc import Iterable, Sequence

from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, L, Lane, Lanes, choose, poison_of
from llfp.terms.bits import all_, equals, extract, top_bit
from llfp.terms.term import Term


def sign_of(lane: Lane) -> Term:
    """The top bit of a float or an integer."""
    return lane.sign if isinstance(lane, Float) else top_bit(lane.terms()[1])


def interleaved(*vectors: Lanes) -> Lanes:
    return [lane for lanes in zip(*vectors, strict=True) for lane in lanes]


def picked(op: Operation, lanes: Lanes, places: Iterable[int]) -> Lanes:
    """As in a shuffle, a lane that is picked again comes from another use, so a splat of `undef` is `undef`."""
    seen, result = set(), Lanes()
    for place in places:
        result += op.machine.choices.choose_again([lanes[place]], is_copy=True) if place in seen else [lanes[place]]
        seen.add(place)
    return result


def entry(table: Sequence[L], index: Term) -> L:
    """An entry of a table that has one for each value of the index."""
    if index.value is not None:
        return table[index.value]
    for place in range(index.sort):
        bit = extract(index, place, 1)
        table = [choose(bit, odd, even) for even, odd in zip(table[::2], table[1::2], strict=True)]
    return table[0]


def _looked_up(op: Operation, table: Lanes, indices: Lanes, outside: Lanes) -> Lanes:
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


def table_look_up(op: Operation, *operands: Lanes) -> Lanes:
    """Arm's `tbl`. An index past the table gives zero, or with `tbx` the first operand's lane."""
    *vectors, indices = operands
    outside = vectors.pop(0) if "tbx" in op.name else op.machine.filled(op.type)
    return _looked_up(op, [lane for each in vectors for lane in each], indices, outside)


def doubt_partial_poison(op: Operation, lanes: Lanes) -> None:
    """For lanes that LLVM moves as one wider integer. Nothing says whether poison then stays in its lane."""
    is_mixed = poison_of(lanes) & ~all_(each.poison for each in lanes)
    op.machine.doubt(op.machine.path & is_mixed, f"only where `llvm.{op.name}` keeps poison in its lane")
