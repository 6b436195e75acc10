"""From a test's text to its commands: continued lines, DEFINE and REDEFINE, `%if`, quotes, pipes and redirections.

`%s`, `%S` and `%t` stay in the words as they are, so that a file's name is never taken for syntax.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

PERCENT = "\0"
"""Stands for `%%`, so that every `%` in a word is a substitution."""

_DIRECTIVE = re.compile(r"\b(RUN:|DEFINE:|REDEFINE:|END\.(?=\s*$))(.*)", re.MULTILINE)
_DEFINITION = re.compile(r"(%\{[\w:-]+\})\s*=\s*(.*)")
_CONDITIONAL = re.compile(r"(%if\s[^%]*%\{|%\}\s*%else\s*%\{|%\})")
_OTHER_SPELLING = re.compile(r"%/([sSpt])|%\{/?([sSpt]):real\}")
_TOKEN = re.compile(
    r"""\s*(?:(?P<operator>\|[|&]?|&&|&>>?|[;&]|\d?>[>&]?|<<?)"""
    r"""|(?P<word>(?:[^\s|&;<>'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*+")++)|(?P<stray>\S))"""
)
_QUOTED = re.compile(r"""\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)\"""")
_MOST_ROUNDS, _LONGEST = 10, 1 << 16


class NotFollowed(Exception):
    """A command whose effect is not known. The message says why."""


@dataclass
class Command:
    words: list[str] = field(default_factory=list)
    is_piped: bool = False
    """Whether it reads what the command before it prints."""
    redirections: list[tuple[str, str]] = field(default_factory=list)
    """Each operator, such as `2>`, with the word after it."""


def directives(text: str) -> Iterator[tuple[int, str, str]]:
    """The line, keyword and text of each directive, with the lines that continue it."""
    line, counted, first, kind, parts = 1, 0, 0, "", list[str]()
    for match in _DIRECTIVE.finditer(text) if "RUN:" in text else ():
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        if parts and match[1] != kind:
            yield first, kind, " ".join(parts)
            parts = []
        if match[1] == "END.":
            return
        first, kind, part = first if parts else line, match[1], match[2].strip().replace(PERCENT, "")
        parts.append(part.removesuffix("\\"))
        if not part.endswith("\\"):
            yield first, kind, " ".join(parts)
            parts = []
    if parts:
        yield first, kind, " ".join(parts)


class Substitutions:
    """Those that a test defines. Which features lit would find is not known, so `condition` decides every `%if`."""

    def __init__(self, condition: bool) -> None:
        self._condition = condition
        self._defined: dict[str, str] = {}

    def define(self, text: str) -> None:
        if match := _DEFINITION.fullmatch(text.strip()):
            self._defined[match[1]] = match[2]

    def apply(self, line: str) -> str:
        for _ in range(_MOST_ROUNDS):
            before = line = self._branch(line.replace("%%", PERCENT))
            for name, value in reversed(self._defined.items()):
                if len(line) + line.count(name) * len(value) > _LONGEST:
                    raise NotFollowed("its substitutions make it too long")
                line = line.replace(name, value)
            if line == before:
                line = _OTHER_SPELLING.sub(lambda match: f"%{match[1] or match[2]}", line)
                return re.sub(r"%p(?![a-z])", "%S", line).replace("%T", "%t.folder")
        raise NotFollowed("its substitutions do not end")

    def _branch(self, line: str) -> str:
        if "%if" not in line:
            return line
        kept, taken = [], list[bool]()
        for at, part in enumerate(_CONDITIONAL.split(line)):
            if at % 2 == 0:
                kept += [part] if all(taken) else []
            elif part.startswith("%if"):
                taken.append(self._condition)
            elif not taken:
                raise NotFollowed("it has a %} without %if")
            elif "%else" in part:
                taken[-1] = not taken[-1]
            else:
                taken.pop()
        if taken:
            raise NotFollowed("it has a %if without %}")
        return "".join(kept)


def commands(line: str) -> list[Command]:
    """The simple commands of a line, in order. A `ValueError` says why it cannot be split."""
    found, redirection = [Command()], ""
    for token in _TOKEN.finditer(line):
        operator, last = token["operator"], found[-1]
        if token["stray"]:
            raise ValueError("nothing follows its backslash" if token["stray"] == "\\" else "a quote is not closed")
        if redirection and operator:
            break
        if not operator:
            word = _QUOTED.sub(_unquoted, token["word"])
            if redirection:
                last.redirections.append((redirection, word))
            elif word not in ("(", ")", "{", "}"):
                last.words.append(word if last.words else word.lstrip("("))
            redirection = ""
        elif "<" in operator or ">" in operator:
            redirection = operator
        else:
            found.append(Command(is_piped=operator in ("|", "|&")))
    if redirection:
        raise ValueError(f"no file follows {redirection}")
    return [each for each in found if each.words]


def _unquoted(match: re.Match[str]) -> str:
    return match[1] or match[2] or re.sub(r'\\(["\\])', r"\1", match[3] or "")
