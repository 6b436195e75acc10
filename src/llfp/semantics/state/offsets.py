"""Offsets have the width of a default pointer in every address space. A narrower one is extended."""

from llfp.terms.bits import add, concat, extract, mul, offset_of, plus, resize, top_bit
from llfp.terms.operations import signed
from llfp.terms.term import Term

_SUMS = {"add": add, "mul": mul}


def narrowed(offset: Term, width: int, depth: int = 6) -> Term:
    """The terms of a sum are cut one by one, which gives the sum that a narrow pointer would have."""
    if offset.sort == width:
        return offset
    if offset.op in _SUMS and depth:
        return _SUMS[offset.op](*(narrowed(each, width, depth - 1) for each in offset.args))
    return extract(offset, 0, width)


def widened(offset: Term, width: int) -> Term:
    """Only the top quarter is negative. No object takes more than the first half, so there is a margin at each end."""
    if offset.sort == width:
        return offset
    is_negative = top_bit(offset) & extract(offset, offset.sort - 2, 1)
    return concat(resize(is_negative, width - offset.sort, signed=True), offset)


def spread(offset: Term, index_width: int) -> Term:
    """An offset with its constant outside the extension, so that the distance between two fields is a constant.

    Thanks to the margins it is in bounds just where the given one is, and there the two are equal."""
    if offset.sort == index_width:
        return offset
    base, distance = offset_of(narrow := narrowed(offset, index_width))
    if abs(distance := signed(distance, index_width)) >> index_width - 2:
        return widened(narrow, offset.sort)
    return plus(widened(base, offset.sort), distance)
