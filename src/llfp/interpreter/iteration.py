"""One iteration of a loop as terms: the semantics executes it once, on unknown values and unknown memory.

What the terms cannot express is marked as undefined behaviour, and an iteration that meets it is interpreted instead.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from llfp.errors import UnsupportedError
from llfp.interpreter.compiled import UndeterminedError, compile_terms
from llfp.interpreter.memory import FlatMemory
from llfp.interpreter.packing import TAG_WIDTH, MemoryCache, cell_width, pack, packed_constant, unpack_pointer
from llfp.interpreter.preparation import MarkedLoop
from llfp.interpreter.runtime import HEADER, RunMachine
from llfp.ir.model import Block, Function, Instruction, Local, Parameter
from llfp.ir.types import VOID, PointerType
from llfp.semantics.execution import Limits, execute
from llfp.semantics.memory.contents import BYTE, type_of
from llfp.semantics.memory.model import Memory
from llfp.semantics.memory.objects import Object
from llfp.semantics.state.blocks import BlockTest, locals_in
from llfp.semantics.state.history import Moment, Overwrite, Write
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Int, Lane, Lanes, LaneType, Pointer, choose_all
from llfp.terms.bits import add, any_, concat, eq, equals, extract, ite
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, Symbol, Term, apply, constant, variable

MOST_STEPS = 2_000
_AGAIN = " again"
"""The label of the back edge's target. No label in IR starts with a space."""


class _IterationMachine(RunMachine):
    """Counts the steps under each path condition."""

    def __init__(self, outer: RunMachine) -> None:
        self.counts, self.path = Counter[Term](), TRUE
        super().__init__(outer.world, outer.function, type(outer.choices)(SOURCE_CHOICE), outer.environment)
        self.inputs: dict[Term, int] = {}
        """The variables, each with its value in the current iteration."""
        self.callers = outer.callers
        self.frames = list(outer.frames)

    @property
    def step_count(self) -> int:
        return self.counts.total()

    @step_count.setter
    def step_count(self, count: int) -> None:
        self.counts[self.path] += count - self.counts.total()

    def give_up_if(self, condition: Term = TRUE) -> None:
        self.undefined_if(condition, "is left to the interpreter")

    def pointer_like(self, model: int, bits: Term, fixed: int = TAG_WIDTH) -> Pointer:
        """Unpack a pointer, speculating that its low bits are the model's. A known block settles most aliasing."""
        low = constant(fixed, model)
        self.give_up_if(~eq(extract(bits, 0, fixed), low))
        return unpack_pointer(low if fixed == bits.sort else concat(extract(bits, fixed, bits.sort - fixed), low))


class _IterationMemory(FlatMemory):
    """The history holds the iteration's own writes. Any other byte is loaded when the compiled code runs."""

    def __init__(self, machine: _IterationMachine, outer: FlatMemory, cache: MemoryCache) -> None:
        super().__init__(machine)
        self._loop_machine, self._outer, self._cache = machine, outer, cache
        self.objects = {block: each._replace(contents=None) for block, each in outer.objects.items()}
        self._locals, self._addresses = outer._locals, dict(outer._addresses)
        self.own: set[int | None] = set()
        """The locals of the functions that the iteration calls."""
        self.relied_on: dict[int, Object] = {}
        """The other objects that it needs, and that may be released."""
        self.loads: list[Term] = []
        self.functions: dict[Symbol, Callable[[int, int], int]] = {}
        """For each `cell_width`, the function from a block and an offset to the value there."""

    def allocate(self, size: int, align: int, is_alive: bool = True) -> Pointer:
        pointer = super().allocate(size, align, is_alive)
        self.own.add(pointer.block.value)
        return pointer

    def allocate_on_heap(self, size: int, align: int, zeroed: bool) -> Pointer:
        self._loop_machine.give_up_if()
        return self.pointer(0)

    def free(self, pointer: Pointer) -> None:
        self._loop_machine.give_up_if()

    def release(self, block: int) -> None:
        self.objects.pop(block, None)

    def declare(self, block: int, variable: Object) -> None:
        self._loop_machine.give_up_if()

    def _rely_on(self, block: Term) -> None:
        self.relied_on |= {each: self._outer.objects[each] for each in locals_in(block) if each in self._outer.objects}

    def size_of(self, block: Term) -> Term:
        self._rely_on(block)
        return super().size_of(block)

    def address(self, pointer: Pointer) -> Term:
        self._rely_on(pointer.block)
        if pointer.block.value != 0 and pointer.block.value not in self._addresses:
            return apply(pointer.offset.sort, Symbol("address not yet given out"), pointer.block, pointer.offset)
        return super().address(pointer)

    def pointer_at(self, address: Term, origin: Term, space: int = 0) -> Pointer:
        self._loop_machine.give_up_if(~equals(address, 0))
        return self.pointer(0)

    def write(self, guard: Term, pointer: Pointer, lane: Lane, size: int, align: int) -> None:
        self._require_default_space(type_of(lane))
        self.history.append(Write(guard, pointer, lane, size, align))

    def _require_default_space(self, type_: LaneType) -> None:
        """A cell of the cache does not say which space its pointer is of."""
        if isinstance(type_, PointerType) and type_.address_space:
            self._loop_machine.give_up_if()

    def overwrite(
        self, guard: Term, covers: BlockTest, position: Term | None, hides_undef: BlockTest | None = None
    ) -> None:
        others = any_(covers(self.pointer(block).block) for block in self.objects if block not in self.own)
        self._loop_machine.give_up_if(others)
        self.history += [Overwrite(guard, covers, position)] if others is FALSE else []

    def _is_loaded(self, pointer: Pointer) -> bool:
        return not (self._reading or pointer.block.value is None or pointer.block.value in self.own)

    def read(
        self, pointer: Pointer, type_: LaneType, size: int, align: int, path: Term, end: Moment | None = None
    ) -> Lane:
        if not self._is_loaded(pointer):
            return Memory.read(self, pointer, type_, size, align, path, end)
        if written := self.read_whole(pointer, type_, size, align, path, end, only_written=True):
            return written
        with self._showing([Write(TRUE, pointer, self._loaded(pointer, type_, size, path), size, align)]):
            return Memory.read(self, pointer, type_, size, align, path, end)

    def read_byte(self, pointer: Pointer, path: Term, end: Moment | None) -> Int:
        if not self._is_loaded(pointer):
            return Memory.read_byte(self, pointer, path, end)
        byte = self.read(pointer, BYTE, 1, 1, path, end)
        assert isinstance(byte, Int)
        return byte

    def _loaded(self, pointer: Pointer, type_: LaneType, size: int, path: Term) -> Lane:
        machine, width = self._loop_machine, cell_width(self._loop_machine, type_)
        self._require_default_space(type_)
        self.functions[symbol := Symbol(f"cell of width {width}")] = partial(self._cache.load, width)
        held = apply(width or TAG_WIDTH + pointer.offset.sort, symbol, pointer.block, pointer.offset)
        self.loads.append(bits := ite(path, held, constant(held.sort, 0)))
        if not isinstance(type_, PointerType):
            return machine.lane_from(type_, bits)
        model = 0
        with suppress(UndeterminedError):
            [model] = compile_terms([*machine.inputs], [held], FALSE, self.functions)([*machine.inputs.values()])
        return machine.pointer_like(model, bits)


def _as_function(loop: MarkedLoop) -> Function:
    """The body as a function. The back edge leads to a last block with the header's phis; an exit is `unreachable`."""
    header, inside = loop.blocks[0], {block.name for block in loop.blocks}
    place = header.instructions.index(loop.marker)
    blocks = [Block(header.name, [Instruction(HEADER, VOID, []), *header.instructions[place + 1 :]])]
    blocks += [Block(block.name, list(block.instructions)) for block in loop.blocks[1:]]
    exits = dict.fromkeys(label for block in blocks for label in block.instructions[-1].labels if label not in inside)
    for block in blocks:
        if any(each.opcode == "alloca" for each in block.instructions):
            raise UnsupportedError("a local that outlives its iteration")
        end = block.instructions[-1]
        block.instructions[-1] = replace(end, labels=tuple(_AGAIN if to == header.name else to for to in end.labels))
    blocks += [Block(label, [Instruction("unreachable", VOID, [])]) for label in exits]
    blocks.append(Block(_AGAIN, [*map(replace, header.instructions[:place]), Instruction("ret", VOID, [])]))
    parameters = [Parameter(each.type, each.name) for each in loop.marker.operands if isinstance(each, Local)]
    function = replace(loop.function, return_type=VOID, return_attributes={}, parameters=parameters)
    function.read_body = lambda: blocks
    return function


class Iteration:
    """Valid only while the environment stays as it is. Raises `UnsupportedError` and `UndeterminedError`."""

    def __init__(self, outer: RunMachine, cache: MemoryCache, loop: MarkedLoop, values: Sequence[Lanes]) -> None:
        if any(each.value is None for each in _terms_of(outer)):
            raise UnsupportedError("an environment that depends on a choice")
        self._outer, self._function = outer, _as_function(loop)
        self._machine = machine = _IterationMachine(outer)
        machine.memory = memory = _IterationMemory(machine, outer.memory, cache)
        machine.watch, machine.sticky_flags = self._watch, outer.sticky_flags
        self._phis: dict[Instruction, Lanes] = {each: [] for each in self._function.blocks[-1].instructions[:-1]}
        arguments = [[self._input(lane, at < len(self._phis)) for lane in lanes] for at, lanes in enumerate(values)]
        self.inputs = list(machine.inputs)
        """A variable for each lane of the marker's operands."""
        execute(machine, Limits(steps=MOST_STEPS), arguments, function=self._function)

        carried = [lane for lanes in self._phis.values() for lane in lanes]
        self.carried = [pack(machine, lane) for lane in carried]
        """The loop-carried values, which are the first inputs of the next iteration."""
        writes = [each for each in memory.history if isinstance(each, Write)]
        writes = [each for each in writes if each.pointer.block.value not in memory.own]
        self.stores = [(cell_width(machine, type_of(each.lane)), self._stored(each)) for each in writes]
        """In order, each store's `cell_width`, with its guard, block, offset and value."""
        self.loads, self.functions, self.relied_on = memory.loads, memory.functions, memory.relied_on
        self.steps = constant(32, -len(arguments) - 1)  # The arguments and the return are not the program's.
        for path, count in machine.counts.items():
            self.steps = add(self.steps, ite(path, constant(32, count), constant(32, 0)))
        failures = [~machine.path | machine.behaviour.unfinished]
        failures += [each.condition for each in machine.behaviour.undefined]
        failures += [~eq(before, after) for before, after in zip(_terms_of(outer), _terms_of(machine), strict=True)]
        failures += [lane.poison for lane in carried] + [each.guard & each.lane.poison for each in writes]
        self.fails = any_(failures)

    def _input(self, model: Lane, is_phi: bool) -> Lane:
        machine, now = self._machine, packed_constant(self._outer, model)
        bits = variable(pack(self._outer, model).sort, Symbol(f"input {len(machine.inputs)}"))
        machine.inputs[bits] = now
        if not isinstance(model, Pointer):
            return machine.lane_from(type_of(model), bits)
        # An invariant pointer to the start of an object is likely a variable's address, so speculate on all of it.
        pointer = machine.pointer_like(now, bits, TAG_WIDTH if is_phi or model.offset.value else bits.sort)
        return replace(pointer, space=model.space)

    def _stored(self, write: Write) -> list[Term]:
        parts = write.pointer.block, write.pointer.offset, pack(self._machine, write.lane)
        return [write.guard, *(ite(write.guard, each, constant(each.sort, 0)) for each in parts)]

    def _watch(self, step: Step) -> None:
        machine, outer, instruction = self._machine, self._outer, step.instruction
        if machine.step_count > MOST_STEPS:
            raise UnsupportedError("a very long iteration")
        if instruction is self._function.blocks[0].instructions[0]:
            machine.ruled_out, machine.frames = outer.ruled_out, list(outer.frames)
        elif instruction in self._phis:
            self._phis[instruction] = choose_all(step.path, step.lanes, self._phis[instruction] or step.lanes)
        machine.give_up_if(any_(machine.trapping(step)))
        if machine.sticky_flags != outer.sticky_flags or machine.behaviour.events or machine.trace.unknown_calls:
            machine.sticky_flags = outer.sticky_flags
            machine.behaviour.events, machine.trace.unknown_calls, machine.running = [], [], TRUE
            machine.give_up_if()


def _terms_of(machine: RunMachine) -> list[Term]:
    environment = machine.environment
    return [environment.rounding, *(term for part in environment[1:] for term in part)]
