"""Finding the IR files in a folder."""

import heapq
import os
from collections.abc import Iterable, Iterator
from itertools import islice

from llfp.check.packed import Packed

_SORTED_AT_ONCE = 8192


def ir_files(folder: str) -> Iterator[str | OSError]:
    """In order of name, then those of the subfolders that are not hidden. Bitcode gives way to text of its name."""
    pending = [folder]
    while pending:
        folder, subfolders = pending.pop(), list[str]()
        try:
            for name in _sorted(_names(folder, subfolders)):
                path = os.path.join(folder, name)
                if name.endswith(".ll") or not os.path.lexists(path.removesuffix(".bc") + ".ll"):
                    yield path
        except OSError as error:
            yield error
        pending += sorted(subfolders, reverse=True)


def _names(folder: str, subfolders: list[str]) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.startswith("."):
                    subfolders.append(entry.path)
            elif entry.name.endswith((".ll", ".bc")):
                yield entry.name


def _sorted(names: Iterator[str]) -> Iterable[str]:
    """Sorted without holding all the names at their full size."""
    runs = []
    while run := Packed(sorted(islice(names, _SORTED_AT_ONCE))):
        runs.append(run)
    return heapq.merge(*runs)
