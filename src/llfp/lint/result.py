"""What `lint` returns."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from llfp.errors import InputError


@dataclass(frozen=True)
class Finding:
    file: str
    line: int
    column: int
    """In bytes from 1, or 0 if it is not known."""
    rule: str
    message: str
    level: str
    """`error` for a broken rule of the IR, and otherwise `warning`."""
    function: str
    fix: str
    source: str
    """The text of the line, if it can be read."""

    @property
    def character_column(self) -> int:
        before = self.source.encode(errors="replace")[: self.column - 1]
        return len(before.decode(errors="ignore")) + 1 if self.source and self.column else self.column


@dataclass
class Report:
    """Iterating over a report gives its findings, in the order of file and line."""

    findings: list[Finding] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    """One for each file or function that could not be read. The rest was linted."""
    files: int = 0
    """How many inputs were read."""
    silenced: int = 0
    """How many findings a comment hid."""

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def __len__(self) -> int:
        return len(self.findings)
