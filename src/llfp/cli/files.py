"""The files that commands write. None replaces an input, another output, or an existing file of another kind."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from llfp.cli.output import say_verbatim
from llfp.errors import InputError, Span
from llfp.files import write_whole
from llfp.ir.files import is_bitcode
from llfp.ir.suffixes import IR_SUFFIXES, header_language, language_of, suffix_of
from llfp.ir.toolchain import assemble

_HEAD_BYTES = 1 << 20


class FileKind(NamedTuple):
    name: str
    opening: bytes
    """A pattern for how such a file begins."""
    suffixes: tuple[str, ...] = ()
    """The suffixes that only this kind of file has."""


IR = FileKind(
    "LLVM IR",
    rb"(?:\s|;[^\n]*+|/\*(?s:.*?)\*/)*+"
    rb'(?:(?:define|declare)\s.*@|(?:source_filename|target \w+|[@%$!](?:[-\w$.]+|"[^"]*")) *='
    rb"|module asm |attributes #)",
    IR_SUFFIXES,
)
SARIF = FileKind("a SARIF log", rb'\s*\{(?s:.{0,400}?)"\$schema"\s*:\s*"[^"]*sarif', (".sarif",))
JUNIT = FileKind("a JUnit report", rb"\s*(?:<\?xml[^>]*>\s*)?<testsuite")
BASELINE = FileKind("a baseline", rb'\s*\{\s*(?:"format"\s*:\s*\d+\s*,\s*"findings"|"findings"(?s:.*)"format")\s*:')
GRAPH = FileKind(
    "a dependence graph",
    rb'.*: [\d,]+ instructions?, [\d,]+ edge|\{"file": .*?, "nodes": \[|digraph |<\?xml(?s:.{0,400}?)by graphviz',
    (".dot", ".gv", ".svg"),
)
_KINDS = (IR, SARIF, JUNIT, BASELINE, GRAPH)


class Output:
    """A file that may be written, or `-` for standard output. It is refused now, and not after a long run.

    `inputs` may hold folders of IR and `-`. Headers and the like are protected by their suffixes.
    """

    def __init__(
        self, path: str, kind: FileKind, inputs: Iterable[str | None] = (), beside: "Output | None" = None
    ) -> None:
        self.path, self._kind = path, kind
        self.is_standard = path == "-" or is_same_file(path, 1)
        if beside and ((self.is_standard and beside.is_standard) or _is_same_place(path, beside.path)):
            raise InputError(f"{beside._kind.name} and {kind.name} cannot both be written there", Span(path))
        if path != "-" and os.path.isfile(path):
            for given in _files_of(inputs):
                if is_same_file(path, 0 if given == "-" else given):
                    raise InputError("this is an input, so no output is written over it", Span(path))
        if not self.is_standard:
            self._check()
        self._stamp = _stamp(path)

    def refuse_beside_json(self, as_json: bool) -> None:
        if as_json and self.is_standard:
            raise InputError(f"--json takes standard output, so {self._kind.name} needs a file")

    def write(self, chunks: Iterable[str]) -> None:
        """A file that is there keeps its form, text or bitcode, and its line ends. A new `.bc` is bitcode."""
        if self.is_standard:
            for chunk in chunks:
                say_verbatim(chunk)
            return
        self._check()
        if self._kind is IR and _stamp(self.path) != self._stamp:
            raise InputError("this file changed during the run, so it is not replaced", Span(self.path))
        head = _head(self.path)
        if self._kind is IR and (is_bitcode(head) if head else suffix_of(self.path) == ".bc"):
            write_whole({self.path: [assemble("".join(chunks), self.path)]})
            return
        if head.count(b"\r\n") == head.count(b"\n") > 0:
            chunks = map(self._with_crlf, chunks)
        write_whole({self.path: (chunk.encode(errors="surrogateescape") for chunk in chunks)})

    def _with_crlf(self, text: str) -> str:
        from llfp.ir.reader.tokens import with_line_ends

        return with_line_ends(text, "\r\n") if self._kind is IR else text.replace("\n", "\r\n")

    def _check(self) -> None:
        path, kind, real = self.path, self._kind, os.path.realpath(self.path)
        is_there = os.path.exists(path)
        is_folder = os.path.isdir(path) or not os.path.basename(path)
        folder = os.path.dirname(real)
        if is_folder or not (
            os.access(path, os.W_OK) if is_there else os.path.isdir(folder) and os.access(folder, os.W_OK)
        ):
            raise InputError("cannot write to this file", Span(path))
        for name in (path, real):
            if language_of(name) or header_language(name) or (kind is not IR and suffix_of(name) in IR_SUFFIXES):
                raise InputError(f"this looks like an input, so {kind.name} is not written there", Span(path))
        if head := _head(path):
            found = IR if is_bitcode(head) else next((each for each in _KINDS if re.match(each.opening, head)), None)
            # A damaged file is still known by its name, unless it has other names too.
            is_named_so = suffix_of(real) in kind.suffixes and os.stat(real).st_nlink == 1
            if found is not kind and (found or not is_named_so):
                raise InputError(f"this file is not {kind.name}, so it is not replaced: remove it first", Span(path))


def _stamp(path: str) -> tuple[int, int] | None:
    return ((status := os.stat(path)).st_size, status.st_mtime_ns) if os.path.isfile(path) else None


def _head(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(_HEAD_BYTES).removeprefix(b"\xef\xbb\xbf")


def _files_of(inputs: Iterable[str | None]) -> Iterator[str]:
    from llfp.ir.folders import ir_files, other_half

    for given in filter(None, inputs):
        if os.path.isdir(given):
            yield from (each for each in ir_files(given) if isinstance(each, str))
        else:
            yield from filter(None, (given, other_half(given)))


def is_same_file(path: str, other: str | int) -> bool:
    """Whether they are one file, by whatever links. A number is a descriptor."""
    with suppress(OSError):
        return os.path.samestat(os.stat(path), os.stat(other)) and not _is_null(path)
    return False


def _is_same_place(path: str, other: str) -> bool:
    return is_same_file(path, other) or (os.path.realpath(path) == os.path.realpath(other) and not _is_null(path))


def _is_null(path: str) -> bool:
    return os.path.realpath(path) == os.devnull
