"""Counterexamples that no licence covers, each with the reason why."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from llfp.check.explain.causes import Explanation
from llfp.check.explain.conditions import refutation_gaps
from llfp.check.explain.counterexample import replay
from llfp.check.explain.doubts import Doubts
from llfp.check.explain.traces import argument_terms
from llfp.engines.exact import Model
from llfp.ieee.formats import FINITE, NORM, SUB
from llfp.kernel.licences.ties import TiedSides, gained_flags
from llfp.kernel.obligations import Obligation
from llfp.reals.balls import Balls, of_float
from llfp.reals.expressions import ROUNDING, Expression, below
from llfp.reals.judge import Ruling
from llfp.reals.points import DECIMAL, GENERIC, NEAR_ONE, SIMPLE, SPECIAL, SPREAD, Point
from llfp.reals.region import Region
from llfp.semantics.library.libm import POWI_GAP
from llfp.semantics.state.values import Float
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms import floats
from llfp.terms.bits import all_, eq
from llfp.terms.term import FALSE, Term

UNLICENSED = "no rewrite flag licenses that"
_NOT_EQUAL = "the two are not equal over the reals, so no flag licenses it"
_NOT_REAL = "only the source is a real number there, so no flag licenses it"
_GROSS = "the two are not equal over the reals, and not even the leading bit is right, so no flag licenses it"
_BROKEN_FLAG = "a value flag that this input breaks"
_ORDINARY = (SIMPLE, DECIMAL, GENERIC, NEAR_ONE)
_OBLIGATION_LIMIT = 32


class Refuted(NamedTuple):
    explanation: Explanation
    reason: str

    @property
    def differs_over_the_reals(self) -> bool:
        return self.reason in (_NOT_EQUAL, _NOT_REAL, _GROSS)


def replayed(sides: TiedSides, model: Model, wanted: int | None = None) -> Explanation | None:
    """The failure of the unrewritten pair on these inputs. Of several, the one where the target gives `wanted`."""
    concrete = sides.replayed(model)
    if set(refutation_gaps(concrete)) - {POWI_GAP}:
        return None
    with suppress(UndecidedError):
        if confirmed := Doubts(concrete).search(Ladder(sides.ladder.deadline)).refutation():
            explanation = Explanation(concrete, confirmed.model)
            for each in concrete.obligations:
                lane = each.lanes[1] if each.lanes and not explanation.values[each.holds] else None
                if isinstance(lane, Float) and confirmed.model.value(lane.number) == wanted:
                    explanation.failed = each
                    break
            return explanation
    return None


def is_gross(source: Expression, target: Expression, point: Point) -> bool:
    """Whether the source gives an ordinary number of which the target misses even the leading bit."""
    a, b = (of_float(each.format, point[each.term]) for each in (source, target))
    return bool(source.format.classify(point[source.term]) & NORM) and not abs(a - b) <= abs(a) / 2


def _differs_over_the_reals(source: Expression, target: Expression, point: Point) -> bool:
    whole = Region(source, target, lambda _: False)
    balls, f = Balls(point, whole.widest_slack * (4 if whole.folds_again else 1)), source.format
    if not (balls[source].is_finite() and f.classify(point[source.term]) & FINITE):
        return False
    if balls[target].is_finite():
        # The reals have no signed zero, so they cannot say what `copysign` takes from one.
        signs = (balls[each.args[1]] for each in whole.source + whole.target if each.name == "copysign")
        return not balls[source].overlaps(balls[target]) and not any(each.contains(0) for each in signs)
    return not f.classify(point[target.term]) & FINITE and not Balls(point, Fraction(0))[target].is_finite()


def _is_exact(expressions: Iterable[Expression], point: Point) -> bool:
    """Whether nothing is rounded, overflows or is zero, so that every licensed form gives the same."""
    balls = Balls(point, Fraction(0))
    return all(
        each.format.classify(bits := point[each.term]) & (NORM | SUB)
        and balls[each].rel_accuracy_bits() > 200
        and balls[each].contains(of_float(each.format, bits))
        for each in below(expressions)
        if each.name in ROUNDING
    )


class Evidence:
    def __init__(self, sides: TiedSides) -> None:
        self._sides = sides
        self._has_powi = POWI_GAP in sides.source.refutation_gaps  # the target may multiply as it likes

    def _failure(self, obligation: Obligation, special: bool) -> Term:
        """Only with `special` do the sign of a zero and a NaN of the source count."""
        sides, pair, lanes = self._sides, self._sides.shown(obligation), obligation.lanes
        fails = ~obligation.met
        if pair and lanes:
            fails = ~lanes[0].poison & ~(eq if special else floats.equal)(pair[0].term, pair[1].term)
            if not special:
                fails &= ~floats.is_nan(pair[0].term)
            elif sides.judge(*pair).shows:
                fails |= floats.is_zero(pair[1].term)  # the target's `nsz` may flip it
        return sides.plain(obligation.applies & fails & ~sides.excuse)

    def _needs_gross_difference(self, involved: list[Expression], region: Region | None) -> bool:
        """Whether something may be approximated. Among other arithmetic, a division by a constant is only folded."""
        lone = region is not None and len(region.rounded) == 1
        candidates = [*involved, *(region.rounded if region else ())]
        return any(
            self._sides.may_be_approximated(each)
            and (lone or each.has_fpmath or each.name != "fdiv" or each.args[1].constant is None)
            for each in candidates
        )

    def _test_for(self, obligation: Obligation) -> Callable[[Point], str]:
        """A function from a failing input to the reason why no licence covers it, which is empty if one may."""
        sides = self._sides
        involved, pair = sides.involved(obligation), sides.shown(obligation)
        judgement = sides.judge(*pair) if pair else None
        judged = [sides.judged[each] for each in involved if each in sides.judged]
        refusals = [each for each in judged if each.kind is Ruling.REFUSED]
        doubtful = any(each.kind is Ruling.UNPROVED for each in judged)
        inside = set(below(pair[:1] if pair else ()))
        hidden = [each for each in involved if each not in inside]
        gross_only = self._needs_gross_difference(involved, judgement.region if judgement else None)
        explained = {each for refusal in refusals for each in refusal.region.source}

        def test(point: Point) -> str:
            # Operands that are not real expressions, such as a condition, may differ through rounding alone.
            is_comparable = pair and not (hidden and (judged or gross_only or not self._nothing_rounds(hidden, point)))
            if pair and judgement and is_comparable:
                if judgement.kind is not Ruling.REFUSED and _differs_over_the_reals(*pair, point):
                    if point.row in SPECIAL and not pair[1].format.classify(point[pair[1].term]) & FINITE:
                        return "" if gross_only and judgement.kind is Ruling.DIFFERENT else _NOT_REAL
                    if gross_only:
                        return _GROSS if is_gross(*pair, point) else ""
                    if not self._has_powi or not _is_rounding_error(*pair, point):
                        return _NOT_EQUAL
                if judgement.kind is Ruling.DIFFERENT:
                    is_exact = not (self._has_powi or gross_only) and self._nothing_rounds(involved, point)
                    return UNLICENSED if is_exact else ""
            reason = next((each.reason for each in refusals if not each.shows or each.shows(point)), "")
            if reason and not doubtful and explained.issuperset(involved):
                return reason
            if doubtful and any(each.region.folds_again and each.region.slack for each in judged):
                return ""  # what rounded was the folding of constants
            if gross_only or self._has_powi or not self._nothing_rounds(involved, point):
                return ""
            if involved:
                return "no operation rounds on this input, so no flag licenses the difference"
            return (judgement and judgement.reason) or UNLICENSED

        return test

    @cached_property
    def _new(self) -> list[Expression]:
        """What the target computes and the source does not."""
        return [each for each in self._sides.theirs.expressions() if each.key not in self._sides.ours.keys]

    def _nothing_rounds(self, involved: list[Expression], point: Point) -> bool:
        if not involved:
            return True
        # A constant of the target's with a full significand may be a rounded one.
        constants = (each.constant for each in self._new if each.constant)
        rounded = any((c.numerator // (c.numerator & -c.numerator)).bit_length() > 7 for c in constants)
        return not rounded and _is_exact(involved + self._new, point)

    def on_ordinary_inputs(self) -> Refuted | None:
        sides = self._sides
        if not (sides.loose or self._has_powi):
            return None
        for rows in ((*_ORDINARY, SPREAD), (SPECIAL,)):
            for obligation in sides.obligations[:_OBLIGATION_LIMIT]:
                if refuted := self._on_rows(obligation, rows):
                    return refuted
        return None

    def _on_rows(self, obligation: Obligation, rows: tuple[range, ...]) -> Refuted | None:
        sides = self._sides
        if (failure := self._failure(obligation, SPECIAL in rows)) is FALSE:
            return None
        test, pair, tries = self._test_for(obligation), sides.shown(obligation), 3
        for point in sides.judge.points.rows(*rows):
            if point[failure] and (reason := test(point)):
                if reason is _GROSS and point.row in (*SPREAD, *SPECIAL):
                    continue
                if found := replayed(sides, self._completed(point), pair and point[pair[1].term]):
                    return Refuted(found, reason)
                if not (tries := tries - 1):
                    break
        return None

    def _completed(self, point: Point) -> Model:
        """With every argument given a value."""
        for term in argument_terms(self._sides.world):
            point[term]
        return point.model

    def _bad_approximations(self, source: Expression, target: Expression) -> Iterator[tuple[Point, str]]:
        judge = self._sides.judge
        yield from ((point, _GROSS) for point in judge.points.rows(*_ORDINARY[:3]) if is_gross(source, target, point))
        # A target that is equal over the reals is no approximation, so it must be finite where the source is.
        for point in judge.points.rows(SPECIAL) if judge.seem_equal(source, target) else ():
            is_finite = target.format.classify(point[target.term]) & FINITE
            if not is_finite and _differs_over_the_reals(source, target, point):
                yield point, _NOT_REAL

    def in_approximations(self) -> Refuted | None:
        sides = self._sides
        for tie in (each for each in sides.ties if not each.steps):
            source, target = tie.region.roots
            for point, reason in self._bad_approximations(source, target):
                is_owed = not point[sides.plain(sides.excuse | ~tie.when)]
                if is_owed and (found := replayed(sides, self._completed(point), point[target.term])):
                    return Refuted(found, reason)
        return None

    @cached_property
    def _unchanged(self) -> Term:
        """Where the licensed rewrites change nothing."""
        sides = self._sides
        pairs = [[each.lane for each in tie.region.roots] for tie in sides.ties]
        return all_(b.poison | eq(sides.plain(a.number), sides.plain(b.number)) for a, b in pairs)

    def beside_rewrites(self) -> Refuted | None:
        """A failure on a simple input on which the licensed rewrites change nothing."""
        sides = self._sides
        for obligation in sides.obligations[:_OBLIGATION_LIMIT] if sides.ties else ():
            if sides.involved(obligation):
                continue
            failure = sides.plain(~obligation.holds & ~sides.excuse & self._unchanged)
            for point in islice((each for each in sides.judge.points.rows(SIMPLE, SPECIAL) if each[failure]), 2):
                if found := replayed(sides, self._completed(point)):
                    return Refuted(found, self._gained(obligation, point) or UNLICENSED)
        return None

    def by_search(self) -> Refuted | None:
        """A failure on any input, if possible one on which the licensed rewrites change nothing."""
        sides, ladder = self._sides, self._sides.ladder
        for excuse in dict.fromkeys((~self._unchanged, FALSE)):
            effort = ladder if excuse is FALSE else sides.ladder_for_lemmas
            with suppress(UndecidedError):
                if (refutation := Doubts(sides).search(effort, excuse).refutation()) is None:
                    continue
                ladder.used(effort.method)
                values = refutation.model.evaluate(each.holds for each in sides.obligations)
                failed = [each for each in sides.obligations if not values[each.holds]]
                point = sides.judge.points.at(refutation.model)
                reasons = (self._gained(each, point) or self._test_for(each)(point) for each in failed)
                if not (reason := next(filter(None, reasons), "")) or set(refutation_gaps(sides)) - {POWI_GAP}:
                    continue
                is_unexplained = excuse is FALSE and reason == UNLICENSED
                if is_unexplained and any(sides.sees_a_rewrite(each.holds) for each in failed):
                    continue  # the replay would show a licensed difference
                found = None
                if not any(map(sides.involved, failed)):
                    with suppress(UndecidedError):  # a simpler input may fail only for the tied source
                        found = replay(sides, refutation, Ladder(ladder.deadline))
                if found := found or replayed(sides, refutation.model):
                    return Refuted(found, reason)
        return None

    def _gained(self, obligation: Obligation, point: Point) -> str:
        """The reason for a failure in which the target's new operations give poison."""
        sides = self._sides
        if sides.involved(obligation):
            return ""
        for region in (tie.region for tie in sides.ties):
            source, target = (point[sides.plain(each.lane.poison)] for each in region.roots)
            if target and not source:
                flags = " or ".join(f"`{flag}`" for flag in gained_flags(region))
                lacks = f"{flags}, which the source's expression lacks" if flags else _BROKEN_FLAG
                return f"the rewrite itself is licensed, but it may not add {lacks}"
        poisoned = obligation.lanes and point[sides.plain(obligation.lanes[1].poison)]
        return UNLICENSED if poisoned or (not obligation.lanes and not self._has_powi) else ""


def _is_rounding_error(source: Expression, target: Expression, point: Point) -> bool:
    """Whether another order of multiplying in `powi` might make up the difference."""
    f = source.format
    return abs(f.rank(point[source.term]) - f.rank(point[target.term])) < 1 << f.precision // 2
