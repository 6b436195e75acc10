"""Each labelled case gets one of its verdicts."""

import re

import pytest
from support import REPOSITORY

import llfp
from llfp.check.decide import decide

CASES = sorted(each for each in (REPOSITORY / "tests" / "cases").rglob("*.ll") if not each.name.endswith(".tgt.ll"))


def pair_in(path):
    module = llfp.read(path)
    if not path.name.endswith(".src.ll"):
        return module.functions["src"], module.functions["tgt"]
    [name] = ["f"] if module.defines("f") else module.definition_names()
    return module.functions[name], llfp.read(str(path).replace(".src.", ".tgt.")).functions[name]


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case_gets_its_verdict(path):
    options = llfp.Options(timeout=60, undef_inputs=path.parent.name in ("soundness", "corners"))
    result = decide(*pair_in(path), options)
    assert result.verdict in re.search(r"; EXPECT: (.+)", path.read_text())[1].split(), result.reason
    assert not result.vacuous
