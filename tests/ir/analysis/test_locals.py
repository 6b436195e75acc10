"""Offsets of `getelementptr`, and which locals escape."""

import pytest

import llfp
from llfp.ir.analysis.aliasing import ESCAPED, PRIVATE, Locations
from llfp.ir.analysis.locals import Place, private_places, unescaped_locals
from llfp.ir.analysis.offsets import gep_offset
from llfp.ir.layout import DataLayout
from llfp.ir.model import Local
from llfp.ir.types import POINTER


def built(body):
    lines = body.replace(";", "\n")
    text = f"declare void @g(ptr)\ndefine void @f(ptr %p, i64 %n) {{\n%a = alloca [512 x i8]\n{lines}\nret void\n}}"
    return llfp.parse(text).functions["f"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("float, ptr %a, i64 3", (12, [])),
        ("float, ptr %a, i8 -1", (-4, [])),
        ("{i8, [4 x i32]}, ptr %a, i32 1, i32 1, i32 2", (32, [])),
        ("[4 x {i32, i32}], ptr %a, i64 %n, i64 %n, i32 1", (4, [32, 8])),
        ("<4 x float>, ptr %a, i64 1", (16, [])),
        ("<4 x float>, ptr %a, i64 0, i64 1", None),
        ("<vscale x 4 x float>, ptr %a, i64 1", None),
    ],
)
def test_offsets(step, expected):
    found = gep_offset(built(f"%b = getelementptr {step}").blocks[0].instructions[1], DataLayout())
    assert (found and (found[0], [stride for _, stride in found[1]])) == expected


@pytest.mark.parametrize(
    ("use", "escapes"),
    [
        ("%v = load i8, ptr %b", False),
        ("store volatile i8 0, ptr %b", False),
        ("call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %b, i64 4, i1 false)", False),
        ("call void @llvm.memset.p0.i64(ptr %b, i8 0, i64 4, i1 false)", False),
        ("call void @llvm.lifetime.start.p0(ptr %a)", False),
        ("store ptr %b, ptr %p", True),
        ("store ptr %b, ptr %a", True),
        ("call void @g(ptr %b)", True),
        ('call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false) ["tag"(ptr %b)]', True),
        ("%c = icmp eq ptr %b, %p", True),
        ("%c = ptrtoint ptr %b to i64", True),
        ("%c = getelementptr i8, ptr %b, <2 x i64> zeroinitializer", True),
        ("br label %l; l:; %c = phi ptr [%b, %0]", True),
    ],
)
def test_an_address_escapes_by_any_use_but_an_access(use, escapes):
    function = built(f"%b = getelementptr i8, ptr %a, i64 %n; {use}")
    assert unescaped_locals(function) == ({} if escapes else {"a": "a", "b": "a"})
    assert Locations(function).of(Local(POINTER, "b")).origin == (ESCAPED if escapes else PRIVATE)
    assert bool(private_places(function, DataLayout())) == (not escapes and "volatile" not in use)


@pytest.mark.parametrize(("index", "offset"), [("i8 -1", 7), ("i32 4", 12), ("i32 -9", None), ("i32 65528", None)])
def test_the_offset_of_a_place_is_signed_and_has_not_wrapped(index, offset):
    function = built(f"%b = getelementptr i8, ptr %a, i32 8; %c = getelementptr i8, ptr %b, {index}")
    assert private_places(function, DataLayout("p:16:16"))["c"] == Place("a", offset)
