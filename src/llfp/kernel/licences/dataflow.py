"""Where the floats of one side come from and go to, with names by which the other side's are recognised."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field

from llfp.ir.model import Function, Instruction, Local
from llfp.kernel.licences.operations import operation_of
from llfp.kernel.sides import Sides
from llfp.reals.expressions import ROUNDING, Plain
from llfp.semantics.state.history import Write
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Int, Lanes, Pointer
from llfp.semantics.targets.tables import is_modelled_target
from llfp.terms import floats
from llfp.terms.term import UNDEF, Term

# What these do with a float is seen in the origins of lanes, in memory or in an event.
_PASS_ON = frozenset(
    "store ret phi select freeze extractelement insertelement shufflevector extractvalue insertvalue".split()  # noqa: SIM905
)


@dataclass(slots=True, eq=False)
class Node:
    key: Hashable
    """For a float, its number up to its sign. For a use of one, what tells that from other uses."""
    args: list[Node]
    instruction: Instruction | None = None
    part: str = ""
    """Which of LLVM's own operations it is, if it is one step of a processor's intrinsic."""
    users: list[Node] = field(default_factory=list)

    @property
    def operation(self) -> str:
        return self.part or (operation_of(self.instruction) if self.instruction else "")

    @property
    def flags(self) -> frozenset[str]:
        return self.instruction.flags if self.instruction else frozenset()


def reachable(starts: Iterable[Node], step: Callable[[Node], Iterable[Node]]) -> list[Node]:
    found = dict.fromkeys(starts)
    pending = list(found)
    while pending:
        for each in step(pending.pop()):
            if each not in found:
                found[each] = None
                pending.append(each)
    return list(found)


def _is_moved(step: Step, lane: Float) -> bool:
    """Whether a processor's intrinsic only hands the lane on, so that its flags license nothing there."""
    if not is_modelled_target(step.instruction):
        return False
    given = [each for lanes in step.operands for each in lanes]
    is_given = any(isinstance(each, Pointer) or each.terms()[1] is lane.number for each in given)
    return is_given or lane.origin is not None or lane.number.value is not None


def _maker(lane: Float) -> tuple[Instruction | None, str]:
    """A node's `instruction` and `part`."""
    if not (lane.origin and (instruction := lane.origin.instruction)):
        return None, ""
    if not is_modelled_target(instruction):
        return instruction, ""
    if lane.origin.name == "chosen" and "fpmath" not in instruction.metadata:
        return None, ""
    return instruction, lane.origin.name if lane.origin.name in ROUNDING else ""


class Dataflow:
    """Only what reaches a use that is no floating-point operation: an event, a store, a comparison, a conversion."""

    def __init__(self, sides: Sides, is_source: bool, plain: Plain) -> None:
        self._plain, machine = plain, sides.source if is_source else sides.target
        self._nodes: dict[int, tuple[object, Node]] = {}
        self._uses: list[Node] = []
        self._function_of = {
            each: function for function in machine.trace.functions_run for each in function.instructions()
        }
        self._machine = machine
        self._read_steps()
        for event in machine.events:
            self._use((event.name, plain(event.position), "values"), event.values)
        for event, variable, lanes in sides.induction.carried(is_source):
            self._use((event.name, plain(event.position), variable), lanes)
        for entry in machine.memory.history:
            if isinstance(entry, Write):
                self._use(("store", plain(entry.pointer.block), plain(entry.pointer.offset)), [entry.lane])
        self.root = Node("all", self._uses)
        self.nodes = reachable([self.root], lambda each: each.args)
        for each in self.nodes:
            for arg in each.args:
                arg.users.append(each)

    def function_of(self, instruction: Instruction) -> Function:
        return self._function_of.get(instruction, self._machine.trace.function)

    def _read_steps(self) -> None:
        latest: dict[tuple[Function, str | None], Lanes] = {}
        for step in self._machine.trace.steps:
            instruction, function = step.instruction, self.function_of(step.instruction)
            names = (each.name for each in instruction.operands if isinstance(each, Local))
            operands = [lane for name in names for lane in latest.get((function, name), ())]
            if instruction.opcode != "argument":
                latest[function, instruction.name] = step.lanes
            results = [each for each in step.lanes if isinstance(each, Float)]
            if (instruction.callee_name or "").startswith("llvm.experimental.constrained."):
                self._use("exceptions", list(results))  # they show, even if the value does not
            for lane in results:
                if lane.number.depends & UNDEF:
                    self._use("undef", [lane])  # each use of it is a lane of its own, with no origin
                if not (lane.origin and lane.origin.instruction is instruction) and (
                    (instruction.call and not _is_moved(step, lane)) or "fpmath" in instruction.metadata
                ):
                    self._uses.append(Node(self._number(lane), [self._node(lane)], instruction))
            is_traced = all(isinstance(each, Float) and each.origin for each in step.lanes)
            if not is_traced and instruction.opcode not in _PASS_ON:
                self._use((instruction.opcode, *(self._plain(each.terms()[1]) for each in step.lanes)), operands)

    def _use(self, key: Hashable, lanes: Lanes) -> None:
        self._uses += (Node((key, place), [self._node(e)]) for place, e in enumerate(lanes) if isinstance(e, Float))

    def _number(self, lane: Float) -> Term:
        term = floats.before_sign_changes(self._plain(lane.number))
        return floats.neg(term) if (term.value or 0) >= lane.format.sign_bit else term

    def _node(self, root: Float) -> Node:
        nodes, pending = self._nodes, [root]
        while pending:
            lane = pending[-1]
            operands = [each for each in lane.origin.operands if isinstance(each, Float)] if lane.origin else []
            if missing := [each for each in operands if id(each.origin or each) not in nodes]:
                pending += missing
                continue
            if id(pending.pop().origin or lane) not in nodes:
                args = [nodes[id(each.origin or each)][1] for each in operands]
                if lane.origin and lane.origin.name == "select" and isinstance(test := lane.origin.operands[0], Int):
                    # Two arms may have one value, and only one of them a licence.
                    tests = self._plain(test.bits), ~self._plain(test.bits)
                    args = [Node(("if", when, arg.key), [arg]) for when, arg in zip(tests, args, strict=True)]
                nodes[id(lane.origin or lane)] = lane, Node(self._number(lane), args, *_maker(lane))
        return nodes[id(root.origin or root)][1]

    def by_key(self) -> dict[Hashable, list[Node]]:
        found = defaultdict(list)
        for each in self.nodes:
            found[each.key].append(each)
        return dict(found)
