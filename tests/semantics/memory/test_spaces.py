"""Address spaces: narrow and fat pointers, casts, a GPU's segments, `llvm.ptrmask`, and indices."""

from case import case, table, twins

import llfp

NARROW = 'target datalayout = "p3:32:32-p4:16:16-p7:160:256:256:32"\n'
AMDGPU = 'target triple = "amdgcn-amd-amdhsa"\n'
L, G, K, F = (f"ptr addrspace({each})" for each in (3, 1, 4, 7))


def load_at(pointer, index, flags=""):
    return f"%q = getelementptr {flags} i8, {pointer} %p, {index}; %r = load i8, {pointer} %q"


test_narrow = table(
    twins("an index is cut", f"i8 ({L} %p)", load_at(L, "i64 4294967297"),
          correct=load_at(L, "i32 1"), incorrect=load_at(L, "i32 2")),
    twins("an offset wraps", f"i8 ({L} %p)",
          f"%a = getelementptr i8, {L} %p, i32 -2147483648; %q = getelementptr i8, {L} %a, i32 -2147483648;"
          f"%r = load i8, {L} %q", correct=f"%r = load i8, {L} %p", incorrect="ret i8 0"),
    twins("inbounds does not", f"i8 ({L} %p)", load_at(L, "i64 4294967297"),
          incorrect=load_at(L, "i64 4294967297", "inbounds")),
    twins("backwards", f"i8 ({L} %p)", load_at(L, "i32 -1"), correct=load_at(L, "i8 -1"),
          incorrect=load_at(L, "i32 255")),
    twins("an address is short", f"i64 ({L} %p)", f"%a = ptrtoint {L} %p to i64; %r = lshr i64 %a, 32",
          correct="ret i64 0", incorrect="ret i64 1"),
    twins("in memory", f"i32 (ptr %m, {L} %p)",
          f"%n = getelementptr i8, ptr %m, i64 4; store i32 7, ptr %n; store {L} %p, ptr %m; %r = load i32, ptr %n",
          correct=f"%n = getelementptr i8, ptr %m, i64 4; store {L} %p, ptr %m; store i32 7, ptr %n; ret i32 7",
          incorrect=f"store {L} %p, ptr %m; ret i32 7"),
    twins("a local", "float (float %x)",
          "%a = alloca float, addrspace(4); store float %x, ptr addrspace(4) %a; %r = load float, ptr addrspace(4) %a",
          correct="ret float %x", incorrect="ret float 0.0"),
    twins("fat", f"i8 ({F} %p)", load_at(F, "i64 4294967297"),
          correct=load_at(F, "i32 1"), incorrect=load_at(F, "i32 2")),
    twins("the bits of a fat one", f"i160 ({F} %p)", f"%a = ptrtoint {F} %p to i160; %r = lshr i160 %a, 32",
          unknown="ret i160 0"),
    module=NARROW,
)  # fmt: skip

FLAT = f"%f = addrspacecast {L} %p to ptr;"
DIRECT = f"%r = load i32, {L} %p"
SHOWN = f"%l = addrspacecast ptr %p to {L}; call void @use({L} noundef %l);"
test_casts = table(
    twins("one place", f"i32 ({L} %p)", f"{FLAT} store i32 1, ptr %f; {DIRECT}",
          correct=f"store i32 1, {L} %p; ret i32 1", incorrect=f"store i32 1, {L} %p; ret i32 2"),
    twins("the target may lack it", f"i32 ({L} %p)", DIRECT, unknown=f"{FLAT} %r = load i32, ptr %f"),
    twins("null need not stay null", "i1 ()", f"%a = addrspacecast ptr null to {L}; %r = icmp eq {L} %a, null",
          unknown=["ret i1 true", "ret i1 false"]),
    twins("null comes back", "ptr ()", f"%a = addrspacecast ptr null to {L}; %r = addrspacecast {L} %a to ptr",
          correct="ret ptr null"),
    twins("the address may change", f"i32 ({L} %p)", f"{FLAT} %r = ptrtoint ptr %f to i32",
          unknown=f"%r = ptrtoint {L} %p to i32"),
    twins("the way back may be lost", "i32 (ptr %p)", f"{SHOWN} %r = load i32, ptr %p",
          "declare void @use(ptr addrspace(3))",
          unknown=f"{SHOWN} %b = addrspacecast {L} %l to ptr; %r = load i32, ptr %b"),
    twins("a constant", "i32 ()", f"%r = load i32, ptr addrspacecast ({L} @k to ptr)",
          correct="ret i32 5", incorrect="ret i32 6"),
    module=NARROW + "@k = addrspace(3) constant i32 5",
)  # fmt: skip


def around(first, second, result):
    return f"store i32 1, {first} %p; store i32 2, {second} %q; " + (result or f"%r = load i32, {first} %p")


def forwarded(name, first, second, expect):
    signature = f"i32 ({first} %p, {second} %q)"
    return twins(name, signature, around(first, second, ""), **{expect: around(first, second, "ret i32 1")})


SHARED = "%s = call i1 @llvm.amdgcn.is.shared(ptr %p); call void @llvm.assume(i1 %s);"
TO_LOCAL = f"%l = addrspacecast ptr %p to {L}; %r = load i32, {L} %l"
test_segments = table(
    forwarded("apart", G, L, "correct"),
    forwarded("generic", "ptr", L, "incorrect"),
    forwarded("constant", "ptr addrspace(4)", G, "unproved"),
    twins("made generic", f"i32 ({L} %p)", DIRECT, correct=f"{FLAT} %r = load i32, ptr %f"),
    twins("volatile", f"void ({L} dereferenceable(1) %p)", f"{FLAT} store volatile i8 1, ptr %f; ret void",
          correct=f"store volatile i8 1, {L} %p; ret void", incorrect=f"store volatile i8 2, {L} %p; ret void"),
    twins("asked", "i32 (ptr %p)", f"{SHARED} %r = load i32, ptr %p", correct=SHARED + TO_LOCAL,
          unproved=SHARED + TO_LOCAL.replace("(3)", "(5)")),
    *(
        case(f"define {kind} void @f(ptr %p) {{ «%g = bitcast ptr %p to ptr; store i8 1, ptr %g|%g = addrspacecast ptr"
             f" %p to {G}; store i8 1, {G} %g»; ret void }}", expect)
        for kind, expect in (("amdgpu_kernel", "correct"), ("", "unproved"))
    ),
    twins("not asked", "i32 (ptr %p)", "%r = load i32, ptr %p", unproved=TO_LOCAL),
    twins("a local is private", "i1 ()",
          "%a = alloca i32, addrspace(5); %f = addrspacecast ptr addrspace(5) %a to ptr;"
          "%r = call i1 @llvm.amdgcn.is.private(ptr %f)", correct="ret i1 true", unproved="ret i1 false"),
    twins("from constant memory", "i32 (ptr addrspace(4) %m)",
          "%p = load ptr, ptr addrspace(4) %m; %r = load i32, ptr %p",
          correct="%p = load ptr, ptr addrspace(4) %m;" + TO_LOCAL.replace("(3)", "(1)"),
          unproved="%p = load ptr, ptr addrspace(4) %m;" + TO_LOCAL),
    twins("made constant", f"i32 ({G} %p)", f"%r = load i32, {G} %p",
          unknown=f"%c = addrspacecast {G} %p to {K}; %r = load i32, {K} %c"),
    twins("constant already", f"i32 ({K} %p)", f"%g = addrspacecast {K} %p to {G}; %r = load i32, {G} %g",
          correct=f"%r = load i32, {K} %p"),
    twins("one null", f"i32 ({G} %p) null_pointer_is_valid", f"%f = addrspacecast {G} %p to ptr; %r = load i32, ptr %f",
          correct=f"%r = load i32, {G} %p"),
    module=AMDGPU,
)  # fmt: skip
test_nvptx = table(
    twins("a window", "i32 (ptr %p)", f"%l = addrspacecast ptr %p to {L}; %r = ptrtoint {L} %l to i32",
          unknown="%r = ptrtoint ptr %p to i32"),
    twins("constants may point to constants", f"i32 ({K} %m)", f"%p = load ptr, {K} %m; %r = load i32, ptr %p",
          unproved=f"%p = load ptr, {K} %m;" + TO_LOCAL.replace("(3)", "(1)")),
    module='target triple = "nvptx64-nvidia-cuda"',
)  # fmt: skip
test_without_segments = table(forwarded("may meet", G, L, "incorrect"), module=NARROW)


def masked(mask, pointer="%p"):
    return f"%r = call ptr @llvm.ptrmask.p0.i64(ptr {pointer}, i64 {mask})"


STEP = "%q = getelementptr i8, ptr %p, i64 5;"
test_masks = table(
    twins("aligned", "ptr (ptr align 8 %p)", masked(-8), correct="ret ptr %p"),
    twins("not aligned", "ptr (ptr align 4 %p)", masked(-8), incorrect="ret ptr %p"),
    twins("down", "ptr (ptr align 8 %p)", STEP + masked(-4, "%q"),
          correct="%r = getelementptr i8, ptr %p, i64 4", incorrect="ret ptr %p"),
    twins("any mask", "i64 (ptr %p, i64 %m)", masked("%m").replace("%r", "%q") + "; %r = ptrtoint ptr %q to i64",
          correct="%a = ptrtoint ptr %p to i64; %r = and i64 %a, %m", unproved="%r = ptrtoint ptr %p to i64"),
)  # fmt: skip


def next_element(step, extension):
    return f"%j = {step} i32 %i, 1; %k = {extension} i32 %j to i64; %r = getelementptr float, ptr %p, i64 %k"


def after(extension):
    start = f"%k = {extension} i32 %i to i64; %q = getelementptr float, ptr %p, i64 %k;"
    return start + "%r = getelementptr i8, ptr %q, i64 4"


test_indices = table(
    *(
        twins(f"{step} {extension}", "ptr (ptr %p, i32 %i)", next_element(step, extension), **{is_: after(extension)})
        for step, extension, is_ in [
            ("add nsw", "sext", "correct"), ("add nuw", "zext", "correct"), ("or disjoint", "sext", "correct"),
            ("add nuw", "sext", "incorrect"), ("add nsw", "zext", "incorrect"), ("or", "zext", "incorrect"),
        ]
    )
)  # fmt: skip


def test_a_run_follows_casts_and_narrow_pointers():
    module = llfp.parse(f"""{AMDGPU}
        define i32 @f(i32 %x) {{
          %a = alloca [4 x i32], align 16, addrspace(5)
          %slot = alloca ptr addrspace(5), addrspace(5)
          %p = getelementptr i8, ptr addrspace(5) %a, i64 4294967302
          %q = call ptr addrspace(5) @llvm.ptrmask.p5.i32(ptr addrspace(5) %p, i32 -4)
          store ptr addrspace(5) %q, ptr addrspace(5) %slot
          %back = load ptr addrspace(5), ptr addrspace(5) %slot
          store i32 %x, ptr addrspace(5) %back
          %f = addrspacecast ptr addrspace(5) %a to ptr
          %g = getelementptr i32, ptr %f, i64 1
          %r = load i32, ptr %g
          ret i32 %r
        }}""")
    assert llfp.run(module.functions["f"], ["7"]).result.lanes[0].bits == {7}
