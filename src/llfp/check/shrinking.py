"""The ways to make a pair smaller.

Changing one side alone would make any pair wrong, and hide the fault that it had. So each edit is made to the context
that both sides share. The sides are the source and the target, or the source alone where opt makes the target anew.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

from llfp import ir
from llfp.check.tidying import has_effects, remove, substitute, used_names
from llfp.ir.model import (
    Aggregate,
    Attributes,
    Function,
    Global,
    Instruction,
    Keyword,
    Local,
    Parameter,
    Scalar,
    Splat,
    Value,
)
from llfp.ir.types import I1, VOID, Type, VectorType, scalar_of

Sides = Sequence[Function]
Counterparts = tuple[Instruction, ...]
"""An instruction of each side."""

_LANES_TRIED = 64


class Edit(NamedTuple):
    apply: Callable[[], None]
    """Changes the sides in place."""
    provided: Callable[[], None] | None = None
    """Another edit, which must give a right pair for this one to be made."""


def edits(sides: Sides) -> Iterator[Edit]:
    """Every edit, the boldest first. They come in the same order for equal sides."""
    numbering = _Numbering(sides)
    common, rewritten = numbering.common(), numbering.rewritten()
    for values in numbering.suspects():
        yield Edit(partial(_return, sides, values))
    effects = [
        each for each in numbering.effects() if not each[0].labels and each[0].opcode not in ("ret", "unreachable")
    ]
    for size in _halvings(len(effects)):
        for start in range(0, len(effects), size):
            yield Edit(partial(_delete, sides, effects[start : start + size]))
    for each in reversed(rewritten):
        yield Edit(partial(_generalize, sides, each), partial(_return, sides, [_value(one) for one in each]))
    parameters = [
        [Local(each.type, each.name) for each in same]
        for same in zip(*(side.parameters for side in sides), strict=True)
    ]
    for values in [[_value(one) for one in each] for each in common] + parameters:
        for constant in _deciding_constants(sides[0], values[0]):
            yield Edit(partial(_substitute, sides, values, [constant] * len(sides)))
    for each in reversed(common):
        yield Edit(partial(_generalize, sides, each))
        for place, operand in enumerate(each[0].operands):
            if operand.type == each[0].type and each[0].opcode != "phi":
                yield Edit(partial(_bypass, sides, each, place))
    if isinstance(vector := sides[0].return_type, VectorType):
        yield from (Edit(partial(_take_lane, sides, lane)) for lane in range(min(vector.count, _LANES_TRIED)))
    everywhere = frozenset.intersection(*(frozenset(f for i in side.instructions() for f in i.flags) for side in sides))
    yield from (Edit(partial(_drop_flag, sides, flag)) for flag in sorted(everywhere))
    for tables in zip(*map(_attribute_tables, sides), strict=True):
        shared = [name for name in tables[0] if all(table.get(name) == tables[0][name] for table in tables)]
        for names in [shared] * (len(shared) > 1) + [[name] for name in shared]:
            yield Edit(partial(_drop_attributes, tables, names))


def drop_unused_parameters(sides: Sides) -> None:
    """Those with attributes stay, since the attributes may be what is wrong."""
    used = [used_names(side) for side in sides]
    for place in reversed(range(len(sides[0].parameters))):
        same = [side.parameters[place] for side in sides]
        if not any(each.attributes or each.name in names for each, names in zip(same, used, strict=True)):
            for side in sides:
                del side.parameters[place]


def size(sides: Sides) -> tuple[int, ...]:
    instructions = [each for side in sides for each in side.instructions()]
    vectors = sum(isinstance(each.type, VectorType) for each in instructions)
    marks = sum(len(each.flags) for each in instructions) + sum(
        len(t) for side in sides for t in _attribute_tables(side)
    )
    return len(instructions), vectors, marks, len(sides[0].parameters)


class _Numbering:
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

    def rewritten(self) -> list[Counterparts]:
        """Instructions of one name that are computed differently."""
        tables = self._definitions
        named = [tuple(table[name] for table in tables) for name in tables[0] if all(name in table for table in tables)]
        return [
            each for each in named if each[0].type == each[-1].type and not self._agree([_value(one) for one in each])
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
            return [[_value(each)] for each in self._definitions[0].values()]
        found: dict[tuple[Value, ...], None] = {}
        users = self.effects()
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


def _value(instruction: Instruction) -> Local:
    assert instruction.name
    return Local(instruction.type, instruction.name)


def _halvings(total: int) -> Iterator[int]:
    while total:
        yield total
        total //= 2


def _deciding_constants(function: Function, value: Local) -> list[Value]:
    """The values that would settle a branch or a select on `value`."""
    for user in function.instructions():
        if user.opcode in ("br", "select") and user.operands[:1] == [value] and value.type == I1:
            return [Scalar(I1, 1), Scalar(I1, 0)]
        if user.opcode == "switch" and user.operands[0] == value:
            cases = user.operands[1:]
            return [*cases, next(Scalar(value.type, bits) for bits in count() if Scalar(value.type, bits) not in cases)]
    return []


def _attribute_tables(function: Function) -> list[Attributes]:
    return [function.attributes, function.return_attributes, *(each.attributes for each in function.parameters)]


def _return(sides: Sides, values: Sequence[Value]) -> None:
    """This gives invalid IR, which is then refused, unless the value is computed before every return."""
    if (sides[0].return_attributes, sides[0].return_type) != ({}, values[0].type):
        for side in sides:
            side.return_attributes = {}
    for side, value in zip(sides, values, strict=True):
        side.return_type = value.type
        for each in side.instructions():
            if each.opcode == "ret":
                each.operands = [value]


def _delete(sides: Sides, effects: Sequence[Counterparts]) -> None:
    for each in effects:
        _generalize(sides, each)


def _generalize(sides: Sides, instructions: Counterparts) -> None:
    """Take the instructions out, and make their value a new parameter."""
    taken = {name for side in sides for name in used_names(side) | {each.name for each in side.parameters}}
    name = instructions[0].name or "0"
    if name.isdigit() or any(each.name != name for each in instructions):
        name = next(f"in{number}" for number in count() if f"in{number}" not in taken)
    for side, each in zip(sides, instructions, strict=True):
        remove(side, each)
        if each.name and each.type != VOID:
            side.parameters.append(Parameter(each.type, name))
            substitute(side, each.name, Local(each.type, name))


def _bypass(sides: Sides, instructions: Counterparts, place: int) -> None:
    _substitute(sides, [_value(each) for each in instructions], [each.operands[place] for each in instructions])


def _substitute(sides: Sides, old: Sequence[Local], new: Sequence[Value]) -> None:
    for side, replaced, value in zip(sides, old, new, strict=True):
        substitute(side, replaced.name, value)


def _take_lane(sides: Sides, lane: int) -> None:
    """This too gives invalid IR unless every instruction works lane by lane."""
    for side in sides:
        side.return_type = scalar_of(side.return_type)
        for parameter in side.parameters:
            parameter.type = scalar_of(parameter.type)
        for each in side.instructions():
            each.type, each.operands = scalar_of(each.type), [_lane(operand, lane) for operand in each.operands]
            if each.call and (callee := each.callee_name or "").startswith("llvm."):
                name = re.sub(r"\.v\d+(?=[a-z])", ".", callee)
                types: list[Type] = [operand.type for operand in each.operands]
                ir.declare(side.module, name, each.type, types)
                each.call.callee = Global(each.call.callee.type, name)


def _lane(value: Value, lane: int) -> Value:
    if not isinstance(value.type, VectorType):
        return value
    if isinstance(value, Aggregate):
        return value.elements[lane % len(value.elements)]
    if isinstance(value, Keyword) and value.word == "zeroinitializer":
        return Scalar(value.type.element, 0)
    return value.element if isinstance(value, Splat) else replace(value, type=value.type.element)


def _drop_flag(sides: Sides, flag: str) -> None:
    for side in sides:
        for each in side.instructions():
            each.flags -= {flag}


def _drop_attributes(tables: Sequence[Attributes], names: Sequence[str]) -> None:
    for table in tables:
        for name in names:
            table.pop(name, None)
