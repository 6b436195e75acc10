"""What instructions run on: the state of the path, memory, and the floating-point environment."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import ClassVar

from llfp.ieee.formats import DOUBLE_DOUBLE, Format
from llfp.ir.model import Function
from llfp.ir.types import IntType, PointerType, Type
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.memory.model import Memory
from llfp.semantics.state.blocks import BlockTest, anywhere, arms, outlives_return
from llfp.semantics.state.choices import ANY_VALUE, Choices
from llfp.semantics.state.environment import Environment
from llfp.semantics.state.history import Entry, Fill, Write
from llfp.semantics.state.offsets import widened
from llfp.semantics.state.path import FULL_LATITUDE, Edge, Latitude, PathState
from llfp.semantics.state.records import RETURN, STAYING, UNWINDING, Event, Step
from llfp.semantics.state.values import (
    PROVENANCE_WIDTH,
    Float,
    Lane,
    Lanes,
    LaneType,
    Pointer,
    depends_on_undef,
    from_bits,
    lane_types,
    poison_of,
)
from llfp.semantics.state.world import BASIS_WIDTH, BLOCK_WIDTH, ELSEWHERE, World
from llfp.terms.bits import add, any_, concat, eq, extract, ite, join, resize
from llfp.terms.term import FALSE, TRUE, Term, constant


class Machine(PathState):
    pseudo_opcodes: ClassVar[Mapping[str, Callable[..., Lanes]]] = {}
    """The definitions of opcodes that a subclass inserts, and that no IR can spell."""
    behaviour: Behaviour

    def __init__(
        self,
        world: World,
        function: Function,
        choices: Choices,
        environment: Environment | None = None,
        latitude: Latitude = FULL_LATITUDE,
    ) -> None:
        super().__init__(world, function, Behaviour(choices))
        self.latitude, self.environment = latitude, environment or world.environment
        self.memory = self.behaviour.memory = Memory(self)
        self.behaviour.trace = self.trace
        self.caught: list[Edge] | None = None
        """What has unwound to the innermost running `invoke`, if there is one."""
        self.event_count, self.step_count = constant(16, 0), 0
        self.watch: Callable[[Step], None] = self.trace.steps.append
        """Is told of each step once it is done, and may put other lanes in it."""
        self.callers: tuple[Function, ...] = ()
        """Of the running function, the outermost first."""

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
            self.doubt(eq(x, y) & ~eq(a.block, b.block), "only where an undef pointer has two objects at one address")
        return ~eq(x, y)

    def bits_of(self, lane: Lane) -> Term:
        if isinstance(lane, Pointer):
            return resize(self.memory.address(lane), self.world.space(lane.space).width)
        return self._in_target_order(lane.format, lane.bits) if isinstance(lane, Float) else lane.bits

    def _in_target_order(self, f: Format, bits: Term) -> Term:
        """The larger double of a `ppc_fp128` comes first in memory, whatever the byte order."""
        if f is DOUBLE_DOUBLE and self.world.layout.big_endian:
            return join((extract(bits, 64, 64), extract(bits, 0, 64)))
        return bits

    def lane_from(self, type_: LaneType, bits: Term, poison: Term = FALSE, provenance: Term | None = None) -> Lane:
        if isinstance(type_, PointerType):
            space, origin = type_.address_space, constant(PROVENANCE_WIDTH, 0) if provenance is None else provenance
            if origin.value is not None and bits.value != 0:
                self.require_integral_pointers(space)
            pointer = self.memory.pointer_at(bits, concat(constant(24, space), origin), space)
            if origin.value is not None:
                self.trace.from_integers.update(each for each in arms(pointer.block) if each.value is None)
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
            width = self.world.space(type_.address_space).index_width
            offset = self.choices.make(ANY_VALUE, *context, width=width, undef=undef)
            offset = widened(offset, self.world.offset_width)
            return Pointer(block, offset, constant(BASIS_WIDTH, ELSEWHERE), space=type_.address_space)
        return self.lane_from(
            type_, self.choices.make(ANY_VALUE, *context, width=self.width_of(type_), f=f, undef=undef)
        )

    def as_set(self, name: str, type_: Type, parameter: int = 0) -> Lanes:
        """An input that is any set of values, of which each use may see another."""
        return self.world.unknown_value(name, type_, parameter, self.choices.selectors(name, len(lane_types(type_))))

    def has_stored_undef(self) -> bool:
        """Whether memory that outlives the function may hold undef by now."""

        def leaves_undef(entry: Entry) -> bool:
            if isinstance(entry, Fill):
                return self.may_be_undef([entry.byte_at(self.world.input("any byte", entry.length.sort, "offset"))])
            return self.may_be_undef([entry.lane]) if isinstance(entry, Write) else entry.hides_undef is anywhere

        return self.world.undef_memory or any(map(leaves_undef, self.memory.history))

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
        self.environment = environment if self.path is TRUE else environment.otherwise(self.path, self.environment)

    def emit(
        self,
        name: str,
        values: Lanes,
        sees_environment: bool = True,
        sees: BlockTest | None = outlives_return,
        when: Term = TRUE,
    ) -> Term:
        """Record an event, and give its position."""
        position, guard = self.event_count, self.path & when
        environment = self.environment if sees_environment else None
        writes, sees = len(self.memory.history), sees and self.memory.seen_at_event(sees, values)
        if self.memory.dangling and not self.world.program_start:
            self.memory.note_dangling(when, position, values)
        self.behaviour.events.append(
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
        if name not in (RETURN, UNWINDING, STAYING):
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
        self.caught.append(Edge(self.path & when, [exception], self.memory.now))
        self.path &= ~when

    def stop_if(self, condition: Term) -> None:
        self.running = ite(self.path & condition, FALSE, self.running)
