"""The values of a simulation: integers and addresses as polynomials, and floats as the operations that made them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

from llfp.ir.layout import DataLayout
from llfp.ir.types import FloatType, IntType, PointerType, Type
from llfp.solver.polynomials import ZERO, Polynomial, Unknowns, at_least, flag, unknown, unknowns_of
from llfp.terms.bits import any_, ite
from llfp.terms.term import FALSE, TRUE, Term

SIGNED, UNSIGNED = 1, 2
NULL = "null pointer"
"""The name of a root that is into no object."""
_serial = count()


class UnprovedError(Exception):
    """A step of the simulation fails. `claims` are the parts of a plan to blame."""

    def __init__(self, reason: str, *claims: object) -> None:
        super().__init__(reason)
        self.claims = [each for each in claims if each is not None]


class MayWrapError(UnprovedError):
    """The source may reach an object by an offset that has wrapped around."""


@dataclass(slots=True, eq=False)
class Integer:
    width: int
    value: Polynomial
    """It is congruent to the bits, unless they are poison."""
    poison: Term = FALSE
    fits: int = 0
    """Whether it is their very value, read as `SIGNED` or as `UNSIGNED`."""


@dataclass(slots=True, eq=False)
class Bit:
    holds: Term
    poison: Term = FALSE


class Root:
    """A pointer from outside, and the object that it is into. Offsets count from it."""

    def __init__(self, layout: DataLayout, type_: PointerType, name: str = "", align: int = 1) -> None:
        self.type, self.name, self.serial = type_, name, next(_serial)
        self.parameter: int | None = None
        self.width = layout.pointer_width(type_.address_space)
        self.modulus = modulus = 1 << self.width
        self.is_restricted = False
        """Whether no other root reaches what is written through it, nor it what they write."""
        self.may_escape = self.is_local = False
        self.is_fresh = False
        """Whether a `noalias` call has given it, so that no earlier pointer is into its object."""
        self.address = unknown(-modulus // align, 2 * modulus // align, is_data=True) * align
        """Congruent to its bits, and as near as can be to the object."""
        self.start, self.capacity = (unknown(-modulus, modulus, is_data=True) for _ in range(2))
        """How far pointers are in bounds, which is as far as the object may grow."""
        self.fixed_end: Polynomial | None = None
        self._ends: dict[object, Polynomial] = {}

    def end(self, epoch: object) -> Polynomial:
        """How far it may be accessed. A callee may change that."""
        if self.fixed_end is None and epoch not in self._ends:
            self._ends[epoch] = unknown(-self.modulus, self.modulus, is_data=True)
        return self.fixed_end or self._ends[epoch]

    def is_apart_from(self, other: Root) -> bool:
        """Whether what one of them writes is never accessed through the other."""
        if self is other or (self.name and other.name):
            return self is not other
        pairs = (self, other), (other, self)
        if any(a.is_fresh and (b.name or b.serial < a.serial) for a, b in pairs):
            return True
        # A pointer from memory or from a call may be based on a parameter that has escaped.
        return any(a.is_restricted and (b.name or b.parameter is not None or not a.may_escape) for a, b in pairs)

    def lies_in_memory(self) -> Term:
        """No object wraps around, or takes half the address space."""
        first, last = self.address + self.start, self.address + self.capacity
        return at_least(first) & ~at_least(last, self.modulus) & ~at_least(last - first, self.modulus // 2)

    def in_bounds(self, offset: Polynomial) -> Term:
        return at_least(offset - self.start) & at_least(self.capacity - offset)


@dataclass(slots=True, eq=False)
class Address:
    root: Root
    offset: Polynomial = ZERO
    poison: Term = FALSE
    trail: Term | None = TRUE
    """If only `inbounds` steps have led here, what an access then shows of the way. The offset has not wrapped."""


class Operator(NamedTuple):
    name: str
    """An opcode, the name of an intrinsic without its prefix and types, or `@` and that of a library function."""
    type: Type
    detail: str = ""
    """A predicate, or the metadata arguments of a constrained call, or the attributes of a library call."""
    field: int | None = None
    """Which of its results this is, if it has several."""


LEAF, CONSTANT, POISON, REGROUPED = "leaf", "constant", "poison", "regrouped"
_MAY_POISON = ("nnan", "ninf", "nofpclass", "nsw", "nuw", "exact", "disjoint", "nneg", "samesign")


class Expression:
    """One execution of an operation that the simulation does not look into, or a value that it starts from."""

    def __init__(
        self, operator: Operator, args: tuple[Expression, ...] = (), flags: frozenset[str] = frozenset()
    ) -> None:
        self.operator, self.args, self.flags, self.serial = operator, args, flags, next(_serial)
        self.name, self.type = operator.name, operator.type
        self.is_own: bool = any(each.is_own for each in args)
        """Whether it is the source's, and no value of the target is known to refine it."""
        self.integer: Integer | Bit | None = None
        """What the arithmetic knows it by, if it is no float."""
        self.is_determined = False
        """Whether all executions on these operands give one result."""
        self.is_tame = False
        """Whether it is known to be finite or poison, though no flag of its own says so."""
        self.frees_its_zero = False
        """Whether it is a variable of the source that is a zero only under `nsz`."""
        self.is_number = FALSE
        """A condition under which a leaf is no NaN."""

    @cached_property
    def poison(self) -> Term:
        if self.name in (CONSTANT, POISON, "freeze"):
            return TRUE if self.name == POISON else FALSE
        is_partial = self.name.removeprefix("experimental.constrained.") in (LEAF, "fptosi", "fptoui")
        own = flag() if is_partial or any(each.startswith(_MAY_POISON) for each in self.flags) else FALSE
        if self.name != "select":
            return any_([own, *(each.poison for each in self.args)])
        test, a, b = self.args
        assert isinstance(test.integer, Bit)
        return own | test.poison | ite(test.integer.holds, a.poison, b.poison)

    @cached_property
    def leaves(self) -> frozenset[Expression]:
        return frozenset([self] * (self.name == LEAF)).union(*(each.leaves for each in self.args))

    def __repr__(self) -> str:
        return f"{self.name}{self.operator.detail}#{self.serial}{list(self.args) or ''}"


Lane = Integer | Bit | Address | Expression
Lanes = list[Lane]


def leaf(type_: Type, poison: Term | None = None) -> Expression:
    made = Expression(Operator(LEAF, type_))
    if poison is not None:
        made.poison = poison
    return made


def any_integer(width: int, poison: Term, is_data: bool = True) -> Integer | Bit:
    if width == 1:
        return Bit(flag(), poison)
    return Integer(width, unknown(-1 << width - 1, (1 << width - 1) - 1, is_data), poison, SIGNED)


def any_number(type_: Type, poison: Term, is_data: bool = True) -> Lane:
    return any_integer(type_.width, poison, is_data) if isinstance(type_, IntType) else leaf(type_, poison)


def any_value(layout: DataLayout, type_: Type, poison: Term, is_data: bool = True) -> Lane:
    if isinstance(type_, PointerType):
        return Address(Root(layout, type_), ZERO, poison)
    return any_number(type_, poison, is_data)


def type_of(lane: Lane) -> IntType | FloatType | PointerType:
    if isinstance(lane, Expression):
        assert isinstance(lane.type, FloatType)
        return lane.type
    return lane.root.type if isinstance(lane, Address) else IntType(lane.width if isinstance(lane, Integer) else 1)


def unknowns_in(lane: Lane) -> Unknowns:
    """Those of an integer or of an address."""
    if isinstance(lane, Bit):
        return unknowns_of(lane.holds)
    return value.linear.unknowns if (value := position(lane)) else frozenset()


def position(lane: Lane) -> Polynomial | None:
    """The polynomial of an integer or of an address."""
    return lane.value if isinstance(lane, Integer) else lane.offset if isinstance(lane, Address) else None
