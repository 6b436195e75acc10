"""The header fields of functions, global variables and modules, and calling conventions."""

import re
from functools import cache

from llfp.ir.catalogue.treatment import Table
from llfp.ir.model import Function, GlobalVariable, Module
from llfp.ir.names import canonical_name

VISIBILITY = frozenset({"dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport"})
UNNAMED = frozenset({"unnamed_addr", "local_unnamed_addr"})
LOCAL_LINKAGES = ("internal", "private")
EXACT_LINKAGES = ("", "external", *LOCAL_LINKAGES)
"""Those of a definition that is the one that the linked program has."""

SYMBOL = Table(
    modelled="personality",  # it is compared at each call that may unwind to a landing pad
    inert="default dso_preemptable prefalign no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit",
    promise="dso_local local_unnamed_addr unnamed_addr",
    restriction="externally_initialized",
    match="""
        addrspace align code_model comdat constant definition dllexport dllimport gc hidden initializer linkage
        partition prefix prologue protected sanitize_memtag section thread_local type
    """,
    abi="... convention",
)

MODULE = Table(match="asm datalayout triple", promise="llvm.errno.tbaa")

_CONVENTIONS = {"ccc": "", "cc0": "", "cc8": "fastcc", "cc9": "coldcc", "cc10": "ghccc"}
_TRAILER = re.compile(
    r'(section|partition|gc|comdat|prefalign|align) ?("[^"]*"|\((?:"[^"]*"|[^)])*\)|\d+)'
    r'|(prefix|prologue|personality) ((?:"[^"]*"|.)*?)(?= (?:prologue|personality) |$)'
)


@cache
def convention(words: str) -> str:
    """The calling convention of a call, or among a function's qualifiers. Empty for C's."""
    name = "".join(each for each in words.split() if each not in VISIBILITY)
    return _CONVENTIONS.get(name, name)


def _linked(module: Module, symbol: Function | GlobalVariable, fields: dict[str, object]) -> dict[str, object]:
    """Without what a linkage implies, and what LLVM takes for absent."""
    if symbol.linkage not in ("", "external"):
        fields["linkage"] = symbol.linkage
    if symbol.linkage in LOCAL_LINKAGES or fields.keys() & {"hidden", "protected"}:
        fields["dso_local"] = ""
    if "unnamed_addr" in fields:
        fields["local_unnamed_addr"] = ""
    if "comdat" in fields:
        key = canonical_name(str(fields["comdat"]).strip("( )").removeprefix("$"))
        fields["comdat"] = "" if key == symbol.name else key, module.comdats.get(key)
    return {name: value for name, value in fields.items() if value is not None}


def function_fields(function: Function) -> dict[str, object]:
    fields: dict[str, object] = {
        "convention": convention(function.qualifiers),
        "...": "" if function.variadic else None,
        "definition": "" if function.is_definition else None,
        "type": (function.return_type, *(each.type for each in function.parameters)),
    }
    fields |= dict.fromkeys(VISIBILITY.intersection(function.qualifiers.split()), "")
    fields |= dict(re.findall(r"(\w+) ?(\(.*\))?", function.address.replace("addrspace(0)", "")))
    for each in _TRAILER.finditer(function.trailer):
        fields[each[1] or each[3]] = each[2] or each[4]
    fields["align"] = function.align or int(str(fields.get("align", 0))) or None  # the attribute overrides the field
    return _linked(function.module, function, fields)


def is_unnamed_alias(module: Module, name: str) -> bool:
    return not UNNAMED.isdisjoint(module.alias_texts.get(name, "").split())


def variable_fields(module: Module, variable: GlobalVariable) -> dict[str, object]:
    """All but the initializer, which is compared by what it holds."""
    fields: dict[str, object] = {
        "addrspace": variable.address_space or None,
        "align": variable.align or None,
        "constant": "" if variable.constant else None,
        "definition": None if variable.initializer is None else "",
        "externally_initialized": "" if variable.externally_initialized else None,
        "thread_local": variable.thread_local or None,
        "type": variable.type,
    }
    return _linked(module, variable, fields | variable.properties)
