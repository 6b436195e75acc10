"""The two executions of a pair, with the calls, loops and locals by which their places correspond."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from llfp.ir.analysis.cfg import Loop, natural_loops
from llfp.ir.demangling import display_name
from llfp.ir.model import Attributes, Function, Instruction, Local
from llfp.kernel.induction import CutLoop
from llfp.kernel.obligations import Obligation, refines
from llfp.kernel.sides import Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.memory.contents import type_of
from llfp.semantics.state.blocks import locals_in, map_blocks
from llfp.semantics.state.records import Called, Step
from llfp.semantics.state.values import Lane, Pointer
from llfp.semantics.state.world import INDIRECT
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.terms.bits import all_, conjuncts, eq
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, Term, constant

_CLAIM_SECONDS = 2


class Requirement(NamedTuple):
    """What must hold wherever the source is defined, and what is wrong if it does not."""

    holds: Term
    reason: str


class Level(NamedTuple):
    """A running instruction, or a call that has led to it."""

    instruction: Instruction
    function: Function
    call: Called | None
    """The call that runs `function`, unless that is the one under check."""

    @property
    def entry(self) -> int:
        """The step at which its function was entered."""
        return self.call.steps.start if self.call else -1


def surely_implies(condition: Term, consequence: Term) -> bool:
    return consequence is TRUE or set(conjuncts(condition)).issuperset(conjuncts(consequence))


def callee_of(call: Called) -> str:
    site = call.instruction.call
    if call.callee:
        return call.callee.name
    return call.instruction.callee_name or getattr(site and site.callee, "text", INDIRECT)


def argument_attributes(call: Called) -> list[Attributes]:
    """Those at the call, and then those of the callee's parameters."""
    assert call.instruction.call
    declared = [each.attributes for each in call.callee.parameters] if call.callee else []
    return call.instruction.call.argument_attributes + declared


def described(call: Called) -> str:
    name = callee_of(call)
    return "an indirect call" if name == INDIRECT else f"a call of {display_name(name)}"


class SideRun:
    def __init__(self, behaviour: Behaviour, cuts: list[CutLoop]) -> None:
        self.cuts = cuts
        self.events, self.trace, self.memory = behaviour.events, behaviour.trace, behaviour.memory
        self.is_source = behaviour.choices.side == SOURCE_CHOICE
        self._loops: dict[Function, dict[Instruction, list[Loop]]] = {}
        self._unknown = {each.instruction for each in behaviour.trace.unknown_calls}

    def is_unknown(self, call: Called) -> bool:
        return call.instruction in self._unknown and not call.steps

    @cached_property
    def _enclosing(self) -> dict[int, tuple[Called, ...]]:
        found: dict[int, tuple[Called, ...]] = {}
        for call in reversed(self.trace.calls):
            if call.steps:
                found.update(dict.fromkeys(call.steps, (*found.get(call.steps.stop, ()), call)))
        return found

    def stack(self, instruction: Instruction, function: Function, step: int) -> list[Level]:
        """The calls that lead to a step, the outermost first, and then its own instruction."""
        calls = [each for each in self._enclosing.get(step, ()) if each.instruction is not instruction]
        places = [*((each.instruction, each.function) for each in calls), (instruction, function)]
        return [Level(*place, call) for place, call in zip(places, [None, *calls], strict=True)]

    def stack_of(self, call: Called) -> list[Level]:
        return self.stack(call.instruction, call.function, call.steps.stop)

    def loops(self, function: Function) -> dict[Instruction, list[Loop]]:
        """Those around each instruction, the outermost first."""
        if function not in self._loops:
            found = self._loops.setdefault(function, {})
            for loop in natural_loops(function).loops:
                for instruction in (each for block in loop.blocks for each in block.instructions):
                    found.setdefault(instruction, []).append(loop)
        return self._loops[function]

    def loops_around(self, level: Level) -> list[Loop]:
        return self.loops(level.function).get(level.instruction, [])

    def depth(self, stack: Iterable[Level]) -> int:
        return sum(len(self.loops_around(each)) for each in stack)

    @cached_property
    def _steps(self) -> dict[Instruction, list[int]]:
        found = defaultdict(list)
        for number, step in enumerate(self.trace.steps):
            found[step.instruction].append(number)
        return found

    def iteration(self, loop: Loop, step: int) -> tuple[int, Step]:
        """How often the header has run up to a step of the loop, on whichever paths, and its last run."""
        runs = self._steps[loop.header.instructions[0]]
        count = bisect_right(runs, step)
        return count, self.trace.steps[runs[count - 1]]

    def pointer_called(self, call: Called) -> list[Lane]:
        """Empty unless it is a value that is made only once."""
        callee = call.instruction.call and call.instruction.call.callee
        made = [each for each in self.trace.steps if isinstance(callee, Local) and each.instruction.name == callee.name]
        return made[0].lanes if len(made) == 1 else []

    def position(self, call: Called) -> Term | None:
        """Its place among the events, if it is one whenever it is made."""
        event = self.events[call.events.start] if call.events and self.is_unknown(call) else None
        return event.position if event and surely_implies(call.path, event.guard) else None


class Runs:
    def __init__(self, sides: Sides) -> None:
        self.sides = sides
        self.source = SideRun(sides.source, sides.induction.cut_loops(is_source=True))
        self.target = SideRun(sides.target, sides.induction.cut_loops(is_source=False))

    @cached_property
    def _counterparts(self) -> dict[int, int]:
        """For each local of the target, one of the source. For one that never escapes any guess is safe."""
        ours, theirs = self.sides.source.memory, self.sides.target.memory
        owners: dict[tuple[Term, Term], set[int]] = {}
        for access in ours.accesses:
            owners.setdefault((access.pointer.offset, access.size), set()).update(locals_in(access.pointer.block))
        votes: dict[int, Counter[int]] = {}
        for access in theirs.accesses:
            for block in locals_in(access.pointer.block):
                votes.setdefault(block, Counter()).update(owners.get((access.pointer.offset, access.size), ()))
        found = {
            block: max(
                each, key=lambda own: (each[own], ours.objects[own].name == theirs.objects[block].name, own == block)
            )
            for block, each in votes.items()
            if each
        }
        shared = {number: own for own, number in ours.shared_numbers.items()}
        return found | {own: shared[number] for own, number in theirs.shared_numbers.items() if number in shared}

    def as_in_source(self, block: Term) -> Term:
        """A block of the target."""
        if not locals_in(block):
            return block
        numbers = self._counterparts
        return map_blocks(
            block, lambda each: constant(each.sort, numbers[each.value]) if each.value in numbers else each
        )

    def are_alike(self, ours: list[Lane], theirs: list[Lane]) -> Term:
        if list(map(type_of, ours)) != list(map(type_of, theirs)):
            return FALSE
        theirs = [
            replace(each, block=self.as_in_source(each.block)) if isinstance(each, Pointer) else each for each in theirs
        ]
        return all_(refines(a, b, nan_bits=False)[0] for a, b in zip(ours, theirs, strict=True))

    def stands_for(self, ours: Called, theirs: Called) -> Term:
        """Where the source makes a call that is the same event as the target's, or else has the same arguments."""
        if callee_of(ours) != callee_of(theirs):
            return FALSE
        first, second = self.source.position(ours), self.target.position(theirs)
        if first is not None and second is not None:
            same = eq(first, second)
        else:
            same = self.are_alike(*([lane for lanes in each.arguments for lane in lanes] for each in (ours, theirs)))
            if callee_of(ours) == INDIRECT:
                pointer = self.source.pointer_called(ours)
                same &= self.are_alike(pointer, self.target.pointer_called(theirs)) if pointer else FALSE
        return same if surely_implies(theirs.path, ours.path) else same & ours.path

    def first_unproved(self, claims: Iterable[Requirement]) -> str | None:
        """The reason of a claim that is not proved, if there is one."""
        if not (open_ := [each for each in claims if each.holds is not TRUE]):
            return None
        owed = [Obligation("event", TRUE, each) for each in dict.fromkeys(each.holds for each in open_)]
        if any(each.met.depends & SOURCE_CHOICE for each in owed):
            owed += self.sides.obligations  # one execution of the source must answer for both
        try:
            refutation = self.sides.search(Ladder.within(_CLAIM_SECONDS, thorough=False), owed).refutation()
        except UndecidedError:
            return open_[0].reason
        return refutation and next((each for each in open_ if not refutation.model.holds(each.holds)), open_[0]).reason
