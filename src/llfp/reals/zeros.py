"""The inputs on which a rewrite gives the other zero."""

from llfp.reals.expressions import CONVERSIONS, FUSED, ROUNDING, SUMS, Expression
from llfp.reals.region import Region
from llfp.terms import floats
from llfp.terms.bits import all_, any_, implies
from llfp.terms.term import FALSE, TRUE, Term

_NEVER_ZERO = frozenset({"exp", "exp2", "exp10", "cos", "cosh", "erfc", "tgamma"})
_ZERO_AT_ONE = frozenset({"log", "log2", "log10", "acos", "acosh"})


def _may_be_zero(each: Expression) -> Term:
    """Where it may be zero over the reals, and not just by underflow."""
    if each.name in SUMS | FUSED | {"sinpi", "cospi", "lgamma"}:
        return TRUE
    if each.name in _NEVER_ZERO:
        return FALSE
    if each.name in _ZERO_AT_ONE:
        return floats.equal(each.args[0].term, floats.number(each.args[0].format, 1))
    return any_(floats.is_zero(arg.term) for arg in each.args[: 2 if each.name == "fmul" else 1])


def _is_converted_exactly(each: Expression) -> Term:
    return floats.less(floats.abs_(each.term), floats.number(each.format, 1, each.format.precision))


def opposite_zeros(region: Region) -> Term:
    """Where the sides give zeros of different signs, though nothing overflows or vanishes, and integers stay exact."""
    source, target = (each.term for each in region.roots)
    rounded = [each for each in region.source + region.target if each.name in ROUNDING]
    both_zero = floats.is_zero(source) & floats.is_zero(target)
    conditions = [both_zero & (floats.is_negative(source) ^ floats.is_negative(target))]
    conditions += [floats.is_finite(part.term) for each in region.rounded for part in (each, *each.args)]
    conditions += [_is_converted_exactly(each) for each in region.source + region.target if each.name in CONVERSIONS]
    conditions += [implies(floats.is_zero(each.term), _may_be_zero(each)) for each in rounded]
    return all_(conditions)
