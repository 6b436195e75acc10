"""Comparing the licences of the two sides place by place.

A place is a value that both sides compute, or a use that both make. Names, order and layout play no part.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from functools import partial

from llfp.ieee.formats import INF, NAN, NORM, ZERO
from llfp.ir.attachments import fpmath_of
from llfp.ir.demangling import display_name
from llfp.ir.model import REWRITE_FLAGS, Instruction, Module
from llfp.ir.spelling import label_of
from llfp.kernel.licences.dataflow import Dataflow, Node, reachable
from llfp.kernel.licences.operations import may_round
from llfp.kernel.objection import Objection
from llfp.kernel.sides import Sides
from llfp.reals.expressions import FENCE, Plain
from llfp.reals.points import GENERIC, Points
from llfp.terms import floats
from llfp.terms.term import Term

Has = Callable[[Node], bool]
"""Whether an operation of a side has some licence."""


def _above(nodes: Iterable[Node], stops: Callable[[Node], bool] = lambda _: False) -> set[Hashable]:
    return {each.key for each in reachable(nodes, lambda each: (user for user in each.users if not stops(user)))}


def _is_fence(node: Node) -> bool:
    return node.operation == FENCE


def _is_constant(node: Node, classes: int) -> bool:
    key = node.key
    return isinstance(key, Term) and key.value is not None and bool(key.sort.classify(key.value) & classes)


def _is_identity(node: Node) -> bool:
    """Whether it gives back an operand, up to its sign, as `x * 1` does."""
    return len(node.args) > 1 and any(arg.key is node.key for arg in node.args)


def _narrows_back(node: Node) -> bool:
    """Whether it is an `fptrunc` of a widened value, of which only the sign has been changed since."""
    exact = (FENCE, "fneg", "fabs", "fpext")
    beneath = reachable(node.args, lambda each: each.args if each.operation in exact else ())
    widened = (arg.key for each in beneath if each.operation == "fpext" for arg in each.args)
    return node.operation == "fptrunc" and any(isinstance(e, Term) and floats.abs_(e) is node.key for e in widened)


def _has_place(side: dict[Hashable, list[Node]], node: Node) -> bool:
    """Whether a side has that value or use. A literal does not stand for what is computed to be equal to it."""
    is_constant = isinstance(node.key, Term) and node.key.value is not None
    return any(each.args or not is_constant for each in side.get(node.key, ()))


def _kind(node: Node) -> object:
    return node.operation, _is_identity(node)


def _family(node: Node) -> str:
    return "fadd" if node.operation == "fsub" else node.operation


def _is_freed(bound: set[Hashable], free: set[Hashable], now_bound: set[Hashable], now_free: set[Hashable]) -> bool:
    """Whether some place has a free form of a value beneath it, where the source has a bound one that is not kept.

    Each set has the places above those forms: the first two in the source, the others in the target."""
    return bool(bound & now_free - (free & now_bound))


class _Places:
    def __init__(self, sides: Sides, is_callee: bool, cleared: set[Instruction]) -> None:
        self._cleared = cleared
        self._checked = () if is_callee else (sides.goal.source, sides.goal.target)
        self._sides, plain = sides, Plain(sides.target, sides.source)
        self._source, self._target = (Dataflow(sides, is_source, plain) for is_source in (True, False))
        self._ours, self._theirs = self._source.by_key(), self._target.by_key()

    def match_by_samples(self) -> None:
        """Take a value of the target's for one of the source's that is another term, but the same on some inputs."""
        points = list(Points().rows(GENERIC))

        def samples(key: Hashable) -> Hashable:
            if not isinstance(key, Term):
                return None
            sizes = tuple(point[key] & ~key.sort.sign_bit for point in points)
            return (key.sort, sizes) if any(key.sort.classify(each) & NORM for each in sizes) else None

        dropped = (key for key in self._ours if isinstance(key, Term) and key not in self._theirs)
        # Of several, the last made: a `select` stands for its usual arm, and not the reverse.
        lost = {samples(key): key for key in sorted(dropped, key=lambda each: each.order[1])}
        for key, nodes in self._theirs.items():
            if key not in self._ours and (found := samples(key)) and found in lost:
                for each in nodes:
                    each.key = lost[found]
        self._theirs = self._target.by_key()

    def _label(self, flow: Dataflow, node: Node) -> str:
        assert node.instruction
        function = flow.function_of(node.instruction)
        return label_of(node.instruction) + ("" if function in self._checked else f" in {display_name(function.name)}")

    def _rounds(self, flow: Dataflow, node: Node) -> bool:
        return node.instruction is not None and may_round(node.instruction, flow.function_of(node.instruction))

    def _replaced_by(self, node: Node) -> list[Node]:
        """What the target has dropped beneath the nearest places at or above one of its nodes."""
        upward = reachable([node], lambda each: () if _has_place(self._ours, each) else each.users)
        places = {each.key for each in upward if _has_place(self._ours, each)}
        tops = [each for key, nodes in self._ours.items() if key in places for each in nodes]
        return reachable(
            tops, lambda each: (e for e in each.args if e.key in places or not _has_place(self._theirs, e))
        )

    def _drops_one_of_several(self, had: Has) -> bool:
        """Whether the target has fewer operations of some value than the source, where one has the licence."""
        counts = ((len(self._theirs.get(key, ())), nodes) for key, nodes in self._ours.items())
        return any(0 < kept < len(nodes) and any(map(had, nodes)) for kept, nodes in counts)

    def _is_kept(self, node: Node, test: Has) -> bool:
        """Whether the target has that operation of the source's, in a form that passes the test."""
        return any(_kind(each) == _kind(node) and test(each) for each in self._theirs.get(node.key, ()))

    def _may_hide_in_undef(self, had: Has) -> bool:
        """What is computed from undef has no place of its own, so any operation of the target may stand for it."""
        beneath = (each for use in self._source.root.args if use.key == ("undef", 0) for each in use.args)
        return any(map(had, reachable(beneath, lambda each: each.users)))

    def _judge(self, node: Node, what: str, had: Has, has: Has) -> Objection | None:
        """One licence of one operation. It comes from the same operation, or else from those that it replaces."""

        def twins(side: dict[Hashable, list[Node]], test: Has) -> tuple[list[Node], list[Node]]:
            """Those without the licence, and those with it."""
            alike = [each for each in side.get(node.key, ()) if _kind(each) == _kind(node)]
            return [each for each in alike if not test(each)], [each for each in alike if test(each)]

        def gain(lacking: list[Node], is_certain: bool = True) -> Objection:
            lacks = self._label(self._source, lacking[0]) if lacking else "expression"
            label = self._label(self._target, node)
            return Objection(f"the target's {label} has {what}, which the source's {lacks} lacks", is_certain)

        bound, free = twins(self._ours, had)
        if self._sides.world.rules.rewrite_flags == "outermost" and any(map(had, self._replaced_by(node))):
            return None
        now_bound, now_free = twins(self._theirs, has)
        if bound and not free:  # if the target keeps the bound one, this may come of a rewrite elsewhere
            return gain(bound, is_certain=not (now_bound and any(map(had, self._source.nodes))))
        if bound and _is_freed(*map(_above, (bound, free, now_bound, now_free))):
            return gain(bound)
        if free or (_is_identity(node) and "fpmath" not in what and any(map(had, self._source.nodes))):
            return None
        replaced = self._replaced_by(node)
        rounding = [each for each in replaced if self._rounds(self._source, each) and not _is_identity(each)]
        lacking = [each for each in rounding if not had(each) and each.operation != "fptrunc"]
        if not any(map(had, rounding if lacking else replaced)):
            # With nothing to blame that the target has dropped, it may come of a rewrite elsewhere.
            is_rewritten = any(had(each) and not self._is_kept(each, has) for each in self._source.nodes)
            is_new = is_rewritten and all(self._is_kept(each, lambda e: not has(e)) for each in lacking)
            return gain(lacking, not (is_new or self._drops_one_of_several(had) or self._may_hide_in_undef(had)))
        # Operations of its own kind decide. Without any, the last one does, whose flags passes copy.
        if not (deciding := [each for each in rounding if _family(each) == _family(node)]):
            operands = (arg for each in rounding if each.operation != "fptrunc" for arg in each.args)
            inner = set(reachable(operands, lambda each: each.args))
            deciding = [each for each in rounding if each not in inner]
        missed = [each for each in lacking if each in deciding]
        return gain(missed, is_certain=False) if missed else None

    def licences(self, with_powi: bool) -> Iterator[Objection | None]:
        ours, theirs = (side.trace.function.module for side in (self._sides.source, self._sides.target))
        for node in (each for each in self._target.nodes if each.instruction not in self._cleared):
            for flag in sorted(node.flags & REWRITE_FLAGS) if self._rounds(self._target, node) else ():
                has = partial(_has_flag, flag, node)
                yield self._judge(node, f"`{flag}`", has, has)
            if node.instruction and "fpmath" in node.instruction.metadata:
                limit = fpmath_of(node.instruction, theirs) or math.inf
                had, has = (partial(_allows_error, limit, module) for module in (ours, theirs))
                yield self._judge(node, f"an `!fpmath` of {float(limit):g} ULPs", had, has)
                if _with_fpmath(self._theirs[node.key]) > max(1, _with_fpmath(self._ours.get(node.key, []))):
                    label = self._label(self._target, node)
                    yield Objection(f"the target repeats {label}, and its `!fpmath` lets the copies differ")
            if with_powi and node.operation == "powi" and self._judge(node, "", _may_be_powi, _may_be_powi):
                yield Objection("the target adds a `powi`, which need not be correctly rounded", is_certain=False)

    def fences(self) -> Iterator[Objection]:
        """A fence hides its operand, and all that this is computed from, from what uses it."""
        # A fence may move past what only hands its value on.
        fences = filter(_is_fence, self._target.nodes)
        fenced = {e.key for e in reachable(fences, lambda each: () if self._rounds(self._target, each) else each.args)}
        fenced -= {
            each.key for each in self._source.nodes if self._rounds(self._source, each) and not _narrows_back(each)
        }
        for fence in filter(_is_fence, self._source.nodes):
            label, bound = self._label(self._source, fence), _above([fence]) - fenced - {fence.key}
            kept = _above(filter(_is_fence, self._theirs.get(fence.key, ())))
            hidden = reachable(fence.args, lambda each: each.args)
            for key in dict.fromkeys(each.key for each in hidden if isinstance(each.key, Term)):
                if key.value is not None and key is not fence.key:
                    continue
                free, now_free = (
                    _above((each for each in side.get(key, ()) if not self._is_behind(each)), _is_fence)
                    for side in (self._ours, self._theirs)
                )
                if _is_freed(bound, free, kept if key is fence.key else bound, now_free):
                    yield Objection(f"the target drops or bypasses the fence {label}", self._surely_matters(fence))
                    break

    def _surely_matters(self, fence: Node) -> bool:
        """Whether it reaches a use that the target has too. A fence may go with a dead arm or an absorbed operand."""

        def hands_on(node: Node) -> bool:
            if _has_place(self._theirs, node):
                return True
            is_arithmetic = node.operation in (FENCE, "fneg", "fabs", "fpext") or self._rounds(self._source, node)
            is_repeated = len({each.key for each in node.args}) < len(node.args)
            return is_arithmetic and not is_repeated and not any(_is_constant(e, ZERO | INF | NAN) for e in node.args)

        if self._may_hide_in_undef(lambda each: each is fence):
            return False
        reached = reachable([fence], lambda each: filter(hands_on, each.users))
        return self._source.root in reached and not _is_constant(fence, NAN)

    def _is_behind(self, node: Node) -> bool:
        """Whether it is a fence, or only passes on the value of one."""
        same = [arg for arg in node.args if arg.key is node.key]
        if node.operation == "fptrunc" and any(e.key is node.key for e in reachable(node.args, lambda e: e.args)):
            same = list(node.args)  # It undoes a widening.
        return _is_fence(node) or any(map(self._is_behind, same))


def _has_flag(flag: str, wanted_on: Node, node: Node) -> bool:
    if flag != "contract" or flag in node.flags or not node.operation == "fmuladd" != wanted_on.operation:
        return flag in node.flags
    # `fmuladd` may fuse its own product, but a sum with `contract` could fuse the addend instead.
    addend = reachable(node.args[2:], lambda each: each.args if each.operation in ("fneg", "fpext") else ())
    return not any(each.operation == "fmul" and flag in each.flags for each in addend)


def _with_fpmath(nodes: list[Node]) -> int:
    return len({each.instruction for each in nodes if each.instruction and "fpmath" in each.instruction.metadata})


def _allows_error(limit: Fraction | float, module: Module, node: Node) -> bool:
    return node.instruction is not None and (fpmath_of(node.instruction, module) or 0) >= limit


def _may_be_powi(node: Node) -> bool:
    return node.operation == "powi" or not node.flags.isdisjoint(("reassoc", "afn"))


def gains_by_place(sides: Sides, with_powi: bool, is_callee: bool, cleared: set[Instruction]) -> list[Objection]:
    places = _Places(sides, is_callee, cleared)
    if any(places.licences(with_powi)) or any(places.fences()):
        places.match_by_samples()
        return [*filter(None, places.licences(with_powi)), *places.fences()]
    return []
