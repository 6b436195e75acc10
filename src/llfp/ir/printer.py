"""Printing functions and modules. Whatever was never looked into is copied from the text that was read."""

import re
from dataclasses import replace
from itertools import count, pairwise

from llfp.errors import InputError
from llfp.ir.model import FAST_MATH_FLAGS, Function, GlobalVariable, Instruction, Module
from llfp.ir.reader.headers import HeaderReader
from llfp.ir.reader.types import Scope
from llfp.ir.spelling import Speller, print_attributes, words
from llfp.ir.types import VOID

Groups = dict[frozenset[tuple[str, str]], str]

_GROUP = re.compile(r'^attributes (#[0-9]+) = \{(?:[^"}]++|"[^"]*+")*+\}', re.MULTILINE)


def print_function(function: Function) -> str:
    """A function from the model, with its attributes written out. Named types and metadata are the module's."""
    return _from_model(function.module, function, {}, exact=False)


def print_module(module: Module, *, exact: bool = False) -> str:
    """The module as it is now. A body is printed from the model once its `blocks` have been asked for.

    Functions may have been changed, replaced, added or removed, and variables and metadata nodes added.
    LLVM 22 takes no fast-math flags on `sitofp` and `uitofp`, so such a body loses them, unless `exact` is set.
    """
    groups = {frozenset(group.items()): name for name, group in module.attribute_groups.items() if "align" not in group}
    unplaced = {function.name: function for function in module.functions.values()}
    parts, position = [], 0
    for name, origin in module.origins.items():
        parts.append(_between(module, position, origin.start))
        if name in unplaced:
            parts.append(_function(module, unplaced.pop(name), groups, exact))
        position = origin.end
    rest = _between(module, position, len(module.text))
    if not module.origins:
        parts, rest = [rest.removesuffix("\n")], "\n"
    known = module.names_in_text
    parts += [f"\n\n{_function(module, function, groups, exact)}" for function in unplaced.values()]
    parts += [f"\n\n{_variable(module, each)}" for name, each in module.globals.items() if "@" + name not in known]
    parts.append(rest if rest.endswith("\n") else rest + "\n")
    parts += [f"{name} = {node}\n" for name, node in module.metadata.items() if name not in known]
    if not module.text:
        targets = {"triple": module.triple, "datalayout": module.data_layout}
        parts.insert(0, "\n".join(f'target {kind} = "{value}"' for kind, value in targets.items() if value))
        return "".join(parts).lstrip()
    return "".join(parts)


def _between(module: Module, start: int, end: int) -> str:
    """The text between two functions, where only main's denormal attribute needs another spelling."""

    def respelled(group: re.Match[str]) -> str:
        if "denormal_fpenv" not in group[0] or group[1] not in module.attribute_groups:
            return group[0]
        return f"attributes {group[1]} = {{ {print_attributes(module.attribute_groups[group[1]], in_group=True)} }}"

    text = module.text[start:end]
    return _GROUP.sub(respelled, text) if "denormal_fpenv" in text else text


def _variable(module: Module, variable: GlobalVariable) -> str:
    return words(
        f"@{variable.name} =",
        variable.linkage or (variable.initializer is None and "external"),
        variable.thread_local,
        variable.address_space and f"addrspace({variable.address_space})",
        variable.externally_initialized and "externally_initialized",
        "constant" if variable.constant else "global",
        variable.type,
        variable.initializer and Speller(aliases=module.aliases).value(variable.initializer),
    ) + (f", align {variable.align}" if variable.align else "")


def _function(module: Module, function: Function, groups: Groups, exact: bool) -> str:
    origin = function.origin
    is_unread = "blocks" not in vars(function) or not function.blocks
    is_in_text = origin and function.module is module and function.is_definition == (origin.body < origin.end)
    if not (origin and is_in_text and is_unread):
        return _from_model(module, function, groups, exact)
    assert isinstance(module.scope, Scope)
    try:
        as_read = HeaderReader(module.scope, origin.start, origin.body, function.span).function()
    except InputError:
        return function.text
    as_read.read_body, speller = function.read_body, Speller(groups=groups)
    header = _header(function, speller)
    if header == _header(as_read, speller) and "denormal_fpenv" not in module.text[origin.start : origin.body]:
        return function.text
    return words(header, module.text[origin.body : origin.end])


def _from_model(module: Module, function: Function, groups: Groups, exact: bool) -> str:
    if not function.blocks:
        return _header(function, Speller(groups=groups))
    names, unnamed = _final_names(function)
    speller = Speller(names, groups, aliases=module.aliases)
    lines = [_header(function, speller) + " {"]
    for block in function.blocks:
        label = names[block.name]
        if block is not function.blocks[0]:
            lines.append(f"\n{label}:")
        elif label != _next_number(function, names):
            lines.append(f"{label}:")
        for instruction in block.instructions:
            for record in instruction.debug_records:
                lines.append("    " + speller.in_metadata(record))
            result = f"%{unnamed[instruction]} = " if instruction in unnamed else ""
            if instruction.flags and instruction.opcode in ("sitofp", "uitofp") and not exact:
                # Without them the cast is only more defined.
                instruction = replace(instruction, flags=instruction.flags - FAST_MATH_FLAGS)
            lines.append(f"  {result}{speller.instruction(instruction)}")
    lines.append("}")
    return "\n".join(lines)


def _next_number(function: Function, names: dict[str, str]) -> str:
    """The name that an entry block without a label gets."""
    numbers = [int(name) for parameter in function.parameters if (name := names[parameter.name]).isdigit()]
    return str(max(numbers, default=-1) + 1)


def _final_names(function: Function) -> tuple[dict[str, str], dict[Instruction, str]]:
    """What each name is printed as, and the numbers of results that have no name.

    Numbers may have gaps but must rise, so they are kept unless a change has put them out of order.
    """
    definitions: list[str | Instruction] = [parameter.name for parameter in function.parameters]
    for block in function.blocks:
        definitions.append(block.name)
        definitions += [each.name or each for each in block.instructions if each.type != VOID]
    names = {name: name for name in definitions if isinstance(name, str)}
    numbers = [int(name) for name in names if name.isdigit()]
    if len(names) == len(definitions) and all(low < high for low, high in pairwise(numbers)):
        return names, {}
    kept: set[str] = set()
    fresh = (str(number) for number in count())
    if any(block.instructions[-1].opcode in ("indirectbr", "callbr") for block in function.blocks):
        # A `blockaddress` elsewhere may hold the numbers of these blocks, so the values are renamed instead.
        kept = {block.name for block in function.blocks}
        fresh = (f"v{number}" for number in count() if f"v{number}" not in names)
    unnamed = {}
    for definition in definitions:
        if isinstance(definition, Instruction):
            unnamed[definition] = next(fresh)
        elif (definition.isdigit() or not definition) and definition not in kept:
            names[definition] = next(fresh)
    return names, unnamed


def _header(function: Function, speller: Speller) -> str:
    is_definition = function.is_definition or bool(function.blocks)
    parameters = [
        words(each.type, print_attributes(each.attributes), is_definition and speller.local(each.name))
        for each in function.parameters
    ]
    attachments = words(*(f"!{kind} {node}" for kind, node in function.metadata))
    return words(
        "define" if is_definition else words("declare", attachments),
        function.linkage,
        function.qualifiers,
        print_attributes(function.return_attributes),
        function.return_type,
        f"@{function.name}({', '.join(parameters + ['...'] * function.variadic)})",
        function.address,
        speller.function_attributes(function.attributes),
        function.align and f"align {function.align}",
        function.trailer,
        is_definition and attachments,
    )
