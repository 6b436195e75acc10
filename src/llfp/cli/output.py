"""What every command prints with: safe text, colour, JSON Lines, errors and exit statuses."""

import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from enum import IntEnum
from typing import Any, TextIO

from llfp.errors import InputError, escaped
from llfp.files import naming

_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "magenta": 35, "cyan": 36}
_EXCERPT_WIDTH = 160
_ESCAPED_BYTES = re.compile(r"\\\\|((?:\\[89A-F][0-9A-F])+)")
_LONE_BYTE = re.compile(r'"file": "(?:[^"\\]|\\.)*"|\\\\|\\ud[89ab]..\\u....|\\udc(..)')

before_writing: list[Callable[[], None]] = []
"""How to take each live progress bar off the screen."""


class Exit(IntEnum):
    OK = 0
    FINDINGS = 1
    BAD_INPUT = 2
    UNDECIDED = 3


def safe(text: str) -> str:
    """A user's text as one line that cannot steer a terminal: control characters become escapes such as `\\x1b`.

    Letters that LLVM spells as bytes, as in `%"\\C3\\A9"`, are shown as themselves, which is valid IR too.
    """
    if "\\" in text:
        text = _ESCAPED_BYTES.sub(_as_letters, text)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else escaped(each) for each in text)


def _as_letters(escapes: re.Match[str]) -> str:
    letters = bytes.fromhex((escapes[1] or "").replace("\\", "")).decode(errors="surrogateescape")
    return letters if letters and letters.isprintable() else escapes[0]


def has_colour(stream: TextIO | None = None) -> bool:
    """Whether `stream`, by default standard output, is a terminal that wants colour."""
    return (stream or sys.stdout).isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def paint(text: str, style: str, stream: TextIO | None = None) -> str:
    """`text`, which must already be safe, in a style such as "bold red" if `stream` takes colour."""
    if not (text and style and has_colour(stream)):
        return text
    return f"\x1b[{';'.join(str(_STYLES[word]) for word in style.split())}m{text}\x1b[0m"


def say(text: str = "", stream: TextIO | None = None) -> None:
    """Print safe text at once, by default to standard output, clear of any progress bar."""
    stream = stream or sys.stdout
    if before_writing and stream.isatty():
        for hide in before_writing:
            hide()
    with _naming(stream):
        stream.write(text + "\n")
        stream.flush()


def say_verbatim(text: str) -> None:
    """Print what a file would hold, byte for byte, unless it is for a terminal."""
    if sys.stdout.isatty():
        say("\n".join(safe(line.expandtabs()) for line in text.splitlines()))
        return
    if not isinstance(sys.stdout, io.TextIOWrapper):  # A caller collects it as text.
        sys.stdout.write(text)
        return
    with _naming(sys.stdout):
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        sys.stdout.flush()


def _naming(stream: TextIO) -> AbstractContextManager[None]:
    return naming("standard error" if stream is sys.stderr else "standard output")


def say_json(record: object) -> None:
    """Print one JSON line. Dataclasses become objects, sets sorted lists and paths strings."""
    say(as_json(record))


def as_json(record: object, indent: int | None = None) -> str:
    """Strict readers refuse a byte that is not UTF-8, so it is spelled as in IR, `\\E9`, except in a file's name."""
    import json

    text = json.dumps(record, default=_as_json, indent=indent)
    return _LONE_BYTE.sub(lambda m: rf"\\{m[1].upper()}" if m[1] else m[0], text) if "\\udc" in text else text


def _as_json(value: Any) -> object:
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    return sorted(value) if isinstance(value, set | frozenset) else os.fspath(value)


def count(number: int, noun: str) -> str:
    """For example, "1 function" and "5,744 functions"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def report_error(error: InputError) -> None:
    """Print the place, the cause and the line with carets under the fault, to standard error."""
    place = paint(safe(f"{error.span or 'llfp'}:"), "bold", sys.stderr)
    message = "\n  ".join(map(safe, error.message.split("\n")))
    lines = [f"{place} {paint('error:', 'bold red', sys.stderr)} {message}"]
    column, length = (error.span.column, error.span.length) if error.span else (0, 0)
    say("\n".join([*lines, *excerpt(error.source_line.rstrip("\r\n"), column, length, sys.stderr)]), sys.stderr)


def excerpt(source: str, column: int, length: int = 1, stream: TextIO | None = None) -> Iterator[str]:
    """A line of source, cut to the part around a column, and then carets under that column if it is known."""
    start = max(0, column - _EXCERPT_WIDTH // 2) if len(source) > _EXCERPT_WIDTH else 0
    if source := source[start : start + _EXCERPT_WIDTH].replace("\t", " "):
        yield safe(source)
        if column:
            at = column - 1 - start
            carets = "^" * max(1, len(safe(source[at : at + length])))
            yield " " * len(safe(source[:at])) + paint(carets, "bold green", stream)
