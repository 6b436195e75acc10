"""Finding and running LLVM's tools."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import lru_cache

from llfp.errors import InputError, Span

C_SUFFIXES = (".c", ".i")
CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C", ".ii")
FOLDER_VARIABLE = "LLFP_LLVM"
"""The environment variable that names the bin folder of an LLVM build."""
_UNDER_TEST = ("opt", "clang", "llvm-dis", "llc")


def find_tool(name: str) -> str:
    """The path of `name` in the chosen LLVM build, or else of the newest `name-NN` on PATH, or else of `name`.

    A tool whose version decides the results never comes from PATH in place of the chosen build's.
    """
    import shutil

    if folder := os.environ.get(FOLDER_VARIABLE):
        if path := shutil.which(os.path.abspath(os.path.join(folder, name))):
            return path
        if name in _UNDER_TEST:
            raise InputError(f"this needs {name}, which is not in {folder}, the folder of --llvm or {FOLDER_VARIABLE}")
    path = _search(name, os.environ.get("PATH", os.defpath))
    if path is None:
        package = "clang" if name.startswith("clang") else "llvm"
        raise InputError(
            f"this needs {name}, which is not on PATH: install LLVM 22 "
            f"(`apt install {package}-22`, `dnf install {package}` or `brew install llvm`)"
        )
    return path


@lru_cache
def _search(name: str, search_path: str) -> str | None:
    import shutil

    versions: set[int] = set()
    pattern = re.compile(re.escape(name) + r"-([0-9]+)")
    for folder in filter(os.path.isdir, search_path.split(os.pathsep)):
        if os.access(folder, os.R_OK):
            versions.update(int(match[1]) for match in map(pattern.fullmatch, os.listdir(folder)) if match)
    candidates = [*(f"{name}-{version}" for version in sorted(versions, reverse=True)), name]
    return next(filter(None, (shutil.which(candidate, path=search_path) for candidate in candidates)), None)


def run_tool(name: str, arguments: Sequence[str], file: str, given: bytes = b"", timeout: float | None = None) -> str:
    """A tool's standard output. A failure is an `InputError` about `file`, with what the tool said."""
    import subprocess

    path = find_tool(name)
    tool = os.path.basename(path)
    try:
        done = subprocess.run([path, *arguments], input=given, capture_output=True, timeout=timeout, check=False)
    except subprocess.TimeoutExpired:
        raise InputError(f"{tool} did not finish in {timeout:g} s", Span(file)) from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot run {tool}: {error}", Span(file)) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").replace("<stdin>", file).replace(f"{path}: ", "")
        lines = ["".join(filter(str.isprintable, line.expandtabs())) for line in said.strip().splitlines()[:20]]
        outcome = "crashed" if done.returncode < 0 else "failed"
        raise InputError(f"{tool} {outcome}" + (": " if lines else "") + "\n".join(lines), Span(file))
    return done.stdout.decode(errors="replace")


def run_opt(text: str, arguments: Sequence[str], file: str = "<string>", timeout: float | None = None) -> str:
    """IR after `opt -S` with the given arguments, such as `["-passes=instcombine"]`."""
    options = arguments if "-S" in arguments else ["-S", *arguments]
    return run_tool("opt", options, file, text.encode(), timeout)


def disassemble(bitcode: bytes, file: str) -> str:
    return run_tool("llvm-dis", ["-o", "-"], file, bitcode)


def compile_to_ir(path: str | os.PathLike[str], compiler_arguments: Sequence[str] = (), debug: bool = False) -> str:
    """Clang's IR for a C or C++ file, with the names of values kept.

    It is unoptimized, yet open to later passes, unless `compiler_arguments` has a level.
    """
    file = os.fspath(path)
    options = ["-S", "-emit-llvm", "-fno-discard-value-names", "-Xclang", "-disable-O0-optnone", *["-g"] * debug]
    # Clang has no way to end its options, and takes a leading @ for a file of them.
    source = os.path.join(os.curdir, file) if file.startswith(("-", "@")) else file
    return run_tool("clang", [*options, *compiler_arguments, source, "-o", "-"], file)
