"""What one trial build does differently from plain fast-math."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Extent(NamedTuple):
    """A line of a file; with line 0, the translation unit of that source file; with no file, the whole build."""

    file: str = ""
    line: int = 0


EVERYWHERE = Extent()


class Denial(NamedTuple):
    """One licence withdrawn in one place."""

    licence: str
    place: Extent = EVERYWHERE


@dataclass(frozen=True)
class Plan:
    strict: bool = False
    denials: frozenset[Denial] = frozenset()
    watch: bool = False
    """Record each NaN and infinity that meets a promise."""
    edits: tuple[tuple[str, str], ...] = ()
    """Files, and the text that they hold during the trial."""
    options: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Source files, and the options added when they are compiled. The empty name stands for all of them."""
    link_options: tuple[str, ...] = ()
    plain: bool = False
    """Hand each command straight to clang: no cache, no edits of IR, no tolerance of warnings."""

    def options_for(self, *sources: str) -> list[str]:
        return [option for source, options in self.options if not source or source in sources for option in options]

    def digest(self) -> str:
        return hashlib.sha256(ascii(vars(self) | {"denials": sorted(self.denials)}).encode()).hexdigest()


STRICT, FAST = Plan(strict=True), Plan()


def denying(denials: Iterable[Denial]) -> Plan:
    return Plan(denials=frozenset(denials))
