"""Taking functions out of their modules, into one that has only what they need."""

import re
from collections.abc import Sequence

from llfp import ir
from llfp.ir.model import Function, Module

_NAME = r'(?:[-\w$.]+|"[^"]*")'
_GLOBAL, _LOCAL = re.compile(f"@({_NAME})"), re.compile(f"%{_NAME}")
_TYPE_DEFINITION = re.compile(rf"^(%{_NAME}) = type .*", re.MULTILINE)


def standalone(functions: Sequence[Function], names: Sequence[str] = ("src", "tgt")) -> str:
    """A module with the functions under these names. In a clash, the first function's module wins."""
    homes = [function.module for function in functions]
    module = Module(homes[0].file, homes[0].triple, homes[0].data_layout)
    for name, function in zip(names, functions, strict=False):
        module.functions[name] = copy = _bare_copy(function, name, module)
        copy.linkage = ""
    while True:
        text = ir.print_module(module, exact=True)
        missing = [name for name in _GLOBAL.findall(text) if not (name in module.functions or name in module.globals)]
        found = {
            name: home for name in missing for home in homes[::-1] if name in home.functions or name in home.globals
        }
        if not found:
            return _with_types(text, homes)
        for name, home in found.items():
            if name in home.globals:
                module.globals[name] = home.globals[name]
            else:
                module.functions[name] = _bare_copy(home.functions[name], name, module)


def _bare_copy(function: Function, name: str, module: Module) -> Function:
    """A copy without debug information, or metadata that leads to more, or what only a linker cares for."""
    copy = ir.copy_function(function, function.name + ".copy")
    copy.name, copy.origin, copy.metadata, copy.align = name, None, [], 0
    copy.address = copy.trailer = ""
    copy.qualifiers = copy.qualifiers.replace("dso_local", "").strip()
    for instruction in copy.instructions():
        nodes = {kind: function.module.metadata.get(node, node) for kind, node in instruction.metadata.items()}
        instruction.metadata = {}
        for kind, node in nodes.items():
            if not re.search(r"!\d", node):
                same = (number for number, other in module.metadata.items() if other == node)
                instruction.metadata[kind] = number = next(same, f"!{len(module.metadata)}")
                module.metadata[number] = node
    return copy


def _with_types(text: str, homes: Sequence[Module]) -> str:
    definitions = {match[1]: match[0] for home in homes[::-1] for match in _TYPE_DEFINITION.finditer(home.text)}
    while needed := [definitions.pop(name) for name in dict.fromkeys(_LOCAL.findall(text)) if name in definitions]:
        text = "\n".join([*needed, text])
    return text
