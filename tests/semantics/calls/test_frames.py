"""The promises of calls: those of the function, of callees that are run, of intrinsics and of unknown callees."""

from case import table, twins

MODULE = """
@g = global i32 0
@slot = global ptr null
@c = constant i32 7
declare void @tick()
declare void @use(ptr)
declare void @by_value(ptr byval(i32))
declare void @init(ptr captures(none)) nounwind willreturn memory(argmem: write)
declare void @spins() memory(none) nounwind
declare double @frexp(double, ptr)
define void @set(ptr %p) { store i32 1, ptr %p  ret void }
define void @set_global(ptr %p) { store i32 1, ptr @g  ret void }
define void @set_both(ptr %p, ptr %q) { store i32 1, ptr %p  store i32 2, ptr %q  ret void }
define void @keep(ptr %p) { store ptr %p, ptr @slot  ret void }
define void @lazy(ptr initializes((0, 4)) %p) { ret void }
define ptr @dangling() { %a = alloca i32  ret ptr %a }
"""
P, V, PQ = "i32 (ptr %p)", "void (ptr %p)", "void (ptr %p, ptr %q)"
LOAD, STORE = "%r = load i32, ptr %p", "store i32 1, ptr %p"
MOVE = "call void @llvm.memmove.p0.p0.i64(ptr {0} %p, ptr {0} %q, i64 8, i1 false); ret void"
FILL = "%a = alloca i32; {} call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 4, i1 false); %r = load i32, ptr %a"


def called(call, *attributes):
    """A call with no attribute in its gap, and with each of these."""
    plain, *marked = (f"call void {call.format(each)}; ret void" for each in ("", *attributes))
    return plain, marked


def marks(name, signature, call, **verdicts):
    return twins(name, signature, called(call)[0], **{key: called(call, *each)[1] for key, each in verdicts.items()})


test_callees_that_are_run = table(
    marks("argument", V, "@set(ptr {} %p)", correct=["writeonly", "captures(none)", "noalias", "initializes((0, 4))"],
          incorrect=["readonly", "readnone"], unknown=["initializes((0, 8))"]),
    marks("memory", V, "@set(ptr %p) {}", correct=["memory(argmem: write)"],
          incorrect=["memory(read)", "memory(readwrite, argmem: none)"]),
    marks("a variable is no argument", "void ()", "@set_global(ptr @g) {}", correct=["memory(write, argmem: none)"],
          incorrect=["memory(argmem: write)"]),
    marks("aliasing", PQ, "@set_both(ptr {} %p, ptr %q)", incorrect=["noalias"]),
    marks("kept", V, "@keep(ptr {} %p)", correct=["readnone"], incorrect=["captures(none)", "captures(address)"]),
    twins("a ban ends with its call", V, f"call void @set(ptr %p); {STORE}; store i32 2, ptr @g; ret void",
          correct=f"call void @set(ptr %p) memory(argmem: write); {STORE}; store i32 2, ptr @g; ret void"),
    twins("a tail call", "i32 ()", "%a = alloca i32; call void @set(ptr %a); %r = load i32, ptr %a",
          correct="ret i32 1", incorrect="%a = alloca i32; tail call void @set(ptr %a); %r = load i32, ptr %a"),
    twins("left undef", V, f"call void @lazy(ptr %p); {STORE}; ret void",
          unknown=f"{STORE}; call void @lazy(ptr %p); ret void"),
    twins("a local ends with its call", "i32 ()", "%p = call ptr @dangling(); ret i32 0",
          incorrect="%p = call ptr @dangling(); store i8 0, ptr %p; ret i32 0",
          unknown=f"%p = call ptr @dangling(); {LOAD}; ret i32 0"),
    module=MODULE,
)  # fmt: skip

test_intrinsics_and_library_calls = table(
    twins("overlap", PQ, MOVE.format(""), correct=MOVE.format("captures(none)"),
          incorrect=[MOVE.format(each) for each in ("noalias", "readonly")]),
    twins("tail", "i32 ()", FILL.format(""), correct="ret i32 0", incorrect=FILL.format("tail")),
    twins("a result in memory", "double (ptr %p)", "%r = call double @frexp(double 8.0, ptr %p)",
          correct="%r = call double @frexp(double 8.0, ptr writeonly captures(none) %p) memory(argmem: write)",
          incorrect="%r = call double @frexp(double 8.0, ptr %p) memory(read)"),
    twins("a trap", "void ()", "call void @llvm.trap(); unreachable",
          correct="void () nounwind memory(inaccessiblemem: write) =>",
          incorrect=["void () willreturn =>", "void () memory(none) =>"]),
    twins("inaccessible memory excuses nothing", "i32 () memory(none)", "call void @llvm.sideeffect(); ret i32 1",
          unknown="call void @llvm.sideeffect(); ret i32 2"),
    module=MODULE,
)  # fmt: skip

test_unknown_callees = table(
    marks("captures", V, "@use(ptr {} %p)", incorrect=["captures(address)", "captures(ret: address, provenance)"],
          unknown=["noalias", "initializes((0, 4))"]),
    marks("its own copy", V, "@by_value(ptr byval(i32) {} %p)", unknown=["readnone"]),
    twins("through memory", V, "store ptr %p, ptr @slot; call void @tick(); store ptr null, ptr @slot; ret void",
          unknown=["void (ptr readonly %p) =>", "void (ptr captures(none) %p) =>"]),
    twins("written twice", V, "call void @init(ptr %p); call void @init(ptr %p); ret void",
          unknown="call void @init(ptr %p); ret void"),
    twins("written once", V, "call void @init(ptr %p); ret void", incorrect="ret void"),
    twins("progress is the callee's own", "void () mustprogress", "call void @spins(); ret void", unknown="ret void"),
    twins("another pointer", "i32 (ptr noalias %p, ptr %q)", f"{STORE}; call void @use(ptr %q); {LOAD}",
          correct=f"{STORE}; call void @use(ptr %q); ret i32 1"),
    twins("the same pointer", "i32 (ptr noalias %p)", f"{STORE}; call void @use(ptr %p); {LOAD}",
          incorrect=f"{STORE}; call void @use(ptr %p); ret i32 1"),
    module=MODULE,
)  # fmt: skip

HALF = "store i16 1, ptr %p; " + LOAD
SAME = "%e = icmp eq ptr %p, %q; %r = select i1 %e, i32 1, i32 {}"
test_nothing_milder_than_undefined_behaviour_excuses_the_source = table(
    twins("read back", "i32 (ptr writeonly %p)", f"{STORE}; {LOAD}",
          correct=f"{STORE}; ret i32 1", incorrect=f"{STORE}; ret i32 2"),
    twins("read first", "i32 (ptr writeonly %p)", f"{LOAD}; {STORE}",
          correct=f"{STORE}; ret i32 poison", incorrect="store i32 2, ptr %p; ret i32 poison"),
    twins("half written", P, HALF, incorrect=[f"{P} memory(argmem: write) =>", "i32 (ptr writeonly %p) =>"]),
    twins("a constant is always readable", f"{P} memory(none)", LOAD, incorrect="ret i32 2"),
    twins("compared", "i32 (ptr captures(none) %p, ptr captures(none) %q)", SAME.format(1),
          correct="ret i32 1", incorrect="ret i32 2"),
    twins("compared anew", "i32 (ptr %p, ptr %q)", SAME.format(0), unknown="i32 (ptr captures(none) %p, ptr %q) =>"),
    twins("returned for poison", "ptr (ptr captures(none) %p)", "ret ptr poison",
          correct="ret ptr null", incorrect="ret ptr %p"),
    twins("no callback", "void () nocallback", "call void @tick(); ret void", incorrect="void () norecurse =>"),
    module=MODULE,
)  # fmt: skip

SPIN = "br label %l; l: {} br i1 %c, label %l, label %x; x: ret void"
test_loops_that_never_end = table(
    twins("may spin", "void (i1 %c)", SPIN.format(""), incorrect="void (i1 %c) willreturn =>"),
    twins("must progress", "void (i1 %c) mustprogress", SPIN.format(""), correct="ret void"),
    twins("interacts", "void (i1 %c) mustprogress", SPIN.format("call void @llvm.sideeffect();"),
          incorrect=["void (i1 %c) mustprogress willreturn =>", "ret void"]),
    module=MODULE,
)  # fmt: skip
