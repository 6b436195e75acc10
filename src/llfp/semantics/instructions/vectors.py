"""The intrinsics that rearrange, count and mask the lanes of vectors."""

from collections.abc import Sequence

from llfp.errors import UnsupportedError
from llfp.ir.types import VectorType
from llfp.semantics.float import arithmetic
from llfp.semantics.instructions import integers
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.instructions.scalable import WIDTH, across_lanes, crosses_lanes, lane_numbers, vscale
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.values import Int, Lane, Lanes, choose, depends_on_undef, lane_types, poison_of
from llfp.terms.bits import add, any_, divide, eq, equals, ite, mul, negate, plus, resize, sub, top_bit, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

DEFINITIONS = Definitions()
_FACTORS = range(2, 9)


def pick(lanes: Sequence[Lane], place: Term) -> Lane:
    """The lane with that number, and the first if there is none."""
    if place.value is not None:
        return lanes[place.value if place.value < len(lanes) else 0]
    chosen = lanes[0]
    for number, lane in enumerate(lanes[1:], 1):
        chosen = choose(equals(place, number), lane, chosen)
    return chosen


def counts_before(bits: Sequence[Term]) -> list[Term]:
    """For each place, and for the end, how many of the bits before it are set."""
    counts = [constant(len(bits).bit_length(), 0)]
    for each in bits:
        counts.append(add(counts[-1], resize(each, counts[0].sort)))
    return counts


@DEFINITIONS.whole("vscale")
def vscale_call(op: Operation) -> Lanes:
    return [Int(resize(vscale(op), op.width), integers.loses_bits(vscale(op), op.width, False))]


@DEFINITIONS.whole("stepvector")
def step_vector(op: Operation) -> Lanes:
    return [Int(resize(each, op.width)) for each in lane_numbers(op, op.type)]


@DEFINITIONS.whole("vector.reverse")
def reverse(_: Operation, vector: Lanes) -> Lanes:
    """The two parts of a scalable vector then stand for any part and its mirror image, as `kernel.lanes` checks."""
    return vector[::-1]


@DEFINITIONS.whole("vector.extract", "vector.insert")
def subvector(op: Operation, vector: Lanes, *rest: Lanes) -> Lanes:
    """A scalable vector has the place of a part in view if that is the whole, or lies in the shortest instance."""
    extracts, start = op.name == "vector.extract", op.immediate(rest[-1][0])
    whole, part = op.written[0].type, op.type if extracts else op.written[1].type
    assert isinstance(whole, VectorType) and isinstance(part, VectorType)
    if (part.scalable and part != whole) or start + part.count > whole.count:
        return _out_of_view(op, vector, *rest)
    end = start + len(lane_types(part))
    return vector[start:end] if extracts else vector[:start] + rest[0] + vector[end:]


@across_lanes
def _out_of_view(op: Operation, *_: Lanes) -> Lanes:
    raise UnsupportedError(f"`llvm.{op.name}` on scalable vectors")


@DEFINITIONS.whole("vector.splice", "vector.splice.left", "vector.splice.right")
@across_lanes
def splice(op: Operation, first: Lanes, second: Lanes, amount: Lanes) -> Lanes:
    """The form of LLVM 21 has no direction, and a negative amount for one to the right."""
    count, start = len(first), op.immediate(amount[0])
    if op.name == "vector.splice.right":
        start = count - start
    elif op.name == "vector.splice" and start >> 31:
        start += count - (1 << 32)
    if not 0 <= start <= count:
        raise UnsupportedError(f"`llvm.{op.name}` by more lanes than its vectors have")
    return (first + second)[start : start + count]


@DEFINITIONS.whole(*(f"vector.interleave{n}" for n in _FACTORS))
def interleave(_: Operation, *vectors: Lanes) -> Lanes:
    """Each part of a scalable result comes from the same part of the operands, as it does in `deinterleave`."""
    return [lane for lanes in zip(*vectors, strict=True) for lane in lanes]


@DEFINITIONS.whole(*(f"vector.deinterleave{n}" for n in _FACTORS))
def deinterleave(op: Operation, vector: Lanes) -> Lanes:
    factor = int(op.name[-1])
    return [lane for first in range(factor) for lane in vector[first::factor]]


@DEFINITIONS.whole("experimental.vector.compress")
@across_lanes
def compress(op: Operation, vector: Lanes, mask: Lanes, otherwise: Lanes) -> Lanes:
    if depends_on_undef(mask):
        op.machine.not_modelled("undef in the mask of `llvm.experimental.vector.compress` makes every lane undef")
    bits, result = list(map(op.machine.bits_of, mask)), list(otherwise)
    for number, (lane, bit, before) in enumerate(zip(vector, bits, counts_before(bits), strict=False)):
        for place in range(number + 1):
            result[place] = choose(bit & equals(before, place), lane, result[place])
    return [lane.poisoned(poison_of(mask)) for lane in result]


def _first_active(op: Operation, lanes: Sequence[Lane], mask: Lanes, otherwise: Lane) -> Lane:
    """Poison in the mask counts up to that lane. Whether it does beyond is not specified."""
    found = otherwise
    for lane, bit in zip(lanes[::-1], mask[::-1], strict=True):
        found = choose(op.machine.bits_of(bit), lane, found).poisoned(bit.poison)
    return found


@DEFINITIONS.whole("experimental.vector.extract.last.active")
@across_lanes
def last_active(op: Operation, vector: Lanes, mask: Lanes, otherwise: Lanes) -> Lanes:
    op.machine.doubt(op.machine.path & poison_of(mask), "only where a mask is poison")
    found = _first_active(op, vector[::-1], mask[::-1], otherwise[0])
    integers.unsettled_if(op, poison_of(mask) & ~found.poison, "has poison in a mask, before its last active lane")
    return [found]


def trailing_zeros(op: Operation, is_set: Lanes, zero_is_poison: Lane, total: Int) -> Lanes:
    """Lanes after the first that is set are not looked at, which the vectorizer's early exits rely on."""
    machine, width = op.machine, op.width
    integers.unsettled_if(op, TRUE if len(is_set) >> width else FALSE, "counts lanes in too narrow a type")
    machine.doubt(machine.path & poison_of(is_set), "only where a lane that is counted is poison")
    numbers = [Int(constant(width, each)) for each in range(len(is_set))]
    none = Int(resize(total.bits, width), machine.bits_of(zero_is_poison))
    return [_first_active(op, numbers, is_set, none).poisoned(zero_is_poison.poison)]


@DEFINITIONS.whole("experimental.cttz.elts")
@across_lanes
def count_zero_lanes(op: Operation, vector: Lanes, zero_is_poison: Lanes) -> Lanes:
    is_set: Lanes = [Int(~equals(op.machine.bits_of(each), 0), each.poison) for each in vector]
    return trailing_zeros(op, is_set, zero_is_poison[0], Int(constant(WIDTH, len(vector))))


@DEFINITIONS.whole("experimental.vector.match")
def match(op: Operation, vector: Lanes, wanted: Lanes, mask: Lanes) -> Lanes:
    bits_of = op.machine.bits_of
    op.machine.doubt(op.machine.path & poison_of(vector + wanted), "only where a lane that is matched is poison")
    found = (Int(any_(eq(bits_of(x), bits_of(y)) for y in wanted), poison_of([x, *wanted])) for x in vector)
    return [choose(bits_of(on), x, Int(FALSE)).poisoned(on.poison) for x, on in zip(found, mask, strict=True)]


@DEFINITIONS.whole("get.active.lane.mask")
def active_lanes(op: Operation, base: Lanes, end: Lanes) -> Lanes:
    first, bound = op.machine.bits_of(base[0]), op.machine.bits_of(end[0])
    left = resize(ite(ult(first, bound), sub(bound, first), constant(first.sort, 0)), max(first.sort, WIDTH))
    return [Int(ult(resize(each, left.sort), left), poison_of(base + end)) for each in lane_numbers(op, op.type)]


@DEFINITIONS.whole("experimental.get.vector.length")
def vector_length(op: Operation, count: Lanes, factor: Lanes, is_scalable: Lanes) -> Lanes:
    """The processor may spread what is left evenly over the iterations. It answers both sides alike."""
    machine, given, lanes = op.machine, op.machine.bits_of(count[0]), op.immediate(factor[0])
    if op.immediate(is_scalable[0]) or not 0 < lanes < 1 << 31:
        raise UnsupportedError(f"`llvm.{op.name}` of a scalable vector, or of an impossible one")
    left = resize(given, max(given.sort, WIDTH) + 1)
    most = constant(left.sort, lanes)
    result = ite(ult(left, most), left, most)
    if not machine.world.program_start:
        fewer = resize(machine.world.response("vector length", lanes.bit_length(), left, most, role="rare"), left.sort)
        iterations = divide("udiv", plus(left, lanes - 1), most)
        spreads = ult(most, left) & ult(fewer, most) & ~ult(mul(fewer, iterations), left)
        # The answers may not rise from one iteration to the next, which is not modelled.
        machine.doubt(machine.path & spreads & ult(plus(most, lanes), left), "only for some vector lengths")
        result = ite(spreads, fewer, result)
    return [Int(resize(result, 32), count[0].poison)]


@DEFINITIONS.whole("loop.dependence.war.mask", "loop.dependence.raw.mask")
def independent_lanes(op: Operation, first: Lanes, second: Lanes, size: Lanes) -> Lanes:
    crosses_lanes(op)
    a, b = (op.machine.memory.inspect(the_pointer(each)) for each in (first, second))
    width, count, step = a.sort + WIDTH + 32, len(lane_types(op.type)), op.immediate(size[0])
    distance, span = sub(resize(b, width), resize(a, width)), constant(width, count * step)
    apart = ite(top_bit(distance), negate(distance), distance)
    # LangRef does not say whether the difference wraps.
    integers.unsettled_if(op, ~ult(apart, constant(width, 1 << a.sort - 1)), "masks for pointers that are far apart")
    wraps = any_(integers.loses_bits(add(resize(each, width), span), a.sort, False) for each in (a, b))
    poison = poison_of(first + second) | (ult(apart, span) & wraps)
    all_safe = eq(a, b) | (top_bit(distance) if "war" in op.name else FALSE)
    return [Int(all_safe | ult(constant(width, lane * step), apart), poison) for lane in range(count)]


@DEFINITIONS.whole("vector.partial.reduce.add", "vector.partial.reduce.fadd")
@across_lanes
def partial_sums(op: Operation, sums: Lanes, addends: Lanes) -> Lanes:
    """Each addend goes to any lane. Floats are added as under `reassoc` and `contract`."""
    machine, sums, count = op.machine, list(sums), len(sums)
    op.name, op.written = op.name.removeprefix("vector.partial.reduce."), ()
    machine.cannot_refute("how `llvm.vector.partial.reduce` groups its lanes is not specified")
    if op.name == "fadd":
        op.flags |= {"reassoc", "contract"}
        machine.only_as_the_source("gains a partial reduction, which may be reassociated and contracted")
    plus_lane = (integers if op.name == "add" else arithmetic).DEFINITIONS[op.name]
    for number, addend in enumerate(addends):
        context, others = (addend.terms()[1], constant(32, number)), TRUE
        for place in (each % count for each in range(number + 1, number + count + 1)):
            here = others & (TRUE if place == number % count else machine.choices.make("partial sum", *context))
            sums[place], others = choose(here, plus_lane(op, [sums[place]], [addend])[0], sums[place]), others & ~here
    return sums
