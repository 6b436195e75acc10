"""What is promised of a call, at the call and at the declaration of its callee."""

from llfp.ir.catalogue.effects import Effects, ruled_out_at
from llfp.ir.model import Attributes, Function, Instruction, Module


def callee_of(module: Module, instruction: Instruction) -> Function | None:
    return module.functions.get(instruction.callee_name or "")


def result_attributes(module: Module, instruction: Instruction) -> list[Attributes]:
    """What a call, and the function that it calls, promise of the result."""
    if not (call := instruction.call):
        return []
    callee = callee_of(module, instruction)
    return [call.return_attributes, callee.return_attributes] if callee else [call.return_attributes]


def argument_attributes(module: Module, instruction: Instruction, place: int) -> list[Attributes]:
    """The same for one argument."""
    if not (call := instruction.call):
        return []
    callee = callee_of(module, instruction)
    declared = [each.attributes for each in callee.parameters[place : place + 1]] if callee else []
    return [*call.argument_attributes[place : place + 1], *declared]


def excluded_behaviours(module: Module, instruction: Instruction) -> Effects:
    """What a call is promised not to do."""
    assert instruction.call
    return ruled_out_at(instruction.call, callee_of(module, instruction))


def fits_fixed_parameters(call: Instruction, callee: Function) -> bool:
    given = call.operands[: len(callee.parameters)] if callee.variadic else call.operands
    return call.type == callee.return_type and [i.type for i in given] == [i.type for i in callee.parameters]


def has_types_of(call: Instruction, callee: Function) -> bool:
    return call.type == callee.return_type and [i.type for i in call.operands] == [i.type for i in callee.parameters]
