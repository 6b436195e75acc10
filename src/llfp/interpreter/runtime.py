"""What a run has besides the semantics: a stack, a heap, `abort`, and a hook at the header of each loop.

Each is an opcode that no IR can spell, which `preparation` puts in.
"""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod

from llfp.errors import UnsupportedError
from llfp.ieee.targets import UNDERFLOW
from llfp.interpreter.memory import FlatMemory
from llfp.ir.analysis.calls import has_types_of
from llfp.ir.catalogue.allocators import Allocator, declared_allocator
from llfp.ir.model import Instruction, Module
from llfp.ir.types import VOID, IntType, PointerType, Type
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.instructions.copies import copy
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.environment import Flags, masked
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Lanes
from llfp.terms.term import TRUE, constant

DEFINITIONS = Definitions()
HEADER, RELEASE, ABORT = "loop header", "release locals", "abort program"
HIDDEN = frozenset({HEADER, RELEASE})
"""These do not count as steps of the program."""

_HEAP_ALIGNMENT = 16
_ABORTS = {"abort": "v", "__assert_fail": "vppip"}
"""By a function's name, a letter for the type of its result and of each parameter."""


class RunMachine(Machine):
    pseudo_opcodes = DEFINITIONS
    memory: FlatMemory
    at_header: Callable[[Instruction, Sequence[Lanes]], None] | None = None
    """Called with a `HEADER` and its operands. It may change the lanes of the phis among them."""

    @property
    def sticky_flags(self) -> tuple[bool, bool, bool]:
        """The machine's own flags that stay set once an instruction has set them."""
        return self.trace.uses_libm, self.behaviour.ignores_exceptions, self.memory.may_leave_bounds

    @sticky_flags.setter
    def sticky_flags(self, values: tuple[bool, bool, bool]) -> None:
        self.trace.uses_libm, self.behaviour.ignores_exceptions, self.memory.may_leave_bounds = values

    def trapping(self, step: Step) -> Flags:
        """The exceptions on which a step traps."""
        raised = list(step.raises)
        raised[UNDERFLOW] |= step.tiny
        return masked(raised, self.environment.enabled)


def _letter(type_: Type) -> str:
    return "v" if type_ == VOID else "i" if isinstance(type_, IntType) else "p" if type_ == PointerType() else "?"


def runtime_opcode(module: Module, call: Instruction) -> str | None:
    """The opcode that stands for a call of the C or C++ library."""
    if not (callee := module.functions.get(call.callee_name or "")) or callee.is_definition:
        return None
    if (row := declared_allocator(callee)) and has_types_of(call, callee):
        DEFINITIONS.setdefault(opcode := f"heap {row.parameters} {row.is_zeroed}", partial(_use_heap, row))
        return opcode
    return ABORT if "".join(_letter(each.type) for each in (call, *call.operands)) == _ABORTS.get(callee.name) else None


def _machine(op: Operation) -> RunMachine:
    assert isinstance(op.machine, RunMachine)
    return op.machine


@DEFINITIONS.whole(HEADER)
def _header(op: Operation, *values: Lanes) -> Lanes:
    machine = _machine(op)
    machine.step_count -= 1
    if machine.at_header:
        machine.at_header(op.instruction, values)
    return []


@DEFINITIONS.whole(RELEASE)
def _release(op: Operation, *allocas: Lanes) -> Lanes:
    machine = _machine(op)
    machine.step_count -= 1
    for each in allocas:
        machine.memory.release(the_pointer(each).block.value or 0)
    return []


@DEFINITIONS.whole(ABORT)
def _abort(op: Operation, *_: Lanes) -> Lanes:
    op.machine.emit(ABORT, [], False, None)
    op.machine.stop_if(TRUE)
    return []


def _use_heap(row: Allocator, op: Operation, *arguments: Lanes) -> Lanes:
    machine, memory = _machine(op), _machine(op).memory
    operands = [machine.well_defined(each, "is given poison or undef") for each in arguments]
    result = Lanes()
    if row.allocates:
        numbers = [[machine.bits_of(operands[each][0]).value for each in row.places(letter)] for letter in "na"]
        if None in numbers[0] + numbers[1]:
            raise UnsupportedError("an allocation whose size is not known")
        size, align = (prod(each or 0 for each in factors) for factors in numbers)
        if size >> machine.world.offset_width - 1 or align.bit_count() != 1:
            return [memory.pointer(0)]
        result = [new := memory.allocate_on_heap(size, max(align, _HEAP_ALIGNMENT), row.is_zeroed)]
    if row.frees:
        old = the_pointer(operands[0])
        if row.allocates and (kept := min(size, memory.size_of(old.block).value or 0)):
            start = memory.check_access(old, kept, 1, writes=False)
            copy(machine, new, start, constant(old.offset.sort, kept), None)
        memory.free(old)
    return result
