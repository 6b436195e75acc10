"""What a triage finds. File names are relative to the folder in which it ran."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NamedTuple


class Status(StrEnum):
    FIXED = "fixed"
    """The causes are found, and a clean build with plain clang passes with the fix."""
    UNVERIFIED = "unverified"
    OUT_OF_TIME = "out-of-time"
    PASSES = "passes"
    """The tests pass under fast-math: there is no failure to trace."""
    REPORTED = "reported"


@dataclass(frozen=True)
class Cause:
    file: str | None
    """None for link-time flushing, and for a flag that has not been traced to a file."""
    function: str | None
    line: int | None
    """0 where only the file is known."""
    flags: tuple[str, ...]
    licences: tuple[str, ...]
    """As `flags`, but it also names what is no flag: `errno`, a macro, or `other`."""
    harness: bool = False
    source: str = ""
    effect: str = ""
    """What LLVM did with the licence."""
    value: str | None = None
    """The value that broke the promise of `nnan` or `ninf`, as seen in a run."""
    together: tuple[str, ...] = ()
    """The other causes without which this one does no harm."""

    @property
    def where(self) -> str:
        if self.file is None:
            return "link time" if self.flags == ("ftz",) else "the whole build"
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True)
class Remark:
    """A line at which LLVM used a licence, or at which a promise was broken."""

    file: str
    function: str
    line: int
    flags: tuple[str, ...]
    source: str
    message: str


@dataclass(frozen=True)
class Fix:
    patch: str
    """A unified diff, to apply with `patch -p1` in the project's root."""
    steps: tuple[str, ...]
    options: dict[str, tuple[str, ...]]
    """Options to add for single source files; under "*", for all of them."""
    link_options: tuple[str, ...]
    complete: bool
    """Whether the patch also puts the options into the build files. If not, they are left to the user."""


@dataclass(frozen=True)
class Speed:
    name: str
    passes: bool
    seconds: float | None
    """The best wall time of the benchmark, or None if it did not finish."""
    cpu_seconds: float | None


@dataclass
class Report:
    status: Status = Status.UNVERIFIED
    causes: list[Cause] = field(default_factory=list)
    trials: int = 0
    verified: bool = False
    fix: Fix | None = None
    applied: bool = False
    failure: str = ""
    """The end of what the fast build printed."""
    lucky: list[Remark] = field(default_factory=list)
    """Promises that are broken, though no test fails for it."""
    uses: list[Remark] = field(default_factory=list)
    speeds: list[Speed] = field(default_factory=list)
    recommended: str | None = None
    notes: list[str] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    seconds: float = 0.0


class Event(NamedTuple):
    kind: Literal["working", "answer"]
    """`working` repeats while a trial runs; an `answer` comes once."""
    message: str
    trials: int
