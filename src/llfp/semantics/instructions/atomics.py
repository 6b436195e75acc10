"""Atomic operations. On memory that no other thread can reach they are plain loads and stores, and else events."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from llfp.errors import UnsupportedError
from llfp.ir.address_spaces import GLOBAL, PRIVATE, SHARED
from llfp.ir.analysis.atomic_plan import AtomicPlan
from llfp.ir.analysis.lowering import WORD, Lowering
from llfp.ir.catalogue.atomics import (
    GLOBAL_SPACE,
    MONOTONIC,
    PRIVATE_SPACE,
    SHARED_SPACE,
    Atomic,
    Form,
    Kind,
    excluded_spaces,
)
from llfp.ir.model import Instruction
from llfp.ir.types import I1, FloatType, IntType, PointerType, StructType, Type, VectorType, scalar_of
from llfp.semantics.definitions import DEFINITIONS
from llfp.semantics.edges import merge
from llfp.semantics.instructions import threads
from llfp.semantics.instructions.accesses import as_writes, load, store, the_pointer, volatile_effects
from llfp.semantics.instructions.integers import compare
from llfp.semantics.instructions.pointers import mask_pointer
from llfp.semantics.machine import Machine
from llfp.semantics.memory import promises, spaces
from llfp.semantics.operation import Operation
from llfp.semantics.state.blocks import arms, is_constant
from llfp.semantics.state.path import Edge
from llfp.semantics.state.records import ATOMIC_READ
from llfp.semantics.state.values import Int, Lane, Lanes, Pointer, choose_all, lane_types, poison_of
from llfp.terms.bits import add, any_, conjuncts, eq, equals, extract, ite, plus, resize, shift, sub, ult
from llfp.terms.term import FALSE, TRUE, Term, constant

_INTEGER_UPDATES: dict[str, Callable[[Term, Term], Term]] = {
    "add": add,
    "sub": sub,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "nand": lambda a, b: ~(a & b),
    "max": lambda a, b: ite(compare("sgt", a, b), a, b),
    "min": lambda a, b: ite(compare("sle", a, b), a, b),
    "umax": lambda a, b: ite(compare("ugt", a, b), a, b),
    "umin": lambda a, b: ite(compare("ule", a, b), a, b),
    "uinc_wrap": lambda a, b: ite(ult(a, b), plus(a, 1), constant(a.sort, 0)),
    "udec_wrap": lambda a, b: ite(equals(a, 0) | ult(b, a), b, plus(a, -1)),
    "usub_cond": lambda a, b: ite(ult(a, b), a, sub(a, b)),
    "usub_sat": lambda a, b: ite(ult(a, b), constant(a.sort, 0), sub(a, b)),
}
_FLOAT_UPDATES = {
    "fadd": "fadd", "fsub": "fsub", "fmax": "maxnum", "fmin": "minnum", "fmaximum": "maximum", "fminimum": "minimum",
}  # fmt: skip
_FAILED_ATTEMPTS = "exceptions of failed attempts"


class _Outcome(NamedTuple):
    old: Lanes
    new: Lanes
    success: Int = Int(TRUE)


Change = Callable[[Lanes], _Outcome]
"""What an operation makes of the value that it finds."""


@contextmanager
def _only_if(machine: Machine, condition: Term) -> Iterator[None]:
    path, machine.path = machine.path, machine.path & condition
    yield
    machine.path = path


def _bits(lane: Lane) -> Term:
    assert isinstance(lane, Int)
    return lane.bits


class _Case(NamedTuple):
    when: Term
    is_private: bool
    """Whether no other thread can access the memory."""
    space: int
    """Of the pointer that the access goes through."""


class _Cell(NamedTuple):
    """The bytes that an event is about: those of the access, or the word around them."""

    place: Pointer
    size: int
    shift: Term | None = None
    """Of the access's bits within the word."""


class _Access:
    def __init__(self, op: Operation, plan: AtomicPlan, operands: list[Lanes]) -> None:
        self._op, self._operands = op, operands
        self._machine, self._memory, self._lowered = op.machine, op.machine.memory, op.machine.world.lowered
        self._atomic = atomic = plan.operations[op.instruction]
        self._is_early = op.instruction in plan.early
        # An early read is part of its loop's write, and so is as volatile and as fenced as that.
        write = next((each.write for each in plan.loops if op.instruction in each.reads), op.instruction)
        self._is_volatile = "volatile" in write.flags and not op.machine.world.program_start
        self._fences = plan.fences.get(write, {})
        self._is_retried = write in plan.sure
        has_lanes = isinstance(atomic.type, VectorType) and not (self._is_early or Lowering.INTEGERS in self._lowered)
        self._whole = atomic.type if has_lanes or isinstance(atomic.type, PointerType) else IntType(8 * atomic.size)
        is_exact = sum(map(op.machine.width_of, lane_types(atomic.type))) == 8 * atomic.size
        if not isinstance(atomic.type, PointerType) and (
            isinstance(scalar_of(atomic.type), PointerType) or not is_exact
        ):
            raise UnsupportedError(f"an atomic access of {atomic.type}")

    def _as(self, lanes: Lanes, type_: Type) -> Lanes:
        return lanes if self._whole == self._atomic.type else self._machine.repack(lanes, type_)

    def _cases(self, pointer: Pointer, place: Pointer) -> list[_Case]:
        """Any memory may be taken for shared."""
        machine, memory = self._machine, self._memory
        is_own = TRUE if machine.world.program_start else ~memory.is_exposed(place.block) | is_constant(place.block)
        if self._is_volatile or self._fences:
            return [_Case(TRUE, False, pointer.space)]
        if Lowering.SPACES in self._lowered and pointer.space:
            is_own |= memory.lies_in(place, PRIVATE_SPACE)
        elif Lowering.SPACES in self._lowered and is_own is FALSE:
            return self._by_segment(pointer, place)
        return [_Case(is_own, True, pointer.space), _Case(~is_own, False, pointer.space)]

    def _by_segment(self, pointer: Pointer, place: Pointer) -> list[_Case]:
        """A GPU's flat access is one of the segment that its address lies in, and there is none but these three."""
        machine, memory, atomic = self._machine, self._memory, self._atomic
        is_private = spaces.is_in_segment(memory, pointer, PRIVATE)
        if ~is_private in conjuncts(machine.path):
            return [_Case(TRUE, False, 0)]
        segments = (memory.is_in_segment(place.block, each) for each in (GLOBAL, SHARED, PRIVATE))
        is_there = memory.dereferenceable(place, atomic.size)
        machine.undefined_if(~is_there, "accesses memory out of bounds")
        machine.assume(~(machine.path & is_there) | any_(segments))
        if Lowering.SEGMENTS not in self._lowered:
            return [_Case(is_private, True, PRIVATE_SPACE), _Case(~is_private, False, 0)]
        is_shared = spaces.is_in_segment(memory, pointer, SHARED)
        return [
            _Case(is_shared, False, SHARED_SPACE),
            _Case(~is_shared & is_private, True, PRIVATE_SPACE),
            _Case(~is_shared & ~is_private, False, GLOBAL_SPACE),
        ]

    def run(self, change: Change) -> _Outcome:
        machine, atomic = self._machine, self._atomic
        given = machine.well_defined(
            self._operands[atomic.pointer], "accesses memory through a poison or undef pointer"
        )
        place = self._memory.follow(self._memory.located(pointer := the_pointer(given)))
        for space in excluded_spaces(self._op.function.module, self._op.instruction)[0]:
            machine.undefined_if(self._memory.lies_in(place, space), "accesses a space that its metadata rules out")
        path, start, edges = machine.path, self._memory.now, list[Edge]()
        for when, is_private, space in self._cases(pointer, place):
            if when is not FALSE:  # Each runs as a branch would, so that its terms are those of one.
                machine.path = machine.step.path = path & when
                self._memory.now = start
                through = pointer if space == pointer.space else spaces.cast(self._memory, pointer, space)
                outcome = (self._privately if is_private else self._publicly)(through, change)
                edges.append(Edge(machine.path, [outcome.old, [outcome.success]], self._memory.now))
        _, [old, [success]], self._memory.now = merge(self._memory, edges)
        machine.path = machine.step.path = path
        assert isinstance(success, Int)
        return _Outcome(old, [], success)

    def _privately(self, pointer: Pointer, change: Change) -> _Outcome:
        machine, atomic = self._machine, self._atomic
        outcome = change(load(machine, pointer, atomic.type, atomic.align) if atomic.reads else [])
        if atomic.writes:
            # To LangRef a failed exchange is a load, though a processor may trap.
            fails = ~outcome.success.bits & ~outcome.success.poison
            is_load = fails & is_constant(pointer.block)
            machine.unspecified_if(is_load, "fails to exchange in a constant")
            with _only_if(machine, ~is_load):
                store(machine, pointer, atomic.type, outcome.new, atomic.align)
        return outcome

    def _checked(self, pointer: Pointer) -> Pointer:
        """A volatile access need not be of memory."""
        memory, atomic, first = self._memory, self._atomic, len(self._memory.accesses)
        place, is_memory = memory.follow(memory.located(pointer)), TRUE
        if atomic.reads and (is_unwritten := promises.unreadable(memory, place)):
            is_early = any_(is_unwritten(plus(place.offset, each)) for each in range(atomic.size))
            self._machine.unspecified_if(is_early, "reads atomically what an attribute says is written first")
        if self._is_volatile:
            self._machine.undefined_if(
                ~memory.aligned(pointer, atomic.align), "accesses memory at too low an alignment"
            )
            is_memory = memory.dereferenceable(place, atomic.size) & ~memory.is_freed(place.block)
            is_memory &= ~memory.is_read_only(place.block) if atomic.writes else TRUE
            self._machine.doubt(self._machine.path & ~is_memory, "only where a volatile access is not of memory")
        with _only_if(self._machine, is_memory):
            if atomic.reads and atomic.writes and self._is_restricted():
                memory.check_access(pointer, atomic.size, atomic.align, writes=False)
            memory.check_access(pointer, atomic.size, atomic.align, atomic.writes)
        self._machine.behaviour.atomic_accesses.update(range(first, len(memory.accesses)))
        return place

    def _is_restricted(self) -> bool:
        """Whether an attribute may forbid a read where it allows a write."""
        return bool(self._machine.ruled_out) or any(
            each.has("writeonly") for frame in self._machine.frames for each in frame.parameters
        )

    def _cell(self, pointer: Pointer) -> _Cell:
        machine, memory, atomic, place = self._machine, self._memory, self._atomic, self._checked(pointer)
        is_exact = self._is_volatile and not (atomic.writes or self._is_early)  # any processor can load just its bytes
        if Lowering.WORDS not in self._lowered or atomic.size > WORD or atomic.align < atomic.size or is_exact:
            return _Cell(place, atomic.size)
        if atomic.size == WORD:
            machine.doubt(machine.path & ~memory.dereferenceable(place, WORD), "only where a word is not all there")
            return _Cell(place, WORD)
        width = machine.world.space(pointer.space).index_width
        byte = constant(width, 0)
        if atomic.align < WORD:
            byte = memory.address(pointer) & constant(width, WORD - 1)
            word = mask_pointer(self._op, pointer, Int(constant(width, -WORD)))
            place = memory.follow(memory.located(word))
        if machine.world.layout.big_endian:
            byte ^= constant(width, WORD - atomic.size)
        if not any(each.value in memory.objects for each in arms(pointer.block)):
            is_there = memory.accesses[-1].guard & memory.dereferenceable(memory.accesses[-1].pointer, atomic.size)
            machine.assume(~is_there | memory.dereferenceable(place, WORD))
        if self._op.instruction.metadata:  # what it promises goes with it
            memory.accesses[-1] = memory.accesses[-1]._replace(pointer=place, size=constant(place.offset.sort, WORD))
        return _Cell(place, WORD, resize(shift("shl", byte, constant(width, 3)), 8 * WORD))

    def _guarantees(self, cell: _Cell, success: Int) -> threads.Guarantees:
        """One that compares poison promises only what holds whether it succeeds or not."""
        atomic, succeeds, fails = self._atomic, success.bits & ~success.poison, ~success.bits & ~success.poison
        found = dict.fromkeys(sorted(atomic.ordering), succeeds)
        found |= {each: TRUE if each in found else fails for each in sorted(atomic.failure)}
        found["volatile" if self._is_volatile else "free of side effects"] = TRUE
        found["a read"] = TRUE if atomic.reads else FALSE
        # Even a write of what is there races with another thread's plain load.
        found["a write"], found["free of writes"] = (succeeds, fails) if atomic.writes else (FALSE, TRUE)
        for where, ordering in self._fences.items():
            found |= {f"{each} by the fence {where} it": TRUE for each in sorted(ordering - {MONOTONIC})}
        for byte in range(WORD) if Lowering.WORDS in self._lowered else ():
            distance = None if cell.shift is None else sub(constant(8 * WORD, 8 * byte), cell.shift)
            is_inside = TRUE if distance is None else ult(distance, constant(8 * WORD, 8 * atomic.size))
            found[f"an access of byte {byte} of its word"] = is_inside
        return found

    def _publicly(self, pointer: Pointer, change: Change) -> _Outcome:
        machine, atomic, cell = self._machine, self._atomic, self._cell(pointer)
        type_ = self._whole if cell.shift is None else IntType(8 * WORD)
        found = machine.responses(ATOMIC_READ, type_, machine.event_count)
        if self._is_retried or cell.shift is not None:  # The readings say that these find no poison.
            machine.assume(~(machine.path & poison_of(found)))
            found = [replace(each, poison=FALSE) for each in found]
        part = found
        if cell.shift is not None:
            part = [Int(extract(shift("lshr", _bits(found[0]), cell.shift), 0, 8 * atomic.size))]
        outcome = change(self._as(part, atomic.type) if atomic.reads else [])
        if not self._is_early:
            new = self._as(outcome.new, self._whole) if atomic.writes else found
            if cell.shift is not None and atomic.writes:
                mask = shift("shl", constant(8 * WORD, (1 << 8 * atomic.size) - 1), cell.shift)
                inserted = shift("shl", resize(_bits(new[0]), 8 * WORD), cell.shift)
                new = [Int(_bits(found[0]) & ~mask | inserted, new[0].poison)]
            self._publish(cell, type_, new, outcome.success)
        return outcome

    def _publish(self, cell: _Cell, type_: Type, new: Lanes, success: Int) -> None:
        machine, memory, atomic = self._machine, self._memory, self._atomic
        if isinstance(new[0], Pointer) and atomic.writes:
            memory.expose(new[0])
        shown = [*new, replace(cell.place, space=0)]
        shown = [memory.share(each) if isinstance(each, Pointer) else each for each in shown]
        ordering = atomic.ordering.union(atomic.failure, *self._fences.values())
        name, guarantees = f"access of {type_}", self._guarantees(cell, success)
        position = threads.interact(machine, atomic, name, shown, guarantees, ordering, cell.place)
        promises.share_with_threads(memory, cell.place)
        if self._is_volatile:
            volatile_effects(machine, cell.place, position, atomic.writes)
        if atomic.writes or atomic.ordering or self._lowered:
            # Another thread may write at once, so a plain load that follows may find anything.
            left = machine.responses("atomic remainder", type_, position)
            for write in as_writes(machine, cell.place, type_, left, min(cell.size, atomic.align), machine.path):
                memory.write(*write._replace(align=WORD) if cell.shift is not None else write)


def _applied(op: Operation, opcode: str, name: str, type_: Type, *operands: Lanes) -> Lanes:
    """An operation that is part of an atomic one, as an instruction of its own would do it."""
    written = [op.written[1]] * len(operands)
    inner = Operation(op.machine, op.function, Instruction(opcode, type_, written, predicate="eq"), name)
    inner.instruction = op.instruction
    if op.machine.world.strict:  # It has no constrained form, so it cannot promise a mode.
        inner.rounding, inner.assumes_rounding = op.machine.environment.rounding, False
    return DEFINITIONS[name](inner, *operands)


def _updated(op: Operation, atomic: Atomic, old: Lanes, value: Lanes) -> Lanes:
    if atomic.operation == "xchg":
        return value
    lane = scalar_of(atomic.type)
    if isinstance(lane, FloatType) and (name := _FLOAT_UPDATES.get(atomic.operation)):
        op.machine.promise(_FAILED_ATTEMPTS, op.machine.path)
        return _applied(op, "fadd", name, atomic.type, old, value)
    if not (isinstance(atomic.type, IntType) and atomic.operation in _INTEGER_UPDATES):
        raise UnsupportedError(f"`atomicrmw {atomic.operation}` of {atomic.type}")
    return [Int(_INTEGER_UPDATES[atomic.operation](_bits(old[0]), _bits(value[0])), old[0].poison | value[0].poison)]


def _exchanged(op: Operation, old: Lanes, expected: Lanes, new: Lanes) -> _Outcome:
    machine = op.machine
    [x, y] = machine.choices.choose_again([*old, *expected], undef=False)  # the flag and the write go together
    if isinstance(x, Pointer) and isinstance(y, Pointer):
        promises.compare(machine.memory, "eq", x, y)
        is_equal = _bits(_applied(op, "icmp", "icmp", I1, [x], [y])[0])
    else:
        is_equal = eq(_bits(x), _bits(y))
    if "weak" in op.flags and not machine.world.program_start:
        is_equal &= ~machine.choices.make("spurious failure", machine.event_count)
    poison = x.poison | y.poison
    return _Outcome(old, [each.poisoned(poison) for each in choose_all(is_equal, new, old)], Int(is_equal, poison))


def _masked(access: _Access, operands: list[Lanes]) -> Lanes:
    """It replaces the bits of a word that are in a mask; with two values, only if they are the first."""
    *expected, value, given = (lane for [lane] in operands[1:-1])
    mask = _bits(given)

    def change(old: Lanes) -> _Outcome:
        word, poison = resize(_bits(old[0]), mask.sort, signed=True), poison_of([*old, *expected, given])
        success = Int(eq(word & mask, _bits(expected[0])), poison) if expected else Int(TRUE)
        new = ite(success.bits, word & ~mask | _bits(value) & mask, word)
        return _Outcome(old, [Int(resize(new, 8 * WORD), poison | success.bits & value.poison)], success)

    [old] = access.run(change).old
    return [Int(resize(_bits(old), mask.sort, signed=True), old.poison)]


class _Arguments:
    """The values that an operation takes and gives, in the order of its operands, wherever its form keeps them."""

    def __init__(self, op: Operation, atomic: Atomic, operands: list[Lanes]) -> None:
        self._machine, self._atomic, self._type = op.machine, atomic, op.type
        first = 1 if atomic.form is Form.GENERIC_CALL else 0
        self._rest = [each for place, each in enumerate(operands) if place >= first and place != atomic.pointer]

    def _is_in_memory(self, place: int) -> bool:
        is_expected = self._atomic.form is Form.SIZED_CALL and self._atomic.kind is Kind.EXCHANGE and not place
        return is_expected or self._atomic.form is Form.GENERIC_CALL

    def take(self, place: int) -> Lanes:
        atomic, machine = self._atomic, self._machine
        if self._is_in_memory(place):
            return load(machine, the_pointer(self._rest[place]), atomic.type, 1)
        if atomic.form is not Form.INTRINSIC:
            return self._rest[place]
        if len(parts := [lane for each in self._rest for lane in each]) > 1:
            return machine.repack(parts, atomic.type)
        return [Int(resize(_bits(parts[0]), 8 * atomic.size), parts[0].poison)]

    def give(self, place: int, lanes: Lanes, when: Term = TRUE) -> Lanes:
        machine = self._machine
        if self._is_in_memory(place):
            if when is not FALSE:
                with _only_if(machine, when):
                    store(machine, the_pointer(self._rest[place]), self._atomic.type, lanes, 1)
            return []
        if self._atomic.form is not Form.INTRINSIC:
            return lanes
        if isinstance(self._type, StructType):
            return machine.repack(lanes, self._type)
        assert isinstance(self._type, IntType)
        return [Int(resize(_bits(lanes[0]), self._type.width), lanes[0].poison)]


def _fence(op: Operation, plan: AtomicPlan, atomic: Atomic) -> None:
    if op.machine.world.program_start or op.instruction in plan.merged:
        return
    name = f"fence of @{op.instruction.callee_name}" if op.instruction.call else "fence"
    threads.interact(op.machine, atomic, name, [], dict.fromkeys(sorted(atomic.ordering), TRUE), atomic.ordering)


def _require_known_use(op: Operation, plan: AtomicPlan, atomic: Atomic) -> None:
    """A reservation is only followed within a retry loop. AArch64 loads a pair atomically only if it then stores."""
    is_paired = op.instruction in plan.sure or op.instruction in plan.early or op.machine.world.program_start
    if not is_paired and (atomic.kind is Kind.CONDITIONAL or (atomic.kind is Kind.LINK and atomic.size == 16)):
        raise UnsupportedError(f"`@{op.instruction.callee_name}` outside a retry loop")


def _hold_failed_attempts(op: Operation, plan: AtomicPlan) -> None:
    """They compute on stale values, and so may raise any exception. An `atomicrmw` says nothing of those it raises."""
    [retry] = (each for each in plan.loops if each.write is op.instruction)
    body = (each for block in retry.loop.blocks for each in block.instructions)
    if any(".constrained." in (each.callee_name or "") for each in body):
        op.machine.breach(_FAILED_ATTEMPTS, TRUE, "may raise exceptions in the attempts that fail", is_sure=False)
        op.machine.cannot_refute("the exceptions of the attempts that fail are not modelled")


def run_atomic(op: Operation, plan: AtomicPlan, operands: list[Lanes]) -> Lanes:
    atomic, is_sure = plan.operations[op.instruction], op.instruction in plan.sure
    if atomic.kind is Kind.FENCE:
        _fence(op, plan, atomic)
    if not atomic.size:
        return []
    _require_known_use(op, plan, atomic)
    if is_sure:
        _hold_failed_attempts(op, plan)
    access, arguments = _Access(op, plan, operands), _Arguments(op, atomic, operands)
    if atomic.form is Form.MASKED:
        return _masked(access, operands)
    if not atomic.writes:
        return arguments.give(0, access.run(lambda old: _Outcome(old, old)).old)
    value = arguments.take(0)
    if atomic.kind is Kind.UPDATE:
        return arguments.give(1, access.run(lambda old: _Outcome(old, _updated(op, atomic, old, value))).old)
    if atomic.kind is not Kind.EXCHANGE:
        access.run(lambda old: _Outcome(old, value))
        return [Int(constant(32, atomic.stored))] if atomic.kind is Kind.CONDITIONAL else []
    new = arguments.take(1)
    outcome = access.run(lambda old: _Outcome(old, new) if is_sure else _exchanged(op, old, value, new))
    return [*arguments.give(0, outcome.old, ~outcome.success.bits | outcome.success.poison), outcome.success]
