"""What a run has besides the semantics: a stack, a heap, `abort`, and a hook at the header of each loop.

Each is an opcode that no IR can spell, which `preparation` puts in.
"""

from collections.abc import Callable, Sequence

from llfp.errors import UnsupportedError
from llfp.ieee.targets import UNDERFLOW
from llfp.interpreter.memory import FlatMemory
from llfp.ir.model import Instruction, Module
from llfp.ir.types import VOID, IntType, PointerType, Type
from llfp.semantics.instructions.accesses import the_pointer
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.environment import Flags, masked
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Lanes
from llfp.terms.term import TRUE

DEFINITIONS = Definitions()
HEADER, RELEASE, ABORT = "loop header", "release locals", "abort program"
HIDDEN = frozenset({HEADER, RELEASE})
"""These do not count as steps of the program."""

_MALLOC, _CALLOC, _FREE = "heap block", "heap zeros", "heap free"
_HEAP_ALIGNMENT = 16
# By a function's name: its opcode, and a letter for the type of its result and of each parameter.
_FUNCTIONS = {
    **dict.fromkeys(("malloc", "_Znwm", "_Znam"), (_MALLOC, "pi")),
    **dict.fromkeys(("free", "_ZdlPv", "_ZdaPv"), (_FREE, "vp")),
    **dict.fromkeys(("_ZdlPvm", "_ZdaPvm"), (_FREE, "vpi")),
    "calloc": (_CALLOC, "pii"),
    "abort": (ABORT, "v"),
    "__assert_fail": (ABORT, "vppip"),
}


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
    opcode, letters = _FUNCTIONS.get(call.callee_name or "", (None, ""))
    if opcode is None or not (callee := module.functions.get(call.callee_name or "")) or callee.is_definition:
        return None
    return opcode if "".join(_letter(each.type) for each in (call, *call.operands)) == letters else None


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


@DEFINITIONS.whole(_MALLOC, _CALLOC)
def _allocate(op: Operation, *factors: Lanes) -> Lanes:
    machine, size = _machine(op), 1
    for each in factors:
        factor = machine.bits_of(machine.well_defined(each, "is given poison or undef")[0]).value
        if factor is None:
            raise UnsupportedError("an allocation whose size is not known")
        size *= factor
    if size >> machine.world.layout.pointer_width() - 1:
        return [machine.memory.pointer(0)]
    return [machine.memory.allocate_on_heap(size, _HEAP_ALIGNMENT, zeroed=op.name == _CALLOC)]


@DEFINITIONS.whole(_FREE)
def _free(op: Operation, pointer: Lanes, *_: Lanes) -> Lanes:
    machine = _machine(op)
    machine.memory.free(the_pointer(machine.well_defined(pointer, "is given poison or undef")))
    return []
