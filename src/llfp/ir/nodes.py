"""Metadata nodes by their contents. A node is given by its number (`!3`) or written in place (`!{i32 1}`)."""

import re

from llfp.ir.model import Module

_PART = re.compile(r'"[^"]*"|[({\[<]|[)}\]>]|,')
_TOKEN = re.compile(r'"[^"]*"|![0-9]+|\s+')
_DEBUG = re.compile(r"(distinct\s*)?!DI")

Contents = tuple[str, ...]


def node_operands(module: Module, node: str) -> list[str]:
    """The operands of a tuple, as written. Any other node has none."""
    text = module.metadata.get(node, node).removeprefix("distinct").strip()
    if not text[1:].lstrip().startswith("{"):
        return []
    found, depth, start = [], 0, text.index("{") + 1
    for part in _PART.finditer(text):
        depth += (part[0] in "({[<") - (part[0] in ")}]>")
        if (part[0], depth) in ((",", 1), ("}", 0)):
            found.append(text[start : part.start()].strip())
            start = part.end()
    return [each for each in found if each]


def node_integer(operand: str) -> int | None:
    """The value of an operand such as `i64 4`."""
    match = re.fullmatch(r"i\d+\s+(-?\d{1,20})", operand)
    return int(match[1]) if match else None


def node_contents(module: Module, node: str) -> Contents:
    """Equal for nodes that are alike but for their numbers and for debug information, in whichever modules."""
    reached, places = [node], {node: 0}

    def renumbered(token: re.Match[str]) -> str:
        if token[0][0] != "!":
            return token[0].strip()
        if token[0] not in places:
            places[token[0]] = len(reached)
            reached.append(token[0])
        return f"!{places[token[0]]}"

    texts = (module.metadata.get(each, each) for each in reached)
    return tuple("" if _DEBUG.match(each) else _TOKEN.sub(renumbered, each) for each in texts)
