"""What a check answers. All of it is plain data that pickles."""

from dataclasses import dataclass
from enum import StrEnum

from llfp.display import Shown
from llfp.errors import UnsupportedError
from llfp.ir.model import Function


class Verdict(StrEnum):
    CORRECT = "correct"
    ALLOWED = "allowed"
    INCORRECT = "incorrect"
    UNKNOWN = "unknown"
    UNSUPPORTED = "unsupported"

    @property
    def is_right(self) -> bool:
        return self in (Verdict.CORRECT, Verdict.ALLOWED)


class Kind(StrEnum):
    """The cause of an `incorrect`. The names are stable, and docs/findings.md describes them."""

    WRONG_NUMBER = "wrong-number"
    ZERO_SIGN = "zero-sign"
    ROUNDING_MODE = "rounding-mode"
    DENORMAL_MODE = "denormal-mode"
    POISON_FLAG = "poison-flag"
    POISON_ATTRIBUTE = "poison-attribute"
    POISON = "poison"
    UNDEFINED_BEHAVIOUR = "undefined-behaviour"
    BROKEN_PROMISE = "broken-promise"
    SIDE_EFFECT = "side-effect"
    ABI = "abi"
    EXCEPTIONS = "exceptions"
    ENVIRONMENT = "environment"
    ERRNO = "errno"
    ERROR_BOUND = "error-bound"
    MISSING_FLAG = "missing-flag"
    OUTER_FLAG_ONLY = "outer-flag-only"
    GAINED_LICENCE = "gained-licence"
    NAN_BITS = "nan-bits"
    SIGNALLING_NAN = "signalling-nan"
    UNDEF = "undef"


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
    kind: Kind | None = None
    """For an incorrect pair."""
    practice: tuple[str, ...] = ()
    """The readings of `Options.practice` that make this incorrect pair right, each as its option."""
    run_lines: tuple[str, ...] = ()
    """Where a file has several RUN lines, opt's arguments on those that give this outcome."""
    other_outcomes: tuple["Result", ...] = ()
    """Of the file's other RUN lines, one for each other verdict or kind. None is worse than this one."""


def unknown(reason: str, method: str) -> Result:
    return Result("", "", Verdict.UNKNOWN, reason, method)


def incorrect(reason: str, method: str, counterexample: Counterexample | None = None, *, kind: Kind) -> Result:
    return Result("", "", Verdict.INCORRECT, reason, method, counterexample=counterexample, kind=kind)


def unsupported(error: UnsupportedError, source: Function) -> Result:
    return Result(
        "", "", Verdict.UNSUPPORTED, str(UnsupportedError(error.construct, error.span or source.span)), "none"
    )
