"""A run of the source that follows the target's, so that a long function is compared a small step at a time.

One rewritten instruction would make every later term differ. So the target runs first. The source then makes the
target's choices, and where a value is proved equal to one of the target's it takes that term, after which the sides
share their terms again. Both only narrow what the source may do, so a proof stands. A refutation is only a hint.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from llfp.ieee.formats import Format
from llfp.ir.model import Function
from llfp.kernel.obligations import Obligation, obligations
from llfp.kernel.sides import Sides
from llfp.kernel.undef.fixed import FixedUndef, Operations
from llfp.semantics.execution import Limits, execute
from llfp.semantics.machine import LOOP, Machine, Step
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.values import Float, Int, Lane, Pointer
from llfp.semantics.state.world import Known, World
from llfp.solver.instantiation import Counterparts, Wish, Witness
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.locality import LocalProver
from llfp.tactics.lookalikes import Lookalikes
from llfp.terms import floats
from llfp.terms.bits import conjuncts, eq, zero_flip_of
from llfp.terms.rewriting import substitute
from llfp.terms.term import SOURCE_CHOICE, TARGET_CHOICE, TRUE, UNDEF, Term, constant, variables, walk

_PATIENCE = 64


def _turn(machine: Machine) -> int:
    """How many loops have been entered. A choice made before a loop holds throughout, so it may copy no later one."""
    return len(machine.choices_before_loop)


def _situation(role: str, context: tuple[Term, ...], width: int) -> tuple[object, ...]:
    """Which NaN is passed on does not depend on signs."""
    is_unsigned = role.startswith("nan-") and role != "nan-sign"
    return role, width, *(floats.abs_(each) if is_unsigned and each.classes else each for each in context)


class _Leading(Choices):
    def __init__(self, machine: Machine) -> None:
        super().__init__(TARGET_CHOICE)
        self._machine = machine
        self.by_situation: dict[tuple[object, ...], list[tuple[Term, Term, int]]] = defaultdict(list)
        """Each choice, where it is made, and in which turn."""

    def make(self, role: str, *context: Term, width: int = 1, f: Format | None = None, undef: bool = False) -> Term:
        choice, machine = super().make(role, *context, width=width, f=f, undef=undef), self._machine
        made = choice, machine.reach, _turn(machine)
        if not choice.depends & UNDEF:
            self.by_situation[_situation(role, context, width)].append(made)
        return choice


class _Following(Choices):
    def __init__(self, machine: Machine, leading: _Leading) -> None:
        super().__init__(SOURCE_CHOICE)
        self._machine, self._leading = machine, leading
        self._copied: set[Term] = set()
        self.turn: dict[Term, int] = {}

    def make(self, role: str, *context: Term, width: int = 1, f: Format | None = None, undef: bool = False) -> Term:
        turn, here = _turn(self._machine), self._machine.reach
        alike = [each for each in self._leading.by_situation[_situation(role, context, width)] if each[2] <= turn]
        if undef or not alike:
            self.turn[own := super().make(role, *context, width=width, f=f, undef=undef)] = turn
            return own
        path = set(conjuncts(here))
        choice, _, _ = min(
            alike,
            key=lambda each: (not path.issuperset(conjuncts(each[1])), each[0] in self._copied, each[1] is not here),
        )
        self._copied.add(choice)
        return choice


def _scene(source: Machine) -> object:
    """What a run of the source tells the target's of its locals and loops."""
    loops = [(each.instruction, *each.variables) for each in source.events if each.name.startswith(LOOP)]
    return dict(source.memory.shared_numbers), loops


class FollowingSides(Sides):
    source: FixedUndef
    target: FixedUndef

    def __init__(self, world: World, target: Function, limits: Limits, ladder: Ladder) -> None:
        self.world, self.limits, self.pinned, self._ladder = world, limits, {}, ladder
        self._combined: Operations = {}
        scout = execute(world, world.source, SOURCE_CHOICE, limits, machine=self._machine(world.source, SOURCE_CHOICE))
        self._floats: dict[Term, tuple[Float, int]] = {}
        """The target's floats by their numbers, with and without a freed sign of zero, each with its turn."""
        self.target = self._machine(target, TARGET_CHOICE)
        self.target.choices = leading = _Leading(self.target)
        self.target.watch = self._watch_target
        execute(world, target, TARGET_CHOICE, limits, machine=self.target)

        self._lookalikes = Lookalikes(term for step in self.target.steps for term in _values(step))
        self._prover = LocalProver(self._lookalikes.common, ladder)
        self._equals: dict[Term, list[tuple[Term, Term]]] = defaultdict(list)
        """For a term of the source, where it has been looked into, and what it became there."""
        self._learnt, self._misses = (0, 0), 0

        self.source = self._machine(world.source, SOURCE_CHOICE)
        self.source.choices = self._choices = _Following(self.source, leading)
        self.source.watch = self._watch
        self.source.ignores_exceptions = scout.ignores_exceptions and scout.reads_flags
        execute(world, world.source, SOURCE_CHOICE, limits, machine=self.source)
        if _scene(self.source) != _scene(scout):
            raise UndecidedError("the source took another course")

    def _machine(self, function: Function, side: int) -> FixedUndef:
        machine = FixedUndef(self.world, function, side, self._combined)
        machine.memory.trusts_types = True
        return machine

    def again(self, known: Known | None = None, limits: Limits | None = None) -> Sides:
        """A replay is of the source as it is, and a loop that it comes upon is run and not cut."""
        if known is not None:
            return super().again(known, Limits())
        world = replace(self.world, consulted={})
        return FollowingSides(world, self.target.function, limits or self.limits, self._ladder)

    def _learn(self) -> None:
        """Whatever excuses the target may be taken not to happen."""
        source, (undefined, assumed) = self.source, self._learnt
        for each in source.undefined[undefined:]:
            self._prover.learn(~each.condition)
        for fact in source.assumptions[assumed:]:
            self._prover.learn(fact)
        self._learnt = len(source.undefined), len(source.assumptions)

    def _watch_target(self, step: Step) -> None:
        self.target.steps.append(step)
        self.target.combine_uses(step)
        if self.target.choices.has_undef:
            step.lanes = list(map(self._without_idle_undef, step.lanes))
        for lane in step.lanes:
            if isinstance(lane, Float):
                for number in (lane.number, zero_flip_of(lane.number)[1]):
                    self._floats.setdefault(number, (lane, _turn(self.target)))

    def _without_idle_undef(self, lane: Lane) -> Lane:
        if not (isinstance(lane, Int) and lane.bits.depends & UNDEF):
            return lane
        zeros = {each: constant(each.sort, 0) for each in variables([lane.bits], UNDEF)}
        plain = substitute(lane.bits, zeros, UNDEF)
        prover = LocalProver(set(walk([plain])) & set(walk([lane.bits])), self._ladder)
        return replace(lane, bits=plain) if prover.rules_out(~eq(lane.bits, plain), TRUE) else lane

    def _watch(self, step: Step) -> None:
        if self._ladder.remaining() <= 0:
            raise UndecidedError("timed out")
        self.source.steps.append(step)
        self.source.combine_uses(step)
        if step.lanes:
            step.lanes = [self._tied(lane, step.reach & ~lane.poison) for lane in step.lanes]

    def _tied(self, lane: Lane, where: Term) -> Lane:
        lane = self._without_idle_undef(lane)
        self._lookalikes.note(lane.terms())
        if isinstance(lane, Pointer):
            return replace(lane, offset=self._equal(lane.offset, where))
        if not isinstance(lane, Float):
            return replace(lane, bits=self._equal(lane.bits, where))
        number, unflipped = lane.number, zero_flip_of(lane.number)[1]
        if not (number.depends & SOURCE_CHOICE and unflipped in self._floats):
            number = self._equal(number, where)
        theirs, turn = self._floats.get(number) or self._floats.get(unflipped) or (None, 0)
        if theirs is None or turn > _turn(self.source):
            return replace(lane, number=number)
        number = self._as_theirs(number, theirs.number, where) if number.depends & SOURCE_CHOICE else number
        is_nan = where & floats.is_nan(number)
        sign = self._as_theirs(lane.nan_sign, theirs.nan_sign, is_nan)
        fraction = self._as_theirs(lane.nan_fraction, theirs.nan_fraction, is_nan)
        return replace(lane, number=number, nan_sign=sign, nan_fraction=fraction)

    def _equal(self, term: Term, where: Term) -> Term:
        """A term of the target that is proved equal to this one wherever it counts, or else itself."""
        if self._lookalikes.has(term) or term.depends & UNDEF:
            if term.classes and term.args:
                self._misses = 0  # a float that both sides compute
            return term
        path = set(conjuncts(where))
        for before, equal in self._equals[term]:
            if path.issuperset(conjuncts(before)) and (equal is not term or before is where):
                return equal
        self._misses += 1
        if self._misses > _PATIENCE and self._misses.bit_count() > 2:
            return term  # the sides seem to have parted for good, so look less and less often
        self._learn()
        candidates = self._lookalikes.of(term, where)
        equal = next((each for each in candidates if self._prover.rules_out(~eq(term, each), where)), term)
        if equal is not term:
            self._misses = 0
        self._equals[term].append((where, equal))
        self._lookalikes.note([equal])
        return equal

    def _as_theirs(self, bits: Term, wanted: Term, where: Term) -> Term:
        """The target's NaN bits or zero, if the source can choose them. Those choices are then made for good."""
        if self._lookalikes.has(bits) or (bits.depends | wanted.depends) & UNDEF:
            return bits
        source, fresh = self.source, [each for each in variables([bits], SOURCE_CHOICE) if each not in self.pinned]
        if any(self._choices.turn.get(each) != _turn(source) for each in fresh):
            return bits
        witness = Witness(Counterparts({}, ()), self.pinned, [Wish(bits, wanted)], copies=False)
        self._learn()
        if not self._prover.rules_out(~eq(witness.resolve(bits), wanted), where):
            return bits
        self.pinned.update((each, witness.resolve(each)) for each in fresh)
        self._lookalikes.note([wanted])
        return wanted

    @cached_property
    def obligations(self) -> list[Obligation]:
        """Those that their neighbourhoods do not prove."""
        self._learn()
        for fact in self.target.assumptions:
            self._prover.learn(fact)
        self._lookalikes.note(each.condition for each in self.source.undefined)
        return [each for each in self._in_parts() if not self._is_met(each.met, each.applies)]

    def _is_met(self, claim: Term, where: Term) -> bool:
        return self._prover.rules_out(~claim, where)

    def _in_parts(self) -> Iterator[Obligation]:
        ours = {each.condition for each in self.source.undefined}
        for condition in dict.fromkeys(each.condition for each in self.target.undefined if each.condition not in ours):
            yield Obligation("defined", TRUE, ~condition)
        yield from (each for each in obligations(self.source, self.target, self._is_met) if each.kind != "defined")


def _values(step: Step) -> Iterator[Term]:
    return (term for lane in step.lanes for term in lane.terms())
