"""Whether the two sides of a rewrite are given the same inputs.

The algebra takes values for equal if they are when no choice is made. But the target's may have a choice that the
source's lacks: the sign of a zero under a gained `nsz`, a flush, the sign of a NaN, `minnum` of a signalling NaN.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property

from llfp.ieee.formats import FINITE
from llfp.ir.model import REWRITE_FLAGS
from llfp.reals.expressions import Expression, Plain
from llfp.reals.region import Region
from llfp.semantics.behaviour import Behaviour
from llfp.semantics.state.values import Int
from llfp.terms import floats
from llfp.terms.bits import all_, eq, zero_flip_of
from llfp.terms.rewriting import resolve_symbols
from llfp.terms.term import FALSE, SOURCE_CHOICE, TRUE, Term, variables

_READ_SIGNS = {"copysign": 1, "atan2": 0}
"""The operand whose sign the result takes."""


class SharedInputs:
    def __init__(self, plain: Plain, source: Behaviour, target: Behaviour, pinned: dict[Term, Term]) -> None:
        """`pinned` receives the choices that the source must make for a rewrite to apply."""
        self._pinned = pinned
        self._plain, self._source, self._target = plain, source, target
        self._copied: dict[Term, Term] = {}
        self._unmade: dict[Term, Term] = {}

    def _situation(self, side: Behaviour, choice: Term) -> Hashable:
        return choice.data.role, choice.sort, *map(self._plain, side.choices.made.get(choice, ()))

    @cached_property
    def _theirs(self) -> dict[Hashable, Term]:
        return {self._situation(self._target, each): each for each in reversed(self._target.choices.made)}

    def _copy(self, choice: Term) -> Term:
        if (plain := self._plain(choice)).value is None:
            return plain
        return self._theirs.get(self._situation(self._source, choice), plain)

    def _can_match(self, ours: Term, theirs: Term) -> bool:
        """Whether the source gets the target's term by copying its choices or making none, which pins them."""
        if resolve_symbols(ours, self._copied, SOURCE_CHOICE, self._copy) is theirs:
            rule: Callable[[Term], Term] = self._copy
        elif resolve_symbols(ours, self._unmade, SOURCE_CHOICE, self._plain) is theirs:
            rule = self._plain
        else:
            return False
        return all(self._pinned.setdefault(each, rule(each)) is rule(each) for each in variables([ours], SOURCE_CHOICE))

    def agree(self, region: Region) -> Term:
        """The condition on which the rewrite applies. It leaves out what the source can plainly match."""
        return all_(
            [*self._floats(region), *self._integers(region), *_signs_not_freed(region), *_guards_not_met(region)]
        )

    def _floats(self, region: Region) -> Iterator[Term]:
        opened = region.source + region.target
        signs = {each.args[1].key for each in opened if each.name == "copysign"}
        any_zero = region.frees_zero or any("reassoc" in each.flags for each in region.rounded)
        any_zero &= not any(each.name in _READ_SIGNS for each in opened)
        inputs = defaultdict(list)
        for each in region.all[0]:
            if each in region.atoms or each.key in signs:
                inputs[each.key].append(each)
        for theirs in region.all[1]:
            for ours in inputs.get(theirs.key, ()):
                lane = (ours if ours.atom == theirs.atom else ours.negated()).lane
                a, b = (zero_flip_of(each.number)[1] if any_zero else each.number for each in (lane, theirs.lane))
                if not self._can_match(a, b):
                    yield lane.poison | eq(a, b) | (floats.equal(a, b) if any_zero else FALSE)
                if theirs.key in signs and not self._can_match(lane.sign, theirs.lane.sign):
                    yield lane.poison | eq(lane.sign, theirs.lane.sign)

    def _integers(self, region: Region) -> Iterator[Term]:
        """The conditions of `select`, and the operands of conversions and powers."""
        given: dict[Term, Term] = {}
        for each in _integer_operands(region.source):
            given |= {self._plain(term): term for term in (each.bits, ~each.bits)}
        for each in _integer_operands(region.target):
            plain = self._plain(each.bits)
            ours = given.get(plain, plain)
            yield TRUE if self._can_match(ours, each.bits) else each.poison | eq(ours, each.bits)


def _signs_not_freed(region: Region) -> Iterator[Term]:
    """Where `copysign` or `atan2` gains `nsz`, a zero operand may change the sign of a result that is no zero."""
    had = {(each.name, arg.key): "nsz" in each.flags for each in region.source for arg in each.args}
    for each in (each for each in region.target if each.name in _READ_SIGNS and "nsz" in each.flags):
        operand = each.args[_READ_SIGNS[each.name]]
        yield TRUE if had.get((each.name, operand.key), True) else ~floats.is_zero(operand.lane.number)


def _guards_not_met(region: Region) -> Iterator[Term]:
    """The algebra passes over a test for infinity or NaN. Where one is met, the target must be exact.

    A rewrite flag frees what such an input gives. It does not free an overflow, and `powi` alone frees nothing."""
    has_flags = any(each.flags & REWRITE_FLAGS for each in region.rounded)
    inputs = {each.key for each in region.all[0] if not each.lane.origin} if has_flags else set()
    for guard in region.guards:
        tested = guard.args[0]
        if (tested.args[0] if tested.op in ("fneg", "fabs") else tested) not in inputs:
            yield guard if guard.data & FINITE else ~guard


def _integer_operands(side: list[Expression]) -> list[Int]:
    origins = (each.lane.origin for each in side if each.integer)
    return [each for origin in origins if origin for each in origin.operands if type(each) is Int]
