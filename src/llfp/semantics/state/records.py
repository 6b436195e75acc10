"""What an execution records: what the rest of the program can observe, and how the IR came to do that."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from llfp.ir.model import Function, Instruction
from llfp.semantics.state.blocks import BlockTest
from llfp.semantics.state.choices import Choices
from llfp.semantics.state.environment import NO_FLAGS, Environment, Flags
from llfp.semantics.state.frames import Frame, PointerParameter
from llfp.semantics.state.history import Moment
from llfp.semantics.state.values import Lanes
from llfp.terms.term import FALSE, TRUE, Term

RETURN, UNWINDING, RESUME, STAYING = "return", "unwinding", "exception", "call that never returns"
ATOMIC, ATOMIC_READ = "atomic", "atomic read"
SCOPE, EVERY_SCOPE = "of the scope", "of the scope of the whole system"


class Undefined(NamedTuple):
    condition: Term
    reason: str
    instruction: Instruction | None
    step: int = 0
    """How many steps had been done."""


class Breach(NamedTuple):
    """A promise is broken, with a consequence that LangRef does not make undefined behaviour. It excuses nothing."""

    promise: Hashable
    condition: Term
    reason: str
    instruction: Instruction | None
    is_sure: bool
    """Otherwise the model cannot tell whether the promise is kept."""
    casts_doubt: bool = False
    """Whether a function that commits it may have more freedom than the model gives it."""


class Called(NamedTuple):
    """One execution of a call that is no annotation. It is listed once it has ended, so after those that it made."""

    instruction: Instruction
    function: Function
    """The caller."""
    callee: Function | None
    path: Term
    arguments: list[Lanes]
    is_known: bool
    """Whether it is an operation of the table."""
    steps: range
    events: range
    accesses: range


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
    guarantees: Mapping[str, Term] | None = None
    """What an atomic operation is, such as `acquire`, and on which condition. A target's must be as much."""


class UnknownEffects(NamedTuple):
    """A call of a function whose body is not known."""

    name: str
    path: Term
    changes_memory: Term
    caller: Function
    instruction: Instruction


class Poisoner(Enum):
    """What makes an instruction give poison for operands that are not."""

    OPERATION = auto()
    FLAG = auto()
    ATTRIBUTE = auto()


class PoisonCause(NamedTuple):
    condition: Term
    reason: str
    poisoner: Poisoner


@dataclass(slots=True, eq=False)
class Step:
    """One execution of an instruction."""

    instruction: Instruction
    path: Term
    lanes: Lanes
    raises: Flags = NO_FLAGS
    tiny: Term = FALSE
    """A tiny result, which traps as underflow even if it is exact."""
    poison_causes: tuple[PoisonCause, ...] = ()
    operands: Sequence[Lanes] = ()


@dataclass(eq=False)
class Observations:
    """Each is recorded under its path condition."""

    choices: Choices
    events: list[Event] = field(default_factory=list)
    undefined: list[Undefined] = field(default_factory=list)
    breaches: list[Breach] = field(default_factory=list)
    promised: dict[Hashable, Term] = field(default_factory=dict)
    """Where each promise that may be breached is made."""
    left_undef: set[Hashable] = field(default_factory=set)
    """Those of them that stand for a byte which `initializes` makes undef. The model leaves it as it was."""
    assumptions: list[Term] = field(default_factory=list)
    """Facts about the world's unknown functions."""
    preconditions: list[Term] = field(default_factory=list)
    """What the function's attributes ask of the rest of the program, besides what is undefined otherwise."""
    by_recursion: list[Term] = field(default_factory=list)
    """What holds of its calls of itself, if it keeps its own promises."""
    atomic_accesses: set[int] = field(default_factory=set)
    """The places, among memory's accesses, of those that race with no other thread."""
    readings: set[str] = field(default_factory=set)
    """What the run takes for granted where LangRef does not say."""
    ignores_exceptions: bool = False
    """Whether it promises nothing about which flags stay clear, as after an `fpexcept.ignore` operation."""
    manages_exceptions: bool = False
    """Whether flags are cleared or traps switched, so that traps may differ where the flags agree."""
    unfinished: Term = FALSE
    """The condition on which execution was cut short at a bound."""
    diverges: Term = FALSE
    """Where it is cut short in a loop that is known to repeat itself for ever."""
    proof_gaps: set[str] = field(default_factory=set)
    """Why these terms can prove nothing."""
    refutation_gaps: set[str] = field(default_factory=set)
    """Why they can refute nothing."""
    omissions: set[str] = field(default_factory=set)
    """Why the function may do more than they say, or be undefined more often."""
    doubts: list[tuple[Term, str]] = field(default_factory=list)
    """Conditions on which the model is stricter than LLVM, so that an input that meets one refutes nothing."""

    def flags_that_may_be_set(self, environment: Environment) -> Environment:
        everything = (TRUE,) * len(NO_FLAGS)
        return environment._replace(may=everything, may_trap=everything) if self.ignores_exceptions else environment


@dataclass(eq=False)
class Trace:
    function: Function
    functions_run: set[Function]
    steps: list[Step] = field(default_factory=list)
    marked_branches: list[Step] = field(default_factory=list)
    """The terminators that have metadata, each with its first operand for its value."""
    calls: list[Called] = field(default_factory=list)
    unknown_calls: list[UnknownEffects] = field(default_factory=list)
    callee_promises: set[tuple[str, int, str, str]] = field(default_factory=set)
    """What is promised of each unknown callee: its name, the argument's number or 0, the attribute, its value."""
    restricted: list[tuple[Frame, PointerParameter]] = field(default_factory=list)
    """The `noalias` parameters of each call."""
    from_integers: set[Term] = field(default_factory=set)
    """The blocks of the pointers that are made from integers, and not from a pointer's bytes."""
    exhausted: str = ""
    """The budget that ran out, if it was not that of a loop's iterations."""
    reads_flags: bool = False
    lends_undef: bool = False
    """Whether a callee of the module that is not run may find undef in memory."""
    uses_libm: bool = False
    proviso: str = ""
    """What a proof with an ideal library rests on, if that is more than its functions."""
    folds_libm: bool = False
    """Whether a library function is given constants, so that a compiler's own library may stand in for it."""

    @property
    def unknown_callees(self) -> set[str]:
        return {each.name for each in self.unknown_calls}
