"""AMDGPU's arithmetic. It follows the function's rounding and denormal modes, unless an instruction always flushes."""

import re
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from llfp.ieee.formats import ALL, DOUBLE, FLOAT, HALF, INF, NAN, SUB
from llfp.ieee.rounding import DOWNWARD, TOWARD_ZERO
from llfp.ir.address_spaces import PRIVATE, SHARED
from llfp.ir.catalogue.headers import convention
from llfp.ir.model import Function
from llfp.ir.types import IntType
from llfp.semantics.float.floating import Arithmetic
from llfp.semantics.operation import F, Operation
from llfp.semantics.state.values import Float, Int, Lanes
from llfp.semantics.targets import estimates
from llfp.semantics.targets.estimates import Estimate, estimated, unspecified
from llfp.semantics.targets.generic import unknown_function
from llfp.semantics.targets.launch import add_segment_tests
from llfp.semantics.targets.numbers import TO_NEAREST, extremum, flushed
from llfp.semantics.targets.signatures import Intrinsics
from llfp.terms import bits, floats
from llfp.terms.bits import any_, extract, first_of, has_class, ite, plus, resize, slt, ult
from llfp.terms.floats import abs_, at_most, is_inf, is_nan, is_negative, is_zero, less, neg, number
from llfp.terms.term import FALSE, TRUE, Term, constant

DEFINITIONS = Intrinsics("amdgcn")
add_segment_tests(DEFINITIONS, {"is.shared": SHARED, "is.private": PRIVATE})
_SUFFIXES = {"half": "f16", "float": "f32", "double": "f64"}
_SHADERS = re.compile(r"amdgpu_(vs|ls|hs|es|gs|ps|cs|cs_chain|cs_chain_preserve)|cc(8[789]|9[0356]|10[45])")
_WITHOUT_IEEE_MODE = re.compile(r"gfx(117\d|1[2-9].*)")


def _instruction(names: str, signature: str, formats: str = "half float double") -> Callable[[F], F]:
    """Define the instructions of one signature. Where that has an `F`, they are overloaded for each of the formats."""

    def register(compute: F) -> F:
        @wraps(compute)
        def in_current_mode(a: Arithmetic, *operands: Any) -> Any:
            a.mode = a.machine.environment.rounding
            return compute(a, *operands)

        for name in names.split():
            for each in formats.split() if "F" in signature else [""]:
                types = signature.replace("F", each).split()
                suffix = f".{types[0]}" * (types[0] in ("i16", "i32")) + (each and f".{_SUFFIXES[each]}")
                key = DEFINITIONS.declare(name + suffix, *types)
                DEFINITIONS.floating(key, zero_sign_matters=(0, 1, 2))(in_current_mode)
        return compute

    return register


def _ieee_mode(function: Function) -> bool:
    """Whether minima and maxima heed signalling NaNs. Graphics shaders start without that."""
    if '"amdgpu-ieee"' in function.attributes:
        return function.attributes['"amdgpu-ieee"'] == "true"
    return not any(_SHADERS.fullmatch(each) for each in (convention(function.qualifiers), *function.qualifiers.split()))


def _signals(a: Arithmetic, x: Float) -> Term:
    """Whether a minimum gives a NaN for this operand."""
    function, machine = a.op.function, a.machine
    if _ieee_mode(function) != _ieee_mode(machine.function):
        machine.cannot_decide("a callee expects another IEEE mode than its caller has")
    if _WITHOUT_IEEE_MODE.fullmatch(function.attributes.get('"target-cpu"', "")):
        # The reference of these processors passes over every NaN, and LLVM takes them to be in IEEE mode.
        machine.doubt(machine.path & x.is_signalling, "only where the median of a signalling NaN is in doubt")
        return a.left_to_library("the median signals", FALSE) & a.treats_as_signalling(x.number, x)
    return a.treats_as_signalling(x.number, x) if _ieee_mode(function) else FALSE


@_instruction("fmed3", "F F F F")
def median(a: Arithmetic, *operands: Float) -> Float:
    """With a NaN among the operands it is `min(min(x, y), z)`, in which a signalling NaN makes a quiet one."""
    x, y, z = (each.number for each in operands)
    first, second, third = (_signals(a, each) for each in operands)
    nan, has_nan = floats.nan(x.sort), is_nan(x) | is_nan(y) | is_nan(z)
    least = ite(third, nan, extremum(ite(first | second, nan, extremum(x, y, False)), z, False))
    # The reference drops the first operand that compares equal to the greatest, so of two zeros it may keep either.
    middle = first_of(
        (at_most(y, x) & at_most(z, x), extremum(y, z, True)),
        (at_most(z, y), extremum(x, z, True)),
        otherwise=extremum(x, y, True),
    )
    signs = (any_(is_zero(each) & (is_negative(each) ^ sign) for each in (x, y, z)) for sign in (FALSE, TRUE))
    are_greatest = bits.all_(at_most(each, constant(x.sort, 0)) for each in (x, y, z))
    a.machine.doubt(a.machine.path & bits.all_(signs) & are_greatest, "only where the median is either of two zeros")
    return a.result(ite(has_nan, least, middle), *operands, exact=True)


@_instruction("fmul.legacy", "float float float")
def legacy_product(a: Arithmetic, x: Float, y: Float) -> Float:
    """Zero times anything is +0."""
    product = floats.multiply(a.mode, x.number, y.number)
    return a.result(ite(is_zero(x.number) | is_zero(y.number), constant(FLOAT, 0), product), x, y)


@_instruction("fma.legacy", "float float float float")
def legacy_fma(a: Arithmetic, x: Float, y: Float, z: Float) -> Float:
    of_zero = floats.add(a.mode, constant(FLOAT, 0), z.number)
    fused = floats.fma(a.mode, x.number, y.number, z.number)
    return a.result(ite(is_zero(x.number) | is_zero(y.number), of_zero, fused), x, y, z)


@_instruction("fmad.ftz", "F F F F", "half float")
def unfused(a: Arithmetic, x: Float, y: Float, z: Float) -> Float:
    product = flushed(floats.multiply(a.mode, flushed(x.number), flushed(y.number)))
    return a.result(flushed(floats.add(a.mode, product, flushed(z.number))), x, y, z)


@_instruction("fract", "F F")
def fraction(a: Arithmetic, x: Float) -> Float:
    """`x - floor(x)`, kept below 1."""
    f, difference = x.format, floats.subtract(a.mode, x.number, floats.round_(floats.mode(DOWNWARD), x.number))
    return a.result(ite(floats.equal(difference, number(f, 1)), constant(f, f.one - 1), difference), x)


def _exponent(x: Term) -> Term:
    """That of `frexp`, and 0 where there is none."""
    return ite(is_zero(x) | has_class(x, NAN | INF), constant(32, 0), plus(floats.exponent(x), 1))


@_instruction("frexp.mant", "F F")
def mantissa(a: Arithmetic, x: Float) -> Float:
    return a.result(floats.scale(TO_NEAREST, x.number, bits.negate(_exponent(x.number))), x)


@_instruction("frexp.exp", "i16 F")
@_instruction("frexp.exp", "i32 F")
def exponent(a: Arithmetic, x: Float) -> Int:
    return Int(resize(_exponent(x.number), a.op.width))


@DEFINITIONS.lanewise(*(DEFINITIONS.declare(f"class.{s}", "i1", each, "i32") for each, s in _SUFFIXES.items()))
def test_class(_: Operation, x: Float, mask: Int) -> Int:
    if mask.bits.value is not None:
        return Int(x.has_class(mask.bits.value & ALL))
    return Int(any_(extract(mask.bits, place, 1) & x.has_class(1 << place) for place in range(10)))


@_instruction("cubeid cubema cubesc cubetc", "float float float float")
def cube_map(a: Arithmetic, *operands: Float) -> Float:
    """The face of a cube that a direction points to, twice the major coordinate, and the two others on that face."""
    x, y, z = (each.number for each in operands)
    zero = constant(FLOAT, 0)
    below_x, below_y, below_z = (less(each, zero) for each in (x, y, z))
    if a.op.name.endswith("id"):
        faces = enumerate((below_x, below_y, below_z))
        by_axis = [ite(below, number(FLOAT, 2 * axis + 1), number(FLOAT, 2 * axis)) for axis, below in faces]
    elif a.op.name.endswith("ma"):
        by_axis = [floats.add(a.mode, each, each) for each in (x, y, z)]
    elif a.op.name.endswith("sc"):
        by_axis = [floats.negate_if(~below_x, z), x, floats.negate_if(below_z, x)]
    else:
        by_axis = [neg(y), floats.negate_if(below_y, z), neg(y)]
    z_is_major = at_most(abs_(x), abs_(z)) & at_most(abs_(y), abs_(z))
    chosen = first_of((z_is_major, by_axis[2]), (at_most(abs_(x), abs_(y)), by_axis[1]), otherwise=by_axis[0])
    return a.result(chosen, *operands)


@_instruction("div.fixup", "F F F F")
def fix_quotient(a: Arithmetic, quotient: Float, denominator: Float, numerator: Float) -> Float:
    """The special cases of a division, and otherwise the quotient with the right sign."""
    q, d, n, f = quotient.number, denominator.number, numerator.number, quotient.format
    exact = [
        (is_nan(n) | is_nan(d) | (is_zero(n) & is_zero(d)) | (is_inf(n) & is_inf(d)), floats.nan(f)),
        (is_zero(d) | is_inf(n), floats.infinity(f)),
        (is_inf(d) | is_zero(n), constant(f, 0)),
    ]
    # The references differ on a quotient that overflows or underflows.
    apart = bits.sub(floats.exponent(n), floats.exponent(d))
    is_extreme = slt(apart, constant(32, f.min_exponent)) | slt(constant(32, f.max_exponent), apart)
    is_open = ~any_(condition for condition, _ in exact) & (is_extreme | has_class(q, NAN | INF))
    signed = floats.with_sign(is_negative(n) ^ is_negative(d), first_of(*exact, otherwise=q))
    return a.result(unspecified(a, is_open, signed, q, d, n), numerator, denominator, quotient)


@DEFINITIONS.floating(
    *(DEFINITIONS.declare(f"div.fmas.{_SUFFIXES[each]}", each, each, each, each, "i1") for each in ("float", "double")),
    bitwise=True,  # its operands are never flushed
)
def scaled_fma(a: Arithmetic, x: Float, y: Float, z: Float, scales: Int) -> Float:
    """The reference's factor does not undo those of `div.scale`, so a scaled result is left open."""
    a.mode, numbers = a.machine.environment.rounding, (x.number, y.number, z.number)
    return a.result(unspecified(a, scales.bits, floats.fma(a.mode, *numbers), *numbers), x, y, z)


_DIGITS_OF_TWO_BY_PI = 1201


@cache
def _two_by_pi() -> int:
    """The bits of its fraction that the processor holds."""
    import gmpy2  # it is slow to import

    with gmpy2.context(precision=_DIGITS_OF_TWO_BY_PI + 64):
        return int(gmpy2.floor(gmpy2.mul_2exp(2 / gmpy2.const_pi(), _DIGITS_OF_TWO_BY_PI)))


@_instruction("trig.preop", "F F i32", "double")
def segment_of_two_by_pi(a: Arithmetic, x: Float, segment: Int) -> Float:
    """53 bits of 2/π, for reducing an argument. Those that only add whole turns to a large one are skipped."""
    size, bias = DOUBLE.precision, DOUBLE.max_exponent
    biased = resize(extract(floats.to_bits(x.number), DOUBLE.fraction_bits, DOUBLE.exponent_bits), 16)
    skipped = ite(ult(biased, constant(16, bias + 54)), constant(16, 0), plus(biased, -bias - 54))
    end = plus(bits.add(skipped, bits.mul(resize(extract(segment.bits, 0, 5), 16), constant(16, size))), size)
    table = constant(_DIGITS_OF_TWO_BY_PI + size, _two_by_pi())
    digits = extract(bits.shift("shl", table, resize(end, table.sort)), _DIGITS_OF_TWO_BY_PI, size)
    scale = bits.sub(ite(ult(biased, constant(16, 1968)), constant(16, 0), constant(16, 128)), end)
    is_rounded = slt(scale, constant(16, DOUBLE.least_exponent))
    a.machine.doubt(a.machine.path & is_rounded, "only where the reference does not say how `trig.preop` rounds")
    return a.result(floats.scale(a.mode, floats.from_int(TO_NEAREST, resize(digits, size + 1), DOUBLE), scale))


@DEFINITIONS.floating("amdgcn.cvt.pkrtz")
def _toward_half(a: Arithmetic, x: Float) -> Float:
    return a.result(floats.convert(floats.mode(TOWARD_ZERO), x.number, HALF), x)


_narrowed = DEFINITIONS["amdgcn.cvt.pkrtz"]


@DEFINITIONS.whole(DEFINITIONS.declare("cvt.pkrtz", "<2 x half>", "float", "float"))
def pack_halves(op: Operation, x: Lanes, y: Lanes) -> Lanes:
    return _narrowed(op, x + y)


@DEFINITIONS.whole(*(DEFINITIONS.declare(f"cvt.pknorm.{s}16", "<2 x i16>", "float", "float") for s in "iu"))
def pack_normalised(op: Operation, x: Lanes, y: Lanes) -> Lanes:
    """The reference does not say how these round, so each half is some function of its operand."""
    return [unknown_function(op, op.instruction.callee_name or "", IntType(16), each) for each in x + y]


@DEFINITIONS.floating(DEFINITIONS.declare("cvt.off.f32.i4", "float", "i32"))
def sixteenths(_: Arithmetic, n: Int) -> Float:
    whole = floats.from_int(TO_NEAREST, extract(n.bits, 0, 4), FLOAT)
    return Float.of(floats.scale(TO_NEAREST, whole, constant(32, -4)))


def _logarithm(x: Term) -> Estimate:
    shape = estimates.binary_logarithm(x)
    return shape._replace(exact=[*shape.exact, (floats.equal(x, number(x.sort, 1)), constant(x.sort, 0))])


_ESTIMATES = {
    "amdgcn.rcp": estimates.reciprocal,
    "amdgcn.sqrt": estimates.root,
    "amdgcn.rsq": estimates.reciprocal_root,
    "amdgcn.exp2": estimates.binary_exponential,
    "amdgcn.log": _logarithm,
}


def _estimate(a: Arithmetic, name: str, x: Term) -> Term:
    """The instructions for `float` have no subnormals."""
    if x.sort is FLOAT:
        return flushed(estimated(a, name, flushed(x), _ESTIMATES[name](flushed(x))))
    return estimated(a, name, x, _ESTIMATES[name](x))


@_instruction("sqrt rsq", "F F")
@_instruction("exp2 log", "F F", "half float")
def approximate(a: Arithmetic, x: Float) -> Float:
    return a.result(_estimate(a, a.op.name, x.number), x)


@_instruction("rcp", "F F")
def reciprocal(a: Arithmetic, x: Float) -> Float:
    """With `contract` on both, the reciprocal of a root may be fused into `rsq`."""
    value, root = _estimate(a, a.op.name, x.number), x.origin
    may_fuse = a.world.ideal_libm and a.machine.latitude.is_unspecified and not a.world.program_start
    if may_fuse and root and root.name in ("sqrt", "amdgcn.sqrt") and "contract" in root.flags & a.op.flags:
        [square] = root.operands
        assert isinstance(square, Float)
        radicand = a.read(square).number
        is_lost = has_class(radicand, SUB) if root.name == "sqrt" and x.format is FLOAT else FALSE
        value = ite(~a.choice("fuse root", x.number) & ~is_lost, _estimate(a, "amdgcn.rsq", radicand), value)
    return a.result(value, x)


@_instruction("rsq.clamp", "F F", "float double")
def finite_reciprocal_root(a: Arithmetic, x: Float) -> Float:
    value, largest = _estimate(a, "amdgcn.rsq", x.number), constant(x.format, x.format.largest)
    return a.result(ite(is_inf(value), floats.with_sign(is_negative(value), largest), value), x)


@_instruction("sin cos", "F F")
def sinusoid(a: Arithmetic, x: Float) -> Float:
    """The operand counts whole turns, and older processors take at most 256. Only -0 has the sine -0."""
    is_cosine, size, f = a.op.name.endswith("cos"), abs_(x.number), x.format
    if f is DOUBLE:
        a.machine.cannot_refute(f"no instruction computes `@{a.op.instruction.callee_name}`")

    def nearest() -> Term:
        turns = ite(less(size, number(f, 1, f.precision)), size, constant(f, 0))  # twice a large one may overflow
        return floats.library("cospi" if is_cosine else "sinpi", floats.add(TO_NEAREST, turns, turns))

    value = estimated(a, a.op.name, size, estimates.sinusoid(size, is_cosine, nearest, at_most(size, number(f, 256))))
    value = ite(is_zero(value), constant(f, 0), value if is_cosine else floats.negate_if(is_negative(x.number), value))
    return a.result(value if is_cosine else ite(is_zero(x.number), x.number, value), x)


@_instruction("tanh", "F F", "half float")
def hyperbolic_tangent(a: Arithmetic, x: Float) -> Float:
    n, f = x.number, x.format
    exact = [(is_zero(n), n), (is_inf(n), floats.with_sign(is_negative(n), number(f, 1)))]
    shape = Estimate(exact, number(f, -2), number(f, 2), lambda: floats.library("tanh", n), ~has_class(n, SUB))
    return a.result(estimated(a, a.op.name, n, shape), x)
