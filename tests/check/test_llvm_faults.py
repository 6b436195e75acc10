"""The reproducers of LLVM's faults are refuted, and their page names each."""

import re

import pytest
from support import REPOSITORY, needs

import llfp

FOLDER = REPOSITORY / "examples" / "llvm-faults"


def listed():
    """Each reproducer on the page, with its kind."""
    scalar, _ = (REPOSITORY / "docs" / "llvm-faults.md").read_text().split("## In the wider tests")
    rows = re.findall(r"(?m)^\| \d+ \| (.*?) \| `([\w-]+)` \|", scalar)
    return [(name, kind) for names, kind in rows for name in re.findall(r"\w+", names)]


@needs("opt-22")
@pytest.mark.parametrize("passes", ["instcombine", "attributor"])
def test_each_reproducer_is_refuted(passes):
    path = FOLDER / f"{passes}.ll"
    results = llfp.check(path, passes=passes, options=llfp.Options(undef_inputs=False, advice=False), jobs=1)
    defined = (name for name, each in llfp.read(path).functions.items() if each.is_definition)
    assert {each.function: each.kind for each in results} == {name: dict(listed())[name] for name in defined}


def test_the_page_lists_just_the_reproducers():
    defined = [
        name for path in FOLDER.glob("*.ll") for name, each in llfp.read(path).functions.items() if each.is_definition
    ]
    assert sorted(name for name, _ in listed()) == sorted(defined)
