"""List scheduling of each block over its dependences."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heapify, heappop, heappush
from itertools import takewhile
from typing import NamedTuple, Protocol

from llfp.analysis.dependences import Dependence, block_dependences
from llfp.analysis.effects import FunctionEffects, StateUse
from llfp.ir.analysis.effects import is_debug_call
from llfp.ir.model import Block, Function, Instruction

_LEADING = frozenset({"phi", "landingpad", "catchpad", "cleanuppad", "alloca"})
_REGION = 256
"""A longer block is scheduled so many instructions at a time, since edges may grow as the square of their number."""
_BEFORE_RETURN = ("llvm.experimental.deoptimize", "llvm.coro.")


class CostModel(Protocol):
    @property
    def width(self) -> int:
        """How many instructions start in one cycle."""

    def of(self, instruction: Instruction) -> int:
        """Its latency in cycles."""


class Timing(NamedTuple):
    """A block's instructions, numbered as they stand, and how long each must wait after those that it depends on."""

    durations: list[int]
    waits: list[dict[int, int]]
    """For each instruction, the cycles from the start of each earlier one."""

    @staticmethod
    def of(instructions: Sequence[Instruction], dependences: Sequence[Dependence], latencies: CostModel) -> Timing:
        place = {each: at for at, each in enumerate(instructions)}
        timing = Timing(list(map(latencies.of, instructions)), [{} for _ in instructions])
        for each in dependences:
            if each.source in place and each.target in place:
                source, waits = place[each.source], timing.waits[place[each.target]]
                # What has only been read may change as soon as the reader has started.
                delay = 1 if each.earlier and each.earlier.use is StateUse.READ else timing.durations[source]
                waits[source] = max(delay, waits.get(source, 0))
        return timing

    def heights(self) -> list[int]:
        """The longest path from the start of each instruction to the end."""
        heights = list(self.durations)
        for target in reversed(range(len(heights))):
            for source, delay in self.waits[target].items():
                heights[source] = max(heights[source], delay + heights[target])
        return heights

    def critical_path(self) -> int:
        return max(self.heights(), default=0)

    def cycles(self, order: Sequence[int], width: int) -> int:
        """How long a core takes that starts the instructions in this order, `width` a cycle at most."""
        starts, now, used = [0] * len(self.durations), 0, 0
        for each in order:
            ready = max((starts[source] + delay for source, delay in self.waits[each].items()), default=0)
            if ready > now or used == width:
                now, used = max(ready, now + 1), 0
            starts[each], used = now, used + bool(self.durations[each])
        return max(map(sum, zip(starts, self.durations, strict=True)), default=0)

    def list_order(self, width: int) -> list[int]:
        """In each cycle, of the instructions that can start, those with the longest path ahead go first."""
        heights, unmet, ready = self.heights(), list(map(len, self.waits)), [0] * len(self.waits)
        followers: list[list[int]] = [[] for _ in heights]
        for target, waits in enumerate(self.waits):
            for source in waits:
                followers[source].append(target)
        waiting = [(0, each) for each, count in enumerate(unmet) if not count]
        heapify(waiting)
        startable: list[tuple[int, int]] = []
        order, now, used = [], 0, 0
        while waiting or startable:
            if used == width:
                now, used = now + 1, 0
            if not startable and waiting[0][0] > now:
                now, used = waiting[0][0], 0
            while waiting and waiting[0][0] <= now:
                each = heappop(waiting)[1]
                heappush(startable, (-heights[each], each))
            order.append(chosen := heappop(startable)[1])
            used += bool(self.durations[chosen])
            for target in followers[chosen]:
                ready[target] = max(ready[target], now + self.waits[target][chosen])
                unmet[target] -= 1
                if not unmet[target]:
                    heappush(waiting, (ready[target], target))
        return order


def movable(block: Block) -> range:
    """The places of the instructions that IR's own rules do not hold at the start or the end."""
    instructions = block.instructions
    start = len(list(takewhile(lambda each: each.opcode in _LEADING, instructions)))
    held = (
        at
        for at, each in enumerate(instructions)
        if each.call and (each.call.tail == "musttail" or (each.callee_name or "").startswith(_BEFORE_RETURN))
    )
    return range(start, next(held, len(instructions) - 1))


def _rearranged(old: Sequence[Instruction], new: Sequence[Instruction], following: Instruction) -> list[Instruction]:
    """`new`, with the debug information of `old` in its own order, each piece after all that it used to follow."""
    place = {each: at for at, each in enumerate(new)}
    records: list[list[str]] = [[] for _ in range(len(new) + 1)]
    calls: list[list[Instruction]] = [[] for _ in records]
    earliest = 0
    for each in old:
        records[earliest] += each.debug_records
        each.debug_records = ()
        if each in place:
            earliest = max(earliest, place[each] + 1)
        else:
            calls[earliest].append(each)
    result = []
    for each, own_records, own_calls in zip([*new, following], records, calls, strict=True):
        each.debug_records = (*own_records, *each.debug_records)
        result += [*own_calls, each]
    return result[:-1]


def _schedule_region(block: Block, places: range, effects: FunctionEffects, latencies: CostModel) -> int:
    old = block.instructions[places.start : places.stop]
    body = [each for each in old if not is_debug_call(each)]
    if len(body) < 2:
        return 0
    timing = Timing.of(body, block_dependences(Block(block.name, body), effects), latencies)
    order = timing.list_order(latencies.width)
    saved = timing.cycles(range(len(body)), latencies.width) - timing.cycles(order, latencies.width)
    if saved <= 0:
        return 0
    new = _rearranged(old, [body[each] for each in order], block.instructions[places.stop])
    block.instructions[places.start : places.stop] = new
    return saved


def schedule_function(function: Function, latencies: CostModel) -> int:
    """Reorder each block in place, where that saves cycles on a core that issues in order. Says how many it saved."""
    effects, saved = FunctionEffects(function), 0
    for block in function.blocks:
        places = movable(block)
        for start in range(0, len(places), _REGION):
            saved += _schedule_region(block, places[start : start + _REGION], effects, latencies)
    return saved


def block_timings(function: Function, latencies: CostModel) -> dict[str, Timing]:
    effects = FunctionEffects(function)
    return {
        block.name: Timing.of(block.instructions, block_dependences(block, effects), latencies)
        for block in function.blocks
    }
