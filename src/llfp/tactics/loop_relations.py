"""Guessing what two loops share at their headers: counters, carried values, and what memory holds."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence, Set

from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Local
from llfp.kernel.simulation.decoding import LANE_MASK
from llfp.kernel.simulation.extrema import may_keep_numbers
from llfp.kernel.simulation.foresight import Slot
from llfp.kernel.simulation.lanes import CONSTANT, Address, Expression, Integer, Lane, position, type_of
from llfp.kernel.simulation.memory import changes
from llfp.kernel.simulation.merging import Merger
from llfp.kernel.simulation.operations import is_tame
from llfp.kernel.simulation.plans import Cell, Plan, Recipe
from llfp.kernel.simulation.progressions import Step
from llfp.kernel.simulation.state import Location
from llfp.solver.polynomials import ZERO, Polynomial, at_least, depends_on_data, unknowns_of
from llfp.tactics.loop_reductions import multiples, reductions
from llfp.tactics.loop_summaries import Summary
from llfp.terms.bits import any_
from llfp.terms.term import FALSE, TRUE, Term


class Relation:
    def __init__(self, merger: Merger, ours: Summary, theirs: Summary, refuted: Set[object]) -> None:
        self._merger, self._state, self._ours, self._theirs, self._refuted = merger, merger.state, ours, theirs, refuted
        for is_source, summary in ((True, ours), (False, theirs)):
            summary.steps = {slot: e for slot, e in summary.steps.items() if ("step", is_source, slot) not in refuted}
        self._counters = {slot: step for slot, step in self._float_counters() if ("counter", slot[0]) not in refuted}

    def plan(self, counter: Polynomial, laps: int, twins: Mapping[Slot, Slot] | None = None) -> Plan:
        """`twins` has the target's lanes for the source's variables that are already paired."""
        ours, theirs, refuted, recipes = self._ours, self._theirs, self._refuted, self._best_recipes(laps, twins or {})
        source_now, target_now = ours.at(self._state.source.registers), theirs.at(self._state.target.registers)
        cells = (each for each in self._cells(counter) if ("cell", each.location.root, each.value) not in refuted)
        floats = {
            (name, place): lane
            for name, lanes in theirs.upcoming.items()
            for place, lane in enumerate(lanes)
            if isinstance(lane, Expression)
        }
        extrema = {
            slot for slot, lane in floats.items() if may_keep_numbers(lane) and len(theirs.upcoming[slot[0]]) > 1
        }
        return Plan(
            laps,
            {slot: target_now(step) for slot, step in theirs.steps.items()},
            {slot: source_now(step) * laps for slot, step in ours.steps.items()} | self._constants(recipes),
            recipes,
            list(self._with_limits([each for each in cells if each.location not in recipes])),
            self._defined(),
            {slot for slot, lane in floats.items() if is_tame(lane) and self._starts_tame(*slot)},
            set() if ("numbers",) in refuted else extrema,
            self._counters,
            {} if ("masks",) in refuted else dict(self._masks(counter * laps)),
            {(each.machine.is_source, slot) for each in (ours, theirs) for slot in self._strided(each)},
            settles_at_latch=not any(map(depends_on_data, theirs.stays[-1:])),
        )

    def _constants(self, recipes: Container[object]) -> dict[Slot, Polynomial]:
        """A flag or a status of the source that the target lacks may have one value whenever the loop goes on."""
        ours, registers = self._ours, self._state.source.registers
        slots = ((name, 0) for name in ours.variables if isinstance(registers[name][0], Integer))
        free = (each for each in slots if each not in ours.steps and each not in recipes)
        return {each: ZERO for each in free if ("step", True, each) not in self._refuted}

    def _strided(self, summary: Summary) -> Iterator[Slot]:
        """The counters that only `nsw` keeps from wrapping, since no test bounds them."""
        program, latch = summary.machine.program, summary.loop.latches[0]
        for slot, step in () if self._theirs.machine.program.strip else summary.steps.items():
            phi = program.definitions[slot[0]]
            made = program.definitions.get(getattr(phi.operands[phi.labels.index(latch.name)], "name", ""))
            is_open = ("exact", summary.machine.is_source, slot) not in self._refuted
            if step.value is None and is_open and made and made.opcode in ("add", "sub") and "nsw" in made.flags:
                yield slot

    def _masks(self, done: Polynomial) -> Iterator[tuple[Slot, Term]]:
        """A mask that starts as `lane < count` goes on as `done + lane < count`."""
        machine = self._theirs.machine
        definitions, decoded = machine.program.definitions, machine.decoded
        for name in self._theirs.variables:
            made = (decoded.get(definitions[each]) for each in names_read(definitions[name]) if each in definitions)
            if first := next((each for each in made if each and each.name == LANE_MASK), None):
                machine.state, registers = self._merger.paths[0], self._merger.paths[0].target.registers
                if all(each.name in registers for each in first.operands if isinstance(each, Local)):
                    left = machine.lanes_left(*(machine.value(each)[0] for each in first.operands))
                    yield from (((name, n), at_least(left - done, n + 1)) for n in range(len(registers[name])))

    def _starts_tame(self, name: str, place: int) -> bool:
        firsts = (path.target.registers[name][place] for path in self._merger.paths)
        return ("tame", name) not in self._refuted and all(isinstance(e, Expression) and is_tame(e) for e in firsts)

    def _twins(self, slot: Slot) -> list[Slot]:
        """The source's counters that start as one of the target's does."""
        theirs, ours = self._state.target.registers[slot[0]][slot[1]], self._state.source.registers
        lanes = ((each, ours[each[0]][each[1]]) for each in self._ours.steps)
        alike = ((each, lane) for each, lane in lanes if getattr(lane, "root", None) is getattr(theirs, "root", None))
        twins = [each for each, lane in alike if position(lane) is position(theirs)]
        is_strided = self._theirs.steps[slot].value is None
        return sorted(twins, key=lambda each: (self._ours.steps[each].value is None) != is_strided)[:1]

    def _defined(self) -> dict[Slot, Term | Slot]:
        """Never poison, or failing that, only if a float that the loop uses is, or the source's counter."""
        theirs, registers = self._theirs, self._state.target.registers
        used = (lanes for name, lanes in registers.items() if name in theirs.registers and name not in theirs.variables)
        floats = any_(lane.poison for lanes in used for lane in lanes if isinstance(lane, Expression))

        def excuses(slot: Slot) -> list[Term | Slot]:
            return [*self._twins(slot), FALSE] if slot in theirs.steps else [floats, FALSE]

        return {
            (name, place): excuse
            for name in theirs.variables
            for place, lane in enumerate(registers[name])
            for excuse in excuses((name, place))
            if ("defined", name, excuse) not in self._refuted and not isinstance(lane, Expression)
        }

    def _best_recipes(self, laps: int, twins: Mapping[Slot, Slot]) -> dict[Slot | Location, Recipe]:
        recipes: dict[Slot | Location, Recipe] = {ours: Recipe(theirs) for ours, theirs in twins.items()}
        for subject in (each for each in self._subjects() if each not in twins):
            taken = set() if isinstance(subject, Location) else {each.result for each in recipes.values()}
            options = (
                each for each in self._recipes(subject, laps) if ("recipe", subject, each.result) not in self._refuted
            )
            if ranked := sorted(options, key=lambda each: each.result in taken):
                recipes[subject] = ranked[0]
        return recipes

    def _float_counters(self) -> Iterator[tuple[Slot, Step]]:
        """The lanes of the vectors to which the loop only adds floats from before it."""
        summary, registers = self._theirs, self._state.target.registers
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

    def _subjects(self) -> Iterator[Slot | Location]:
        """The source's values that are no counters, and the places where it stores what the target may only keep."""
        state, summary = self._state, self._ours
        slots = ((name, place) for name in summary.variables for place in range(len(summary.upcoming[name])))
        yield from sorted((each for each in slots if each not in summary.steps), key=lambda e: summary.origin(e)[0])
        kept = {(each.root, offset) for each in self._theirs.streams(state) if each.writes for offset in each.offsets}
        now, registers = summary.at(state.source.registers), state.source.registers
        places = {each.location: None for path in self._merger.paths for each in changes(path, path.settled)}
        for location, writes, _ in () if self._theirs.loop.children else summary.touches:
            root = summary.root_at(registers, location.root)
            is_fixed = summary.is_over(location.offset.linear.unknowns, variables=False)
            if writes and root and is_fixed and (root, now(location.offset)) not in kept:
                places[location._replace(root=root, offset=now(location.offset))] = None
        yield from places

    def _recipes(self, subject: Slot | Location, laps: int) -> list[Recipe]:
        """The likeliest first."""
        state, ours, theirs = self._state, self._ours, self._theirs
        registers = state.target.registers
        if isinstance(subject, Location):
            stored = [each.lane for each in ours.touches if each.writes and each.location.type == subject.type]
            type_, upcoming, firsts = subject.type, stored[-1] if stored else None, None
        else:
            name, place = subject
            type_, firsts = (
                type_of(state.source.registers[name][place]),
                [p.source.registers[name][place] for p in self._merger.paths],
            )
            upcoming = ours.origin(subject)[1]
        found, counters = list[tuple[Recipe, Lane]](), self._counters
        for recipe in reductions(theirs, registers):
            if theirs.machine.program.definitions[recipe.result[0]].type == type_:
                found.append((recipe, theirs.upcoming[recipe.renamed[0][1]][0]))
        is_vector = laps == 1 or any(len(each) > 1 for each in ours.upcoming.values())  # each lane is a variable
        free = [
            (name, place)
            for name in theirs.variables
            for place, lane in enumerate(registers[name])
            if ((name, place) not in theirs.steps or (name, place) in theirs.trailing) and type_of(lane) == type_
            if place == (0 if (name, 0) in counters else len(registers[name]) - 1) or is_vector
        ]
        alike = [each for each in free if firsts is None or self._starts_alike(firsts, each)]
        alike.sort(key=lambda each: (theirs.origin(each)[0], -getattr(theirs.origin(each)[1], "serial", 0)))
        # A counter's start may be written in another way.
        others = [each for each in free if each in counters or (len(registers[each[0]]) == 1 and not alike)]
        for name, place in dict.fromkeys(alike + others):
            found.append((Recipe((name, place)), theirs.origin((name, place))[1]))
        ranked = [each for each, _ in sorted(found, key=lambda each: -_likeness(upcoming, each[1]))]
        is_counter = isinstance(upcoming, Expression) and upcoming.leaves.isdisjoint(
            e.lane for e in ours.touches if not e.writes
        )
        if is_counter and not counters and "reassoc" in getattr(upcoming, "flags", ()):
            definitions = theirs.machine.program.definitions
            made = [each for each in multiples(theirs, registers) if definitions[each.result[0]].type == type_]
            ranked += sorted(made, key=lambda each: -len(each.instructions))
        return sorted(ranked, key=lambda each: (each.result in counters) != is_counter) if counters else ranked

    def _starts_alike(self, firsts: list[Lane], slot: Slot) -> bool:
        for path, ours in zip(self._merger.paths, firsts, strict=True):
            theirs = path.target.registers[slot[0]][slot[1]]
            if type_of(ours) != type_of(theirs):
                return False
            if isinstance(ours, Expression) and isinstance(theirs, Expression):
                ours = path.proved.get(ours, ours)
                if ours is not theirs and not (ours.leaves >= theirs.leaves and (ours.args or theirs.args)):
                    return False
        return True

    def _cells(self, counter: Polynomial) -> Iterator[Cell]:
        """The target's values that are what memory holds at some place, on each path."""
        state, summary = self._state, self._theirs
        made = [[each for each in (*p.cells, *p.target.accesses) if each.guard is TRUE] for p in self._merger.paths]
        last, first = ([{e.lane: e.location for e in each[::order]} for each in made] for order in (1, -1))

        def location_of(lanes: Sequence[Lane], origins: list[dict[Lane, Location]] = last) -> Location | None:
            found = [each[lane] for each, lane in zip(origins, lanes, strict=True) if lane in each]
            if len(found) < len(lanes) or len({each.root for each in found}) > 1:
                return None
            return found[0]._replace(offset=self._merger.polynomial([each.offset for each in found]))

        now, ours = summary.at(state.target.registers), self._ours
        done = {each.location for each in self._merger.paths[0].source.accesses}
        stored = {each.location.type for each in summary.touches if each.writes}
        # The source may load these after the loop.
        tagged = {at.root for at, _, op, *_ in made[0] if op.tag and not (at in done and at.type in stored)}
        read = {ours.root_at(state.source.registers, each.location.root) for each in ours.touches if not each.writes}
        read |= set() if summary.machine.program.has_events(summary.loop) else tagged
        for name in summary.variables:
            for place, upcoming in enumerate(summary.upcoming[name]):
                lanes = upcoming, summary.origin((name, place))[1]
                offsets = [each.location.offset for each in summary.touches if each.lane in lanes]
                location = location_of([path.target.registers[name][place] for path in self._merger.paths])
                if location and not offsets:  # it is loaded anew only on some paths, as after a call
                    is_chosen = len(summary.loop.blocks) > 1 and (name, place) not in summary.steps
                    yield from [Cell(location, (name, place))] * (is_chosen and not isinstance(upcoming, Expression))
                elif location and summary.is_over(offsets[-1].linear.unknowns):
                    stride = now(summary.growth(offsets[-1]))
                    yield Cell(location._replace(offset=location.offset + stride * counter), (name, place))
        for merged in self._kept_values():
            column = [self._merger.on_path(merged, each) for each in range(len(self._merger.paths))]
            for location in dict.fromkeys((location_of(column), location_of(column, first))):
                if location and (location.root in read or None in read):
                    yield Cell(location, merged)

    def _with_limits(self, cells: list[Cell]) -> Iterator[Cell]:
        """And the limit that each iteration loads for its test, which the next may not test again."""
        yield from cells
        ours, registers = self._ours, self._state.source.registers
        tested = unknowns_of(ours.stays[-1]) if ours.stays else frozenset()
        for location, writes, lane in ours.touches:
            if writes or not isinstance(lane, Integer) or tested.isdisjoint(lane.value.linear.unknowns):
                continue
            root = ours.root_at(registers, location.root)
            if root and ours.is_over(location.offset.linear.unknowns, variables=False):
                at = location._replace(root=root, offset=ours.at(registers)(location.offset))
                if ("cell", root, None) not in self._refuted and all(each.location != at for each in cells):
                    yield Cell(at, None)
                    return

    def _kept_values(self) -> Iterator[Lane]:
        """Those from before the loop that the target still has, or that it has made such values from."""
        registers, variables = self._state.target.registers, self._theirs.variables
        lanes = [lane for name, each in registers.items() if name not in variables for lane in each]
        leaves = [
            leaf
            for each in lanes
            if isinstance(each, Expression)
            for leaf in sorted(each.leaves, key=lambda each: each.serial)
        ]
        values = (position(getattr(each, "integer", None) or each) for each in lanes + leaves)
        unknowns = {one for each in values if each for one in each.linear.unknowns}
        roots, first = {each.root for each in lanes if isinstance(each, Address)}, self._merger.paths[0]
        solved = first.facts.solved  # a size that has been found equal to another
        loaded = [
            lane
            for lane in (each.lane for each in (*first.cells, *first.target.accesses))
            if getattr(lane, "root", None) in roots
            or (
                isinstance(lane, Integer)
                and {*lane.value.linear.unknowns, *solved(lane.value).linear.unknowns} & unknowns
            )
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
