"""The reproducers of LLVM's faults are refuted, and their page names each."""

import re

import pytest
from support import REPOSITORY, needs

import llfp

FOLDER = REPOSITORY / "examples" / "llvm-faults"


@needs("opt-22")
@pytest.mark.parametrize("passes", ["instcombine", "attributor"])
def test_each_reproducer_is_refuted(passes):
    path = FOLDER / f"{passes}.ll"
    results = llfp.check(path, passes=passes, options=llfp.Options(undef_inputs=False), jobs=1)
    verdicts = {each.function: each.verdict for each in results}
    assert verdicts == {name: "incorrect" for name, each in llfp.read(path).functions.items() if each.is_definition}


def test_the_page_lists_just_the_reproducers():
    scalar, _ = (REPOSITORY / "docs" / "llvm-faults.md").read_text().split("## In the wider tests")
    cells = re.findall(r"(?m)^\| \d+ \| (.*?) \|", scalar)
    defined = [
        name for path in FOLDER.glob("*.ll") for name, each in llfp.read(path).functions.items() if each.is_definition
    ]
    assert sorted(re.findall(r"\w+", " ".join(cells))) == sorted(defined)
