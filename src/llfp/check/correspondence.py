"""Which instructions of a source and of a target are the same, and which are the rewrite."""

from collections import Counter
from collections.abc import Hashable, Sequence

from llfp.check.tidying import has_effects
from llfp.ir.model import Function, Instruction, Local, Value

Sides = Sequence[Function]
Counterparts = tuple[Instruction, ...]
"""An instruction of each side."""


class Correspondence:
    """Gives one number to values that are computed alike, on whichever side."""

    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._known: dict[Hashable, int] = {}
        self._numbers = [self._number(side) for side in sides]
        self._definitions = [{each.name: each for each in side.instructions() if each.name} for side in sides]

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
        keys = (
            numbers[one.name] if isinstance(one, Local) else one
            for numbers, one in zip(self._numbers, values, strict=True)
        )
        return len(set(keys)) == 1

    def common(self) -> list[Counterparts]:
        tables = [
            {numbers[name]: each for name, each in definitions.items()}
            for numbers, definitions in zip(self._numbers, self._definitions, strict=True)
        ]
        return [tuple(table[key] for table in tables) for key in tables[0] if all(key in table for table in tables)]

    def read_by_the_rewrite(self) -> set[str]:
        """The source's names of the shared values that an instruction which is not shared uses, on any side."""
        shared = set.intersection(*(set(numbers.values()) for numbers in self._numbers))
        read = {
            numbers[operand.name]
            for side, numbers in zip(self._sides, self._numbers, strict=True)
            for each in side.instructions()
            if (numbers[each.name] not in shared if each.name else len(self._sides) > 1 and not each.labels)
            for operand in each.operands
            if isinstance(operand, Local)
        }
        return {name for name, number in self._numbers[0].items() if number in read & shared}

    def rewritten(self) -> list[Counterparts]:
        """Instructions of one name that are computed differently."""
        tables = self._definitions
        named = [tuple(table[name] for table in tables) for name in tables[0] if all(name in table for table in tables)]
        return [
            each for each in named if each[0].type == each[-1].type and not self._agree([value_of(one) for one in each])
        ]

    def effects(self) -> list[Counterparts]:
        """The first store of each side, the second, and so on, for each kind that the sides have equally often."""
        kinds: list[dict[Hashable, list[Instruction]]] = [{} for _ in self._sides]
        for side, table in zip(self._sides, kinds, strict=True):
            for each in filter(has_effects, side.instructions()):
                table.setdefault(_shape(each), []).append(each)
        alike = [kind for kind in kinds[0] if len({len(table.get(kind, ())) for table in kinds}) == 1]
        return [each for kind in alike for each in zip(*(table[kind] for table in kinds), strict=True)]

    def suspects(self) -> list[Sequence[Value]]:
        """Values worth returning, earliest first: those that reach the result or an effect through shared code."""
        if len(self._sides) == 1:
            return [[value_of(each)] for each in self._definitions[0].values()]
        found: dict[tuple[Value, ...], None] = {}
        users = [
            each for each in self.effects() if not (each[0].name and (each[0].callee_name or "").startswith("llvm."))
        ]
        for user in users:
            differing = [each for each in zip(*(one.operands for one in user), strict=True) if not self._agree(each)]
            if len(differing) > 1 and not all(map(_is_named_alike, differing)):
                continue
            for values in differing:
                if values not in found and values[0].type == values[1].type:
                    found[values] = None
                    tables = zip(self._definitions, values, strict=True)
                    makers = tuple(
                        table[one.name] for table, one in tables if isinstance(one, Local) and one.name in table
                    )
                    if len(makers) == 2 and _shape(makers[0]) == _shape(makers[1]):
                        users.append(makers)
        return list(reversed(found))


def _shape(instruction: Instruction) -> Hashable:
    """All of an instruction but its name and which operands it has."""
    i, call = instruction, instruction.call
    called = call and (call.callee, str((call.return_attributes, call.argument_attributes)))
    return i.opcode, i.type, i.flags, i.predicate, i.labels, i.indices, i.element_type, len(i.operands), called


def _is_named_alike(values: Sequence[Value]) -> bool:
    return values[0] == values[1] and isinstance(values[0], Local) and not values[0].name.isdigit()


def value_of(instruction: Instruction) -> Local:
    assert instruction.name
    return Local(instruction.type, instruction.name)
