"""Comparisons that are rewritten as a whole, and values that come of undef."""

import pytest
from case import check
from support import pair


def verdict(source, target, signature):
    return check(pair(source, target, signature), undef_inputs=True).verdict


@pytest.mark.parametrize(
    ("flags", "bound", "expected"), [("fast", 2, "unknown"), ("fast", 4, "incorrect"), ("", 2, "incorrect")]
)
def test_a_term_moved_across_a_comparison(flags, bound, expected):
    source = f"%a = fadd fast double %x, 1.0; %r = fcmp {flags} olt double %a, 3.0"
    assert verdict(source, f"%r = fcmp {flags} olt double %x, {bound}.0", "i1 (double %x)") == expected


def test_the_source_may_take_up_a_value_of_the_target_that_comes_of_undef():
    body = (
        "%zero = fsub reassoc nsz float %x, %x; %a = call float @llvm.fabs(float {}); "
        "%b = fmul reassoc nsz float %a, %zero; %c = fmul reassoc nsz float %b, 4.0; %r = fdiv reassoc nsz float %c, %b"
    )
    assert verdict(body.format("%x"), body.format("undef"), "float (float %x)") != "incorrect"
