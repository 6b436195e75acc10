"""Floats as bit-vectors, for the solvers and the native sweeps.

What is cheap becomes a circuit here, in every format. Only `ARITHMETIC` is left to an engine, as nodes whose operands
are bit-vectors and whose data is the format. Any NaN's bits may stand for NaN.
"""

from collections.abc import Callable, Sequence

from llfp.ieee.formats import NAN, NEGATIVE, NINF, NNORM, NSUB, NZERO, POSITIVE, Format, mirrored
from llfp.ieee.rounding import DOWNWARD, NEAREST, NEAREST_AWAY, TOWARD_ZERO, UPWARD, round_scaled
from llfp.terms import bits, floats
from llfp.terms.bits import add, concat, eq, equals, extract, first_of, ite, plus, resize, shift, slt, sub, top_bit, ult
from llfp.terms.operations import EXPONENT_WIDTH, signed
from llfp.terms.rewriting import rebuild
from llfp.terms.term import FALSE, TRUE, Term, constant, intern, walk

ARITHMETIC = frozenset({"fadd", "fmul", "fdiv", "fma", "fsqrt", "frem"})


def _magnitude(x: Term) -> Term:
    return extract(x, 0, x.sort - 1)


def _exponent_field(f: Format, x: Term) -> Term:
    return extract(x, f.fraction_bits, f.exponent_bits)


def _fraction(f: Format, x: Term) -> Term:
    return extract(x, 0, f.fraction_bits)


def _is_special(f: Format, x: Term) -> Term:
    return equals(_exponent_field(f, x), -1)


def _is_nan(f: Format, x: Term) -> Term:
    return _is_special(f, x) & ~equals(_fraction(f, x), 0)


def _is_zero(f: Format, x: Term) -> Term:
    return equals(_exponent_field(f, x), 0) & equals(_fraction(f, x), 0)


def _has_class(f: Format, x: Term, mask: int) -> Term:
    special, tiny, whole = _is_special(f, x), equals(_exponent_field(f, x), 0), equals(_fraction(f, x), 0)

    def on_one_side(side: int) -> Term:
        has = [TRUE if each else FALSE for each in (mask & NAN, side & NINF, side & NNORM, side & NSUB, side & NZERO)]
        return first_of((special, ite(whole, has[1], has[0])), (tiny, ite(whole, has[4], has[3])), otherwise=has[2])

    return ite(top_bit(x), on_one_side(mask & NEGATIVE), on_one_side(mirrored(mask & POSITIVE)))


def _less(f: Format, x: Term, y: Term) -> Term:
    a, b = _magnitude(x), _magnitude(y)
    below = ite(top_bit(x), ~top_bit(y) | ult(b, a), ~top_bit(y) & ult(a, b))
    return below & ~bits.any_((_is_nan(f, x), _is_nan(f, y), _is_zero(f, x) & _is_zero(f, y)))


def _rounds_up(mode: Term, negative: Term, odd: Term, half: Term, sticky: Term) -> Term:
    """Whether a magnitude grows, given its last kept bit, its first lost bit and whether any other is set."""
    return first_of(
        (equals(mode, NEAREST), half & (sticky | odd)),
        (equals(mode, NEAREST_AWAY), half),
        (equals(mode, TOWARD_ZERO), FALSE),
        otherwise=(half | sticky) & eq(equals(mode, DOWNWARD), negative),
    )


def _by(amount: Term, width: int) -> Term:
    """An unsigned amount as the operand of a shift of `width` bits."""
    if amount.sort <= width:
        return resize(amount, width)
    return ite(ult(amount, constant(amount.sort, width)), resize(amount, width), constant(width, width))


def _normalise(significand: Term, exponent: Term) -> tuple[Term, Term]:
    """Shift the leading one to the top, in stages. `exponent` is that of the top bit, before and after."""
    width, moved = significand.sort, constant(1, 0)
    for stage in reversed(range((width - 1).bit_length())):
        places = 1 << stage
        empty = equals(extract(significand, width - places, places), 0)
        significand = ite(empty, shift("shl", significand, constant(width, places)), significand)
        moved = concat(moved, empty)
    return significand, sub(exponent, resize(moved, exponent.sort))


def _significand(f: Format, x: Term, width: int) -> tuple[Term, Term]:
    """A finite value's significand, and the exponent of its top bit in `width` bits."""
    field = _exponent_field(f, x)
    tiny = equals(field, 0)
    exponent = ite(tiny, constant(width, f.min_exponent), plus(resize(field, width), -f.max_exponent))
    return concat(~tiny, _fraction(f, x)), exponent


def _pack(f: Format, mode: Term, negative: Term, significand: Term, exponent: Term, may_be_tiny: bool = True) -> Term:
    """The magnitude bits of a nonzero number whose significand has its top bit set, unless it is below the normals."""
    width = max(significand.sort, f.precision + 2)
    if width > significand.sort:
        significand = concat(significand, constant(width - significand.sort, 0))
    least = constant(exponent.sort, f.min_exponent)
    tiny = slt(exponent, least) if may_be_tiny else FALSE
    places = ite(tiny, _by(sub(least, exponent), width), constant(width, 0))
    shifted_out = ~equals(significand & ~shift("shl", constant(width, -1), places), 0)
    significand = shift("lshr", significand, places)
    lost = width - f.precision
    biased = resize(plus(exponent, f.max_exponent), f.exponent_bits)
    field = ite(top_bit(significand), biased, constant(f.exponent_bits, 0))
    truncated = concat(field, extract(significand, lost, f.fraction_bits))
    sticky = shifted_out | ~equals(extract(significand, 0, lost - 1), 0)
    up = _rounds_up(mode, negative, extract(significand, lost, 1), extract(significand, lost - 1, 1), sticky)
    to_infinity = _rounds_up(mode, negative, TRUE, TRUE, TRUE)
    overflowed = ite(to_infinity, constant(f.width - 1, f.infinity), constant(f.width - 1, f.largest))
    too_large = slt(constant(exponent.sort, f.max_exponent), exponent)
    return ite(too_large, overflowed, add(truncated, resize(up, f.width - 1)))


def _exponent_width(*formats: Format) -> int:
    return max(4 * (f.max_exponent + f.precision) for f in formats).bit_length() + 1


def _convert(source: Format, to: Format, mode: Term, x: Term, scale: Term | None = None) -> Term:
    width = _exponent_width(source, to)
    significand, exponent = _significand(source, x, width)
    reach = 2 * source.max_exponent + source.precision + 2
    # A subnormal that can only stay below the normals of `to` need not be normalised.
    shrinks = scale is None or (scale.value is not None and signed(scale.value, scale.sort) <= 0)
    if not (shrinks and source.min_exponent <= to.min_exponent):
        significand, exponent = _normalise(significand, exponent)
    if scale is not None:
        exponent = add(exponent, resize(bits.clamp(resize(scale, max(width, scale.sort), True), -reach, reach), width))
    may_be_tiny = scale is not None or source.least_exponent < to.min_exponent
    magnitude = first_of(
        (_is_nan(source, x), constant(to.width - 1, to.nan)),
        (_is_special(source, x), constant(to.width - 1, to.infinity)),
        (_is_zero(source, x), constant(to.width - 1, 0)),
        otherwise=_pack(to, mode, top_bit(x), significand, exponent, may_be_tiny),
    )
    return concat(top_bit(x), magnitude)


def _from_int(f: Format, mode: Term, a: Term) -> Term:
    negative = top_bit(a)
    width = max(_exponent_width(f), a.sort.bit_length() + 2)
    significand, exponent = _normalise(ite(negative, bits.negate(a), a), constant(width, a.sort - 1))
    magnitude = _pack(f, mode, negative, significand, exponent, may_be_tiny=False)
    return concat(negative, ite(equals(a, 0), constant(f.width - 1, 0), magnitude))


def _to_int(f: Format, x: Term, width: int) -> Term:
    significand, exponent = _significand(f, x, max(_exponent_width(f), width.bit_length() + 2))
    # With its top bit at 2**(width-1), the significand only ever moves down.
    wide = max(width, f.precision)
    if wide > f.precision:
        significand = concat(significand, constant(wide - f.precision, 0))
    places = sub(constant(exponent.sort, width - 1), exponent)
    whole = shift("lshr", extract(significand, wide - width, width), _by(places, width))
    value = ite(top_bit(x), bits.negate(whole), whole)
    fits = ~_is_special(f, x) & ~top_bit(places) & eq(top_bit(value), top_bit(x))
    return ite(fits, value, constant(width, 0))


def _round(f: Format, mode: Term, x: Term) -> Term:
    negative, magnitude, field = top_bit(x), _magnitude(x), _exponent_field(f, x)
    width = magnitude.sort
    integral_from = constant(width, f.max_exponent + f.fraction_bits)
    below_point = ~shift("shl", constant(width, -1), sub(integral_from, resize(field, width)))
    below_half = shift("lshr", below_point, constant(width, 1))
    unit = concat(extract(below_point, 0, width - 1), TRUE) & ~below_point

    def has(mask: Term) -> Term:
        return ~equals(magnitude & mask, 0)

    odd = equals(field, f.max_exponent) | has(unit)
    up = _rounds_up(mode, negative, odd, has(below_point & ~below_half), has(below_half))
    large = ite(up, plus(magnitude | below_point, 1), magnitude & ~below_point)
    half = constant(width, round_scaled(f, NEAREST, False, 1, -1))
    small_up = _rounds_up(mode, negative, FALSE, ~ult(magnitude, half), ~eq(magnitude, half) & ~_is_zero(f, x))
    rounded = first_of(
        (_is_special(f, x) | ~ult(resize(field, width), integral_from), magnitude),
        (ult(field, constant(field.sort, f.max_exponent)), ite(small_up, constant(width, f.one), constant(width, 0))),
        otherwise=large,
    )
    return concat(negative, rounded)


def _exponent(f: Format, x: Term) -> Term:
    significand, exponent = _significand(f, x, _exponent_width(f))
    exponent = sub(exponent, bits.leading_zeros(significand, exponent.sort))
    return resize(ite(_is_special(f, x) | _is_zero(f, x), constant(exponent.sort, 0), exponent), EXPONENT_WIDTH, True)


def remainder(f: Format, x: Term, y: Term, nearest: bool) -> Term:
    """`fmod`, or with `nearest` IEEE 754's remainder. It is integer arithmetic in units of half an ulp of `y`."""
    width = f.precision + 2
    (dividend, high), (divisor, low) = (_significand(f, each, _exponent_width(f)) for each in (x, y))
    places, divisor = plus(sub(high, low), 1), resize(concat(divisor, FALSE), width)
    modulus = add(divisor, divisor)  # Twice the divisor, which leaves the quotient's last bit to be seen.

    def product(a: Term, b: Term) -> Term:
        a, b, m = (resize(each, 2 * width + 1) for each in (a, b, modulus))
        return resize(bits.divide("urem", bits.mul(a, b), m), width)

    power = constant(width, 1)  # 2**places, by squaring
    for bit in reversed(range(f.exponent_bits)):
        power = product(power, ite(extract(places, bit, 1), concat(power, FALSE), concat(FALSE, power)))
    rest = product(power, dividend)
    odd = ~ult(rest, divisor)
    rest = ite(odd, sub(rest, divisor), rest)
    lack = sub(divisor, rest)
    flips = ult(lack, rest) | (eq(lack, rest) & odd) if nearest else FALSE
    size = _pack(f, floats.mode(NEAREST), FALSE, *_normalise(ite(flips, lack, rest), plus(low, 1)))
    return first_of(
        (_is_special(f, x) | _is_nan(f, y) | _is_zero(f, y), constant(f.width, f.nan)),
        (_is_special(f, y) | top_bit(places), x),
        (equals(rest, 0), concat(top_bit(x), constant(f.width - 1, 0))),
        otherwise=concat(top_bit(x) ^ flips, size),
    )


def _mirror(mode: Term) -> Term:
    return ite(equals(mode, UPWARD) | equals(mode, DOWNWARD), mode ^ constant(mode.sort, UPWARD ^ DOWNWARD), mode)


# Each takes the term, the format of its first float operand, and its operands as bit-vectors.
_CIRCUITS: dict[str, Callable[..., Term]] = {
    "mirror": lambda t, f, mode: _mirror(mode),
    "from_bits": lambda t, f, a: a,
    "to_bits": lambda t, f, x: ite(_is_nan(f, x), constant(f.width, f.nan), x),
    "fneg": lambda t, f, x: concat(~top_bit(x), _magnitude(x)),
    "fabs": lambda t, f, x: concat(FALSE, _magnitude(x)),
    "flip_zero": lambda t, f, flip, x: concat(top_bit(x) ^ (flip & _is_zero(f, x)), _magnitude(x)),
    "class": lambda t, f, x: _has_class(f, x, t.data),
    "flt": lambda t, f, x, y: _less(f, x, y),
    "feq": lambda t, f, x, y: (eq(x, y) & ~_is_nan(f, x)) | (_is_zero(f, x) & _is_zero(f, y)),
    "eq": lambda t, f, x, y: eq(x, y) | (_is_nan(f, x) & _is_nan(f, y)) if f else eq(x, y),
    "fround": lambda t, f, mode, x: _round(f, mode, x),
    "convert": lambda t, f, mode, x: _convert(f, t.sort, mode, x),
    "scale": lambda t, f, mode, x, n: _convert(f, f, mode, x, n),
    "from_int": lambda t, f, mode, a: _from_int(t.sort, mode, a),
    "to_int": lambda t, f, x: _to_int(f, x, t.sort),
    "exponent": lambda t, f, x: _exponent(f, x),
}


def circuit(term: Term, args: Sequence[Term]) -> Term:
    """One operation on operands that are already bit-vectors."""
    if term.value is not None:
        return constant(term.sort.width, term.value) if term.classes else term
    if term.op in ARITHMETIC and term.classes:
        return intern(term.op, term.sort.width, tuple(args), term.sort)
    if build := _CIRCUITS.get(term.op):
        return build(term, next((arg.sort for arg in term.args if arg.classes), None), *args)
    return rebuild(term, args)


def lower(roots: Sequence[Term], done: dict[Term, Term] | None = None) -> list[Term]:
    """The terms, which must have no `library` node, as bit-vectors. `done` carries work from call to call."""
    done = {} if done is None else done
    for term in walk(roots):
        if term not in done:
            done[term] = circuit(term, [done[arg] for arg in term.args])
    return [done[root] for root in roots]
