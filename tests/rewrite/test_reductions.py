"""Reductions to a minimum or maximum, which have no order."""

import pytest
from rewrite.cases import judge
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
    assert judge(pair(reduction(name), steps(name, order), SIGNATURE)).verdict == "correct"


@pytest.mark.parametrize(
    ("name", "flags", "expected"),
    [("minnum", "", "incorrect"), ("minnum", "nnan", "correct"), ("maximum", "", "correct")],
)
def test_a_new_reduction_must_be_right_in_every_order(name, flags, expected):
    assert judge(pair(steps(name, "sab tsc rtd", flags), reduction(name, flags), SIGNATURE)).verdict == expected


def test_no_order_leaves_out_a_lane_unless_one_signals():
    assert judge(pair(reduction("maxnum"), steps("maxnum", "sab rsc"), SIGNATURE)).verdict == "incorrect"


def test_other_orders_are_not_guessed_under_a_processors_rule():
    text = pair(steps("maximum", "sab tsc rtd"), reduction("maximum"), SIGNATURE)
    assert judge(text, nan="x86").verdict == "unknown"
