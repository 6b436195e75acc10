import itertools
import math
import random

from llfp.triage.search.bisection import narrow


def test_narrow_finds_a_minimal_repair_in_few_trials():
    generator = random.Random(6)
    for _ in range(300):
        size = generator.randint(4, 200)
        # Each failure is repaired by any one of its items.
        failures = [set(generator.sample(range(size), generator.randint(1, 3))) for _ in range(generator.randint(1, 4))]
        trials = itertools.count()

        def repairs(chosen, failures=failures, trials=trials):
            next(trials)
            return all(failure.intersection(chosen) for failure in failures)

        found = narrow(range(size), repairs)
        assert next(trials) <= len(found) * (math.ceil(math.log2(size)) + 1)
        assert repairs(found)
        assert not any(repairs(set(found) - {item}) for item in found)


def test_narrow_prefers_the_earlier_of_two_repairs():
    assert narrow("abcdef", lambda chosen: "b" in chosen or "e" in chosen) == ["b"]
