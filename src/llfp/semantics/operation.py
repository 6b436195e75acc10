"""One instruction or call being executed, and the tables that give operations their meaning."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from llfp.errors import UnsupportedError
from llfp.ieee.formats import FLOAT, Format
from llfp.ieee.rounding import NEAREST
from llfp.ir.attributes import declared_denormal_modes
from llfp.ir.catalogue.vector_libraries import Variant, called_variant
from llfp.ir.model import Function, Instruction, Value
from llfp.ir.types import FloatType, IntType, Type
from llfp.semantics.function_flags import flags_in_force
from llfp.semantics.machine import Machine
from llfp.semantics.state.environment import DENORMAL_MODES, IEEE
from llfp.semantics.state.values import Lane, Lanes, lane_types, poison_of
from llfp.terms import floats
from llfp.terms.term import FALSE, Term, constant

_NEAREST = floats.mode(NEAREST)
_DENORMAL_MODES = {name: constant(2, number) for number, name in enumerate(DENORMAL_MODES)}


class Operation:
    """An instruction, however it is spelled: a plain operation is the default case of a constrained one."""

    def __init__(self, machine: Machine, function: Function, instruction: Instruction, name: str) -> None:
        self.machine, self.function, self.instruction, self.name = machine, function, instruction, name
        self.rules = machine.world.rules
        self.type: Type = instruction.type
        self.flags = flags_in_force(machine, function, instruction) if function.attributes else instruction.flags
        self.predicate = instruction.predicate
        self.written: Sequence[Value] = instruction.operands
        """The operands as the text has them."""
        self.rounding = _NEAREST
        self.assumes_rounding = True
        """Whether `rounding` is a promise about the current mode."""
        self.exceptions = "ignore"
        self.constrained = False
        self.sets_errno = False
        self.variant: Variant | None = None
        """What a call of a vector function is to its scalar function."""
        self.scalar: tuple[Operation, Definition] | None = None
        """One lane of that, where the lanes are run one by one."""

    @property
    def library_name(self) -> str:
        """The function that it calls, or calls in each lane."""
        return self.variant.scalar if self.variant else self.instruction.callee_name or ""

    @property
    def is_library_variant(self) -> bool:
        return bool(self.variant and called_variant(self.instruction))

    @property
    def format(self) -> Format:
        """That of the result, or of its first field."""
        first = lane_types(self.type)[0]
        assert isinstance(first, FloatType)
        return first.format

    @property
    def width(self) -> int:
        """That of the result, or of its last field."""
        last = lane_types(self.type)[-1]
        assert isinstance(last, IntType)
        return last.width

    @property
    def nsz_frees_result(self) -> bool:
        """Whether `nsz` frees the sign of any zero result, as in LangRef 22, or only those of operands, as on main.

        LangRef 22 also says that `minnum nsz` is C's `fmin`, which frees less. That holds in code that calls `fmin`.
        """
        is_as_in_c = self.name in ("minnum", "maxnum") and self.machine.world.calls_c_extremum
        return self.rules.langref == "22" and not is_as_in_c

    def denormal_mode(self, f: Format, of_input: bool) -> Term:
        """A callee that is `dynamic` runs in the mode of its caller."""
        hardware = self.machine.world.hardware
        if hardware and f.name in hardware.never_flushes:
            return _DENORMAL_MODES["ieee"]
        for function in (self.function, *reversed(self.machine.callers), self.machine.function):
            declared = declared_denormal_modes(function.attributes)
            place = of_input + (2 if f is FLOAT and declared[2] else 0)
            if declared[place] != "dynamic":
                return _DENORMAL_MODES[declared[place]]
        has_own = f is FLOAT and declared_denormal_modes(self.machine.world.source.attributes)[2]
        return self.machine.environment.denormals[of_input + (2 if has_own else 0)]

    def may_flush(self, f: Format) -> bool:
        return any(self.denormal_mode(f, of_input).value != IEEE for of_input in (False, True))

    def immediate(self, lane: Lane) -> int:
        value = self.machine.bits_of(lane).value
        if value is None:
            raise UnsupportedError(f"`{self.name}` with a variable where a constant is usual")
        return value


Definition = Callable[..., Lanes]
"""Takes the operation and the lanes of each operand."""
F = TypeVar("F", bound=Callable[..., Any])


def by_lane(operands: Sequence[Lanes]) -> list[tuple[Lane, ...]]:
    """The operands of each lane. A scalar among vectors stands for all its lanes."""
    count = max(map(len, operands))
    if count == 1:
        return list(zip(*operands, strict=True))
    return list(zip(*[each * count if len(each) == 1 else each for each in operands], strict=True))


class Definitions(dict[str, Definition]):
    """One module's operations, by opcode or by an intrinsic's name without its prefix and types."""

    def whole(self, *names: str) -> Callable[[F], F]:
        """Define an operation on whole values."""

        def register(compute: F) -> F:
            self.update(dict.fromkeys(names, compute))
            return compute

        return register

    def lanewise(self, *names: str) -> Callable[[F], F]:
        """Define an operation on single lanes, which gives poison for a poison operand. It may return a tuple."""

        def register(compute: F) -> F:
            def on_lanes(op: Operation, *operands: Lanes) -> Lanes:
                results: Lanes = []
                rows = by_lane(operands)
                for lanes in rows:
                    result = compute(op, *lanes)
                    fields = result if type(result) is tuple else (result,)
                    poison = poison_of(lanes)
                    results += fields if poison is FALSE else [each.poisoned(poison) for each in fields]
                if len(results) == len(rows):
                    return results
                count = len(results) // len(rows)
                return [lane for field in range(count) for lane in results[field::count]]

            self.whole(*names)(on_lanes)
            return compute

        return register
