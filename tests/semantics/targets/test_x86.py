"""Right and wrong transformations of x86 intrinsics."""

import pytest
from case import table, twins
from support import function

import llfp
from llfp.errors import UnsupportedError

V, I, H = "<4 x float>", "<4 x i32>", "<8 x half>"  # noqa: E741
AB, ABK = f"{V} ({V} %a, {V} %b)", f"{V} ({V} %a, {V} %b, i8 %k)"
FLUSHING = ' "denormal-fp-math"="preserve-sign"'


def call(name, operands, result=V, to="%r", flags=""):
    return f"{to} = call {flags} {result} @llvm.x86.{name}({operands})"


def shuffle(*lanes, of="%a", and_="%b"):
    return f"%r = shufflevector {V} {of}, {V} {and_}, {I} <{', '.join(f'i32 {each}' for each in lanes)}>"


BOTH = f"{V} %a, {V} %b"
SUMS = f"%s = fadd {V} %a, %b; %d = fsub {V} %a, %b; "
SCALAR = call("avx512.mask.mul.ss.round", f"{BOTH}, {V} {{}}, i8 {{}}, i32 {{}}")
FUSED = call("avx512.vfmadd.f32", "float %a, float %a, float %b, i32 {}", "float", flags="contract")
UNFUSED = "%m = fmul contract float %a, %a; %r = fadd contract float %m, %b"
PERMUTE = call("avx.vpermilvar.ps", f"{V} %a, {I} %j")
TRUNCATE = call("sse2.cvttps2dq", f"{V} %a", I)
LOAD = call("avx.maskload.ps", f"ptr %p, {I} <i32 -1, i32 {{}}, i32 1, i32 0>")
STORE = f"call void @llvm.x86.avx.maskstore.ps(ptr %p, {I} <i32 -1, i32 {{}}, i32 1, i32 0>, {V} %a); ret void"
GATHER = call("avx2.gather.d.ps", f"{V} %a, ptr %p, {I} {{}}, {V} %a, i8 4")
GATHERING = f"declare {V} @llvm.x86.avx2.gather.d.ps({V}, ptr, {I}, {V}, i8) memory(read) nounwind willreturn"
RECIPROCAL = call("avx512.rcp14.ps.128", f"{V} %a, {V} %b, i8 {{}}")
HALVES = call("avx512fp16.mask.add.sh.round", f"{H} %a, {H} %a, {H} %a, i8 1, i32 4", H)
DOUBLED = f"%x = extractelement {H} %a, i32 0; %y = fadd half %x, %x; %r = insertelement {H} %a, half %y, i32 0"
SELECT = f"%c = fcmp olt {V} %a, %b; %r = select <4 x i1> %c, {BOTH}"
ROUND = call("sse41.round.ps", f"{V} %a, i32 {{}}")
LOGIC = call("avx512.pternlog.d.128", f"{I} %a, {I} %b, {I} poison, i32 {{}}", I)

test_twins = table(
    twins("addsub", AB, call("sse3.addsub.ps", BOTH), correct=SUMS + shuffle(0, 5, 2, 7, of="%d", and_="%s"),
          incorrect=SUMS + shuffle(0, 5, 2, 7, of="%s", and_="%d")),
    twins("hadd", AB, call("sse3.hadd.ps", BOTH), incorrect=call("sse3.hadd.ps", f"{V} %b, {V} %a")),
    twins("dot product", AB, call("sse41.dpps", f"{BOTH}, i8 241"),
          correct=call("sse41.dpps", f"{V} %b, {V} %a, i8 241"),
          incorrect=call("sse41.dpps", f"{BOTH}, i8 113")),
    twins("mask bits", ABK, "%j = or i8 %k, 2; " + SCALAR.format("%b", "%j", 9), correct=SCALAR.format("%b", "%k", 9),
          incorrect=[SCALAR.format("%b", 1, 9), SCALAR.format("%b", "%k", 10), SCALAR.format("%a", "%k", 9)]),
    twins("unused fallback", ABK, SCALAR.format("%b", 1, 8), correct=SCALAR.format("poison", 1, 4)),
    twins("no such control", ABK, SCALAR.format("%b", 1, 0), unknown=SCALAR.format("%b", 1, 8)),
    twins("contraction keeps a direction", "float (float %a, float %b)", FUSED.format(9), unproved=UNFUSED),
    twins("contraction to nearest", "float (float %a, float %b)", FUSED.format(8), allowed=UNFUSED),
    twins("index bits", f"{V} ({V} %a, {I} %i)", f"%j = or {I} %i, splat (i32 4); {PERMUTE}",
          correct=PERMUTE.replace("%j", "%i"), incorrect=f"%j = or {I} %i, splat (i32 2); {PERMUTE}"),
    twins("insert", AB, call("sse41.insertps", f"{BOTH}, i8 144"), correct=shuffle(0, 6, 2, 3),
          incorrect=shuffle(0, 1, 5, 3)),
    twins("flags on a move", AB, call("sse41.insertps", f"{BOTH}, i8 0"),
          incorrect=call("sse41.insertps", f"{BOTH}, i8 0", flags="nnan")),
    twins("no poison out of range", f"{I} ({V} %a)", TRUNCATE, incorrect=f"%r = fptosi {V} %a to {I}"),
    twins("poison out of range", f"{I} ({V} %a)", f"%r = fptosi {V} %a to {I}", correct=TRUNCATE,
          incorrect=TRUNCATE.replace("cvtt", "cvt")),
    twins("rounding", AB, call("avx512.mask.rndscale.ps.128", f"{V} %a, i32 9, {V} %b, i8 15"),
          correct=[ROUND.format(1), f"%r = call {V} @llvm.floor.v4f32({V} %a)"], incorrect=ROUND.format(2)),
    twins("classes", f"<4 x i1> ({V} %a)", call("avx512.fpclass.ps.128", f"{V} %a, i32 129", "<4 x i1>"),
          correct=f"%r = fcmp uno {V} %a, %a", incorrect=f"%r = fcmp ord {V} %a, %a"),
    twins("masked load", f"{V} (ptr %p)", LOAD.format(0), correct=LOAD.format(7), incorrect=LOAD.format(-1)),
    twins("masked store", f"void (ptr %p, {V} %a)", STORE.format(0), incorrect=STORE.format(-1),
          correct=f"%x = extractelement {V} %a, i32 0; store float %x, ptr %p, align 1; ret void"),
    twins("gather", f"{V} (ptr %p, {V} %a, {I} %i)", f"%j = add {I} %i, zeroinitializer; " + GATHER.format("%j"),
          GATHERING, correct=GATHER.format("%i"), unknown=GATHER.format("zeroinitializer")),
    twins("estimate", AB, RECIPROCAL.format(15), correct=RECIPROCAL.format(31),
          unknown=[call("sse.rcp.ps", f"{V} %a"), RECIPROCAL.format(7)]),
    twins("halves", f"{H} ({H} %a)", HALVES, correct=DOUBLED),
    twins("halves are never flushed", f"{H} ({H} %a){FLUSHING}", HALVES, unknown=DOUBLED),
    twins("a flushed minimum", AB + FLUSHING, call("sse.min.ps", BOTH), unknown=SELECT,
          incorrect=call("sse.max.ps", BOTH)),
    twins("strict", f"{AB} strictfp", f"%z = freeze i1 0; {ROUND.format(4)}", correct=ROUND.format(4),
          unknown=[ROUND.format(8), call("sse.min.ps", BOTH, to="%m") + "; " + ROUND.format(4)]),
    twins("ignored operand", f"{I} ({I} %a, {I} %b)", f"%r = and {I} %a, %b", correct=LOGIC.format(0xC0),
          incorrect=LOGIC.format(0x80)),
)  # fmt: skip


def test_a_run_refuses_a_gather_beyond_its_object():
    module = llfp.parse(function("f", GATHER.format("splat (i32 2)"), f"{V} (ptr %p, {V} %a)"))
    assert llfp.run(module, "float [1, 2, 3]", "<-1, 1, 1, 1>").result.lanes[0].text == "3.0"
    with pytest.raises(UnsupportedError, match="beyond the object"):
        llfp.run(module, "float [1, 2]", "<-1, 1, 1, 1>")


SPLATS = (shuffle(0, 0, 0, 0, and_="poison"), PERMUTE.replace("%j", "zeroinitializer"))
PAIRED = call("sse3.hadd.ps", f"{V} %s, {V} zeroinitializer", to="%h") + f"; %r = extractelement {V} %h, i32 0"
test_undef = table(
    twins("a copy is a use", f"float ({V} %a)", f"%x = extractelement {V} %a, i32 0; %r = fmul float %x, 2.0",
          incorrect=[f"{each.replace('%r', '%s')}; {PAIRED}" for each in SPLATS]),
    twins("a permutation is a shuffle", f"{V} ({V} %a)", SPLATS[1], correct=SPLATS[0]),
    undef_inputs=True,
)  # fmt: skip
