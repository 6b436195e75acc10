"""What a hunt answers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """All the findings of one cause, shown by the smallest of them that was reduced."""

    cause: str
    """The pass or target, and what it rewrites into what. It names the fault in a baseline."""
    kind: str
    """That of `Result`, or "crash" or "hang". In a back end, the symptom."""
    culprit: str
    """The pass, or the target."""
    reason: str
    run_line: str
    source: str
    target: str
    """What opt makes of `source`. Empty if it fails, and for a back end."""
    inputs: tuple[str, ...]
    instructions: int
    """Of `source`, with its `ret`."""
    origin: str
    """The function that was reduced: its number, and any seed that it was mutated from."""
    count: int = 1
    reproducer: str = ""
    """The path of the report."""


@dataclass(frozen=True)
class Tally:
    functions: int = 0
    changed: int = 0
    """The functions that opt changed or failed on, or that llc was given. The next three add up to it."""
    right: int = 0
    undecided: int = 0
    wrong: int = 0
    seconds: float = 0.0

    @property
    def rate(self) -> float:
        """Changed functions a second, with all else that a hunt does."""
        return self.changed / self.seconds if self.seconds else 0.0


@dataclass(frozen=True)
class Hunt:
    """A hunt so far, with the earlier runs in its folder."""

    faults: tuple[Fault, ...]
    """In the order of their discovery."""
    known: dict[str, int]
    """The causes from the baseline that were met, and how often."""
    tally: Tally
    version: str
    """Of the opt or llc."""
    resumed_at: int = 0
    """How many functions earlier runs had tried."""
