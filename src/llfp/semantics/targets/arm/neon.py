"""The Advanced SIMD of 32-bit ARM."""

from llfp.ir.types import FloatType
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.instructions.structure import with_value_flags
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Lanes
from llfp.semantics.targets.arm.standard import by_element_type, standard
from llfp.semantics.targets.arm_common import arithmetic, simd
from llfp.semantics.targets.arm_common.simd import INTEGERS, SHORT, SMALL_INTEGERS, VECTORS
from llfp.semantics.targets.arm_common.table import Table, immediate, struct_of
from llfp.semantics.targets.arm_common.vectors import each_lane
from llfp.semantics.targets.lanes import table_look_up

TABLE = Table("arm.neon.")
_FLOATS = "v4f16 v8f16 v2f32 v4f32"
_WHOLE = VECTORS.replace("v1f64", "")
_ALIGNMENT = f"i32=0,{','.join(str(1 << each) for each in range(31))}"
_MNEMONICS = {
    "vmaxs": ("smax", "fmax"), "vmins": ("smin", "fmin"), "vmaxu": ("umax", ""), "vminu": ("umin", ""),
    "vmaxnm": ("", "fmaxnm"), "vminnm": ("", "fminnm"), "vabds": ("sabd", "fabd"), "vabdu": ("uabd", ""),
    "vrecps": ("", "frecps"), "vrsqrts": ("", "frsqrts"), "vrecpe": ("urecpe", "frecpe"), "vadd": ("add", "fadd"),
    "vrsqrte": ("ursqrte", "frsqrte"), "vacge": ("", "facge"), "vacgt": ("", "facgt"), "vabs": ("abs", ""),
    "vqabs": ("sqabs", ""), "vqneg": ("sqneg", ""), "vcls": ("cls", ""), "vbsl": ("bsl", ""),
    **{f"v{name}{sign}": (sign + name, "") for name in ("mull", "hadd", "hsub", "rhadd") for sign in "su"},
}  # fmt: skip
"""AArch64's, for integers and for floats."""


def _each_lane(op: Operation, name: str, *operands: Lanes) -> Lanes:
    return [by_element_type(op, *_MNEMONICS[name], *lanes) for lanes in zip(*operands, strict=True)]


@TABLE.row("vmaxs vmins vabds", "V V V", f"{_FLOATS} {SMALL_INTEGERS}")
@TABLE.row("vmaxnm vminnm vrecps vrsqrts", "V V V", _FLOATS)
@TABLE.row("vrecpe vrsqrte", "V V", f"{_FLOATS} v2i32 v4i32")
@TABLE.row("vmaxu vminu vabdu vhadds vhaddu vhsubs vhsubu vrhadds vrhaddu", "V V V", SMALL_INTEGERS)
@TABLE.row("vabs vqabs vqneg vcls", "V V", SMALL_INTEGERS)
@TABLE.row("vmulls vmullu", "W V V", SHORT)
@TABLE.row("vbsl", "V V V V", INTEGERS)
def lanewise(op: Operation, *operands: Lanes) -> Lanes:
    return _each_lane(op, TABLE.name(op), *operands)


@TABLE.row("vpadd vpmaxs vpmins", "V V V", f"v4f16 v2f32 {SHORT}")
@TABLE.row("vpmaxu vpminu", "V V V", SHORT)
def pairwise(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    return _each_lane(op, "v" + TABLE.name(op)[2:], (a + b)[::2], (a + b)[1::2])


@TABLE.row("vacge vacgt", "I V V", _FLOATS)
def absolute_comparison(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    return simd.as_masks(op, _each_lane(op, TABLE.name(op), a, b))


@TABLE.row([f"vcvt{mode}{sign}" for mode in "amnp" for sign in "su"], "I V", _FLOATS)
@TABLE.row("vcvtfp2fxs vcvtfp2fxu", "I V i32=bits", _FLOATS)
def to_integer(op: Operation, a: Lanes, *fixed: Lanes) -> Lanes:
    name, places = f"fcvt{'z' if fixed else op.name[-2]}{op.name[-1]}", immediate(op, 1) if fixed else 0
    return each_lane(op, standard(lambda op, x: arithmetic.to_integer(op, name, x, op.width, places)), a)


@TABLE.row("vcvtfxs2fp vcvtfxu2fp", "V I i32=bits", _FLOATS)
def from_fixed_point(op: Operation, a: Lanes, _: Lanes) -> Lanes:
    signed, to, places = "fxs" in op.name, FloatType(op.format), immediate(op, 1)
    return each_lane(op, standard(lambda op, n: arithmetic.from_integer(op, signed, n, to, places)), a)


def _split(op: Operation, operands: tuple[Lanes, ...]) -> tuple[list[Lanes], int, int]:
    """The vectors, the lane and the alignment that follow the pointer."""
    is_lane, has_alignment = op.name.endswith("lane"), "x" not in TABLE.name(op)
    vectors = list(operands[: len(operands) - is_lane - has_alignment])
    return vectors, immediate(op, -2) if is_lane else 0, (has_alignment and immediate(op, -1)) or 1


@TABLE.row("vld1", f"V p0 {_ALIGNMENT}", _WHOLE)
@with_value_flags
def load(op: Operation, pointer: Lanes, *operands: Lanes) -> Lanes:
    return simd.load(op, TABLE.name(op), the_pointer(pointer), *_split(op, operands))


@TABLE.row("vst1", f"void p0 V {_ALIGNMENT}", _WHOLE)
def store(op: Operation, pointer: Lanes, *operands: Lanes) -> Lanes:
    return simd.store(op, TABLE.name(op), the_pointer(pointer), *_split(op, operands))


for _count in range(1, 5):
    TABLE.row(f"vtbl{_count}", f"V {'V ' * _count}V", "v8i8")(table_look_up)
    TABLE.row(f"vtbx{_count}", f"V V {'V ' * _count}V", "v8i8")(table_look_up)
for _count in range(2, 5):
    _struct, _vectors, _types = struct_of(_count), "V " * _count, f"{_FLOATS} v4bf16 v8bf16 {SMALL_INTEGERS}"
    TABLE.row(f"vld{_count} vld{_count}dup", f"{_struct} p0 {_ALIGNMENT}", f"{_types} v1i64")(load)
    TABLE.row(f"vld1x{_count}", f"{_struct} p0", f"{_types} v1i64 v2i64")(load)
    TABLE.row(f"vst{_count}", f"void p0 {_vectors}{_ALIGNMENT}", f"{_types} v1i64")(store)
    TABLE.row(f"vst1x{_count}", f"void p0 {_vectors}", f"{_types} v1i64 v2i64")(store)
    _types = _types.replace("v16i8", "")
    TABLE.row(f"vld{_count}lane", f"{_struct} p0 {_vectors}i32=lanes {_ALIGNMENT}", _types)(load)
    TABLE.row(f"vst{_count}lane", f"void p0 {_vectors}i32=lanes {_ALIGNMENT}", _types)(store)
