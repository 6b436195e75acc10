"""Read a compiler's command line: what it compiles, what it writes, and the options that shape the code."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from llfp.ir.suffixes import language_of

_TAKES_VALUE = frozenset(
    {
        *("-o", "-x", "-I", "-D", "-U", "-L", "-l", "-F", "-B", "-T", "-u", "-z", "-e", "-MF", "-MT", "-MQ", "-MJ"),
        *("-include", "-include-pch", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "-iprefix"),
        *("-iwithprefix", "-ivfsoverlay", "-Xclang", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-mllvm"),
        *("-target", "-arch", "--sysroot", "--param", "-framework", "-rpath", "-install_name"),
    }
)
_MAKES_NO_OBJECT = frozenset({"-E", "-S", "-M", "-MM", "-fsyntax-only", "-###", "--precompile", "--version", "-"})
_LINK_ONLY = ("-l", "-L", "-Wl,", "-Xlinker")
_DROPPED = re.compile(
    r"-c|-S|-E|-MM?D?|-MP|-Wp,-M.*|--?save-temps.*|-ftime-trace.*|--coverage|-f(test-coverage|syntax-only|stack-usage)"
    r"|-f(debug|file)-(prefix-map|compilation-dir)=.*|-f(save-optimization-record|discard-value-names).*|-gsplit-dwarf.*"
    r"|-M[FTQJ].+|-o[^b].*|--output=.*|--write(-user)?-dependencies|--?save-stats.*|-flto.*|-Werror.*"
    r"|-f(proc-stat-report|optimization-record-file|module-output|profile-(arcs|(instr-)?use)|plugin|pass-plugin).*"
)
_DROPPED_WITH_VALUE = (
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "--output",
    "--serialize-diagnostics",
    "-serialize-diagnostics",
)
_PROBE = re.compile(r"/(CMakeTmp|CMakeScratch|CompilerId\w+|meson-private)/|/conftest[^/]*$")


class Unit(NamedTuple):
    """One source file, as one command compiles it."""

    compiler: str
    folder: str
    source: str
    """As the command spells it."""
    options: tuple[str, ...]

    @property
    def path(self) -> str:
        return os.path.realpath(os.path.join(self.folder, self.source))


@dataclass
class Command:
    compiler: str
    folder: str
    words: list[str]
    """The arguments, with response files read."""
    units: list[Unit] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    """Objects, libraries and other files that are not C or C++."""
    output: str | None = None
    links: bool = True
    ordinary: bool = True
    """It compiles C or C++ files to objects, or links, and does nothing else."""
    link_words: list[str | int] = field(default_factory=list)
    """The command that links, with each source replaced by its index in `units`."""
    wants_dependencies: bool = False
    dependency_file: str | None = None
    dependency_target: str | None = None

    @property
    def is_probe(self) -> bool:
        """Whether a configure step runs it, to learn about the compiler."""
        names = [".", self.output or ".", *self.inputs, *(unit.source for unit in self.units)]
        return any(_PROBE.search(os.path.join(self.folder, name)) for name in names)

    def output_of(self, unit: Unit | None) -> str:
        if self.output or self.links or unit is None:
            return self.output or "a.out"
        return os.path.splitext(os.path.basename(unit.source))[0] + ".o"

    def dependency_file_of(self, unit: Unit) -> str:
        return self.dependency_file or os.path.splitext(self.output_of(unit))[0] + ".d"

    def written(self) -> list[str]:
        """The paths of its outputs."""
        names = [self.output, *map(self.output_of, self.units), self.output_of(None) if self.links else None]
        names = names if self.ordinary else [self.output]
        names += map(self.dependency_file_of, self.units if self.wants_dependencies else ())
        return [os.path.join(self.folder, name) for name in names if name and name != "-"]


def is_source(file: str) -> bool:
    return language_of(file) in ("c", "c++")


def parse_command(compiler: str, folder: str, arguments: Sequence[str]) -> Command:
    words = list(expand_response_files(arguments, folder))
    if "--" in words:  # Only files follow it, and options are to be added after them.
        at = words.index("--")
        words[at:] = [os.path.join(os.curdir, word) if word.startswith("-") else word for word in words[at + 1 :]]
    command = Command(compiler, folder, words)
    options: list[str] = []
    sources: list[tuple[str, tuple[str, ...]]] = []
    language = "none"
    for word, *value in _groups(command.words):
        if word == "-x":
            language = value[0]
            command.ordinary &= language in ("c", "c++", "none")
        elif word in _MAKES_NO_OBJECT:
            command.ordinary = False
        elif word == "-c":
            command.links = False
        elif word in ("-MD", "-MMD"):
            command.wants_dependencies = True
        elif word.startswith(("-Wp,-MD,", "-Wp,-MMD,")):
            command.wants_dependencies, command.dependency_file = True, word.split(",", 2)[2]
        elif word == "-MF":
            command.dependency_file = value[0]
        elif word in ("-MT", "-MQ"):
            command.dependency_target = value[0]
        elif not word.startswith("-") and (language != "none" or is_source(word)):
            command.link_words.append(len(sources))
            sources.append((word, () if language == "none" else ("-x", language)))
        elif word != "-MP":
            command.link_words += [word, *value]
            if word == "-o":
                command.output = value[0]
            elif not word.startswith("-"):
                command.inputs.append(word)
            elif not word.startswith(_LINK_ONLY):
                options += [word, *value]
    options = _without_precompiled_header(options)
    command.units = [Unit(compiler, folder, source, (*options, *language)) for source, language in sources]
    command.ordinary &= bool(sources or command.inputs) and (command.links or not command.inputs)
    command.ordinary &= not any(name.endswith((".h", ".hpp", ".hh", ".hxx")) for name in command.inputs) or bool(
        sources
    )
    return command


def expand_response_files(arguments: Sequence[str], folder: str) -> Iterator[str]:
    for word in arguments:
        if word.startswith("@") and os.path.isfile(path := os.path.join(folder, word[1:])):
            with open(path, errors="surrogateescape") as file:
                yield from expand_response_files(shlex.split(file.read()), folder)
        else:
            yield word


def without_outputs(options: Sequence[str]) -> Iterator[str]:
    """Without the options that would write a file, or hide where the source is."""
    remaining = iter(options)
    for word in remaining:
        if word in _DROPPED_WITH_VALUE:
            next(remaining, None)
        elif word in ("-Xclang", "-mllvm"):
            yield from (word, next(remaining, ""))
        elif not _DROPPED.fullmatch(word):
            yield word


def _groups(words: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Each option with its value, if it has one."""
    remaining = iter(words)
    for word in remaining:
        if word in _TAKES_VALUE:
            yield word, next(remaining, "")
        elif joined := re.fullmatch(r"(-o|-x|-M[FTQ])(.+)", word):
            yield joined.groups()
        else:
            yield (word,)


def _without_precompiled_header(options: list[str]) -> list[str]:
    """A precompiled header fits only one set of licences. CMake also names the header itself, which is enough."""
    for at in range(len(options)):
        if options[at : at + 3] == ["-Xclang", "-include-pch", "-Xclang"]:
            return options[:at] + options[at + 4 :]
    return options
