"""What a GPU kernel learns of its launch: special registers, and the segments of pointers."""

from llfp.semantics.memory.spaces import is_in_segment
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Pointer
from llfp.semantics.targets.signatures import Intrinsics
from llfp.terms.bits import ite, plus, resize, ult
from llfp.terms.term import Term, constant


def add_segment_tests(table: Intrinsics, segments: dict[str, int]) -> None:
    """Define the intrinsics that say whether a generic pointer is in a segment."""
    by_key = {table.declare(name, "i1", "ptr"): segment for name, segment in segments.items()}

    @table.lanewise(*by_key)
    def test(op: Operation, pointer: Pointer) -> Int:
        return Int(is_in_segment(op.machine.memory, pointer, by_key[op.name]))


def register(op: Operation, name: str, least: int, most: int) -> Term:
    """A value that the launch of a kernel gives, between the bounds. A run has the least."""
    if least == most or op.machine.world.program_start:
        return constant(32, least)
    above = resize(op.machine.world.response(name, (most - least).bit_length()), 33)
    return resize(plus(ite(ult(above, constant(33, most - least + 1)), above, constant(33, 0)), least), 32)
