"""Whether the definition in a module is the one that the program will have."""

from llfp.ir.model import REPLACEABLE, Function, GlobalVariable, Module
from llfp.ir.nodes import module_flags, node_integer

_BINDS_LOCALLY = frozenset({"dso_local", "hidden", "protected", "internal", "private"})


def may_be_replaced(module: Module, symbol: Function | GlobalVariable) -> bool:
    """Whether a linker or a loader may put another definition in its place, or add to it."""
    if symbol.linkage in (*REPLACEABLE, "appending"):
        return True
    words = symbol.qualifiers.split() if isinstance(symbol, Function) else list(symbol.properties)
    is_local = symbol.linkage.endswith("_odr") or not _BINDS_LOCALLY.isdisjoint([symbol.linkage, *words])
    return not is_local and any(
        name == "SemanticInterposition" and node_integer(value) for name, value, _ in module_flags(module)
    )
