"""The typed values of attributes and metadata."""

from fractions import Fraction

import pytest

from llfp.ir import parse
from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.analysis.type_aliasing import access_type, read_tag
from llfp.ir.attachments import fpmath_of, must_progress
from llfp.ir.attributes import ADDRESS, NULLNESS, WHOLLY, may_capture, ranges, stack_probe_size
from llfp.ir.nodes import node_contents, node_identity, node_operands


def first(body, rest=""):
    module = parse(f"define void @f(float %x, ptr %p) {{\n{body}\nret void\n}}\n{rest}")
    return module, next(module.functions["f"].instructions())


def declared(text):
    return parse(f"declare void @f{text}").functions["f"]


def test_attributes_of_a_pointer():
    marks = (
        declared("(ptr captures(address_is_null, ret: address) initializes((-4, 0), (8, 12)))").parameters[0].attributes
    )
    assert (may_capture(marks), may_capture(marks, by_returning=True), may_capture({})) == (NULLNESS, ADDRESS, WHOLLY)
    assert ranges(marks, "initializes") == ((-4, 0), (8, 12))


@pytest.mark.parametrize(("text", "size"), [("8192", 8192), ("0x10", None), ("010", None)])
def test_only_a_decimal_probe_size_is_a_number(text, size):
    assert stack_probe_size(declared(f'() "stack-probe-size"="{text}"')) == size


@pytest.mark.parametrize("literal", ["2.5", "0x4004000000000000", "f0x40200000", "0x1.4p1"])
def test_fpmath_in_every_spelling(literal):
    module, instruction = first(f"%a = fadd float %x, %x, !fpmath !{{float {literal}}}")
    assert fpmath_of(instruction, module) == Fraction(5, 2)


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ('!{!"llvm.loop.mustprogress"}', True),
        ('!{!"llvm.loop.unroll.followup_all", !{!"llvm.loop.mustprogress"}}', False),
    ],
)
def test_only_a_loops_own_property_makes_it_progress(node, expected):
    body = "br label %b\nb: br label %b, !llvm.loop !0\nc:"
    module, _ = first(body, f"!0 = distinct !{{!0, !1}}\n!1 = {node}")
    [function] = module.functions.values()
    [loop] = natural_loops(function).loops
    assert must_progress(module, loop, surely=True) is expected


def test_nodes_by_their_contents():
    module = parse(
        '!0 = !{i32 1, !"a, }", !{!1, <2 x i8> <i8 1, i8 2>}}\n!1 = !{i32 1}\n!2 = !{ i32  1 }\n!3 = !{i3 21}'
    )
    assert node_operands(module, "!0") == ("i32 1", '!"a, }"', "!{!1, <2 x i8> <i8 1, i8 2>}")
    assert node_contents(module, "!1") == node_contents(module, "!2") != node_contents(module, "!3")


@pytest.mark.parametrize(("root", "offsets"), [('!{!"C"}', [4, 0, 0, 0]), ('distinct !{!"C"}', [])])
def test_a_field_of_a_struct(root, offsets):
    types = '!1 = !{!"char", !0, i64 0}\n!2 = !{!"int", !1, i64 0}\n!3 = !{!"s", !1, i64 0, !2, i64 4}'
    module, load = first("%a = load i32, ptr %p, !tbaa !4", f"!0 = {root}\n{types}\n!4 = !{{!3, !2, i64 4}}")
    ancestors = tuple(node_identity(module, each) for each in ("!0", "!1", "!2"))
    assert access_type(module, load) == (ancestors if offsets else ())
    assert [offset for _, offset in read_tag(module, "!4").path] == offsets
