"""Loops: proved where they run in step, refuted by unrolling, and never proved by a bound."""

from case import table, twins

MODULE = """
declare void @tick()
declare void @show(float)
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
"""
XN, PN = "float (float %x, i32 %n)", "float (ptr %p, i32 %n)"


def loop(step, start="0.0", before="", phis="", test="icmp ult i32 %j, %n", after="ret float %t", mark=""):
    """A counted loop that carries `%s`, whose next value `%t` is made by `step`."""
    parts = (
        *("entry:", before, "br label %l; l: %i = phi i32 [0, %entry], [%j, %l]", phis),
        *(f"%s = phi float [{start}, %entry], [%t, %l]", step, f"%j = add i32 %i, 1; %c = {test}"),
        *(f"br i1 %c, label %l, label %e{mark}; e:", after),
    )
    return ";".join(filter(None, parts))


ADD, DOUBLE = "%t = fadd float %s, %x", "%y = fmul float %x, 2.0"
LATE = "%k = icmp eq i32 %i, 1000; %y = select i1 %k, float 1.0, float %x; %t = fadd float %s, %y"
NEGATE, CAPPED = "%t = fneg float %s", "%m = call i32 @llvm.umin(i32 %n, i32 999)"
UNLESS_NAN = "%k = fcmp uno float %s, 0.0; call void @llvm.assume(i1 %k); %t = fneg float %s"
ELEMENT = "%a = getelementptr inbounds float, ptr %p, i32 %i; %v = load float, ptr %a"
WALK = "%a = phi ptr [%p, %entry], [%b, %l]"
STEP = "%v = load float, ptr %a; %b = getelementptr inbounds float, ptr %a, i32 1; %t = fadd float %s, %v"
SCALE = ELEMENT + "; %t = {}; store float %t, ptr %a"
NESTED = (
    "entry: br label %o; o: %k = phi i32 [0, %entry], [%m, %x1]; %u = phi float [%x, %entry], [%t, %x1]; br label %l;"
    "l: %i = phi i32 [0, %o], [%j, %l]; %s = phi float [%u, %o], [%t, %l]; %t = {}; %j = add i32 %i, 1;"
    "%c = icmp ult i32 %j, %n; br i1 %c, label %l, label %x1;"
    "x1: %m = add i32 %k, 1; %d = icmp ult i32 %m, %n; br i1 %d, label %o, label %e; e: ret float %t"
)
SHOW = "call void @show(float %y); %t = fneg float %s"
IN_MEMORY = (
    "entry: %m = alloca float; store float 0.0, ptr %m; br label %l; l: %i = phi i32 [0, %entry], [%j, %l];"
    "%s = load float, ptr %m; {}; store float %t, ptr %m; %j = add i32 %i, 1; %c = icmp ult i32 %j, %n;"
    "br i1 %c, label %l, label %e; e: %r = load float, ptr %m"
)

test_in_step = table(
    twins("sum", XN, loop(ADD),
          correct=[loop("%t = fadd float %x, %s"), loop(ADD, test="icmp ugt i32 %n, %j"),
                   loop(ADD).replace("%s", "%acc").replace("%i ", "%count ").replace("%i,", "%count,")],
          incorrect=[loop(ADD, "-0.0"), loop(ADD, test="icmp ule i32 %j, %n"), loop(ADD, after="ret float %s")],
          unknown=loop(LATE)),
    twins("late exit", XN, loop(NEGATE), unknown=loop(NEGATE, test="icmp ult i32 %j, %m", before=CAPPED)),
    twins("hoisting", XN, loop(f"{DOUBLE}; %t = fadd float %s, %y"),
          correct=loop("%t = fadd float %s, %y", before=DOUBLE)),
    twins("dead phi", XN, loop(f"{ADD}; %w = fmul float %d, %x", phis="%d = phi float [1.0, %entry], [%w, %l]"),
          correct=loop(ADD)),
    twins("new phi", XN, loop(ADD),
          unproved=loop(LATE.replace("%i,", "%d,") + "; %w = add i32 %d, 1",
                        phis="%d = phi i32 [0, %entry], [%w, %l]")),
    twins("constant phi", XN, loop("%t = fadd float %s, %d", phis="%d = phi float [%x, %entry], [%d, %l]"),
          correct=loop(ADD)),
    twins("never NaN", XN, loop(NEGATE, "1.0"),
          correct=loop("%t = fneg nnan ninf float %s", "1.0")),
    twins("undefined in other turns", XN, loop(UNLESS_NAN, "0x7FF8000000000000", test="fcmp olt float %x, %s"),
          unproved=loop(UNLESS_NAN, "1.0", test="fcmp olt float %x, %s")),
    twins("grows", XN, loop("%t = fmul float %s, 2.0", "1.0"), correct=loop("%t = fmul nnan float %s, 2.0", "1.0"),
          unproved=loop("%t = fmul ninf float %s, 2.0", "1.0")),
    twins("nested", XN, NESTED.format("fmul float %s, 2.0"),
          correct=NESTED.format("fadd float %s, %s"), incorrect=NESTED.format("fmul float %s, 4.0")),
    twins("known count", "float (float %x)", loop("%t = fneg float %s", "%x", test="icmp ult i32 %j, 100"),
          correct="ret float %x", incorrect="%r = fneg float %x"),
    twins("few turns", "float (float %x, i1 %b)",
          loop("%t = fneg float %s", "%x", "%n = select i1 %b, i32 2, i32 4"), correct="ret float %x"),
    twins("calls", XN, loop(f"call void @tick(); {ADD}"), correct=loop(f"{ADD}; call void @tick()"),
          incorrect=loop(ADD, before="call void @tick()")),
    module=MODULE,
)  # fmt: skip

test_choices = table(
    twins("frozen before", XN, loop(SHOW, before="%y = freeze float poison"),
          correct=loop(SHOW.replace("%y", "0.0")),
          incorrect=[loop(f"%y = freeze float poison; {SHOW}"), loop(f"%y = uitofp i32 %i to float; {SHOW}")]),
    twins("frozen inside", XN, loop(f"%y = freeze float poison; {SHOW}"),
          correct=loop(SHOW, before="%y = freeze float poison")),
    twins("sunk NaN", XN, loop(SHOW, before=DOUBLE), incorrect=loop(f"{DOUBLE}; {SHOW}")),
    twins("branches on undef", "void ()",
          "br i1 undef, label %l, label %e; l: br i1 undef, label %l, label %e; e: ret void",
          vacuous="unreachable"),
    twins("undef start", XN, loop(ADD, "undef"), correct=loop(ADD, "0.0")),
    twins("defined start", XN, loop(ADD, "0.0"), incorrect=[loop(ADD, "undef"), loop(ADD, "poison")]),
    module=MODULE,
)  # fmt: skip

WHILE = (
    "entry: br label %l; l: %i = phi i32 [0, %entry], [%j, %b]; %c = icmp ult i32 %i, %n; br i1 %c, label %b, label %e;"
    "b: %j = add i32 %i, 1; %k = icmp eq i32 %i, 99; %v = select i1 %k, float 1.0, float 0.0; {}; br label %l;"
    "e: ret float 0.0"
)
STORING = WHILE.format("store float 0.0, ptr %p")
COUNTING = loop(ELEMENT.replace("i32 %i", "i64 %w").replace("%a =", "%w = {} i32 %i to i64; %a =") + "; " + NEGATE)

test_memory = table(
    twins("store after the exit", PN, STORING, incorrect=WHILE.format(""),
          unknown=WHILE.format("store float %v, ptr %p")),
    twins("no store", PN, WHILE.format(""), incorrect=STORING),
    twins("counter stays positive", PN, COUNTING.format("sext").replace("add i32", "add nsw i32"),
          correct=COUNTING.format("zext nneg").replace("add i32", "add nuw nsw i32")),
    twins("counter wraps", PN, COUNTING.format("sext"), unproved=COUNTING.format("zext nneg")),
    twins("scaling", PN, loop(SCALE.format("fmul float %v, 2.0")),
          correct=[loop(SCALE.format("fadd float %v, %v")), f"{PN} memory(argmem: readwrite) nounwind =>"],
          incorrect=loop(SCALE.format("fmul float %v, 3.0"))),
    twins("walking pointer", PN, loop(STEP, phis=WALK),
          correct="float (ptr readonly captures(none) %p, i32 %n) memory(argmem: read) =>",
          incorrect="float (ptr writeonly %p, i32 %n) =>"),
    twins("load hoisted past a store", PN,
          loop("%v = load float, ptr %p; %t = fneg float %v; store float %t, ptr %p"),
          incorrect=loop("%t = fneg float %v; store float %t, ptr %p", before="%v = load float, ptr %p")),
    twins("load hoisted", PN, loop("%v = load float, ptr %p; %t = fadd float %s, %v"),
          correct=loop("%t = fadd float %s, %v", before="%v = load float, ptr %p")),
    twins("local", XN, IN_MEMORY.format(ADD), correct=IN_MEMORY.format("%t = fadd float %x, %s"),
          incorrect=IN_MEMORY.format("%t = fsub float %s, %x")),
    twins("promotion", XN, IN_MEMORY.format(ADD), correct=loop(ADD), incorrect=loop(ADD, "1.0")),
    twins("aliasing across turns", "float (ptr %p, ptr %q, i32 %n)",
          loop("%k = icmp eq i32 %i, 77; %a = select i1 %k, ptr %p, ptr %q; store float %s, ptr %a;" + NEGATE),
          unproved="float (ptr noalias %p, ptr %q, i32 %n) =>"),
    module=MODULE,
)  # fmt: skip

SPIN = loop(ADD, test="fcmp une float %t, 1.0")
NOISY = loop(f"call void @tick() nounwind willreturn; {ADD}", test="fcmp une float %t, 1.0")

test_ending = table(
    twins("may spin", XN, SPIN,
          unproved=[f"{XN} willreturn =>", f"{XN} mustprogress =>",
                    SPIN.replace("label %e", "label %e, !llvm.loop !0")]),
    twins("must progress", f"{XN} mustprogress", SPIN, correct=f"{XN} mustprogress willreturn =>"),
    twins("progresses for ever", f"{XN} mustprogress", NOISY, unproved=f"{XN} mustprogress willreturn =>"),
    twins("deleted", XN, loop(ADD, test="fcmp une float %t, 1.0", after="ret float %x"), unproved="ret float %x"),
    twins("endless", "void ()", "ret void", unproved="br label %l; l: br label %l"),
    module=MODULE,
)  # fmt: skip
