"""Reading and changing the floating-point environment: LLVM's intrinsics, and the functions of `<fenv.h>`."""

from llfp.errors import UnsupportedError
from llfp.ieee.rounding import MODES, NEAREST, NEAREST_AWAY
from llfp.ieee.targets import INEXACT, OVERFLOW, UNDERFLOW, target_of
from llfp.ir.attributes import is_true
from llfp.ir.catalogue.c_library import Fenv, c_library, glibc_fenv
from llfp.ir.catalogue.effects import Effect
from llfp.ir.model import ConstantExpression, Global, Scalar, Value
from llfp.ir.types import IntType
from llfp.semantics.instructions.accesses import load, store, the_pointer
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Definitions, Operation
from llfp.semantics.state.environment import (
    DENORMAL_MODES,
    IEEE,
    NO_FLAGS,
    UNTOUCHED,
    Environment,
    Flags,
    below,
    masked,
    only_if,
    split,
    union,
)
from llfp.semantics.state.values import Int, Lanes, Pointer, choose
from llfp.terms import floats
from llfp.terms.bits import any_, boolean, eq, equals, extract, first_of, ite, join, resize, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

DEFINITIONS = Definitions()
_UNNAMED_MODE = "only where `fegetround` is called in a mode for which C has no name"
OTHER_FLAG = "it depends on the flag for subnormal operands, which is not modelled"


def _require_strict(op: Operation) -> None:
    """Other code is taken to start in the default environment, and its callees to leave that alone."""
    world = op.machine.world
    if not (world.strict or world.program_start or "strictfp" in op.function.attributes):
        op.machine.cannot_prove("a function that is not strictfp reads or changes the floating-point environment")


def _current(op: Operation) -> Environment:
    _require_strict(op)
    op.machine.does(Effect.READS_INACCESSIBLE)
    return op.machine.environment


def _change(op: Operation, environment: Environment) -> None:
    machine = op.machine
    _require_strict(op)
    machine.does(Effect.WRITES_INACCESSIBLE)
    before = machine.environment
    machine.behaviour.manages_exceptions |= environment.enabled != before.enabled or environment.may != before.may
    machine.set_environment(environment)


def _defined(op: Operation, operand: Lanes) -> Term:
    return op.machine.bits_of(op.machine.well_defined(operand, "is given poison or undef")[0])


def _read_flags(op: Operation) -> Flags:
    """Any set between those that must and those that may be raised. Later reads agree with it."""
    machine, now = op.machine, _current(op)
    machine.trace.reads_flags = machine.behaviour.manages_exceptions = (
        True  # code may skip what would raise a flag that is set
    )
    possible = machine.behaviour.flags_that_may_be_set(now).may
    seen = tuple(
        must if must is may else must | (may & machine.choices.make(f"flag {place}", machine.event_count))
        for place, (must, may) in enumerate(zip(now.must, possible, strict=True))
    )
    # An operation on undef raised what it raised: the flags are not chosen again at each use.
    seen = tuple(machine.bits_of(each) for each in machine.choices.choose_again(list(map(Int, seen)), undef=False))
    machine.set_environment(now._replace(must=seen, may=seen))
    return seen


def _touch_other_flag(op: Operation, action: str, which: Lanes | None = None) -> None:
    """Record an action on the flag for subnormal operands, if the library has one and `which` names it."""
    machine, library = op.machine, _library(op)
    if library and library.other_flags and not machine.world.program_start:
        now, [before] = machine.environment, machine.environment.other_flag
        is_named = TRUE if which is None else extract(_defined(op, which), library.other_flags.bit_length() - 1, 1)
        after = machine.world.response(f"{action} the other flag", before.sort, before)
        machine.set_environment(now._replace(other_flag=(ite(is_named, after, before),)))


def _keep_in_order(op: Operation, which: Lanes | None = None) -> None:
    """What reads or restores the flag for subnormal operands may not move across a change of it."""
    if op.machine.environment.other_flag != UNTOUCHED:
        _touch_other_flag(op, op.name, which)


def _pack(environment: Environment, flags: Flags | None) -> Term:
    return join((*environment.modes, *(flags or ())))


def _unpack(state: Term, environment: Environment) -> Environment:
    """The environment with the modes of a packed state, and with its flags if it has them."""
    used = 0

    def next_like(field: Term) -> Term:
        nonlocal used
        used += field.sort
        return extract(state, used - field.sort, field.sort)

    environment = environment._replace(
        rounding=below(next_like(environment.rounding), len(MODES), NEAREST),
        denormals=tuple(below(next_like(each), len(DENORMAL_MODES), IEEE) for each in environment.denormals),
        enabled=tuple(map(next_like, NO_FLAGS)),
    )
    if used == state.sort:
        return environment
    flags = tuple(map(next_like, NO_FLAGS))
    return environment._replace(must=flags, may=flags)


def _opaque(machine: Machine, state: Term, width: int, is_whole: bool = True) -> Term:
    """The target-specific integer that stands for a state, of which only this is known: all of it restores that."""
    if width < state.sort:
        raise UnsupportedError(f"a floating-point environment of {width} bits")
    if machine.world.program_start:
        return resize(state, width)
    if not is_whole:
        return machine.world.response("part of a saved state", width, state)
    saved = machine.world.response("saved state", width, state)
    machine.assume(eq(machine.world.response("restored state", state.sort, saved), state))
    return saved


def _alternatives(term: Term) -> list[Term]:
    return [each for arm in term.args[1:] for each in _alternatives(arm)] if term.op == "ite" else [term]


def _transparent(machine: Machine, saved: Term, width: int, is_foreign: bool = False) -> Term:
    """The state that an integer restores. One that `is_foreign` comes whole from the rest of the program."""
    if machine.world.program_start:
        return resize(saved, width)
    if saved.op == "apply" and saved.data.name.startswith("saved state") and saved.args[0].sort == width:
        return saved.args[0]
    if any(each.op not in ("apply", "var") for each in _alternatives(saved)) and not is_foreign:
        machine.cannot_refute("what a made or edited floating-point environment means depends on the target")
    return machine.world.response("restored state", width, saved)


def _save(op: Operation, width: int, with_flags: bool, is_whole: bool = True) -> Lanes:
    _keep_in_order(op)
    state = _pack(_current(op), _read_flags(op) if with_flags else None)
    return [Int(_opaque(op.machine, state, width, is_whole))]


def _holds_the_state(op: Operation, width: int) -> bool:
    """Whether an intrinsic's integer is as wide as the `fenv_t` or `femode_t` that the triple has, if it has one."""
    triple = op.function.module.triple
    if not (triple and (processor := target_of(triple))):
        return True
    libraries = filter(None, (c_library(triple).fenv, glibc_fenv(processor.name)))
    sizes = (each.fenv_t if op.name.endswith("env") else each.femode_t for each in libraries)
    if width < 8 * next(filter(None, sizes), 0):
        op.machine.cannot_refute(f"`llvm.{op.name}` has an integer that is too narrow for the target")
        return False
    return True


def _default_state(with_flags: bool) -> Term:
    return _pack(Environment.default(), NO_FLAGS if with_flags else None)


def _require_standard_modes(op: Operation) -> None:
    if op.function.module.triple.startswith("amdgcn"):
        op.machine.cannot_prove("AMDGPU's further rounding modes are not modelled")


@DEFINITIONS.whole("get.rounding", "flt.rounds")
def get_rounding(op: Operation) -> Lanes:
    _require_standard_modes(op)
    return [Int(resize(_current(op).rounding, op.width))]


@DEFINITIONS.whole("set.rounding")
def set_rounding(op: Operation, number: Lanes) -> Lanes:
    value = _defined(op, number)
    known = ult(value, constant(value.sort, len(MODES)))
    if known is FALSE:
        raise UnsupportedError("a target-specific rounding mode")
    machine, mode = op.machine, resize(value, floats.MODE_WIDTH)
    if machine.world.program_start:
        machine.undefined_if(~known, "is given no rounding mode")
    elif known is not TRUE:
        _require_standard_modes(op)
        machine.doubt(machine.path & ~known, "only where a rounding mode is specific to the target")
        mode = ite(known, mode, machine.world.response("target's rounding mode", mode.sort, value))
    _change(op, machine.environment._replace(rounding=below(mode, len(MODES), 0)))
    return []


@DEFINITIONS.whole("get.fpenv", "get.fpmode")
def get_state(op: Operation) -> Lanes:
    return _save(op, op.width, op.name.endswith("env"), _holds_the_state(op, op.width))


@DEFINITIONS.whole("set.fpenv", "set.fpmode", "reset.fpenv", "reset.fpmode")
def set_state(op: Operation, *saved: Lanes) -> Lanes:
    state = _default_state(op.name.endswith("env"))
    if saved:
        value = _defined(op, saved[0])
        if _holds_the_state(op, value.sort) or op.machine.world.program_start:
            state = _transparent(op.machine, value, state.sort)
        else:  # what the integer lacks may be anything, or stay as it is
            now = op.machine.environment
            state = op.machine.world.response("partly restored state", state.sort, value, _pack(now, now.must))
        _keep_in_order(op)
    elif op.name == "reset.fpenv":
        _touch_other_flag(op, "clear")
    else:
        _keep_in_order(op)
    _change(op, _unpack(state, op.machine.environment))
    return []


def _library(op: Operation) -> Fenv | None:
    """A module's constants are its triple's. With no triple, they are those of the processor that it is run on."""
    triple, hardware = op.function.module.triple, op.machine.world.hardware
    if is_true(op.function.attributes, '"use-soft-float"') or (hardware and not hardware.exception_bits):
        return None
    return glibc_fenv(hardware.name) if hardware and not triple else c_library(triple).fenv


def is_modelled(op: Operation, name: str) -> bool:
    """Whether the library is known, and has this function."""
    if (library := _library(op)) is None:
        return False
    if name in ("fegetmode", "fesetmode", "fesetexcept"):
        return bool(library.femode_t)
    return bool(library.traps) or name not in ("feenableexcept", "fedisableexcept", "fegetexcept")


def _constants(op: Operation) -> Fenv:
    library = _library(op)
    assert library
    return library


def _is_glibc_on_x86(op: Operation) -> bool:
    """What C leaves open has been measured there."""
    triple = op.function.module.triple
    return c_library(triple).name == "glibc" and getattr(target_of(triple), "name", "") == "x86"


def _success(op: Operation) -> Lanes:
    return [Int(constant(op.width, 0))]


def _to_flags(op: Operation, operand: Lanes) -> Flags:
    value = _defined(op, operand)
    return tuple(extract(value, bit.bit_length() - 1, 1) for bit in _constants(op).exception_bits)


def _from_flags(op: Operation, flags: Flags) -> Lanes:
    place = dict(zip(_constants(op).exception_bits, flags, strict=True))
    return [Int(join(place.get(1 << bit, FALSE) for bit in range(op.width)))]


def _mode_codes(op: Operation) -> list[Term]:
    return [constant(op.width, code) for code in (*_constants(op).mode_codes, NEAREST_AWAY)]


@DEFINITIONS.whole("fegetround")
def fegetround(op: Operation) -> Lanes:
    machine, rounding, (*codes, last) = op.machine, _current(op).rounding, _mode_codes(op)
    machine.doubt(machine.path & equals(rounding, NEAREST_AWAY), _UNNAMED_MODE)
    return [Int(first_of(*((equals(rounding, mode), code) for mode, code in enumerate(codes)), otherwise=last))]


@DEFINITIONS.whole("fesetround")
def fesetround(op: Operation, code: Lanes) -> Lanes:
    """No library rounds ties away on request, but code that saves and restores the mode must keep even that."""
    machine, value, now = op.machine, _defined(op, code), op.machine.environment
    cases = [(eq(value, each), floats.mode(mode)) for mode, each in enumerate(_mode_codes(op))]
    was_saved = any_(when for when, doubt in machine.behaviour.doubts if doubt == _UNNAMED_MODE)
    cases[NEAREST_AWAY] = cases[NEAREST_AWAY][0] & was_saved, cases[NEAREST_AWAY][1]
    _change(op, now._replace(rounding=first_of(*cases, otherwise=now.rounding)))
    failure = constant(op.width, 1)
    if not (_is_glibc_on_x86(op) or machine.world.program_start):
        other = machine.world.response("failure of fesetround", op.width, value)
        failure = ite(equals(other, 0), failure, other)
    return [Int(ite(any_(matches for matches, _ in cases), constant(op.width, 0), failure))]


@DEFINITIONS.whole("fetestexcept")
def fetestexcept(op: Operation, wanted: Lanes) -> Lanes:
    machine, [result] = op.machine, _from_flags(op, masked(_to_flags(op, wanted), _read_flags(op)))
    other = _defined(op, wanted) & constant(op.width, _constants(op).other_flags)
    if other.value == 0 or machine.world.program_start:
        return [result]
    _keep_in_order(op, wanted)
    earlier = constant(32, sum(doubt == OTHER_FLAG for _, doubt in machine.behaviour.doubts))
    is_set = machine.world.response("other flag", 1, earlier, machine.event_count, role="rare")
    machine.doubt(machine.path & is_set, OTHER_FLAG)
    return [Int(machine.bits_of(result) | ite(is_set, other, constant(op.width, 0)))]


def _assign_flags(op: Operation, which: Flags, values: Flags) -> None:
    now = op.machine.environment
    must, may = (tuple(map(ite, which, values, old)) for old in (now.must, now.may))
    _change(op, now._replace(must=must, may=may))


@DEFINITIONS.whole("feclearexcept", "fesetexcept")
def clear_or_set(op: Operation, which: Lanes) -> Lanes:
    flags = _to_flags(op, which)
    _assign_flags(op, flags, NO_FLAGS if op.name == "feclearexcept" else flags)
    _touch_other_flag(op, "clear" if op.name == "feclearexcept" else "set", which)
    return _success(op)


def _raise(op: Operation, environment: Environment, flags: Flags) -> None:
    world = op.machine.world
    if not (_is_glibc_on_x86(op) or world.program_start):
        # C leaves it to the library whether overflow and underflow bring inexact along.
        brought = world.response("raising brings inexact", 1) & (flags[OVERFLOW] | flags[UNDERFLOW])
        flags = (*flags[:INEXACT], flags[INEXACT] | brought)
    op.machine.step.raises = flags
    _change(op, environment.raising(flags, flags))


@DEFINITIONS.whole("feraiseexcept")
def feraiseexcept(op: Operation, which: Lanes) -> Lanes:
    _raise(op, op.machine.environment, _to_flags(op, which))
    _touch_other_flag(op, "raise", which)
    return _success(op)


@DEFINITIONS.whole("fegetexcept", "feenableexcept", "fedisableexcept")
def switch_traps(op: Operation, *which: Lanes) -> Lanes:
    """Enabling gives -1 on a processor that cannot trap."""
    now, world, traps = _current(op), op.machine.world, _constants(op).traps
    can_trap = FALSE if traps == "never" else TRUE
    if traps == "sometimes" and not world.program_start:
        can_trap = world.response("the processor can trap", 1)
    [before] = _from_flags(op, only_if(can_trap, now.enabled))
    if not which:
        return [before]
    _touch_other_flag(op, op.name, which[0])
    now, flags = op.machine.environment, _to_flags(op, which[0])
    if op.name == "fedisableexcept":
        _change(op, now._replace(enabled=masked(now.enabled, [~(each & can_trap) for each in flags])))
        return [before]
    _change(op, now._replace(enabled=union(now.enabled, only_if(can_trap, flags))))
    return [choose(any_(flags) & ~can_trap, Int(constant(op.width, -1)), before)]


def _saved_type(op: Operation) -> IntType:
    """All the bytes of the `fenv_t`, `femode_t` or `fexcept_t` that a function takes."""
    library = _constants(op)
    sizes = {"mode": library.femode_t, "flag": library.fexcept_t}
    return IntType(8 * sizes.get(op.name[-4:], library.fenv_t))


@DEFINITIONS.whole("fegetenv", "fegetmode", "feholdexcept")
def save_to_memory(op: Operation, pointer: Lanes) -> Lanes:
    machine, type_ = op.machine, _saved_type(op)
    store(machine, the_pointer(pointer), type_, _save(op, type_.width, op.name != "fegetmode"), 1)
    if op.name == "feholdexcept":
        now, masks_traps = machine.environment, c_library(op.function.module.triple).name != "musl"
        _change(op, now._replace(enabled=NO_FLAGS if masks_traps else now.enabled, must=NO_FLAGS, may=NO_FLAGS))
        _touch_other_flag(op, "clear")
    return _success(op)


def _restored(op: Operation, pointer: Pointer, width: int) -> Term:
    machine = op.machine
    saved = _defined(op, load(machine, pointer, _saved_type(op), 1))
    return _transparent(machine, saved, width, is_foreign=not any(True for _ in machine.memory.writes_seen(pointer)))


def _is_address(written: Value, pointer: Pointer, address: int) -> Term:
    if isinstance(written, ConstantExpression) and written.instruction.opcode == "inttoptr":
        [number] = written.instruction.operands
        if isinstance(number, Scalar):
            return boolean(number.bits == address % (1 << pointer.offset.sort))
    return equals(pointer.block, 0) & equals(pointer.offset, address) & ~pointer.poison


@DEFINITIONS.whole("fesetenv", "fesetmode", "feupdateenv")
def restore_from_memory(op: Operation, operand: Lanes) -> Lanes:
    """`FE_DFL_ENV` is a variable or the address -1. glibc's `FE_NOMASK_ENV`, which enables the traps, is -2."""
    machine, pointer, written, library = op.machine, the_pointer(operand), op.written[0], _constants(op)
    state, path, is_unmasked = _default_state(op.name != "fesetmode"), machine.path, FALSE
    if library.default:
        is_default = boolean(isinstance(written, Global) and written.name == library.default)
    else:
        is_default = _is_address(written, pointer, -1)
        is_unmasked = _is_address(written, pointer, -2) & boolean(bool(library.traps) and op.name != "fesetmode")
    if is_unmasked is not FALSE:
        unmasked = _pack(Environment.default()._replace(enabled=(TRUE,) * len(NO_FLAGS)), NO_FLAGS)
        if library.traps != "always":
            unmasked = machine.world.response("FE_NOMASK_ENV", state.sort)
            machine.doubt(path & is_unmasked, "what `FE_NOMASK_ENV` does depends on the processor")
        state = ite(is_unmasked, unmasked, state)
    if (is_in_memory := ~is_default & ~is_unmasked) is not FALSE:
        machine.path &= is_in_memory
        state = ite(is_in_memory, _restored(op, pointer, state.sort), state)
        machine.path = path
    pending = _read_flags(op) if op.name == "feupdateenv" else NO_FLAGS
    _raise(op, _unpack(state, machine.environment), pending)
    if is_default is TRUE and op.name == "fesetenv":
        _touch_other_flag(op, "clear")
    else:
        _keep_in_order(op)
    return _success(op)


@DEFINITIONS.whole("fegetexceptflag")
def save_flags(op: Operation, pointer: Lanes, which: Lanes) -> Lanes:
    type_ = _saved_type(op)
    _keep_in_order(op, which)
    saved = _opaque(op.machine, join(masked(_to_flags(op, which), _read_flags(op))), type_.width)
    store(op.machine, the_pointer(pointer), type_, [Int(saved)], 1)
    return _success(op)


@DEFINITIONS.whole("fesetexceptflag")
def restore_flags(op: Operation, pointer: Lanes, which: Lanes) -> Lanes:
    _assign_flags(op, _to_flags(op, which), split(_restored(op, the_pointer(pointer), len(NO_FLAGS))))
    _touch_other_flag(op, "restore", which)
    return _success(op)
