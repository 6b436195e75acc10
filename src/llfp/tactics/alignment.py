"""Guessing which loop of the source goes with each of the target's, how far apart they are, and what they share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from llfp.ir.analysis.cfg import Loop
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Instruction, Local
from llfp.ir.types import VectorType
from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.extrema import is_extremum
from llfp.kernel.simulation.foresight import Count, Slot
from llfp.kernel.simulation.lanes import (
    CONSTANT,
    UNSIGNED,
    Address,
    Bit,
    Expression,
    Integer,
    Lane,
    Lanes,
    Root,
    UnprovedError,
    position,
    type_of,
)
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.memory import changes
from llfp.kernel.simulation.merging import Merger
from llfp.kernel.simulation.operations import is_tame
from llfp.kernel.simulation.plans import Cell, Plan, Recipe
from llfp.kernel.simulation.progressions import Step
from llfp.kernel.simulation.state import Location, Pair, State
from llfp.solver.polynomials import (
    ONE,
    ZERO,
    Polynomial,
    Substitution,
    at_least,
    atom_of,
    depends_on_data,
    is_zero,
    unknowns_of,
    within,
)
from llfp.tactics.fingerprints import Fingerprints
from llfp.tactics.loop_summaries import Summary
from llfp.terms.bits import all_, any_
from llfp.terms.term import FALSE, TRUE, Term

_MOST_CASES = _MOST_EQUALS = 2
_MOST_UNROLLED, _FORK, _WIDE = 2600, 20, 64
_AGE = attrgetter("serial")


class _Stream(NamedTuple):
    """The accesses of one kind to one object that move at one pace."""

    root: Root
    writes: bool
    stride: Polynomial
    offsets: list[Polynomial]


def _ratio(a: Polynomial, b: Polynomial) -> int | None:
    """The positive integer that the first is times the second."""
    size, unit = (each.linear.items[-1][1] if each.linear.items else each.constant for each in (a, b))
    return size // unit if unit and size // unit > 0 and b * (size // unit) is a else None


class Alignment:
    def __init__(self, source: Machine, target: Machine, unrolls: bool = False) -> None:
        self._source, self._target = source, target
        self._laps_left, self._unrolled = _MOST_UNROLLED if unrolls else None, set[Loop]()
        self._summaries: dict[Loop, Summary] = {}
        self._fingerprints = Fingerprints(tests_hold=True), Fingerprints(tests_hold=False)

    def _summary(self, state: State, is_source: bool, loop: Loop | None = None) -> Summary:
        machine, block = self._source if is_source else self._target, state.side(is_source).block
        assert block
        if (loop := loop or machine.program.loops[block]) not in self._summaries:
            self._summaries[loop] = Summary(machine, loop, state.facts)
        return self._summaries[loop]

    def _streams(self, state: State, is_source: bool) -> list[_Stream]:
        summary, registers = self._summary(state, is_source), state.side(is_source).registers
        now, found = summary.at(registers), dict[object, _Stream]()
        for (symbol, offset, *_), writes, _ in summary.touches:
            if (root := summary.root_at(registers, symbol)) and summary.is_over(offset.linear.unknowns):
                if not summary.is_over((growth := summary.growth(offset)).linear.unknowns, variables=False):
                    continue
                stride = state.facts.solved(now(growth))
                found.setdefault((root, writes, stride), _Stream(root, writes, stride, [])).offsets.append(now(offset))
        return list(found.values())

    def unrolls(self, state: State) -> bool:
        """Only a loop whose test is on constants."""
        if self._laps_left is None:
            return False
        assert state.target.block
        loop, summary = self._target.program.loops[state.target.block], self._summary(state, False)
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

    def laps(self, state: State, around: Loop | None) -> int | None:
        assert state.source.block and state.target.block
        own, facts = self._source.program.loops[state.source.block], state.facts
        loop = self._target.program.loops[state.target.block]
        if own is around:
            return None
        if self._source.program.has_events(own) != self._target.program.has_events(loop) or self._is_done(state):
            return None
        ours, theirs = self._streams(state, True), self._streams(state, False)
        moving = [each for each in ours if each.stride is not ZERO]
        pairs = [(a, b, k) for b in theirs for a in moving if a[:2] == b[:2] and (k := _ratio(b.stride, a.stride))]
        if loop.children:
            is_alike = own.children and self._touch_alike(state) and self._has_stored_all(state)
            return min((laps for *_, laps in pairs), default=1) if is_alike else None
        if not {(e.root, e.writes) for e in theirs if e.stride is not ZERO} <= {(e.root, e.writes) for e in moving}:
            return None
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
            if facts.decided(is_zero(facts.solved(last + a.stride * (laps - 1) - end))) is TRUE:
                return laps
        return None

    def _is_done(self, state: State) -> bool:
        """Whether the source's header is sure to leave its loop."""
        summary, header = self._summary(state, True), state.source.block
        assert header
        loop = self._source.program.loops[header]
        leaves = any(each not in self._source.program.members[loop] for each in self._source.program.successors(header))
        if not (
            leaves and summary.stays and header not in loop.latches and summary.is_over(unknowns_of(summary.stays[0]))
        ):
            return False
        return state.facts.decided(summary.at(state.source.registers).condition(summary.stays[0])) is FALSE

    def _touch_alike(self, state: State) -> bool:
        def written(is_source: bool) -> set[Root | None]:
            summary, registers = self._summary(state, is_source), state.side(is_source).registers
            return {summary.root_at(registers, each.location.root) for each in summary.touches if each.writes} - {None}

        return written(False) <= written(True)

    def _has_stored_all(self, state: State) -> bool:
        return {each.location for each in state.target.writes} <= {each.location for each in state.source.writes}

    def _laps_by_counters(self, state: State, own: Loop) -> int | None:
        """For a loop with no access that moves."""
        ours, theirs = (
            [abs(step.value) for step in self._summary(state, side).steps.values() if step.value]
            for side in (True, False)
        )
        if (own.children and not self._source.program.has_events(own)) or not self._has_stored_all(state):
            return None
        return max(theirs) // min(ours) or 1 if ours and theirs and not own.children else 1

    def are_alike(self, ours: Expression, theirs: Expression) -> bool:
        return all(each.are_alike(ours, theirs) for each in self._fingerprints)

    def equals(self, state: State) -> Iterator[Pair]:
        assert state.source.block and state.target.block
        variables, registers = self._summary(state, True).variables, state.target.registers
        names = (name for name in self._source.program.live[state.source.block] if name not in variables)
        kept = [lane for name in self._target.program.live[state.target.block] for lane in registers[name]]
        floats = [each for each in kept if isinstance(each, Expression)]
        values = (lane for name in names for lane in state.source.registers[name])
        for ours in sorted((each for each in values if isinstance(each, Expression) and each.is_own), key=_AGE):
            below = reachable(floats, lambda node: node.args)
            for theirs in islice((each for each in below if self.are_alike(ours, each)), _MOST_EQUALS):
                if ours not in state.proved:
                    yield Pair(ours, theirs)

    def count(self, state: State, loop: Loop) -> Count | None:
        return self._summary(state, True, loop).count(state.source.registers)

    def invariants(self, state: State, counter: Polynomial) -> Sequence[tuple[object, Term]]:
        summary, registers = self._summary(state, False), state.target.registers
        before, found = Substitution({atom_of(counter): counter - 1}), list[Term]()
        margins = summary.margins
        # A limit that may have its top bit set is compared without a sign.
        slots = summary.registers.slots.items()
        compared = {name for atom, (name, _) in slots if any(atom in each.linear.unknowns for each, _ in margins)}
        limits = {name: lanes for name, lanes in registers.items() if name not in summary.variables}
        unsigned: dict[str, Lanes] = {
            name: [Integer(lane.width, Arithmetic(state.facts).read(lane, UNSIGNED))]
            for name, (lane, *_) in limits.items()
            if name in compared and isinstance(lane, Integer) and not state.facts.holds(at_least(lane.value))
        }
        for now in (summary.at(registers), *[summary.at(registers | unsigned)] * bool(unsigned)):
            for margin, is_exact in margins:
                value = now(margin)
                if is_exact:
                    found.append(at_least(value if (value - before(value)).limits[1] <= 0 else -value))
                else:
                    found += at_least(before(value), 1), is_zero(counter) | at_least(before(value), 1)
        # A wide counter may be kept from wrapping only by what the source does with it.
        counters = self._summary(state, True).steps if unsigned or not margins else {}
        for lane in (state.source.registers[name][place] for name, place in counters):
            if isinstance(lane, Integer) and lane.width == _WIDE:
                found.append(within(lane.value, -1 << _WIDE - 1, (1 << _WIDE - 1) - 1))
        return [*enumerate(found), *self._bounds_of_tallies(state)]

    def _bounds_of_tallies(self, state: State) -> Iterator[tuple[object, Term]]:
        """An integer that is no counter is often a count, a flag or an earlier index."""
        summary, ours = self._summary(state, False), self._summary(state, True)
        indices = (state.source.registers[name][place] for (name, place), step in ours.steps.items() if step is ONE)
        index = next((each.value for each in indices if isinstance(each, Integer)), None)
        by_length: dict[int, list[Polynomial]] = {}
        for name in summary.variables:
            lanes = state.target.registers[name]
            values = [e.value for p, e in enumerate(lanes) if isinstance(e, Integer) and (name, p) not in summary.steps]
            by_length.setdefault(len(values), []).extend(values)
            for least in (0, -1) if values else ():
                yield (name, least), all_(at_least(each, least) for each in values)
            if values:
                yield (name, "flag"), all_(~at_least(each, 2) for each in values)
            if values and index:
                yield (name, "at most"), all_(at_least(index - each) for each in values)
                yield (name, "earlier"), all_(at_least(index - each, 1) for each in values)
        for length, values in by_length.items():
            if values and index:
                yield (length, "count"), at_least(index - sum(values, ZERO))

    def plan(self, merger: Merger, counter: Polynomial, laps: int, refuted: Set[object]) -> Plan:
        state = merger.state
        ours, theirs = self._summary(state, True), self._summary(state, False)
        for is_source, summary in ((True, ours), (False, theirs)):
            summary.steps = {slot: e for slot, e in summary.steps.items() if ("step", is_source, slot) not in refuted}
        source_now, target_now = ours.at(state.source.registers), theirs.at(state.target.registers)
        source_steps = {slot: source_now(step) * laps for slot, step in ours.steps.items()}
        target_steps = {slot: target_now(step) for slot, step in theirs.steps.items()}
        used = (
            lanes
            for name, lanes in state.target.registers.items()
            if name in theirs.registers.keys() - {*theirs.variables}
        )
        excuses = any_(lane.poison for lanes in used for lane in lanes if isinstance(lane, Expression)), FALSE
        defined = {
            (name, place): excuse
            for name in theirs.variables
            for place, lane in enumerate(state.target.registers[name])
            for excuse in excuses[(name, place) in theirs.steps :]
            if ("defined", name, excuse) not in refuted and not isinstance(lane, Expression)
        }
        recipes: dict[Slot | Location, Recipe] = {}
        for subject in self._subjects(merger):
            taken = set() if isinstance(subject, Location) else {each.result for each in recipes.values()}
            options = (
                each for each in self._recipes(merger, subject) if ("recipe", subject, each.result) not in refuted
            )
            if ranked := sorted(options, key=lambda each: each.result in taken):
                recipes[subject] = ranked[0]
        cells = [
            each for each in self._cells(merger, counter) if ("cell", each.location.root, each.value) not in refuted
        ]
        cells = [each for each in cells if each.location not in recipes]
        is_counted = not any(depends_on_data(each) for each in theirs.stays[-1:])
        tame = {
            (name, place)
            for name in theirs.variables
            for place, lane in enumerate(theirs.upcoming[name])
            if isinstance(lane, Expression) and is_tame(lane) and ("tame", name) not in refuted
            if all(isinstance(e := p.target.registers[name][place], Expression) and is_tame(e) for p in merger.paths)
        }
        numbers = {
            (name, place)
            for name in theirs.variables
            for place, lane in enumerate(theirs.upcoming[name])
            if isinstance(lane, Expression) and is_extremum(lane) and len(theirs.upcoming[name]) > 1
            if ("numbers",) not in refuted
        }
        counters = {slot: step for slot, step in self._counters(state) if ("counter", slot[0]) not in refuted}
        return Plan(laps, target_steps, source_steps, recipes, cells, defined, tame, numbers, counters, is_counted)

    def _counters(self, state: State) -> Iterator[tuple[Slot, Step]]:
        """The lanes of the vectors to which the loop only adds floats from before it."""
        summary, registers = self._summary(state, False), state.target.registers
        outside = {
            symbol: lane
            for name, symbols in summary.registers.items()
            if name in registers and name not in summary.variables
            for symbol, lane in zip(symbols, registers[name], strict=True)
            if isinstance(lane, Expression)
        }
        for name in (each for each in summary.variables if len(registers[each]) > 1):
            for place, node in enumerate(summary.upcoming[name]):
                addends, flags = list[tuple[Expression, int]](), frozenset[str]()
                while isinstance(node, Expression) and node.name in ("fadd", "fsub") and "reassoc" in node.flags:
                    is_swapped = node.name == "fadd" and (node.args[0] in outside or node.args[0].name == CONSTANT)
                    rest, added = node.args[::-1] if is_swapped else node.args
                    if added not in outside and added.name != CONSTANT:
                        break
                    addends.append((outside.get(added, added), -1 if node.name == "fsub" else 1))
                    node, flags = rest, flags | node.flags
                if addends and node is summary.registers[name][place]:
                    yield (name, place), Step(tuple(addends), flags)

    def _subjects(self, merger: Merger) -> Iterator[Slot | Location]:
        """The source's values that are no counters, and the places where it stores what the target may only keep."""
        state, summary = merger.state, self._summary(merger.state, True)
        slots = ((name, place) for name in summary.variables for place in range(len(summary.upcoming[name])))
        yield from sorted((each for each in slots if each not in summary.steps), key=lambda e: summary.origin(e)[0])
        kept = {(each.root, offset) for each in self._streams(state, False) if each.writes for offset in each.offsets}
        now, registers = summary.at(state.source.registers), state.source.registers
        places = {each.location: None for path in merger.paths for each in changes(path, path.settled)}
        assert state.target.block
        for location, writes, _ in (
            summary.touches if not self._target.program.loops[state.target.block].children else ()
        ):
            root = summary.root_at(registers, location.root)
            is_fixed = summary.is_over(location.offset.linear.unknowns, variables=False)
            if writes and root and is_fixed and (root, now(location.offset)) not in kept:
                places[location._replace(root=root, offset=now(location.offset))] = None
        yield from places

    def _recipes(self, merger: Merger, subject: Slot | Location) -> list[Recipe]:
        """The likeliest first."""
        state, ours, theirs = merger.state, self._summary(merger.state, True), self._summary(merger.state, False)
        registers = state.target.registers
        if isinstance(subject, Location):
            stored = [each.lane for each in ours.touches if each.writes and each.location.type == subject.type]
            type_, upcoming, firsts = subject.type, stored[-1] if stored else None, None
        else:
            name, place = subject
            type_, firsts = (
                type_of(state.source.registers[name][place]),
                [p.source.registers[name][place] for p in merger.paths],
            )
            upcoming = ours.origin(subject)[1]
        found, counters = list[tuple[Recipe, Lane]](), dict(self._counters(state))
        for recipe in self._reductions(state):
            if self._target.program.definitions[recipe.result[0]].type == type_:
                found.append((recipe, theirs.upcoming[recipe.renamed[0][1]][0]))
        is_vector = any(len(each) > 1 for each in ours.upcoming.values())
        free = [
            (name, place)
            for name in theirs.variables
            for place, lane in enumerate(registers[name])
            if (name, place) not in theirs.steps and type_of(lane) == type_
            if place == (0 if (name, 0) in counters else len(registers[name]) - 1) or is_vector
        ]
        alike = [each for each in free if firsts is None or self._starts_alike(merger, firsts, each)]
        alike.sort(key=lambda each: (theirs.origin(each)[0], -getattr(theirs.origin(each)[1], "serial", 0)))
        # A counter's start may be written in another way.
        others = [each for each in free if each in counters or (len(registers[each[0]]) == 1 and not alike)]
        for name, place in dict.fromkeys(alike + others):
            found.append((Recipe((name, place)), theirs.origin((name, place))[1]))
        ranked = [each for each, _ in sorted(found, key=lambda each: -_likeness(upcoming, each[1]))]
        is_counter = isinstance(upcoming, Expression) and upcoming.leaves.isdisjoint(e.lane for e in ours.touches)
        return sorted(ranked, key=lambda each: (each.result in counters) != is_counter) if counters else ranked

    def _starts_alike(self, merger: Merger, firsts: list[Lane], slot: Slot) -> bool:
        for path, ours in zip(merger.paths, firsts, strict=True):
            theirs = path.target.registers[slot[0]][slot[1]]
            if type_of(ours) != type_of(theirs):
                return False
            if isinstance(ours, Expression) and isinstance(theirs, Expression):
                ours = path.proved.get(ours, ours)
                if ours is not theirs and not (ours.leaves >= theirs.leaves and (ours.args or theirs.args)):
                    return False
        return True

    def _reductions(self, state: State) -> Iterator[Recipe]:
        """The scalars that the target makes of its variables just after the loop, the last first."""
        program, summary = self._target.program, self._summary(state, False)
        assert state.target.block
        loop = program.loops[state.target.block]
        renamed: dict[str, str] = {}
        for name in (each for each in summary.variables if (each, 0) not in summary.steps):
            phi = program.definitions[name]
            if isinstance(value := phi.operands[phi.labels.index(loop.latches[0].name)], Local):
                renamed[value.name] = name
        made: dict[str, Instruction] = {}
        exits = [e for block in loop.blocks for e in program.successors(block) if e not in program.members[loop]][-1:]
        inside = {each.name: each for each in program.instructions(loop) if each.name not in summary.variables}
        for name in (name for block in exits for each in block.instructions for name in names_read(each)):
            # A loop that is left halfway gives what its variables have become by then.
            origins = reachable([name], lambda each: names_read(inside[each]) if each in inside else ())
            alike = (
                [e for e in set(renamed.values()) & origins.keys() if program.definitions[e].type == inside[name].type]
                if name in inside
                else []
            )
            renamed = {name: alike[0]} | renamed if len(alike) == 1 else renamed
        while len(exits) == 1 and exits[-1].instructions[0].opcode == "br" and len(program.successors(exits[0])) == 1:
            exits = program.successors(exits[0])
        for each in (one for block in exits for one in block.instructions[:-1] if one.name):
            reads, op = names_read(each), self._target.decoded.get(each)
            if each.opcode == "select" and len(reads) == 3 and renamed.get(reads[2]) == reads[1]:
                renamed[each.name or ""] = reads[1]  # after a NaN, a minimum is taken as it was before the iteration
            elif each.opcode == "phi":
                renamed.update(
                    (each.name or "", renamed[name]) for name in reads if len(each.operands) == 1 and name in renamed
                )
            elif (
                op
                and not (op.effect or op.name.endswith(("load", "getelementptr")))
                and not (renamed | made).keys().isdisjoint(reads)
            ) and all(
                name in renamed or name in made or (name in state.target.registers and name not in summary.variables)
                for name in reads
            ):
                made[each.name or ""] = each
        for name, result in reversed(made.items()):
            needed = reachable([result], lambda user: (made[each] for each in names_read(user) if each in made))
            inputs = tuple((each, renamed[each]) for user in needed for each in names_read(user) if each in renamed)
            is_of_several = len(set(inputs)) > 1 or any(len(state.target.registers[each]) > 1 for _, each in inputs)
            is_computed = any(each.opcode not in ("extractelement", "shufflevector") for each in needed)
            if is_of_several and is_computed and not isinstance(result.type, VectorType):
                yield Recipe((name, 0), tuple(each for each in made.values() if each in needed), inputs)

    def _cells(self, merger: Merger, counter: Polynomial) -> Iterator[Cell]:
        """The target's values that are what memory holds at some place, on each path."""
        state, summary = merger.state, self._summary(merger.state, False)
        made = [[each for each in (*p.cells, *p.target.accesses) if each.guard is TRUE] for p in merger.paths]
        last, first = ([{e.lane: e.location for e in each[::order]} for each in made] for order in (1, -1))

        def location_of(lanes: Sequence[Lane], origins: list[dict[Lane, Location]] = last) -> Location | None:
            found = [each[lane] for each, lane in zip(origins, lanes, strict=True) if lane in each]
            if len(found) < len(lanes) or len({each.root for each in found}) > 1:
                return None
            return found[0]._replace(offset=merger.polynomial([each.offset for each in found]))

        now, ours = summary.at(state.target.registers), self._summary(state, True)
        read = {ours.root_at(state.source.registers, each.location.root) for each in ours.touches if not each.writes}
        for name in summary.variables:
            for place, upcoming in enumerate(summary.upcoming[name]):
                lanes = upcoming, summary.origin((name, place))[1]
                offsets = [each.location.offset for each in summary.touches if each.lane in lanes]
                location = (
                    location_of([path.target.registers[name][place] for path in merger.paths]) if offsets else None
                )
                if location and summary.is_over(offsets[-1].linear.unknowns):
                    stride = now(summary.growth(offsets[-1]))
                    yield Cell(location._replace(offset=location.offset + stride * counter), (name, place))
        for merged in self._kept_values(merger):
            column = [merger.on_path(merged, each) for each in range(len(merger.paths))]
            for location in dict.fromkeys((location_of(column), location_of(column, first))):
                if location and (location.root in read or None in read):
                    yield Cell(location, merged)

    def _kept_values(self, merger: Merger) -> Iterator[Lane]:
        """Those from before the loop that the target still has, or that it has made such values from."""
        registers, variables = merger.state.target.registers, self._summary(merger.state, False).variables
        lanes = [lane for name, each in registers.items() if name not in variables for lane in each]
        leaves = [leaf for each in lanes if isinstance(each, Expression) for leaf in sorted(each.leaves, key=_AGE)]
        values = (position(getattr(each, "integer", None) or each) for each in lanes + leaves)
        unknowns = {one for each in values if each for one in each.linear.unknowns}
        roots, first = {each.root for each in lanes if isinstance(each, Address)}, merger.paths[0]
        loaded = [
            lane
            for lane in (each.lane for each in (*first.cells, *first.target.accesses))
            if getattr(lane, "root", None) in roots
            or (isinstance(lane, Integer) and lane.value.linear.unknowns & unknowns)
        ]
        yield from dict.fromkeys([*lanes, *leaves, *loaded])


def _likeness(ours: Lane | None, theirs: Lane) -> float:
    """How alike the operations are that make the next values of two variables."""

    def words(lane: Lane | None) -> set[str]:
        if not isinstance(lane, Expression):
            return {type(lane).__name__}
        return {each.name for each in reachable([lane], lambda node: node.args)}

    a, b = words(ours), words(theirs)
    return len(a & b) / len(a | b)
