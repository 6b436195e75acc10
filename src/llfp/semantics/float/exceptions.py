"""The exceptions of rounding, as terms. Each is found by doing the operation in other modes or a wider format."""

from collections.abc import Callable

from llfp.ieee.formats import SUB, ZERO, Format, wider
from llfp.ieee.rounding import DOWNWARD, NEAREST, NEAREST_AWAY, TOWARD_ZERO, UPWARD
from llfp.terms import floats
from llfp.terms.bits import equals, has_class, ite
from llfp.terms.term import FALSE, TRUE, Term

Build = Callable[[Term, Format], Term]
"""An operation on fixed operands, rounded in a mode to a format."""


class Rounded:
    """One rounded result, and what its rounding did."""

    def __init__(self, build: Build, mode: Term, f: Format) -> None:
        self._build, self._mode, self._format = build, mode, f
        self.number = build(mode, f)
        self._to_nearest = TRUE if mode.value == NEAREST else equals(mode, NEAREST) | equals(mode, NEAREST_AWAY)

    def _directed(self, mode: int) -> Term:
        return self.number if self._mode.value == mode else self._build(floats.mode(mode), self._format)

    def _wide_magnitude(self, mode: Term) -> Term:
        return floats.abs_(self._build(mode, wider(self._format)))

    def inexact(self) -> Term:
        below = self._directed(DOWNWARD)
        if below.value is not None and self.number.value is not None and floats.less(below, self.number) is TRUE:
            return TRUE
        return floats.less(below, self._directed(UPWARD))

    def huge(self) -> Term:
        """Overflow, given that the result is inexact."""
        infinite = floats.is_inf(self.number)
        if self._to_nearest is TRUE:
            return infinite
        limit = floats.number(wider(self._format), 1, self._format.max_exponent + 1)
        return infinite | ~floats.less(self._wide_magnitude(floats.mode(TOWARD_ZERO)), limit)

    def tiny(self, before_rounding: bool) -> Term:
        """Below the least normal, zero included."""
        f, value = self._format, self.number.value
        if value is not None and value & ~f.sign_bit > f.least_normal:
            return FALSE
        before = has_class(self._directed(DOWNWARD), SUB | ZERO) | has_class(self._directed(UPWARD), SUB | ZERO)
        if before_rounding or before.value == 0:
            return before

        def below_normal(places: int) -> Term:
            return floats.number(wider(f), (1 << places) - 1, f.min_exponent - places)

        # With no bound on the exponent, the numbers just below the least normal have one more bit.
        stays_below = floats.less(self._wide_magnitude(floats.mode(TOWARD_ZERO)), below_normal(f.precision + 1))
        if self._to_nearest is not TRUE:
            directed = floats.at_most(self._wide_magnitude(self._mode), below_normal(f.precision))
            stays_below = ite(self._to_nearest, stays_below, directed)
        return before & (has_class(self.number, SUB | ZERO) | stays_below)
