"""`nextafter`, the functions of `<math.h>` that take pointers or complex numbers, and thread-local variables."""

import re
from fractions import Fraction

from llfp.errors import UnsupportedError
from llfp.ieee.formats import FINITE, SUB, ZERO
from llfp.ieee.targets import INEXACT, OVERFLOW, UNDERFLOW
from llfp.ir.catalogue.c_library import c_library
from llfp.ir.types import VOID, IntType, StructType, Type
from llfp.semantics.float import arithmetic
from llfp.semantics.float.floating import Arithmetic, FloatDefinitions
from llfp.semantics.float.value_flags import hold_to_flags
from llfp.semantics.instructions.accesses import ERANGE, store, the_pointer
from llfp.semantics.library import effects, libm, variants
from llfp.semantics.operation import Operation
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.values import Float, Int, Lanes, choose
from llfp.terms import floats
from llfp.terms.bits import concat, first_of, has_class, ite, negate, plus
from llfp.terms.floats import is_inf
from llfp.terms.term import constant

DEFINITIONS = FloatDefinitions(variants.DEFINITIONS | effects.DEFINITIONS)
_QUOTIENT_GAP = "the quotient of `remquo` is modelled only for constants"
_POISONING_FLAGS = frozenset({"nnan", "ninf"})


def _int(op: Operation) -> IntType:
    return IntType(c_library(op.function.module.triple).int_width)


def _as(op: Operation, name: str, type_: Type, *operands: Lanes) -> Lanes:
    op.name, op.type = name, type_
    return (arithmetic.DEFINITIONS.get(name) or libm.DEFINITIONS[name])(op, *operands)


@DEFINITIONS.whole("cabs")
def complex_magnitude(op: Operation, *operands: Lanes) -> Lanes:
    return _as(op, "hypot", op.type, *([lane] for operand in operands for lane in operand))


@DEFINITIONS.whole("C frexp", "C modf", "C sincos", "C sincospi")
def with_results_in_memory(op: Operation, x: Lanes, *pointers: Lanes) -> Lanes:
    name, first, returns = op.name.removeprefix("C "), op.written[0].type, op.type != VOID
    fields, flags = (first, _int(op) if name == "frexp" else first), op.flags
    op.flags -= _POISONING_FLAGS  # they make the result poison, and not what is stored
    results = _as(op, name, StructType(fields), x)
    for pointer, type_, lane in zip(pointers, fields[returns:], results[returns:], strict=True):
        store(op.machine, the_pointer(pointer), type_, [lane])
    op.flags = flags
    return hold_to_flags(op, x, results[:returns])[0]


@DEFINITIONS.whole("remquo")
def remquo(op: Operation, x: Lanes, y: Lanes, pointer: Lanes) -> Lanes:
    """The quotient has the right sign and its last three bits right; C promises no more, and nothing for a NaN."""
    machine, (a, b), f = op.machine, (x[0], y[0]), op.format
    assert isinstance(a, Float) and isinstance(b, Float)
    [result] = _as(op, "remainder", op.type, x, y)
    assert isinstance(result, Float)
    known = [each.number.value for each in (a, b) if each.number.value is not None and each.number.classes & FINITE]
    if len(known) == 2 and not b.number.classes & ZERO:
        p, q = (m * Fraction(2) ** e for _, m, e in map(f.unpack, known))
        last = constant(3, round(p / q))
    else:
        last = ite(is_inf(b.number), constant(3, 0), machine.world.response(f"remquo {f}", 3, a.bits, b.bits))
        if machine.world.known:  # a replay that has constants gives the true quotient
            machine.doubt(machine.path & ~result.is_nan & ~is_inf(b.number), _QUOTIENT_GAP)
    type_, fails = _int(op), result.is_nan
    size = concat(machine.choices.make("quotient", last, width=type_.width - 4), last)
    size = concat(constant(1, 0), size)
    quotient = choose(fails, machine.any_value(type_, fails), Int(ite(a.sign ^ b.sign, negate(size), size)))
    store(machine, the_pointer(pointer), type_, [quotient.poisoned(a.poison | b.poison)])
    return [result]


@DEFINITIONS.floating("nextafter", zero_sign_matters=(0, 1))
def next_after(a: Arithmetic, start: Float, goal: Float) -> Float:
    x, y, f = start.number, goal.number, start.format
    is_nan, bits = start.is_nan | goal.is_nan, floats.to_bits(x)
    grows = floats.less(x, y) ^ floats.is_negative(x)
    number = first_of(
        (is_nan, floats.nan(f)),
        (floats.equal(x, y), y),
        (floats.is_zero(x), floats.negate_if(floats.is_negative(y), constant(f, 1))),
        otherwise=floats.from_bits(f, ite(grows, plus(bits, 1), plus(bits, -1))),
    )
    moves = ~is_nan & ~floats.equal(x, y)
    overflows, underflows = moves & is_inf(number), moves & has_class(number, SUB | ZERO)
    a.signal(OVERFLOW, lambda: overflows)
    a.signal(UNDERFLOW, lambda: underflows)
    a.signal(INEXACT, lambda: overflows | underflows)
    if a.op.sets_errno:
        a.errno += [(overflows, ERANGE), (underflows & a.choice("errno", number), ERANGE)]
    return a.result(number, start, goal)


@DEFINITIONS.whole("nan")
def nan_from_text(op: Operation, operand: Lanes) -> Lanes:
    """Some quiet NaN. An ideal library reads the text as the payload."""
    machine, pointer, f, text = op.machine, the_pointer(operand), op.format, ""
    while byte := machine.memory.read_byte(moved(pointer, len(text)), machine.path, None).bits.value:
        text += chr(byte)
    machine.memory.check_access(pointer, len(text) + 1, 1, writes=False)
    machine.trace.uses_libm = True
    if byte is None:
        machine.cannot_prove("`nan` is given a string that is not constant")
    payload = machine.world.response(f"nan {text!r}", f.fraction_bits)
    if machine.world.ideal_libm and byte == 0 and re.fullmatch(r"|0[xX][0-9a-fA-F]+|[1-9][0-9]*|0[0-7]*", text):
        payload = constant(
            f.fraction_bits, int(text or "0", 16 if "x" in text.lower() else 8 if text[:1] == "0" else 10)
        )
    result = Float(constant(f, f.nan), constant(1, 0), payload | constant(f.fraction_bits, f.quiet_bit))
    return hold_to_flags(op, [], [result])[0]


@DEFINITIONS.whole("threadlocal.address")
def in_this_thread(op: Operation, variable: Lanes) -> Lanes:
    """A function runs in one thread, so it sees one copy of the variable."""
    if "presplitcoroutine" in op.function.attributes:
        raise UnsupportedError("a thread-local variable in a coroutine, which may move to another thread")
    return variable
