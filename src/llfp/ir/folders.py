"""Finding the IR files in a folder."""

import heapq
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from llfp.ir.suffixes import is_ir_file, suffix_of
from llfp.workers.packed import Packed

_HALF = re.compile(r"(.*\.)(src|tgt)(\.ll|\.bc)", re.DOTALL | re.IGNORECASE)
_CASES = (str.lower, str.upper, str.title)
_SORTED_AT_ONCE = 8192


def ir_files(folder: str) -> Iterator[str | OSError]:
    """In order of name, then those of the subfolders that are not hidden. Bitcode gives way to text of its name."""
    pending = [folder]
    while pending:
        folder, subfolders = pending.pop(), list[str]()
        try:
            for name in _sorted(_names(folder, subfolders)):
                path = os.path.join(folder, name)
                if suffix_of(name) == ".ll" or not any(os.path.lexists(path[:-2] + each) for each in ("ll", "LL")):
                    yield path
        except OSError as error:
            yield error
        pending += sorted(subfolders, reverse=True)


def half_of(file: str) -> str | None:
    """`src` for `X.src.ll`, and `tgt` for `X.tgt.ll`."""
    return match[2].lower() if (match := _HALF.fullmatch(file)) else None


def other_half(file: str) -> str | None:
    """`X.tgt.ll` for `X.src.ll` and the reverse, in the case that is there, or else in that of `file`."""
    if not (match := _HALF.fullmatch(file)):
        return None
    stem, half, suffix = match.groups()
    other = "src" if half.lower() == "tgt" else "tgt"
    alike = stem + (other.upper() if half.isupper() else other) + suffix
    cases = (stem + each(other) + ending(suffix) for each in _CASES for ending in _CASES)
    return next(filter(os.path.lexists, chain([alike], cases)), alike)


def _names(folder: str, subfolders: list[str]) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.startswith("."):
                    subfolders.append(entry.path)
            elif is_ir_file(entry.name):
                yield entry.name


def _sorted(names: Iterator[str]) -> Iterable[str]:
    """Sorted without holding all the names at their full size."""
    runs = []
    while run := Packed(sorted(islice(names, _SORTED_AT_ONCE))):
        runs.append(run)
    return heapq.merge(*runs)
