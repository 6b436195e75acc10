"""Which instructions of a source and of a target are the same, and which are the rewrite."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import chain, product

from llfp.ir.analysis import cfg
from llfp.ir.analysis.effects import has_effects
from llfp.ir.analysis.uses import names_read, needed_by, result_of
from llfp.ir.model import Function, Instruction, Local, Value
from llfp.reduction.normal_forms import normal_forms

Edited = Sequence[Function]
Matched = tuple[Instruction, ...]
"""An instruction of each side."""

_GUESSES = 3


class Correspondence:
    """Value numbering over both sides at once."""

    def __init__(self, sides: Edited) -> None:
        self._sides = sides
        self._known: dict[Hashable, int] = {}
        self._numbers = [self._number(side) for side in sides]
        self._definitions = [{each.name: each for each in side.instructions() if each.name} for side in sides]
        self._shared = set.intersection(*(set(numbers.values()) for numbers in self._numbers))
        self._conditional = list(map(_conditional_names, sides))
        self._effects_by_side = [list(filter(has_effects, side.instructions())) for side in sides]

    def _number(self, side: Function) -> dict[str, int]:
        numbers = {each.name: -1 - place for place, each in enumerate(side.parameters)}
        seen: Counter[Hashable] = Counter()
        for each in side.instructions():
            if each.name:
                operands = (numbers.get(one.name, one) if isinstance(one, Local) else one for one in each.operands)
                key = _shape(each), *operands
                seen[key] += 1
                numbers[each.name] = self._known.setdefault((key, seen[key]), len(self._known))
        return numbers

    def _agree(self, values: Sequence[Value]) -> bool:
        pairs = zip(self._numbers, values, strict=True)
        return len({numbers[one.name] if isinstance(one, Local) else one for numbers, one in pairs}) == 1

    @cached_property
    def common(self) -> list[Matched]:
        sides = zip(self._numbers, self._definitions, strict=True)
        tables = [{numbers[name]: each for name, each in definitions.items()} for numbers, definitions in sides]
        return [tuple(table[key] for table in tables) for key in tables[0] if all(key in table for table in tables)]

    def read_by_the_rewrite(self) -> set[str]:
        """The source's names of the shared values that an instruction which is not shared uses, on any side."""
        shared = self._shared
        read = {
            numbers[operand.name]
            for side, numbers in zip(self._sides, self._numbers, strict=True)
            for each in side.instructions()
            if (numbers[each.name] not in shared if each.name else len(self._sides) > 1 and not each.labels)
            for operand in each.operands
            if isinstance(operand, Local)
        }
        return {name for name, number in self._numbers[0].items() if number in read & shared}

    def is_returnable(self, values: Sequence[Value]) -> bool:
        """Whether each side computes its value before every return."""
        pairs = zip(values, self._conditional, strict=True)
        return not any(isinstance(value, Local) and value.name in names for value, names in pairs)

    @cached_property
    def rewritten(self) -> list[Matched]:
        """Instructions that are computed differently, but seem to stand for each other. Only a proof can say so.

        They have the same name or the same normal form. Numbers do not count as names, since they shift.
        """
        if len(self._sides) == 1:
            return []
        ours, theirs = self._definitions
        partners = {name: name for name in ours if name in theirs and not name.isdigit()}
        free = set(theirs).difference(partners, (other.name for _, other in self.common))
        unpaired = [name for name in ours if name not in partners and self._numbers[0][name] not in self._shared]
        forms = normal_forms(self._sides) if free and unpaired else [{}, {}]
        holders = {form: name for name, form in reversed(forms[1].items()) if name in free}
        partners |= {name: holders.pop(forms[0][name]) for name in unpaired if forms[0].get(name) in holders}
        pairs = ((each, theirs[partners[name]]) for name, each in ours.items() if name in partners)
        return [each for each in pairs if each[0].type == each[1].type and not self._agree(values_of(each))]

    def first_unmatched(self) -> list[Matched]:
        """Guesses at where the sides diverge, if names do not tell: early values that no matched value uses."""
        if len(self._sides) == 1:
            return []
        earliest = []
        for place, side in enumerate(self._sides):
            behind = needed_by(side, (each[place] for each in (*self.common, *self.rewritten)))
            earliest.append([each for each in side.instructions() if each.name and each not in behind][:_GUESSES])
        return [each for each in product(*earliest) if each[0].type == each[1].type]

    def lone_effects(self) -> list[list[Instruction]]:
        """The effects of each side that have no counterpart."""
        matched = set(chain(*self.effects))
        return [[each for each in effects if each not in matched] for effects in self._effects_by_side]

    def repeats(self) -> dict[Matched, list[Matched]]:
        """For each of `rewritten`, all that replace the same kinds of instruction by the same others."""
        matched = set(chain(*self.rewritten, *self.common))
        groups: dict[Hashable, list[Matched]] = {}
        found = {}
        for each in self.rewritten:
            ours, theirs = (
                [_shape(table[name]) for name in names_read(one) if name in table and table[name] not in matched]
                for one, table in zip(each, self._definitions, strict=True)
            )
            if _shape(each[0]) != _shape(each[1]):
                ours, theirs = [*ours, _shape(each[0])], [*theirs, _shape(each[1])]
            found[each] = groups.setdefault(each if Counter(ours) == Counter(theirs) else (*ours, None, *theirs), [])
            found[each].append(each)
        return found

    @cached_property
    def effects(self) -> list[Matched]:
        """Effects matched by name and shape, or else in order, where the sides have equally many of a shape."""
        effects = self._effects_by_side
        named = ({each.name for each in side if each.name and not each.name.isdigit()} for side in effects)
        names = set.intersection(*named)
        kinds: list[dict[Hashable, list[Instruction]]] = [{} for _ in self._sides]
        for side, table in zip(effects, kinds, strict=True):
            for each in side:
                table.setdefault((_shape(each), each.name in names and each.name), []).append(each)
        alike = [kind for kind in kinds[0] if len({len(table.get(kind, ())) for table in kinds}) == 1]
        return [each for kind in alike for each in zip(*(table[kind] for table in kinds), strict=True)]

    def suspects(self) -> list[Sequence[Value]]:
        """Values worth returning, earliest first: those that reach the result or an effect through shared code."""
        if len(self._sides) == 1:
            return [[result_of(each)] for each in self._definitions[0].values()]
        found: dict[tuple[Value, ...], None] = {}
        users = [e for e in self.effects if not (e[0].name and (e[0].callee_name or "").startswith("llvm."))]
        for user in users:
            differing = [each for each in zip(*(one.operands for one in user), strict=True) if not self._agree(each)]
            if len(differing) > 1 and not all(map(_is_named_alike, differing)):
                continue
            for values in differing:
                if values not in found and values[0].type == values[1].type:
                    found[values] = None
                    tables = zip(self._definitions, values, strict=True)
                    makers = tuple(t[one.name] for t, one in tables if isinstance(one, Local) and one.name in t)
                    if len(makers) == 2 and _shape(makers[0]) == _shape(makers[1]):
                        users.append(makers)
        return list(reversed(found))


def _conditional_names(function: Function) -> set[str | None]:
    tree = cfg.Dominators(function)
    ends = [block for block in tree.order if block.instructions[-1].opcode == "ret"]
    avoidable = (block for block in function.blocks if not (ends and all(tree.dominates(block, end) for end in ends)))
    return {each.name for block in avoidable for each in block.instructions}


def _shape(instruction: Instruction) -> Hashable:
    """All of an instruction but its name and which operands it has."""
    i, call = instruction, instruction.call
    called = call and (call.callee, str((call.return_attributes, call.argument_attributes)))
    return i.opcode, i.type, i.flags, i.predicate, i.labels, i.indices, i.element_type, len(i.operands), called


def _is_named_alike(values: Sequence[Value]) -> bool:
    return values[0] == values[1] and isinstance(values[0], Local) and not values[0].name.isdigit()


def values_of(instructions: Matched) -> tuple[Local, ...]:
    return tuple(map(result_of, instructions))
