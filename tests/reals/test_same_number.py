"""What is equal over the reals at first sight: other formats, guards, and poison that a rewrite brings."""

import pytest
from case import check
from support import pair

SIGNATURE = (
    "float (double noundef %x, float noundef %a, float noundef %b, float noundef %c, half noundef %h, "
    "i32 noundef %n, ptr noundef %p)"
)
WIDENED = "; ".join(f"%{name.upper()} = fpext float %{name} to double" for name in "abc")


def verdict(source, target):
    return check(pair(source, target, SIGNATURE)).verdict


def added(operands, flags="reassoc", type_="float", name="r"):
    x, y, z = operands
    return f"%s = fadd {flags} {type_} %{x}, %{y}; %{name} = fadd {flags} {type_} %s, %{z}"


@pytest.mark.parametrize("narrow", ["half", "bfloat"])
def test_an_operand_may_not_pass_through_a_narrower_format(narrow):
    through = f"%t = fptrunc float %a to {narrow}; %e = fpext {narrow} %t to float; "
    assert verdict(added("abc"), through + added("bce")) == "incorrect"
    assert verdict(through + added("ebc"), through + added("bce")) == "allowed"


def test_an_integer_may_not_be_converted_more_coarsely():
    source, coarse = "%e = sitofp i32 %n to float; ", "%t = sitofp i32 %n to half; %e = fpext half %t to float; "
    assert verdict(source + added("aec"), coarse + added("ace")) == "incorrect"
    assert verdict(source + added("aec"), source + added("ace")) == "allowed"


def test_only_the_last_operation_may_round_to_the_results_format():
    def wide(operands):
        return f"{WIDENED}; {added(operands, type_='double', name='t')}; %r = fptrunc double %t to float"

    assert verdict(wide("ABC"), added("bca")) == "incorrect"
    assert verdict(wide("ABC"), wide("BCA")) == "allowed"


@pytest.mark.parametrize(("factor", "expected"), [("15.0", "allowed"), ("15.0078125", "unknown")])
def test_a_narrow_operation_widens_no_other_constants_tolerance(factor, expected):
    start = "%g = fmul reassoc half %h, 0xH4233; %k = fmul reassoc half %g, 2.0; "
    source = start + "%e = fpext half %k to float; %t = fmul reassoc float %a, 3.0; %u = fmul reassoc float %t, 5.0; "
    target = f"%k = fmul reassoc half %h, 0xH4633; %e = fpext half %k to float; %u = fmul reassoc float %a, {factor}; "
    assert verdict(source + added("euc"), target + added("cue")) == expected


@pytest.mark.parametrize(
    ("tested", "expected"),
    [
        ("fneg float %a", "allowed"),
        ("call float @llvm.sqrt.f32(float %a)", "incorrect"),
        ("fneg float %c", "incorrect"),
    ],
)
def test_a_guard_is_idle_only_on_what_the_source_needs_to_be_real(tested, expected):
    exp = "call reassoc float @llvm.exp.f32(float %{})"
    source = f"%u = {exp.format('a')}; %v = {exp.format('b')}; %r = fmul reassoc float %u, %v"
    target = f"%s = fadd reassoc float %a, %b; %e = {exp.format('s')}; %q = {tested}; %k = fcmp uno float %q, 0.0"
    assert verdict(source, target + "; %r = select i1 %k, float 7.0, float %e") == expected


@pytest.mark.parametrize(("stored", "expected"), [("%v", "allowed"), ("0", "incorrect")])
def test_the_targets_overflow_excuses_no_other_difference(stored, expected):
    branch = "; %z = fcmp ogt float %r, 0.0; br i1 %z, label %l, label %m; l:; br label %m; m:"
    store = "; %k = fcmp ogt float %c, 0x47D0000000000000; %v = zext i1 %k to i32; store i32 {}, ptr %p"
    scaled = "%u = fmul fast float %c, 4.0; %w = fmul fast float %u, 0.25; "
    source = added("abc", "fast") + branch + store.format("%v")
    assert verdict(source, scaled + added("bwa", "fast") + store.format(stored)) == expected
