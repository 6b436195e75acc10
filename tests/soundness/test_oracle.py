"""The oracle against the labelled cases, and on the freedoms that it must not take for differences."""

from random import Random

import pytest
from soundness import campaign
from soundness.oracle import Oracle
from support import REPOSITORY, pair

import llfp


def oracle_for(*arguments):
    (made,) = campaign.pairs_of(llfp.parse(pair(*arguments)))
    return Oracle(made.source, made.target)


def test_agrees_with_the_labels_of_the_bugs():
    pairs = list(filter(campaign.can_run, campaign.read_pairs(REPOSITORY / "tests" / "cases" / "bugs")))
    wrong = {each.name for each in pairs if "EXPECT: incorrect" in each.source.module.text}
    found = {each.name for each in pairs if Oracle(each.source, each.target).search(Random(0), 150)}
    assert found <= wrong
    assert len(found) >= 0.85 * len(wrong) > 40


@pytest.mark.parametrize(
    ("free", "fixed"),
    [
        ("%r = fmul float %x, 1.0", "ret float %x"),
        ("%r = fneg nsz float %x", "%r = fneg float %x"),
        ("%r = fneg nnan float %x", "%r = fneg float %x"),
        ("%r = fneg ninf float %x", "%r = fneg float %x"),
        ("ret float %x", "%r = freeze float %x"),
        ("ret float poison", "ret float undef"),
        (
            "%r = call float @llvm.fmuladd.f32(float %x, float %x, float -1.0)",
            "%r = call float @llvm.fma.f32(float %x, float %x, float -1.0)",
        ),
        (
            "%r = call float @llvm.minnum.f32(float %x, float 1.0)",
            "%r = call float @llvm.minimumnum.f32(float %x, float 1.0)",
        ),
    ],
)
def test_a_freedom_may_be_given_up_but_not_gained(free, fixed):
    assert not oracle_for(free, fixed).search(Random(0), 400)
    assert oracle_for(fixed, free).search(Random(0), 400)


def test_only_a_gross_difference_counts_against_rewrite_flags():
    source = "%a = fmul fast float %x, 3.0; %r = fdiv fast float %a, 5.0"
    assert not oracle_for(source, "%r = fmul fast float %x, 0x3FE3333340000000").differs_grossly(Random(0))
    assert oracle_for(source, "%r = fmul fast float %x, 15.0").differs_grossly(Random(0))
