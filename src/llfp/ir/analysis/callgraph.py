"""The functions of a module that a function may run."""

from collections.abc import Container, Iterator

from llfp.ir.analysis.uses import used_values
from llfp.ir.model import Function, Global, Instruction


def reached_functions(function: Function, apart_from: Container[str] = ()) -> Iterator[Function]:
    """Itself, and then each definition that it names, directly or not."""
    pending, seen, module = [function], {function.name}, function.module
    while pending:
        yield (reached := pending.pop())
        for instruction in reached.instructions():
            for value in used_values(instruction):
                if type(value) is Global and value.name not in seen:
                    seen.add(value.name)
                    if value.name not in apart_from and module.defines(value.name):
                        pending.append(module.functions[value.name])


def reached_instructions(function: Function, apart_from: Container[str] = ()) -> Iterator[Instruction]:
    for each in reached_functions(function, apart_from):
        yield from each.instructions()
