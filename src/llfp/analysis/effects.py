"""What each instruction does to the state that no operand names: memory, the modes, the flags and the trap masks."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir import intrinsic_name
from llfp.ir.analysis.aliasing import ANYWHERE, ERRNO, PRIVATE, Location, Locations
from llfp.ir.analysis.calls import argument_attributes, callee_of, excluded_behaviours, result_attributes
from llfp.ir.analysis.effects import ACCESSING_INTRINSICS, PURE_INTRINSICS, PURE_OPCODES, is_annotation
from llfp.ir.analysis.operations import BITWISE, FloatOperation, decode, is_strict
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.catalogue.effects import ACCESSES, WRITES, AccessKind, Effect, Effects, MemoryKind, access
from llfp.ir.catalogue.operations import FENV_FUNCTIONS, Trait, operations_with
from llfp.ir.model import Function, Instruction, Scalar
from llfp.ir.opcodes import TERMINATORS
from llfp.ir.types import I1, FloatType, PointerType, scalar_of
from llfp.semantics.library.recognition import library_function
from llfp.semantics.state.values import lane_types


class State(Enum):
    ROUNDING = "the rounding mode"
    DENORMALS = "the denormal mode"
    FLAGS = "the flags"
    MASKS = "the trap masks"
    MEMORY = "memory"
    OUTSIDE = "the rest of the program"
    STACK = "the stack pointer"
    CONTROL = "control"
    """Control dependence as a piece of state. A branch, or a call that may not return, writes it. An instruction with a
    visible side effect reads it, and one that may be undefined follows it."""


class StateUse(Enum):
    READ = auto()
    WRITE = auto()
    ACCUMULATE = auto()
    """As in raising a flag: two of these may be swapped, but neither with a read or a write."""
    FOLLOW = auto()
    """Stays after an earlier write, but may sink below a later one."""


class StateAccess(NamedTuple):
    state: State
    use: StateUse
    location: Location = ANYWHERE
    may_trap: bool = False


_MODES = (State.ROUNDING, State.DENORMALS, State.MASKS)
_ENVIRONMENT = (*_MODES, State.FLAGS)


def _reads(*states: State) -> list[StateAccess]:
    return [StateAccess(each, StateUse.READ) for each in states]


def _writes(*states: State) -> list[StateAccess]:
    return [StateAccess(each, StateUse.WRITE) for each in states]


_RAISES = [
    StateAccess(State.FLAGS, StateUse.ACCUMULATE),
    *(StateAccess(each, StateUse.READ, may_trap=True) for each in (State.MASKS, State.CONTROL)),
]
_MAY_BE_UNDEFINED = StateAccess(State.CONTROL, StateUse.FOLLOW)
_HAS_SIDE_EFFECT = StateAccess(State.CONTROL, StateUse.READ)

_ON_ENVIRONMENT = {
    name: effects
    for names, effects in {
        "fegetround llvm.get.rounding llvm.flt.rounds": _reads(State.ROUNDING),
        "fesetround llvm.set.rounding": _writes(State.ROUNDING),
        "fetestexcept fegetexceptflag": _reads(State.FLAGS),
        # On the x87 and PowerPC, a flag that is set while its trap is enabled traps, whichever came first.
        "feclearexcept fesetexcept fesetexceptflag": _writes(State.FLAGS) + _reads(State.MASKS),
        "feraiseexcept": _RAISES,
        "fegetexcept": _reads(State.MASKS),
        "feenableexcept fedisableexcept": _writes(State.MASKS),
        "fegetmode llvm.get.fpmode": _reads(*_MODES),
        "fesetmode llvm.set.fpmode llvm.reset.fpmode": _writes(*_MODES),
        "fegetenv llvm.get.fpenv": _reads(*_ENVIRONMENT),
        "fesetenv feupdateenv llvm.set.fpenv llvm.reset.fpenv": _writes(*_ENVIRONMENT),
        "feholdexcept": _reads(State.ROUNDING, State.DENORMALS) + _writes(State.MASKS, State.FLAGS),
    }.items()
    for name in names.split()
}
assert _ON_ENVIRONMENT.keys() >= FENV_FUNCTIONS
SETS_ROUNDING = frozenset(
    name for name, own in _ON_ENVIRONMENT.items() if StateAccess(State.ROUNDING, StateUse.WRITE) in own
)

_ROUNDS = operations_with(Trait.ROUNDS)
_UNDEFINED_IF_BROKEN = frozenset({"noundef", "dereferenceable", "dereferenceable_or_null"})
_DIVISIONS = frozenset({"udiv", "sdiv", "urem", "srem"})


class FunctionEffects:
    """The effects of the instructions of one function."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._module, self._locations = function.module, Locations(function)
        self._is_strict = is_strict(function)
        self._reads_denormal_mode = "dynamic" in declared_denormal_modes(function.attributes)

    def of(self, instruction: Instruction) -> list[StateAccess]:
        effects = list(self._own(instruction))
        if instruction.call:
            effects += self._of_passing(instruction)
        if len(set(instruction.labels)) > 1 and instruction.opcode in TERMINATORS:
            effects += _writes(State.CONTROL)
        return effects

    def _own(self, instruction: Instruction) -> Iterator[StateAccess]:
        opcode, operands = instruction.opcode, instruction.operands
        if op := decode(instruction):
            yield from self._of_operation(op)
        elif instruction.call:
            yield from self._of_call(instruction)
        elif opcode in ("load", "store") and "atomic" not in instruction.flags:
            if opcode == "load":
                yield from _access(StateUse.READ, self._locations.of(operands[0], instruction.type))
            else:
                yield from _access(StateUse.WRITE, self._locations.of(operands[1], operands[0].type))
            if "volatile" in instruction.flags:
                yield from _writes(State.OUTSIDE, State.CONTROL)
        elif opcode == "alloca":
            yield from _reads(State.STACK)
        elif opcode in _DIVISIONS:
            divisor = operands[1]
            all_ones = (1 << getattr(divisor.type, "width", 0)) - 1
            if not isinstance(divisor, Scalar) or divisor.bits in (0, all_ones):
                yield _MAY_BE_UNDEFINED
        elif opcode not in PURE_OPCODES and opcode not in TERMINATORS and opcode != "getelementptr":
            yield from _writes(State.MEMORY, State.OUTSIDE, State.CONTROL)
            for pointer in (each for each in operands if isinstance(each.type, PointerType)):
                yield from _access(StateUse.WRITE, self._locations.of(pointer))

    def _of_operation(self, op: FloatOperation) -> Iterator[StateAccess]:
        if op.name in BITWISE:
            return
        if self._reads_denormal_mode:
            yield from _reads(State.DENORMALS)
        if op.name in _ROUNDS:
            # A named mode is a promise about the current one, so it binds as firmly as `round.dynamic`.
            yield from _reads(State.ROUNDING)
            if self._is_strict and op.rounding != "dynamic":
                yield _MAY_BE_UNDEFINED
        if op.exceptions != "ignore":
            yield from _RAISES

    def _of_call(self, instruction: Instruction) -> Iterator[StateAccess]:
        assert instruction.call
        name, declared = intrinsic_name(instruction.callee_name or ""), callee_of(self._module, instruction)
        excluded = excluded_behaviours(self._module, instruction)
        pointers = [
            self._locations.of(each) for each in instruction.operands if isinstance(scalar_of(each.type), PointerType)
        ]
        known = library_function(self._function, instruction, self._is_strict) if _is_simple(instruction) else None
        if is_annotation(name):
            yield from _writes(State.MEMORY) if "noalias.scope" in name else ()
        elif name in PURE_INTRINSICS or known == "__errno_location":
            yield from [_MAY_BE_UNDEFINED] if name == "llvm.assume" else ()
        elif name in ACCESSING_INTRINSICS:
            for place, location in enumerate(pointers):
                yield from _access(StateUse.READ if place else StateUse.WRITE, location)
            if name.startswith("llvm.mem") and instruction.operands[-1] != Scalar(I1, 0):  # volatile
                yield from _writes(State.OUTSIDE, State.CONTROL)
        elif name in _ON_ENVIRONMENT and (known or name.startswith("llvm.")):
            yield from _ON_ENVIRONMENT[name]
            yield (
                _MAY_BE_UNDEFINED
                if all(each.use is StateUse.READ for each in _ON_ENVIRONMENT[name])
                else _HAS_SIDE_EFFECT
            )
            for location in pointers:
                yield from _access(StateUse.WRITE if name.startswith(("feget", "fehold")) else StateUse.READ, location)
        elif known:
            yield from self._of_library_function(known, Effect.WRITES_ERRNO not in excluded, pointers)
        else:
            yield from self._of_unknown_call(instruction, declared, excluded, pointers)

    def _of_library_function(self, name: str, sets_errno: bool, pointers: list[Location]) -> Iterator[StateAccess]:
        for location in pointers:
            yield from _access(StateUse.WRITE, location)
        if name in BITWISE:
            return
        yield from _reads(State.DENORMALS) if self._reads_denormal_mode else ()
        yield from _reads(State.ROUNDING) if name.split()[-1] in _ROUNDS else ()
        yield from _RAISES if self._is_strict else ()
        yield from _access(StateUse.WRITE, ERRNO) if sets_errno else ()

    def _of_unknown_call(
        self,
        instruction: Instruction,
        declared: Function | None,
        excluded: Effects,
        pointers: list[Location],
    ) -> Iterator[StateAccess]:
        assert instruction.call
        is_intrinsic = (instruction.callee_name or "").startswith("llvm.")
        has_unlisted_effects = bool(instruction.call.bundles) or "sideeffect" in getattr(
            instruction.call.callee, "text", ""
        )
        possible = ACCESSES if has_unlisted_effects else ACCESSES - excluded
        for kind, use in ((AccessKind.READ, StateUse.READ), (AccessKind.WRITE, StateUse.WRITE)):
            reached = {each for each in MemoryKind if access(kind, each) in possible}
            narrow = pointers * (MemoryKind.ARGUMENT in reached) + [ERRNO] * (MemoryKind.ERRNO in reached)
            for location in [ANYWHERE] if MemoryKind.OTHER in reached else narrow:
                yield from _access(use, location)
        yield from _writes(State.OUTSIDE) if possible & WRITES else _reads(State.OUTSIDE) if possible else ()
        if has_unlisted_effects or not excluded >= {Effect.UNWINDS, Effect.NEVER_RETURNS}:
            yield from _writes(State.CONTROL)
        else:
            yield _HAS_SIDE_EFFECT if possible & WRITES else _MAY_BE_UNDEFINED
        if is_intrinsic and possible & WRITES:
            yield from _writes(State.STACK)
        # Outside strict code, a callee is trusted to leave the environment alone unless it is strict itself.
        if not (self._is_strict or (declared and declared.is_definition and "strictfp" in declared.attributes)):
            yield from _reads(State.ROUNDING, State.DENORMALS)
        elif Effect.WRITES_INACCESSIBLE in possible or (is_intrinsic and possible & WRITES):
            yield from _writes(*_ENVIRONMENT)
        else:
            yield from (_reads(*_ENVIRONMENT) if Effect.READS_INACCESSIBLE in possible else _reads(*_MODES[:2]))
            has_floats = any(isinstance(scalar_of(each.type), FloatType) for each in instruction.operands)
            yield from _RAISES if is_intrinsic and has_floats else ()

    def _of_passing(self, call: Instruction) -> Iterator[StateAccess]:
        """What the attributes of the arguments and the result add, whatever the callee does."""
        promises = result_attributes(self._module, call)
        for place, argument in enumerate(call.operands):
            own = argument_attributes(self._module, call, place)
            promises += own
            if any("byval" in each for each in own):
                yield from _access(StateUse.READ, self._locations.of(argument))
        if any(not _UNDEFINED_IF_BROKEN.isdisjoint(each) for each in promises):
            yield _MAY_BE_UNDEFINED


def _is_simple(call: Instruction) -> bool:
    """Whether its types are ones that a library function may have."""
    try:
        for each in (call, *call.operands):
            lane_types(each.type)
    except UnsupportedError:
        return False
    return call.opcode == "call"


def _access(use: StateUse, location: Location) -> list[StateAccess]:
    is_visible = use is StateUse.WRITE and location.origin != PRIVATE
    return [StateAccess(State.MEMORY, use, location), _HAS_SIDE_EFFECT if is_visible else _MAY_BE_UNDEFINED]
