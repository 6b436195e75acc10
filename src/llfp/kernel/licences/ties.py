"""The source with its licensed rewrites carried out, which the target must then refine exactly.

The target runs first. Where a float of the source has a licensed equal in the target, it takes that value.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial

from llfp.ieee.formats import FINITE, INF, NAN
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.catalogue.c_library import c_library
from llfp.ir.model import Local
from llfp.kernel.licences.inputs import SharedInputs
from llfp.kernel.obligations import Obligation, refines
from llfp.kernel.plans import Planner
from llfp.kernel.sides import Sides
from llfp.reals.balls import Balls
from llfp.reals.expressions import FUNCTIONS, ROUNDING, SUMS, Expression, Expressions, Plain, below
from llfp.reals.judge import Judgement, RewriteJudge, Ruling
from llfp.reals.points import Points
from llfp.reals.region import Region
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.execution import DEFAULT_LIMITS, Limits
from llfp.semantics.machine import Machine
from llfp.semantics.state.history import Write
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, choose
from llfp.semantics.state.world import ERRNO_BLOCK
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.search import Conjecture, Search
from llfp.terms import floats
from llfp.terms.bits import any_, has_class
from llfp.terms.term import FALSE, SOURCE_CHOICE, TARGET_CHOICE, TRUE, Term, variables, walk

_VALUE_FLAGS = {"nnan": NAN, "ninf": INF}
_CANDIDATES = 4


@dataclass
class Tie:
    region: Region
    steps: list[str]
    """The kinds of licensed step. An approximation has none, and its error is yet to be bounded."""
    when: Term
    inputs_agree: Term = TRUE


class TiedSides(Sides):
    def __init__(
        self,
        exact: Sides,
        ladder: Ladder,
        approximate: bool = False,
        limits: Limits | None = None,
        planner: Planner | None = None,
        first: TiedSides | None = None,
    ) -> None:
        """With `approximate`, a value that may be approximated is also tied to one that is merely near it."""
        self.exact, self.options, self.ladder, self.approximate = exact, exact.goal.options, ladder, approximate
        self.first: TiedSides = first or self
        self.ties: list[Tie] = first.ties if first else []
        """Those of every run of this pair."""
        self.lost_domain_errors: list[Expression] = first.lost_domain_errors if first else []
        """The calls that report one in `errno`, where no call of their rewrite does."""
        self.judged: dict[Expression, Judgement] = {}
        """What kept a source value from being tied to its seeming equal."""
        self._changed: set[Expression] = set()
        self._settled: set[Expression] = set()
        self._writes: dict[Expression, tuple[Behaviour, range]] = {}
        self._by_size: dict[Balls, list[tuple[float, int, Expression]]] = {}
        self._first_tie = len(self.ties)
        super().__init__(exact, ladder, limits or exact.limits, planner)
        self.obligations = self._tied_obligations()
        self.is_rewritten = bool(self.ties)

    def _run_both(self) -> tuple[Behaviour, Behaviour]:
        self.world.shared_locals.update(self.exact.world.shared_locals)
        self._frees_flags = self.exact.source.ignores_exceptions
        if self.planner:
            self._run(self._machine(is_source=True))  # the target's loops are paired with the source's
        source, target = self._machine(is_source=True), self._machine(is_source=False)
        self.source, self.target = source.behaviour, target.behaviour
        self.plain = Plain(self.target, self.source)
        self.ours, self.theirs = Expressions(self.plain, self.goal.source), Expressions(self.plain, self.goal.target)
        self._inputs = SharedInputs(self.plain, self.source, self.target, self.pinned)
        points = Points(self.target, self.source)
        self.judge = RewriteJudge(self.world.rules, self.ladder, points, self._is_shared, self._refines)
        for machine, graph in ((target, self.theirs), (source, self.ours)):
            self._written, machine.watch = 0, partial(self._watch, machine, graph)
            self._run(machine)
        return self.source, self.target

    def again(self, limits: Limits = DEFAULT_LIMITS, planner: Planner | None = None) -> Sides:
        return TiedSides(self.exact, self.ladder, self.approximate, limits, planner, self.first)

    def sees_a_rewrite(self, term: Term) -> bool:
        terms = set(walk([self.plain(term)]))
        return any(_occurs(tie.region.roots[1], terms) and tie.region.roots[1].args for tie in self.ties)

    def apart_from_rewrites(self) -> TiedSides | None:
        """What the target owes whatever the rewritten values are, if their overflow might have excused it.

        A new operation may overflow, but the undefined behaviour which the tied source then has is not the source's."""
        if self.source_is_undefined is FALSE:
            return None
        roots = [tie.region.roots for tie in self.ties]
        lost = any_(~a.lane.poison & (b.lane.poison | ~floats.is_finite(b.term)) for a, b in roots)
        conditions = [each.condition for each in self.source.undefined]
        doubtful = set(filter(self.sees_a_rewrite, conditions))
        owed = [each for each in self.obligations if not self.sees_a_rewrite(each.holds)] if doubtful else []
        if not owed:
            return None
        apart = copy(self)
        apart.obligations, apart.is_whole = owed, False
        apart.source_is_undefined = ~self.plain(lost) | any_(each for each in conditions if each not in doubtful)
        return apart

    def _is_shared(self, each: Expression) -> bool:
        return each.key in self.ours.keys and each.key in self.theirs.keys

    def _refines(self, source: Expression, target: Expression) -> bool:
        if any(balls.point[source.term] != balls.point[target.term] for balls in self.judge.real_at(source, 8)):
            return False
        claim = Conjecture(*refines(source.lane, replace(target.lane, poison=FALSE), nan_bits=False))
        with suppress(UndecidedError):
            return Search([claim], FALSE, self.contexts, self.ladder_for_lemmas).refutation() is None
        return False

    def _may_hold(self, condition: Term) -> bool:
        with suppress(UndecidedError):
            return self.ladder_for_lemmas.satisfy(condition) is not None
        return True

    @property
    def ladder_for_lemmas(self) -> Ladder:
        return Ladder.within(min(1, self.ladder.remaining()), thorough=False)

    def _watch(self, machine: Machine, graph: Expressions, step: Step) -> None:
        side = machine.behaviour
        if self.ladder.remaining() <= 0:
            raise UndecidedError("timed out")
        side.trace.steps.append(step)
        written, self._written = range(self._written, len(side.memory.history)), len(side.memory.history)
        lanes = list(step.lanes)
        for place, lane in enumerate(lanes):
            if isinstance(lane, Float):
                each = graph.of(lane)
                if self.world.strict and each.instruction is step.instruction:
                    each.mode = machine.environment.rounding
                if written and each.instruction is step.instruction:
                    self._writes[each] = side, written
                if side is self.source and self._is_changed(each) and each not in self.judged:
                    lanes[place] = self._tie_to_an_equal(each, lane, step.path) or lane
        step.lanes = lanes

    def _is_changed(self, root: Expression) -> bool:
        """Whether the target lacks it, and a rewrite may be why."""
        for each in below([root], lambda each: each in self._changed or each.key in self.theirs.keys):
            operands = (arg.is_free or arg in self._changed for arg in each.args)
            if each.key not in self.theirs.keys and (each.is_free or any(operands)):
                self._changed.add(each)
        return root in self._changed

    def _near(self, source: Expression, tolerance: float) -> Iterator[Expression]:
        """The target's values of about the same size at one input, with the same sign. The likeliest come first."""
        for balls in self.judge.real_at(source, 1):
            if balls not in self._by_size:
                finite = ((place, e) for place, e in enumerate(self.theirs.expressions()) if balls[e].is_finite())
                self._by_size[balls] = sorted((abs(float(balls[e].mid())), place, e) for place, e in finite)
            value, table = balls[source], self._by_size[balls]
            size, radius = abs(float(value.mid())), min(4 * float(value.rad()), 1e300)
            low, high = (
                bisect_left(table, (size * (1 + side * tolerance) + side * radius, side * len(table)))
                for side in (-1, 1)
            )
            name = source.instruction and source.instruction.name
            found = [
                (
                    abs(other - size) > size * tolerance,  # after a cancellation, the radius takes in many
                    bool((balls[each] * value).mid() < 0),
                    not each.instruction or each.instruction.name != name,
                    -place,
                    each,
                )
                for other, place, each in table[low:high]
                if each.format is source.format
            ]
            yield from (each.negated() if opposite else each for _, opposite, _, _, each in sorted(found))

    def _tie_to_an_equal(self, source: Expression, lane: Float, when: Term) -> Float | None:
        tried: set[object] = set()
        for target in self._near(source, 2.0 ** -(min(source.format.precision, 40) // 2)):
            if len(tried) < _CANDIDATES and target.key not in tried and self.judge.seem_equal(source, target):
                tried.add(target.key)
                judgement = self.judge(source, target)
                if judgement.kind is Ruling.LICENSED:
                    return self._tie(lane, Tie(judgement.region, judgement.steps, when))
                self.judged.setdefault(source, judgement)
        if self.approximate and self._invites_approximation(source):
            for target in sorted(self._near(source, 0.25), key=lambda each: -each.term.order[1]):
                points = self.judge.real_at(source, 4)
                if all(abs(balls[target] - balls[source]) <= abs(balls[source]) / 4 for balls in points):
                    return self._as_approximation(lane, self.judge.changed(source, target), when)
        return None

    def _invites_approximation(self, source: Expression) -> bool:
        judgement = self.judged.get(source)
        if source.constant is not None and self.options.max_ulp is None and not source.has_fpmath:
            return False
        is_equal = judgement and judgement.kind in (Ruling.REFUSED, Ruling.UNPROVED)
        if judgement and is_equal and self.options.max_ulp is None and not source.has_fpmath:
            # A refined estimate can be exact over the reals.
            is_quotient = judgement.region.rounded == [source] and source.name == "fdiv" and "arcp" in source.flags
            is_fused = (
                judgement.region.rounded == [source] and source.name == "fma" and self.may_be_approximated(source)
            )
            return (is_quotient or is_fused) and not judgement.shows
        return self.may_be_approximated(source) and not (judgement and judgement.kind is Ruling.EXACT_OR_WRONG)

    def may_be_approximated(self, each: Expression) -> bool:
        afn = "afn" in each.flags and self.world.rules.afn == "approximate"
        if each.name == "fdiv":
            return afn or "arcp" in each.flags or each.has_fpmath
        is_function = each.name == "fma" or each.name in FUNCTIONS - {"ldexp", "powi"}
        return (afn and is_function) or (each.has_fpmath and each.name in ROUNDING)

    def _as_approximation(self, lane: Float, region: Region, when: Term) -> Float | None:
        if all(each.is_free for each in region.rounded) and any(map(self.may_be_approximated, region.rounded)):
            return self._tie(lane, Tie(region, [], when))
        return None

    def _tie(self, lane: Float, tie: Tie) -> Float | None:
        region = tie.region
        target = region.roots[1]
        if self.world.rules.value_flags not in ("poison", "strip") and gained_flags(region):
            return None  # the target's number would carry along what a violated flag yields
        kept = variables([each.lane.number for each in region.all[0] if each in region.atoms], SOURCE_CHOICE)
        copies = {each: theirs for each in kept if (theirs := self.plain(each)).depends & TARGET_CHOICE}
        stage = self.stages() if copies else {}
        if any(stage[ours] < stage[theirs] for ours, theirs in copies.items()):
            return None  # the source chooses once, and the target in each iteration
        made = {ours: theirs for ours, theirs in copies.items() if ours.data.role == "any"}
        if any(self.pinned.get(ours, theirs) is not theirs for ours, theirs in made.items()):
            return None
        self.ties.append(tie)
        self._settled.update(region.source, below(each for each in region.all[0] if each.constant is not None))
        self.pinned |= made
        # An approximation is not the source's expression over the reals, so no later rewrite may look into it.
        origin = lane.origin._replace() if lane.origin and tie.steps else None
        poison = lane.poison | _excused(region)
        tie.inputs_agree = self._inputs.agree(region)
        tied = replace(choose(tie.inputs_agree, target.lane, lane), poison=poison, origin=origin)
        self._settled.add(self.ours.of(tied))
        return tied

    def _waive_errno(self) -> None:
        """A rewrite of calls that set `errno` need not keep what they leave there."""
        for tie in self.ties[self._first_tie :]:
            if self._writes.keys().isdisjoint(tie.region.source):
                continue
            ours = self._drop_errno(tie.region.source, self.theirs.keys)
            if not self._drop_errno(tie.region.target, self._source_calls):
                self.lost_domain_errors += ours

    def _drop_errno(self, calls: list[Expression], kept: set[Hashable]) -> list[Expression]:
        """Forget what they write there. Gives those that could report a domain error."""
        reporting, domain_error = [], c_library(self.goal.source.module.triple).errno_codes[0]
        for each in (each for each in calls if each in self._writes and each.key not in kept):
            side, places = self._writes[each]
            history = side.memory.history
            for place in places:
                if isinstance(entry := history[place], Write) and entry.pointer.block.value == ERRNO_BLOCK:
                    history[place] = entry._replace(guard=FALSE)
                    if entry.lane.terms()[1].value == domain_error and self._may_hold(entry.guard):
                        reporting.append(each)
        return reporting

    @cached_property
    def _source_calls(self) -> set[Hashable]:
        return {each.key for each, (side, _) in self._writes.items() if side is self.source}

    def _tied_obligations(self) -> list[Obligation]:
        """One use of a value may be rewritten while another is not, so each float that is shown is looked at too."""
        self._waive_errno()
        count, owed = len(self.ties), list(map(self._tie_shown, self._owed()))
        if len(self.ties) > count and self._writes:
            self._waive_errno()
            others = [each for each in owed if each.kind != "errno"]
            owed = others + [each for each in self._owed() if each.kind == "errno"]
        return [each for each in owed if each.holds is not TRUE]

    def shown(self, obligation: Obligation) -> tuple[Expression, Expression] | None:
        source, target = obligation.lanes or (None, None)
        if isinstance(source, Float) and isinstance(target, Float):
            return self.ours.of(source), self.theirs.of(target)
        return None

    def _tie_shown(self, obligation: Obligation) -> Obligation:
        pair = self.shown(obligation)
        if self.ladder.remaining() <= 0:
            raise UndecidedError("timed out")
        if not (pair and obligation.lanes) or pair[0].atom == pair[1].atom:
            return obligation
        (ours, theirs), judgement, tied = obligation.lanes, self.judge(*pair), None
        assert isinstance(ours, Float) and isinstance(theirs, Float)
        if judgement.kind is Ruling.LICENSED:
            tied = self._tie(ours, Tie(judgement.region, judgement.steps, obligation.applies))
        elif judgement.kind is not Ruling.EXACT_OR_WRONG and self.approximate and self.options.max_ulp is not None:
            tied = self._as_approximation(ours, self.judge.changed(*pair), obligation.applies)
        if tied is None:
            if judgement.kind is not Ruling.DIFFERENT:
                self.judged[pair[0]] = judgement
            return obligation
        tied = replace(choose(self.ties[-1].inputs_agree, theirs, ours), poison=tied.poison, origin=tied.origin)
        met, wishes = refines(tied, theirs, self.world.rules.nan_bits == "compare")
        return obligation._replace(met=met, lanes=(tied, theirs), wishes=wishes)

    @cached_property
    def loose(self) -> list[Expression]:
        """The source's values that a rewrite may have changed, and that are not tied."""
        exact = {each for j in self.judged.values() if j.kind is Ruling.EXACT_OR_WRONG for each in j.region.source}
        return [
            each
            for each in self.ours.expressions()
            if each not in self._settled
            and (
                self.judged[each].kind is not Ruling.EXACT_OR_WRONG
                if each in self.judged
                else each.is_free and each.key not in self.theirs.keys and each not in exact and self._has_room(each)
            )
        ]

    @cached_property
    def _compared_freely(self) -> set[str]:
        """The values whose terms may move to the other side of a comparison."""
        compares = [each for each in reached_instructions(self.world.source) if each.opcode == "fcmp"]
        free = (each for each in compares if each.flags & {"reassoc", "arcp"})
        return {operand.name for each in free for operand in each.operands if isinstance(operand, Local)}

    def _has_room(self, each: Expression) -> bool:
        """A lone sum or product has nothing to be regrouped with, and one of a NaN or an infinity is never real."""
        if any(not arg.term.classes & FINITE for arg in each.args):
            return False
        if each.name not in SUMS | {"fmul"} or each.has_fpmath:
            return True
        if each.instruction and each.instruction.name in self._compared_freely:
            return True
        return any(arg.name in ROUNDING and arg.key not in self.theirs.keys for arg in below(each.args))

    def involved(self, obligation: Obligation) -> list[Expression]:
        """The loose values that an obligation may depend on."""
        pair, terms = self.shown(obligation), set(walk([self.plain(obligation.holds)]))
        inside = set(below(pair[:1] if pair else ()))
        doubtful = {each for each, judgement in self.judged.items() if judgement.kind is Ruling.UNPROVED}
        return [e for e in self.loose if e in inside or _occurs(e, terms) or (not pair and e in doubtful)]


def _occurs(each: Expression, terms: set[Term]) -> bool:
    return each.key in terms or (isinstance(each.key, Term) and floats.before_sign_changes(each.key) in terms)


def gained_flags(region: Region) -> list[str]:
    """The value flags of the target's new operations that no operation of the source's has."""
    ours, theirs = (frozenset().union(*(each.flags for each in side)) for side in (region.source, region.target))
    return [flag for flag in _VALUE_FLAGS if flag in theirs - ours]


def _excused(region: Region) -> Term:
    """Where a new operation breaks a value flag of the source's only since it rounds, and not through its inputs."""
    source, target = region.roots
    selects = any(each.name == "select" for each in region.source + region.target)
    inputs = {region.atoms[each][0] for each in region.all[0] if each in region.atoms}
    known = [each for each in region.all[1] if each not in region.atoms or region.atoms[each][0] in inputs]
    certain, conditions = [], []
    for flag, mask in _VALUE_FLAGS.items():
        carried = [flag in each.flags for each in region.source if each.args]
        if all(carried) and not selects and len(known) == len(region.all[1]):
            # Such an input makes the source poison anyway, and said this way it needs no solver.
            certain += [has_class(each.lane.number, mask) for each in known]
        elif any(carried):
            given = {each: has_class(each.lane.number, mask) for each in region.all[1] if each in region.atoms}
            is_real = ~source.lane.is_nan if mask == NAN else TRUE
            for each in region.target:
                given[each] = any_(given[arg] for arg in each.args)
                if flag in each.flags:
                    broken = any_(has_class(one.lane.number, mask) for one in (each, *each.args))
                    conditions.append(broken & ~given[each] & is_real)
    return any_(certain) | (target.lane.poison & any_(conditions))
