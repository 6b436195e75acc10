"""The two ways in which llfp declines its input, and how to tell them from a failure of the machine."""

import errno
import os
from typing import NamedTuple

_NEARLY_FULL = 1 << 18
"""In bytes. A program that fails on a full disk may say nothing, and free a little as it goes."""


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


def escaped(text: str) -> str:
    """Text in ASCII, for a message. A byte that is not UTF-8 is shown as that byte."""
    return ascii(text)[1:-1].replace("\\udc", "\\x")


def is_machine_failure(error: Exception) -> bool:
    """Whether the system refused something. Our own `TimeoutError` is an `OSError` too, but has no number."""
    return isinstance(error, OSError) and error.errno is not None


def raise_machine_failure(
    said: str, status: int, folder: str | os.PathLike[str] | None = None, known: str = ""
) -> None:
    """After a program has failed, raise an `OSError` if that was for lack of disk space, and so shows nothing.

    `said` is what it printed, `folder` is where it wrote, and `known` is what it prints even when all is well.
    """
    from signal import SIGXFSZ

    if status in (-SIGXFSZ, 128 + SIGXFSZ) or ("File size limit exceeded" in said):  # as a shell or make tells of it
        said += os.strerror(errno.EFBIG)
    for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        if (cause := os.strerror(number)) in said and cause not in known:
            raise OSError(number, cause, folder and os.fspath(folder))
    if folder and (disk := os.statvfs(folder)).f_blocks and disk.f_bavail * disk.f_frsize < _NEARLY_FULL:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), os.fspath(folder))
