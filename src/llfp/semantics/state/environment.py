"""The floating-point environment: rounding mode, denormal modes, sticky flags and trap masks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from llfp.ieee.rounding import MODES, NEAREST
from llfp.ieee.targets import EXCEPTION_NAMES, UNDERFLOW
from llfp.terms.bits import and_, extract, ite, or_, ult
from llfp.terms.floats import MODE_WIDTH
from llfp.terms.term import FALSE, TRUE, Term, constant

Flags = tuple[Term, ...]
"""One Boolean for each exception."""
NO_FLAGS: Flags = (FALSE,) * len(EXCEPTION_NAMES)

DENORMAL_MODES = ("ieee", "preserve-sign", "positive-zero")
IEEE, PRESERVE_SIGN = map(DENORMAL_MODES.index, ("ieee", "preserve-sign"))
DENORMAL_NAMES = ("output denormals", "input denormals", "float output denormals", "float input denormals")

UNTOUCHED = (constant(32, 0),)

Unknown = Callable[[str, int], Term]
"""Gives an arbitrary value of a width, for a name."""


def below(value: Term, limit: int, default: int) -> Term:
    """An arbitrary bit-vector as one of `limit` modes."""
    return ite(ult(value, constant(value.sort, limit)), value, constant(value.sort, default))


def union(a: Flags, b: Sequence[Term]) -> Flags:
    return a if b in (a, NO_FLAGS) else tuple(map(or_, a, b))


def masked(a: Sequence[Term], b: Sequence[Term]) -> Flags:
    return NO_FLAGS if NO_FLAGS in (a, b) else tuple(map(and_, a, b))


def only_if(condition: Term, flags: Flags) -> Flags:
    return flags if condition is TRUE else masked(flags, (condition,) * len(flags))


def split(word: Term) -> Flags:
    return tuple(extract(word, bit, 1) for bit in range(len(EXCEPTION_NAMES)))


class Environment(NamedTuple):
    rounding: Term
    denormals: tuple[Term, ...]
    """What `dynamic` stands for, in the order of `DENORMAL_NAMES`."""
    enabled: Flags
    """The exceptions that trap."""
    must: Flags
    """The flags that are sure to be set."""
    may: Flags
    must_trap: Flags = NO_FLAGS
    """What is sure to have been raised with its trap enabled. Clearing a flag does not undo that."""
    may_trap: Flags = NO_FLAGS
    other_flag: tuple[Term, ...] = UNTOUCHED
    """One term for all that has been done to the flag for subnormal operands, whose value is not modelled."""

    @property
    def modes(self) -> tuple[Term, ...]:
        return self.rounding, *self.denormals, *self.enabled

    @staticmethod
    def default() -> Environment:
        ieee = (constant(2, IEEE),) * len(DENORMAL_NAMES)
        return Environment(constant(MODE_WIDTH, NEAREST), ieee, NO_FLAGS, NO_FLAGS, NO_FLAGS)

    @staticmethod
    def arbitrary(unknown: Unknown) -> Environment:
        flags = tuple(unknown(f"{name} flag", 1) for name in EXCEPTION_NAMES)
        return Environment(
            # All bits clear is the default, since the search for a simple counterexample clears bits.
            below(unknown("rounding mode", MODE_WIDTH) ^ constant(MODE_WIDTH, NEAREST), len(MODES), NEAREST),
            tuple(below(unknown(name, 2), len(DENORMAL_MODES), IEEE) for name in DENORMAL_NAMES),
            tuple(unknown(f"{name} trap", 1) for name in EXCEPTION_NAMES),
            flags,
            flags,
        )

    def raising(self, must: Flags, may: Flags) -> Environment:
        return Environment(
            self.rounding,
            self.denormals,
            self.enabled,
            union(self.must, must),
            union(self.may, may),
            union(self.must_trap, masked(must, self.enabled)),
            union(self.may_trap, masked(may, self.enabled)),
            self.other_flag,
        )

    def with_tiny(self, must: Term, may: Term) -> Environment:
        """After a tiny result, which traps as underflow even if it is exact."""

        def trapped(before: Flags, tiny: Term) -> Flags:
            now = before[UNDERFLOW] | (tiny & self.enabled[UNDERFLOW])
            return (*before[:UNDERFLOW], now, *before[UNDERFLOW + 1 :])

        return self._replace(must_trap=trapped(self.must_trap, must), may_trap=trapped(self.may_trap, may))

    def otherwise(self, condition: Term, other: Environment) -> Environment:
        """This environment if the condition holds, else the other."""
        rest = (
            tuple(ite(condition, x, y) for x, y in zip(a, b, strict=True))
            for a, b in zip(self[1:], other[1:], strict=True)
        )
        return Environment(ite(condition, self.rounding, other.rounding), *rest)
