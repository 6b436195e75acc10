"""Lost precision, and bounds on it. The expected errors come from the processor, through `struct`."""

import re
import struct

import pytest
from case import check
from reals.prefix import module
from support import pair


def rounded(value, code="f"):
    return struct.unpack(code, struct.pack(code, value))[0]


def place(value, code):
    return int.from_bytes(struct.pack(code, value), "little")


def test_the_worst_error_is_one_that_its_input_gives():
    [note] = check(module("- + x y y", "x", "reassoc")).notes
    error, x, y = re.search(r"is ([\d,.]+) ULPs, at %x = (\S+), %y = (\S+)", note).groups()
    x, y = rounded(float(x)), rounded(float(y))
    assert float(error.replace(",", "")) == abs(place(rounded(rounded(x + y) - y), "f") - place(x, "f")) > 1


def newton(steps):
    lines = ["%b = bitcast half %x to i16", "%g = sub i16 30620, %b", "%e0 = bitcast i16 %g to half"]
    for i in range(steps):
        lines += [
            f"%p{i} = fmul half %x, %e{i}",
            f"%q{i} = fsub half 2.0, %p{i}",
            f"%e{i + 1} = fmul half %e{i}, %q{i}",
        ]
    return "; ".join([*lines, f"ret half %e{steps}"])


def worst_of_newton(steps):
    worst = 0
    for bits in range(0x400, 0x7401):  # the normal numbers with a normal reciprocal
        x, estimate = (struct.unpack("e", each.to_bytes(2, "little"))[0] for each in (bits, 30620 - bits))
        for _ in range(steps):
            estimate = rounded(estimate * rounded(2 - rounded(x * estimate, "e"), "e"), "e")
        worst = max(worst, abs(place(estimate, "e") - place(1 / x, "e")))
    return worst


def reciprocal(steps, flag="arcp", metadata=""):
    return pair(f"%r = fdiv {flag} half 1.0, %x{metadata}", newton(steps), "half (half %x)") + "!0 = !{float 2.5}"


@pytest.mark.parametrize("steps", [1, 2])
def test_the_bound_on_an_estimate_is_sharp(steps):
    worst = worst_of_newton(steps)
    assert check(reciprocal(steps), max_ulp=worst).verdict == "allowed"
    refuted = check(reciprocal(steps), max_ulp=worst - 1)
    assert refuted.verdict == "incorrect"
    assert "that --max-ulp allows" in refuted.reason


def test_an_estimate_needs_a_flag_and_a_bound():
    assert "give --max-ulp" in check(reciprocal(2)).reason
    assert check(reciprocal(2)).verdict == "unknown"
    assert check(reciprocal(2, "reassoc"), max_ulp=100).verdict == "incorrect"
    assert check(reciprocal(2, "afn"), max_ulp=100).verdict == "allowed"
    assert check(reciprocal(2, "afn"), max_ulp=100, afn="algebraic").verdict == "incorrect"


def test_an_estimate_may_feed_plain_arithmetic():
    text = module("*{} 0.5 / x 3", "*{} 0.5 *{} x 0.3335", "arcp", "half")
    assert [check(text, max_ulp=limit).verdict for limit in (None, 4, 0)] == ["unknown", "allowed", "incorrect"]


@pytest.mark.parametrize(("limit", "verdict"), [(1, "allowed"), (0, "incorrect")])
def test_max_ulp_bounds_an_algebraic_rewrite_too(limit, verdict):
    assert check(module("/ x 3", "* x 0.3333333", "arcp", "half"), max_ulp=limit).verdict == verdict


@pytest.mark.parametrize(("bound", "verdict"), [("2.5", "allowed"), ("0.5", "incorrect")])
def test_fpmath_is_a_licence_and_a_bound(bound, verdict):
    text = pair("%r = fdiv half %x, 3.0, !fpmath !0", "%r = fmul half %x, 0xH3555", "half (half %x)")
    result = check(f"{text}!0 = !{{float {bound}}}")
    assert result.verdict == verdict
    assert f"{bound} ULPs that the `!fpmath`" in result.reason


def test_fpmath_alone_keeps_the_special_values():
    assert check(reciprocal(2, "", ", !fpmath !0")).verdict == "incorrect"
