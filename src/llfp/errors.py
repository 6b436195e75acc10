"""The two ways in which llfp declines its input."""

from typing import NamedTuple


class Span(NamedTuple):
    """A stretch of one line of input. Lines and columns count from 1; 0 means the whole file or line."""

    file: str
    line: int = 0
    column: int = 0
    length: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self[:3] if part)


class InputError(Exception):
    """Bad input or usage, with the place where there is one."""

    def __init__(self, message: str, span: Span | None = None, source_line: str = "") -> None:
        super().__init__(message, span, source_line)
        self.message, self.span, self.source_line = message, span, source_line

    def __str__(self) -> str:
        return f"{self.span}: {self.message}" if self.span else self.message


class UnsupportedError(Exception):
    """Valid IR that the model does not cover. It costs one function."""

    def __init__(self, construct: str, span: Span | None = None) -> None:
        super().__init__(construct, span)
        self.construct, self.span = construct, span

    def __str__(self) -> str:
        return f"{self.construct} is not modelled" + (f" ({self.span})" if self.span else "")
