"""A note on the worst error of a licensed rewrite that is quickly found."""

from fractions import Fraction

from flint import ctx

from llfp.display import show, terms_shown
from llfp.ieee.arithmetic import as_fraction
from llfp.ieee.formats import FINITE, Format
from llfp.kernel.licences.bounds import FloatPair, Precision, ulps
from llfp.kernel.licences.ties import TiedSides
from llfp.kernel.sides import Sides
from llfp.reals.balls import PRECISION
from llfp.reals.expressions import Expression, Plain
from llfp.reals.points import GENERIC, SPREAD, Point, Points
from llfp.semantics.state.values import Pointer
from llfp.terms.term import TRUE, walk

_EVALUATIONS = 600  # of a term


def _distance(f: Format, a: int, b: int) -> float:
    """In units of the last place of `a`."""
    error = abs(as_fraction(f, a) - as_fraction(f, b)) / Fraction(2) ** f.unpack(a)[2] if a != b else Fraction(0)
    return round(float(min(error, Fraction(10**300))), 1)


def _worst_found(tied: TiedSides) -> str:
    """A note on the greatest distance between what the sides show, or else between the rewritten values."""
    sides = tied.exact
    points, worst, tried = Points(sides.target, sides.source), None, 0
    for compared in (Precision(tied).shown, [FloatPair(*tie.region.roots, TRUE) for tie in tied.ties]):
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
            return f"the worst error on {tried} ordinary inputs is {ulps(worst[0])}{_at(sides, *worst[1:])}"
    return ""


def _at(sides: Sides, point: Point, source: Expression) -> str:
    used, plain = set(walk([source.term])), Plain(sides.target, sides.source)
    parts: dict[str, str] = {}
    for step in sides.source.trace.steps:
        instruction = step.instruction
        for place, lane in enumerate(step.lanes if instruction.opcode in ("argument", "load", "call") else ()):
            terms = [plain(each) for each in lane.terms()]
            is_input = not isinstance(lane, Pointer) and not getattr(lane, "origin", None)
            if is_input and terms[1] in used and terms[1].value is None:
                values = {each: point[plain(each)] for each in terms_shown([lane])}
                name = f"%{instruction.name}" + (f"[{place}]" if len(step.lanes) > 1 else "")
                parts.setdefault(name, show(sides.world, lane, values).text)
    return ", at " + ", ".join(f"{name} = {value}" for name, value in parts.items()) if parts else ""


def worst_error(sides: Sides) -> tuple[str, ...]:
    assert isinstance(sides, TiedSides)
    with ctx.workprec(PRECISION):
        return tuple(filter(None, [_worst_found(sides.first)]))
