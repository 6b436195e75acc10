"""Hot loops, compiled from their terms. A turn either runs whole in that form, or is left to the interpreter."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from llfp.errors import UnsupportedError
from llfp.interpreter.compiled import UndeterminedError, compile_terms
from llfp.interpreter.preparation import MarkedLoop
from llfp.interpreter.runtime import RunMachine
from llfp.interpreter.turn import Turn
from llfp.interpreter.words import Cells, pointer_from, value_of
from llfp.ir.model import Instruction
from llfp.semantics.memory.contents import type_of
from llfp.semantics.state.values import Lanes, Pointer
from llfp.terms.term import TRUE, constant

PATIENCE = 40
"""A loop is compiled after so many interpreted turns, and again after twice as many more."""


class _Compiled:
    def __init__(self, machine: RunMachine, cells: Cells, turn: Turn) -> None:
        self._machine, self._cells, self._relied_on = machine, cells, turn.relied_on
        self._widths = [each.sort for each in turn.carried]
        self._stores = [(kind, len(turn.carried) + 4 * place) for place, (kind, _) in enumerate(turn.stores)]
        # Even a load whose word is not used must find one, since poison or undef there could matter.
        results = [*turn.carried, *(term for _, terms in turn.stores for term in terms), *turn.loads, turn.steps]
        self._compute = compile_terms(turn.inputs, results, turn.fails, turn.functions)

    def run(self, values: Sequence[Lanes], step_limit: int) -> None:
        """Take as many turns as it can, and put their outcome in the lanes of the phis."""
        machine, count, steps = self._machine, len(self._widths), self._machine.step_count
        if any(machine.memory.objects.get(block) is not each for block, each in self._relied_on.items()):
            return
        words = [value_of(machine, lane) for lanes in values for lane in lanes]
        with suppress(UndeterminedError, RecursionError):
            while steps + (results := self._compute(words))[-1] <= step_limit:
                steps += results[-1]
                words[:count] = results[:count]
                for kind, at in self._stores:
                    if results[at]:
                        self._cells.store(kind, results[at + 1], results[at + 2], results[at + 3])
        self._cells.flush()
        machine.step_count = steps
        places = ((lanes, place) for lanes in values for place in range(len(lanes)))
        for (lanes, place), word in zip(places, map(constant, self._widths, words), strict=False):
            is_pointer = isinstance(lanes[place], Pointer)
            lanes[place] = pointer_from(word) if is_pointer else machine.lane_from(type_of(lanes[place]), word)


@dataclass
class _Profile:
    setting: object
    """All that a compiled turn takes as constant."""
    next_attempt: int
    turns: int = 0
    compiled: _Compiled | None = None


class HotLoops:
    def __init__(self, machine: RunMachine, loops: Mapping[Instruction, MarkedLoop], step_limit: int) -> None:
        self._machine, self._loops, self._step_limit = machine, loops, step_limit
        self._watched: dict[Instruction, _Profile] = {}

    def at_header(self, marker: Instruction, values: Sequence[Lanes]) -> None:
        machine = self._machine
        if machine.path is not TRUE or machine.running is not TRUE or machine.memory.history:
            return
        tags = [(lane.block, lane.basis) for lanes in values for lane in lanes if isinstance(lane, Pointer)]
        setting = machine.environment, machine.ruled_out, machine.callers, machine.precedents, *tags
        watched = self._watched.get(marker)
        if watched is None or watched.setting != setting:
            watched = self._watched[marker] = _Profile(setting, PATIENCE)
        watched.turns += 1
        with suppress(UnsupportedError, UndeterminedError):
            if watched.turns == watched.next_attempt:
                watched.next_attempt *= 3
                cells = Cells(machine)
                watched.compiled = _Compiled(machine, cells, Turn(machine, cells, self._loops[marker], values))
            if watched.compiled:
                watched.compiled.run(values, self._step_limit)
