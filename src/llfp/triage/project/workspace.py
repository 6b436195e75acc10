"""A private copy of the project. Every build runs there, so the user's tree is never touched.

Each copy is made from a snapshot, so that the whole run is about one state of the project, whatever the user edits.
"""

import hashlib
import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from llfp.compilers.command_line import is_source
from llfp.triage.project.layout import VERSION_CONTROL, CopyLayout, is_build_file, read_text

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_CMAKE_ENTRY = re.compile(r"^([\w.+-]+):([A-Z]+)=(.*)$", re.M)


def find_root(folder: Path, commands: str) -> Path:
    """What must be copied for `commands` to run in `folder`: itself, or the project around it if they reach out."""
    makefile = find_makefile(folder)
    text = commands + "\n" + (read_text(makefile) if makefile else "")
    if re.search(r"(?<![\w./])\.\.(?![\w.])|-I\.\.", text) or (folder / "CMakeCache.txt").exists():
        around = [parent for parent in folder.parents[:-1] if parent != Path.home()]
        for marks in (VERSION_CONTROL, ("CMakeLists.txt", "configure", *_MAKEFILES)):
            for parent in [folder, *around] if marks == VERSION_CONTROL else around[:2]:
                if any((parent / mark).exists() for mark in marks):
                    return parent
    return folder


def find_makefile(folder: Path) -> Path | None:
    return next((folder / name for name in _MAKEFILES if (folder / name).is_file()), None)


class Workspace:
    def __init__(
        self, root: Path, folder: Path, state: Path, left_out: Collection[Path], commands: Iterable[str] = ()
    ) -> None:
        """`commands` are the texts, besides build files, whose paths a build may follow."""
        self._tree, self._snapshot = state / "tree" / "built", state / "tree" / "snapshot"
        self._layout = layout = CopyLayout(root, self._tree, {state, *left_out}, commands)
        self.root, self.copy, self._user_folder = root, layout.copy, folder
        self.folder = self.copy / folder.relative_to(root)
        """Where the commands run."""
        self.to_copy, self.from_copy = layout.to_copy, layout.from_copy
        self._copies: list[Path] = []
        self.build_files: list[str] = []
        self._relocated: set[str] = set()
        """The build files whose absolute paths are changed in the copy."""
        self._unedited: dict[str, str] = {}

    def fingerprint(self) -> str:
        """Changes whenever a file of the project does."""
        files = filter(Path.is_file, self._layout.entries)
        stamps = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return hashlib.sha256(ascii(sorted(stamps)).encode()).hexdigest()

    def reset(self) -> None:
        """Make the copy afresh."""
        if not self._copies:
            self._take_snapshot()
        shutil.rmtree(self._tree, ignore_errors=True)
        self._unedited = {}
        for target in self._copies:
            _copy(source := self._saved(target), target)
            if str(target) in self._relocated:
                self._put(str(target), read_text(source))
                shutil.copystat(source, target)
        self.folder.mkdir(parents=True, exist_ok=True)

    def configure_commands(self, commands: str) -> list[str]:
        """Commands that configure again, with their old settings, the CMake build trees that `commands` use."""
        words = set(re.findall(r"[\w.+@/-]+", commands))
        named = {Path(os.path.realpath(self._user_folder / word)) for word in words}
        used = [
            cache
            for cache in self._layout.cmake_caches
            if cache.parent in (self._user_folder, *named)
            or re.search(rf"(?<![\w-]){re.escape(cache.parent.name)}(?![\w-])", commands)
        ]
        return [command for cache in used if (command := self._configure_command(cache))]

    def edit(self, texts: Mapping[str, str]) -> None:
        """Give these files of the copy these texts, and undo all earlier edits."""
        restored = {name: self._unedited.pop(name) for name in self._unedited.keys() - texts.keys()}
        for name, text in (restored | dict(texts)).items():
            if name in texts:
                self._unedited[name] = self.text(name)
            if self.contains(os.path.realpath(name)) and os.path.exists(name):
                self._put(name, text)

    def touch(self, others: Iterable[str] = ()) -> None:
        """Make every source newer than what was built from it."""
        for name in {*filter(is_source, map(str, self._copies)), *others}:
            if self.is_private(os.path.realpath(name)):
                with suppress(FileNotFoundError):
                    os.utime(name)

    def text(self, name: str) -> str:
        """A file as the user wrote it, or nothing if it has gone."""
        if name in self._unedited:
            return self._unedited[name]
        text = read_text(name) if os.path.isfile(name) else ""
        if name in self._relocated and self.to_copy(saved := read_text(self._saved(name))) == text:
            return saved
        return text

    def line(self, name: str, number: int) -> str:
        return "".join(self.text(name).split("\n")[number - 1 : number]).strip() if number else ""

    def contains(self, name: str) -> bool:
        return name.startswith(f"{self.copy}/")

    def is_private(self, name: str) -> bool:
        """Whether the file is in the copy, of the project or of a place outside it."""
        return name.startswith(f"{self._tree}/")

    def original(self, name: str) -> Path:
        return Path(self.from_copy(name))

    def is_patchable(self, name: str) -> bool:
        """Whether the file is one of the user's, and not made by the build."""
        caches = (cache for cache in self._layout.cmake_caches if not cache.with_name("CMakeLists.txt").exists())
        if not self.contains(name) or any(self.original(name).is_relative_to(cache.parent) for cache in caches):
            return False
        saved = self._saved(name)
        return not saved.is_symlink() and saved.is_file() and read_text(saved) == self.text(name)

    def has_changed(self, name: str) -> bool:
        """Whether the user has changed or removed the original of this file since the run began."""
        if not self.is_private(name) or (saved := self._saved(name)).is_symlink() or not saved.is_file():
            return False
        return not self.original(name).is_file() or self.original(name).read_bytes() != saved.read_bytes()

    def display(self, name: str) -> str:
        return os.path.relpath(self.original(name), self._user_folder) if self.contains(name) else self.from_copy(name)

    def _saved(self, name: str | Path) -> Path:
        return self._snapshot / Path(name).relative_to(self._tree)

    def _put(self, name: str, text: str) -> None:
        text = self.to_copy(text) if name in self._relocated else text
        if read_text(name) != text:
            Path(name).write_bytes(os.fsencode(text))

    def _take_snapshot(self) -> None:
        layout = self._layout
        shutil.rmtree(self._snapshot, ignore_errors=True)
        for path in filter(os.path.lexists, [self.root, *layout.entries]):
            self._copies.append(target := layout.copy_of(path))
            link = layout.copy_of(Path(os.path.realpath(path))) if path.is_symlink() else None
            _copy(path, saved := self._saved(target), link)
            if not link and saved.is_file() and is_build_file(saved):
                self.build_files.append(str(target))
                if self.to_copy(text := read_text(saved)) != text:
                    self._relocated.add(str(target))
        # Link the siblings of each outside folder too, so that a path through `..` still resolves.
        around = {parent for path in layout.outside for parent in path.parents if parent.is_dir()}
        for folder in sorted(around | set(self.root.parents).intersection(layout.entries)):
            for path in folder.iterdir() if os.access(folder, os.R_OK) else ():
                saved = self._saved(target := layout.mirrored(path))
                is_missing = path not in around and not os.path.lexists(saved)
                if is_missing and (link := layout.copy_of(Path(os.path.realpath(path)))) != target:
                    self._copies.append(target)
                    _copy(path, saved, link)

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
        build = str(self._layout.copy_of(cache.parent))
        return shlex.join([values.get("CMAKE_COMMAND", "cmake"), "-S", source, "-B", build, "-G", generator, *settings])


def _copy(source: Path, target: Path, link: Path | None = None) -> None:
    """One file, link or empty folder, or in its place a link to `link`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if link or source.is_symlink():
        target.symlink_to(link or source.readlink())
    elif source.is_dir():
        target.mkdir(exist_ok=True)
    else:
        shutil.copy2(source, target)
        target.chmod(source.stat().st_mode | 0o200)
