"""The ways to make a pair smaller, in the order to try them.

Changing one side alone would make any pair wrong, and hide the fault that it had. So each edit is made to the context
that both sides share. The sides are the source and the target, or the source alone where opt makes the target anew.
Removing context can still invalidate a rewrite that relied on it, so an edit that touches the rewrite must also leave
a counterexample with the same classes of values.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import Flag, auto
from functools import partial
from itertools import chain, count, islice, zip_longest
from operator import gt
from typing import NamedTuple, TypeVar

from llfp.check.api import ASSUMES
from llfp.check.result import Counterexample, Trace
from llfp.ir.analysis.uses import names_read, result_of, used_names
from llfp.ir.catalogue.intrinsics import CONSTRAINED_PREFIX
from llfp.ir.model import Function, Instruction, Local, Scalar, Value
from llfp.ir.types import I1, PointerType, VectorType
from llfp.reduction.correspondence import Correspondence, Edited, Matched, values_of
from llfp.reduction.draft import Draft, attribute_tables, size, stated_parameters
from llfp.reduction.replay import ShownLanes, bits_of, values_by_side

T = TypeVar("T")

NO_EXAMPLE = Counterexample((), {}, Trace((), None), Trace((), None), (None, None))
"""For a fault that no input shows, such as a changed ABI."""
_LANES_TRIED = 64
_LEAST_BULK = 4
_LARGE = 200
"""With more instructions than this, a pair is not worth every edit."""


class RefutedBy(Flag):
    """What may refute the edited pair."""

    REPLAY = auto()
    SEARCH = auto()
    EITHER = REPLAY | SEARCH


class Edit(NamedTuple):
    key: Hashable
    """Equal for the same edit of a later pair."""
    apply: Callable[[Draft], object] | None
    """None leaves the pair as it is, untidied, to confirm it."""
    refuted_by: RefutedBy = RefutedBy.EITHER
    provided: Callable[[Draft], object] | None = None
    """Another change, which must give a right pair for this one to be made."""
    is_same_fault: Callable[[Counterexample], bool] | None = None
    """Asked of the new counterexample."""


def edits(sides: Edited, example: Counterexample) -> list[Edit]:
    """The edits to try, the boldest first: those of many values, from coarse to fine, and then those of one."""
    editor, instructions = _EditFinder(sides, example), size(sides).instructions
    # Each try costs a check of the whole pair, so a large one gets fewer.
    patience = None if instructions <= _LARGE else max(4, _LARGE**2 // 4 // instructions)
    kinds = (editor.returns, editor.deletions, editor.rewrites, editor.decisions, editor.context, editor.prunings)
    coarse = filter(None, chain(*zip_longest(*(islice(kind, patience) for kind in editor.bulk()))))
    fine = (each for kind in (*kinds, editor.lanes, editor.marks) for each in islice(kind(), patience))
    first = editor.first_cuts() if patience else ()
    return [Edit("tidy", lambda _: None), *first, *coarse, *fine]


class _EditFinder:
    def __init__(self, sides: Edited, example: Counterexample) -> None:
        self._sides, self._example = sides, example
        self._values = values_by_side(example)
        self._matching = matching = Correspondence(sides)
        self._bound = _bound_names(sides)
        # Allocas match whatever they hold, and replacing one by a parameter would make its stores visible.
        self._common = [e for e in matching.common if e[0].opcode != "alloca" and e[0].name not in self._bound]
        self._rewritten = [each for each in matching.rewritten if each[0].opcode != "alloca"]
        locals_ = {each.name for each in sides[0].instructions() if each.opcode == "alloca"}
        self._read = {name for name in matching.read_by_the_rewrite() if name not in locals_}
        self._returnable = matching.is_returnable
        self._suspects = [each for each in matching.suspects() if self._can_return(each)]
        self._places = {each: place for side in sides for place, each in enumerate(side.instructions())}
        effects = (each for each in matching.effects if not _ends_block(each[0]))
        self._effects = sorted(effects, key=lambda each: self._places[each[0]])
        parameters = zip(*([Local(each.type, each.name) for each in side.parameters] for side in sides), strict=True)
        deciding = _deciding_constants(sides[0])
        shared = [*(values_of(each) for each in self._common), *(e for e in parameters if e[0].name not in self._bound)]
        self._conditions = [(each, deciding[each[0].name]) for each in shared if each[0].name in deciding]

    def first_cuts(self) -> Iterator[Edit]:
        """For a large pair: go straight to where the counterexample's traces part."""
        yield from islice(self.lanes(), 1)
        suspects = map(self._return, filter(self._differ, self._suspects))
        tails = [*islice(self._returns_of_rewrites(), 4), *islice(suspects, 3)]
        yield from tails
        # Deep in a function, a new search seldom finds the old classes of values, so also accept a mere replay.
        yield from (each._replace(key=(each.key,), refuted_by=RefutedBy.REPLAY, is_same_fault=None) for each in tails)

    def bulk(self) -> list[Iterator[Edit]]:
        """Edits of many values that the rewrite does not read. Each is kept only if the counterexample replays."""
        taken = [
            (each, Scalar(each[0].type, bits))
            for each, _ in self._conditions
            if each[0].name not in self._read
            and (lanes := self._values[0].get(each[0].name))
            and (bits := bits_of(lanes[0])) is not None
        ]
        # Pointers are left to die with their users: as parameters any two might alias, which is slow to check.
        unread = [e for e in self._common if e[0].name not in self._read and not isinstance(e[0].type, PointerType)]
        suspects = [each for each in self._suspects if len(each) == 1 or self._differ(each)]
        middles = (part[len(part) // 2] for part in _parts(suspects, 4 * _LEAST_BULK))
        harmless = _parts(self._harmless_rewrites())
        return [
            (Edit((p[0], p[-1]), partial(Draft.settle, decisions=p), RefutedBy.REPLAY) for p in _parts(taken)),
            (_cut(part)._replace(apply=partial(Draft.delete, effects=part)) for part in _parts(self._effects)),
            map(_cut, _parts(unread)),
            *(map(partial(self._prune, side), _parts(items)) for side, items in self._prunable()),
            (_cut(part)._replace(provided=partial(Draft.isolate_needed, chosen=part)) for part in harmless),
            (self._return(each)._replace(refuted_by=RefutedBy.REPLAY) for each in middles),
        ]

    def _prunable(self) -> Iterator[tuple[int, list[Instruction]]]:
        """Branches and effects that the other side has no counterpart for."""
        if len(self._sides) == 1:
            return
        for side, lone in enumerate(self._matching.lone_effects()):
            shared = {conditions[side].name for conditions, _ in self._conditions}
            ends = (block.instructions[-1] for block in self._sides[side].blocks)
            yield side, [each for each in ends if each.opcode in ("br", "switch") and set(names_read(each)) - shared]
            used = used_names(self._sides[side])
            yield side, [each for each in lone if not (_ends_block(each) or each.name in used)]

    def _prune(self, side: int, instructions: Sequence[Instruction], condition: int = 0) -> Edit:
        """The only edit of a single side, so it must be proved not to change that side's behaviour."""
        key = side, condition, _name_of(instructions), _name_of(instructions[-1:])
        prune = partial(Draft.prune, side=side, instructions=instructions, condition=condition)
        return Edit(key, prune, RefutedBy.REPLAY, partial(Draft.prune_and_compare, **prune.keywords))

    def prunings(self) -> Iterator[Edit]:
        for side, instructions in self._prunable():
            for each in reversed(instructions):
                for condition in (0, 1) if each.labels else (0,):
                    yield self._prune(side, [each], condition)._replace(is_same_fault=self._starts_alike)

    def _harmless_rewrites(self) -> list[Matched]:
        """The rewrites that gave both sides the same value, and that no diverging instruction uses."""
        agreeing = [each for each in self._rewritten if not self._differ(values_of(each))]
        alike = set(chain(*agreeing, *self._common))
        read = [
            {name for user in side.instructions() if user not in alike and not user.labels for name in names_read(user)}
            for side in self._sides
        ]
        unread = (e for e in agreeing if not any(one.name in names for one, names in zip(e, read, strict=True)))
        return [each for each in unread if self._can_cut(each)]

    def _can_cut(self, rewritten: Matched) -> bool:
        return rewritten[0].name not in self._bound and self._returnable(values_of(rewritten))

    def returns(self) -> Iterator[Edit]:
        suspects = sorted(self._suspects, key=lambda each: not self._differ(each))
        return chain(map(self._return, suspects), self._returns_of_rewrites())

    def _returns_of_rewrites(self) -> Iterator[Edit]:
        """Where the rest is right once a value is a parameter, the fault lies in that value."""
        repeats = self._matching.repeats()
        named = [each for each in self._rewritten if self._differ(values_of(each))]
        for wrong in named or self._matching.first_unmatched():
            alike = repeats.get(wrong, [wrong])
            # An earlier instance of the same rewrite has less behind it.
            for each in dict.fromkeys([alike[0], wrong]):
                if self._can_return(returned := values_of(each)):
                    end, rest = partial(self._end_at, each), partial(Draft.generalize, chosen=alike)
                    is_same_fault = partial(self._returns_alike, values_of(wrong))
                    yield Edit(("return early", returned), end, provided=rest, is_same_fault=is_same_fault)

    def _end_at(self, last: Matched, draft: Draft) -> None:
        ends = [self._places[each] for each in last]
        draft.return_(values_of(last))
        draft.delete([each for each in self._effects if all(map(gt, map(self._places.__getitem__, each), ends))])

    def _return(self, values: Sequence[Value]) -> Edit:
        is_same_fault = partial(self._returns_alike, values)
        return Edit(("return", values[0]), partial(Draft.return_, values=values), is_same_fault=is_same_fault)

    def _can_return(self, values: Sequence[Value]) -> bool:
        """Neither two bare constants nor the address of a local would mean anything to a reader."""
        is_computed = any(isinstance(each, Local) for each in values)
        return is_computed and self._returnable(values) and not isinstance(values[0].type, PointerType)

    def deletions(self) -> Iterator[Edit]:
        if len(self._effects) > 1:
            yield Edit("delete all", partial(Draft.delete, effects=self._effects))
        for each in reversed(self._effects):
            yield Edit(("delete", _name_of(each)), partial(Draft.delete, effects=[each]))

    def rewrites(self) -> Iterator[Edit]:
        for each in reversed(self._rewritten):
            if self._can_cut(each):
                yield self._cut_beside_the_rewrite(each)._replace(provided=partial(Draft.isolate, chosen=[each]))

    def decisions(self) -> Iterator[Edit]:
        for conditions, constants in self._conditions:
            for constant in constants:
                settle, is_same_fault = [(conditions, constant)], partial(self._settles_alike, conditions[0])
                key = "settle", conditions[0], constant
                yield Edit(key, partial(Draft.settle, decisions=settle), RefutedBy.SEARCH, is_same_fault=is_same_fault)

    def context(self) -> Iterator[Edit]:
        for each in reversed(self._common):
            first = each[0]
            if first.name not in self._read:
                yield Edit(("generalize", first.name), partial(Draft.generalize, chosen=[each]))
                for place, operand in enumerate(first.operands):
                    if operand.type == first.type and first.opcode != "phi":
                        yield Edit(("bypass", first.name, place), partial(Draft.bypass, instructions=each, place=place))
            elif self._read.isdisjoint(names_read(first)):
                # Were an operand read too, the rewrite might rest on how the two are related.
                yield self._cut_beside_the_rewrite(each)

    def _cut_beside_the_rewrite(self, instructions: Matched) -> Edit:
        name, cut = instructions[0].name, partial(Draft.generalize, chosen=[instructions])
        is_same_fault = partial(self._takes_alike, result_of(instructions[0]))
        return Edit(("generalize", name), cut, RefutedBy.SEARCH, is_same_fault=is_same_fault)

    def lanes(self) -> Iterator[Edit]:
        if isinstance(vector := self._sides[0].return_type, VectorType):
            ours, theirs = self._example.source.result, self._example.target.result
            pairs = zip(ours.lanes, theirs.lanes, strict=True) if ours and theirs else ()
            wrong = [lane for lane, (one, other) in enumerate(pairs) if one != other]
            for lane in islice(dict.fromkeys(chain(wrong, range(vector.count))), _LANES_TRIED):
                yield Edit(("lane", lane), partial(Draft.take_lane, lane=lane))

    def marks(self) -> Iterator[Edit]:
        flags = ({flag for each in side.instructions() for flag in each.flags} for side in self._sides)
        for flag in sorted(set.intersection(*flags)):
            yield Edit(("flag", flag), partial(Draft.drop_flag, flag=flag))
        # LangRef forbids constrained operations outside a `strictfp` function.
        callees = (each.callee_name or "" for side in self._sides for each in side.instructions())
        needed = {"strictfp"} if any(name.startswith(CONSTRAINED_PREFIX) for name in callees) else set()
        needed |= {ASSUMES} if self._sides[1:] else set()  # It is part of a pair's claim, but opt never reads it.
        shared = []
        for number, (first, *rest) in enumerate(zip(*map(attribute_tables, self._sides), strict=True)):
            names = (name for name in first if all(each.get(name) == first[name] for each in rest))
            shared.append([(number, name) for name in names if name not in needed])
        for part in dict.fromkeys(map(tuple, [list(chain(*shared)), *shared, *([each] for each in chain(*shared))])):
            if part:
                yield Edit(part, partial(Draft.drop_attributes, places=part))

    def _lanes_of(self, value: Value, side: int = 0) -> ShownLanes:
        return self._values[side].get(value.name, ()) if isinstance(value, Local) else ()

    def _differ(self, values: Sequence[Value]) -> bool:
        """Whether the counterexample shows them apart. Where opt makes the target, it is taken to keep the name."""
        ours, theirs = self._lanes_of(values[0]), self._lanes_of(values[-1], 1)
        return any(
            one != other and one.text != "poison" and not ("NaN" in one.kind and "NaN" in other.kind)
            for one, other in zip(ours, theirs, strict=False)
        )

    def _returns_alike(self, values: Sequence[Value], new: Counterexample) -> bool:
        results = enumerate(zip(values, (new.source.result, new.target.result), strict=False))
        return all(not now or _are_alike(self._lanes_of(value, side), now.lanes) for side, (value, now) in results)

    def _takes_alike(self, value: Local, new: Counterexample) -> bool:
        return not new.inputs or _are_alike(self._lanes_of(value), new.inputs[-1].lanes)

    def _settles_alike(self, condition: Local, new: Counterexample) -> bool:
        return all(lane.text != "poison" for lane in self._lanes_of(condition)) and self._starts_alike(new)

    def _starts_alike(self, new: Counterexample) -> bool:
        return all(_are_alike(self._values[0].get(each.name[1:], ()), each.lanes) for each in new.inputs)


def _bound_names(sides: Edited) -> set[str]:
    """The source's values that follow from a stated condition. A parameter in the place of one would not meet it."""
    bound, count_before = stated_parameters(sides[0]) if sides[1:] else set(), 0
    while len(bound) > count_before:
        count_before = len(bound)
        for each in sides[0].instructions():
            if each.name and not bound.isdisjoint(names_read(each)):
                bound.add(each.name)
    return bound


def _cut(chosen: Sequence[Matched]) -> Edit:
    key = _name_of(chosen[0]), _name_of(chosen[-1])
    return Edit(key, partial(Draft.generalize, chosen=chosen), RefutedBy.REPLAY)


def _are_alike(old: ShownLanes, new: ShownLanes) -> bool:
    return not (old and new) or not {lane.kind for lane in old}.isdisjoint(lane.kind for lane in new)


def _ends_block(instruction: Instruction) -> bool:
    return bool(instruction.labels) or instruction.opcode in ("ret", "unreachable", "resume")


def _name_of(instructions: Sequence[Instruction]) -> Hashable:
    return instructions[0].name or tuple(instructions[0].operands)


def _parts(items: Sequence[T], least: int = _LEAST_BULK) -> Iterator[Sequence[T]]:
    """The whole, its halves, its quarters and so on."""
    length = len(items)
    while length >= least:
        yield from (items[start : start + length] for start in range(0, len(items), length))
        length = (length + 1) // 2


def _deciding_constants(function: Function) -> dict[str, list[Value]]:
    """For each condition of a branch or a select, the values that would settle it."""
    found: dict[str, list[Value]] = {}
    for user in function.instructions():
        if user.operands and isinstance(value := user.operands[0], Local):
            if user.opcode in ("br", "select") and value.type == I1:
                found.setdefault(value.name, [Scalar(I1, 1), Scalar(I1, 0)])
            elif user.opcode == "switch":
                cases = set(user.operands[1:])
                other = next(each for bits in count() if (each := Scalar(value.type, bits)) not in cases)
                found.setdefault(value.name, [*user.operands[1:], other])
    return found
