"""Target intrinsics, masked accesses, assumptions and scalable vectors."""

from case import table, twins

V4, V2 = "<4 x float>", "<2 x double>"
MODULE = """
declare float @llvm.ppc.fres(float) memory(none) nounwind willreturn speculatable
declare float @llvm.amdgcn.wqm.f32(float) convergent memory(none) nounwind willreturn
"""
X, AB = "float (float %x)", f"{V4} ({V4} %a, {V4} %b)"
WIDE = "<16 x float>"
ADD = f"%r = call {WIDE} @llvm.x86.avx512.add.ps.512({WIDE} %a, {WIDE} %a, i32 {{}})"
RCP = "%r = call float @llvm.ppc.fres(float {})"
MASKED = f"%r = call {V2} @llvm.masked.load.v2f64.p0(ptr align 8 %p, <2 x i1> <i1 1, i1 {{}}>, {V2} zeroinitializer)"
STORE = f"call void @llvm.masked.store.v2f64.p0({V2} %v, ptr align 8 %p, <2 x i1> <i1 1, i1 0>); ret void"
SCALABLE = "<vscale x 2 x float>"
ASSUME = 'call void @llvm.assume(i1 true) ["align"(ptr %p, i64 16)]; %r = load float, ptr %p'
BLEND = f"%r = call {{}} {V4} @llvm.x86.sse41.blendvps({V4} %a, {V4} %b, {V4} %b)"
BY_MASK = BLEND.replace("%a", "zeroinitializer").replace("%b", "splat (float 1.0)", 1)
ESTIMATE = f"%r = call {{}} {V4} @llvm.x86.sse.rcp.ps({V4} %a)"
UPPER = f"%r = call {{}} {V4} @llvm.x86.sse41.round.ss({V4} %a, {V4} zeroinitializer, i32 1)"
ORDERED = f"%r = call {{}} {V4} @llvm.x86.sse.cmp.ps({V4} zeroinitializer, {V4} zeroinitializer, i8 7)"
NAN = "%r = call {} double @nan(ptr @empty)"
NAN_MODULE = "@empty = constant i8 0\ndeclare double @nan(ptr)"
THREAD_LOCAL = "%p = call ptr @llvm.threadlocal.address.p0(ptr @t); store float %x, ptr %p; %r = load float, ptr @t"

test_intrinsics = table(
    twins("min", AB, f"%r = call {V4} @llvm.x86.sse.min.ps({V4} %a, {V4} %b)",
          correct=f"%c = fcmp olt {V4} %a, %b; %r = select <4 x i1> %c, {V4} %a, {V4} %b",
          incorrect=f"%r = call {V4} @llvm.minnum.v4f32({V4} %a, {V4} %b)"),
    twins("flags on a blend", AB, BLEND.format(""), incorrect=[BLEND.format(flag) for flag in ("nnan", "ninf", "nsz")]),
    twins("a blend's mask may be a NaN", AB, BY_MASK.format(""), incorrect=BY_MASK.format("nnan")),
    twins("flagged blend", AB, BLEND.format("nnan nsz"), correct=BLEND.format("nsz")),
    twins("flags on an estimate", AB, ESTIMATE.format(""), unproved=ESTIMATE.format("nnan")),
    twins("flags on upper lanes", AB, UPPER.format(""), incorrect=UPPER.format("nnan")),
    twins("a mask is a NaN", AB, ORDERED.format(""), incorrect=ORDERED.format("nnan")),
    twins("flags on nan()", "double ()", NAN.format(""), NAN_MODULE, unproved=NAN.format("nnan")),
    twins("thread-local", X, THREAD_LOCAL, "@t = thread_local global float 0.0",
          correct="store float %x, ptr @t; ret float %x", incorrect="ret float %x"),
    twins("current mode", f"{WIDE} ({WIDE} %a)", ADD.format(4), correct=f"%r = fadd {WIDE} %a, %a"),
    twins("toward zero", f"{WIDE} ({WIDE} %a)", ADD.format(11), incorrect=f"%r = fadd {WIDE} %a, %a"),
    twins("opaque", X, f"%y = fmul float %x, 1.0; {RCP.format('%y')}",
          correct=RCP.format("%x"), unknown="%r = fdiv float 1.0, %x"),
    twins("convergent", X, "%r = call float @llvm.amdgcn.wqm.f32(float %x)", unsupported="ret float %x"),
    twins("assembly", X, '%y = fmul float %x, 1.0; %r = call float asm "", "=x,0"(float %y)',
          correct='%r = call float asm "", "=x,0"(float %x)', unknown='%r = call float asm "nop", "=x,0"(float %x)'),
    twins("whole mask", f"{V2} (ptr %p)", MASKED.format(1), correct=f"%r = load {V2}, ptr %p, align 8",
          incorrect=MASKED.format(0)),
    twins("half mask", f"{V2} (ptr %p)", MASKED.format(0),
          correct=f"%x = load double, ptr %p; %r = insertelement {V2} zeroinitializer, double %x, i32 0",
          incorrect=f"%v = load {V2}, ptr %p, align 8; %r = insertelement {V2} %v, double 0.0, i32 1"),
    twins("masked store", f"void (ptr %p, {V2} %v)", STORE,
          correct=f"%x = extractelement {V2} %v, i32 0; store double %x, ptr %p; ret void",
          incorrect=f"store {V2} %v, ptr %p, align 8; ret void"),
    twins("assumed alignment", "float (ptr %p)", ASSUME,
          correct="%r = load float, ptr %p, align 16", incorrect=ASSUME.replace("16", "32")),
    twins("is constant", "i1 (float %x)", "%r = call i1 @llvm.is.constant.f32(float %x)", correct="ret i1 false"),
    twins("scalable", f"{SCALABLE} ({SCALABLE} %v)", f"%r = fmul {SCALABLE} %v, splat (float 2.0)",
          correct=f"%r = fadd {SCALABLE} %v, %v", incorrect=f"%r = fmul {SCALABLE} %v, %v"),
    twins("far lane", f"float ({SCALABLE} %v)", f"%r = extractelement {SCALABLE} %v, i32 9",
          unproved="ret float poison"),
    module=MODULE,
)  # fmt: skip
