"""Finding and running LLVM's tools."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache

from llfp.errors import InputError, Span, raise_machine_failure
from llfp.ir.suffixes import language_of, suffix_of

FOLDER_VARIABLE = "LLFP_LLVM"
"""The environment variable that names the bin folder of an LLVM build."""
OPT_VARIABLE = "LLFP_OPT"
"""The one that names opt itself, whatever the folder."""
_UNDER_TEST = ("opt", "clang", "llvm-as", "llvm-dis", "llc")
_CALLS_STAND_IN = rb"(?m)^[^#\n]*(llfp-opt(?![\w/.-])|llfp\.cli\.stand_in)"

_wall_seconds: float | None = None


def find_tool(name: str) -> str:
    """The path of `name` in the chosen LLVM build, or else of the newest `name-NN` on PATH, or else of `name`.

    A tool whose version decides the results never comes from PATH in place of the chosen build's.
    """
    import shutil

    if name == "opt" and (named := os.environ.get(OPT_VARIABLE)):
        if not (path := shutil.which(named)) or is_stand_in(path):
            raise InputError(f"{OPT_VARIABLE} names {named}, which is not a real opt")
        return os.path.abspath(path)
    if folder := os.environ.get(FOLDER_VARIABLE):
        if (path := shutil.which(os.path.abspath(os.path.join(folder, name)))) and not is_stand_in(path):
            return path
        if name in _UNDER_TEST:
            raise InputError(f"this needs {name}, which is not in {folder}, the folder of --llvm or {FOLDER_VARIABLE}")
    path = _search(name, os.environ.get("PATH", os.defpath))
    if path is None and name == "rustc":
        raise InputError("this needs rustc, which is not on PATH")
    if path is None:
        package = "clang" if name.startswith("clang") else "llvm"
        ways = f"`apt install {package}-22`, `dnf install {package}` or `brew install llvm`"
        raise InputError(f"this needs {name}, which is not on PATH: install LLVM 22 ({ways})")
    return path


@lru_cache
def _search(name: str, search_path: str) -> str | None:
    import shutil

    versions: set[int] = set()
    pattern = re.compile(re.escape(name) + r"-([0-9]+)")
    for folder in filter(os.path.isdir, folders := search_path.split(os.pathsep)):
        if os.access(folder, os.R_OK):
            versions.update(int(match[1]) for match in map(pattern.fullmatch, os.listdir(folder)) if match)
    candidates = [*(f"{name}-{version}" for version in sorted(versions, reverse=True)), name]
    found = (shutil.which(each, path=folder or os.curdir) for each in candidates for folder in folders)
    return next((os.path.abspath(path) for path in found if path and not is_stand_in(path)), None)


def is_stand_in(path: str) -> bool:
    """Whether this program is llfp-opt under any name, or a script that calls it."""
    with suppress(OSError), open(path, "rb") as program:
        return program.read(2) == b"#!" and bool(re.search(_CALLS_STAND_IN, program.read(4096)))
    return False


class _Terminated(BaseException):
    """Unwinds the wait for a tool, which ends the tool."""


@contextmanager
def _ending_tools_first() -> Iterator[None]:
    """Delay a fatal SIGTERM or SIGHUP until the block has unwound, so that no tool is left running."""
    import signal
    import threading

    def unwind(number: int, frame: object) -> None:
        raise _Terminated(number)

    stops = (signal.SIGTERM, signal.SIGHUP) if threading.current_thread() is threading.main_thread() else ()
    caught = [each for each in stops if signal.getsignal(each) is signal.SIG_DFL]
    try:
        try:
            for each in caught:
                signal.signal(each, unwind)
            yield
        finally:
            for each in caught:
                signal.signal(each, signal.SIG_DFL)
    except _Terminated as stop:
        signal.raise_signal(stop.args[0])


@contextmanager
def tools_limited(wall_seconds: float) -> Iterator[None]:
    """Inside, a tool that runs for longer is ended, and has failed as "hung"."""
    global _wall_seconds
    outer, _wall_seconds = _wall_seconds, wall_seconds
    try:
        yield
    finally:
        _wall_seconds = outer


def tool_seconds(otherwise: float) -> float:
    """The limit of `tools_limited`, for those who start a tool themselves."""
    return _wall_seconds or otherwise


def call_tool(
    name: str, arguments: Sequence[str], file: str, given: bytes = b"", confined: bool = False
) -> tuple[bytes, bytes]:
    """A tool's standard output and error. A failure is an `InputError` about `file`, with what the tool said.

    If `confined`, it runs in a scratch folder, which is then deleted.
    """
    import signal
    import subprocess

    path = find_tool(name)
    tool = os.path.basename(path)
    with _ending_tools_first(), _scratch() if confined else nullcontext() as folder:
        try:
            done = subprocess.run(
                [path, *arguments], input=given, capture_output=True, cwd=folder, timeout=_wall_seconds, check=False
            )
        except subprocess.TimeoutExpired as error:
            raise InputError(f"{tool} hung: it was ended after {error.timeout:g} s", Span(file)) from None
        except (OSError, ValueError) as error:
            raise InputError(f"cannot run {tool}: {error}", Span(file)) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").replace("<stdin>", file).replace(f"{path}: ", "")
        if done.returncode == -signal.SIGXFSZ or "IO failure on output stream" in said:
            raise_machine_failure(said, done.returncode)
        lines = ["".join(filter(str.isprintable, line.expandtabs())) for line in said.strip().splitlines()[:20]]
        outcome = "crashed" if done.returncode < 0 else "failed"
        raise InputError(f"{tool} {outcome}" + (": " if lines else "") + "\n".join(lines), Span(file))
    return done.stdout, done.stderr


def _scratch() -> AbstractContextManager[str]:
    from tempfile import TemporaryDirectory

    return TemporaryDirectory(prefix="llfp-")


def run_tool(name: str, arguments: Sequence[str], file: str, given: bytes = b"", confined: bool = False) -> str:
    """The standard output of `call_tool`, as text."""
    return as_text(call_tool(name, arguments, file, given, confined)[0])


def as_text(content: bytes) -> str:
    """IR is bytes: those that are not UTF-8 come back unchanged from `as_bytes`."""
    return content.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _for_llvm(text: str) -> bytes:
    return as_bytes(text.removeprefix("\ufeff"))  # LLVM takes no byte order mark.


def run_opt(text: str, arguments: Sequence[str], file: str = "<string>", confined: bool = False) -> str:
    """IR after `opt -S` with the given arguments, such as `["-passes=instcombine"]`."""
    options = arguments if "-S" in arguments else ["-S", *arguments]
    return run_tool("opt", options, file, _for_llvm(text), confined)


def assemble(text: str, file: str) -> bytes:
    return call_tool("llvm-as", ["-o", "-"], file, _for_llvm(text))[0]


def disassemble(bitcode: bytes, file: str) -> str:
    return run_tool("llvm-dis", ["-o", "-"], file, bitcode)


def compile_to_ir(path: str | os.PathLike[str], compiler_arguments: Sequence[str] = (), debug: bool = False) -> str:
    """Clang's IR for a C or C++ file, with the names of values kept.

    It is unoptimized, yet open to later passes, unless `compiler_arguments` has a level.
    """
    file = os.fspath(path)
    return run_tool("clang", clang_command(file, compiler_arguments, debug), file)


def clang_command(file: str, compiler_arguments: Sequence[str], debug: bool = False) -> list[str]:
    options = ["-S", "-emit-llvm", "-fno-discard-value-names", "-Xclang", "-disable-O0-optnone", *["-g"] * debug]
    if not file.endswith(suffix_of(file)) and (language := language_of(file)):
        options += ["-x", language]  # Clang knows only some suffixes in capitals.
    # Clang has no way to end its options, and takes a leading @ for a file of them.
    source = os.path.join(os.curdir, file) if file.startswith(("-", "@")) else file
    return [*options, *compiler_arguments, source, "-o", "-"]
