"""Where each function lies in a module's text, and reading one from there.

A module may have very many, so a function costs only its name and a row of numbers until it is asked for.
"""

import gc
from array import array
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import NamedTuple

from llfp.errors import InputError, Span
from llfp.ir.model import Block, Function, Parameter, TextRange
from llfp.ir.reader.body import BodyReader
from llfp.ir.reader.headers import HeaderReader
from llfp.ir.reader.types import Scope, Stretch
from llfp.ir.types import VOID, Type

_LARGE = 20_000
_HEADERS_KEPT = 1024


class Offsets(NamedTuple):
    """Offsets in the text, then the place of `start`."""

    start: int
    body: int
    end: int
    name_start: int
    name_end: int
    line: int
    column: int


_WIDTH = len(Offsets._fields)


class FunctionTable(Mapping[str, TextRange]):
    """The origin of each function, in the order of the text."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._text = scope, scope.source.text
        self._starts: dict[str, int] = {}
        self._rows = array("I")
        self._headers: dict[tuple[str, bool, str], Function] = {}
        """Headers that have been read, by the text around the name and whether that is an intrinsic's.

        Only copies are handed out, since callers may change them.
        """

    def add(self, name: str, row: Offsets) -> None:
        self._starts[name] = len(self._rows)
        self._rows.extend(row)

    def __getitem__(self, name: str) -> TextRange:
        start = self._starts[name]
        return TextRange._make(self._rows[start : start + 3])

    def __contains__(self, name: object) -> bool:
        return name in self._starts

    def __iter__(self) -> Iterator[str]:
        return iter(self._starts)

    def __len__(self) -> int:
        return len(self._starts)

    def read(self, name: str) -> Function:
        """A definition whose header is invalid raises its error when its body is asked for, and so fails alone."""
        scope, start = self._scope, self._starts[name]
        row = Offsets._make(self._rows[start : start + _WIDTH])
        header, is_definition = self._text[row.start : row.body], row.body < row.end
        length = len(header.partition("\n")[0].rstrip() if is_definition else "declare")
        place = Span(scope.source.file, row.line, row.column, length)
        try:
            function = self._header(name, row, place)
        except InputError as error:
            if not is_definition:
                raise
            scope.broken[name] = error
            function = Function(scope.module, name, VOID, [], place, read_body=partial(_refuse, error))
        else:
            if is_definition:
                breaks = header.count("\n")
                column = len(header) - header.rfind("\n") if breaks else row.column + len(header)
                stretch = row.body, row.end, Span(place.file, row.line + breaks, column)
                parameters = [(parameter.type, parameter.name) for parameter in function.parameters]
                function.read_body = partial(_read_body, scope, stretch, function.return_type, parameters)
        function.origin = TextRange(row.start, row.body, row.end)
        return function

    def _header(self, name: str, row: Offsets, place: Span) -> Function:
        """Read a header, or copy an earlier one that differs only in its name and its debug information."""
        module, after = self._scope.module, self._text[row.name_end : row.body]
        shared, _, node = after.partition(" !dbg ")
        if not (row.body < row.end and (node := node.rstrip()) in module.metadata and ";" not in shared):
            shared, node = after, ""
        key = self._text[row.start : row.name_start], name.startswith("llvm."), shared + " !dbg " * bool(node)
        if "$" in shared:
            return HeaderReader(self._scope, row.start, row.body, place).function()
        if (first := self._headers.get(key)) is None:
            if len(self._headers) >= _HEADERS_KEPT:
                self._headers.clear()
            first = self._headers[key] = HeaderReader(self._scope, row.start, row.body, place).function()
        return Function(
            module, name, first.return_type,
            [Parameter(each.type, each.name, each.attributes.copy()) for each in first.parameters], place,
            first.return_attributes.copy(), first.attributes.copy(), first.variadic, first.linkage, None,
            first.qualifiers, first.address, first.align,
            first.trailer and first.trailer.replace(f"comdat(${first.name})", f"comdat(${name})"),
            [*first.metadata[:-1], ("dbg", node)] if node else first.metadata.copy(),
        )  # fmt: skip


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes many objects and no garbage, so collections in the meantime would be wasted."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read_body(scope: Scope, stretch: Stretch, return_type: Type, parameters: list[tuple[Type, str]]) -> list[Block]:
    with collector_paused() if stretch[1] - stretch[0] >= _LARGE else nullcontext():
        return BodyReader(scope, *stretch).body(return_type, parameters)


def _refuse(error: InputError) -> list[Block]:
    raise InputError(error.message, error.span, error.source_line)
