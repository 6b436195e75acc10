"""Show edits of the copy as a patch, or carry them over to the user's files."""

import difflib
import os
import re
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from llfp.errors import InputError, Span
from llfp.triage.workspace import Workspace, read_text


def unified_diff(edits: Mapping[str, str], workspace: Workspace) -> str:
    lines: list[str] = []
    for file, text in sorted(edits.items()):
        name = os.path.relpath(file, workspace.copy) + ("\t" if " " in os.path.relpath(file, workspace.copy) else "")
        lines += difflib.unified_diff(_lines(workspace.text(file)), _lines(text), f"a/{name}", f"b/{name}")
    return "".join(line if line.endswith("\n") else line + "\n\\ No newline at end of file\n" for line in lines)


def apply(edits: Mapping[str, str], workspace: Workspace) -> None:
    """Change all of the user's files, or none."""
    for file in edits:
        if read_text(workspace.original(file)) != workspace.text(file):
            raise InputError("changed during the run, so the fix was not applied", Span(workspace.display(file)))
    staged: dict[Path, Path] = {}
    try:
        for file, text in edits.items():
            target = workspace.original(file)
            with tempfile.NamedTemporaryFile(dir=target.parent, delete=False) as temporary:
                staged[target] = Path(temporary.name)
                temporary.write(os.fsencode(text))
            shutil.copymode(target, staged[target])
        for target, source in staged.items():
            source.replace(target)
    finally:
        for source in staged.values():
            source.unlink(missing_ok=True)


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)
