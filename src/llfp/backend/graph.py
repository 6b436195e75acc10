"""The dependence graph of a function, with a reason for each edge."""

from dataclasses import dataclass
from typing import NamedTuple

from llfp.analysis.dependences import Dependence, Kind, function_dependences
from llfp.analysis.effects import FunctionEffects, State, StateAccess, StateUse
from llfp.ir import print_instruction
from llfp.ir.demangling import display_name
from llfp.ir.files import Program, function_in
from llfp.ir.model import Instruction
from llfp.ir.opcodes import TERMINATORS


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


def _name(instruction: Instruction) -> str:
    if instruction.name:
        return f"%{instruction.name}"
    return display_name(instruction.callee_name) if instruction.callee_name else instruction.opcode


def _action(instruction: Instruction, effect: StateAccess) -> str:
    if effect.may_trap:
        return "may trap"
    if effect.state is State.CONTROL:
        exits = "branches" if instruction.opcode in TERMINATORS else "may not return"
        return {StateUse.WRITE: exits, StateUse.READ: "has a side effect", StateUse.FOLLOW: "may be undefined"}[
            effect.use
        ]
    if effect.state is State.MEMORY:
        return f"{'reads' if effect.use is StateUse.READ else 'writes'} {effect.location}"
    if effect.use is StateUse.ACCUMULATE:
        return "raises flags"
    if effect.use is StateUse.READ:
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
    analysis = FunctionEffects(chosen)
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
    for each in function_dependences(chosen, effects):
        key = ids[each.target], ids[each.source], each.kind
        if key not in found or (found[key].carried and not each.carried):
            found[key] = each
    edges = [
        Edge(source, target, kind, _reason(each), each.carried)
        for (target, source, kind), each in sorted(found.items(), key=lambda item: item[0])
        # Where another edge orders the pair anyway, a control edge is redundant.
        if kind is not Kind.CONTROL or not any(_binds(found.get((target, source, other)), each) for other in _SPECIFIC)
    ]
    return Graph(chosen.name, tuple(nodes), tuple(edges))


_SPECIFIC = [each for each in Kind if each is not Kind.CONTROL]


def _binds(other: Dependence | None, control: Dependence) -> bool:
    return other is not None and other.carried <= control.carried
