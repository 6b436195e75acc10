"""`lower-fpclass`, `raise-fpclass`, `lower-fptoui` and `lower-uitofp`."""

import random

import pytest
from opt.instances import Setting, spell, suffix
from opt.masks import FORMS, wrong_masks
from opt.running import body, define, run

from llfp.analysis import segments
from llfp.ieee.formats import FORMATS, HALF
from llfp.ir.analysis.operations import CLASS_TESTS


@pytest.mark.parametrize("type_", ["half", "float", "double"])
def test_all_masks_are_proved_as_integer_operations(type_):
    assert wrong_masks(type_, "strict", range(1024)) == []


@pytest.mark.parametrize("type_", FORMATS)
@pytest.mark.parametrize("form", FORMS)
def test_a_sample_of_masks_is_proved_in_each_format_and_form(type_, form):
    masks = {*CLASS_TESTS.values(), 240, 1020, 896, *random.Random(type_ + form).sample(range(1024), 4)}
    assert wrong_masks(type_, form, sorted(masks)) == []


@pytest.mark.parametrize("type_", [*FORMATS, "<2 x float>"])
def test_the_proposed_intrinsics_are_lowered(type_):
    def shaped(scalar):
        return f"<2 x {scalar}>" if "<" in type_ else scalar

    answers = "".join(f"{shaped('i8')} {f'splat (i8 {n})' if '<' in type_ else n}, " for n in (0, 0, 1, 4, 3, 2))
    calls = {name: (shaped("i1"), f"{name}.{suffix(type_)}(") for name in (*CLASS_TESTS, "signbit")}
    calls["fpclassify"] = (shaped("i8"), f"fpclassify.{suffix(shaped('i8'))}.{suffix(type_)}({answers}")
    text = "".join(
        define(f"%r = call {result} @llvm.{start}{type_} %x) strictfp;ret {result} %r", f"{type_} %x", "strictfp", name)
        for name, (result, start) in calls.items()
    )
    result = run(text, "lower-fpclass")
    assert len(result.changed) == len(calls) and "call" not in result.text and "fcmp" not in result.text


@pytest.mark.parametrize(
    ("mask", "form", "fpclass_as", "expected"),
    [
        (3, "plain", "auto", "fcmp uno"),
        (3, "plain", "integer", "icmp ugt"),
        (3, "strict", "auto", "icmp ugt"),
        (96, "plain", "auto", "fcmp oeq"),
        (96, "flushing", "auto", "icmp eq"),
        (240, "flushing", "auto", "fcmp oeq"),
        (240, "dynamic", "auto", "fcmp olt"),
        (264, "systemz", "auto", "@llvm.s390.tdc.f32(float %x, i64 768)"),
    ],
)
def test_the_form_suits_the_function(mask, form, fpclass_as, expected):
    triple, attributes = FORMS[form]
    text = f"{triple}\n" + define(
        f"%r = call i1 @llvm.is.fpclass.f32(float %x, i32 {mask});ret i1 %r", attributes=attributes
    )
    assert expected in run(text, "lower-fpclass", fpclass_as=fpclass_as).text


def test_a_value_that_may_be_undef_is_looked_at_once():
    text = define("%x = load float, ptr %p;%r = call i1 @llvm.is.fpclass.f32(float %x, i32 265);ret i1 %r", "ptr %p")
    assert "freeze" in run(text, "lower-fpclass").text


@pytest.mark.parametrize("form", ["strict", "plain", "flushing", "systemz"])
def test_every_lowered_mask_is_raised_again(form):
    triple, attributes = FORMS[form]
    call = "%r = call i1 @llvm.is.fpclass.f32(float %x, i32 {});ret i1 %r"
    text = f"{triple}\n" + "".join(
        define(call.format(mask), "float noundef %x", attributes, f"f{mask}") for mask in range(1, 1023)
    )
    raised = run(text, "lower-fpclass,raise-fpclass", proved=False)
    found = [line.split(")")[0].strip() for line in raised.text.splitlines() if " = " in line and "triple" not in line]
    assert found == [call.format(mask).split(")")[0] for mask in range(1, 1023)]


@pytest.mark.parametrize(
    ("code", "mask"),
    [
        ("%r = fcmp une float %x, %x", 3),
        ("%a = call float @llvm.fabs.f32(float %x);%r = fcmp ogt float %a, 0x47EFFFFFE0000000", 516),
        ("%a = fneg float %x;%r = fcmp olt float 0.0, %a", 28),
        ("%n = bitcast float %x to i32;%s = shl i32 %n, 1;%r = icmp eq i32 %s, 0", 96),
        (
            "%n = bitcast float %x to i32;%s = lshr i32 %n, 23;%e = trunc i32 %s to i8;%a = icmp eq i8 %e, -1;"
            "%m = and i32 %n, 8388607;%b = icmp ne i32 %m, 0;%r = and i1 %a, %b",
            3,
        ),
        ("%r = call i1 strict.fcmp.f32(float %x, float %x | uno maytrap)", 3),
        ("%r = call i1 strict.fcmp.f32(float %x, float %x | uno strict)", None),
        ("%n = bitcast float %x to i32;%r = icmp slt i32 %n, 0", None),
        ("%r = fcmp olt float %x, 1.0", None),
        ("%r = fcmp uno float %x, %y", None),
    ],
)
def test_idioms_are_raised(code, mask):
    result = run(define(f"{code};ret i1 %r"), "raise-fpclass")
    assert f"is.fpclass.f32(float %x, i32 {mask})" in body(result)[0] if mask else not result.changed


def test_integer_steps_bound_every_value():
    generator = random.Random(5)
    compute = {
        "and": int.__and__,
        "add": int.__add__,
        "sub": int.__sub__,
        "shl": int.__lshift__,
        "lshr": int.__rshift__,
    }
    for _ in range(3000):
        opcode, (low, high) = generator.choice(list(compute)), sorted(generator.choices(range(256), k=2))
        amount = generator.randrange(8 if "sh" in opcode else 256)
        least, most = segments.after_integer_step((low, high), opcode, amount, 8)
        assert all(least <= compute[opcode](each, amount) % 256 <= most for each in range(low, high + 1))
    assert sum(high + 1 - low for low, high in segments.bounds(HALF)) == 1 << 16


# Half has every case of width against precision and range. The solver needs seconds for each of the wider formats.
CONVERSIONS = [("half", f"i{width}") for width in (1, 12, 13, 16, 32)] + [
    ("<2 x half>", "<2 x i16>"),
    ("bfloat", "i64"),
]
CONVERSIONS += [("float", "i32"), ("double", "i64"), ("x86_fp80", "i64"), ("fp128", "i32")]


@pytest.mark.parametrize(("float_type", "integer_type"), CONVERSIONS)
@pytest.mark.parametrize("name", ["fptoui", "uitofp"])
def test_unsigned_conversions_keep_their_values_and_flags(name, float_type, integer_type):
    given, result = (float_type, integer_type) if name == "fptoui" else (integer_type, float_type)
    settings = [Setting(), Setting("dynamic", "strict")]
    settings += [
        Setting("upward", "maytrap", "", "dynamic"),
        Setting("dynamic", "strict", "", "preserve-sign,ieee"),
    ] * (float_type == "half")
    text = "".join(
        define(
            f"%r = {spell(name, result, [f'{given} %x'], each)};ret {result} %r",
            f"{given} %x",
            each.attributes,
            f"f{n}",
        )
        for n, each in enumerate(settings)
    )
    lowered = run(text, f"lower-{name}")
    assert len(lowered.changed) == len(settings) and name not in lowered.text
