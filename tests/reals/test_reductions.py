"""Reductions to a minimum or maximum, which have no order, and shuffles."""

import pytest
from case import check
from support import pair

SIGNATURE = "float (<4 x float> noundef %v)"
LANES = "; ".join(f"%{name} = extractelement <4 x float> %v, i32 {place}" for place, name in enumerate("abcd"))
REDUCTIONS = {"maxnum": "fmax", "minnum": "fmin", "maximum": "fmaximum", "minimum": "fminimum"}


def reduction(name, flags=""):
    return f"%r = call {flags} float @llvm.vector.reduce.{REDUCTIONS[name]}(<4 x float> %v)"


def steps(name, order, flags=""):
    calls = (f"%{r} = call {flags} float @llvm.{name}.f32(float %{x}, float %{y})" for r, x, y in order.split())
    return "; ".join([LANES, *calls])


@pytest.mark.parametrize("order", ["sab tsc rtd", "sac tbd rst"])
@pytest.mark.parametrize("name", ["maxnum", "minimum"])
def test_a_reduction_may_be_expanded_in_any_order(name, order):
    assert check(pair(reduction(name), steps(name, order), SIGNATURE)).verdict == "correct"


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [("minnum", "", "incorrect"), ("minnum", "nnan", "correct"), ("maximum", "", "correct")],
)
def test_a_new_reduction_must_be_right_in_every_order(name, flags, expected):
    assert check(pair(steps(name, "sab tsc rtd", flags), reduction(name, flags), SIGNATURE)).verdict == expected


def test_no_order_leaves_out_a_lane_unless_one_signals():
    assert check(pair(reduction("maxnum"), steps("maxnum", "sab rsc"), SIGNATURE)).verdict == "incorrect"


def test_each_lane_of_a_shuffle_is_a_use_of_its_own():
    splat = "%r = shufflevector <2 x i8> {}, <2 x i8> poison, <2 x i32> zeroinitializer"
    assert check(pair(splat.format("undef"), "ret <2 x i8> undef", "<2 x i8> ()")).verdict == "correct"
    frozen = "%f = freeze <2 x i8> undef; " + splat.format("%f")
    assert check(pair(frozen, "ret <2 x i8> <i8 0, i8 1>", "<2 x i8> ()")).verdict == "incorrect"


def test_other_orders_are_not_guessed_under_a_processors_rule():
    text = pair(steps("maximum", "sab tsc rtd"), reduction("maximum"), SIGNATURE)
    assert check(text, nan="x86").verdict == "unknown"
