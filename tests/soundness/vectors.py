"""The oracle's masked, predicated, matrix and fixed-point intrinsics, one lane after another."""

from fractions import Fraction
from math import ceil, floor

from soundness import floats, pointers, scalars
from soundness.lanes import POISON, Inconclusive, Pointer, Undefined, lane_types, signed, width_of

from llfp.ir.model import Instruction, Keyword
from llfp.ir.types import POINTER, VOID

OPERATIONS, PREAMBLE = {}, ""


def _defines(*names):
    def register(compute):
        OPERATIONS.update(dict.fromkeys(names, compute))
        return compute

    return register


def _numbers(*values):
    """The lanes of these values, about which the oracle says nothing unless they are plain."""
    lanes = [lane for each in values for lane in each]
    if not all(isinstance(each, int) for each in lanes):
        raise Inconclusive
    return lanes


def _plainly(operation, lanes):
    if operation.flags:
        raise Inconclusive
    return lanes


def _step(run, instruction, operation, name, kinds, *lanes):
    to = lane_types(instruction.type)[0]
    if name in floats.OPERATIONS and not (name == "trunc" and isinstance(to, int)):
        known = [run.known(kind, [lane])[0] for kind, lane in zip(kinds, lanes, strict=True)]
        return scalars.arithmetic(run, instruction, operation._replace(name=name), to, kinds, known)
    plain = Instruction(name, instruction.type, [], predicate=operation.predicate)
    return scalars.integer(run, plain, name, to, kinds[0], lanes)


# Memory.


def _access(run, instruction, pointer, align, lane=None):
    """Of one element of the vector that is loaded or stored."""
    address = Keyword(POINTER, "null")
    if not isinstance(pointer, Pointer):
        raise Undefined if pointer is POISON else Inconclusive
    if instruction.type != VOID:
        return pointers.load(run, Instruction("load", instruction.type.element, [address], align=align), [pointer])[0]
    value = Keyword(instruction.operands[0].type.element, "poison")
    return pointers.store(run, Instruction("store", VOID, [value, address], align=align), [lane], [pointer])


def _layout(instruction):
    """The size of an element, its vector's count, and the `align` attribute on the pointer."""
    stores = instruction.type == VOID
    kinds = lane_types(instruction.operands[0].type if stores else instruction.type)
    if width_of(kinds[0]) not in (8, 16, 32, 64) or instruction.metadata or instruction.flags:
        raise Inconclusive
    return width_of(kinds[0]) // 8, len(kinds), int(instruction.call.argument_attributes[stores].get("align", 0))


def _moved(pointer, distance):
    return pointer.moved(distance) if isinstance(pointer, Pointer) else pointer


def _under_mask(run, instruction, places, mask, lanes, align=1):
    """`lanes` are what is stored, or what a load gives where it is off."""
    rows = zip(places, _numbers(mask), lanes, strict=True)
    result = [_access(run, instruction, place, align, lane) if is_on else lane for place, is_on, lane in rows]
    return [] if instruction.type == VOID else result


@_defines(*(f"masked.{each}" for each in ("load", "store", "gather", "scatter", "expandload", "compressstore")))
def masked(run, instruction, operation, *values):
    if len(values) != 3:
        raise Inconclusive
    (size, count, _), stores = _layout(instruction), instruction.type == VOID
    lanes, places, mask = values if stores else (values[2], *values[:2])
    if operation.name in ("masked.load", "masked.store"):
        places = [_moved(places[0], size * n) for n in range(count)]
    elif operation.name in ("masked.expandload", "masked.compressstore"):
        places = [_moved(places[0], size * sum(_numbers(mask[:n]))) for n in range(count)]
    return _under_mask(run, instruction, places, mask, lanes)


def _enabled(mask, length):
    if length[0] is POISON or _numbers(length)[0] > len(mask):
        raise Undefined
    return _numbers(mask[: length[0]]) + [0] * (len(mask) - length[0])


@_defines("vp.load", "vp.store", "vp.gather", "vp.scatter")
@_defines("experimental.vp.strided.load", "experimental.vp.strided.store")
def predicated_access(run, instruction, operation, *values):
    (size, count, align), stores, mask = _layout(instruction), instruction.type == VOID, _enabled(*values[-2:])
    places, lanes = values[stores], values[0] if stores else [POISON] * count
    if not align:
        raise Inconclusive
    if "strided" in operation.name:
        stride = signed(_numbers(values[stores + 1])[0], instruction.operands[stores + 1].type.width)
        return _under_mask(run, instruction, [_moved(places[0], stride * n) for n in range(count)], mask, lanes, align)
    if operation.name in ("vp.load", "vp.store"):
        places = [_moved(places[0], size * n) for n in range(count)]
    return _under_mask(run, instruction, places, mask, lanes)


@_defines("matrix.column.major.load", "matrix.column.major.store")
def columns(run, instruction, operation, *values):
    (size, count, align), stores = _layout(instruction), instruction.type == VOID
    stride, is_volatile, rows, _ = _numbers(*values[-4:])
    if is_volatile or not rows <= stride < 2**31:
        raise Inconclusive
    places = [_moved(values[stores][0], size * (n // rows * stride + n % rows)) for n in range(count)]
    return _under_mask(run, instruction, places, [1] * count, values[0] if stores else places, 1 if align else size)


# Predicated arithmetic.

_LANEWISE = (
    "fadd fsub fmul fdiv frem fneg fabs sqrt fma fmuladd copysign minnum maxnum minimum maximum floor ceil fcmp fpext "
    "fptrunc fptosi sitofp add sub mul sdiv udiv srem urem shl lshr ashr and or xor smin smax umin umax icmp zext sext "
    "trunc"
)


@_defines(*(f"vp.{each}" for each in _LANEWISE.split()))
def lanewise(run, instruction, operation, *values):
    kinds = [lane_types(each.type)[0] for each in instruction.operands[: len(values) - 2]]
    rows = zip(_enabled(*values[-2:]), *values[:-2], strict=True)
    name = operation.name.removeprefix("vp.")
    return [_step(run, instruction, operation, name, kinds, *lanes) if is_on else POISON for is_on, *lanes in rows]


@_defines("vp.select", "vp.merge")
def predicated_select(run, instruction, operation, condition, first, second, length):
    if operation.name == "vp.merge" and _numbers(length)[0] > len(first):
        raise Inconclusive
    within, rest = _enabled([1] * len(first), length), second if operation.name == "vp.merge" else [POISON] * len(first)
    rows = zip(within, run.known(1, condition), first, second, rest, strict=True)
    return _plainly(operation, [z if not on else c if c is POISON else x if c else y for on, c, x, y, z in rows])


@_defines(*(f"vp.reduce.{each}" for each in "fadd fmul add mul and or xor smin smax umin umax".split()))  # noqa: SIM905
def predicated_reduction(run, instruction, operation, start, vector, mask, length):
    [total], name, kinds = start, operation.name.removeprefix("vp.reduce."), lane_types(instruction.type) * 2
    for is_on, lane in zip(_enabled(mask, length), vector, strict=True):
        if is_on or name[0] == "f":
            neutral = None if is_on else kinds[0].sign if name == "fadd" else kinds[0].one
            total = _step(run, instruction, operation, name, kinds, total, lane if is_on else neutral)
    run.approximate = True
    return _plainly(operation, [total])


@_defines("experimental.vp.reverse")
def predicated_reverse(run, instruction, operation, vector, mask, length):
    enabled = enumerate(_enabled(mask, length))
    return _plainly(operation, [vector[length[0] - 1 - n] if is_on else POISON for n, is_on in enabled])


@_defines("experimental.vp.splice")
def predicated_splice(run, instruction, operation, first, second, amount, mask, length, other):
    enabled, start = _enabled(mask, other), signed(amount[0], 32)
    if not -sum(_enabled([1] * len(mask), length)) <= start < length[0]:
        raise Undefined
    both = first[: length[0]][start:] + second
    return _plainly(operation, [both[n] if is_on else POISON for n, is_on in enumerate(enabled)])


# Rearranging and counting.


@_defines("vector.reverse")
def reverse(run, instruction, operation, vector):
    return _plainly(operation, list(reversed(vector)))


@_defines("vector.splice.left", "vector.splice.right")
def splice(run, instruction, operation, first, second, amount):
    kept = amount[0] if operation.name.endswith("right") else len(first) - amount[0]
    return _plainly(operation, first[len(first) - kept :] + second[: len(first) - kept])


@_defines(*(f"vector.interleave{n}" for n in range(2, 9)))
def interleave(run, instruction, operation, *vectors):
    count = len(vectors)
    return _plainly(operation, [vectors[n % count][n // count] for n in range(count * len(vectors[0]))])


@_defines(*(f"vector.deinterleave{n}" for n in range(2, 9)))
def deinterleave(run, instruction, operation, vector):
    order = sorted(range(len(vector)), key=lambda n: n % int(operation.name[-1]))
    return _plainly(operation, [vector[n] for n in order])


@_defines("experimental.vector.compress")
def compress(run, instruction, operation, vector, mask, rest):
    if POISON in mask:
        return [POISON] * len(vector)
    kept = [lane for lane, is_on in zip(vector, _numbers(mask), strict=True) if is_on]
    return _plainly(operation, kept + rest[len(kept) :])


@_defines("experimental.vector.extract.last.active")
def last_active(run, instruction, operation, vector, mask, otherwise):
    kept = [lane for lane, is_on in zip(vector, _numbers(mask), strict=True) if is_on]
    return _plainly(operation, kept[-1:] or otherwise)


@_defines("experimental.cttz.elts")
def first_set(run, instruction, operation, vector, zero_is_poison):
    places = [n for n, lane in enumerate(_numbers(vector)) if lane]
    return places[:1] or [POISON if zero_is_poison[0] else len(vector)]


@_defines("get.active.lane.mask")
def active_lanes(run, instruction, operation, base, end):
    count = instruction.type.count
    return (
        [POISON] * count if POISON in base + end else [int(_numbers(base, end)[0] + n < end[0]) for n in range(count)]
    )


# Matrices.


@_defines("matrix.transpose")
def transpose(run, instruction, operation, matrix, rows, width):
    return _plainly(operation, [matrix[n % width[0] * rows[0] + n // width[0]] for n in range(len(matrix))])


@_defines("matrix.multiply")
def multiply(run, instruction, operation, a, b, *sizes):
    (rows, inner, width), kinds, result = _numbers(*sizes), lane_types(instruction.type)[:1] * 2, []
    times, plus = ("mul", "add") if isinstance(kinds[0], int) else ("fmul", "fadd")
    for n in range(rows * width):
        factors = ((a[k * rows + n % rows], b[n // rows * inner + k]) for k in range(inner))
        total, *products = (_step(run, instruction, operation, times, kinds, *each) for each in factors)
        for each in products:
            total = _step(run, instruction, operation, plus, kinds, total, each)
        result.append(total)
    run.approximate = True
    return _plainly(operation, result)


# Integers.


def _in_range(name, width, value):
    least, most = (-(2 ** (width - 1)), 2 ** (width - 1) - 1) if name[0] == "s" else (0, 2**width - 1)
    if not (name.endswith(".sat") or least <= value <= most):
        raise Inconclusive
    return max(least, min(most, value)) % 2**width


@_defines(*(f"{sign}{name}" for sign in "su" for name in ("mul.fix", "mul.fix.sat", "div.fix", "div.fix.sat")))
def fixed_point(run, instruction, operation, first, second, scale):
    name, width, result = operation.name, lane_types(instruction.type)[0], []
    for row in zip(_numbers(first), _numbers(second), strict=True):
        x, y = (Fraction(signed(each, width) if name[0] == "s" else each, 2 ** scale[0]) for each in row)
        if "div" in name and not y:
            raise Undefined
        exact = (x * y if "mul" in name else x / y) * 2 ** scale[0]
        result.append(_in_range(name, width, (floor, ceil)[run.choose(2)](exact)))
    return result


@_defines("sshl.sat", "ushl.sat")
def saturating_shift(run, instruction, operation, first, second):
    name, width = operation.name, lane_types(instruction.type)[0]
    rows = zip(_numbers(first), _numbers(second), strict=True)
    return [
        POISON if y >= width else _in_range(name, width, (signed(x, width) if name[0] == "s" else x) << y)
        for x, y in rows
    ]


@_defines("prefetch")
def prefetch(run, instruction, operation, *values):
    return []


# Statements.


def _statement(writer):
    """Some lanes are loaded, worked on and stored."""
    random, real = writer.random, writer.real
    t, suffix = f"<2 x {real}>", "v2f32" if real == "float" else "v2f64"
    mask = writer.add("", f"insertelement <2 x i1> <i1 1, i1 1>, i1 {writer.pick('i1')}, i32 {random.randrange(2)}")
    mask, length = f"<2 x i1> {mask}", f"i32 {random.choice((1, 2, 2))}"
    zero, source, place = f"{t} zeroinitializer", *(f"ptr align 4 {writer.pick('ptr')}" for _ in range(2))
    shape = "i64 2", "i1 false", "i32 1", "i32 2"
    name, *rest = random.choice((
        (f"masked.load.{suffix}.p0", mask, zero), (f"masked.expandload.{suffix}", mask, zero),
        (f"vp.load.{suffix}.p0", mask, length), (f"matrix.column.major.load.{suffix}.i64", *shape),
    ))  # fmt: skip
    value = f"{t} {writer.call(t, f'@llvm.{name}', source, *rest)}"
    if not writer.is_strict:
        name, *rest = random.choice((
            ("vp.fmul", value, mask, length), ("vector.reverse",), ("experimental.vector.compress", mask, zero),
            ("vector.splice.left", zero, "i32 1"), ("experimental.vp.reverse", mask, length),
        ))  # fmt: skip
        value = f"{t} {writer.call(t, f'@llvm.{name}.{suffix}', value, *rest)}"
    name, *rest = random.choice((
        (f"masked.store.{suffix}.p0", mask), (f"masked.compressstore.{suffix}", mask),
        (f"vp.store.{suffix}.p0", mask, length), (f"matrix.column.major.store.{suffix}.i64", *shape),
    ))  # fmt: skip
    writer.call("void", f"@llvm.{name}", value, place, *rest)


STATEMENTS = {_statement: 1}
