"""A dictionary whose values are made when they are first asked for."""

from collections.abc import Callable, Iterable, Iterator, MutableMapping
from typing import TypeVar

V = TypeVar("V")


class LazyDict(MutableMapping[str, V]):
    def __init__(self, keys: Iterable[str], make: Callable[[str], V]) -> None:
        self._values: dict[str, V | None] = dict.fromkeys(keys)
        self._make = make
        self._made: set[str] = set()

    def __getitem__(self, key: str) -> V:
        if (value := self._values[key]) is None:
            value = self._values[key] = self._make(key)
            self._made.add(key)
        return value

    def __setitem__(self, key: str, value: V) -> None:
        self._values[key] = value
        self._made.discard(key)

    def __delitem__(self, key: str) -> None:
        del self._values[key]
        self._made.discard(key)

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def peek(self, key: str) -> V:
        """The value, which is not kept if it has to be made."""
        value = self._values[key]
        return self._make(key) if value is None else value

    def forget(self, beyond: int) -> None:
        """If more than so many values have been made, let go of them all, and of any changes to them."""
        if len(self._made) > beyond:
            self._values.update(dict.fromkeys(self._made))
            self._made.clear()
