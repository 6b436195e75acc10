"""The state of one side's execution.

There is one state for all paths: each effect is recorded under the condition on which its instruction is reached.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from llfp.ieee.formats import DOUBLE_DOUBLE, Format
from llfp.ir.catalogue.effects import INACCESSIBLE_ACCESSES, Effect, Effects
from llfp.ir.model import Function, Instruction
from llfp.ir.types import IntType, PointerType, Type
from llfp.semantics.edges import Edge
from llfp.semantics.memory.blocks import BlockTest, Write, outlives_return
from llfp.semantics.memory.history import Moment
from llfp.semantics.memory.model import Memory
from llfp.semantics.state.choices import ANY_VALUE, Choices
from llfp.semantics.state.environment import NO_FLAGS, Environment, Flags
from llfp.semantics.state.frames import Frame
from llfp.semantics.state.values import (
    PROVENANCE_WIDTH,
    Float,
    Int,
    Lane,
    Lanes,
    LaneType,
    Pointer,
    from_bits,
    lane_types,
    poison_of,
)
from llfp.semantics.state.world import BASIS_WIDTH, BLOCK_WIDTH, ELSEWHERE, World
from llfp.terms.bits import add, any_, concat, eq, extract, ite, join, resize
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, UNDEF, Term, constant

RETURN, UNWINDING, RESUME, LOOP = "return", "unwinding", "exception", "loop"


def depends_on_undef(lanes: Lanes) -> bool:
    return any(term.depends & UNDEF for lane in lanes for term in lane.terms())


class Undefined(NamedTuple):
    condition: Term
    reason: str
    instruction: Instruction | None


class Breach(NamedTuple):
    """A promise is broken, with a consequence that LangRef does not make undefined behaviour. It excuses nothing."""

    promise: Hashable
    condition: Term
    reason: str
    instruction: Instruction | None
    is_sure: bool
    """Otherwise the model cannot tell whether the promise is kept."""


class Called(NamedTuple):
    """One execution of a call that is no annotation. It is listed once it has ended, so after those that it made."""

    instruction: Instruction
    function: Function
    """The caller."""
    callee: Function | None
    reach: Term
    arguments: list[Lanes]
    is_known: bool
    """Whether it is an operation of the table."""
    steps: range
    events: range
    accesses: range


class Invariant(NamedTuple):
    guess: str
    """The name of the guess, or none if the proof cannot do without it."""
    holds: Term


class Event(NamedTuple):
    """A point where the rest of the program sees the function: a call, a volatile access, the return."""

    name: str
    guard: Term
    position: Term
    """How many events came before."""
    values: Lanes
    environment: Environment | None
    """None if it is not seen."""
    writes: int
    """How long the memory's history is."""
    moment: Moment
    instruction: Instruction | None
    sees: BlockTest | None = None
    """Which blocks are seen, if any."""
    variables: Mapping[int, Lanes] = {}
    """At a loop, the variables that are compared, by their places in the source."""
    invariants: Sequence[Invariant] = ()


class UnknownEffects(NamedTuple):
    """A call of a function whose body is not known."""

    name: str
    reach: Term
    changes_memory: Term
    caller: Function
    instruction: Instruction


@dataclass(slots=True, eq=False)
class Step:
    """One execution of an instruction."""

    instruction: Instruction
    reach: Term
    lanes: Lanes
    raises: Flags = NO_FLAGS
    tiny: Term = FALSE
    """A tiny result, which traps as underflow even if it is exact."""
    poison_causes: tuple[tuple[Term, str], ...] = ()
    operands: Sequence[Lanes] = ()


class Machine:
    pseudo_opcodes: ClassVar[Mapping[str, Callable[..., Lanes]]] = {}
    """The definitions of opcodes that a subclass inserts, and that no IR can spell."""

    def __init__(self, world: World, function: Function, side: int, environment: Environment | None = None) -> None:
        self.world, self.function, self.side = world, function, side
        self.choices = Choices(side)
        self.environment = environment or world.environment
        self.memory = Memory(self)
        self.instruction: Instruction | None = None
        self.reach = TRUE
        self.running = TRUE
        """False once a call has not returned."""
        self.caught: list[Edge] | None = None
        """What has unwound to the innermost running `invoke`, if there is one."""
        self.undefined: list[Undefined] = []
        self.steps_before: dict[Undefined, int] = {}
        """For each of those, how many steps had been done."""
        self.breaches: list[Breach] = []
        self.promised: dict[Hashable, Term] = {}
        """Where each promise that may be breached is made."""
        self.events: list[Event] = []
        self.calls: list[Called] = []
        self.epoch = constant(16, 0)
        """How often another thread may have taken its turn: at a call that synchronises, or in a loop."""
        self.event_count = constant(16, 0)
        self.step_count = 0
        self.steps: list[Step] = []
        self.watch: Callable[[Step], None] = self.steps.append
        """Is told of each step once it is done, and may put other lanes in it."""
        self.step = Step(Instruction("", function.return_type, []), TRUE, [])
        self.frames: list[Frame] = []
        self.ruled_out: Effects = frozenset()
        """What the attributes of the running functions, and of the calls that led here, forbid."""
        self.assumptions: list[Term] = []
        """Facts about the world's unknown functions."""
        self.unfinished = FALSE
        """The condition on which execution was cut short at a bound."""
        self.diverges = FALSE
        """Where it is cut short in a loop that is known to repeat itself for ever."""
        self.exhausted = ""
        """The budget that ran out, if it was not that of a loop's iterations."""
        self.ignores_exceptions = False
        self.manages_exceptions = False
        """Whether flags are cleared or traps switched, so that traps may differ where the flags agree."""
        self.reads_flags = False
        self.lends_undef = False
        """Whether a callee of the module that is not run may find undef in memory."""
        self.uses_libm = False
        self.folds_libm = False
        """Whether a library function is given constants, so that a compiler's own library may stand in for it."""
        self.unknown_calls: list[UnknownEffects] = []
        self.proof_gaps: set[str] = set()
        """Why the terms may cover less than the IR can do, so that they prove nothing."""
        self.refutation_gaps: set[str] = set()
        """Why the terms may differ where the IR does not, so that they refute nothing."""
        self.doubts: list[tuple[Term, str]] = []
        """Conditions on which the model is stricter than LLVM, so that an input that meets one refutes nothing."""
        self.callee_promises: set[tuple[str, int, str, str]] = set()
        """What is promised of each unknown callee: its name, the argument's number or 0, the attribute, its value."""
        self.callers: tuple[Function, ...] = ()
        """Of the running function, the outermost first."""
        self.functions_run = {function}
        self.choices_before_loop: list[int] = []
        """For each loop that is cut at its header, how many choices had been made by then."""

    @property
    def is_source(self) -> bool:
        return self.side == SOURCE_CHOICE

    @property
    def unknown_callees(self) -> set[str]:
        return {each.name for each in self.unknown_calls}

    def undefined_if(self, condition: Term, reason: str) -> None:
        if condition is not FALSE and (condition := condition & self.reach & self.running) is not FALSE:
            self.undefined.append(Undefined(condition, reason, self.instruction))
            self.steps_before.setdefault(self.undefined[-1], len(self.steps))

    def breach(self, promise: Hashable, condition: Term, reason: str, is_sure: bool = True) -> None:
        if self.world.program_start or (condition := condition & self.reach & self.running) is FALSE:
            return
        self.breaches.append(Breach(promise, condition, reason, self.instruction, is_sure))
        if is_sure and self.is_source:
            self.doubts.append((condition, f"the source {reason}"))

    def cut_short(self, condition: Term) -> None:
        """Stop at a bound. What would follow is not known, so none of it counts."""
        self.unfinished |= condition & self.running
        self.running &= ~condition

    def synchronise(self, when: Term = TRUE) -> None:
        self.epoch = add(self.epoch, resize(self.reach & when, self.epoch.sort))

    def not_modelled(self, gap: str) -> None:
        """Note that this side may do more than its terms say, or be undefined more often."""
        (self.refutation_gaps if self.is_source else self.proof_gaps).add(gap)

    def cannot_decide(self, gap: str) -> None:
        self.proof_gaps.add(gap)
        self.refutation_gaps.add(gap)

    def require_plain_pointers(self, space: int) -> None:
        layout = self.world.layout
        if not layout.pointer_width(space) == layout.index_width(space) == layout.pointer_width():
            self.cannot_decide("pointers of another width, or with a narrower index, are not modelled")

    def does(self, effect: Effect, condition: Term = TRUE) -> None:
        if effect not in self.ruled_out:
            return
        reason = f"{effect}, which an attribute rules out"
        if self.world.program_start or effect not in INACCESSIBLE_ACCESSES:
            self.undefined_if(condition, reason)
            return
        # LangRef does not say which state is in that memory, so the source is not held to it.
        for frame in self.frames:
            if effect in frame.ruled_out:
                self.breach((frame.name, effect), condition, reason)

    def poison_cause(self, condition: Term, reason: str) -> Term:
        """The condition, noted as the reason why the current instruction gives poison."""
        if condition is not FALSE:
            self.step.poison_causes += ((condition, reason),)
        return condition

    def well_defined(self, lanes: Lanes, reason: str) -> Lanes:
        """The lanes, which must be neither poison nor undef."""
        if depends_on_undef(lanes):
            lanes, again = (self.choices.choose_again(lanes, undef=False) for _ in range(2))
            broken = any_(a.poison | self._may_differ(a, b) for a, b in zip(lanes, again, strict=True))
        else:
            broken = poison_of(lanes)
        self.undefined_if(broken, reason)
        return [lane if lane.poison is FALSE else replace(lane, poison=FALSE) for lane in lanes]

    def _may_differ(self, a: Lane, b: Lane) -> Term:
        """Two looks at one value. Those at a plain `undef` always can."""
        x, y = (each.offset if isinstance(each, Pointer) else each.bits for each in (a, b))
        if x.op == y.op == "var" and x is not y:
            return TRUE
        if isinstance(a, Pointer) and isinstance(b, Pointer) and a.block is not b.block:
            x, y = map(self.memory.unshared_address, (a, b))
        return ~eq(x, y)

    def bits_of(self, lane: Lane) -> Term:
        if isinstance(lane, Pointer):
            return self.memory.address(lane)
        return self._in_target_order(lane.format, lane.bits) if isinstance(lane, Float) else lane.bits

    def _in_target_order(self, f: Format, bits: Term) -> Term:
        """The larger double of a `ppc_fp128` comes first in memory, whatever the byte order."""
        if f is DOUBLE_DOUBLE and self.world.layout.big_endian:
            return join((extract(bits, 64, 64), extract(bits, 0, 64)))
        return bits

    def width_of(self, type_: LaneType) -> int:
        if isinstance(type_, PointerType):
            return self.world.layout.pointer_width()
        return type_.width if isinstance(type_, IntType) else type_.format.stored_width

    def lane_from(self, type_: LaneType, bits: Term, poison: Term = FALSE, provenance: Term | None = None) -> Lane:
        if isinstance(type_, PointerType):
            space, origin = type_.address_space, constant(PROVENANCE_WIDTH, 0) if provenance is None else provenance
            pointer = self.memory.pointer_at(bits, concat(constant(24, space), origin))
            return replace(pointer, poison=poison, space=space)
        return from_bits(
            type_, bits if isinstance(type_, IntType) else self._in_target_order(type_.format, bits), poison
        )

    def repack(self, lanes: Lanes, type_: Type) -> Lanes:
        """The same bits as another type. A lane is poison if any that it overlaps is."""
        step, types = -1 if self.world.layout.big_endian else 1, lane_types(type_)
        parts, poisons = [self.bits_of(lane) for lane in lanes[::step]], [lane.poison for lane in lanes[::step]]
        result = []
        old, new = parts[0].sort, self.width_of(types[0])
        for place, each in enumerate(types):
            first, last = place * new // old, (place * new + new - 1) // old
            bits = extract(join(parts[first : last + 1]), place * new - first * old, new)
            result.append(self.lane_from(each, bits, any_(poisons[first : last + 1])))
        return result[::step]

    def any_value(self, type_: LaneType, *context: Term, undef: bool = False) -> Lane:
        f: Format | None = getattr(type_, "format", None)
        if isinstance(type_, PointerType) and not self.world.program_start:
            block = self.choices.make(f"{ANY_VALUE} block", *context, width=BLOCK_WIDTH, undef=undef)
            offset = self.choices.make(ANY_VALUE, *context, width=self.width_of(type_), undef=undef)
            return Pointer(block, offset, constant(BASIS_WIDTH, ELSEWHERE), space=type_.address_space)
        return self.lane_from(
            type_, self.choices.make(ANY_VALUE, *context, width=self.width_of(type_), f=f, undef=undef)
        )

    def uninitialised_byte(self, pointer: Pointer) -> Int | None:
        """What stands for a byte of a local that was never written, if `undef` does not."""
        return None

    def as_set(self, name: str, type_: Type, parameter: int = 0) -> Lanes:
        """An input that is any set of values, of which each use may see another."""
        return self.world.unknown_value(name, type_, parameter, self.choices.selectors(name, len(lane_types(type_))))

    def hides_undef(self, terms: Iterable[Term]) -> None:
        """These unknowns stand for what a loop or a callee of the module leaves, which may be undef."""
        if not self.is_source:
            self.proof_gaps.add("what a loop or a callee leaves may be undef")

    def has_stored_undef(self) -> bool:
        return any(isinstance(each, Write) and self.may_be_undef([each.lane]) for each in self.memory.history)

    def may_be_undef(self, lanes: Lanes) -> bool:
        return depends_on_undef(lanes)

    def filled(self, type_: Type, poison: Term = FALSE) -> Lanes:
        """All bits zero."""
        return [self.lane_from(each, constant(self.width_of(each), 0), poison) for each in lane_types(type_)]

    def responses(self, name: str, type_: Type, *args: Term) -> Lanes:
        """A value that the rest of the program determines from the arguments. It may be poison."""
        world, lanes = self.world, []
        for place, each in enumerate(lane_types(type_)):
            label, f = f"{name} {place} {each}", getattr(each, "format", None)

            def unknown(_: str, width: int, label: str = label, f: Format | None = f) -> Term:
                return world.response(label, width, *args, f=f)

            if isinstance(each, PointerType):
                provenance = world.response(f"{label} provenance", PROVENANCE_WIDTH, *args, role="rare")
                lane = self.lane_from(each, unknown("", self.width_of(each)), FALSE, provenance)
            else:
                lane = world.number(each, unknown)
            lanes.append(lane.poisoned(world.response(f"{label} poison", 1, *args, role="rare")))
        return lanes

    def set_environment(self, environment: Environment) -> None:
        self.environment = environment if self.reach is TRUE else environment.otherwise(self.reach, self.environment)

    def flags_that_may_be_set(self, environment: Environment) -> Environment:
        """A source with an `fpexcept.ignore` operation promises nothing about which flags stay clear."""
        if not (self.ignores_exceptions and self.is_source):
            return environment
        everything = (TRUE,) * len(NO_FLAGS)
        return environment._replace(may=everything, may_trap=everything)

    def emit(
        self,
        name: str,
        values: Lanes,
        sees_environment: bool = True,
        sees: BlockTest | None = outlives_return,
        when: Term = TRUE,
    ) -> Term:
        """Record an event, and give its position."""
        position, guard = self.event_count, self.reach & when
        environment = self.environment if sees_environment else None
        writes = len(self.memory.history)
        self.events.append(
            Event(
                name,
                guard & self.running,
                position,
                values,
                environment,
                writes,
                self.memory.now,
                self.instruction,
                sees,
            )
        )
        if name not in (RETURN, UNWINDING):
            self.event_count = add(position, resize(guard, position.sort))
        return position

    def scramble_environment(self, position: Term) -> None:
        """Let the rest of the program leave any environment."""
        if self.world.strict:
            respond = self.world.response
            self.set_environment(Environment.arbitrary(lambda name, width: respond(name, width, position, role="rare")))

    def throw(self, when: Term, exception: Lanes) -> None:
        """Unwind to the innermost running `invoke`."""
        assert self.caught is not None
        self.caught.append(Edge(self.reach & when, [exception], self.memory.now))
        self.reach &= ~when

    def stop_if(self, condition: Term) -> None:
        self.running = ite(self.reach & condition, FALSE, self.running)
