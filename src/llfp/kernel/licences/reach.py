"""The operations that a licence lets a compiler round differently, and the floats that they can reach."""

from collections.abc import Iterable, Iterator

from llfp.ir.model import REWRITE_FLAGS, Instruction
from llfp.kernel.licences.operations import operation_of
from llfp.semantics.state.values import Float, Lane

ESTIMATED_BITS = 4  # fewer than any estimate in use gets right


def has_leeway(each: Instruction) -> bool:
    return bool(each.flags & REWRITE_FLAGS) or "fpmath" in each.metadata or operation_of(each) == "powi"


def float_inputs(lane: Float) -> list[Float]:
    return [each for each in lane.origin.operands if isinstance(each, Float)] if lane.origin else []


def computed_in(lanes: Iterable[Lane]) -> Iterator[Float]:
    """The results of the operations that made these lanes, operands first."""
    seen = set[Float]()
    pending = [lane for lane in lanes if isinstance(lane, Float) and lane.origin]
    pending.reverse()
    while pending:
        if (lane := pending[-1]) in seen:
            pending.pop()
        elif waiting := [each for each in float_inputs(lane) if each.origin and each not in seen]:
            pending += waiting
        else:
            seen.add(lane)
            yield lane
