"""Which function is compared with which."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from llfp.errors import InputError
from llfp.ir.model import Function, Module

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
        source, target = (name.strip('"') for name in pair)
        aliases = (*pair, source, target, source.removeprefix(self.source + "_"))
        return not (self.functions and self.functions.isdisjoint(aliases))


def definitions(module: Module) -> dict[str, Function]:
    return {name: function for name, function in module.functions.items() if function.is_definition}


def named_globals(function: Function) -> list[str]:
    """The globals and functions that a function's text mentions, itself included."""
    return _GLOBAL.findall(function.text)


def own_pairs(module: Module, selection: Selection) -> Iterator[Pair | InputError]:
    """`@src` with `@tgt`, `@src_NAME` with `@tgt_NAME`, `@src1` with `@tgt1`."""
    defined = definitions(module)
    is_source = re.compile(rf'("?){re.escape(selection.source)}(\d*"?|_.*)').fullmatch
    called: set[str] | None = None
    for name, function in defined.items():
        if not (match := is_source(name)):
            continue
        pair = name, match[1] + selection.target + match[2]
        if pair[1] in defined:
            if selection.has(pair):
                yield pair
            continue
        if called is None:
            called = {each for other in defined.values() for each in named_globals(other) if each != other.name}
        if name not in called and selection.has(pair):
            yield InputError(f"@{name} has no @{pair[1]} to be compared with", function.span._replace(column=0))


def same_name_pairs(before: Module, after: Module, selection: Selection) -> list[Pair]:
    """Functions of one name; or the source and the target, if these were named or no name is shared."""
    sources, targets = definitions(before), definitions(after)
    pairs = [(name, name) for name in sources if name in targets]
    if not pairs or (selection.source, selection.target) != (Selection.source, Selection.target):
        is_there = selection.source in sources and selection.target in targets
        pairs = [(selection.source, selection.target)] if is_there else []
    return [pair for pair in pairs if selection.has(pair)]


def fingerprint(function: Function) -> str:
    """A function's text, but for comments and the numbering of attribute groups and metadata."""

    def resolve(match: re.Match[str]) -> str:
        if group := match[1]:
            return str(function.module.attribute_groups.get(group))
        if node := match[2]:
            return re.sub(r"!\d+", "!", function.module.metadata.get(node, ""))
        return match[0] if match[0].startswith('"') else ""

    return _NUMBERED.sub(resolve, function.text)
