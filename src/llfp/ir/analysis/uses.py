"""The values that instructions use."""

from collections.abc import Iterable

from llfp.ir.analysis.reachability import reachable
from llfp.ir.model import Function, Instruction, Local, Value


def used_values(instruction: Instruction) -> list[Value]:
    """The operands, with a call's callee and bundles."""
    if not (call := instruction.call):
        return instruction.operands
    return [*instruction.operands, call.callee, *(value for _, values in call.bundles for value in values)]


def names_read(instruction: Instruction) -> list[str]:
    return [each.name for each in used_values(instruction) if type(each) is Local]


def used_names(function: Function) -> set[str]:
    return {name for user in function.instructions() for name in names_read(user)}


def needed_by(function: Function, users: Iterable[Instruction]) -> set[Instruction]:
    """These instructions, and all whose values lead to them."""
    definitions = {each.name: each for each in function.instructions() if each.name}
    return set(reachable(users, lambda user: filter(None, map(definitions.get, names_read(user)))))


def result_of(instruction: Instruction) -> Local:
    return Local(instruction.type, instruction.name or "")
