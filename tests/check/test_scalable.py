"""Scalable vectors are checked at each length that the source's `vscale_range` allows."""

import pytest
from case import case, check
from support import function

from llfp.ir.transform.scalable import vscales

V = "<vscale x 2 x i32>"
VSCALE = "%r = call i32 @llvm.vscale.i32()"
THIRD = f"%r = extractelement {V} %v, i32 2"
SUM = f"%r = call i32 @llvm.vector.reduce.add({V} %v)"
TWO = f"%a = extractelement {V} %v, i32 0; %b = extractelement {V} %v, i32 1; %r = add i32 %a, %b"
STEP = f"%q = getelementptr {V}, ptr %p, i32 1; %r = load i32, ptr %q"
BY_BYTES = "%n = call i32 @llvm.vscale(); %o = mul i32 %n, BYTES; " + STEP.replace(V, "i8").replace("i32 1", "i32 %o")
HALF = "<vscale x 1 x i32>"
UPPER = f"%h = call {HALF} @llvm.vector.extract({V} %v, i64 1); %r = extractelement {HALF} %h, i32 0"
PAST = f"%h = call <2 x i32> @llvm.vector.extract({V} %v, i64 2); %r = extractelement <2 x i32> %h, i32 0"
CALLEE = f"define i32 @sum({V} %v) {{\n{SUM}\nret i32 %r\n}}\n"


def module(source, target, source_range, target_range=None):
    text = CALLEE
    for name, body, bounds in (("src", source, source_range), ("tgt", target, target_range or source_range)):
        header = f") vscale_range({bounds}) {{" if bounds else ") {"
        text += function(name, body, f"i32 ({V} noundef %v, ptr noundef %p)").replace(") {", header, 1)
    return text


@pytest.mark.parametrize(
    ("source", "target", "ranges", "verdict"),
    [
        (SUM, TWO, ["1,1"], "correct"),
        (SUM, TWO, ["1,2"], "incorrect"),
        (f"%r = call i32 @sum({V} %v)", TWO, ["1"], "correct"),
        (f"%r = call i32 @sum({V} %v)", TWO, ["4"], "incorrect"),
        (VSCALE, "ret i32 4", ["4,4"], "correct"),
        (VSCALE, "ret i32 4", ["4,8"], "incorrect"),
        (VSCALE, "ret i32 1", [""], "incorrect"),
        (VSCALE, f"{VSCALE}; %s = and i32 %r, 31; ret i32 %s", ["1,16"], "correct"),
        (VSCALE, f"{VSCALE}; %s = and i32 %r, 15; ret i32 %s", ["1,16"], "incorrect"),
        (VSCALE, f"{VSCALE}; %s = and i32 %r, 15; ret i32 %s", ["1,0"], "unknown"),
        (VSCALE, "%r = call range(i32 1, 4) i32 @llvm.vscale.i32()", ["1,4"], "incorrect"),
        (VSCALE, "%n = call i2 @llvm.vscale.i2(); %r = zext i2 %n to i32", ["1,4"], "incorrect"),
        (THIRD, "ret i32 poison", ["1,1"], "correct"),
        ("ret i32 0", f"{THIRD}; %f = and i32 %r, 0; ret i32 %f", ["2,4"], "correct"),
        ("ret i32 0", f"{THIRD}; %f = and i32 %r, 0; ret i32 %f", ["1,4"], "incorrect"),
        (TWO, TWO, ["1,4", "2,4"], "incorrect"),
        (STEP, BY_BYTES.replace("BYTES", "8"), ["1,4"], "correct"),
        (STEP, BY_BYTES.replace("BYTES", "4"), ["1,4"], "incorrect"),
        (UPPER, THIRD, ["2,2"], "correct"),
        (UPPER, THIRD, ["2,4"], "incorrect"),
        (PAST, THIRD, ["1,4"], "correct"),
        (
            f"%s = call {V} @llvm.stepvector(); %r = call i32 @llvm.vector.reduce.add({V} %s)",
            "ret i32 6",
            ["2"],
            "correct",
        ),
    ],
)
def test_the_verdict_covers_the_range(source, target, ranges, verdict):
    assert check(module(source, target, *ranges), undef_inputs=True, advice=False).verdict == verdict


def test_a_scalable_argument_is_not_a_fixed_one():
    scalable, fixed = (f"%r = call i32 %p({each} zeroinitializer)" for each in (V, "<2 x i32>"))
    used = f"{scalable}; {VSCALE}".replace("%r", "%a", 1)
    assert check(module(used, f"{scalable}; ret i32 1", "1"), undef_inputs=True).verdict == "correct"
    assert not check(module(scalable, fixed, "1"), undef_inputs=True).verdict.is_right


@pytest.mark.parametrize(
    ("bounds", "listed"),
    [("2,8", ([2, 4, 8], True)), ("64", ([64], True)), ("2,1024", ([2, 4, 8], False)), ("", ([1, 2, 4], False))],
)
def test_the_lengths_that_are_checked(bounds, listed):
    assert vscales(case(module(TWO, TWO, bounds)).functions()[0]) == listed
