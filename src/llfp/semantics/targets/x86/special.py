"""Rounding to a number of places, and AVX-512's instructions on exponents, significands and classes."""

from functools import partial

from llfp.ieee.formats import INF, NAN, NINF, NNORM, NSUB, NZERO, PINF, PZERO, QNAN, SNAN, SUB, ZERO
from llfp.ieee.rounding import DOWNWARD
from llfp.ieee.targets import DIVIDE_BY_ZERO, INEXACT, INVALID
from llfp.semantics.float.arithmetic import has_fraction
from llfp.semantics.float.floating import Arithmetic
from llfp.semantics.operation import Definition, Operation
from llfp.semantics.state.values import Float, Int, Lane, Lanes, choose
from llfp.semantics.targets.flags import flagged
from llfp.semantics.targets.generic import apply, lane_operation
from llfp.semantics.targets.lanes import entry
from llfp.semantics.targets.numbers import TO_NEAREST, scaled
from llfp.semantics.targets.x86.forms import (
    NO_EXCEPTIONS,
    SSE,
    Site,
    Table,
    avx512_forms,
    masked_lanes,
    mode_of,
    packed_forms,
    the_float,
    width_of,
    with_upper,
)
from llfp.terms import floats
from llfp.terms.bits import any_, boolean, extract, first_of, has_class, ite, negate, resize
from llfp.terms.floats import is_inf, is_negative, is_zero
from llfp.terms.term import FALSE, TRUE, Term, constant

DEFINITIONS = Table()
_CLASSES = (QNAN, PZERO, NZERO, PINF, NINF, SUB, NNORM | NSUB, SNAN)
"""By the bits of `fpclass`'s immediate."""
_HALF_PI = 0x1921FB54442D18, -52
_FARTHEST_SCALE = 1 << 12


def _to_places(a: Arithmetic, x: Float, immediate: int) -> Term:
    """`x`, rounded to as many binary places as the high half of the immediate says."""
    shifted = scaled(x.number, immediate >> 4)
    return ite(is_inf(shifted), x.number, scaled(floats.round_(a.mode, shifted), -(immediate >> 4)))


@lane_operation(rounds=True)
def _round_scaled(a: Arithmetic, x: Float, immediate: Int) -> Float:
    word = a.op.immediate(immediate)
    if not word & NO_EXCEPTIONS:
        a.signal(INEXACT, lambda: has_fraction(scaled(x.number, word >> 4)))
    return a.result(_to_places(a, x, word), x)


@lane_operation(rounds=True)
def _reduce(a: Arithmetic, x: Float, immediate: Int) -> Float:
    """What rounding to some places takes away."""
    word = a.op.immediate(immediate)
    finite = x.with_number(ite(is_inf(x.number), constant(x.format, 0), x.number))
    a.when = boolean(not word & NO_EXCEPTIONS)
    rest = a.compute(floats.subtract, finite, Float.of(_to_places(a, finite, word)), order=[x], underflows=False)
    a.when = TRUE
    a.quiet_compare(x)
    return choose(is_inf(x.number), Float.of(constant(x.format, 0)), rest)


def _round(site: Site, x: Lane) -> Lane:
    name = "nearbyint" if site.immediate & NO_EXCEPTIONS else "rint"
    return apply(site.op, name, site.type, x, mode=mode_of(site.immediate))


def _in_its_own_mode(operation: Definition, site: Site, x: Lane) -> Lane:
    if operation is _round_scaled and site.immediate < 16:
        return _round(site, x)
    return apply(site.op, operation, site.type, x, site.immediate_lane, mode=mode_of(site.immediate))


@lane_operation(rounds=True)
def _scale(a: Arithmetic, x: Float, y: Float, _: Int) -> Float:
    """`x * 2**floor(y)`. An infinite `y` is a factor of infinity or zero, which even overrides a quiet NaN."""
    f, farthest = x.format, floats.number(x.format, _FARTHEST_SCALE)
    held = ite(floats.less(farthest, floats.abs_(y.number)), floats.with_sign(y.sign, farthest), y.number)
    amount = floats.to_int(floats.round_(floats.mode(DOWNWARD), held), 16)
    factor = first_of(
        (has_class(y.number, NINF), constant(f, 0)),
        (has_class(y.number, PINF | NAN), y.number),
        otherwise=constant(f, f.one),
    )
    product = floats.multiply(TO_NEAREST, x.number, factor)
    result = a.rounded(lambda mode, to: floats.scale(mode, floats.convert(mode, product, to), amount), f, x, y)
    return choose(x.has_class(QNAN) & is_inf(y.number), Float.of(factor), result)


@lane_operation()
def _exponent(a: Arithmetic, x: Float, _: Int) -> Float:
    number = first_of(
        (is_zero(x.number), floats.neg(floats.infinity(x.format))),
        (has_class(x.number, NAN | INF), floats.abs_(x.number)),
        otherwise=floats.from_int(TO_NEAREST, floats.exponent(x.number), x.format),
    )
    return a.result(number, x)


@lane_operation(zero_sign_matters=(0,))
def _significand(a: Arithmetic, x: Float, immediate: Int) -> Float:
    """In [1, 2), [1/2, 2), [1/2, 1) or [3/4, 3/2). The next bits clear its sign, and refuse a negative number."""
    f, word, exponent = x.format, a.op.immediate(immediate), floats.exponent(x.number)
    normalised = floats.scale(TO_NEAREST, floats.abs_(x.number), negate(exponent))
    is_halved = (FALSE, extract(exponent, 0, 1), TRUE, floats.at_most(floats.number(f, 3, -1), normalised))[word & 3]
    magnitude = first_of(
        (has_class(x.number, ZERO | INF), constant(f, f.one)),
        (is_halved, scaled(normalised, -1)),
        otherwise=normalised,
    )
    number = magnitude if word & 4 else floats.with_sign(is_negative(x.number), magnitude)
    return a.result(ite(has_class(x.number, NINF | NNORM | NSUB if word & 8 else 0), floats.nan(f), number), x)


def _quieted(x: Float) -> Float:
    """The NaN with the sign and the fraction of any float."""
    f = x.format
    return Float.from_bits(f, x.bits | constant(f.width, f.nan))


@lane_operation(zero_sign_matters=(0, 1))
def _range(a: Arithmetic, x: Float, y: Float, immediate: Int) -> Float:
    """The lesser or the greater, by value or by magnitude, with the first one's sign, its own, or a fixed one."""
    word = a.op.immediate(immediate)
    a.quiet_compare(x, y)
    first, second = (floats.abs_(each.number) if word & 2 else each.number for each in (x, y))
    is_less = floats.less(first, second) | (floats.equal(first, second) & x.sign)
    chosen = choose(y.is_nan | (~x.is_nan & (~is_less if word & 1 else is_less)), x, y)
    sign = (x.sign, chosen.sign, FALSE, TRUE)[word >> 2 & 3]
    signed = chosen.with_sign(floats.with_sign(sign, chosen.number), sign)
    return choose(x.is_signalling, _quieted(x), choose(y.is_signalling, _quieted(y), signed))


def _replacements(old: Float, x: Float) -> list[Float]:
    f = x.format
    infinity, zero, one, largest = (constant(f, each) for each in (f.infinity, 0, f.one, f.largest))
    numbers = (
        floats.neg(infinity), infinity, floats.with_sign(x.sign, infinity), floats.neg(zero), zero, floats.neg(one),
        one, floats.number(f, 1, -1), floats.number(f, 90), floats.number(f, *_HALF_PI), largest, floats.neg(largest),
    )  # fmt: skip
    return [old, x, _quieted(x), Float.from_bits(f, constant(f.width, f.sign_bit | f.nan)), *map(Float.of, numbers)]


@lane_operation(bitwise=True, zero_sign_matters=(1,))
def _fix_up(a: Arithmetic, old: Float, given: Float, table: Int) -> Float:
    """The table has four bits for each kind of number, which say what replaces it."""
    x = a.read(given)
    kinds = [
        x.has_class(QNAN), x.is_signalling, is_zero(x.number), floats.equal(x.number, constant(x.format, x.format.one)),
        x.has_class(NINF), x.has_class(PINF), is_negative(x.number),
    ]  # fmt: skip
    *answers, otherwise = (extract(table.bits, 4 * n, 4) for n in range(8))
    return entry(_replacements(old, x), first_of(*zip(kinds, answers, strict=True), otherwise=otherwise))


@lane_operation()
def _report(a: Arithmetic, x: Float, immediate: Int) -> Int:
    """The exceptions that `fixupimm`'s immediate asks for."""
    word, is_one = a.op.immediate(immediate), floats.equal(x.number, constant(x.format, x.format.one))
    kinds = (*[is_zero(x.number)] * 2, is_one, is_one, *map(x.has_class, (SNAN, NINF, NNORM | NSUB, PINF)))
    for exception, places in ((DIVIDE_BY_ZERO, (0, 2)), (INVALID, (1, 3, 4, 5, 6, 7))):
        a.signal(exception, partial(any_, [kinds[n] for n in places if word >> n & 1]))
    return immediate


def _fix_up_lane(site: Site, old: Lane, x: Lane, table: Lane) -> Lane:
    site.apply(_report, x, site.immediate_lane)
    return site.apply(_fix_up, old, x, table)


def _fix_up_call(roles: str, op: Operation, *operands: Lanes) -> Lanes:
    """Its first operand also fills the lanes that the mask leaves out, and its second the upper ones."""
    given = dict(zip(roles, operands, strict=True))
    if ".mask." in op.name:
        given["o"] = given["a"]
    return with_upper(op, masked_lanes(op, _fix_up_lane, given, op.name.endswith((".ss", ".sd"))), given["b"])


def _with_immediate(operation: Definition, site: Site, *lanes: Lane) -> Lane:
    return site.apply(operation, *lanes, site.immediate_lane)


def _classify(site: Site, lane: Lane) -> Lane:
    x = Arithmetic(site.op).read(the_float(flagged(site.op, lane)))
    holds = any_(x.has_class(each) for n, each in enumerate(_CLASSES) if site.immediate >> n & 1)
    return Int(resize(holds, width_of(site)), x.poison)


def _add_all() -> None:
    for form in packed_forms("sse41"):
        DEFINITIONS.add_form(form, "round", _round, "ai")
    for form in SSE[::2]:
        DEFINITIONS.add_by_lane(f"sse41.round.{form.name[-2:]}", _round, "uai", form.vector, scalar=True)
    for form in avx512_forms():
        vector, is_scalar, control = form.vector, form.is_scalar, form.control
        for name, compute, packed, scalar in (
            ("rndscale", partial(_in_its_own_mode, _round_scaled), "aiok", "uaoki"),
            ("reduce", partial(_in_its_own_mode, _reduce), "aiok", "uaoki"),
            ("scalef", partial(_with_immediate, _scale), "abok", "abok"),
            ("getexp", partial(_with_immediate, _exponent), "aok", "uaok"),
            ("getmant", partial(_with_immediate, _significand), "aiok", "uaiok"),
        ):
            DEFINITIONS.add_form(form, f"mask.{name}", compute, (scalar if is_scalar else packed) + control)
        name, roles, result = ("mask.fpclass", "aik", "i8") if is_scalar else ("fpclass", "ai", vector.booleans)
        DEFINITIONS.add_by_lane(form.name.format(name), _classify, roles, result, is_scalar, a=vector)
    for form in avx512_forms("sd"):
        vector, control = form.vector, form.control
        roles = "aboki" if form.is_scalar else "abiok"
        DEFINITIONS.add_form(form, "mask.range", partial(_with_immediate, _range), roles + control)
        types = [*map(str, (vector, vector, vector, vector.integers)), "#i32", f"i{max(8, vector.lanes)}"]
        types += ["#i32"] * len(control)
        for name in ("mask.fixupimm", "maskz.fixupimm"):
            DEFINITIONS.add(form.name.format(name), partial(_fix_up_call, "abcik" + control), *types)


_add_all()
