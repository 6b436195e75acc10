"""Clang's textual IR as functions and instructions, each with its source line.

The text is indexed and never parsed in full: it can be megabytes of any C++, and whatever is not edited must reach
the back end exactly as the front end wrote it.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from llfp.ir.names import unescape
from llfp.triage.plan import Extent

SCALAR = r"(?:half|bfloat|float|double|x86_fp80|fp128|ppc_fp128)"
FLOAT_TYPE = rf"(?:<\d+ x {SCALAR}>|{SCALAR})"
HAS_FLOAT = re.compile(rf"(?<![\w.%@]){SCALAR}\b")

_HEAD = re.compile(
    r"  (?:(%\S+) = )?(?:(?:must|no)?tail )?(\w+)((?: (?:fast|nnan|ninf|nsz|arcp|contract|afn|reassoc)\b)*)"
)
_CALLEE = re.compile(r'@([\w.$-]+|"[^"]*")\(')
_DEFINITION = re.compile(r"^(define [^\n]*)\n(.*?)\n}\n", re.M | re.S)
_NEXT_INSTRUCTION = re.compile(r"\n(?!   |  \])")  # `invoke`, `switch` and `landingpad` go on over several lines.
_NODE = re.compile(r"^!(\d+) = (?:distinct )?!DI(Location|Subprogram|LexicalBlock\w*|File)\((.*)\)$", re.M)
_FIELD = re.compile(r'(\w+): (?:"([^"]*)"|!?(\w+))')
_DEBUG = re.compile(r"!dbg !(\d+)")


class SourceFunction(NamedTuple):
    """A function of the source. All instances of a template share one."""

    file: str
    name: str
    line: int
    body_line: int
    """The line of its opening brace."""


class Position(NamedTuple):
    place: Extent
    column: int
    scope: SourceFunction


class TextInstruction(NamedTuple):
    text: str
    result: str | None
    opcode: str
    """Empty for a label or a blank line."""
    flags: tuple[int, int]
    """Where the fast-math flags stand in the text."""
    callee: str | None
    position: Position | None


@dataclass
class TextFunction:
    name: str
    header: str
    span: tuple[int, int]
    scope: SourceFunction | None
    body: list[TextInstruction]


def read_functions(text: str, is_own: Callable[[str], bool]) -> dict[str, TextFunction]:
    """Every definition. Code inlined from a file that is not the project's own is placed at the line that called it."""
    debug = _DebugInfo(text, is_own)
    functions = {}
    for definition in _DEFINITION.finditer(text):
        header = definition[1]
        scope = debug.scope(attached[1]) if (attached := _DEBUG.search(header)) else None
        position = Position(Extent(scope.file, scope.line), 0, scope) if scope else None
        body = []
        for line in _NEXT_INSTRUCTION.split(definition[2]):
            if head := _HEAD.match(line):
                if attached := _DEBUG.search(line):
                    position = debug.position(attached[1]) or position
                callee = _CALLEE.search(line) if head[2] in ("call", "invoke") else None
                body.append(TextInstruction(line, head[1], head[2], head.span(3), callee and callee[1], position))
            else:
                body.append(TextInstruction(line, None, "", (0, 0), None, None))
        name = _CALLEE.findall(header)[0]
        functions[name] = TextFunction(name, header, definition.span(), scope, body)
    return functions


class _DebugInfo:
    def __init__(self, text: str, is_own: Callable[[str], bool]) -> None:
        self._nodes = {number: (kind, fields) for number, kind, fields in _NODE.findall(text)}
        self._is_own = is_own
        self.position, self.scope, self._file = cache(self._position), cache(self._scope), cache(self._path)

    def _fields(self, number: str) -> dict[str, str]:
        return {name: string or word for name, string, word in _FIELD.findall(self._nodes[number][1])}

    def _path(self, number: str) -> str:
        """The file of a scope."""
        file = self._fields(number).get("file", "")
        fields = self._fields(file) if file in self._nodes else {}
        path = unescape(os.path.join(fields.get("directory", ""), fields.get("filename", "/")))
        return os.path.realpath(os.fsdecode(path))

    def _scope(self, number: str) -> SourceFunction:
        fields = self._fields(number)
        if self._nodes[number][0] != "Subprogram":
            return self.scope(fields["scope"])
        name = os.fsdecode(unescape(fields.get("name", fields.get("linkageName", ""))))
        name = name if name.startswith("operator") else name.partition("<")[0]
        return SourceFunction(self._file(number), name, int(fields.get("line", 0)), int(fields.get("scopeLine", 0)))

    def _position(self, number: str) -> Position | None:
        fields = self._fields(number)
        place = Extent(self._file(fields["scope"]), int(fields.get("line", 0)))
        if "inlinedAt" in fields and not self._is_own(place.file):
            return self.position(fields["inlinedAt"])
        return Position(place, int(fields.get("column", 0)), self.scope(fields["scope"])) if place.line else None
