"""What a check is asked."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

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
    compiled: bool = False
    """Whether the source is a front end's. A target that is right but for undef or poison inputs is then allowed."""

    @classmethod
    def practice(cls, **overrides: Any) -> Self:
        """What `--practice` gives: `Rules.practice()`, and no undef arguments. `overrides` are any fields."""
        return replace(cls(Rules.practice(), undef_inputs=False), **overrides)

    def words(self) -> list[str]:
        """The fewest options of `llfp check` that give these semantics."""
        words = min(self._beyond(Options()), ["--practice", *self._beyond(Options.practice())], key=len)
        words += [] if self.poison_inputs else ["--disable-poison-input"]
        return words + ([] if self.max_ulp is None else [f"--max-ulp={self.max_ulp}"])

    def _beyond(self, base: "Options") -> list[str]:
        chosen = ((each.name, getattr(self.rules, each.name)) for each in fields(Rules))
        words = [
            f"--{name.replace('_', '-')}={choice}" for name, choice in chosen if choice != getattr(base.rules, name)
        ]
        if self.undef_inputs != base.undef_inputs:
            words.append(f"--{'enable' if self.undef_inputs else 'disable'}-undef-input")
        return words
