"""Guessing which loop of the source goes with each of the target's, and how far apart they are."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence, Set
from contextlib import suppress
from itertools import islice, product
from weakref import WeakKeyDictionary

from llfp.ir.analysis.cfg import Loop
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Local, Scalar
from llfp.ir.types import I1, scalar_of
from llfp.kernel.simulation.decoding import ACCESSES
from llfp.kernel.simulation.foresight import Count, Slot
from llfp.kernel.simulation.lanes import CONSTANT, Address, Bit, Expression, Integer, Root, UnprovedError
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.merging import Merger
from llfp.kernel.simulation.plans import Plan
from llfp.kernel.simulation.state import Pair, State
from llfp.solver.polynomials import (
    AT_LEAST,
    PRODUCT,
    ZERO,
    Polynomial,
    depends_on_data,
    is_zero,
    unknowns_of,
    without_wrapping,
)
from llfp.tactics.fingerprints import Fingerprints
from llfp.tactics.loop_bounds import bounds_in_memory, bounds_of_counters, bounds_of_tallies
from llfp.tactics.loop_relations import Relation
from llfp.tactics.loop_summaries import Summary
from llfp.tactics.loop_variables import Variables
from llfp.terms.term import FALSE, TRUE, Term

_MOST_CASES = _MOST_EQUALS = 2
_MOST_UNROLLED = 2600  # iterations
_SHORT = 48  # iterations
_FORK = 20  # how many of those one costs that may leave on its data


def _ratio(a: Polynomial, b: Polynomial) -> int | None:
    """The positive integer that the first is times the second."""
    size, unit = (each.linear.items[-1][1] if each.linear.items else each.constant for each in (a, b))
    return size // unit if unit and size // unit > 0 and b * (size // unit) is a else None


class Alignment:
    def __init__(self, source: Machine, target: Machine, unrolls: bool = False, unrolls_short: bool = False) -> None:
        self._source, self._target, self._unrolls_short = source, target, unrolls_short
        self._laps_left, self._unrolled = _MOST_UNROLLED if unrolls else None, set[Loop]()
        self._summaries: dict[Loop, Summary] = {}
        self._variables: WeakKeyDictionary[Merger, Variables] = WeakKeyDictionary()
        self._fingerprints = Fingerprints(tests_hold=True), Fingerprints(tests_hold=False)

    def _summary(self, state: State, is_source: bool, loop: Loop | None = None) -> Summary:
        machine, block = self._source if is_source else self._target, state.side(is_source).block
        assert block
        if (loop := loop or machine.program.loops[block]) not in self._summaries:
            self._summaries[loop] = Summary(machine, loop, state.facts)
        return self._summaries[loop]

    def unrolls(self, state: State) -> bool:
        """Only a loop whose test is on constants."""
        assert state.target.block
        loop = self._target.program.loops[state.target.block]
        if self._is_done(state, is_source=False):  # as a remainder of no iterations is
            return True
        if self._laps_left is None:
            return self._unrolls_short and loop.depth == 1 and not loop.children and self._is_short(state)
        summary = self._summary(state, False)
        if self._unrolled and loop not in self._unrolled and loop.depth == 1 and not loop.children:
            return False  # a remainder runs in step
        now = summary.at(state.target.registers)
        left = [(now(each).value, summary.growth(each).value) for each, _ in summary.margins]
        self._laps_left -= _FORK if any(map(depends_on_data, summary.stays)) else 1
        if not any(value is not None and step and abs(value // step) <= self._laps_left for value, step in left):
            if not self._unrolled:  # it would only fail as it did before
                raise UnprovedError("a loop is too long to be followed to its end")
            return False
        self._unrolled.add(loop)
        return True

    def _is_short(self, state: State) -> bool:
        """As a series over a table is. A compiler peels or unrolls such loops, each in its own way.

        What it has regrouped is easier to follow in one iteration than in all."""
        summary = self._summary(state, False)
        is_straight = len(summary.loop.blocks) <= len(summary.stays) + 1 and not any(
            map(depends_on_data, summary.stays)
        )
        is_regrouped = any("reassoc" in each.flags for each in summary.machine.program.instructions(summary.loop))
        count = summary.count(state.target.registers) if is_straight and not is_regrouped else None
        return bool(count and count.laps.value is not None and 0 <= count.laps.value < _SHORT)

    def cases(self, state: State) -> Sequence[Term]:
        """Tests from before the loop on which accesses in it depend, as they would be after unswitching."""
        program, block = self._target.program, state.target.block
        assert block
        loop = program.loops[block]
        summary = self._summary(state, False)
        if loop.children or not (len(loop.blocks) > 1 or any(each.call for each in program.instructions(loop))):
            return []
        names = (name for name in program.live[block] if name not in summary.variables)
        used = {name for each in program.instructions(loop) for name in names_read(each)}
        bits = (
            lane for name in names if name in used for lane in state.target.registers[name] if isinstance(lane, Bit)
        )
        tests = {
            ~test if test.op == "not" else test: None
            for each in bits
            if depends_on_data(test := state.facts.simplified(each.holds))
        }
        return list(tests)[:_MOST_CASES]

    def splits(self, state: State) -> Sequence[Term]:
        """The lanes of the widest mask that compares counters with one limit."""
        program, loop = self._target.program, self._summary(state, False).loop
        if loop.children or (carried := self._carried_masks(state)):
            return [] if loop.children else carried
        chosen = {e.operands[0] for e in program.instructions(loop) if e.opcode == "select"}
        names = [
            each.name or ""
            for each in loop.header.instructions
            if scalar_of(each.type) == I1 and (each.type != I1 or Local(I1, each.name or "") in chosen)
        ]
        self._target.state = trial = state.copy()
        self._run_for(names, loop)
        masks = dict[object, dict[Term, None]]()
        for test in (e.holds for name in names for e in trial.target.registers.get(name, ()) if isinstance(e, Bit)):
            bound = test.args[0] if test.op == "not" else test
            if bound.op == AT_LEAST and not depends_on_data(bound):
                masks.setdefault(bound.data[0], {})[bound] = None
        return max(map(list, masks.values()), key=len, default=list[Term]())

    def _run_for(self, names: list[str], loop: Loop) -> None:
        """The instructions of the target's header that make these from its counters."""
        made = {each.name: each for each in loop.header.instructions if each.opcode != "phi"}
        needed = reachable(names, lambda name: names_read(made[name]) if name in made else ())
        for name, each in made.items():
            op, known = self._target.decoded.get(each), self._target.state.target.registers
            is_plain = op and not (op.operator or op.name in ACCESSES)
            if name in needed and is_plain and all(one in known for one in names_read(each)):
                with suppress(UnprovedError):
                    self._target.run(each)

    def _carried_masks(self, state: State) -> list[Term]:
        lanes = (lane for name in self._summary(state, False).variables for lane in state.target.registers[name])
        return [each.holds for each in lanes if isinstance(each, Bit) and not depends_on_data(each.holds)]

    def spellings(self, state: State) -> Iterator[tuple[Slot, Polynomial]]:
        def starts(is_source: bool) -> Iterator[tuple[Slot, Polynomial, Polynomial]]:
            summary, registers = self._summary(state, is_source), state.side(is_source).registers
            now, solved = summary.at(registers), state.facts.solved
            for (name, place), step in summary.steps.items():
                if isinstance(lane := registers[name][place], Integer) and lane.value.value is None:
                    yield (name, place), solved(lane.value), solved(now(step))

        theirs = list(starts(False))
        for slot, value, step in list(starts(True)):
            for _, other, stride in theirs if all(value is not each for _, each, _ in theirs) else ():
                if without_wrapping(other) is without_wrapping(value) or (step.value is None and _ratio(stride, step)):
                    yield slot, other

    def laps(self, state: State, around: Loop | None) -> int | None:
        assert state.source.block and state.target.block
        own, facts = self._source.program.loops[state.source.block], state.facts
        loop = self._target.program.loops[state.target.block]
        if own is around:
            return None
        if not self._call_alike(own, loop) or self._is_done(state) or self._is_gone(state):
            return None
        if self._target.program.has_events(loop) and self._source.program.has_events(own) and not loop.children:
            return self._laps_by_index(state) or self._laps_by_counters(state, own)
        if self._target.program.is_strip(loop):
            return None if own.children else 1
        is_flat = own.children and not loop.children and all(self._is_unrolled(state, e) for e in own.children)
        if is_flat and (laps := self._laps_by_index(state)):
            return laps
        ours, theirs = (self._summary(state, side).streams(state) for side in (True, False))
        moving = [each for each in ours if each.stride is not ZERO]
        pairs = [(a, b, k) for b in theirs for a in moving if a[:2] == b[:2] and (k := _ratio(b.stride, a.stride))]
        if loop.children:
            is_alike = own.children and self._touch_alike(state) and self._has_stored_all(state)
            return min((laps for *_, laps in pairs), default=1) if is_alike else None
        if not {(e.root, e.writes) for e in theirs if e.stride is not ZERO} <= {(e.root, e.writes) for e in moving}:
            return None if own.children or self._summary(state, True).is_affine(state) else self._laps_by_index(state)
        written = {each.root for each in moving if each.writes}
        if written and written.isdisjoint(each.root for each in theirs if each.writes):
            return None
        if not pairs:
            return None if any(each.stride is not ZERO for each in theirs) else self._laps_by_counters(state, own)
        has_stores = any(a.writes for a, _, _ in pairs)
        for a, b, laps in (each for each in pairs if each[0].writes == has_stores):
            # The last place that each comes to: a load at the first may have been kept from the iteration before.
            is_backward = a.stride.constant < 0
            last, end = ((min if is_backward else max)(e.offsets, key=lambda p: p.constant) for e in (a, b))
            if a.stride.value is None:
                last, end = a.offsets[-1], b.offsets[-1]
            apart = facts.solved(last + a.stride * (laps - 1) - end)
            if without_wrapping(apart) is ZERO or facts.decided(is_zero(apart)) is TRUE:
                return laps
        return None

    def _is_gone(self, state: State) -> bool:
        """Whether the source's loop is a short one, that the target has unrolled on its way to a later loop."""
        ours, theirs = self._summary(state, True), self._summary(state, False)
        is_the_only_loop = all(each is ours.loop for each in self._source.program.loops.values())
        if is_the_only_loop or ours.loop.children or len(ours.stays) > 1 or len(ours.margins) != 1:
            return False
        count, now = ours.count(state.source.registers), theirs.at(state.target.registers)
        if not (count and count.laps.value in range(_SHORT)):
            return False
        left = ((state.facts.solved(now(each)).value, theirs.growth(each).value) for each, _ in theirs.margins)
        return not any(value is not None and step and abs(value // step) <= _SHORT for value, step in left)

    def _is_unrolled(self, state: State, loop: Loop) -> bool:
        """Whether a loop of the source goes round a few times at most, as over the parts of a complex number."""
        summary, self._source.state = self._summary(state, True, loop), state
        phis = (self._source.program.definitions[name] for name in summary.variables)
        starts = {e.name or "": self._source.value(v) for e in phis for v in e.operands if isinstance(v, Scalar)}
        margins = ((summary.at(starts)(e).value, summary.growth(e).value) for e, _ in summary.margins)
        is_short = any(value is not None and step and abs(value // step) < _SHORT for value, step in margins)
        return is_short and all(self._is_unrolled(state, each) for each in loop.children)

    def _call_alike(self, own: Loop, loop: Loop) -> bool:
        """The target may have lost the calls that not each iteration makes, such as those that report an error."""
        source, target = self._source.program, self._target.program
        ours, theirs = (
            {each.instructions[0].callee_name for each in one.blocks if each in side.events}
            for side, one in ((source, own), (target, loop))
        )
        inside = source.members[own] - source.events
        quiet = reachable([own.header], lambda block: filter(inside.__contains__, source.successors(block)))
        return theirs <= ours and (bool(theirs) or any(each in quiet for each in own.latches))

    def _laps_by_index(self, state: State) -> int | None:
        """For a source that loads its pointers or its strides again and again."""

        def counters(is_source: bool) -> Iterator[tuple[Polynomial, Polynomial]]:
            for (name, place), step in self._summary(state, is_source).steps.items():
                if isinstance(lane := state.side(is_source).registers[name][place], Integer):
                    yield lane.value, step

        for (ours, step), (theirs, stride) in product(counters(True), counters(False)):
            if (laps := _ratio(stride, step)) and state.facts.is_likely_proved(is_zero(ours - theirs)):
                return laps
        return None

    def _is_done(self, state: State, is_source: bool = True) -> bool:
        """Whether a side's header is sure to leave its loop."""
        summary, header = self._summary(state, is_source), state.side(is_source).block
        assert header
        program, loop = summary.machine.program, summary.loop
        leaves = any(each not in program.members[loop] for each in program.successors(header))
        if not (
            leaves and summary.stays and header not in loop.latches and summary.is_over(unknowns_of(summary.stays[0]))
        ):
            return False
        return state.facts.decided(summary.at(state.side(is_source).registers).condition(summary.stays[0])) is FALSE

    def _touch_alike(self, state: State) -> bool:
        def written(is_source: bool) -> set[Root | None]:
            summary, registers = self._summary(state, is_source), state.side(is_source).registers
            return {summary.root_at(registers, each.location.root) for each in summary.touches if each.writes}

        return written(False) - {None} <= written(True) or None in written(True)

    def _has_stored_all(self, state: State) -> bool:
        return {each.location for each in state.target.writes} <= {each.location for each in state.source.writes}

    def _laps_by_counters(self, state: State, own: Loop) -> int | None:
        """For a loop with no access that moves."""
        ours, theirs = (
            [abs(step.value) for step in self._summary(state, side).steps.values() if step.value]
            for side in (True, False)
        )
        has_events = self._source.program.has_events
        is_emptied = has_events(own) and not any(map(has_events, own.children))  # as when unswitched on a count
        if state.source.laps.get(own) == 0:  # it has yet to do the iteration in which the target left another loop
            return None
        if (own.children and not is_emptied) or not self._has_stored_all(state):
            return None
        return max(theirs) // min(ours) or 1 if ours and theirs and not own.children else 1

    def kind(self, state: State) -> Hashable:
        """A vector of floating-point counters that starts where an earlier loop has stopped, or a sign."""
        vectors = (state.target.registers[name] for name in self._summary(state, False).variables)
        starts = (lanes[0] for lanes in vectors if len(lanes) > 1 and isinstance(lanes[0], Expression))
        counters = (e for e in starts if "reassoc" in e.flags and any(one.integer for one in e.leaves))
        return *counters, *self._converted_constants(state), *self._rows(state)

    def _rows(self, state: State) -> Iterator[Polynomial]:
        """The target's offsets that have a product, which a merge would hide, as that of a row for `memset`."""
        assert state.target.block
        variables = self._summary(state, False).variables
        for name in (each for each in self._target.program.live[state.target.block] if each not in variables):
            offsets = (each.offset for each in state.target.registers[name] if isinstance(each, Address))
            yield from (each for each in offsets if any(atom.kind == PRODUCT for atom, _ in each.linear.items))

    def _converted_constants(self, state: State) -> Iterator[Expression]:
        """The target's constants from before its loop, if the source makes floats of integers in its own."""
        assert state.source.block and state.target.block
        source, variables = self._source.program, self._summary(state, False).variables
        if any(each.opcode in ("sitofp", "uitofp") for each in source.instructions(source.loops[state.source.block])):
            names = (name for name in self._target.program.live[state.target.block] if name not in variables)
            lanes = (lane for name in names for lane in state.target.registers[name])
            yield from (each for each in lanes if isinstance(each, Expression) and each.name == CONSTANT)

    def are_alike(self, ours: Expression, theirs: Expression) -> bool:
        return all(each.are_alike(ours, theirs) for each in self._fingerprints)

    def equals(self, state: State) -> Iterator[Pair]:
        assert state.source.block and state.target.block
        variables, registers = self._summary(state, True).variables, state.target.registers
        names = (name for name in self._source.program.live[state.source.block] if name not in variables)
        kept = [lane for name in self._target.program.live[state.target.block] for lane in registers[name]]
        floats = [each for each in kept if isinstance(each, Expression)]
        values = (lane for name in names for lane in state.source.registers[name])
        for ours in sorted(
            (each for each in values if isinstance(each, Expression) and each.is_own), key=lambda each: each.serial
        ):
            below = reachable(floats, lambda node: node.args)
            for theirs in islice((each for each in below if self.are_alike(ours, each)), _MOST_EQUALS):
                if ours not in state.proved:
                    yield Pair(ours, theirs)

    def count(self, state: State, loop: Loop) -> Count | None:
        return self._summary(state, True, loop).count(state.source.registers, state.facts)

    def invariants(self, state: State, counter: Polynomial) -> Sequence[tuple[object, Term]]:
        ours, theirs = self._summary(state, True), self._summary(state, False)
        bounds = [*bounds_of_counters(state, counter, ours, theirs), *self._carried_masks(state)[:1]]
        return [*enumerate(bounds), *bounds_of_tallies(state, ours, theirs), *bounds_in_memory(state, ours)]

    def plan(self, merger: Merger, counter: Polynomial, laps: int, refuted: Set[object]) -> Plan:
        ours, theirs = self._summary(merger.state, True), self._summary(merger.state, False)
        if merger not in self._variables:
            self._variables[merger] = Variables(merger.paths[0], ours, theirs, laps, self.are_alike)
        variables = self._variables[merger]
        plan = Relation(merger, ours, theirs, refuted).plan(counter, laps, variables.twins(refuted))
        return variables.completed(plan, refuted)
