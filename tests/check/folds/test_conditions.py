"""Conditions on arguments: their meaning against exact arithmetic, their errors, and the folds that they prove."""

import subprocess
from fractions import Fraction
from random import Random

import pytest
from case import check
from ieee.samples import some_float
from support import function, needs_llvm, tool

import llfp
from llfp.check.decide import decide
from llfp.check.folds.assumptions import assuming
from llfp.check.folds.language import describe_classes, read_condition
from llfp.check.folds.lowering import _classes
from llfp.engines.exact import evaluate_columns
from llfp.ieee.formats import ALL, BFLOAT, FINITE, HALF, X87
from llfp.ieee.rounding import NEAREST, round_ratio
from llfp.kernel.sides import Goal, Sides
from llfp.terms.bits import any_
from llfp.terms.term import walk

PLAIN = llfp.Options(advice=False, timeout=60)


def stated(condition, source, target, signature):
    text = function("src", source, signature).replace(" {", f' "llfp-assume"="{condition}" {{', 1)
    return text + function("tgt", target, signature)


def decided(text):
    module = llfp.parse(text)
    return decide(module.functions["src"], module.functions["tgt"], PLAIN)


def real(f, bits):
    negative, m, e = f.unpack(bits)
    return (-m if negative else m) * Fraction(2) ** e


def fits(f, value):
    bits = round_ratio(f, NEAREST, False, *abs(value).as_integer_ratio())
    return bool(f.classify(bits) & FINITE) and real(f, bits) == abs(value)


MEANINGS = {
    "%a + %b is exact": lambda f, a, b: fits(f, a + b),
    "%a - %b is exact": lambda f, a, b: fits(f, a - b),
    "%a * %b is exact": lambda f, a, b: fits(f, a * b),
    "%a / %b is exact": lambda f, a, b: b != 0 and fits(f, a / b),
    "1 / %a is exact": lambda f, a, b: a != 0 and fits(f, 1 / a),
    "%a is a power of two": lambda f, a, b: abs(a.numerator * a.denominator).bit_count() == 1,
    "%a is an integer and not zero": lambda f, a, b: a.denominator == 1 and a != 0,
    "%a is lossless in i2 and not zero": lambda f, a, b: a in (-2, -1, 1),
    "%a is not zero and lossless in u64": lambda f, a, b: a.denominator == 1 and 0 < a < 2**64,
    "%a is lossless in bfloat": lambda f, a, b: fits(BFLOAT, a),
    "not (abs(%a) < 2^3) or -%b >= 0.5": lambda f, a, b: abs(a) >= 8 or -b >= 0.5,
}


@pytest.mark.parametrize("f", [HALF, X87], ids=str)
@pytest.mark.parametrize("condition", MEANINGS)
def test_a_condition_means_what_it_says(f, condition):
    random, plain = Random(condition), llfp.parse(function("f", "ret void", f"void ({f} %a, {f} %b)")).functions["f"]
    short = [round_ratio(f, NEAREST, n < 0, abs(n), 2) for n in range(-9, 10)]
    pool = [each for each in (some_float(random, f) for _ in range(60)) if f.classify(each) & FINITE] + short
    rows = [random.choices(pool, k=2) for _ in range(120)]
    assumed = assuming(plain, condition).function
    sides = Sides(Goal(assumed, assumed, llfp.Options(poison_inputs=False)))
    excluded = any_(each.condition for each in sides.source.undefined)

    def column(term):
        if not term.data.name.startswith("argument"):
            return [0] * len(rows)
        return [f.encoded(row["argument 1" in term.data.name], term.sort) for row in rows]

    found = [not each for each in evaluate_columns(walk([excluded]), len(rows), column)[excluded]]
    assert found == [MEANINGS[condition](f, real(f, a), real(f, b)) for a, b in rows]
    assert any(found)


def test_each_set_of_classes_reads_back():
    for mask in range(1, ALL):
        assert _classes(read_condition(f"%x is {describe_classes(mask)}"))[1] == mask


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("", "expected an argument or a number, not the end"),
        ("%x is round", "expected a property"),
        ("(%x is normal", "expected `)`"),
        ("%y is normal", "there is no argument `%y`"),
        ("%x is exact", "only a sum"),
        ("%x < 1e99", "1e99 is out of the range of float"),
        ("%x < %n", "different types"),
        ("%n < 200", "200 is not a signed i8"),
        ("%n + 1 > 0", "a float is needed"),
        ("%p is zero", "a float is needed"),
        ("1 < 2", "must stand beside"),
        ("(" * 50 + "%x", "levels of brackets"),
    ],
)
def test_a_bad_condition_names_its_line(condition, message):
    with pytest.raises(llfp.InputError) as raised:
        decided("\n" + stated(condition, "ret float %x", "ret float %x", "float (float %x, i8 %n, ptr %p)"))
    assert message in raised.value.message
    assert raised.value.span.line == 2


THREE, NARROW = "double (double %x, double %c, double %d)", "float (float %x, double %c)"
RECIPROCAL = "%r = fdiv double %x, %c", "%q = fdiv double 1.0, %c; %r = fmul double %x, %q", THREE
REGROUPED = "%a = fmul double %x, %c; %r = fmul double %a, %d", "%k = fmul double %c, %d; %r = fmul double %x, %k"
FUSED = (
    "%r = call double @llvm.fma.f64(double %c, double %d, double %x)",
    "%p = fmul double %c, %d; %r = fadd double %p, %x",
)
NARROWED = (
    "%w = fpext float %x to double; %a = fdiv double %w, %c; %r = fptrunc double %a to float",
    "%t = fptrunc double %c to float; %r = fdiv float %x, %t",
)
WHOLE = (
    "%w = sitofp i16 %n to double; %r = fadd double %w, %c",
    "%t = fptosi double %c to i32; %e = sext i16 %n to i32; %s = add i32 %e, %t; %r = sitofp i32 %s to double",
)


@pytest.mark.parametrize(
    ("enough", "too_weak", "fold"),
    [
        ("1 / %c is exact", "%c is a power of two", RECIPROCAL),
        ("%c is a power of two and %c >= 1 and %d >= 1 and %c * %d is finite", "%c * %d is exact", (*REGROUPED, THREE)),
        ("%c * %d is exact", "%c * %d is normal", (*FUSED, THREE)),
        ("%c is lossless in float", "float(%c) is normal", (*NARROWED, NARROW)),
        ("%c is lossless in i16", "%c is an integer", (*WHOLE, "double (i16 %n, double %c)")),
    ],
)
def test_a_fold_is_proved_by_theorem_and_its_twin_refuted(enough, too_weak, fold):
    proved, refuted = (decided(stated(each, *fold)) for each in (enough, too_weak))
    assert (proved.verdict, proved.vacuous, refuted.verdict) == ("correct", False, "incorrect")
    assert not any("pre." in step.instruction for step in refuted.counterexample.source.steps)


def test_a_condition_that_nothing_meets_is_vacuous():
    assert decided(stated("%x is NaN and finite", "ret float 1.0", "ret float 2.0", "float (float %x)")).vacuous


def test_a_target_may_not_assume_more_than_its_source():
    text = function("src", "ret float %x") + function("tgt", "ret float %x").replace(" {", ' "llfp-assume"="%x > 0" {')
    assert decided(text).verdict == "incorrect"


def test_strict_code_takes_only_conditions_that_do_not_compute():
    def verdict(condition):
        text = stated(
            condition, "ret float %x", "%r = call float @llvm.fabs.f32(float %x) strictfp", "float (float %x)"
        )
        return decided(text.replace(" {", " strictfp {")).verdict

    assert (verdict("%x is positive"), verdict("%x > 0")) == ("correct", "unsupported")


def test_abs_does_not_take_the_flags_of_its_function():
    source = "%r = call i1 @llvm.is.fpclass.f32(float %x, i32 64)"
    text = stated("abs(%x) is sign-positive", source, "ret i1 false", "i1 (float %x)")
    assert decided(text.replace(" {", ' "no-signed-zeros-fp-math"="true" {')).verdict == "unsupported"


@pytest.mark.parametrize(
    ("condition", "verdict"),
    [
        ("%v is positive and %s is zero or %v is negative", "incorrect"),
        ("%v is positive and constant or negative", "incorrect"),
        ("%s is zero and not (%v is positive and %s is zero)", "correct"),
        ("%v is positive and %w is zero", "correct"),
    ],
)
def test_a_scalar_goes_with_each_lane(condition, verdict):
    lane = "%c = fcmp ogt <2 x float> %v, zeroinitializer; %r = extractelement <2 x i1> %c, i32 "
    signature = "i1 (<2 x float> %v, float %s, <3 x float> %w)"
    assert decided(stated(condition, lane + "0", lane + "1", signature)).verdict == verdict


def test_vectors_of_different_lengths_have_no_lanes_in_common():
    with pytest.raises(llfp.InputError, match="different lengths"):
        decided(stated("%v is zero or %w is zero", "ret void", "ret void", "void (<2 x float> %v, <3 x float> %w)"))


def test_a_recursive_call_need_not_meet_the_condition():
    text = """define i32 @f(i32 noundef %n, ptr noundef %p) «"llfp-assume"="%n is positive"|» {
    e:; %z = icmp sgt i32 %n, 0; br i1 %z, label %l, label %b
    l:; %i = phi i32 [0, %e], [%j, %l]; store i32 %i, ptr %p; %j = add nsw i32 %i, 1
    %c = icmp slt i32 %j, %n; br i1 %c, label %l, label %a
    a:; %r = call i32 @f(i32 0, ptr %p); ret i32 %r
    b:; ret i32 «1|2»; }"""
    assert not check(text, compiled=True, advice=False, timeout=1).verdict.is_right


@needs_llvm
def test_opt_takes_the_attribute_and_its_instructions():
    text = stated(" and ".join(MEANINGS), "ret void", "ret void", "void (<2 x half> %a, <2 x half> %b)")
    lines = assuming(llfp.parse(text).functions["src"], " and ".join(MEANINGS)).lines
    pasted = text.replace("  ret void", "\n".join([*lines, "ret void"]), 1)
    done = subprocess.run([tool("opt"), "-S", "-passes=verify"], input=pasted, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "llfp-assume" in done.stdout
