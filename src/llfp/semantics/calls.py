"""Calls: of intrinsics, of library functions, of functions in the module, and of unknown ones."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from llfp.errors import UnsupportedError
from llfp.ieee.rounding import MODE_NAMES
from llfp.ir.intrinsics import intrinsic_name
from llfp.ir.model import Attributes, Call, Function, Global, Verbatim
from llfp.semantics import libc
from llfp.semantics.accesses import capture
from llfp.semantics.arithmetic import FCMP_PREDICATES
from llfp.semantics.attributes import constrain, is_same_value
from llfp.semantics.behaviours import READS, SIDE_EFFECTS, WRITES, ruled_out
from llfp.semantics.floating import flip_zero, hold_to_flags
from llfp.semantics.machine import Machine
from llfp.semantics.memory import is_shared, type_of
from llfp.semantics.operation import DEFINITIONS, Operation, whole
from llfp.semantics.values import Lanes, Pointer, choose
from llfp.semantics.world import BLOCK_WIDTH, ERRNO_BLOCK
from llfp.terms import floats
from llfp.terms.bits import any_, eq, equals
from llfp.terms.term import FALSE, TRUE, Term, constant

Inline = Callable[[Function, list[Lanes]], Lanes | None]
"""Runs a function of the module, or declines to."""

_INDIRECT = "(indirect)"
_CONSTRAINED = "experimental.constrained."
_REPLACEABLE = ("weak", "linkonce", "extern_weak", "common")
_ONLY_INSTRUCTIONS = frozenset({"select", "freeze", "bitcast", "load", "store", "alloca", "add", "sub", "mul", "fneg"})


@cache
def _defined_name(callee: str) -> tuple[str, bool]:
    """An intrinsic's name in the table, and whether it is the constrained form."""
    name = intrinsic_name(callee).removeprefix("llvm.")
    plain = name.removeprefix(_CONSTRAINED)
    return "float trunc" if plain == "trunc" else plain, plain != name


def is_annotation(callee: str) -> bool:
    return callee.startswith(
        ("llvm.dbg.", "llvm.donothing", "llvm.experimental.noalias.scope.decl", "llvm.pseudoprobe")
    )


def _read_metadata_arguments(op: Operation) -> None:
    for each in op.instruction.operands:
        if not isinstance(each, Verbatim):
            continue
        word = each.text.strip('!"')
        kind, _, value = word.partition(".")
        if word == "round.dynamic" and op.constrained:
            op.rounding, op.assumes_rounding = op.machine.environment.rounding, False
        elif kind == "round" and value in MODE_NAMES:
            op.rounding, op.assumes_rounding = floats.mode(MODE_NAMES.index(value)), op.constrained
        elif kind == "fpexcept" and value in ("ignore", "maytrap", "strict"):
            op.exceptions = value
        elif word in FCMP_PREDICATES:
            op.predicate = word
        else:
            raise UnsupportedError(f"the argument {each.text}")


def resolve(op: Operation) -> bool:
    """Set the operation up as the one in the table that its call stands for, if there is one."""
    call, name = op.instruction.call, op.instruction.callee_name
    if call is None or name is None:
        return False
    declared = op.function.module.functions.get(name)
    if name.startswith("llvm."):
        op.name, op.constrained = _defined_name(name)
        if op.name not in DEFINITIONS or op.name in _ONLY_INSTRUCTIONS:
            raise UnsupportedError(f"`@{name}`")
        _read_metadata_arguments(op)
        return True
    if (declared and declared.is_definition) or "nobuiltin" in call.attributes:
        return False
    strict = "strictfp" in op.function.attributes
    if (defined := libc.definition_of(name, op.instruction, strict)) is None:
        return False
    op.name = defined
    op.sets_errno = "writes errnomem" not in ruled_out(call.attributes, declared.attributes if declared else {})
    if strict:
        op.rounding, op.assumes_rounding = op.machine.environment.rounding, False
        op.exceptions, op.constrained = "strict", True
    return True


def call(op: Operation, arguments: list[Lanes], callee: Lanes, inline: Inline) -> Lanes:
    """`callee` is the pointer that an indirect call goes through."""
    machine, site = op.machine, op.instruction.call
    assert site is not None
    declared = op.function.module.functions.get(op.instruction.callee_name or "")
    if declared and not _matches(op, declared):
        if declared.is_definition:
            raise UnsupportedError("a call whose types differ from its callee's")
        declared = None
    is_known = resolve(op)
    if site.bundles and op.name != "assume":
        raise UnsupportedError("an operand bundle")
    promises = [[each] for each in site.argument_attributes]
    for sets, parameter in zip(promises, declared.parameters if declared else (), strict=False):
        sets.append(parameter.attributes)
    arguments = [
        constrain(machine, lanes, sets, f"argument {number}") if any(sets) else lanes
        for number, (lanes, sets) in enumerate(zip(arguments, promises, strict=False), 1)
    ]
    if is_known:
        result = DEFINITIONS[op.name](op, *arguments)
    else:
        given = [[flip_zero(op, lane) for lane in lanes] for lanes in arguments] if "nsz" in op.flags else arguments
        visible = declared and declared.is_definition and declared.linkage not in _REPLACEABLE
        inlined = inline(declared, given) if declared and visible else None
        result = _unknown_call(op, site, declared, [*given, callee], promises) if inlined is None else inlined
        result = [flip_zero(op, lane) for lane in result] if "nsz" in op.flags else result
        result, _ = hold_to_flags(op, [lane for lanes in arguments for lane in lanes], result)
    reach = machine.reach
    if op.instruction.opcode == "invoke":
        machine.reach &= ~machine.caught
    if "noreturn" in site.attributes or (declared and "noreturn" in declared.attributes):
        machine.undefined_if(TRUE, "returns from a noreturn call")
    for lanes, sets in zip(arguments, promises, strict=False):
        if any("returned" in each for each in sets):
            machine.undefined_if(~is_same_value(machine, lanes, result), "does not return its `returned` argument")
    sets = [site.return_attributes, declared.return_attributes if declared else {}]
    result = constrain(machine, result, sets, "its result") if any(sets) else result
    machine.reach = reach
    return result


def _matches(op: Operation, declared: Function) -> bool:
    given = [each.type for each in op.written]
    wanted = [each.type for each in declared.parameters]
    return declared.return_type == op.type and wanted == (given[: len(wanted)] if declared.variadic else given)


@whole("assume")
def assume(op: Operation, condition: Lanes) -> Lanes:
    if op.instruction.call and any(tag.strip('"') != "ignore" for tag, _ in op.instruction.call.bundles):
        op.machine.refutation_gaps.add("the operand bundles of `llvm.assume` are not modelled")
        if not op.machine.is_source:
            op.machine.proof_gaps |= op.machine.refutation_gaps
    [lane] = op.machine.well_defined(condition, "assumes poison or undef")
    op.machine.undefined_if(~op.machine.bits_of(lane), "assumes something false")
    return []


@whole("landingpad")
def landing_pad(op: Operation, *clauses: Lanes) -> Lanes:
    if clauses:
        op.machine.proof_gaps.add("which exceptions a `landingpad` catches is not modelled")
    return op.machine.responses("exception", op.type, op.machine.event_count)


@whole("trap", "debugtrap", "ubsantrap", "sideeffect", "fake.use")
def visible_effect(op: Operation, *operands: Lanes) -> Lanes:
    op.machine.emit(f"call of @llvm.{op.name}", [lane for each in operands for lane in each], False, False)
    if op.name in ("trap", "ubsantrap"):
        op.machine.stop_if(TRUE)
    return []


def _possible_behaviours(machine: Machine, name: str, own: frozenset[str]) -> frozenset[str]:
    """What the callee may do, as far as the source knows. Both sides must take it for the same function."""
    limits = machine.world.callee_limits.get(name, [own])
    if len(set(limits)) > 1 or (libc.is_known_to_llvm(name) and own - limits[0]):
        machine.refutation_gaps.add(f"the calls of @{name} differ in their attributes")
    return SIDE_EFFECTS - frozenset.intersection(*limits)


def _unknown_call(
    op: Operation, site: Call, declared: Function | None, arguments: list[Lanes], promises: list[list[Attributes]]
) -> Lanes:
    machine, memory = op.machine, op.machine.memory
    if isinstance(site.callee, Verbatim):
        raise UnsupportedError("inline assembly")
    name = site.callee.name if isinstance(site.callee, Global) else _INDIRECT
    if name == _INDIRECT:
        machine.well_defined(arguments[-1], "calls through poison or undef")
        machine.refutation_gaps.update(
            ["an indirect call may be a direct one"] if arguments[-1][0].terms()[1].value else []
        )
    own = ruled_out(site.attributes, declared.attributes if declared else {})
    possible = _possible_behaviours(machine, name, own)
    pointers = [
        (lane, sets)
        for lanes, sets in zip(arguments, promises, strict=False)
        for lane in lanes
        if isinstance(lane, Pointer)
    ]
    values = [memory.escape(lane) if isinstance(lane, Pointer) else lane for lanes in arguments for lane in lanes]
    label = f"call of @{name}"
    machine.unknown_callees.add(name)
    reads_memory = bool(possible & {"reads other", "reads errnomem"} or ("reads argmem" in possible and pointers))
    through = None if possible & {"reads other", "reads errnomem"} else [lane for lane, _ in pointers]
    if possible & WRITES:
        sees_environment = bool(possible & {"reads inaccessiblemem", "writes inaccessiblemem"})
        key = [machine.emit(label, values, sees_environment, reads_memory, through)]
        result = machine.responses("result", op.type, *key)
    else:
        key = _as_function_of(machine, values, possible)
        label += f"({', '.join(str(type_of(each)) for each in values)})"
        result = machine.responses(label, op.type, *key)

    def does(behaviour: str, detail: tuple[Term, ...] = ()) -> Term:
        asked = behaviour if possible & WRITES else f"{label} {behaviour}"
        return machine.world.response(asked, 1, *key, *detail, role="rare") if behaviour in possible else FALSE

    catches = op.instruction.opcode == "invoke"
    for behaviour in sorted(possible & (own | (machine.ruled_out - {"unwinds"} if catches else machine.ruled_out))):
        if behaviour in own or "argmem" not in behaviour:
            machine.undefined_if(does(behaviour), f"calls a function that {behaviour}, which an attribute rules out")
    for place, (pointer, sets) in enumerate(pointers):
        _through_pointer(machine, pointer, sets, partial(does, detail=(constant(16, place),)), key)
    stops = does("never returns") | (FALSE if catches else does("unwinds"))
    machine.caught = does("unwinds") & ~stops if catches else machine.caught
    if possible & WRITES:
        _leave_traces(machine, key[0], does, possible)
    elif stops is not FALSE:
        machine.emit(f"call of @{name}", values, False, False, when=stops)
    machine.stop_if(stops)
    return result


def _as_function_of(machine: Machine, values: Lanes, possible: frozenset[str]) -> list[Term]:
    """What the result of a call that writes nothing depends on."""
    key = []
    for lane in machine.choices.choose_again(values, undef=False):
        if lane.poison is not FALSE:
            lane = choose(lane.poison, machine.any_value(type_of(lane), lane.poison), lane)
        key.append(machine.bits_of(lane))
    if possible & READS:
        # Equal histories stand for equal memory, though different ones need not differ.
        machine.refutation_gaps.add("a call that only reads memory is compared by what was written before it")
        key += [machine.event_count, machine.memory.fingerprint()]
        if machine.world.strict:
            key += [machine.environment.rounding, *machine.environment.must, *machine.environment.may]
    return key


def _through_pointer(
    machine: Machine, pointer: Pointer, sets: list[Attributes], does: Callable[[str], Term], key: list[Term]
) -> None:
    """What a callee does with one pointer argument."""
    marks = {name: argument for each in sets for name, argument in each.items()}
    for verb, excluded in (("reads", "writeonly"), ("writes", "readonly")):
        accesses = does(f"{verb} argmem")
        if excluded in marks or "readnone" in marks:
            machine.undefined_if(accesses, f"calls a function that {verb} through an argument marked otherwise")
        elif accesses is not FALSE:
            machine.memory.touch(pointer, verb, accesses)
            if verb == "writes":
                changes = machine.reach & accesses & ~machine.memory.is_constant(pointer.block)
                machine.memory.overwrite(changes, partial(eq, pointer.block), key[0])
    if "nocapture" not in marks and marks.get("captures") != "none":
        capture(machine, pointer, does("writes other"))


def _leave_traces(machine: Machine, position: Term, does: Callable[[str], Term], possible: frozenset[str]) -> None:
    """What a callee may leave changed, besides the memory of its arguments."""
    memory = machine.memory
    if "writes other" in possible:
        escaped = [constant(BLOCK_WIDTH, block) for block in memory.escaped]
        covers = lambda block: is_shared(block) | any_(eq(block, each) for each in escaped)  # noqa: E731
        memory.overwrite(machine.reach & does("writes other"), covers, position)
    if "writes errnomem" in possible:
        memory.overwrite(machine.reach & does("writes errnomem"), lambda block: equals(block, ERRNO_BLOCK), position)
    if "writes inaccessiblemem" in possible:
        machine.scramble_environment(position)
