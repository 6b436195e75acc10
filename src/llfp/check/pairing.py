"""Which function is compared with which."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

from llfp.errors import InputError
from llfp.ir.demangling import aliases, display_name, source_name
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


def definitions(module: Module) -> dict[str, Function]:
    return {name: function for name, function in module.functions.items() if function.is_definition}


def named_globals(function: Function) -> list[str]:
    """The globals and functions that a function's text mentions, itself included."""
    return _GLOBAL.findall(function.text)


def own_pairs(module: Module, selection: Selection) -> Iterator[Pair | InputError]:
    """`@src` with `@tgt`, `@src_NAME` with `@tgt_NAME`, `@src1` with `@tgt1`; and so in C++ and Rust."""
    defined = definitions(module)
    is_source = re.compile(rf"{re.escape(selection.source)}(\d*|_.*)").fullmatch
    by_display_name = cache(lambda: _by_display_name(defined))
    called = cache(lambda: {each for name in defined for each in named_globals(defined[name]) if each != name})
    for name, function in defined.items():
        if match := is_source(name.strip('"')) or is_source(plain_name(name)):
            target = canonical_name(selection.target + match[1])
            shown = f"@{target}"
        elif selection.source in plain_name(name) and (match := is_source(source_name(name).rpartition("::")[2])):
            scopes = source_name(name).removesuffix(match[0])
            shown = display_name(name).replace(scopes + match[0], scopes + selection.target + match[1], 1)
            target = by_display_name().get(shown, shown)
            if scopes and target not in defined:
                continue  # A member may well be called `src`.
        else:
            continue
        if not selection.has((name, target)):
            continue
        if target in defined:
            yield name, target
        elif name not in called():
            lack = f"{display_name(name)} has no {shown} to be compared with"
            yield InputError(lack, function.span._replace(column=0))


def _by_display_name(names: Collection[str]) -> dict[str, str]:
    """Names that are shown alike, as the instances of a generic Rust function are, are left out."""
    counts = Counter(shown := list(map(display_name, names)))
    return {each: name for each, name in zip(shown, names, strict=True) if counts[each] == 1}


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
