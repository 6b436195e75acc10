"""A copy of the sides, and the changes that edits make to it. Each takes linear time, however many values it names."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import NamedTuple

from llfp import ir
from llfp.check.api import ASSUMES
from llfp.ir import model
from llfp.ir.analysis import cfg
from llfp.ir.analysis.effects import has_effects
from llfp.ir.analysis.uses import needed_by, result_of, used_names
from llfp.ir.model import Aggregate, Attributes, Function, Instruction, Keyword, Local, Parameter, Scalar, Splat, Value
from llfp.ir.transform.tidying import remove, substitute, tidy
from llfp.ir.types import VOID, StructType, VectorType, scalar_of
from llfp.reduction.correspondence import Edited, Matched
from llfp.reduction.replay import ShownLanes


class Draft:
    """Its methods take the instructions of the sides that it was copied from. A change may leave invalid IR."""

    def __init__(self, sides: Edited, values: Mapping[str, ShownLanes]) -> None:
        self._originals = sides
        self.sides = [ir.copy_function(side) for side in sides]
        self._copies = dict(zip(_instructions(sides), _instructions(self.sides), strict=True))
        self._values = dict(values)

    @property
    def arguments(self) -> list[ShownLanes]:
        """What each parameter, or the instruction that it stands for, was in the counterexample."""
        return [self._values.get(each.name, ()) for each in self.sides[0].parameters]

    def tidy(self) -> None:
        """Unused parameters with attributes stay, since the attributes may be what is wrong."""
        for side in self.sides:
            tidy(side)
        needed = set()
        for side in self.sides:
            used = {*used_names(side), *stated_parameters(side)}
            needed |= {place for place, each in enumerate(side.parameters) if each.attributes or each.name in used}
        for side in self.sides:
            side.parameters = [each for place, each in enumerate(side.parameters) if place in needed]

    def return_(self, values: Sequence[Value]) -> None:
        if (self.sides[0].return_attributes, self.sides[0].return_type) != ({}, values[0].type):
            for side in self.sides:
                side.return_attributes = {}
        for side, value in zip(self.sides, values, strict=True):
            side.return_type = value.type
            for each in side.instructions():
                if each.opcode == "ret":
                    each.operands = [value]

    def isolate_needed(self, chosen: Sequence[Matched]) -> None:
        """Isolate those of the values that would still be used if all were parameters."""
        cut = Draft(self._originals, {})
        names = cut.generalize(chosen)
        cut.tidy()
        kept = {each.name for each in cut.sides[0].parameters}
        self.isolate([each for each, name in zip(chosen, names, strict=True) if name in kept])

    def isolate(self, chosen: Sequence[Matched]) -> None:
        """Become a pair that is right only if the rewrites of these values are: return them all, and do no more."""
        type_, fresh = StructType(tuple(each[0].type for each in chosen)), self._fresh_names("all")
        for place, side in enumerate(self.sides):
            _stop_after(side, {self._copies[each[place]] for each in chosen})
            side.return_type, side.return_attributes = type_, {}
            for block in side.blocks:
                if (last := block.instructions[-1]).opcode == "ret":
                    last.operands = [Keyword(type_, "poison")]
                    for index, each in enumerate(chosen):
                        operands = [last.operands[0], result_of(each[place])]
                        insert = Instruction("insertvalue", type_, operands, next(fresh), indices=(index,))
                        block.instructions.insert(-1, insert)
                        last.operands = [result_of(insert)]

    def generalize(self, chosen: Sequence[Matched]) -> list[str]:
        """Take the instructions out, and make each value a new parameter. Returns the names of those."""
        fresh, names = self._fresh_names("in"), []
        replacements: list[dict[str, Value]] = [{} for _ in self.sides]
        for instructions in chosen:
            if not (name := instructions[0].name):
                continue
            if name.isdigit() or any(each.name != name for each in instructions):
                old, name = name, next(fresh)
                self._values[name] = self._values.get(old, ())
            names.append(name)
            for side, table, each in zip(self.sides, replacements, instructions, strict=True):
                side.parameters.append(Parameter(each.type, name))
                table[result_of(each).name] = Local(each.type, name)
        gone = {self._copies[each] for instructions in chosen for each in instructions}
        for side, table in zip(self.sides, replacements, strict=True):
            remove(side, gone)
            substitute(side, table)
        return names

    def delete(self, effects: Sequence[Matched]) -> None:
        """Delete those of the effects whose values nothing that stays would need."""
        going = {self._copies[each] for instructions in effects for each in instructions}
        staying = (needed_by(side, set(filter(has_effects, side.instructions())) - going) for side in self.sides)
        needed = set(chain(*staying))
        self.generalize([each for each in effects if needed.isdisjoint(map(self._copies.get, each))])

    def bypass(self, instructions: Matched, place: int) -> None:
        for side, each in zip(self.sides, instructions, strict=True):
            substitute(side, {result_of(each).name: each.operands[place]})

    def settle(self, decisions: Sequence[tuple[Sequence[Local], Value]]) -> None:
        for place, side in enumerate(self.sides):
            substitute(side, {conditions[place].name: constant for conditions, constant in decisions})

    def prune(self, side: int, instructions: Sequence[Instruction], condition: int) -> None:
        """In one side alone, delete these effects, and make these branches go one way."""
        copies = {self._copies[each] for each in instructions}
        for each in copies:
            if each.labels:
                each.operands[0] = Scalar(each.operands[0].type, condition)
        remove(self.sides[side], {each for each in copies if not each.labels})

    def prune_and_compare(self, side: int, instructions: Sequence[Instruction], condition: int) -> None:
        """Become the pair of that side before `prune` and after it."""
        self.prune(side, instructions, condition)
        self.sides = [ir.copy_function(self._originals[side]), self.sides[side]]

    def take_lane(self, lane: int) -> None:
        for each in self.sides[0].parameters:
            if isinstance(each.type, VectorType):
                self._values[each.name] = self._values.get(each.name, ())[lane : lane + 1]
        for side in self.sides:
            side.return_type = scalar_of(side.return_type)
            for parameter in side.parameters:
                parameter.type = scalar_of(parameter.type)
            for one in side.instructions():
                one.type, one.operands = scalar_of(one.type), [_lane(operand, lane) for operand in one.operands]
                if one.call and (callee := one.callee_name or "").startswith("llvm."):
                    name = re.sub(r"\.v\d+(?=[a-z])", ".", callee)
                    ir.declare(side.module, name, one.type, [operand.type for operand in one.operands])
                    one.call.callee = model.Global(one.call.callee.type, name)

    def drop_flag(self, flag: str) -> None:
        for each in _instructions(self.sides):
            each.flags -= {flag}

    def drop_flags_of(self, instruction: Instruction, flags: frozenset[str]) -> None:
        self._copies[instruction].flags -= flags

    def strip_call(self, instruction: Instruction) -> None:
        """Drop its metadata, and the attributes of a call but for `strictfp`."""
        copy = self._copies[instruction]
        copy.metadata = {}
        if call := copy.call:
            call.argument_attributes = [{} for _ in call.argument_attributes]
            call.return_attributes, call.tail = {}, ""
            call.attributes = {name: "" for name in call.attributes if name == "strictfp"}

    def free_operand(self, instruction: Instruction, place: int) -> None:
        """Make one operand of a lone side a new parameter."""
        type_, name = instruction.operands[place].type, next(self._fresh_names("in"))
        self.sides[0].parameters.append(Parameter(type_, name))
        self._copies[instruction].operands[place] = Local(type_, name)

    def drop_attributes(self, places: Sequence[tuple[int, str]]) -> None:
        """Each is the number of a table of `attribute_tables`, and a name in it."""
        for tables in map(attribute_tables, self.sides):
            for number, name in places:
                del tables[number][name]

    def _fresh_names(self, stem: str) -> Iterator[str]:
        taken = {each.name for each in _instructions(self.sides)}
        for side in self.sides:
            taken.update((each.name for each in side.parameters), (each.name for each in side.blocks))
        return (name for number in count() if (name := f"{stem}{number}") not in taken)


class Size(NamedTuple):
    """What every edit must lessen."""

    instructions: int
    behind_the_result: int
    """The instructions that the result depends on. Fewer is progress, even if effects keep the others alive."""
    vectors: int
    flags_and_attributes: int
    parameters: int


def size(sides: Edited) -> Size:
    instructions = list(_instructions(sides))
    vectors = sum(isinstance(each.type, VectorType) for each in instructions)
    attributes = sum(len(table) for side in sides for table in attribute_tables(side))
    marks = attributes + sum(len(each.flags) for each in instructions)
    return Size(len(instructions), sum(map(_behind_the_result, sides)), vectors, marks, len(sides[0].parameters))


def _stop_after(function: Function, instructions: set[Instruction]) -> None:
    """Return right after the last of them, unless a loop may come back to it."""
    blocks = cfg.reverse_postorder(function)
    places = [(block, at) for block in blocks for at, each in enumerate(block.instructions) if each in instructions]
    cycles = cfg.natural_loops(function)
    for block, place in places[-1:]:
        if not (cycles.irreducible or block in cycles.innermost or block.instructions[place].labels):
            block.instructions[place + 1 :] = [Instruction("ret", VOID, [])]


def _behind_the_result(function: Function) -> int:
    return len(needed_by(function, (each for each in function.instructions() if each.opcode == "ret")))


def stated_parameters(function: Function) -> set[str]:
    """Those that its `"llfp-assume"` needs. If it names one by a number, which would shift, or in quotes, all."""
    named = re.findall(r"%([-\w$.]*)", function.attributes.get(ASSUMES, ""))
    parameters = {each.name for each in function.parameters}
    return set(named) if all(each in parameters and not each.isdigit() for each in named) else parameters


def attribute_tables(function: Function) -> list[Attributes]:
    return [function.attributes, function.return_attributes, *(each.attributes for each in function.parameters)]


def _instructions(sides: Edited) -> Iterator[Instruction]:
    return (each for side in sides for each in side.instructions())


def _lane(value: Value, lane: int) -> Value:
    if not isinstance(value.type, VectorType):
        return value
    if isinstance(value, Aggregate):
        return value.elements[lane % len(value.elements)]
    if isinstance(value, Keyword) and value.word == "zeroinitializer":
        return Scalar(value.type.element, 0)
    return value.element if isinstance(value, Splat) else replace(value, type=value.type.element)
