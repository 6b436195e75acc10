"""One turn of a loop as terms: the semantics executes it once, on any values and any contents of memory.

Whatever the terms cannot stand for is made undefined behaviour. A turn that meets some is left to the interpreter.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from llfp.errors import UnsupportedError
from llfp.interpreter.compiled import UndeterminedError, compile_terms
from llfp.interpreter.memory import FlatMemory
from llfp.interpreter.preparation import MarkedLoop
from llfp.interpreter.runtime import HEADER, RunMachine
from llfp.interpreter.words import TAG_WIDTH, Cells, kind_of, pointer_from, value_of, word_of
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
"""No name that was read starts with a space."""


class _TurnMachine(RunMachine):
    """Counts the steps by the condition on which they are taken."""

    def __init__(self, outer: RunMachine) -> None:
        self.counts, self.path = Counter[Term](), TRUE
        super().__init__(outer.world, outer.function, type(outer.choices)(SOURCE_CHOICE), outer.environment)
        self.inputs: dict[Term, int] = {}
        """Each with the value that it has now."""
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

    def pointer_like(self, model: int, word: Term, fixed: int = TAG_WIDTH) -> Pointer:
        """The word as a pointer whose low bits are the model's. Knowing its object tells which accesses are apart."""
        low = constant(fixed, model)
        self.give_up_if(~eq(extract(word, 0, fixed), low))
        return pointer_from(low if fixed == word.sort else concat(extract(word, fixed, word.sort - fixed), low))


class _TurnMemory(FlatMemory):
    """The history has the turn's writes. What lies under them is loaded when the turn runs."""

    def __init__(self, machine: _TurnMachine, outer: FlatMemory, cells: Cells) -> None:
        super().__init__(machine)
        self._turn, self._outer, self._cells = machine, outer, cells
        self.objects = {block: each._replace(contents=None) for block, each in outer.objects.items()}
        self._locals, self._addresses = outer._locals, dict(outer._addresses)
        self.own: set[int | None] = set()
        """The locals of the functions that the turn calls."""
        self.relied_on: dict[int, Object] = {}
        """The other objects that it needs, and that may be released."""
        self.loads: list[Term] = []
        self.functions: dict[Symbol, Callable[[int, int], int]] = {}
        """For each kind of word, the one that loads it by its block and offset."""

    def allocate(self, size: int, align: int) -> Pointer:
        pointer = super().allocate(size, align)
        self.own.add(pointer.block.value)
        return pointer

    def allocate_on_heap(self, size: int, align: int, zeroed: bool) -> Pointer:
        self._turn.give_up_if()
        return self.pointer(0)

    def free(self, pointer: Pointer) -> None:
        self._turn.give_up_if()

    def release(self, block: int) -> None:
        self.objects.pop(block, None)

    def declare(self, block: int, variable: Object) -> None:
        self._turn.give_up_if()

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

    def pointer_at(self, address: Term, origin: Term) -> Pointer:
        self._turn.give_up_if(~equals(address, 0))
        return self.pointer(0)

    def write(self, guard: Term, pointer: Pointer, lane: Lane, size: int, align: int) -> None:
        self.history.append(Write(guard, pointer, lane, size, align))

    def overwrite(
        self, guard: Term, covers: BlockTest, position: Term | None, hides_undef: BlockTest | None = None
    ) -> None:
        others = any_(covers(self.pointer(block).block) for block in self.objects if block not in self.own)
        self._turn.give_up_if(others)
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
        machine, kind = self._turn, kind_of(self._turn, type_)
        width = kind or TAG_WIDTH + pointer.offset.sort
        self.functions[symbol := Symbol(f"word of kind {kind} in memory")] = partial(self._cells.load, kind)
        held = apply(width, symbol, pointer.block, pointer.offset)
        self.loads.append(word := ite(path, held, constant(width, 0)))
        if not isinstance(type_, PointerType):
            return machine.lane_from(type_, word)
        model = 0
        with suppress(UndeterminedError):
            [model] = compile_terms([*machine.inputs], [held], FALSE, self.functions)([*machine.inputs.values()])
        return machine.pointer_like(model, word)


def _as_function(loop: MarkedLoop) -> Function:
    """From the marker to the end of the header's phis, which stand in a last block. An exit is `unreachable`."""
    header, inside = loop.blocks[0], {block.name for block in loop.blocks}
    place = header.instructions.index(loop.marker)
    blocks = [Block(header.name, [Instruction(HEADER, VOID, []), *header.instructions[place + 1 :]])]
    blocks += [Block(block.name, list(block.instructions)) for block in loop.blocks[1:]]
    exits = dict.fromkeys(label for block in blocks for label in block.instructions[-1].labels if label not in inside)
    for block in blocks:
        if any(each.opcode == "alloca" for each in block.instructions):
            raise UnsupportedError("a local that outlives its turn")
        end = block.instructions[-1]
        block.instructions[-1] = replace(end, labels=tuple(_AGAIN if to == header.name else to for to in end.labels))
    blocks += [Block(label, [Instruction("unreachable", VOID, [])]) for label in exits]
    blocks.append(Block(_AGAIN, [*map(replace, header.instructions[:place]), Instruction("ret", VOID, [])]))
    parameters = [Parameter(each.type, each.name) for each in loop.marker.operands if isinstance(each, Local)]
    return replace(
        loop.function, return_type=VOID, return_attributes={}, parameters=parameters, read_body=lambda: blocks
    )


class Turn:
    """It holds while the environment is what it is now. Raises `UnsupportedError` and `UndeterminedError`."""

    def __init__(self, outer: RunMachine, cells: Cells, loop: MarkedLoop, values: Sequence[Lanes]) -> None:
        if any(each.value is None for each in _terms_of(outer)):
            raise UnsupportedError("an environment that depends on a choice")
        self._outer, self._function = outer, _as_function(loop)
        self._machine = machine = _TurnMachine(outer)
        machine.memory = memory = _TurnMemory(machine, outer.memory, cells)
        machine.watch, machine.precedents = self._watch, outer.precedents
        self._phis: dict[Instruction, Lanes] = {each: [] for each in self._function.blocks[-1].instructions[:-1]}
        arguments = [
            [self._input(lane, is_phi=place < len(self._phis)) for lane in lanes] for place, lanes in enumerate(values)
        ]
        self.inputs = list(machine.inputs)
        """A word for each lane of the marker's operands."""
        execute(machine, Limits(steps=MOST_STEPS), arguments, function=self._function)

        carried = [lane for lanes in self._phis.values() for lane in lanes]
        self.carried = [word_of(machine, lane) for lane in carried]
        """The inputs of the next turn, as far as they change."""
        writes = [each for each in memory.history if isinstance(each, Write)]
        writes = [each for each in writes if each.pointer.block.value not in memory.own]
        self.stores = [(kind_of(machine, type_of(each.lane)), self._stored(each)) for each in writes]
        """In order, each kind with whether it is stored, the block, the offset and the word."""
        self.loads, self.functions, self.relied_on = memory.loads, memory.functions, memory.relied_on
        self.steps = constant(32, -len(arguments) - 1)  # The arguments and the return are not the program's.
        for path, count in machine.counts.items():
            self.steps = add(self.steps, ite(path, constant(32, count), constant(32, 0)))
        changes = zip(_terms_of(outer), _terms_of(machine), strict=True)
        self.fails = any_(
            [
                ~machine.path | machine.behaviour.unfinished,
                *(each.condition for each in machine.behaviour.undefined),
                *(~eq(before, after) for before, after in changes),
                *(lane.poison for lane in carried),
                *(each.guard & each.lane.poison for each in writes),
            ]
        )

    def _input(self, model: Lane, is_phi: bool) -> Lane:
        machine, now = self._machine, value_of(self._outer, model)
        word = variable(word_of(self._outer, model).sort, Symbol(f"word {len(machine.inputs)}"))
        machine.inputs[word] = now
        if not isinstance(model, Pointer):
            return machine.lane_from(type_of(model), word)
        # The start of an object is most likely a variable's address, which stays.
        return machine.pointer_like(now, word, TAG_WIDTH if is_phi or model.offset.value else word.sort)

    def _stored(self, write: Write) -> list[Term]:
        parts = write.pointer.block, write.pointer.offset, word_of(self._machine, write.lane)
        return [write.guard, *(ite(write.guard, each, constant(each.sort, 0)) for each in parts)]

    def _watch(self, step: Step) -> None:
        machine, outer, instruction = self._machine, self._outer, step.instruction
        if machine.step_count > MOST_STEPS:
            raise UnsupportedError("so long a turn")
        if instruction is self._function.blocks[0].instructions[0]:
            machine.ruled_out, machine.frames = outer.ruled_out, list(outer.frames)
        elif instruction in self._phis:
            self._phis[instruction] = choose_all(step.path, step.lanes, self._phis[instruction] or step.lanes)
        machine.give_up_if(any_(machine.trapping(step)))
        if machine.precedents != outer.precedents or machine.behaviour.events or machine.trace.unknown_calls:
            machine.precedents = outer.precedents
            machine.behaviour.events, machine.trace.unknown_calls, machine.running = [], [], TRUE
            machine.give_up_if()


def _terms_of(machine: RunMachine) -> list[Term]:
    environment = machine.environment
    return [environment.rounding, *(term for part in environment[1:] for term in part)]
