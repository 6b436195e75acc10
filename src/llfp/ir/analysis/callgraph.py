"""The call graph: the functions that a function may run, and the calls of each."""

from collections.abc import Container, Iterable, Iterator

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


def call_sites(functions: Iterable[Function]) -> dict[str, list[tuple[Function, Instruction]]]:
    """For each name that these functions call directly, the calls, each with the function that makes it."""
    found: dict[str, list[tuple[Function, Instruction]]] = {}
    for function in functions:
        for instruction in function.instructions():
            if instruction.call and (name := instruction.callee_name):
                found.setdefault(name, []).append((function, instruction))
    return found
