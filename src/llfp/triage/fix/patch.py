"""Show edits of the copy as a patch, or carry them over to the user's files."""

import difflib
import os
import re
from collections.abc import Iterable, Mapping

from llfp.errors import InputError, Span
from llfp.files import write_whole
from llfp.triage.project.workspace import Workspace


def unified_diff(edits: Mapping[str, str], workspace: Workspace) -> str:
    lines: list[str] = []
    for file, text in sorted(edits.items()):
        name = os.path.relpath(file, workspace.copy) + ("\t" if " " in os.path.relpath(file, workspace.copy) else "")
        lines += difflib.unified_diff(_lines(workspace.text(file)), _lines(text), f"a/{name}", f"b/{name}")
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


def apply(edits: Mapping[str, str], workspace: Workspace, sources: Iterable[str] = ()) -> None:
    """Change all of the user's files, or none. The fix was verified with these `sources`, as they were."""
    for file in filter(workspace.has_changed, sorted({*edits, *sources, *workspace.build_files})):
        raise InputError("changed during the run, so the fix was not applied", Span(workspace.display(file)))
    write_whole({str(workspace.original(file)): [os.fsencode(text)] for file, text in edits.items()})


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
