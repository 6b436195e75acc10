"""The dependence graph of a function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from llfp.backend.effects import Effect, Effects, State, Use
from llfp.backend.locations import Location
from llfp.interpreter.setting import Program, function_in
from llfp.ir import print_instruction
from llfp.ir.cfg import reverse_postorder, successors
from llfp.ir.model import Block, Function, Instruction, Local
from llfp.ir.opcodes import TERMINATORS
from llfp.ir.tidying import used_values


class Kind(StrEnum):
    DATA = "data"
    MEMORY = "memory"
    ROUNDING = "rounding"
    FLAGS = "flags"
    TRAP = "trap"
    CONTROL = "control"


@dataclass(frozen=True)
class Node:
    id: int
    """Its place in the function, from 0."""
    block: str
    name: str
    """`%x`, or for an instruction without a result, its opcode or callee."""
    text: str
    line: int
    speculatable: bool
    """Whether it may run where it would not have, given its operands and the same modes."""


class Edge(NamedTuple):
    source: int
    target: int
    """The node that must come later."""
    kind: Kind
    reason: str
    carried: bool = False
    """Whether it leads round a loop, into a later iteration."""


@dataclass(frozen=True)
class Graph:
    """Any order of a block that keeps these edges, with phis first and the terminator last, refines the function."""

    function: str
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


class Dependence(NamedTuple):
    """An edge between instructions, without its wording. One of data has no effects."""

    source: Instruction
    target: Instruction
    earlier: Effect | None
    later: Effect | None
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
    Use.READ: (Use.WRITE, Use.ACCUMULATE),
    Use.WRITE: (Use.WRITE, Use.ACCUMULATE, Use.READ),
    Use.ACCUMULATE: (Use.WRITE, Use.READ),
    Use.FOLLOW: (Use.WRITE,),
}

_Access = tuple[Instruction, Effect, bool]
"""With whether it was in an earlier iteration."""


class _Pending:
    """The accesses that no later write has yet taken the place of."""

    def __init__(self) -> None:
        self._accesses: dict[tuple[State, Use], dict[Location, dict[_Access, None]]] = {}

    def conflicts(self, effect: Effect) -> Iterator[_Access]:
        for use in _CONFLICTS[effect.use]:
            for location, accesses in self._accesses.get((effect.state, use), {}).items():
                if location.overlaps(effect.location):
                    yield from accesses

    def record(self, instruction: Instruction, effects: Sequence[Effect]) -> None:
        for effect in (each for each in effects if each.use is Use.WRITE):
            for use in _CONFLICTS[Use.WRITE]:
                places = self._accesses.get((effect.state, use), {})
                for location in [each for each in places if effect.location.covers(each)]:
                    del places[location]
        for effect in (each for each in effects if each.use is not Use.FOLLOW):
            places = self._accesses.setdefault((effect.state, effect.use), {})
            places.setdefault(effect.location, {})[instruction, effect, False] = None

    def absorb(self, other: _Pending, round_loop: bool = False) -> bool:
        """Add what arrives along an edge, and say whether any of it is new."""
        grew = False
        for key, places in other._accesses.items():
            for location, accesses in places.items():
                own = self._accesses.setdefault(key, {}).setdefault(
                    location.in_another_iteration() if round_loop else location, {}
                )
                before = len(own)
                own |= {(each, effect, True): None for each, effect, _ in accesses} if round_loop else accesses
                grew |= len(own) > before
        return grew


def _through(block: Block, effects: dict[Instruction, list[Effect]], pending: _Pending) -> Iterator[Dependence]:
    for instruction in block.instructions:
        for effect in effects[instruction]:
            for source, earlier, carried in pending.conflicts(effect):
                yield Dependence(source, instruction, earlier, effect, carried)
        pending.record(instruction, effects[instruction])


def _of_data(instructions: Sequence[Instruction]) -> Iterator[Dependence]:
    definitions = {each.name: each for each in instructions if each.name}
    for instruction in instructions:
        for value in used_values(instruction):
            if isinstance(value, Local) and value.name in definitions:
                yield Dependence(definitions[value.name], instruction, None, None)


def block_dependences(block: Block, effects: Effects) -> list[Dependence]:
    """Those that bind the order of one block. Each leads forward."""
    place = {instruction: at for at, instruction in enumerate(block.instructions)}
    of_data = [each for each in _of_data(block.instructions) if place[each.source] < place[each.target]]
    return [*of_data, *_through(block, {each: effects.of(each) for each in place}, _Pending())]


def _across_blocks(function: Function, effects: dict[Instruction, list[Effect]]) -> Iterator[Dependence]:
    rank = {block: at for at, block in enumerate(reverse_postorder(function))}
    following, at_entry = successors(function), {block: _Pending() for block in function.blocks}

    def start(block: Block) -> _Pending:
        (pending := _Pending()).absorb(at_entry[block])
        return pending

    stale = set(rank)
    while stale:
        for block in (each for each in rank if each in stale):
            stale.remove(block)
            pending = start(block)
            for instruction in block.instructions:
                pending.record(instruction, effects[instruction])
            stale.update(each for each in following[block] if at_entry[each].absorb(pending, rank[each] <= rank[block]))
    for block in function.blocks:
        yield from _through(block, effects, start(block))
    homes = {each: block for block in function.blocks for each in block.instructions}
    named = {block.name: rank.get(block, -1) for block in function.blocks}
    for each in _of_data(list(homes)):
        sources = [
            label
            for label, value in zip(each.target.labels, each.target.operands, strict=False)
            if each.target.opcode == "phi" and isinstance(value, Local) and value.name == each.source.name
        ]
        here = rank.get(homes[each.target], len(rank))
        yield each._replace(carried=bool(sources) and all(named[label] >= here for label in sources))


def _name(instruction: Instruction) -> str:
    if instruction.name:
        return f"%{instruction.name}"
    return f"@{instruction.callee_name}" if instruction.callee_name else instruction.opcode


def _action(instruction: Instruction, effect: Effect) -> str:
    if effect.may_trap:
        return "may trap"
    if effect.state is State.CONTROL:
        exits = "branches" if instruction.opcode in TERMINATORS else "may not return"
        return {Use.WRITE: exits, Use.READ: "has a side effect", Use.FOLLOW: "may be undefined"}[effect.use]
    if effect.state is State.MEMORY:
        return f"{'reads' if effect.use is Use.READ else 'writes'} {effect.location}"
    if effect.use is Use.ACCUMULATE:
        return "raises flags"
    if effect.use is Use.READ:
        return f"reads {effect.state.value}"
    return f"may {'clear' if effect.state is State.FLAGS else 'change'} {effect.state.value}"


def _reason(dependence: Dependence) -> str:
    source, target, earlier, later, _ = dependence
    if earlier is None or later is None:
        return f"{_name(target)} uses {_name(source)}"
    return f"{_name(source)} {_action(source, earlier)}, and {_name(target)} {_action(target, later)}"


def deps(program: Program, function: str | None = None) -> Graph:
    """The dependence graph of a function: a parsed one, or one of a file or module, by name if there are several."""
    chosen = function_in(program, function)
    analysis = Effects(chosen)
    effects = {each: analysis.of(each) for each in chosen.instructions()}
    ids = {instruction: at for at, instruction in enumerate(effects)}
    nodes = [
        Node(
            ids[each],
            block.name,
            _name(each),
            print_instruction(each, brief=True),
            each.span.line if each.span else 0,
            each.opcode not in (*TERMINATORS, "phi") and all(one.state is not State.CONTROL for one in effects[each]),
        )
        for block in chosen.blocks
        for each in block.instructions
    ]
    found: dict[tuple[int, int, Kind], Dependence] = {}
    for each in _across_blocks(chosen, effects):
        key = ids[each.target], ids[each.source], each.kind
        if key not in found or (found[key].carried and not each.carried):
            found[key] = each
    edges = [
        Edge(source, target, kind, _reason(each), each.carried)
        for (target, source, kind), each in sorted(found.items(), key=lambda item: item[0])
        # Where another edge orders the pair anyway, one of control says nothing.
        if kind is not Kind.CONTROL or not any(_binds(found.get((target, source, other)), each) for other in _SPECIFIC)
    ]
    return Graph(chosen.name, tuple(nodes), tuple(edges))


_SPECIFIC = [each for each in Kind if each is not Kind.CONTROL]


def _binds(other: Dependence | None, control: Dependence) -> bool:
    return other is not None and other.carried <= control.carried
