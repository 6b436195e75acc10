"""The encodings of a format as twelve runs of bit patterns, and what comparisons and bit tests make of each.

A set of segments is a mask with a bit for each: zero, subnormal, normal, infinity, signalling and quiet NaN, first
with the sign clear and then with it set. Unlike a mask of classes, it tells NaNs apart by their sign.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from llfp.ieee.formats import DOUBLE_DOUBLE, NAN, SUB, Format
from llfp.semantics.float.arithmetic import FCMP_PREDICATES

COUNT, EVERY, SIGN_CLEAR, SIGN_SET = 12, 0xFFF, 0x03F, 0xFC0
_CLASS = (64, 128, 256, 512, 1, 2, 32, 16, 8, 4, 1, 2)
_EQUAL, _GREATER, _LESS, _UNORDERED = 1, 2, 4, 8
DATA_CLASS_BITS = (2048, 128, 512, 32, 2, 8, 1024, 64, 256, 16, 1, 4)
"""Each segment's bit in the mask of SystemZ's test-data-class."""

Interval = tuple[int, int]
"""The least and the greatest."""


class Test(NamedTuple):
    """The segments in which a value may lie if a condition is true, and if it is false."""

    if_true: int = EVERY
    if_false: int = EVERY

    @staticmethod
    def exactly(segments: int) -> Test:
        return Test(segments, EVERY & ~segments)

    @property
    def negated(self) -> Test:
        return Test(self.if_false, self.if_true)

    @property
    def mask(self) -> int | None:
        """The mask of the `is.fpclass` that is the same test, if there is one."""
        return None if classes_of(self.if_true) & classes_of(self.if_false) else classes_of(self.if_true)


@cache
def segments_of(classes: int) -> int:
    return sum(1 << place for place, each in enumerate(_CLASS) if each & classes)


@cache
def classes_of(segments: int) -> int:
    return sum({each for place, each in enumerate(_CLASS) if segments >> place & 1})


def before_fabs(segments: int) -> int:
    return segments & SIGN_CLEAR | (segments & SIGN_CLEAR) << 6


def before_fneg(segments: int) -> int:
    return (segments >> 6 | segments << 6) & EVERY


@cache
def bounds(f: Format) -> tuple[Interval, ...]:
    starts = (0, 1, f.least_normal, f.infinity, f.infinity + 1, f.nan, f.sign_bit)
    return tuple((sign + low, sign + end - 1) for sign in (0, f.sign_bit) for low, end in pairwise(starts))


@lru_cache(maxsize=4096)
def encodings(f: Format, classes: int, stored: int | None = None) -> tuple[Interval, ...]:
    """Those of a value that has one of the classes, and perhaps known bits."""
    if stored is not None and f is not DOUBLE_DOUBLE and f.to_stored(value := f.from_stored(stored)) == stored:
        return ((value, value),)
    return tuple(each for each, kind in zip(bounds(f), _CLASS, strict=True) if kind & classes)


def _orders(a: Interval | None, b: Interval | None) -> int:
    if a is None or b is None:
        return _UNORDERED
    return _LESS * (a[0] < b[1]) | _GREATER * (a[1] > b[0]) | _EQUAL * (a[0] <= b[1] and b[0] <= a[1])


def _as_read(f: Format, low: int, high: int, flushing: Sequence[bool]) -> list[Interval | None]:
    """Where on the number line a comparison may find these encodings of one class. None is NaN."""
    kind, ends = f.classify(low), (f.rank(low), f.rank(high))
    if kind & NAN:
        return [None]
    return [(0, 0) if flushes and kind & SUB else (min(ends), max(ends)) for flushes in flushing]


@lru_cache(maxsize=4096)
def compare_test(f: Format, predicate: str, other: tuple[Interval, ...] | None, flushing: tuple[bool, ...]) -> Test:
    """`fcmp predicate x, y`, for a y among the `other` encodings, or for x itself if that is None.

    `flushing` lists the possible answers to whether a subnormal operand is read as zero.
    """
    others = [each for run in other or () for each in _as_read(f, *run, flushing)]
    accepted, if_true, if_false = FCMP_PREDICATES.index(predicate), 0, 0
    for place, segment in enumerate(bounds(f)):
        for x in _as_read(f, *segment, flushing):
            for orders in [_EQUAL if x else _UNORDERED] if other is None else [_orders(x, y) for y in others]:
                if_true |= bool(orders & accepted) << place
                if_false |= bool(orders & ~accepted) << place
    return Test(if_true, if_false)


def swapped(predicate: str) -> str:
    """The predicate of `fcmp` or `icmp` for the operands in the other order."""
    return (
        predicate[0] + {"l": "g", "g": "l"}.get(predicate[1], predicate[1]) + predicate[2:]
        if predicate[0] in "ous"
        else predicate
    )


def after_integer_step(interval: Interval, opcode: str, amount: int, width: int) -> Interval:
    """An interval that holds `opcode x, amount`, of that width, for each unsigned x in the given one."""
    (low, high), top = interval, (1 << width) - 1
    if opcode == "and":
        varying = (1 << (low ^ high).bit_length()) - 1
        dropped = varying & ~amount
        keeps_order = not dropped & dropped + 1  # Of the bits that vary, only the lowest are lost.
        return (low & amount, high & amount) if keeps_order else (low & ~varying & amount, (high | varying) & amount)
    if opcode == "lshr":
        return low >> amount, high >> amount
    if opcode == "shl":
        low, high = low << min(amount, width), high << min(amount, width)
    elif opcode in ("add", "sub"):
        low, high = (end + (amount if opcode == "add" else -amount) for end in interval)
    return (low & top, high & top) if low >> width == high >> width else (0, top)


def integer_test(intervals: Sequence[Interval], predicate: str, other: int, width: int) -> Test:
    """`icmp predicate n, other`, where n lies in the interval of the value's segment."""
    if predicate[0] == "s":
        half = 1 << width - 1
        intervals, other = [after_integer_step(each, "add", half, width) for each in intervals], other ^ half
    accepted = FCMP_PREDICATES.index("o" + predicate[-2:])
    orders = [_orders(each, (other, other)) for each in intervals]
    return Test(
        *(sum(bool(each & side) << place for place, each in enumerate(orders)) for side in (accepted, ~accepted))
    )
