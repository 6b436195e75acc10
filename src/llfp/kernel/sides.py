"""A statement to prove, and its source and target run in one world."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from llfp.errors import UnsupportedError
from llfp.ir.analysis.addresses import symbols_in
from llfp.ir.analysis.callgraph import reached_instructions
from llfp.ir.analysis.constants import has_undef
from llfp.ir.analysis.lowering import lowerings
from llfp.ir.model import Function, Instruction
from llfp.ir.transform.scalable import uses_vscale
from llfp.ir.types import FloatType, scalar_of
from llfp.kernel.callees import defined_callees, shared_callees
from llfp.kernel.induction import Induction
from llfp.kernel.obligations import Obligation, Prover, obligations
from llfp.kernel.options import Options
from llfp.kernel.plans import Planner
from llfp.kernel.undef.calls import returns_undef
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.execution import DEFAULT_LIMITS, Limits, execute
from llfp.semantics.function_flags import implied_flags
from llfp.semantics.machine import Machine
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.path import Latitude
from llfp.semantics.state.values import Float, has_several_encodings
from llfp.semantics.state.world import Known, World
from llfp.solver.instantiation import Counterparts, default_for
from llfp.solver.ladder import Ladder
from llfp.solver.nan_matching import Computed
from llfp.solver.search import Conjecture, Search, pin
from llfp.terms.bits import all_, any_
from llfp.terms.term import CHOICE, FALSE, SOURCE_CHOICE, TARGET_CHOICE, TRUE, Term


def _may_lose_an_undef_constant(function: Function) -> bool:
    """Whether a loop or a callee that is not run may turn a pointer to such a constant into an unknown one."""
    variables = function.module.globals
    if not variables or not (len(function.blocks) > 1 or defined_callees(function)):
        return False
    values = [value for each in reached_instructions(function) for value in each.operands]
    seen: set[str] = set()
    for value in values:
        for name in set(symbols_in(value)) - seen:
            seen.add(name)
            if (variable := variables.get(name)) and variable.constant and variable.initializer:
                if has_undef(variable.initializer):
                    return True
                values.append(variable.initializer)
    return False


def _shows_an_encoding(instruction: Instruction) -> bool:
    """Whether it tells a float that is not canonical from one that is."""
    if instruction.opcode == "bitcast":
        type_ = scalar_of(instruction.operands[0].type)
        return isinstance(type_, FloatType) and has_several_encodings(type_.format)
    return (instruction.callee_name or "").startswith("llvm.canonicalize")


@dataclass(frozen=True)
class Goal:
    """That the target refines the source. A proof keeps, as its hypotheses, whatever the other fields leave out."""

    source: Function
    target: Function
    options: Options
    ideal_libm: bool = False
    folding_error: int = 0
    undef_arguments: frozenset[int] = frozenset()
    undef_memory: bool = False
    opaque_callees: bool = False
    """Whether the functions that both sides call are left to proofs of their own."""
    strict_aliasing: bool = False

    def require_one_type(self) -> None:
        # A bad header is reported when the body is read.
        a, b = ((f.blocks and f.return_type, [each.type for each in f.parameters]) for f in (self.source, self.target))
        if a != b:
            raise UnsupportedError("a change of the function's type", self.target.span)

    @property
    def is_scalable(self) -> bool:
        return uses_vscale(self.source) or uses_vscale(self.target)

    @property
    def shared_callees(self) -> dict[str, Function]:
        return shared_callees(self.source, self.target, self.options.rules)

    def world(self, ladder: Ladder | None = None) -> World:
        self.require_one_type()
        source, target, rules = self.source, self.target, self.options.rules
        reached = (each for side in (source, target) for each in reached_instructions(side))
        return World(
            source,
            rules,
            ideal_libm=self.ideal_libm,
            folding_error=self.folding_error,
            poison_inputs=self.options.poison_inputs,
            undef_arguments=self.undef_arguments,
            undef_memory=self.undef_memory or _may_lose_an_undef_constant(target),
            odd_encodings=any(map(_shows_an_encoding, reached)),
            strict_aliasing=self.strict_aliasing,
            opaque=self.shared_callees if self.opaque_callees else {},
            lowered=lowerings(source, target),
            # The rest of the time is for deciding what has been run.
            deadline=ladder.deadline - ladder.remaining() / 4 if ladder else math.inf,
        )

    def flags_kept(self, function: Function) -> set[str]:
        """The fast-math attributes of one of the target's functions that the source has there too."""
        source = self.source
        before = source if function is self.target else source.module.functions.get(function.name, source)
        return implied_flags(function) & implied_flags(before)


class Sides:
    is_rewritten = False
    """Whether the source has had licensed rewrites carried out."""
    is_whole = True
    """Whether it has all the obligations of its goal."""
    unsteered: Behaviour | None = None
    """If these runs take one path, a run of the source on all."""

    def __init__(
        self,
        origin: Goal | Sides,
        ladder: Ladder | None = None,
        limits: Limits = DEFAULT_LIMITS,
        planner: Planner | None = None,
        known: Known | None = None,
    ) -> None:
        """Run a goal, or that of an earlier pair with its numbering of globals. Without a planner, loops unroll."""
        self.goal: Goal = origin if isinstance(origin, Goal) else origin.goal
        self.world: World = (
            origin.world(ladder) if isinstance(origin, Goal) else replace(origin.world, known=known, consulted={})
        )
        self.limits, self.planner = limits, planner
        self.induction = Induction(planner)
        self.pinned: dict[Term, Term] = {}
        """Choices of the source that are made for good."""
        self.proving_search: Search | None = None
        self._frees_flags = False
        self.source, self.target = self._run_both()

    def _run_both(self) -> tuple[Behaviour, Behaviour]:
        source = self._run(self._machine(is_source=True))
        if self._frees_flags:
            source = self._run(self._machine(is_source=True))
        return source, self._run(self._machine(is_source=False))

    def _machine(
        self, is_source: bool, make: Callable[..., Machine] = Machine, choices: Choices | None = None
    ) -> Machine:
        choices = choices or Choices(SOURCE_CHOICE if is_source else TARGET_CHOICE)
        if not is_source:
            return make(self.world, self.goal.target, choices, latitude=Latitude(False, self.goal.flags_kept))
        machine = make(self.world, self.goal.source, choices)
        machine.behaviour.ignores_exceptions = self._frees_flags
        return machine

    def _run(self, machine: Machine) -> Behaviour:
        is_source = machine.choices.side == SOURCE_CHOICE
        at_loop = partial(self.induction.cut, machine, is_source) if self.planner else None
        self.induction.start(is_source)
        run = execute(machine, self.limits, at_loop=at_loop)
        # An `fpexcept.ignore` operation frees the flags at earlier reads too, which takes a second run.
        self._frees_flags |= run.ignores_exceptions and run.trace.reads_flags
        if returns_undef(run):
            run.omissions.add("undef is passed as a `returned` argument")
        return run

    def again(self, limits: Limits = DEFAULT_LIMITS, planner: Planner | None = None) -> Sides:
        """The same pair, within other limits or by another plan."""
        return Sides(self, None, limits, planner)

    def replayed(self, known: Known) -> Sides:
        """The pair as it is, run on given inputs."""
        return Sides(self, None, DEFAULT_LIMITS if self.planner else self.limits, known=known)

    def _owed(self, is_met: Prover = lambda claim, _: claim is TRUE) -> list[Obligation]:
        owed = [*self.induction.obligations(self.source, self.target), *obligations(self.source, self.target, is_met)]
        return [each for each in owed if each.met is not TRUE]

    @cached_property
    def obligations(self) -> list[Obligation]:
        return self._owed()

    @cached_property
    def source_is_undefined(self) -> Term:
        return any_(each.condition for each in self.source.undefined)

    @property
    def unfinished(self) -> Term:
        return self.source.unfinished | self.target.unfinished

    @property
    def uses_libm(self) -> bool:
        return self.source.trace.uses_libm or self.target.trace.uses_libm

    @property
    def assumptions(self) -> list[Term]:
        """The target may rely on what the source's callers promise, and by induction on its own recursive calls."""
        source, target = self.source, self.target
        stated = source.assumptions + source.preconditions + target.assumptions + target.by_recursion
        return stated + source.memory.successes_beyond(target.memory)

    @property
    def excuse(self) -> Term:
        """Where the target owes nothing, or nothing that these runs can tell."""
        unknown = self.unfinished
        if self.source.diverges is not FALSE:
            # All that such a source does is known, and none of it allows undefined behaviour.
            unknown &= ~(self.source.diverges & any_(each.condition for each in self.target.undefined))
        return self.source_is_undefined | unknown | ~all_(self.assumptions)

    @property
    def contexts(self) -> dict[Term, tuple[Term, ...]]:
        return self.source.choices.made | self.target.choices.made

    def search(
        self,
        ladder: Ladder,
        owed: list[Obligation] | None = None,
        excuse: Term = FALSE,
        pinned: dict[Term, Term] | None = None,
    ) -> Search:
        """The search for a refutation, of all the obligations or the given ones, with a further excuse and choices."""
        claims = [Conjecture(each.holds, each.wishes) for each in (self.obligations if owed is None else owed)]
        excuse |= self.excuse
        pinned = (pinned or {}) | self.pinned
        if pinned:
            claims, excuse = pin(claims, excuse, pinned)
        if self.induction.source:
            early = self._choices_outside_loops([excuse, *(each.holds for each in claims)])
            (claims, excuse), pinned = pin(claims, excuse, early), early | pinned
        results = _computed_by(self.source, with_inputs=False), _computed_by(self.target, with_inputs=True)
        return Search(claims, excuse, self.contexts, ladder, results, pinned)

    def lost_undef(self, search: Search) -> Iterator[str]:
        """Where a proof has used that this run takes an undef for one value."""
        return iter(())

    def stages(self) -> dict[Term, int]:
        """For each choice, how many loops had been entered when it was made."""
        return {
            choice: sum(each.choices_before <= place for each in cuts)
            for side, cuts in ((self.source, self.induction.source), (self.target, self.induction.target))
            for place, choice in enumerate(side.choices.made)
        }

    def _choices_outside_loops(self, roots: list[Term]) -> dict[Term, Term]:
        """A choice made before a loop holds in every iteration, so it may copy only what is made before it too."""
        counterparts, stage = Counterparts(self.contexts, roots).of, self.stages()
        return {
            choice: other
            if (other := counterparts.get(choice)) is not None and stage[other] <= stage[choice]
            else default_for(choice)
            for choice in self.source.choices.made
            if stage[choice] < len(self.induction.source)
        }


def _computed_by(side: Behaviour, with_inputs: bool) -> list[Computed]:
    """The results of the side's operations that choose a NaN, each as it first appears."""
    found: dict[Term, Computed | None] = {}
    for step in side.trace.steps:
        for lane in step.lanes:
            if isinstance(lane, Float) and lane.nan_sign.op == "var" and lane.nan_sign.depends & CHOICE:
                # `canonicalize` chooses a sign only, and may share its fraction with another value.
                is_own = lane.origin is not None and lane.origin.name != "canonicalize"
                found.setdefault(lane.nan_sign, Computed(lane.number, lane.nan_fraction) if is_own else None)
            elif isinstance(lane, Float) and with_inputs and lane.origin is None and lane.number.value is None:
                # An argument or a load may stand for an operation that the target has dropped.
                found.setdefault(lane.number, Computed(lane.number, lane.nan_fraction))
    return [each for each in found.values() if each]
