"""A vectorised search is refuted by a poison element before the one that it seeks."""

from kernel.simulation.test_checks import V2, loop, pairs
from kernel.simulation.test_reductions import LOAD, LOADS

from llfp.check.decide import decide


def last_found(is_vector):
    """The last index at which the element is 77, as a float."""
    done = "%f = sitofp i64 %r to float; ret float %f"
    if not is_vector:
        body = f"{LOAD}; %g = fcmp oeq float %v, 77.0; %r = select i1 %g, i64 %i, i64 %s"
        return loop(body, phis="%s = phi i64 [-1, %entry], [%r, %latch]", after=done)
    return loop(
        f"{LOADS}; %g = fcmp oeq {V2} %v, splat (float 77.0); %t = select <2 x i1> %g, <2 x i64> %at, <2 x i64> %s;"
        "%later = add <2 x i64> %at, splat (i64 2)",
        2,
        phis="%s = phi <2 x i64> [splat (i64 -1), %entry], [%t, %latch];"
        "%at = phi <2 x i64> [<i64 0, i64 1>, %entry], [%later, %latch]",
        after=f"%r = call i64 @llvm.vector.reduce.smax(<2 x i64> %t); {done}",
    )


def test_a_search_that_keeps_poison_in_another_lane_is_refuted():
    sides = [last_found(each).replace("add i64 %h, 2", "call i64 @llvm.umax(i64 %h, i64 2)") for each in (False, True)]
    [case] = pairs("search", sides[0], incorrect=sides[1])
    result = decide(*case.functions(), case.options)
    assert (result.verdict, result.method) == ("incorrect", "running") and "poison" in result.reason
