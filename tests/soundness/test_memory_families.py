"""Mutants of random functions that are rich in address spaces and in allocations."""

from random import Random

import pytest
from soundness import campaign, extensions, heap, libraries, spaces
from soundness.routines import PREAMBLE, routine
from support import needs

import llfp

NARROW = 'target datalayout = "e-p3:32:32-i64:64"\n'


def pairs(seed, count):
    random = Random(seed)
    text = NARROW + PREAMBLE + "".join(routine(random, f"f{n}") for n in range(count))
    passes = "inferattrs,function(instcombine<no-verify-fixpoint>,gvn,dse)"
    modules = [llfp.parse(campaign.optimized(text, each)) for each in ("verify", passes)]
    return [campaign.Pair(f"{seed} {n}", *(each.functions[f"f{n}"] for each in modules)) for n in range(count)]


@needs("opt")
@pytest.mark.parametrize("family", [spaces, heap, libraries])
def test_no_verdict_contradicts_the_oracle(family, monkeypatch):
    monkeypatch.setattr(extensions, "STATEMENTS", {each: 40 * weight for each, weight in family.STATEMENTS.items()})
    report = campaign.run(pairs(0, 5), 0, per_pair=6)
    assert not report.faults, "\n".join(map(str, report.faults))
    assert any(key[0] == "oracle and verdict" and key[1].startswith("wrong") for key in report.counts)
