"""The function attributes that act as a flag on every operation."""

import pytest
from case import check
from support import function, run_cli

NANS, INFS, ZEROS = (f'"no-{what}-fp-math"="true"' for what in ("nans", "infs", "signed-zeros"))
SIGNATURE = "float (float noundef %x, float noundef %y, i1 noundef %c) "
THROUGH_MEMORY = (
    "e:; %p = alloca float; store float %x, ptr %p; br i1 %c, label %a, label %b; "
    "a:; store float 0.0, ptr %p; br label %b; b:; %r = load float, ptr %p"
)
THROUGH_PHI = "e:; br i1 %c, label %a, label %b; a:; br label %b; b:; %r = phi {} float [0.0, %a], [%x, %e]"


def verdict(source, target, ours, theirs=None, rest=""):
    theirs = ours if theirs is None else theirs
    return check(function("src", source, SIGNATURE + ours) + function("tgt", target, SIGNATURE + theirs) + rest).verdict


@pytest.mark.parametrize(
    ("attribute", "source", "target"),
    [
        (NANS, "%r = fadd float %x, %y", "%r = fadd nnan float %x, %y"),
        (NANS, "%r = fsub float %x, %x", "ret float 0.0"),
        (NANS, "%r = select i1 %c, float %x, float %y", "%r = select nnan i1 %c, float %x, float %y"),
        (NANS, "%k = fcmp uno float %x, %x; %r = select i1 %k, float %y, float 1.0", "ret float 1.0"),
        (INFS, "%r = fmul float %x, %y", "%r = fmul ninf float %x, %y"),
        (ZEROS, "%r = fadd float %x, 0.0", "ret float %x"),
        (ZEROS, THROUGH_MEMORY, THROUGH_PHI.format("nsz")),
    ],
)
def test_an_attribute_justifies_what_its_flag_does(attribute, source, target):
    assert verdict(source, target, attribute) == "correct"
    assert verdict(source, target, attribute.replace("true", "false")) == "incorrect"


def test_what_only_moves_bits_may_be_added():
    everything = f"{NANS} {INFS} {ZEROS}"
    assert verdict(THROUGH_MEMORY, THROUGH_PHI.format(""), everything) == "correct"
    mask = "%i = bitcast float %x to i32; %n = xor i32 %i, -2147483648; %r = bitcast i32 %n to float"
    assert verdict(mask, "%r = fneg float %x", everything) == "correct"
    assert verdict("ret float %x", "%r = fmul float %x, 1.0", everything) == "incorrect"


@pytest.mark.parametrize("attribute", [NANS, INFS, ZEROS])
def test_a_target_may_lose_an_attribute_and_not_gain_it(attribute):
    body = "%r = fadd float %x, %y"
    assert verdict(body, body, attribute, "") == "correct"
    assert verdict(body, body, "", attribute) == "incorrect"


@pytest.mark.parametrize(
    ("callee", "caller", "expected"), [(NANS, NANS, "correct"), ("", "", "correct"), ("", NANS, "incorrect")]
)
def test_inlining_keeps_an_attribute_only_if_the_callee_has_it(callee, caller, expected):
    test = "%k = fcmp uno float %x, %x"
    helper = function("is_nan", f"{test}; ret i1 %k", "i1 (float %x) " + callee)
    rest = "; %r = select i1 %k, float 1.0, float 2.0"
    assert verdict("%k = call i1 @is_nan(float %x)" + rest, test + rest, NANS, caller, helper) == expected


def test_a_run_heeds_them():
    text = function("f", "%r = fadd float %x, 1.0", f"float (float %x) {NANS}")
    assert "poison" in run_cli("run", "-", "nan", input=text).stdout
