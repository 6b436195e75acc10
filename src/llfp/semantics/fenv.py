"""Reading and changing the floating-point environment: LLVM's intrinsics, and the functions of `<fenv.h>`."""

from llfp.errors import UnsupportedError
from llfp.ieee.rounding import MODES, NEAREST, NEAREST_AWAY
from llfp.ieee.targets import Target, target_of
from llfp.ir.model import ConstantExpression, Scalar, Value
from llfp.ir.types import IntType
from llfp.semantics.accesses import load, store, the_pointer
from llfp.semantics.environment import DENORMAL_MODES, IEEE, NO_FLAGS, Environment, Flags, below, masked, split, union
from llfp.semantics.history import Fill
from llfp.semantics.machine import Machine
from llfp.semantics.operation import Operation, whole
from llfp.semantics.values import Int, Lanes, Pointer
from llfp.terms import floats
from llfp.terms.bits import any_, eq, equals, extract, first_of, ite, join, resize, ult
from llfp.terms.term import FALSE, Term, constant

C_FUNCTIONS = {
    "fegetround": "i:", "fesetround": "i:i", "fetestexcept": "i:i", "feclearexcept": "i:i", "feraiseexcept": "i:i",
    "fegetenv": "i:p", "fesetenv": "i:p", "fegetmode": "i:p", "fesetmode": "i:p", "feholdexcept": "i:p",
    "feupdateenv": "i:p", "feenableexcept": "i:i", "fedisableexcept": "i:i", "fegetexcept": "i:",
    "fegetexceptflag": "i:pi", "fesetexceptflag": "i:pi", "fesetexcept": "i:i",
}  # fmt: skip
_SAVED = IntType(32)  # no target's fenv_t or femode_t is smaller
_SAVED_FLAGS = IntType(16)


def _current(op: Operation) -> Environment:
    op.machine.does("reads inaccessiblemem")
    return op.machine.environment


def _change(op: Operation, environment: Environment) -> None:
    machine = op.machine
    machine.does("writes inaccessiblemem")
    before = machine.environment
    machine.manages_exceptions |= environment.enabled != before.enabled or environment.may != before.may
    machine.set_environment(environment)


def _defined(op: Operation, operand: Lanes) -> Term:
    return op.machine.bits_of(op.machine.well_defined(operand, "is given poison or undef")[0])


def _read_flags(op: Operation) -> Flags:
    """Any set between those that must and those that may be raised. Later reads agree with it."""
    machine, now = op.machine, _current(op)
    machine.reads_flags = machine.manages_exceptions = True  # code may skip what would raise a flag that is set
    possible = machine.flags_that_may_be_set(now).may
    seen = tuple(
        must if must is may else must | (may & machine.choices.make(f"flag {place}", machine.event_count))
        for place, (must, may) in enumerate(zip(now.must, possible, strict=True))
    )
    # An operation on undef raised what it raised: the flags are not chosen again at each use.
    seen = tuple(machine.bits_of(each) for each in machine.choices.choose_again(list(map(Int, seen)), undef=False))
    machine.set_environment(now._replace(must=seen, may=seen))
    return seen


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


def _opaque(machine: Machine, state: Term, width: int) -> Term:
    """The target-specific integer that stands for a state, of which only this is known: it restores the state."""
    if width < state.sort:
        raise UnsupportedError(f"a floating-point environment of {width} bits")
    if machine.world.program_start:
        return resize(state, width)
    saved = machine.world.response("saved state", width, state)
    machine.assumptions.append(eq(machine.world.response("restored state", state.sort, saved), state))
    return saved


def _transparent(machine: Machine, saved: Term, width: int) -> Term:
    if machine.world.program_start:
        return resize(saved, width)
    if saved.op == "apply" and saved.data.name.startswith("saved state") and saved.args[0].sort == width:
        return saved.args[0]
    if saved.value is not None:
        machine.refutation_gaps.add("the meaning of a constant as a floating-point environment depends on the target")
    return machine.world.response("restored state", width, saved)


def _save(op: Operation, width: int, with_flags: bool) -> Lanes:
    return [Int(_opaque(op.machine, _pack(_current(op), _read_flags(op) if with_flags else None), width))]


def _default_state(with_flags: bool) -> Term:
    return _pack(Environment.default(), NO_FLAGS if with_flags else None)


@whole("get.rounding", "flt.rounds")
def get_rounding(op: Operation) -> Lanes:
    return [Int(resize(op.machine.environment.rounding, op.width))]


@whole("set.rounding")
def set_rounding(op: Operation, number: Lanes) -> Lanes:
    value = _defined(op, number)
    known = ult(value, constant(value.sort, len(MODES)))
    if known is FALSE:
        raise UnsupportedError("a target-specific rounding mode")
    op.machine.undefined_if(~known, "is given no rounding mode")
    _change(op, op.machine.environment._replace(rounding=below(resize(value, floats.MODE_WIDTH), len(MODES), 0)))
    return []


@whole("get.fpenv", "get.fpmode")
def get_state(op: Operation) -> Lanes:
    return _save(op, op.width, op.name.endswith("env"))


@whole("set.fpenv", "set.fpmode", "reset.fpenv", "reset.fpmode")
def set_state(op: Operation, *saved: Lanes) -> Lanes:
    state = _default_state(op.name.endswith("env"))
    if saved:
        state = _transparent(op.machine, _defined(op, saved[0]), state.sort)
    _change(op, _unpack(state, op.machine.environment))
    return []


def _constants(op: Operation) -> Target:
    triple = op.function.module.triple
    target = op.machine.world.hardware or target_of(triple)
    if target is None or not target.exception_bits or "windows" in triple:
        raise UnsupportedError(f"`{op.name}` on {triple or 'this target'}")
    return target


def _success(op: Operation) -> Lanes:
    return [Int(constant(op.width, 0))]


def _to_flags(op: Operation, operand: Lanes) -> Flags:
    value = _defined(op, operand)
    return tuple(extract(value, bit.bit_length() - 1, 1) for bit in _constants(op).exception_bits)


def _from_flags(op: Operation, flags: Flags) -> Lanes:
    place = dict(zip(_constants(op).exception_bits, flags, strict=True))
    return [Int(join(place.get(1 << bit, FALSE) for bit in range(op.width)))]


def _mode_codes(op: Operation) -> list[Term]:
    # C has no name for rounding ties away, but a mode that is saved and restored must survive.
    return [constant(op.width, code) for code in (*_constants(op).mode_codes, NEAREST_AWAY)]


@whole("fegetround")
def fegetround(op: Operation) -> Lanes:
    rounding, (*codes, last) = _current(op).rounding, _mode_codes(op)
    return [Int(first_of(*((equals(rounding, mode), code) for mode, code in enumerate(codes)), otherwise=last))]


@whole("fesetround")
def fesetround(op: Operation, code: Lanes) -> Lanes:
    value, now = _defined(op, code), op.machine.environment
    codes = _mode_codes(op)[: NEAREST_AWAY if op.machine.world.hardware else None]
    cases = [(eq(value, each), floats.mode(mode)) for mode, each in enumerate(codes)]
    _change(op, now._replace(rounding=first_of(*cases, otherwise=now.rounding)))
    return [Int(resize(~any_(matches for matches, _ in cases), op.width))]


@whole("fetestexcept")
def fetestexcept(op: Operation, wanted: Lanes) -> Lanes:
    return _from_flags(op, masked(_to_flags(op, wanted), _read_flags(op)))


def _assign_flags(op: Operation, which: Flags, values: Flags) -> None:
    now = op.machine.environment
    must, may = (tuple(map(ite, which, values, old)) for old in (now.must, now.may))
    _change(op, now._replace(must=must, may=may))


@whole("feclearexcept", "fesetexcept")
def clear_or_set(op: Operation, which: Lanes) -> Lanes:
    flags = _to_flags(op, which)
    _assign_flags(op, flags, NO_FLAGS if op.name == "feclearexcept" else flags)
    return _success(op)


def _raise(op: Operation, environment: Environment, flags: Flags) -> None:
    op.machine.step.raises = flags
    _change(op, environment.raising(flags, flags))


@whole("feraiseexcept")
def feraiseexcept(op: Operation, which: Lanes) -> Lanes:
    _raise(op, op.machine.environment, _to_flags(op, which))
    return _success(op)


@whole("fegetexcept", "feenableexcept", "fedisableexcept")
def switch_traps(op: Operation, *which: Lanes) -> Lanes:
    now = _current(op)
    if which:
        flags = _to_flags(op, which[0])
        enabled = union(now.enabled, flags) if op.name == "feenableexcept" else masked(now.enabled, [~f for f in flags])
        _change(op, now._replace(enabled=enabled))
    return _from_flags(op, now.enabled)


def _fill_the_rest(machine: Machine, pointer: Pointer, saved: Term) -> None:
    """How long a saved state is depends on the target."""
    pointer, respond = machine.memory.check_access(pointer, _SAVED.width // 8, 1, writes=True), machine.world.response
    length = resize(respond("length of a saved state", 6), pointer.offset.sort)
    machine.memory.enter(Fill(machine.reach, pointer, length, lambda at: Int(respond("saved byte", 8, saved, at))))


@whole("fegetenv", "fegetmode", "feholdexcept")
def save_to_memory(op: Operation, pointer: Lanes) -> Lanes:
    machine, saved = op.machine, _save(op, _SAVED.width, op.name != "fegetmode")
    if not machine.world.program_start:
        _fill_the_rest(machine, the_pointer(pointer), machine.bits_of(saved[0]))
    store(machine, the_pointer(pointer), _SAVED, saved, 1)
    if op.name == "feholdexcept":
        _change(op, op.machine.environment._replace(enabled=NO_FLAGS, must=NO_FLAGS, may=NO_FLAGS))
    return _success(op)


def _is_default(written: Value, pointer: Pointer) -> bool:
    """`FE_DFL_ENV` and `FE_DFL_MODE` are the address -1."""
    if isinstance(written, ConstantExpression) and written.instruction.opcode == "inttoptr":
        [address] = written.instruction.operands
        return isinstance(address, Scalar) and address.bits + 1 == 1 << pointer.offset.sort
    return (equals(pointer.block, 0) & equals(pointer.offset, -1)).value == 1


@whole("fesetenv", "fesetmode", "feupdateenv")
def restore_from_memory(op: Operation, operand: Lanes) -> Lanes:
    machine, pointer = op.machine, the_pointer(operand)
    state = _default_state(op.name != "fesetmode")
    if not _is_default(op.written[0], pointer):
        if any(each.pointer.offset is not pointer.offset for each in machine.memory.writes_seen(pointer)):
            machine.proof_gaps.add("a saved environment may be edited, and its layout is not modelled")
        state = _transparent(machine, _defined(op, load(machine, pointer, _SAVED, 1)), state.sort)
    pending = _read_flags(op) if op.name == "feupdateenv" else NO_FLAGS
    _raise(op, _unpack(state, machine.environment), pending)
    return _success(op)


@whole("fegetexceptflag")
def save_flags(op: Operation, pointer: Lanes, which: Lanes) -> Lanes:
    saved = _opaque(op.machine, join(masked(_to_flags(op, which), _read_flags(op))), _SAVED_FLAGS.width)
    store(op.machine, the_pointer(pointer), _SAVED_FLAGS, [Int(saved)], 1)
    return _success(op)


@whole("fesetexceptflag")
def restore_flags(op: Operation, pointer: Lanes, which: Lanes) -> Lanes:
    saved = _defined(op, load(op.machine, the_pointer(pointer), _SAVED_FLAGS, 1))
    _assign_flags(op, _to_flags(op, which), split(_transparent(op.machine, saved, len(NO_FLAGS))))
    return _success(op)
