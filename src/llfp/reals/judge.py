"""Whether one float of the target is a licensed rewrite of one float of the source."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction
from functools import partial
from itertools import islice

from llfp.ieee.formats import NAN, ZERO
from llfp.ieee.rounding import NEAREST
from llfp.reals import licence
from llfp.reals.algebra import equal_over_the_reals
from llfp.reals.balls import Ball, Balls, of_float
from llfp.reals.expressions import CONVERSIONS, EXTREMA, FENCE, FUNCTIONS, ROUNDING, SUMS, Atom, Expression, below
from llfp.reals.points import DECIMAL, GENERIC, SIMPLE, SPECIAL, Point, Points
from llfp.reals.region import Region, TooHardError, is_power_of_two
from llfp.reals.skeleton import same_but_for
from llfp.reals.zeros import opposite_zeros
from llfp.semantics.rules import Rules
from llfp.solver.ladder import Ladder, UndecidedError

_SEARCH_LIMIT = 200  # operations among which the smallest region is looked for
_SIGNED_ZERO = "only `nsz` or `reassoc` in the source frees the sign of a zero"
_NEW_DIVISOR = "the target divides by a reciprocal, which is a new divisor, so no flag licenses it"
_NO_ROUNDING = "no rewrite flag helps with a step that changes no rounding: the value flags must justify it"


class Ruling(Enum):
    LICENSED = auto()
    REFUSED = auto()
    """Equal over the reals, but a flag is lacking."""
    EXACT_OR_WRONG = auto()
    """No rounding changes, or nothing in it has a rewrite flag, so only the exact semantics can justify it."""
    UNPROVED = auto()
    DIFFERENT = auto()
    """Some input suggests that they are not equal over the reals."""


class Lack(Enum):
    """What a refused rewrite would need."""

    FLAG = auto()
    INNER_FLAG = auto()
    """A flag that only its outermost instruction has."""


@dataclass
class Judgement:
    kind: Ruling
    region: Region
    reason: str = ""
    steps: list[str] = field(default_factory=list)
    shows: Callable[[Point], bool] | None = None
    """If only part of the rewrite is refused: whether the difference on an input is due to that part."""
    lack: Lack | None = None


class RewriteJudge:
    def __init__(
        self,
        rules: Rules,
        ladder: Ladder,
        points: Points,
        is_shared: Callable[[Expression], bool],
        refines: Callable[[Expression, Expression], bool],
    ) -> None:
        """`is_shared` tells what both sides compute, and `refines` proves a target value exact."""
        self._rules, self._ladder, self._is_shared, self._refines = rules, ladder, is_shared, refines
        self.points = points
        self._balls: dict[Point, Balls] = {}
        self._judged: dict[tuple[Expression, Expression], Judgement] = {}

    def real_at(self, each: Expression, count: int = 3) -> Iterator[Balls]:
        """The values at the first few inputs on which the expression is real."""
        for point in self.points.rows(GENERIC, DECIMAL, SIMPLE):
            if point not in self._balls:
                self._balls[point] = Balls(point)
            if self._balls[point][each].is_finite():
                yield self._balls[point]
                if not (count := count - 1):
                    return

    def seem_equal(self, source: Expression, target: Expression) -> bool:
        return _all_overlap([(balls[source], balls[target]) for balls in self.real_at(source)])

    def _suffices(self, region: Region) -> bool:
        """Whether the two seem equal whatever the atoms are."""
        source, target = region.roots
        count = 8 if any(each.integer for each in region.source + region.target) else 2
        moved = (Balls(balls.point, None, region.atoms, balls) for balls in self.real_at(source, count + 4))
        values = ((each[source], each[target]) for each in moved if each[source].is_finite())
        return _all_overlap(list(islice(values, count)))

    def changed(self, source: Expression, target: Expression) -> Region:
        """Down to the first operations that the two have in common."""
        ours, theirs = ({each.key for each in below([root])} for root in (source, target))
        return Region(source, target, lambda each: each.key in ours and each.key in theirs and each is not source)

    def _smallest(self, source: Expression, target: Expression) -> Region:
        region = Region(source, target, lambda e: (self._is_shared(e) or e.constant is not None) and e is not source)
        if self._suffices(region):
            return region
        closed: set[object] = set()
        region = Region(source, target, lambda _: False)
        theirs = {each.key for each in region.all[1]}
        for each in region.source[::-1][:_SEARCH_LIMIT]:
            if (each.key in theirs or each.constant is not None) and each is not source and each in region.source:
                keys = closed | {each.key}
                if self._suffices(smaller := Region(source, target, lambda e, keys=keys: e.key in keys)):  # type: ignore[misc]
                    closed, region = keys, smaller
        return region

    def __call__(self, source: Expression, target: Expression) -> Judgement:
        if (source, target) not in self._judged:
            self._judged[source, target] = self._judge(source, target)
        return self._judged[source, target]

    def _judge(self, source: Expression, target: Expression) -> Judgement:
        if not self.seem_equal(source, target):
            region = self.changed(source, target)
            is_free = any(each.is_free for each in region.source)
            return Judgement(Ruling.DIFFERENT if is_free else Ruling.EXACT_OR_WRONG, region)
        judgement = self._assess(self._smallest(source, target))
        if judgement.kind is Ruling.UNPROVED:
            # The sign or the domain of a shared operation may be what the proof lacks.
            whole = self._assess(Region(source, target, lambda _: False))
            return whole if whole.kind is Ruling.LICENSED else judgement
        return judgement

    def _assess(self, region: Region, narrow: bool = True) -> Judgement:
        unproved = Judgement(Ruling.UNPROVED, region, "the algebra did not show that it is equal over the reals")
        if not any(each.is_free for each in region.source):
            return Judgement(Ruling.EXACT_OR_WRONG, region)
        with suppress(TooHardError, RecursionError):
            # Fusing with a zero changes no rounding but that of an underflow.
            exact_but_for = partial(same_but_for, region, strict=True)
            if same_but_for(region) and (exact_but_for() or not exact_but_for("contract")):
                return Judgement(Ruling.EXACT_OR_WRONG, region, _NO_ROUNDING)
            if (needs := licence.for_one_kind(region, strict=True)) is None:
                equal = equal_over_the_reals(region, self._ladder)
                if _is_lone_operation(region) and (equal or not any(each.name in ROUNDING for each in region.atoms)):
                    return Judgement(Ruling.EXACT_OR_WRONG, region, _NO_ROUNDING)
                if not equal:
                    # The algebra knows nothing of comparisons or bits, but the exact prover does.
                    theirs = {each.key for each in region.all[1]}
                    unshared = (each for each in region.all[0] if each.key not in theirs and each.constant is None)
                    odd = [each for each in unshared if each.name not in ROUNDING]
                    smaller = self._without(region, odd) if narrow else None
                    return self._assess(smaller, narrow=False) if smaller else unproved
            elif licence.adds_a_divisor(region):
                return Judgement(Ruling.REFUSED, region, _NEW_DIVISOR)
            is_one_kind, needs = needs is not None, needs or licence.in_general(region, self._rules)
            outermost = self._rules.rewrite_flags == "outermost"
            if reason := licence.refusal(region, needs, outermost):
                culprits = licence.fences(region) + [each for each, _ in licence.lacking(region, needs, outermost)]
                smaller = self._without(region, culprits) if narrow else None
                other = self._assess(smaller, narrow=False) if smaller else unproved
                if other.kind is not Ruling.UNPROVED:
                    return other
                looser = None if is_one_kind else licence.for_one_kind(region, strict=False)
                if looser and not licence.refusal(region, looser, outermost):
                    shows = partial(_special_values_differ, region)
                    return Judgement(Ruling.REFUSED, region, _NO_ROUNDING, shows=shows)
                if _may_be_contraction(region):
                    return _unproved(region, "it drops a rounding, which `contract` may or may not license")
                lack = Lack.FLAG if licence.refusal(region, needs, outermost=True) else Lack.INNER_FLAG
                return Judgement(Ruling.REFUSED, region, reason, lack=lack)
            if doubt := _of_modes(region, licence.regroups(region, needs)):
                return _unproved(region, doubt)
            if objection := (None if is_one_kind else _of_unlisted_step(region)) or self._of_zeros(region, needs):
                return objection
            return Judgement(Ruling.LICENSED, region, steps=licence.permission(region, needs))
        return unproved

    def _of_zeros(self, region: Region, needs: licence.Needs) -> Judgement | None:
        """The objection to a rewrite that changes the sign of a zero, with neither `nsz` nor `reassoc`."""
        if region.frees_zero or licence.regroups(region, needs):
            return None
        if any("nsz" in each.flags for each in region.target):
            return Judgement(Ruling.REFUSED, region, _SIGNED_ZERO, shows=partial(_both_are_zero, region))
        if not any(step is licence.MULTIPLYING or step.what == licence.IDENTITY.what for _, step in needs):
            return None
        shows = partial(_zeros_differ, region)
        refused = Judgement(Ruling.REFUSED, region, _SIGNED_ZERO, shows=shows)
        if any(map(shows, self.points.rows(SPECIAL))):
            return refused
        with suppress(UndecidedError):
            if (model := self._ladder.part(1 / 2).satisfy(opposite_zeros(region))) is None:
                return None
            if shows(point := self.points.at(model)):
                self.points.found.append(point)
                return refused
        return _unproved(region, "may change the sign of a zero")

    def _without(self, region: Region, culprits: list[Expression]) -> Region | None:
        """A smaller region, if some of these operations only cancel out or have an exact equal in the target."""
        smaller = region
        for each in region.all[0][-2::-1][:_SEARCH_LIMIT]:
            if each in culprits and each in smaller.all[0]:
                for aliases in self._as_atom(smaller, each):
                    if self._suffices(other := Region(*region.roots, region.closes, {**smaller.aliases, **aliases})):
                        smaller = other
                        break
        return None if smaller is region else smaller

    def _as_atom(self, region: Region, each: Expression) -> Iterator[dict[Expression, Atom]]:
        if each not in region.atoms:
            yield {each: each.atom}
        for other in region.all[1]:
            for signed in (other, other.negated()) if other.format is each.format else ():
                if self.seem_equal(each, signed) and self._refines(each, signed):
                    key, negative = region.atoms.get(other, other.atom)
                    if each.name != FENCE or not _bypassed(region, each, key):
                        yield {each: (key, negative ^ (signed is not other)), other: (key, negative)}


def _unproved(region: Region, doubt: str) -> Judgement:
    return Judgement(Ruling.UNPROVED, region, f"it is equal over the reals, but {doubt}")


def _may_be_contraction(region: Region) -> bool:
    """Whether only a conversion to a narrower format is left out, as back ends do under `contract`."""
    dropped = [each for each in region.rounded if each.name == "fptrunc" and each is not region.roots[0]]
    return bool(dropped) and all("contract" in each.flags for each in dropped) and same_but_for(region, "precision")


def _of_modes(region: Region, regroups: bool) -> str:
    """Why the floating-point environment may keep a rewrite from being the licensed one."""
    opened = region.source + region.target
    modes = {each.mode for each in opened if each.mode is not None and each.name in ROUNDING | CONVERSIONS}
    if len(modes) > 1:
        return "the rounding mode may differ"
    if not regroups and any(each.value != NEAREST for each in modes):
        negated = [each.args[-1] for each in opened if each.name == "fneg"]
        negated += [each.args[1] for each in opened if each.name == "fsub" and each.args[1].name != "fmul"]
        if any(each.name in ROUNDING and each not in region.atoms for each in negated):
            return "a negation may cross a directed rounding"
    return "the denormal mode may differ" if _changes_denormal_mode(region) else ""


def _changes_denormal_mode(region: Region) -> bool:
    """Whether an operation of the target's may treat subnormals otherwise than the source's of that format."""
    ours, theirs = ([each for each in side if each.name in ROUNDING] for side in (region.source, region.target))
    had: dict[object, set[object]] = {}
    for each in ours:
        had.setdefault(each.args[0].format, set()).add(each.denormals)
    return any(each.denormals not in had.get(each.args[0].format, {e.denormals for e in ours}) for each in theirs)


def _all_overlap(values: list[tuple[Ball, Ball]]) -> bool:
    return bool(values) and all(b.is_finite() and a.overlaps(b) for a, b in values)


def _bypassed(region: Region, fence: Expression, key: object) -> bool:
    """Whether the source also uses what a fence holds from outside it."""
    return any(each.key == key for each in below([region.roots[0]], lambda each: each is fence or each in region.atoms))


def _is_lone_operation(region: Region) -> bool:
    """Whether one arithmetic operation becomes at most one, which leaves nothing to regroup."""
    ours, theirs = region.rounded, [each for each in region.target if each.name in ROUNDING]
    divisors = (region.constant(each.args[1]) for each in ours + theirs if each.name == "fdiv")
    if any(each and not is_power_of_two(each) for each in divisors):
        return False
    return len(ours) == 1 >= len(theirs) and all(each.name in SUMS | {"fmul", "fdiv"} for each in ours + theirs)


def _both_are_zero(region: Region, point: Point) -> bool:
    """Whether both roots are zero, the source's exactly so, and no `nsz` of the source frees its sign."""
    source = region.roots[0]
    if not all(each.format.classify(point[each.term]) & ZERO for each in region.roots):
        return False
    return Balls(point, Fraction(0))[source].is_zero() and not any("nsz" in each.flags for each in below([source]))


def _zeros_differ(region: Region, point: Point) -> bool:
    return point[region.roots[0].term] != point[region.roots[1].term] and _both_are_zero(region, point)


def _special_values_differ(region: Region, point: Point) -> bool:
    """Whether just one side gives NaN, or the zeros differ, on an input that no rounding has a part in."""
    source, target = (each.format.classify(point[each.term]) & NAN != 0 for each in region.roots)
    return point.row in SPECIAL and (source != target or _zeros_differ(region, point))


def _narrowed(region: Region) -> list[Expression]:
    """The target's operations that round some inputs to a format narrower than any that the source rounds them to.

    The target's outermost operation may round as the source's outermost does."""

    def inputs(root: Expression) -> set[object]:
        beneath = below([root], region.atoms.__contains__)
        return {region.atoms[each][0] for each in beneath if each in region.atoms and each.constant is None}

    ours, theirs = ([e for e in side if e.name in ROUNDING | CONVERSIONS] for side in (region.source, region.target))
    if all(each.format.holds(f) for f in {region.roots[0].format, *(e.format for e in ours)} for each in theirs):
        return []
    last = region.roots[0] if region.roots[0].name == "fptrunc" else None
    is_inner = {inner for each in theirs for inner in below(each.args)}.__contains__

    def is_as_wide_as_the_source(each: Expression) -> bool:
        others = (other for other in (*ours, region.roots[0]) if other is not last or not is_inner(each))
        return any(each.format.holds(other.format) and inputs(each) <= inputs(other) for other in others)

    return [each for each in theirs if not is_as_wide_as_the_source(each)]


def _rounds_coarsely(narrowed: list[Expression], point: Point) -> bool:
    balls = Balls(point, Fraction(0))
    return any(not balls[each].contains(of_float(each.format, point[each.term])) for each in narrowed)


def _of_unlisted_step(region: Region) -> Judgement | None:
    """The objection to a step that holds over the reals, and of which no flag speaks."""
    ours, theirs = ({each.name[3:] for each in side if each.name in EXTREMA} for side in (region.source, region.target))
    had, has = ({each.format for each in side if each.name in CONVERSIONS} for side in (region.source, region.target))
    if ours and theirs - ours:
        step = "it trades one kind of minimum or maximum for another"
    elif had and has - had and not _narrowed(region):
        step = "it converts an integer to another format"
    elif not any(each.name in FUNCTIONS for each in region.source) and same_but_for(region, "precision"):
        step = "it only changes the formats in which the arithmetic is done"
    elif narrowed := _narrowed(region):
        step = f"the target's {narrowed[0].label} rounds to a narrower format than the source does"
        if not any("afn" in each.flags and each.name in FUNCTIONS for each in region.rounded):
            reason = f"it is equal over the reals, but {step}, which no flag licenses"
            return Judgement(Ruling.REFUSED, region, reason, shows=partial(_rounds_coarsely, narrowed))
    else:
        return None
    return _unproved(region, step)
