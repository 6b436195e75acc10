"""Atomic operations against what they are lowered to: retry loops, words, fences, exclusive pairs and library calls."""

import subprocess

import pytest
from case import bodies, case, check, table, twins
from soundness import campaign
from support import needs, tool

from llfp import ir
from llfp.check.decide import decide
from llfp.kernel.options import Options

SIGNATURE = "float (ptr %p, ptr %q, float %v, i1 %c)"
SOURCE = "%r = atomicrmw fadd ptr %p, float %v acq_rel; ret float %r"
LOOP = (
    "e: %first = load float, ptr %p; br label %l;"
    "l: %old = phi float [%first, %e], [%seen, %l]; %new = fadd float %old, %v;"
    "%a = bitcast float %old to i32; %b = bitcast float %new to i32;"
    "%pair = cmpxchg ptr %p, i32 %a, i32 %b acq_rel monotonic;"
    "%bits = extractvalue {i32, i1} %pair, 0; %ok = extractvalue {i32, i1} %pair, 1;"
    "%seen = bitcast i32 %bits to float;"
    "br i1 %ok, label %x, label %l;"
    "x: ret float %seen"
)
FENCED = LOOP.replace("%pair =", "fence release; %pair =").replace(
    "acq_rel monotonic", "monotonic monotonic; fence acquire"
)
ASSUME = "%o = fcmp ord float {}, 0.0; call void @llvm.assume(i1 %o);"
OTHER = "%k = load atomic float, ptr %q monotonic, align 4"


def edits(text, *changes):
    """The text with each change, which is `old => new`, made by itself."""
    pairs = [each.split(" => ") for each in changes]
    assert all(old in text for old, _ in pairs)
    return [text.replace(*each) for each in pairs]


test_retry_loops = table(
    case(bodies(SIGNATURE, SOURCE, LOOP), "correct", back="correct", name="either-side"),
    twins(
        "exchange",
        SIGNATURE,
        SOURCE,
        correct=edits(
            LOOP,
            "cmpxchg => cmpxchg weak",
            "ret float %seen => ret float %old",
            "acq_rel monotonic => seq_cst seq_cst",
            "load float, ptr %p => load atomic float, ptr %p monotonic, align 4",
        ),
        incorrect=edits(
            LOOP,
            "fadd => fsub",
            "fadd => fadd nnan",
            "ret float %seen => ret float %new",
            "acq_rel => acquire",
            'acq_rel => syncscope("singlethread") acq_rel',
            "load float, ptr %p => load float, ptr %p, align 8",
        ),
        unproved=edits(
            LOOP,
            "ret float %seen => ret float %first",
            "fadd float %old => fadd float %first",
            "[%seen, %l] => [%old, %l]",
            "[%seen, %l] => [%new, %l]",
            "[%first, %e] => [poison, %e]",
            "load float, ptr %p => load float, ptr %q",
            "load float, ptr %p => load float, ptr %p, !nofpclass !{i32 3}",
            "phi float => phi nnan float",
            "label %x, label %l => label %l, label %x",
            "br i1 %ok => %or = or i1 %ok, %c; br i1 %or",
            "br i1 %ok => %same = fcmp oeq float %seen, %old; br i1 %same",
            "%a = bitcast => store float %old, ptr %q; %a = bitcast",
            "%b = bitcast => %d = udiv i32 1, %a; %b = bitcast",
            "%b = bitcast => %d = call noundef float @llvm.fabs.f32(float %v); %b = bitcast",
            "i32 %a, i32 %b => i32 %b, i32 %b",
        ),
    ),
    twins(
        "assumed-of-the-last-attempt-only",
        SIGNATURE,
        SOURCE.replace("ret", ASSUME.format("%r") + "ret"),
        unproved=edits(LOOP, f"%a = bitcast => {ASSUME.format('%old')} %a = bitcast"),
    ),
    twins(
        "another-load-may-find-poison",
        SIGNATURE,
        SOURCE.replace("ret float %r", f"{OTHER}; %z = freeze float %k; ret float %z"),
        incorrect=edits(LOOP, f"ret float %seen => {OTHER}; ret float %k"),
    ),
    twins(
        "fences-inside",
        SIGNATURE,
        SOURCE,
        correct=FENCED,
        incorrect=edits(FENCED, "fence release => fence acquire", "fence acquire => fence release"),
        unproved=edits(FENCED, 'fence release => fence syncscope("singlethread") release'),
    ),
    twins(
        "spin-lock",
        "void (ptr %p)",
        "%r = atomicrmw xchg ptr %p, i32 1 acquire; ret void",
        unproved="e: br label %l; l: %pair = cmpxchg ptr %p, i32 0, i32 1 acquire monotonic;"
        "%ok = extractvalue {i32, i1} %pair, 1; br i1 %ok, label %x, label %l; x: ret void",
    ),
    ways=("default",),
    timeout=2,
)

LINKED = (
    "e: call void @llvm.ppc.lwsync(); %first = load float, ptr %p; br label %l;"
    "l: %old = phi float [%first, %e], [%seen, %stale]; %new = fadd float %old, %v;"
    "%a = bitcast float %old to i32; %b = bitcast float %new to i32; br label %link;"
    "link: %bits = call i32 @llvm.ppc.lwarx(ptr %p); %seen = bitcast i32 %bits to float; %same = icmp eq i32 %bits, %a;"
    "br i1 %same, label %try, label %stale;"
    "try: %status = call i32 @llvm.ppc.stwcx(ptr %p, i32 %b); %ok = icmp ne i32 %status, 0;"
    "br i1 %ok, label %x, label %link;"
    "stale: br label %l;"
    "x: call void @llvm.ppc.lwsync(); ret float %seen"
)

test_exclusive_pairs = table(
    twins(
        "linked",
        SIGNATURE,
        SOURCE,
        correct=LINKED,
        incorrect=edits(LINKED, "fadd => fmul", "x: call void @llvm.ppc.lwsync() => x: "),
        unproved=edits(
            LINKED,
            "e: call void @llvm.ppc.lwsync() => e: ",
            "icmp ne => icmp eq",
            "label %try, label %stale => label %try, label %again; again: br i1 true, label %link, label %stale",
            "stwcx(ptr %p => stwcx(ptr %q",
            "label %x, label %link => label %x, label %x",
        ),
    ),
    twins("total", SIGNATURE, SOURCE.replace("acq_rel", "seq_cst"), unproved=LINKED),
    module='target triple = "powerpc64le-unknown-linux-gnu"; declare i32 @llvm.ppc.lwarx(ptr);'
    "declare i32 @llvm.ppc.stwcx(ptr, i32); declare void @llvm.ppc.lwsync()",
    ways=("default",),
    timeout=2,
)

WORD = (
    "%w = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -4); %i = ptrtoint ptr %p to i64; %low = and i64 %i, 3;"
    "%far = shl i64 %low, 3; %s = trunc i64 %far to i32; %z = zext i8 %v to i32; %m = shl i32 %z, %s;"
    "%o = atomicrmw or ptr %w, i32 %m monotonic; %t = lshr i32 %o, %s; %r = trunc i32 %t to i8; ret i8 %r"
)
NARROW = bodies("i8 (ptr %p, i8 %v)", "%r = atomicrmw or ptr %p, i8 %v monotonic; ret i8 %r", WORD)

test_words = table(
    case(NARROW, "correct", name="widened", back="unproved"),
    case(
        "define i8 @f(ptr %p) { «%r = load atomic volatile i8, ptr %p monotonic, align 4|"
        "%w = load atomic volatile i32, ptr %p monotonic, align 4; %r = trunc i32 %w to i8»; ret i8 %r }",
        "unproved",
        name="volatile",
    ),
    *(
        case((NARROW[0], each), "unproved", name=f"spoilt-{number}")
        for number, each in enumerate(
            edits(NARROW[1], "zext => sext", "rmw or => rmw xchg", "%low, 3 => %low, 2", "i64 -4 => i64 -8")
        )
    ),
    timeout=2,
)

MASKED = WORD.replace(
    "%o = atomicrmw or ptr %w, i32 %m monotonic",
    "%k = shl i32 255, %s; %o = call i32 @llvm.riscv.masked.atomicrmw.xchg.i32.p0(ptr %w, i32 %m, i32 %k, i32 4)",
)

test_masked_intrinsics = table(
    twins(
        "masked",
        "i8 (ptr %p, i8 %v)",
        "%r = atomicrmw xchg ptr %p, i8 %v acquire; ret i8 %r",
        correct=[MASKED, *edits(MASKED, "zext => sext", "i32 4) => i32 7)")],
        incorrect=edits(MASKED, "i32 255 => i32 511", "i32 255 => i32 127", "i32 4) => i32 5)"),
    ),
    module="declare i32 @llvm.riscv.masked.atomicrmw.xchg.i32.p0(ptr, i32, i32, i32)",
    ways=("default",),
)

test_conventions = table(
    *(
        case(
            f'target triple = "{triple}"; define i32 @f(ptr %p) {{'
            "%r = load atomic i32, ptr %p «seq_cst|monotonic», align 4; «|fence seq_cst;» ret i32 %r }",
            expect,
            name=triple,
        )
        for triple, expect in [("armv7", "correct"), ("aarch64", "unknown"), ("arm64", "unknown"), ("ppc64", "unknown")]
    )
)

CALLED = (
    "e: %t = alloca i32; %first = load i32, ptr %p; br label %l; l: %old = phi i32 [%first, %e], [%seen, %l];"
    "call void @llvm.lifetime.start.p0(ptr %t); store i32 %old, ptr %t; %new = add i32 %old, %v;"
    "%ok = call i1 @__atomic_compare_exchange_4(ptr %p, ptr %t, i32 %new, i32 3, i32 0); %seen = load i32, ptr %t;"
    "call void @llvm.lifetime.end.p0(ptr %t); br i1 %ok, label %x, label %l; x: ret i32 %seen"
)

test_library_calls = table(
    twins(
        "retried",
        "i32 (ptr %p, i32 %v)",
        "%r = atomicrmw add ptr %p, i32 %v release; ret i32 %r",
        "declare i1 @__atomic_compare_exchange_4(ptr, ptr, i32, i32, i32)",
        correct=CALLED,
        unproved=edits(CALLED, "call void @llvm.lifetime.start.p0(ptr %t); => "),
    ),
    twins(
        "cast",
        "i32 (ptr addrspace(1) %p, ptr addrspace(1) %q)",
        "%r = atomicrmw xchg ptr addrspace(1) %p, i32 1 release; ret i32 %r",
        **{
            expect: f"%g = addrspacecast ptr addrspace(1) {name} to ptr;"
            "%r = call i32 @__atomic_exchange_4(ptr %g, i32 1, i32 3); ret i32 %r"
            for expect, name in [("correct", "%p"), ("unproved", "%q")]
        },
    ),
    twins(
        "sized",
        "i32 (ptr %p, i32 %v)",
        "%r = atomicrmw add ptr %p, i32 %v release; ret i32 %r",
        correct=[f"%r = call i32 @__atomic_fetch_add_4(ptr %p, i32 %v, i32 {each}); ret i32 %r" for each in (3, 5)],
        incorrect=[
            "%r = call i32 @__atomic_fetch_add_4(ptr %p, i32 %v, i32 2); ret i32 %r",
            "%r = call i32 @__atomic_exchange_4(ptr %p, i32 %v, i32 3); ret i32 %r",
        ],
        unproved="%r = call noundef i32 @__atomic_fetch_add_4(ptr %p, i32 %v, i32 3); ret i32 %r",
    ),
    module="declare i32 @__atomic_fetch_add_4(ptr, i32, i32); declare i32 @__atomic_exchange_4(ptr, i32, i32)",
    timeout=2,
)


SPLIT = (
    "e: %own = call i1 @llvm.amdgcn.is.private(ptr %p); br i1 %own, label %plain, label %shared;"
    "plain: %n = addrspacecast ptr %p to ptr addrspace(5); %o = load float, ptr addrspace(5) %n;"
    "%s = fadd float %o, %v; store float %s, ptr addrspace(5) %n; ret float %o;"
    "shared: %r = atomicrmw fadd ptr %p, float %v acq_rel, !noalias.addrspace !{i32 5, i32 6}; ret float %r"
)

test_private_memory = table(
    twins(
        "flat",
        SIGNATURE,
        SOURCE,
        correct=SPLIT,
        unproved=edits(
            SPLIT,
            "is.private => is.shared",
            "%s = fadd => %s = fsub",
            "ret float %o => ret float %s",
            "store float %s => store float %o",
            "i32 5, i32 6 => i32 3, i32 4",
            "label %plain, label %shared => label %plain, label %plain",
            "acq_rel => acquire",
        ),
    ),
    module='target triple = "amdgcn-amd-amdhsa";'
    "declare i1 @llvm.amdgcn.is.private(ptr); declare i1 @llvm.amdgcn.is.shared(ptr)",
    ways=("default",),
    timeout=2,
)


def test_a_proof_names_its_reading():
    assert any("does not starve" in each for each in check(bodies(SIGNATURE, SOURCE, LOOP)).notes)


def test_mutants_of_a_retry_loop_against_another_thread():
    sides = (ir.parse(each.replace(";", "\n"), "loop.ll").functions["f"] for each in bodies(SIGNATURE, SOURCE, LOOP))
    report = campaign.run([campaign.Pair("retry", *sides)] * 3, 1, per_pair=40, share=1, timeout=0.5)
    assert not report.faults, "\n".join(map(str, report.faults))
    assert report.counts["oracle and verdict", "wrong, incorrect"] > 0


OPERATIONS = """
define float @add(ptr %p, float %v) { %r = atomicrmw fadd ptr %p, float %v seq_cst; ret float %r }
define double @least(ptr %p, double %v) { %r = atomicrmw fmin ptr %p, double %v acquire; ret double %r }
define half @narrow(ptr %p, half %v) { %r = atomicrmw fsub ptr %p, half %v release; ret half %r }
define <2 x half> @lanes(ptr %p, <2 x half> %v) { %r = atomicrmw fadd ptr %p, <2 x half> %v monotonic
  ret <2 x half> %r }
define double @swap(ptr %p, double %v) { %r = atomicrmw xchg ptr %p, double %v acq_rel; ret double %r }
define half @part(ptr %p, half %v) { %r = atomicrmw xchg ptr %p, half %v seq_cst; ret half %r }
define double @get(ptr %p) { %r = load atomic double, ptr %p seq_cst, align 8; ret double %r }
define void @put(ptr %p, double %v) { store atomic double %v, ptr %p seq_cst, align 8; ret void }
""".replace(";", "\n")
PROCESSORS = [
    "aarch64-linux-gnu -codegen-opt-level=1", "armv7-linux-gnueabi -codegen-opt-level=1", "powerpc64-linux-gnu",
    "amdgcn-amd-amdhsa -mcpu=gfx90a", "hexagon", "mips64-linux-gnu", "riscv32", "riscv64 -mattr=+a", "x86_64-linux-gnu",
    "nvptx64 -mcpu=sm_70 -mattr=+ptx63", "sparcv9-linux-gnu", "loongarch64 -mattr=+d", "s390x-linux-gnu",
    "xtensa -mcpu=esp32", "i686-linux-gnu",
]  # fmt: skip


@needs("opt")
@pytest.mark.parametrize("processor", PROCESSORS)
def test_what_atomic_expand_makes(processor):
    def after(passes):
        command = [tool("opt"), "-S", *f"-mtriple={processor}".split(), f"-passes={passes}"]
        return ir.parse(subprocess.run(command, input=OPERATIONS, text=True, capture_output=True, check=True).stdout)

    source, target = after("verify"), after("require<libcall-lowering-info>,atomic-expand")
    for name in source.definition_names():
        result = decide(source.functions[name], target.functions[name], Options(undef_inputs=False))
        assert result.verdict == "correct", (name, result.reason)
