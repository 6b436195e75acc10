"""The report and the patch. They replace those of an earlier run, and nothing else."""

import hashlib
import os
import re
from collections.abc import Callable
from itertools import count
from pathlib import Path

from llfp.errors import InputError, Span
from llfp.files import write_whole

_OPENING = re.compile(rb"<!doctype html>\n<html[^\n]*<title>Fast-math triage of ")
_PATCH_NOTE = re.compile(rb"<!-- patch (\w+) -->\n\Z")
"""Ends a report, and gives the digest of the patch that llfp left beside it. An edited patch is the user's."""


class Outputs:
    def __init__(self, folder: Path) -> None:
        """Refuse now, and not after an hour."""
        nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
        if not nearest.is_dir():
            raise InputError("is not a folder", Span(str(nearest)))
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError("cannot write to this folder", Span(str(nearest)))
        self._folder = folder

    def paths(self) -> tuple[Path, Path]:
        """Those of the report and of the patch."""
        report = self._free("report.html", _OPENING.match)
        noted = _PATCH_NOTE.search(report.read_bytes()) if report.exists() else None
        return report, self._free("fix.patch", lambda content: noted and noted[1] == _digest(content))

    def write(self, page: str, patch: str) -> list[Path]:
        """Without a new patch, that of an earlier run stays."""
        (report, fix), new = self.paths(), os.fsencode(patch)
        beside = new or (fix.read_bytes() if fix.exists() else b"")
        note = b"<!-- patch %s -->\n" % _digest(beside) if beside else b""
        contents = {report: [os.fsencode(page), note]} | ({fix: [new]} if new else {})
        self._folder.mkdir(parents=True, exist_ok=True)
        write_whole({str(path): chunks for path, chunks in contents.items()})
        return list(contents)

    def _free(self, name: str, is_ours: Callable[[bytes], object]) -> Path:
        """That name, or where a file of the user's has it, `fix-2.patch` and so on."""
        paths = (self._folder / (name.replace(".", f"-{number}.") if number > 1 else name) for number in count(1))
        return next(
            each for each in paths if not os.path.lexists(each) or (each.is_file() and is_ours(each.read_bytes()))
        )


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
