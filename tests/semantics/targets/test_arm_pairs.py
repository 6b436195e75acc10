"""Right and wrong pairs with Arm's intrinsics: poison, undef, flags, lengths, memory, and MVE."""

import re
import subprocess

import pytest
from case import bodies, check, table, twins
from support import function, needs_llvm, tool

_ELEMENTS = {"f16": "half", "f32": "float", "f64": "double"}


def spelled(text):
    """`nxv4f32` is a type, and `sve.`, `neon.`, `arm.` and `mve.` start an intrinsic's name."""

    def vector(found):
        return f"<{'vscale x ' * bool(found[1])}{found[2]} x {_ELEMENTS.get(found[3], found[3])}>"

    prefixes = {"sve": "aarch64.sve", "neon": "aarch64.neon", "arm": "arm.neon", "mve": "arm.mve"}
    text = re.sub(r"@(sve|neon|arm|mve)\.", lambda found: f"@llvm.{prefixes[found[1]]}.", text)
    return re.sub(r"(?<![.\w])(nx)?v(\d+)([fi]\d+|ptr)", vector, text)


def pairs(name, signature, source, **targets):
    targets = {key: list(map(spelled, [each] if isinstance(each, str) else each)) for key, each in targets.items()}
    return twins(name, spelled(signature), spelled(source), **targets)


def sve(name, *operands, flags="", result="r", predicate="%p"):
    arguments = "".join(f", nxv2f64 {each}" for each in operands)
    return f"%{result} = call {flags} nxv2f64 @sve.{name}(nxv2i1 {predicate}{arguments})"


ABC, ALL = "nxv2f64 (nxv2i1 %p, nxv2f64 %a, nxv2f64 %b, nxv2f64 %c)", "splat (i1 true)"
SELECT = "%s = fadd nxv2f64 %a, %b; %r = select nxv2i1 %p, nxv2f64 %s, nxv2f64 {}"
PATTERN = "%q = call nxv2i1 @sve.ptrue(i32 {}); " + sve("fadd", "%a", "%b", predicate="%q")
STRICT = sve("{}", "%a", "%b", predicate=ALL) + " strictfp"
LAST = "%q = call nxv2i1 @sve.ptrue(i32 {}); %r = call double @sve.{}(nxv2i1 %q, nxv2f64 %a)"
SUM = "%r = call double @sve.fadda(nxv2i1 splat (i1 true), double %x, nxv2f64 %a)"
LD1, ST1 = (
    "%r = call nxv2f64 @sve.ld1(nxv2i1 {}, ptr %m)",
    "call void @sve.st1(nxv2f64 %a, nxv2i1 %p, ptr %m); ret void",
)
MASKED_LOAD = "%r = call nxv2f64 @llvm.masked.load(ptr align {} %m, nxv2i1 %p, nxv2f64 {})"
MASKED_STORE = "call void @llvm.masked.store(nxv2f64 %a, ptr %m, nxv2i1 {}); ret void"
GATHER = "%r = call nxv2f64 @llvm.masked.gather(nxv2ptr %g, nxv2i1 %p, nxv2f64 zeroinitializer)"
ST2 = "call void @sve.st2(nxv2f64 {}, nxv2f64 {}, nxv2i1 splat (i1 true), ptr %m); ret void"
GRANULE = "%r = call nxv2f64 @sve.dupq.lane(nxv2f64 %a, i64 {})"


def product_and_sum(form, flags):
    return f"{sve('fmul' + form, '%b', '%c', flags=flags, result='t')}; {sve('fadd', '%a', '%t', flags=flags)}"


test_sve = table(
    pairs("merging", ABC, sve("fadd", "%a", "%b"), correct=SELECT.format("%a"),
          incorrect=[SELECT.format("%b"), sve("fadd.u", "%a", "%b"), sve("fadd", "%b", "%a"),
                     sve("fadd", "%a", "%b", flags="nnan"), sve("fadd", "%a", "%b", flags="reassoc")]),
    pairs("undefined lanes", ABC, sve("fadd.u", "%a", "%b"),
          correct=["%r = fadd nxv2f64 %a, %b", sve("fadd", "%b", "%a")],
          incorrect=[SELECT.format("poison"), sve("fsub.u", "%a", "%b")]),
    pairs("no active lane", ABC, sve("fdiv.u", "%a", "%b", predicate="zeroinitializer"),
          correct="ret nxv2f64 undef", incorrect="ret nxv2f64 poison"),
    *(pairs(f"fusing{form}", ABC, product_and_sum(form, "contract"),
            allowed=sve("fmla", "%a", "%b", "%c", flags="contract"),
            unproved=[sve("fmls", "%a", "%b", "%c"), sve("fmad", "%b", "%c", "%a")]) for form in ("", ".u")),
    pairs("no licence", ABC, product_and_sum("", ""), incorrect=sve("fmla", "%a", "%b", "%c")),
    pairs("all lanes", ABC, PATTERN.format(31), correct=["%r = fadd nxv2f64 %a, %b", PATTERN.format(0)],
          incorrect=[PATTERN.format(each) for each in (2, 4, 29)]),
    pairs("only the longest", ABC, PATTERN.format(10), incorrect="ret nxv2f64 %a"),
    pairs("too many lanes", ABC, PATTERN.format(11), correct="ret nxv2f64 %a"),
    pairs("strict", f"{ABC} strictfp", STRICT.format("fadd"), correct=STRICT.format("fadd.u"),
          unproved=[STRICT.format("fsub"), "%r = fadd nxv2f64 %a, %b"]),
    pairs("last", "double (nxv2f64 %a)", LAST.format(1, "lasta"), correct=["%r = extractelement nxv2f64 %a, i32 1"],
          incorrect=[LAST.format(1, "lastb"), LAST.format(31, "lastb")]),
    pairs("ordered sum", "double (double %x, nxv2f64 %a)", SUM,
          unproved="%s = call double @sve.faddv(nxv2i1 splat (i1 true), nxv2f64 %a); %r = fadd double %x, %s"),
    pairs("granule", ABC, GRANULE.format(16), correct="ret nxv2f64 zeroinitializer", incorrect=GRANULE.format(15)),
    pairs("count", "i64 ()", "%r = call i64 @sve.cntw(i32 31)",
          correct="%v = call i64 @llvm.vscale(); %r = shl i64 %v, 2", incorrect=["ret i64 4", "ret i64 8"]),
    pairs("while", "nxv2i1 (i32 %i, i32 %n)", "%r = call nxv2i1 @sve.whilelo(i32 %i, i32 %n)",
          correct="%r = call nxv2i1 @llvm.get.active.lane.mask(i32 %i, i32 %n)",
          incorrect="%r = call nxv2i1 @sve.whilelt(i32 %i, i32 %n)"),
    pairs("load", "nxv2f64 (nxv2i1 %p, ptr %m)", LD1.format("%p"), correct=MASKED_LOAD.format(1, "zeroinitializer"),
          incorrect=[MASKED_LOAD.format(1, "poison"), MASKED_LOAD.format(8, "zeroinitializer"), LD1.format(ALL)]),
    pairs("whole load", "nxv2f64 (ptr %m)", LD1.format(ALL), correct="%r = load nxv2f64, ptr %m, align 1",
          incorrect="%r = load nxv2f64, ptr %m, align 16"),
    pairs("store", "void (nxv2f64 %a, nxv2i1 %p, ptr %m)", ST1, correct=MASKED_STORE.format("%p"),
          incorrect=[MASKED_STORE.format(ALL), "ret void"]),
    pairs("structures", "void (nxv2f64 %a, nxv2f64 %b, ptr %m)",
          "%w = call nxv4f64 @llvm.vector.interleave2(nxv2f64 %a, nxv2f64 %b); store nxv4f64 %w, ptr %m; ret void",
          correct=ST2.format("%a", "%b"), incorrect=ST2.format("%b", "%a")),
    pairs("gather", "nxv2f64 (nxv2i1 %p, ptr %m, nxv2i64 %i)",
          "%r = call nxv2f64 @sve.ld1.gather.index(nxv2i1 %p, ptr %m, nxv2i64 %i)",
          correct=f"%g = getelementptr double, ptr %m, nxv2i64 %i; {GATHER}",
          incorrect=f"%g = getelementptr float, ptr %m, nxv2i64 %i; {GATHER}"),
    pairs("addresses", "nxv2f64 (nxv2i1 %p, nxv2i64 %i)",
          "%r = call nxv2f64 @sve.ld1.gather.scalar.offset(nxv2i1 %p, nxv2i64 %i, i64 8)",
          correct=f"%j = add nxv2i64 %i, splat (i64 8); %g = inttoptr nxv2i64 %j to nxv2ptr; {GATHER}",
          unproved=f"%g = inttoptr nxv2i64 %i to nxv2ptr; {GATHER}"),
    pairs("first faulting", "nxv2f64 (ptr %m)", LD1.replace("ld1", "ldff1").format("zeroinitializer"),
          correct="ret nxv2f64 zeroinitializer", unsupported=LD1.replace("ld1", "ldff1").format(ALL)),
    pairs("other types", ABC, "%r = call nxv2f64 @sve.fadd(nxv2f64 %a, nxv2f64 %a, nxv2f64 %a)",
          unsupported="ret nxv2f64 %a"),
    ways=("default",),
)  # fmt: skip

AB = "v2f32 (v2f32 %a, v2f32 %b)"
BINARY, ESTIMATE = "%r = call v2f32 @{}(v2f32 {}, v2f32 {})", "%r = call v2f32 @{}(v2f32 {})"
PAIR = "%x = extractelement v2f32 %a, i32 0; %y = extractelement v2f32 %a, i32 1; %r = {} float %x, %y"
EVEN = "%w = load v4f32, ptr %m, align 4; %r = shufflevector v4f32 %w, v4f32 poison, v2i32 <i32 0, i32 2>"
FIELD = "%s = call {{v2f32, v2f32}} @{}; %r = extractvalue {{v2f32, v2f32}} %s, {}"

test_neon = table(
    pairs("one operand", AB, BINARY.format("neon.fmaxnm", "%a", "%a"),
          correct="ret v2f32 %a", incorrect="ret v2f32 %b"),
    pairs("maxnum", AB, BINARY.format("llvm.maxnum", "%a", "%b"), correct=BINARY.format("neon.fmaxnm", "%b", "%a"),
          incorrect=BINARY.format("neon.fmax", "%a", "%b")),
    pairs("signalling", AB, BINARY.format("neon.fmaxnm", "%a", "%b"), unknown=BINARY.format("llvm.maxnum", "%a", "%b")),
    pairs("maximum", AB, BINARY.format("neon.fmax", "%a", "%b"), correct=BINARY.format("llvm.maximum", "%a", "%b"),
          incorrect=[BINARY.format(each, "%a", "%b") for each in ("arm.vmaxs", "neon.famax")]),
    pairs("extended product", AB, BINARY.format("neon.fmulx", "%a", "%b"), incorrect="%r = fmul v2f32 %a, %b"),
    pairs("estimate", AB, "%n = fneg v2f32 %a; %x = fneg v2f32 %n; " + ESTIMATE.format("neon.frecpe", "%x"),
          correct=ESTIMATE.format("neon.frecpe", "%a"),
          unknown=[ESTIMATE.format(each, "%a") for each in ("neon.frsqrte", "arm.vrecpe")]),
    pairs("sum", "float (v2f32 %a)", "%r = call float @neon.faddv(v2f32 %a)", correct=PAIR.format("fadd"),
          incorrect=[PAIR.format("fsub"), "%r = call nnan float @neon.faddv(v2f32 %a)"]),
    pairs("saturating", "i32 (float %x)", "%r = call i32 @neon.fcvtzs(float %x)",
          correct="%r = call i32 @llvm.fptosi.sat(float %x)", incorrect="%r = fptosi float %x to i32"),
    pairs("structures", "v2f32 (ptr %m)", EVEN,
          correct=[FIELD.format("neon.ld2(ptr %m)", 0), FIELD.format("arm.vld2(ptr %m, i32 4)", 0)],
          incorrect=[FIELD.format("neon.ld2(ptr %m)", 1), FIELD.format("neon.ld1x2(ptr %m)", 0),
                     FIELD.format("arm.vld2(ptr %m, i32 8)", 0)]),
)  # fmt: skip

STAGE = "call void @mve.vst2q(ptr %m, v4f32 %a, v4f32 %b, i32 {}); "
STAGES = "call void @mve.vst4q(ptr %m, v4f32 %a, v4f32 %b, v4f32 %a, v4f32 %b, i32 {}); "
ZIP = "%w = shufflevector v4f32 %a, v4f32 %b, v{}i32 <{}>; store v{}f32 %w, ptr %m, align 4; ret void"
LOAD = "%s = call {{v4f32, v4f32}} @{}; %r = extractvalue {{v4f32, v4f32}} %s, {}"
NARROW = "%r = call v8f16 @mve.vcvt.narrow(v8f16 {}, v4f32 %b, i32 {})"
EVERY_OTHER = "%k = shufflevector v8f16 %a, v8f16 poison, v8i32 <{}>; " + NARROW.format("%k", 1)
WIDEN = "%w = call v4f32 @mve.vcvt.widen(v8f16 %a, i32 {}); %r = fcmp olt v4f32 %w, %b"
SHIFT = "%r = call v8i16 @mve.vshrn(v8i16 %a, v4i32 %b, i32 3, i32 {}, i32 0, i32 0, i32 0, i32 0)"
BOTTOM = "%w = shufflevector v4i16 %n, v4i16 poison, v8i32 <{}>; %r = shufflevector v8i16 %w, v8i16 %a, v8i32 <{}>"
VV = "v4f32 (v4f32 %a, v4f32 %b, v4i1 %p)"


def mask(*places):
    return ", ".join(f"i32 {each}" for each in places)


def zipped(*starts):
    count = 4 * len(starts)
    return ZIP.format(count, mask(*(start + lane for lane in range(4) for start in starts)), count)


test_mve = table(
    pairs("two stages", "void (ptr %m, v4f32 %a, v4f32 %b)", zipped(0, 4),
          correct=STAGE.format(0) + STAGE.format(1) + "ret void", incorrect=STAGE.format(0) + "ret void"),
    pairs("four stages", "void (ptr %m, v4f32 %a, v4f32 %b)", zipped(0, 4, 0, 4),
          correct="".join(map(STAGES.format, range(4))) + "ret void",
          incorrect="".join(map(STAGES.format, range(3))) + "ret void"),
    pairs("structures", "v4f32 (ptr %m)", LOAD.format("arm.vld2(ptr %m, i32 1)", 1),
          correct=LOAD.format("mve.vld2q(ptr %m)", 1), incorrect=LOAD.format("mve.vld2q(ptr %m)", 0)),
    pairs("narrowing", "v8f16 (v8f16 %a, v4f32 %b)", NARROW.format("%a", 1),
          correct=EVERY_OTHER.format(mask(0, 8, 2, 8, 4, 8, 6, 8)),
          incorrect=[NARROW.format("%a", 0), EVERY_OTHER.format(mask(8, 1, 8, 3, 8, 5, 8, 7))]),
    pairs("widening", "v4i1 (v8f16 %a, v4f32 %b)", WIDEN.format(1), incorrect=WIDEN.format(0),
          correct=f"%t = shufflevector v8f16 %a, v8f16 poison, v4i32 <{mask(1, 3, 5, 7)}>;"
                  "%w = fpext v4f16 %t to v4f32; %r = fcmp olt v4f32 %w, %b"),
    pairs("shifting", "v8i16 (v8i16 %a, v4i32 %b)", SHIFT.format(1), incorrect=SHIFT.format(0),
          correct="%n = call v4i16 @neon.sqshrn(v4i32 %b, i32 3);"
                  + BOTTOM.format(mask(*range(8)), mask(0, 9, 1, 11, 2, 13, 3, 15))),
    pairs("predicated", VV, "%r = call v4f32 @mve.max.predicated(v4f32 %a, v4f32 %b, i32 0, v4i1 %p, v4f32 %b)",
          correct="%m = call v4f32 @arm.vmaxnm(v4f32 %a, v4f32 %b); %r = select v4i1 %p, v4f32 %m, v4f32 %b",
          incorrect="%r = call v4f32 @mve.vmaxnm(v4f32 %a, v4f32 %b)"),
    pairs("flushing", VV, "%r = call v4f32 @mve.vmul(v4f32 %a, v4f32 %b)",
          correct="%r = call v4f32 @mve.mul.predicated(v4f32 %a, v4f32 %b, v4i1 splat (i1 true), v4f32 poison)",
          incorrect="%r = fmul v4f32 %a, %b"),
    pairs("rounding", "v4i32 (v4f32 %a)", "%r = call v4i32 @mve.vcvtm(i32 1, v4f32 %a)",
          correct="%r = call v4i32 @arm.vcvtmu(v4f32 %a)", incorrect="%r = call v4i32 @arm.vcvtms(v4f32 %a)"),
    pairs("tail", "v4i1 (i32 %n)", "%r = call v4i1 @mve.vctp32(i32 %n)",
          correct="%r = call v4i1 @llvm.get.active.lane.mask(i32 0, i32 %n)",
          incorrect="%r = call v4i1 @llvm.get.active.lane.mask(i32 1, i32 %n)"),
    ways=("default",),
)  # fmt: skip


@needs_llvm
@pytest.mark.parametrize(
    ("triple", "features", "intrinsic"),
    [("aarch64", "+neon", "neon.st4"), ("armv7a", "+neon", "vst4"), ("thumbv8.1m.main", "+mve.fp", "vst4q")],
)
def test_what_llvm_makes_of_interleaved_accesses(triple, features, intrinsic):
    parts = "".join(
        f"%f{field} = shufflevector v8f32 %l, v8f32 poison, v4i32 <{mask(*range(field, 8, 2))}>; " for field in (0, 1)
    )
    stored = zipped(4, 0, 0, 4).replace("%a", "%f0").replace("%b", "%f1")
    source = function("f", spelled(f"%l = load v8f32, ptr %m, align 4; {parts}{stored}"), "void (ptr %m)")
    options = [f"-mtriple={triple}", f"-mattr={features}", "-mve-max-interleave-factor=4", "-S"]

    def after(passes):
        command = [tool("opt"), *options, f"-passes={passes}"]
        return subprocess.run(command, input=source, text=True, capture_output=True, check=True).stdout

    before, lowered = (re.sub(";.*", "", after(each)) for each in ("verify", "interleaved-access"))
    assert intrinsic in lowered
    assert check((before, lowered)).verdict == "correct"


def test_a_splat_of_undef_is_not_twice_one_value():
    splat = "%i = insertelement v2i32 poison, i32 {}, i32 0; %s = shufflevector v2i32 %i, v2i32 poison, v2i32 <{}>; "
    doubled = "%y = shl i32 %x, 1; " + splat.format("%y", mask(0, 0)) + "ret v2i32 %s"
    summed = splat.format("%x", mask(0, 0)) + "%r = call v2i32 @neon.addp(v2i32 %s, v2i32 %s)"
    pair = bodies(*map(spelled, ("v2i32 (i32 %x)", doubled, summed)))
    assert [check(pair, undef_inputs=each).verdict for each in (False, True)] == ["correct", "incorrect"]
