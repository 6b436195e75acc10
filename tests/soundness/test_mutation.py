"""A short mutation run, and proof that it notices wrong rules. `bench/mutation.py` is the long one."""

from pathlib import Path
from random import Random

import pytest
from soundness import campaign
from soundness.programs import program
from support import REPOSITORY

import llfp
from llfp.check import comparison, obligations
from llfp.check.prover import search
from llfp.semantics import floating, value_flags
from llfp.terms import floats

OWN = list(campaign.read_pairs(Path(__file__).parent))


def assert_sound(report, count):
    assert not report.faults, "\n".join(map(str, report.faults))
    # A run in which either party had little to say would show little.
    counts = report.counts
    assert min(counts["correct"], counts["incorrect"]) > count / 8
    assert min(counts["reproduced"], counts["found unaided"]) > 0.75 * counts["incorrect"]


def test_own_pairs_are_right():
    report = campaign.judge(OWN, timeout=60)
    assert not report.faults
    assert report.counts == {"correct": len(OWN)}


def test_mutants_of_own_pairs():
    assert_sound(campaign.judge(campaign.mutants(OWN, 1, 120), tries=60, timeout=0.5), 120)


def test_mutants_of_the_cases():
    pairs = campaign.read_pairs(REPOSITORY / "tests" / "cases")
    right = [each for each in pairs if "EXPECT: incorrect" not in each.source.module.text and campaign.can_run(each)]
    assert_sound(campaign.judge(campaign.mutants(right, 2, 200), tries=60, timeout=0.5), 200)


def test_mutants_of_random_functions():
    random = Random(3)
    module = llfp.parse("".join(program(random, f"f{number}") for number in range(100)))
    pairs = [campaign.Pair(name, each, each) for name, each in module.functions.items() if each.is_definition]
    assert_sound(campaign.judge(campaign.mutants(pairs, 3, 100), tries=40, timeout=0.5), 100)


def test_a_seed_fixes_the_mutants():
    first, again, other = ([each.text for each in campaign.mutants(OWN, seed, 20)] for seed in (1, 1, 2))
    assert first == again != other


_add, _refines = floats.add, obligations.refines


def _zeros_are_neutral(mode, x, y):
    return x if y.value in (0, y.sort.sign_bit) else _add(mode, x, y)


def _nan_bits_ignored(source, target, nan_bits):
    return _refines(source, target, False)


PLANTED = {
    "either zero is neutral": (floats, "add", _zeros_are_neutral, "neutral_zero"),
    "rounding is symmetric": (floats, "mirror", lambda mode: mode, "quiet_negation"),
    "ninf promises nothing": (value_flags, "_FORBIDDEN", {"nnan": value_flags._FORBIDDEN["nnan"]}, "lanes"),
    "nothing raises a flag": (floating, "_record_exceptions", lambda *_: None, "strict_halving"),
    "NaNs are all alike": (obligations, "refines", _nan_bits_ignored, "clamp"),
    "every claim holds": (search.Search, "refutation", lambda _: None, "integer_sum"),
}  # fmt: skip


def faults_in_mutants_of(pairs):
    """The workers are forked, so they have whatever is patched here."""
    for seed in range(40):
        yield from campaign.judge(campaign.mutants(pairs, seed, 10), tries=60, timeout=0.5).faults


@pytest.mark.parametrize("rule", PLANTED)
def test_a_planted_wrong_rule_is_caught(rule, monkeypatch):
    owner, name, wrong, topic = PLANTED[rule]
    monkeypatch.setattr(owner, name, wrong)
    faults = faults_in_mutants_of([each for each in OWN if each.source.name == f"src_{topic}"])
    caught = next(fault for fault in faults if fault.kind in ("wrongly correct", "false counterexample"))
    monkeypatch.undo()
    assert not campaign.judge([caught.pair]).faults


def test_a_planted_wrong_licence_is_caught(monkeypatch):
    def licenses_anything(source, target, options):
        return llfp.Result("", "", llfp.Verdict.ALLOWED, "planted", "none")

    monkeypatch.setattr(comparison, "decide", licenses_anything)
    pairs = list(campaign.pairs_of(llfp.read(REPOSITORY / "tests" / "cases" / "hard" / "rewrite-regroup-sum.ll")))
    assert not campaign.judge(pairs).faults
    assert any(fault.kind == "wrongly allowed" for fault in faults_in_mutants_of(pairs))
