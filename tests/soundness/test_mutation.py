"""A short mutation run, and proof that it notices wrong rules. `bench/mutation.py` is the long one."""

from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from soundness import campaign
from soundness.mutants import mutate
from soundness.units import NAME
from support import REPOSITORY, needs

import llfp
from llfp.kernel import obligations
from llfp.semantics.float import floating, value_flags
from llfp.solver import search
from llfp.terms import floats

OWN = list(campaign.read_pairs(Path(__file__).parent))


def assert_sound(report):
    assert not report.faults, "\n".join(map(str, report.faults))
    # A run in which either party had little to say would show little.
    counts = report.counts
    assert counts["oracle and verdict", "wrong, incorrect"] > counts["oracle", "wrong"] / 3
    assert counts["oracle and verdict", "no difference, correct"] > 0


def test_own_pairs_are_right():
    report = campaign.Report()
    assert {campaign.judge(each, report, timeout=60) for each in OWN} == {"correct"}
    assert not report.faults


def test_mutants_of_the_cases():
    pairs = OWN + [each for name in ("bugs", "hard") for each in campaign.read_pairs(REPOSITORY / "tests/cases" / name)]
    right = [each for each in pairs if "EXPECT: incorrect" not in each.source.module.text]
    assert_sound(campaign.run(Random(2).sample(right, 40), 2, per_pair=6, share=0.5))


@needs("opt")
@pytest.mark.parametrize("seed", range(1, 4))
def test_mutants_of_random_functions(seed):
    report = campaign.run(campaign.generated_pairs(seed, 12, scalable=seed == 3), seed, per_pair=15, share=0.4)
    assert_sound(report)
    assert all(report.counts["feature", each] for each in ("memory", "calls", "loops"))
    assert bool(report.counts["feature", "scalable vectors"]) == (seed == 3)


def test_a_seed_fixes_the_mutants():
    def mutants(seed):
        random = Random(seed)
        return [mutate(random, each.target)[0].module.text for each in OWN]

    assert mutants(1) == mutants(1) != mutants(2)


_add, _refines = floats.add, obligations.refines


def _zeros_are_neutral(mode, x, y):
    return x if y.value in (0, y.sort.sign_bit) else _add(mode, x, y)


def _nan_bits_ignored(source, target, nan_bits):
    return _refines(source, target, False)


PLANTED = {
    "either zero is neutral": (floats, "add", _zeros_are_neutral, "neutral_zero"),
    "rounding is symmetric": (floats, "mirror", lambda mode: mode, "spare_negation"),
    "ninf promises nothing": (value_flags, "_FORBIDDEN", {"nnan": value_flags._FORBIDDEN["nnan"]}, "lanes"),
    "nothing raises a flag": (floating, "_record_exceptions", lambda *_: None, "strict_halving"),
    "NaNs are all alike": (obligations, "refines", _nan_bits_ignored, "own_sign"),
    "every claim holds": (search.Search, "refutation", lambda _: None, "integer_sum"),
}  # fmt: skip


def faults_in_mutants_of(pairs):
    for seed in range(40):
        yield from campaign.run(pairs, seed, timeout=0.5, share=1).faults


@pytest.mark.parametrize("rule", PLANTED)
def test_a_planted_wrong_rule_is_caught(rule, monkeypatch):
    owner, name, wrong, topic = PLANTED[rule]
    monkeypatch.setattr(owner, name, wrong)
    for fault in faults_in_mutants_of([each for each in OWN if each.source.name == f"src_{topic}"]):
        monkeypatch.undo()
        sides, report = (llfp.parse(text).functions[NAME] for text in (fault.source, fault.target)), campaign.Report()
        campaign.judge(campaign.Pair(fault.name, *sides), report, timeout=10)
        if not report.faults and fault.kind != "crash":
            return
        monkeypatch.setattr(owner, name, wrong)
    pytest.fail("no fault comes and goes with the rule")


def test_a_planted_wrong_licence_is_caught(monkeypatch):
    monkeypatch.setattr(campaign, "decide", lambda *_: llfp.Result("", "", llfp.Verdict.ALLOWED, "planted", "none"))
    pairs = list(campaign.pairs_of(llfp.read(REPOSITORY / "tests" / "cases" / "hard" / "rewrite-regroup-sum.ll")))
    assert not campaign.run(pairs, 0, per_pair=0).faults
    assert any(fault.kind == "wrongly allowed" for fault in faults_in_mutants_of(pairs))


def test_a_planted_claim_that_the_source_is_undefined_is_caught(monkeypatch):
    real, report = campaign.decide, campaign.Report()
    monkeypatch.setattr(campaign, "decide", lambda *arguments: replace(real(*arguments), vacuous="planted"))
    campaign.judge(OWN[0], report, timeout=10)
    assert [fault.kind for fault in report.faults] == ["wrongly vacuous"]
