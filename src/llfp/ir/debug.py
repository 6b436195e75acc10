"""Where an instruction came from in the source, by its debug information."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from llfp.errors import Span
from llfp.ir.model import Function, Instruction, Module
from llfp.ir.names import unescape
from llfp.ir.nodes import node_fields

_NUMBER = re.compile(r"[0-9]{1,10}")


class SourceFrame(NamedTuple):
    """A place in the source, and the function that it is in there."""

    span: Span
    """With the file as the compiler was given it, which may be relative to `directory`."""
    function: str
    directory: str

    @property
    def path(self) -> str:
        return os.path.normpath(os.path.join(self.directory, self.span.file))


def source_location(module: Module, instruction: Instruction) -> Span | None:
    """The place of the instruction's own text, which may be in an inlined function. Line 0 is code without a line."""
    return next((frame.span for frame in inlined_chain(module, instruction)), None)


def inlined_chain(module: Module, instruction: Instruction) -> Iterator[SourceFrame]:
    """The instruction's own place, then each call that it was inlined at, outward. Empty without `!dbg`."""
    for location in _follow(module, instruction.metadata.get("dbg", ""), "inlinedAt"):
        if frame := _frame(module, location.get("scope", ""), location):
            yield frame


def subprogram(function: Function) -> SourceFrame | None:
    """The name and the first line that a function has in the source."""
    reference = dict(function.metadata).get("dbg", "")
    return _frame(function.module, reference, node_fields(function.module, reference))


def _frame(module: Module, scope_reference: str, place: dict[str, str]) -> SourceFrame | None:
    file: dict[str, str] = {}
    for scope in _follow(module, scope_reference, "scope"):
        file = file or node_fields(module, scope.get("file", ""))
        if scope[""] == "DISubprogram":
            line, column = (int(n) if _NUMBER.fullmatch(n := place.get(key, "")) else 0 for key in ("line", "column"))
            span = Span(_string(file, "filename") or "<unknown>", line, column)
            return SourceFrame(span, _string(scope, "name"), _string(file, "directory"))
    return None


def _follow(module: Module, reference: str, link: str) -> Iterator[dict[str, str]]:
    seen = set()
    while reference not in seen and (fields := node_fields(module, reference)):
        yield fields
        seen.add(reference)
        reference = fields.get(link, "")


def _string(fields: dict[str, str], key: str) -> str:
    return unescape(fields.get(key, "").strip('"')).decode(errors="surrogateescape")
