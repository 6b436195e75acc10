import re
import subprocess

import pytest
from support import function, needs_llvm, pair, tool

import llfp
from llfp.display import Shown
from llfp.reduction import simplest
from llfp.reduction.replay import replay


def instructions(reduction):
    """Each side's instructions, without the names of values."""
    bodies = re.findall(r"define [^\n]*@(?:src|tgt)\(.*?\n(.*?)\n}", reduction.text, re.DOTALL)
    lines = (re.findall(r"^  (?:%\S+ = )?(.*)", body, re.MULTILINE) for body in bodies)
    return [[re.sub(r"%[\w.]+", "%", line) for line in each] for each in lines]


ADD_ZERO = [["fadd float %, 0.000000e+00", "ret float %"], ["ret float %"]]


def test_context_and_a_right_rewrite_are_cut_away():
    source = "%m = fmul nnan float %x, %y; %a = fdiv float %m, 2.0; %b = fadd float %a, 0.0; %r = fmul float %b, %z"
    target = "%m = fmul nnan float %x, %y; %a = fmul float %m, 0.5; %r = fmul float %a, %z"
    reduction = llfp.reduce(pair(source, target, "float (float noundef %x, float %y, float %z)"))
    assert instructions(reduction) == ADD_ZERO
    assert reduction.instructions == (9, 3)
    assert len(llfp.parse(reduction.text).functions["src"].parameters) == 1
    assert [result.verdict for result in llfp.check(reduction.text)] == ["incorrect"]


def test_branches_and_lanes_are_cut_away():
    body = "entry:; br i1 %c, label %a, label %b; a:; {}; br label %b; b:; %r = phi <2 x float> [%x, %entry], [%s, %a]"
    source = body.format("%n = fneg <2 x float> %x; %s = fadd <2 x float> %n, <float -0.0, float 0.0>")
    target = body.format("%s = fneg <2 x float> %x")
    reduction = llfp.reduce(pair(source, target, "<2 x float> (i1 %c, <2 x float> %x)"))
    assert instructions(reduction) == ADD_ZERO


def test_the_flag_that_is_at_fault_stays():
    source = "%a = fmul nsz float %x, 3.0; %r = fadd nsz float %a, 1.0"
    reduction = llfp.reduce(pair(source, source.replace("fmul", "fmul ninf")))
    assert [each[0] for each in instructions(reduction)] == [
        "fmul float %, 3.000000e+00",
        "fmul ninf float %, 3.000000e+00",
    ]


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("%m = fmul float %x, %x; %r = call float @llvm.fabs.f32(float %m)", "%r = fmul float %x, %x"),
        ("%m = fadd float %x, 1.0; %r = fsub float %m, %x", "%m = fadd float %x, 1.0; ret float 1.0"),
    ],
)
def test_context_that_the_rewrite_rests_on_stays(source, target):
    reduction = llfp.reduce(pair(source, target))
    assert len(instructions(reduction)[0]) == 3


def test_two_modules_become_one():
    extra = "%pair = type { float, float }\ndeclare float @llvm.fabs.f32(float)\n" + function("other", "ret float %x")
    start, signature = "%x = extractvalue %pair %p, 0; ", "float (%pair %p)"
    before = extra + function("f", start + "%r = call float @llvm.fabs.f32(float %x)", signature)
    reduction = llfp.reduce(before, extra + function("f", start + "ret float %x", signature))
    assert list(llfp.parse(reduction.text).functions) == ["src", "tgt", "llvm.fabs.f32"]
    assert instructions(reduction) == [["call float @llvm.fabs.f32(float %)", "ret float %"], ["ret float %"]]


@needs_llvm
def test_with_passes_the_target_is_still_what_opt_makes():
    body = "%a = fadd float %x, %y; %b = fneg float %y; %c = fmul float %b, 1.0; %r = select i1 %p, float %a, float %c"
    text, options = function("f", body, "float (i1 %p, float %x, float %y)"), llfp.Options(llfp.Rules(nan="ieee"))
    reduction = llfp.reduce(text, passes="instsimplify", options=options)
    assert instructions(reduction) == [["fmul float %, 1.000000e+00", "ret float %"], ["ret float %"]]
    subprocess.run([tool("opt"), "-disable-output"], input=reduction.text, text=True, check=True)


def test_a_right_pair_is_refused():
    with pytest.raises(llfp.InputError, match="no pair is incorrect"):
        llfp.reduce(pair("ret float %x", "ret float %x"))


def test_an_undecided_pair_is_not_called_right():
    with pytest.raises(llfp.InputError, match="leaves 1 undecided"):
        llfp.reduce(pair("fence seq_cst; ret float %x", "ret float %x"))


def long_sum(length, is_target, faults, numbered=False):
    """The target commutes, folds each `fneg` away, and at each of `faults` multiplies by a third."""
    lines, last = [], "%x"

    def add(name, text):
        name = f"%{len(lines) + 1}" if numbered else name
        lines.append(f"{name} = {text}")
        return name

    for i in range(length):
        if i in faults:
            text = f"fmul float {last}, 0x3FD5555560000000" if is_target else f"fdiv float {last}, 3.0"
        elif i % 7 == 3:
            text = f"fsub float {last}, %x" if is_target else f"fadd float {last}, {add(f'%n{i}', 'fneg float %x')}"
        else:
            text = f"fadd float %y, {last}" if is_target else f"fadd float {last}, %y"
        last = add(f"%v{i}", text)
    return "; ".join([*lines, f"ret float {last}"])


@pytest.mark.parametrize(("faults", "numbered"), [({150}, False), ({150}, True), ({100, 200, 290}, False)])
def test_a_long_pair_goes_in_few_steps(faults, numbered):
    sizes, sides = set(), (long_sum(300, is_target, faults, numbered) for is_target in (False, True))
    reduction = llfp.reduce(pair(*sides, "float (float %x, float %y)"), on_progress=sizes.add)
    assert [each[0] for each in instructions(reduction)] == [
        "fdiv float %, 3.000000e+00",
        "fmul float %, 0x3FD5555560000000",
    ]
    assert len(sizes) < 12


def test_a_name_that_the_target_reuses_is_not_taken_for_the_fault():
    source, target = (
        f"%a = fadd float %x, {one}; %r = fadd float %a, {other}" for one, other in ((1.0, 2.0), (2.0, 1.0))
    )
    assert llfp.reduce(pair(source, target)).instructions == (6, 6)


def test_branches_that_became_selects_go():
    source, target, last = ["b0:"], [], "%x"
    for i in range(12):
        compare, step = f"%c{i} = fcmp olt float {last}, {i}.0", f"%t{i} = fadd float {last}, %y"
        source += [compare, f"br i1 %c{i}, label %then{i}, label %b{i + 1}; then{i}:", step, f"br label %b{i + 1}"]
        source += [f"b{i + 1}:; %p{i} = phi float [%t{i}, %then{i}], [{last}, %b{i}]"]
        arms = [f"float %t{i}", f"float {last}"][:: -1 if i == 6 else 1]
        target += [compare, step, f"%p{i} = select i1 %c{i}, {', '.join(arms)}"]
        last = f"%p{i}"
    sides = ("; ".join([*each, f"ret float {last}"]) for each in (source, target))
    reduced = instructions(llfp.reduce(pair(*sides, "float (float %x, float %y)")))
    assert sorted(reduced) == [["fadd float %, %", "ret float %"], ["ret float %"]]


def test_locals_of_one_side_go_unless_they_are_read():
    kept = "; ".join(f"%p{i} = alloca float; store float %{'xy'[i == 5]}, ptr %p{i}" for i in range(9))
    source = kept + "; %l = load float, ptr %p5; %r = fadd float %l, 0.0"
    ours, _ = instructions(llfp.reduce(pair(source, "ret float %y", "float (float %x, float %y)")))
    assert [each.split()[0] for each in ours] == ["alloca", "store", "load", "fadd", "ret"]


def test_a_store_that_the_target_forwards_is_not_taken_from_under_its_load():
    start = "%a = fmul float %x, %x; store float %a, ptr %p; "
    source, target = start + "%l = load float, ptr %p; %r = fsub float %x, %l", start + "%r = fadd float %x, %a"
    ours, _ = instructions(llfp.reduce(pair(source, target, "float (float %x, ptr %p)")))
    assert any("load" in each for each in ours) == any("store" in each for each in ours)


def test_a_constrained_operation_keeps_its_strict_function():
    words = 'metadata !"round.towardzero", metadata !"fpexcept.ignore"'
    source = f"%r = call float @llvm.experimental.constrained.fadd.f32(float %x, float 1.0, {words}) strictfp"
    text = pair(source, "ret float %x").replace(") {", ") strictfp {")
    assert "strictfp" in llfp.parse(llfp.reduce(text).text).functions["src"].attributes


def test_a_local_that_both_sides_have_goes():
    body = "%p = alloca float; store float %x, ptr %p; %l = load float, ptr %p; %r = {} float %l, 1.0"
    assert llfp.reduce(pair(body.format("fadd"), body.format("fsub"))).instructions == (10, 4)


def test_a_callee_that_is_computed_stays_defined():
    body = "%f = load ptr, ptr %p; %unused = fneg float %x; {}; call void %f(float %r); ret void"
    sides = body.format("%r = fadd float %x, 0.0"), body.format("%r = fadd float %x, -0.0")
    assert instructions(llfp.reduce(pair(*sides, "void (ptr %p, float %x)")))[0][0] == ADD_ZERO[0][0]


@pytest.mark.parametrize("type_", ["half", "x86_fp80", "<2 x double>"])
def test_a_replay_tries_only_the_values_that_it_is_given(type_):
    text = pair(f"%r = fadd {type_} %x, zeroinitializer; ret {type_} %r", f"ret {type_} %x", f"{type_} ({type_} %x)")
    [found], sides = llfp.check(text), llfp.parse(text).functions.values()
    [lanes] = [each.lanes for each in found.counterexample.inputs]
    assert replay(*sides, [lanes], llfp.Options()).verdict == "incorrect"
    assert replay(*sides, [(Shown("0.0", "0x0"),) * len(lanes)], llfp.Options()).verdict != "incorrect"


@pytest.mark.parametrize("repeated", [False, True])
def test_a_stated_condition_stays_and_still_binds_the_rewrite(repeated):
    """The fold is wrong only where the reciprocal overflows. Without the condition it would be for 5."""
    condition = '"llfp-assume"="%c is a power of two and %z is positive"'
    start = "(float %u, float %x, float %c, float %z) {} {{\n%d = fneg float %c\n%v = fadd float %u, %x\n"
    end = "\n%s = fadd float %r, %z\nret float %s\n}\n"
    source = f"define float @src{start.format(condition)}%r = fdiv float %v, %d{end}"
    target = (
        f"define float @tgt{start.format(condition * repeated)}%i = fdiv float 1.0, %d\n%r = fmul float %v, %i{end}"
    )
    reduction = llfp.reduce(source + target, jobs=1)
    assert condition in reduction.text and "%u" not in reduction.text
    assert instructions(reduction)[0] == ["fneg float %", "fdiv float %, %", "ret float %"]
    assert {each.name: each.lanes[0].kind for each in reduction.result.counterexample.inputs}["%c"] == "subnormal"


def test_a_call_that_crashes_a_tool_is_returned_in_place_of_an_idle_argument():
    modes = 'metadata !"round.dynamic", metadata !"fpexcept.strict"'
    call = f"call half @llvm.experimental.constrained.sqrt.f16(half %x, {modes})"
    text = f"define half @f(half %x, half %y) strictfp {{\n%v = {call} strictfp\nret half %y\n}}"

    def first_failing(functions):
        return next((at for at, each in enumerate(functions) if any(one.call for one in each.instructions())), None)

    reduced = simplest(llfp.parse(text).functions["f"], first_failing)
    assert [each.name for each in reduced.parameters] == ["x"] and "ret half %v" in reduced.text
