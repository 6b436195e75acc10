"""Strides, rows and bands as a compiler spells them, and paths that meet again. No wrong twin is proved."""

from dataclasses import replace

import pytest
from case import twins
from kernel.simulation.test_checks import MODULE, SIGNATURE, V2, attempts, loop, proof_of

from llfp.check.result import Verdict

TABLE = "@table = internal constant [3 x float] [float 2.0, float 3.0, float 5.0]"
WITH_ROWS = SIGNATURE.replace("%n)", "%n, i64 noundef %k, i64 noundef %w, i32 noundef %u, i32 noundef %z)")
WITH_STRIDE = SIGNATURE.replace("%n)", "%n, i32 %stride)")


def pairs(name, source, signature=WITH_ROWS, **targets):
    cases = twins(name, signature, source, TABLE + MODULE, **targets)
    return [replace(each, options=replace(each.options, compiled=True)) for each in cases]


def row(type_="float", step=1, flags="", shift=0, start="add i64 %r, 0"):
    """The index of the row is a product that may wrap."""
    index = f"%o = add i64 %s0, %i; %d = shl i64 %o, {shift}; %f = getelementptr inbounds float, ptr %p, i64 %d"
    body = f"{index}; %v = load {type_}, ptr %f, align 4; %g = fadd {type_} %v, %v; store {type_} %g, ptr %f, align 4"
    return loop(body, step, before=f"%r = mul {flags} i64 %k, %w; %s0 = {start}", bound="8")


def row_by_bytes(scale):
    start = f"%bytes = mul i64 %k, {scale}; %r = mul i64 %bytes, %w; %base = getelementptr i8, ptr %p, i64 %r"
    place = "%d = shl i64 %i, 1; %f = getelementptr float, ptr %base, i64 %d"
    body = f"{place}; %v = load float, ptr %f; %g = fadd float %v, %v; store float %g, ptr %f"
    return loop(body, before=start, bound="8")


def band(first):
    """A store at a first index, which may be a maximum, times a stride."""
    return loop("%d = sext i32 %o to i64; %f = getelementptr inbounds float, ptr %p, i64 %d; store float %x, ptr %f",
                before=f"%y0 = trunc i64 %k to i32; {first}")  # fmt: skip


ABOVE = "%t = icmp sgt i32 %u, %z; %g = sub nsw i32 %u, %z; %s = select i1 %t, i32 %g, i32 0; %o = mul nsw i32 %s, %y0"
EXTREME = "%g = call i32 @llvm.{}.i32(i32 %u, i32 %z); %s = sub i32 %g, %z; %o = mul i32 %s, %y0"


def skipping(test):
    return loop(f"%v = load float, ptr %b; {test}; %g = select i1 %t, float %x, float %v; store float %g, ptr %a")


def of_class(mask):
    return skipping(f"%t = call i1 @llvm.is.fpclass.f32(float %v, i32 {mask})")


def of_magnitude(predicate):
    return skipping(f"%s = call float @llvm.fabs.f32(float %v); %t = fcmp {predicate} float %s, 0x7FF0000000000000")


def negated(first, later):
    """Stores at minus the index, which a variable of its own may hold."""
    store = "%f = getelementptr float, ptr %p, i64 %o; store float %x, ptr %f"
    return loop(f"%later = {later}; {store}", phis=f"%o = phi i64 [{first}, %entry], [%later, %latch]")


def checked(reported="", quiet="", value="%x", kept="%x"):
    """A check that may report an error, and a loop after its arms have met."""
    return (
        "entry: %t = icmp slt i32 %u, 0; br i1 %t, label %report, label %quiet;"
        f"report: call void @tick(); {reported}; br label %met; quiet: {quiet}; br label %met;"
        f"met: %g = phi float [{value}, %report], [{kept}, %quiet]; br label %start;"
        + loop("store float %g, ptr %a").replace("entry", "start")
    )


def converted(flags, mask):
    return loop(f"%o = and i64 %k, {mask}; %g = uitofp {flags} i64 %o to float; store float %g, ptr %a")


def either(first, second):
    return loop(f"%t = icmp eq i32 %u, 0; %g = select i1 %t, float {first}, float {second}; store float %g, ptr %a")


def walking(first="0", step="1", flags="nsw", before="", bound="%m"):
    """Stores at a narrow index. The target may assume `before` what only later iterations of the source show."""
    store = "%d = sext i32 %o to i64; %f = getelementptr inbounds float, ptr %p, i64 %d; store float %x, ptr %f"
    phi = f"%o = phi i32 [{first}, %entry], [%later, %latch]"
    return loop(f"{store}; %later = add {flags} i32 %o, {step}", before=before, phis=phi, bound=bound)


def strided(is_tested=False, bound="%m"):
    """The stride may be poison, which shows only in a second iteration."""
    test = "%t = icmp eq i32 %stride, 1; %g = or i1 %t, true; call void @llvm.assume(i1 %g)"
    return walking(step="%stride", before=test * is_tested, bound=bound)


def ending_by(limit, flags="nsw"):
    """A comparison of pointers makes the simulation look at the last iteration."""
    test = f"%s = sext i32 %u to i64; %g = add i64 %s, %m; %t = icmp sle i64 %g, {limit}; call void @llvm.assume(i1 %t)"
    return walking("%u", flags=flags, before=f"%w0 = icmp ult ptr %p, %q; {test}")


FROM_TABLE = loop(
    "%t = icmp eq i32 %u, 0; %o = select i1 %t, i64 8, i64 0; %f = getelementptr inbounds i8, ptr @table, i64 %o;"
    "%g = load float, ptr %f; store float %g, ptr %a"
)
PUT = "store float %y, ptr %q"
CASES = [
    *pairs("row", row(), correct=row(V2, 2),
           incorrect=[row(V2, 2, "nsw"), row(V2, 2, start="add i64 %r, 1"), row(V2, 2, start="and i64 %r, 65535")]),
    *pairs("complex row", row(shift=1), correct=row_by_bytes(8),
           incorrect=[row_by_bytes(4), row_by_bytes(8 + (1 << 63))]),
    *pairs("band", band(ABOVE), correct=band(EXTREME.format("smax")),
           incorrect=[band(EXTREME.format(each)) for each in ("smin", "umax")]),
    *pairs("NaN", of_class(3), correct=skipping("%t = fcmp uno float %v, 0.0"), incorrect=of_class(2)),
    *pairs("number", of_class(1020), correct=skipping("%t = fcmp ord float %v, 0.0"), incorrect=of_class(504)),
    *pairs("infinite", of_class(516), correct=of_magnitude("oeq"), incorrect=of_magnitude("ueq")),
    *pairs("finite", of_class(504), correct=of_magnitude("one"), incorrect=of_magnitude("une")),
    *pairs("trailing", loop("%o = sub i64 0, %i; %f = getelementptr float, ptr %p, i64 %o; store float %x, ptr %f"),
           correct=negated(0, "xor i64 %i, -1"), incorrect=[negated(1, "xor i64 %i, -1"), negated(0, "sub i64 0, %i")]),
    *pairs("joined", checked(quiet=PUT, value="%y"), correct=checked(quiet=PUT, value="%y"),
           incorrect=[checked(value="%y"), checked(PUT, PUT, "%y"), checked(quiet=PUT), checked("", PUT, "%y", "%y")]),
    *pairs("table", FROM_TABLE, correct=either(5.0, 2.0), incorrect=[either(2.0, 5.0), either(3.0, 2.0)]),
    *pairs("second iteration", strided(), WITH_STRIDE, correct=strided(True)),
    *pairs("one iteration", strided(bound="%n"), WITH_STRIDE, incorrect=strided(True, "%n")),
    *pairs("cannot wrap", walking("%u"), correct=ending_by(1 << 31), incorrect=ending_by((1 << 31) - 1)),
    *pairs("may wrap", walking("%u", flags=""), incorrect=ending_by(1 << 31, "")),
    *pairs("small", converted("", 255), correct=converted("nneg", 255)),
    *pairs("large", converted("", -256), incorrect=converted("nneg", -256)),
]  # fmt: skip
WRONG = [each for each in CASES if Verdict.INCORRECT in each.expected]


@pytest.mark.parametrize("case", CASES, ids=lambda each: each.name)
def test_only_a_right_twin_is_proved(case):
    assert bool(proof_of(case)) == (case not in WRONG)


@pytest.mark.parametrize("case", WRONG, ids=lambda each: each.name)
def test_a_lying_planner_proves_no_wrong_pair(case):
    assert not any(attempts(case, [WRONG.index(case)]))
