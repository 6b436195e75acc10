"""The exact floating-point operations."""

from collections.abc import Callable
from functools import partial

from llfp.ieee.formats import ALL, DOUBLE_DOUBLE, INF, NAN, NORM, QNAN, SNAN, SUB, ZERO
from llfp.ieee.rounding import DOWNWARD, NEAREST, NEAREST_AWAY, TOWARD_ZERO, UPWARD
from llfp.ieee.targets import DIVIDE_BY_ZERO, INEXACT, INVALID, OVERFLOW, Target, target_of
from llfp.ir.analysis.operations import BITWISE, CLASS_TESTS
from llfp.ir.types import IntType
from llfp.semantics.float.double_double import is_one_double
from llfp.semantics.float.floating import Arithmetic, FloatDefinitions, doubt_odd_encodings
from llfp.semantics.float.neutral import extremum_may_signal
from llfp.semantics.float.strictness import note_mobility
from llfp.semantics.instructions.accesses import EDOM, ERANGE
from llfp.semantics.operation import Operation
from llfp.semantics.state.environment import IEEE
from llfp.semantics.state.values import Float, Int, Lane, choose
from llfp.terms import floats
from llfp.terms.bits import any_, boolean, eq, equals, first_of, has_class, ite, negate, plus, resize
from llfp.terms.floats import is_inf, is_negative, is_zero
from llfp.terms.term import FALSE, Term, constant

DEFINITIONS = FloatDefinitions()
_MOVES_BITS = BITWISE | {"arithmetic.fence", "select", "chosen"}


@DEFINITIONS.floating("fneg", bitwise=True)
def fneg(_: Arithmetic, x: Float) -> Float:
    # Without stored bits, `with_sign` keeps the sign only for a NaN.
    sign = x.nan_sign if x.stored is None and x.format is not DOUBLE_DOUBLE else x.sign
    return x.with_sign(floats.neg(x.number), ~sign)


@DEFINITIONS.floating("fabs", bitwise=True)
def fabs(_: Arithmetic, x: Float) -> Float:
    return x.with_sign(floats.abs_(x.number), FALSE)


@DEFINITIONS.floating("copysign", bitwise=True, zero_sign_matters=(1,))
def copysign(_: Arithmetic, x: Float, y: Float) -> Float:
    return x.with_sign(floats.with_sign(y.sign, x.number), y.sign)


@DEFINITIONS.floating("arithmetic.fence", bitwise=True)
def fence(_: Arithmetic, x: Float) -> Float:
    return x


@DEFINITIONS.floating("fadd", rounds=True)
def fadd(a: Arithmetic, x: Float, y: Float) -> Float:
    return a.compute(floats.add, x, y, underflows=False)


@DEFINITIONS.floating("fsub", rounds=True)
def fsub(a: Arithmetic, x: Float, y: Float) -> Float:
    return a.compute(floats.subtract, x, y, underflows=False)


@DEFINITIONS.floating("fmul", rounds=True)
def fmul(a: Arithmetic, x: Float, y: Float) -> Float:
    return a.compute(floats.multiply, x, y)


@DEFINITIONS.floating("fdiv", rounds=True, zero_sign_matters=(1,))
def fdiv(a: Arithmetic, x: Float, y: Float) -> Float:
    a.signal(DIVIDE_BY_ZERO, lambda: has_class(x.number, NORM | SUB) & is_zero(y.number))
    return a.compute(floats.divide, x, y)


def _domain_checked(a: Arithmetic, result: Float, *operands: Float) -> Float:
    if a.op.sets_errno:
        a.errno.append((result.is_nan & ~any_(each.is_nan for each in operands), EDOM))
    return result


@DEFINITIONS.floating("frem", "remainder", rounds=True)
def frem(a: Arithmetic, x: Float, y: Float) -> Float:
    quotient_rounding = floats.mode(TOWARD_ZERO if a.op.name == "frem" else NEAREST)
    return _domain_checked(a, a.result(floats.remainder(quotient_rounding, x.number, y.number), x, y), x, y)


@DEFINITIONS.floating("sqrt", rounds=True)
def sqrt(a: Arithmetic, x: Float) -> Float:
    return _domain_checked(a, a.compute(floats.sqrt, x, overflows=False, underflows=False), x)


@DEFINITIONS.floating("fma", rounds=True)
def fma(a: Arithmetic, x: Float, y: Float, z: Float) -> Float:
    platform = a.world.platform
    is_sum = x.format.one in (floats.abs_(x.number).value, floats.abs_(y.number).value)  # a tiny sum is exact
    order = (z, x, y) if platform.fma_addend_first else ()
    result = a.compute(floats.fma, x, y, z, order=order, underflows=not is_sum)
    if a.op.sets_errno:
        a.may_report(has_class(result.number, INF | SUB) & ~any_(is_inf(each.number) for each in (x, y, z)), ERANGE)

    def undefined_product(processor: Target) -> Term:
        if not processor.fma_invalid_with_quiet_addend:
            return FALSE
        return (is_zero(x.number) & is_inf(y.number)) | (is_inf(x.number) & is_zero(y.number))

    a.signal(INVALID, lambda: a.on_this_processor("invalid fma", undefined_product))
    if a.world.nan_target and platform.fma_invalid_drops_addend:
        return choose(undefined_product(platform) & ~z.is_signalling, Float.of(result.number), result)
    return result


@DEFINITIONS.floating("fmuladd", rounds=True)
def fmuladd(a: Arithmetic, x: Float, y: Float, z: Float) -> Float:
    a.when = fuse = a.choice("fuse", floats.fma(a.mode, x.number, y.number, z.number))
    fused = fma(a, x, y, z)
    a.when = ~fuse
    return choose(fuse, fused, fadd(a, a.read(fmul(a, x, y)), z))


def _range_checked(a: Arithmetic, result: Float, *operands: Float) -> Float:
    if a.op.sets_errno:
        infinite = is_inf(result.number) & ~any_(is_inf(each.number) for each in operands)
        a.report_overflow(result.number, infinite if a.mode.value == NEAREST else infinite | a.raised[OVERFLOW])
    return result


@DEFINITIONS.floating("fdim", rounds=True)
def fdim(a: Arithmetic, x: Float, y: Float) -> Float:
    a.when = ~floats.at_most(x.number, y.number)
    return _range_checked(a, choose(a.when, fsub(a, x, y), Float.of(constant(x.format, 0))), x, y)


@DEFINITIONS.floating("ldexp", rounds=True)
def ldexp(a: Arithmetic, x: Float, n: Int) -> Float:
    result = a.compute(lambda mode, number: floats.scale(mode, number, n.bits), x)
    if a.op.sets_errno:
        a.may_report_underflow(result.number, x.number)
    return _range_checked(a, result, x)


def unspecified_if(a: Arithmetic, condition: Term, value: Term) -> Int:
    """An integer, which is unspecified but not poison where the condition holds."""
    if condition is FALSE:
        return Int(value)
    unspecified = a.machine.any_value(IntType(value.sort), condition)
    assert isinstance(unspecified, Int)
    return choose(condition, unspecified, Int(value))


@DEFINITIONS.floating("frexp")
def frexp(a: Arithmetic, x: Float) -> tuple[Lane, ...]:
    if a.op.width <= x.format.least_exponent.bit_length():
        a.machine.cannot_decide("the integer of `frexp` is too narrow for some exponents")
    exponent = ite(is_zero(x.number), constant(32, 0), plus(floats.exponent(x.number), 1))
    mantissa = floats.scale(floats.mode(NEAREST), x.number, negate(exponent))
    return a.result(mantissa, x), unspecified_if(a, has_class(x.number, NAN | INF), resize(exponent, a.op.width, True))


@DEFINITIONS.floating("logb")
def logb(a: Arithmetic, x: Float) -> Float:
    a.signal(DIVIDE_BY_ZERO, lambda: is_zero(x.number))
    number = first_of(
        (is_zero(x.number), floats.neg(floats.infinity(x.format))),
        (has_class(x.number, NAN | INF), floats.abs_(x.number)),
        otherwise=floats.from_int(floats.mode(NEAREST), floats.exponent(x.number), x.format),
    )
    return a.result(number, x)


@DEFINITIONS.floating("ilogb")
def ilogb(a: Arithmetic, x: Float) -> Int:
    special, width = has_class(x.number, NAN | INF | ZERO), a.op.width
    a.signal(INVALID, lambda: special)
    a.errno.append((special, EDOM))
    a.machine.doubt(a.machine.path & has_class(x.number, NAN | ZERO), "it depends on the library's `ilogb`")
    value = first_of(
        (is_zero(x.number), a.world.response("FP_ILOGB0", width)),
        (x.is_nan, a.world.response("FP_ILOGBNAN", width)),
        (special, constant(width, (1 << width - 1) - 1)),
        otherwise=resize(floats.exponent(x.number), width, signed=True),
    )
    return Int(value)


@DEFINITIONS.floating("modf")
def modf(a: Arithmetic, x: Float) -> tuple[Lane, ...]:
    whole = floats.round_(floats.mode(TOWARD_ZERO), x.number)
    fraction = ite(is_inf(x.number), constant(x.format, 0), floats.subtract(floats.mode(NEAREST), x.number, whole))
    return a.result(floats.with_sign(is_negative(x.number), fraction), x), a.result(whole, x)


FIXED_ROUNDINGS = {"floor": DOWNWARD, "ceil": UPWARD, "trunc": TOWARD_ZERO, "round": NEAREST_AWAY, "roundeven": NEAREST}


@DEFINITIONS.floating(*(f"float {name}" if name == "trunc" else name for name in FIXED_ROUNDINGS))
def round_in_fixed_mode(a: Arithmetic, x: Float) -> Float:
    return a.result(floats.round_(floats.mode(FIXED_ROUNDINGS[a.op.name.split()[-1]]), x.number), x)


def has_fraction(x: Term) -> Term:
    return floats.less(floats.round_(floats.mode(DOWNWARD), x), floats.round_(floats.mode(UPWARD), x))


@DEFINITIONS.floating("rint", "nearbyint", rounds=True)
def round_in_current_mode(a: Arithmetic, x: Float) -> Float:
    if a.op.name == "rint":
        a.signal(INEXACT, lambda: has_fraction(x.number))
    return a.result(floats.round_(a.mode, x.number), x)


@DEFINITIONS.floating("canonicalize", bitwise=True)
def canonicalize(a: Arithmetic, x: Float) -> Float:
    """Bitwise only in that it flushes by its own rule, and has no constrained form to raise in."""
    note_mobility(a.op)
    if a.world.strict:
        a.machine.doubt(a.machine.path & x.is_signalling, "only where `canonicalize` may raise invalid")
    number = x.number
    for of_input in (True, False):
        mode = a.op.denormal_mode(x.format, of_input)
        number = a.flushed(number, mode, ~equals(mode, IEEE) & has_class(number, SUB))
    if x.format is DOUBLE_DOUBLE:
        gap = "the canonical encodings of ppc_fp128 are not modelled"
        a.machine.cannot_refute(gap)
        a.machine.behaviour.proof_gaps.update(() if is_one_double(x) else [gap])
    if a.world.nan_target:
        nan = a.result(x.number, x)
        return Float(number, nan.nan_sign, nan.nan_fraction)
    quiet = constant(x.format.fraction_bits, x.format.quiet_bit)
    fraction, processor = x.nan_fraction | quiet, target_of(a.op.function.module.triple)
    if not a.world.program_start and (processor is None or processor.propagation in ("none", "any")):
        a.machine.doubt(a.machine.path & x.is_nan & ~eq(fraction, quiet), "the target may have one canonical NaN")
        fraction = ite(a.left_to_library("one canonical NaN", FALSE), quiet, fraction)
    if x.origin and x.origin.name not in _MOVES_BITS and a.op.rules.nan == "langref":
        changed = x.is_signalling | ~eq(number, x.number)
        a.machine.doubt(a.machine.path & changed, "LangRef takes the result of arithmetic to be canonical")
    return Float(number, a.choice("nan-sign", number), fraction)


def _ordered_pick(greater: bool, x: Term, y: Term) -> Term:
    """The lesser or the greater of two numbers, with -0 below +0; `y` if either is NaN."""
    low, high = (y, x) if greater else (x, y)
    return ite(floats.less(low, high) | (is_negative(low) & is_zero(low) & is_zero(high)), x, y)


def extremum(a: Arithmetic, x: Float, y: Float, greater: bool, gives_nan: Callable[[Term], Term]) -> Float:
    x_number, y_number = sorted((x.number, y.number), key=lambda each: each.order)
    number = ite(floats.is_nan(y_number), x_number, _ordered_pick(greater, x_number, y_number))
    if a.op.name in ("fmin", "fmax") or ("nsz" in a.op.flags and not a.op.nsz_frees_result):
        opposite = is_zero(x_number) & is_zero(y_number) & (is_negative(x_number) ^ is_negative(y_number))
        number = floats.flip_zero(opposite & a.choice("zero-sign", number), number)
    return a.result(ite(gives_nan(number), floats.nan(x.format), number), x, y, exact=True)


@DEFINITIONS.floating("minnum", "maxnum", "fmin", "fmax", chooses_zero=True)
def minnum(a: Arithmetic, x: Float, y: Float) -> Float:
    op = a.op
    is_plain = not op.constrained or (op.rules.constrained_nan == "plain" and op.exceptions == "ignore")
    if op.name.endswith("num") and not is_plain:  # IEEE 754-2008's, which never takes a signalling NaN for a quiet one
        return extremum(a, x, y, "max" in op.name, lambda _: a.signals(x) | a.signals(y))
    if not extremum_may_signal(op):
        return extremum(a, x, y, "max" in op.name, lambda _: FALSE)
    return extremum(a, x, y, "max" in op.name, lambda number: a.treats_as_signalling(number, x, y))


@DEFINITIONS.floating("minimum", "maximum", chooses_zero=True)
def minimum(a: Arithmetic, x: Float, y: Float) -> Float:
    return extremum(a, x, y, "max" in a.op.name, lambda _: x.is_nan | y.is_nan)


@DEFINITIONS.floating("minimumnum", "maximumnum", chooses_zero=True)
def minimumnum(a: Arithmetic, x: Float, y: Float) -> Float:
    return extremum(a, x, y, "max" in a.op.name, lambda _: FALSE)


# A predicate's place in this list has a bit for each outcome that it accepts: equal, greater, less, unordered.
FCMP_PREDICATES = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split()  # noqa: SIM905


def compare(predicate: str, x: Term, y: Term) -> Term:
    accepted = FCMP_PREDICATES.index(predicate)
    if accepted & 8:
        return ~compare(FCMP_PREDICATES[15 - accepted], x, y)
    if accepted == 7:
        return ~floats.is_nan(x) & ~floats.is_nan(y)
    outcomes = (partial(floats.equal, x, y), partial(floats.less, y, x), partial(floats.less, x, y))
    return any_([outcome() for bit, outcome in enumerate(outcomes) if accepted >> bit & 1])


@DEFINITIONS.floating("fcmp", "fcmps")
def fcmp(a: Arithmetic, x: Float, y: Float) -> Int:
    a.quiet_compare(x, y)
    if a.op.name == "fcmps":
        a.signal(INVALID, lambda: x.is_nan | y.is_nan)
    return Int(compare(a.op.predicate, x.number, y.number))


@DEFINITIONS.lanewise("is.fpclass")
def is_fpclass(op: Operation, x: Float, mask: Int) -> Int:
    doubt_odd_encodings(op, [x])
    return Int(x.has_class(op.immediate(mask) & ALL))


# Proposed intrinsics, which LLVM 22 spells with `is.fpclass`.


@DEFINITIONS.lanewise(*CLASS_TESTS)
def class_test(op: Operation, x: Float) -> Int:
    return Int(x.has_class(CLASS_TESTS[op.name]))


@DEFINITIONS.lanewise("signbit")
def signbit(_: Operation, x: Float) -> Int:
    return Int(x.sign)


@DEFINITIONS.lanewise("fpclassify")
def fpclassify(_: Operation, *operands: Lane) -> Int:
    *answers, zero, x = operands
    assert isinstance(x, Float) and isinstance(zero, Int)
    cases = [
        (x.has_class(mask), answer.terms()[1])
        for mask, answer in zip((SNAN, QNAN, INF, NORM, SUB), answers, strict=True)
    ]
    return Int(first_of(*cases, otherwise=zero.bits))


@DEFINITIONS.lanewise("s390.tdc")
def test_data_class(op: Operation, x: Float, mask: Int) -> Int:
    """SystemZ's mask has a bit for each sign of each class, the negative one first, from signalling NaN to zero."""
    wanted, tests = op.immediate(mask), []
    for place, each in enumerate((SNAN, QNAN, INF, SUB, NORM, ZERO)):
        signs = ite(x.sign, boolean(wanted >> 2 * place & 1), boolean(wanted >> 2 * place & 2))
        tests.append(x.has_class(each) & signs)
    return Int(resize(any_(tests), op.width))
