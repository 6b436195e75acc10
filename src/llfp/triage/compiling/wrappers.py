"""The compilers that a build sees as `CC` and `CXX`, and the server behind them."""

import marshal
import os
import re
import shlex
import shutil
import socketserver
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from llfp.compilers.command_line import Command, Unit, parse_command
from llfp.triage.compiling.cache import CompileError, Environment, Product
from llfp.triage.compiling.compiler import Compiler
from llfp.triage.licences import COMPLEX, FRONT_END, FTZ, withdrawing, without_fast_math
from llfp.triage.plan import EVERYWHERE, STRICT, Denial, Plan
from llfp.triage.project.external_outputs import ExternalOutputs


class Reply(NamedTuple):
    status: int = 0
    messages: bytes = b""
    command: Sequence[str] = ()
    """What the wrapper then executes, in its own place."""


@dataclass
class Activity:
    """What the build asked of the wrappers, configure-time probes aside."""

    commands: list[Command] = field(default_factory=list)
    messages: dict[Unit, bytes] = field(default_factory=dict)
    fault: Exception | None = None

    @property
    def units(self) -> list[Unit]:
        return sorted({unit for command in self.commands for unit in command.units})

    def warnings_as_errors(self) -> list[tuple[Unit, str]]:
        """The warnings that were put up with, though -Werror makes errors of them."""
        return [
            (unit, name)
            for unit, text in sorted(self.messages.items())
            for name in re.findall(r"warning: .*\[-W([\w+#-]+)\]", os.fsdecode(text))
            if "-Werror" in unit.options and f"-Wno-error={name}" not in unit.options
        ]


class Wrappers:
    """The work is done here, where modules and digests stay in memory from one trial to the next."""

    def __init__(
        self,
        folder: Path,
        compilers: Mapping[str, str],
        fast_options: Sequence[str],
        compiler: Compiler,
        external_outputs: ExternalOutputs,
    ) -> None:
        """`compilers` maps `CC` and `CXX` to the real ones. Fast options go first, so a build can overrule them."""
        self.plan, self.activity = STRICT, Activity()
        self.outputs: set[str] = set()
        """Every file made through the wrappers."""
        self.paths = {"CC": str(folder / "clang"), "CXX": str(folder / "clang++")}
        self.saw_probe, self.external_outputs = False, external_outputs
        self._compilers, self._fast_options, self._compiler = compilers, fast_options, compiler
        self._address = str(folder / "socket")
        self._lock = threading.Lock()
        self._running, self._busy_since, self._busy_seconds = 0, 0.0, 0.0
        self._server = socketserver.ThreadingUnixStreamServer(self._address, self._handler(), bind_and_activate=False)
        self._server.request_queue_size = 1024
        self._server.server_bind()
        self._server.server_activate()
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def begin(self, plan: Plan) -> None:
        """Follow this plan from now on."""
        self.plan, self.activity = plan, Activity()
        client = [sys.executable, "-IS", str(Path(__file__).with_name("client.py")), self._address]
        bypass = plan.plain and not plan.options and not plan.link_options
        for variable, name in self.paths.items():
            real = self._compilers[variable]
            words = [*([] if bypass else client), real, *self._fast_options]
            script, path = os.fsencode(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n'), Path(name)
            if not path.exists() or path.read_bytes() != script:
                path.write_bytes(script)
                path.chmod(0o700)

    def busy_seconds(self) -> float:
        """For how long something has been compiling here. It does not count against the build's time-out."""
        with self._lock:
            return self._busy_seconds + (time.monotonic() - self._busy_since if self._running else 0)

    @contextmanager
    def _busy(self) -> Iterator[None]:
        with self._lock:
            self._busy_since = self._busy_since if self._running else time.monotonic()
            self._running += 1
        try:
            yield
        finally:
            with self._lock:
                self._running -= 1
                self._busy_seconds += 0 if self._running else time.monotonic() - self._busy_since

    def _handler(self) -> type[socketserver.StreamRequestHandler]:
        answer = self._answer

        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                with suppress(OSError, EOFError):  # The build was stopped meanwhile.
                    status, messages, command = answer(*marshal.loads(self.rfile.read()))
                    self.wfile.write(marshal.dumps((status, messages, list(command))))

        return Handler

    def _answer(self, compiler: str, folder: str, arguments: Sequence[str], environment: Environment) -> Reply:
        plan, activity = self.plan, self.activity
        try:
            with self._busy():
                return self._serve(parse_command(compiler, folder, arguments), environment, plan, activity)
        except CompileError as error:
            return Reply(1, os.fsencode(str(error)))
        except (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError) as error:  # a bad path
            return Reply(1, os.fsencode(f"clang: error: {error}\n"))
        except Exception as error:
            activity.fault = error  # Raised again in the main thread, once the build has stopped.
            return Reply(1)

    def _serve(self, command: Command, environment: Environment, plan: Plan, activity: Activity) -> Reply:
        for name in command.written():
            self.external_outputs.claim(name)
        if command.is_probe:  # Every trial but the strict one must be configured as the real fast build is.
            self.saw_probe = True
            return Reply(
                command=[command.compiler, *(without_fast_math(command.words) if plan.strict else command.words)]
            )
        if not command.ordinary or plan.plain:
            return Reply(command=self._direct(command, command.words, plan))
        activity.commands.append(command)
        products = [self._compiler.compile(unit, plan, environment) for unit in command.units]
        activity.messages.update(zip(command.units, (product.messages for product in products), strict=True))
        messages = b"".join(product.messages for product in products)
        for unit, product in zip(command.units, products, strict=True):
            if command.wants_dependencies:
                _write_dependencies(command, unit, product)
            if not command.links:
                shutil.copyfile(product.path, self._note_output(command, unit))
        if not command.links:
            return Reply(0, messages)
        self._note_output(command, None)
        words = [str(products[word].path) if isinstance(word, int) else word for word in command.link_words]
        if plan.watch or any(licence == COMPLEX and place.line for licence, place in plan.denials):
            words.insert(0, str(self._compiler.runtime(command.compiler, command.folder, words)))
        return Reply(0, messages, [*self._direct(command, words, plan), "-Qunused-arguments", "-w"])

    def _direct(self, command: Command, words: Sequence[str], plan: Plan) -> list[str]:
        """A command for the real compiler, with as much of the plan as options can say."""
        if plan.strict:
            return [command.compiler, *without_fast_math(words)]
        added = plan.options_for(*(unit.path for unit in command.units)) if command.units else []
        added += withdrawing(name for name, place in plan.denials if place == EVERYWHERE and name in FRONT_END)
        if command.links and command.ordinary:
            added += [*plan.link_options, *withdrawing([FTZ] if Denial(FTZ) in plan.denials else [])]
        return [command.compiler, *words, *added]

    def _note_output(self, command: Command, unit: Unit | None) -> str:
        self.outputs.add(path := os.path.join(command.folder, command.output_of(unit)))
        return path


def _write_dependencies(command: Command, unit: Unit, product: Product) -> None:
    output = command.output_of(unit)
    names = [name.replace("$", "$$").replace(" ", "\\ ").replace("#", "\\#") for name in product.dependencies]
    path = Path(command.folder, command.dependency_file_of(unit))
    path.write_bytes(os.fsencode(f"{command.dependency_target or output}: {' '.join(names)}\n"))
