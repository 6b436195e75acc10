"""SVE's arithmetic, conversions, comparisons and reductions."""

from functools import partial

from llfp.ir.types import IntType
from llfp.semantics.instructions import integers
from llfp.semantics.instructions.scalable import across_lanes
from llfp.semantics.instructions.structure import flag_chosen
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Int, Lane, Lanes, choose, lane_types, poison_of
from llfp.semantics.targets.aarch64.sve import FLOATS, INTEGERS, PREFIX, vscale
from llfp.semantics.targets.arm_common import arithmetic
from llfp.semantics.targets.arm_common.arithmetic import LANE, step
from llfp.semantics.targets.arm_common.integers import INTEGER, on_bits
from llfp.semantics.targets.arm_common.table import Table, immediate
from llfp.semantics.targets.arm_common.vectors import complex_factors, each_lane, reduced, tree, turned
from llfp.semantics.targets.generic import Compute
from llfp.semantics.targets.lanes import interleaved
from llfp.semantics.targets.masks import merge, merged
from llfp.terms import floats
from llfp.terms.bits import ite, plus, resize, shift, top_bit, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

TABLE = Table(PREFIX)
_WITH_BFLOAT = f"{FLOATS} nxv8bf16"
_WIDE, _NARROW = "nxv4i32 nxv2i64", "nxv16i8 nxv8i16 nxv4i32"
_BINARY = {
    "fadd fsub fmul fmax fmin fmaxnm fminnm": _WITH_BFLOAT,
    "fdiv fabd fmulx famax famin": FLOATS,
    "add sub mul and orr eor bic lsl lsr asr smax smin umax umin sabd uabd smulh umulh": INTEGERS,
    "sqsub uqsub shsub uhsub srshl urshl sqshl uqshl sqrshl uqrshl": INTEGERS,
    "sdiv udiv": _WIDE,
}
_TERNARY = {"fmla fmls": _WITH_BFLOAT, "fnmla fnmls": FLOATS, "mla mls": INTEGERS}
"""These two have `.u` forms as well."""


@TABLE.row("sqadd uqadd suqadd usqadd uhadd srhadd urhadd shadd", "V P V V", INTEGERS)
@TABLE.row("fmad fmsb fnmad fnmsb", "V P V V V", FLOATS)
@TABLE.row("mad msb", "V P V V V", INTEGERS)
@TABLE.row("fscale", "V P V I", FLOATS)
def merging(op: Operation, predicate: Lanes, *operands: Lanes) -> Lanes:
    """An inactive lane is the first operand's."""
    return merged(op, predicate, LANE[TABLE.name(op)], operands, operands[0])


def _undefined(op: Operation, *operands: Lane) -> Lane:
    """LLVM folds such a lane to undef, and also to that of an operand, which may be poison."""
    first = operands[0]
    if op.flags & {"nnan", "ninf"} and op.rules.value_flags == "poison":
        return first.poisoned(TRUE)  # undef may break the flag
    return op.machine.any_value(type_of(first), first.terms()[1], undef=True).poisoned(poison_of(operands))


def unmerged(op: Operation, predicate: Lanes, *operands: Lanes) -> Lanes:
    """An inactive lane is undefined."""
    compute = LANE[TABLE.name(op).removesuffix(".u")]
    return [
        merge(op, bit, compute, lanes, lanes[0] if op.machine.bits_of(bit) is TRUE else _undefined(op, *lanes))
        for bit, *lanes in zip(predicate, *operands, strict=True)
    ]


for _pattern, _rows in (("V P V V", _BINARY), ("V P V V V", _TERNARY)):
    for _names, _types in _rows.items():
        TABLE.row(_names, _pattern, _types)(merging)
        TABLE.row([f"{each}.u" for each in _names.split()], _pattern, _types)(unmerged)


@TABLE.row("fsubr fdivr", "V P V V", FLOATS)
@TABLE.row("subr sqsubr uqsubr shsubr uhsubr", "V P V V", INTEGERS)
@TABLE.row("sdivr udivr", "V P V V", _WIDE)
def with_operands_exchanged(op: Operation, predicate: Lanes, a: Lanes, b: Lanes) -> Lanes:
    return merged(op, predicate, LANE[TABLE.name(op)[:-1]], (b, a), a)


@TABLE.row("fabs fneg fsqrt frecpx frinta frinti frintm frintn frintp frintx frintz", "V V P V", FLOATS)
@TABLE.row("frint32x frint32z frint64x frint64z", "V V P V", "nxv4f32 nxv2f64")
@TABLE.row("abs neg not cnot cls clz rbit sqabs sqneg", "V V P V", INTEGERS)
@TABLE.row("sxtb uxtb revb", "V V P V", f"nxv8i16 {_WIDE}")
@TABLE.row("sxth uxth revh", "V V P V", _WIDE)
@TABLE.row("sxtw uxtw revw", "V V P V", "nxv2i64")
@TABLE.row("urecpe ursqrte", "V V P V", "nxv4i32")
@TABLE.row("flogb", "I I P V", FLOATS)
@TABLE.row("cnt", "I I P V", f"{_WITH_BFLOAT} {INTEGERS}")
def unary(op: Operation, idle: Lanes, predicate: Lanes, a: Lanes) -> Lanes:
    return merged(op, predicate, LANE[TABLE.name(op)], [a], idle)


@TABLE.row("frecpe.x frsqrte.x", "V V", FLOATS)
@TABLE.row("frecps.x frsqrts.x", "V V V", FLOATS)
@TABLE.row("sqadd.x uqadd.x sqsub.x uqsub.x", "V V V", INTEGERS)
@TABLE.row("fclamp", "V V V V", _WITH_BFLOAT)
def unpredicated(op: Operation, *operands: Lanes) -> Lanes:
    return each_lane(op, LANE[TABLE.name(op).removesuffix(".x")], *operands)


def _repeated(lanes: Lanes, count: int) -> Lanes:
    return [lane for lane in lanes for _ in range(count)]


@TABLE.row("lsl.wide lsr.wide asr.wide", "V P V nxv2i64", _NARROW)
def wide_shift(op: Operation, predicate: Lanes, a: Lanes, amounts: Lanes) -> Lanes:
    def shifted(x: Term, amount: Term) -> Term:
        most = constant(amount.sort, x.sort)
        return INTEGER[TABLE.name(op)[:3]](x, resize(ite(ult(amount, most), amount, most), x.sort))

    operands = a, _repeated(amounts, len(a) // len(amounts))
    return merged(op, predicate, lambda op, *lanes: on_bits(op, shifted, *lanes), operands, a)


@TABLE.row("asrd", "V P V i32=bits", INTEGERS)
def divide_by_shifting(op: Operation, predicate: Lanes, a: Lanes, _: Lanes) -> Lanes:
    def quotient(x: Term) -> Term:
        places, wide = immediate(op, 2), resize(x, x.sort + 1, True)
        biased = ite(top_bit(x), plus(wide, (1 << places) - 1), wide)
        return resize(shift("ashr", biased, constant(wide.sort, places)), x.sort)

    return merged(op, predicate, lambda op, x: on_bits(op, quotient, x), [a], a)


@TABLE.row("faddp fmaxp fminp fmaxnmp fminnmp", "V P V V", FLOATS)
@TABLE.row("addp smaxp sminp umaxp uminp", "V P V V", INTEGERS)
def pairwise(op: Operation, predicate: Lanes, a: Lanes, b: Lanes) -> Lanes:
    """Even lanes have the pairs of `a`, and odd lanes those of `b`."""
    operands = interleaved(a[::2], b[::2]), interleaved(a[1::2], b[1::2])
    return merged(op, predicate, LANE[TABLE.name(op)[:-1]], operands, a)


def _indexed(op: Operation, vector: Lanes, index: int, size: int = 1) -> Lanes:
    """Each granule filled with its own element of that index, which is `size` lanes."""
    count = len(vector) // vscale(op)
    return [vector[place - place % count + index * size + place % size] for place in range(len(vector))]


@TABLE.row("fmul.lane", "V V V i32=lanes", _WITH_BFLOAT)
@TABLE.row("fmla.lane fmls.lane", "V V V V i32=lanes", _WITH_BFLOAT)
def by_element(op: Operation, *operands: Lanes) -> Lanes:
    factor = _indexed(op, operands[-2], immediate(op, -1))
    return each_lane(op, LANE[TABLE.name(op)[:4]], *operands[:-2], factor)


@TABLE.row("fmlalb fmlalt fmlslb fmlslt", "V V H H", "nxv4f32")
@TABLE.row("fmlalb.lane fmlalt.lane fmlslb.lane fmlslt.lane", "V V H H i32=halves", "nxv4f32")
def long_fused(op: Operation, total: Lanes, a: Lanes, b: Lanes, *index: Lanes) -> Lanes:
    """Of the even (bottom) or the odd (top) lanes."""
    name, b = TABLE.name(op), _indexed(op, b, immediate(op, 3)) if index else b
    return each_lane(op, LANE[name[:4] + "l"], total, *(each[name[5] == "t" :: 2] for each in (a, b)))


@TABLE.row("fcadd", "V P V V i32=90,270", FLOATS)
def complex_sum(op: Operation, predicate: Lanes, a: Lanes, b: Lanes, _: Lanes) -> Lanes:
    return merged(op, predicate, LANE["fadd"], (a, turned(op, b, immediate(op, 3), LANE["fneg"])), a)


@TABLE.row("fcmla", "V P V V V i32=0,90,180,270", FLOATS)
def complex_fused(op: Operation, predicate: Lanes, total: Lanes, a: Lanes, b: Lanes, _: Lanes) -> Lanes:
    factors = complex_factors(op, a, b, immediate(op, 4), LANE["fneg"])
    return merged(op, predicate, LANE["fmla"], (total, *factors), total)


@TABLE.row("fcmla.lane", "V V V V i32=pairs i32=0,90,180,270", "nxv8f16 nxv4f32")
def complex_fused_by_element(op: Operation, total: Lanes, a: Lanes, b: Lanes, *_: Lanes) -> Lanes:
    factors = complex_factors(op, a, _indexed(op, b, immediate(op, 3), 2), immediate(op, 4), LANE["fneg"])
    return each_lane(op, LANE["fmla"], total, *factors)


_TESTS = {"hi": "ugt", "hs": "uge", "lo": "ult", "ls": "ule", "eq": "eq", "ne": "ne"}


@TABLE.row("fcmpeq fcmpne fcmpge fcmpgt fcmpuo facge facgt", "P P V V", FLOATS)
@TABLE.row("cmpeq cmpne cmpge cmpgt cmphi cmphs", "P P V V", INTEGERS)
@TABLE.row([f"cmp{each}.wide" for each in (*_TESTS, "ge", "gt", "le", "lt")], "P P V nxv2i64", _NARROW)
def comparison(op: Operation, predicate: Lanes, a: Lanes, b: Lanes) -> Lanes:
    """An inactive lane is false."""
    name = TABLE.name(op).removesuffix(".wide")

    def holds(op: Operation, x: Lane, y: Lane) -> Lane:
        if name[0] == "f":
            return LANE[name](op, x, y) if name in LANE else arithmetic.compare(op, name[-2:], x, y)
        test = _TESTS.get(name[-2:], "s" + name[-2:])
        return on_bits(op, lambda x, y: integers.compare(test, resize(x, y.sort, test[0] != "u"), y), x, y)

    return merged(op, predicate, holds, (a, _repeated(b, len(a) // len(b))), [Int(FALSE)] * len(a))


def _converter(op: Operation) -> Compute:
    name, to = TABLE.name(op).partition(".")[0], lane_types(op.type)[0]
    if isinstance(to, IntType):
        return lambda op, x: arithmetic.to_integer(op, name, x, to.width)
    if name.endswith("cvtf"):
        return lambda op, n: arithmetic.from_integer(op, name[0] == "s", n, to)
    return (lambda op, x: step(op, "fcvtx", x, to=to)) if "x" in name else partial(arithmetic.to_format, to=to)


@TABLE.row("fcvtzs fcvtzu", "I I P V", FLOATS)
@TABLE.row("scvtf ucvtf", "V V P I", FLOATS)
def conversion(op: Operation, idle: Lanes, predicate: Lanes, a: Lanes) -> Lanes:
    """The narrower values lie at the bottom of the wider ones' lanes, or with `t` in the top half.

    Above an active result at the bottom there are zeros, or the sign of a signed integer."""
    name, convert = TABLE.name(op).partition(".")[0], _converter(op)
    operands, spread = a[name == "fcvtlt" :: len(a) // len(predicate)], len(idle) // len(predicate)
    if name.endswith("nt"):
        bottom = [flag_chosen(op, each) for each in idle[::2]]
        return interleaved(bottom, merged(op, predicate, convert, [operands], idle[1::2]))
    result = list(idle)
    result[::spread] = low = merged(op, predicate, convert, [operands], idle[::spread])

    def above(op: Operation, x: Lane) -> Lane:
        sign = top_bit(op.machine.bits_of(x)) if name == "fcvtzs" else FALSE
        lane = op.machine.lane_from(type_of(x), resize(sign, op.machine.width_of(type_of(x)), True))
        return lane.poisoned(x.poison) if name == "fcvtzs" else flag_chosen(op, lane)

    for place in range(1, spread):
        result[place::spread] = merged(op, predicate, above, [low], idle[place::spread])
    return result


def _conversion_rows(names: str, *pairs: str) -> None:
    for pair in pairs:
        to, of = pair.split()
        widths = [int(each[-2:]) for each in (to, of)]
        result, operand = (f"nxv{128 // width}{each}" for each, width in zip((to, of), widths, strict=True))
        full = [f"{each}.{to}{of}{'.v2' * (to == 'bf16')}" for each in names.split()]
        TABLE.row(full, f"{result} {result} nxv{128 // max(widths)}i1 {operand}")(conversion)


_conversion_rows("fcvt", "f16 f32", "f16 f64", "f32 f16", "f32 f64", "f64 f16", "f64 f32", "bf16 f32")
_conversion_rows("fcvtlt", "f32 f16", "f64 f32")
_conversion_rows("fcvtnt", "f16 f32", "f32 f64", "bf16 f32")
_conversion_rows("fcvtx fcvtxnt", "f32 f64")
_conversion_rows("fcvtzs fcvtzu", "i32 f16", "i32 f64", "i64 f16", "i64 f32")
_conversion_rows("scvtf ucvtf", "f16 i32", "f16 i64", "f32 i64", "f64 i32")


def _active_or(op: Operation, predicate: Lanes, vector: Lanes, idle: Lane) -> Lanes:
    rows = zip(predicate, vector, strict=True)
    return [choose(op.machine.bits_of(bit), lane, idle).poisoned(bit.poison) for bit, lane in rows]


@TABLE.row("faddv fmaxv fminv fmaxnmv fminnmv", "E P V", FLOATS)
@across_lanes
def float_reduction(op: Operation, predicate: Lanes, vector: Lanes) -> Lanes:
    """A tree, in which an inactive lane is zero, an infinity or a quiet NaN."""
    name, f = TABLE.name(op)[:-1], op.format
    idle = {"fadd": constant(f, 0), "fmin": floats.infinity(f), "fmax": floats.neg(floats.infinity(f))}
    lanes = _active_or(op, predicate, vector, Float.of(idle.get(name, floats.nan(f))))
    return reduced(op, LANE[name], lanes, _active_or(op, predicate, vector, Float.of(constant(f, 0))))


@TABLE.row("fadda", "E P E V", FLOATS)
@across_lanes
def ordered_sum(op: Operation, predicate: Lanes, start: Lanes, vector: Lanes) -> Lanes:
    [total] = start
    for bit, lane in zip(predicate, vector, strict=True):
        total = merge(op, bit, LANE["fadd"], (total, lane), total)
    return [total]


@TABLE.row("saddv uaddv", "i64 P V", INTEGERS)
@TABLE.row("andv orv eorv smaxv sminv umaxv uminv", "E P V", INTEGERS)
@across_lanes
def integer_reduction(op: Operation, predicate: Lanes, vector: Lanes) -> Lanes:
    name, least = TABLE.name(op)[:-1], 1 << op.width - 1
    idle = constant(op.width, {"and": -1, "umin": -1, "smax": least, "smin": least - 1}.get(name, 0))
    lanes = [on_bits(op, lambda a: resize(a, op.width, name[0] == "s"), each) for each in vector]
    combine = LANE[{"sadd": "add", "uadd": "add", "or": "orr"}.get(name, name)]
    return [tree(op, combine, _active_or(op, predicate, lanes, Int(idle)))]
