"""Which instructions must stay in order: a value and its uses, and effects that conflict."""

from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from llfp.analysis.effects import FunctionEffects, State, StateAccess, StateUse
from llfp.analysis.location_sets import LocationSets, members
from llfp.ir.analysis.cfg import reverse_postorder, successors
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Block, Function, Instruction, Local


class Kind(StrEnum):
    DATA = "data"
    MEMORY = "memory"
    ROUNDING = "rounding"
    FLAGS = "flags"
    TRAP = "trap"
    CONTROL = "control"


class Dependence(NamedTuple):
    """An edge between instructions, without its wording. One of data has no effects."""

    source: Instruction
    target: Instruction
    earlier: StateAccess | None
    later: StateAccess | None
    carried: bool = False

    @property
    def kind(self) -> Kind:
        if self.earlier is None or self.later is None:
            return Kind.DATA
        if self.earlier.may_trap or self.later.may_trap:
            return Kind.TRAP
        return _KINDS.get(self.later.state, Kind.MEMORY)


_KINDS = {
    State.ROUNDING: Kind.ROUNDING,
    State.DENORMALS: Kind.ROUNDING,
    State.FLAGS: Kind.FLAGS,
    State.MASKS: Kind.TRAP,
    State.CONTROL: Kind.CONTROL,
}
_CONFLICTS = {
    StateUse.READ: (StateUse.WRITE, StateUse.ACCUMULATE),
    StateUse.WRITE: (StateUse.WRITE, StateUse.ACCUMULATE, StateUse.READ),
    StateUse.ACCUMULATE: (StateUse.WRITE, StateUse.READ),
    StateUse.FOLLOW: (StateUse.WRITE,),
}


class _Group:
    """The accesses of one use to one piece of state, numbered in the order of their locations."""

    def __init__(self, accesses: Sequence[tuple[Instruction, StateAccess]]) -> None:
        self.accesses = sorted(accesses, key=lambda each: each[1].location)
        self.numbers = {each: number for number, each in enumerate(self.accesses)}
        self.sets = LocationSets([effect.location for _, effect in self.accesses])


_Reaching = dict[_Group, tuple[int, int]]
"""The reaching accesses, which no covering write has killed: a mask for this iteration and one for earlier ones."""


class _Flow:
    """The transfer function of the reaching accesses."""

    def __init__(self, effects: Mapping[Instruction, Sequence[StateAccess]]) -> None:
        self._effects = effects
        accesses: dict[tuple[State, StateUse], list[tuple[Instruction, StateAccess]]] = {}
        for instruction, own in effects.items():
            for effect in dict.fromkeys(own):
                accesses.setdefault((effect.state, effect.use), []).append((instruction, effect))
        # Accesses that conflict with nothing in this code need not be tracked.
        conflicting = {(state, other) for state, use in accesses for other in _CONFLICTS[use]}
        self._groups = {key: _Group(each) for key, each in accesses.items() if key in conflicting}
        self._conflicting = {
            (state, use): [self._groups[state, other] for other in _CONFLICTS[use] if (state, other) in accesses]
            for state, use in accesses
        }

    def through(self, block: Block, pending: _Reaching) -> Iterator[Dependence]:
        for instruction in block.instructions:
            for effect in self._effects[instruction]:
                for group in self._conflicting[effect.state, effect.use]:
                    for carried, mask in enumerate(pending.get(group, ())):
                        if mask:
                            location = effect.location.in_another_iteration() if carried else effect.location
                            for number in members(mask & group.sets.overlapping(location)):
                                source, earlier = group.accesses[number]
                                yield Dependence(source, instruction, earlier, effect, bool(carried))
            self.record(instruction, pending)

    def record(self, instruction: Instruction, pending: _Reaching) -> None:
        effects = self._effects[instruction]
        for state, use, location, _ in effects:
            for group in self._conflicting[state, use] if use is StateUse.WRITE else ():
                if group in pending:
                    (now, earlier), kept = pending[group], ~group.sets.covered_by(location)
                    pending[group] = (
                        now & kept,
                        earlier & kept if location == location.in_another_iteration() else earlier,
                    )
        for effect in effects:
            if own := self._groups.get((effect.state, effect.use)):
                now, earlier = pending.get(own, (0, 0))
                pending[own] = now | 1 << own.numbers[instruction, effect], earlier


def _absorb(pending: _Reaching, arriving: _Reaching, round_loop: bool) -> bool:
    """Add what arrives along an edge, and say whether any of it is new."""
    before = dict(pending)
    for group, (now, earlier) in arriving.items():
        now, earlier = (0, now | earlier) if round_loop else (now, earlier)
        held = pending.get(group)
        pending[group] = (held[0] | now, held[1] | earlier) if held else (now, earlier)
    return pending != before


def _of_data(instructions: Sequence[Instruction]) -> Iterator[Dependence]:
    definitions = {each.name: each for each in instructions if each.name}
    for instruction in instructions:
        for name in names_read(instruction):
            if name in definitions:
                yield Dependence(definitions[name], instruction, None, None)


def block_dependences(block: Block, effects: FunctionEffects) -> list[Dependence]:
    """The dependences within one block. Each leads from an earlier instruction to a later one."""
    place = {instruction: at for at, instruction in enumerate(block.instructions)}
    of_data = [each for each in _of_data(block.instructions) if place[each.source] < place[each.target]]
    return [*of_data, *_Flow({each: effects.of(each) for each in place}).through(block, {})]


def function_dependences(
    function: Function, effects: Mapping[Instruction, Sequence[StateAccess]]
) -> Iterator[Dependence]:
    """The dependences within blocks, between blocks, and carried by loops."""
    rank = {block: at for at, block in enumerate(reverse_postorder(function))}
    flow, following = _Flow(effects), successors(function)
    at_entry: dict[Block, _Reaching] = {block: {} for block in function.blocks}
    stale = set(rank)
    while stale:
        for block in (each for each in rank if each in stale):
            stale.remove(block)
            pending = dict(at_entry[block])
            for instruction in block.instructions:
                flow.record(instruction, pending)
            stale.update(
                each for each in following[block] if _absorb(at_entry[each], pending, rank[each] <= rank[block])
            )
    for block in function.blocks:
        yield from flow.through(block, at_entry.pop(block))
    named = {block.name: rank.get(block, -1) for block in function.blocks}
    from_before = {
        (phi, value.name)
        for block in function.blocks
        for phi in block.instructions
        for label, value in zip(phi.labels, phi.operands, strict=False)
        if phi.opcode == "phi" and isinstance(value, Local) and named[label] < rank.get(block, len(rank))
    }
    for each in _of_data(list(effects)):
        yield each._replace(carried=each.target.opcode == "phi" and (each.target, each.source.name) not in from_before)
