"""Atomic operations: their values, their orderings, and the memory around them."""

from random import Random

import pytest
from case import bodies, case, table, twins
from soundness.atomics import FLOAT_UPDATES, INTEGER_UPDATES

import llfp

UPDATE = "float (ptr %p, float %v)"
AMDGPU = 'target triple = "amdgcn-amd-amdhsa"'


def update(how, tail="monotonic", value="%v"):
    return f"%r = atomicrmw {how} ptr %p, float {value} {tail}; ret float %r"


def exchange(how, orderings):
    return f"%x = cmpxchg {how} ptr %p, i32 %a, i32 %b {orderings}; ret {{i32, i1}} %x"


test_values = table(
    twins(
        "neutral",
        UPDATE,
        update("fsub", value="0.0"),
        correct=update("fadd", value="-0.0"),
        incorrect=[update("fadd", value="0.0"), "%o = atomicrmw fsub ptr %p, float 0.0 monotonic; ret float 0.0"],
    ),
    twins(
        "saturating",
        UPDATE,
        update("fmax", value="0x7FF0000000000000"),
        correct=update("xchg", value="0x7FF0000000000000"),
        incorrect=update("fmaximum", value="0x7FF0000000000000"),
    ),
    twins(
        "as-an-integer",
        UPDATE,
        update("xchg"),
        correct="%i = bitcast float %v to i32; %o = atomicrmw xchg ptr %p, i32 %i monotonic;"
        "%r = bitcast i32 %o to float; ret float %r",
        incorrect="%i = fptosi float %v to i32; %o = atomicrmw xchg ptr %p, i32 %i monotonic;"
        "%r = bitcast i32 %o to float; ret float %r",
    ),
    twins(
        "elsewhere",
        "float (ptr %p, ptr %q, float %v)",
        update("fadd"),
        incorrect="%r = atomicrmw fadd ptr %q, float %v monotonic; ret float %r",
    ),
    twins(
        "one-thread",
        UPDATE,
        update("fadd"),
        incorrect="%r = load float, ptr %p; %n = fadd float %r, %v; store float %n, ptr %p; ret float %r",
    ),
    twins(
        "private",
        "float (float %u, float %v)",
        "%p = alloca float; store float %u, ptr %p; %o = atomicrmw fadd ptr %p, float %v seq_cst;"
        "%r = load atomic float, ptr %p acquire, align 4; ret float %r",
        correct="%r = fadd float %u, %v; ret float %r",
        incorrect="ret float %u",
    ),
    twins(
        "weak",
        "{i32, i1} (ptr %p, i32 %a, i32 %b)",
        exchange("weak", "acquire monotonic"),
        correct=[exchange("", "acquire monotonic"), exchange("weak", "acq_rel acquire")],
        incorrect=exchange("", "monotonic acquire"),
    ),
    twins(
        "strong",
        "{i32, i1} (ptr %p, i32 %a, i32 %b)",
        exchange("", "acquire acquire"),
        incorrect=[exchange("weak", "acquire acquire"), exchange("", "acquire monotonic")],
    ),
    twins(
        "twice",
        "i32 (ptr %p)",
        "%a = load atomic i32, ptr %p monotonic, align 4; %r = sub i32 %a, %a; ret i32 %r",
        unproved="%a = load atomic i32, ptr %p monotonic, align 4; %b = load atomic i32, ptr %p monotonic, align 4;"
        "%r = sub i32 %a, %b; ret i32 %r",
    ),
)

test_nothing_excuses_the_source = table(
    case(
        "define void @f(ptr %p) {"
        "%o = atomicrmw fadd ptr %p, <2 x float> <float poison, float «1.0|2.0»> monotonic; ret void }",
        "incorrect",
        "the value that is left",
    ),
    case(
        "define i32 @f(ptr %p) { %v = load atomic <2 x i32>, ptr %p monotonic, align 8;"
        "%a = extractelement <2 x i32> %v, i32 0; %b = extractelement <2 x i32> %v, i32 1;"
        "%z = and i32 %b, 0; %o = or i32 %a, %z; ret i32 «%a|%o» }",
        "incorrect",
    ),
    case(
        "define float @f(ptr %p, float %v) strictfp { call void @llvm.set.rounding(i32 0) strictfp;"
        "%r = atomicrmw fadd ptr %p, float %v monotonic; ret float «%r|1.0» }",
        "incorrect",
    ),
    case(
        "@c = constant i32 1; define i32 @f() { %x = cmpxchg ptr @c, i32 0, i32 2 monotonic monotonic; ret i32 «1|2» }",
        "unproved",
    ),
    case(
        "define i32 @f() { %a = alloca i32; store i32 0, ptr %a; %x = cmpxchg ptr %a, i32 undef, i32 1 acquire acquire;"
        "%s = extractvalue {i32, i1} %x, 1; %z = zext i1 %s to i32; %l = load i32, ptr %a; %d = xor i32 %l, %z;"
        "ret i32 «%d|1» }",
        "unproved",
    ),
)

test_guarantees = table(
    case(
        "@g = global i32 0; define i32 @f() {"
        "%r = «load atomic i32, ptr @g monotonic, align 4|atomicrmw or ptr @g, i32 0 monotonic»; ret i32 %r }",
        "incorrect",
        "free of writes",
    ),
    case(
        "define void @f(ptr %p, i32 %v) { %w = add nsw i32 %v, 1; %c = icmp sgt i32 %w, %v; %z = zext i1 %c to i32;"
        "%x = cmpxchg ptr %p, i32 «%z|1», i32 7 acq_rel monotonic; ret void }",
        "correct",
    ),
    case(
        "@g = global i32 0; define void @f(ptr %p, ptr %q) { %a = load atomic i32, ptr @g acquire, align 4;"
        "%b = load atomic i32, ptr %p «monotonic|acquire», align 4; store i32 %b, ptr %q; ret void }",
        "correct",
    ),
    case(
        "define i32 @f(ptr %p) nosync { %r = load atomic i32, ptr %p «acquire|monotonic», align 4; ret i32 %r }",
        "unrefuted",
    ),
    case(
        "define i32 @f(ptr %p) { %r = load atomic i32, ptr %p «monotonic|unordered», align 4, !invariant.load !{};"
        "ret i32 %r }",
        "unrefuted",
    ),
    case(
        f"{AMDGPU}; define void @f(ptr addrspace(3) %p) {{"
        '%o = atomicrmw add ptr addrspace(3) %p, i32 1 «|syncscope("workgroup")» monotonic; ret void }',
        "unrefuted",
    ),
)

test_orderings = table(
    *(
        case(
            bodies(UPDATE, update("fadd", weak), update("fadd", strong), module), "correct", back="incorrect", name=weak
        )
        for weak, strong, module in [
            ("monotonic", "acquire", ""),
            ("release", "acq_rel", ""),
            ("acq_rel", "seq_cst", ""),
            ('syncscope("singlethread") seq_cst', "seq_cst", ""),
            ('syncscope("workgroup") acquire', 'syncscope("agent") acquire', AMDGPU),
            ('syncscope("agent-one-as") acquire', 'syncscope("agent") acquire', AMDGPU),
        ]
    ),
    twins("apart", UPDATE, update("fadd", "acquire"), incorrect=[update("fadd", "release")]),
    twins("volatile", UPDATE, update("volatile fadd"), incorrect=update("fadd")),
    twins(
        "unknown-scope",
        UPDATE,
        update("fadd", 'syncscope("a") monotonic'),
        correct=update("fadd"),
        unknown=update("fadd", 'syncscope("b") monotonic'),
    ),
    twins(
        "fence",
        "void ()",
        "fence release; ret void",
        correct="fence seq_cst; ret void",
        incorrect="fence acquire; ret void",
    ),
    twins(
        "release-sequence",
        "void (ptr %p, i32 %v)",
        "%o = atomicrmw xchg ptr %p, i32 %v release; ret void",
        incorrect="store atomic i32 %v, ptr %p release, align 4; ret void",
    ),
)

ACQUIRE, RELEASE = "%f = load atomic i8, ptr @flag acquire, align 1", "store atomic i8 1, ptr @flag release, align 1"
RELAXED, READ, WRITE = "%f = atomicrmw add ptr @flag, i8 1 monotonic", "load float, ptr @x", "store float %v, ptr @x"
PUBLISH = (
    "%a = alloca float; store float %v, ptr %a; fence release; store atomic ptr %a, ptr @slot monotonic, align 8;"
    "%r = load float, ptr %a; call void @wait()"
)

test_other_memory = table(
    *(
        case(bodies("float (float %v)", source, target), expect, name=name)
        for name, source, target, expect in [
            ("hoisted", f"{ACQUIRE}; %r = {READ}; ret float %r", f"%r = {READ}; {ACQUIRE}; ret float %r", "unknown"),
            ("sunk", f"{WRITE}; {RELEASE}; ret float %v", f"{RELEASE}; {WRITE}; ret float %v", "unknown"),
            (
                "relaxed",
                f"{WRITE}; {RELAXED}; %r = {READ}; ret float %r",
                f"{WRITE}; {RELAXED}; ret float %v",
                "correct",
            ),
            (
                "released",
                f"{WRITE}; {RELEASE}; %r = {READ}; ret float %r",
                f"{WRITE}; {RELEASE}; ret float %v",
                "unrefuted",
            ),
            ("late", f"%r = {READ}; {RELEASE}; ret float %r", f"{RELEASE}; %r = {READ}; ret float %r", "unproved"),
            (
                "fenced",
                f"%r = {READ}; fence release; ret float %r",
                f"fence release; %r = {READ}; ret float %r",
                "unproved",
            ),
            ("handed-over", f"{PUBLISH}; ret float %v", f"{PUBLISH}; ret float %r", "unproved"),
            (
                "stored-first",
                f"store i8 7, ptr @flag; {RELAXED}; ret float %v",
                f"store i8 8, ptr @flag; {RELAXED}; ret float %v",
                "unproved",
            ),
            ("stored-again", f"{RELEASE}; ret float %v", f"{RELEASE}; store i8 1, ptr @flag; ret float %v", "unproved"),
            (
                "read-back",
                f"{RELEASE}; ret float 1.0",
                f"{RELEASE}; %b = load i8, ptr @flag; %r = uitofp i8 %b to float; ret float %r",
                "unproved",
            ),
            (
                "forwarded",
                f"{RELEASE}; {ACQUIRE}; %r = uitofp i8 %f to float; ret float %r",
                f"{RELEASE}; {ACQUIRE}; ret float 1.0",
                "unrefuted",
            ),
            (
                "commuted",
                f"{RELAXED}; %o = atomicrmw add ptr @y, i8 2 monotonic; ret float %v",
                f"%o = atomicrmw add ptr @y, i8 2 monotonic; {RELAXED}; ret float %v",
                "unrefuted",
            ),
            (
                "beside",
                f"{ACQUIRE}; %r = fdiv float %v, 2.0; ret float %r",
                f"{ACQUIRE}; %r = fmul float %v, 0.25; ret float %r",
                "incorrect",
            ),
        ]
    ),
    module="@flag = global i8 0; @y = global i8 0; @x = global float 0.0; "
    "@slot = global ptr null; declare void @wait()",
)


def marked(parameter, attributes, access):
    return f"define void @f(ptr {parameter} %p) {attributes} {{ {access}; ret void }}"


ADD = "%o = atomicrmw add ptr %p, i32 1"

test_promises = table(
    case(marked("", "«|nosync»", f"{ADD} monotonic"), "correct"),
    case(marked("", "«|nosync»", f"{ADD} acquire"), "incorrect"),
    case(
        marked("«|captures(none)»", "«|nofree nounwind willreturn memory(argmem: readwrite)»", f"{ADD} seq_cst"),
        "correct",
    ),
    case(marked("«|readonly»", "", f"{ADD} monotonic"), "incorrect"),
    case(marked("«|writeonly»", "", f"{ADD} monotonic"), "unproved"),
    case(marked("«|initializes((0, 4))»", "", f"{ADD} monotonic"), "unproved"),
    case(marked("", "«|memory(read)»", "%o = load atomic i32, ptr %p acquire, align 4"), "unproved"),
    case(marked("", "«|memory(argmem: readwrite)»", "fence acquire"), "unproved"),
    case(marked("«|captures(none)»", "", "%o = atomicrmw xchg ptr @slot, ptr %p monotonic"), "unproved"),
    *(
        case(marked("", "", f"{ADD} monotonic«, !{kind} {node}|»"), "correct", back="unproved")
        for kind, node in [
            ("amdgpu.no.fine.grained.memory", "!{}"),
            ("amdgpu.no.remote.memory", "!{}"),
            ("amdgpu.ignore.denormal.mode", "!{}"),
            ("noalias.addrspace", "!{i32 5, i32 6}"),
            ("noalias.addrspace", "!{i32 1, i32 2}"),
            ("mmra", '!{!"a", !"b"}'),
        ]
    ),
    module=f"{AMDGPU}; @slot = global ptr null",
)

test_loops = table(
    case(
        "define void @f(ptr %p, float %v, i32 %n) { e: br label %l;"
        "l: %i = phi i32 [0, %e], [%j, %l]; %h = «fdiv float %v, 2.0|fmul float %v, 0.5»;"
        "%o = atomicrmw fadd ptr %p, float %h acq_rel; %j = add i32 %i, 1; %c = icmp ult i32 %j, %n;"
        "br i1 %c, label %l, label %x; x: ret void }",
        "correct",
    ),
    case(
        "define void @f(ptr %p) { e: «|%v = load atomic i32, ptr %p monotonic, align 4;» br label %l;"
        "l: «%v = load atomic i32, ptr %p monotonic, align 4;|» %c = icmp eq i32 %v, 0;"
        "br i1 %c, label %l, label %x; x: ret void }",
        "unproved",
    ),
    case(
        f"@flag = global i8 0; @x = global float 0.0; define float @f(i32 %n) {{ e: br label %l;"
        f"l: %i = phi i32 [0, %e], [%j, %l]; «%r = {READ};|» {RELEASE}; %j = add i32 %i, 1; %c = icmp ult i32 %j, %n;"
        f"br i1 %c, label %l, label %x; x: «|%r = {READ};» ret float %r }}",
        "unproved",
        timeout=1,
    ),
    ways=("default",),
)


def result_of(body, type_):
    text = f"define {type_} @f() {{\n%p = alloca {type_}\n{body}\n%r = load {type_}, ptr %p\nret {type_} %r\n}}"
    [lane] = llfp.run(llfp.parse(text)).result.lanes
    return lane


@pytest.mark.parametrize("name", INTEGER_UPDATES)
def test_an_integer_update_is_run(name):
    random = Random(name)
    for a, b in [
        (0, 0),
        (5, 5),
        (0, 3),
        (128, 127),
        *((random.randrange(256), random.randrange(256)) for _ in range(4)),
    ]:
        found = result_of(f"store i8 {a}, ptr %p\n%o = atomicrmw {name} ptr %p, i8 {b} seq_cst", "i8")
        assert found.bits == {INTEGER_UPDATES[name](a, b, 8) % 256}


@pytest.mark.parametrize(("name", "wanted"), [*zip(FLOAT_UPDATES, (3, -1, 2, 1, 2, 1), strict=True)])
def test_a_float_update_is_run(name, wanted):
    body = f"store float 1.0, ptr %p\nfence seq_cst\n%o = atomicrmw volatile {name} ptr %p, float 2.0 seq_cst"
    assert float(result_of(body, "float").text) == wanted
