"""Running a function: its control flow, and each instruction by its definition.

Blocks run in topological order, each once for all the edges that lead to it. An edge that closes a cycle waits for
the next pass, so loops unroll one pass at a time, and a loop with a known trip count simply runs.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Container
from heapq import heappop, heappush
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from llfp import clock
from llfp.errors import UnsupportedError
from llfp.ir.analysis.cfg import Dominators, Loop, natural_loops
from llfp.ir.analysis.effects import is_annotation
from llfp.ir.analysis.lowering import Lowering
from llfp.ir.analysis.uses import used_values
from llfp.ir.attachments import metadata_as_attributes
from llfp.ir.catalogue.atomics import may_be_atomic
from llfp.ir.catalogue.effects import Effect, ruled_out, ruled_out_at
from llfp.ir.model import Attributes, Block, Call, Function, Instruction, Local, Value, Verbatim
from llfp.ir.types import METADATA, ArrayType, StructType
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.calls import dispatch as calls
from llfp.semantics.calls.exceptions import landing_pad
from llfp.semantics.calls.forms import require_plain_call, require_plain_personality
from llfp.semantics.calls.unknown import EXCEPTION
from llfp.semantics.definitions import DEFINITIONS
from llfp.semantics.edges import merge
from llfp.semantics.instructions import structure
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.instructions.attributes import constrain, hold_to_returned, passed_by_value
from llfp.semantics.instructions.constants import constant_lanes
from llfp.semantics.instructions.copies import private_copy
from llfp.semantics.machine import Machine
from llfp.semantics.memory import promises
from llfp.semantics.memory.contents import type_of
from llfp.semantics.operation import Operation
from llfp.semantics.state.frames import Frame, is_tail_call
from llfp.semantics.state.history import Moment
from llfp.semantics.state.path import Edge
from llfp.semantics.state.records import RESUME, RETURN, Step
from llfp.semantics.state.values import Lanes, Pointer, choose_all, lane_types
from llfp.semantics.state.world import World
from llfp.terms.bits import any_, conjuncts, eq
from llfp.terms.term import FALSE, TRUE, Term

if TYPE_CHECKING:
    from llfp.ir.analysis.atomic_plan import AtomicPlan


class Limits(NamedTuple):
    unroll: int = 2
    """How often cycles are followed where that depends on the input."""
    steps: int = 20_000
    depth: int = 200
    loop_steps: int | None = None
    """After how many steps no further iteration is begun, if that is sooner."""


DEFAULT_LIMITS = Limits()
_PYTHON_FRAMES_A_CALL = 12


class OpenLoop:
    """A natural loop that control has come to, and whose iterations a rule of proof runs as it needs them."""

    def __init__(self, activation: _Activation, loop: Loop) -> None:
        self._activation, self.loop = activation, loop
        self._header = activation.rank[loop.header.name]
        self._inside = {activation.rank[each.name] for each in loop.blocks}
        self.phis = activation.phis[self._header]
        self.exits: Edges = []

    def value_of(self, name: str) -> Lanes:
        return self._activation.registers.get(name, [])

    def begin(self) -> None:
        """What happens next is put down to the header."""
        self._activation.begin(self.loop.header.instructions[0])

    def _staying(self, edges: Edges) -> Edges:
        self.exits += (each for each in edges if each[0] not in self._inside)
        return [each for each in edges if each[0] in self._inside]

    def test(self, arrival: Edge) -> Edge:
        """Run the header alone. Gives the same arrival, on the paths that stay in the loop."""
        onward = self._staying(self._activation.run_block(self._header, arrival)) if arrival.path is not FALSE else []
        return arrival._replace(path=any_(edge.path for _, edge in onward))

    def iterate(self, arrival: Edge, has_passed: bool = False) -> Edge:
        """Run the body once, and give the next arrival. One that has passed the header's test may not fail it."""
        activation, machine = self._activation, self._activation.machine
        edges = activation.run_block(self._header, arrival) if arrival.path is not FALSE else []
        for _, edge in (each for each in edges if has_passed and each[0] not in self._inside):
            machine.path = edge.path
            machine.undefined_if(TRUE, "fails a test that it has passed")
        edges = [each for each in edges if not has_passed or each[0] in self._inside]
        back = self._staying(activation.sweep(edges, self._header, self._inside))
        return merge(machine.memory, [edge for _, edge in back]) if back else arrival._replace(path=FALSE)

    def merge_at_exits(self) -> None:
        """Give each value that outlives the loop a phi at the exits, as LCSSA form has. That changes only its term."""
        activation, blocks = self._activation, self.loop.blocks
        tree = Dominators(activation.function)
        outside = (each for block in activation.order if block not in blocks for each in block.instructions)
        used = {value.name for each in outside for value in used_values(each) if isinstance(value, Local)}
        for way_out in {each for block in blocks for each in tree.successors[block]}.difference(blocks):
            place, labels = activation.rank[way_out.name], tuple(each.name for each in tree.predecessors[way_out])
            phis = activation.phis[place]
            made = (each for block in blocks if tree.dominates(block, way_out) for each in block.instructions[:-1])
            phis += [
                Instruction("phi", each.type, [Local(each.type, each.name)] * len(labels), each.name, labels=labels)
                for each in made
                if each.name and each.name in used and place not in activation.loops
                if all(phi.name != each.name for phi in phis)
            ]


Edges = list[tuple[int, Edge]]
"""Each with the place of the block that it leads to."""
LoopRule = Callable[[OpenLoop, Edge], None]


def _phis(block: Block) -> list[Instruction]:
    return [each for each in block.instructions if each.opcode == "phi"]


_plans: WeakKeyDictionary[World, dict[Function, AtomicPlan | None]] = WeakKeyDictionary()


def _atomics_of(world: World, function: Function) -> AtomicPlan | None:
    plans = _plans.setdefault(world, {})
    if function not in plans:
        plans[function] = None
        if any(map(may_be_atomic, function.instructions())):
            from llfp.ir.analysis.atomic_plan import atomic_plan  # most functions have none

            plans[function] = atomic_plan(function, [Lowering.CALLS] if world.program_start else world.lowered)
    return plans[function]


class _Activation:
    def __init__(self, machine: Machine, function: Function, limits: Limits, at_loop: LoopRule | None) -> None:
        self.machine, self.function, self.limits, self._at_loop = machine, function, limits, at_loop
        self.registers: dict[str, Lanes] = {}
        self.fresh: dict[str, Lanes] = {}
        """The values of the running block, without those of its earlier runs merged in."""
        self.latest: dict[str, tuple[Term, Lanes]] = {}
        """For a name with several values, the last one and the condition on which it was made."""
        self.returns: list[Edge] = []
        self.exception: Lanes = []
        """What the last `invoke` on this path has caught."""
        self.order = machine.world.order_of(function)
        self.rank = {block.name: place for place, block in enumerate(self.order)}
        self.phis = [_phis(block) for block in self.order]
        self._first_others = list(map(len, self.phis))
        self._atomics = _atomics_of(machine.world, function)
        self.loops: dict[int, Loop] = {}
        """Those that are handed to the rule, by the places of their headers."""
        if at_loop and len(self.order) > 1:
            if (found := natural_loops(self.order)).irreducible:
                raise UnsupportedError("induction over an irreducible loop")
            retried = {block for each in self._atomics.loops for block in each.loop.blocks} if self._atomics else ()
            self.loops = {self.rank[each.header.name]: each for each in found.loops if each.header not in retried}

    def run(self, arguments: list[Lanes], site: Call | None = None) -> Lanes:
        machine, function, entry = self.machine, self.function, self.machine.path
        if not machine.world.program_start:  # nothing throws in a run
            require_plain_personality(function)
        marks = [[each.attributes] for each in function.parameters]
        for attributes, at_call in zip(marks, site.argument_attributes if site else (), strict=False):
            attributes.append(at_call)
        banned = ruled_out_at(site, function) - {Effect.RETURNS} if site else ruled_out(function.attributes)
        frame = Frame(function.name if site else "", function, banned, is_tail_call=bool(site and is_tail_call(site)))
        # A pointer inside an aggregate is no pointer argument.
        pairs = zip(function.parameters, arguments, strict=False)
        plain = [[] if isinstance(each.type, ArrayType | StructType) else lanes for each, lanes in pairs]
        marked = promises.enter(machine.memory, frame, plain, marks)
        arguments = [new or old for new, old in zip(marked, arguments, strict=False)]
        for parameter, lanes in zip(function.parameters, arguments, strict=False):
            self.begin(Instruction("argument", parameter.type, [], parameter.name, span=function.span))
            if "byval" in parameter.attributes and not site:  # its other attributes speak of the copy
                lanes = [self._own_copy(frame, lanes, parameter.attributes)]
            if parameter.attributes:
                lanes = constrain(machine, lanes, [parameter.attributes], lasting=not site)
            self._define(parameter.name, lanes)
        self._run_blocks(entry)
        if self.returns:
            machine.path, [result], machine.memory.now = merge(machine.memory, self.returns)
        else:
            machine.path, result = FALSE, machine.filled(function.return_type)
        for place, (parameter, lanes) in enumerate(zip(function.parameters, arguments, strict=False)):
            if "dereferenceable" in parameter.attributes and isinstance(pointer := lanes[0], Pointer):
                promises.hold_to_dereferenceable(machine.memory, place, pointer)
        promises.leave(machine.memory, result)
        return result

    def _own_copy(self, frame: Frame, lanes: Lanes, attributes: Attributes) -> Pointer:
        """The caller has copied a `byval` argument from valid memory, before the function's promises began."""
        machine, (size, align) = self.machine, passed_by_value(self.machine, self.function, attributes)
        pointer = the_pointer(machine.well_defined(lanes, "is poison, and is passed by value"))
        machine.undefined_if(~machine.memory.dereferenceable(pointer, size), "is passed by value from out of bounds")
        machine.frames[-1] = Frame("", self.function)
        copy = private_copy(machine, pointer, size, align, pointer.basis)
        machine.frames[-1] = frame
        frame.parameters = [
            each._replace(start=copy) if each.basis == copy.basis.value else each for each in frame.parameters
        ]
        return copy

    def sweep(self, edges: Edges, done: int = -1, inside: Container[int] | None = None) -> Edges:
        """Run each block that the edges lead to once, in order. Gives the edges that go back, or do not stay inside."""
        pending, queue, left = dict[int, list[Edge]](), list[int](), Edges()
        while True:
            for target, edge in edges:
                if target <= done or (inside and target not in inside):
                    left.append((target, edge))
                elif target in pending:
                    pending[target].append(edge)
                else:
                    pending[target] = [edge]
                    heappush(queue, target)
            if not queue:
                return left
            edge = merge(self.machine.memory, pending.pop(done := heappop(queue)))
            if self._at_loop and done in self.loops:
                self._at_loop(loop := OpenLoop(self, self.loops[done]), edge)
                edges = loop.exits
            else:
                edges = self.run_block(done, edge)

    def _run_blocks(self, entry: Term) -> None:
        machine, waiting, unrolled, last = self.machine, [(0, Edge(entry, [], self.machine.memory.now))], 0, entry
        state, events = list[object](), 0
        while waiting := self.sweep(waiting):
            again = any_(edge.path for _, edge in waiting)
            unrolled, last = unrolled + (again is not last), again
            if not machine.world.program_start:
                earlier, (state, events) = (state, events), (self._state(waiting), len(machine.behaviour.events))
                if state == earlier[0]:
                    self._diverge(again, interacts=events > earlier[1])
                    return
            if unrolled > self.limits.unroll or self._is_exhausted(self.limits.loop_steps):
                machine.cut_short(again)
                return

    def _state(self, waiting: Edges) -> list[object]:
        """All that the next iterations depend on."""
        machine = self.machine
        arrivals = [
            (place, edge.path, *(term for lanes in edge.values for lane in lanes for term in lane.terms()))
            for place, edge in waiting
        ]
        done = machine.memory.history, machine.memory.objects, machine.choices.made, machine.trace.unknown_calls
        return [*arrivals, machine.environment, machine.running, *map(len, done)]

    def _diverge(self, when: Term, interacts: bool) -> None:
        """An iteration has changed nothing, so the loop never ends."""
        machine, function = self.machine, self.function
        machine.path = when
        if Effect.NEVER_RETURNS in machine.ruled_out or ("mustprogress" in function.attributes and not interacts):
            machine.undefined_if(TRUE, "is in a loop that never ends, which an attribute rules out")
            machine.stop_if(TRUE)
            return
        if interacts or not any("llvm.loop" in each.metadata for each in function.instructions()):
            machine.behaviour.diverges |= when & machine.running
        machine.cut_short(when)

    def _is_exhausted(self, steps: int | None = None) -> bool:
        machine = self.machine
        if machine.step_count > (steps := steps or self.limits.steps):
            machine.trace.exhausted = f"{steps:,} steps"
        elif clock.now() > machine.world.deadline:
            machine.trace.exhausted = "the steps that there was time for"
        return bool(machine.trace.exhausted)

    def run_block(self, place: int, edge: Edge) -> Edges:
        machine, block, phis = self.machine, self.order[place], self.phis[place]
        (machine.path, values, machine.memory.now), self.fresh = edge, {}
        for phi, lanes in zip(phis, values, strict=True):
            self.begin(phi)
            op = Operation(machine, self.function, phi, "phi")
            self._define(phi.name, [structure.flag_chosen(op, lane) for lane in lanes])
        try:
            for instruction in block.instructions[self._first_others[place] : -1]:
                self.begin(instruction)
                self._define(instruction.name, self._evaluate(instruction))
            self.begin(block.instructions[-1])
            branches = self._branch(block.instructions[-1])
        except UnsupportedError as error:
            raise UnsupportedError(error.construct, error.span or machine.step.instruction.span) from None
        edges = []
        for label, path, moment in branches:
            if path is not FALSE and not (self._atomics and (block.name, label) in self._atomics.back_edges):
                incoming = (phi.operands[phi.labels.index(block.name)] for phi in self.phis[self.rank[label]])
                edges.append((self.rank[label], Edge(path, list(map(self._operand, incoming)), moment)))
        return edges

    def begin(self, instruction: Instruction) -> None:
        machine = self.machine
        machine.step = Step(instruction, machine.path, [])
        machine.step_count += 1
        if not machine.step_count % 16:
            clock.check()

    def _define(self, name: str | None, lanes: Lanes) -> None:
        machine = self.machine
        machine.step.lanes = lanes
        machine.watch(machine.step)
        lanes = machine.step.lanes
        if name is not None:
            earlier = None if machine.path is TRUE else self.registers.get(name)
            self.fresh[name] = lanes
            self.registers[name] = lanes if earlier is None else choose_all(machine.path, lanes, earlier)
            if earlier is not None or name in self.latest:
                self.latest[name] = machine.path, lanes

    def _register(self, name: str) -> Lanes:
        if name in self.latest and set(conjuncts(self.machine.path)).issuperset(conjuncts(self.latest[name][0])):
            return self.latest[name][1]
        return self.registers[name]

    def _operand(self, value: Value) -> Lanes:
        if isinstance(value, Local):
            lanes = self.fresh.get(value.name) or self._register(value.name)
            return self.machine.choices.choose_again(lanes)
        return constant_lanes(self.machine, self.function.module, value, self._evaluate)

    def _evaluate(self, instruction: Instruction) -> Lanes:
        machine, op = self.machine, Operation(self.machine, self.function, instruction, instruction.opcode)
        if self._atomics and instruction in self._atomics.operations:
            from llfp.semantics.instructions.atomics import run_atomic

            written = self._atomics.operands.get(instruction, instruction.operands)
            machine.step.operands = operands = list(map(self._operand, written))
            lanes = run_atomic(op, self._atomics, operands)
            attached = metadata_as_attributes(self.function.module, instruction)
            return constrain(machine, lanes, [attached], "its result") if attached else lanes
        if instruction.call:
            require_plain_call(self.function, instruction)
            if is_annotation(instruction.callee_name or ""):
                if "noreturn" in instruction.call.attributes:
                    machine.undefined_if(TRUE, "returns from a noreturn call")
                return []
            given = [
                each for each in instruction.operands if not (isinstance(each, Verbatim) and each.type == METADATA)
            ]
            pointer = (
                []
                if instruction.callee_name or isinstance(instruction.call.callee, Verbatim)
                else self._operand(instruction.call.callee)
            )
            machine.step.operands = arguments = list(map(self._operand, given))
            lanes = calls.call(op, arguments, pointer, self._inline)
            for tag, values in instruction.call.bundles:
                calls.assume_bundle(machine, tag.strip('"'), list(map(self._operand, values)))
        elif instruction.opcode == "landingpad":
            lanes, passes = landing_pad(op, list(map(self._operand, instruction.operands)), self.exception)
            if passes is not FALSE:
                path, machine.path = machine.path, machine.path & passes
                self._resume(lanes)
                machine.path = path & ~passes
        elif define := DEFINITIONS.get(instruction.opcode) or machine.pseudo_opcodes.get(instruction.opcode):
            machine.step.operands = operands = list(map(self._operand, instruction.operands))
            lanes = define(op, *operands)
            for x, y in zip(*operands, strict=True) if instruction.opcode == "icmp" else ():
                if isinstance(x, Pointer) and isinstance(y, Pointer):
                    promises.compare(machine.memory, instruction.predicate, x, y)
        else:
            raise UnsupportedError(f"`{instruction.opcode}`")
        attached = {} if instruction.call else metadata_as_attributes(self.function.module, instruction)
        return constrain(machine, lanes, [attached], "its result") if attached else lanes

    def _inline(self, callee: Function, arguments: list[Lanes]) -> Lanes | None:
        machine, callers = self.machine, (*self.machine.callers, self.function)
        if callee in callers and not machine.world.program_start:
            machine.cannot_refute("a recursive call is taken for an unknown one")
            machine.behaviour.proof_gaps.update(
                ["a recursive call of another function"] if callee is not machine.function else []
            )
            return None
        if callee.variadic:
            raise UnsupportedError("a variadic call of a function in the module")
        if len(callers) > self.limits.depth:
            machine.trace.exhausted = f"calls to a depth of {self.limits.depth}"
        if self._is_exhausted():
            machine.cut_short(machine.path)
            return machine.filled(callee.return_type)
        saved, caught = (machine.step, machine.path, machine.ruled_out), len(machine.caught or ())
        machine.trace.functions_run.add(callee)
        machine.callers += (self.function,)
        result = _Activation(machine, callee, self.limits, self._at_loop).run(arguments, machine.step.instruction.call)
        machine.callers = machine.callers[:-1]
        machine.step, machine.path, machine.ruled_out = saved
        if machine.caught:
            machine.path &= ~any_(each.path for each in machine.caught[caught:])
        return result

    def _branch(self, instruction: Instruction) -> list[tuple[str, Term, Moment]]:
        """The successors, each with the condition on which it is reached from here, and with what memory."""
        if instruction.opcode == "invoke":
            return self._invoke(instruction)
        machine, labels, operands = self.machine, instruction.labels, list(map(self._operand, instruction.operands))
        if instruction.metadata and not machine.world.program_start:
            machine.trace.marked_branches.append(Step(instruction, machine.path, operands[0] if operands else []))
        if instruction.opcode == "ret":
            self._return(operands[0] if operands else [])
        elif instruction.opcode == "unreachable":
            machine.undefined_if(TRUE, "is reached")
        elif instruction.opcode == "resume":
            self._resume(operands[0])
        elif instruction.opcode not in ("br", "switch"):
            raise UnsupportedError(f"`{instruction.opcode}`")
        if not (operands and labels):
            return [(label, machine.path, machine.memory.now) for label in labels]
        value = machine.bits_of(machine.well_defined(operands[0], "branches on poison or undef")[0])
        if instruction.opcode == "br":
            conditions = [value, ~value]
        else:
            cases = [eq(value, machine.bits_of(case)) for [case] in operands[1:]]
            conditions = [~any_(cases), *cases]
        return [
            (label, machine.path & each, machine.memory.now) for label, each in zip(labels, conditions, strict=True)
        ]

    def _invoke(self, instruction: Instruction) -> list[tuple[str, Term, Moment]]:
        machine = self.machine
        saved, caught = (machine.caught, machine.ruled_out), list[Edge]()
        machine.caught, machine.ruled_out = caught, machine.ruled_out - {Effect.UNWINDS}
        self._define(instruction.name, self._evaluate(instruction))
        machine.caught, machine.ruled_out = saved
        normal = instruction.labels[0], machine.path, machine.memory.now
        if not caught:
            return [normal]
        path, [exception], moment = merge(machine.memory, caught)
        self.exception = choose_all(path, exception, self.exception or exception)
        return [normal, (instruction.labels[1], path, moment)]

    def _resume(self, exception: Lanes) -> None:
        machine = self.machine
        machine.does(Effect.UNWINDS)
        promises.unwind(machine.memory, exception)
        if machine.caught is not None:
            if tuple(map(type_of, exception)) != lane_types(EXCEPTION):
                raise UnsupportedError("a `resume` of an unusual type")
            machine.throw(TRUE, exception)
        else:
            machine.emit(RESUME, exception)
            machine.stop_if(TRUE)

    def _return(self, lanes: Lanes) -> None:
        machine, function = self.machine, self.function
        if "noreturn" in function.attributes:
            machine.undefined_if(TRUE, "returns from a noreturn function")
        if function.return_attributes:
            lanes = constrain(machine, lanes, [function.return_attributes], "the result")
        is_dereferenceable = any(each.startswith("dereferenceable") for each in function.return_attributes)
        if is_dereferenceable and not machine.world.program_start:  # a run does not tell whose a local is
            is_local = any_(machine.frames[-1].allocates(each.block) for each in lanes if isinstance(each, Pointer))
            machine.undefined_if(is_local, "returns a local as dereferenceable")
        for parameter in function.parameters:
            if "returned" in parameter.attributes:
                argument = self.registers[parameter.name]
                hold_to_returned(machine, argument, lanes, function.return_type, machine.frames[-1].name)
        self._define(None, lanes)
        self.returns.append(Edge(machine.path, [lanes], machine.memory.now))


def _arguments(machine: Machine) -> list[Lanes]:
    world, arguments = machine.world, machine.world.arguments()
    for place in sorted(world.undef_arguments):
        arguments[place] = machine.as_set(f"argument {place}", world.source.parameters[place].type, place + 1)
    return arguments


def execute(
    machine: Machine,
    limits: Limits = DEFAULT_LIMITS,
    arguments: list[Lanes] | None = None,
    at_loop: LoopRule | None = None,
    function: Function | None = None,
) -> Behaviour:
    """Run the machine's function on the world's arguments, unless others are given. Its last event is its return."""
    python_limit, memory, trace = sys.getrecursionlimit(), machine.memory, machine.trace
    sys.setrecursionlimit(python_limit + limits.depth * _PYTHON_FRAMES_A_CALL)
    try:
        activation = _Activation(machine, function or machine.function, limits, at_loop)
        result = activation.run(_arguments(machine) if arguments is None else arguments)
    finally:
        sys.setrecursionlimit(python_limit)
    runs_strict = any("strictfp" in each.attributes for each in trace.functions_run - {machine.function})
    if runs_strict and not machine.world.strict and (trace.reads_flags or trace.unknown_calls):
        machine.cannot_decide("a function that is not strictfp runs one that is")  # its environment is not followed
    machine.emit(RETURN, [memory.share(lane) if isinstance(lane, Pointer) else lane for lane in result])
    memory.is_finished, machine.behaviour.running = True, machine.running
    return machine.behaviour
