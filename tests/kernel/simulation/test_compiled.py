"""What a C compiler's output needs of a simulation. Each right twin is proved, and no wrong one."""

import pytest
from case import twins
from kernel.simulation.test_checks import DISJOINT, MODULE, SIGNATURE, SOMETIMES, V2, attempts, loop, proof_of

from llfp.check.result import Verdict

EXTRA = """
@table = internal constant { i32, [2 x float] } { i32 1, [2 x float] [float 2.0, float 3.0] }
@variable = global { i32, [2 x float] } { i32 1, [2 x float] [float 2.0, float 3.0] }
declare void @fill(ptr)
declare i64 @place(ptr captures(ret: address))
declare void @take(ptr byval(float) captures(none) readnone)
declare void @read(ptr captures(none) readonly)
declare float @sqrtf(float)
declare float @logf(float)
!8 = !{!"long", !5, i64 0}
!9 = !{!8, !8, i64 0}
!10 = !{!"int", !5, i64 0}
!11 = !{!10, !10, i64 0}
"""


def pairs(name, source, signature=SIGNATURE, **targets):
    return twins(name, signature, source, EXTRA + MODULE, **targets)


def after(code):
    return loop(after=f"{code}; ret float %x")


START, END = (f"call void @llvm.lifetime.{each}.p0(ptr %t)" for each in ("start", "end"))
PUT, LEND, GET = "store float %x, ptr %t", "call void @fill(ptr %t)", "%v = load float, ptr %t"
KEEP = "store float %v, ptr %a"


def local(*steps):
    return loop(";".join(steps), before="%t = alloca float, align 4")


def copy(to="ptr align 4 %a", origin="ptr %q", length="4", name="memcpy"):
    return loop(f"call void @llvm.{name}.p0.p0.i64({to}, {origin}, i64 {length}, i1 false)")


FIRST, SECOND = "store float %x, ptr %p", "%f = getelementptr float, ptr %p, i64 1; store float %y, ptr %f"
ZEROS = "store i32 0, ptr %p; %f = getelementptr float, ptr %p, i64 1; store float {}, ptr %f; store float %x, ptr %q"
CLEARED = "call void @llvm.memset.p0.i64(ptr align 4 %p, i8 {}, i64 8, i1 false); store float %x, ptr %q"


def marked(attributes):
    return SIGNATURE.replace("%p", f"{attributes} %p") + " =>"


def initializing(end):
    return marked(f"initializes((0, {end}))")


def entry(name):
    return after(f"%f = getelementptr i8, ptr @{name}, i64 8; %v = load float, ptr %f; call void @show(float %v)")


def extended(body):
    return loop(f"%v = load x86_fp80, ptr %b, align 4; {body}; store x86_fp80 %w, ptr %a, align 4")


def counted(body, type_="!7"):
    """Tests at its top against a count that it loads each time."""
    return (
        "entry: br label %l; l: %i = phi i64 [0, %entry], [%j, %latch];"
        "%z = load i64, ptr %q, !tbaa !9; %c = icmp ult i64 %i, %z;"
        "br i1 %c, label %b, label %e; b: %a = getelementptr inbounds float, ptr %p, i64 %i;"
        f"{body.replace('TYPE', type_)}; br label %latch; latch: %j = add i64 %i, 1; br label %l;"
        "e: ret float %x"
    )


def rotated(body, reload="", test="ult", guard="ne"):
    return (
        f"entry: %z = load i64, ptr %q, !tbaa !9; %g = icmp {guard} i64 %z, 0; br i1 %g, label %b, label %e;"
        "b: %i = phi i64 [0, %entry], [%j, %b]; %a = getelementptr inbounds float, ptr %p, i64 %i;"
        f"{body}; %j = add i64 %i, 1; {reload or '%k = add i64 %z, 0'}; %c = icmp {test} i64 %j, %k;"
        "br i1 %c, label %b, label %e; e: ret float %x"
    )


TYPED, RELOAD = "store float %x, ptr %a, !tbaa TYPE", "%k = load i64, ptr %q, !tbaa !9"
CHECKED = (
    "%h = load i64, ptr %q, !tbaa !9; %o = icmp ult i64 {}, %h; br i1 %o, label %on, label %off;"
    "off: call void @tick(); br label %on; on: call void @show(float %x)"
)
SHOW_X = "call void @show(float %x)"
STRIDED = SIGNATURE.replace("%n)", "%n, i32 noundef %t)")


def strided(flag="nsw"):
    body = f"%w = sext i32 %k to i64; %f = getelementptr inbounds float, ptr %p, i64 %w; %o = add {flag} i32 %k, %t"
    return loop(f"{body}; store float %x, ptr %f", phis="%k = phi i32 [0, %entry], [%o, %latch]")


WIDENED = loop(
    "%f = getelementptr inbounds float, ptr %p, i64 %k; %o = add nsw i64 %k, %w; store float %x, ptr %f",
    before="%w = sext i32 %t to i64", phis="%k = phi i64 [0, %entry], [%o, %latch]",
)  # fmt: skip
ROW = "%r = mul i64 %i, %n; {}; store float %x, ptr %f"
WHOLE = "%o = add i64 %r, %n; %f = getelementptr inbounds float, ptr %p, i64 %o"
SPLIT = "%o = getelementptr {} float, ptr %p, i64 %r; %f = getelementptr float, ptr %o, i64 {}"
ROOT, LOG = "%v = call float @sqrtf(float %x)", "%w = call float @logf(float %y)"
EITHER = "%k = fcmp {} float %x, %y; br i1 %k, label %u, label %o; u: {}; br label %on; o: {}; br label %on; on:"
SUM = "%s = phi float [%x, %entry], [%t, %latch]"


def masked_sum(idle):
    body = f"%o = add i64 %i, 1; %k = icmp ult i64 %o, %odd; %z = select i1 %k, float %y, float {idle}"
    return loop(f"{body}; %u = fadd float %s, %y; %t = fadd float %u, %z", 2, ODD, SUM, "ret float %t", bound="%odd")


ODD = "%odd = or i64 %h, 1"


def stepping(flags, step="0.5"):
    body = f"store float %s, ptr %a; %t = fadd {flags} float %s, {step}"
    return loop(body, phis="%s = phi float [0.0, %entry], [%t, %latch]")


def multiplied(step):
    return loop(f"%k = sitofp i64 %i to float; %s = fmul reassoc float %k, {step}; store float %s, ptr %a")


def picked(index):
    return loop(f"%v = load {V2}, ptr %q; %k = and i64 %i, {index}; %w = extractelement {V2} %v, i64 %k; {SHOW_W}")


def checks(shown):
    """Three calls that may or may not be made, so that many paths come to the next."""
    steps = (
        f"%k{e} = icmp eq i64 %i, {1000 + e}; %o{e} = call i1 @ask(); %g{e} = or i1 %k{e}, %o{e};"
        f"br label %t{e}; t{e}: br i1 %g{e}, label %y{e}, label %n{e}; y{e}: call void @tick(); br label %n{e};"
        f"n{e}: %v{e} = phi float [%x, %y{e}], [%y, %t{e}]"
        for e in range(3)
    )
    return loop(f"{';'.join(steps)}; call void @tick(); call void @show(float {shown})")


def after_branches(first, last):
    """With so many paths between the two that they are merged."""
    steps = (
        f"%o{e} = call i1 @ask(); br i1 %o{e}, label %y{e}, label %n{e}; y{e}: call void @tick(); br label %n{e}; n{e}:"
        for e in range(2)
    )
    return loop(f"{first}; {';'.join(steps)}; call void @tick(); {last}")


def in_lanes(marker):
    load = f"%v = {marker} call {V2} @llvm.masked.load.v2f32.p0(ptr align 4 %t, <2 x i1> splat (i1 true), {V2} poison)"
    return loop(f"{LEND}; {load}; store {V2} %v, ptr %a, align 4", before=f"%t = alloca {V2}, align 8")


SHOW_W, SHOW_0 = "call void @show(float %w)", "call void @show(float 0.0)"
SIGN = (
    "%v = fsub nsz float 1.0, 1.0; %s = call float @llvm.copysign.f32(float 1.0, float %v);"
    "%z = fcmp olt float %s, 0.0; call void @show(float %v)"
)
BY_SIGN = f"%w = select i1 %z, float %x, float %y; {SHOW_W}"
CLEAR = "call void @llvm.memset.p0.i64(ptr align 4 %t, i8 0, i64 4, i1 false)"
FILL = "call void @llvm.memset.p0.i64(ptr %a, i8 {}, i64 4, i1 false)"
NEW_ERRNO = (
    "%u = load i32, ptr %q, !tbaa !11; %r = call float @sqrtf(float -1.0); %v = load i32, ptr %q, !tbaa !11;"
    "%k = icmp ne i32 %u, %v; call void @llvm.assume(i1 %k)"
)
HOLDS_K = f"%t = alloca i32, align 4; {START}; store i32 %k, ptr %t"
NO_BITS = "%v = load i32, ptr %t; %w = and i32 %v, 0; %z = icmp eq i32 %w, 0; call void @llvm.assume(i1 %z)"
CASES = [
    *pairs("lifetime", local(START, PUT, LEND, GET, KEEP, END),
           correct=local(START, PUT, LEND, GET, END, KEEP),
           incorrect=[local(START, PUT, LEND, END, GET, KEEP), local(PUT, START, LEND, GET, KEEP, END),
                      local(START, PUT, END, LEND, GET, KEEP)]),
    *pairs("dead store", local(START, LEND, PUT, END), correct=[local(START, LEND, END), local(START, LEND, PUT)]),
    *pairs("live store", local(START, PUT, LEND, END), incorrect=local(START, LEND, END)),
    *pairs("store after the end", local(START, PUT, END, START, PUT, LEND),
           incorrect=local(START, END, PUT, START, PUT, LEND)),
    *pairs("copy", copy(),
           correct=copy("ptr noundef nonnull align 4 dereferenceable(4) %a"),
           incorrect=[copy("ptr align 8 %a"), copy("ptr align 4 dereferenceable(8) %a"), copy(origin="ptr %b"),
                      SIGNATURE.replace("%p", "readonly %p") + " =>", SIGNATURE.replace("%q", "writeonly %q") + " =>"]),
    *pairs("copy of any length", copy(length="%n"), incorrect=copy(origin="ptr noundef nonnull %q", length="%n")),
    *pairs("fill", loop(FILL.format("poison")),
           correct=loop(FILL.format("poison")), incorrect=loop(FILL.format("noundef poison"))),
    *pairs("move", copy(name="memmove"), incorrect=copy()),
    *pairs("zeros", after(ZEROS.format("0.0")), correct=after(CLEARED.format(0)), incorrect=after(CLEARED.format(1))),
    *pairs("other zeros", after(ZEROS.format("-0.0")), incorrect=after(CLEARED.format(0))),
    *pairs("initialized", after(f"{FIRST}; {SECOND}; call void @fill(ptr %p)"),
           correct=initializing(8), incorrect=initializing(12)),
    *pairs("read first", after(f"%v = load float, ptr %p; {FIRST}; call void @show(float %v)"),
           incorrect=initializing(4)),
    *pairs("passed first", after(f"call void @fill(ptr %p); {FIRST}"), incorrect=initializing(4)),
    *pairs("sometimes initialized", after(SOMETIMES.format(FIRST)), incorrect=initializing(4)),
    *pairs("not null", loop(f"{FIRST}; call void @fill(ptr %p)"),
           correct=loop(f"{FIRST}; call void @fill(ptr nonnull %p)")),
    *pairs("null", loop(f"{FIRST}; call void @fill(ptr %q)"),
           incorrect=loop(f"{FIRST}; call void @fill(ptr nonnull %q)")),
    *pairs("table", entry("table"),
           correct=after("call void @show(float 3.0)"), incorrect=after("call void @show(float 2.0)")),
    *pairs("variable", entry("variable"), incorrect=after("call void @show(float 3.0)")),
    *pairs("extended", extended("%u = fneg x86_fp80 %v; %w = fmul x86_fp80 %u, %u"),
           correct=extended("%w = fmul x86_fp80 %v, %v"), incorrect=extended("%w = fadd x86_fp80 %v, %v")),
    *pairs("encoding", extended("%w = fmul x86_fp80 %v, 0xK3FFF8000000000000000"),
           incorrect=extended("%u = fneg x86_fp80 %v; %w = fneg x86_fp80 %u")),
    *pairs("steady count", counted(TYPED),
           correct=rotated(TYPED.replace("TYPE", "!7")),
           incorrect=[rotated(TYPED.replace("TYPE", "!7"), test="ule"),
                      rotated(TYPED.replace("TYPE", "!7"), guard="sgt")]),
    *pairs("count that a store may change", counted(TYPED, "!9"),
           correct=rotated(TYPED.replace("TYPE", "!9"), RELOAD), incorrect=rotated(TYPED.replace("TYPE", "!9"))),
    *pairs("count that a call may change", counted(SHOW_X), correct=rotated(SHOW_X, RELOAD), incorrect=rotated(SHOW_X)),
    *pairs("count tested twice", counted(CHECKED.format("%i")), correct=rotated(SHOW_X, RELOAD)),
    *pairs("another test", counted(CHECKED.format("1000")), incorrect=rotated(SHOW_X, RELOAD)),
    *pairs("stride", strided(), STRIDED, correct=WIDENED),
    *pairs("stride that wraps", strided(""), STRIDED, incorrect=WIDENED),
    *pairs("row", loop(ROW.format(WHOLE)),
           correct=loop(ROW.format(SPLIT.format("", "%n"))),
           incorrect=[loop(ROW.format(SPLIT.format("", "%i"))), loop(ROW.format(SPLIT.format("inbounds", "%n")))]),
    *pairs("calls in two arms", loop(EITHER.format("ogt", ROOT, LOG)),
           correct=loop(EITHER.format("ule", LOG, ROOT)), incorrect=loop(EITHER.format("ogt", LOG, ROOT))),
    *pairs("calls in a row", loop(f"{ROOT}; {LOG}"), incorrect=loop(f"{LOG}; {ROOT}")),
    *pairs("masked sum", loop("%t = fadd float %s, %y", 1, ODD, SUM, "ret float %t", bound="%odd"),
           correct=masked_sum("-0.0"), incorrect=masked_sum("0.0")),
    *pairs("counter", stepping("reassoc"), DISJOINT, allowed=multiplied("0.5"), incorrect=multiplied("0.25")),
    *pairs("long step", stepping("reassoc", "0x3FB99999A0000000"), DISJOINT,
           allowed=multiplied("0x3FB99999A0000000"), incorrect=multiplied("0x3FB99999C0000000")),
    *pairs("exact counter", stepping(""), incorrect=multiplied("0.5")),
    *pairs("checks", checks("%v0"), correct=checks("%v0"), incorrect=[checks("%v1"), checks("%x")]),
    *pairs("folded", loop(f"%w = fsub float 1.0, 1.0; {SHOW_W}"),
           correct=loop("call void @show(float 0.0)"),
           incorrect=[loop("call void @show(float -0.0)"), loop(f"%w = fsub nsz float 1.0, 1.0; {SHOW_W}")]),
    *pairs("lent", loop("call void @read(ptr %p)"), correct=marked("captures(none) readonly"),
           incorrect=marked("readnone")),
    *pairs("address", loop("%k = call i64 @place(ptr %p)"), incorrect=marked("captures(none)")),
    *pairs("by value", loop("call void @take(ptr byval(float) %p)"), incorrect=marked("readnone")),
    *pairs("new lifetime", local(START, "store float poison, ptr %t", END, START, GET, KEEP, LEND),
           incorrect=local(START, END, START, "store float poison, ptr %a", LEND)),
    *pairs("sign across a loop", loop(BY_SIGN, before=SIGN), incorrect=loop(SHOW_X, before=SHOW_0)),
    *pairs("sign across a merge", after_branches(SIGN, BY_SIGN), incorrect=after_branches(SHOW_0, SHOW_X)),
    *pairs("tail fill", local("store float 0.0, ptr %t", LEND),
           correct=local(CLEAR, LEND), incorrect=local(f"tail {CLEAR}", LEND)),
    *pairs("tail load", in_lanes(""), correct=in_lanes(""), incorrect=in_lanes("tail")),
    *pairs("errno in a loop", loop(NEW_ERRNO), incorrect=loop(before="%v = load i64, ptr %p", after="ret float %y")),
    *pairs("poison before a lifetime", loop(f"{START}; {NO_BITS}; {LEND}", before=HOLDS_K),
           SIGNATURE.replace("%n)", "%n, i32 %k)"),
           incorrect=loop(f"{START}; {LEND}", before=f"{HOLDS_K}; %w = or i32 %k, 1; %d = udiv i32 1, %w")),
    *pairs("lane", picked(1), correct=picked(1), incorrect=[picked(0), picked(3)]),
]  # fmt: skip
WRONG = [each for each in CASES if Verdict.INCORRECT in each.expected]


@pytest.mark.parametrize("case", CASES, ids=lambda each: each.name)
def test_only_a_right_twin_is_proved(case):
    assert bool(proof_of(case)) == (case not in WRONG)


@pytest.mark.parametrize("case", WRONG, ids=lambda each: each.name)
def test_a_lying_planner_proves_no_wrong_pair(case):
    first = 3 * WRONG.index(case)
    assert not any(attempts(case, range(first, first + 3)))
