"""Finding the function that a user names."""

from collections.abc import Sequence

from llfp.errors import InputError, Span
from llfp.ir.demangling import aliases, full_name, source_name
from llfp.ir.model import Function, Module
from llfp.ir.names import canonical_name

_NAMES_LISTED = 12


def find_definition(module: Module, name: str | None = None) -> Function:
    """The definition that goes by this name in the IR or in its source, or without a name the only one."""
    defined = [each for each in module.functions.values() if each.is_definition]
    if not defined:
        raise InputError("the module defines no function", Span(module.file))
    if name is None:
        found, problem = defined, "choose a function with --function"
    else:
        name = name.removeprefix("@")
        exact = (name, canonical_name(name))
        found = (
            [each for each in defined if each.name in exact]
            or [each for each in defined if source_name(each.name) == name]
            or [each for each in defined if name in aliases(each.name)]
        )
        problem = f"@{name} is {'ambiguous' if found else 'not defined'}"
    if len(found) != 1:
        raise InputError(f"{problem}: the module defines {_listed(found or defined)}", Span(module.file))
    return found[0]


def _listed(functions: Sequence[Function]) -> str:
    names = [full_name(each.name) for each in functions[:_NAMES_LISTED]]
    return ", ".join(names) + ", ..." * (len(functions) > _NAMES_LISTED)
