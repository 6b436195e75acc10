"""Small programs that -ffast-math breaks. Each `expected.json` names the cause, and is model-labelled."""

import json
from pathlib import Path

import pytest
from support import REPOSITORY, needs

import llfp

pytestmark = needs("clang")
PROJECTS = [*sorted((Path(__file__).parent / "projects").iterdir()), REPOSITORY / "examples/loan-book"]


@pytest.mark.parametrize("project", PROJECTS, ids=lambda path: path.name)
def test_the_cause_is_found_only_under_fast_math(project):
    plain, fast = (llfp.lint(project, compiler_arguments=["-O2", *more], jobs=1) for more in ([], ["-ffast-math"]))
    assert not plain.findings and not plain.errors and not fast.errors
    # Flushing is set when the program is linked, and has no line.
    causes = [each for each in json.loads((project / "expected.json").read_text())["causes"] if each["file"]]
    for cause in causes:
        first, last = cause["lines"]
        assert any(Path(each.file).name == cause["file"] and first <= each.line <= last for each in fast)
    assert len(fast) <= 2 * len(causes)
