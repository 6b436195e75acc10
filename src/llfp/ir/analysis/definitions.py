"""The instruction that defines each value of a function, and those that use it."""

from collections.abc import Callable, Iterable
from functools import cached_property

from llfp.ir.analysis.constants import has_undef
from llfp.ir.analysis.operations import FloatOperation, decode
from llfp.ir.analysis.reachability import reachable
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Function, Instruction, Local, Value


class Definitions:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.by_name = {each.name: each for each in function.instructions() if each.name is not None}

    def instruction(self, value: Value) -> Instruction | None:
        return self.by_name.get(value.name) if type(value) is Local else None

    def operation(self, value: Value) -> FloatOperation | None:
        instruction = self.instruction(value)
        return decode(instruction) if instruction else None

    def is_fixed(self, value: Value) -> bool:
        """Whether all uses see one value, as they need not if it comes from `undef`, as an argument may."""
        return value.name not in self._unfixed if type(value) is Local else not has_undef(value)

    @cached_property
    def users(self) -> dict[str, list[Instruction]]:
        found: dict[str, list[Instruction]] = {}
        for each in self.function.instructions():
            for name in names_read(each):
                found.setdefault(name, []).append(each)
        return found

    def flows_to(self, seeds: Iterable[str], passes: Callable[[Instruction], bool]) -> dict[str, str]:
        """The seeds, and the names computed from them by instructions that `passes` accepts, each with its seed."""
        return reachable(seeds, lambda name: (i.name for i in self.users.get(name, ()) if i.name and passes(i)))

    @cached_property
    def _unfixed(self) -> dict[str, str]:
        seeds = [each.name for each in self.function.parameters if "noundef" not in each.attributes]
        seeds += [name for name, each in self.by_name.items() if _may_be_undef(each) and _brings_undef(each)]
        return self.flows_to(seeds, _may_be_undef)


def _may_be_undef(instruction: Instruction) -> bool:
    promises = instruction.call.return_attributes if instruction.call else instruction.metadata
    return instruction.opcode != "freeze" and "noundef" not in promises


def _brings_undef(instruction: Instruction) -> bool:
    if instruction.opcode in ("load", "va_arg", "atomicrmw", "cmpxchg") or (
        instruction.call and not decode(instruction)
    ):
        return True
    return any(has_undef(each) for each in instruction.operands if type(each) is not Local)
