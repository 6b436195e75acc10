"""Sets of locations as bit masks, so that the overlapping ones are found by bisection."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from llfp.ir.analysis.aliasing import ANYWHERE, ORIGINS, PRIVATE, Location, may_alias


class LocationSets:
    """Bit n stands for `locations[n]`. They are sorted, so those of one origin, object or base are a run of bits."""

    def __init__(self, locations: Sequence[Location]) -> None:
        self._locations = locations
        self._sizes: dict[str, set[int]] = {}
        for each in locations:
            self._sizes.setdefault(each.base, set()).add(each.size)
        runs = [self._starting_with(origin) for origin in ORIGINS]
        self._aliases = [sum(runs[other] for other in ORIGINS if may_alias(origin, other)) for origin in ORIGINS]
        self._visible = sum(runs) - runs[PRIVATE]

    def overlapping(self, location: Location) -> int:
        origin, object_, base, size, offset = location
        found = self._aliases[origin] | self._starting_with(origin, object_)
        if base:
            found ^= self._starting_with(origin, object_, base)
            for other in self._sizes.get(base, ()):
                first = bisect_right(self._locations, Location(origin, object_, base, other, offset - other))
                found |= _run(
                    first, bisect_left(self._locations, Location(origin, object_, base, other, offset + size))
                )
        return found

    def covered_by(self, location: Location) -> int:
        """The locations that a write here kills: whatever conflicts with one of them also conflicts with this."""
        if location == ANYWHERE:
            return self._visible
        return (
            self._starting_with(*location) if location.base else self._starting_with(location.origin, location.object)
        )

    def _starting_with(self, *fields: int | str) -> int:
        first = bisect_left(self._locations, fields)
        return _run(first, bisect_right(self._locations, fields, first, key=lambda each: each[: len(fields)]))


def _run(start: int, stop: int) -> int:
    return (1 << stop) - (1 << start) if start < stop else 0


def members(mask: int) -> Iterator[int]:
    while mask:
        yield (highest := mask.bit_length() - 1)
        mask ^= 1 << highest
