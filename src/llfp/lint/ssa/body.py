"""A promoted function as the rules see it, and what they report."""

from collections.abc import Callable, Container, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from llfp.analysis.classes import Classes
from llfp.analysis.conditions import Conditions
from llfp.analysis.evaluation import evaluator_for
from llfp.ieee.formats import Format
from llfp.ir.analysis.constants import format_of, uniform_bits, width_of
from llfp.ir.analysis.definitions import Definitions
from llfp.ir.analysis.operations import FloatOperation, operations
from llfp.ir.model import Function, Instruction, Local, Module, Value
from llfp.semantics.library.recognition import definition_of
from llfp.semantics.rules import Rules

_MOST_USERS = 32
_PROMISES = frozenset({"nnan", "ninf", "nofpclass"})
_BIT_STEPS = frozenset({"and", "lshr", "ashr", "shl", "trunc", "zext", "sext"})


class Hit(NamedTuple):
    """A finding, before it has a place in the source."""

    rule: str
    at: Instruction
    message: str
    subject: Value | None = None
    """The value that it is about."""
    when: Callable[[int], object] | None = None
    """Whether it stands, given the classes that the subject may have there if no fast-math promise is believed."""
    related: Instruction | None = None
    """What `{there}` in the message refers to."""
    concerns_caller: bool = False
    """Whether, in a library's function, it is reported at every call."""


class ConstantOrigin(NamedTuple):
    constant: Value
    instruction: Instruction


class Bits(NamedTuple):
    """An integer that holds some of a float's bits."""

    source: Value
    format: Format
    kept: int
    """Which, as a mask of the float's encoding."""
    shift: int
    """How far they have moved to the right."""


def math_function(module: Module, call: Instruction) -> str | None:
    """The model's name for a function of `<math.h>` that is called here."""
    declared = module.functions.get(call.callee_name or "")
    if declared is None or declared.is_definition or not call.operands:
        return None
    return definition_of(declared.name, call, strict=False)


class SsaBody:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.is_pure = True
        """Whether it writes only to its own variables."""
        self.origins: dict[int, ConstantOrigin] = {}
        """By a constant's `id`, the store or the expanded call that it came from."""
        self.borrowed: dict[Instruction, Function] = {}
        """The instructions that are copies from an expanded function."""
        self.expanded: set[Instruction] = set()
        self.puns: set[Instruction] = set()
        """The casts and shifts that stand for a load of another type than was stored."""

    def origin(self, constant: Value) -> Instruction | None:
        found = self.origins.get(id(constant))
        return found.instruction if found else None

    @cached_property
    def instructions(self) -> list[Instruction]:
        """Each after those that dominate it."""
        return list(self.function.instructions())

    @cached_property
    def operations(self) -> dict[Instruction, FloatOperation]:
        return dict(operations(self.function))

    @cached_property
    def definitions(self) -> Definitions:
        return Definitions(self.function)

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(self.definitions, evaluator_for(self.function, Rules()))

    @cached_property
    def block_ended_by(self) -> dict[Instruction, str]:
        return {block.instructions[-1]: block.name for block in self.function.blocks}

    def operation(self, value: Value, *names: str) -> FloatOperation | None:
        """What computes a value, if it is one of the named operations or no name is given."""
        instruction = self.definitions.instruction(value)
        op = self.operations.get(instruction) if instruction else None
        return op if op and (not names or op.name in names) else None

    def beneath(self, value: Value, *names: str) -> Value:
        """The value under a few of these unary operations."""
        for _ in range(4):
            if op := self.operation(value, *names):
                value = op.operands[0]
        return value

    def users(self, value: Value) -> list[Instruction]:
        """The first few, so that a rule that asks this of every instruction stays linear."""
        return self.definitions.users.get(value.name, [])[:_MOST_USERS] if type(value) is Local else []

    def reached_from(self, seeds: Iterable[str], through: Container[str]) -> dict[str, str]:
        """The names that the seeds' values flow to by `phi`, `select` and the given operations, each with a seed."""

        def passes(user: Instruction) -> bool:
            op = self.operations.get(user)
            return op.name in through if op else user.opcode in ("phi", "select", "freeze")

        return self.definitions.flows_to(seeds, passes)

    @cached_property
    def bits(self) -> dict[str, Bits]:
        """The integers that are made from a float by a cast, shifts and masks."""
        found: dict[str, Bits] = {}
        for each in self.instructions:
            if each.opcode == "bitcast":
                f = format_of(each.operands[0].type)
                if f and f.stored_width == width_of(each.type):
                    found[each.name or ""] = Bits(each.operands[0], f, (1 << f.stored_width) - 1, 0)
            elif found and each.opcode in _BIT_STEPS and (step := _bit_step(each, found)):
                found[each.name or ""] = step
        return found

    def bits_in(self, value: Value) -> Bits | None:
        return self.bits.get(value.name) if type(value) is Local else None

    def confirmed(self, hits: list[Hit]) -> Iterator[Hit]:
        """Class analysis is costly, and so is run only for a function with a hit that asks for it."""
        waiting: dict[Instruction, list[Hit]] = {}
        for hit in hits:
            if hit.when:
                waiting.setdefault(hit.at, []).append(hit)
            else:
                yield hit
        if waiting:
            analysis = Classes(self.function, distrusted=_PROMISES)
            for instruction in analysis.walk():
                for hit in waiting.get(instruction, ()):
                    if hit.when and hit.subject and hit.when(analysis.of(hit.subject)):
                        yield hit


def _bit_step(instruction: Instruction, known: dict[str, Bits]) -> Bits | None:
    opcode, operands, width = instruction.opcode, instruction.operands, width_of(instruction.type)
    first, last = (operands[-1], operands[0]) if type(operands[0]) is not Local else (operands[0], operands[-1])
    before = known.get(first.name) if type(first) is Local and (opcode == "and" or first is operands[0]) else None
    amount = uniform_bits(last) if len(operands) == 2 else 0
    if before is None or amount is None or (opcode != "and" and amount >= width):
        return None
    shift = before.shift + {"lshr": amount, "ashr": amount, "shl": -amount}.get(opcode, 0)
    window = amount if opcode == "and" else (1 << width) - 1
    return before._replace(kept=before.kept & (window << shift if shift >= 0 else window >> -shift), shift=shift)


def constant_of(value: Value) -> tuple[Format, int] | None:
    """A float constant, or a vector of equal ones, in interchange layout."""
    f = format_of(value.type)
    bits = uniform_bits(value) if f else None
    return None if f is None or bits is None else (f, f.from_stored(bits))


def magnitude_of(value: Value) -> int | None:
    found = constant_of(value)
    return found[1] & ~found[0].sign_bit if found else None
