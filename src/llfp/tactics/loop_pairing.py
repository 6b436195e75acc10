"""Guessing which variable of the source's loop each of the target's stands for. A bad guess only fails the proof."""

import re
from collections import defaultdict
from typing import NamedTuple

from llfp.ir.analysis.locals import Place, place_of
from llfp.ir.model import Instruction, Local
from llfp.ir.types import IntType, Type
from llfp.kernel.plans import Copy
from llfp.semantics.state.choices import ANY_VALUE
from llfp.semantics.state.values import Lanes, poison_of
from llfp.terms.bits import resize, sub
from llfp.terms.operations import signed
from llfp.terms.term import TRUE, UNDEF, Term, variables

_COPIES = ("load", "store", "phi")
_LONGEST_LEAD = 16


class Description(NamedTuple):
    """A variable of a loop, as far as pairing it goes."""

    stem: str | None
    type: Type
    first: list[Term]
    undefined: bool
    usage: frozenset[tuple[str, int]]
    made_at: float
    """How far through the body it gets its next value."""


def _kind(instruction: Instruction) -> str:
    return instruction.callee_name or instruction.opcode + instruction.predicate


class Body:
    """The instructions of a loop, by what they make and use."""

    def __init__(self, instructions: list[Instruction], places: dict[str, Place]) -> None:
        computing = [each for each in instructions if each.opcode not in _COPIES]
        self._makers = {each.name: (_kind(each), place / len(computing)) for place, each in enumerate(computing)}
        self._uses: dict[str, set[tuple[str, int]]] = defaultdict(set)
        for each in computing:
            for place, operand in enumerate(each.operands):
                if isinstance(operand, Local):
                    self._uses[operand.name].add((_kind(each), place))
        self._phis = {each.name: each for each in instructions if each.opcode == "phi"}
        self._accesses: dict[Place | None, list[Instruction]] = defaultdict(list)
        for each in instructions:
            if each.opcode in ("load", "store"):
                self._accesses[place_of(each.operands[-1], places)].append(each)

    def describe(self, name: str | Place, type_: Type, first: Lanes) -> Description:
        """A phi of the header, or a part of a local."""
        if isinstance(name, str):
            phis = (self._phis.get(getattr(each, "name", None)) for each in self._phis[name].operands)
            read, given = [name], [each for phi in (self._phis[name], *phis) if phi for each in phi.operands]
        else:
            read = [each.name for each in self._accesses[name] if each.name]
            given = [each.operands[0] for each in self._accesses[name] if each.opcode == "store"]
        makers = [self._makers[each.name] for each in given if isinstance(each, Local) and each.name in self._makers]
        return Description(
            _stem(name if isinstance(name, str) else name.local),
            type_,
            [lane.terms()[1] for lane in first],
            _is_unassigned(first),
            frozenset((kind, -1) for kind, _ in makers).union(*(self._uses[each] for each in read)),
            max((made_at for _, made_at in makers), default=0),
        )


def _is_unassigned(first: Lanes) -> bool:
    """Whether it is poison or a constant `undef`, as against an argument that may be undef."""
    choices = variables((term for lane in first for term in lane.terms()), UNDEF)
    return poison_of(first) is TRUE or any(each.data.role == ANY_VALUE for each in choices)


def _widens(ours: Description, theirs: Description) -> bool:
    return (
        isinstance(ours.type, IntType) and isinstance(theirs.type, IntType) and ours.type.width > theirs.type.width > 1
    )


def _lead(ours: Description, theirs: Description) -> int:
    """By how much a counter starts ahead of another, if that is a small constant."""
    if not isinstance(ours.type, IntType) or ours.type.width < 8 or ours.type != theirs.type:
        return 0
    lead = signed(sub(ours.first[0], theirs.first[0]).value or 0, ours.type.width)
    return lead if abs(lead) <= _LONGEST_LEAD else 0


def _likeness(ours: Description, theirs: Description) -> float:
    """By name, first value and use. Negative if they are no pair."""
    is_named_alike, starts_alike = ours.stem is not None and ours.stem == theirs.stem, ours.first == theirs.first
    if _widens(ours, theirs):
        starts_alike = resize(ours.first[0], theirs.first[0].sort) is theirs.first[0]
    if theirs.undefined and not (is_named_alike or starts_alike):
        return -1
    shared = len(ours.usage & theirs.usage) / max(1, len(ours.usage | theirs.usage))
    nearness = (1 - abs(ours.made_at - theirs.made_at)) / 4
    return (
        4 * is_named_alike
        - _widens(ours, theirs) / 2
        + starts_alike
        + bool(_lead(ours, theirs)) / 2
        + 2 * shared
        + nearness
    )


def _stem(name: str) -> str | None:
    """A name without what passes append to it."""
    return None if name.isdigit() else re.sub(r"(?<=.)(\.addr)?(\.\d+)?(\.in)?$", "", name, count=1)


def pair(ours: dict[int, Description], theirs: dict[int, Description]) -> dict[int, Copy]:
    """Each variable's partner, those most alike first."""
    scores = {
        (own, place): _likeness(variable, other)
        for own, variable in ours.items()
        for place, other in theirs.items()
        # Any value or poison covers an undef that may differ at each use, which no shared value does.
        if (other.type == variable.type or _widens(variable, other)) and not variable.undefined
    }
    partners: dict[int, int] = {}
    for own, place in sorted(scores, key=lambda pair: -scores[pair]):
        if scores[own, place] >= 0 and own not in partners and place not in partners.values():
            partners[own] = place
    return {
        own: Copy(place, _lead(ours[own], theirs[place]), ("zext", 0) not in theirs[place].usage)
        for own, place in partners.items()
    }
