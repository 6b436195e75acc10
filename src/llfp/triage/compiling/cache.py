"""Run clang once for each distinct input, and keep what it made."""

import errno
import hashlib
import json
import os
import re
import signal
import subprocess
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from llfp.errors import raise_machine_failure
from llfp.triage.project.layout import read_text

Environment = Mapping[bytes, bytes] | None


class CompileError(Exception):
    """Clang refused. The argument is what it printed."""


class Product(NamedTuple):
    path: Path
    messages: bytes
    dependencies: tuple[str, ...]


class Cache:
    """Products are named by their command and by the contents of every file that it read."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._folder = folder
        self._digests: dict[tuple[str, int, int, int], str] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def from_source(self, command: Sequence[str], folder: str, environment: Environment, suffix: str) -> Product:
        """The output of a command that compiles one file. It must name no output."""
        key = _digest(ascii([*command, folder]).encode())
        manifest = self._folder / f"{key}.json"
        with self._locks[key]:
            known: list[list[str]] = json.loads(manifest.read_text()) if manifest.exists() else []
            for dependencies in known:
                if (path := self._name(key, dependencies, suffix)).exists():
                    return Product(path, path.with_suffix(".log").read_bytes(), tuple(dependencies))
            partial, listing = self._folder / f"{key}.part", self._folder / f"{key}.d"
            messages = _run([*command, "-MD", "-MF", str(listing), "-o", str(partial)], folder, environment)
            dependencies = _read_dependencies(listing, folder)
            path = self._name(key, dependencies, suffix)
            path.with_suffix(".log").write_bytes(messages)
            partial.replace(path)
            if dependencies not in known:
                partial.write_text(json.dumps([dependencies, *known]))
                partial.replace(manifest)
            return Product(path, messages, tuple(dependencies))

    def from_text(self, command: Sequence[str], folder: str, text: str, suffix: str) -> Path:
        """The output of a command that compiles `text` from its standard input."""
        content = os.fsencode(text)
        key = _digest(ascii(command).encode() + content)
        path = self._folder / f"{key}{suffix}"
        with self._locks[key]:
            if not path.exists():
                partial = path.with_suffix(".part")
                _run([*command, "-", "-o", str(partial)], folder, None, content)
                partial.replace(path)
        return path

    def _name(self, key: str, dependencies: Sequence[str], suffix: str) -> Path:
        return self._folder / (_digest("".join([key, *map(self._content, dependencies)]).encode()) + suffix)

    def _content(self, path: str) -> str:
        try:
            status = os.stat(path)
        except OSError:
            return "absent"
        stamp = path, status.st_ino, status.st_size, status.st_ctime_ns
        if stamp not in self._digests:
            self._digests[stamp] = _digest(Path(path).read_bytes())
        return self._digests[stamp]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _run(command: Sequence[str], folder: str, environment: Environment, content: bytes = b"") -> bytes:
    """The command ends with the name of its output."""
    done = subprocess.run(command, cwd=folder, env=environment, input=content, capture_output=True)
    if done.returncode == -signal.SIGKILL:
        raise OSError(errno.ENOMEM, f"{command[0]} was killed, most likely for lack of memory")
    if done.returncode:
        raise_machine_failure(os.fsdecode(done.stderr), done.returncode, os.path.dirname(command[-1]))
        raise CompileError(os.fsdecode(done.stderr))
    return done.stderr


def _read_dependencies(listing: Path, folder: str) -> list[str]:
    rule = read_text(listing).replace("\\\n", " ").partition(": ")[2]
    names = (re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in re.findall(r"(?:\\ |\S)+", rule))
    return [os.path.realpath(os.path.join(folder, name)) for name in names]
