"""Running both functions together. The target leads, and the source catches up at each cut, call and return.

Each loop of the target is cut at its header, with the source at the header of some loop. The paths that arrive there
are merged and generalised to any iteration, which is run once. So every execution of the target is a chain of steps,
each of which the source can follow or is undefined in.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial

from llfp import clock
from llfp.errors import UnsupportedError
from llfp.ir.analysis.addresses import symbols_in
from llfp.ir.analysis.cfg import Loop
from llfp.ir.attributes import ranges
from llfp.ir.catalogue.vector_libraries import PROVISO, called_variant
from llfp.ir.model import Block
from llfp.ir.types import VOID, FloatType, IntType, PointerType, Type, scalar_of
from llfp.kernel.sides import Goal
from llfp.kernel.simulation import inputs, memory
from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.contracts import Contracts
from llfp.kernel.simulation.control import Control
from llfp.kernel.simulation.cuts import Cut
from llfp.kernel.simulation.decoding import POINTER_CASTS, WRITES, Decoded, Decoder
from llfp.kernel.simulation.events import Events
from llfp.kernel.simulation.foresight import Foresight
from llfp.kernel.simulation.idioms import copies_in
from llfp.kernel.simulation.lanes import (
    SIGNED,
    Address,
    Expression,
    Integer,
    Lanes,
    MayWrapError,
    UnprovedError,
)
from llfp.kernel.simulation.lemmas import Lemmas, Prove
from llfp.kernel.simulation.locals import computes_with_undef, may_hold_undef, paired_locals
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.matching import Matcher
from llfp.kernel.simulation.merging import Merger, after_a_call, roots_in_use
from llfp.kernel.simulation.operations import Operations, is_tame
from llfp.kernel.simulation.plans import MakePlanner, Planner
from llfp.kernel.simulation.program import Program
from llfp.kernel.simulation.state import Duty, Pair, Setting, Side, State
from llfp.kernel.simulation.strips import find_strip
from llfp.semantics import machine as semantics
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.path import FULL_LATITUDE, Latitude
from llfp.semantics.state.values import lane_types
from llfp.solver import polynomials
from llfp.solver.facts import Facts
from llfp.solver.integer_smt import IntegerSolver
from llfp.solver.ladder import UndecidedError
from llfp.solver.polynomials import at_least, is_zero, remainder, unknown
from llfp.terms.bits import all_
from llfp.terms.term import FALSE, SOURCE_CHOICE, TARGET_CHOICE, TRUE, Term

_MOST_BLOCKS, _MOST_FORKS, _MOST_PLANS, _LONG, _BLOCKS_A_LAP = 3000, 70, 24, 600, 32
_INITIALIZED = "what is read from memory is taken to have been initialized, as the source language requires"


def _takes_pointer(op: Decoded) -> bool:
    return any(isinstance(scalar_of(each.type), PointerType) for each in op.operands)


def _drags(first: tuple[int, int], blocks: int, forks: int) -> bool:
    """Whether a loop of the source, first met at these counts, seems to have no end in sight."""
    return forks > first[1] or blocks > max(first[0], 0) + _LONG


def _split(state: State, tests: Sequence[Term]) -> list[State]:
    """One path for each way that the tests may go."""
    paths = [state]
    for test in tests:
        for path in list(paths):
            if (left := path.facts.simplified(test)).value is None:
                paths.append(other := path.copy())
                path.take(left)
                other.take(~left)
    return [each for each in paths if not each.facts.is_contradictory][::-1]


class Simulation:
    def __init__(self, goal: Goal, make_planner: MakePlanner, prove: Prove, deadline: float, wraps: bool) -> None:
        """Raises `UnsupportedError` for a pair that has anything which is not understood."""
        polynomials.forget()
        self._goal, self._deadline, self._world = goal, deadline, goal.world()
        self._setting = Setting(self._world.layout, wraps)
        self.lemmas = Lemmas(goal.source, prove)
        self._matcher = Matcher(self.lemmas, lambda a, b: self._planner.are_alike(a, b))
        self._operations = Operations(
            self._matcher.find_equal, self._matcher.counters_like, self._matcher.match_operands
        )
        self._operations.flushes = self.lemmas.flushes
        self._variable = cache(partial(inputs.variable_root, goal))
        blank = (
            semantics.Machine(self._world, goal.source, Choices(SOURCE_CHOICE), latitude=FULL_LATITUDE),
            semantics.Machine(
                self._world, goal.target, Choices(TARGET_CHOICE), latitude=Latitude(False, goal.flags_kept)
            ),
        )
        self._source = Control(self._machine(blank[0], is_source=True))
        self._target = Control(self._machine(blank[1], is_source=False))
        self._machines = source, target = self._source.machine, self._target.machine
        source.locals = target.locals = paired_locals(source.program, target.program, self._world.layout)
        for each in source.locals.values():
            each.may_escape = self._may_pass_pointers
        self.lemmas.may_be_undef, self.opaque = may_hold_undef(target.program), self._world.opaque
        if self.lemmas.may_be_undef and computes_with_undef(source.program, target.program, target.decoded):
            if not goal.options.compiled:
                raise UnsupportedError("an integer that may be undef in a local")
            self.lemmas.may_be_undef, self.lemmas.provisos[_INITIALIZED] = False, None
        self.contracts = Contracts(source, target, (blank[0].behaviour, blank[1].behaviour))
        self._events = Events(source.program, target.program, self.contracts, self.opaque)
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
        program = Program(blank.function, model, decoder.is_event, element, strip, self._world.opaque)
        events = {each.instructions[0] for each in program.events}
        decoded = {
            e: decoder.decode(program.owners.get(e), e, e in program.scalable)
            for e in program.instructions()
            if e not in events
        }
        return Machine(program, decoded, self._world.layout, self._operations, self._variable)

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

    def run(self) -> None:
        """Raises `UnprovedError` or `UndecidedError` unless the target refines the source."""
        self._region([self._entry()], None)
        self.contracts.check_observed()
        self.contracts.check_speculation(self._may_pass_pointers)

    def _region(self, pending: list[State], cut: Cut | None) -> list[State]:
        """Follow the target through one iteration of a loop, or through the function. Gives the paths that leave."""
        program, leaving, waiting = self._target.program, list[State](), dict[Block, list[State]]()
        pending = [after for each in pending for after in self._step(each, cut)]
        while pending or waiting:
            if not pending:
                paths = waiting.pop(first := min(waiting, key=program.rank.__getitem__))
                if first in program.loops:
                    pending = self._through(program.loops[first], paths, cut.source_loop if cut else None)
                else:
                    called = [after for each in paths for after in self._step(each, cut)]
                    pending = list(after_a_call(called, (program, self._source.program), self._operations))
                continue
            block = (state := pending.pop()).target.block
            if cut and block is cut.loop.header:
                self._unless_impossible(state, self._come_back, cut)
            elif cut and block not in program.members[cut.loop]:
                leaving.append(state)
            elif block is None:
                self._unless_impossible(state, self._return)
            elif block in program.events or (
                block in program.loops
                and (program.must_be_cut(program.loops[block]) or not self._planner.unrolls(state))
            ):
                waiting.setdefault(block, []).append(state)
            else:
                self._slack += _BLOCKS_A_LAP * (block in program.loops)
                pending += self._step(state, cut)
        return leaving

    def _unless_impossible(self, state: State, check: Callable[..., list[State] | None], *given: object) -> list[State]:
        facts = state.facts.copy()
        try:
            return check(state, *given) or []
        except MayWrapError:
            raise
        except UnprovedError:
            if facts.holds(FALSE):
                return []
            raise

    def _step(self, state: State, cut: Cut | None) -> list[State]:
        if clock.now() > self._deadline:
            raise UndecidedError("timed out")
        if (block := state.target.block) in self._target.program.events:
            return self._unless_impossible(state, self._call)
        self._target.run_body(state)
        if cut and cut.is_strip:
            return self._unless_impossible(state, self._after_lane, cut)
        if cut and cut.plan.settles_at_latch and cut.loop.latches == [block]:
            paths = self._unless_impossible(state, self._at_latch, cut)
            return [after for each in paths for after in self._target.branch(each)]
        return self._target.branch(state)

    def _advance(self, state: State, stops: Callable[[State], object]) -> Iterator[State]:
        """Run the source up to where it stops, on each path that it may take."""
        pending, blocks, forks, loops = [state], -self._slack, 0, self._source.program.loops
        seen, busy = dict[Block, tuple[int, int]](), set[Block]()
        while pending:
            block = (each := pending.pop()).source.block
            if each.facts.is_contradictory:
                continue
            if block in loops and each.source.previous not in self._source.program.members[loops[block]]:
                seen.pop(block, None)
            if stops(each):
                yield each
            elif block is None or block in self._source.program.events or blocks > _MOST_BLOCKS or forks > _MOST_FORKS:
                if not each.facts.holds(FALSE):
                    raise UnprovedError("the source does not come to the same point")
            elif block in loops and block not in busy and (first := seen.get(block)) and _drags(first, blocks, forks):
                ways = self._foresight.past_idle_loop(each, loops[block])
                busy.update(() if ways else [block])
                pending += ways or [each]
            else:
                seen.setdefault(block, (blocks, forks))
                pending += (after := self._source.step(each))[::-1]
                blocks, forks = blocks + 1, forks + (len(after) > 1)
                if clock.now() > self._deadline:
                    raise UndecidedError("timed out")

    def _settle(self, state: State, is_final: bool = False) -> None:
        """Check all that the target has done so far. Unless it is final, the source may be ahead in its stores."""
        source, target = self._machines
        source.state = target.state = state
        target.retype_zeros(state)
        memory.settle_writes(state, source.choose, target.choose)
        left = memory.changes(state, state.settled) if is_final else []
        if any(state.source.block or not each.location.root.is_local for each in left):  # a return ends the locals
            raise UnprovedError("the source makes a store that the target may not")
        self.contracts.check_accesses(state)
        state.checked = len(state.target.accesses)
        self._matcher.prove_pairs(state, self._matcher.unmatched_calls(state))
        self._check_duties(state)

    def _check_duties(self, state: State) -> None:
        by_guard: dict[Term, list[Duty]] = {}
        for each in state.duties:
            by_guard.setdefault(each.guard, []).append(each)
        state.duties = []
        for guard, duties in by_guard.items():
            facts = state.facts.under(guard)
            left = [each for each in duties if facts.simplified(each.holds) is not TRUE]
            if left and not facts.holds(all_(each.holds for each in left)):
                for each in left:
                    if not facts.holds(each.holds):
                        raise UnprovedError(f"in the target, {each.reason}")

    def _each(self, paths: Iterator[State], check: Callable[[State], None]) -> list[State]:
        def checked(state: State) -> list[State]:
            check(state)
            return [state]

        return [after for each in paths for after in self._unless_impossible(each, checked)]

    def _return(self, state: State) -> None:
        is_alike = self._goal.source.return_attributes == self._goal.target.return_attributes

        def check(each: State) -> None:
            ours, theirs = each.source.result, each.target.result
            if len(ours) == len(theirs):  # otherwise a side is unreachable, which is a fact or a duty
                if not each.source.returns_undef:
                    each.pairs += (Pair(a, b, is_carried=True) for a, b in zip(ours, theirs, strict=True))
                elif not (each.target.returns_undef and is_alike):
                    each.duties += (Duty(TRUE, ~lane.poison, "the result may be poison") for lane in theirs)
                self._hold_to_result(each)
            if any(isinstance(lane, Address) and lane.root.is_local for lane in theirs):
                raise UnsupportedError("a local that is returned")
            self._settle(each, is_final=True)
            self.contracts.initialization.leave(each)

        self._each(self._advance(state, lambda each: each.source.block is None), check)

    def _hold_to_result(self, state: State) -> None:
        """What the source promises of its result holds of the target's, which refines it."""
        kept, promised = self._goal.source.return_attributes, self._goal.target.return_attributes
        if "noundef" in promised.keys() - kept.keys():  # the poison that the others make is then undefined
            kept = {name: value for name, value in kept.items() if name not in ("nofpclass", "range")}
        self.contracts.check_escapes(state.target.result)
        for name, value in promised.items():
            for lane in state.target.result if kept.get(name) != value else ():
                holds = ~lane.poison if name == "noundef" else FALSE
                if name == "nofpclass" and isinstance(lane, Expression):
                    holds = TRUE if is_tame(lane) and {*value.split()} <= {"nan", "inf"} else FALSE
                elif name == "range" and isinstance(lane, Integer):
                    [(low, high)] = ranges({name: value}, name)
                    distance = remainder(Arithmetic(state.facts).read(lane, SIGNED) - low, 1 << lane.width)
                    holds = lane.poison | ~at_least(distance, (high - low) % (1 << lane.width))
                state.duties.append(Duty(TRUE, holds, f"the result may break `{name}`"))

    def _call(self, state: State) -> list[State]:
        def check(each: State) -> None:
            assert each.source.block and each.target.block
            ours, theirs = each.source.block.instructions[0], each.target.block.instructions[0]
            given = []
            for machine, call in zip(self._machines, (ours, theirs), strict=True):
                machine.state = each
                given.append([lane for operand in call.operands for lane in machine.value(operand)])
            if [e.type for e in ours.operands] != [e.type for e in theirs.operands]:
                raise UnprovedError("the sides may make different calls")
            each.pairs += map(Pair, *given)
            self._settle(each, is_final=True)
            self._events.check(each, ours, theirs, given[1])
            self._check_duties(each)
            each.forget_memory()
            each.epoch = object()
            if ours.type != VOID:
                result = [memory.anything(each, type_) for type_ in lane_types(ours.type)]
                each.source.registers[ours.name or ""] = each.target.registers[theirs.name or ""] = result
            self._source.branch(each)
            self._target.branch(each)

        return self._each(self._advance(state, lambda each: each.source.block in self._source.program.events), check)

    def _has_gone_round(self, state: State, cut: Cut) -> bool:
        loop = cut.source_loop
        return state.source.block is loop.header and state.source.laps.get(loop, 0) >= cut.plan.laps

    def _at_latch(self, state: State, cut: Cut) -> list[State]:
        """Doing the source's iterations here spares doing them again on each way out of the loop."""
        loop, members = cut.source_loop, self._source.program.members[cut.source_loop]

        def next_values(control: Control, each: State, own: Loop, latch: Block) -> dict[str, Lanes]:
            names = (phi.name or "" for phi in control.program.phis[own.header])
            return dict(zip(names, control.incoming(each, latch, own.header), strict=True))

        def check(each: State) -> None:
            if each.source.block is loop.header and any(memory.uncovered(each)):
                self._foresight.look_into(each, loop)  # a gap after the last element lies before the next one
            self._settle(each)
            last = each.source.previous
            if last and (each.source.block is loop.header or last in loop.latches):
                is_back = each.source.block is loop.header
                ours = dict(each.source.registers) if is_back else next_values(self._source, each, loop, last)
                cut.follow_reductions(each, next_values(self._target, each, cut.loop, cut.loop.latches[0]), ours)

        return self._each(
            self._advance(state, lambda e: e.source.block not in members or self._has_gone_round(e, cut)), check
        )

    def _after_lane(self, state: State, cut: Cut) -> list[State]:
        """The source does the iteration of the lane that is followed. Only after the last lane do both sides go on."""
        target, members = self._target.machine, self._source.program.members[cut.source_loop]
        if len(cut.loop.blocks) > 1 or state.target.effects:
            raise UnprovedError("the lanes of a scalable vector may have effects in another order")
        is_last, going_on = is_zero((state.length or target.all_lanes) - target.lane - 1), list[State]()

        def check(each: State) -> None:
            if not memory.are_lanes_independent(each, target.lane):
                raise UnprovedError("the lanes of a scalable vector may depend on each other")
            self._settle(each, is_final=True)
            each.forget_memory()  # the other lanes have written too
            (earlier := each.copy()).facts.assume(~is_last)
            self._unless_impossible(earlier, check_earlier)
            each.facts.assume(is_last)
            going_on.extend(self._target.branch(each))

        def check_earlier(each: State) -> None:
            cut.pass_lane(each)
            for after in self._target.branch(each):
                if after.target.block is cut.loop.header:
                    self._unless_impossible(after, cut.carry_lane)

        self._each(self._advance(state, lambda e: e.source.block not in members or self._has_gone_round(e, cut)), check)
        return going_on

    def _come_back(self, state: State, cut: Cut) -> None:
        def check(each: State) -> None:
            self._settle(each)
            cut.come_back(each)

        members = self._source.program.members[cut.source_loop]
        if state.source.block not in members:
            raise UnprovedError("the source may leave its loop sooner")
        for each in self._advance(
            state, lambda each: each.source.block not in members or self._has_gone_round(each, cut)
        ):
            if each.source.block in members:
                self._each(iter([each]), check)
            elif not each.facts.holds(FALSE):
                raise UnprovedError("the source may leave its loop sooner")

    def _through(self, loop: Loop, arrivals: list[State], around: Loop | None) -> list[State]:
        """Gives the paths that leave the loop."""
        self.loop, groups = loop, dict[tuple[Loop, int, object], list[State]]()
        loops = self._source.program.loops

        def arrive(state: State, case: Term) -> None:
            laps: dict[int, int] = {}

            def is_aligned(each: State) -> bool:
                for (name, place), value in self._planner.spellings(each) if each.source.block in loops else ():
                    each.respell(name, place, value)
                laps[id(each)] = (each.source.block in loops and self._planner.laps(each, around)) or 0
                return laps[id(each)] > 0

            def check(each: State) -> None:
                assert each.source.block
                own = loops[each.source.block]
                if around and (own is around or own.header not in self._source.program.members[around]):
                    raise UnprovedError("the loops are nested in different ways")
                made = each.target.accesses[each.checked :]
                if each.duties or made:  # a load is hoisted, or a vector loop has given up
                    read = Counter(one.location.root for one in made if not one.writes)
                    self._foresight.look_into(each, own, max(read.values(), default=0))
                self._settle(each)
                for pair in self._planner.equals(each):
                    self._matcher.try_pair(each, pair)
                roots = roots_in_use(each, [self._target.program])
                groups.setdefault((own, laps[id(each)], (case, roots, self._planner.kind(each))), []).append(each)

            self._each(self._advance(state, is_aligned), check)

        for each in arrivals:
            cases = [TRUE]
            for test in self._planner.cases(each):
                cases = [case & way for case in cases for way in (test, ~test)]
            for case in cases:
                state = each.copy() if len(cases) > 1 else each
                state.facts = state.facts.under(case)
                self._unless_impossible(state, arrive, case)
        return [each for (own, laps, _), paths in groups.items() for each in self._induction(loop, own, laps, paths)]

    def _induction(self, loop: Loop, own: Loop, laps: int, paths: list[State]) -> list[State]:
        source, target = self._source.program, self._target.program
        promises = target.must_progress(loop) or self.contracts.may_promise_to_end()
        is_promised = source.must_progress(own) and not (self.contracts.may_promise_to_end() and source.has_events(own))
        entering = [each for each in paths if each.source.previous not in source.members[own]]
        for each in entering if len(entering) < len(paths) else ():
            self._foresight.look_into(each, own)
        merger = Merger(paths, (target, source), self._operations)
        if len(entering) == len(paths):
            self._foresight.look_into(merger.state, own)
            merger.state.forget_memory()
        counter, refuted = unknown(0, 1 << 200), set[object]()
        for _ in range(_MOST_PLANS):
            provisos = dict(self.lemmas.provisos)
            try:
                cut = Cut(
                    self._machines, self._matcher, merger, counter, self._planner.plan(merger, counter, laps, refuted)
                )
                wanted = self._planner.invariants(cut.state, counter)
                state = cut.enter([each for each in wanted if ("invariant", each[0]) not in refuted])
                if promises and not is_promised and not state.facts.holds(~at_least(counter, 1 << 128)):
                    raise UnprovedError("the target promises that a loop ends")
                leaving = self._region(_split(state, () if cut.is_strip else self._planner.splits(state)), cut)
                if not loop.children:  # in a nest, scopes speak of one entry to the inner loop
                    self.contracts.check_other_ways(cut.returning, leaving)
                return leaving
            except MayWrapError:
                raise
            except UnprovedError as error:
                if refuted.issuperset(error.claims):
                    raise UnprovedError(str(error)) from None
                refuted |= set(error.claims)
                self.loop, self.lemmas.provisos = loop, provisos
        raise UnprovedError("no relation between the loops was found")
