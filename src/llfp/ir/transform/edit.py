"""Adding to a module, and copying functions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from llfp.errors import InputError, Span
from llfp.ir.model import Block, Call, Function, Instruction, Module, Parameter, Value
from llfp.ir.types import Type

_DEBUG_ATTACHMENTS = ("dbg", "DIAssignID")


def declare(module: Module, name: str, return_type: Type, parameter_types: Sequence[Type]) -> Function:
    """The function of this name, declared now if there is none. A name with another use is an `InputError`."""
    function = module.functions.get(name)
    if function is None:
        if name in module.globals or "@" + name in module.names_in_text:
            raise InputError(f"@{name} is needed as a function, but is not one", Span(module.file))
        parameters = [Parameter(type_, str(number)) for number, type_ in enumerate(parameter_types)]
        function = module.functions[name] = Function(module, name, return_type, parameters, Span(module.file))
    elif [function.return_type, *(each.type for each in function.parameters)] != [return_type, *parameter_types]:
        needed = f"{return_type} ({', '.join(map(str, parameter_types))})"
        raise InputError(f"@{name} is needed with type {needed}, but has another", function.span)
    return function


def copy_instruction(instruction: Instruction) -> Instruction:
    """A copy that shares only what cannot change."""
    i, call = instruction, instruction.call
    if call:
        call = Call(
            call.callee, [dict(each) for each in call.argument_attributes], dict(call.return_attributes),
            dict(call.attributes), [(tag, list(values)) for tag, values in call.bundles], call.tail, call.convention,
            call.variadic_signature,
        )  # fmt: skip
    # Several times as fast as `replace`.
    return Instruction(
        i.opcode, i.type, i.operands.copy(), i.name, i.flags, i.predicate, i.labels, i.indices, i.element_type, i.align,
        call, i.metadata.copy(), i.span, i.detail, i.debug_records,
    )  # fmt: skip


def copy_function(function: Function, name: str | None = None) -> Function:
    """A copy that can be changed freely. It refers to the same module, but is not entered among its functions.

    Under a new name it has no debug information, since two functions of a module cannot share theirs.
    """
    blocks = [Block(block.name, list(map(copy_instruction, block.instructions))) for block in function.blocks]
    copy = replace(
        function,
        name=name or function.name,
        parameters=[Parameter(each.type, each.name, dict(each.attributes)) for each in function.parameters],
        return_attributes=dict(function.return_attributes),
        attributes=dict(function.attributes),
        metadata=list(function.metadata),
    )
    copy.blocks = blocks
    if copy.name != function.name:
        _strip_debug_information(copy)
    return copy


def _strip_debug_information(function: Function) -> None:
    function.metadata = [(kind, node) for kind, node in function.metadata if kind != "dbg"]
    for block in function.blocks:
        block.instructions = [i for i in block.instructions if not (i.callee_name or "").startswith("llvm.dbg.")]
        for instruction in block.instructions:
            instruction.debug_records = ()
            for kind in _DEBUG_ATTACHMENTS:
                instruction.metadata.pop(kind, None)


def map_operands(instruction: Instruction, change: Callable[[Value], Value]) -> None:
    instruction.operands = list(map(change, instruction.operands))
    if call := instruction.call:
        call.callee = change(call.callee)
        call.bundles = [(tag, list(map(change, values))) for tag, values in call.bundles]
