"""Making a failing case, and a user's failing function, as simple as they will go."""

from collections.abc import Callable, Iterator
from itertools import islice

from llfp.backend.conformance.cases import complexity, simple_values
from llfp.backend.conformance.subject import InputCase, Subject, stored_width
from llfp.ir import copy_function, parse, print_module
from llfp.ir.analysis.uses import used_names
from llfp.ir.model import Function, Local, Scalar
from llfp.ir.transform.tidying import remove, substitute, tidy
from llfp.ir.types import I1

_ROUNDS = 12
_SIMPLE_VALUES = 24
_FUNCTION_TRIALS = 40


def _simpler(subject: Subject, case: InputCase) -> Iterator[InputCase]:
    for mode in subject.modes:
        yield case._replace(mode=mode)
    for at, (type_, bits) in enumerate(zip(subject.parameters, case.row, strict=True)):
        rounder = (bits >> low << low for low in range(1, stored_width(type_) * 3 // 4))
        for value in (
            *islice(simple_values(type_), _SIMPLE_VALUES if subject.runs_whole else 2),
            *(rounder if subject.runs_whole else ()),
        ):
            yield case._replace(row=(*case.row[:at], value, *case.row[at + 1 :]))


def shrink_case(subject: Subject, case: InputCase, failing: Callable[[list[InputCase]], list[InputCase]]) -> InputCase:
    """`failing` picks out the cases that go wrong in the same way."""
    types = subject.parameters
    for _ in range(_ROUNDS):
        if complexity(types, case)[0] < _SIMPLE_VALUES and len(types) < 3:
            break  # The boundary cases have tried all that is simpler.
        simpler = [
            each for each in dict.fromkeys(_simpler(subject, case)) if complexity(types, each) < complexity(types, case)
        ]
        if not (simpler and (found := failing(simpler))):
            break
        case = min(found, key=lambda each: complexity(types, each))
    return case


def _edits(function: Function, place: int) -> Iterator[Function]:
    """Copies without the instruction at a place, or with its branch decided."""
    instruction = list(function.instructions())[place]
    if instruction.opcode == "br" and instruction.operands:
        for bit in (0, 1):
            copy = copy_function(function)
            list(copy.instructions())[place].operands = [Scalar(I1, bit)]
            tidy(copy)
            yield copy
    elif not instruction.labels and instruction.opcode not in ("ret", "unreachable"):
        stand_ins = [*instruction.operands, *(Local(each.type, each.name) for each in function.parameters)]
        fitting = [each for each in dict.fromkeys(stand_ins) if each.type == instruction.type][:2]
        for value in fitting if instruction.name in used_names(function) else [None]:
            copy = copy_function(function)
            remove(copy, [list(copy.instructions())[place]])
            if value and instruction.name:
                substitute(copy, {instruction.name: value})
            yield copy


def shrink_function(function: Function, still_fails: Callable[[Function], bool]) -> Function:
    """Takes out one instruction at a time, from the end. The function last accepted is returned."""
    trials, place = 0, len(list(function.instructions()))
    while trials < _FUNCTION_TRIALS and (place := min(place, len(list(function.instructions()))) - 1) >= 0:
        for edited in _edits(function, place):
            trials += 1
            module = parse(function.module.text)
            edited.module, module.functions[function.name] = module, edited
            candidate = parse(print_module(module)).functions[function.name]
            if still_fails(candidate):
                function = candidate
                break
    return function
