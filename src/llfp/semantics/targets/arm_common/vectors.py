"""How instructions go over the lanes of vectors: one by one, as complex numbers, and as a tree."""

from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Lane, Lanes
from llfp.semantics.targets.flags import held, hides_rewrites, unheld
from llfp.semantics.targets.generic import Compute
from llfp.semantics.targets.lanes import interleaved


def each_lane(op: Operation, compute: Compute, *operands: Lanes) -> Lanes:
    return [compute(op, *lanes) for lanes in zip(*operands, strict=True)]


def turned(op: Operation, vector: Lanes, degrees: int, negate: Compute) -> Lanes:
    """Complex numbers, each a pair of lanes, multiplied by a power of i."""
    real, imaginary = (vector[1::2], vector[::2]) if degrees % 180 else (vector[::2], vector[1::2])
    real = each_lane(op, negate, real) if degrees in (90, 180) else real
    return interleaved(real, each_lane(op, negate, imaginary) if degrees in (180, 270) else imaginary)


def complex_factors(op: Operation, x: Lanes, y: Lanes, degrees: int, negate: Compute) -> tuple[Lanes, Lanes]:
    """Those of half a complex product: one part of `x`, and `y` turned."""
    part = x[degrees // 90 % 2 :: 2]
    return interleaved(part, part), turned(op, y, degrees, negate)


def tree(op: Operation, combine: Compute, lanes: Lanes) -> Lane:
    """Each half is reduced, and then the two results."""
    while len(lanes) > 1:
        lanes = each_lane(op, combine, lanes[::2], lanes[1::2])
    return lanes[0]


def reduced(op: Operation, combine: Compute, lanes: Lanes, operands: Lanes) -> Lanes:
    """A tree of floats. `nnan` and `ninf` speak of `operands` and of the result."""
    hides_rewrites(op)
    return [held(op, operands, tree(unheld(op), combine, lanes))]
