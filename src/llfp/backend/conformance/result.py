"""What a conformance run answers. All of it is plain data that pickles."""

from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    BREAKS = "breaks LangRef"
    ALLOWED = "allowed"
    """LangRef permits it, but it is not what the record of the hardware says."""


@dataclass(frozen=True)
class Mismatch:
    """The cases of one operation and format that go wrong in one way, shown by the simplest."""

    severity: Severity
    symptom: str
    """Such as "misses invalid", "raises inexact", "wrong value" or "other NaN"."""
    cases: int
    variants: tuple[str, ...]
    """The forms that show it, such as "to i64". The example is of the first."""
    levels: tuple[str, ...]
    """Such as "-O2", or for a RUN line "line 3". The example is of the first."""
    inputs: tuple[str, ...]
    rounding: str
    expected: str
    observed: str
    other_inputs: tuple[str, ...]
    """The next simplest that fail alike."""
    runtime_calls: tuple[str, ...]
    """The library functions that the code calls, where the fault may lie instead of in LLVM."""
    ir: str
    """The function that the example is of. A user's has been cut down to what still fails."""
    assembly: str
    reproducer: str
    """A module with the function, a `main` that shows the fault, and all of the above as comments."""
    llc_arguments: tuple[str, ...] = ()
    """With which the example was compiled."""


@dataclass(frozen=True)
class Conformance:
    """One operation in one format, or one of the user's functions. With no `operation`, a RUN line that is not run."""

    target: str
    operation: str
    format: str
    cases: int = 0
    """Operands with a rounding mode. Each is run at every optimization level, and counts once."""
    mismatches: int = 0
    breaks: int = 0
    """How many of the mismatches break LangRef."""
    findings: tuple[Mismatch, ...] = ()
    untested: tuple[str, ...] = ()
    """What could not be compiled, linked or judged, and why."""
    seconds: float = 0.0
    file: str = ""
    levels: tuple[str, ...] = ()
    """The levels or RUN lines that it is about."""
    notes: tuple[str, ...] = ()
    """Where the run differs from what was asked: another system, QEMU on the host's target, a routine of llfp's."""
