"""Shrinking a function that a tool mistreats, with many edits to each run of the tool.

Whatever still fails is a fault of the tool, so besides `reduce`'s edits there are some that would be unsafe on a pair.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from llfp import ir
from llfp.errors import InputError
from llfp.ir.analysis.uses import result_of, used_names
from llfp.ir.model import Function, Instruction, Local
from llfp.ir.transform.extraction import standalone
from llfp.ir.types import FloatType, IntType, scalar_of
from llfp.reduction.draft import Draft, size
from llfp.reduction.edits import NO_EXAMPLE, Edit, edits

FirstFailing = Callable[[Sequence[Function]], int | None]
"""The place of the first of some functions on which the tool still fails. They have one module, and one name."""

_AT_ONCE = 48
_FIXED_OPERANDS = ("shufflevector", "switch", "getelementptr", "alloca", "ret")


def simplest(function: Function, first_failing: FirstFailing) -> Function:
    """The function after as many edits as keep it failing, as the `@src` of a module of its own."""
    best, failed = _reread(function), set[Hashable]()
    while True:
        # What has failed once seldom works later, so it waits until nothing else does.
        tried = sorted(_edits(best), key=lambda each: each.key in failed)
        for group in _groups(best, tried):
            place = first_failing([each for _, each in group])
            failed.update(key for key, _ in group[:place])
            if place is not None:
                best = _reread(group[place][1])
                break
        else:
            return best


def _reread(function: Function) -> Function:
    return ir.parse(standalone([function]), function.module.file).functions["src"]


def _groups(function: Function, tried: Sequence[Edit]) -> Iterator[list[tuple[Hashable, Function]]]:
    """The distinct, valid and smaller functions that the edits give, with the edits' keys."""
    bound, seen, group = _weight(function), set[str](), list[tuple[Hashable, Function]]()
    unused = _unused(function)
    for edit in tried:
        draft = Draft([function], {})
        try:
            if edit.apply:
                edit.apply(draft)
            draft.tidy()
            (edited,) = draft.sides
            if _weight(edited) >= bound or _unused(edited) > unused or (text := ir.print_function(edited)) in seen:
                continue
            seen.add(text)
            if len(function.blocks) > 1 or size([edited]).vectors < size([function]).vectors:
                _ = _reread(edited).blocks  # only these edits can give invalid IR
        except InputError:
            continue
        group.append((edit.key, edited))
        if len(group) == _AT_ONCE:
            yield group
            group = []
    if group:
        yield group


def _weight(function: Function) -> tuple[int, ...]:
    measure = size([function])
    marks = measure.flags_and_attributes + sum(map(_marks_of, function.instructions()))
    # Returning a call's unused result is progress, though more then lies behind the result.
    shape = measure.instructions, _unused(function), measure.behind_the_result, measure.vectors
    return *shape, marks, len(_special_operands(function)), measure.parameters


def _unused(function: Function) -> int:
    """The calls whose results nothing takes. More of them would make an odder function, and often another fault."""
    used = used_names(function)
    return sum(each.name not in used for each in function.instructions() if each.name)


def _marks_of(instruction: Instruction) -> int:
    if not (call := instruction.call):
        return len(instruction.metadata)
    tables = (instruction.metadata, call.attributes, call.return_attributes, *call.argument_attributes)
    return sum(map(len, tables)) + bool(call.tail)


def _special_operands(function: Function) -> list[tuple[Instruction, int]]:
    """The numbers that are constant, or used elsewhere too. A parameter in such a place says more."""
    uses = Counter(operand for each in function.instructions() for operand in each.operands)
    return [
        (each, place)
        for each in function.instructions()
        if each.opcode not in _FIXED_OPERANDS
        for place, operand in enumerate(each.operands)
        if isinstance(element := scalar_of(operand.type), FloatType | IntType)
        # An intrinsic's integer may have to be a constant.
        if (uses[operand] > 1 if isinstance(operand, Local) else not (each.call and isinstance(element, IntType)))
    ]


def _edits(function: Function) -> Iterator[Edit]:
    body = list(function.instructions())
    if len(function.blocks) == 1:
        for each in body:
            if each.name and isinstance(scalar_of(each.type), FloatType | IntType):
                yield Edit(("return", result_of(each)), partial(Draft.return_, values=[result_of(each)]))
    yield from edits([function], NO_EXAMPLE)
    for each in body:
        for flags in dict.fromkeys([each.flags, *(frozenset([flag]) for flag in sorted(each.flags))]):
            yield Edit(("flags", each.name, flags), partial(Draft.drop_flags_of, instruction=each, flags=flags))
        if _marks_of(each):
            yield Edit(("strip", each.name), partial(Draft.strip_call, instruction=each))
    for each, place in _special_operands(function):
        yield Edit(("free", each.name, place), partial(Draft.free_operand, instruction=each, place=place))
