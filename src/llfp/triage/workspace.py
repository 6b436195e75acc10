"""A private copy of the project. Every build runs there, so the user's tree is never touched."""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from llfp.triage.command import is_source

_VERSION_CONTROL = (".git", ".hg", ".svn")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_CMAKE_ENTRY = re.compile(r"^([\w.+-]+):([A-Z]+)=(.*)$", re.M)


def find_root(folder: Path, commands: str) -> Path:
    """What must be copied for `commands` to run in `folder`: itself, or the project around it if they reach out."""
    makefile = find_makefile(folder)
    text = commands + "\n" + (read_text(makefile) if makefile else "")
    if re.search(r"(?<![\w./])\.\.(?![\w.])|-I\.\.", text) or (folder / "CMakeCache.txt").exists():
        around = [parent for parent in folder.parents[:-1] if parent != Path.home()]
        for marks in (_VERSION_CONTROL, ("CMakeLists.txt", "configure", *_MAKEFILES)):
            for parent in [folder, *around] if marks == _VERSION_CONTROL else around[:2]:
                if any((parent / mark).exists() for mark in marks):
                    return parent
    return folder


def find_makefile(folder: Path) -> Path | None:
    return next((folder / name for name in _MAKEFILES if (folder / name).is_file()), None)


def read_text(path: Path | str) -> str:
    """A file's text, such that writing it back gives the same bytes."""
    return os.fsdecode(Path(path).read_bytes())


class Workspace:
    def __init__(self, root: Path, folder: Path, state: Path, left_out: Collection[Path]) -> None:
        self.root, self.copy = root, state / "tree" / root.name
        self.folder = self.copy / folder.relative_to(root)
        """Where the commands run."""
        self._user_folder, self._left_out = folder, {state, *left_out}
        self._sources: list[Path] = []
        self._cmake_caches: list[Path] = []
        self._unedited: dict[str, str] = {}

    def fingerprint(self) -> str:
        """Changes whenever a file of the project does."""
        stamps = [
            (entry.path, entry.stat().st_size, entry.stat().st_mtime_ns)
            for entry in self._walk(self.root)
            if entry.is_file()
        ]
        return hashlib.sha256(ascii(sorted(stamps)).encode()).hexdigest()

    def reset(self) -> None:
        """Make the copy afresh."""
        shutil.rmtree(self.copy, ignore_errors=True)
        self.copy.mkdir(parents=True, exist_ok=True)
        self._sources, self._cmake_caches, self._unedited = [], [], {}
        for entry in self._walk(self.root):
            target = self._copy_of(Path(entry.path))
            if entry.is_symlink():
                real = Path(os.path.realpath(entry.path))
                target.symlink_to(self._copy_of(real) if real.is_relative_to(self.root) else real)
            elif entry.is_dir():
                target.mkdir(exist_ok=True)
            elif entry.is_file() and os.access(entry.path, os.R_OK):
                shutil.copy2(entry.path, target)
                target.chmod(entry.stat().st_mode | 0o200)
                if is_source(entry.name):
                    self._sources.append(target)
        self.folder.mkdir(parents=True, exist_ok=True)

    def configure_commands(self, commands: str) -> list[str]:
        """Commands that configure again, with their old settings, the CMake build trees that `commands` use."""
        used = [
            cache
            for cache in self._cmake_caches
            if cache.parent == self._user_folder
            or re.search(rf"(?<![\w-]){re.escape(cache.parent.name)}(?![\w-])", commands)
        ]
        return [command for cache in used if (command := self._configure_command(cache))]

    def edit(self, texts: Mapping[str, str]) -> None:
        """Give these files of the copy these texts, and undo all earlier edits."""
        restored = {name: self._unedited.pop(name) for name in self._unedited.keys() - texts.keys()}
        for name, text in (restored | dict(texts)).items():
            if name in texts:
                self._unedited[name] = self.text(name)
            if self.contains(os.path.realpath(name)) and os.path.exists(name) and read_text(name) != text:
                Path(name).write_bytes(os.fsencode(text))

    def touch(self, others: Iterable[str] = ()) -> None:
        """Make every source newer than what was built from it."""
        for name in {*map(str, self._sources), *filter(self.contains, others)}:
            with suppress(FileNotFoundError):
                os.utime(name)

    def text(self, name: str) -> str:
        """A file as the user wrote it, or nothing if it has gone."""
        if name in self._unedited:
            return self._unedited[name]
        return read_text(name) if os.path.isfile(name) else ""

    def line(self, name: str, number: int) -> str:
        return "".join(self.text(name).split("\n")[number - 1 : number]).strip() if number else ""

    def contains(self, name: str) -> bool:
        return name.startswith(f"{self.copy}/")

    def original(self, name: str) -> Path:
        return self.root / Path(name).relative_to(self.copy) if self.contains(name) else Path(name)

    def is_patchable(self, name: str) -> bool:
        """Whether the file is one of the user's, and not made by the build."""
        original = self.original(name)
        in_build_tree = any(original.is_relative_to(cache.parent) for cache in self._out_of_source_caches())
        return (
            self.contains(name) and original.is_file() and not in_build_tree and read_text(original) == self.text(name)
        )

    def display(self, name: str) -> str:
        return os.path.relpath(self.original(name), self._user_folder) if self.contains(name) else name

    def to_copy(self, text: str) -> str:
        """Text in which the project's absolute paths lead into the copy."""
        return re.sub(rf"{re.escape(str(self.root))}(?![\w.-])", lambda _: str(self.copy), text)

    def from_copy(self, text: str) -> str:
        return text.replace(str(self.copy), str(self.root))

    def _copy_of(self, path: Path) -> Path:
        return self.copy / path.relative_to(self.root)

    def _out_of_source_caches(self) -> list[Path]:
        return [cache for cache in self._cmake_caches if not cache.with_name("CMakeLists.txt").exists()]

    def _walk(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        """What to copy. CMake's output is left out: it names the user's tree and compiler, and would build there."""
        skipped: tuple[str, ...] = _VERSION_CONTROL
        if (cache := folder / "CMakeCache.txt").is_file():
            self._cmake_caches.append(cache)
            if not (folder / "CMakeLists.txt").exists():
                return
            skipped += ("CMakeCache.txt", "CMakeFiles")
        with os.scandir(folder) as listing:
            entries = [each for each in listing if each.name not in skipped and Path(each.path) not in self._left_out]
        for entry in entries:
            yield entry
            if entry.is_dir(follow_symlinks=False) and os.access(entry.path, os.R_OK | os.X_OK):
                yield from self._walk(Path(entry.path))

    def _configure_command(self, cache: Path) -> str | None:
        entries = _CMAKE_ENTRY.findall(self.to_copy(read_text(cache)))
        values = {name: value for name, _, value in entries}
        if not (source := values.get("CMAKE_HOME_DIRECTORY")) or not (generator := values.get("CMAKE_GENERATOR")):
            return None
        settings = [
            f"-D{name}:{kind}={value}"
            for name, kind, value in entries
            if kind not in ("INTERNAL", "STATIC") and not re.match(r"CMAKE_\w+_COMPILER", name)
        ]
        build = str(self._copy_of(cache.parent))
        return shlex.join([values.get("CMAKE_COMMAND", "cmake"), "-S", source, "-B", build, "-G", generator, *settings])
