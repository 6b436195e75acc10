"""What a hunt needs of the thing that it hunts in, a pipeline of opt or a back end."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Protocol

from llfp.hunt.causes import Rewrite
from llfp.hunt.result import Fault
from llfp.ieee.formats import Format
from llfp.ir.model import Function
from llfp.ir.toolchain import run_tool
from llfp.workers.pool import Workload

FILE = "<hunt>"


class Outcome(StrEnum):
    """Each is a field of `Tally`."""

    RIGHT = "right"
    UNDECIDED = "undecided"
    WRONG = "wrong"


@dataclass(frozen=True)
class Suspect:
    """A finding as it was made."""

    module: str
    """With the function as `@src`."""
    kind: str
    rewrite: Rewrite
    failure: str = ""
    """How the tool crashed or hung."""
    general_cause: str = ""
    """If it shows without a reduction."""


class Tried(NamedTuple):
    """A function, by its number. Those before it that have no `Tried` were left unchanged."""

    number: int
    outcome: Outcome | None = None
    suspect: Suspect | None = None


class Reduced(NamedTuple):
    fault: Fault
    report: str
    rewrites: tuple[Rewrite, ...]
    """A finding of this kind that one of them explains has the same cause."""


class Quarry(Protocol):
    batch_size: int
    seconds_for_an_item: float
    version: str

    @property
    def formats(self) -> Sequence[Format]:
        """Those that functions may have. Empty for any."""

    def settings(self) -> dict[str, object]:
        """All that decides what is found, but for the functions. It must be JSON."""

    def batch(self, modules: list[tuple[str, list[int]]]) -> Workload[list[Tried]]:
        """The work of trying some functions, which are named `@f<number>`."""

    def reduced(self, suspect: Suspect, origin: str) -> Reduced | None:
        """None if the finding does not stand by itself."""


def version_of(tool: str) -> str:
    found = re.search(r".*LLVM version.*", run_tool(tool, ["--version"], FILE))
    return found[0].strip() if found else "unknown"


def length_of(function: Function) -> int:
    return sum(len(each.instructions) for each in function.blocks)
