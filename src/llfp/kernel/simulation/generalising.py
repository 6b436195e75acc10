"""The state at a pair of headers in any iteration, as a plan describes it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

from llfp.ir.analysis.cfg import Loop
from llfp.ir.types import POINTER
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.copies import make_copies
from llfp.kernel.simulation.foresight import Slot, stepped
from llfp.kernel.simulation.lanes import (
    SIGNED,
    Address,
    Bit,
    Expression,
    Integer,
    Lane,
    UnprovedError,
    type_of,
)
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.matching import REGROUPS, Matcher
from llfp.kernel.simulation.merging import Merger
from llfp.kernel.simulation.plans import Plan, Recipe
from llfp.kernel.simulation.progressions import Real
from llfp.kernel.simulation.state import Access, Iteration, Loaded, Location, State
from llfp.solver.polynomials import (
    ONE,
    Atom,
    Polynomial,
    atom_of,
    unknowns_of,
    within,
)
from llfp.terms.bits import any_
from llfp.terms.term import TRUE, Term


class AnyIteration:
    def __init__(
        self, machines: tuple[Machine, Machine], matcher: Matcher, merger: Merger, counter: Polynomial, plan: Plan
    ) -> None:
        (self._source, self._target), self._matcher, self._merger = machines, matcher, merger
        self.plan, self._counter, self._start = plan, counter, merger.finish()
        self.state = state = self._start.copy()
        assert state.source.block and state.target.block
        self.source_loop: Loop = self._source.program.loops[state.source.block]
        self.loop: Loop = self._target.program.loops[state.target.block]
        self._forgotten: dict[Atom, Slot | Location] = {}
        self._invariants: Sequence[tuple[object, Term]] = ()
        self._origins: dict[Location, Access] = {}
        self.returning: list[State] = []
        self._roaming: set[tuple[bool, str]] = set()
        if self._target.program.has_events(self.loop):
            state.epoch = object()
        self._expected: dict[Slot, Real] = {}
        self.is_strip, strip = self._target.program.is_strip(self.loop), self._target.program.strip
        self._totals = strip.totals.variables if strip and self.is_strip else frozenset[str]()
        if strip and self.is_strip and strip.totals.is_licensed:
            matcher.lemmas.provisos[REGROUPS] = None
        if self.is_strip and not _is_only_of_counters(plan, self._totals):
            raise UnprovedError("a loop over scalable vectors carries a value")
        hidden = (value.linear.unknowns for each in merger.values for value in each.values())
        if not all(map(self._target.lane.linear.unknowns.isdisjoint, hidden)):
            raise UnprovedError("a scalable vector has another value on each path")
        # The counter of a loop that asks for each length counts lanes.
        scale = self._target.all_lanes if self.is_strip and strip and not strip.length else ONE
        self._source_steps = {slot: step * scale for slot, step in plan.source_steps.items()}
        self._vary(self._source, self._source_steps)
        self._vary(self._target, plan.target_steps)
        make_copies(state, plan.copies, set(self._free_floats()), self._target.operations)
        for location, value in plan.cells:
            lane = state.target.registers[value[0]][value[1]] if isinstance(value, tuple) else value
            lane = lane or memory.anything(state, location.type, is_data=False)
            if value is None and isinstance(lane, Integer):
                self._forgotten[atom_of(lane.value)] = location
            state.loads[location, ()] = Loaded(lane, (), False)
        numbers = self._floats(state, plan.numbers)
        for each in numbers:
            each.is_number = ~any_(one.poison for one in numbers)
        state.source.laps[self.source_loop] = 0

    def _variables(self, machine: Machine) -> list[str]:
        return machine.program.variables(self.source_loop if machine.is_source else self.loop)

    def _floats(self, state: State, slots: Set[Slot]) -> list[Expression]:
        """Those of the target's variables."""
        names = self._variables(self._target)
        lanes = (state.target.registers[name][place] for name, place in sorted(slots) if name in names)
        return [each for each in lanes if isinstance(each, Expression)]

    def _free_floats(self) -> Iterator[tuple[bool, Slot]]:
        """The variables of either side to which the plan gives no value, and of which it claims no number."""
        plan = self.plan
        for machine, claimed in (
            (self._source, {*plan.recipes, *plan.fixed}),
            (self._target, {*plan.counters, *plan.numbers}),
        ):
            for name in self._variables(machine):
                for place, lane in enumerate(self.state.side(machine.is_source).registers[name]):
                    if isinstance(lane, Expression) and (name, place) not in claimed:
                        yield machine.is_source, (name, place)

    def _roams(self, machine: Machine, name: str, first: Lane) -> bool:
        """Whether a pointer is loaded anew for each iteration, as along a list. It is then into any object."""
        made, latch = machine.program.definitions, (self.source_loop if machine.is_source else self.loop).latches[0]
        later = made.get(getattr(made[name].operands[made[name].labels.index(latch.name)], "name", ""))
        return bool(later and later.opcode == "load" and later.type == POINTER) and is_from_outside(first)

    def _vary(self, machine: Machine, steps: Mapping[Slot, Polynomial]) -> None:
        registers = self.state.side(machine.is_source).registers
        varying = (self._counter + self._target.lane).linear.unknowns
        for name in self._variables(machine):
            registers[name] = lanes = list(registers[name])
            for place, first in enumerate(lanes):
                if machine.is_source and (name, place) in self.plan.fixed:
                    continue
                step = steps.get((name, place))
                if isinstance(first, Address) and not machine.is_source and self._is_moved_freely(name):
                    first = replace(first, trail=None)
                if step is not None and not step.linear.unknowns.isdisjoint(varying):
                    raise UnprovedError("a step depends on the iteration")
                lanes[place] = lane = stepped(first, step and step * self._counter, is_data=not self.loop.children)
                if step is None and self._roams(machine, name, first):
                    lanes[place] = lane = memory.anything(self.state, type_of(first))
                    self._roaming.add((machine.is_source, name))
                is_inside = TRUE
                if step and isinstance(first, Integer) and (machine.is_source, (name, place)) in self.plan.exact:
                    value = Arithmetic(self.state.facts).read(first, SIGNED) + step * self._counter
                    is_inside = within(value, -1 << first.width - 1, (1 << first.width - 1) - 1)
                    lanes[place] = lane = Integer(first.width, value, lane.poison | ~is_inside, SIGNED)
                if not machine.is_source and (name, place) in self.plan.defined:
                    lane.poison &= self._excuse(self.state, self.plan.defined[name, place])
                self.state.facts.assume(lane.poison | is_inside)
                if not machine.is_source and isinstance(lane, Bit) and (name, place) in self.plan.masks:
                    mask = self.plan.masks[name, place]
                    if not Iteration(self._counter, TRUE).is_over(unknowns_of(mask) - self._merger.values[0].keys()):
                        raise UnprovedError("a mask depends on more than the counter")
                    lane.holds = mask
                if not machine.is_source and isinstance(lane, Expression):
                    lane.is_tame = (name, place) in self.plan.tame
                    if (added := self.plan.counters.get((name, place))) and isinstance(first, Expression):
                        self._expected[name, place] = self._matcher.reals.start(lane, first, added, self._counter)
                        self.state.counters += (lane,)
                if not machine.is_source and step is None and isinstance(lane, Integer):
                    self._forgotten[atom_of(lane.value)] = name, place

    def _is_moved_freely(self, name: str) -> bool:
        """Whether a pointer of the target takes its step without `inbounds`."""
        made = self._target.program.definitions
        later = made[name].operands[made[name].labels.index(self.loop.latches[0].name)]
        step = made.get(getattr(later, "name", ""))
        return bool(step and step.opcode == "getelementptr" and not step.flags)

    def _excuse(self, state: State, excuse: Term | Slot) -> Term:
        if isinstance(excuse, Term) and atom_of(self._counter) not in unknowns_of(excuse):
            return excuse
        if isinstance(excuse, Term) or excuse not in self.plan.source_steps or excuse in self.plan.recipes:
            raise UnprovedError("a condition depends on the iteration")
        return state.source.registers[excuse[0]][excuse[1]].poison


def is_from_outside(lane: Lane) -> bool:
    """Whether it is a pointer of which no more is known than of one from memory."""
    return isinstance(lane, Address) and not lane.root.name and lane.root.parameter is None


def _is_only_of_counters(plan: Plan, totals: Set[str]) -> bool:
    """And of totals, which are no counters, and which variables of the source equal."""
    copies = [Recipe((name, 0)) for name in totals]
    if any(isinstance(subject, Location) or recipe not in copies for subject, recipe in plan.recipes.items()):
        return False
    if any(name in totals for name, _ in plan.target_steps) or any(name not in totals for name, _ in plan.tame):
        return False
    carried = plan.cells or plan.numbers or plan.counters or plan.masks or plan.exact or plan.copies or plan.fixed
    return plan.laps == 1 and not carried and all(isinstance(each, Term) for each in plan.defined.values())
