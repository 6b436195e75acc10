"""How many floats lie between two."""

from llfp.terms import bits, floats
from llfp.terms.term import Term, constant


def _rank(x: Term) -> Term:
    size = bits.resize(floats.to_bits(floats.abs_(x)), x.sort.width + 2)
    return bits.ite(floats.is_negative(x), bits.negate(size), size)


def further_than(a: Term, b: Term, steps: int) -> Term:
    """For numbers that are not NaN, and no more steps than there are floats."""
    distance = bits.plus(bits.sub(_rank(a), _rank(b)), steps)
    return bits.ult(constant(distance.sort, 2 * steps), distance)
