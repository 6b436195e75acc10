"""The `vp.` intrinsics: an operation on the lanes that its mask and its explicit vector length enable."""

from dataclasses import replace

from llfp.ieee.formats import NAN, SUB
from llfp.ir.catalogue.operations import PREDICATED
from llfp.ir.model import Keyword
from llfp.ir.types import VOID, FloatType, Type, VectorType, scalar_of
from llfp.semantics.float import arithmetic, conversions
from llfp.semantics.instructions import integers, masked, pointers, structure, vectors
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.instructions.scalable import WIDTH, across_lanes, lane_numbers, length
from llfp.semantics.instructions.scalable_memory import stepped
from llfp.semantics.memory import promises
from llfp.semantics.operation import Definitions, Operation, by_lane
from llfp.semantics.state.values import Float, Int, Lane, Lanes, Pointer, choose
from llfp.terms import floats
from llfp.terms.bits import add, any_, equals, ite, mul, plus, resize, slt, sub, top_bit, ult
from llfp.terms.term import TRUE, Term, constant

DEFINITIONS = Definitions()
_PLAIN = arithmetic.DEFINITIONS | conversions.DEFINITIONS | integers.DEFINITIONS | pointers.DEFINITIONS
_LANEWISE = [f"vp.{each}" for each in PREDICATED]
_REDUCTIONS = [f"vp.reduce.{each}" for each in structure.REDUCTIONS]
READ_FLAGS = (*_LANEWISE, *_REDUCTIONS, "vp.select", "vp.merge")
"""Those that apply their fast-math flags themselves."""


def _vector_length(op: Operation, type_: Type, given: Lanes) -> Term:
    [lane] = op.machine.choices.choose_again(given, undef=False)
    count = resize(op.machine.bits_of(lane), WIDTH)
    op.machine.undefined_if(lane.poison | ult(length(op, type_), count), "has a vector length past its last lane")
    return count


def _below(op: Operation, type_: Type, count: Term, mask: Lanes) -> Lanes:
    """The mask, which is off from that lane on even where it was poison."""
    narrow = resize(count, 32)  # as the length is written, and as the comparisons that replace it are
    within = (ult(n, count) if n.value is None else ult(resize(n, 32), narrow) for n in lane_numbers(op, type_))
    return [Int(each & op.machine.bits_of(bit), each & bit.poison) for each, bit in zip(within, mask, strict=True)]


def _enabled(op: Operation, mask: Lanes, count: Lanes) -> Lanes:
    return _below(op, op.written[-2].type, _vector_length(op, op.written[-2].type, count), mask)


def _only(op: Operation, enabled: Lanes, lanes: Lanes) -> Lanes:
    off = (op.machine.poison_cause(~op.machine.bits_of(bit), "has this lane disabled") | bit.poison for bit in enabled)
    return [lane.poisoned(each) for lane, each in zip(lanes, off, strict=True)]


@DEFINITIONS.whole(*_LANEWISE)
def lanewise(op: Operation, *operands: Lanes) -> Lanes:
    """A disabled lane is poison, is never undefined, and raises nothing."""
    machine, path, enabled, results = op.machine, op.machine.path, _enabled(op, *operands[-2:]), Lanes()
    op.name = "float trunc" if op.name == "vp.roundtozero" else op.name.removeprefix("vp.")
    for lanes, bit in zip(by_lane(operands[:-2]), enabled, strict=True):
        machine.path = path & (machine.bits_of(bit) | bit.poison)
        results += _PLAIN[op.name](op, *([each] for each in lanes))
        if op.name == "icmp" and isinstance(lanes[0], Pointer) and isinstance(lanes[1], Pointer):
            promises.compare(machine.memory, op.predicate, lanes[0], lanes[1])
    machine.path = path
    if op.name in ("sdiv", "udiv", "srem", "urem"):
        masked.doubt_poison(machine, enabled)
    return _only(op, enabled, results)


@DEFINITIONS.whole("vp.select")
def select(op: Operation, condition: Lanes, a: Lanes, b: Lanes, count: Lanes) -> Lanes:
    within = _below(op, op.type, _vector_length(op, op.type, count), [Int(TRUE)] * len(a))
    return _only(op, within, structure.select(op, condition, a, b))


@DEFINITIONS.whole("vp.merge")
def merge(op: Operation, condition: Lanes, a: Lanes, b: Lanes, pivot: Lanes) -> Lanes:
    count, poison = resize(op.machine.bits_of(pivot[0]), WIDTH), pivot[0].poison
    integers.unsettled_if(op, poison | ult(length(op, op.type), count), "has a pivot past its last lane")
    return structure.select(op, [each.poisoned(poison) for each in _below(op, op.type, count, condition)], a, b)


def _neutral(op: Operation, name: str) -> Lane:
    if not isinstance(op.type, FloatType):
        top = 1 << op.width - 1
        return Int(constant(op.width, {"mul": 1, "and": -1, "umin": -1, "smin": top - 1, "smax": top}.get(name, 0)))
    f = op.format
    if name in ("fadd", "fmul"):
        return Float.of(constant(f, f.sign_bit if name == "fadd" else f.one))
    number = constant(f, f.infinity - ("ninf" in op.flags))
    if name in ("fmin", "fmax") and "nnan" not in op.flags:
        number = floats.nan(f)
    return Float.of(number).with_sign(floats.neg(number), TRUE) if "max" in name else Float.of(number)


@DEFINITIONS.whole(*_REDUCTIONS)
def reduce(op: Operation, start: Lanes, vector: Lanes, mask: Lanes, count: Lanes) -> Lanes:
    name, enabled = op.name.removeprefix("vp.reduce."), _enabled(op, mask, count)
    neutral, op.name = _neutral(op, name), f"vector.reduce.{name}"
    op.written = [op.written[0], Keyword(op.written[1].type, "poison")]  # the lanes are no longer those of the operand
    lanes = [
        choose(op.machine.bits_of(bit), lane, neutral).poisoned(bit.poison)
        for bit, lane in zip(enabled, vector, strict=True)
    ]
    if isinstance(first := start[0], Float):  # LangRef says both that such lanes are neutral and that they do nothing
        is_changed = first.has_class(NAN | SUB if op.may_flush(first.format) else NAN)
        is_idle = ~any_(map(op.machine.bits_of, enabled))
        op.machine.doubt(op.machine.path & is_idle & is_changed, "only where a reduction of no lanes changes its start")
    return structure.reduce(op, start, lanes)


@DEFINITIONS.whole("vp.cttz.elts")
@across_lanes
def count_zero_lanes(op: Operation, vector: Lanes, zero_is_poison: Lanes, mask: Lanes, count: Lanes) -> Lanes:
    bits_of = op.machine.bits_of
    is_set: Lanes = [
        Int(bits_of(bit) & ~equals(bits_of(lane), 0), bit.poison | (bits_of(bit) & lane.poison))
        for bit, lane in zip(_enabled(op, mask, count), vector, strict=True)
    ]
    return vectors.trailing_zeros(op, is_set, zero_is_poison[0], Int(bits_of(count[0])))


@DEFINITIONS.whole("experimental.vp.splat")
def splat(op: Operation, value: Lanes, mask: Lanes, count: Lanes) -> Lanes:
    return _only(op, _enabled(op, mask, count), [op.machine.choices.choose_again(value, is_copy=True)[0] for _ in mask])


@DEFINITIONS.whole("experimental.vp.reverse")
@across_lanes
def reverse(op: Operation, vector: Lanes, mask: Lanes, count: Lanes) -> Lanes:
    end = _vector_length(op, op.type, count)
    lanes = [vectors.pick(vector, plus(end, -1 - each)) for each in range(len(vector))]
    return _only(op, _below(op, op.type, end, mask), lanes)


@DEFINITIONS.whole("experimental.vp.splice")
@across_lanes
def splice(op: Operation, first: Lanes, second: Lanes, amount: Lanes, mask: Lanes, *counts: Lanes) -> Lanes:
    """Lanes past the second length are poison, as in every other `vp.` intrinsic."""
    ends = [_vector_length(op, op.type, each) for each in counts]
    offset = resize(op.machine.bits_of(amount[0]), WIDTH, signed=True)
    start = ite(top_bit(offset), add(ends[0], offset), offset)
    op.machine.undefined_if(top_bit(start) | ~slt(offset, ends[0]), "splices outside its first vector")
    places = (plus(start, each) for each in range(len(first)))
    lanes = [choose(ult(at, ends[0]), vectors.pick(first, at), vectors.pick(second, sub(at, ends[0]))) for at in places]
    return _only(op, _below(op, op.type, ends[1], mask), lanes)


def _in_elements(stride: Term) -> tuple[Term, int]:
    """A stride in bytes as a count times a power of two, which gives the terms of the `getelementptr` it came from."""
    if stride.op != "concat" or stride.args[1].value != 0:
        return stride, 1
    high, zeros = stride.args
    whole = high.args[0] if high.op == "extract" and high.data == 0 else high
    return resize(whole, stride.sort, signed=high.op == "sext"), 1 << zeros.sort


@DEFINITIONS.whole(
    "vp.load", "vp.store", "vp.gather", "vp.scatter", "experimental.vp.strided.load", "experimental.vp.strided.store"
)
def access(op: Operation, *operands: Lanes) -> Lanes:
    machine, at, enabled = op.machine, int(op.type == VOID), _enabled(op, *operands[-2:])
    type_, marked = op.written[0].type if at else op.type, masked.marked_alignment(op, at)
    assert isinstance(type_, VectorType)
    if op.name in ("vp.load", "vp.store"):
        # The instance of a scalable vector has the alignment of the shortest, and says so in the instruction.
        align = marked or op.instruction.align or machine.world.layout.alignment(replace(type_, scalable=False))
        if masked.is_whole(enabled):
            return masked.access_whole(op, type_, operands[at], operands[0] if at else None, align)
        places = masked.consecutive(machine, the_pointer(operands[at]), type_, align, checks_start=not marked)
    else:
        masked.doubt_poison(machine, enabled)
        addresses = masked.pointers_of(operands[at])
        if "strided" in op.name:
            base, [stride] = addresses[0], operands[at + 1]
            step = resize(machine.bits_of(stride), base.offset.sort, signed=True)
            steps, size = _in_elements(step)
            addresses = [stepped(base, mul(steps, resize(each, steps.sort)), size) for each in lane_numbers(op, type_)]
            addresses[1:] = (each.poisoned(stride.poison) for each in addresses[1:])
            if marked > (natural := machine.world.layout.alignment(scalar_of(type_))):
                rows = zip(enabled, addresses, strict=True)
                is_off = any_(machine.bits_of(bit) & ~machine.memory.aligned(each, marked) for bit, each in rows)
                integers.unsettled_if(op, is_off, "has a lane that is less aligned than its first")
                marked = natural
        places = masked.scattered(op, addresses, type_, marked)
    if at:
        masked.store_lanes(machine, places, enabled, operands[0])
        return []
    return masked.load_lanes(machine, places, enabled, machine.filled(type_, TRUE))
