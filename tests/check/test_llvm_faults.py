"""The reproducers of LLVM's faults are refuted, and their pages name each."""

import re

import pytest
from backend.planting import runs
from support import REPOSITORY, needs

import llfp
from llfp.backend import PLATFORMS, conform

FOLDER = REPOSITORY / "examples" / "llvm-faults"


def listed():
    """Each reproducer of a pass on the page, with its kind."""
    page = (REPOSITORY / "docs" / "llvm-faults.md").read_text()
    scalar, hunted = page.split("## In the wider tests")[0], page.split("## Found by a hunt")[1]
    rows = re.findall(r"(?m)^\| (?:\d+|`[\w-]+`) \| (`.*?) \| `([\w-]+)` \|", scalar + hunted)
    return [(name, kind) for names, kind in rows for name in re.findall(r"\w+", names)]


def defined_in(path):
    return [name for name, each in llfp.read(path).functions.items() if each.is_definition]


@needs("opt-22")
@pytest.mark.parametrize("passes", sorted(each.stem for each in FOLDER.glob("*.ll")))
def test_each_reproducer_is_refuted(passes):
    path = FOLDER / f"{passes}.ll"
    results = llfp.check(path, passes=passes, options=llfp.Options(undef_inputs=False, advice=False), jobs=1)
    assert {each.function: each.kind for each in results} == {name: dict(listed())[name] for name in defined_in(path)}


def test_the_page_lists_just_the_reproducers():
    defined = [name for path in FOLDER.glob("*.ll") for name in defined_in(path)]
    assert sorted(name for name, _ in listed()) == sorted(defined)


@needs("opt-22")
def test_instcombine_writes_invalid_ir():
    path, arguments = FOLDER / "crashes" / "use-before-definition.ll", ["-disable-symbolication"]
    with pytest.raises(llfp.InputError, match="does not dominate all uses"):
        list(llfp.check(path, passes="instcombine", opt_arguments=arguments, jobs=1))


@pytest.mark.parametrize("target", [pytest.param(each, marks=runs(each)) for each in PLATFORMS])
def test_each_back_end_fails_as_its_page_says(target):
    section = (REPOSITORY / "docs" / "mismatches.md").read_text().split("### Found by a hunt")[1].split("\n## ")[0]
    rows = re.findall(rf"(?m)^\| {target} \| (.*?) \| (.*)", section)
    crashes = {name: "`llc` crashes" in rest for names, rest in rows for name in re.findall(r"\w+", names)}
    results = list(conform(FOLDER / "llc" / f"{target}.ll", run_lines=True, cases=100, jobs=1, reduce=False))
    assert {each.operation: any("crashed" in why for why in each.untested) for each in results} == crashes
    assert all(each.breaks or crashes[each.operation] for each in results)
