"""What the dependence graph, the optimizer and the linter all ask of an instruction."""

from __future__ import annotations

from llfp.ir.catalogue.effects import Effects, ruled_out
from llfp.ir.model import Attributes, Function, Instruction, Module
from llfp.ir.opcodes import CASTS, INTEGER_BINARY
from llfp.semantics.decoding import decode

PURE_OPCODES = CASTS | INTEGER_BINARY | {
    "icmp", "select", "phi", "freeze", "extractelement", "insertelement", "shufflevector", "extractvalue", "insertvalue"
}  # fmt: skip
"""These compute a value from values. Of them, only a division can be undefined."""


def is_debug_call(instruction: Instruction) -> bool:
    return (instruction.callee_name or "").startswith("llvm.dbg.")


def is_strict(function: Function) -> bool:
    return "strictfp" in function.attributes or any(
        op and op.constrained for op in map(decode, function.instructions())
    )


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
    callee = callee_of(module, instruction)
    return ruled_out(instruction.call.attributes, callee.attributes if callee else {})
