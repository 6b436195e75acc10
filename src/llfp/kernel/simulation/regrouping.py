"""Sums, products, minima and maxima that the source's flags let the target take in another order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from llfp.ir.analysis.reachability import reachable
from llfp.ir.model import FAST_MATH_FLAGS, REWRITE_FLAGS
from llfp.ir.types import FloatType
from llfp.kernel.simulation.lanes import REGROUPED, Bit, Expression
from llfp.kernel.simulation.operations import EXCLUSIONS, GREATER, LESS, PREDICATES, bits_of, is_tame
from llfp.kernel.simulation.state import Pair
from llfp.solver.facts import Facts
from llfp.terms.bits import all_, any_, ite
from llfp.terms.term import FALSE, Term

_KINDS = {
    "fadd": "sum", "fsub": "sum", "fmul": "product",
    "maxnum": "max", "maximum": "max", "maximumnum": "max", "minnum": "min", "minimum": "min", "minimumnum": "min",
}  # fmt: skip
_NEEDED = {"sum": {"reassoc"}, "product": {"reassoc"}, "max": {"nnan", "nsz"}, "min": {"nnan", "nsz"}}
_MOST_PARTS = 16384


class Part(NamedTuple):
    value: Expression
    is_negated: bool = False
    tests: frozenset[tuple[Expression, bool]] = frozenset()
    """It counts only where these have these results."""


Parts = Counter[Part]


def _as_extremum(node: Expression) -> str | None:
    """Whether a `select` takes the greater or the lesser of what it compares."""
    test, a, b = node.args
    if test.name != "fcmp" or {a, b} != set(test.args) or a is b:
        return None
    if (order := PREDICATES.index(test.operator.detail) & (GREATER | LESS)) not in (GREATER, LESS):
        return None
    return "max" if (order == GREATER) == (a is test.args[0]) else "min"


def kind_of(node: Expression) -> str | None:
    """That of the operation at its top."""
    pending, seen = [node], set()
    for each in pending:
        if found := _KINDS.get(each.name) or (each.name == "select" and _as_extremum(each)):
            return found
        if each.name in ("select", "phi", "fneg", REGROUPED) and each not in seen:
            seen.add(each)
            pending += each.args[each.name == "select" :]
    return None


class _Chain:
    """An expression, taken apart as far as it is of one kind."""

    def __init__(self, root: Expression, kind: str, is_source: bool, stops: Container[Expression]) -> None:
        self.kind, self._is_source, self._stops = kind, is_source, stops
        self.nodes: dict[Expression, Parts] = {}
        self.inner: set[Expression] = set()
        """The operations that were passed on the way to those."""
        self.steps: list[frozenset[str]] = []
        """The flags of its operations, but for those that a cut has left in the source."""
        self.passed: set[str] = set()
        """The flags of its selects, phis and negations."""
        self.regrouped: list[Expression] = []
        self.root, self.parts = root, self._parts(root, is_real=True)

    def opened(self) -> set[Expression]:
        """All that was taken apart."""
        return self.inner.union(each for each, parts in self.nodes.items() if each.args and Part(each) not in parts)

    def _parts(self, node: Expression, is_real: bool) -> Parts:
        if node not in self.nodes:
            opened = None if node in self._stops else self._opened(node, is_real)
            self.nodes[node] = Parts() if self._is_neutral(node) else Parts([Part(node)]) if opened is None else opened
        return self.nodes[node]

    def _is_neutral(self, node: Expression) -> bool:
        if (bits := bits_of(node)) is None or not isinstance(node.type, FloatType):
            return False
        f = node.type.format
        return not bits & ~f.sign_bit if self.kind == "sum" else self.kind == "product" and bits == f.one

    def _opened(self, node: Expression, is_real: bool) -> Parts | None:
        kind, args, flags = self.kind, node.args, node.flags
        if node.name == REGROUPED:
            self.regrouped.append(node)
            return self._parts(args[0], is_real=False) if kind_of(node) == kind else None
        if node.name == "phi" or (node.name == "fneg" and kind == "sum"):
            self.passed |= flags
            return _negated(self._parts(args[0], is_real)) if node.name == "fneg" else self._parts(args[0], is_real)
        if node.name == "select" and kind in ("sum", "product"):
            self.passed |= flags - EXCLUSIONS if all(map(is_tame, args[1:])) else flags
            a, b = (self._parts(each, is_real) for each in args[1:])
            return (a & b) + _where(a - b, args[0], True) + _where(b - a, args[0], False)
        if kind in ("sum", "product"):
            return self._flattened(node, is_real) if self._is_step(node) else None
        if node.name == "select" and _as_extremum(node) == kind:
            # `nsz` on the comparison frees nothing, and `nnan` on the select says nothing of the other operand.
            flags = args[0].flags - {"nsz"} | (
                flags & {"nsz"} if self._is_source and is_real else flags | args[0].flags
            )
            args = args[1:]
        elif _KINDS.get(node.name) != kind:
            return None
        if self._is_source and not flags >= _NEEDED[kind]:
            return None
        self.steps += [flags] * is_real
        a, b = (self._parts(each, is_real) for each in args)
        return a | b

    def _is_step(self, node: Expression) -> bool:
        is_free = not self._is_source or node.flags >= _NEEDED[self.kind]
        return _KINDS.get(node.name) == self.kind and is_free and node not in self._stops

    def _flattened(self, root: Expression, is_real: bool) -> Parts | None:
        """Without recursion, since a loop that is followed to its end makes a long chain."""
        found, pending = Parts(), [(root, False)]
        for node, is_negated in pending:
            if len(pending) > _MOST_PARTS:
                return None
            if self._is_step(node):
                self.inner.add(node)
                self.steps += [node.flags] * is_real
                pending += (node.args[0], is_negated), (node.args[1], is_negated != (node.name == "fsub"))
            else:
                parts = self._parts(node, is_real)
                found.update(_negated(parts) if is_negated else parts)
        return found


def _negated(parts: Parts) -> Parts:
    return Parts({each._replace(is_negated=not each.is_negated): count for each, count in parts.items()})


def _where(parts: Parts, test: Expression, result: bool) -> Parts:
    found = Parts()
    for each in (each for each in parts if (test, not result) not in each.tests):
        found[each._replace(tests=each.tests | {(test, result)})] += parts[each]
    return found


def _poison_of_tests(chain: _Chain) -> Term:
    """When a `select` of a sum or a product makes it poison."""
    found: dict[Expression, Term] = {}
    for node in sorted(chain.opened(), key=lambda each: each.serial):
        below = [found.get(each, FALSE) for each in node.args]
        if node.name == "select" and isinstance(test := node.args[0].integer, Bit):
            found[node] = node.args[0].poison | ite(test.holds, *below[1:])
        else:
            found[node] = any_(below)
    return found.get(chain.root, FALSE)


def _is_sure(chain: _Chain, promised: frozenset[str]) -> bool:
    """Whether the source is poison wherever a part is what the target's flags exclude."""
    opened = chain.opened()

    def unguarded(node: Expression) -> list[Expression]:
        is_passed = node in opened and node.name in ("select", "phi", "fneg") and not node.flags >= promised
        return list(node.args[node.name == "select" :]) if is_passed else []

    def is_extremum(node: Expression) -> bool:
        return node in opened and node.name == "select" and chain.kind in ("max", "min")

    ends = (each for each in reachable([chain.root], lambda e: [] if is_extremum(e) else unguarded(e)))
    return all(is_extremum(each) or unguarded(each) or is_tame(each, promised) for each in ends)


def regroup(pair: Pair, facts: Facts, flushes: bool) -> list[Pair] | None:
    """What is left to prove if the target's value is a licensed regrouping of the source's."""
    source, target = pair.source, pair.target
    assert isinstance(source, Expression) and isinstance(target, Expression)
    if not (kind := kind_of(target) or kind_of(source)) or (flushes and kind in ("max", "min")):
        return None
    whole = _Chain(source, kind, True, ())
    theirs = _Chain(target, kind, False, whole.inner.union(whole.nodes))
    ours = _Chain(source, kind, True, {each for each, parts in theirs.nodes.items() if Part(each) in parts})
    if not ours.steps:
        # The flags are then those of the loop that starts here, and are compared when it comes round.
        is_chosen = kind in ("sum", "product") and _poison_of_tests(theirs) is not FALSE
        is_start = pair.starts and pair.starts.isdisjoint(theirs.opened()) and not ours.regrouped
        return [] if is_start and ours.parts == theirs.parts and not is_chosen else None
    if not source.is_own:  # the target has it too, as it is written
        return None
    common, used = FAST_MATH_FLAGS.intersection(*ours.steps), theirs.passed.union(*theirs.steps)
    if not used - (REWRITE_FLAGS if kind in ("max", "min") else set()) <= common or not _is_sure(
        ours, EXCLUSIONS & used
    ):
        return None
    if kind in ("sum", "product") and not facts.holds(_poison_of_tests(ours) | ~_poison_of_tests(theirs)):
        return None
    return _paired(ours.parts - theirs.parts, theirs.parts - ours.parts, pair)


def _paired(ours: Parts, theirs: Parts, pair: Pair) -> list[Pair] | None:
    """Parts that are other expressions go together if they are made from the same leaves."""
    waiting: dict[object, list[Part]] = {}
    for each in theirs.elements():
        waiting.setdefault((each.value.leaves, *each[1:]), []).append(each)
    found = []
    for each in ours.elements():
        if not (alike := waiting.get((each.value.leaves, *each[1:]))):
            return None
        bits = ((test.integer, result) for test, result in each.tests)
        guard = all_(bit.holds if result else ~bit.holds for bit, result in bits if isinstance(bit, Bit))
        found.append(Pair(each.value, alike.pop().value, pair.guard & guard, pair.claim))
    return None if any(waiting.values()) else found
