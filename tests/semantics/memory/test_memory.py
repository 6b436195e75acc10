"""Loads, stores, locals, globals and the promises of pointer parameters."""

from case import table, twins

MODULE = """
@g = global float 1.0
@h = global float 2.0
@c = constant [2 x float] [float 1.5, float 2.5]
@ptrs = constant [1 x ptr] [ptr @g]
declare void @use(ptr)
declare void @look(ptr captures(none))
declare void @tick()
declare ptr @get()
declare noalias ptr @fresh()
declare noalias ptr @malloc(i64)
declare void @free(ptr)
declare void @copy(ptr byval(float))
declare void @fill(ptr captures(none) initializes((0, 4))) memory(argmem: readwrite) nounwind
"""
P, PQ, PX = "float (ptr %p)", "float (ptr %p, ptr %q)", "float (ptr %p, float %x)"
VOID, X = "void (ptr %p, ptr %q)", "float (float %x)"
BOTH = "store float 1.0, ptr %p; store float 2.0, ptr %q"
LOAD = "%r = load float, ptr %p"

test_aliasing = table(
    twins("forwarding", PX, f"store float %x, ptr %p; {LOAD}",
          correct="store float %x, ptr %p; ret float %x", incorrect="ret float %x"),
    twins("may alias", PQ, f"{BOTH}; {LOAD}", incorrect=f"{BOTH}; ret float 1.0"),
    twins("noalias", "float (ptr noalias %p, ptr %q)", f"{BOTH}; {LOAD}", correct=f"{BOTH}; ret float 1.0"),
    twins("order", VOID, f"{BOTH}; ret void",
          incorrect=["store float 2.0, ptr %q; store float 1.0, ptr %p; ret void",
                     "void (ptr noalias %p, ptr %q) =>"]),
    twins("dead store", VOID, f"store float 3.0, ptr %p; {BOTH}; ret void", correct=f"{BOTH}; ret void"),
    twins("partly dead", VOID, "store double 3.0, ptr %p; store float 1.0, ptr %p; ret void",
          incorrect="store float 1.0, ptr %p; ret void"),
    twins("upper half", P,
          "store double 2.0, ptr %p; %a = getelementptr i8, ptr %p, i64 4; %r = load float, ptr %a",
          correct="store double 2.0, ptr %p; ret float 2.0", incorrect="store double 2.0, ptr %p; ret float 0.0"),
    twins("big-endian", P, f"store double 2.0, ptr %p; {LOAD}", 'target datalayout = "E"',
          correct="store double 2.0, ptr %p; ret float 2.0", incorrect="store double 2.0, ptr %p; ret float 0.0"),
    twins("lanes", PX, "store <2 x float> <float 1.0, float poison>, ptr %p, align 4; ret float %x",
          correct="store float 1.0, ptr %p; ret float %x",
          incorrect="store <2 x float> poison, ptr %p, align 4; ret float %x"),
    twins("stored back", P, LOAD, incorrect=f"{LOAD}; store float %r, ptr %p"),
    twins("loaded pointer", P, "%a = load ptr, ptr %p; store float 1.0, ptr %a; %r = load float, ptr %a",
          correct="%a = load ptr, ptr %p; store float 1.0, ptr %a; ret float 1.0",
          incorrect="%a = load ptr, ptr %p; store float 1.0, ptr %a; ret float 2.0"),
    twins("returned pointer", X, "%a = call ptr @get(); store float %x, ptr %a; %r = load float, ptr %a",
          incorrect="%a = call ptr @get(); store float %x, ptr %a; ret float 2.0"),
    twins("fixed address", X, "store float %x, ptr inttoptr (i64 4096 to ptr); ret float %x",
          unproved="ret float %x"),
    twins("null", X, "store float %x, ptr null; ret float %x", vacuous="ret float 0.0"),
    twins("valid null", f"{X} null_pointer_is_valid", "store float %x, ptr null; ret float %x",
          incorrect="ret float %x"),
    twins("other null", X, "store float %x, ptr addrspace(3) null; ret float %x", incorrect="ret float %x"),
    twins("undef pointer", X, "store volatile float %x, ptr addrspace(1) undef; ret float %x", vacuous="ret float 0.0"),
    twins("fresh memory", PX,
          "%a = call ptr @fresh(); store float %x, ptr %a; store float 1.0, ptr %p; %r = load float, ptr %a",
          unrefuted="%a = call ptr @fresh(); store float %x, ptr %a; store float 1.0, ptr %p; ret float %x"),
    twins("heap", X, "%a = call ptr @malloc(i64 4); store float %x, ptr %a; %r = load float, ptr %a;"
          "call void @free(ptr %a)", unrefuted="ret float %x"),
    twins("low bits", "i64 (ptr align 8 %p)", "%a = ptrtoint ptr %p to i64; %r = and i64 %a, 7",
          unrefuted="ret i64 0"),
    module=MODULE,
)  # fmt: skip

LOCAL = "%a = alloca float; store float %x, ptr %a"
RELOAD = "%r = load float, ptr %a"
RESTORE = "call void @llvm.stackrestore(ptr %t)"
START, END = (f"call void @llvm.lifetime.{each}.p0(ptr %a)" for each in ("start", "end"))

test_locals = table(
    twins("promotion", X, f"{LOCAL}; call void @tick(); {RELOAD}", correct="call void @tick(); ret float %x"),
    twins("escaped", X, f"{LOCAL}; call void @use(ptr %a); store float 1.0, ptr %a; call void @tick(); {RELOAD}",
          incorrect=[f"{LOCAL}; call void @use(ptr %a); store float 1.0, ptr %a; call void @tick(); ret float 1.0",
                     f"{LOCAL}; call void @use(ptr %a); call void @tick(); {RELOAD}"]),
    twins("lent", X, f"{LOCAL}; call void @look(ptr %a); store float 1.0, ptr %a; call void @tick(); {RELOAD}",
          correct=f"{LOCAL}; call void @look(ptr %a); call void @tick(); ret float 1.0",
          incorrect="%a = alloca float; call void @look(ptr %a); call void @tick(); ret float 1.0"),
    twins("lent and changed", X, f"{LOCAL}; call void @look(ptr %a); {RELOAD}",
          incorrect=f"{LOCAL}; call void @look(ptr %a); ret float %x"),
    twins("escapes on another path", "float (float %x, i1 %c)",
          f"{LOCAL}; br i1 %c, label %t, label %e; t: call void @use(ptr %a); br label %j; e: br label %j;"
          f"j: br i1 %c, label %u, label %v; u: ret float 0.0; v: call void @tick(); {RELOAD}",
          correct=f"{LOCAL}; br i1 %c, label %t, label %e; t: call void @use(ptr %a); ret float 0.0;"
          "e: call void @tick(); ret float %x"),
    twins("escapes in another order", "void (i1 %c)",
          "%a = alloca float; %b = alloca double; br i1 %c, label %t, label %e;"
          "t: call void @use(ptr %a); ret void; e: call void @use(ptr %b); ret void",
          correct="%a = alloca float; %b = alloca double; %n = xor i1 %c, true; br i1 %n, label %e, label %t;"
          "t: call void @use(ptr %a); ret void; e: call void @use(ptr %b); ret void"),
    twins("size", "void ()", "%a = alloca [2 x float], align 8; call void @use(ptr %a); ret void",
          correct="%b = alloca double, align 16; call void @use(ptr %b); ret void",
          unproved=["%a = alloca float, align 8; call void @use(ptr %a); ret void",
                    "%a = alloca [2 x float], align 4; call void @use(ptr %a); ret void"]),
    twins("escapes through a local", X,
          f"{LOCAL}; %b = alloca ptr; store ptr %a, ptr %b; call void @look(ptr %b); {RELOAD}",
          incorrect=f"{LOCAL}; %b = alloca ptr; store ptr %a, ptr %b; call void @look(ptr %b); ret float %x"),
    twins("comes back", X, f"{LOCAL}; call void @use(ptr %a); %b = call ptr @get(); store float 1.0, ptr %a;"
          f"store float 2.0, ptr %b; {RELOAD}",
          unproved=f"{LOCAL}; call void @use(ptr %a); %b = call ptr @get(); store float 1.0, ptr %a;"
          "store float 2.0, ptr %b; ret float 1.0"),
    twins("uninitialised", X, f"%a = alloca float; {RELOAD}",
          correct=["ret float undef", "ret float 3.0"], incorrect="ret float poison"),
    twins("out of bounds", X, "ret float %x", incorrect="%a = alloca half; store float %x, ptr %a; ret float %x"),
    twins("lifetime", X, f"%a = alloca float; {START}; store float %x, ptr %a; {RELOAD}; {END}",
          correct="ret float %x",
          incorrect=[f"%a = alloca float; {START}; store float %x, ptr %a; {END}; {RELOAD}",
                     f"%a = alloca float; {START}; {END}; store float %x, ptr %a; ret float %x",
                     f"{LOCAL}; {START}; ret float %x"]),
    twins("dead", X, f"%a = alloca float; {START}; {END}; {RELOAD}", correct="ret float poison"),
    twins("variable size", "float (i64 %n)", f"%a = alloca float, i64 %n; store float 1.0, ptr %a; {RELOAD}",
          correct="ret float 1.0", incorrect=f"%a = alloca half, i64 %n; store float 1.0, ptr %a; {RELOAD}"),
    twins("stack restored", X, f"%t = call ptr @llvm.stacksave(); {LOCAL}; {RELOAD}; {RESTORE}",
          correct="ret float %x", unproved=f"%t = call ptr @llvm.stacksave(); {LOCAL}; {RESTORE}; {RELOAD}",
          incorrect=f"%t = call ptr @llvm.stacksave(); {LOCAL}; {RESTORE}; store float %x, ptr %a; ret float %x"),
    twins("by value", X, f"{LOCAL}; call void @copy(ptr byval(float) %a); {RELOAD}",
          correct=f"{LOCAL}; call void @copy(ptr byval(float) %a); ret float %x",
          incorrect="%a = alloca float; call void @copy(ptr byval(float) %a); ret float %x"),
    twins("own copy", "float (ptr byval(float) %p, ptr %q)", f"{LOAD}; store float 1.0, ptr %p",
          correct=LOAD, incorrect="%r = load float, ptr %q"),
    twins("initialised by the callee", X, f"{LOCAL}; call void @fill(ptr %a); {RELOAD}",
          unrefuted=f"%a = alloca float; call void @fill(ptr %a); {RELOAD}"),
    module=MODULE,
)  # fmt: skip

test_globals = table(
    twins("variable", "float ()", "%r = load float, ptr @g", incorrect=["ret float 1.0", "%r = load float, ptr @h"]),
    twins("constant", "float ()", "call void @tick(); %r = load float, ptr getelementptr (i8, ptr @c, i64 4)",
          correct="call void @tick(); ret float 2.5", incorrect="call void @tick(); ret float 1.5"),
    twins("table", "float (i64 %i)", "%a = getelementptr inbounds float, ptr @c, i64 %i; %r = load float, ptr %a",
          correct="%z = icmp eq i64 %i, 0; %r = select i1 %z, float 1.5, float 2.5", incorrect="ret float 1.5"),
    twins("pointer table", "float ()", "%a = load ptr, ptr @ptrs; %r = load float, ptr %a",
          correct="%r = load float, ptr @g", incorrect="%r = load float, ptr @h"),
    twins("read-only", "void ()", "ret void", incorrect="store float 1.5, ptr @c; ret void"),
    twins("argument may point to it", P, "store float 3.0, ptr @g; store float 4.0, ptr %p; %r = load float, ptr @g",
          incorrect="store float 3.0, ptr @g; store float 4.0, ptr %p; ret float 3.0"),
    twins("too small to alias", P, "store float 3.0, ptr @g; store double 4.0, ptr %p; %r = load float, ptr @g",
          correct="store float 3.0, ptr @g; store double 4.0, ptr %p; ret float 3.0"),
    module=MODULE,
)  # fmt: skip

GEP = "ptr (ptr %p, i64 %i)"
COPY = "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 {}, i1 false); ret void"
MOVE = COPY.replace("memcpy", "memmove")
SET = "call void @llvm.memset.p0.i64(ptr %p, i8 {}, i64 {}, i1 false)"
SIZED = "void (ptr %p, ptr %q, i64 %n)"

test_addresses_and_ranges = table(
    twins("inbounds", GEP, "%r = getelementptr inbounds float, ptr %p, i64 %i",
          correct=["%r = getelementptr nusw float, ptr %p, i64 %i",
                   "%j = shl nsw i64 %i, 2; %r = getelementptr inbounds i8, ptr %p, i64 %j"],
          incorrect=["%r = getelementptr inbounds nuw float, ptr %p, i64 %i",
                     "%r = getelementptr inbounds double, ptr %p, i64 %i"]),
    twins("plain", GEP, "%r = getelementptr float, ptr %p, i64 %i",
          incorrect="%r = getelementptr inbounds float, ptr %p, i64 %i"),
    twins("forwards", GEP, "%r = getelementptr inbounds i8, ptr %p, i64 4",
          correct="%r = getelementptr inbounds nuw i8, ptr %p, i64 4"),
    twins("forwards without bounds", GEP, "%r = getelementptr nusw i8, ptr %p, i64 4",
          unrefuted="%r = getelementptr nusw nuw i8, ptr %p, i64 4"),
    twins("alignment", P, f"{LOAD}, align 4", correct=f"{LOAD}, align 1", incorrect=f"{LOAD}, align 16"),
    twins("speculation", P, "ret float 0.0", incorrect=f"{LOAD}; ret float 0.0"),
    twins("safe speculation", "float (ptr align 4 dereferenceable(4) %p)", "ret float 0.0",
          correct=f"{LOAD}; ret float 0.0", incorrect="%r = load double, ptr %p, align 4; ret float 0.0"),
    twins("volatile", P, "%a = load volatile float, ptr %p; %r = load volatile float, ptr %p",
          incorrect=["%r = load volatile float, ptr %p", f"%a = load volatile float, ptr %p; {LOAD}"]),
    twins("volatile null", X, "store volatile float %x, ptr null; ret float %x", incorrect="ret float %x"),
    twins("copy", VOID, COPY.format(4),
          correct=[MOVE.format(4), "%v = load <4 x i8>, ptr %q, align 1; store <4 x i8> %v, ptr %p, align 1; ret void"],
          incorrect=[COPY.format(2), COPY.format(8)]),
    twins("one poison byte spoils an integer", VOID, COPY.format(8),
          incorrect="%v = load i64, ptr %q, align 1; store i64 %v, ptr %p, align 1; ret void"),
    twins("move", VOID, MOVE.format(4), incorrect=COPY.format(4)),
    twins("copied float", X, f"{LOCAL}; %p = alloca float;"
          f"call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 4, i1 false); {LOAD}", correct="ret float %x"),
    twins("copied pointer", P, "%a = alloca ptr; %b = alloca ptr; store ptr %p, ptr %a;"
          "call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 8, i1 false); %c = load ptr, ptr %b;"
          "%r = load float, ptr %c", correct=LOAD),
    twins("fill", P, f"{SET.format(0, 4)}; {LOAD}",
          correct="store float 0.0, ptr %p; ret float 0.0", incorrect="store float -0.0, ptr %p; ret float 0.0"),
    twins("long fill", "float ()", f"%p = alloca [9000 x float]; {SET.format(64, 36000)}; {LOAD}",
          correct="ret float 0x4008080800000000", incorrect="ret float 0.0"),
    twins("fill of any length", SIZED, f"{SET.format(0, '%n')}; ret void",
          correct=f"%m = add i64 %n, 0; {SET.format(0, '%m')}; ret void",
          incorrect=[f"{SET.format(1, '%n')}; ret void", f"%m = lshr i64 %n, 1; {SET.format(0, '%m')}; ret void"]),
    twins("copy of any length", SIZED, COPY.format("%n"), correct=MOVE.format("%n"), incorrect="ret void"),
    module=MODULE,
)  # fmt: skip

KEEP = "store ptr %p, ptr %q; ret void"

test_parameter_promises = table(
    twins("reader", P, LOAD,
          correct=["float (ptr readonly captures(none) %p) memory(argmem: read) nounwind willreturn nofree nosync =>",
                   "float (ptr noundef nonnull align 4 dereferenceable(4) %p) =>"],
          incorrect=["float (ptr writeonly %p) =>", "float (ptr readnone %p) =>", f"{P} memory(none) =>",
                     "float (ptr dereferenceable(8) %p) =>", f"{P} memory(read, argmem: none) =>"]),
    twins("global reader", P, "%r = load float, ptr @g",
          correct=f"{P} memory(read, argmem: none) =>", incorrect=f"{P} memory(argmem: read) =>"),
    twins("indirect reader", P, "%a = load ptr, ptr %p; %r = load float, ptr %a",
          correct=f"{P} memory(read) =>", incorrect=f"{P} memory(argmem: read) =>"),
    twins("private", X, f"{LOCAL}; %r = load float, ptr @c", correct=f"{X} memory(none) =>"),
    twins("kept", VOID, KEEP,
          correct="void (ptr %p, ptr writeonly captures(none) %q) =>",
          incorrect=["void (ptr captures(none) %p, ptr %q) =>", "void (ptr captures(address) %p, ptr %q) =>",
                     "void (ptr captures(ret: address, provenance) %p, ptr %q) =>"]),
    twins("kept through a local", "void (ptr %p)",
          "%q = alloca ptr; store ptr %p, ptr %q; call void @use(ptr %q); ret void",
          unproved="void (ptr captures(none) %p) =>"),
    twins("handed back", "ptr (ptr %p)", "%r = getelementptr i8, ptr %p, i64 4",
          correct="ptr (ptr readnone captures(ret: address, provenance) %p) =>",
          incorrect=["ptr (ptr captures(none) %p) =>", "ptr (ptr returned %p) =>"]),
    twins("compared", "i1 (ptr %p, ptr %q)", "%r = icmp eq ptr %p, %q",
          correct="i1 (ptr captures(address) %p, ptr captures(address) %q) =>",
          unproved="i1 (ptr captures(none) %p, ptr %q) =>"),
    twins("initialises", PQ, f"{BOTH}; {LOAD}",
          correct="float (ptr initializes((0, 4)) %p, ptr initializes((0, 4)) %q) =>",
          unproved="float (ptr initializes((0, 8)) %p, ptr %q) =>"),
    twins("reads first", P, f"{LOAD}; store float 1.0, ptr %p", unproved="float (ptr initializes((0, 4)) %p) =>"),
    twins("dead on return", "void (ptr dead_on_return %p)", "store float 1.0, ptr %p; ret void",
          unrefuted="ret void"),
    twins("promise moved", PQ, f"{LOAD}; %s = load float, ptr %q, !invariant.load !0", "!0 = !{}",
          unproved=f"{LOAD}, !invariant.load !0; %s = load float, ptr %q"),
    module=MODULE,
)  # fmt: skip

SOMETIMES = "br i1 %c, label %t, label %e; t: %r = load float, ptr %p; ret float %r; e: ret float 0.0"
ALWAYS = "%v = load float, ptr %p; %r = select i1 %c, float %v, float 0.0"


def speculation(name, verdict, between, marks=""):
    """A load that was made before the call is made after it whatever the condition."""
    before = f"%a = load float, ptr %p; {between}; "
    return twins(name, f"float (ptr {marks} %p, i1 %c)", before + SOMETIMES, **{verdict: before + ALWAYS})


test_freeing = table(
    speculation("any call", "incorrect", "call void @tick()"),
    speculation("nofree", "correct", "call void @tick() nofree nosync"),
    speculation("by another thread", "incorrect", "call void @tick() nofree"),
    speculation("dereferenceable", "correct", "call void @tick()", "dereferenceable(4)"),
    speculation("out of reach", "correct", "call void @tick()", "noalias"),
    speculation("handed over", "incorrect", "call void @use(ptr %p) memory(argmem: readwrite)"),
    speculation("another's", "correct", "%l = alloca i8; call void @use(ptr %l) memory(argmem: readwrite)"),
    speculation("in a loop", "unproved",
                "br label %l; l: %i = phi i32 [0, %0], [%j, %s]; %j = add i32 %i, 1; %k = icmp eq i32 %i, 99;"
                "br i1 %k, label %u, label %s; u: call void @tick(); br label %s;"
                "s: %d = load volatile i1, ptr @g; br i1 %d, label %l, label %x; x: %z = add i32 0, 0"),
    twins("variable", "float (i1 %c)", "call void @tick(); " + SOMETIMES.replace("%p", "@g"),
          correct="call void @tick(); " + ALWAYS.replace("%p", "@g")),
    module=MODULE,
)  # fmt: skip

MOVED = "%a = getelementptr {} i8, ptr @g, i64 %n; %r = icmp {}"
PAIR = "store { i8, float } zeroinitializer, ptr %p, align 4; ret void"
FIELDS = "store i8 0, ptr %p, align 4; %a = getelementptr i8, ptr %p, i64 4; store float 0.0, ptr %a; ret void"
PEEK = "%a = getelementptr i8, ptr %p, i64 1; %r = load i8, ptr %a"
BYTE = "%b = zext i1 %c to i8; store i8 %b, ptr %p; ret void"

test_what_is_left_open = table(
    twins("wraps to null", "i1 (i64 %n)", MOVED.format("", "eq ptr %a, null"), unproved="ret i1 false"),
    twins("stays inside", "i1 (i64 %n)", MOVED.format("inbounds", "eq ptr %a, null"), correct="ret i1 false"),
    twins("wraps below", "i1 (i64 %n)", MOVED.format("", "ult ptr %a, @g"), unproved="ret i1 false"),
    twins("stays above", "i1 (i64 %n)", MOVED.format("inbounds", "ult ptr %a, @g"), correct="ret i1 false"),
    twins("may be null", "ptr (i64 %n)", "%r = getelementptr i8, ptr @g, i64 %n", unproved="nonnull ptr (i64 %n) =>"),
    twins("padding is spoilt", "void (ptr %p)", PAIR, correct=[FIELDS, "store i64 0, ptr %p, align 4; ret void"]),
    twins("padding is read", "i8 (ptr %p)", PAIR.replace("ret void", PEEK), correct=PAIR.replace("void", "i8 7")),
    twins("padding is kept", "void (ptr %p)", FIELDS, incorrect=PAIR),
    twins("an i1 is no byte", "void (ptr %p, i1 %c)", "store i1 %c, ptr %p; ret void", unknown=BYTE),
    twins("spare bits are zero", "void (ptr %p, i1 %c)", BYTE, incorrect="store i1 %c, ptr %p; ret void"),
    twins("a constant's padding", "i16 ()", "%r = load i16, ptr @s", "@s = constant { i8, i32 } { i8 7, i32 1 }",
          correct="ret i16 7"),
    twins("declared constant", "float ()", "%a = load float, ptr @k; call void @tick(); %r = load float, ptr @k",
          "@k = external constant float", correct="%r = load float, ptr @k; call void @tick()"),
    twins("reads a constant", "float ()", "%r = load float, ptr @k", "@k = external constant float",
          correct="float () memory(none) =>"),
    twins("empty", "float ()", "%r = load float, ptr @e", "@e = constant {} zeroinitializer",
          vacuous="ret float poison"),
    twins("preferred alignment", "float ()", "%r = load float, ptr @a", "@a = global [8 x float] zeroinitializer",
          unrefuted="%r = load float, ptr @a, align 16"),
    twins("own copy", "void (ptr byval(float) %p)", "store float 1.0, ptr %p; ret void",
          incorrect=["void (ptr readonly byval(float) %p) =>", "void (ptr byval(float) %p) memory(read) =>"]),
    module=MODULE,
)  # fmt: skip
