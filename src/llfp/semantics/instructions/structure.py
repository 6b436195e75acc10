"""Operations that move values about: `select`, `freeze`, `bitcast`, lanes, aggregates and reductions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import wraps

from llfp.errors import UnsupportedError
from llfp.ieee.formats import NAN
from llfp.ir.attributes import allows_vscale
from llfp.ir.model import Aggregate, Keyword, Local, Scalar, Splat, Value
from llfp.ir.types import ArrayType, StructType, Type, VectorType
from llfp.semantics.float import arithmetic
from llfp.semantics.float.neutral import extremum_may_signal, is_idle_start
from llfp.semantics.float.value_flags import flip_zero, hold_to_flags
from llfp.semantics.instructions import integers
from llfp.semantics.instructions.scalable import WIDTH, across_lanes, is_viewed, lane_numbers, length
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Definition, Definitions, Operation, by_lane
from llfp.semantics.state.values import VSCALE, Float, Int, Lane, Lanes, Origin, Pointer, choose, lane_types
from llfp.terms.bits import any_, eq, equals, resize, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

DEFINITIONS = Definitions()


def flag_chosen(op: Operation, lane: Lane) -> Lane:
    """The fast-math flags of a `select` or `phi`, which look only at the value chosen."""
    if not (op.flags and isinstance(lane, Float)):
        return lane
    [flagged], _ = hold_to_flags(op, (), [flip_zero(op, lane) if "nsz" in op.flags else lane])
    assert isinstance(flagged, Float)
    return replace(flagged, origin=Origin("chosen", (lane,), op.flags, op.instruction))


def with_value_flags(define: Definition) -> Definition:
    """Apply a call's fast-math flags to a definition that only moves floats, and so does not read them itself."""

    @wraps(define)
    def flagged(op: Operation, *operands: Lanes) -> Lanes:
        result = define(op, *operands)
        if not op.flags or Float not in map(type, result):
            return result
        op.flags = op.instruction.flags | (op.flags - op.machine.latitude.waived_flags(op.function))
        dropped = [lane for lanes in operands for lane in lanes if lane not in result and lane.poison is not TRUE]
        if hold_to_flags(op, dropped, [])[1] is not FALSE:
            op.machine.not_modelled(f"the flags of `llvm.{op.name}` may speak of lanes that it does not return")
        return [flag_chosen(op, lane) for lane in result]

    return flagged


@DEFINITIONS.whole("select")
def select(op: Operation, *operands: Lanes) -> Lanes:
    if not operands[1]:  # an empty aggregate
        return []
    return [
        flag_chosen(op, choose(op.machine.bits_of(condition), a, b)).poisoned(condition.poison)
        for condition, a, b in by_lane(operands)
    ]


@DEFINITIONS.whole("freeze")
def freeze(op: Operation, lanes: Lanes) -> Lanes:
    machine, frozen = op.machine, []
    for lane in machine.choices.choose_again(lanes, undef=False):
        if lane.poison is not FALSE:
            lane = choose(lane.poison, machine.any_value(type_of(lane), lane.poison), replace(lane, poison=FALSE))
        frozen.append(lane)
    return frozen


@DEFINITIONS.whole("bitcast")
def bitcast(op: Operation, lanes: Lanes) -> Lanes:
    unchanged = isinstance(lanes[0], Pointer) or lane_types(op.type) == lane_types(op.written[0].type)
    return lanes if unchanged else op.machine.repack(lanes, op.type)


@DEFINITIONS.whole("annotation", "ptr.annotation")
@DEFINITIONS.whole("ssa.copy", "expect", "expect.with.probability", "start.loop.iterations")
def identity(_: Operation, lanes: Lanes, *hints: Lanes) -> Lanes:
    return lanes


def _lane_index(op: Operation, index: Lane, count: int) -> tuple[list[Term], Term]:
    """For each lane whether the index names it, and whether the index makes the result poison."""
    assert isinstance(index, Int)
    if _is_past_first_part(op, index):
        wide, type_ = resize(index.bits, max(index.bits.sort, WIDTH)), op.written[0].type
        names, end = [eq(wide, resize(each, wide.sort)) for each in lane_numbers(op, type_)], length(op, type_)
    else:
        wide = resize(index.bits, max(index.bits.sort, 32))
        names, end = [equals(wide, each) for each in range(count)], constant(wide.sort, count)
    outside = op.machine.poison_cause(~ult(wide, resize(end, wide.sort)), "has an index out of range")
    return names, index.poison | outside


def _is_past_first_part(op: Operation, index: Lane) -> bool:
    type_, place = op.written[0].type, op.machine.bits_of(index).value
    return isinstance(type_, VectorType) and type_.scalable and (place is None or place >= type_.count)


@DEFINITIONS.whole("extractelement")
def extract_element(op: Operation, vector: Lanes, index: Lanes) -> Lanes:
    names, poison = _lane_index(op, index[0], len(vector))
    chosen = vector[0]
    if _is_past_first_part(op, index[0]) and any(lane.terms() != chosen.terms() for lane in vector):
        op.machine.cannot_prove("a scalable vector that is no splat is indexed past its least length")
    for is_named, lane in zip(names[1:], vector[1:], strict=True):
        chosen = choose(is_named, lane, chosen)
    return [chosen.poisoned(poison)]


@DEFINITIONS.whole("insertelement")
def insert_element(op: Operation, vector: Lanes, element: Lanes, index: Lanes) -> Lanes:
    names, poison = _lane_index(op, index[0], len(vector))
    return [choose(is_named, element[0], lane).poisoned(poison) for is_named, lane in zip(names, vector, strict=True)]


def _mask_entries(mask: Value, count: int) -> Sequence[int | None]:
    if isinstance(mask, Aggregate):
        return [_mask_entries(each, 1)[0] for each in mask.elements]
    if isinstance(mask, Splat):
        return _mask_entries(mask.element, count)
    if isinstance(mask, Keyword):
        return [0 if mask.word == "zeroinitializer" else None] * count
    if isinstance(mask, Scalar):
        return [mask.bits] * count
    raise UnsupportedError("a shuffle mask that is no plain constant")


@DEFINITIONS.whole("shufflevector")
def shuffle(op: Operation, first: Lanes, second: Lanes, mask: Lanes) -> Lanes:
    """A lane that is picked again comes from another use of its vector, so a splat of `undef` is `undef`."""
    uses, picked, lanes = [first + second], Counter[int](), Lanes()
    for each in _mask_entries(op.written[2], len(mask)):
        if each is None:
            lanes.append(first[0].poisoned(TRUE))
            continue
        if picked[each] == len(uses):
            uses.append(op.machine.choices.choose_again(uses[0], is_copy=True))
        lanes.append(uses[picked[each]][each])
        picked[each] += 1
    return lanes


def _field_start(type_: Type, indices: Sequence[int]) -> int:
    start = 0
    for index in indices:
        if isinstance(type_, StructType):
            start += sum(len(lane_types(field)) for field in type_.fields[:index])
            type_ = type_.fields[index]
        else:
            assert isinstance(type_, ArrayType)
            type_ = type_.element
            start += index * len(lane_types(type_))
    return start


@DEFINITIONS.whole("extractvalue")
def extract_value(op: Operation, aggregate: Lanes) -> Lanes:
    start = _field_start(op.written[0].type, op.instruction.indices)
    return aggregate[start : start + len(lane_types(op.type))]


@DEFINITIONS.whole("insertvalue")
def insert_value(op: Operation, aggregate: Lanes, field: Lanes) -> Lanes:
    start = _field_start(op.type, op.instruction.indices)
    return aggregate[:start] + field + aggregate[start + len(field) :]


_STEPS = arithmetic.DEFINITIONS | integers.DEFINITIONS
REDUCTIONS = {
    **{name: name for name in ("fadd", "fmul", "add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")},
    "fmin": "minnum",
    "fmax": "maxnum",
    "fminimum": "minimum",
    "fmaximum": "maximum",
}


@DEFINITIONS.whole(*(f"vector.reduce.{name}" for name in REDUCTIONS))
def reduce(op: Operation, *operands: Lanes) -> Lanes:
    """One that may take its lanes in any order takes those of a reversed vector in their first order."""
    (*start, vector), world = operands, op.machine.world
    has_order = bool(world.nan_target) or op.rules.nan == "ieee"
    if start:  # The shortest instance of a scalable one is checked too, and gives the verdict its licence.
        has_instance = is_viewed(op.machine, op.written[-1].type) and allows_vscale(world.source, 1)
        has_order |= not ("reassoc" in op.flags and has_instance and len(vector) > VSCALE)
    return _reduce(op, *start, vector if has_order or not _is_reversed(op, len(vector)) else vector[::-1])


def _is_reversed(op: Operation, count: int) -> bool:
    written = op.written[-1]
    if op.machine.world.program_start or not isinstance(written, Local):
        return False
    maker = next((each for each in op.function.instructions() if each.name == written.name), None)
    if maker and maker.opcode == "shufflevector":
        return _mask_entries(maker.operands[2], count) == list(reversed(range(count)))
    return bool(maker and (maker.callee_name or "").startswith("llvm.vector.reverse"))


@across_lanes
def _reduce(op: Operation, *operands: Lanes) -> Lanes:
    """From the start value, if there is one, through the lanes in ascending order. Minima and maxima have no order."""
    op.name, op.written = REDUCTIONS[op.name.removeprefix("vector.reduce.")], ()
    total, *rest = lanes = [lane for operand in operands for lane in operand]
    if isinstance(total, Float) and op.name.startswith(("min", "max")) and len(lanes) != 2 and op.may_flush(op.format):
        op.machine.not_modelled("where subnormals may be flushed, only one order of a reduction is modelled")
    if not rest:
        if isinstance(total, Float) and total.number.classes & NAN and "nnan" not in op.flags:
            op.machine.not_modelled("a reduction of one lane may give another NaN")
        return [flag_chosen(op, total)]
    if len(rest) > 1 and is_idle_start(op, total):
        total, *rest = rest
    for lane in rest:
        [total] = _STEPS[op.name](op, [total], [lane])
    if len(lanes) > 2 and op.name.startswith(("min", "max")) and "nnan" not in op.flags:
        return [_in_any_order(op, [lane for lane in lanes if isinstance(lane, Float)], total)]
    return [total]


def _in_any_order(op: Operation, lanes: Sequence[Float], in_order: Lane) -> Lane:
    """Add what other orders of a minimum or maximum give.

    Any order may pass on any NaN's payload, so only a signalling NaN tells them apart: `minnum` may turn it and the
    minimum of any other lanes into a quiet NaN, which the next step ignores. Then any lane may be the result."""
    ignores_nans, machine = op.name.endswith("num"), op.machine
    if machine.world.nan_target or (ignores_nans and op.rules.nan == "ieee"):
        if any(lane.number.classes & NAN for lane in lanes):
            machine.not_modelled("under this NaN rule only one order of a reduction is modelled")
        return in_order
    signals, result = any_(lane.is_signalling for lane in lanes), in_order
    for lane in lanes if ignores_nans and signals is not FALSE and extremum_may_signal(op) else ():
        [alone] = _STEPS[op.name](op, [lane], [lane])
        result = choose(signals & machine.choices.make("order", lane.number), alone, result)
    return replace(result, poison=in_order.poison)
