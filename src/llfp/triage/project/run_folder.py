"""The folder that holds a run's copy of the project, its objects and its journal, so that it can be resumed."""

import fcntl
import hashlib
import os
import shutil
from pathlib import Path

from llfp.errors import InputError


class RunFolder:
    def __init__(self, project: Path) -> None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve()
        self.folder = home / "llfp" / "triage" / hashlib.sha256(os.fsencode(project)).hexdigest()[:16]
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._lock = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(self._lock)
            raise InputError(f"another triage is running in {project}") from None

    def keep_only_if(self, *inputs: object) -> None:
        """Forget an earlier run unless it had the same inputs."""
        stamp, digest = self.folder / "inputs", hashlib.sha256(ascii(inputs).encode()).hexdigest()
        if not stamp.exists() or stamp.read_text() != digest:
            shutil.rmtree(self.folder / "cache", ignore_errors=True)
            (self.folder / "journal").unlink(missing_ok=True)
            stamp.write_text(digest)

    def close(self, resumable: bool) -> None:
        shutil.rmtree(self.folder / "tree" if resumable else self.folder, ignore_errors=True)
        os.close(self._lock)
