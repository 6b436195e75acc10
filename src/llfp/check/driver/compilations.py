"""One run of clang or rustc on a source file: its IR before any of LLVM's passes, and after all of them."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from llfp.ir.suffixes import language_of, suffix_of
from llfp.ir.toolchain import as_text, call_tool, clang_command

_CLANG_LEVEL = re.compile(r"-O(\d*|[szg]|fast)")
_LEVEL_OF_PIPELINE = re.compile(r"\b(?:default|(?:thin|fat)?lto(?:-pre-link)?)<(O[1-3sz])\b")


def is_rust(file: str) -> bool:
    return suffix_of(file) == ".rs"


def _has(arguments: Sequence[str], option: str) -> bool:
    return any(each.partition("=")[0] == option for each in arguments)


class Compilation(NamedTuple):
    file: str
    arguments: tuple[str, ...]

    @classmethod
    def of(cls, file: str, clang_arguments: Sequence[str], rustc_arguments: Sequence[str]) -> Self | None:
        if is_rust(file):
            return cls(file, tuple(rustc_arguments))
        return cls(file, tuple(clang_arguments)) if language_of(file) else None

    @property
    def compiler(self) -> str:
        return "rustc" if is_rust(self.file) else "clang"

    @property
    def _levels(self) -> list[str]:
        """The optimization levels that are asked for. The last one counts."""
        if not is_rust(self.file):
            return [match[1] for match in map(_CLANG_LEVEL.fullmatch, self.arguments) if match]
        matches = (re.fullmatch(r"-O|(?:-C|--codegen=)?opt[-_]level=(.*)", each) for each in self.arguments)
        return [match[1] or "3" for match in matches if match]

    @property
    def optimizes(self) -> bool:
        return self._levels[-1:] not in ([], ["0"])

    def for_pipelines(self, pipelines: Sequence[str]) -> Self | None:
        """The compilation whose front end makes the input of a standard pipeline, if opt is to run one."""
        if not (match := _LEVEL_OF_PIPELINE.search(",".join(pipelines))):
            return None
        level = f"-Copt-level={match[1][1:]}" if is_rust(self.file) else f"-{match[1]}"
        return self if self._levels else self._replace(arguments=(level, *self.arguments))

    def _run(self, *more: str) -> tuple[bytes, bytes]:
        if not is_rust(self.file):
            return call_tool("clang", clang_command(self.file, [*self.arguments, *more]), self.file)
        defaults = {"--crate-type": "lib", "--edition": "2021", "--crate-name": "checked"}
        options = [f"{option}={value}" for option, value in defaults.items() if not _has(self.arguments, option)]
        source = os.path.join(os.curdir, self.file) if self.file.startswith(("-", "@")) else self.file
        from tempfile import TemporaryDirectory

        with TemporaryDirectory(prefix="llfp-") as scratch:  # rustc writes there even if its output goes to a pipe
            output = ["--emit=llvm-ir=-", "-Ccodegen-units=1", f"--out-dir={scratch}"]
            return call_tool("rustc", [*options, *self.arguments, *more, *output, source], self.file)

    def front_end(self) -> str:
        """What the compiler hands to LLVM at this level: with lifetimes and `!tbaa`, and without `noinline`."""
        no_passes = ["-Cno-prepopulate-passes"] if is_rust(self.file) else ["-Xclang", "-disable-llvm-passes"]
        return as_text(self._run(*no_passes)[0])

    def output(self) -> str:
        return as_text(self._run()[0])

    def printed(self, options: Sequence[str]) -> bytes:
        """What LLVM prints on standard error in this compilation, given these options."""
        if is_rust(self.file):
            return self._run("-Awarnings", *(f"-Cllvm-args={each}" for each in options))[1]
        return self._run("-w", *(word for each in options for word in ("-mllvm", each)))[1]
