"""Unknown calls, what attributes promise of them, and callees in the module."""

from case import table, twins

MODULE = """
@g = global float 1.0
declare void @tick()
declare void @tock()
declare void @show(float)
declare float @any(float)
declare float @through(ptr)
declare float @pure(float) memory(none) nounwind willreturn
declare float @safe(float) memory(none) nounwind willreturn speculatable
declare float @spins(float) memory(none) nounwind
declare float @reads(float) memory(read) nounwind willreturn
declare float @peek(ptr) memory(argmem: read) nounwind willreturn
declare void @poke(ptr) memory(argmem: write) nounwind willreturn
declare void @log_it() memory(inaccessiblemem: readwrite) nounwind willreturn nofree nosync
declare ptr @same(ptr returned)
declare void @die() noreturn
declare i64 @strlen(ptr)
declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)
define float @square(float %x) { %r = fmul float %x, %x  ret float %r }
define weak float @replaceable(float %x) { ret float %x }
define float @checked(float noundef nofpclass(nan) %x) { ret float %x }
define void @bump(ptr byval(float) %p) { store float 9.0, ptr %p  ret void }
define void @set(ptr %p) { store float 9.0, ptr %p  ret void }
"""
X, PX, XC = "float (float %x)", "float (ptr %p, float %x)", "float (float %x, i1 %c)"
RELOAD = "%r = load float, ptr %p"
LET_OUT = "%a = call float @through(ptr %p); store float 1.0, ptr %p; call void @tick()"


def twice(call, between=""):
    """The sum of two calls, and the same with the second call left out."""
    between += ";" if between else ""
    return (
        f"%a = {call}; {between} %b = {call}; %r = fadd float %a, %b",
        f"%a = {call}; {between} %r = fadd float %a, %a",
    )


def merging(name, verdict, *call):
    source, target = twice(*call)
    return twins(name, PX, source, **{verdict: target})


def guarded(callee):
    """A call that is made only if `%c`, and the same call made in any case."""
    call = f"%a = call float @{callee}(float %x)"
    return f"br i1 %c, label %t, label %e; t: {call}; ret float %a; e: ret float 0.0", (
        f"{call}; %r = select i1 %c, float %a, float 0.0"
    )


test_unknown_calls = table(
    twins("order", "void ()", "call void @tick(); call void @tock(); ret void",
          incorrect=["call void @tock(); call void @tick(); ret void", "call void @tick(); ret void",
                     "call void @tick(); call void @tock(); call void @tock(); ret void"]),
    twins("argument", X, "%y = fmul float %x, 2.0; call void @show(float %y); ret float %x",
          correct="%y = fadd float %x, %x; call void @show(float %y); ret float %x",
          incorrect="call void @show(float %x); ret float %x"),
    twins("printed", "void (ptr %p, double %x)", "call i32 (ptr, ...) @printf(ptr %p, double %x); ret void",
          incorrect="%y = fadd double %x, 0.0; call i32 (ptr, ...) @printf(ptr %p, double %y); ret void"),
    twins("store before", X, "store float %x, ptr @g; call void @tick(); store float 0.0, ptr @g; ret float %x",
          incorrect="call void @tick(); store float 0.0, ptr @g; ret float %x"),
    twins("store unseen", X, "store float %x, ptr @g; call void @log_it(); store float 0.0, ptr @g; ret float %x",
          correct="call void @log_it(); store float 0.0, ptr @g; ret float %x"),
    twins("store before a call that may throw", X,
          "store float %x, ptr @g; call void @tick() memory(inaccessiblemem: readwrite);"
          "store float 0.0, ptr @g; ret float %x",
          unproved="call void @tick() memory(inaccessiblemem: readwrite); store float 0.0, ptr @g; ret float %x"),
    merging("any", "incorrect", "call float @any(float %x)"),
    merging("pure", "correct", "call float @pure(float %x)", "call void @tick()"),
    merging("spins", "correct", "call float @spins(float %x)"),
    merging("reads", "correct", "call float @reads(float %x)"),
    merging("reads after a store", "unproved", "call float @reads(float %x)", "store float %x, ptr @g"),
    merging("reads after a call", "unproved", "call float @reads(float %x)", "call void @tick()"),
    merging("peeks", "correct", "call float @peek(ptr %p)"),
    merging("peeks after a store", "unproved", "call float @peek(ptr %p)", "store float %x, ptr %p"),
    twins("peeks at a local", X, "%p = alloca float; store float %x, ptr %p; %r = call float @peek(ptr %p)",
          unproved="%p = alloca float; store float 1.0, ptr %p; %r = call float @peek(ptr %p)"),
    twins("pure of other arguments", X, "%r = call float @pure(float %x)",
          incorrect=["%r = call float @pure(float 1.0)", "%r = call float @safe(float %x)"]),
    twins("unused", X, "%a = call float @pure(float %x); %b = call float @reads(float %x); ret float %x",
          correct="ret float %x"),
    twins("unused, may spin", X, "%a = call float @spins(float %x); ret float %x", incorrect="ret float %x"),
    twins("speculated", XC, guarded("pure")[0], incorrect=guarded("pure")[1]),
    twins("speculatable", XC, guarded("safe")[0], correct=guarded("safe")[1]),
    twins("dead write", X, "%p = alloca float; call void @poke(ptr %p); ret float %x", unrefuted="ret float %x"),
    twins("overwritten write", PX, "call void @poke(ptr %p); %r = load float, ptr %p",
          incorrect="%r = load float, ptr %p; call void @poke(ptr %p)"),
    twins("undefined after a call", "void ()", "call void @tick(); unreachable",
          correct="call void @tick(); call void @tock(); ret void", incorrect="unreachable"),
    twins("undefined after a call that returns", "void ()", "call void @log_it(); unreachable",
          vacuous="unreachable"),
    twins("division hoisted", "i8 (i8 %n)", "call void @tick(); %r = udiv i8 1, %n",
          incorrect="%r = udiv i8 1, %n; call void @tick()"),
    twins("no return", X, "call void @die(); ret float %x", correct="call void @die(); unreachable"),
    twins("library attributes", "i64 (ptr %p)", "%r = call i64 @strlen(ptr %p)",
          unrefuted="%r = call i64 @strlen(ptr noundef nonnull dereferenceable(1) %p)"),
    twins("noalias argument", "float (ptr noalias %p)", "store float 1.0, ptr %p; call void @tick(); " + RELOAD,
          correct="store float 1.0, ptr %p; call void @tick(); ret float 1.0"),
    twins("noalias argument let out", "float (ptr noalias %p)", f"{LET_OUT}; {RELOAD}",
          incorrect=f"{LET_OUT}; ret float 1.0"),
    twins("returned local", X, "%a = alloca float; %p = call ptr @same(ptr %a); store float %x, ptr %p; " + RELOAD,
          incorrect="%a = alloca float; %p = call ptr @same(ptr %a); ret float 1.0"),
    twins("indirect", "float (ptr %p, ptr %q)", "%r = call float %p(float 1.0)",
          incorrect="%r = call float %q(float 1.0)", correct="float (ptr nonnull %p, ptr %q) =>"),
    twins("convention", X, "%r = call float @any(float %x)", unproved="%r = call fastcc float @any(float %x)"),
    module=MODULE,
)  # fmt: skip

test_inferred_attributes = table(
    twins("unknown callee", X, "%r = call float @any(float %x)",
          incorrect=[*(f"{X} {each} =>" for each in ("nounwind", "willreturn", "nofree", "nosync", "norecurse",
                                                      "noreturn", "memory(read)", "memory(argmem: readwrite)")),
                     "noundef float (float %x) =>", "nofpclass(nan) float (float %x) =>",
                     "%r = call float @any(float %x) nounwind", "%r = call float @any(float noundef %x)",
                     "%r = call nnan float @any(float %x)"]),
    twins("pure callee", X, "%r = call float @pure(float %x)",
          correct=f"{X} memory(none) nounwind willreturn nofree nosync mustprogress =>",
          unproved=f"{X} speculatable =>"),
    twins("reading callee", X, "%r = call float @reads(float %x)",
          correct=f"{X} memory(read) nofree nosync nounwind =>", unproved=f"{X} memory(none) =>"),
    twins("argument memory", PX, "call void @poke(ptr %p); ret float %x",
          correct=f"{PX} memory(argmem: write) =>",
          incorrect=["float (ptr readonly %p, float %x) =>", f"{PX} memory(argmem: read) =>"]),
    twins("passed on", PX, "%r = call float @through(ptr %p)", incorrect="float (ptr captures(none) %p, float %x) =>"),
    twins("global as argument", X, "%r = call float @peek(ptr @g)",
          correct=f"{X} memory(read, argmem: none) =>", unproved=f"{X} memory(argmem: read) =>"),
    twins("volatile", PX, "%r = load volatile float, ptr %p", incorrect=f"{PX} nosync =>"),
    twins("spinning callee", X, "%r = call float @spins(float %x)", incorrect=f"{X} willreturn =>"),
    twins("progress", f"{X} mustprogress memory(none)", "%r = call float @spins(float %x)",
          unrefuted=f"{X} mustprogress memory(none) willreturn =>"),
    module=MODULE,
)  # fmt: skip

CATCHES = f"{X} personality ptr @__gxx_personality_v0"
SEALED = f"{X} nounwind personality ptr @__gxx_personality_v0 =>"
INVOKE = (
    "%r = invoke float @{}(float %x) to label %ok unwind label %bad;"
    "bad: %e = landingpad {{ ptr, i32 }} cleanup; {}; ok: ret float %r"
)
RECURSIVE = (
    "%z = icmp eq i8 %n, 0; br i1 %z, label %t, label %e; t: ret float %x;"
    "e: %m = sub i8 %n, 1; %y = {}; %r = call float @f(float %y, i8 %m)"
)

test_callees_and_exceptions = table(
    twins("inlining", X, "%r = call float @square(float %x)",
          correct=["%r = fmul float %x, %x", f"{X} memory(none) nounwind willreturn =>"],
          incorrect="%r = fadd float %x, %x"),
    twins("weak callee", X, "%r = call float @replaceable(float %x)", incorrect="ret float %x"),
    twins("callee's promise", X, "ret float %x", incorrect="%r = call float @checked(float %x)"),
    twins("callee's copy", PX, "store float %x, ptr %p; call void @bump(ptr byval(float) %p); %r = load float, ptr %p",
          correct="store float %x, ptr %p; ret float %x", incorrect="store float 9.0, ptr %p; ret float 9.0"),
    twins("promise at the call", PX, "call void @set(ptr %p); ret float %x",
          correct="store float 9.0, ptr %p; ret float %x",
          unproved=["call void @set(ptr readonly %p); ret float %x",
                    "call void @set(ptr %p) memory(argmem: read); ret float %x"]),
    twins("recursion", "float (float %x, i8 %n)", RECURSIVE.format("fmul float %x, 2.0"),
          correct=RECURSIVE.format("fadd float %x, %x"),
          unproved=[RECURSIVE.format("fmul float %x, 3.0"), "float (float %x, i8 %n) norecurse =>",
                    "float (float %x, i8 %n) willreturn =>"]),
    twins("recursive promises", "float (float %x, i8 %n)", RECURSIVE.format("call float @pure(float %x)"),
          correct="float (float %x, i8 %n) nounwind nofree nosync memory(none) =>"),
    twins("recursive thrower", "float (float %x, i8 %n)", RECURSIVE.format("call float @any(float %x)"),
          unproved="float (float %x, i8 %n) nounwind =>"),
    twins("known pointer", X, "%p = alloca ptr; store ptr @square, ptr %p; %g = load ptr, ptr %p;"
          "%r = call float %g(float %x)", correct="%r = fmul float %x, %x", incorrect="ret float %x"),
    twins("internal", f"internal {X}", "ret float %x", unknown="internal float (float nofpclass(nan) %x) =>"),
    twins("handler", CATCHES, INVOKE.format("any", "ret float 1.0"),
          incorrect=[INVOKE.format("any", "ret float 2.0"), "%r = call float @any(float %x)"],
          unknown=SEALED),
    twins("catches all", CATCHES, INVOKE.format("any", "ret float 1.0").replace("cleanup", "catch ptr null"),
          correct=SEALED),
    twins("catches some", CATCHES, INVOKE.format("any", "ret float 1.0").replace("cleanup", "catch ptr @g"),
          unproved=SEALED),
    twins("cannot throw", CATCHES, INVOKE.format("pure", "ret float 1.0"), correct="%r = call float @pure(float %x)"),
    twins("rethrown", CATCHES, INVOKE.format("any", "resume { ptr, i32 } %e"),
          unrefuted="%r = call float @any(float %x)", unproved=SEALED),
    module=MODULE,
)  # fmt: skip

THROWERS = """
define float @passes(float %x) { %a = call float @any(float %x)  call void @tick()  ret float %a }
define float @sealed(float %x) nounwind { %a = call float @any(float %x)  ret float %a }
define float @cleans(float %x) personality ptr @__gxx_personality_v0 {
  %r = invoke float @any(float %x) to label %ok unwind label %bad
bad: %e = landingpad { ptr, i32 } cleanup  call void @tock() nounwind  resume { ptr, i32 } %e
ok: ret float %r
}
"""
HANDLER = "bad: %e = landingpad { ptr, i32 } cleanup; "
SECOND = "invoke void @tick() to label %ok unwind label %bad"
INLINED = (
    "%r = invoke float @any(float %x) to label %on unwind label %bad;"
    f"on: {SECOND}; {HANDLER} ret float 1.0; ok: ret float %r"
)
RETHROW = "resume { ptr, i32 } %e"

test_invoking_a_function_of_the_module = table(
    twins("cannot throw", CATCHES, INVOKE.format("square", "ret float 1.0"), correct="%r = fmul float %x, %x"),
    twins("passes it on", CATCHES, INVOKE.format("passes", "ret float 1.0"),
          correct=INLINED, unknown=SEALED,
          incorrect=[INLINED.replace("1.0", "2.0"), "%r = call float @passes(float %x)",
                     INLINED.replace(SECOND, "call void @tick(); br label %ok")]),
    twins("promises not to", CATCHES, INVOKE.format("sealed", "ret float 1.0"),
          correct=INVOKE.format("any", "ret float 2.0")),
    twins("newly promises not to", CATCHES, INVOKE.format("any", "ret float 1.0"),
          incorrect=INVOKE.format("sealed", "ret float 1.0")),
    twins("cleans up", CATCHES, INVOKE.format("cleans", RETHROW),
          correct=INVOKE.format("any", f"call void @tock() nounwind; {RETHROW}"),
          incorrect=INVOKE.format("any", RETHROW)),
    module=MODULE + THROWERS,
)  # fmt: skip

LENT = "%l = alloca float; store float %x, ptr %l; {} call void @poke(ptr %l); ret float %x"
ESCAPED = "%l = alloca float; call float @through(ptr %l); {} call void @tick(); ret float %x"
LENGTH = "%n = call i64 @strlen(ptr %p); call i32 (ptr, ...) @printf(ptr %p); "

test_what_llvm_knows_of_a_call = table(
    twins("lends a local", X, LENT.format(""), incorrect=LENT.format("tail"), correct=f"{X} memory(none) =>"),
    twins("has let a local out", X, ESCAPED.format(""), unproved=ESCAPED.format("tail")),
    twins("has no local", X, "%r = call float @any(float %x)", correct="%r = tail call float @any(float %x)"),
    twins("looks at an address", "void (ptr %p)", "call void @watch(ptr %p); ret void",
          "declare void @watch(ptr) memory(read)",
          correct="void (ptr captures(address) %p) =>", incorrect="void (ptr captures(none) %p) =>"),
    twins("a length", "i1 (ptr %p)", LENGTH + "%r = icmp slt i64 %n, 0", unrefuted=LENGTH + "ret i1 false"),
    twins("a float beside it", PX, LENGTH + "%r = fadd float %x, 0.0", incorrect=LENGTH + "ret float %x"),
    twins("an allocation", "ptr ()", "%r = call ptr @get(i32 8)", "declare ptr @get(i32) allocsize(0)",
          unrefuted="%r = call dereferenceable_or_null(8) ptr @get(i32 8)"),
    twins("other types", X, "%r = call float @tick()", unrefuted="unreachable"),
    twins("listed callees", "void (ptr %p)", "call void %p(), !callees !0; ret void", "!0 = !{ptr @tick}",
          unrefuted="call void @tick(); ret void"),
    module=MODULE,
)  # fmt: skip
