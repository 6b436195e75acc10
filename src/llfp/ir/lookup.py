"""Finding the function that a user names."""

from collections.abc import Sequence

from llfp.errors import InputError, Span
from llfp.ir.demangling import aliases, full_name, source_name
from llfp.ir.model import Function, Module
from llfp.ir.names import canonical_name

_NAMES_LISTED = 12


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
        raise InputError(f"{problem}: the module defines {_listed(found or defined)}", Span(module.file))
    return module.functions[found[0]]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(full_name, names[:_NAMES_LISTED])) + ", ..." * (len(names) > _NAMES_LISTED)
