"""SVE's predicates: making, converting, combining, testing and counting them."""

from functools import reduce

from llfp.ir.transform.scalable import fixed_vscale
from llfp.ir.types import I1, VectorType
from llfp.semantics.instructions.integers import compare
from llfp.semantics.instructions.scalable import WIDTH, across_lanes, lane_numbers, length
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Lanes, lane_types, poison_of
from llfp.semantics.targets.aarch64.sve import PREDICATES, PREFIX, crosses_granules, vscale
from llfp.semantics.targets.arm_common.arithmetic import LANE
from llfp.semantics.targets.arm_common.table import Table, immediate
from llfp.semantics.targets.masks import merged
from llfp.terms.bits import add, any_, boolean, equals, ite, plus, resize, sub, ult
from llfp.terms.term import FALSE, constant

TABLE = Table(PREFIX)
_ALL = 31
_FIXED_COUNTS = {**{count: count for count in range(1, 9)}, 9: 16, 10: 32, 11: 64, 12: 128, 13: 256}


def _counted(pattern: int, lanes: int) -> int:
    """How many of so many lanes a pattern selects. A count that does not fit selects none."""
    counts = {0: 1 << lanes.bit_length() - 1, 29: lanes - lanes % 4, 30: lanes - lanes % 3, _ALL: lanes}
    count = (_FIXED_COUNTS | counts).get(pattern, 0)
    return count if count <= lanes else 0


@TABLE.row("ptrue", "V i32=patterns", f"{PREDICATES} nxv1i1")
def from_pattern(op: Operation, _: Lanes) -> Lanes:
    pattern, lanes = immediate(op, 0), len(lane_types(op.type))
    if pattern != _ALL and _FIXED_COUNTS.get(pattern, lanes) * vscale(op) > lanes:
        crosses_granules(op)
    count = _counted(pattern, lanes)
    return [Int(boolean(place < count)) for place in range(lanes)]


@TABLE.row("cntb cnth cntw cntd", "i64 i32=patterns")
def element_count(op: Operation, _: Lanes) -> Lanes:
    pattern, least = immediate(op, 0), 16 >> "bhwd".index(op.name[-1])
    if pattern == _ALL and fixed_vscale(op.function) is None:
        return [Int(length(op, VectorType(least, I1, scalable=True)))]
    crosses_granules(op)
    return [Int(constant(64, _counted(pattern, least * vscale(op))))]


@TABLE.row("convert.to.svbool", "nxv16i1 V", f"{PREDICATES} nxv1i1")
def to_bytes(op: Operation, predicate: Lanes) -> Lanes:
    """A register has a bit for each byte. That of an element's lowest byte counts, and the others are false."""
    gaps = [Int(FALSE)] * (16 * vscale(op) // len(predicate) - 1)
    return [each for lane in predicate for each in (lane, *gaps)]


@TABLE.row("convert.from.svbool", "V nxv16i1", f"{PREDICATES} nxv1i1")
def from_bytes(op: Operation, predicate: Lanes) -> Lanes:
    return predicate[:: len(predicate) // len(lane_types(op.type))]


@TABLE.row("and.z bic.z eor.z nand.z nor.z orn.z orr.z", "V V V V", PREDICATES)
def logic(op: Operation, predicate: Lanes, a: Lanes, b: Lanes) -> Lanes:
    return merged(op, predicate, LANE[TABLE.name(op)[:-2]], (a, b), [Int(FALSE)] * len(a))


_WHILE = {"lo": "ult", "ls": "ule", "lt": "slt", "le": "sle", "hi": "ugt", "hs": "uge", "gt": "sgt", "ge": "sge"}


@TABLE.row([f"while{each}" for each in _WHILE], "V i32 i32", PREDICATES)
@TABLE.row([f"while{each}" for each in _WHILE], "V i64 i64", PREDICATES)
def while_counting(op: Operation, start: Lanes, limit: Lanes) -> Lanes:
    """True until the test first fails, counting up from the first lane or down from the last. The counter wraps."""
    test, is_upward = _WHILE[op.name[-2:]], op.name[-2] == "l"
    counter, end = map(op.machine.bits_of, start + limit)
    distance, holds = sub(end, counter) if is_upward else sub(counter, end), compare(test, counter, end)
    left, last = resize(ite(holds, distance, constant(end.sort, 0)), WIDTH), plus(length(op, op.type), -1)
    steps = (each if is_upward else sub(last, each) for each in lane_numbers(op, op.type))
    never_fails = equals(end, (1 << end.sort - 1 if test[0] == "s" else 0) - is_upward)
    outcomes = (ult(each, left) if test[2] == "t" else (holds & ~ult(left, each)) | never_fails for each in steps)
    return [Int(each, poison_of(start + limit)) for each in outcomes]


@TABLE.row("ptest.any ptest.first ptest.last", "i1 V V", PREDICATES)
@TABLE.row("cntp", "i64 V V", PREDICATES)
@across_lanes
def summary(op: Operation, predicate: Lanes, tested: Lanes) -> Lanes:
    """Of the active lanes."""
    name, bits_of = TABLE.name(op), op.machine.bits_of
    rows = [(bits_of(bit), bits_of(lane)) for bit, lane in zip(predicate, tested, strict=True)]
    poison = poison_of(predicate) | any_(bit & lane.poison for (bit, _), lane in zip(rows, tested, strict=True))
    if name == "cntp":
        return [Int(reduce(add, (resize(bit & lane, 64) for bit, lane in rows)), poison)]
    found = any_(bit & lane for bit, lane in rows) if name == "ptest.any" else FALSE
    for bit, lane in {"ptest.first": rows[::-1], "ptest.last": rows}.get(name, ()):
        found = ite(bit, lane, found)
    return [Int(found, poison)]
