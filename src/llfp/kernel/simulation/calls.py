"""Where the rest of the program sees both sides of a simulation: at a call, and at the return."""

from __future__ import annotations

from llfp.errors import UnsupportedError
from llfp.ir.attributes import ranges
from llfp.ir.types import VOID
from llfp.kernel.simulation import memory
from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.following import Following
from llfp.kernel.simulation.lanes import (
    SIGNED,
    Address,
    Expression,
    Integer,
    UnprovedError,
)
from llfp.kernel.simulation.operations import is_tame
from llfp.kernel.simulation.state import Duty, Pair, State
from llfp.semantics.state.values import lane_types
from llfp.solver.polynomials import at_least, remainder
from llfp.terms.term import FALSE, TRUE


class Calls(Following):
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
