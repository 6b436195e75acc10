"""Subjects as a program of the target: compiled, assembled, linked and run."""

import hashlib
import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from llfp import clock
from llfp.backend.conformance.harness import ENTRY, CaseTable, abi_attributes
from llfp.backend.conformance.listing import Listing
from llfp.backend.conformance.processors import Processor, for_emulator, harness_arguments
from llfp.backend.conformance.runtime import PREFIX, SOFT_COMPARISON, Runtime, library_symbols
from llfp.backend.conformance.subject import InputCase, Observed, Subject
from llfp.backend.conformance.tools import BuildError, assemble, compile_text, run_tool
from llfp.errors import InputError, raise_machine_failure
from llfp.ir import parse

_RUN_SECONDS = 30
_TAKES_NO_FLOATS = re.compile(r"mem(cpy|move|set)|fe[a-z]+(round|except|env|mode)|__u?(div|mod|mul)ti3|__stack_chk_\w+")
_ILLEGAL = "the code has an instruction that {} lacks"

Work = Sequence[tuple[Subject, Sequence[InputCase]]]
Outcome = list[Observed] | BuildError
"""What a subject did in each case, up to one in which the program died; or why it cannot be run."""


def _limit_processor_time() -> None:
    """Run in the child. The timer outlasts `exec`."""
    signal.setitimer(signal.ITIMER_PROF, _RUN_SECONDS)


class Executable:
    """It goes through assembly, so that what a report shows is what ran. Only `text` gets llc's arguments whole."""

    def __init__(self, processor: Processor, subjects: Sequence[Subject], text: str, scratch: str) -> None:
        self.subjects, self.processor, self.code = list(subjects), processor, parse(text)
        self._tools = tools = processor.tools
        self._table, self._scratch = CaseTable(tools.platform, subjects), Path(scratch)
        self._numbers = {id(each): at for at, each in enumerate(subjects)}
        self._folder = Path(tempfile.mkdtemp(dir=scratch))
        self._runtime = Runtime(tools, processor.soft)
        self._listing = Listing(compile_text(tools.llc, tools.llc_arguments, text, self._folder / "test"))
        self._unresolved: set[str] = set()
        self._emulated: set[int] = set()
        """The subjects with an instruction that the host lacks."""

    def link(self) -> None:
        tools, table = self._tools, self._table
        objects = [
            assemble(tools, self._runnable(), self._folder / "test"),
            self._object(table.module(self.code), harness_arguments(tools)),
        ]
        if self._supplied:
            objects.append(self._object(self._runtime.module(self._supplied), tools.platform.standard_arguments))
        options = [
            "--threads=1",
            "--warn-unresolved-symbols",
            "--error-limit=0",
            "--allow-shlib-undefined",
            "-e",
            ENTRY,
        ]
        options += ["--no-demangle", "--dynamic-linker", tools.platform.loader, "-z", "lazy", "-o", "test"]
        said = run_tool([tools.linker, *options, *map(str, objects), *tools.libraries], self._folder)
        self._unresolved = set(re.findall(r"undefined symbol: (\S+)", said))

    @cached_property
    def _supplied(self) -> list[str]:
        return sorted(filter(self._runtime.supplies, self._listing.undefined(self._listing.text)))

    def _runnable(self) -> str:
        """The assembly, with calls of the supplied routines sent to them."""
        text = for_emulator(self._listing.text, self._tools.platform)
        if not self._supplied:
            return text
        return re.sub(rf"(?<=[ \t*$(:,])({'|'.join(self._supplied)})(?![\w.])", rf"{PREFIX}\1", text)

    def _object(self, text: str, arguments: Sequence[str]) -> Path:
        """Programs that differ only in the code under test share it."""
        kept = self._scratch / f"{hashlib.sha256(ascii((text, arguments)).encode()).hexdigest()}.o"
        if not kept.exists():
            path = self._folder / "support"
            os.replace(assemble(self._tools, compile_text(self._tools.llc, arguments, text, path), path), kept)
        return kept

    def assembly(self, subject: Subject) -> str:
        """Of the subject's function and those that it calls, with their constants, and without other directives."""
        return self._listing.of(subject.shown or subject.name)

    def identity(self, subject: Subject) -> object:
        """Equal for two programs in which the subject is the same code, run in the same way."""
        try:
            emulator = self.processor.emulator(self._attributes(subject))
        except BuildError:
            return self
        code = re.sub(r"(\.L[A-Za-z_]+?)\d+_(?=\d)", r"\1_", self.assembly(subject))
        return (code, emulator, self.processor.soft) if code else self

    def runtime_calls(self, subject: Subject) -> tuple[str, ...]:
        names, known = self._listing.undefined(self.assembly(subject)), library_symbols(self._tools)
        return tuple(each for each in names if each in known or each in self._supplied)

    def supplied(self, subject: Subject) -> tuple[str, ...]:
        """The routines that it calls and that are llfp's own."""
        return tuple(each for each in self.runtime_calls(subject) if each in self._supplied)

    def _attributes(self, subject: Subject) -> str:
        return abi_attributes(self.code.functions[subject.shown or subject.name])

    def emulator(self, subject: Subject) -> tuple[str, ...]:
        """What stands before the program in the command that runs the subject."""
        attributes = self._attributes(subject)
        if id(subject) not in self._emulated and self.processor.suits_host(attributes, self.assembly(subject)):
            return ()
        if not self._tools.qemu:
            raise BuildError("the code needs another processor than the host's: `apt install qemu-user`")
        return self.processor.emulator(attributes)

    def check(self, subject: Subject) -> None:
        """Raises `BuildError` if running the subject would show something other than what llc made of it."""
        self.emulator(subject)
        if lacking := self._unresolved.intersection(self._listing.undefined(self.assembly(subject))):
            raise BuildError(f"the target's libraries have no {', '.join(sorted(lacking))}")
        calls = [each for each in self.runtime_calls(subject) if not _TAKES_NO_FLOATS.fullmatch(each)]
        if calls and self.processor.has_foreign_abi(self._attributes(subject)):
            raise BuildError(f"it calls {calls[0]} with an ABI that the target's libraries do not have")
        if subject.keeps_flags and any(map(SOFT_COMPARISON.fullmatch, self.supplied(subject))):
            raise BuildError("the flags of a soft-float comparison are those of its library")

    def run(self, work: Work) -> list[Outcome]:
        """In as few processes as the subjects allow."""
        outcomes: dict[int, Outcome] = {}
        while waiting := [at for at in range(len(work)) if at not in outcomes]:
            emulators = {at: self.emulator(work[at][0]) for at in waiting}
            emulator = emulators[waiting[0]]
            waiting = [at for at in waiting if emulators[at] == emulator]
            numbers = [self._numbers[id(work[at][0])] for at in waiting]
            tables = [self._table.pack(number, work[at][1]) for at, number in zip(waiting, numbers, strict=True)]
            done, failure = self._run(emulator, b"".join(tables))
            start = 0
            for at, number, table in zip(waiting, numbers, tables, strict=True):
                outcomes[at] = seen = list(self._table.unpack(number, done[start : start + len(table)]))
                start += len(table)
                if len(seen) == len(work[at][1]):
                    continue
                if isinstance(failure, str):
                    seen.append(Observed((), frozenset(), failure))
                elif emulator or not self._tools.qemu or str(failure) != _ILLEGAL.format("the host"):
                    outcomes[at] = failure
                else:
                    self._emulated.add(id(work[at][0]))
                    del outcomes[at]
                break
        return [outcomes[at] for at in range(len(work))]

    def _run(self, emulator: Sequence[str], table: bytes) -> tuple[bytes, str | BuildError]:
        """The table afterwards, and what to say if it is not full: how the code failed, or why it could not run."""
        if not table:
            return b"", ""
        with tempfile.TemporaryFile(dir=self._folder) as file:
            file.write(table)
            file.flush()
            command = [*emulator, str(self._folder / "test")]
            failure: str | BuildError = f"does not finish in {_RUN_SECONDS} s"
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
                pass
            except OSError as error:
                raise InputError(f"cannot run {command[0]}: {error.strerror}") from None
            else:
                if done.returncode:
                    raise_machine_failure("", done.returncode, self._folder)
                said = done.stderr.decode(errors="replace").strip()[:200]
                if done.returncode > 0:
                    failure = BuildError(f"the program did not start: {said}")
                elif done.returncode == -signal.SIGILL:
                    lacking = "QEMU" if not self._tools.platform.is_native else "the host"
                    failure = BuildError(
                        _ILLEGAL.format(lacking) + ", as does QEMU" * (bool(emulator) and lacking != "QEMU")
                    )
                elif emulator and done.returncode == -signal.SIGABRT:
                    failure = BuildError(f"QEMU itself failed: {said}")
                elif done.returncode != -signal.SIGPROF:
                    failure = f"dies ({signal.strsignal(-done.returncode) if done.returncode else 'exit'})"
            file.seek(0)
            return file.read(), failure
