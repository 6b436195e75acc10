"""Which of the user's files a build can reach, and where each lies in the copy."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

from llfp.errors import InputError, Span

VERSION_CONTROL = (".git", ".hg", ".svn")
_BUILD_FILE = re.compile(r"(?i:(gnu)?makefile.*)|CMakeLists\.txt|.*\.(mk|mak|make|cmake|ninja|sh|bash)")
_SYSTEM_FOLDERS = ("/usr/lib", "/usr/local/lib", "/lib", "/nix/store")
_MOST_FILES, _MOST_BYTES = 200_000, 4 << 30
"""Of one folder outside the project."""


def read_text(path: Path | str) -> str:
    """A file's text, such that writing it back gives the same bytes."""
    return os.fsdecode(Path(path).read_bytes())


def is_build_file(path: Path) -> bool:
    """Whether it is a makefile or a script, whose paths lead to what the build reads, writes and deletes."""
    if _BUILD_FILE.fullmatch(path.name):
        return True
    if not os.access(path, os.X_OK):
        return False
    with open(path, "rb") as file:
        return file.read(2) == b"#!"


class CopyLayout:
    """The project's root is copied, and so is each place outside it that a build would write to in the ordinary way:
    what a link leads to, and a folder of objects that is named by its absolute path."""

    def __init__(self, root: Path, tree: Path, left_out: Collection[Path], commands: Iterable[str]) -> None:
        self.root, self.copy, self.mirror = root, tree / "project" / root.name, tree / "outside"
        self.outside: list[Path] = []
        self.entries: list[Path] = []
        """Every file, folder and link to copy, each after its folder."""
        self.cmake_caches: list[Path] = []
        self._left_out = left_out
        self._real = cache(lambda path: Path(os.path.realpath(path)) if os.path.exists(path) else None)
        # An absolute path, even straight after an option, but not what goes on from a variable or a relative one.
        self._path = re.compile(
            rf"""(?<![\w./)}}*%-])(?<![\w)}}]["'])(-\w+)?((?:{re.escape(str(root))}(?![\w.+@-])"""
            r"|(?:~|\$HOME|\$[({]HOME[)}])(?=/)|/[\w.+@-]+)(?:/[\w.+@-]+)*)"
        )
        self._add(list(self._walk(root)))
        for text in commands:
            self._adopt_named(text)

    def copy_of(self, path: Path) -> Path:
        """Where a real path lies in the copy, or the path itself if it is not copied."""
        if path.is_relative_to(self.root):
            return self.copy / path.relative_to(self.root)
        return self.mirrored(path) if any(map(path.is_relative_to, self.outside)) else path

    def mirrored(self, path: Path) -> Path:
        return self.mirror / path.relative_to("/")

    def to_copy(self, text: str) -> str:
        """Text in which each absolute path to what is copied, by whatever links, leads into the copy."""

        def moved(match: re.Match[str]) -> str:
            path = _expanded(match[2])
            for start in () if any(map(path.is_relative_to, self._left_out)) else (*reversed(path.parents), path):
                if not (real := self._real(start)):
                    break
                if (copy := self.copy_of(real)) != real and real.is_dir():
                    return f"{match[1] or ''}{copy / path.relative_to(start)}"
            return match[0]

        return self._path.sub(moved, text)

    def from_copy(self, text: str) -> str:
        return text.replace(str(self.copy), str(self.root)).replace(f"{self.mirror}/", "/")

    def _add(self, entries: list[Path]) -> None:
        self.entries += entries
        for path in entries:
            if path.is_symlink():
                real = Path(os.path.realpath(path))
                # A device is shared by nature, and what we may not write is safe.
                is_at_risk = (os.path.isdir(real) or os.path.isfile(real)) and os.access(real, os.W_OK)
                if (is_at_risk or not os.path.lexists(real)) and not self._adopt(real):
                    message = f"leads to {real}, which is too large to copy, and a build might change it"
                    raise InputError(f"{message}: make that folder read-only, or give --root", Span(str(path)))
            elif path.is_file() and is_build_file(path):
                self._adopt_named(read_text(path))

    def _adopt_named(self, text: str) -> None:
        for path in dict.fromkeys(_expanded(match[2]) for match in self._path.finditer(text)):
            folder = self._real(path if os.path.isdir(path) else path.parent)
            if folder and self.copy_of(folder) == folder and _holds_objects(folder, self.root):
                self._adopt(folder)

    def _adopt(self, real: Path) -> bool:
        """Copy this too, unless it is too large."""
        if self.copy_of(real) != real:
            return True
        found, size = [real] if os.path.exists(real) else [], 0
        for path in self._walk(real) if os.path.isdir(real) else ():
            found.append(path)
            size += path.lstat().st_size
            if len(found) > _MOST_FILES or size > _MOST_BYTES:
                return False
        self.outside.append(real)
        self._add(found)
        return True

    def _walk(self, folder: Path) -> Iterator[Path]:
        """CMake's output is left out: it names the user's tree and compiler, and would build there."""
        skipped: tuple[str, ...] = VERSION_CONTROL
        if not os.access(folder, os.R_OK | os.X_OK):
            return
        if (cmake_cache := folder / "CMakeCache.txt").is_file():
            self.cmake_caches.append(cmake_cache)
            if not (folder / "CMakeLists.txt").exists():
                return
            skipped += ("CMakeCache.txt", "CMakeFiles")
        for path in folder.iterdir():
            if path.name in skipped or path in self._left_out or path == self.root or path in self.outside:
                continue
            if path.is_symlink() or (path.is_file() and os.access(path, os.R_OK)):
                yield path
            elif path.is_dir():
                yield path
                yield from self._walk(path)


def _expanded(spelling: str) -> Path:
    return Path(re.sub(r"^[~$][^/]*", lambda _: str(Path.home()), spelling))


def _holds_objects(folder: Path, root: Path) -> bool:
    """Whether it is a build's own folder, and not the system's, a shared one or one around the project."""
    if root.is_relative_to(folder) or str(folder).startswith(_SYSTEM_FOLDERS) or not os.access(folder, os.W_OK):
        return False
    is_shared = folder.stat().st_mode & 0o1000 or str(folder) in ("/usr", "/usr/local", "/opt", str(Path.home()))
    return not is_shared and any(any(folder.glob(pattern)) for pattern in ("*.o", "*/*.o"))
