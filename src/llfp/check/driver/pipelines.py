"""Arguments of opt: those of a lit test's RUN lines, and those that choose passes."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple, Self

from llfp.errors import InputError, Span
from llfp.ir.toolchain import as_bytes, call_tool, run_opt

_RUN_LINE = re.compile(r"^.*?\bRUN:((?:.*\\[ \t]*\r?\n.*?\bRUN:)*.*)", re.MULTILINE)
_CONTINUATION = re.compile(r"\\[ \t]*\r?\n.*?\bRUN:")
_CONDITION = re.compile(r"%if\b.*?%\{|%\}.*")
_DESCRIPTOR = re.compile(r"(?<=\s)\d(?=>)")
_OPT = re.compile(r"\s*opt(-\d+)?[\s<]")
_CHOOSES_PASSES = re.compile(r"--?(?:(?:passes|p)(?:=(.*))?|(O[0-3sz]))", re.DOTALL)
_ABOUT_OUTPUT = re.compile(r"--?(S|f|disable-output|stats|debug|debug-only=.*|debug-pass-manager.*|print-.*)|-")
_REACHES_OUTSIDE = re.compile(
    r"--?(load[\w-]*|[\w-]*(output|-file|filename|-dir|directory|-path|exec[\w-]*))(=.*)?|@.*"
)
_RUNS_OR_WRITES = re.compile(r"\b(dot|view)-|\binsert-gcov-profiling\b")
_LEAVES_ITS_FOLDER = re.compile(r"(^|[=,;<])/|(^|[=,;</])\.\.(/|$)")
_PATH_AT_END = re.compile(r"(@|-[^=]*=|(?!-))(.+)", re.DOTALL)


class Pipeline(NamedTuple):
    """How to run opt."""

    arguments: tuple[str, ...]
    confined: bool = False
    """Whether it runs in a scratch folder: a RUN line has too many ways to write a file for all to be refused."""

    @classmethod
    def of_run_line(cls, line: Sequence[str], trusted: Sequence[str]) -> Self:
        """`trusted` are the user's own arguments. Their paths become absolute, since opt runs in another folder."""
        anchored = []
        for previous, word in zip(["", *trusted], trusted, strict=False):
            if match := _PATH_AT_END.fullmatch(word):
                option, value = match[1] or previous, match[2]
                names_path = _REACHES_OUTSIDE.fullmatch(option) and (match[1] or "=" not in previous)
                if names_path or (os.path.isfile(value) and not _CHOOSES_PASSES.fullmatch(option)):
                    word = match[1] + (value if value == "-" else os.path.abspath(value))
            anchored.append(word)
        return cls((*line, *anchored), confined=True)

    def run(self, text: str, file: str) -> str:
        return run_opt(text, self.arguments, file, self.confined)

    def printed(self, options: Sequence[str], text: str, file: str) -> bytes:
        """What opt prints on standard error, given these options too."""
        return call_tool("opt", [*self.arguments, "-disable-output", *options], file, as_bytes(text), self.confined)[1]


def run_lines(text: str, file: str) -> list[tuple[str, ...]]:
    """The arguments of each distinct RUN line that starts with opt on the file itself. No shell sees them."""
    found: dict[tuple[str, ...], None] = {}
    for match in _RUN_LINE.finditer(text):
        command = _DESCRIPTOR.sub("", _CONDITION.sub(" ", _CONTINUATION.sub(" ", match[1])))
        if not _OPT.match(command):
            continue
        span = Span(file, text.count("\n", 0, match.start()) + 1)
        lexer = shlex.shlex(command, posix=True, punctuation_chars="|&;<>")
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            _, *words = takewhile(lambda word: word not in ("|", "|&", "||", "&&", ";"), lexer)
        except ValueError as error:
            raise InputError(f"cannot split this RUN line: {error}", span) from None
        if "%s" in words:
            arguments = tuple(_without_files(words))
            for word in arguments:
                if _REACHES_OUTSIDE.fullmatch(word) or _RUNS_OR_WRITES.search(word) or _LEAVES_ITS_FOLDER.search(word):
                    raise InputError(f"{word} would let a RUN line load or write files; use --opt-args for it", span)
            found[arguments] = None
    return list(found)


def _without_files(words: list[str]) -> Iterator[str]:
    remaining = iter(words)
    for word in remaining:
        if word in ("-o", "--o", "<", ">", ">>", ">&", "&>"):
            next(remaining, None)
        elif word and not ("%" in word or _ABOUT_OUTPUT.fullmatch(word) or re.match("--?o=", word)):
            yield word


def split_passes(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The pipelines that `arguments` choose, and the other arguments, which may set a target or attributes."""
    pipelines, others, remaining = [], [], iter(arguments)
    for word in remaining:
        if match := _CHOOSES_PASSES.fullmatch(word):
            pipelines.append(f"default<{match[2]}>" if match[2] else match[1] or next(remaining, ""))
        else:
            others.append(word)
    return pipelines, others
