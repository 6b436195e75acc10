"""The SVE instructions that only move lanes about."""

from llfp.semantics.instructions.masked import doubt_poison
from llfp.semantics.instructions.scalable import across_lanes, lane_numbers
from llfp.semantics.instructions.structure import flag_chosen, with_value_flags
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Int, Lane, Lanes, choose, choose_all, lane_types, poison_of
from llfp.semantics.targets.aarch64.sve import (
    INTEGERS,
    PACKED,
    PREDICATES,
    PREFIX,
    UNPACKED,
    crosses_granules,
    vscale,
)
from llfp.semantics.targets.arm_common.integers import on_bits
from llfp.semantics.targets.arm_common.table import Table, immediate
from llfp.semantics.targets.lanes import doubt_partial_poison, interleaved, picked, table_look_up
from llfp.semantics.targets.masks import where_active
from llfp.terms.bits import add, any_, equals, mul, resize
from llfp.terms.term import Term

TABLE = Table(PREFIX)
_ANY = f"{PACKED} {UNPACKED} {PREDICATES} nxv4f16 nxv2f16 nxv2f32"


def _splat(op: Operation, lane: Lanes) -> Lanes:
    return picked(op, lane, [0] * len(lane_types(op.type)))


@TABLE.row("sel", "V P V V", _ANY)
def select(op: Operation, predicate: Lanes, a: Lanes, b: Lanes) -> Lanes:
    rows = zip(map(op.machine.bits_of, predicate), predicate, a, b, strict=True)
    return [flag_chosen(op, choose(on, where_active(x, on), y)).poisoned(bit.poison) for on, bit, x, y in rows]


@TABLE.row("dup", "V V P E", PACKED)
def copy_to_active(op: Operation, idle: Lanes, predicate: Lanes, scalar: Lanes) -> Lanes:
    return select(op, predicate, _splat(op, scalar), idle)


@TABLE.row("dup.x", "V E", _ANY)
@with_value_flags
def splat(op: Operation, scalar: Lanes) -> Lanes:
    return _splat(op, scalar)


@TABLE.row("dupq.lane", "V V i64", PACKED)
@with_value_flags
def splat_granule(op: Operation, vector: Lanes, index: Lanes) -> Lanes:
    """Zeros if there is no such granule. The index is doubled, and so loses its top bit."""
    place, count = op.machine.bits_of(index[0]), len(vector) // vscale(op)
    if place.value != 0:
        crosses_granules(op)
    granule = op.machine.filled(op.type)[:count]
    for number in range(vscale(op)):
        granule = choose_all(equals(resize(place, 63), number), vector[number * count :][:count], granule)
    doubt_partial_poison(op, granule)
    return picked(op, [each.poisoned(index[0].poison) for each in granule], list(range(count)) * vscale(op))


@TABLE.row("tbl", "V V I", PACKED)
@TABLE.row("tbl2 tbx", "V V V I", PACKED)
@with_value_flags
def look_up(op: Operation, *operands: Lanes) -> Lanes:
    indices = operands[-1]
    known = (op.machine.bits_of(each).value for each in indices)
    if any(each is None or each * vscale(op) >= len(indices) for each in known):
        crosses_granules(op)
    return table_look_up(op, *operands)


def _last(op: Operation, predicate: Lanes, vector: Lanes, otherwise: Lane | None) -> Lane:
    """The last active lane, or with `lasta` the one after it. Without any, the last lane counts as active."""
    lanes = vector[1:] + vector[:1] if "lasta" in op.name else vector
    found = otherwise or lanes[-1]
    doubt_poison(op.machine, predicate)  # LLVM's folds are right if that is undefined, as a branch on poison is
    for bit, lane in zip(predicate, lanes, strict=True):
        found = choose(op.machine.bits_of(bit), lane, found)
    return found.poisoned(poison_of(predicate))


@TABLE.row("lasta lastb", "E P V", PACKED)
@across_lanes
@with_value_flags
def last(op: Operation, predicate: Lanes, vector: Lanes) -> Lanes:
    return [_last(op, predicate, vector, None)]


@TABLE.row("clasta.n clastb.n", "E P E V", PACKED)
@across_lanes
@with_value_flags
def last_or_scalar(op: Operation, predicate: Lanes, otherwise: Lanes, vector: Lanes) -> Lanes:
    return [_last(op, predicate, vector, otherwise[0])]


@TABLE.row("clasta clastb", "V P V V", PACKED)
@across_lanes
@with_value_flags
def last_or_vector(op: Operation, predicate: Lanes, otherwise: Lanes, vector: Lanes) -> Lanes:
    found, is_found = _splat(op, [_last(op, predicate, vector, None)]), any_(map(op.machine.bits_of, predicate))
    return [each.poisoned(poison_of(predicate)) for each in choose_all(is_found, found, otherwise)]


@TABLE.row("insr", "V V E", PACKED)
@across_lanes
@with_value_flags
def shift_in(op: Operation, vector: Lanes, scalar: Lanes) -> Lanes:
    return scalar + vector[:-1]


@TABLE.row("ext", "V V V i32=bytes", PACKED)
@across_lanes
@with_value_flags
def window(op: Operation, a: Lanes, b: Lanes, _: Lanes) -> Lanes:
    start = immediate(op, 2)
    return (a + b)[start : start + len(a)] if start < len(a) else a


@TABLE.row("trn1 trn2", "V V V", f"{PACKED} {PREDICATES}")
@with_value_flags
def transpose(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    return interleaved(*(each[op.name.endswith("2") :: 2] for each in (a, b)))


@TABLE.row("zip1 zip2 uzp1 uzp2", "V V V", f"{PACKED} {PREDICATES}")
@across_lanes
@with_value_flags
def permute(op: Operation, a: Lanes, b: Lanes) -> Lanes:
    part = op.name.endswith("2")
    return (a + b)[part::2] if "uzp" in op.name else interleaved(a, b)[part * len(a) :][: len(a)]


@TABLE.row("revd", "V V P V", PACKED)
@with_value_flags
def exchange_halves(op: Operation, idle: Lanes, predicate: Lanes, vector: Lanes) -> Lanes:
    """Of each granule whose first lane is active."""
    count = len(vector) // vscale(op)
    firsts = (predicate[place - place % count] for place in range(len(vector)))
    return [
        choose(op.machine.bits_of(bit), vector[place ^ count // 2], idle[place]).poisoned(bit.poison)
        for place, bit in enumerate(firsts)
    ]


@TABLE.row("splice", "V P V V", PACKED)
@across_lanes
@with_value_flags
def splice(op: Operation, predicate: Lanes, a: Lanes, b: Lanes) -> Lanes:
    """The lanes of `a` from the first active one to the last, and then those of `b`."""
    active = list(map(op.machine.bits_of, predicate))
    kept = [any_(active[: place + 1]) & any_(active[place:]) for place in range(len(a))]
    return _packed(op, predicate, kept, a, b)


@TABLE.row("compact", "V P V", "nxv4f32 nxv2f64 nxv4i32 nxv2i64")
@across_lanes
@with_value_flags
def compact(op: Operation, predicate: Lanes, vector: Lanes) -> Lanes:
    return _packed(op, predicate, list(map(op.machine.bits_of, predicate)), vector, op.machine.filled(op.type))


def _packed(op: Operation, predicate: Lanes, kept: list[Term], vector: Lanes, rest: Lanes) -> Lanes:
    """The lanes that are kept, followed by the first of `rest`."""
    for keeps, lane in zip(kept[::-1], vector[::-1], strict=True):
        rest = choose_all(keeps, [lane, *rest[:-1]], rest)
    poison = poison_of(predicate)
    return [each.poisoned(poison) for each in rest]


@TABLE.row("index", "V E E", INTEGERS)
def progression(op: Operation, start: Lanes, stride: Lanes) -> Lanes:
    places = (Int(resize(each, op.width)) for each in lane_numbers(op, op.type))
    return [on_bits(op, lambda a, b, n: add(a, mul(b, n)), start[0], stride[0], each) for each in places]


@TABLE.row("sunpklo sunpkhi uunpklo uunpkhi", "V H", "nxv8i16 nxv4i32 nxv2i64")
@across_lanes
def unpack(op: Operation, vector: Lanes) -> Lanes:
    half, signed = len(vector) // 2, TABLE.name(op)[0] == "s"
    lanes = vector[half:] if op.name.endswith("hi") else vector[:half]
    return [on_bits(op, lambda a: resize(a, op.width, signed), each) for each in lanes]
