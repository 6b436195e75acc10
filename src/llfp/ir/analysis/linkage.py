"""Whether the definition in a module is the one that the program will have."""

from llfp.ir.model import REPLACEABLE, Function, GlobalVariable, Module
from llfp.ir.nodes import module_flags, node_integer

_BINDS_LOCALLY = frozenset({"dso_local", "hidden", "protected", "internal", "private"})


def may_be_replaced(module: Module, symbol: Function | GlobalVariable) -> bool:
    """Whether a linker or a loader may put another definition in its place, or add to it."""
    if symbol.linkage in (*REPLACEABLE, "appending"):
        return True
    words = symbol.qualifiers.split() if isinstance(symbol, Function) else list(symbol.properties)
    return may_be_interposed(module, [symbol.linkage, *words])


def may_be_interposed(module: Module, qualifiers: list[str]) -> bool:
    is_local = any(each.endswith("_odr") or each in _BINDS_LOCALLY for each in qualifiers)
    return not is_local and any(
        name == "SemanticInterposition" and node_integer(value) for name, value, _ in module_flags(module)
    )
