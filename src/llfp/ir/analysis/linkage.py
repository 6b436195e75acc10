"""Whether the definition in a module is the one that the program will have."""

import re

from llfp.ir.model import REPLACEABLE, Function, GlobalVariable, Module

_BINDS_LOCALLY = frozenset({"dso_local", "hidden", "protected", "internal", "private"})


def _allows_interposition(module: Module) -> bool:
    flags = (
        module.metadata.get(each, "") for each in re.findall(r"!\d+", module.metadata.get("!llvm.module.flags", ""))
    )
    return any(re.search(r'!"SemanticInterposition",\s*i32 [1-9]', each) for each in flags)


def may_be_replaced(module: Module, symbol: Function | GlobalVariable) -> bool:
    """Whether a linker or a loader may put another definition in its place, or add to it."""
    if symbol.linkage in (*REPLACEABLE, "appending"):
        return True
    words = symbol.qualifiers.split() if isinstance(symbol, Function) else list(symbol.properties)
    is_local = symbol.linkage.endswith("_odr") or not _BINDS_LOCALLY.isdisjoint([symbol.linkage, *words])
    return not is_local and _allows_interposition(module)
