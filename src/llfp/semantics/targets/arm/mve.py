"""The M-profile vector extension."""

from llfp.errors import UnsupportedError
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.instructions.structure import flag_chosen, with_value_flags
from llfp.semantics.operation import Operation
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.values import Int, Lane, Lanes, lane_types
from llfp.semantics.targets.arm.standard import STANDARD, by_element_type, standard
from llfp.semantics.targets.arm_common import arithmetic, memory, simd
from llfp.semantics.targets.arm_common.integers import narrowed, on_bits
from llfp.semantics.targets.arm_common.table import Table, immediate, struct_of
from llfp.semantics.targets.arm_common.vectors import each_lane
from llfp.semantics.targets.generic import Compute
from llfp.semantics.targets.lanes import interleaved
from llfp.semantics.targets.masks import merged
from llfp.terms.bits import ult
from llfp.terms.term import constant

TABLE = Table("arm.mve.")
_FLOATS, _INTEGERS = "v8f16 v4f32", "v16i8 v8i16 v4i32"
_ALL = f"{_FLOATS} {_INTEGERS}"
_ROUNDINGS = [f"vrint{each}" for each in "amnpxz"]
_BIT = "i32=0,1"
_STAGES = {2: ((0, 3), (1, 2)), 4: ((0, 5), (1, 6), (2, 7), (3, 4))}
"""Which doublewords of the interleaved vectors each instruction of a sequence stores."""


def _stem(op: Operation) -> str:
    return TABLE.name(op).removesuffix(".predicated")


@TABLE.row("vadd vsub vmul vmaxnm vminnm", "V V V", _FLOATS)
@TABLE.row(_ROUNDINGS, "V V", _FLOATS)
@TABLE.row("fma", "V V V V", _FLOATS)
def float_arithmetic(op: Operation, *operands: Lanes) -> Lanes:
    return each_lane(op, STANDARD["fmad" if _stem(op) == "fma" else "f" + _stem(op)[1:]], *operands)


@TABLE.row("add.predicated sub.predicated mul.predicated", "V V V P V", _ALL)
@TABLE.row("and.predicated bic.predicated eor.predicated orn.predicated orr.predicated", "V V V P V", _INTEGERS)
@TABLE.row("abs.predicated neg.predicated", "V V P V", _ALL)
@TABLE.row([f"{each}.predicated" for each in _ROUNDINGS], "V V P V", _FLOATS)
def predicated(op: Operation, *operands: Lanes) -> Lanes:
    name = _stem(op).removeprefix("v")
    return merged(
        op, operands[-2], lambda op, *e: by_element_type(op, name, f"f{name}", *e), operands[:-2], operands[-1]
    )


@TABLE.row("vabd", f"V V V {_BIT}", _INTEGERS)
@TABLE.row("vabd", "V V V i32=0", _FLOATS)
@TABLE.row("abd.predicated max.predicated min.predicated", f"V V V {_BIT} P V", _INTEGERS)
@TABLE.row("abd.predicated max.predicated min.predicated", "V V V i32=0 P V", _FLOATS)
def with_a_sign(op: Operation, a: Lanes, b: Lanes, _: Lanes, *predication: Lanes) -> Lanes:
    name = _stem(op).removeprefix("v")
    names = "su"[immediate(op, 2)] + name, "fabd" if name == "abd" else f"f{name}nm"
    return _under(op, lambda op, x, y: by_element_type(op, *names, x, y), (a, b), *predication)


def _under(op: Operation, compute: Compute, operands: tuple[Lanes, ...], *predication: Lanes) -> Lanes:
    """With a predicate and the lanes for where it is false, or with neither."""
    if not predication:
        return each_lane(op, compute, *operands)
    return merged(op, predication[0], compute, operands, predication[1])


def _into_half(op: Operation, compute: Compute, kept: Lanes, wide: Lanes, top: int, *predicate: Lanes) -> Lanes:
    """The results replace the even lanes, or with `top` the odd ones."""
    made = _under(op, compute, (wide,), *predicate, *([kept[top::2]] if predicate else ()))
    others = [flag_chosen(op, each) for each in kept[1 - top :: 2]]
    return interleaved(others, made) if top else interleaved(made, others)


def _converter(op: Operation) -> Compute:
    return standard(lambda op, x: arithmetic.to_format(op, x, lane_types(op.type)[0]))


@TABLE.row("vcvt.narrow", f"v8f16 v8f16 v4f32 {_BIT}")
@TABLE.row("vcvt.narrow.predicated", f"v8f16 v8f16 v4f32 {_BIT} v4i1")
def narrow_floats(op: Operation, kept: Lanes, wide: Lanes, _: Lanes, *predicate: Lanes) -> Lanes:
    return _into_half(op, _converter(op), kept, wide, immediate(op, 2), *predicate)


@TABLE.row("vcvt.widen", f"v4f32 v8f16 {_BIT}")
def widen_floats(op: Operation, narrow: Lanes, _: Lanes) -> Lanes:
    return each_lane(op, _converter(op), narrow[immediate(op, 1) :: 2])


@TABLE.row("vcvt.widen.predicated", f"v4f32 v4f32 v8f16 {_BIT} v4i1")
def widen_active_floats(op: Operation, idle: Lanes, narrow: Lanes, _: Lanes, predicate: Lanes) -> Lanes:
    return merged(op, predicate, _converter(op), [narrow[immediate(op, 2) :: 2]], idle)


@TABLE.row("vcvta vcvtm vcvtn vcvtp", f"I {_BIT} V", _FLOATS)
@TABLE.row([f"vcvt{each}.predicated" for each in "amnp"], f"I {_BIT} I V P", _FLOATS)
def to_integer(op: Operation, _: Lanes, *operands: Lanes) -> Lanes:
    name = f"fcvt{_stem(op)[-1]}{'su'[immediate(op, 0)]}"
    convert = standard(lambda op, x: arithmetic.to_integer(op, name, x, op.width))
    return _under(op, convert, operands[1:2] or operands, *operands[2:], *operands[:-2])


def narrow_integers(op: Operation, kept: Lanes, wide: Lanes, *rest: Lanes) -> Lanes:
    predicate = rest[-1:] if op.name.endswith(".predicated") else ()
    *controls, top = (immediate(op, place) for place in range(2, len(op.written) - len(predicate)))
    leading = {"vshrn": [], "vqmovn": [0, 1, 0], "vmovn": [0] * 5}[_stem(op)]
    places, saturates, rounds, gives_unsigned, is_unsigned = leading + controls
    if saturates and is_unsigned > gives_unsigned:
        raise UnsupportedError(f"`@{op.instruction.callee_name}` from unsigned to signed")

    def narrow(op: Operation, x: Lane) -> Lane:
        limits = not gives_unsigned if saturates else None
        return on_bits(op, lambda a: narrowed(a, places, bool(rounds), not is_unsigned, limits), x)

    return _into_half(op, narrow, kept, wide, top, *predicate)


for _type, _predicate in (("v16i8", "v8i1"), ("v8i16", "v4i1")):
    for _name, _controls in (("vshrn", f"i32=bits {f'{_BIT} ' * 5}"), ("vqmovn", f"{_BIT} " * 3), ("vmovn", _BIT)):
        TABLE.row(f"{_name}.predicated", f"V V L {_controls} {_predicate}", _type)(narrow_integers)
        if _name != "vmovn":
            TABLE.row(_name, f"V V L {_controls}", _type)(narrow_integers)


@TABLE.row("vctp8", "v16i1 i32")
@TABLE.row("vctp16", "v8i1 i32")
@TABLE.row("vctp32", "v4i1 i32")
@TABLE.row("vctp64", "v2i1 i32")
def tail_predicate(op: Operation, left: Lanes) -> Lanes:
    places = (Int(constant(32, each)) for each in range(len(lane_types(op.type))))
    return [on_bits(op, ult, each, left[0]) for each in places]


@TABLE.row("vld2q", f"{struct_of(2)} p0", _ALL)
@TABLE.row("vld4q", f"{struct_of(4)} p0", _ALL)
@with_value_flags
def load(op: Operation, pointer: Lanes) -> Lanes:
    return simd.load(op, TABLE.name(op), the_pointer(pointer), (), 0)


@TABLE.row("vst2q", "void p0 V V i32=0,1", _ALL)
@TABLE.row("vst4q", "void p0 V V V V i32=0,1,2,3", _ALL)
def store_stage(op: Operation, pointer: Lanes, *operands: Lanes) -> Lanes:
    lanes, count = interleaved(*operands[:-1]), len(operands[0]) // 2
    for part in _STAGES[len(operands) - 1][immediate(op, -1)]:
        memory.store_run(op, moved(the_pointer(pointer), 8 * part), lanes[part * count :][:count])
    return []
