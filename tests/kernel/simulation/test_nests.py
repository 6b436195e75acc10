"""A vectorised outer loop is proved only if its lanes could run in turn."""

import pytest
from kernel.simulation.test_checks import DISJOINT, SIGNATURE, V2, pairs, proof_of

from llfp.check.result import Verdict

ALL, PLACES = "<2 x i1> splat (i1 true)", "<2 x ptr> align 4"


def nest(step, lanes, before, inner, after):
    """Each of 100 elements goes through an inner loop of 1000 iterations."""
    return (
        f"entry: br label %o; o: %i = phi i64 [0, %entry], [%j, %latch]; {before}; br label %l;"
        f"l: %k = phi i64 [0, %o], [%next, %l]; %s = phi {lanes} [%v, %o], [%t, %l]; {inner};"
        "%next = add nuw i64 %k, 1; %more = icmp ult i64 %next, 1000; br i1 %more, label %l, label %latch;"
        f"latch: {after}; %j = add nuw i64 %i, {step}; %c = icmp ult i64 %j, 100; br i1 %c, label %o, label %e;"
        "e: ret float %x"
    )


def scalar(read="%q", to="%i", is_inside=False):
    places = (
        f"%a = getelementptr inbounds float, ptr %p, i64 {to}; %b = getelementptr inbounds float, ptr {read}, i64 %i"
    )
    before, store = f"%up = add i64 %i, 1; {places}; %v = load float, ptr %b", "store float %t, ptr %a"
    idle = "%idle = add i64 %i, 0"
    return nest(
        1, "float", before, f"%t = fmul float %s, %v; {store if is_inside else idle}", idle if is_inside else store
    )


def vector(read="%q", to="%at", is_inside=False, step=f"%t = fmul {V2} %s, %v"):
    before = (
        "%at = phi <2 x i64> [<i64 0, i64 1>, %entry], [%later, %latch]; %up = add <2 x i64> %at, splat (i64 1);"
        f"%a = getelementptr inbounds float, ptr %p, <2 x i64> {to};"
        f"%b = getelementptr inbounds float, ptr {read}, <2 x i64> %at;"
        f"%v = call {V2} @llvm.masked.gather({PLACES} %b, {ALL}, {V2} poison)"
    )
    store, later = (
        f"call void @llvm.masked.scatter({V2} %t, {PLACES} %a, {ALL})",
        "%later = add <2 x i64> %at, splat (i64 2)",
    )
    return nest(2, V2, before, f"{step}; {store}" if is_inside else step, later if is_inside else f"{store}; {later}")


SWAPPED = f"%w = shufflevector {V2} %v, {V2} poison, <2 x i32> <i32 1, i32 0>; %t = fmul {V2} %s, %w"
CASES = [
    *pairs(
        "outer",
        scalar(),
        DISJOINT,
        correct=vector(),
        incorrect=[vector(step=f"%t = fadd {V2} %s, %v"), vector(step=SWAPPED), vector(to="%up")],
    ),
    *pairs("in place", scalar("%p"), correct=vector("%p")),
    *pairs("stores inside", scalar(is_inside=True), DISJOINT, correct=vector(is_inside=True)),
    *pairs("may overlap", scalar(), SIGNATURE, incorrect=vector()),
    *pairs("feeds the next lane", scalar("%p", "%up"), DISJOINT, incorrect=vector("%p", "%up")),
]


@pytest.mark.parametrize("case", CASES, ids=lambda each: each.name)
def test_only_a_right_twin_is_proved(case):
    assert bool(proof_of(case)) == (Verdict.CORRECT in case.expected)
