"""What a refinement of the rewritten source leaves to prove: that no overflow excuses it, and each stated error."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from flint import ctx

from llfp.engines.exact import Model
from llfp.ieee.formats import NORM, Format, wider
from llfp.ieee.rounding import NEAREST, round_ratio
from llfp.ir.attachments import fpmath_of
from llfp.kernel.licences.distance import further_than
from llfp.kernel.licences.ties import Tie, TiedSides
from llfp.kernel.objection import Objection
from llfp.kernel.sides import Sides
from llfp.reals.balls import PRECISION
from llfp.reals.expressions import Expression, Expressions, Plain, below
from llfp.reals.points import GENERIC, SPREAD, Points
from llfp.semantics.library.libm import UNARY
from llfp.semantics.state.values import Float
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.simplification import simplify
from llfp.terms import bits, floats
from llfp.terms.bits import all_, any_, eq, has_class, ite
from llfp.terms.term import FALSE, TRUE, Term, constant

_NEAREST = floats.mode(NEAREST)
_EXACT: dict[str, Callable[..., Term]] = {
    "fadd": floats.add,
    "fsub": floats.subtract,
    "fmul": floats.multiply,
    "fdiv": floats.divide,
    "sqrt": floats.sqrt,
    "fma": floats.fma,
}


def ulps(count: float) -> str:
    return f"{count:,.10g} ULP{'' if count == 1 else 's'}" if count < 1e10 else f"{count:.2g} ULPs"


class FloatPair(NamedTuple):
    source: Expression
    target: Expression
    when: Term


class Bound(NamedTuple):
    """A claim about an error, as the formula that an input which breaks it satisfies."""

    broken: Term
    claim: str
    target: Term
    refutes: Term = TRUE
    """Where breaking it makes the pair wrong."""


class Precision:
    def __init__(self, tied: TiedSides) -> None:
        self._tied, self._sides = tied, tied.exact
        self._plain = Plain(self._sides.target, self._sides.source)

    @cached_property
    def shown(self) -> list[FloatPair]:
        return list(self._floats_shown(self._sides))

    def _floats_shown(self, sides: Sides) -> Iterator[FloatPair]:
        ours, theirs = (Expressions(self._plain, each) for each in (sides.goal.source, sides.goal.target))
        for each in sides.obligations:
            a, b = each.lanes or (None, None)
            if isinstance(a, Float) and isinstance(b, Float) and ours.of(a).term is not theirs.of(b).term:
                yield FloatPair(ours.of(a), theirs.of(b), self._plain(each.applies & ~a.poison & ~sides.excuse))

    def bounds(self) -> list[Bound]:
        """All that `--max-ulp` and `!fpmath` ask. Raises `UndecidedError` for an error that cannot be bounded."""
        limit, found = self._tied.options.max_ulp, []
        for tie in (each for each in self._tied.ties if not each.steps):
            source, target = tie.region.roots
            if any(each.has_fpmath for each in tie.region.target):
                raise UndecidedError(f"the approximation of {source.label} has an `!fpmath` error of its own")
            compared = FloatPair(source, target, self._observed(tie))
            if source.has_fpmath and tie.region.rounded == [source] and not (limit is not None and _is_loose(source)):
                found.append(self._within_fpmath(compared))
            elif limit is None:
                raise UndecidedError(
                    f"{source.label} may be approximated, but no error bound is stated: give --max-ulp"
                )
            elif not self._is_shown(compared):
                found.append(_within(compared, limit))
        return found if limit is None else found + [_within(each, limit) for each in self.shown]

    def _observed(self, tie: Tie) -> Term:
        """Where the value is computed and the sides show any difference at all."""
        tied, sides = self._tied, self._sides
        when = tied.plain(tie.when & ~tie.region.roots[0].lane.poison)
        if sides.unfinished is not FALSE:
            return when
        others = (~each.holds for each in sides.obligations if not (each.lanes and isinstance(each.lanes[0], Float)))
        shown = (each.when & ~eq(each.source.term, each.target.term) for each in self.shown)
        return when & any_([*map(self._plain, others), *shown]) & ~self._plain(sides.excuse)

    def _within_fpmath(self, compared: FloatPair) -> Bound:
        source, target, when = compared
        assert source.instruction
        limit = fpmath_of(source.instruction, self._sides.goal.source.module)
        f, wide = source.format, wider(source.format)
        operands = [floats.convert(_NEAREST, each.term, wide) for each in source.args]
        is_known = source.name in _EXACT or source.name in (*UNARY, "pow", "atan2", "hypot")
        if limit is None or not is_known or source.denormals[1] != "ieee" or source.mode is not None:
            raise UndecidedError(f"the `!fpmath` of {source.label} is not modelled")
        true = (
            _EXACT[source.name](_NEAREST, *operands)
            if source.name in _EXACT
            else floats.library(source.name, *operands)
        )
        error = floats.abs_(floats.subtract(_NEAREST, floats.convert(_NEAREST, target.term, wide), true))
        # `true` is rounded too, and LangRef's ULP of a power of two may be the gap on either side of it.
        size, margin = floats.to_bits(floats.abs_(true)), Fraction(1, 1 << wide.precision - f.precision - 1)
        below_it = ite(floats.is_zero(true), size, bits.plus(size, -1))
        is_near = floats.at_most(error, _in_ulps(max(limit - margin, Fraction(0)), f, below_it))
        may_be_near = floats.at_most(error, _in_ulps(limit + margin, f, size))
        broken = when & ~eq(source.term, target.term) & ~(is_near & floats.is_finite(source.term))
        claim = f"the {ulps(float(limit))} that the `!fpmath` of {source.label} allows"
        # Otherwise the target may be using the error of an operand too, or show too little of this one.
        is_alone = any(each.source.instruction is source.instruction for each in self.shown)
        is_alone &= self._is_shown(compared) and not any(each.is_free for each in below(source.args))
        refutes = ~(may_be_near & floats.is_finite(true)) if is_alone else FALSE
        return Bound(broken & _is_ordinary(source) if _is_loose(source) else broken, claim, target.term, refutes)

    def _is_shown(self, pair: FloatPair) -> bool:
        return any((pair.source.term, pair.target.term) == (each.source.term, each.target.term) for each in self.shown)


def _in_ulps(count: Fraction, f: Format, size: Term) -> Term:
    """So many ULPs of a format, at the number whose bits in the wider one are given."""
    wide = wider(f)
    binade = floats.from_bits(wide, size & constant(wide.width, wide.infinity))
    least = floats.number(wide, 1, f.min_exponent)
    factor = constant(wide, round_ratio(wide, NEAREST, False, count.numerator, count.denominator, -f.fraction_bits))
    return floats.multiply(_NEAREST, ite(floats.less(binade, least), least, binade), factor)


def _is_loose(each: Expression) -> bool:
    """Whether a flag lets it change what zeros, infinities and NaNs give."""
    return not each.flags.isdisjoint(("afn", "arcp"))


def _is_ordinary(source: Expression) -> Term:
    inputs = (each.term for each in below([source]) if not (each.args or each.integer) and each.term.value is None)
    return all_(has_class(each, NORM) for each in (*inputs, source.term))


def _within(compared: FloatPair, limit: float) -> Bound:
    source, target, when = compared
    steps = int(min(limit, source.format.infinity - 1))
    beyond = further_than(source.term, target.term, steps) | ~floats.is_finite(target.term)
    return Bound(when & _is_ordinary(source) & beyond, f"the {ulps(limit)} that --max-ulp allows", target.term)


def _breach(bound: Bound, ladder: Ladder) -> Model | None:
    """An input on which the error is too great, or None if there is none. Raises `UndecidedError`."""
    from llfp.engines import native  # it is slow to import

    for point in Points().rows(GENERIC, SPREAD):
        if point[bound.broken]:
            ladder.used("sampling")
            return point.model
    formula, fixed = simplify(bound.broken)
    if formula.value is not None or not native.can_sweep(formula):
        return ladder.satisfy(bound.broken)
    ladder.used("sweep")
    with suppress(TimeoutError):
        if model := native.sweep(formula, ladder.deadline):
            model.values.update(fixed)
        return model
    raise UndecidedError("the sweep timed out")


def _unbounded(sides: TiedSides, bounds: list[Bound], ladder: Ladder) -> Objection | None:
    """An input that breaks a bound comes before a bound that is only undecided."""
    found = None
    is_partial = sides.exact.planner or (sides.unfinished | sides.exact.unfinished) is not FALSE
    if sides.options.max_ulp is not None and is_partial:
        found = Objection("the error is not bounded over every iteration of a loop")
    for bound in bounds:
        try:
            if (model := _breach(bound, ladder)) is None:
                continue
            found = Objection(f"the error is more than {bound.claim}")
            if not model.holds(bound.refutes):
                model = _breach(bound._replace(broken=bound.broken & bound.refutes), ladder)
            if model is not None:
                return found._replace(model=model, value=model.evaluate([bound.target])[bound.target])
        except UndecidedError as error:
            found = Objection(f"the error was not proved to be within {bound.claim}: {error}")
    return found


def licences_used(sides: Sides, ladder: Ladder) -> tuple[str, str] | Objection:
    """How the rewrites are licensed, and the method that showed it."""
    assert isinstance(sides, TiedSides)
    with ctx.workprec(PRECISION):
        if (apart := sides.apart_from_rewrites()) and (refutation := apart.search(ladder).refutation()):
            reason = "a new operation may overflow, but that excuses no difference in what does not depend on it"
            return Objection(reason, model=refutation.model)
        if sides.first.lost_domain_errors:
            return Objection(
                f"the target no longer reports the domain error of {sides.first.lost_domain_errors[0].label} in `errno`"
            )
        try:
            bounds = Precision(sides.first).bounds()
        except UndecidedError as error:
            return Objection(str(error))
        if objection := _unbounded(sides.first, bounds, ladder):
            return objection
    steps = list(dict.fromkeys(step for tie in sides.ties for step in tie.steps))
    reasons = [f"equal over the reals, by {' and '.join(steps)}"] if steps else []
    reasons += [f"the error is proved to be within {claim}" for claim in dict.fromkeys(each.claim for each in bounds)]
    return "; ".join(reasons) or "the approximation is never seen", ladder.method if bounds else "algebra"
