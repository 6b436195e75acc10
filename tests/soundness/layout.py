"""Where values lie in memory, on little-endian targets with 64-bit pointers."""

import re
from functools import cache

from soundness.lanes import Unsupported, lane_types, width_of

from llfp.ir.types import ArrayType, StructType, VectorType, scalar_of

_TRIPLES = ("x86_64", "aarch64-", "arm64-", "riscv64")


def _round_up(number, step):
    return -(-number // step) * step


class Layout:
    def __init__(self, widest_integer):
        self._widest_integer = widest_integer
        self.shape = cache(self._shape)

    def size(self, type_):
        """The distance between two elements of an array."""
        return _round_up(*self.shape(type_)[:2])

    def field(self, struct, index):
        start = 0
        for number, each in enumerate(struct.fields):
            start = _round_up(start, 1 if struct.packed else self.shape(each)[1])
            if number == index:
                break
            start += self.size(each)
        return start

    def _shape(self, type_):
        """The bytes that a store writes, the alignment, and the offset of each lane."""
        if isinstance(type_, StructType):
            parts = [(self.field(type_, number), each) for number, each in enumerate(type_.fields)]
            align = 1 if type_.packed else max((self.shape(each)[1] for each in type_.fields), default=1)
        elif isinstance(type_, ArrayType):
            parts = [(number * self.size(type_.element), type_.element) for number in range(type_.count)]
            align = self.shape(type_.element)[1]
        else:
            kinds = lane_types(type_)
            step, rest = divmod(width_of(kinds[0]), 8)
            if rest or step > 16 or getattr(scalar_of(type_), "address_space", 0):
                raise Unsupported(f"{type_} in memory")
            align = 1 << (step * len(kinds) - 1).bit_length()
            if isinstance(kinds[0], int) and not isinstance(type_, VectorType):
                align = min(align, self._widest_integer)
            return step * len(kinds), align, range(0, step * len(kinds), step)
        end = parts[-1][0] + self.size(parts[-1][1]) if parts else 0
        return _round_up(end, align), align, [start + lane for start, each in parts for lane in self.shape(each)[2]]


@cache
def layout_for(triple, text):
    has_odd_pointers = re.search(r"\b(p0?:|ni:|p[a-z]|p\d+(:\d+){4})", text)
    if text.startswith("E") or has_odd_pointers or (triple and not triple.startswith(_TRIPLES)):
        raise Unsupported("the data layout")
    return Layout(16 if "i128:128" in text or (triple and not text) else 8 if "i64:64" in text else 4)
