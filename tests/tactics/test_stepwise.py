"""What only the stepwise prover decides: long functions, rotated and widened loops, and changed callees."""

from dataclasses import replace
from random import Random

import pytest
from case import FOLDER, bodies, check, load, table, twins

MODULE = """
declare void @show(float)
declare void @fill(ptr)
declare ptr @get()
!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"float", !1, i64 0}
!3 = !{!"int", !1, i64 0}
!11 = !{!1, !1, i64 0}
!12 = !{!2, !2, i64 0}
!13 = !{!3, !3, i64 0}
"""
PN = "float (ptr %p, i32 %n)"
WHILE = (
    "entry: br label %h; h: %i = phi i32 [0, %entry], [%j, %b]; %s = phi float [0.0, %entry], [%t, %b];"
    "%c = icmp slt i32 %i, %n; br i1 %c, label %b, label %e;"
    "b: %w = sext i32 %i to i64; %a = getelementptr inbounds float, ptr %p, i64 %w; %v = load float, ptr %a;"
    "%t = fadd float %s, %v; %j = add nsw i32 %i, 1; br label %h; e: ret float %s"
)


def do_while(guard="icmp sgt i32 %n, 0", type_="i64", step="1", test="icmp ne i64 %j, %m", result="%t"):
    return (
        f"entry: %g = {guard}; %m = zext i32 %n to i64; br i1 %g, label %b, label %e;"
        f"b: %i = phi {type_} [0, %entry], [%j, %b]; %s = phi float [0.0, %entry], [%t, %b];"
        f"%a = getelementptr inbounds float, ptr %p, {type_} %i; %v = load float, ptr %a; %t = fadd float %s, %v;"
        f"%j = add nsw {type_} %i, {step}; %c = {test}; br i1 %c, label %b, label %e;"
        f"e: %r = phi float [0.0, %entry], [{result}, %b]"
    )


NARROW = do_while(type_="i32", test="icmp slt i32 %j, %n")
WRAPS = NARROW.replace("add nsw", "add").replace("icmp slt i32 %j, %n", "icmp ne i32 %j, -5")
DOWN = (
    "entry: %k = add nsw i32 %n, -1; br label %l; l: %i = phi i32 [{}, %entry], [{}, %l]; {};"
    "%y = sitofp i32 %u to float; call void @show(float %y); %c = icmp sgt i32 %u, 0; br i1 %c, label %l, label %e;"
    "e: ret float 0.0"
)
FIELDS = (
    "entry: %m = alloca {{ float, float }}; %q = getelementptr i8, ptr %m, i64 4; store float 1.0, ptr %m;"
    "store float 2.0, ptr %q; br label %l; l: %i = phi i32 [0, %entry], [%j, %l]; %s = load float, ptr %m;"
    "%u = load float, ptr %q; %t = fmul float %s, %u; store float %t, ptr {}; %j = add i32 %i, 1;"
    "%c = icmp ult i32 %j, %n; br i1 %c, label %l, label %e; e: %r = load float, ptr %m"
)
PROMOTED = (
    "entry: br label %l; l: %i = phi i32 [0, %entry], [%j, %l]; %r0 = phi float [1.0, %entry], [%r, %l];"
    "%r = fmul float %r0, 2.0; %j = add i32 %i, 1; %c = icmp ult i32 %j, %n; br i1 %c, label %l, label %e;"
    "e: ret float %r"
)

test_loops = table(
    twins("rotated", PN, WHILE, correct=[NARROW, do_while()],
          incorrect=[do_while(guard="icmp sgt i32 %n, 1"), do_while(result="%s"), do_while(step="2"),
                     NARROW.replace("icmp slt", "icmp sle")],
          unproved=do_while(test="icmp ne i64 %j, %m; %d = icmp ne i64 %j, 999; %k = and i1 %c, %d").replace(
              "br i1 %c", "br i1 %k")),
    twins("widened", PN, NARROW, correct=do_while()),
    twins("wraps when narrow", PN, WRAPS, unproved=do_while(test="icmp ne i64 %j, 4294967291")),
    twins("starts beyond its bound", PN, NARROW.replace("icmp sgt i32 %n, 0", "icmp ne i32 %n, 77"),
          unproved=do_while(guard="icmp ne i32 %n, 77")),
    twins("runs ahead", "float (i32 noundef range(i32 0, -2147483648) %n)",
          DOWN.format("%k", "%j", "%u = add i32 %i, 0; %j = add nsw i32 %i, -1"),
          correct=DOWN.format("%n", "%u", "%u = add nsw i32 %i, -1"),
          incorrect=DOWN.format("%n", "%u", "%u = add nsw i32 %i, -2")),
    twins("a field", PN, FIELDS.format("%m"), correct=PROMOTED),
    twins("the other field", PN, FIELDS.format("%q"), incorrect=PROMOTED),
    ways=["stepwise"],
    module=MODULE,
)  # fmt: skip

PQ = "float (ptr %p, ptr %q)"
AGAIN = "%a = load float, ptr %p, !tbaa !12; store i32 0, ptr %q, !tbaa !{}; "
RELOAD = "%r = load float, ptr %p, !tbaa !12"
ESCAPED = "%l = alloca float; call void @fill(ptr %l); store float 1.0, ptr %l; %u = call ptr @get() memory(read);"

test_memory = table(
    twins("another type", PQ, AGAIN.format(13) + RELOAD, correct=AGAIN.format(13) + "ret float %a"),
    twins("the same type", PQ, AGAIN.format(12) + RELOAD, unproved=AGAIN.format(12) + "ret float %a"),
    twins("any type", PQ, AGAIN.format(11) + RELOAD, unproved=AGAIN.format(11) + "ret float %a"),
    twins("may be the local", PQ, ESCAPED + "store float 2.0, ptr %u; %r = load float, ptr %l",
          correct=f"{PQ} =>", unproved=ESCAPED + "store float 2.0, ptr %u; ret float 1.0"),
    ways=["stepwise"],
    module=MODULE,
)  # fmt: skip

PLAIN_CALLEE = load(FOLDER / "modules" / "right-plain-callee-of-strict.src.ll")
test_callees = table(replace(PLAIN_CALLEE, expected={"correct"}), ways=["stepwise"])


def branching_chain(size, rewritten=False, wrong_at=None):
    """Arithmetic among branches. The rewrite swaps each branch's arms, commutes, and respells the integers."""
    random, value, lines = Random(size), "%x", ["br label %b0"]
    for i in range(size):
        opcode, step = random.choice(["fadd", "fmul"]), random.randrange(1, 99) + (i == wrong_at)
        test = f"icmp sle i32 %k{i}, {i}" if rewritten else f"icmp sgt i32 %k{i}, {i}"
        arms = f"label %j{i}, label %t{i}" if rewritten else f"label %t{i}, label %j{i}"
        operands = f"%f{i}, {value}" if rewritten else f"{value}, %f{i}"
        lines += [
            f"b{i}: %k{i} = " + (f"add nsw i32 %n, -{step}" if rewritten else f"sub nsw i32 %n, {step}"),
            f"%c{i} = {test}; br i1 %c{i}, {arms}; t{i}: %f{i} = sitofp i32 %k{i} to float",
            f"%m{i} = {opcode} float {operands}",
            f"%v{i} = call float @llvm.fmuladd.f32(float %m{i}, float %x, float 1.5); br label %j{i}",
            f"j{i}: %p{i} = phi float [%v{i}, %t{i}], [{value}, %b{i}]; br label %b{i + 1}",
        ]
        value = f"%p{i}"
    return ";".join([*lines, f"b{size}: ret float {value}"])


@pytest.mark.parametrize(("wrong_at", "verdict"), [(None, "correct"), (38, "incorrect")])
def test_a_long_function(wrong_at, verdict):
    target = branching_chain(40, rewritten=True, wrong_at=wrong_at)
    assert check(bodies("float (float %x, i32 %n)", branching_chain(40), target)).verdict == verdict


def caller(callee, padding=0):
    idle = "".join(f"%z{i} = add i32 0, {i}\n" for i in range(padding))
    return (
        f"define float @g(float noundef %x) {{ {idle} %r = {callee}  ret float %r }}\n"
        "define float @f(float %x) { %a = call float @g(float %x)  %r = fneg float %a  ret float %r }"
    )


@pytest.mark.parametrize(
    ("callee", "padding", "verdict", "reason"),
    [
        ("fadd float %x, %x", 0, "correct", "proved for every input"),
        ("fmul float %x, 3.0", 0, "incorrect", "the result is -3.0 in the target and is -2.0 in the source"),
        ("fadd float %x, %x", 400, "correct", "proved for every input"),
        ("fmul float %x, 3.0", 400, "unknown", "it is right if the change to @g is, which was not proved bit for bit"),
    ],
)
def test_a_caller_answers_for_its_callee(callee, padding, verdict, reason):
    result = check((caller("fmul float %x, 2.0", padding), caller(callee, padding)), undef_inputs=True)
    assert (result.verdict, result.reason) == (verdict, reason)
