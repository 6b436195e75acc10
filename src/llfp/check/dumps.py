"""Saving solver queries."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from llfp.files import naming
from llfp.ir.model import Function


def dumper(folder: str | None, function: Function) -> Callable[[str], None] | None:
    """Each query takes the next free number, so it replaces nothing, even a namesake's in another worker."""
    if folder is None:
        return None
    stem = re.sub(r"\W", "_", f"{Path(function.module.file).stem}_{function.name}", flags=re.ASCII)[-150:]
    paths = (os.path.join(folder, f"{stem}.{number}.smt2") for number in count())

    def dump(query: str) -> None:
        os.makedirs(folder, exist_ok=True)
        for path in paths:
            with suppress(FileExistsError), naming(path), open(path, "x") as file:
                try:
                    file.write(query)
                    file.flush()
                except OSError:
                    os.remove(path)
                    raise
                return

    return dump
