"""Put pragmas at the start of a block of C or C++."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_NOT_CODE = re.compile(
    r"""(?P<directive>^[ \t]*\#(?:\\\r?\n|[^\n])*)"""
    r"""|//(?:\\\r?\n|[^\n])*|/\*.*?\*/|R"(?P<tag>[^\s()\\]*)\(.*?\)(?P=tag)"|"(?:\\.|[^"\\\n])*\""""
    r"""|(?<![0-9A-Fa-f])'(?:\\.|[^'\\\n])*'""",
    re.M | re.S,
)
_CONTROL = re.compile(r"\b(?:if|if\s+constexpr|for|while)\s*$")
_PLAIN_BLOCK = re.compile(r"(?:\b(?:else|do|try)|[;{}])\s*$")
_FUNCTION_BODY = re.compile(r"(?:[)}\]>&*;]|\b(?:const|noexcept|override|final|mutable|try)|->\s*[\w:]+)\s*$")
_LOOK_BACK = 200


class Insertion(NamedTuple):
    file: str
    offset: int
    """Just after an opening brace."""
    pragma: str
    condition: str = "__clang__"


def blank_non_code(text: str, keep_directives: bool = False) -> str:
    """The text with spaces for its comments, literals and directives. Every offset stays as it was."""

    def blank(match: re.Match[str]) -> str:
        if keep_directives and match["directive"]:
            head, _, rest = match[0].partition("#")
            return f"{head}#{blank_non_code(rest)}"
        return re.sub(r"[^\n]", " ", match[0])

    return _NOT_CODE.sub(blank, text)


def enclosing_blocks(text: str, body_line: int, line: int) -> list[int]:
    """The offsets after the braces of the blocks around `line`, from the function's body inwards.

    It is empty where there is no brace to see, as in a function that a macro defines.
    """
    code = blank_non_code(text)
    starts = [0, *(match.end() for match in re.finditer("\n", code)), len(code)]
    if not 0 < body_line <= line < len(starts):
        return []
    braces = (
        match.start() for match in re.finditer("{", code[: starts[body_line]]) if match.start() >= starts[body_line - 1]
    )
    body = next((at for at in braces if _FUNCTION_BODY.search(code, max(0, at - _LOOK_BACK), at)), None)
    if body is None:
        return []
    # `} else if (x) {` belongs to neither block, so the braces that start its line count and the others do not.
    end = starts[line - 1] + len(re.findall(r"^[\s}]*", code[starts[line - 1] : starts[line]])[0])
    opened = [body]
    for match in re.finditer("[{}]", code[body + 1 : end]):
        if match[0] == "{":
            opened.append(body + 1 + match.start())
        elif len(opened) > 1:
            opened.pop()
    return [at + 1 for at in opened if at == body or _opens_statements(code, at)]


def insert(text: str, insertions: Iterable[Insertion]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    blocks: dict[int, list[Insertion]] = {}
    for insertion in sorted(set(insertions)):
        blocks.setdefault(insertion.offset, []).append(insertion)
    code = blank_non_code(text)
    for offset, group in sorted(blocks.items(), reverse=True):
        # float_control resets the other pragmas, so it goes first.
        pragmas = sorted((each.pragma for each in group), key=lambda pragma: "float_control" not in pragma)
        lines = newline.join([f"#ifdef {group[0].condition}", *(f"#pragma {each}" for each in pragmas), "#endif", ""])
        end = text.find("\n", offset) + 1
        if end and code[offset:end].isspace() and text.count("/*", offset, end) == text.count("*/", offset, end):
            text = text[:end] + lines + text[end:]
        else:
            text = text[:offset] + newline + lines + text[offset:]
    return text


def _opens_statements(code: str, at: int) -> bool:
    """Whether a brace starts a block, and not an initializer, a type or the body of a `switch`."""
    before = code[:at].rstrip()
    if not before.endswith(")"):
        match = _PLAIN_BLOCK.search(before, max(0, len(before) - _LOOK_BACK))
        return match is not None and match[0] != "{"
    depth = 0
    for index in reversed(range(len(before))):
        if not (depth := depth + (before[index] == ")") - (before[index] == "(")):
            return bool(_CONTROL.search(before, max(0, index - _LOOK_BACK), index))
    return False
