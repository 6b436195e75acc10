"""Pairs of whole modules, with callees, constants and layouts. A pair is wrong unless its name says that it is right.

`; EXPECT:` pins its verdict, and `; STEPWISE:` that of a stepwise proof where it differs. They are model-labelled."""

import re
from pathlib import Path

import pytest

from llfp import ir
from llfp.check import judgement
from llfp.check.decide import decide
from llfp.check.result import Options
from llfp.semantics.rules import Rules

OPTIONS = {
    "nan-bits-argument": {"rules": Rules(nan_bits="ignore")},
    "nan-bits-result": {"rules": Rules(nan_bits="ignore")},
    "no-poison-callee": {"poison_inputs": False},
    "ulp-fold": {"max_ulp": 0},
}


@pytest.mark.parametrize("stepwise", [False, True], ids=["whole", "stepwise"])
@pytest.mark.parametrize("file", sorted(Path(__file__).with_name("modules").glob("*.ll")), ids=lambda each: each.stem)
def test_a_pair_gets_its_verdict(file, stepwise, monkeypatch):
    monkeypatch.setattr(judgement, "is_long", lambda _: stepwise)
    source, target = (ir.parse(text).functions["f"] for text in file.read_text().split("; ---- becomes"))
    pinned = re.findall(r"; (?:EXPECT|STEPWISE): (\w+)", file.read_text())[-1 if stepwise else 0]
    timeout = 1 if pinned == "unknown" else 60
    verdict = decide(source, target, Options(timeout=timeout, undef_inputs=False, **OPTIONS.get(file.stem, {}))).verdict
    assert verdict != "incorrect" if file.name.startswith("right-") else not verdict.is_right
    assert verdict == pinned or pinned == "unknown"
