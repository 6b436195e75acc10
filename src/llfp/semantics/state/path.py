"""The state of an execution, apart from memory and the environment.

There is one state for all paths: each effect is recorded under the path condition of its instruction.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from llfp.ir.catalogue.effects import INACCESSIBLE_ACCESSES, Effect, Effects
from llfp.ir.model import Function, Instruction
from llfp.ir.types import IntType, PointerType
from llfp.semantics.state.frames import Frame
from llfp.semantics.state.history import Moment
from llfp.semantics.state.records import Breach, Observations, PoisonCause, Poisoner, Step, Trace, Undefined
from llfp.semantics.state.values import Int, Lane, Lanes, LaneType, Pointer
from llfp.semantics.state.world import World
from llfp.terms.bits import add, resize
from llfp.terms.term import FALSE, TRUE, Term, constant


class Edge(NamedTuple):
    path: Term
    values: list[Lanes]
    moment: Moment


class Latitude(NamedTuple):
    """How a function is read where LLVM's passes are freer with their input than its execution ever is."""

    is_unspecified: bool = True
    """Whether these are left open, or done the plain way: flags after `fpexcept.ignore`, `errno` after a violated
    flag, a library function's value on constants, the order of `powi`, padding, a pure callee's poison argument,
    and what the rules `minnum_snan`, `noop_flush` and `memcpy` free."""
    waived_flags: Callable[[Function], set[str]] = lambda _: set()
    """Those of a function's fast-math attributes that are not held against instructions which only move a value."""


FULL_LATITUDE = Latitude()


class PathState(ABC):
    def __init__(self, world: World, function: Function, behaviour: Observations) -> None:
        self.world, self.function, self.behaviour, self.trace = world, function, behaviour, Trace(function, {function})
        self.choices = behaviour.choices
        self.path = TRUE
        """The path condition."""
        self.running = TRUE
        """False once a call has not returned."""
        self.epoch = constant(16, 0)
        """How often another thread may have run: at a call that synchronises, or in a loop."""
        self.step = Step(Instruction("", function.return_type, []), TRUE, [])
        self.frames: list[Frame] = []
        self.ruled_out: Effects = frozenset()
        """What the attributes of the running functions, and of the calls that led here, forbid."""

    @property
    def instruction(self) -> Instruction:
        return self.step.instruction

    def undefined_if(self, condition: Term, reason: str) -> None:
        if condition is not FALSE and (condition := condition & self.path & self.running) is not FALSE:
            self.behaviour.undefined.append(Undefined(condition, reason, self.instruction, len(self.trace.steps)))

    def breach(
        self, promise: Hashable, condition: Term, reason: str, is_sure: bool = True, casts_doubt: bool = False
    ) -> None:
        if self.world.program_start or (condition := condition & self.path & self.running) is FALSE:
            return
        self.behaviour.breaches.append(
            Breach(promise, condition, reason, self.instruction, is_sure, is_sure or casts_doubt)
        )

    def unspecified_if(self, condition: Term, reason: str) -> None:
        """LangRef does not settle whether this is undefined. It excuses nothing, refutes nothing, and is not proved."""
        if condition is not FALSE:
            self.breach(None, condition, reason, is_sure=False)
            self.doubt(condition & self.path, f"only where one of them {reason}")

    def only_as_the_source(self, reason: str, condition: Term = TRUE) -> None:
        """Something that the model does not judge. The target is proved only if the source does it there too."""
        if condition is not FALSE:
            self.promise(reason, self.path & condition)
            self.breach(reason, condition, reason, is_sure=False)

    def promise(self, promise: Hashable, condition: Term = TRUE) -> None:
        self.behaviour.promised[promise] = self.behaviour.promised.get(promise, FALSE) | condition

    def assume(self, *facts: Term) -> None:
        self.behaviour.assumptions += facts

    def doubt(self, condition: Term, reason: str) -> None:
        self.behaviour.doubts.append((condition, reason))

    def cut_short(self, condition: Term) -> None:
        """Stop at a bound. What would follow is not known, so none of it counts."""
        self.behaviour.unfinished |= condition & self.running
        self.running &= ~condition

    def synchronise(self, when: Term = TRUE) -> None:
        self.epoch = add(self.epoch, resize(self.path & when, self.epoch.sort))

    def not_modelled(self, gap: str) -> None:
        self.behaviour.omissions.add(gap)

    def cannot_prove(self, gap: str) -> None:
        self.behaviour.proof_gaps.add(gap)

    def cannot_refute(self, gap: str) -> None:
        self.behaviour.refutation_gaps.add(gap)

    def cannot_decide(self, gap: str) -> None:
        self.cannot_prove(gap)
        self.cannot_refute(gap)

    def require_plain_pointers(self, space: int) -> None:
        """They are about to be used for more than passing them on."""
        if kind := self.world.space(space).unmodelled:
            self.cannot_decide(f"pointers {kind} are not modelled")

    def require_integral_pointers(self, space: int) -> None:
        """Their bits are about to be used."""
        self.require_plain_pointers(space)
        if self.world.space(space).is_opaque:
            self.cannot_decide("the bits of pointers that are unstable, or more than an address, are not modelled")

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
                self.breach((frame.key, effect), condition, reason)

    def poison_cause(self, condition: Term, reason: str, poisoner: Poisoner = Poisoner.OPERATION) -> Term:
        """The condition, noted as the reason why the current instruction gives poison."""
        if condition is not FALSE:
            self.step.poison_causes += (PoisonCause(condition, reason, poisoner),)
        return condition

    def width_of(self, type_: LaneType) -> int:
        if isinstance(type_, PointerType):
            return self.world.space(type_.address_space).width
        return type_.width if isinstance(type_, IntType) else type_.format.stored_width

    # Memory converts values as it reads them, and converting a pointer takes memory.

    @abstractmethod
    def bits_of(self, lane: Lane) -> Term: ...

    @abstractmethod
    def lane_from(self, type_: LaneType, bits: Term, poison: Term = FALSE, provenance: Term | None = None) -> Lane: ...

    @abstractmethod
    def well_defined(self, lanes: Lanes, reason: str) -> Lanes: ...

    @abstractmethod
    def any_value(self, type_: LaneType, *context: Term, undef: bool = False) -> Lane: ...

    def uninitialised_byte(self, pointer: Pointer) -> Int | None:
        """What stands for a byte of a local that was never written, if `undef` does not."""
        return None

    def hides_undef(self, terms: Iterable[Term]) -> None:
        """These unknowns stand for what a loop or a callee of the module leaves, which may be undef."""
        self.behaviour.omissions.add("what a loop or a callee leaves may be undef")
