"""Floating-point counters, which `reassoc` lets the target compute as a start plus a multiple of a step."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from llfp.ieee.arithmetic import as_fraction
from llfp.ir.analysis.reachability import reachable
from llfp.ir.model import FAST_MATH_FLAGS, REWRITE_FLAGS
from llfp.ir.types import FloatType
from llfp.kernel.simulation.lanes import CONSTANT, SIGNED, Expression, Integer
from llfp.kernel.simulation.respelling import bits_of
from llfp.solver.facts import Facts
from llfp.solver.polynomials import ZERO, Polynomial, floor, is_zero, number, without_multiples
from llfp.terms.term import FALSE, Term

MULTIPLIED = "a counter is multiplied out under its flags"
_SCALE = 1 << 256  # coefficients are kept in fixed point
_MOST_TERMS, _FEW_BITS = 16, 2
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
    poison: Term = FALSE
    """That of its integers."""

    def plus(self, other: Real, times: Polynomial | int = 1) -> Real:
        terms = dict(self.terms)
        for product, factor in other.terms.items():
            terms[product] = terms.get(product, ZERO) + factor * times
        kept = {product: factor for product, factor in terms.items() if factor is not ZERO}
        inputs, flags = self.inputs | other.inputs, self.flags | other.flags
        return Real(kept, inputs, flags, self.slack + other.slack, self.poison | other.poison)

    def times(self, other: Real) -> Real | None:
        total = Real({}, self.inputs | other.inputs, self.flags | other.flags, poison=self.poison | other.poison)
        for a, b in ((one, two) for one in self.terms for two in other.terms):
            if without_multiples(factor := self.terms[a] * other.terms[b], _SCALE) is not ZERO:
                return None
            total = total.plus(Real({tuple(sorted(a + b, key=lambda each: each.serial)): floor(factor, _SCALE)}))
        return total

    def equals(self, other: Real, facts: Facts, slack: int = 0) -> bool:
        gaps = self.plus(other, -1).terms.items()
        return facts.holds(~(self.poison | other.poison)) and all(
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
        self.counters: dict[Expression, set[Expression]] = {}
        """Each with the floats that its start is made of."""
        self._is_step: dict[Expression, bool] = {}

    def __missing__(self, node: Expression) -> Real:
        found = self._opened(node)
        if not found or len(found.terms) > _MOST_TERMS:
            found = Real({(node,): number(_SCALE)}, frozenset([node]))
        return self.setdefault(node, found)

    def _opened(self, node: Expression) -> Real | None:
        if node.name == CONSTANT:
            return _constant(node)
        if node.name == "sitofp" and isinstance(count := node.args[0].integer, Integer):
            is_plain = count.fits & SIGNED and not node.flags
            return Real({(): count.value * _SCALE}, poison=node.args[0].poison) if is_plain else None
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
        self.counters[counter] = {each for product in self[first].terms for each in product}
        return self[counter].plus(added)

    def has_reached(self, value: Expression, expected: Real, facts: Facts) -> bool:
        found = self[value]
        return found.inputs <= expected.inputs and found.flags <= expected.flags and found.equals(expected, facts)

    def is_step(self, node: Expression) -> bool:
        """Whether `reassoc` additions lead to it from a counter."""
        if node not in self._is_step:
            is_sum = node.name in ("fadd", "fsub") and "reassoc" in node.flags
            self._is_step[node] = is_sum and any(each in self.counters or self.is_step(each) for each in node.args)
        return self._is_step[node]

    def may_replace(self, source: Expression, target: Expression, facts: Facts, is_carried: bool = False) -> bool:
        """Whether the source's flags let the target compute a later value of a counter in its own way."""
        if not (self.counters and self.is_step(source) and source.type == target.type):
            return False
        ours, theirs = self[source], self[target]
        steps = reachable([source], lambda user: (each for each in user.args if each.is_own or self.is_step(each)))
        operands = {each for step in steps for each in step.args if each not in steps}
        used = set[Expression]().union(*(self.counters[e] if e in self.counters else self[e].inputs for e in operands))
        if not (
            theirs.flags <= FAST_MATH_FLAGS.intersection(*(each.flags for each in steps)) and theirs.inputs <= used
        ):
            return False
        # One step has no constants to fold, unless the target has folded it into the start of another lane.
        if len(steps) == 1 and any(
            each in target.args or (is_carried and each.args) or not self[each].terms.get((), ZERO).constant
            for each in operands & self.counters.keys()
        ):
            return ours.equals(theirs, facts)
        # Folded constants may be off by their roundings, but by no more than a few of the number that they add up to.
        # What is carried on would drift, so it is held to the step.
        assert isinstance(source.type, FloatType)
        total = ours.terms.get((), ZERO)
        size = min((abs(times) for _, times in total.linear.items), default=0) if is_carried else abs(total.constant)
        limit = size >> source.type.format.precision - _FEW_BITS
        return ours.equals(theirs, facts, min(ours.slack + theirs.slack, limit) * bool(ours.slack))


def as_written(first: Expression, start: object) -> Expression:
    """A counter's first value, if it is `start + 0 * step`, without its licences. No step is taken, so it is exact."""
    while isinstance(start, Expression) and start.name == "phi" and start.is_own:
        start = start.args[0]
    if first.name == "fmul" and _is_nothing(first):
        return _unlicensed(first, first.args)
    others = [each for each in first.args if each is not start]
    if first.name not in ("fadd", "fsub") or len(others) != 1 or not _is_nothing(added := others[0]):
        return first
    added = _unlicensed(added, added.args) if added.args else added
    return _unlicensed(first, tuple(each if each is start else added for each in first.args))


def _is_nothing(node: Expression) -> bool:
    """A zero, or a product with one."""
    factors = [e.args[0] if e.name == "sitofp" else e for e in (node.args if node.name == "fmul" else [node])]
    return any(
        bits_of(e) == 0 or (isinstance(e.type, FloatType) and bits_of(e) == e.type.format.sign_bit) for e in factors
    )


def _unlicensed(node: Expression, args: tuple[Expression, ...]) -> Expression:
    return Expression(node.operator, args, node.flags - REWRITE_FLAGS)


def _constant(node: Expression) -> Real | None:
    assert isinstance(node.type, FloatType)
    f, bits = node.type.format, bits_of(node) or 0
    if bits & f.infinity == f.infinity or 0 < bits & ~f.sign_bit < f.least_normal:
        return None
    _, significand, exponent = f.unpack(bits)
    value, ulp = as_fraction(f, bits) * _SCALE, Fraction(2) ** exponent * _SCALE
    is_short = not significand % (1 << f.precision // 2)
    if value.denominator > 1:
        return None
    return Real({(): number(int(value))} if value else {}, slack=0 if is_short else int(ulp))
