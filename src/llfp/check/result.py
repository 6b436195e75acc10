"""What a check is asked, and what it answers. All of it is plain data that pickles."""

from dataclasses import dataclass, field
from enum import StrEnum

from llfp.semantics.rules import Rules


@dataclass(frozen=True)
class Options:
    rules: Rules = field(default_factory=Rules)
    timeout: float = 10.0
    """Seconds for one function."""
    max_ulp: float | None = None
    """The error that a rewrite or an approximation may add."""
    poison_inputs: bool = True
    advice: bool = True
    """For a wrong pair, look for the flags that would make it right."""
    unneeded_flags: bool = False
    """For a right pair, find the source's flags that it does not need."""
    dump_smt: str | None = None
    """A folder that receives every solver query."""
    undef_inputs: bool = True
    """Whether an argument without `noundef` may be undef."""


class Verdict(StrEnum):
    CORRECT = "correct"
    ALLOWED = "allowed"
    INCORRECT = "incorrect"
    UNKNOWN = "unknown"
    UNSUPPORTED = "unsupported"

    @property
    def is_right(self) -> bool:
        return self in (Verdict.CORRECT, Verdict.ALLOWED)


@dataclass(frozen=True)
class Shown:
    """One scalar as a user reads it. `bits` and `kind` (its class) are empty where they say nothing, as for poison."""

    text: str
    bits: str = ""
    kind: str = ""


@dataclass(frozen=True)
class Named:
    """An input, or the value of one executed instruction, with one entry for each lane or field."""

    name: str
    type: str
    lanes: tuple[Shown, ...]
    instruction: str = ""
    line: int = 0
    raises: tuple[str, ...] = ()


@dataclass(frozen=True)
class Trace:
    """One execution of one side."""

    steps: tuple[Named, ...]
    result: Named | None
    """None if it returns nothing, or does not return."""
    undefined: str = ""
    """Why its behaviour is undefined, if it is."""
    raises: tuple[str, ...] = ()


@dataclass(frozen=True)
class Counterexample:
    inputs: tuple[Named, ...]
    environment: dict[str, str]
    """What else the failure needs: the rounding mode, memory, what a callee does."""
    source: Trace
    target: Trace
    parts_at: tuple[int | None, int | None]
    """The first step of the source, and of the target, at which the two part."""


@dataclass(frozen=True)
class Witness:
    """An input on which the source is defined."""

    inputs: tuple[Named, ...]
    environment: dict[str, str]
    is_complete: bool = True
    """False if the source was followed only through the first iterations of a loop."""


@dataclass(frozen=True)
class Result:
    file: str
    function: str
    verdict: Verdict
    reason: str
    method: str
    seconds: float = 0.0
    counterexample: Counterexample | None = None
    notes: tuple[str, ...] = ()
    """Advice beside the verdict: the flags that would repair it, the precision that it loses."""
    vacuous: bool = False
    """Whether the source is never defined, so that any target is right. The reason names the instruction."""
    witness: Witness | None = None
    """For a right pair."""
