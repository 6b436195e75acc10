"""Library functions that promise no accuracy.

Each is an unknown function held to C's special cases, its symmetry and its range. In a world with an ideal libm the
unknown function is the correctly rounded one.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from llfp.ieee import arithmetic
from llfp.ieee.formats import DOUBLE, FINITE, INF, NINF, NORM, PINF, POSITIVE, PZERO, SUB, ZERO, Format, wider
from llfp.ieee.rounding import DOWNWARD, MODES, NEAREST, TOWARD_ZERO, UPWARD, round_ratio
from llfp.ieee.targets import DIVIDE_BY_ZERO, INEXACT, OVERFLOW, UNDERFLOW
from llfp.semantics.float.arithmetic import fdiv, fmul, has_fraction
from llfp.semantics.float.floating import Arithmetic, FloatDefinitions
from llfp.semantics.instructions.accesses import EDOM, ERANGE
from llfp.semantics.state.values import Float, Int
from llfp.terms import floats
from llfp.terms.bits import any_, boolean, equals, extract, first_of, has_class, ite, plus, sub, ult, zero_flip_of
from llfp.terms.floats import abs_, at_most, is_inf, is_nan, is_negative, is_zero, less, neg, negate_if
from llfp.terms.operations import signed
from llfp.terms.term import FALSE, TRUE, Term, constant

DEFINITIONS = FloatDefinitions()
_NEAREST = floats.mode(NEAREST)


class Numbers:
    """The constants that the table below speaks of, in one format."""

    def __init__(self, f: Format) -> None:
        self.zero, self.one, self.two = (floats.number(f, each) for each in range(3))
        self.inf, self.nan = floats.infinity(f), floats.nan(f)
        self.least, self.largest = constant(f, f.least_normal), constant(f, f.largest)
        # Upper bounds: 355/113 is a little more than pi.
        self.pi, self.half_pi = (constant(f, round_ratio(f, UPWARD, False, 355, 113, -n)) for n in range(2))


numbers = cache(Numbers)


class Shape(NamedTuple):
    """What C says of a function at one argument, which is not NaN."""

    exact: Sequence[tuple[Term, Term]]
    """Special cases: a condition and the result."""
    least: Term
    most: Term
    pole: Term = FALSE


def _by_sign(x: Term, negative: tuple[Term, Term], positive: tuple[Term, Term]) -> tuple[Term, Term]:
    return ite(x, negative[0], positive[0]), ite(x, negative[1], positive[1])


def _exponential(x: Term, n: Numbers) -> Shape:
    exact = [(is_zero(x), n.one), (has_class(x, NINF), n.zero), (is_inf(x), n.inf)]
    return Shape(exact, *_by_sign(is_negative(x), (n.zero, n.one), (n.one, n.inf)))


def _logarithm(x: Term, n: Numbers) -> Shape:
    exact = [(is_zero(x), neg(n.inf)), (is_negative(x), n.nan), (floats.equal(x, n.one), n.zero), (is_inf(x), n.inf)]
    bounds = _by_sign(less(x, n.one), (neg(n.largest), neg(n.least)), (n.least, n.largest))
    return Shape(exact, *bounds, pole=is_zero(x))


def _log1p(x: Term, n: Numbers) -> Shape:
    pole = floats.equal(x, neg(n.one))
    exact = [(has_class(x, ZERO | PINF), x), (pole, neg(n.inf)), (less(x, neg(n.one)), n.nan)]
    return Shape(exact, *_by_sign(is_negative(x), (neg(n.largest), neg(n.zero)), (n.zero, n.largest)), pole=pole)


def _expm1(x: Term, n: Numbers) -> Shape:
    exact = [(has_class(x, ZERO | PINF), x), (is_inf(x), neg(n.one))]
    return Shape(exact, *_by_sign(is_negative(x), (neg(n.one), neg(n.zero)), (n.zero, n.inf)))


def _sine(x: Term, n: Numbers) -> Shape:
    return Shape([(is_zero(x), x), (is_inf(x), n.nan)], neg(n.one), n.one)


def _cosine(x: Term, n: Numbers) -> Shape:
    return Shape([(is_zero(x), n.one), (is_inf(x), n.nan)], neg(n.one), n.one)


def _is_pole_of_gamma(x: Term) -> Term:
    return is_zero(x) | (is_negative(x) & has_class(x, FINITE) & ~has_fraction(x))


def _gamma(x: Term, n: Numbers) -> Shape:
    exact = [
        (is_zero(x), negate_if(is_negative(x), n.inf)),
        (_is_pole_of_gamma(x) | has_class(x, NINF), n.nan),
        (is_inf(x), n.inf),
    ]
    return Shape(exact, ite(is_negative(x), neg(n.inf), n.least), n.inf, pole=is_zero(x))


def _log_gamma(x: Term, n: Numbers) -> Shape:
    pole = _is_pole_of_gamma(x)
    exact = [(pole | is_inf(x), n.inf), (floats.equal(x, n.one) | floats.equal(x, n.two), n.zero)]
    return Shape(exact, neg(n.largest), n.inf, pole)


# An odd or even function is described for arguments that are not negative.
ODD: dict[str, Callable[[Term, Numbers], Shape]] = {
    "sin": _sine,
    "sinpi": _sine,
    "tan": lambda x, n: Shape([(is_zero(x), x), (is_inf(x), n.nan)], *_tangent_bounds(x, n)),
    "asin": lambda x, n: Shape([(is_zero(x), x), (less(n.one, x), n.nan)], n.zero, n.half_pi),
    "atan": lambda x, n: Shape([(is_zero(x), x)], n.zero, n.half_pi),
    "sinh": lambda x, n: Shape([(has_class(x, ZERO | INF), x)], n.zero, n.inf),
    "tanh": lambda x, n: Shape([(is_zero(x), x), (is_inf(x), n.one)], n.zero, n.one),
    "erf": lambda x, n: Shape([(is_zero(x), x), (is_inf(x), n.one)], n.zero, n.one),
    "asinh": lambda x, n: Shape([(has_class(x, ZERO | INF), x)], n.zero, n.largest),
    "atanh": lambda x, n: Shape(
        [(is_zero(x), x), (floats.equal(x, n.one), n.inf), (less(n.one, x), n.nan)],
        n.zero,
        n.largest,
        floats.equal(x, n.one),
    ),
    "cbrt": lambda x, n: Shape([(has_class(x, ZERO | INF), x)], n.least, n.largest),
}
EVEN: dict[str, Callable[[Term, Numbers], Shape]] = {
    "cos": _cosine,
    "cospi": _cosine,
    "cosh": lambda x, n: Shape([(is_zero(x), n.one), (is_inf(x), n.inf)], n.one, n.inf),
}
UNARY: dict[str, Callable[[Term, Numbers], Shape]] = {
    **ODD,
    **EVEN,
    **dict.fromkeys(("exp", "exp2", "exp10"), _exponential),
    **dict.fromkeys(("log", "log2", "log10"), _logarithm),
    "log1p": _log1p,
    "expm1": _expm1,
    "tgamma": _gamma,
    "lgamma": _log_gamma,
    "acos": lambda x, n: Shape([(floats.equal(x, n.one), n.zero), (less(n.one, abs_(x)), n.nan)], n.zero, n.pi),
    "acosh": lambda x, n: Shape(
        [(floats.equal(x, n.one), n.zero), (less(x, n.one), n.nan), (is_inf(x), n.inf)], n.zero, n.largest
    ),
    "erfc": lambda x, n: Shape([(has_class(x, NINF), n.two), (is_inf(x), n.zero)], n.zero, n.two),
}
_NEVER_FAIL = frozenset({"asinh", "atan", "cbrt", "erf", "tanh"})
_MAY_UNDERFLOW = frozenset({"exp", "exp2", "exp10", "pow", "erfc", "atan2", "hypot", "tgamma"})


def _tangent_bounds(x: Term, n: Numbers) -> tuple[Term, Term]:
    """Only in half does some argument lie so near a pole that the tangent overflows."""
    most = n.largest if x.sort.max_exponent > 2 * x.sort.precision else n.inf
    return neg(most), most


def _unknown(a: Arithmetic, name: str, mode: Term, *args: Term) -> Term:
    """The function where no special case settles it."""
    f = args[0].sort
    a.machine.trace.uses_libm = True
    bits = a.world.response(f"libm {name} {f}", f.width, mode, *map(floats.to_bits, args), f=f)
    unknown = floats.from_bits(f, bits)
    if not a.world.ideal_libm:
        return unknown
    nearest = _as_folded(a, name, _ideal(name, *args), args)
    if mode.value == NEAREST:
        return nearest
    if (given := _constants(args)) is not None:
        cases = ((equals(mode, each), _evaluated(name, f, given, each)) for each in MODES if each != NEAREST)
        return first_of(*cases, otherwise=nearest)
    if a.world.known:
        a.machine.doubt(~equals(mode, NEAREST), "a library function is used in a directed rounding mode")
    # A replay has constants, and so the true value. Until then it is one that a replay is likely to confirm.
    is_near = ult(plus(sub(floats.to_bits(unknown), floats.to_bits(nearest)), 1), constant(f.width, 3))
    return ite(equals(mode, NEAREST) | ~is_near, nearest, unknown)


def _constants(args: Sequence[Term]) -> list[int] | None:
    given = [each.value for each in args if each.value is not None]
    return given if len(given) == len(args) else None


def _evaluated(name: str, f: Format, given: Sequence[int], mode: int) -> Term:
    from llfp.ieee.libm import evaluate  # MPFR is slow to import

    return constant(f, evaluate(name, f, *given, mode=mode))


def _is_exact(name: str, f: Format, given: Sequence[int]) -> bool:
    return floats.equal(_evaluated(name, f, given, UPWARD), _evaluated(name, f, given, DOWNWARD)) is TRUE


def _as_folded(a: Arithmetic, name: str, value: Term, args: Sequence[Term]) -> Term:
    """LLVM folds with its host's library, in double or wider. Only narrower results come out correctly rounded."""
    f, given = value.sort, _constants(args)
    if not (a.machine.latitude.is_unspecified and given and f.width >= DOUBLE.width and value.classes & NORM):
        return value
    a.machine.trace.folds_libm = True
    if not a.world.folding_error or value.value is None or _is_exact(name, f, given):
        return value
    near = [constant(f, value.value + step * side) for step in range(1, a.world.folding_error + 1) for side in (-1, 1)]
    return first_of(*((a.choice("fold", each), each) for each in near if each.classes & NORM), otherwise=value)


def _ideal(name: str, *args: Term) -> Term:
    """The correctly rounded function, as an exact operation or a simpler function where it is one."""
    x, y, f = args[0], args[-1], args[0].sort
    n = numbers(f)
    if name == "pow":
        simpler: dict[int | None, Callable[[], Term]] = {
            n.one.value: lambda: x,
            n.two.value: lambda: floats.multiply(_NEAREST, x, x),
            neg(n.one).value: lambda: floats.divide(_NEAREST, n.one, x),
            floats.number(f, 1, -1).value: lambda: floats.sqrt(_NEAREST, x),
        }
        if y.value in simpler:
            return simpler[y.value]()
        if x.value is not None and (k := arithmetic.power_of_two(f, x.value)) and abs(k).bit_count() == 1:
            scaled = floats.multiply(_NEAREST, y, floats.number(f, k))
            return ite(is_inf(scaled), ite(is_negative(scaled), n.zero, n.inf), _ideal("exp2", scaled))
        if x.value == floats.number(f, 10).value:
            return _ideal("exp10", y)
    integer = zero_flip_of(x)[1]
    if name == "exp2" and integer.op == "from_int" and f.precision > f.exponent_bits:
        # An integer that the format cannot hold is far past overflow or underflow.
        return floats.scale(_NEAREST, n.one, integer.args[1])
    value = floats.library(name, *args)
    if name == "cos" and f.max_exponent > 2 * f.precision:
        # It is never zero, and saying so lets that be used where the value itself is out of reach.
        return ite(is_zero(value), n.one, value)
    return value


def _within(value: Term, least: Term, most: Term) -> Term:
    """The value if it lies between the bounds, which may be signed zeros, else a bound."""
    wrong_zero = (is_negative(value) & has_class(least, POSITIVE)) | (has_class(value, PZERO) & is_negative(most))
    return ite(at_most(least, value) & at_most(value, most) & ~wrong_zero, value, least)


def _rounding_facts(a: Arithmetic, name: str, size: Term, args: Sequence[Term]) -> tuple[Term, Term, Term]:
    """Whether a result is exact, and what its size does not tell: whether the largest number came of an overflow, and
    the least normal one of an underflow."""
    f, respond, given = size.sort, a.world.response, _constants(args)
    if a.world.ideal_libm and given:
        wide = wider(f)
        widened = [arithmetic.convert(f, wide, NEAREST, each) for each in given]
        true_size = abs_(_evaluated(name, wide, widened, TOWARD_ZERO))
        is_huge = at_most(floats.number(wide, 1, f.max_exponent + 1), true_size)
        facts = boolean(_is_exact(name, f, given)), is_huge
        is_tiny = less(true_size, floats.number(wide, 1, f.min_exponent))
        return *facts, is_tiny if is_tiny is FALSE else a.left_to_library(f"libm {name} {f} tiny", FALSE)
    if a.world.program_start:
        return FALSE, TRUE, FALSE
    key = [floats.to_bits(each) for each in args]
    exact, huge, tiny = (respond(f"libm {name} {f} {each}", 1, *key, role="rare") for each in ("exact", "huge", "tiny"))
    return exact, ~huge, tiny


def _deliver(
    a: Arithmetic, name: str, shape: Shape, general: Term, negative: Term, args: Sequence[Term], *operands: Float
) -> Float:
    """The result, with its exceptions and `errno`. `args` are those of the function that `general` is a value of."""
    numbers_given, n = [each.number for each in operands], numbers(general.sort)
    special = any_(condition for condition, _ in shape.exact)
    size = first_of(*shape.exact, otherwise=_within(general, shape.least, shape.most))
    number = negate_if(negative, size)
    overflow = ~special & is_inf(number)
    a.signal(DIVIDE_BY_ZERO, lambda: shape.pole)
    if a.world.tracks_flags and special is not TRUE:
        exact, is_huge, is_tiny = _rounding_facts(a, name, size, args)
        mode = _mode_for(a, is_negative(number))
        stays_finite = (equals(mode, TOWARD_ZERO) | equals(mode, DOWNWARD)) & floats.equal(abs_(size), n.largest)
        overflow |= ~special & is_inf(shape.most) & stays_finite & is_huge
        tiny = has_class(size, SUB | ZERO) | (floats.equal(abs_(size), n.least) & is_tiny)
        inexact = ~special & (overflow | ~exact)
        a.signal(OVERFLOW, lambda: overflow)
        a.signal(UNDERFLOW, lambda: inexact & tiny)
        a.signal(INEXACT, lambda: inexact)
    if a.op.sets_errno and name not in _NEVER_FAIL:
        a.errno += [(is_nan(number) & ~any_(map(is_nan, numbers_given)), EDOM), (shape.pole, ERANGE)]
        a.report_overflow(number, overflow)
        if name in _MAY_UNDERFLOW:
            a.may_report_underflow(number, *numbers_given)
    return a.result(number, *operands)


def _mode_for(a: Arithmetic, negative: Term) -> Term:
    """The mode in which to round a magnitude."""
    return ite(negative, floats.mirror(a.mode), a.mode)


def _unary(a: Arithmetic, name: str, x: Float) -> Float:
    argument = abs_(x.number) if name in ODD or name in EVEN else zero_flip_of(x.number)[1]
    negative = is_negative(x.number) if name in ODD else FALSE
    n = numbers(x.format)
    shape = UNARY[name](argument if name in ODD or name in EVEN else x.number, n)
    shape = shape._replace(exact=[(x.is_nan, n.nan), *shape.exact])
    return _deliver(a, name, shape, _unknown(a, name, _mode_for(a, negative), argument), negative, [argument], x)


@DEFINITIONS.floating("tgamma", rounds=True, zero_sign_matters=(0,))
@DEFINITIONS.floating(*UNARY.keys() - {"tgamma"}, rounds=True)
def unary(a: Arithmetic, x: Float) -> Float:
    return _unary(a, a.op.name, x)


@DEFINITIONS.floating("sincos", "sincospi", rounds=True)
def sincos(a: Arithmetic, x: Float) -> tuple[Float, Float]:
    suffix = a.op.name.removeprefix("sincos")
    return _unary(a, f"sin{suffix}", x), _unary(a, f"cos{suffix}", x)


def _power(
    a: Arithmetic, x: Float, y: Term, is_integer: Term, is_odd: Term, general: Callable[[Term], Term], *operands: Float
) -> Float:
    n, size = numbers(x.format), abs_(x.number)
    gives_one = is_zero(y) | floats.equal(x.number, n.one)
    if gives_one is not FALSE:
        gives_one &= ~a.treats_as_signalling(size, *operands)
    grows = less(n.one, size) ^ is_negative(y)
    exact = [
        (gives_one, n.one),
        (x.is_nan | is_nan(y), n.nan),
        (has_class(x.number, NORM | SUB) & is_negative(x.number) & ~is_integer & ~is_inf(y), n.nan),
        (floats.equal(size, n.one), n.one),
        (has_class(size, ZERO | INF) | is_inf(y), ite(grows, n.inf, n.zero)),
    ]
    negative = is_negative(x.number) & is_odd
    pole = is_zero(size) & is_negative(y) & has_class(y, NORM | SUB)
    shape = Shape(exact, *_by_sign(grows, (n.one, n.inf), (n.zero, n.one)), pole)
    return _deliver(a, "pow", shape, general(_mode_for(a, negative)), negative, [size, y], *operands)


@DEFINITIONS.floating("pow", rounds=True, zero_sign_matters=(0,))
def power(a: Arithmetic, x: Float, y: Float) -> Float:
    exponent = zero_flip_of(y.number)[1]
    is_integer = has_class(exponent, FINITE) & ~has_fraction(exponent)
    is_odd = is_integer & has_fraction(floats.scale(floats.mode(TOWARD_ZERO), exponent, constant(32, -1)))
    return _power(
        a, x, exponent, is_integer, is_odd, lambda mode: _unknown(a, "pow", mode, abs_(x.number), exponent), x, y
    )


def _by_squaring(mode: Term, x: Term, count: int) -> Term:
    result = numbers(x.sort).one
    for place in range(count.bit_length()):
        if count >> place & 1:
            result = floats.multiply(mode, result, x)
        x = floats.multiply(mode, x, x)
    return result


@DEFINITIONS.floating("powi", rounds=True, zero_sign_matters=(0,))
def integer_power(a: Arithmetic, x: Float, n: Int) -> Float:
    size, f = abs_(x.number), x.format
    exponent = floats.from_int(_NEAREST, n.bits, f)
    count = None if n.bits.value is None else signed(n.bits.value, n.bits.sort)
    if a.world.tracks_flags and count in (1, 2, -1):
        one = Float.of(numbers(f).one)
        return fdiv(a, one, x) if count == -1 else fmul(a, x, x if count == 2 else one)

    def general(mode: Term) -> Term:
        if count in (1, 2):  # every order of multiplying is the same
            return _by_squaring(mode, size, count)
        if count == -1:
            return floats.divide(mode, numbers(f).one, size)
        a.machine.trace.uses_libm = True
        a.machine.cannot_refute(POWI_GAP)
        if not a.world.ideal_libm:
            order = a.choice("powi order", size, n.bits)  # two calls need not agree
            bits = a.world.response(f"libm powi {f}", f.width, mode, floats.to_bits(size), n.bits, order, f=f)
            return floats.from_bits(f, bits)
        rounded_once = _unknown(a, "pow", mode, size, exponent)
        if count is None or not a.machine.latitude.is_unspecified:
            return rounded_once
        product = _by_squaring(mode, size, abs(count))
        product = product if count > 0 else floats.divide(mode, numbers(f).one, product)
        return ite(a.choice("powi", size), product, rounded_once)

    # An exponent that overflows the format is still no infinity.
    finite = floats.from_int(floats.mode(TOWARD_ZERO), n.bits, f) if n.bits.sort > f.max_exponent else exponent
    return _power(a, x, finite, TRUE, extract(n.bits, 0, 1), general, x)


POWI_GAP = "`powi` multiplies in an unspecified order"


@DEFINITIONS.floating("atan2", rounds=True, zero_sign_matters=(0, 1))
def atan2(a: Arithmetic, y: Float, x: Float) -> Float:
    n, size, negative = numbers(y.format), abs_(y.number), is_negative(y.number)
    flat = (is_zero(size) & has_class(x.number, POSITIVE)) | (has_class(size, FINITE) & has_class(x.number, PINF))
    shape = Shape([(x.is_nan | y.is_nan, n.nan), (flat, n.zero)], n.zero, n.pi)
    args = [size, x.number]
    return _deliver(a, "atan2", shape, _unknown(a, "atan2", _mode_for(a, negative), *args), negative, args, y, x)


@DEFINITIONS.floating("hypot", rounds=True)
def hypot(a: Arithmetic, x: Float, y: Float) -> Float:
    n = numbers(x.format)
    p, q = sorted((abs_(x.number), abs_(y.number)), key=lambda each: each.order)
    smaller, larger = ite(less(p, q), p, q), ite(less(p, q), q, p)
    infinite = (is_inf(p) | is_inf(q)) & ~a.treats_as_signalling(larger, x, y)
    shape = Shape([(infinite, n.inf), (x.is_nan | y.is_nan, n.nan), (is_zero(smaller), larger)], larger, n.inf)
    return _deliver(a, "hypot", shape, _unknown(a, "hypot", a.mode, larger, smaller), FALSE, [larger, smaller], x, y)
