from llfp.triage import Speed
from llfp.triage.search.timing import recommend


def test_the_fastest_build_that_passes_is_recommended():
    speeds = [Speed("a", True, 4, 4), Speed("b", False, 1, 1), Speed("c", True, 2, 2), Speed("d", True, None, None)]
    assert recommend(speeds) == "c"
