"""Sums, products, minima and maxima that the source's flags let the target take in another order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from llfp.ir.analysis.reachability import reachable
from llfp.ir.model import FAST_MATH_FLAGS, REWRITE_FLAGS
from llfp.ir.types import FloatType
from llfp.kernel.simulation.lanes import POISON, REGROUPED, Bit, Expression, Operator
from llfp.kernel.simulation.operations import EXCLUSIONS, GREATER, LESS, PREDICATES, is_tame
from llfp.kernel.simulation.respelling import bits_of
from llfp.kernel.simulation.state import Pair, State
from llfp.kernel.simulation.totals import ASSOCIATIVE, NEEDED
from llfp.solver.facts import Facts
from llfp.solver.polynomials import ONE, ZERO, Polynomial, choose, is_zero
from llfp.terms.bits import all_, any_, ite
from llfp.terms.term import FALSE, TRUE, Term

_KINDS = {
    "fadd": "sum", "fsub": "sum", "fmuladd": "sum", "fmul": "product",
    "maxnum": "max", "maximum": "max", "maximumnum": "max", "minnum": "min", "minimum": "min", "minimumnum": "min",
}  # fmt: skip
"""An associative operation is also a kind of its own."""
_COUNTED, _EXTREMA = ("sum", "product"), ("max", "min")
_MOST_PARTS = 16384
_FUSED = "fused product"
"""The name of the part that an `fmuladd` adds, which it need not round."""


class Part(NamedTuple):
    value: Expression
    is_negated: bool = False
    tests: frozenset[tuple[Expression, bool]] = frozenset()
    """It counts only where these have these results."""

    @property
    def condition(self) -> Term:
        bits = ((test.integer, result) for test, result in self.tests)
        return all_(bit.holds if result else ~bit.holds for bit, result in bits if isinstance(bit, Bit))


Parts = Counter[Part]
Products = dict[tuple[Expression, ...], Expression]


def _as_extremum(node: Expression) -> str | None:
    """Whether a `select` takes the greater or the lesser of what it compares."""
    test, a, b = node.args
    if test.name != "fcmp" or {a, b} != set(test.args):
        return None
    if (order := PREDICATES.index(test.operator.detail) & (GREATER | LESS)) not in (GREATER, LESS):
        return None
    return "max" if (order == GREATER) == (a is test.args[0]) else "min"


def _has_two_arms(node: Expression) -> bool:
    return node.name == "select" and node.args[1] is not node.args[2]


def _is_identity(kind: str, node: Expression, flags: Container[str]) -> bool:
    """Whether it is a constant that changes no other part, among numbers that these flags allow."""
    if (bits := bits_of(node)) is None or not isinstance(node.type, FloatType):
        return False
    f = node.type.format
    if kind in _COUNTED:
        return not bits & ~f.sign_bit if kind == "sum" else bits == f.one
    return kind in _EXTREMA and bits == (f.largest if "ninf" in flags else f.infinity) | f.sign_bit * (kind == "max")


def kind_of(node: Expression) -> str | None:
    """That of the operation at its top."""
    pending, seen = [node], set()
    for each in pending:
        if found := _KINDS.get(each.name) or (_has_two_arms(each) and _as_extremum(each)):
            return found
        if each.name in ("select", "phi", "fneg", REGROUPED) and each not in seen:
            seen.add(each)
            pending += each.args[each.name == "select" :]
    return None


class _Chain:
    """An expression, taken apart as far as it is of one kind."""

    def __init__(
        self, root: Expression, kind: str, is_source: bool, stops: Container[Expression], fused: Products
    ) -> None:
        self.kind, self._is_source, self._stops, self._fused = kind, is_source, stops, fused
        self.nodes: dict[Expression, Parts] = {}
        self.inner: set[Expression] = set()
        """The operations that were passed on the way to those."""
        self.steps: list[frozenset[str]] = []
        """The flags of its operations, but for those that a cut has left in the source."""
        self.passed: set[str] = set()
        """The flags of its selects, phis and negations."""
        self.regrouped: list[Expression] = []
        self.conditional: set[Expression] = set()
        """The selects that decide which parts count."""
        self.root, self.parts = root, self._parts(root, is_real=True)

    def opened(self) -> set[Expression]:
        """All that was taken apart."""
        return self.inner.union(each for each, parts in self.nodes.items() if each.args and Part(each) not in parts)

    def _parts(self, node: Expression, is_real: bool) -> Parts:
        if node not in self.nodes:
            opened = None if node in self._stops else self._opened(node, is_real)
            is_neutral = self.kind in _COUNTED and _is_identity(self.kind, node, ())
            self.nodes[node] = Parts() if is_neutral else Parts([Part(node)]) if opened is None else opened
        return self.nodes[node]

    def _skips_a_step(self, select: Expression) -> bool:
        """Whether it leaves a part out of an extremum, and is not just how a part is computed."""

        def operands(node: Expression) -> tuple[Expression, ...]:
            is_passed = node.name in ("select", "phi") or _KINDS.get(node.name) == self.kind
            return node.args[node.name == "select" :] if is_passed else ()

        if self.kind not in _EXTREMA or _as_extremum(select):
            return False
        a, b = ({*reachable([each], operands)} for each in select.args[1:])
        fillers = (e for e in a | b if any(_is_identity(self.kind, e, flags) for flags in ((), EXCLUSIONS)))
        return bool(a & b) or any(fillers) or any(each.name == POISON for each in a | b)

    def _opened(self, node: Expression, is_real: bool) -> Parts | None:
        kind, args, flags = self.kind, node.args, node.flags
        if node.name == REGROUPED:
            self.regrouped.append(node)
            return self._parts(args[0], is_real=False) if kind in (kind_of(node), args[0].name) else None
        if node.name == "phi" or (node.name == "fneg" and kind == "sum"):
            self.passed |= flags
            return _negated(self._parts(args[0], is_real)) if node.name == "fneg" else self._parts(args[0], is_real)
        if node.name == "select" and (kind in _COUNTED or self._skips_a_step(node)):
            self.conditional.add(node)
            self.passed |= flags - EXCLUSIONS if all(map(is_tame, args[1:])) else flags
            a, b = (self._parts(each, is_real) for each in args[1:])
            return (a & b) + _where(a - b, args[0], True) + _where(b - a, args[0], False)
        if kind in _COUNTED:
            return self._flattened(node, is_real) if self._is_step(node) else None
        order = _as_extremum(node) if node.name == "select" and kind in _EXTREMA else None
        if order == kind or (order and not _has_two_arms(node)):
            # `nsz` on the comparison frees nothing, and `nnan` on the select says nothing of the other operand.
            flags = args[0].flags - {"nsz"} | (
                flags & {"nsz"} if self._is_source and is_real else flags | args[0].flags
            )
            args = args[1:]
        elif kind not in (_KINDS.get(node.name), node.name):
            return None
        if self._is_source and not flags.issuperset(NEEDED.get(kind, ())):
            return None
        self.steps += [flags] * is_real
        a, b = (self._parts(each, is_real) for each in args)
        return a | b

    def _is_step(self, node: Expression) -> bool:
        is_free = not (self._is_source or node.name == "fmuladd") or node.flags >= NEEDED[self.kind]
        return _KINDS.get(node.name) == self.kind and is_free and node not in self._stops

    def _operands(self, step: Expression) -> tuple[Expression, ...]:
        if step.name != "fmuladd":
            return step.args
        factors = step.args[:2]
        return self._fused.setdefault(factors, Expression(Operator(_FUSED, step.type), factors)), step.args[2]

    def _flattened(self, root: Expression, is_real: bool) -> Parts | None:
        """Without recursion, since a loop that is followed to its end makes a long chain."""
        found, pending = Parts(), [(root, False)]
        for node, is_negated in pending:
            if len(pending) > _MOST_PARTS:
                return None
            if self._is_step(node):
                self.inner.add(node)
                self.steps += [node.flags] * is_real
                first, second = self._operands(node)
                pending += (first, is_negated), (second, is_negated != (node.name == "fsub"))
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
    """When the test of a conditional part makes it poison."""
    found: dict[Expression, Term] = {}
    for node in sorted(chain.opened(), key=lambda each: each.serial):
        below = [found.get(each, FALSE) for each in node.args]
        if node in chain.conditional and isinstance(test := node.args[0].integer, Bit):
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
        return node in opened and node.name == "select" and node not in chain.conditional

    ends = (each for each in reachable([chain.root], lambda e: [] if is_extremum(e) else unguarded(e)))
    return all(is_extremum(each) or unguarded(each) or is_tame(each, promised) for each in ends)


def frees_its_zero(value: Expression) -> bool:
    """Whether it is a zero only under `nsz`. A first value that no step touches keeps its sign."""

    def arms(node: Expression) -> tuple[Expression, ...]:
        is_passed = node.name in ("select", "phi", "fneg") and "nsz" not in node.flags
        return node.args[node.name == "select" :] if is_passed else ()

    def is_free(end: Expression) -> bool:
        assert isinstance(end.type, FloatType)
        return end.frees_its_zero or "nsz" in end.flags or bool((bits_of(end) or 0) & ~end.type.format.sign_bit)

    return all(arms(each) or is_free(each) for each in reachable([value], arms))


def regroup(pair: Pair, facts: Facts, flushes: bool) -> list[Pair] | None:
    """What is left to prove if the target's value is a licensed regrouping of the source's."""
    assert isinstance(pair.source, Expression) and isinstance(pair.target, Expression)
    if not (kind := kind_of(pair.target) or kind_of(pair.source)) or (flushes and kind in _EXTREMA):
        return None
    ours, theirs = _chains(pair.source, pair.target, kind)
    if (parts := _compared(pair, ours, theirs, facts)) is not None or not ours.conditional:
        return parts
    # The source may have followed a step of the target in one arm only, so what they share is taken apart too.
    ours = _Chain(pair.source, kind, True, (), fused := Products())
    return _compared(pair, ours, _Chain(pair.target, kind, False, (), fused), facts)


def reorder(state: State, pair: Pair, flushes: bool) -> list[Pair] | None:
    """As `regroup`, for an associative operation, which needs no licence. It makes the choices of each step."""
    source, target = pair.source, pair.target
    assert isinstance(source, Expression) and isinstance(target, Expression)
    if flushes or target.name not in ASSOCIATIVE:
        return None
    ours, theirs = _chains(source, target, target.name)
    steps = [each for each in ours.opened() if each.is_own]
    # Only the steps of an earlier loop's cut may be the target's, since their choices are still the source's to make.
    free = {*steps, *reachable(ours.regrouped, lambda node: node.args)}
    if not ours.opened() <= free or any(each in state.spent or each in state.proved for each in steps):
        return None
    if (parts := _compared(pair, ours, theirs, state.facts)) is not None:
        state.spent.update(dict.fromkeys(steps, (pair,)))
        state.proved.update({source: target} if source.is_own and pair.guard is TRUE and not pair.starts else {})
    return parts


def _chains(source: Expression, target: Expression, kind: str) -> tuple[_Chain, _Chain]:
    """Each stops where the other has to."""
    whole = _Chain(source, kind, True, (), fused := Products())
    theirs = _Chain(target, kind, False, whole.inner.union(whole.nodes), fused)
    stops = {each for each, parts in theirs.nodes.items() if Part(each) in parts}
    return _Chain(source, kind, True, stops, fused), theirs


def _compared(pair: Pair, ours: _Chain, theirs: _Chain, facts: Facts) -> list[Pair] | None:
    kind = ours.kind
    if not ours.steps:
        # The flags are then those of the loop that starts here, and are compared when it comes round.
        is_start = pair.starts and pair.starts.isdisjoint(theirs.opened()) and not ours.regrouped
        return [] if is_start and ours.parts == theirs.parts and _poison_of_tests(theirs) is FALSE else None
    if not ours.root.is_own:  # the target has it too, as it is written
        return None
    common, used = FAST_MATH_FLAGS.intersection(*ours.steps), theirs.passed.union(*theirs.steps)
    if not used - (set() if kind in _COUNTED else REWRITE_FLAGS) <= common:
        return None
    promised, left = EXCLUSIONS & used, theirs.parts
    if kind in _EXTREMA and (ours.conditional or theirs.conditional):
        promised |= {"nnan"}  # a NaN that no step of the source meets would be lost
    is_skipped = ours.conditional or (kind in _EXTREMA and theirs.conditional)
    if is_skipped and (kind in _EXTREMA or "nsz" in used) and not frees_its_zero(ours.root):
        return None
    if fillers := [e for e in left if e not in ours.parts and _is_identity(kind, e.value, used)]:
        left = Parts({each: count for each, count in left.items() if each not in fillers})
    if not (_is_sure(ours, promised) and facts.holds(_poison_of_tests(ours) | ~_poison_of_tests(theirs))):
        return None
    return _paired(*_unlike(ours.parts, left, kind in _COUNTED, facts), pair, facts, common)


def _unlike(ours: Parts, theirs: Parts, is_counted: bool, facts: Facts) -> tuple[Parts, Parts]:
    """Without the values that count as often on both sides, however their conditions are written."""

    def times(parts: Parts, value: Expression, is_negated: bool) -> Polynomial:
        found = [each for each in parts.elements() if each[:2] == (value, is_negated)]
        conditions = [each.condition for each in found] if is_counted else [any_(each.condition for each in found)]
        return sum((choose(each, ONE, ZERO) for each in conditions), ZERO)

    left = ours - theirs, theirs - ours
    chosen = dict.fromkeys(each[:2] for side in left for each in side if each.tests)
    alike = {each for each in chosen if facts.holds(is_zero(times(ours, *each) - times(theirs, *each)))}
    first, second = (Parts({each: count for each, count in side.items() if each[:2] not in alike}) for side in left)
    return first, second


def _paired(ours: Parts, theirs: Parts, pair: Pair, facts: Facts, flags: frozenset[str]) -> list[Pair] | None:
    """Parts that are other expressions go together if they are made from the same leaves, and count together."""
    waiting: dict[object, list[Part]] = {}
    for each in theirs.elements():
        waiting.setdefault((each.value.leaves, each.is_negated), []).append(each)
    found = list[Pair]()
    for each in ours.elements():
        alike = waiting.get((each.value.leaves, each.is_negated), [])
        if not (other := next((e for e in alike[::-1] if facts.holds(~(e.condition ^ each.condition))), None)):
            return None
        alike.remove(other)
        if not (values := _corresponding(each.value, other.value, flags)):
            return None
        found += (Pair(a, b, pair.guard & each.condition, pair.claim) for a, b in values)
    return None if any(waiting.values()) else found


def _corresponding(ours: Expression, theirs: Expression, flags: frozenset[str]) -> list[tuple[Expression, Expression]]:
    """What must be equal for two parts to be. The target may round a fused product, but may fuse no other."""
    if ours.name != _FUSED:
        return [] if theirs.name == _FUSED else [(ours, theirs)]
    if theirs.name == _FUSED:
        order = 1 if ours.args[0].leaves == theirs.args[0].leaves else -1
        return list(zip(ours.args, theirs.args[::order], strict=True))
    rounded = Expression(Operator("fmul", ours.type), ours.args, flags)
    rounded.is_own = True
    return [(rounded, theirs)]
