"""Scalable vectors, address spaces, locals and events in a simulation. Each right twin is proved, and no wrong one."""

import pytest
from case import twins
from kernel.simulation.test_checks import DISJOINT, MODULE, SIGNATURE, V2, attempts, loop, mapped, proof_of

from llfp.check.result import Verdict

EXTRA = """
target datalayout = "e-p3:32:32"
declare void @fill(ptr)
!8 = distinct !{}
!9 = distinct !{!9, !10}
!10 = !{!"llvm.loop.parallel_accesses", !8}
"""
NX, ALL = "<vscale x 2 x float>", "<vscale x 2 x i1> splat (i1 true)"
SCALAR, RANGE = loop(mapped()), " vscale_range(1,1024)"


def pairs(name, source, signature=SIGNATURE, **targets):
    return twins(name, signature, source, EXTRA + MODULE, **targets)


def strip(body="", length="%vl", first="0", count="%m", before="", phis="", ask="%left"):
    """Takes as many elements of `%q` as it is granted, and stores their doubles in `%p`."""
    parts = (
        "entry: %h = and i64 %n, 4094; %m = add i64 %h, 2", before, "br label %l",
        f"l: %i = phi i64 [{first}, %entry], [%j, %l]; %left = phi i64 [{count}, %entry], [%rest, %l]", phis,
        f"%vl = call i32 @llvm.experimental.get.vector.length.i64(i64 {ask}, i32 2, i1 true)",
        "%a = getelementptr inbounds float, ptr %p, i64 %i; %b = getelementptr inbounds float, ptr %q, i64 %i",
        f"%v = call {NX} @llvm.vp.load(ptr align 4 %b, {ALL}, i32 %vl)", body or f"%w = fadd {NX} %v, %v",
        f"call void @llvm.vp.store({NX} %w, ptr align 4 %a, {ALL}, i32 {length})",
        "%s = zext i32 %vl to i64; %j = add i64 %i, %s; %rest = sub i64 %left, %s; %c = icmp eq i64 %rest, 0",
        "br i1 %c, label %e, label %l; e: ret float %x",
    )  # fmt: skip
    return ";".join(filter(None, parts))


FIRST_LANE = (
    f"%u = shufflevector {NX} %v, {NX} poison, <vscale x 2 x i32> zeroinitializer; %w = fadd {NX} %u, %u",
    f"%u = insertelement {NX} %v, float %x, i64 0; %w = fadd {NX} %u, %u",
    f"%u = call {NX} @llvm.vector.reverse({NX} %v); %w = fadd {NX} %u, %u",
)
DIVIDES = (
    f"%k = fptosi {NX} splat (float 1.0) to <vscale x 2 x i32>; %t = call <vscale x 2 x i32> @llvm.stepvector();"
    f"%u = udiv <vscale x 2 x i32> %k, %t; %w = fadd {NX} %v, %v"
)
INDEXED = "%k = trunc i64 %i to i32; %w = sitofp i32 %k to float; store float %w, ptr %a, align 4"
STEPS = "<vscale x 2 x i32>"


def indexed(step="%vl"):
    spread = f"%t = insertelement {STEPS} poison, i32 {step}, i64 0;"
    spread += f"%u = shufflevector {STEPS} %t, {STEPS} poison, {STEPS} zeroinitializer"
    return strip(
        f"%w = sitofp {STEPS} %k to {NX}; {spread}; %next = add {STEPS} %k, %u",
        before=f"%lanes = call {STEPS} @llvm.stepvector()",
        phis=f"%k = phi {STEPS} [%lanes, %entry], [%next, %l]",
    )


def in_spaces(text):
    return (
        text.replace("ptr %", "ptr addrspace(3) %")
        .replace("ptr addrspace(3) %q", "ptr %q")
        .replace("ptr addrspace(3) %b", "ptr %b")
    )


def parallel(body, step=1, mark=", !llvm.loop !9", group=", !llvm.access.group !8"):
    return loop(body.replace("align 4", f"align 4{group}"), step, mark=mark)


def with_local(use="%w = fmul float %v, 2.0", size="float", call="call", lend="call void @fill(ptr %t)"):
    body = f"{lend.replace('call', call)}; %v = load float, ptr %t; {use}; call void @show(float %w)"
    return loop(body, before=f"%t = alloca {size}, align 4")


def with_integer(use):
    body = f"%v = load i32, ptr %t; {use}; store i32 %w, ptr %a"
    return loop(body, before="%t = alloca i32, align 4; call void @fill(ptr %t)")


def unbounded(step, type_="float", inbounds=""):
    text = loop(mapped(type_=type_), step, bound="%m").replace("inbounds ", inbounds)
    return text.replace("%h = and i64 %n, 4094", "%h = and i64 %n, 9223372036854775804")


VOLATILE = "store volatile float %x, ptr %a, align 4"
THROUGH = "%k = ptrtoint ptr %a to i64; %t = inttoptr i64 %k to ptr; store float %x, ptr %t, align 4"
TESTED = "%t = icmp eq ptr %a, %q; %w = select i1 %t, float %x, float %y; call void @show(float %w)"
MATRIX = (
    f"%v = call {V2} @llvm.matrix.column.major.load(ptr %b, i64 STRIDE, i1 false, i32 1, i32 2);"
    f"call void @llvm.matrix.column.major.store({V2} %v, ptr %a, i64 1, i1 false, i32 1, i32 2)"
)
AS_VECTOR = f"%v = load {V2}, ptr %b, align 4; store {V2} %v, ptr %a, align 4"
CASES = [
    *pairs(
        "strip",
        SCALAR,
        DISJOINT + RANGE,
        correct=strip(),
        incorrect=[
            strip(length="1"),
            strip(first="1"),
            strip(count="%h"),
            strip(ask="%m"),
            strip(DIVIDES),
            strip(f"%w = fmul {NX} %v, %v"),
            *map(strip, FIRST_LANE),
        ],
    ),
    *pairs("strip-overlaps", SCALAR, SIGNATURE + RANGE, incorrect=strip()),
    *pairs(
        "strip-counter",
        loop(f"%v = load float, ptr %b; {INDEXED}"),
        DISJOINT + RANGE,
        correct=indexed(),
        incorrect=[indexed("1"), indexed("2")],
    ),
    *pairs(
        "spaces",
        in_spaces(SCALAR),
        DISJOINT.replace("ptr noundef noalias", "ptr addrspace(3) noundef noalias"),
        correct=in_spaces(loop(mapped(type_=V2), 2)),
        incorrect=in_spaces(loop(mapped("fmul", V2), 2)),
    ),
    *pairs(
        "spaces-overlap",
        in_spaces(SCALAR),
        SIGNATURE.replace("ptr noundef %p", "ptr addrspace(3) noundef %p"),
        incorrect=in_spaces(loop(mapped(type_=V2), 2)),
    ),
    *pairs("wraps", unbounded(1), DISJOINT, correct=unbounded(2, V2), incorrect=unbounded(4, V2)),
    *pairs("wraps-overlap", unbounded(1), incorrect=unbounded(2, V2)),
    *pairs("parallel", parallel(mapped()), correct=parallel(mapped(type_=V2), 2)),
    *pairs(
        "not-parallel",
        parallel(mapped(), mark=""),
        incorrect=[parallel(mapped(type_=V2), 2, mark=""), parallel(mapped())],
    ),
    *pairs(
        "not-in-group",
        parallel(mapped(), group=""),
        incorrect=[parallel(mapped(type_=V2), 2, group=""), parallel(mapped())],
    ),
    *pairs(
        "local",
        with_local(),
        correct=with_local("%w = fmul float 2.0, %v"),
        incorrect=[with_local("%w = fadd float %v, %v"), with_local(call="tail call"), with_local(size="half")],
    ),
    *pairs("local-integer", with_integer("%w = mul i32 %v, 2"), incorrect=with_integer("%w = add i32 %v, %v")),
    *pairs(
        "volatile",
        loop(VOLATILE),
        correct=loop(f"{VOLATILE}; %u = add i64 %i, 0"),
        incorrect=[
            loop(VOLATILE.replace("%a", "%b")),
            loop(VOLATILE.replace("volatile ", "")),
            loop(f"{VOLATILE}; {VOLATILE}"),
        ],
    ),
    *pairs(
        "indirect",
        loop("call void %p(float %x)"),
        correct=loop("%u = add i64 %i, 0; call void %p(float %x)"),
        incorrect=[loop("call void %q(float %x)"), loop("call void %p(float %y)")],
    ),
    *pairs(
        "cast",
        loop(THROUGH),
        correct=loop(f"{THROUGH}; %u = add i64 %k, 0"),
        incorrect=loop(THROUGH.replace("ptr %a", "ptr %b")),
    ),
    *pairs(
        "a matrix",
        loop(MATRIX.replace("STRIDE", "1")),
        correct=loop(AS_VECTOR),
        incorrect=[loop(AS_VECTOR.replace("%b, align 4", "%b, align 8")), loop(AS_VECTOR.replace("%v,", "poison,"))],
    ),
    *pairs("a matrix with gaps", loop(MATRIX.replace("STRIDE", "2")), incorrect=loop(AS_VECTOR)),
    *pairs(
        "compared",
        loop(TESTED),
        correct=loop(TESTED.replace("%a, %q", "%q, %a")),
        incorrect=loop(TESTED.replace("%a, %q", "%p, %q")),
    ),
]

WRONG = [each for each in CASES if Verdict.CORRECT not in each.expected]


@pytest.mark.parametrize("case", CASES, ids=lambda each: each.name)
def test_only_a_right_twin_is_proved(case):
    assert bool(proof_of(case)) == (Verdict.CORRECT in case.expected)


@pytest.mark.parametrize("case", WRONG, ids=lambda each: each.name)
def test_a_lying_planner_proves_no_wrong_pair(case):
    first = 4 * WRONG.index(case)
    assert not any(attempts(case, range(first, first + 4)))
