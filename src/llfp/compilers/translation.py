"""A command of any C compiler, as one for our clang."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence

from llfp.compilers.command_line import expand_response_files

_LAUNCHERS = ("ccache", "sccache", "distcc", "icecc", "buildcache", "env")
_CROSS = re.compile(r"(.+)-(?:gcc|g\+\+|cc|c\+\+|clang|clang\+\+)(?:-[\d.]+|-posix|-win32)?")
_AS_CL = re.compile(r"(?:clang-|i|icx-)?cl(?:-[\d.]+)?")
_CL_WORDS = {
    "fp:fast": "-ffast-math",
    "fp:precise": "-ffp-model=precise",
    "fp:strict": "-ffp-model=strict",
    "fp:except": "-ffp-exception-behavior=strict",
    "fp:except-": "-ffp-exception-behavior=ignore",
    "fp:contract": "-ffp-contract=on",
    "Od": "-O0",
    "O1": "-Os",
    "O2": "-O2",
    "Ox": "-O2",
    "J": "-funsigned-char",
    "arch:AVX": "-mavx",
    "arch:AVX2": "-march=haswell",
    "arch:AVX512": "-march=skylake-avx512",
    "std:c++latest": "-std=c++2c",
    "std:clatest": "-std=c2x",
    "std:c++23preview": "-std=c++23",
    "TP": "-xc++",
    "TC": "-xc",
}
_CL_PREFIXES = {
    "D": "-D",
    "U": "-U",
    "I": "-I",
    "FI": "-include",
    "imsvc": "-isystem",
    "external:I": "-isystem",
    "std:": "-std=",
    "clang:": "",
    "Tp": "-xc++",
    "Tc": "-xc",
}
_REFUSED = re.compile(
    r"error: (?:unknown|unsupported|invalid|the clang compiler does not support|.* is not supported).*"
)


def split_command(command: str) -> list[str]:
    if _AS_CL.fullmatch(_name(re.split(r'"\s|\s[-/]', command)[0].strip('"'))):
        command = re.sub(r'\\(?!")', "/", command)  # On Windows a backslash parts folders.
    return shlex.split(command)


def as_clang(words: Sequence[str], folder: str, path: str) -> list[str]:
    """The arguments of a command that runs in `folder` and compiles the file whose real path is `path`."""
    while len(words) > 1 and (_name(words[0]) in _LAUNCHERS or re.match(r"\w+=", words[0])):
        if words[1].startswith("-"):
            break
        words = words[1:]
    name, arguments = _name(words[0]), list(expand_response_files(words[1:], folder))
    if _AS_CL.fullmatch(name) or "--driver-mode=cl" in arguments:
        return ["-fms-extensions", *_from_cl(arguments, folder, path), path]
    implied = ["--driver-mode=g++"] if "++" in name else []
    if cross := _CROSS.fullmatch(name):
        implied.append(f"--target={cross[1]}")
        # Where a cross toolchain keeps its C library.
        if os.path.isdir(headers := os.path.join(folder, os.path.dirname(words[0]), "..", cross[1], "include")):
            implied += ["-idirafter", headers]
    return [*implied, *arguments]


def refused(options: Sequence[str], said: str) -> list[str]:
    """The options to try without, given how clang failed: those of another compiler, or of a target it cannot serve."""
    targets = [each for each in options if each.startswith("--target=")]
    if targets and re.search(r"unknown target triple|in target triple|' file not found|unable to create target", said):
        return targets
    named = {
        name for line in _REFUSED.findall(said) for name in re.findall(r"'([^']+)'", line.split("did you mean")[0])
    }
    return [
        each
        for each in options
        if (
            each.startswith(("-f", "-m", "-g", "--", "-O", "-std="))
            and any(map(named.__contains__, (each, each.partition("=")[0] + "=", each.partition("=")[2])))
        )
        or (each.startswith("-") and each in named)
    ]


def _name(program: str) -> str:
    return program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")


def _from_cl(arguments: Sequence[str], folder: str, path: str) -> Iterator[str]:
    """Those options of MSVC and clang-cl that bear on what the code means."""
    remaining = iter(arguments)
    for word in remaining:
        if word in ("--", "/link", "-link"):
            return
        if not word.startswith(("/", "-")) or os.path.realpath(os.path.join(folder, word)) == path:
            continue
        if word[1:] in _CL_WORDS:
            yield _CL_WORDS[word[1:]]
        elif word in ("-Xclang", "-mllvm"):
            yield from (word, next(remaining, ""))
        elif prefix := next(filter(word[1:].startswith, _CL_PREFIXES), None):
            option, value = _CL_PREFIXES[prefix], word[1 + len(prefix) :] or next(remaining, "")
            if prefix.startswith("T"):
                yield option
            else:
                yield from [option + value] if prefix in ("std:", "clang:") else [option, value]
        elif word.startswith(("-f", "-m", "--target=")) and ":" not in word:
            yield word
