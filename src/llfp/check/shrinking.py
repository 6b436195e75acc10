"""The ways to make a pair smaller.

Changing one side alone would make any pair wrong, and hide the fault that it had. So each edit is made to the context
that both sides share. The sides are the source and the target, or the source alone where opt makes the target anew.
Losing context can still turn a rewrite that relied on it into a claim that nobody made, so the edits that touch the
rewrite must also leave a counterexample with the same classes of values.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import NamedTuple

from llfp import ir
from llfp.check.correspondence import Correspondence, Counterparts, Sides, value_of
from llfp.check.result import Counterexample, Named, Trace
from llfp.check.tidying import remove, substitute, used_names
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
from llfp.ir.types import I1, VOID, PointerType, Type, VectorType, scalar_of

_LANES_TRIED = 64


class Edit(NamedTuple):
    apply: Callable[[], None]
    """Changes the sides in place."""
    provided: Callable[[], None] | None = None
    """Another edit, which must give a right pair for this one to be made."""
    is_same_fault: Callable[[Counterexample, Counterexample], bool] | None = None
    """Asked of the counterexamples before and after."""


def edits(sides: Sides) -> Iterator[Edit]:
    """Every edit, the boldest first. They come in the same order for equal sides."""
    matching = Correspondence(sides)
    common, read = matching.common(), matching.read_by_the_rewrite()
    for values in matching.suspects():
        if not isinstance(values[0].type, PointerType):  # The address of a local means nothing to the caller.
            yield Edit(partial(_return, sides, values), None, partial(_returns_alike, values))
    used = [used_names(side) for side in sides]
    effects = [
        each
        for each in matching.effects()
        if not (each[0].labels or each[0].opcode in ("ret", "unreachable"))
        and not any(one.name in names for one, names in zip(each, used, strict=True))
    ]
    for size in _halvings(len(effects)):
        for start in range(0, len(effects), size):
            yield Edit(partial(_delete, sides, effects[start : start + size]))
    for each in reversed(matching.rewritten()):
        is_right = partial(_return, sides, [value_of(one) for one in each])
        yield Edit(partial(_generalize, sides, each), is_right, partial(_takes_alike, each[0]))
    parameters = zip(*([Local(each.type, each.name) for each in side.parameters] for side in sides), strict=True)
    for locals_ in [*(tuple(map(value_of, each)) for each in common), *parameters]:
        for constant in _deciding_constants(sides[0], locals_[0]):
            settle = partial(_substitute, sides, locals_, [constant] * len(sides))
            yield Edit(settle, None, partial(_settles_alike, locals_[0]))
    for each in reversed(common):
        if each[0].name not in read:
            yield Edit(partial(_generalize, sides, each))
            places = [place for place, operand in enumerate(each[0].operands) if operand.type == each[0].type]
            yield from (Edit(partial(_bypass, sides, each, place)) for place in places if each[0].opcode != "phi")
        elif not any(isinstance(operand, Local) and operand.name in read for operand in each[0].operands):
            # Were an operand read too, the rewrite might rest on how the two are related.
            yield Edit(partial(_generalize, sides, each), None, partial(_takes_alike, each[0]))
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


def _returns_alike(values: Sequence[Value], old: Counterexample, new: Counterexample) -> bool:
    sides = zip(values, (old.source, old.target), (new.source, new.target), strict=False)
    return all(_are_alike(_find(value, old, before), after.result) for value, before, after in sides)


def _takes_alike(instruction: Instruction, old: Counterexample, new: Counterexample) -> bool:
    return not new.inputs or _are_alike(_find(value_of(instruction), old, old.source), new.inputs[-1])


def _settles_alike(condition: Local, old: Counterexample, new: Counterexample) -> bool:
    if (was := _find(condition, old, old.source)) and was.lanes[0].text == "poison":
        return False
    return all(_are_alike(before, after) for before in old.inputs for after in new.inputs if before.name == after.name)


def _find(value: Value, example: Counterexample, trace: Trace) -> Named | None:
    name = f"%{value.name}" if isinstance(value, Local) else None
    return next((each for each in (*example.inputs, *trace.steps) if each.name == name), None)


def _are_alike(old: Named | None, new: Named | None) -> bool:
    return not (old and new) or not {lane.kind for lane in old.lanes}.isdisjoint(lane.kind for lane in new.lanes)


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
    _substitute(sides, [value_of(each) for each in instructions], [each.operands[place] for each in instructions])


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
