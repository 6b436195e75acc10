"""Put pragmas at the start of a block of C or C++."""

import re
from collections.abc import Iterable, Set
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
_LOOP = re.compile(r"\b(?:for|while)\s*\(")
_HEADED = re.compile(r"\s*(for|while|if|switch)\s*(?=\()")
_ELSE = re.compile(r"\s*else\b")
_DELIMITER = re.compile(r"[;(){}]")
_LOOK_BACK = 200


class Insertion(NamedTuple):
    file: str
    offset: int
    """Just after an opening brace, or at the start of a statement."""
    pragma: str
    condition: str = "__clang__"
    end: int = 0
    """The end of that statement, which then gets a block of its own."""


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


def loop_around(text: str, body: int, line: int, avoided: Set[int]) -> tuple[int, int] | None:
    """The span of the outermost loop after offset `body` that holds `line` and none of the lines `avoided`."""
    code = blank_non_code(text)
    for loop in _LOOP.finditer(code, body):
        first = code.count("\n", 0, loop.start()) + 1
        if first > line:
            break
        end = _end_of_statement(code, loop.start())
        lines = range(first, first + code.count("\n", loop.start(), end) + 1)
        if line in lines and avoided.isdisjoint(lines):
            return loop.start(), end
    return None


def insert(text: str, insertions: Iterable[Insertion]) -> str:
    blocks: dict[tuple[int, int], list[Insertion]] = {}
    for insertion in sorted(set(insertions)):
        blocks.setdefault((insertion.offset, insertion.end), []).append(insertion)
    code, additions = blank_non_code(text), []
    for (offset, end), group in blocks.items():
        # float_control resets the other pragmas, so it goes first.
        pragmas = sorted((each.pragma for each in group), key=lambda pragma: "float_control" not in pragma)
        lines = "\n".join([f"#ifdef {group[0].condition}", *(f"#pragma {each}" for each in pragmas), "#endif", ""])
        next_line = text.find("\n", offset) + 1
        if end:
            indent = re.findall(r"^[ \t]*", text[text.rfind("\n", 0, offset) + 1 : offset])[0]
            additions += [(offset, f"{{\n{lines}{indent}"), (end, f"\n{indent}}}")]
        elif code[offset:next_line].isspace() and "/*" not in text[offset:next_line].rpartition("*/")[2]:
            additions.append((next_line, lines))
        else:
            additions.append((offset, f"\n{lines}"))
    newline = "\r\n" if "\r\n" in text else "\n"
    for offset, addition in sorted(additions, reverse=True):
        text = text[:offset] + addition.replace("\n", newline) + text[offset:]
    return text


def _end_of_statement(code: str, at: int) -> int:
    if head := _HEADED.match(code, at):
        end = _end_of_statement(code, _end_of_group(code, head.end()))
        otherwise = _ELSE.match(code, end) if head[1] == "if" else None
        return _end_of_statement(code, otherwise.end()) if otherwise else end
    is_block = code[at:].lstrip().startswith("{")
    while delimiter := _DELIMITER.search(code, at):
        at = delimiter.end() if delimiter[0] in ";)}" else _end_of_group(code, delimiter.start())
        if is_block or delimiter[0] == ";":
            return at
    return len(code)


def _end_of_group(code: str, at: int) -> int:
    """The offset after the bracket that closes the one at `at`."""
    depth = 0
    for delimiter in _DELIMITER.finditer(code, at):
        if not (depth := depth + (delimiter[0] in "({") - (delimiter[0] in ")}")):
            return delimiter.end()
    return len(code)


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
