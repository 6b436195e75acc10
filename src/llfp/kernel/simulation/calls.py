"""Where the rest of the program sees both sides of a simulation: at a call, and at the return."""

from __future__ import annotations

from itertools import product

from llfp.errors import UnsupportedError
from llfp.ir.attributes import byte_count, ranges
from llfp.ir.catalogue.allocators import allocator_of
from llfp.ir.catalogue.effects import Effect
from llfp.ir.model import Attributes, Instruction
from llfp.ir.types import VOID
from llfp.kernel.simulation import inputs, memory
from llfp.kernel.simulation.arithmetic import Arithmetic
from llfp.kernel.simulation.following import Following
from llfp.kernel.simulation.lanes import (
    CONSTANT,
    SIGNED,
    Address,
    Expression,
    Integer,
    Lane,
    Lanes,
    UnprovedError,
)
from llfp.kernel.simulation.operations import is_tame
from llfp.kernel.simulation.state import Access, Duty, Loaded, Location, Pair, State
from llfp.kernel.simulation.zeroed import drop_stores_of_zero, note_zeros
from llfp.semantics.state.values import lane_types
from llfp.solver.polynomials import ZERO, at_least, number, remainder, within
from llfp.terms.bits import all_
from llfp.terms.term import FALSE, TRUE, Term


def _is_in_range(state: State, lane: Integer, text: str) -> Term:
    """Or else it is poison."""
    [(low, high)] = ranges({"range": text}, "range")
    value, size = Arithmetic(state.facts).read(lane, SIGNED), (high - low) % (1 << lane.width)
    if 0 <= low < low + size <= 1 << lane.width - 1:
        return lane.poison | within(value, low, low + size - 1)
    return lane.poison | ~at_least(remainder(value - low, 1 << lane.width), size)


def _assume_marks(state: State, lane: Lane, marks: Attributes) -> None:
    """What a call that both sides make promises of its result."""
    if "noundef" in marks:
        state.facts.assume(~lane.poison)
        lane.poison = FALSE
    if isinstance(lane, Integer) and "range" in marks:
        state.facts.assume(_is_in_range(state, lane, marks["range"]))
    elif isinstance(lane, Address):
        root, is_not_null = lane.root, Arithmetic(state.facts).is_not_null(lane)
        root.is_fresh |= "noalias" in marks
        state.facts.assume(is_not_null if "nonnull" in marks else TRUE)
        if size := byte_count(marks, "dereferenceable_or_null"):
            is_inside = root.in_bounds(ZERO) & root.in_bounds(number(size)) & at_least(root.end(state.epoch), size)
            state.facts.assume(lane.poison | ~is_not_null | is_inside)
    elif isinstance(lane, Expression) and {"nan", "inf"} <= {*marks.get("nofpclass", "").split()}:
        lane.is_tame = True


class Calls(Following):
    def _return(self, state: State) -> None:
        is_alike = self._goal.source.return_attributes == self._goal.target.return_attributes

        def check(each: State) -> None:
            ours, theirs = each.source.result, each.target.result
            if len(ours) == len(theirs):  # otherwise a side is unreachable, which is a fact or a duty
                if not each.source.returns_undef:
                    ours = [self._as_returned(each, lane) for lane in ours]
                    each.pairs += (Pair(a, b, is_carried=True) for a, b in zip(ours, theirs, strict=True))
                elif not (each.target.returns_undef and is_alike):
                    each.duties += (Duty(TRUE, ~lane.poison, "the result may be poison") for lane in theirs)
                self._hold_to_result(each)
            if any(isinstance(lane, Address) and lane.root.is_local for lane in theirs):
                raise UnsupportedError("a local that is returned")
            drop_stores_of_zero(each)
            self._settle(each, is_final=True)
            self.contracts.initialization.leave(each)

        self._each(self._advance(state, lambda each: each.source.block is None), check)

    def _as_returned(self, state: State, lane: Lane) -> Lane:
        """Under `nofpclass`, a NaN that the source may return is poison."""
        excluded = self._goal.source.return_attributes.get("nofpclass", "").split()
        if not (isinstance(lane, Expression) and lane.name in ("select", "phi", CONSTANT)):
            return lane
        flags = frozenset(f"n{each}" for each in ("nan", "inf") if each in excluded)
        return lane if is_tame(lane, flags) else self._operations.flagged(state, True, lane, flags)

    def _hold_to_result(self, state: State) -> None:
        """What the source promises of its result holds of the target's, which refines it."""
        kept, promised = self._goal.source.return_attributes, self._goal.target.return_attributes
        if "noundef" in promised.keys() - kept.keys():  # the poison that the others make is then undefined
            kept = {name: value for name, value in kept.items() if name not in ("nofpclass", "range")}
        self.contracts.check_escapes(state.target.result)
        for name, value in promised.items():
            for lane in state.target.result if kept.get(name) != value else ():
                holds = {"noundef": ~lane.poison, "noalias": TRUE}.get(name, FALSE)  # `Contracts` has checked that
                if name == "nofpclass" and isinstance(lane, Expression):
                    holds = TRUE if is_tame(lane) and {*value.split()} <= {"nan", "inf"} else FALSE
                elif name == "range" and isinstance(lane, Integer):
                    holds = _is_in_range(state, lane, value)
                state.duties.append(Duty(TRUE, holds, f"the result may break `{name}`"))

    def _require_defined(self, state: State, ours: Instruction, call: Instruction) -> None:
        """Learn that an argument of either call is not poison, where the source's must not be."""
        machine = self._machines[call is not ours]
        machine.state = state
        for place, operand in enumerate(call.operands):
            if any("noundef" in each for each in self._events.of_argument(ours, place)):
                state.facts.assume(all_(~lane.poison for lane in machine.value(operand)))

    def _forget_what_may_change(self, state: State, theirs: Instruction, operands: Lanes) -> None:
        """A place that the call cannot write still holds what the target has there, which the source has too."""
        excluded, target = self._events.excluded(theirs), self._target.machine
        written = [lane.root for lane, writes in self._events.lent(theirs, operands) if writes]
        exposed = self._exposed_locals(state)

        def is_kept(access: Access) -> bool:
            root = access.location.root
            if not theirs.call or inputs.is_constant(self._goal.source.module, root.name):
                return bool(theirs.call)
            if root.is_local and root not in exposed:
                return root not in written
            if Effect.WRITES_OTHER not in excluded or not all(map(root.is_apart_from, written)):
                return False
            return Effect.WRITES_ERRNO in excluded or not self.contracts.may_be_errno(state, access)

        made = (each for each in (*state.cells, *state.source.accesses, *state.target.accesses) if each.guard is TRUE)
        cells = [each for each in {(e.location, e.made_by.tag): e for e in made}.values() if is_kept(each)]
        held, target.state = dict[Location, Lane](), state
        for location, access in {each.location: each for each in cells}.items():
            lane = memory.read(state, False, access, target.choose, is_data=False)
            held.update({} if state.pairs else {location: lane})  # or else it would take a lemma
            state.pairs = []
        state.forget_memory()
        state.loads = {(location, ()): Loaded(lane, (), False) for location, lane in held.items()}
        state.cells = [e._replace(lane=held[e.location], writes=False, lap=None) for e in cells if e.location in held]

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
            self._require_defined(each, ours, ours)
            each.pairs += map(Pair, *given)
            drop_stores_of_zero(each)
            self._settle(each, is_final=True)
            self._require_defined(each, ours, theirs)  # its arguments refine the source's
            self._events.check(each, ours, theirs, given[1])
            self._check_duties(each)
            self._forget_what_may_change(each, theirs, given[1])
            each.epoch = object()
            if ours.type != VOID:
                result = [memory.anything(each, type_) for type_ in lane_types(ours.type)]
                for lane, marks in product(result, self._events.of_result(theirs)):
                    _assume_marks(each, lane, marks)
                row = theirs.call and allocator_of(self._goal.target, theirs)
                if row and row.is_zeroed and isinstance(result[0], Address):
                    note_zeros(each, result[0].root)
                each.source.registers[ours.name or ""] = each.target.registers[theirs.name or ""] = result
            self._source.branch(each)
            self._target.branch(each)

        return self._each(self._advance(state, lambda each: each.source.block in self._source.program.events), check)
