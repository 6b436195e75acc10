"""What a run answers. All of it is plain data."""

from dataclasses import dataclass
from enum import StrEnum

from llfp.display import Shown


@dataclass(frozen=True)
class Possible:
    """The set of values that one lane may have."""

    text: str
    """The whole set in words: `1.5`, `±nan or ±nan(0x1)`, `any value`."""
    values: tuple[Shown, ...]
    complete: bool = True
    """Whether `values` lists the whole set, and not just examples."""

    @property
    def bits(self) -> frozenset[int]:
        """The bits of the numbers in `values`."""
        return frozenset(int(each.bits, 16) for each in self.values if each.bits)


@dataclass(frozen=True)
class NamedValue:
    """An argument, a result, a buffer or the value of one executed instruction."""

    name: str
    type: str
    lanes: tuple[Possible, ...]
    instruction: str = ""
    file: str = ""
    line: int = 0
    raises: tuple[str, ...] = ()


class Termination(StrEnum):
    RETURNS = "returns"
    UNDEFINED = "undefined"
    TRAPS = "traps"
    UNFINISHED = "unfinished"


@dataclass(frozen=True)
class Interruption:
    """Why an execution does not return, and where."""

    ending: Termination
    reason: str
    instruction: str
    file: str
    line: int
    """In the source if there is debug information, else in the IR."""
    always: bool
    """Whether it happens under every choice."""


@dataclass(frozen=True)
class Run:
    file: str
    function: str
    ending: Termination
    """That of the first interruption, if there is any."""
    arguments: tuple[NamedValue, ...]
    result: NamedValue | None
    """None if the function returns nothing, or never gets to return."""
    must_raise: tuple[str, ...]
    may_raise: tuple[str, ...]
    """The flags that may be set at the end, those of `must_raise` included."""
    rounding: tuple[str, ...]
    """The modes that may be current at the end."""
    memory: tuple[NamedValue, ...]
    """The buffers that were passed, the global variables of up to 4 KiB that were written, and `errno` if it is set."""
    interruptions: tuple[Interruption, ...]
    steps: int
    every_choice: bool
    """False if there were too many choices to follow, so that this is one of the allowed executions."""
    notes: tuple[str, ...]
