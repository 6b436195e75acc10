"""What the data layout and the triple say of each address space."""

from functools import cache
from typing import NamedTuple

from llfp.ir.layout import DataLayout

GLOBAL, REGION, SHARED, CONSTANT, PRIVATE = range(5)
"""The segments of a GPU's memory. An object lies in just one."""
SEGMENT_BITS = 3


class _Processor(NamedTuple):
    segments: dict[int, int]
    """By space, the segment that its pointers reach. The default space reaches all."""
    as_default: tuple[int, ...] = ()
    """The spaces whose addresses are those of the default one."""
    constant: tuple[int, ...] = ()


_PROCESSORS = {
    "amdgcn": _Processor(
        {**dict.fromkeys((1, 4, 6, 7, 8, 9), GLOBAL), 2: REGION, 3: SHARED, 5: PRIVATE}, (1, 4), constant=(4, 6)
    ),
    **dict.fromkeys(("nvptx", "nvptx64"), _Processor({1: GLOBAL, 3: SHARED, 4: CONSTANT, 5: PRIVATE}, constant=(4,))),
}


class AddressSpace(NamedTuple):
    width: int
    index_width: int
    numbering: int
    """The space whose addresses it has. A cast that keeps it changes no bit."""
    segment: int | None = None
    is_constant: bool = False
    """Whether the processor takes what it reaches not to change."""
    is_opaque: bool = False
    """Whether its pointers are unstable or more than an address, so that their bits are not modelled."""
    unmodelled: str = ""
    """Which pointers these are, if they can only be passed on. They are then given the default widths."""


def has_segments(triple: str) -> bool:
    return triple.partition("-")[0] in _PROCESSORS


def is_plain_segment(triple: str, number: int) -> bool:
    """Whether it is a GPU's global, shared or private space, of which LLVM knows no more than this module says."""
    return has_segments(triple) and number in (1, 3, 5)


@cache
def address_space(description: str, triple: str, number: int, widest: int) -> AddressSpace:
    """A space that the layout does not list inherits from the default one. No index may exceed `widest` bits."""
    layout, processor = DataLayout(description), _PROCESSORS.get(triple.partition("-")[0], _Processor({}))
    width, index_width, default = layout.pointer_width(number), layout.index_width(number), layout.pointer_width()
    if "e" in layout.pointer_flags(number):
        return AddressSpace(default, default, number, unmodelled="that have external state")
    if not 8 <= index_width <= min(width, widest) or width % 8:
        return AddressSpace(default, default, number, unmodelled="of this width")
    is_opaque = not layout.has_plain_pointers(number)
    numbering = 0 if number in processor.as_default and width == default else number
    segment = processor.segments.get(number)
    return AddressSpace(width, index_width, numbering, segment, number in processor.constant, is_opaque)
