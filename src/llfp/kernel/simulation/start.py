"""The parts of a simulation, and the state in which both functions start."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import cache, cached_property, partial

from llfp.errors import UnsupportedError
from llfp.ir.analysis.addresses import symbols_in
from llfp.ir.analysis.cfg import Loop
from llfp.ir.catalogue.vector_libraries import PROVISO, called_variant
from llfp.ir.model import Block
from llfp.ir.types import FloatType, IntType, PointerType, Type, scalar_of
from llfp.kernel.sides import Goal
from llfp.kernel.simulation import inputs
from llfp.kernel.simulation.contracts import Contracts
from llfp.kernel.simulation.control import Control
from llfp.kernel.simulation.decoding import POINTER_CASTS, WRITES, Decoded, Decoder
from llfp.kernel.simulation.events import Events
from llfp.kernel.simulation.foresight import Foresight
from llfp.kernel.simulation.idioms import copies_in
from llfp.kernel.simulation.lanes import Address, Expression, Root
from llfp.kernel.simulation.lemmas import Lemmas, Prove
from llfp.kernel.simulation.locals import computes_with_undef, may_hold_undef, paired_locals
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.matching import Matcher
from llfp.kernel.simulation.nests import with_lanes_in_turn
from llfp.kernel.simulation.operations import Operations
from llfp.kernel.simulation.plans import MakePlanner, Planner
from llfp.kernel.simulation.program import Program
from llfp.kernel.simulation.punning import punned_types
from llfp.kernel.simulation.sharing import external_copies, is_inductive
from llfp.kernel.simulation.state import Setting, Side, State
from llfp.kernel.simulation.strips import find_strip
from llfp.semantics import machine as semantics
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.path import FULL_LATITUDE, Latitude
from llfp.solver import polynomials
from llfp.solver.facts import Facts
from llfp.solver.integer_smt import IntegerSolver
from llfp.terms.bits import all_
from llfp.terms.term import SOURCE_CHOICE, TARGET_CHOICE

_INITIALIZED = "what is read from memory is taken to have been initialized, as the source language requires"


def _takes_pointer(op: Decoded) -> bool:
    return any(isinstance(scalar_of(each.type), PointerType) for each in op.operands)


class Start:
    def __init__(self, goal: Goal, make_planner: MakePlanner, prove: Prove, deadline: float, wraps: bool) -> None:
        """Raises `UnsupportedError` for a pair that has anything which is not understood."""
        polynomials.forget()
        if (in_turn := with_lanes_in_turn(goal.source, goal.target)) is not goal.target:
            goal = replace(goal, target=in_turn)
        self._goal, self._deadline, self._world = goal, deadline, goal.world()
        self._setting = Setting(self._world.layout, wraps)
        self.lemmas = Lemmas(goal.source, prove)
        self._matcher = Matcher(self.lemmas, lambda a, b: self._planner.are_alike(a, b))
        self._operations = Operations(
            self._matcher.find_equal, self._matcher.counters_like, self._matcher.match_operands
        )
        self._operations.flushes = self.lemmas.flushes
        self._variable = cache(partial(inputs.variable_root, goal))
        self._shared = {*self._world.opaque, *external_copies(goal), *[goal.target.name] * is_inductive(goal)}
        """The callees whose targets both sides call."""
        blank = (
            semantics.Machine(self._world, goal.source, Choices(SOURCE_CHOICE), latitude=FULL_LATITUDE),
            semantics.Machine(
                self._world, goal.target, Choices(TARGET_CHOICE), latitude=Latitude(False, goal.flags_kept)
            ),
        )
        self._source = Control(self._machine(blank[0], is_source=True))
        self._target = Control(self._machine(blank[1], is_source=False))
        self._machines = source, target = self._source.machine, self._target.machine
        source.punned = target.punned = punned_types(source.decoded, target.decoded)
        source.lemmas = target.lemmas = self.lemmas
        source.locals = target.locals = paired_locals(source.program, target.program, self._world.layout)
        self.lemmas.may_be_undef, self.opaque = may_hold_undef(target.program), self._world.opaque
        if self.lemmas.may_be_undef and (
            goal.target.name in self._shared or computes_with_undef(source.program, target.program, target.decoded)
        ):
            if not goal.options.compiled:
                raise UnsupportedError("an integer that may be undef in a local")
            self.lemmas.may_be_undef, self.lemmas.provisos[_INITIALIZED] = False, None
        self.contracts = Contracts(source, target, (blank[0].behaviour, blank[1].behaviour))
        self._events = Events(source.program, target.program, self.contracts, self._shared)
        self._exposures: dict[Root, tuple[set[Block], set[Block]]] = {}
        """For each local, the blocks of each side at which it may have escaped."""
        for side, machine in enumerate(self._machines):
            for each in (one for one in machine.program.instructions() if one in machine.locals):
                self._expose(machine.locals[each], side, each.name or "")
        if any(each.call and called_variant(each) for machine in self._machines for each in machine.decoded):
            self.lemmas.provisos[PROVISO] = None
        self._planner: Planner = make_planner(source, target)
        compares = any(each.name == "icmp" and _takes_pointer(each) for each in target.decoded.values())
        needs_sizes = compares or target.program.has_idioms or self.contracts.sets_errno or bool(target.program.strip)
        self._foresight = Foresight(self._source, self._planner.count, needs_sizes)
        self._slack = 0
        """How many more blocks the source may need, for the loops of the target that were not cut."""
        self.loop: Loop | None = None
        """The target's loop that was last worked on."""

    def _machine(self, blank: semantics.Machine, is_source: bool) -> Machine:
        strip = None if is_source else find_strip(self._goal.source, blank.function)
        decoder = Decoder(blank, is_source, bool(strip), copies_in(self._goal.source))
        element = None if is_source else self._usual_element()
        model = self._goal.target if is_source else None
        program = Program(blank.function, model, decoder.is_event, element, strip, self._shared)
        events = {each.instructions[0] for each in program.events}
        decoded = {
            e: decoder.decode(program.owners.get(e), e, e in program.scalable)
            for e in program.instructions()
            if e not in events
        }
        return Machine(program, decoded, self._world.layout, self._operations, self._variable)

    def _expose(self, root: Root, side: int, name: str) -> None:
        blocks = self._exposures.setdefault(root, (set(), set()))
        blocks[side].update(self._events.exposures[side].get(name, ()))
        root.may_escape = any(blocks)

    def _exposed_locals(self, state: State) -> set[Root]:
        at = state.source.block, state.target.block
        return {root for root, (ours, theirs) in self._exposures.items() if at[0] in ours or at[1] in theirs}

    def _usual_element(self) -> Type | None:
        """The type without padding that the source stores most, through pointers that are no locals."""
        stores = (each for each in self._source.program.instructions() if each.opcode == "store")
        numbers = (each.operands[0].type for each in stores if isinstance(each.operands[0].type, IntType | FloatType))
        layout = self._world.layout
        types = Counter(each for each in numbers if 8 * layout.alloc_size(each) == layout.bit_size(each))
        return max(types, key=types.__getitem__, default=None)

    @cached_property
    def _may_pass_pointers(self) -> bool:
        source = self._source.machine
        ops = source.decoded.values()
        stores = any(each.name in WRITES and isinstance(scalar_of(each.operands[0].type), PointerType) for each in ops)
        return bool(source.program.events) or stores or any(each.name in POINTER_CASTS for each in ops)

    def _entry(self) -> State:
        goal, (source, target) = self._goal, (each.program for each in self._machines)
        facts = Facts(IntegerSolver(self._deadline))
        state = State(self._setting, facts, Side(source.blocks[0], {}), Side(target.blocks[0], {}))
        given = inputs.arguments(goal, state, may_escape=self._may_pass_pointers)
        for side, function in ((state.source, goal.source), (state.target, goal.target)):
            side.registers.update(zip((each.name for each in function.parameters), given, strict=True))
        for number, function in enumerate((goal.source, goal.target)):
            for parameter, [lane, *_] in zip(function.parameters, given, strict=True):
                if isinstance(lane, Address) and lane.root.is_local:
                    self._expose(lane.root, number, parameter.name)
        for parameter, lanes in zip(goal.source.parameters, given, strict=True):
            floats = (each for each in lanes if isinstance(each, Expression))
            self.lemmas.classes.update(dict.fromkeys(floats, parameter.attributes.get("nofpclass", "")))
        values = (value for e in self._machines for op in e.decoded.values() for value in op.operands)
        for name in dict.fromkeys(name for each in values for name in symbols_in(each)):
            state.facts.assume(self._variable(name).lies_in_memory())
        state.facts.assume(all_(each.lies_in_memory() for each in self._source.machine.locals.values()))
        return state

    def covers_undef(self, place: int) -> bool:
        """Whether a parameter is a pointer that the source only accesses memory through. Undef is then like poison."""
        source = self._source.machine
        shows = any(
            each.name in ("icmp", "ret", "noundef") and _takes_pointer(each) for each in source.decoded.values()
        )
        return isinstance(self._goal.source.parameters[place].type, PointerType) and not (
            shows or self._may_pass_pointers
        )
