"""The arithmetic of one lane, by AArch64's mnemonics. A NaN has the bits that LangRef allows any arithmetic."""

from dataclasses import replace
from functools import partial

from llfp.ieee.formats import DOUBLE, HALF, NAN, ZERO, Format
from llfp.ieee.rounding import DOWNWARD, NEAREST, NEAREST_AWAY, TOWARD_ZERO, UPWARD
from llfp.ieee.targets import INEXACT, INVALID
from llfp.ir.types import I1, FloatType, IntType, Type
from llfp.semantics.float import arithmetic, conversions
from llfp.semantics.float.floating import Arithmetic, FloatDefinitions
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Operation
from llfp.semantics.state.values import Float, Int, Lane, choose
from llfp.semantics.targets.arm_common.integers import INTEGER, on_bits
from llfp.semantics.targets.flags import hides_rewrites
from llfp.semantics.targets.generic import GENERIC, Compute, note_strict_use, part_of, unknown_function
from llfp.semantics.targets.numbers import TO_NEAREST, scaled
from llfp.terms import floats
from llfp.terms.bits import concat, equals, extract, first_of, has_class, ite, negate, resize
from llfp.terms.floats import is_inf, is_negative, is_zero
from llfp.terms.term import Term, constant

ROUNDINGS = {"a": NEAREST_AWAY, "m": DOWNWARD, "n": NEAREST, "p": UPWARD, "z": TOWARD_ZERO}
_OWN = FloatDefinitions()
"""The operations that LLVM has no name for."""


def follow_environment(op: Operation) -> None:
    """In strict code it rounds in the current mode and raises. LLVM may delete it, so no proof counts on a flag."""
    machine = op.machine
    if machine.world.strict:
        op.rounding, op.assumes_rounding = machine.environment.rounding, False
        op.exceptions, op.constrained = "strict" if machine.world.program_start else "maytrap", True
        machine.cannot_refute("LLVM does not say what an Arm intrinsic does in strict code")
        note_strict_use(op, f"Arm's {op.name}")


def step(op: Operation, name: str, *lanes: Lane, to: Type | None = None, predicate: str = "") -> Lane:
    """One floating-point operation under the call's flags. The result has the first operand's type, or `to`."""
    part = part_of(op, name, to or type_of(lanes[0]), predicate)
    follow_environment(part)
    if name in _OWN:
        hides_rewrites(op)
    [result] = (_OWN.get(name) or GENERIC[name])(part, *([each] for each in lanes))
    if name in ("fneg", "fabs") and isinstance(result, Float) and result.origin:
        return replace(result, origin=result.origin._replace(instruction=None))  # it is not the call's rounding
    return result


@_OWN.floating("fmaxnm", "fminnm")
def _number_extremum(a: Arithmetic, x: Float, y: Float) -> Float:
    """IEEE 754-2008's, in which a signalling NaN is never ignored. LLVM takes `maxnum` for it all the same."""
    signals = a.signals(x) | a.signals(y)
    a.machine.doubt(a.machine.path & signals, "only where a signalling NaN may be taken for a quiet one")
    return arithmetic.extremum(a, x, y, "max" in a.op.name, lambda _: signals)


@_OWN.floating("famax", "famin")
def _absolute_extremum(a: Arithmetic, x: Float, y: Float) -> Float:
    x, y = (each.with_number(floats.abs_(each.number)) for each in (x, y))
    return arithmetic.extremum(a, x, y, "max" in a.op.name, lambda _: x.is_nan | y.is_nan)


def is_undefined_product(x: Term, y: Term) -> Term:
    return (is_zero(x) & is_inf(y)) | (is_inf(x) & is_zero(y))


@_OWN.floating("fmulx", rounds=True, zero_sign_matters=(0, 1))
def _extended_product(a: Arithmetic, x: Float, y: Float) -> Float:
    """Zero times infinity is two."""
    special = is_undefined_product(x.number, y.number)
    two = floats.negate_if(is_negative(x.number) ^ is_negative(y.number), floats.number(x.format, 2))
    a.when = ~special
    return choose(special, Float.of(two), a.compute(floats.multiply, x, y))


@_OWN.floating("frecps", "frsqrts", rounds=True)
def _newton_step(a: Arithmetic, x: Float, y: Float) -> Float:
    """`2 - x * y` or `(3 - x * y) / 2`, rounded once. Zero times infinity counts as zero."""
    f, special, x = x.format, is_undefined_product(x.number, y.number), arithmetic.fneg(a, x)
    addend, a.when = floats.number(f, 2), ~special
    if a.op.name == "frsqrts":
        # Halving a factor of at least one is exact. Without one, the sum is near three and may be halved instead.
        large = [~floats.less(floats.abs_(each.number), floats.number(f, 1)) for each in (x, y)]
        x = x.with_number(ite(large[0], scaled(x.number, -1), x.number))
        y = y.with_number(ite(large[1] & ~large[0], scaled(y.number, -1), y.number))
        is_halved, addend = large[0] | large[1], floats.number(f, 3, -1)
        total = a.compute(floats.fma, x, y, Float.of(ite(is_halved, addend, floats.number(f, 3))), order=(x, y))
        total = total.with_number(ite(is_halved, total.number, scaled(total.number, -1)))
    else:
        total = a.compute(floats.fma, x, y, Float.of(addend), order=(x, y))
    return choose(special, Float.of(addend), total)


@_OWN.floating("frecpx", zero_sign_matters=(0,))
def _reciprocal_exponent(a: Arithmetic, x: Float) -> Float:
    f, packed = x.format, floats.to_bits(x.number)
    exponent = extract(packed, f.fraction_bits, f.exponent_bits)
    inverted = ite(equals(exponent, 0), constant(f.exponent_bits, -2), ~exponent)
    number = floats.from_bits(f, concat(is_negative(x.number), concat(inverted, constant(f.fraction_bits, 0))))
    return a.result(ite(x.is_nan, x.number, number), x)


@_OWN.floating("flogb")
def _exponent(a: Arithmetic, x: Float) -> Int:
    width, is_least = a.op.width, has_class(x.number, NAN | ZERO)
    a.signal(INVALID, lambda: is_least)
    least, exponent = constant(width, 1 << width - 1), resize(floats.exponent(x.number), width, True)
    return Int(first_of((is_least, least), (is_inf(x.number), ~least), otherwise=exponent))


@_OWN.floating("frint32x", "frint32z", "frint64x", "frint64z", rounds=True)
def _round_within(a: Arithmetic, x: Float) -> Float:
    """To a whole number that fits an integer type, or else to the least one."""
    whole = floats.round_(a.mode if a.op.name[-1] == "x" else floats.mode(TOWARD_ZERO), x.number)
    limit = floats.number(x.format, 1, int(a.op.name[5:7]) - 1)
    fits = floats.at_most(floats.neg(limit), whole) & floats.less(whole, limit)
    a.signal(INVALID, lambda: ~fits)
    a.signal(INEXACT, lambda: fits & arithmetic.has_fraction(x.number))
    return Float.of(ite(fits, whole, floats.neg(limit)))


@_OWN.floating("fcvtx")
def _round_to_odd(a: Arithmetic, x: Float) -> Float:
    f, a.mode = a.op.format, floats.mode(TOWARD_ZERO)
    cut = a.rounded(lambda mode, to: floats.convert(mode, x.number, to), f, x)
    is_inexact = floats.less(floats.abs_(floats.convert(TO_NEAREST, cut.number, x.format)), floats.abs_(x.number))
    if a.op.may_flush(f):
        a.machine.cannot_decide("rounding to odd is not modelled where subnormals may be flushed")
    odd = floats.from_bits(f, floats.to_bits(cut.number) | constant(f.width, 1))
    return cut.with_number(ite(is_inexact, odd, cut.number))


@_OWN.floating(*(f"fcvt{mode}{sign}" for mode in ROUNDINGS for sign in "su"))
def _to_integer(a: Arithmetic, x: Float, places: Int) -> Int:
    """To fixed point with that many places. It saturates, and a NaN gives zero."""
    width, number, signed = a.op.width, x.number, a.op.name[-1] == "s"
    if places.bits.value:
        number = floats.scale(TO_NEAREST, floats.convert(TO_NEAREST, number, DOUBLE), places.bits)
    whole = number if a.op.name[4] == "z" else floats.round_(floats.mode(ROUNDINGS[a.op.name[4]]), number)
    cut = conversions.Truncation(whole, width, signed)
    a.signal(INVALID, lambda: cut.fails)
    a.signal(INEXACT, lambda: ~cut.fails & arithmetic.has_fraction(number))
    least, most, zero = (constant(width, each) for each in (cut.least, cut.most, 0))
    return Int(first_of((cut.too_small, least), (cut.too_large, most), (x.is_nan, zero), otherwise=cut.value))


@_OWN.floating("from fixed", rounds=True)
def _from_fixed_point(a: Arithmetic, n: Int, places: Int) -> Float:
    """Only in `half` can the result be subnormal, and there the integer is exact in `double`."""

    def build(mode: Term, to: Format) -> Term:
        number = floats.from_int(mode, n.bits, DOUBLE if a.op.format is HALF else to)
        return floats.convert(mode, floats.scale(mode, number, negate(places.bits)), to)

    return a.rounded(build, a.op.format)


def to_integer(op: Operation, name: str, x: Lane, width: int, places: int = 0) -> Lane:
    """`name` is `fcvt` with a letter for the rounding and one for the sign."""
    return step(op, name, x, Int(constant(32, places)), to=IntType(width))


def from_integer(op: Operation, signed: bool, n: Lane, to: Type, places: int = 0) -> Lane:
    if not places:
        return step(op, "sitofp" if signed else "uitofp", n, to=to)
    widened = on_bits(op, lambda a: resize(a, a.sort + 1, signed), n)
    return step(op, "from fixed", widened, Int(constant(32, places)), to=to)


def to_format(op: Operation, x: Lane, to: Type) -> Lane:
    assert isinstance(x, Float) and isinstance(to, FloatType)
    return step(op, "fpext" if to.format.width > x.format.width else "fptrunc", x, to=to)


def compare(op: Operation, test: str, x: Lane, y: Lane) -> Lane:
    """`test` is the end of a mnemonic: `eq`, `ne`, `uo`, `ge`, `gt`, `le` or `lt`."""
    predicate = {"ne": "une", "uo": "uno"}.get(test, "o" + test)
    return step(op, "fcmps" if test[0] in "gl" else "fcmp", x, y, to=I1, predicate=predicate)


def estimate(name: str, op: Operation, x: Lane) -> Lane:
    return unknown_function(op, f"{name} {type_of(x)}", type_of(x), x)


def _long_fused(name: str, op: Operation, z: Lane, x: Lane, y: Lane) -> Lane:
    return LANE[name](op, z, *(to_format(op, each, type_of(z)) for each in (x, y)))


def _fused(negates: tuple[bool, bool], addend: int, op: Operation, *lanes: Lane) -> Lane:
    """`negates` is of the product and of the addend, which is the operand at that place."""
    (x, y), z = lanes[:addend] + lanes[addend + 1 :], lanes[addend]
    x, z = (step(op, "fneg", each) if is_negated else each for each, is_negated in zip((x, z), negates, strict=True))
    return step(op, "fma", x, y, z)


_SAME = {
    **{each: each for each in ("fadd", "fsub", "fmul", "fdiv", "fabs", "fneg", *_OWN)},
    "fmax": "maximum", "fmin": "minimum", "fsqrt": "sqrt", "fscale": "ldexp", "frinta": "round", "frinti": "nearbyint",
    "frintm": "floor", "frintn": "roundeven", "frintp": "ceil", "frintx": "rint", "frintz": "float trunc",
}  # fmt: skip
_FUSED = {
    ("fmla", "fmad"): (False, False),
    ("fmls", "fmsb"): (True, False),
    ("fnmla", "fnmad"): (True, True),
    ("fnmls", "fnmsb"): (False, True),
}
"""The forms with the addend first and last, and whether they negate the product and the addend."""
LANE: dict[str, Compute] = {
    **{name: partial(lambda each, op, *lanes: on_bits(op, each, *lanes), each) for name, each in INTEGER.items()},
    **{name: partial(lambda each, op, *lanes: step(op, each, *lanes), each) for name, each in _SAME.items()},
    **{name: partial(_fused, signs, 2 * names.index(name)) for names, signs in _FUSED.items() for name in names},
    **{name: partial(estimate, name) for name in ("frecpe", "frsqrte", "urecpe", "ursqrte")},
    **{f"{name}l": partial(_long_fused, name) for name in ("fmla", "fmls")},
    "fabd": lambda op, x, y: step(op, "fabs", step(op, "fsub", x, y)),
    "fclamp": lambda op, x, least, most: step(op, "fminnm", step(op, "fmaxnm", least, x), most),
    "flogb": lambda op, x: step(op, "flogb", x, to=IntType(x.format.width)),
    "facge": lambda op, x, y: compare(op, "ge", step(op, "fabs", x), step(op, "fabs", y)),
    "facgt": lambda op, x, y: compare(op, "gt", step(op, "fabs", x), step(op, "fabs", y)),
}
