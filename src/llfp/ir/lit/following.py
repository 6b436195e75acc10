"""Following IR through a test's commands. Nothing is run or written here: `%t` and its like are names in a table."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from llfp.errors import InputError, Span
from llfp.ir.files import read_text
from llfp.ir.lit import editing
from llfp.ir.lit.arguments import (
    Files,
    copy_name,
    names_an_output,
    opens_a_viewer,
    placed,
    reaches_outside,
    runs_a_program,
    with_values,
    without_output,
)
from llfp.ir.lit.script import PERCENT, Command, NotFollowed, Substitutions, commands, directives
from llfp.ir.toolchain import as_bytes, run_opt

_TOOL = re.compile(r"(?:%|llfp-)?([a-z-]+?)(?:-\d+)?")
_PATH = re.compile(r"%t|%[sS](?![a-z])")
_NEEDS_LIT_OR_SHELL = re.compile(r"%[^\s/=,]*|`|\$[({A-Z]")
_WRAPPERS = ("bash", "sh", "do", "then", "else", "if", "time", "timeout", "xargs", "valgrind")
_DISCARDED = ("-", "/dev/null", "/dev/stdout", "/dev/stderr")
_IR_SUFFIXES = (".ll", ".bc")
_LARGEST = 1 << 26


class Invocation(NamedTuple):
    """One run of opt or llc that a RUN line asks for."""

    span: Span
    arguments: tuple[str, ...]
    """Without the input, the outputs, and what only prints. The tool must run in a scratch folder."""
    files: Files
    """What the arguments name. `placed` makes copies of them."""
    text: str
    """The IR before the `earlier` runs. As a rule it is the test."""
    earlier: tuple[tuple[tuple[str, ...], Files], ...] = ()
    """The arguments and files of each run of opt that the IR has been through."""
    origin: str = "%s"
    """Where the text comes from, in the RUN line's words."""

    def input(self) -> str:
        """The IR that the tool reads. This runs opt if there are `earlier` runs."""
        text = self.text
        for arguments, files in self.earlier:
            with placed(arguments, files) as words:
                text = run_opt(text, words, self.span.file, confined=True)
        return text


class Skipped(NamedTuple):
    """A run that a RUN line asks for, and that is not made."""

    span: Span
    reason: str
    is_error: bool = False
    """The line is malformed or refused, and not just beyond what is followed."""

    def __str__(self) -> str:
        return f"{self.span}: skipped this RUN line: {self.reason}"

    def as_error(self) -> InputError:
        return InputError(self.reason, self.span)


class _Content(NamedTuple):
    text: str
    origin: str
    earlier: tuple[tuple[tuple[str, ...], Files], ...] = ()


class _Refused(NotFollowed):
    pass


_Stream = _Content | NotFollowed
"""What a file or a pipe holds, or why that is not known."""


def invocations(text: str, file: str, tool: str) -> list[Invocation | Skipped]:
    """Each distinct run of `tool`, which is opt or llc, in the RUN lines of the test `text` from `file`.

    Both sides of a `%if` count.
    """
    found: dict[object, Invocation | Skipped] = {}
    for condition in (True, False) if "%if" in text else (True,):
        for each in _Script(text, file, tool).follow(Substitutions(condition)):
            found.setdefault(each if isinstance(each, Skipped) else each[1:-1], each)
    return sorted(found.values(), key=lambda each: each.span.line)


class _Script:
    def __init__(self, text: str, file: str, tool: str) -> None:
        self._text, self._file, self._tool = text, file, tool
        self._written: dict[str, _Stream] = {}
        self._folder = "."

    def follow(self, substitutions: Substitutions) -> Iterator[Invocation | Skipped]:
        for number, keyword, line in directives(self._text):
            span = Span(self._file, number)
            if keyword != "RUN:":
                substitutions.define(line)
                continue
            try:
                found = commands(line := substitutions.apply(line))
            except NotFollowed as problem:
                yield Skipped(span, str(problem))
            except ValueError as error:
                if re.search(rf"\b{self._tool}\b", line):
                    yield Skipped(span, f"cannot split this RUN line: {error}", is_error=True)
            else:
                yield from self._line(found, span)

    def _line(self, found: list[Command], span: Span) -> Iterator[Invocation | Skipped]:
        printed: _Stream | None = None
        for command in found:
            name, words, must_fail = _program(command.words)
            given = printed if command.is_piped else None
            for operator, word in command.redirections:
                given = self._read(word) if operator == "<" else given
            words, output = (words, "-") if name in ("sed", "echo") else without_output(words)
            try:
                if must_fail:
                    raise NotFollowed(f"it expects {name} to fail")
                if hidden := self._hidden_run(name, words):
                    yield Skipped(span, f"only lit's configuration or a shell knows what `{hidden}` does")
                if name not in ("opt", self._tool):
                    printed = self._other(name, words, given)
                else:
                    run = self._invocation(words, given, span)
                    yield from [run] if name == self._tool else []
                    step = [(run.arguments, run.files)] if run.arguments else []
                    printed = _Content(run.text, run.origin, (*run.earlier, *step))
                    if name != "opt" or not {"-disable-output", "--disable-output"}.isdisjoint(command.words):
                        printed = NotFollowed(f"its input is from {name}, which prints no IR there")
            except NotFollowed as problem:
                printed = NotFollowed(str(problem))
                if name == self._tool:
                    yield Skipped(span, str(problem).replace(PERCENT, "%"), isinstance(problem, _Refused))
            printed = self._redirected(printed, [(">", output)] * (output != "-") + command.redirections)

    def _hidden_run(self, name: str, words: list[str]) -> str:
        """The command's name, if it may run the tool in a way that is not followed."""
        is_wrapper = name in _WRAPPERS and re.search(rf"(?<![\w-]){self._tool}\b", " ".join(words))
        is_defined = name.startswith("%") and name != "%{python}" and (name[1:2] == "{" or self._tool in name)
        return name if is_wrapper or is_defined else ""

    def _redirected(self, printed: _Stream, redirections: list[tuple[str, str]]) -> _Stream:
        """Write the files, and return what is left for a pipe."""
        for operator, word in redirections:
            if operator == "<" or (operator.endswith("&") and word.isdecimal()):
                continue
            path = self._path(word)
            if operator.startswith("2"):
                self._written[path] = NotFollowed(f"{word} holds messages, not IR")
                continue
            old = self._written.get(path) if operator.endswith(">>") else None
            self._written[path] = _joined([old, printed]) if old else printed
            printed = NotFollowed(f"its input has gone to {word}")
        return printed

    def _other(self, name: str, words: list[str], given: _Stream | None) -> _Stream:
        """Carry out a command that only moves or edits text, and return what it prints."""
        files = [word for word in words if not word.startswith("-")]
        match name, files:
            case "cat" | "llvm-as" | "llvm-dis", _:
                return _joined([self._read(each) for each in files] or [_needed(given)])
            case "sed", _:
                scripts, files = editing.sed_arguments(words)
                text, origin = _plain(self._other("cat", files, given))
                return _Content(editing.sed(scripts, text), f"{origin} after sed {' '.join(scripts)}")
            case "echo", _ if not any(word.startswith("-") or "%" in word for word in words):
                return _Content(" ".join(words).replace(PERCENT, "%") + "\n", "echo")
            case "tee", _ if words == files:
                self._written |= {self._path(each): _needed(given) for each in files}
                return _needed(given)
            case "cp" | "mv", [source, target]:
                self._written[self._path(target)] = self._read(source)
                self._written[self._path(f"{target}/{posixpath.basename(source)}")] = self._read(source)
            case "split-file", [source, folder]:
                for part, text in editing.split_file(_plain(self._read(source))[0]).items():
                    self._written[self._path(f"{folder}/{part}")] = _Content(text, f"the part {part}")
            case "rm", _:
                gone = tuple(f"{self._path(each)}/" for each in files)
                self._written = {path: each for path, each in self._written.items() if not f"{path}/".startswith(gone)}
            case "cd", [folder]:
                self._folder = self._path(folder)
        return NotFollowed(f"its input is from {name}, which is not run")

    def _invocation(self, words: list[str], given: _Stream | None, span: Span) -> Invocation:
        if refused := next(filter(runs_a_program, words), None):
            raise _refusal(refused)
        words, source = self._without_input([word for word in with_values(words) if word != "-"], given is not None)
        arguments, files = list[str](), dict[str, bytes]()
        for word in words:
            option, equals, value = word.partition("=") if word.startswith("-") else ("", "", word)
            if names_an_output(option) and (value in _DISCARDED or value.startswith("%t")):
                continue  # a report, which nothing here reads
            if _PATH.match(value) and not opens_a_viewer(option):
                # The tool gets a copy, since it might as well write the file as read it.
                copy = copy_name(value, len(arguments))
                if not value.startswith("%t") or self._path(value) in self._written:
                    files[copy] = self._bytes(value)
                word = option + equals + copy
            elif reaches_outside(word):
                raise _refusal(word)
            elif unknown := _NEEDS_LIT_OR_SHELL.search(word):
                raise NotFollowed(f"only lit's configuration or a shell knows what {unknown[0]} is")
            arguments.append(word.replace(PERCENT, "%"))
        content = self._read(source) if source else _needed(given)
        if isinstance(content, NotFollowed):
            raise NotFollowed(str(content))
        return Invocation(span, tuple(arguments), tuple(files.items()), content.text, content.earlier, content.origin)

    def _without_input(self, words: list[str], is_given: bool) -> tuple[list[str], str]:
        """A bare word may also be the value of the option before it."""
        bare = [word for word in words if not word.startswith("-")]
        surely = [word for word in bare if word in ("%s", "/dev/null") or word.endswith(_IR_SUFFIXES)]
        maybe = [word for word in bare if not is_given and (_PATH.match(word) or self._path(word) in self._written)]
        source = (surely or maybe or [""])[-1]
        return [word for word in words if word != source], source

    def _path(self, word: str) -> str:
        return posixpath.normpath(word if word.startswith("%") else posixpath.join(self._folder, word))

    def _read(self, word: str) -> _Stream:
        if (path := self._path(word)) in self._written:
            return self._written[path]
        if path == "/dev/null":
            return NotFollowed("its input is empty")
        if path == "%s":
            return _Content(self._text, path)
        try:
            return _Content(read_text(self._beside(word, _IR_SUFFIXES)), word)
        except NotFollowed as problem:
            return problem
        except InputError as error:
            return NotFollowed(f"cannot read {word}: {error.message}")

    def _bytes(self, word: str) -> bytes:
        if word == "%s" or self._path(word) in self._written:
            return as_bytes(_plain(self._read(word))[0])
        try:
            with open(self._beside(word, ()), "rb") as file:
                return file.read()
        except OSError as error:
            raise NotFollowed(f"cannot read {word}: {error.strerror}") from None

    def _beside(self, word: str, suffixes: tuple[str, ...]) -> str:
        """The file that a word names. It must be below the test's folder, unless it has one of the suffixes."""
        named = word if word.startswith("%") else posixpath.join(self._folder, word)
        if not named.startswith(("%s", "%S/")):
            raise NotFollowed(f"no earlier RUN line that is followed writes {word}")
        if not os.path.isfile(self._file):
            raise NotFollowed(f"the test is not a file, so there is no {word}")
        folder = os.path.realpath(os.path.dirname(self._file))
        path = os.path.realpath((self._file if named[1] == "s" else folder) + named[2:].replace(PERCENT, "%"))
        if os.path.commonpath([folder, path]) != folder and not path.endswith(suffixes):
            raise _refusal(word)
        if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST:
            raise NotFollowed(f"{word} is {'too large' if os.path.isfile(path) else 'not a file'}")
        if suffixes and not path.endswith(suffixes):
            raise NotFollowed(f"{word} is not named as IR is")
        return path


def _program(words: list[str]) -> tuple[str, list[str], bool]:
    """The name without a version, the arguments, and whether `not` expects it to fail."""
    at, must_fail = 0, False
    while at + 1 < len(words) and (words[at] in ("not", "!", "--crash", "env") or re.match(r"\w+=", words[at])):
        at, must_fail = at + 1, must_fail ^ (words[at] in ("not", "!"))
    match = _TOOL.fullmatch(posixpath.basename(words[at]))
    return match[1] if match else words[at], [each for each in words[at + 1 :] if "--llfp-" not in each[:7]], must_fail


def _refusal(word: str) -> _Refused:
    return _Refused(f"{word} would let a RUN line load or write files; use --opt-args for it")


def _needed(given: _Stream | None) -> _Stream:
    return given or NotFollowed("it names no input that is known")


def _plain(stream: _Stream) -> tuple[str, str]:
    """The text and its origin, if no tool has to run for it."""
    if isinstance(stream, NotFollowed):
        raise NotFollowed(str(stream))
    if stream.earlier:
        raise NotFollowed("what opt prints is followed only as a whole, and only as an input")
    return stream.text, stream.origin


def _joined(streams: list[_Stream]) -> _Stream:
    if len(streams) == 1:
        return streams[0]
    try:
        texts, origins = zip(*map(_plain, streams), strict=True)
    except NotFollowed as problem:
        return problem
    if sum(map(len, texts)) > _LARGEST:
        return NotFollowed("its input is too large")
    return _Content("".join(texts), " and ".join(origins)[:200])
