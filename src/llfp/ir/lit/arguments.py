"""What an argument of opt or llc does besides steering the passes: print, name a file, or run a program."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

Files = tuple[tuple[str, bytes], ...]
"""The name and content of each."""

_ABOUT_OUTPUT = re.compile(
    r"--?(S|f|disable-output|stats(-json)?|debug|debug-only|debug-pass-manager|print-[\w-]*|filter-print-funcs"
    r"|time-passes|module-summary|module-hash|thinlto-bc|thinlto-split-lto-unit)(=.*)?",
    re.DOTALL,
)
_ABOUT_OUTPUT_WITH_VALUE = re.compile(r"--?(debug-only|print-after|print-before|filter-print-funcs)")
_NAMES_A_FILE = re.compile(
    r"--?(?!disable-|enable-|split-dwarf-file)(load[\w-]*|exec[\w-]*|[\w-]*(output|-file|filename|-dir|directory|-path))(=.*)?|@.*",
    re.DOTALL,
)
_NAMES_AN_OUTPUT = re.compile(
    r"--?(?!disable-output)([\w-]*(output|output-file|directory|write-summary)|(stats|time-trace|thin-link-bitcode)-file)"
)
_RUNS_A_PROGRAM = re.compile(r"--?(load[\w-]*|exec[\w-]*|[\w-]*(interactive[\w-]*|executable))(=.*)?|@.*", re.DOTALL)
_RUNS_OR_WRITES = re.compile(r"\b(dot|view)-|\binsert-gcov-profiling\b")
_LEAVES_ITS_FOLDER = re.compile(r"(^|[=,;<])/|(^|[=,;</])\.\.(/|$)")


def names_a_file(word: str) -> bool:
    return bool(_NAMES_A_FILE.fullmatch(word))


def names_an_output(option: str) -> bool:
    return bool(_NAMES_AN_OUTPUT.fullmatch(option))


def runs_a_program(word: str) -> bool:
    return bool(_RUNS_A_PROGRAM.fullmatch(word))


def opens_a_viewer(word: str) -> bool:
    """Or writes a file whose name the IR chooses."""
    return bool(_RUNS_OR_WRITES.search(word))


def reaches_outside(word: str) -> bool:
    """Whether a tool that is given this word may touch more than the folder that it runs in."""
    return names_a_file(word) or opens_a_viewer(word) or bool(_LEAVES_ITS_FOLDER.search(word))


def without_output(words: Iterable[str]) -> tuple[list[str], str]:
    """The words that bear on the IR, and the value of `-o`. The rest say what to print, and in which form."""
    kept, output = [], "-"
    for option, value, whole in _options(iter(words)):
        if option in ("-o", "--o"):
            output = value
        elif not _ABOUT_OUTPUT.fullmatch(option):
            kept += whole
    return kept, output


def _options(remaining: Iterator[str]) -> Iterator[tuple[str, str, list[str]]]:
    for word in filter(None, remaining):
        if word in ("-o", "--o") or _ABOUT_OUTPUT_WITH_VALUE.fullmatch(word):
            yield word, (value := next(remaining, "")), [word, value]
        else:
            option, _, value = word.partition("=")
            yield option, value, [word]


def with_values(words: Iterable[str]) -> Iterator[str]:
    """An option that names a file becomes one word with it."""
    remaining = iter(words)
    for word in remaining:
        is_open = word.startswith("-") and "=" not in word and (names_a_file(word) or names_an_output(word))
        yield f"{word}={next(remaining, '')}" if is_open else word


def copy_name(path: str, place: int) -> str:
    """The name, among `Files`, of the one that the argument at this place names."""
    return f"{place}-" + re.sub(r"[^\w.]", "", os.path.basename(path), flags=re.ASCII)[-100:]


@contextmanager
def placed(arguments: Sequence[str], files: Files) -> Iterator[Sequence[str]]:
    """The arguments, with the names of `files` leading to copies that last as long as the block."""
    if not files:
        yield arguments
        return
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="llfp-") as folder:
        paths = {name: os.path.join(folder, name) for name, _ in files}
        for name, content in files:
            with open(paths[name], "wb") as copy:
                copy.write(content)
        parts = (word.rpartition("=") for word in arguments)
        yield [option + equals + paths.get(value, value) for option, equals, value in parts]
