"""A command line of opt: which word is the input, and how to run the rest again with no effect."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from llfp.errors import InputError
from llfp.ir.files import is_bitcode
from llfp.ir.lit import Files
from llfp.ir.lit.arguments import (
    copy_name,
    names_an_output,
    opens_a_viewer,
    reaches_outside,
    runs_a_program,
    with_values,
    without_output,
)

_ONLY_INFORMS = re.compile(r"--?(h|help[\w-]*|version|print-passes|print-pipeline-passes(=.*)?)")
_TAKES_NO_VALUE = re.compile(r"--?O[0-3sz]|[^-].*|.*=.*|-|--|", re.DOTALL)
_TAKES_PASSES = ("-p", "--p", "-passes", "--passes")
_STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")
_MOST_DEPTH, _HEAD = 8, 1 << 20


class OptCommand(NamedTuple):
    input: str
    """A path, or `-`."""
    words: tuple[str, ...]
    """Those that may bear on the IR. There are none if opt only prints or converts."""

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> Self:
        given = list(_expanded(arguments))
        if any(map(_ONLY_INFORMS.fullmatch, given)):
            return cls("-", ())
        words = list(with_values(without_output(given)[0]))
        inputs = [at for at, word in enumerate(words) if _is_input(word, words[at - 1] if at else "")]
        path = words.pop(inputs[-1]) if inputs else "-"
        return cls("-" if path in _STANDARD_INPUT else path, tuple(word for word in words if word != "--"))

    def repeatable(self) -> tuple[tuple[str, ...], Files]:
        """Arguments and files for a run in a scratch folder. They are the user's own, so a plugin is loaded."""
        arguments, files = list[str](), dict[str, bytes]()
        for previous, word in zip(("", *self.words), self.words, strict=False):
            option, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
            is_file = os.path.isfile(value) and (option or previous) not in _TAKES_PASSES
            if names_an_output(option):
                continue
            if option.lstrip("-").startswith("load"):
                value = os.path.abspath(value) if is_file else value
            elif is_file and not (runs_a_program(word) or opens_a_viewer(option)):
                with open(value, "rb") as file:  # A copy, since opt may write the file as well as read it.
                    files[value := copy_name(value, len(arguments))] = file.read()
            elif runs_a_program(word) or reaches_outside(word):
                raise InputError(f"with {word}, running opt again might write a file or start a program")
            arguments.append(option + equals + value)
        return tuple(arguments), tuple(files.items())


def _expanded(words: Sequence[str], depth: int = 0) -> Iterator[str]:
    """With the words of each response file in its place."""
    for word in words:
        if word.startswith("@") and depth < _MOST_DEPTH and os.path.isfile(word[1:]):
            with suppress(OSError, ValueError), open(word[1:], errors="surrogateescape") as file:
                inner = shlex.split(file.read())
                if word not in inner:
                    yield from _expanded(inner, depth + 1)
                    continue
        yield word


def _is_input(word: str, previous: str) -> bool:
    """Which options take the next word is not known, so after an option the word itself must look like an input."""
    if previous in _TAKES_PASSES or (word.startswith("-") and word != "-" and previous != "--"):
        return False
    if _TAKES_NO_VALUE.fullmatch(previous) or word in _STANDARD_INPUT or word.endswith((".ll", ".bc")):
        return True
    if not os.path.isfile(word):
        return word.startswith("/dev/fd/")
    with suppress(OSError), open(word, "rb") as file:
        return is_bitcode(head := file.read(_HEAD)) or bool(re.search(rb"\b(define|declare)\s|\bRUN:", head))
    return False
