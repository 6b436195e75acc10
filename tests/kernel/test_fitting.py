"""Callees in a compilation: fitted to their calls, inlined at some of them, and proved once for all their callers."""

import re
from dataclasses import replace

import pytest

import llfp
from llfp.check.decide import decide
from llfp.check.flattening import Callees
from llfp.check.judgement import judge
from llfp.check.loops import by_simulation
from llfp.kernel import proof as rules
from llfp.kernel.flattening.inlining import flat_pair
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder
from llfp.tactics.call_sites import inlined_calls

OPTIONS = llfp.Options(compiled=True, advice=False)
SHOWN = "call void @show(i32 %n, i32 %k, float %x); store float %x, ptr %p"
SOURCE = f"""
define internal i32 @g(i32 noundef %n, i32 noundef %k, i32 %idle, float noundef %x, ptr noundef %p) {{
  {SHOWN}; ret i32 0; }}
define i32 @f(i32 noundef %n, float noundef %x, ptr noundef %p) {{
  entry:; store float 0.0, ptr %p; %big = icmp sgt i32 %n, 2; br i1 %big, label %a, label %b
  a:; %r = call i32 @g(i32 %n, i32 7, i32 %n, float %x, ptr %p); br label %b
  b:; %s = phi i32 [ %r, %a ], [ 1, %entry ]; ret i32 %s; }}
"""
TARGET = f"""
define internal void @g(i32 noundef range(i32 3, -2147483648) %n, float noundef %x, ptr noundef nonnull %p) {{
  {SHOWN.replace("%k", "7")}; ret void; }}
define i32 @f(i32 noundef %n, float noundef %x, ptr noundef %p) {{
  entry:; store float 0.0, ptr %p; %big = icmp sgt i32 %n, 2; br i1 %big, label %a, label %b
  a:; call void @g(i32 %n, float %x, ptr %p); br label %b
  b:; %s = phi i32 [ 0, %a ], [ 1, %entry ]; ret i32 %s; }}
"""


def pair(source, target):
    texts = (each.replace(";", "\n") + "declare void @show(i32, i32, float)" for each in (source, target))
    return [llfp.parse(each).functions["f"] for each in texts]


def both(text):
    """The source and the target of a text with `«source|target»` in it."""
    return (re.sub(r"«(.*?)\|(.*?)»", each, text) for each in (r"\1", r"\2"))


def calls(function):
    return [each.callee_name for each in function.instructions() if each.call and each.callee_name != "llvm.assume"]


def test_a_callee_is_fitted_and_then_shared():
    ours, theirs = flat_pair(*pair(SOURCE, TARGET), inlined_calls)
    assert calls(ours)[-1:] == calls(theirs) == ["g'fitted"]
    assert [each.name for each in ours.module.functions["g'fitted"].parameters] == ["n", "x", "p"]
    assert decide(*pair(SOURCE, TARGET), OPTIONS).verdict.is_right


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("range(i32 3,", "range(i32 4,"),
        ("-2147483648)", "100)"),
        ("3, -2147483648)", "4, 3)"),
        ("store float 0.0, ptr %p;", ""),
        ("i32 7", "i32 8"),
        ("[ 0, %a ]", "[ 2, %a ]"),
        ("ret i32 0", "ret i32 %k"),
        ("ret i32 0", "call void @show(i32 %idle, i32 0, float 0.0); ret i32 0"),
    ],
)
def test_a_callee_that_does_not_fit_its_calls_is_not_accepted(old, new):
    source = SOURCE if old == "i32 7" else SOURCE.replace(old, new)
    assert not decide(*pair(source, TARGET.replace(old, new)), OPTIONS).verdict.is_right


def test_a_constant_that_differs_between_calls_is_not_put_into_the_callee():
    source = SOURCE.replace("a:;", "a:; call i32 @g(i32 %n, i32 8, i32 %n, float %x, ptr %p);")
    target = TARGET.replace("a:;", "a:; call void @g(i32 %n, float %x, ptr %p);")
    assert not decide(*pair(source, target), OPTIONS).verdict.is_right


@pytest.mark.parametrize(("declared", "at_call"), [("memory(argmem: read)", ""), ("", "memory(argmem: read)")])
def test_a_pointer_is_not_put_into_a_callee_that_reads_only_through_arguments(declared, at_call):
    text = "@v = global float 0.0; define internal float @g({}) {} {{ {}; }}; define float @f() {{ {}; ret float %r; }}"
    load = "%r = load float, ptr %p; ret float %r"
    source = text.format("ptr %p", declared, load, f"%r = call float @g(ptr @v) {at_call}")
    target = text.format("", "", "ret float 7.0", "%r = call float @g()")
    assert not decide(*pair(source, target), OPTIONS).verdict.is_right


def partly_inlined(constant):
    callee = "define void @g(i32 noundef %k, float noundef %x) { call void @show(i32 0, i32 %k, float %x); ret void; }"
    caller = "; define void @f(float noundef %x) { FIRST; call void @g(i32 2, float %x); ret void; }"
    firsts = "call void @g(i32 1, float %x)", f"call void @show(i32 0, i32 {constant}, float %x)"
    return pair(*(callee + caller.replace("FIRST", each) for each in firsts))


def test_calls_are_inlined_where_the_target_has_done_so():
    assert calls(flat_pair(*partly_inlined(1), inlined_calls)[0]) == ["show", "g"]
    assert [decide(*partly_inlined(each), OPTIONS).verdict.is_right for each in (1, 2)] == [True, False]


@pytest.mark.parametrize(
    ("use", "align", "is_gone"),
    [
        ("", 4, True),
        ("", 16, False),
        ("store float 0.0, ptr %at", 4, False),
        ("%v = load volatile float, ptr %at", 4, False),
        (
            "%same = icmp eq ptr %t, @table; %e = zext i1 %same to i32; call void @show(i32 %e, i32 0, float 0.0)",
            4,
            False,
        ),
    ],
)
def test_a_copy_of_a_table_that_is_only_read_is_the_table(use, align, is_gone):
    text = f"""@table = private constant [2 x float] [float 1.0, float 2.0], align 4
        define float @f(i64 %i) {{; %t = alloca [2 x float], align {align}
        call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr @table, i64 8, i1 false)
        %at = getelementptr float, ptr %t, i64 %i; {use}; %r = load float, ptr %at; ret float %r; }}"""
    assert bool(flat_pair(*pair(text, text), inlined_calls)) == is_gone


CYCLE = """
define void @f(i32 noundef %n, float noundef %x) {
  entry:; %more = icmp sgt i32 %n, 0; br i1 %more, label %on, label %end
  on:; call «i32|void» @g(i32 %n, float %x); br label %end
  end:; ret void; }
define internal «i32|void» @g(i32 noundef «|range(i32 1, -2147483648)» %n, float noundef %x) {
  %y = «fadd float %x, %x|fmul float %x, 2.0»; call void @show(i32 %n, i32 0, float %y)
  %m = add nsw i32 %n, -1; call void @f(i32 %m, float %y); ret «i32 0|void»; }
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("2.0", "3.0"),
        ("range(i32 1,", "range(i32 2,"),
        ("%x) {\n  entry", "%x) norecurse {\n  entry"),
        ("@f(i32 noundef %n", "@f(i32 noundef range(i32 0, 9) %n"),
    ],
)
def test_functions_that_call_each_other_are_proved_together(old, new):
    source, target = both(CYCLE)
    result = decide(*pair(source, target.replace(old, new)), replace(OPTIONS, timeout=10 if not old else 1))
    assert result.verdict.is_right == (not old)


def test_a_cycle_may_pass_an_argument_that_is_undef():
    assert decide(*pair(*both(CYCLE.replace("float noundef", "float"))), OPTIONS).verdict == "allowed"


def test_a_cycle_does_not_prove_that_it_ends():
    text = "define void @f() MARK { call void @g(); ret void; }; define void @g() MARK { call void @f(); ret void; }"
    assert not decide(*pair(text.replace("MARK", ""), text.replace("MARK", "willreturn")), OPTIONS).verdict.is_right


@pytest.mark.parametrize(("element", "length", "stores"), [("float", 8, 2), ("float", 4, 0), ("i24", 8, 0)])
def test_a_fill_of_a_whole_array_becomes_stores(element, length, stores):
    source = f"""define {element} @f(i64 %i) {{; %t = alloca [2 x {element}], align 4
        call void @llvm.memset.p0.i64(ptr %t, i8 0, i64 {length}, i1 false)
        %at = getelementptr {element}, ptr %t, i64 %i; %r = load {element}, ptr %at; ret {element} %r; }}"""
    sides = pair(source, f"define {element} @f(i64 %i) {{ ret {element} zeroinitializer; }}")
    flat, _ = flat_pair(*sides, inlined_calls) or sides
    assert [each.opcode for each in flat.instructions()].count("store") == stores


@pytest.mark.parametrize("factor", ["2.0", "3.0"])
def test_a_callee_is_tried_once_for_all_its_callers(monkeypatch, factor):
    text = """define float @g(float noundef %x) { %r = BODY; ret float %r; }
        define float @f(float noundef %x) { %r = call float @g(float %x); ret float %r; }"""
    sides = pair(*(text.replace("BODY", each) for each in ("fadd float %x, %x", f"fmul float %x, {factor}")))
    tried, identity, known = [], rules.identity, Callees()
    monkeypatch.setattr(rules, "identity", lambda goal: tried.append(goal.source.name) or identity(goal))
    assert [decide(*sides, OPTIONS, known).verdict.is_right for _ in range(2)] == [factor == "2.0"] * 2
    assert tried == ["f", "g", "f"]


RECURRENCE = """
define float @f(i32 noundef %n, float noundef %y) {
  entry:; br label %loop
  loop:; %i = phi i32 [ 0, %entry ], [ %j, %loop ]; %d.0 = phi float [ 1.0, %entry ], [ %next, %loop ]
  «%dd.0 = phi float [ 2.0, %entry ], [ %d.0, %loop ]|%dd.0.neg = phi float [ -2.0, %entry ], [ %neg, %loop ]»
  %m = fmul FLAGS float %y, %d.0; %next = «fsub FLAGS float %m, %dd.0|fadd FLAGS float %m, %dd.0.neg»
  «|%neg = fneg fast float %d.0»; %j = add i32 %i, 1; %more = icmp ult i32 %j, %n; br i1 %more, label %loop, label %end
  end:; ret float %next; }
"""


@pytest.mark.parametrize(
    ("flags", "start", "is_right"), [("fast", "-2.0", True), ("fast", "2.0", False), ("nnan ninf", "-2.0", False)]
)
def test_a_variable_that_is_subtracted_may_be_carried_negated(flags, start, is_right):
    text = RECURRENCE.replace("FLAGS", flags).replace("-2.0", start)
    sides = flat_pair(*(written := pair(*both(text))), inlined_calls) or written
    found = by_simulation(Goal(*sides, OPTIONS), Ladder.within(20), judge)
    assert isinstance(found, rules.Proof) == is_right


FILLING = """
define void @f(i32 noundef %n, ptr noundef «|initializes((0, 4))» %p) {
  entry:; %more = icmp sgt i32 %n, 0; br i1 %more, label %on, label %end
  on:; BEFORE; call void @g(i32 %n, ptr %p); ret void
  end:; LAST; ret void; }
define void @g(i32 noundef %n, ptr noundef «|initializes((0, 4))» %p) {
  %m = add nsw i32 %n, -1; call void @f(i32 %m, ptr %p); ret void; }
"""


@pytest.mark.parametrize(
    ("before", "last", "is_right"),
    [
        ("", "store float 0.0, ptr %p", True),
        ("", "", False),
        ("", "store volatile float 0.0, ptr %p", False),
        ("%x = load float, ptr %p; call void @show(i32 0, i32 0, float %x)", "store float 0.0, ptr %p", False),
    ],
)
def test_a_cycle_initializes_only_what_its_last_call_writes_first(before, last, is_right):
    texts = both(FILLING.replace("BEFORE", before).replace("LAST", last))
    assert decide(*pair(*texts), replace(OPTIONS, timeout=10 if is_right else 1)).verdict.is_right == is_right
