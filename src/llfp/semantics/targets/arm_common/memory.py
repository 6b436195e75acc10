"""Loads and stores of runs of elements, and of structures whose fields go to different vectors."""

from collections.abc import Sequence

from llfp.ir.types import VectorType
from llfp.semantics.instructions.accesses import load, store
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Lanes, Pointer, lane_types


def load_run(op: Operation, pointer: Pointer, count: int, align: int = 1) -> Lanes:
    """So many elements of the result's type, one after another."""
    return load(op.machine, pointer, VectorType(count, lane_types(op.type)[0]), align)


def store_run(op: Operation, pointer: Pointer, lanes: Lanes, align: int = 1) -> Lanes:
    store(op.machine, pointer, VectorType(len(lanes), type_of(lanes[0])), lanes, align)
    return []


def fields(lanes: Lanes, count: int) -> Lanes:
    """Structures of so many fields, as a vector for each field."""
    return [lane for field in range(count) for lane in lanes[field::count]]


def with_lane(vectors: Sequence[Lanes], place: int, lanes: Lanes) -> Lanes:
    rows = zip(vectors, lanes, strict=True)
    return [each for vector, lane in rows for each in (*vector[:place], lane, *vector[place + 1 :])]
