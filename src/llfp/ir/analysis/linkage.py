"""Whether the definition in a module is the one that the program will have."""

from llfp.ir.catalogue.headers import EXACT_LINKAGES
from llfp.ir.model import REPLACEABLE, Function, GlobalVariable, Module
from llfp.ir.nodes import module_flags, node_integer

_BINDS_LOCALLY = frozenset({"dso_local", "hidden", "protected", "internal", "private"})


def qualifiers_of(symbol: Function | GlobalVariable) -> list[str]:
    """Its linkage, its visibility and the like."""
    return [symbol.linkage, *(symbol.qualifiers.split() if isinstance(symbol, Function) else symbol.properties)]


def may_be_replaced(module: Module, symbol: Function | GlobalVariable) -> bool:
    """Whether a linker or a loader may put an unrelated definition in its place, or add to it."""
    return symbol.linkage in (*REPLACEABLE, "appending") or _may_be_interposed(module, qualifiers_of(symbol))


def is_exact(module: Module, qualifiers: list[str]) -> bool:
    """Whether not even an equivalent definition may take the place of one with these `qualifiers_of`."""
    return qualifiers[0] in EXACT_LINKAGES and not _may_be_interposed(module, qualifiers)


def _may_be_interposed(module: Module, qualifiers: list[str]) -> bool:
    is_local = any(each.endswith("_odr") or each in _BINDS_LOCALLY for each in qualifiers)
    return not is_local and any(
        name == "SemanticInterposition" and node_integer(value) != 0 for name, value, _ in module_flags(module)
    )
