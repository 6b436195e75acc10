"""Each labelled case gets its verdict."""

import re

import pytest
from support import REPOSITORY

import llfp
from llfp.check.decide import decide

CASES = sorted((REPOSITORY / "tests" / "cases").rglob("*.ll"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case_gets_its_verdict(path):
    functions = llfp.read(path).functions
    result = decide(functions["src"], functions["tgt"], llfp.Options(timeout=60))
    assert result.verdict == re.search(r"; EXPECT: (\w+)", path.read_text())[1], result.reason
