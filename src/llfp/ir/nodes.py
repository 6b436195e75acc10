"""The structure of metadata nodes. A node is given by its number (`!3`) or written in place (`!{i32 1}`).

A module keeps only their text, since most are debug information that is never looked at. Each is parsed on first use.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from hashlib import sha256
from weakref import WeakKeyDictionary

from llfp.ir.model import Module
from llfp.ir.names import unescape

_HEAD = re.compile(r"\s*(?:distinct\s*)?!(\w*)\s*[({]")
_DELIMITER = re.compile(r'"[^"]*"|([({\[<])|([)}\]>])|,')
_TOKEN = re.compile(r'"[^"]*"|![0-9]+|(?<![\w\s])\s+|\s+(?!\w)')
_INTEGER = re.compile(r"i(\d{1,9})\s+(-?[0-9]{1,4000})|i1\s+(true|false)")
_DEPTH_LIMIT = 100

NodeContents = tuple[str, ...]
_identities: WeakKeyDictionary[Module, dict[str, str | None]] = WeakKeyDictionary()


@lru_cache(maxsize=4096)
def _parsed(text: str) -> tuple[str, tuple[str, ...]]:
    """The kind of a node, which is empty for a tuple, and its parts. Malformed text has none."""
    if head := _HEAD.match(text):
        parts, depth, start = [], 1, head.end()
        for each in _DELIMITER.finditer(text, start):
            depth += bool(each[1]) - bool(each[2])
            if not depth or (depth == 1 and each[0] == ","):
                parts.append(text[start : each.start()].strip())
                start = each.end()
            if not depth:
                return head[1], () if parts == [""] or text[start:].strip() else tuple(parts)
    return "", ()


def node_operands(module: Module, node: str) -> tuple[str, ...]:
    """The operands of a tuple, as written. Any other node has none."""
    kind, parts = _parsed(module.metadata.get(node, node))
    return () if kind else parts


def node_fields(module: Module, node: str) -> dict[str, str]:
    """The fields of a specialized node, with its kind under the empty key. Empty for any other node."""
    return _fields(module.metadata.get(node, node))


@lru_cache(maxsize=4096)
def _fields(text: str) -> dict[str, str]:
    kind, parts = _parsed(text)
    pairs = (each.partition(":") for each in reversed(parts))
    return {key.strip(): value.strip() for key, _, value in pairs} | {"": kind} if kind else {}


def node_integer(operand: str) -> int | None:
    """The value of an operand such as `i64 4`, if its type can hold it."""
    if not (match := _INTEGER.fullmatch(operand)):
        return None
    value = int(match[2] or match[3] == "true")
    return value if value.bit_length() <= int(match[1] or 1) else None


def node_string(operand: str) -> str | None:
    """The text of an operand such as `!"int"`."""
    return unescape(operand[2:-1]).decode("latin-1") if operand.startswith('!"') else None


def is_distinct(module: Module, node: str) -> bool:
    """Whether no other node is the same, however alike. LLVM makes that so of one that holds itself."""
    return module.metadata.get(node, node).startswith("distinct") or node in node_operands(module, node)


def node_identity(module: Module, node: str) -> str | None:
    """Equal just for what LLVM takes for one node of the module, however it is written. None if that is not known."""
    found = _identities.setdefault(module, {})

    def identity(each: str, depth: int) -> str | None:
        if (text := node_string(each)) is not None:
            return repr(text)
        if (value := node_integer(each)) is not None:
            return f"{each.split()[0]} {value}" if value >= 0 else None
        if is_distinct(module, each):
            return each
        if each not in found:
            found[each] = None  # in a cycle
            if depth < _DEPTH_LIMIT and re.match(r"!\s*\{", module.metadata.get(each, each)):
                parts = [identity(operand, depth + 1) for operand in node_operands(module, each)]
                found[each] = None if None in parts else sha256(repr(parts).encode()).hexdigest()
        return found[each]

    return identity(node, 0)


def renumbered(text: str, number: Callable[[str], int]) -> str:
    """A node's text without optional spaces, and with a new number for each node that it names."""
    return _TOKEN.sub(lambda token: f"!{number(token[0])}" if token[0][0] == "!" else token[0].strip(), text)


def node_text(module: Module, node: str) -> str:
    """Empty for debug information, which has no meaning."""
    text = module.metadata.get(node, node)
    return "" if text.removeprefix("distinct").lstrip().startswith("!DI") else text


def node_contents(module: Module, node: str) -> NodeContents:
    """Equal only for nodes that are alike, in whichever modules. Distinct ones must also have the same numbers."""
    reached, places = [node], {node: 0}

    def number(each: str) -> int:
        if each not in places:
            places[each] = len(reached)
            reached.append(each)
        return places[each]

    texts = [renumbered(node_text(module, each), number) for each in reached]
    return (*texts, *(each for each, text in zip(reached, texts, strict=True) if not text or is_distinct(module, each)))


def module_flags(module: Module) -> Iterator[tuple[str, str, str]]:
    """The name, the value and the whole node of each."""
    for node in node_operands(module, module.metadata.get("!llvm.module.flags", "")):
        _, name, value, *_ = *node_operands(module, node), "", "", ""
        yield node_string(name) or name, value, node
