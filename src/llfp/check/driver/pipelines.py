"""How to run opt, and which of its arguments choose passes."""

import os
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

from llfp.ir.lit import Files, names_a_file, placed
from llfp.ir.toolchain import as_bytes, as_text, call_tool, find_tool, run_opt, run_tool

_OUTPUT = "llfp-output.ll"
_CHOOSES_PASSES = re.compile(r"--?(?:(?:passes|p)(?:=(.*))?|(O[0-3sz]))", re.DOTALL)
_PATH_AT_END = re.compile(r"(@|-[^=]*=|(?!-))(.+)", re.DOTALL)
_BARE_INSTCOMBINE = re.compile(r"(?<![\w-])instcombine(?![\w<-])")
_LISTED_PASSES = re.compile(r"^ +Optimizations available.*\n((?: {6}.*\n)*)", re.MULTILINE)


class Pipeline(NamedTuple):
    """How to run opt."""

    arguments: tuple[str, ...]
    confined: bool = False
    """Whether it runs in a scratch folder: a RUN line has too many ways to write a file for all to be refused."""
    files: Files = ()
    """Those that the arguments name, of which opt gets copies."""

    @classmethod
    def confining(cls, arguments: Sequence[str], files: Files, trusted: Sequence[str]) -> Self:
        """`trusted` are the user's own arguments. Their paths become absolute, since opt runs in another folder."""
        anchored = []
        for previous, word in zip(["", *trusted], trusted, strict=False):
            if match := _PATH_AT_END.fullmatch(word):
                option, value = match[1] or previous, match[2]
                names_path = names_a_file(option) and (match[1] or "=" not in previous)
                if names_path or (os.path.isfile(value) and not _CHOOSES_PASSES.fullmatch(option)):
                    word = match[1] + (value if value == "-" else os.path.abspath(value))
            anchored.append(word)
        return cls((*arguments, *anchored), True, files)

    def lenient(self) -> Self:
        """Named alone, instcombine tests itself in a way that real code fails. This turns that off, from LLVM 18."""
        arguments = (_BARE_INSTCOMBINE.sub("instcombine<no-verify-fixpoint>", each) for each in self.arguments)
        return self._replace(arguments=tuple(arguments))

    def run(self, text: str, file: str) -> str:
        if not self.confined:
            return run_opt(text, self.arguments, file)
        # The IR goes to a file, since a test's passes may print on standard output too.
        with placed((*self.arguments, "-o", _OUTPUT), (*self.files, (_OUTPUT, b""))) as arguments:
            run_opt(text, arguments, file, confined=True)
            with open(arguments[-1], "rb") as output:
                return as_text(output.read())

    def printed(self, options: Sequence[str], text: str, file: str) -> bytes:
        """What opt prints on standard error, given these options too."""
        with placed(self.arguments, self.files) as arguments:
            return call_tool("opt", [*arguments, "-disable-output", *options], file, as_bytes(text), self.confined)[1]


def split_passes(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The pipelines that `arguments` choose, and the other arguments, which may set a target or attributes."""
    pipelines, others, remaining = [], [], iter(arguments)
    for word in remaining:
        if match := _CHOOSES_PASSES.fullmatch(word):
            pipelines.append(f"default<{match[2]}>" if match[2] else match[1] or next(remaining, ""))
        else:
            others.append(word)
    if others and not pipelines:
        legacy = _legacy_passes(find_tool("opt"))
        named = [word for word in others if word.startswith("-") and word.lstrip("-") in legacy]
        return [word.lstrip("-") for word in named], [word for word in others if word not in named]
    return pipelines, others


@cache
def _legacy_passes(opt: str) -> frozenset[str]:
    """Those that are options of their own, as the back ends' passes over IR still are."""
    listed = "".join(_LISTED_PASSES.findall(run_tool("opt", ["--help"], opt)))
    return frozenset(re.findall(r"^ +--?(\S+)", listed, re.MULTILINE))
