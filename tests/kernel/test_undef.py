"""Arguments that are undef, and locals that are never written."""

import pytest
from case import bodies, check, table, twins
from support import function, json_lines, pair, run_cli

from llfp import ir
from llfp.kernel.undef.uses import UndefUses

MODULE = """
declare void @show(i32)
declare void @fill(ptr)
define i32 @twice(i32 %x) { %r = add i32 %x, %x  ret i32 %r }
"""
I, F = "i32 (i32 %x)", "float (float %x)"  # noqa: E741
DOUBLED, ADDED = "%r = mul i32 %x, 2", "%r = add i32 %x, %x"
SQUARE = "%s = fmul nnan float %x, %x;"
POSITIVE = "%p = icmp sgt i32 %x, 0; br i1 %p, label %in, label %out; out: ret i32 0; in: %c = icmp eq i32 %x, 1;"
STORED = "%a = alloca i32; store i32 %x, ptr %a; %u = load i32, ptr %a; %v = load i32, ptr %a; %r = add i32 %u, %v"
FILLED = "%a = alloca i32; call void @fill(ptr %a); %x = load i32, ptr %a;"
LOOP = (
    "br label %l; l: %i = phi i32 [0, %0], [%j, %l]; %s = phi i32 [%x, %0], [%r, %l]; %r = {};"
    "%j = add i32 %i, 1; %c = icmp ult i32 %j, %n; br i1 %c, label %l, label %e; e: ret i32 %r"
)
SPLAT = "%v = insertelement <2 x i32> poison, i32 %x, i32 0;"
TOWER = "".join(f"%v{i + 1} = fmul float %v{i}, %v{i};" for i in range(30))

test_undef = table(
    twins("used twice", I, DOUBLED, correct=["%r = shl i32 %x, 1", "%f = freeze i32 %x; %r = add i32 %f, %f"],
          incorrect=[ADDED, STORED, "%r = call i32 @twice(i32 %x)"]),
    twins("noundef", "i32 (i32 noundef %x)", DOUBLED, correct=ADDED),
    twins("used less", I, ADDED, correct=[DOUBLED, STORED]),
    twins("as often, and wrong", I, "%a = mul i32 %x, 2; %b = and i32 %x, 0; %r = add i32 %a, %b", incorrect=ADDED),
    twins("no square", F, SQUARE + "%r = call float @llvm.fabs.f32(float %s)", incorrect=SQUARE + "ret float %s"),
    twins("undef in part", I, "ret i32 %x", incorrect="%r = or i32 %x, %x"),
    twins("a new branch", I, POSITIVE + "%r = select i1 %c, i32 3, i32 4",
          incorrect=POSITIVE + "br i1 %c, label %a, label %b; a: ret i32 3; b: ret i32 4"),
    twins("a lost freeze", I, "%f = freeze i32 %x; %z = and i32 %x, 0; %r = add i32 %f, %z", incorrect="ret i32 %x"),
    twins("returned", I, "ret i32 %x", correct="i32 (i32 returned %x) =>"),
    twins("shown twice", "void (i32 %x)", "call void @show(i32 %x); call void @show(i32 %x); ret void",
          correct="%y = add i32 %x, 0; call void @show(i32 %y); call void @show(i32 %y); ret void"),
    twins("lanes", "<2 x i32> (i32 %x)",
          SPLAT + "%r = shufflevector <2 x i32> %v, <2 x i32> poison, <2 x i32> zeroinitializer",
          correct=SPLAT + "%r = insertelement <2 x i32> %v, i32 %x, i32 1"),
    twins("round a loop", "i32 (i32 %x, i32 noundef %n)", LOOP.format("mul i32 %s, %s"),
          correct=LOOP.format("mul i32 %s, %s").replace("%r", "%t")),
    twins("twice in a loop", "i32 (i32 %x, i32 noundef %n)", LOOP.format("mul i32 %s, 2"),
          incorrect=LOOP.format("add i32 %s, %s")),
    twins("a billion uses", F, f"%v0 = fdiv float %x, 2.0; {TOWER} ret float %v30",
          correct=f"%v0 = fmul float %x, 0.5; {TOWER} ret float %v30",
          unknown=f"%h = fmul float %x, 0.5; %c = fcmp olt float %x, 0.0; %v0 = select i1 %c, float %h, float %h;"
          f"{TOWER} ret float %v30"),
    twins("a callee need not write", "i32 ()", FILLED + DOUBLED,
          correct=FILLED + "%r = shl i32 %x, 1", incorrect=FILLED + ADDED),
    twins("regrouped", F, "%s = fmul reassoc float %x, %x; %r = fmul reassoc float %s, 3.0",
          allowed="%s = fmul reassoc float %x, 3.0; %r = fmul reassoc float %s, %x"),
    twins("distributed", "float (float %x, float %y)", "%s = fadd fast float %y, 3.0; %r = fmul fast float %x, %s",
          unknown="%a = fmul fast float %x, %y; %b = fmul fast float %x, 3.0; %r = fadd fast float %a, %b"),
    undef_inputs=True,
    module=MODULE,
)  # fmt: skip


def test_a_changed_callee_must_cope_with_undef_from_its_caller():
    padding = "".join(f"%p{i} = add i32 %x, {i}\n" for i in range(400))
    caller = function("f", "%r = call i32 @g(i32 undef)", "i32 ()")
    modules = [function("g", padding + body, I) + caller for body in (DOUBLED, ADDED)]
    assert check(modules).verdict == "incorrect"


def test_a_second_proof_takes_in_the_pointers_that_a_simulation_has_covered():
    body = (
        "entry: br label %l; l: %i = phi i8 [0, %entry], [%j, %l]; %a = getelementptr inbounds float, ptr %p, i8 %i;"
        "%v = fmul float %x, %x; store float %v, ptr %a; %j = add i8 %i, 1; %c = icmp {}; br i1 %c, label %l, label %e;"
        "e: ret float 0.0"
    )
    sides = (body.format(each) for each in ("ult i8 %j, %n", "ugt i8 %n, %j"))
    result = check(bodies("float (ptr %p, float %x, i8 noundef %n)", *sides), undef_inputs=True)
    assert result.verdict == "correct"


@pytest.mark.parametrize(
    ("source", "target", "signature", "places"),
    [
        (ADDED, DOUBLED, I, set()),
        (DOUBLED, ADDED, I, {0}),
        (SQUARE + "%r = fneg float %s", SQUARE + "%r = fneg float %s", F, {0}),
        ("%r = load i32, ptr %p", "%a = load i32, ptr %p; %r = load i32, ptr %p", "i32 (ptr %p)", set()),
        ("%r = add i32 %x, %y", "%a = add i32 %x, %y; %b = add i32 %a, %y; %r = sub i32 %b, %y",
         "i32 (i32 %x, i32 %y)", {1}),
    ],
)  # fmt: skip
def test_only_some_arguments_need_a_second_proof(source, target, signature, places):
    functions = ir.parse(pair(source, target, signature)).functions
    assert UndefUses(functions["src"], functions["tgt"]).places == places


def test_a_counterexample_shows_the_values_of_an_undef_argument():
    result = check(bodies(I, DOUBLED, ADDED), undef_inputs=True)
    first, second = result.counterexample.inputs[0].lanes[0].text.split()[1:4:2]
    assert (int(first) + int(second)) % 2 == 1
    assert "--disable-undef-input" in result.notes[0]


def test_the_option_turns_undef_off():
    verdicts = [
        json_lines(run_cli("check", "--json", *option, "-", input=pair(DOUBLED, ADDED, I)))[0]["verdict"]
        for option in ([], ["--disable-undef-input"])
    ]
    assert verdicts == ["incorrect", "correct"]
