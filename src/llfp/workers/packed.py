"""A long list in little memory."""

import pickle
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")

_CHUNK = 256


class Packed(Sequence[T]):
    """Items that pickle and are much alike, such as jobs or names, at a few bytes each. Reading in order is fast."""

    def __init__(self, items: Iterable[T]) -> None:
        self._chunks: list[bytes] = []
        self._rest: list[T] = []
        self._opened: tuple[int, list[T]] = -1, []
        for item in items:
            self._rest.append(item)
            if len(self._rest) == _CHUNK:
                self._chunks.append(zlib.compress(pickle.dumps(self._rest), 1))
                self._rest.clear()

    def __len__(self) -> int:
        return _CHUNK * len(self._chunks) + len(self._rest)

    def __getitem__(self, index: Any) -> Any:
        number, offset = divmod(range(len(self))[index], _CHUNK)
        if number == len(self._chunks):
            return self._rest[offset]
        if number != self._opened[0]:
            self._opened = number, pickle.loads(zlib.decompress(self._chunks[number]))
        return self._opened[1][offset]
