"""Which function is compared with which."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import product

from llfp.errors import InputError
from llfp.ir.model import Function, Module
from llfp.ir.names import aliases, canonical_name, plain_name, source_name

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


def definitions(module: Module) -> dict[str, Function]:
    return {name: function for name, function in module.functions.items() if function.is_definition}


def named_globals(function: Function) -> list[str]:
    """The globals and functions that a function's text mentions, itself included."""
    return _GLOBAL.findall(function.text)


def _target_of(name: str, selection: Selection) -> str:
    """The name of a source function's target, or "" for any other function. C++ puts the length before a name."""
    ending = rf"{re.escape(selection.source)}(\d*|_.*)"
    if match := re.fullmatch(ending, name.strip('"')) or re.fullmatch(ending, plain_name(name)):
        return canonical_name(selection.target + match[1])
    if name.startswith("_Z") and (match := re.fullmatch(ending, source := source_name(name))):
        target = selection.target + match[1]
        return name.replace(f"{len(source)}{source}", f"{len(target)}{target}", 1)
    return ""


def own_pairs(module: Module, selection: Selection) -> Iterator[Pair | InputError]:
    """`@src` with `@tgt`, `@src_NAME` with `@tgt_NAME`, `@src1` with `@tgt1`."""
    defined = definitions(module)
    called: set[str] | None = None
    for name, function in defined.items():
        if not (target := _target_of(name, selection)):
            continue
        pair = name, target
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
        pairs = list(product(_named(sources, selection.source), _named(targets, selection.target)))
    return [pair for pair in pairs if selection.has(pair)]


def _named(names: Collection[str], wanted: str) -> list[str]:
    return [wanted] if wanted in names else [name for name in names if wanted in aliases(name)]


def fingerprint(function: Function) -> str:
    """A function's text, but for comments and the numbering of attribute groups and metadata."""

    def resolve(match: re.Match[str]) -> str:
        if group := match[1]:
            return str(function.module.attribute_groups.get(group))
        if node := match[2]:
            return re.sub(r"!\d+", "!", function.module.metadata.get(node, ""))
        return match[0] if match[0].startswith('"') else ""

    return _NUMBERED.sub(resolve, function.text)
