"""Both sides run on the inputs of a trial."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from llfp.engines.exact import Model
from llfp.ieee.formats import Format
from llfp.ir.types import PointerType
from llfp.kernel.sides import Goal, Sides
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.execution import Limits
from llfp.semantics.machine import Machine
from llfp.semantics.memory.indexed import IndexedMemory
from llfp.semantics.memory.objects import Object
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.history import Overwrite
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Lane, LaneType, Pointer, lane_types
from llfp.semantics.state.world import World
from llfp.tactics.trip_counts import Trial, element_size, end_pointers, integer_parameters, may_overlap, mode_parameters
from llfp.terms.term import FALSE, SOURCE_CHOICE, TARGET_CHOICE, TRUE, Symbol, Term, constant, variables

MOST_STEPS = 400_000  # each is kept for the trace
_MOST_EVENTS = (1 << 16) - 1  # their positions would wrap
_SLOWDOWN, _HEAD_START = 8, 2_000  # a target that takes so many more steps than the source may never end


class ExcusedError(Exception):
    """The source is undefined on a trial's inputs, or was not followed to its end."""

    def __init__(self, is_cut_short: bool) -> None:
        self.is_cut_short = is_cut_short


@dataclass
class _Inputs(Model):
    """A model whose tables are filled in as a run consults them."""

    planned: dict[tuple[str | int | None, ...], int] = field(default_factory=dict)
    """Answers of the rest of the program, by name and arguments."""
    is_consistent: bool = True
    """False once a whole table has been consulted, which may have grown since."""

    def lookup(self, symbol: Symbol, width: int, args: Sequence[Term]) -> Term:
        known = [each.value for each in args]
        self.is_consistent &= None not in known
        if value := self.planned.get((symbol.name.partition(":")[0], *known)):
            self.tables[symbol, tuple(each or 0 for each in known)] = value
        return super().lookup(symbol, width, args)


def _arguments(world: World, goal: Goal, trial: Trial) -> dict[Term, int]:
    """The values of the variables that the arguments are made of."""
    source, values = goal.source, dict[Term, int]()
    first_block = 1 + max(len(side.module.globals) for side in (source, goal.target))  # variables come first
    shared = may_overlap(source) if trial.stagger is not None else []
    size = element_size(source)
    stride, ends = (trial.stagger or 0) * size, end_pointers(source)
    integers, modes = integer_parameters(source), mode_parameters(source)
    # Which integer is the count is not known. At first all are, and later each in turn.
    counts = integers if trial.seed % 2 == 0 or not integers else [integers[trial.seed // 2 % len(integers)]]
    pointers = block = offset = 0
    for place, (parameter, lanes) in enumerate(zip(source.parameters, world.arguments(), strict=True)):
        for index, (type_, lane) in enumerate(zip(lane_types(parameter.type), lanes, strict=True)):
            values |= dict.fromkeys(variables([lane.poison]) if place == trial.poison else (), 1)
            if isinstance(lane, Pointer) and place in ends:
                values |= dict.fromkeys(variables([lane.block]), block)
                values |= dict.fromkeys(variables([lane.offset]), offset + trial.count * size)
            elif isinstance(lane, Pointer):
                rank = shared.index(place) if place in shared else 0
                block, pointers = first_block + (0 if place in shared else pointers + bool(shared)), pointers + 1
                offset = stride * (rank - (len(shared) - 1) * (stride < 0)) if place in shared else 0
                values |= dict.fromkeys(variables([lane.block]), block)
                values |= dict.fromkeys(variables([lane.offset]), offset)
            else:
                for each in variables(lane.terms()[1:]):
                    bits = trial.argument(type_, place + index, place in counts)
                    bits = trial.mode(place, modes[place]) if place in modes else bits
                    f = each.data.format
                    values[each] = f.encoded(f.from_stored(bits), each.sort) if f else bits % (1 << each.sort)
    return values


class _FirstChoices(Choices):
    """Takes the first option of each choice, which keeps every term a constant."""

    def make(self, role: str, *context: Term, width: int = 1, f: Format | None = None, undef: bool = False) -> Term:
        return constant(width, 0)


class _Stopping(Machine):
    """Stops where its behaviour is sure to be undefined, since a loop that has overrun its array may never end."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.watch, self._looked_at = self._watch, 0

    def _watch(self, step: Step) -> None:
        self.trace.steps.append(step)
        if len(undefined := self.behaviour.undefined) > self._looked_at:
            if any(each.condition is TRUE for each in undefined[self._looked_at :]):
                self.path = FALSE
            else:
                self._looked_at = len(undefined)


class _TrialMemory(IndexedMemory):
    """Draws each element when it is first read, which tells its type."""

    def __init__(self, machine: Machine, run: TrialRun) -> None:
        super().__init__(machine)
        self._run, self._planned = run, run.inputs.planned
        self.extents = Counter[int]()
        """By block, how many bytes have had to be there."""

    def declare(self, block: int, variable: Object) -> None:
        if variable.size is not None:
            self.plan_size(block, variable.size)
        self._planned["read-only", block] = not variable.writable
        super().declare(block, variable)

    def plan_size(self, block: int, size: int) -> None:
        _, simplest = self._size_answer(self.pointer(block).block)
        self._planned["object size", block] = size ^ simplest

    def trim(self) -> None:
        """End each argument's object with the last byte that was needed, so a target that reads on is stopped."""
        pointers = (lane for lanes in self._world.arguments() for lane in lanes if isinstance(lane, Pointer))
        for pointer in pointers:
            if (block := pointer.block.value) and block not in self.objects:
                self.plan_size(block, self.extents[block])
                # With room to grow, no pointer leaves its bounds.
                self._planned["object size to come", block] = self._size_answer(pointer.block)[1]

    def dereferenceable(self, pointer: Pointer, size: int | Term) -> Term:
        block, offset, length = pointer.block.value, pointer.offset.value, size if isinstance(size, int) else size.value
        if block and offset is not None and length:
            self.extents[block] = max(self.extents[block], offset + length)
        return super().dereferenceable(pointer, size)

    def _unknown_lane(self, pointer: Pointer, type_: LaneType, size: int, entry: Overwrite | None) -> Lane:
        block, offset, lanes = pointer.block.value, pointer.offset.value, self._run.elements
        if entry is not None or not block or offset is None or isinstance(type_, PointerType):
            return super()._unknown_lane(pointer, type_, size, entry)
        if (key := (block, offset, type_)) not in lanes:
            bits = self._run.trial.element(type_, block, offset // size)
            stored = ((bits or 0) % (1 << 8 * size)).to_bytes(
                size, "big" if self._world.layout.big_endian else "little"
            )
            for place, byte in enumerate(stored, offset):
                self._planned.setdefault(("memory", block, place), byte)
                self._planned.setdefault(("memory poison", block, place), bits is None)
            lanes[key] = super()._unknown_lane(pointer, type_, size, entry)
        return lanes[key]


class ConcreteRun(Sides):
    """A run on constants, in which the target takes the first option of each choice, and the source may take any."""

    def _machine(
        self, is_source: bool, make: Callable[..., Machine] = Machine, choices: Choices | None = None
    ) -> Machine:
        machine = super()._machine(is_source, _Stopping, choices if is_source else _FirstChoices(TARGET_CHOICE))
        machine.memory = machine.behaviour.memory = IndexedMemory(machine)
        return machine


class TrialRun(ConcreteRun):
    """One execution of each side. It only tells where to look, since the source's other choices are not tried.

    One that `is_final` tries them, and so needs no replay."""

    def __init__(self, goal: Goal, world: World, trial: Trial, steps: int, is_final: bool = False) -> None:
        self._is_final = is_final
        self.trial, self.inputs = trial, _Inputs(_arguments(world, goal, trial))
        self.elements: dict[tuple[int, int, LaneType], Lane] = {}
        self.steps = 0
        self.goal, self.world = goal, world
        super().__init__(self, None, Limits(steps=min(steps, MOST_STEPS)), known=self.inputs)

    def _machine(
        self, is_source: bool, make: Callable[..., Machine] = Machine, choices: Choices | None = None
    ) -> Machine:
        machine = super()._machine(is_source, make, None if self._is_final else _FirstChoices(SOURCE_CHOICE))
        machine.memory = machine.behaviour.memory = _TrialMemory(machine, self)
        return machine

    def _run(self, machine: Machine) -> Behaviour:
        if machine.choices.side == TARGET_CHOICE:
            self.limits = self.limits._replace(steps=min(MOST_STEPS, _SLOWDOWN * self.steps + _HEAD_START))
        run = super()._run(machine)
        self.steps += machine.step_count
        if len(run.events) > _MOST_EVENTS:
            run.unfinished = TRUE
        if machine.choices.side == SOURCE_CHOICE and isinstance(run.memory, _TrialMemory):
            if not self._is_final:
                run.memory.trim()
            if any(each.condition is TRUE for each in run.undefined) or run.unfinished is not FALSE:
                raise ExcusedError(is_cut_short=bool(run.trace.exhausted))
        return run

    def replay(self, deadline: float) -> ConcreteRun:
        """The same inputs on the plain semantics, with all of the source's choices."""
        if self._is_final and self.inputs.is_consistent:
            return self
        self.world = replace(self.world, deadline=deadline)
        return ConcreteRun(self, None, Limits(steps=MOST_STEPS), known=Model(self.inputs.values, self.inputs.tables))
