"""How far the target's floats are from the source's: the worst error that is quickly found, and proved bounds."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from llfp.check.explain.display import show, terms_shown
from llfp.engines.exact import Model
from llfp.ieee.formats import FINITE, NORM, Format, wider
from llfp.ieee.rounding import NEAREST, round_ratio
from llfp.ir.attachments import fpmath_of
from llfp.kernel.licences.ties import Tie, TiedSides
from llfp.kernel.sides import Sides
from llfp.reals.expressions import Expression, Graph, Plain, below, value_of
from llfp.reals.points import GENERIC, SPREAD, Point, Points
from llfp.semantics.library.libm import UNARY
from llfp.semantics.state.values import Float, Pointer
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.simplification import simplify
from llfp.terms import bits, floats
from llfp.terms.bits import all_, any_, eq, has_class, ite
from llfp.terms.term import FALSE, TRUE, Term, constant, walk

_EVALUATIONS = 600  # of a term, for the worst error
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


class Compared(NamedTuple):
    source: Expression
    target: Expression
    when: Term


class Bound(NamedTuple):
    """A claim about an error, as the formula that an input which breaks it satisfies."""

    broken: Term
    claim: str
    target: Term


class Precision:
    def __init__(self, tied: TiedSides) -> None:
        self._tied, self._sides = tied, tied.exact
        self._plain = Plain(self._sides.target, self._sides.source)
        self._shown = list(self._floats_shown(self._sides))

    def _floats_shown(self, sides: Sides) -> Iterator[Compared]:
        graph = Graph(self._plain)
        for each in sides.obligations:
            a, b = each.lanes or (None, None)
            if isinstance(a, Float) and isinstance(b, Float) and graph.of(a).term is not graph.of(b).term:
                yield Compared(graph.of(a), graph.of(b), self._plain(each.applies & ~a.poison & ~sides.excuse))

    def worst_found(self) -> str:
        """A note on the greatest distance between what the sides show, or else between the rewritten values."""
        points, worst, tried = Points(self._sides.target, self._sides.source), None, 0
        for compared in (self._shown, [Compared(*tie.region.roots, TRUE) for tie in self._tied.ties]):
            size = len(walk(term for each in compared[:4] for term in (each.source.term, each.target.term)))
            rows = list(points.rows(SPREAD[::2], SPREAD[1::2], GENERIC))[: max(6, _EVALUATIONS // (size + 1))]
            for source, target, when in compared[:4]:
                f, errors = source.format, []
                for point in rows:
                    a, b = point[source.term], point[target.term]
                    if f.classify(a) & FINITE and f.classify(b) & FINITE:
                        errors.append((_distance(f, a, b), point))
                errors.sort(key=lambda each: -each[0])
                found = next(((error, point, source) for error, point in errors if point[when]), None)
                if found and (worst is None or found[0] > worst[0]):
                    worst, tried = found, len(rows)
            if worst:
                if not worst[0]:
                    return f"no precision is lost on the {tried} ordinary inputs tried"
                return f"the worst error on {tried} ordinary inputs is {ulps(worst[0])}{self._at(*worst[1:])}"
        return ""

    def _at(self, point: Point, source: Expression) -> str:
        used = set(walk([source.term]))
        parts: dict[str, str] = {}
        for step in self._sides.source.steps:
            instruction = step.instruction
            for place, lane in enumerate(step.lanes if instruction.opcode in ("argument", "load", "call") else ()):
                terms = [self._plain(each) for each in lane.terms()]
                if (
                    not isinstance(lane, Pointer)
                    and not getattr(lane, "origin", None)
                    and terms[1] in used
                    and terms[1].value is None
                ):
                    values = {each: point[self._plain(each)] for each in terms_shown([lane])}
                    name = f"%{instruction.name}" + (f"[{place}]" if len(step.lanes) > 1 else "")
                    parts.setdefault(name, show(self._sides.world, lane, values).text)
        return ", at " + ", ".join(f"{name} = {value}" for name, value in parts.items()) if parts else ""

    def bounds(self) -> list[Bound]:
        """All that `--max-ulp` and `!fpmath` ask. Raises `UndecidedError` for an error that cannot be bounded."""
        limit, found = self._tied.options.max_ulp, []
        for tie in (each for each in self._tied.ties if not each.steps):
            source, target = tie.region.roots
            if any(each.has_fpmath for each in tie.region.target):
                raise UndecidedError(f"the approximation of {source.label} has an `!fpmath` error of its own")
            compared = Compared(source, target, self._observed(tie))
            if source.has_fpmath and tie.region.rounded == [source] and not (limit is not None and _is_loose(source)):
                found.append(self._within_fpmath(compared))
            elif limit is None:
                raise UndecidedError(
                    f"{source.label} may be approximated, but no error bound is stated: give --max-ulp"
                )
            elif not any((source.term, target.term) == (each.source.term, each.target.term) for each in self._shown):
                found.append(_within(compared, limit))
        return found + [_within(each, limit) for each in self._shown if limit is not None]

    def _observed(self, tie: Tie) -> Term:
        """Where the value is computed and the sides show any difference at all."""
        tied, sides = self._tied, self._sides
        when = tied.plain(tie.when & ~tie.region.roots[0].lane.poison)
        if sides.unfinished is not FALSE:
            return when
        others = (~each.holds for each in sides.obligations if not (each.lanes and isinstance(each.lanes[0], Float)))
        shown = (each.when & ~eq(each.source.term, each.target.term) for each in self._shown)
        return when & any_([*map(self._plain, others), *shown]) & ~self._plain(sides.excuse)

    def _within_fpmath(self, compared: Compared) -> Bound:
        source, target, when = compared
        assert source.instruction
        limit = fpmath_of(source.instruction, self._sides.world.source.module)
        f, wide = source.format, wider(source.format)
        operands = [floats.convert(_NEAREST, each.term, wide) for each in source.args]
        if limit is None or not (source.name in _EXACT or source.name in (*UNARY, "pow", "atan2", "hypot")):
            raise UndecidedError(f"the `!fpmath` of {source.label} is not modelled")
        true = (
            _EXACT[source.name](_NEAREST, *operands)
            if source.name in _EXACT
            else floats.library(source.name, *operands)
        )
        binade = floats.from_bits(wide, floats.to_bits(true) & constant(wide.width, wide.infinity))
        least = floats.number(wide, 1, f.min_exponent)
        allowance = constant(
            wide, round_ratio(wide, NEAREST, False, limit.numerator, limit.denominator, -f.fraction_bits)
        )
        error = floats.abs_(floats.subtract(_NEAREST, floats.convert(_NEAREST, target.term, wide), true))
        near = floats.at_most(
            error, floats.multiply(_NEAREST, ite(floats.less(binade, least), least, binade), allowance)
        )
        broken = when & ~eq(source.term, target.term) & ~(near & floats.is_finite(source.term))
        claim = f"the {ulps(float(limit))} that the `!fpmath` of {source.label} allows"
        return Bound(broken & _is_ordinary(source) if _is_loose(source) else broken, claim, target.term)


def _is_loose(each: Expression) -> bool:
    """Whether a flag lets it change what zeros, infinities and NaNs give."""
    return not each.flags.isdisjoint(("afn", "arcp"))


def _distance(f: Format, a: int, b: int) -> float:
    """In units of the last place of `a`."""
    error = abs(value_of(f, a) - value_of(f, b)) / Fraction(2) ** f.unpack(a)[2] if a != b else Fraction(0)
    return round(float(min(error, Fraction(10**300))), 1)


def _is_ordinary(source: Expression) -> Term:
    inputs = (each.term for each in below([source]) if not (each.args or each.integer) and each.term.value is None)
    return all_(has_class(each, NORM) for each in (*inputs, source.term))


def _rank(x: Term) -> Term:
    size = bits.resize(floats.to_bits(floats.abs_(x)), x.sort.width + 1)
    return ite(floats.is_negative(x), bits.negate(size), size)


def _within(compared: Compared, limit: float) -> Bound:
    source, target, when = compared
    steps = int(min(limit, source.format.infinity - 1))
    distance = bits.plus(bits.sub(_rank(source.term), _rank(target.term)), steps)
    beyond = bits.ult(constant(distance.sort, 2 * steps), distance) | ~floats.is_finite(target.term)
    return Bound(when & _is_ordinary(source) & beyond, f"the {ulps(limit)} that --max-ulp allows", target.term)


def breach(bound: Bound, ladder: Ladder) -> Model | None:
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
