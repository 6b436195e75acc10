"""Hot loops, compiled from their terms. Each iteration runs wholly compiled, or wholly interpreted."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from llfp.errors import UnsupportedError
from llfp.interpreter.compiled import UndeterminedError, compile_terms
from llfp.interpreter.iteration import Iteration
from llfp.interpreter.packing import MemoryCache, packed_constant, unpack_pointer
from llfp.interpreter.preparation import MarkedLoop
from llfp.interpreter.runtime import RunMachine
from llfp.ir.model import Instruction
from llfp.semantics.memory.contents import type_of
from llfp.semantics.state.values import Lanes, Pointer
from llfp.terms.term import TRUE, constant

PATIENCE = 40
"""A loop is compiled after so many interpreted iterations, and again after twice as many more."""


class _Compiled:
    def __init__(self, machine: RunMachine, cache: MemoryCache, iteration: Iteration) -> None:
        self._machine, self._cache, self._relied_on = machine, cache, iteration.relied_on
        self._widths = [each.sort for each in iteration.carried]
        self._stores = [(width, len(self._widths) + 4 * place) for place, (width, _) in enumerate(iteration.stores)]
        stored = (term for _, terms in iteration.stores for term in terms)
        # Unused loads are computed too, since poison or undef there could matter.
        results = [*iteration.carried, *stored, *iteration.loads, iteration.steps]
        self._compute = compile_terms(iteration.inputs, results, iteration.fails, iteration.functions)

    def run(self, values: Sequence[Lanes], step_limit: int) -> None:
        """Run as many iterations as possible, and put the last values in the lanes of the phis."""
        machine, count, steps = self._machine, len(self._widths), self._machine.step_count
        if any(machine.memory.objects.get(block) is not each for block, each in self._relied_on.items()):
            return
        packed = [packed_constant(machine, lane) for lanes in values for lane in lanes]
        with suppress(UndeterminedError, RecursionError):
            while steps + (results := self._compute(packed))[-1] <= step_limit:
                steps += results[-1]
                packed[:count] = results[:count]
                for width, at in self._stores:
                    if results[at]:
                        self._cache.store(width, results[at + 1], results[at + 2], results[at + 3])
        self._cache.flush()
        machine.step_count = steps
        places = ((lanes, place) for lanes in values for place in range(len(lanes)))
        for (lanes, place), bits in zip(places, map(constant, self._widths, packed), strict=False):
            lanes[place] = (
                lanes[place].with_terms(unpack_pointer(bits).terms())
                if isinstance(lanes[place], Pointer)
                else machine.lane_from(type_of(lanes[place]), bits)
            )


@dataclass
class _Profile:
    setting: object
    """All that the compiled iteration assumes to be constant."""
    next_attempt: int
    iterations: int = 0
    compiled: _Compiled | None = None


class HotLoops:
    def __init__(self, machine: RunMachine, loops: Mapping[Instruction, MarkedLoop], step_limit: int) -> None:
        self._machine, self._loops, self._step_limit = machine, loops, step_limit
        self._profiles: dict[Instruction, _Profile] = {}

    def at_header(self, marker: Instruction, values: Sequence[Lanes]) -> None:
        machine = self._machine
        if machine.path is not TRUE or machine.running is not TRUE or machine.memory.history:
            return
        tags = [(lane.block, lane.basis) for lanes in values for lane in lanes if isinstance(lane, Pointer)]
        setting = machine.environment, machine.ruled_out, machine.callers, machine.sticky_flags, *tags
        profile = self._profiles.get(marker)
        if profile is None or profile.setting != setting:
            profile = self._profiles[marker] = _Profile(setting, PATIENCE)
        profile.iterations += 1
        with suppress(UnsupportedError, UndeterminedError):
            if profile.iterations == profile.next_attempt:
                profile.next_attempt *= 3
                cache = MemoryCache(machine)
                profile.compiled = _Compiled(machine, cache, Iteration(machine, cache, self._loops[marker], values))
            if profile.compiled:
                profile.compiled.run(values, self._step_limit)
