"""One execution on constant arguments, watched step by step."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from llfp.errors import InputError, UnsupportedError
from llfp.ieee.formats import Format
from llfp.ieee.targets import EXCEPTION_NAMES
from llfp.interpreter.arguments import Argument, pass_arguments
from llfp.interpreter.choices import are_few, can_hold
from llfp.interpreter.hot_loops import HotLoops
from llfp.interpreter.memory import FlatMemory
from llfp.interpreter.preparation import Prepared
from llfp.interpreter.result import Termination
from llfp.interpreter.runtime import ABORT, HIDDEN, RunMachine
from llfp.ir.catalogue.operations import FENV_FUNCTIONS
from llfp.ir.demangling import display_name
from llfp.ir.model import Instruction
from llfp.semantics.execution import Limits, execute
from llfp.semantics.machine import Machine
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.environment import NO_FLAGS, Environment
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Float, Int, Lanes
from llfp.semantics.state.world import World
from llfp.terms.bits import any_
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, Term, constant, forget, variables, walk

WHOLE_PROGRAM: dict[str, Any] = {"ideal_libm": True, "always_flags": True, "program_start": True}
"""The options of a `World` in which the function is all that runs."""
CALL_DEPTH = 2_000
_UNROLL = 32
_TERMS_KEPT = 20_000
_TERMS_FOLLOWED = 3_000
"""How large the terms of choices may grow before following them all is given up."""
_CHOICES_IN_A_PATH = 10
"""With more choices than this in a path condition, queries about the path are too hard for a solver."""
_STEPS_BETWEEN_LOOKS = 128


class TooManyChoicesError(Exception):
    """The terms that follow every choice have grown too large."""


class _EndedError(Exception):
    """No choice lets the execution go on."""


class Stop(NamedTuple):
    ending: Termination
    condition: Term
    reason: str
    instruction: Instruction | None


class _Unrecorded(dict[Term, tuple[Term, ...]]):
    """Keeps only the number of choices, by which they are named. Only a check needs their contexts."""

    _count = 0

    def __setitem__(self, choice: Term, context: tuple[Term, ...]) -> None:
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __missing__(self, choice: Term) -> tuple[Term, ...]:
        return ()


class _FirstChoices(Choices):
    def make(self, role: str, *context: Term, width: int = 1, f: Format | None = None, undef: bool = False) -> Term:
        return constant(width, 0)


class RunWorld(World):
    def response(self, name: str, width: int, *args: Term, role: str = "", f: Format | None = None) -> Term:
        """An unknown function of constants becomes a variable, whose values can be enumerated."""
        if all(each.value is not None for each in args):
            return self.input(f"{name}{[each.value for each in args]}", width, role, f, name)
        return super().response(name, width, *args, role=role, f=f)


def refuse_unknown_calls(machine: Machine) -> None:
    for name in machine.trace.unknown_callees:
        instruction = machine.step.instruction
        if instruction.callee_name is None:
            raise UnsupportedError("an indirect call of no function of the module", instruction.span)
        cause = "the module does not define it, and it is no library function that llfp knows"
        if name in FENV_FUNCTIONS:
            cause = "it has a meaning only in a strictfp function, with its usual type,"
            cause += " and for a triple whose C library llfp knows"
        elif (callee := machine.function.module.functions.get(name)) and callee.is_definition:
            cause = f"its definition is {callee.linkage}, so another may replace it"
        raise InputError(f"cannot run a call of {display_name(name)}: {cause}", instruction.span)


class ConcreteExecution:
    def __init__(
        self, world: World, prepared: Prepared, environment: Environment, steps: int, every_choice: bool
    ) -> None:
        self.prepared = prepared
        choices = (Choices if every_choice else _FirstChoices)(SOURCE_CHOICE)
        self.machine = machine = RunMachine(world, prepared.function, choices, environment)
        self.memory = machine.memory = FlatMemory(machine)
        machine.choices.made, machine.watch = _Unrecorded(), self._watch
        self.memory.write(TRUE, self.memory.errno(), Int(constant(32, 0)), 4, 4)
        self.every_choice = every_choice
        self.on_step: Callable[[Step], None] | None = None
        self.stops: list[Stop] = []
        self.result: Lanes | None = None
        self._step_limit = steps
        self._path = TRUE
        self._recent: list[Term] = []
        self._next_look = _STEPS_BETWEEN_LOOKS

    def run(self, arguments: Sequence[Argument]) -> None:
        machine = self.machine
        self.arguments, self.buffers = pass_arguments(machine, arguments)
        if not self.on_step:
            machine.at_header = HotLoops(machine, self.prepared.loops, self._step_limit).at_header
        limits = Limits(_UNROLL, self._step_limit, CALL_DEPTH)
        with suppress(_EndedError):
            execute(machine, limits, self.arguments)
            self._look_for_stops()
            self.result = machine.behaviour.events[-1].values

    def _stop(self, ending: Termination, condition: Term, reason: str, instruction: Instruction | None) -> None:
        self.stops.append(Stop(ending, condition, reason, instruction))
        self.machine.running &= ~condition
        if self.machine.running is FALSE:
            raise _EndedError

    def _look_for_stops(self) -> None:
        machine = self.machine
        undefined, machine.behaviour.undefined = machine.behaviour.undefined, []
        for each in undefined:
            self._stop(Termination.UNDEFINED, *each[:3])
            if not are_few(each.condition) and can_hold(each.condition):
                raise _EndedError  # anything may happen now, and the other outcomes are too costly to list
        if machine.step_count > self._step_limit:
            reason = f"the limit of {self._step_limit:,} steps is reached"
            self._stop(Termination.UNFINISHED, TRUE, reason, machine.instruction)
        if machine.behaviour.unfinished is TRUE:
            self._stop(Termination.UNFINISHED, TRUE, f"calls are nested {CALL_DEPTH:,} deep", machine.instruction)
        if machine.behaviour.unfinished is not FALSE:
            raise self._too_symbolic("a loop")

    def _too_symbolic(self, what: str) -> Exception:
        return TooManyChoicesError() if self.every_choice else UnsupportedError(f"{what} on values that are unknown")

    def _watch(self, step: Step) -> None:
        machine, opcode = self.machine, step.instruction.opcode
        if opcode in HIDDEN:
            return
        if opcode == "call":
            refuse_unknown_calls(machine)
        if step.path is not self._path:
            self._path = step.path
            if len(variables([step.path], SOURCE_CHOICE)) > _CHOICES_IN_A_PATH:
                raise TooManyChoicesError
        behaviour = machine.behaviour
        if behaviour.undefined or behaviour.unfinished is not FALSE or machine.step_count > self._step_limit:
            self._look_for_stops()
        if self.on_step:
            self.on_step(step)
        if machine.environment.enabled != NO_FLAGS:
            self._take_traps(step)
        for event in behaviour.events:
            if event.name in ("call of @llvm.trap", "call of @llvm.ubsantrap", ABORT):
                self._stop(Termination.TRAPS, event.guard, "is reached", event.instruction)
        behaviour.events.clear()
        for lane in step.lanes:
            self._recent += [term for term in lane.terms() if term.depends]
            if isinstance(lane, Float):
                lane.origin = None  # it would keep every earlier value alive
        if machine.step_count >= self._next_look:
            self._keep_memory_flat()

    def _take_traps(self, step: Step) -> None:
        machine, trapping = self.machine, self.machine.trapping(step)
        if (condition := any_(trapping) & step.path & machine.running) is not FALSE:
            names = [name for name, each in zip(EXCEPTION_NAMES, trapping, strict=True) if each is not FALSE]
            self._stop(Termination.TRAPS, condition, f"raises {' and '.join(names)}", step.instruction)

    def _keep_memory_flat(self) -> None:
        machine, environment = self.machine, self.machine.environment
        live = [*self._recent, machine.running, machine.path, *environment.must, *environment.may]
        if len(walk(live)) + len(self.memory.history) + len(self.stops) > _TERMS_FOLLOWED:
            raise self._too_symbolic("a long run")
        self._recent, self._next_look = [], machine.step_count + _STEPS_BETWEEN_LOOKS
        forget(_TERMS_KEPT)
