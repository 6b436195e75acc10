"""Where processors' intrinsics meet the rest of the model: flags, licences, strict code, undef, poison and waves."""

from case import bodies, case, table
from semantics.targets.test_arm_pairs import pairs

from llfp.kernel.proof import by_paths
from llfp.kernel.sides import Goal
from llfp.solver.ladder import Ladder
from llfp.tactics.lookalikes import Lookalikes

AB, SCALAR = "v4f32 (v4f32 %a, v4f32 %b)", "float (float noundef %x)"
HUGE = "float 0x47E0000000000000"
DOT = (
    f"%r = call ninf v4f32 @llvm.x86.sse41.dpps(v4f32 <{HUGE}, {HUGE}, float 0.0, float 0.0>,"
    " v4f32 <float 4.0, float -4.0, float 0.0, float 0.0>, i8 63)"
)
STEP = "%r = call {} v4f32 @arm.vrecps(v4f32 %a, v4f32 zeroinitializer)"
BLEND = (
    "%m = call v4f32 @llvm.x86.sse.cmp.ps(v4f32 zeroinitializer, v4f32 zeroinitializer, i8 0);"
    "%r = call v4f32 @llvm.x86.sse41.blendvps(v4f32 %a, v4f32 %b, v4f32 %m)"
)
TINY = "%r = call v4f32 @mve.vmul(v4f32 splat (float 0xB810000000000000), v4f32 splat (float 0.5))"

test_values = table(
    pairs("only a product overflows", AB, DOT, incorrect="ret v4f32 zeroinitializer"),
    pairs("an infinite operand", AB, STEP.format(""), incorrect=STEP.format("ninf")),
    pairs("its own flushing", 'v4f32 () "denormal-fp-math"="positive-zero"', TINY, unknown="ret v4f32 zeroinitializer"),
    pairs("a mask is no number", AB + ' "no-nans-fp-math"="true"', BLEND, correct="ret v4f32 %b",
          incorrect="ret v4f32 zeroinitializer"),
    pairs("afn", SCALAR, "%r = fdiv afn float 1.0, %x",
          unknown=[f"%r = call float @llvm.{each}(float %x)" for each in ("amdgcn.rcp", "nvvm.rcp.approx.ftz.f")]),
    ways=("default",),
)  # fmt: skip

MASKED = "v4f32 (v4f32 %a, v4f32 %b, v4i1 %p, i8 %k)"
USERS = {
    "blend": "@llvm.x86.sse41.blendvps(v4f32 %a, v4f32 %b, v4f32 %t)",
    "estimate": "@llvm.x86.avx512.rcp14.ps.128(v4f32 %t, v4f32 %b, i8 %k)",
    "predicated": "@mve.add.predicated(v4f32 %t, v4f32 %b, v4i1 %p, v4f32 %b)",
}
PRODUCT = "%t = fmul {} v4f32 %a, %b; %r = call {} v4f32 {}"
MOVED = (
    "%t = call v4f32 @llvm.x86.sse3.addsub.ps(v4f32 %a, v4f32 %b);"
    "%r = call reassoc v4f32 @llvm.x86.sse41.insertps(v4f32 %t, v4f32 %t, i8 0)"
)
APART = (
    "%s = fsub {0} v4f32 %a, %b; %t = fadd {0} v4f32 %a, %b;"
    "%r = shufflevector v4f32 %s, v4f32 %t, v4i32 <i32 0, i32 5, i32 2, i32 7>"
)
SELECT = "%r = call {} nxv2f64 @sve.sel(nxv2i1 %p, nxv2f64 %a, nxv2f64 %b)"

test_licences = table(
    *(pairs(f"beneath {name}", MASKED, PRODUCT.format("", "", call), incorrect=PRODUCT.format("contract", "", call))
      for name, call in USERS.items()),
    pairs("on predicated", MASKED, PRODUCT.format("", "", USERS["predicated"]),
          incorrect=PRODUCT.format("", "contract", USERS["predicated"])),
    pairs("lent by a move", AB, MOVED, correct=APART.format(""), incorrect=APART.format("reassoc")),
    pairs("gained by a move", "nxv2f64 (nxv2i1 %p, nxv2f64 %a, nxv2f64 %b)", SELECT.format(""),
          correct=SELECT.format("reassoc")),
    ways=("default",),
)  # fmt: skip

SUM = "%{} = call nxv2f64 @sve.fadd(nxv2i1 splat (i1 true), nxv2f64 {}, nxv2f64 %b) strictfp;"
CONSTRAINED = (
    "%r = call nxv2f64 @llvm.experimental.constrained.fadd(nxv2f64 %a, nxv2f64 %b,"
    ' metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp'
)
COMPARED = "%{0} = call i32 @llvm.x86.sse.comieq.ss(v4f32 {1}, v4f32 {1}) strictfp;"

test_strict_code = table(
    pairs("a flag that must be raised", "nxv2f64 (nxv2f64 %a, nxv2f64 %b) strictfp",
          SUM.format("u", "zeroinitializer") + CONSTRAINED, correct=CONSTRAINED, unknown=SUM.format("r", "%a")),
    pairs("other operands", "i32 (v4f32 %a, v4f32 %b) strictfp", COMPARED.format("r", "%a"),
          correct=COMPARED.format("u", "%a") + COMPARED.format("r", "%a"),
          unknown=COMPARED.format("u", "%b") + COMPARED.format("r", "%a")),
    ways=("default",),
)  # fmt: skip

SCALED = (
    "%l = alloca float; call void @g(ptr %l); %x = load float, ptr %l;"
    "%i = insertelement v4f32 poison, float %x, i32 0;"
    "%s = shufflevector v4f32 %i, v4f32 poison, v4i32 zeroinitializer;"
    "%h = call v4f32 @llvm.x86.avx512.mask.scalef.ps.128(v4f32 %s, v4f32 %s, v4f32 zeroinitializer, i8 1);"
    "%r = extractelement v4f32 %h, i32 {}"
)
test_lanes_that_differ = table(
    pairs("masked", "float ()", SCALED.format(1), incorrect=SCALED.format(0)),
    module="declare void @g(ptr) memory(none)",
)

STORE = "call void @llvm.masked.store(v2f32 {}, ptr %p, v2i1 %m);"
ONES, ZEROS = STORE.format("splat (float 1.0)"), STORE.format("zeroinitializer")
test_an_undef_mask_differs_from_store_to_store = table(
    pairs("overwritten", "void (ptr noundef %p, v2i1 %m)", f"{ZEROS} ret void", incorrect=f"{ONES} {ZEROS} ret void"),
    pairs("dropped", "void (ptr noundef %p, v2i1 %m)", f"{ONES} {ZEROS} ret void", correct=f"{ZEROS} ret void"),
    ways=("default",),
    undef_inputs=True,
)

BYTES = (
    "%w = sext v4i1 %c to v4i32; %m = bitcast v4i32 %w to v16i8;"
    "%r = call v16i8 @llvm.x86.sse41.pblendvb(v16i8 %a, v16i8 %b, v16i8 %m)"
)
WORDS = (
    "%x = bitcast v16i8 %a to v4i32; %y = bitcast v16i8 %b to v4i32;"
    "%s = select v4i1 %c, v4i32 {}, v4i32 {}; %r = bitcast v4i32 %s to v16i8"
)
GRANULE = "%r = call nxv4i32 @sve.dupq.lane(nxv4i32 %a, i64 0)"
WIDER = (
    "%w = bitcast nxv4i32 %a to nxv2i64; %d = call nxv2i64 @sve.dupq.lane(nxv2i64 %w, i64 0);"
    "%r = bitcast nxv2i64 %d to nxv4i32"
)
LAST = "%{} = call i32 @sve.lastb(nxv4i1 %p, nxv4i32 {});"

test_poison_that_nothing_defines = table(
    pairs("blend", "v16i8 (v16i8 %a, v16i8 %b, v4i1 %c)", BYTES,
          unknown=WORDS.format("%y", "%x"), incorrect=WORDS.format("%x", "%y")),
    pairs("granule", "nxv4i32 (nxv4i32 %a)", GRANULE, unknown=WIDER, incorrect="ret nxv4i32 %a"),
    pairs("predicate", "i32 (nxv4i1 %p, nxv4i32 %a)", "%q = udiv nxv4i32 splat (i32 7), %a;" + LAST.format("r", "%q"),
          unknown=LAST.format("d", "%a") + "%r = udiv i32 7, %d"),
    ways=("default",),
)  # fmt: skip

FIRST = "%{} = call float @llvm.amdgcn.readfirstlane(float {});"
TWICE = (
    f"%y = fmul nsz float %x, 0.0; {FIRST.format('u', '%y')} {FIRST.format('v', '%y')}"
    "%i = bitcast float %u to i32; %j = bitcast float %v to i32; %r = xor i32 %i, %j"
)

test_choices_in_a_wave = table(
    pairs("read twice", "i32 (float noundef %x)", TWICE, incorrect="ret i32 -2147483648", correct="ret i32 0"),
    pairs("read twice by the target", "i32 (float noundef %x)", "ret i32 0", correct=TWICE),
    pairs("a zero", SCALAR, "%y = fmul nsz float 0.0, 0.0;" + FIRST.format("r", "%y"), correct="ret float -0.0",
          unknown="%r = call float @llvm.copysign(float 0.0, float %x)"),
    pairs("votes", "i64 ()", "%r = call i64 @llvm.amdgcn.ballot.i64(i1 undef)", unknown="ret i64 5"),
    pairs("a NaN", SCALAR, "%y = fdiv float 0.0, 0.0;" + FIRST.format("r", "%y"),
          unknown="%r = call float @llvm.copysign(float 0x7FF8000000000000, float %x)"),
)  # fmt: skip

LOOP = (
    "{0}: %n{0} = phi i32 [0, %e], [%m{0}, %{0}]; %q{0} = getelementptr float, ptr %p, i32 %n{0};"
    "%v{0} = call float @llvm.amdgcn.readfirstlane(float %x); %w{0} = select i1 {1}, float %v{0}, float 1.0;"
    "store float %w{0}, ptr %q{0}; %m{0} = add i32 %n{0}, 1; %d{0} = icmp ult i32 %m{0}, %k;"
    "br i1 %d{0}, label %{0}, label %o;"
).format
test_an_unswitched_loop_has_other_lanes = table(
    pairs("undeclared", "void (ptr %p, float %x, i1 noundef %c, i32 noundef %k) convergent",
          f"e: br label %l; {LOOP('l', '%c')} o: ret void",
          unproved=f"e: br i1 %c, label %l, label %g; {LOOP('l', 'true')} {LOOP('g', 'false')} o: ret void"),
    ways=("default",),
)  # fmt: skip


def test_other_lanes_take_other_paths():
    joined = "e: br i1 %c, label %t, label %j; t: br label %j; j: %p = phi float [%x, %t], [%y, %e];"
    each = FIRST.format("a", "%x") + FIRST.format("b", "%y") + "%r = select i1 %c, float %a, float %b"
    made = case(bodies("float (float %x, float %y, i1 noundef %c)", joined + FIRST.format("r", "%p"), joined + each))
    assert by_paths(Goal(*made.functions(), made.options), Lookalikes, Ladder.within(10)) is None
