"""A comparison on one path of the target, where events have fixed places and no values are merged.

At each branch the target takes one successor, and it is assumed that it would. The other successors are left to further
runs, unless they are proved impossible, so the runs together cover every execution. The source is not steered: its
condition becomes a constant only where that is proved from those assumptions.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from itertools import count
from typing import Any, NamedTuple

from llfp.ir.analysis.cfg import natural_loops
from llfp.ir.analysis.effects import PURE_OPCODES
from llfp.ir.model import REWRITE_FLAGS, Function, Instruction
from llfp.ir.opcodes import FLOAT_BINARY
from llfp.kernel.sides import Goal
from llfp.kernel.stepwise import MakeGuide, StepwiseSides
from llfp.kernel.undef.fixed import FixedUndef, Operations
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.machine import Machine
from llfp.semantics.state.values import Float, Int, Lanes
from llfp.solver.abstraction import is_hard
from llfp.solver.ladder import Ladder, UndecidedError
from llfp.solver.locality import LocalProver
from llfp.terms.bits import all_, any_, equals, implies, zero_flip_of
from llfp.terms.term import FALSE, TRUE, Term, constant

Route = tuple[tuple[Instruction, str], ...]
"""The first branches of a run, each with the successor that it takes."""
Ways = dict[str, tuple[Term, int]]
"""For each successor, the condition on which it is taken, and a value that leads there."""
_MOST_LAPS, _MOST_FORKS = 64, 4  # of one loop, on one path
_QUIET = {*PURE_OPCODES, *FLOAT_BINARY, "fneg", "fcmp", "getelementptr", "load", "store", "br", "switch"}
_PURE_CALLS = ("llvm.fabs.", "llvm.fmuladd.")


class Steered(Machine):
    def __init__(self, steer: Callable[[Machine, Ways], str | None], *given: Any, **named: Any) -> None:
        super().__init__(*given, **named)
        self._steer = steer

    def well_defined(self, lanes: Lanes, reason: str) -> Lanes:
        """A branch asks this of its condition, and of nothing else."""
        lanes, branch = super().well_defined(lanes, reason), self.instruction
        if branch.opcode not in ("br", "switch") or not isinstance(tested := lanes[0], Int):
            return lanes
        ways = _ways(branch, tested.bits)
        taken = self._steer(self, ways) if ways else None
        return lanes if taken is None else [Int(constant(tested.bits.sort, ways[taken][1]))]


class _SteeredFixedUndef(Steered, FixedUndef):
    pass


def _ways(branch: Instruction, bits: Term) -> Ways:
    values: list[int] = [getattr(each, "bits", -1) for each in branch.operands[1:]] or [1] * (branch.opcode == "br")
    labels = branch.labels[::-1] if branch.opcode == "br" else branch.labels
    if -1 in values:
        return {}
    cases = [(label, equals(bits, value), value) for label, value in zip(labels[1:], values, strict=True)]
    if (other := next(each for each in count() if each not in values)) < 1 << bits.sort:
        cases.append((labels[0], ~any_(each[1] for each in cases), other))
    ways: Ways = {}
    for label, condition, value in cases:
        ways[label] = ways.get(label, (FALSE,))[0] | condition, value
    return ways


class _Exit(NamedTuple):
    labels: list[str]
    """Those that leave the loop."""
    is_quiet: bool
    """Whether the loop has no events, so that an iteration which changes nothing is repeated for ever."""


def _is_quiet(instruction: Instruction) -> bool:
    if instruction.call:
        return (instruction.callee_name or "").startswith(_PURE_CALLS)
    return instruction.opcode in _QUIET and not instruction.flags & {"volatile", "atomic"}


def _loop_exits(function: Function) -> dict[Instruction, _Exit]:
    found = {}
    for loop in sorted(natural_loops(function).loops, key=lambda each: -each.depth):
        inside = {each.name for each in loop.blocks}
        is_quiet = all(_is_quiet(each) for block in loop.blocks for each in block.instructions)
        for end in (each.instructions[-1] for each in loop.blocks):
            if labels := [each for each in end.labels if each not in inside]:
                found[end] = _Exit(labels, is_quiet)
    return found


class Everything:
    """As the common terms of a prover, so that it looks only a few steps into any."""

    def __contains__(self, term: object) -> bool:
        return True


class Steering:
    """Of one run of each side, the target's first."""

    def __init__(self, route: Route, ladder: Ladder) -> None:
        self._route, self._ladder = route, ladder
        self.taken: Route = ()
        self._exits = cache(_loop_exits)
        self.conditions: list[Term] = []
        self.others: list[Route] = []
        """The ways that part from this one after its given route."""

    def lead(self, machine: Machine, ways: Ways) -> str:
        branch, place = machine.instruction, len(self.taken)
        if way_out := self._after_undefined(machine, ways):
            return way_out
        exit_, labels = self._exits(machine.frames[-1].function).get(branch), list(ways)
        if exit_ and TRUE not in (when for when, _ in ways.values()):
            laps, forks = (sum(e is branch for e, _ in each) for each in (self.taken, [e[-1] for e in self.others]))
            if not exit_.is_quiet or laps >= _MOST_LAPS or forks >= _MOST_FORKS:
                raise UndecidedError("the inputs steer a loop")
            labels.sort(key=exit_.labels.__contains__)  # a loop that is too long then shows at once
        if place < len(self._route):
            recorded, taken = self._route[place]
            if recorded is not branch:
                raise UndecidedError("a path was not taken again")
        else:
            where, prover = machine.path & all_(self.conditions), LocalProver(Everything(), self._ladder)
            possible = [e for e in labels if ways[e][0] is TRUE or not prover.rules_out(ways[e][0], where)]
            taken, *others = possible or ways
            self.others += ((*self.taken, (branch, each)) for each in others)
        self.taken += ((branch, taken),)
        self.conditions.append(condition := implies(machine.path, ways[taken][0]))
        machine.assume(condition)
        return taken

    def _after_undefined(self, machine: Machine, ways: Ways) -> str | None:
        """A way out of a loop, if all that comes here has been undefined, as past the end of an array."""
        exit_, here = self._exits(machine.frames[-1].function).get(machine.instruction), machine.path & machine.running
        is_undefined = exit_ and any(each.condition is here for each in machine.behaviour.undefined)
        return next((each for each in exit_.labels if each in ways), None) if exit_ and is_undefined else None

    def follow(self, machine: Machine, ways: Ways, prover: LocalProver) -> str | None:
        if way_out := self._after_undefined(machine, ways):
            return way_out
        where = machine.path & all_(self.conditions)
        for is_ruled_out in (lambda wrong, known: wrong & known is FALSE, prover.rules_out):
            for label, (when, _) in ways.items():
                if is_ruled_out(~when, where):
                    return label
        return None

    def require_whole_route(self) -> None:
        if len(self.taken) < len(self._route):
            raise UndecidedError("a path was not taken again")


class PathSides(StepwiseSides):
    is_whole = False
    unsteered: Behaviour

    def __init__(self, origin: Goal | PathSides, ladder: Ladder, make_guide: MakeGuide, route: Route = ()) -> None:
        self.steering, self._earlier = Steering(route, ladder), origin if isinstance(origin, PathSides) else None
        super().__init__(origin, ladder, None, make_guide)
        self.steering.require_whole_route()

    def _scene(self, combined: Operations) -> Behaviour:
        self.unsteered = self._earlier.unsteered if self._earlier else super()._scene(combined)
        return self.unsteered

    def _kind_of_machine(self, is_source: bool) -> Callable[..., FixedUndef]:
        return partial(_SteeredFixedUndef, self._follow if is_source else self.steering.lead)

    def _given(self) -> list[Term]:
        return self.steering.conditions

    def _follow(self, machine: Machine, ways: Ways) -> str | None:
        self._learn()
        self._guide.note(when for when, _ in ways.values())
        return self.steering.follow(machine, ways, self._prover)

    @property
    def has_undef(self) -> bool:
        return self._leader.has_undef

    @property
    def computes_otherwise(self) -> bool:
        """Whether the source computes a float under rewrite flags that the target lacks."""
        free = (step for step in self.source.trace.steps if step.instruction.flags & REWRITE_FLAGS)
        numbers = (lane.number for step in free for lane in step.lanes if isinstance(lane, Float))
        return any(is_hard(plain := zero_flip_of(each)[1]) and not self._guide.has(plain) for each in numbers)
