"""Subjects as a program of the target: compiled, assembled, linked and run."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from llfp import clock
from llfp.backend.conformance.harness import ENTRY, CaseTable
from llfp.backend.conformance.platforms import Tools
from llfp.backend.conformance.subject import InputCase, Observed, Subject
from llfp.errors import InputError, raise_machine_failure
from llfp.ir.toolchain import as_bytes

_TOOL_SECONDS = 120
_RUN_SECONDS = 30
_WITHOUT_STACK_DUMPS = {"LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}: | 0x[0-9a-f]{8,}\b(?!:).*")
"""These differ from run to run."""
_COMMENT = re.compile(r"\s+(?:#|//)\s.*|^\s*(?:#|//).*")


class BuildError(Exception):
    """A tool refused a module."""


def _tool(command: Sequence[str], folder: Path) -> str:
    """What it wrote to standard error."""
    name = os.path.basename(command[0])
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | _WITHOUT_STACK_DUMPS,
            timeout=_TOOL_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise BuildError(f"{name} did not finish in {_TOOL_SECONDS} s") from None
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
    said = done.stderr.decode(errors="replace")
    if done.returncode:
        raise_machine_failure(said, done.returncode, folder)
        lines = said.replace(f"{command[0]}: ", "").strip().splitlines()
        cause = next(
            (each for each in lines if "error" in each.lower()), "" if done.returncode < 0 else " ".join(lines)
        )
        cause = _ADDRESS.sub("", cause)[:200]
        raise BuildError(f"{name} {'crashed' if done.returncode < 0 else 'failed'}" + (f": {cause}" if cause else ""))
    return said


def _limit_processor_time() -> None:
    """Run in the child. The timer outlasts `exec`."""
    signal.setitimer(signal.ITIMER_PROF, _RUN_SECONDS)


def try_llc(tools: Tools) -> None:
    """Refuse at once an llc, or arguments for it, with which every trial would fail."""
    with tempfile.TemporaryDirectory() as name:
        source, assembly = Path(name, "empty.ll"), Path(name, "empty.s")
        source.write_text("define void @empty() {\n  ret void\n}\n")
        try:
            _tool([tools.llc, *tools.llc_arguments, str(source), "-o", str(assembly)], Path(name))
        except BuildError as error:
            raise InputError(f"on an empty function for {tools.platform.name}, {error}") from None
        if not assembly.exists():
            raise InputError(f"{tools.llc} wrote no assembly: it must take `IN.ll -o OUT.s`")


def llc_version(tools: Tools) -> str:
    try:
        said = subprocess.run([tools.llc, "--version"], capture_output=True, timeout=_TOOL_SECONDS, check=False).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"cannot run {tools.llc}: {error}") from None
    found = re.search(r"LLVM version (\S+)", said.decode(errors="replace"))
    return f"LLVM {found[1]}" if found else "an unknown LLVM"


class Executable:
    """It goes through assembly, so that what a report shows is what ran."""

    def __init__(self, tools: Tools, subjects: Sequence[Subject], level: str, scratch: str) -> None:
        self.subjects, self._tools, self._table = list(subjects), tools, CaseTable(tools.platform, subjects)
        self._folder = folder = Path(tempfile.mkdtemp(dir=scratch))
        source, assembly = folder / "test.ll", folder / "test.s"
        source.write_bytes(as_bytes(self._table.module()))
        _tool([tools.llc, level, *tools.llc_arguments, "-function-sections", str(source), "-o", str(assembly)], folder)
        triple = f"-triple={tools.platform.triple}"
        _tool(
            [tools.assembler, triple, *tools.platform.assembler_arguments, "-filetype=obj", "test.s", "-o", "test.o"],
            folder,
        )
        self._assembly = assembly.read_text("utf-8", "replace")
        options = ["-pie", "--threads=1", "--gc-sections", "--warn-unresolved-symbols", "--error-limit=0", "-e", ENTRY]
        options += ["--allow-shlib-undefined", "--no-demangle", "--dynamic-linker", tools.platform.loader, "-z", "lazy"]
        said = _tool([tools.linker, *options, "test.o", *tools.libraries, "-o", "test"], folder)
        self._unresolved = set(re.findall(r"undefined symbol: (\S+)", said))

    def assembly(self, subject: Subject) -> str:
        """Of the functions that the subject's text defines, with their constants, and without other directives."""
        names = re.findall(r'^define [^@\n]*@("[^"]*"|[^(]+)\(', subject.text, re.MULTILINE)
        lines: list[str] = []
        for name in names:
            label = re.escape(name.strip('"'))
            if body := re.search(rf'^(?:\.L)?"?{label}"?:.*?(?=^\.Lfunc_end|^\s*\.size)', self._assembly, re.M | re.S):
                lines += [
                    each for each in body[0].splitlines() if not re.match(r"\s+\.|\S+\$local:|\.L(tmp|func_)", each)
                ]
        for label in dict.fromkeys(re.findall(r"\.LCPI\w+", "\n".join(lines))):
            data = rf"^{re.escape(label)}:.*\n(?:\s+\.(?:byte|short|half|hword|word|long|quad|xword|zero)\b.*\n)*"
            lines += "".join(re.findall(data, self._assembly, re.MULTILINE)).splitlines()
        return "\n".join(filter(None, (_COMMENT.sub("", each).expandtabs().rstrip() for each in lines)))

    def runtime_calls(self, subject: Subject) -> tuple[str, ...]:
        text = self.assembly(subject)
        called = re.findall(r"^\s+(?:callq?|jmp|bl?|tail|jg|brasl\s+%r14,)\s+\*?([A-Za-z_][\w.]*)", text, re.MULTILINE)
        return tuple(each for each in dict.fromkeys(called) if f"{each}:" not in text.split())

    def lacks(self, subject: Subject) -> list[str]:
        """The symbols that it needs and the target's libraries do not have."""
        return sorted(self._unresolved.intersection(re.findall(r"[\w.]+", self.assembly(subject))))

    def run(self, work: Sequence[tuple[Subject, Sequence[InputCase]]]) -> list[list[Observed]]:
        """What each subject did in each case. A subject's list ends early with the case in which the program died."""
        results: list[list[Observed]] = []
        while rest := work[len(results) :]:
            seen, failure = self._run(b"".join(self._table.pack(self.subjects.index(s), cases) for s, cases in rest))
            for _, cases in rest:
                own, seen = seen[: len(cases)], seen[len(cases) :]
                results.append(own)
                if len(own) < len(cases):
                    own.append(Observed((), frozenset(), failure))
                    break
        return results

    def _run(self, table: bytes) -> tuple[list[Observed], str]:
        if not table:
            return [], ""
        with tempfile.TemporaryFile(dir=self._folder) as file:
            file.write(table)
            file.flush()
            command = [*self._tools.emulator, str(self._folder / "test")]
            try:
                done = subprocess.run(
                    command,
                    stdin=file,
                    capture_output=True,
                    cwd=self._folder,
                    timeout=clock.wall_limit(_RUN_SECONDS),
                    check=False,
                    preexec_fn=_limit_processor_time,
                )
            except subprocess.TimeoutExpired:
                failure = f"does not finish in {_RUN_SECONDS} s"
            except OSError as error:
                raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
            else:
                if done.returncode:
                    raise_machine_failure("", done.returncode, self._folder)
                if done.returncode > 0:
                    raise BuildError(f"the program did not start: {done.stderr.decode(errors='replace').strip()[:200]}")
                if done.returncode == -signal.SIGILL:
                    raise BuildError("the code has an instruction that the processor lacks")
                failure = f"dies ({signal.strsignal(-done.returncode) if done.returncode else 'exit'})"
                if done.returncode == -signal.SIGPROF:
                    failure = f"does not finish in {_RUN_SECONDS} s"
            file.seek(0)
            return list(self._table.unpack(file.read())), failure
