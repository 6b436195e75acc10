"""Which function is compared with which."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

from llfp.errors import InputError
from llfp.ir.demangling import display_name
from llfp.ir.lookup import aliases, source_name
from llfp.ir.model import Function, Module
from llfp.ir.names import canonical_name, plain_name

Pair = tuple[str, str]
"""The names of a source function and of its target."""

_STRING = r'"[^"]*"'
_NUMBERED = re.compile(rf"{_STRING}|\s*;.*|(#\d+)|(!\d+)")
_GLOBAL = re.compile(rf"@([-\w$.]+|{_STRING})")


@dataclass(frozen=True)
class Selection:
    functions: frozenset[str] = frozenset()
    """If not empty, only these. `NAME` also selects `@src_NAME`."""
    source: str = "src"
    target: str = "tgt"

    def has(self, pair: Pair) -> bool:
        if not self.functions:
            return True
        names = aliases(pair[0]) | aliases(pair[1])
        return not self.functions.isdisjoint(names | {name.removeprefix(self.source + "_") for name in names})


def named_globals(function: Function) -> list[str]:
    """The globals and functions that a function's text mentions, itself included."""
    return _GLOBAL.findall(function.text)


def own_pairs(module: Module, selection: Selection) -> Iterator[Pair | InputError]:
    """`@src` with `@tgt`, `@src_NAME` with `@tgt_NAME`, `@src1` with `@tgt1`; and so in C++ and Rust."""
    is_source = re.compile(rf"{re.escape(selection.source)}(\d*|_.*)").fullmatch
    by_display_name, called = cache(partial(_by_display_name, module)), cache(partial(_mentioned_by_others, module))
    for name in module.functions:
        if match := is_source(name.strip('"')) or is_source(plain_name(name)):
            target = canonical_name(selection.target + match[1])
            shown = f"@{target}"
        elif selection.source in plain_name(name) and (match := is_source(source_name(name).rpartition("::")[2])):
            scopes = source_name(name).removesuffix(match[0])
            shown = display_name(name).replace(scopes + match[0], scopes + selection.target + match[1], 1)
            target = by_display_name().get(shown, shown)
            if scopes and not module.defines(target):
                continue  # A member may well be called `src`.
        else:
            continue
        if not (selection.has((name, target)) and module.defines(name)):
            continue
        if module.defines(target):
            yield name, target
        elif name not in called():
            lack = f"{display_name(name)} has no {shown} to be compared with"
            yield InputError(lack, module.peek(name).span._replace(column=0))


def _mentioned_by_others(module: Module) -> set[str]:
    return {each for name in module.functions for each in named_globals(module.peek(name)) if each != name}


def _by_display_name(module: Module) -> dict[str, str]:
    """Names that are shown alike, as the instances of a generic Rust function are, are left out."""
    shown = {name: display_name(name) for name in module.definition_names()}
    counts = Counter(shown.values())
    return {each: name for name, each in shown.items() if counts[each] == 1}


def same_name_pairs(before: Module, after: Module, selection: Selection) -> Iterator[Pair]:
    """Functions of one name; or the source and the target, if these were named or no name is shared."""
    were_named = (selection.source, selection.target) != (Selection.source, Selection.target)
    if were_named or not any(map(after.defines, before.definition_names())):
        pairs = product(_named(before, selection.source), _named(after, selection.target))
        return filter(selection.has, pairs)
    return shared_pairs(before, after, selection)


def shared_pairs(before: Module, after: Module, selection: Selection) -> Iterator[Pair]:
    for name in before.functions:
        if selection.has((name, name)) and before.defines(name) and after.defines(name):
            yield name, name


def _named(module: Module, wanted: str) -> list[str]:
    if module.defines(wanted):
        return [wanted]
    return [name for name in module.definition_names() if wanted in aliases(name)]


def fingerprint(function: Function) -> str:
    """A function's text, but for comments and the numbering of attribute groups and metadata."""

    def resolve(match: re.Match[str]) -> str:
        if group := match[1]:
            return str(function.module.attribute_groups.get(group))
        if node := match[2]:
            return re.sub(r"!\d+", "!", function.module.metadata.get(node, ""))
        return match[0] if match[0].startswith('"') else ""

    return _NUMBERED.sub(resolve, function.text)
