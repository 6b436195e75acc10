"""Files that the compiler writes outside the copy. The user's own are set aside, and put back after the run."""

import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress


class ExternalOutputs:
    def __init__(self, is_private: Callable[[str], bool]) -> None:
        self._is_private, self._start, self._lock = is_private, time.time_ns(), threading.Lock()
        self._aside: dict[str, str | None] = {}
        """Each such file, and the name under which the one that was there before is kept."""

    def claim(self, name: str) -> None:
        """Call it before the file is written."""
        path = os.path.realpath(name)
        with self._lock:
            if self._is_private(path) or path in self._aside:
                return
            aside = None
            if os.path.isfile(path) and os.stat(path).st_ctime_ns < self._start:
                folder, base = os.path.split(path)
                descriptor, aside = tempfile.mkstemp(prefix=f".{base}.kept-by-llfp-", dir=folder)
                os.close(descriptor)
                os.replace(path, aside)
            self._aside[path] = aside

    def remove(self) -> None:
        for path in filter(os.path.isfile, list(self._aside)):
            with suppress(OSError):
                os.unlink(path)

    def restore(self) -> None:
        self.remove()
        for path, aside in self._aside.items():
            if aside and os.path.exists(aside):
                os.replace(aside, path)
