"""Integer operations, with the flags that make them poison."""

from collections.abc import Callable

from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.records import Poisoner
from llfp.semantics.state.values import Int, Lane, Pointer
from llfp.terms import bits
from llfp.terms.bits import concat, eq, equals, extract, ite, join, resize, shift, slt, top_bit, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

DEFINITIONS = Definitions()
_WRAPPING: dict[str, Callable[[Term, Term], Term]] = {"add": bits.add, "sub": bits.sub, "mul": bits.mul}


def overflows(name: str, a: Term, b: Term, signed: bool) -> Term:
    """Whether `add`, `sub` or `mul` wraps."""
    width = 2 * a.sort if name == "mul" else a.sort + 1
    exact = _WRAPPING[name](resize(a, width, signed), resize(b, width, signed))
    return loses_bits(exact, a.sort, signed)


def loses_bits(a: Term, width: int, signed: bool) -> Term:
    return ~eq(resize(resize(a, width), a.sort, signed), a)


def unsettled_if(op: Operation, condition: Term, reason: str) -> None:
    """It may be undefined there. That excuses and refutes nothing, and the target may only follow the source."""
    if condition is not FALSE:
        op.machine.promise(reason, op.machine.path & condition)
        op.machine.breach(reason, condition, reason, is_sure=False, casts_doubt=True)


def _flagged(op: Operation, value: Term, **violations: Callable[[], Term]) -> Int:
    poison = FALSE
    for flag, violated in violations.items():
        if flag in op.flags:
            poison |= op.machine.poison_cause(violated(), f"has {flag}, which does not hold", Poisoner.FLAG)
    return Int(value, poison)


@DEFINITIONS.lanewise(*_WRAPPING)
def wrapping(op: Operation, x: Int, y: Int) -> Int:
    a, b = x.bits, y.bits
    return _flagged(
        op,
        _WRAPPING[op.name](a, b),
        nsw=lambda: overflows(op.name, a, b, True),
        nuw=lambda: overflows(op.name, a, b, False),
    )


@DEFINITIONS.lanewise("udiv", "sdiv", "urem", "srem")
def divide(op: Operation, x: Int, y: Int) -> Int:
    a, b = x.bits, y.bits
    op.machine.undefined_if(y.poison | equals(b, 0), "divides by zero or poison")
    if op.name[0] == "s":
        op.machine.undefined_if((x.poison | equals(a, 1 << a.sort - 1)) & equals(b, -1), "overflows")
    return _flagged(op, bits.divide(op.name, a, b), exact=lambda: ~equals(bits.divide(op.name[0] + "rem", a, b), 0))


def _shifts_too_far(op: Operation, amount: Term) -> Term:
    return op.machine.poison_cause(~ult(amount, constant(amount.sort, amount.sort)), "shifts too far")


@DEFINITIONS.lanewise("shl", "lshr", "ashr")
def shift_by(op: Operation, x: Int, y: Int) -> Int:
    value = shift(op.name, x.bits, y.bits)

    def not_undone_by(back: str) -> Callable[[], Term]:
        return lambda: ~eq(shift(back, value, y.bits), x.bits)

    result = _flagged(op, value, nsw=not_undone_by("ashr"), nuw=not_undone_by("lshr"), exact=not_undone_by("shl"))
    return result.poisoned(_shifts_too_far(op, y.bits))


@DEFINITIONS.lanewise("and", "or", "xor")
def bitwise(op: Operation, x: Int, y: Int) -> Int:
    combine = {"and": bits.and_, "or": bits.or_, "xor": bits.xor}[op.name]
    return _flagged(op, combine(x.bits, y.bits), disjoint=lambda: ~equals(x.bits & y.bits, 0))


def compare(predicate: str, a: Term, b: Term) -> Term:
    if predicate in ("eq", "ne"):
        return eq(a, b) if predicate == "eq" else ~eq(a, b)
    less = slt if predicate[0] == "s" else ult
    outcome = less(a, b) if predicate[1:] in ("lt", "ge") else less(b, a)
    return outcome if predicate[2] == "t" else ~outcome


def _compare_pointers(op: Operation, x: Pointer, y: Pointer) -> Term:
    memory = op.machine.memory
    op.machine.require_plain_pointers(x.space)
    if op.predicate in ("eq", "ne") and (x.is_null.value or y.is_null.value):
        return memory.is_null(y if x.is_null.value else x) ^ constant(1, op.predicate == "ne")
    by_offset = compare(op.predicate, x.offset, y.offset)
    if x.block is not y.block or op.predicate[0] == "s":
        return compare(op.predicate, memory.inspect(x), memory.inspect(y))
    if op.predicate[0] != "u" or x.block.value == 0:
        return by_offset
    # No object wraps around, so pointers within one are ordered as their offsets are.
    inside = memory.dereferenceable(x, 0) & memory.dereferenceable(y, 0)
    if inside is TRUE:
        return by_offset
    return ite(inside, by_offset, compare(op.predicate, memory.unshared_address(x), memory.unshared_address(y)))


@DEFINITIONS.lanewise("icmp")
def icmp(op: Operation, x: Lane, y: Lane) -> Int:
    bits_of = op.machine.bits_of
    if isinstance(x, Pointer) and isinstance(y, Pointer):
        value = _compare_pointers(op, x, y)
    else:
        value = compare(op.predicate, bits_of(x), bits_of(y))
    return _flagged(op, value, samesign=lambda: top_bit(bits_of(x)) ^ top_bit(bits_of(y)))


@DEFINITIONS.lanewise("trunc")
def truncate(op: Operation, x: Int) -> Int:
    a, width = x.bits, op.width
    return _flagged(
        op, resize(a, width), nsw=lambda: loses_bits(a, width, True), nuw=lambda: loses_bits(a, width, False)
    )


@DEFINITIONS.lanewise("zext", "sext")
def extend(op: Operation, x: Int) -> Int:
    return _flagged(op, resize(x.bits, op.width, op.name == "sext"), nneg=lambda: top_bit(x.bits))


@DEFINITIONS.lanewise("smin", "smax", "umin", "umax")
def extremum(op: Operation, x: Int, y: Int) -> Int:
    return Int(ite(compare(op.name[0] + ("lt" if op.name.endswith("min") else "gt"), x.bits, y.bits), x.bits, y.bits))


@DEFINITIONS.lanewise("scmp", "ucmp")
def three_way(op: Operation, x: Int, y: Int) -> Int:
    less, greater = (compare(op.name[0] + each, x.bits, y.bits) for each in ("lt", "gt"))
    return Int(ite(less, constant(op.width, -1), resize(greater, op.width)))


@DEFINITIONS.lanewise("abs")
def absolute(op: Operation, x: Int, least_is_poison: Int) -> Int:
    a = x.bits
    poison = op.machine.poison_cause(least_is_poison.bits & equals(a, 1 << a.sort - 1), "overflows")
    return Int(ite(top_bit(a), bits.negate(a), a), poison)


@DEFINITIONS.lanewise(*(f"{sign}{name}.with.overflow" for sign in "su" for name in _WRAPPING))
def with_overflow(op: Operation, x: Int, y: Int) -> tuple[Int, Int]:
    name = op.name[1:4]
    return Int(_WRAPPING[name](x.bits, y.bits)), Int(overflows(name, x.bits, y.bits, op.name[0] == "s"))


@DEFINITIONS.lanewise("sadd.sat", "ssub.sat", "uadd.sat", "usub.sat")
def saturating(op: Operation, x: Int, y: Int) -> Int:
    name, signed, width = op.name[1:4], op.name[0] == "s", x.bits.sort
    if signed:
        limit = ite(top_bit(x.bits), constant(width, 1 << width - 1), constant(width, (1 << width - 1) - 1))
    else:
        limit = constant(width, -1 if name == "add" else 0)
    return Int(ite(overflows(name, x.bits, y.bits, signed), limit, _WRAPPING[name](x.bits, y.bits)))


def _clamped(exact: Term, width: int, signed: bool) -> Term:
    """A wider signed number, saturated to the range of an integer type."""
    least, most = (-1 << width - 1, (1 << width - 1) - 1) if signed else (0, (1 << width) - 1)
    return resize(bits.clamp(exact, least, most), width)


@DEFINITIONS.lanewise("sshl.sat", "ushl.sat")
def saturating_shift(op: Operation, x: Int, y: Int) -> Int:
    signed, width = op.name[0] == "s", x.bits.sort
    exact = shift("shl", resize(x.bits, 2 * width + 1, signed), resize(y.bits, 2 * width + 1))
    return Int(_clamped(exact, width, signed), _shifts_too_far(op, y.bits))


@DEFINITIONS.lanewise(*(f"{name}.fix{sat}" for name in ("smul", "umul", "sdiv", "udiv") for sat in ("", ".sat")))
def fixed_point(op: Operation, x: Int, y: Int, scale: Int) -> Int:
    """An inexact result is rounded down or up."""
    machine, signed, width, places = op.machine, op.name[0] == "s", x.bits.sort, op.immediate(scale)
    a, b = (resize(each.bits, 2 * width + 2, signed) for each in (x, y))
    if op.name[1:4] == "mul":
        product = bits.mul(a, b)
        down = shift("ashr", product, constant(a.sort, places))
        inexact = ~equals(extract(product, 0, places), 0) if places else FALSE
    else:
        machine.undefined_if(y.poison | equals(b, 0), "divides by zero or poison")
        a = shift("shl", a, constant(a.sort, places))
        inexact = ~equals(bits.divide("srem", a, b), 0)
        down = bits.sub(bits.divide("sdiv", a, b), resize(inexact & (top_bit(a) ^ top_bit(b)), a.sort))
    rounds_up = FALSE if inexact is FALSE else inexact & machine.choices.make("fixed-point", down)
    rounded = bits.add(down, resize(rounds_up, a.sort))
    if op.name.endswith(".sat"):
        return Int(_clamped(rounded, width, signed))
    # LangRef calls this undefined, but LLVM speculates these, and takes one with a scale of 0 for a plain `mul`.
    unsettled_if(op, ~x.poison & ~y.poison & loses_bits(rounded, width, signed), "overflows a fixed-point type")
    return Int(resize(rounded, width))


@DEFINITIONS.lanewise("clmul")
def carryless_product(_: Operation, x: Int, y: Int) -> Int:
    (a, b), width = bits.ordered(x.bits, y.bits), x.bits.sort
    total = zero = constant(width, 0)
    for place in range(width):
        total ^= ite(extract(b, place, 1), shift("shl", a, constant(width, place)), zero)
    return Int(total)


@DEFINITIONS.lanewise("loop.decrement.reg")
def decrement(op: Operation, x: Int, y: Int) -> Int:
    unsettled_if(op, ~x.poison & ~y.poison & ult(x.bits, y.bits), "counts a hardware loop below zero")
    return Int(bits.sub(x.bits, y.bits))


def _reversed(a: Term, unit: int) -> Term:
    return join(extract(a, low, unit) for low in reversed(range(0, a.sort, unit)))


@DEFINITIONS.lanewise("bswap", "bitreverse")
def reverse(op: Operation, x: Int) -> Int:
    return Int(_reversed(x.bits, 8 if op.name == "bswap" else 1))


@DEFINITIONS.lanewise("ctlz", "cttz")
def count_zeros(op: Operation, x: Int, zero_is_poison: Int) -> Int:
    count = bits.leading_zeros(x.bits if op.name == "ctlz" else _reversed(x.bits, 1), x.bits.sort)
    return Int(count, op.machine.poison_cause(zero_is_poison.bits & equals(x.bits, 0), "is given zero"))


@DEFINITIONS.lanewise("ctpop")
def count_ones(_: Operation, x: Int) -> Int:
    total = constant(x.bits.sort, 0)
    for place in range(x.bits.sort):
        total = bits.add(total, resize(extract(x.bits, place, 1), total.sort))
    return Int(total)


@DEFINITIONS.lanewise("fshl", "fshr")
def funnel_shift(op: Operation, x: Int, y: Int, amount: Int) -> Int:
    width = x.bits.sort
    places = resize(bits.divide("urem", amount.bits, constant(width, width)), 2 * width)
    if op.name == "fshl":
        return Int(extract(shift("shl", concat(x.bits, y.bits), places), width, width))
    return Int(extract(shift("lshr", concat(x.bits, y.bits), places), 0, width))
