"""Running llc, the assembler and the linker."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from llfp.backend.conformance.platforms import Tools
from llfp.errors import InputError, raise_machine_failure
from llfp.ir.toolchain import as_bytes, as_text, tool_seconds

_TOOL_SECONDS = 120
_WITHOUT_STACK_DUMPS = {"LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}: | 0x[0-9a-f]{8,}\b(?!:).*")
"""These differ from run to run."""
_CULPRIT = re.compile(r"(?:on function '@|[Ii]n function:? )([-\w$.]+)")


class BuildError(Exception):
    """A tool refused a module."""

    culprit = ""
    """The function that it named, if any."""


def run_tool(command: Sequence[str], folder: Path) -> str:
    """What it wrote to standard error."""
    name = os.path.basename(command[0])
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | _WITHOUT_STACK_DUMPS,
            timeout=tool_seconds(_TOOL_SECONDS),
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise BuildError(f"{name} did not finish in {error.timeout:g} s") from None
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
    said = done.stderr.decode(errors="replace")
    if done.returncode:
        raise_machine_failure(said, done.returncode, folder)
        lines = said.replace(f"{command[0]}: ", "").replace(f"{folder}/", "").strip().splitlines()
        cause = next(
            (each for each in lines if "error" in each.lower()), "" if done.returncode < 0 else " ".join(lines)
        )
        cause = _ADDRESS.sub("", cause)[:200]
        failure = BuildError(f"{name} {'crashed' if done.returncode < 0 else 'failed'}{cause and ': '}{cause}")
        failure.culprit = named[1] if (named := _CULPRIT.search(said)) else ""
        raise failure
    return said


def compile_text(llc: str, arguments: Sequence[str], text: str, path: Path) -> str:
    """The assembly. `path` is that of the files, without a suffix."""
    source, assembly = path.with_suffix(".ll"), path.with_suffix(".s")
    source.write_bytes(as_bytes(text))
    run_tool([llc, *arguments, str(source), "-o", str(assembly)], path.parent)
    if not assembly.exists():
        raise InputError(f"{llc} wrote no assembly: it must take `IN.ll -o OUT.s`")
    return as_text(assembly.read_bytes())


def assemble(tools: Tools, assembly: str, path: Path) -> Path:
    source, made, target = path.with_suffix(".s"), path.with_suffix(".o"), tools.platform
    source.write_bytes(as_bytes(assembly))
    options = [f"-triple={target.triple}", *target.assembler_arguments, "-filetype=obj"]
    run_tool([tools.assembler, *options, source.name, "-o", made.name], path.parent)
    return made


def llc_version(tools: Tools) -> str:
    try:
        said = subprocess.run([tools.llc, "--version"], capture_output=True, timeout=_TOOL_SECONDS, check=False).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"cannot run {tools.llc}: {error}") from None
    found = re.search(r"LLVM version (\S+)", said.decode(errors="replace"))
    return f"LLVM {found[1]}" if found else "an unknown LLVM"
