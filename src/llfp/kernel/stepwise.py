"""A run of the source that follows the target's, so that a long function is compared a small step at a time.

One rewritten instruction would make every later term differ. So the target runs first. The source then makes the
target's choices, and where a value is proved equal to one of the target's it takes that term, after which the sides
share their terms again. Both only narrow what the source may do, so a proof stands. A refutation is only a hint.
A guide proposes the choices and the equal values.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple, Protocol

from llfp.ieee.formats import Format
from llfp.kernel.obligations import Obligation
from llfp.kernel.plans import Planner
from llfp.kernel.sides import Goal, Sides
from llfp.kernel.undef.fixed import FixedUndef, Operations
from llfp.kernel.undef.steering import FOLLOWS_UNDEF, steering
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.execution import DEFAULT_LIMITS, Limits
from llfp.semantics.machine import Machine
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Int, Lane, Pointer
from llfp.solver.instantiation import Counterparts, Instantiation, Wish
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.locality import LocalProver
from llfp.solver.search import Search
from llfp.terms import floats
from llfp.terms.bits import conjuncts, eq, zero_flip_of
from llfp.terms.rewriting import substitute
from llfp.terms.term import SOURCE_CHOICE, TARGET_CHOICE, TRUE, UNDEF, Term, constant, variables, walk


class Situation(NamedTuple):
    """Where a choice is made."""

    role: str
    context: tuple[Term, ...]
    width: int
    path: Term
    stage: int
    """How many loops have been entered. A choice made before a loop holds throughout, so it may copy no later one."""
    payloads: frozenset[Term] = frozenset()
    """For a choice of a NaN, those of the instruction's operands."""
    is_call: bool = False


class Guide(Protocol):
    @property
    def common(self) -> Container[Term]:
        """The terms that both sides have so far, which a local proof need not look into."""

    def note(self, ours: Iterable[Term]) -> None:
        """The source has come to these terms."""

    def has(self, term: Term) -> bool:
        """Whether the target has the term already."""

    def equal(self, term: Term, where: Term, is_proved: Callable[[Term], bool]) -> None:
        """Propose terms that the source's may equal, until one is proved to."""

    def choice(self, situation: Situation) -> Term | None:
        """The choice of the target that the source should copy, or a constant."""


MakeGuide = Callable[[Behaviour, Mapping[Term, Situation]], Guide]
"""From the target's run, and its choices that may be copied."""


class WatchedChoices(Choices):
    def __init__(self, side: int, situated: Callable[..., Situation], copy: Callable[[Situation], Term | None]) -> None:
        super().__init__(side)
        self._situated, self._copy = situated, copy
        self.situations: dict[Term, Situation] = {}

    def make(self, role: str, *context: Term, width: int = 1, f: Format | None = None, undef: bool = False) -> Term:
        situation = self._situated(role, context, width)
        if not undef and (theirs := self._copy(situation)) is not None:
            return theirs
        if not (own := super().make(role, *context, width=width, f=f, undef=undef)).depends & UNDEF:
            self.situations[own] = situation
        return own


class Following(Sides):
    """How the source copies the target's choices and takes its terms."""

    _make_guide: MakeGuide
    _ladder: Ladder
    _theirs: WatchedChoices
    _ours: WatchedChoices

    def _choices(self, is_source: bool, running: Callable[[], Machine]) -> WatchedChoices:
        def situated(role: str, context: tuple[Term, ...], width: int) -> Situation:
            machine = running()
            operands = chain.from_iterable(machine.step.operands if role.startswith("nan-") else ())
            payloads = frozenset(e.nan_fraction for e in operands if isinstance(e, Float) and e.number.value is None)
            is_call = machine.instruction.call is not None
            if (machine.instruction.callee_name or "").startswith("llvm.vector.reduce."):
                payloads, is_call = frozenset(), False  # its steps stand for the instructions of a chain
            return Situation(role, context, width, machine.path, self._stage(is_source), payloads, is_call)

        if is_source:
            return WatchedChoices(SOURCE_CHOICE, situated, self._copy)
        self._floats: dict[Term, tuple[Float, int]] = {}
        """The target's floats by their numbers, with and without a freed sign of zero, each with its stage."""
        return WatchedChoices(TARGET_CHOICE, situated, lambda _: None)

    def _stage(self, is_source: bool) -> int:
        return len(self.induction.source if is_source else self.induction.target)

    def _note_floats(self, step: Step) -> None:
        """Of a step of the target."""
        for lane in step.lanes:
            if isinstance(lane, Float):
                for number in (lane.number, zero_flip_of(lane.number)[1]):
                    self._floats.setdefault(number, (lane, self._stage(False)))

    def _start_following(self, source: Behaviour, target: Behaviour, given: Iterable[Term]) -> None:
        """Once the target has run, and has assumed what is given."""
        self._followed_run, self._guide = source, self._make_guide(target, self._theirs.situations)
        self._prover = LocalProver(self._guide.common, self._ladder)
        for fact in given:
            self._prover.learn(fact)
        self._equals: dict[Term, list[tuple[Term, Term]]] = defaultdict(list)
        """For a term of the source, where it has been looked into, and what it became there."""
        self._learnt = 0, 0, 0

    def _new_undefined(self) -> Iterator[Obligation]:
        """Being defined, as one obligation for each condition that the source lacks."""
        ours = {each.condition for each in self.source.undefined}
        for condition in dict.fromkeys(each.condition for each in self.target.undefined if each.condition not in ours):
            yield Obligation("defined", TRUE, ~condition)

    def _is_the_sources(self, fact: Term) -> bool:
        """Whether the source as it is written has this excuse."""
        return True

    def _copy(self, situation: Situation) -> Term | None:
        choice = self._guide.choice(situation)
        if choice is not None and choice.value is not None:
            return choice if choice.sort == situation.width else None
        theirs = None if choice is None else self._theirs.situations.get(choice)
        return choice if theirs and theirs.width == situation.width and theirs.stage <= situation.stage else None

    def _learn(self) -> None:
        """Whatever excuses the target may be taken not to happen."""
        source, (undefined, assumed, promised) = self._followed_run, self._learnt
        excuses = (~each.condition for each in source.undefined[undefined:])
        for fact in (*excuses, *source.assumptions[assumed:], *source.preconditions[promised:]):
            if self._is_the_sources(fact):
                self._prover.learn(fact)
        self._learnt = len(source.undefined), len(source.assumptions), len(source.preconditions)

    def _without_idle_undef(self, lane: Lane) -> Lane:
        if not (isinstance(lane, Int) and lane.bits.depends & UNDEF):
            return lane
        zeros = {each: constant(each.sort, 0) for each in variables([lane.bits], UNDEF)}
        plain = substitute(lane.bits, zeros, UNDEF)
        prover = LocalProver(set(walk([plain])) & set(walk([lane.bits])), self._ladder)
        return replace(lane, bits=plain) if prover.rules_out(~eq(lane.bits, plain), TRUE) else lane

    def _followed(self, lane: Lane, where: Term) -> Lane:
        lane = self._without_idle_undef(lane)
        self._guide.note(lane.terms())
        if isinstance(lane, Pointer):
            return replace(lane, offset=self._equal(lane.offset, where))
        if not isinstance(lane, Float):
            return replace(lane, bits=self._equal(lane.bits, where))
        number, unflipped = lane.number, zero_flip_of(lane.number)[1]
        if not (number.depends & SOURCE_CHOICE and unflipped in self._floats):
            number = self._equal(number, where)
        theirs, stage = self._floats.get(number) or self._floats.get(unflipped) or (None, 0)
        if theirs is None or stage > self._stage(True):
            return replace(lane, number=number)
        number = self._as_theirs(number, theirs.number, where) if number.depends & SOURCE_CHOICE else number
        is_nan = where & floats.is_nan(number)
        sign = self._as_theirs(lane.nan_sign, theirs.nan_sign, is_nan)
        fraction = self._as_theirs(lane.nan_fraction, theirs.nan_fraction, is_nan)
        return replace(lane, number=number, nan_sign=sign, nan_fraction=fraction)

    def _known_equal(self, term: Term, where: Term) -> Term | None:
        """What the term became in this run, at a place that the condition implies."""
        known = set(conjuncts(where))
        for before, equal in self._equals.get(term, ()):
            if known.issuperset(conjuncts(before)) and (equal is not term or before is where):
                return equal
        return None

    def _equal(self, term: Term, where: Term) -> Term:
        """A term that is proved equal to this one wherever it counts, or else itself."""
        if self._guide.has(term) or term.depends & UNDEF:
            return term
        if (equal := self._known_equal(term, where)) is not None:
            return equal
        proved = [term]

        def is_proved(other: Term) -> bool:
            self._learn()
            if other.sort == term.sort and self._prover.rules_out(~eq(term, other), where):
                proved.append(other)
            return proved[-1] is other

        self._guide.equal(term, where, is_proved)
        self._equals[term].append((where, proved[-1]))
        return proved[-1]

    def _as_theirs(self, bits: Term, wanted: Term, where: Term) -> Term:
        """The target's NaN bits or zero, if the source can choose them. Those choices are then made for good."""
        if self._guide.has(bits) or (bits.depends | wanted.depends) & UNDEF:
            return bits
        fresh, made = (
            [each for each in variables([bits], SOURCE_CHOICE) if each not in self.pinned],
            self._ours.situations,
        )
        if any(each not in made or made[each].stage != self._stage(True) for each in fresh):
            return bits
        witness = Instantiation(Counterparts({}, ()), self.pinned, [Wish(bits, wanted)], copies=False)
        self._learn()
        if not self._prover.rules_out(~eq(witness.resolve(bits), wanted), where):
            return bits
        self.pinned.update((each, witness.resolve(each)) for each in fresh)
        self._guide.note([wanted])
        return wanted


class StepwiseSides(Following):
    def __init__(self, origin: Goal | Sides, ladder: Ladder, planner: Planner | None, make_guide: MakeGuide) -> None:
        self._make_guide, self._ladder = make_guide, ladder
        super().__init__(origin, ladder, DEFAULT_LIMITS, planner)

    def again(self, limits: Limits = DEFAULT_LIMITS, planner: Planner | None = None) -> Sides:
        return StepwiseSides(self, self._ladder, planner, self._make_guide)

    def _watched(self, is_source: bool, combined: Operations) -> tuple[FixedUndef, WatchedChoices]:
        choices = self._choices(is_source, lambda: machine)
        machine: Machine = self._machine(is_source, partial(self._kind_of_machine(is_source), combined), choices)
        assert isinstance(machine, FixedUndef)
        return machine, choices

    def _kind_of_machine(self, is_source: bool) -> Callable[..., FixedUndef]:
        return FixedUndef

    def _scene(self, combined: Operations) -> Behaviour:
        """Run the source alone, since its locals and loops set the scene."""
        return self._run(self._machine(True, partial(FixedUndef, combined)))

    def _given(self) -> Sequence[Term]:
        """What the target's run has assumed."""
        return ()

    def _run_both(self) -> tuple[Behaviour, Behaviour]:
        combined: Operations = {}
        gaps = self._scene(combined).proof_gaps
        leader, self._theirs = self._watched(False, combined)
        leader.watch = partial(self._watch_target, leader)
        self._leader, target = leader, self._run(leader)

        self._follower, self._ours = self._watched(True, combined)
        self._start_following(self._follower.behaviour, target, self._given())
        self._follower.watch = self._watch_source
        self._follower.behaviour.proof_gaps |= gaps  # a copied choice does not show as one
        return self._run(self._follower), target

    def _watch_target(self, machine: FixedUndef, step: Step) -> None:
        machine.trace.steps.append(step)
        machine.combine_uses(step)
        if machine.choices.has_undef:
            step.lanes = list(map(self._without_idle_undef, step.lanes))
        self._note_floats(step)

    def _watch_source(self, step: Step) -> None:
        if self._ladder.remaining() <= 0:
            raise UndecidedError("timed out")
        self._follower.trace.steps.append(step)
        self._follower.combine_uses(step)
        if step.lanes:
            step.lanes = [self._followed(lane, step.path & ~lane.poison) for lane in step.lanes]

    @cached_property
    def obligations(self) -> list[Obligation]:
        """Those that their neighbourhoods do not prove."""
        for fact in self.assumptions:
            self._prover.learn(fact)
        self._learn()
        self._guide.note(each.condition for each in self.source.undefined)
        return [each for each in self._in_parts() if not self._is_met(each.met, each.applies)]

    def lost_undef(self, search: Search) -> Iterator[str]:
        if self._leader.has_undef and set(steering(self, search, self._leader.is_input)):
            yield FOLLOWS_UNDEF
        if self._leader.has_undef and self._leader.splits_a_store_of(self._follower):
            yield "several uses of undef make up what the source stores at once"
        if self._leader.gathers_lanes and self._follower.ties_lanes:
            yield "several uses of undef make up what the source may compute from one"

    def _is_met(self, claim: Term, where: Term) -> bool:
        return self._prover.rules_out(~claim, where)

    def _in_parts(self) -> Iterator[Obligation]:
        yield from self._new_undefined()
        yield from (each for each in self._owed(self._is_met) if each.kind != "defined")
