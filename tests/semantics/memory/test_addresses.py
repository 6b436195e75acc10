"""Addresses and provenance, volatile accesses, `errno`, and stores that other threads can see."""

from case import table, twins

MODULE = """
@g = global i32 0
@own = thread_local global i32 0
@odd = external global [16 x i8], align 4
declare void @tick()
declare ptr @get()
declare double @log(double)
declare float @logf(float)
"""
P, PQ = "i32 (ptr %p)", "i32 (ptr %p, ptr %q)"
LOAD = "%r = load i32, ptr %p"
LOW = "%a = ptrtoint ptr %p to i64; %r = and i64 %a, 7"
EITHER = "%e = icmp eq ptr %a, %b; br i1 %e, label %t, label %n; n: ret i32 0; t: %r = load i32, ptr %{}"
LOADED, GOT = "%a = load ptr, ptr %p; %b = load ptr, ptr %q;", "%a = call ptr @get(); %b = call ptr @get();"
BEFORE = "%q = getelementptr {} i8, ptr %p, i64 %n; %r = icmp ult ptr %q, %p"
IS_NULL = "%r = icmp eq ptr %p, null"

test_addresses = table(
    twins("aligned", "i64 (ptr align 8 %p)", LOW, correct="ret i64 0"),
    twins("less aligned", "i64 (ptr align 4 %p)", LOW, incorrect="ret i64 0"),
    twins("aligned by chance", "i64 ()", "%p = getelementptr i8, ptr @odd, i64 4; %r = load i64, ptr %p, align 8",
          incorrect="ret i64 0"),
    twins("an object may start anywhere", "i8 (ptr %p)",
          "%q = getelementptr i8, ptr %p, i64 -1; call void @llvm.assume(i1 true) [\"align\"(ptr %q, i64 2)];"
          "%r = load i8, ptr %p",
          incorrect="%q = getelementptr i8, ptr %p, i64 -1; %v = load i8, ptr %q; %r = load i8, ptr %p"),
    twins("larger than declared", "i8 ()", "%r = load i8, ptr getelementptr (i8, ptr @odd, i64 20)",
          incorrect="ret i8 0"),
    twins("as large as declared", "i8 ()", "ret i8 0",
          correct="%v = load i8, ptr getelementptr (i8, ptr @odd, i64 15); ret i8 0",
          incorrect="%v = load i8, ptr getelementptr (i8, ptr @odd, i64 16); ret i8 0"),
    twins("null is 0", "i1 (ptr %p)", "%a = ptrtoint ptr %p to i64; %r = icmp eq i64 %a, 0",
          correct=IS_NULL, incorrect="ret i1 false"),
    twins("wraps", "i1 (ptr %p, i64 range(i64 0, 100) %n)", BEFORE.format(""), incorrect="ret i1 false"),
    twins("cannot wrap", "i1 (ptr %p, i64 range(i64 0, 100) %n)", BEFORE.format("inbounds"), correct="ret i1 false"),
    twins("loaded provenance", PQ, LOADED + EITHER.format("a"), incorrect=LOADED + EITHER.format("b")),
    twins("returned provenance", "i32 ()", GOT + EITHER.format("a"), incorrect=GOT + EITHER.format("b")),
    twins("a copy keeps provenance", P,
          "%s = alloca ptr; call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr align 8 %p, i64 8, i1 false);"
          "%a = load ptr, ptr %s; %r = load i32, ptr %a", correct="%a = load ptr, ptr %p; %r = load i32, ptr %a"),
    twins("dereferenceable", "i1 (ptr dereferenceable(4) %p)", IS_NULL, correct="ret i1 false"),
    twins("dereferenceable null", "i1 (ptr addrspace(1) dereferenceable(4) %p)",
          "%r = icmp eq ptr addrspace(1) %p, null", incorrect="ret i1 false"),
    twins("two nulls", "i32 ()", "%r = load i32, ptr addrspace(1) null",
          incorrect="%r = load i32, ptr addrspace(3) null"),
    twins("a result's place", "void (ptr sret(i64) align 8 %p)", "ret void",
          correct="%v = load i64, ptr %p, align 8; ret void", incorrect="%v = load i128, ptr %p, align 8; ret void"),
    module=MODULE,
)  # fmt: skip

LOCAL = "%a = alloca [4 x i32]; %p = getelementptr inbounds i8, ptr %a, i64 8; store i32 {}, ptr %p;"
VOLATILE = "%r = load volatile i32, ptr %p"
test_volatile = table(
    twins("reads memory", "i32 ()", LOCAL.format(1) + VOLATILE,
          correct=f"%p = alloca i32; store i32 1, ptr %p; {VOLATILE}",
          incorrect=[LOCAL.format(2) + VOLATILE, "ret i32 1"], unknown=f"{LOCAL.format(1)}{VOLATILE}; ret i32 1"),
    twins("may be a device", P, VOLATILE, incorrect=f"%v = load i32, ptr %p; {VOLATILE}"),
    twins("may not return", "i32 (ptr %p, i32 %n)", "store volatile i32 0, ptr %p; %r = udiv i32 1, %n",
          incorrect="%r = udiv i32 1, %n; store volatile i32 0, ptr %p"),
    twins("a load returns", P, VOLATILE, correct=f"{P} willreturn memory(argmem: read, inaccessiblemem: readwrite) =>"),
    module=MODULE,
)  # fmt: skip


def across_log(type_, name, again="%b"):
    return (
        f"%a = load {type_}, ptr %p; %l = call {type_} @{name}({type_} %x); %b = load {type_}, ptr %p;"
        f"%r = fadd {type_} %a, {again}"
    )


test_errno = table(
    twins("too small for a double", "double (ptr %p, double %x)", across_log("double", "log"),
          correct=across_log("double", "log", "%a")),
    twins("as large as a float", "float (ptr %p, float %x)", across_log("float", "logf"),
          incorrect=across_log("float", "logf", "%a")),
    module=MODULE,
)  # fmt: skip

MAYBE = "%o = load i8, ptr {0}; br i1 %c, label %t, label %e; t: store i8 1, ptr {0}; br label %e; e: ret void"
ALWAYS = "%o = load i8, ptr {0}; %n = select i1 %c, i8 1, i8 %o; store i8 %n, ptr {0}; ret void"
ROOMY = "void (ptr {} dereferenceable(4) align 4 %p, i1 %c)"
UNLOCKED = "store i8 1, ptr @g; call void @tick();"
test_new_stores = table(
    twins("shared", "void (i1 %c)", MAYBE.format("@g"), incorrect=ALWAYS.format("@g")),
    twins("thread-local", "void (i1 %c)", MAYBE.format("@own"), incorrect=ALWAYS.format("@own")),
    twins("writable", ROOMY.format("writable"), MAYBE.format("%p"), correct=ALWAYS.format("%p")),
    twins("only dereferenceable", ROOMY.format(""), MAYBE.format("%p"), incorrect=ALWAYS.format("%p")),
    twins("stored anyway", "void (i1 %c)", "store i8 0, ptr @g;" + MAYBE.format("@g"),
          correct="%n = zext i1 %c to i8; store i8 %n, ptr @g; ret void"),
    twins("after a call that may unlock", "void ()", f"{UNLOCKED} ret void",
          incorrect=f"{UNLOCKED} %v = load i8, ptr @g; store i8 %v, ptr @g; ret void"),
    module=MODULE,
)  # fmt: skip


def copied(length, volatile="false"):
    return f"call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 {length}, i1 {volatile});"


AT = "%q = getelementptr float, ptr {}, i64 %i; %r = load float, ptr %q, align 1"
LONG, TABLE = "%a = alloca [100 x float];", "float (ptr %p, i64 %i)"
SET, SHOWN = "store i8 {}, ptr %p;", copied(4, "true") + "ret void"
test_copies = table(
    twins("long", TABLE, LONG + copied(400) + AT.format("%a"), correct=AT.format("%p"), incorrect="ret float 0.0"),
    twins("of a part", TABLE, f"{LONG} {copied(396)} {AT.format('%a')}", incorrect=AT.format("%p")),
    twins("then changed", TABLE, f"{LONG} {copied(400)} {SET.format(0)} {AT.format('%a')}",
          unproved=SET.format(0) + AT.format("%p")),
    twins("volatile", "void (ptr %a, ptr %p)", SET.format(1) + SET.format(2) + SHOWN, correct=SET.format(2) + SHOWN,
          unknown=[f"{copied(4, 'true')} {SET.format(2)} ret void", f"{SET.format(2)} {copied(4)} ret void"]),
    twins("a long table of zeros", "float (i64 %i)", AT.format("@zeros"), correct="ret float 0.0",
          incorrect="ret float 1.0"),
    module="@zeros = constant [9000 x float] zeroinitializer, align 4",
)  # fmt: skip
