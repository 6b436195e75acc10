"""Floating-point counters, which `reassoc` lets the target compute as a start plus a multiple of a step."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

from llfp.ieee.arithmetic import as_fraction
from llfp.ir.analysis.reachability import reachable
from llfp.ir.model import FAST_MATH_FLAGS, REWRITE_FLAGS
from llfp.ir.types import FloatType
from llfp.kernel.simulation.lanes import CONSTANT, SIGNED, Expression, Integer
from llfp.solver.facts import Facts
from llfp.solver.polynomials import ZERO, Polynomial, floor, is_zero, number, without_multiples
from llfp.terms.term import FALSE

MULTIPLIED = "a counter is multiplied out under its flags"
_SCALE = 1 << 256  # coefficients are kept in fixed point
_MOST_TERMS = 16
Product = tuple[Expression, ...]


class Real(NamedTuple):
    """What a float would be if nothing rounded: a sum of products of other floats, with integers in the factors."""

    terms: Mapping[Product, Polynomial]
    inputs: frozenset[Expression] = frozenset()
    """Those floats, and any that cancel."""
    flags: frozenset[str] = frozenset()
    """Of all its operations."""
    slack: int = 0
    """By how much its constants may be off, if they were rounded when they were folded."""

    def plus(self, other: Real, times: Polynomial | int = 1) -> Real:
        terms = dict(self.terms)
        for product, factor in other.terms.items():
            terms[product] = terms.get(product, ZERO) + factor * times
        kept = {product: factor for product, factor in terms.items() if factor is not ZERO}
        return Real(kept, self.inputs | other.inputs, self.flags | other.flags, self.slack + other.slack)

    def times(self, other: Real) -> Real | None:
        total = Real({}, self.inputs | other.inputs, self.flags | other.flags)
        for a, b in ((one, two) for one in self.terms for two in other.terms):
            if without_multiples(factor := self.terms[a] * other.terms[b], _SCALE) is not ZERO:
                return None
            total = total.plus(Real({tuple(sorted(a + b, key=lambda each: each.serial)): floor(factor, _SCALE)}))
        return total

    def equals(self, other: Real, facts: Facts, slack: int = 0) -> bool:
        gaps = self.plus(other, -1).terms.items()
        return all(
            (not product and abs(facts.solved(gap).value or slack + 1) <= slack) or facts.decided(is_zero(gap)).value
            for product, gap in gaps
        )


class Step(NamedTuple):
    """What one iteration adds to a counter."""

    addends: tuple[tuple[Expression, int], ...]
    """Each with its sign."""
    flags: frozenset[str]


class Reals(dict[Expression, Real]):
    """A cut gives one to each counter of the target. Others are found through operations that have `reassoc`."""

    def __init__(self) -> None:
        self.counters: set[Expression] = set()

    def __missing__(self, node: Expression) -> Real:
        found = self._opened(node)
        if not found or len(found.terms) > _MOST_TERMS:
            found = Real({(node,): number(_SCALE)}, frozenset([node]))
        return self.setdefault(node, found)

    def _opened(self, node: Expression) -> Real | None:
        if node.name == CONSTANT:
            return _constant(node)
        if node.name == "sitofp" and isinstance(count := node.args[0].integer, Integer):
            is_plain = count.fits & SIGNED and node.args[0].poison is FALSE and not node.flags
            return Real({(): count.value * _SCALE}) if is_plain else None
        if node.name not in ("fadd", "fsub", "fmul") or "reassoc" not in node.flags:
            return None
        a, b = (self[each] for each in node.args)
        found = a.times(b) if node.name == "fmul" else a.plus(b, -1 if node.name == "fsub" else 1)
        return found and found._replace(flags=found.flags | node.flags)

    def start(self, counter: Expression, first: Expression, step: Step, laps: Polynomial) -> Real:
        """Make a leaf a counter that has gone so many laps. Gives what it must be after one more."""
        added = Real({}, flags=step.flags)
        for addend, sign in step.addends:
            added = added.plus(self[addend], sign)
        self[counter] = self[first].plus(added._replace(slack=0), laps)
        self.counters.add(counter)
        return self[counter].plus(added)

    def has_reached(self, value: Expression, expected: Real, facts: Facts) -> bool:
        found = self[value]
        return found.inputs <= expected.inputs and found.flags <= expected.flags and found.equals(expected, facts)

    def is_step(self, node: Expression) -> bool:
        """Whether `reassoc` additions lead to it from a counter."""
        is_sum = node.name in ("fadd", "fsub") and "reassoc" in node.flags
        return is_sum and any(each in self.counters or self.is_step(each) for each in node.args)

    def may_replace(self, source: Expression, target: Expression, facts: Facts) -> bool:
        """Whether the source's flags let the target compute a later value of a counter in its own way."""
        if not (self.counters and self.is_step(source)):
            return False
        ours, theirs = self[source], self[target]
        is_licensed = theirs.flags <= FAST_MATH_FLAGS.intersection(*(each.flags for each in self._steps(source)))
        used = {each for product in ours.terms for each in product}
        return is_licensed and theirs.inputs <= used and ours.equals(theirs, facts, theirs.slack * bool(ours.slack))

    def _steps(self, node: Expression) -> Iterable[Expression]:
        """The operations that are rewritten."""
        return reachable([node], lambda user: (each for each in user.args if each.is_own or self.is_step(each)))


def as_written(first: Expression, start: object, depth: int = 2) -> Expression:
    """A counter's first value, as `start + 0 * step`, without its licences. No step has been taken, so it is exact."""
    if first is start or not depth or first.name not in ("fadd", "fsub", "fmul") or "reassoc" not in first.flags:
        return first
    args = tuple(as_written(each, start, depth - 1) for each in first.args)
    return Expression(first.operator, args, first.flags - REWRITE_FLAGS)


def _constant(node: Expression) -> Real | None:
    assert isinstance(node.type, FloatType)
    f, bits = node.type.format, int(node.operator.detail)
    if bits & f.infinity == f.infinity or 0 < bits & ~f.sign_bit < f.least_normal:
        return None
    _, significand, exponent = f.unpack(bits)
    value, ulp = as_fraction(f, bits) * _SCALE, Fraction(2) ** exponent * _SCALE
    is_short = not significand % (1 << f.precision // 2)
    if value.denominator > 1:
        return None
    return Real({(): number(int(value))} if value else {}, slack=0 if is_short else int(ulp))
