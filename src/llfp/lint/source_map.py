"""From an instruction to the user's line, and the comments there that silence a rule."""

import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from llfp.ir import limits
from llfp.ir.debug import SourceFrame, inlined_chain, subprogram
from llfp.ir.lookup import source_name
from llfp.ir.model import Function, Instruction, Module
from llfp.lint.rules import RULES

_SYSTEM_PATH = re.compile(r"^/usr/(local/)?include/|/include/c\+\+/|/lib(64)?/(clang|gcc)/|\.sdk/usr/include/")
_STANDARD_NAME = re.compile(r"_Z(NK?)?(St|9__gnu_cxx)")
_SILENCER = re.compile(r"(?://|/\*|;).*?\bllfp-ignore(-next-line|-file)?(?![\w-])(?:\s*[:(]([\w\s,-]*))?")


class SourceLocation(NamedTuple):
    file: str
    line: int
    column: int
    function: str
    in_ir: bool = False


def shown_path(path: str) -> str:
    """An absolute path, made relative if it is under the current folder."""
    near = os.path.relpath(path)
    return path if near.startswith(os.pardir) else near


class SourceMap:
    """`given` is the input as the user named it. A library is what the system, not the user, supplied."""

    def __init__(self, module: Module, given: str, system_folders: Sequence[str] = ()) -> None:
        self._module, self._given, self._real = module, given, os.path.realpath(given)
        self._system_folders = tuple(os.path.join(os.path.abspath(each), "") for each in system_folders)
        self._shown: dict[tuple[str, str], str | None] = {}
        self._lines: dict[str, list[str]] = {}
        self._whole_file: dict[str, set[str]] = {}

    def _file(self, frame: SourceFrame) -> str | None:
        """The name to show, or None for a library's file."""
        key = frame.directory, frame.span.file
        if key not in self._shown:
            path, shown = os.path.abspath(frame.path.replace("\0", "")), None
            if os.path.realpath(path) == self._real:
                shown = self._given
            elif not (_SYSTEM_PATH.search(path) or path.startswith(self._system_folders)):
                shown = shown_path(path)
            self._shown[key] = shown
        return self._shown[key]

    def is_library(self, function: Function) -> bool:
        frame = subprogram(function)
        if frame:
            return self._file(frame) is None
        return bool(_STANDARD_NAME.match(function.name)) and function.linkage not in ("", "external")

    def of(self, function: Function, instruction: Instruction) -> SourceLocation:
        """The innermost place that is the user's. Without debug information, that is the line of the IR."""
        for frame in (*inlined_chain(self._module, instruction), subprogram(function)):
            if frame and frame.span.line and (file := self._file(frame)):
                return SourceLocation(file, frame.span.line, frame.span.column, frame.function)
        span = instruction.span or function.span
        return SourceLocation(span.file, span.line, span.column, source_name(function.name), in_ir=True)

    @cached_property
    def _ir_lines(self) -> list[str]:
        return self._module.text.split("\n")

    def _lines_of(self, place: SourceLocation) -> list[str]:
        if place.in_ir:
            return self._ir_lines
        if place.file not in self._lines:
            self._lines[place.file] = _read_lines(place.file)
        return self._lines[place.file]

    def text(self, place: SourceLocation) -> str:
        lines = self._lines_of(place)
        return lines[place.line - 1].rstrip("\r") if 0 < place.line <= len(lines) else ""

    def is_silenced(self, place: SourceLocation, rule: str) -> bool:
        if place.file not in self._whole_file:
            marked = (line for line in self._lines_of(place) if "llfp-ignore-file" in line)
            self._whole_file[place.file] = {name for line in marked for name in _silenced(line, "-file")}
        above = self.text(place._replace(line=place.line - 1))
        names = self._whole_file[place.file] | _silenced(self.text(place), "") | _silenced(above, "-next-line")
        return not names.isdisjoint((rule, RULES[rule].group, "all"))


def _silenced(line: str, reach: str) -> set[str]:
    match = _SILENCER.search(line) if "llfp-ignore" in line else None
    if not match or (match[1] or "") != reach:
        return set()
    return {"all"} if match[2] is None else {word for part in match[2].split(",") for word in part.split()[:1]}


def _read_lines(path: str) -> list[str]:
    """Debug information may name a file that is gone, or is no ordinary file."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > limits.FILE_BYTES:
            return []
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read().split("\n")
    except OSError:
        return []
