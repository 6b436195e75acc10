"""Merging paths where both sides have come together again, as after a check of the arguments or after a loop that has
several versions. What follows is then run once, and its values are spelled in one way."""

from __future__ import annotations

from functools import cached_property

from llfp.ir.analysis.cfg import predecessors
from llfp.ir.analysis.reachability import reachable
from llfp.ir.model import Block
from llfp.ir.types import FloatType
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.calls import Calls
from llfp.kernel.simulation.lanes import MayWrapError, UnprovedError
from llfp.kernel.simulation.merging import Merger, roots_in_use
from llfp.kernel.simulation.state import State

_STEPS_A_PATH = 150


def _may_forget(state: State) -> bool:
    """The source may load a pointer or a count again, where the target keeps it."""
    return all(isinstance(at.type, FloatType) for at, _ in state.loads) and not state.cells


class Joins(Calls):
    @cached_property
    def _joins(self) -> set[Block]:
        """The target's, outside its loops and before one."""
        program = self._target.program
        sources = predecessors(program.blocks)
        early = reachable(program.loops if self._goal.options.compiled else (), sources.__getitem__)
        return {each for each in early if len(sources[each]) > 1 and each not in program.innermost} - program.events

    def _joined(self, paths: list[State]) -> list[State]:
        """One path for all, or else the same ones."""
        if len({each.source.block for each in paths}) < 2 or not all(map(_may_forget, paths)):
            return paths
        programs, provisos = (self._target.program, self._source.program), dict(self.lemmas.provisos)
        try:
            met = self._met([each.copy() for each in paths])
            for each in met:
                if any(memory.uncovered(each)):
                    raise UnprovedError("the target has loaded ahead")
                self._settle(each, is_final=True)
            if len({roots_in_use(each, programs) for each in met}) == 1 and not any(map(self._is_open, met)):
                merger = Merger(met, programs, self._operations)
                joined = merger.finish()
                if not merger.values[0]:  # which path was taken then decides nothing, and would slow each query
                    joined.facts = merger.state.facts
                return [joined]
        except MayWrapError:
            raise
        except UnprovedError:
            pass
        self.lemmas.provisos = provisos
        return paths

    def _is_open(self, state: State) -> bool:
        """Whether the source has a float of its own, which the target may yet compute."""
        assert state.source.block
        lanes = (
            lane for name in self._source.program.live[state.source.block] for lane in state.source.registers[name]
        )
        return any(getattr(state.refined(each), "is_own", False) for each in lanes)

    def _met(self, paths: list[State]) -> list[State]:
        """Run the source where it is furthest behind, until it is at one block on all paths."""
        program = self._source.program
        for _ in range(_STEPS_A_PATH * len(paths)):
            blocks = {block for each in paths if (block := each.source.block)}
            if not all(each.source.block and len(each.source.writes) <= len(each.target.writes) for each in paths):
                break
            if len(blocks) < 2:
                if blocks and blocks.isdisjoint(program.innermost):
                    return paths
                break
            if (first := min(blocks, key=program.rank.__getitem__)) in program.events:
                break
            paths.remove(behind := next(each for each in paths if each.source.block is first))
            if len(after := self._source.step(behind)) > 1 and first in program.innermost:
                break
            paths += after
        raise UnprovedError("the source does not come to one point")
