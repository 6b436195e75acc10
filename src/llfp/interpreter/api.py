"""`llfp.run`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from llfp.errors import InputError, Span
from llfp.ieee.rounding import MODE_NAMES, NEAREST
from llfp.ieee.targets import Target
from llfp.interpreter.arguments import Argument, Buffer
from llfp.interpreter.choices import can_hold, values_of
from llfp.interpreter.execution import WHOLE_PROGRAM, ConcreteExecution, RunWorld, TooManyChoicesError
from llfp.interpreter.options import hardware_named, starting_environment
from llfp.interpreter.preparation import Prepared
from llfp.interpreter.result import Interruption, NamedValue, Run, Termination
from llfp.interpreter.sets import flags_raised, possible, share_choices
from llfp.ir import print_instruction
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.demangling import display_name
from llfp.ir.files import Program, function_in
from llfp.ir.model import REWRITE_FLAGS, Instruction
from llfp.ir.transform.scalable import at_a_short_vscale, fixed_vscale
from llfp.ir.types import VOID, IntType, Type
from llfp.semantics.instructions.accesses import lane_offsets
from llfp.semantics.machine import Machine
from llfp.semantics.rules import Rules
from llfp.semantics.state.blocks import moved
from llfp.semantics.state.environment import Environment
from llfp.semantics.state.records import Step
from llfp.semantics.state.values import Lanes, Pointer
from llfp.terms.term import INPUT, TRUE, Term

DEFAULT_STEPS = 1_000_000
SOURCE_LINES = ("-gline-tables-only",)
"""The arguments for clang with which a run can name the lines of C and C++."""
_DEFAULT_RULES = Rules()
_VARIABLE_BYTES_SHOWN = 4096


def run(
    program: Program,
    *arguments: Argument,
    function: str | None = None,
    rounding: str = "tonearest",
    target: str | Target | None = None,
    denormals: str = "ieee",
    traps: str | Iterable[str] = (),
    rules: Rules = _DEFAULT_RULES,
    steps: int = DEFAULT_STEPS,
    on_step: Callable[[NamedValue], None] | None = None,
) -> Run:
    """Show what a function may return and raise. `function` is needed if the module defines several.

    Without a `target` the answer is every outcome that the `rules` allow; with one it is that processor's.
    `denormals` says what a `dynamic` denormal mode stands for, and the exceptions in `traps` stop the run.
    `on_step` is told of each executed instruction. Raises `InputError` and `UnsupportedError`.
    """
    chosen, hardware = function_in(program, function, SOURCE_LINES), hardware_named(target)
    prepared = Prepared(at_a_short_vscale(chosen))
    environment = starting_environment(rounding, denormals, traps)
    is_default = environment.rounding.value == NEAREST and TRUE not in environment.enabled
    if hardware and not hardware.exception_bits and not is_default:
        raise InputError(f"{hardware.name} has neither rounding modes nor traps")

    def executed(every_choice: bool, on_step: Callable[[NamedValue], None] | None = None) -> ConcreteExecution:
        world = RunWorld(prepared.function, rules, poison_inputs=False, hardware=hardware, **WHOLE_PROGRAM)
        execution = ConcreteExecution(world, prepared, environment, steps, every_choice)
        if on_step:
            execution.on_step = lambda step: _tell(execution, step, on_step)
        execution.run(arguments)
        return execution

    try:
        execution = executed(every_choice=True)
    except TooManyChoicesError:
        execution = executed(every_choice=False, on_step=on_step)
    else:
        execution = executed(True, on_step) if on_step else execution
    return _summary(execution, environment)


def _variable(machine: Machine, name: str, type_: Type, lanes: Lanes, where: Term = TRUE) -> NamedValue:
    return NamedValue(name, str(type_), tuple(possible(machine.world, lane, where) for lane in lanes))


def _place(execution: ConcreteExecution, instruction: Instruction | None) -> tuple[str, Span]:
    if instruction is None:
        return "", Span("")
    written, span = execution.prepared.originals.get(instruction, instruction), instruction.span or Span("")
    if written.opcode == "argument":
        return f"{written.type} %{written.name}", span
    return print_instruction(written, brief=True), span


def _tell(execution: ConcreteExecution, step: Step, on_step: Callable[[NamedValue], None]) -> None:
    machine, instruction = execution.machine, step.instruction
    where = step.path & machine.running
    if can_hold(where) is not False:
        type_ = instruction.operands[0].type if instruction.opcode == "ret" and step.lanes else instruction.type
        value = _variable(machine, "" if instruction.name is None else f"%{instruction.name}", type_, step.lanes, where)
        text, span = _place(execution, instruction)
        raises = flags_raised(step.raises, where)
        on_step(replace(value, instruction=text, file=span.file, line=span.line, raises=raises))


def _interruptions(execution: ConcreteExecution) -> Iterator[Interruption]:
    for stop in execution.stops:
        if can_hold(stop.condition) is not False:
            text, span = _place(execution, stop.instruction)
            yield Interruption(stop.ending, stop.reason, text, span.file, span.line, can_hold(~stop.condition) is False)


def _contents(machine: Machine, pointer: Pointer, type_: Type) -> Lanes:
    size, lanes = machine.world.layout.store_size, lane_offsets(machine, type_)
    return [machine.memory.read(moved(pointer, offset), each, size(each), 1, TRUE) for offset, each in lanes]


def _memory(execution: ConcreteExecution, where: Term) -> tuple[NamedValue, ...]:
    machine = execution.machine
    variables = [
        Buffer(display_name(name), machine.memory.pointer(block), machine.function.module.globals[name].type)
        for name, block in machine.world.blocks.items()
        if block in execution.memory.written and name in machine.function.module.globals
    ]
    small = [each for each in variables if machine.world.layout.alloc_size(each.type) <= _VARIABLE_BYTES_SHOWN]
    places = [*execution.buffers, *small, Buffer("errno", machine.memory.errno(), IntType(32))]
    shown = [_variable(machine, name, type_, _contents(machine, at, type_), where) for name, at, type_ in places]
    return tuple(shown[:-1] if shown[-1].lanes[0].text == "0" else shown)


def _notes(execution: ConcreteExecution, start: Environment) -> Iterable[str]:
    machine, result = execution.machine, execution.result or []
    function = machine.function
    if not execution.every_choice:
        yield "there are too many choices to follow, so this is just one of the allowed executions"
    if share_choices(result):
        yield "some lanes depend on the same choice, so not every combination of their values need occur"
    if any(term.depends & INPUT for lane in result for term in lane.terms()):
        yield "the result depends on something that the module does not determine"
        yield from sorted(machine.behaviour.refutation_gaps)
    if vscale := fixed_vscale(function):
        yield f"vscale is taken to be {vscale}"
    if machine.trace.uses_libm:
        yield "library functions are taken as correctly rounded, which no C library promises"
    if any(each.flags & REWRITE_FLAGS for each in function.instructions()):
        yield "this is the code as written; reassoc, arcp, contract and afn let an optimizer change its result"
    if any(each.value for each in start.denormals) and "dynamic" not in declared_denormal_modes(function.attributes):
        yield "the denormal mode given has no effect, since the function does not declare its own as dynamic"
    if any(stop.reason == "assumes another rounding mode" for stop in execution.stops):
        yield "only a constrained operation with round.dynamic follows the current rounding mode"


def _summary(execution: ConcreteExecution, start: Environment) -> Run:
    machine, interruptions = execution.machine, tuple(dict.fromkeys(_interruptions(execution)))
    function, environment, lanes = machine.function, machine.environment, execution.result
    returns = lanes is not None and can_hold(machine.running) is not False
    where = machine.running if returns else TRUE
    names = {each.name for each in execution.buffers}
    arguments = tuple(
        _variable(machine, f"%{parameter.name}", parameter.type, value)
        for parameter, value in zip(function.parameters, execution.arguments, strict=True)
        if f"%{parameter.name}" not in names
    )
    has_result = returns and function.return_type != VOID
    return Run(
        file=function.module.file,
        function=function.name,
        ending=interruptions[0].ending if interruptions else Termination.RETURNS,
        arguments=arguments,
        result=_variable(machine, "", function.return_type, lanes or [], where) if has_result else None,
        must_raise=flags_raised(environment.must, where, surely=True),
        may_raise=flags_raised(environment.may, where),
        rounding=tuple(MODE_NAMES[mode] for [mode] in sorted(values_of([environment.rounding], where).examples)),
        memory=_memory(execution, where),
        interruptions=interruptions,
        steps=machine.step_count,
        every_choice=execution.every_choice,
        notes=tuple(_notes(execution, start)),
    )
