"""Guessing which floats of two loops are the same variable, by going round both loops and comparing fingerprints."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from llfp.ir.analysis.cfg import Loop
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.control import Control
from llfp.kernel.simulation.copies import Copy
from llfp.kernel.simulation.foresight import Slot
from llfp.kernel.simulation.lanes import Expression, Lanes, UnprovedError, type_of
from llfp.kernel.simulation.machine import Machine
from llfp.kernel.simulation.state import State
from llfp.semantics.state.values import lane_types
from llfp.tactics.fingerprints import Fingerprints
from llfp.tactics.loop_summaries import Summary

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


def twins(
    source: Machine, target: Machine, arrival: State, laps: int, are_alike: Callable[[Expression, Expression], bool]
) -> dict[Slot, list[Slot]]:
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
        lanes = arrival.target.registers
        return {a: each for a, each in found.items() if len(each) == 1 and (laps == 1 or len(lanes[each[0][0]]) == 1)}
    return _shared_out({slot: each for slot, each in found.items() if each})


def _stem(name: str) -> str:
    return re.split(r"[.' ]", name)[0]


def negations(ours: Summary, theirs: Summary) -> Iterator[tuple[Slot, Copy]]:
    """The target's variables whose next value is the negation of another's, or by their name of the source's."""
    later = {(name, place): e for name, lanes in theirs.upcoming.items() for place, e in enumerate(lanes)}
    for slot, lane in later.items():
        if isinstance(lane, Expression) and lane.name == "fneg":
            found = [Copy(other, lane.flags) for other, each in later.items() if each is lane.args[0]]
            named = (e for e in ours.variables if _stem(e) == _stem(slot[0]) and ".neg" in slot[0])
            yield from ((slot, each) for each in found or [Copy((e, 0), lane.flags, True) for e in named])


def namesakes(ours: Summary, theirs: Summary) -> dict[Slot, list[Slot]]:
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
