"""Small functions on floating-point terms that several processors have."""

from llfp.ieee.formats import SUB
from llfp.ieee.rounding import NEAREST
from llfp.terms import floats
from llfp.terms.bits import has_class, ite, ordered
from llfp.terms.floats import is_nan, is_negative, is_zero, less
from llfp.terms.term import FALSE, Term, constant

TO_NEAREST = floats.mode(NEAREST)


def flushed(x: Term, is_tiny: Term = FALSE) -> Term:
    """A subnormal becomes the zero of its sign. So does a number that was tiny before it was rounded."""
    return ite(has_class(x, SUB) | is_tiny, floats.with_sign(is_negative(x), constant(x.sort, 0)), x)


def scaled(x: Term, places: int) -> Term:
    return floats.scale(TO_NEAREST, x, constant(32, places))


def extremum(x: Term, y: Term, greater: bool) -> Term:
    """The lesser or the greater, with -0 below +0, and the other if one is NaN."""
    x, y = ordered(x, y)
    low, high = (y, x) if greater else (x, y)
    return ite(is_nan(y) | less(low, high) | (is_negative(low) & is_zero(low) & is_zero(high)), x, y)
