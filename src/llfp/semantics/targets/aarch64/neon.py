"""AArch64's Advanced SIMD."""

from llfp.ir.types import FloatType
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.instructions.structure import with_value_flags
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Lanes, lane_types
from llfp.semantics.targets.arm_common import arithmetic, simd
from llfp.semantics.targets.arm_common.arithmetic import LANE, ROUNDINGS, step
from llfp.semantics.targets.arm_common.integers import SHIFTS, narrowed, on_bits
from llfp.semantics.targets.arm_common.simd import INTEGERS, SHORT, SMALL_INTEGERS, VECTORS
from llfp.semantics.targets.arm_common.table import Table, immediate, struct_of
from llfp.semantics.targets.arm_common.vectors import complex_factors, each_lane, reduced, turned
from llfp.semantics.targets.lanes import table_look_up

TABLE, SCALAR = Table("aarch64.neon."), Table("aarch64.sisd.")
_PAIRED = "v4f16 v8f16 v2f32 v4f32 v2f64"
_FLOATS = f"{_PAIRED} v1f64 f16 f32 f64"


@TABLE.row("fmax fmin fmaxnm fminnm fmulx frecps frsqrts", "V V V", _FLOATS)
@TABLE.row("fabd", "V V V", f"{_PAIRED} v1f64")
@TABLE.row("famax famin", "V V V", _PAIRED)
@TABLE.row("frecpe frsqrte", "V V", _FLOATS)
@TABLE.row("frecpx", "V V", "f16 f32 f64")
@TABLE.row("frint32x frint32z frint64x frint64z", "V V", "v2f32 v4f32 v2f64 v1f64")
@TABLE.row("urecpe ursqrte", "V V", "v2i32 v4i32")
@TABLE.row("smax smin umax umin sabd uabd shsub uhadd uhsub srhadd urhadd shadd", "V V V", SMALL_INTEGERS)
@TABLE.row("sqadd uqadd sqsub uqsub suqadd usqadd", "V V V", f"{INTEGERS} i32 i64")
@TABLE.row("abs sqabs sqneg", "V V", INTEGERS)
@TABLE.row("cls", "V V", SMALL_INTEGERS)
@TABLE.row("smull umull", "W V V", SHORT)
@SCALAR.row("fabd", "V V V", "f16 f32 f64")
def lanewise(op: Operation, *operands: Lanes) -> Lanes:
    return each_lane(op, LANE[op.name.rpartition(".")[2]], *operands)


@TABLE.row([sign + each for sign in "su" for each in SHIFTS], "V V V", INTEGERS)
def shift(op: Operation, a: Lanes, amounts: Lanes) -> Lanes:
    return simd.shift(op, TABLE.name(op), a, amounts)


@TABLE.row("sqxtn sqxtun uqxtn", "V W", SHORT)
@TABLE.row("rshrn sqshrn sqrshrn sqshrun sqrshrun uqshrn uqrshrn", "V W i32=bits", SHORT)
def narrow(op: Operation, a: Lanes, *amount: Lanes) -> Lanes:
    name, places = TABLE.name(op), immediate(op, 1) if amount else 0
    saturates = (name[0] == "s" and not name.endswith("un")) if "q" in name else None
    return [on_bits(op, lambda x: narrowed(x, places, "rsh" in name, name[0] == "s", saturates), each) for each in a]


@TABLE.row("faddp fmaxp fminp fmaxnmp fminnmp", "V V V", _PAIRED)
@TABLE.row("addp", "V V V", f"{SMALL_INTEGERS} v2i64")
@TABLE.row("smaxp sminp umaxp uminp", "V V V", SMALL_INTEGERS)
def pairwise(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    return each_lane(op, LANE[TABLE.name(op)[:-1]], (a + b)[::2], (a + b)[1::2])


@TABLE.row("faddv", "E V", "v2f32 v4f32 v2f64")
@TABLE.row("fmaxv fminv fmaxnmv fminnmv", "E V", _PAIRED)
def reduction(op: Operation, vector: Lanes) -> Lanes:
    return reduced(op, LANE[TABLE.name(op)[:-1]], vector, vector)


@TABLE.row("facge facgt", "I V V", f"{_PAIRED} v1f64 f32 f64")
def absolute_comparison(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    return simd.as_masks(op, each_lane(op, LANE[TABLE.name(op)], a, b))


@TABLE.row("vcadd.rot90 vcadd.rot270", "V V V", _PAIRED)
def complex_sum(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    return each_lane(op, LANE["fadd"], a, turned(op, b, int(op.name.partition("rot")[2]), LANE["fneg"]))


@TABLE.row("vcmla.rot0 vcmla.rot90 vcmla.rot180 vcmla.rot270", "V V V V", _PAIRED)
def complex_fused(op: Operation, total: Lanes, a: Lanes, b: Lanes) -> Lanes:
    return each_lane(
        op, LANE["fmla"], total, *complex_factors(op, a, b, int(op.name.partition("rot")[2]), LANE["fneg"])
    )


@TABLE.row("fmlal fmlal2 fmlsl fmlsl2", "V V H H", "v2f32 v4f32")
def long_fused(op: Operation, total: Lanes, a: Lanes, b: Lanes) -> Lanes:
    """Of the lower or, with `2`, the upper halves."""
    start = len(total) * op.name.endswith("2")
    return each_lane(op, LANE[TABLE.name(op)[:5]], total, *(each[start : start + len(total)] for each in (a, b)))


_TO_INTEGER = [f"fcvt{mode}{sign}" for mode in ROUNDINGS for sign in "su"]


@TABLE.row(_TO_INTEGER, "I V", f"{_PAIRED} v1f64")
@TABLE.row(_TO_INTEGER, "i32 V", "f16 f32 f64")
@TABLE.row(_TO_INTEGER, "i64 V", "f16 f32 f64")
def to_integer(op: Operation, a: Lanes) -> Lanes:
    return [arithmetic.to_integer(op, TABLE.name(op), each, op.width) for each in a]


@TABLE.row("vcvtfp2fxs vcvtfp2fxu", "I V i32=bits", f"{_PAIRED} v1f64 f32 f64")
def to_fixed_point(op: Operation, a: Lanes, _: Lanes) -> Lanes:
    return [arithmetic.to_integer(op, f"fcvtz{op.name[-1]}", each, op.width, immediate(op, 1)) for each in a]


@TABLE.row("vcvtfxs2fp vcvtfxu2fp", "V I i32=bits", f"{_PAIRED} v1f64 f32 f64")
def from_fixed_point(op: Operation, a: Lanes, _: Lanes) -> Lanes:
    return [arithmetic.from_integer(op, "fxs" in op.name, each, FloatType(op.format), immediate(op, 1)) for each in a]


@TABLE.row("fcvtxn", "v2f32 v2f64")
@SCALAR.row("fcvtxn", "f32 f64")
def narrow_to_odd(op: Operation, a: Lanes) -> Lanes:
    return [step(op, "fcvtx", each, to=FloatType(op.format)) for each in a]


@TABLE.row("vcvtfp2hf", "v4i16 v4f32")
@TABLE.row("vcvthf2fp", "v4f32 v4i16")
def half_bits(op: Operation, a: Lanes) -> Lanes:
    name = "convert.to.fp16" if op.name.endswith("hf") else "convert.from.fp16"
    return [step(op, name, each, to=lane_types(op.type)[0]) for each in a]


@with_value_flags
def load(op: Operation, *operands: Lanes) -> Lanes:
    *vectors, lane = operands[:-1] or [[]]
    return simd.load(op, TABLE.name(op), the_pointer(operands[-1]), vectors, immediate(op, -2) if lane else 0)


def store(op: Operation, *operands: Lanes) -> Lanes:
    is_lane = op.name.endswith("lane")
    vectors, place = operands[: -1 - is_lane], immediate(op, -2) if is_lane else 0
    return simd.store(op, TABLE.name(op), the_pointer(operands[-1]), vectors, place)


for _count in range(1, 5):
    TABLE.row(f"tbl{_count}", f"V {'v16i8 ' * _count}V", "v8i8 v16i8")(table_look_up)
    TABLE.row(f"tbx{_count}", f"V V {'v16i8 ' * _count}V", "v8i8 v16i8")(table_look_up)
for _count in range(2, 5):
    _struct, _vectors, _types = struct_of(_count), "V " * _count, f"{VECTORS} v2p0"
    TABLE.row(f"ld{_count} ld1x{_count} ld{_count}r", f"{_struct} p0", _types)(load)
    TABLE.row(f"ld{_count}lane", f"{_struct} {_vectors}i64=lanes p0", _types)(load)
    TABLE.row(f"st{_count} st1x{_count}", f"void {_vectors}p0", _types)(store)
    TABLE.row(f"st{_count}lane", f"void {_vectors}i64=lanes p0", _types)(store)
