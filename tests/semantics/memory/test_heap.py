"""Allocations: what may be forwarded and dropped, what escapes, what fails, and what is freed."""

from case import case, table, twins

import llfp

MODULE = """
@g = global ptr null
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare ptr @aligned_alloc(i64, i64)
declare void @free(ptr)
declare ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPvm(ptr, i64) nobuiltin
declare ptr @__rust_alloc(i64, i64 allocalign) allockind("alloc,uninitialized,aligned") "alloc-family"="__rust_alloc"
declare void @__rust_dealloc(ptr allocptr, i64, i64) allockind("free") "alloc-family"="__rust_alloc"
declare void @use(ptr)
declare void @poke(ptr) memory(argmem: readwrite)
declare void @tick()
"""
NEW, FREE = "%p = call ptr @malloc(i64 8);", "call void @free(ptr %p);"
ZEROS = "%p = call ptr @calloc(i64 2, i64 4);"
PUT, GET, USE = "store double %x, ptr %p;", "%r = load double, ptr %p;", "call void @use(ptr %p);"
X, RET, SAME, GIVE = "double (double %x)", "ret double %r", "ret double %x", "ret ptr %p"
CHECK = "%c = icmp eq ptr %p, null; br i1 %c, label %n, label %y; n: ret double 0.0; y:"
TICK = "call void @tick();"
SHOWN = f"{NEW} %a = ptrtoint ptr %p to i64; store i64 %a, ptr @g; {PUT} {TICK}"


def distance(end):
    start = f"{NEW} %e = getelementptr i8, ptr %p, i64 8; %a = ptrtoint ptr %p to i64; %b = ptrtoint ptr {end} to i64;"
    return f"{start} %d = sub i64 %b, %a; store i64 %d, ptr @g; {PUT} {TICK}"


def operator(marks):
    return f"%p = call ptr @_Znwm(i64 8) {marks}; {PUT} {GET} call void @_ZdlPvm(ptr %p, i64 8) {marks}; {RET}"


test_private = table(
    twins("dropped", X, NEW + PUT + GET + FREE + RET, correct=[SAME, NEW + FREE + SAME], incorrect="ret double 0.0",
          unknown=NEW + SAME),
    twins("may fail", X, NEW + CHECK + PUT + GET + FREE + RET, correct=SAME, incorrect="ret double 0.0",
          unknown=NEW + PUT + FREE + SAME),
    twins("made anew", X, SAME, unknown=NEW + FREE + SAME),
    twins("zeroed", "double ()", ZEROS + GET + RET, correct="ret double 0.0", incorrect="ret double 1.0"),
    twins("hidden from calls", X, NEW + PUT + TICK + GET + RET, correct=TICK + SAME),
    twins("used after it is freed", X, NEW + PUT + GET + FREE + RET, incorrect=NEW + PUT + FREE + GET + RET),
    twins("freed twice", X, NEW + FREE + SAME, incorrect=NEW + FREE + FREE + SAME),
    twins("too short", X, NEW + PUT + SAME, incorrect=NEW + "store i128 0, ptr %p, align 8;" + SAME),
    twins("moved", X, f"{NEW} {PUT} %q = call ptr @realloc(ptr %p, i64 16); %r = load double, ptr %q",
          correct=SAME, incorrect="ret double 0.0"),
    twins("aligned", "i64 ()", "%p = call ptr @aligned_alloc(i64 32, i64 64); %a = ptrtoint ptr %p to i64;"
          "%r = and i64 %a, 31", correct="ret i64 0"),
    twins("its address is tested", X, f"{NEW} %a = ptrtoint ptr %p to i64; %c = icmp eq i64 %a, 0; {PUT} {TICK} {GET}"
          f"%s = select i1 %c, double 0.0, double %r; ret double %s", correct=TICK + SAME),
    twins("its address gets out", X, SHOWN + GET + RET, unproved=SHOWN + SAME),
    twins("measured", X, distance("%e") + GET + RET, correct=f"store i64 8, ptr @g; {TICK} {SAME}"),
    twins("measured from another object", X, distance("@g") + GET + RET, unproved=distance("@g") + SAME),
    twins("a new expression", X, operator("builtin"), correct=SAME, incorrect="ret double 0.0"),
    twins("a call of the operator", X, operator(""), unproved=SAME),
    twins("Rust's", X, f"%p = call ptr @__rust_alloc(i64 8, i64 8); {PUT} {GET}"
          f"call void @__rust_dealloc(ptr %p, i64 8, i64 8); {RET}", correct=SAME, unproved="ret double 0.0"),
    module=MODULE,
)  # fmt: skip

CLEAR = "call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false);"
KEEP, POKE = "store ptr %p, ptr @g;", "call void @poke(ptr %p);"
INNER = f"%o = call ptr @malloc(i64 16); {NEW} store ptr %p, ptr %o;"
test_escaping = table(
    twins("returned", "ptr (double %x)", NEW + PUT + GIVE, correct=NEW + CLEAR + PUT + GIVE, incorrect=NEW + GIVE,
          unproved=f"%p = alloca double; {PUT} {GIVE}"),
    twins("cleared", "ptr ()", NEW + CLEAR + GIVE, correct=ZEROS + GIVE),
    twins("not cleared", "ptr ()", ZEROS + GIVE, incorrect=NEW + GIVE),
    twins("kept", X, NEW + KEEP + PUT + SAME, correct=NEW + PUT + KEEP + SAME, incorrect=NEW + KEEP + SAME),
    twins("inside another", "ptr (double %x)", f"{INNER} {PUT} ret ptr %o", incorrect=f"{INNER} ret ptr %o"),
    twins("lent", X, NEW + PUT + USE + GET + RET, incorrect=[NEW + PUT + USE + SAME, NEW + USE + GET + RET]),
    twins("a callee may free it", X, NEW + USE + SAME, incorrect=NEW + USE + GET + SAME),
    twins("through its argument alone", X, NEW + POKE + SAME, incorrect=NEW + POKE + GET + SAME),
    twins("dead before it is freed", X, NEW + USE + PUT + FREE + SAME, correct=NEW + USE + FREE + SAME,
          unproved=[NEW + USE + PUT + SAME, NEW + FREE + USE + SAME]),
    twins("freed at another time", X, NEW + USE + TICK + FREE + SAME, unproved=NEW + USE + FREE + TICK + SAME),
    twins("apart from arguments", "double (ptr %q, double %x)",
          f"{NEW} {PUT} store double 0.0, ptr %q; {GET} {USE} {RET}",
          correct=f"store double 0.0, ptr %q; {NEW} {PUT} {USE} {SAME}"),
    twins("fresh", "ptr ()", NEW + GIVE, correct=f"noalias ptr () => {NEW} {GIVE}"),
    twins("not fresh", "ptr ()", NEW + KEEP + GIVE, unknown=f"noalias ptr () => {NEW} {KEEP} {GIVE}"),
    twins("may be null", "ptr ()", NEW + GIVE, unknown=f"nonnull ptr () => {NEW} {GIVE}"),
    module=MODULE,
)  # fmt: skip

LOOK, FILL, PEEK = "call void @look(ptr %p);", "call void @fill(ptr %p);", "%r = call double @peek(ptr %p);"
VOLATILE = "store volatile i8 1, ptr %p;"
CLEANUP = (
    f"{NEW} invoke void @look(ptr %p) to label %a unwind label %b; a: {FREE} ret void;"
    "b: %e = landingpad {ptr, i32} cleanup; FREE resume {ptr, i32} %e"
)
test_freed_too_soon = table(
    twins("returned", "ptr ()", NEW + GIVE, unknown=NEW + FREE + GIVE),
    twins("kept", X, NEW + KEEP + SAME, unknown=NEW + FREE + KEEP + SAME),
    twins("inside another", "ptr ()", f"{INNER} ret ptr %o", unknown=f"{INNER} {FREE} ret ptr %o"),
    *(twins(each, X, NEW + each + FREE + SAME, unknown=NEW + FREE + each + SAME) for each in (LOOK, FILL, VOLATILE)),
    twins("read by a pure callee", X, NEW + PUT + PEEK + FREE + RET, unknown=NEW + PUT + FREE + PEEK + RET),
    twins("on both sides", X, NEW + KEEP + PUT + FREE + TICK + SAME, correct=NEW + KEEP + FREE + TICK + SAME),
    twins("or not at all", "void () personality ptr @__gxx_personality_v0", CLEANUP.replace("FREE", FREE),
          unknown=CLEANUP.replace("FREE", "")),
    module=MODULE + """
        declare void @look(ptr captures(none)) nofree nosync
        declare void @fill(ptr captures(none)) nofree nosync memory(argmem: write)
        declare double @peek(ptr captures(none)) nounwind willreturn memory(argmem: read)
        declare i32 @__gxx_personality_v0(...)
    """,
)  # fmt: skip

P = "double (ptr %p, double %x)"
test_from_outside = table(
    twins("a dead store", P, PUT + FREE + SAME, correct=FREE + SAME, incorrect=[PUT + SAME, FREE + PUT + SAME]),
    twins("null is not freed", P, f"{CHECK} {FREE} ret double 0.0", correct=f"{FREE} ret double 0.0"),
    twins("others stay", "void (ptr %p, ptr %q)", f"store i8 1, ptr %q; {FREE} ret void", incorrect=f"{FREE} ret void"),
    twins("in another order", "void (ptr %p, ptr %q)", f"{FREE} call void @free(ptr %q); {TICK} ret void",
          unrefuted=[f"call void @free(ptr %q); {FREE} {TICK} ret void",
                     f"{FREE} {TICK} call void @free(ptr %q); ret void"]),
    twins("without its size", P, f"call void @_ZdlPvm(ptr %p, i64 8) builtin; {SAME}", "declare void @_ZdlPv(ptr)",
          unrefuted=f"call void @_ZdlPv(ptr %p) builtin; {SAME}"),
    twins("nofree", P, FREE + SAME, incorrect=f"{P} nofree => {FREE} {SAME}"),
    module=MODULE,
)  # fmt: skip


def loop(before, body, after):
    return (
        f"{before} br label %l; l: %i = phi i32 [0, %0], [%j, %l]; {body} %j = add i32 %i, 1; %c = icmp ult i32 %j, %n;"
        f"br i1 %c, label %l, label %e; e: {after}"
    )


N, EACH = "double (double %x, i32 %n)", NEW + PUT + USE + FREE
test_loops = table(
    twins("in each iteration", N, loop("", NEW + CLEAR + PUT + USE + FREE, SAME), correct=loop("", EACH, SAME),
          unproved=[loop("", NEW + USE + FREE, SAME), loop(NEW, PUT + USE, FREE + SAME),
                    loop(NEW, PUT + USE + FREE, SAME)]),
    twins("freed by an earlier iteration", N, loop(NEW, USE, SAME), unproved=loop(NEW, GET + USE, SAME)),
    twins("freed again", N, loop(NEW, TICK, FREE + SAME), unproved=loop(NEW, TICK + FREE, SAME)),
    twins("from outside", "double (ptr %p, double %x, i32 %n)", loop("", PUT + TICK, SAME),
          unproved=loop("", PUT + TICK + FREE, SAME)),
    module=MODULE,
)  # fmt: skip

CALLEES = """
define internal ptr @make() { %p = call ptr @malloc(i64 8); ret ptr %p }
define internal void @drop(ptr dereferenceable(8) %p) { call void @free(ptr %p); ret void }
"""
MADE, THROWS = "%p = call ptr @make();", "%p = call ptr @_Znwm(i64 8) builtin;"
test_calls = table(
    twins("outlives its maker", X, MADE + PUT + GET + RET, correct=SAME, incorrect="ret double 0.0"),
    twins("a deleting destructor", X, f"{MADE} {PUT} {GET} call void @drop(ptr %p); {RET}", correct=SAME,
          incorrect="ret double 0.0"),
    twins("tail calls", X, NEW + PUT + USE + SAME, correct=f"{NEW} {PUT} tail {USE} {SAME}"),
    twins("new may throw", "ptr (ptr %q)", f"store i8 1, ptr %q; {THROWS} store i8 2, ptr %q; {GIVE}",
          unproved=[f"{THROWS} store i8 2, ptr %q; {GIVE}",
                    f"ptr (ptr %q) nounwind => store i8 1, ptr %q; {THROWS} store i8 2, ptr %q; {GIVE}"]),
    twins("another family", P, FREE + SAME, unproved=f"call void @_ZdlPvm(ptr %p, i64 8) builtin; {SAME}"),
    twins("less aligned", "ptr ()", NEW + GIVE, unproved=f"%p = call ptr @aligned_alloc(i64 8, i64 8); {GIVE}"),
    twins("another size", "ptr ()", NEW + GIVE, unproved=NEW.replace("8", "4") + GIVE),
    twins("one for two", "void ()", f"{NEW} {USE} %q = call ptr @malloc(i64 8); call void @use(ptr %q); ret void",
          unproved=f"{NEW} {USE} {USE} ret void"),
    twins("two for one", "void ()", f"{NEW} {USE} {USE} ret void",
          unproved=f"{NEW} {USE} %q = call ptr @malloc(i64 8); call void @use(ptr %q); ret void"),
    twins("grown from outside", "ptr (ptr %p, double %x)", f"{PUT} %q = call ptr @realloc(ptr %p, i64 16); ret ptr %q",
          unproved="%q = call ptr @realloc(ptr %p, i64 16); ret ptr %q"),
    twins("promises of memory", "ptr ()", NEW + GIVE, unproved=f"ptr () memory(none) => {NEW} {GIVE}"),
    module=MODULE + CALLEES,
)  # fmt: skip

DECLARED = "declare ptr @malloc(i64) «|{}»; define ptr @f() {} {{ %p = call ptr @malloc(i64 8); ret ptr %p }}"
INFERRED = 'nofree nounwind allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"'
test_attributes = table(
    case(DECLARED.format(f"{INFERRED} memory(inaccessiblemem: readwrite)", ""), "correct"),
    case(DECLARED.format('allockind("alloc,zeroed")', ""), "unproved"),
    case(DECLARED.format("memory(none)", ""), "unproved"),
    case(DECLARED.format(INFERRED, '"no-builtins"'), "unproved"),
)


def test_a_run_moves_an_allocation():
    body = f"{NEW} {PUT} %q = call ptr @realloc(ptr %p, i64 16); %r = load double, ptr %q; {RET}".replace(";", "\n")
    module = llfp.parse(f"{MODULE} define double @f(double %x) {{ {body} }}")
    assert llfp.run(module.functions["f"], ["2.0"]).result.lanes[0].bits == {1 << 62}
