"""What memory is known to hold, along a walk of the dominator tree."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from llfp.ir.analysis.dominator_walk import ScopedTable
from llfp.ir.model import Value
from llfp.lint.ssa.variables import SHARED

_CELL = 16
_POINTERS = " pointers"


class Address(NamedTuple):
    region: str
    """A private variable, or `SHARED`."""
    base: Hashable
    """Addresses with one base differ by their offsets. Others of the region may overlap in any way."""
    offset: int


class Content(NamedTuple):
    offset: int
    size: int
    value: Value
    time: int


class _Writes(NamedTuple):
    """The last write to a region, and the time of the last one through any other base."""

    base: Hashable = None
    time: int = 0
    time_of_others: int = 0


_NEVER = _Writes()


class KnownMemory:
    """A store of a number is taken to leave shared pointers alone, as C's aliasing rules promise."""

    def __init__(self, table: ScopedTable) -> None:
        self._table, self._time = table, 0

    def forget(self, region: str) -> None:
        self._time += 1
        for each in (SHARED, _POINTERS) if region == SHARED else (region,):
            self._table.put(("writes", each), _Writes(None, self._time, self._time))

    def contents(self, address: Address, size: int, of_pointer: bool = False) -> Iterator[Content]:
        """What is known that overlaps these bytes."""
        region = _region(address, of_pointer)
        writes = self._table.get(("writes", region)) or _NEVER
        since = writes.time_of_others if writes.base == address.base else writes.time
        for key in _cells(region, address, size):
            for each in self._table.get(key) or ():
                if each.time >= since and _overlap(each, address, size):
                    yield each

    def write(self, address: Address, size: int, of_pointer: bool = False) -> None:
        """These bytes change, to something not yet known."""
        region = _region(address, of_pointer)
        self._time += 1
        last = self._table.get(("writes", region)) or _NEVER
        others = last.time_of_others if last.base == address.base else last.time
        self._table.put(("writes", region), _Writes(address.base, self._time, others))
        for old in list(self.contents(address, size, of_pointer)):
            for key in _cells(region, address._replace(offset=old.offset), old.size):
                self._table.put(key, tuple(each for each in self._table.get(key) or () if each is not old))

    def remember(self, address: Address, size: int, value: Value, of_pointer: bool = False) -> None:
        new = Content(address.offset, size, value, self._time)
        for key in _cells(_region(address, of_pointer), address, size):
            kept = [each for each in self._table.get(key) or () if not _overlap(each, address, size)]
            self._table.put(key, (*kept, new))


def _region(address: Address, of_pointer: bool) -> str:
    return _POINTERS if of_pointer and address.region == SHARED else address.region


def _cells(region: str, address: Address, size: int) -> list[Hashable]:
    first, last = address.offset // _CELL, (address.offset + size - 1) // _CELL
    return [(region, address.base, cell) for cell in range(first, last + 1)]


def _overlap(content: Content, address: Address, size: int) -> bool:
    return content.offset < address.offset + size and address.offset < content.offset + content.size
