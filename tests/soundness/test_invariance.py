"""These need no oracle: no disguise and no choice of tactic turns `incorrect` into right, or the reverse."""

from functools import cache
from random import Random

import pytest
from case import WAYS, load_all, proving
from soundness import disguises
from soundness.mutants import mutate
from soundness.routines import PREAMBLE, routine
from soundness.units import unit

import llfp
from llfp.check.decide import decide


def is_right(source, target, timeout=0.3):
    """None if undecided."""
    verdict = decide(source, target, llfp.Options(timeout=timeout, advice=False)).verdict
    return True if verdict.is_right else False if verdict == "incorrect" else None


@cache
def decided_pairs(seed=0, count=24):
    """Labelled cases, and random functions with a mutant each."""
    random = Random(seed)
    pairs = [[*map(unit, each.functions())] for each in random.sample(load_all("bugs"), count // 3)]
    for _ in range(count):
        source = unit(llfp.parse(PREAMBLE + routine(random, "f")).functions["f"])
        pairs.append([source, mutate(random, source)[0]])
    return [(*each, answer) for each in pairs if (answer := is_right(*each, timeout=0.1)) is not None]


def assert_unturned(source, target, before, after):
    assert after in (before, None), f"{source.module.text}\n{target.module.text}"


@pytest.mark.parametrize("name", disguises.CHEAP)
def test_a_disguise_turns_no_verdict(name):
    disguise, decided = disguises.CHEAP[name], set()
    for number, (*sides, before) in enumerate(decided_pairs()[:: 3 if "beyond" in name else 1]):
        # In turn the source, the target, and both.
        sides = [each if place == number % 3 else disguise(each) for place, each in enumerate(sides)]
        decided.add(after := is_right(*sides, timeout=0.1))
        assert_unturned(*sides, before, after)
    assert "beyond" in name or decided >= {True, False}


@pytest.mark.parametrize("name", disguises.DEAR)
@pytest.mark.parametrize("before", [False, True])
def test_a_spent_budget_turns_no_verdict(name, before):
    pairs = [each for each in decided_pairs() if each[2] is before]
    source, target, _ = Random(name).choice(pairs)
    # A source that is cut short must not excuse the target, nor a target that is cut short be blamed.
    sides = (source, disguises.DEAR[name](target)) if before else (disguises.DEAR[name](source), target)
    assert_unturned(*sides, before, is_right(*sides, timeout=2))


@pytest.mark.parametrize("way", WAYS)
def test_the_tactic_turns_no_verdict(way):
    pairs, decided = decided_pairs(), set()
    for *sides, before in pairs:
        with proving(way):
            decided.add(after := is_right(*sides, timeout=0.1))
        assert_unturned(*sides, before, after)
    assert decided >= {True, False}
