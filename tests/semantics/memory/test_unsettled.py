"""Where LangRef settles nothing, or leaves it to the target, nothing is proved and nothing refuted."""

from case import table, twins

MODULE = """
@g = global [4 x i32] zeroinitializer, align 16
@yes = constant i1 true
declare void @use(ptr)
define ptr @gone() { %a = alloca i32; store i32 1, ptr %a; ret ptr %a }
"""
BIT = "%a = alloca i8; store i1 %c, ptr %a"
AS_BYTE = f"{BIT}; %l = load i8, ptr %a; %r = trunc i8 %l to i1"
MASK = "%a = alloca i8; store <8 x i1> %x, ptr %a; %r = load <8 x i1>, ptr %a"

test_odd_widths = table(
    twins("read back", "i1 (i1 %c)", f"{BIT}; %r = load i1, ptr %a", correct="ret i1 %c", incorrect="ret i1 true"),
    twins("constant", "i1 ()", "%r = load i1, ptr @yes", correct="ret i1 true"),
    twins("read as a byte", "i1 (i1 %c)", "ret i1 %c", unknown=AS_BYTE),
    twins("big-endian", "i1 (i1 %c)", AS_BYTE, 'target datalayout = "E"', unknown="ret i1 %c"),
    twins("filled", "i1 ()", "ret i1 false",
          unproved="%a = alloca [300 x i8]; call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 300, i1 false);"
          "%r = load i1, ptr %a"),
    twins("a poison lane", "<8 x i1> (<8 x i1> %x)", "ret <8 x i1> %x", unknown=MASK),
    twins("a lane's address", "ptr (ptr %p)", "%r = getelementptr <8 x i1>, ptr %p, i64 0, i64 3",
          unsupported="%r = getelementptr i8, ptr %p, i64 3"),
    module=MODULE,
)  # fmt: skip

P = "ptr addrspace(1)"
CAST = f"%a = inttoptr i64 %x to {P}"
SAME = "%c = icmp eq ptr %p, %q; call void @llvm.assume(i1 %c)"

test_pointers = table(
    *(
        [
            *twins(f"cast twice under {layout}", "i1 (i64 noundef %x)", f"{CAST}; %r = icmp eq {P} %a, %a", text,
                   unknown=f"{CAST}; %b = inttoptr i64 %x to {P}; %r = icmp eq {P} %a, %b"),
            *twins(f"held as an integer under {layout}", "void (ptr %p, ptr %q)",
                   f"%v = load {P}, ptr %p, align 8; store {P} %v, ptr %q, align 8; ret void", text,
                   unknown="%v = load i64, ptr %p, align 8; store i64 %v, ptr %q, align 8; ret void"),
            *twins(f"null under {layout}", f"{P} ({P} %p)",
                   f"%c = icmp eq {P} %p, null; %r = select i1 %c, {P} null, {P} %p", text, unknown=f"ret {P} %p"),
            *twins(f"passed on under {layout}", f"{P} ({P} %p)", f"%r = select i1 true, {P} %p, {P} null", text,
                   correct=f"ret {P} %p"),
        ]
        for layout in ("ni:1", "pu1:64:64", "p1:64:64:64:32")
        for text in [f'target datalayout = "{layout}"']
    ),
    twins("another's address", "void (ptr %p, ptr %q, ptr %o)", f"{SAME}; store ptr %p, ptr %o; ret void",
          unknown="%i = ptrtoint ptr %q to i64; store i64 %i, ptr %o; ret void"),
    twins("null moved", "ptr (ptr %p)", "%i = ptrtoint ptr %p to i64; %r = getelementptr i8, ptr null, i64 %i",
          unknown="ret ptr %p"),
    twins("no bytes", "i32 ()", "store {} zeroinitializer, ptr getelementptr (i8, ptr @g, i64 99); ret i32 1",
          unknown="ret i32 2"),
    module=MODULE,
)  # fmt: skip

TWO = "%a = alloca i32; %b = alloca i32"
START_A, START_B, END_A, END_B = (f"call void @llvm.lifetime.{x}.p0(ptr %{y})" for x in ("start", "end") for y in "ab")
COMPARE = "%r = icmp eq ptr %a, %b"
BELOW = "%q = getelementptr i8, ptr %a, i64 %n; %r = icmp ult ptr %q, %a"
SAVE, RESTORE = "call ptr @llvm.stacksave()", "call void @llvm.stackrestore"

test_locals = table(
    twins("a callee's is read", "i32 ()", "%p = call ptr @gone(); %l = load i32, ptr %p; ret i32 1",
          unknown="ret i32 2"),
    twins("a callee's is shown", "void ()", "%p = call ptr @gone(); call void @use(ptr %p); ret void",
          unknown="%p = alloca i32; call void @use(ptr %p); ret void"),
    twins("one slot", "i1 ()", f"{TWO}; {COMPARE}",
          correct=f"{TWO}; {START_A}; {COMPARE}; {START_B}; {END_A}; {END_B}",
          unknown=f"{TWO}; {START_A}; {COMPARE}; {END_A}; {START_B}; {END_B}"),
    twins("alive together later", "i1 ()", f"{TWO}; {COMPARE}; {START_A}; {START_B}; {END_A}; {END_B}",
          unknown=f"{TWO}; {COMPARE}; {START_A}; {END_A}; {START_B}; {END_B}"),
    twins("marker on an argument", "void (ptr %p)", "ret void",
          unknown="call void @llvm.lifetime.end.p0(i64 4, ptr %p); ret void"),
    twins("marker on a cast", "void ()", "ret void",
          incorrect="%a = alloca i32; store i32 1, ptr %a; %b = bitcast ptr %a to ptr;"
          "call void @llvm.lifetime.start.p0(i64 4, ptr %b); ret void"),
    twins("may be misaligned", "i32 ()", "%a = alloca i32; store i32 1, ptr %a, align 64; ret i32 1",
          unknown="ret i32 2"),
    twins("may lie anywhere", "i1 (i64 %n)", f"%a = alloca i32; {BELOW}", unrefuted=f"%a = alloca i64; {BELOW}"),
    twins("popped twice", "void ()", "ret void",
          unknown=f"%s = {SAVE}; %a = alloca i8; %t = {SAVE}; {RESTORE}(ptr %s); {RESTORE}(ptr %t); ret void"),
    module=MODULE,
)  # fmt: skip
