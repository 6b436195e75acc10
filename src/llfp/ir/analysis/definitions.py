"""The instruction that defines each value of a function, and those that use it."""

from functools import cached_property

from llfp.ir.analysis.constants import elements, is_keyword
from llfp.ir.analysis.operations import FloatOperation, decode
from llfp.ir.analysis.uses import names_read
from llfp.ir.model import Aggregate, Function, Instruction, Local, Splat, Value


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
        return value.name not in self._unfixed if type(value) is Local else not _has_undef(value)

    @cached_property
    def _unfixed(self) -> set[str]:
        users: dict[str, list[str]] = {}
        pending = [each.name for each in self.function.parameters if "noundef" not in each.attributes]
        for name, each in self.by_name.items():
            promises = each.call.return_attributes if each.call else each.metadata
            if each.opcode == "freeze" or "noundef" in promises:
                continue
            from_outside = each.opcode in ("load", "va_arg", "atomicrmw", "cmpxchg") or (each.call and not decode(each))
            if from_outside or any(_has_undef(operand) for operand in each.operands if type(operand) is not Local):
                pending.append(name)
            for used in names_read(each):
                users.setdefault(used, []).append(name)
        found = set(pending)
        while pending:
            fresh = set(users.pop(pending.pop(), ())) - found
            found |= fresh
            pending += fresh
        return found


def _has_undef(value: Value) -> bool:
    if isinstance(value, Aggregate | Splat):
        return any(map(_has_undef, elements(value)))
    return is_keyword(value, "undef")
