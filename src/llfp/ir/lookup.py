"""The names by which a user may call a function, and finding the function that has one."""

import re

from llfp.errors import InputError, Span
from llfp.ir.demangling import demangled, display_name
from llfp.ir.model import Function, Module
from llfp.ir.names import canonical_name, plain_name, readable_name

_NAMES_LISTED = 12
_DECORATION = re.compile(r"<[^<>]*>|\[abi:\w+\]| (?:const|volatile|&&?)$")


def full_name(name: str) -> str:
    """The name for people, and the IR's too if that differs, since two functions may be shown alike."""
    shown, in_ir = display_name(name), f"@{readable_name(name)}"
    return shown if shown == in_ir else f"{shown} [{in_ir}]"


def source_name(name: str) -> str:
    """The name with its scopes alone, such as `std::max`. One that is not mangled is only made plain."""
    if not (text := demangled(name, parameters=False)):
        return plain_name(name)
    while (shorter := _DECORATION.sub("", text)) != text:
        text = shorter
    return text.removeprefix("::").rstrip()


def aliases(name: str) -> set[str]:
    """What a user may call a function: as the IR or the linker spells it, as it is shown, or as its source does."""
    plain, scopes = plain_name(name), source_name(name).split("::")
    found = {name, name.strip('"'), plain, f'"{plain}"'}
    found.update(demangled(name, parameters) or plain for parameters in (True, False))
    return found.union("::".join(scopes[start:]) for start in range(len(scopes)))


def find_definition(module: Module, name: str | None = None) -> Function:
    """The definition that goes by this name in the IR or in its source, or without a name the only one."""
    if name is not None:
        name = name.removeprefix("@")
        for exact in (name, canonical_name(name)):
            if module.defines(exact):
                return module.functions[exact]
    if not (defined := list(module.definition_names())):
        raise InputError("the module defines no function", Span(module.file))
    if name is None:
        found, problem = defined, "choose a function with --function"
    else:
        found = [each for each in defined if name in aliases(each)]
        found = [each for each in found if source_name(each) == name] or found
        problem = f"@{name} is {'ambiguous' if found else 'not defined'}"
    if len(found) != 1:
        names = found or defined
        listed = ", ".join(map(full_name, names[:_NAMES_LISTED])) + ", ..." * (len(names) > _NAMES_LISTED)
        raise InputError(f"{problem}: the module defines {listed}", Span(module.file))
    return module.functions[found[0]]
