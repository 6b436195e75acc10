"""Right and wrong transformations of AMDGPU's and NVPTX's intrinsics."""

from case import bodies, case, table, twins

ONE, TWO, THREE = (f"float ({', '.join(f'float %{name}' for name in 'xyz'[:count])})" for count in (1, 2, 3))
QUIET = "float (float nofpclass(snan) %x, float nofpclass(snan) %y)"
QNAN, SNAN = "0x7FF8000000000000", "0x7FF4000000000000"
FLUSHING = '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'


def called(name, *operands, flags="", to="r", type_="float", of=""):
    arguments = ", ".join(each if " " in each else f"{of or type_} {each}" for each in operands)
    return f"%{to} = call {flags} {type_} @llvm.{name}({arguments})"


def amd(name, *operands, **how):
    return called(f"amdgcn.{name}", *operands, **how)


def ptx(name, *operands, **how):
    return called(f"nvvm.{name}", *operands, **how)


def under(attributes, signature, source, target, expect, **options):
    return case(bodies(f"{signature} {attributes}", source, target), expect, name=f"{attributes} {target}", **options)


test_the_median = table(
    twins(
        "of a NaN",
        QUIET,
        amd("fmed3.f32", "%x", QNAN, "%y"),
        correct=[called("minnum.f32", "%x", "%y"), amd("fmed3.f32", QNAN, "%y", "%x")],
        incorrect=[called("maxnum.f32", "%x", "%y"), called("minimum.f32", "%x", "%y")],
    ),
    twins(
        "clamps",
        QUIET,
        amd("fmed3.f32", "0.0", "1.0", "%x"),
        correct=called("maxnum.f32", "%x", "0.0", to="a") + ";" + called("minnum.f32", "%a", "1.0"),
        incorrect=called("minnum.f32", "%x", "1.0", to="a") + ";" + called("maxnum.f32", "%a", "0.0"),
    ),
    twins("signals last", ONE, amd("fmed3.f32", "0.0", "1.0", "%x"), incorrect=amd("fmed3.f32", "%x", "0.0", "1.0")),
    under(
        '"amdgpu-ieee"="false"',
        ONE,
        amd("fmed3.f32", "0.0", "1.0", "%x"),
        amd("fmed3.f32", "%x", "0.0", "1.0"),
        "correct",
    ),
    under('"amdgpu-ieee"="false"', ONE, amd("fmed3.f32", SNAN, "1.0", "2.0"), "ret float 2.0", "unproved"),
    under('"amdgpu-ieee"="true"', ONE, amd("fmed3.f32", SNAN, "1.0", "2.0"), "ret float 2.0", "correct"),
    under('"target-cpu"="gfx1200"', ONE, amd("fmed3.f32", SNAN, "1.0", "2.0"), "ret float 2.0", "unknown"),
    twins(
        "in a shader",
        f"amdgpu_ps {ONE}",
        amd("fmed3.f32", SNAN, "1.0", "2.0") + "; ret float %r",
        incorrect="ret float 2.0",
    ),
    twins("of zeros", ONE, amd("fmed3.f32", "-0.0", "0.0", "-1.0"), correct="ret float 0.0", unknown="ret float -0.0"),
    ways=("whole",),
)

test_exact_amdgpu = table(
    twins(
        "legacy product",
        ONE,
        amd("fmul.legacy", "%x", "0.0"),
        correct="ret float 0.0",
        incorrect="%r = fmul float %x, 0.0",
    ),
    twins("legacy zero", ONE, amd("fmul.legacy", "%x", "3.0"), incorrect="%r = fmul float %x, 3.0"),
    twins("legacy nsz", ONE, amd("fmul.legacy", "%x", "3.0", flags="nsz"), correct="%r = fmul nsz float %x, 3.0"),
    twins(
        "legacy fma",
        TWO,
        amd("fma.legacy", "%x", "-0.0", "%y"),
        correct="%r = fadd float %y, 0.0",
        incorrect="ret float %y",
    ),
    twins(
        "mad",
        THREE,
        amd("fmad.ftz.f32", "%x", "%y", "%z"),
        correct=amd("fmad.ftz.f32", "%y", "%x", "%z"),
        incorrect="%p = fmul float %x, %y; %r = fadd float %p, %z",
    ),
    twins(
        "fract", ONE, amd("fract.f32", "%x"), incorrect=called("floor.f32", "%x", to="w") + "; %r = fsub float %x, %w"
    ),
    twins(
        "class",
        "i1 (float %x, i32 %n)",
        "%m = and i32 %n, -1021;" + amd("class.f32", "float %x", "i32 %m", type_="i1"),
        correct="%m = and i32 %n, 3;" + amd("class.f32", "float %x", "i32 %m", type_="i1"),
        incorrect="%r = fcmp uno float %x, 0.0",
    ),
    twins(
        "packed",
        "<2 x half> (half %x)",
        "%w = fpext half %x to float;" + amd("cvt.pkrtz", "float %w", "float 1.0e10", type_="<2 x half>"),
        correct="%r = insertelement <2 x half> splat (half 0xH7BFF), half %x, i32 0",
        incorrect="%r = insertelement <2 x half> splat (half 0xH7C00), half %x, i32 0",
    ),
    twins(
        "normalised",
        "<2 x i16> (float %x)",
        amd("cvt.pknorm.i16", "poison", "poison", type_="<2 x i16>", of="float"),
        correct="ret <2 x i16> poison",
    ),
    twins(
        "signed or not",
        "<2 x i16> (float %x)",
        amd("cvt.pknorm.i16", "%x", "%x", type_="<2 x i16>", of="float"),
        unknown=amd("cvt.pknorm.u16", "%x", "%x", type_="<2 x i16>", of="float"),
    ),
    twins(
        "unscaled",
        THREE,
        amd("div.fmas.f32", "%x", "%y", "%z", "i1 false"),
        correct=called("fma.f32", "%x", "%y", "%z"),
    ),
    twins(
        "scaled", THREE, amd("div.fmas.f32", "%x", "%y", "%z", "i1 true"), unknown=called("fma.f32", "%x", "%y", "%z")
    ),
    under("strictfp", TWO, amd("fmul.legacy", "%x", "%y"), amd("fmul.legacy", "%y", "%x"), "correct"),
    under("strictfp", ONE, amd("fmul.legacy", "3.0", "0x3FD5555560000000"), "ret float 1.0", "incorrect"),
    under(FLUSHING, ONE, amd("frexp.mant.f32", "0x36A0000000000000"), "ret float 0.5", "incorrect"),
    twins("ill typed", ONE, amd("rcp.f32", "%x", "%x"), unsupported="ret float %x"),
    ways=("whole",),
)

ROOT = amd("sqrt.f32", "%x", flags="contract", to="s") + ";"
test_estimates = table(
    twins("special", ONE, amd("rcp.f32", "-0.0"), correct="ret float 0xFFF0000000000000", incorrect="ret float 0.0"),
    twins("folded", ONE, amd("rcp.f32", "4.0"), allowed="ret float 0.25", incorrect="ret float 0.5"),
    twins(
        "flushed",
        ONE,
        amd("log.f32", "0x36A0000000000000"),
        correct="ret float 0xFFF0000000000000",
        incorrect="ret float -149.0",
    ),
    twins(
        "more precise",
        "half (half %x)",
        amd("sqrt.f16", "%x", type_="half"),
        allowed=called("sqrt.f16", "%x", type_="half"),
    ),
    twins(
        "less precise", "double (double %x)", "%r = fdiv double 1.0, %x", unknown=amd("rcp.f64", "%x", type_="double")
    ),
    twins("without subnormals", ONE, "%r = fdiv float 1.0, %x", incorrect=amd("rcp.f32", "%x")),
    twins("fused", ONE, ROOT + amd("rcp.f32", "%s", flags="contract"), allowed=amd("rsq.f32", "%x", flags="contract")),
    twins("not fused", ONE, ROOT + amd("rcp.f32", "%s"), unproved=amd("rsq.f32", "%x")),
    twins(
        "even",
        ONE,
        "%n = fneg float %x;" + amd("cos.f32", "%n"),
        correct=amd("cos.f32", "%x"),
        incorrect=amd("sin.f32", "%x"),
    ),
    twins("turns", ONE, amd("sin.f32", "-0.25"), allowed="ret float -1.0", incorrect="ret float 1.0"),
    twins("many turns", ONE, amd("sin.f32", "1000.25"), unknown="ret float 1.0"),
    twins("sine of -0", ONE, amd("sin.f32", "-0.0"), correct="ret float -0.0", incorrect="ret float 0.0"),
    twins(
        "never negative",
        "i1 (float %x)",
        ptx("ex2.approx.f32", "%x", to="e") + "; %r = fcmp olt float %e, 0.0",
        correct="ret i1 false",
    ),
    twins("ftz", ONE, ptx("sqrt.approx.f", "%x"), incorrect=ptx("sqrt.approx.ftz.f", "%x")),
    ways=("whole",),
)

test_exact_nvptx = table(
    twins(
        "fma",
        THREE,
        ptx("fma.rn.f", "%x", "%y", "%z"),
        correct=[called("fma.f32", "%x", "%y", "%z"), ptx("fma.rn.f", "%y", "%x", "%z")],
        incorrect=[ptx("fma.rz.f", "%x", "%y", "%z"), ptx("fma.rn.ftz.f", "%x", "%y", "%z")],
    ),
    twins("double", "double (double %x)", "%r = fdiv double 1.0, %x", correct=ptx("rcp.rn.d", "%x", type_="double")),
    twins("any NaN", TWO, "%r = fadd float %x, %y", incorrect=ptx("add.rn.f", "%x", "%y")),
    under(FLUSHING, ONE, ptx("ceil.ftz.f", "%x"), called("ceil.f32", "%x"), "correct"),
    under(FLUSHING, ONE, ptx("ceil.f", "%x"), called("ceil.f32", "%x"), "incorrect"),
    under(
        FLUSHING,
        THREE,
        ptx("fma.rn.ftz.f", "%x", "%y", "%z"),
        called("fma.f32", "%x", "%y", "%z"),
        "unknown",
        timeout=1,
    ),
    twins(
        "round", ONE, ptx("round.f", "%x"), correct=called("roundeven.f32", "%x"), incorrect=called("round.f32", "%x")
    ),
    twins(
        "fmax",
        TWO,
        ptx("fmax.f", "%x", "%y"),
        correct=called("maximumnum.f32", "%x", "%y"),
        incorrect=called("maxnum.f32", "%x", "%y"),
    ),
    twins("fabs", ONE, ptx("fabs.f32", "%x"), correct=called("fabs.f32", "%x"), incorrect=ptx("fabs.ftz.f32", "%x")),
    twins(
        "in pairs",
        "<2 x half> (<2 x half> %x, <2 x half> %y)",
        ptx("fmin.nan.f16x2", "%x", "%y", type_="<2 x half>"),
        correct=called("minimum.v2f16", "%x", "%y", type_="<2 x half>"),
        incorrect=called("minimumnum.v2f16", "%x", "%y", type_="<2 x half>"),
    ),
    twins(
        "to integer",
        "i32 (float %x)",
        ptx("f2i.rz", "float %x", type_="i32"),
        correct=called("fptosi.sat.i32.f32", "float %x", type_="i32"),
        incorrect="%r = fptosi float %x to i32",
    ),
    twins(
        "two halves",
        "half (float %x, float %y)",
        ptx("ff2f16x2.rn", "float %x", "float %y", type_="<2 x half>", to="v")
        + "; %r = extractelement <2 x half> %v, i32 1",
        correct="%r = fptrunc float %x to half",
        incorrect="%r = fptrunc float %y to half",
    ),
    twins(
        "bits of a half",
        "i16 (float %x)",
        ptx("f2h.rn.ftz", "float %x", type_="i16"),
        correct="%h = fptrunc float %x to half; %r = bitcast half %h to i16",
        incorrect="%h = fptrunc float %x to bfloat; %r = bitcast bfloat %h to i16",
    ),
    twins(
        "words of a double",
        "double (double %x)",
        ";".join(ptx(f"d2i.{each}", "double %x", type_="i32", to=each) for each in ("lo", "hi"))
        + ";"
        + ptx("lohi.i2d", "i32 %lo", "i32 %hi", type_="double"),
        correct="ret double %x",
        incorrect="%r = fneg double %x",
    ),
    ways=("whole",),
)


def register(name, to="a"):
    return f"%{to} = call i32 @llvm.{name}();"


test_identifiers = table(
    twins("work-item", "i1 ()", register("amdgcn.workitem.id.x") + "%r = icmp ult i32 %a, 1024", correct="ret i1 true"),
    twins(
        "its range", "i1 ()", register("amdgcn.workitem.id.x") + "%r = icmp ult i32 %a, 1023", incorrect="ret i1 true"
    ),
    twins("axes", "i32 ()", register("amdgcn.workgroup.id.x", "r"), incorrect=register("amdgcn.workgroup.id.y", "r")),
    twins(
        "thread",
        "i1 ()",
        register("nvvm.read.ptx.sreg.tid.z") + register("nvvm.read.ptx.sreg.ntid.z", "b") + "%r = icmp ult i32 %a, %b",
        correct="ret i1 true",
        incorrect=register("nvvm.read.ptx.sreg.tid.z") + "%r = icmp ult i32 %a, 63",
    ),
    ways=("whole",),
)


def exported(mask, *values):
    data = ", ".join(f"float {each}" for each in values)
    return f"call void @llvm.amdgcn.exp.f32(i32 0, i32 {mask}, {data}, i1 true, i1 false); ret void"


test_exports = table(
    twins(
        "channels",
        "void (float %x, float %y)",
        exported(5, "%x", "%x", "%y", "%y"),
        correct=exported(5, "%x", "poison", "%y", "poison"),
        unknown=[exported(5, "%x", "%x", "poison", "%y"), exported(3, "%x", "%y", "%y", "%y"), "ret void"],
    ),
)


def in_segment(name, triple, space, holds):
    return twins(
        f"{name} of {space}",
        f"i1 (ptr addrspace({space}) noundef nonnull dereferenceable(4) %p)",
        f"%g = addrspacecast ptr addrspace({space}) %p to ptr; %r = call i1 @llvm.{name}(ptr %g)",
        module=f'target triple = "{triple}"',
        correct=f"ret i1 {holds}",
        unproved=f"ret i1 {1 - holds}",
    )


test_segments = table(
    in_segment("amdgcn.is.shared", "amdgcn-amd-amdhsa", 3, 1),
    in_segment("amdgcn.is.private", "amdgcn-amd-amdhsa", 3, 0),
    in_segment("nvvm.isspacep.global", "nvptx64-nvidia-cuda", 1, 1),
    in_segment("nvvm.isspacep.shared", "nvptx64-nvidia-cuda", 1, 0),
    ways=("whole",),
)
