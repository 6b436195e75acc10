"""Guessing which variables of two loops are the same: by going round both and comparing fingerprints, or by name."""

import re
from collections.abc import Callable, Iterator, Set
from contextlib import suppress

from llfp.ir.analysis.cfg import Loop
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.control import Control
from llfp.kernel.simulation.copies import Copy
from llfp.kernel.simulation.foresight import Slot
from llfp.kernel.simulation.lanes import CONSTANT, Expression, Lanes, UnprovedError, type_of
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.plans import Plan, Recipe
from llfp.kernel.simulation.state import Location, State
from llfp.semantics.state.values import lane_types
from llfp.tactics.fingerprints import Fingerprints
from llfp.tactics.loop_summaries import Summary

AreAlike = Callable[[Expression, Expression], bool]
_ROUNDS, _MOST_LAPS, _MOST_BLOCKS = 3, 4, 200


def _floats(machine: Machine, state: State, loop: Loop) -> dict[Slot, Expression]:
    registers = state.side(machine.is_source).registers
    lanes = (((name, place), e) for name in machine.program.variables(loop) for place, e in enumerate(registers[name]))
    return {slot: lane for slot, lane in lanes if isinstance(lane, Expression)}


def _once_round(machine: Machine, state: State, loop: Loop, results: list[Lanes]) -> State:
    """On the first path that comes back. The target adds to the results of calls, and the source takes from them."""
    control, program = Control(machine), machine.program
    pending = [state]

    def order(path: State) -> tuple[bool, int]:
        """Into each inner loop, and out of it as soon as may be."""
        side = path.side(machine.is_source)
        rank = program.rank[side.block] if side.block else 0
        return bool(side.previous and rank <= program.rank[side.previous] and side.block is not loop.header), rank

    for count in range(_MOST_BLOCKS):
        if not pending:
            break
        side = (each := pending.pop(0)).side(machine.is_source)
        if count and side.block is loop.header:
            return each
        if side.block in program.events:
            call = side.block.instructions[0]
            if call.name and machine.is_source:
                if not results or len(results[0]) != len(lane_types(call.type)):
                    break
                side.registers[call.name] = results.pop(0)
            elif call.name:
                side.registers[call.name] = lanes = [memory.anything(each, one) for one in lane_types(call.type)]
                results.append(lanes)
            pending[:0] = control.branch(each)
        elif side.block in program.members[loop]:
            pending[:0] = sorted(control.step(each), key=order)
    raise UnprovedError("a loop does not go round")


def _tried(source: Machine, target: Machine, arrival: State, laps: int, are_alike: AreAlike) -> dict[Slot, list[Slot]]:
    """For floats of the source's loop, the lanes of the target's that keep their value."""
    assert arrival.source.block and arrival.target.block
    own, loop = source.program.loops[arrival.source.block], target.program.loops[arrival.target.block]
    ours, theirs = _floats(source, arrival, own), _floats(target, arrival, loop)
    if laps > _MOST_LAPS or not ours or len(ours if laps > 1 else theirs) < 2:
        return {}
    found = {slot: [each for each in theirs if are_alike(ours[slot], theirs[each])] for slot in ours}
    state = arrival.copy()
    state.looks_ahead, state.learnt, state.own_integers = True, [], {}
    has_calls = target.program.has_events(loop) or source.program.has_events(own)
    has_gone_round, exact = False, Fingerprints(tests_hold=True, compares=True)
    with suppress(UnprovedError):
        for _ in range(0 if target.program.is_strip(loop) else 1 if has_calls else _ROUNDS):
            if all(len(each) < 2 for each in found.values()) and (has_gone_round or laps == 1):
                break
            results = list[Lanes]()
            state = _once_round(target, state, loop, results)
            for _ in range(laps):
                state = _once_round(source, state, own, results)
            ours, theirs = _floats(source, state, own), _floats(target, state, loop)
            has_gone_round = True
            for slot, lanes in found.items():
                alike = [each for each in lanes if are_alike(ours[slot], theirs[each])]
                found[slot] = [each for each in alike if exact.are_alike(ours[slot], theirs[each])] or alike
    if not has_gone_round:  # a vector's lane may start as the whole sum does
        held = arrival.target.registers
        return {a: each for a, each in found.items() if len(each) == 1 and (laps == 1 or len(held[each[0][0]]) == 1)}
    return _shared_out({slot: each for slot, each in found.items() if each})


def _stem(name: str) -> str:
    return re.split(r"[.' ]", name)[0]


def _negations(ours: Summary, theirs: Summary) -> Iterator[tuple[Slot, Copy]]:
    """The target's variables whose next value is the negation of another's, or by their name of the source's."""
    later = {(name, place): e for name, lanes in theirs.upcoming.items() for place, e in enumerate(lanes)}
    for slot, lane in later.items():
        if isinstance(lane, Expression) and lane.name == "fneg":
            found = [Copy(other, lane.flags) for other, each in later.items() if each is lane.args[0]]
            named = (e for e in ours.variables if _stem(e) == _stem(slot[0]) and ".neg" in slot[0])
            yield from ((slot, each) for each in found or [Copy((e, 0), lane.flags, True) for e in named])


def _namesakes(ours: Summary, theirs: Summary) -> dict[Slot, list[Slot]]:
    """For the source's scalars that are no counters, the target's one variable of that name."""

    def scalars(summary: Summary) -> dict[Slot, object]:
        lanes = {(name, 0): each[0] for name, each in summary.upcoming.items() if len(each) == 1}
        return {e: (_stem(e[0]), type_of(lane)) for e, lane in lanes.items() if e not in summary.steps}

    named = scalars(theirs).items()
    found = {slot: [each for each, other in named if other == key] for slot, key in scalars(ours).items()}
    return {slot: each for slot, each in found.items() if len(each) == 1 and not _stem(slot[0]).isdigit()}


def _shared_out(found: dict[Slot, list[Slot]]) -> dict[Slot, list[Slot]]:
    """Variables that the trial has not told apart get one each, by name or else in order. The rest are copies."""
    firsts: dict[Slot, Slot] = {}
    for is_by_name in (True, False):
        for slot, lanes in (each for each in found.items() if each[0] not in firsts):
            free = [e for e in lanes if e not in firsts.values() and (not is_by_name or _stem(e[0]) == _stem(slot[0]))]
            firsts.update({slot: (free or lanes)[0]} if free or not is_by_name else {})
    return {slot: [first, *(e for e in found[slot] if e not in firsts.values())] for slot, first in firsts.items()}


def _float_count(summary: Summary) -> int:
    return sum(isinstance(lane, Expression) for lanes in summary.upcoming.values() for lane in lanes)


def _alternating(arrival: State, summary: Summary) -> Iterator[Slot]:
    """The constants that each iteration of the source negates, or at least multiplies by a constant."""
    for name, [later, *_] in summary.upcoming.items():
        is_constant = getattr(arrival.source.registers[name][0], "name", "") == CONSTANT
        if is_constant and isinstance(later, Expression) and later.name in ("fneg", "fmul"):
            yield from [(name, 0)] * ([e for e in later.args if e.name != CONSTANT] == summary.registers[name])


class Variables:
    def __init__(self, arrival: State, ours: Summary, theirs: Summary, laps: int, are_alike: AreAlike) -> None:
        tried = _tried(ours.machine, theirs.machine, arrival, laps, are_alike)
        is_scalar = laps == 1 or all(len(each) == 1 for each in theirs.upcoming.values())
        named = _namesakes(ours, theirs).items() if is_scalar else ()
        taken = {each for lanes in tried.values() for each in lanes}
        self._lanes = {slot: each for slot, each in named if taken.isdisjoint(each)} | tried
        self._negations = dict(_negations(ours, theirs))
        is_lost = not laps % 2 and _float_count(theirs) < _float_count(ours)
        self._fixed = set(_alternating(arrival, ours) if is_lost else ())

    def twins(self, refuted: Set[object]) -> dict[Slot, Slot]:
        """The target's lane for each of the source's that has one."""
        left = {a: [b for b in lanes if ("recipe", a, b) not in refuted] for a, lanes in self._lanes.items()}
        return {slot: lanes[0] for slot, lanes in left.items() if lanes}

    def completed(self, plan: Plan, refuted: Set[object]) -> Plan:
        """With the twins in place of other guesses, and with the variables that only one side has."""
        twins = self.twins(refuted)
        copies = {each: Copy(first) for slot, first in twins.items() for each in self._lanes[slot] if each != first}
        copies |= {slot: e for slot, e in self._negations.items() if e.is_source or slot not in twins.values()}
        copies = {slot: each for slot, each in copies.items() if ("copy", slot) not in refuted}
        fixed = {each for each in self._fixed if ("fixed", each) not in refuted and each not in twins}
        known = fixed | {each.original for each in copies.values() if each.is_source}
        recipes = {a: e for a, e in plan.recipes.items() if isinstance(a, Location) or e.result not in twins.values()}
        recipes |= {slot: Recipe(lane) for slot, lane in twins.items()}
        recipes = {slot: each for slot, each in recipes.items() if slot not in known and each.result not in copies}
        return plan._replace(recipes=recipes, copies=copies, fixed=fixed)
