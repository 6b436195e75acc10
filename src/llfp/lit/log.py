"""The log of llfp-opt: a folder with a file for each run. Each is renamed into place, so writers need no lock."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, is_dataclass, replace
from functools import cache
from hashlib import sha256
from itertools import groupby
from shlex import join
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from llfp.check.result import Result
from llfp.errors import InputError, Span
from llfp.files import write_whole
from llfp.ir.lit import Skipped
from llfp.ir.toolchain import as_bytes

DEFAULT_LOG = "~/.cache/llfp/opt-log"
"""Not under TMPDIR, which lit deletes, nor XDG_CACHE_HOME, which lit hides from its tests."""
FORMAT = 1
_OWN_FILE = re.compile(r"run-[0-9a-f]{16}\.jsonl|piped-[0-9a-f]{16}\.ll")


@dataclass
class Run:
    """One run of opt."""

    file: str
    arguments: list[str]
    opt: str
    digest: str
    """Of the input."""
    is_made: bool
    """Whether the input came from a pipe or from `%t`. One name then stands for several inputs."""
    time: float
    skipped: list[str] = field(default_factory=list)
    """Why something was not checked."""
    results: list[Result] = field(default_factory=list)


class Log:
    def __init__(self, folder: str | os.PathLike[str] = DEFAULT_LOG) -> None:
        self.folder = os.path.abspath(os.path.expanduser(folder))

    def copy_of(self, digest: str) -> str:
        """Where an input that has no name is kept."""
        return os.path.join(self.folder, f"piped-{digest}.ll")

    def add(self, run: Run, text: str) -> None:
        """It takes the place of an earlier run with the same input file and arguments."""
        os.makedirs(self.folder, exist_ok=True)
        key = json.dumps([run.file, run.arguments, run.is_made and run.digest])
        header = {"format": FORMAT} | {name: value for name, value in vars(run).items() if name != "results"}
        lines = (json.dumps(each).encode() + b"\n" for each in (header, *map(asdict, run.results)))
        copy = {run.file: [as_bytes(text)]} if text and run.file == self.copy_of(run.digest) else {}
        name = f"run-{sha256(key.encode()).hexdigest()[:16]}.jsonl"
        write_whole({**copy, os.path.join(self.folder, name): lines})

    def clear(self) -> int:
        """Delete the log's own files, and return how many runs there were."""
        names = self._names() if os.path.exists(self.folder) else []
        for name in names:
            with suppress(FileNotFoundError):
                os.remove(os.path.join(self.folder, name))
        return sum(name.startswith("run-") for name in names)

    def runs(self, on_error: Callable[[InputError], None] | None = None) -> Iterator[Run]:
        """By file. Those on an older text of a test are left out. A bad file goes to `on_error`, or is raised."""
        paths = [os.path.join(self.folder, name) for name in self._names() if name.startswith("run-")]
        if not paths:
            raise InputError("no run of llfp-opt is logged here", Span(self.folder))
        heads = [(run, path) for path in paths if (run := _read(path, False, on_error))]
        heads.sort(key=lambda each: (each[0].file, each[0].time))
        for _, group in groupby(heads, lambda each: each[0].file):
            of_file = list(group)
            newest = [run.digest for run, _ in of_file if not run.is_made][-1:]
            current = (path for run, path in of_file if run.is_made or run.digest in newest)
            yield from filter(None, (_read(path, True, on_error) for path in current))

    def results(
        self, on_error: Callable[[InputError], None] | None = None, on_skip: Callable[[Skipped], None] | None = None
    ) -> Iterator[Result]:
        """As `llfp.check` gives them with `run_lines`: a function once, however many runs have reached it."""
        from llfp.check.api import merged

        for file, group in groupby(self.runs(on_error), lambda each: _shown(each.file)):
            runs, found = list(group), list[Result]()
            for run in runs:
                label = (join(run.arguments) + f", on the input {run.digest}" * run.is_made,) if len(runs) > 1 else ()
                found += (replace(each, file=file, run_lines=label) for each in run.results)
                for reason in run.skipped if on_skip else ():
                    assert on_skip
                    on_skip(Skipped(Span(file), f"opt {join(run.arguments)}: {reason}"))
            yield from merged(each for each in found)

    def _names(self) -> list[str]:
        try:
            return sorted(filter(_OWN_FILE.fullmatch, os.listdir(self.folder)))
        except OSError as error:
            raise InputError(f"cannot read this log of llfp-opt: {error.strerror}", Span(self.folder)) from None


def _shown(file: str) -> str:
    return file.removeprefix(os.path.join(os.getcwd(), ""))


def _read(path: str, whole: bool, on_error: Callable[[InputError], None] | None) -> Run | None:
    number = 1
    try:
        with open(path, "rb") as lines:
            if (header := json.loads(lines.readline()))["format"] != FORMAT:
                raise ValueError(f"it has format {header['format']!r}, and llfp reads {FORMAT}")
            run: Run = _decoded(Run, header)
            for line in lines if whole else ():
                number += 1
                run.results.append(_decoded(Result, json.loads(line)))
            return run
    except FileNotFoundError:  # The log is being cleared.
        return None
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError) as cause:
        error = InputError(f"not a run that llfp-opt has logged: {cause}", Span(path, number))
    if not on_error:
        raise error
    on_error(error)
    return None


_fields = cache(get_type_hints)


def _decoded(kind: Any, value: Any) -> Any:
    """The value of this type that JSON stands for."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (UnionType, Union):
        return None if value is None and NoneType in parts else _decoded(parts[0], value)
    if origin is dict:
        return {name: _decoded(parts[1], each) for name, each in value.items()}
    if origin in (list, tuple) and isinstance(value, list):
        kinds = parts[:1] * len(value) if origin is list or parts[-1] is ... else parts
        return origin(_decoded(*each) for each in zip(kinds, value, strict=True))
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: _decoded(each, value[name]) for name, each in _fields(kind).items() if name in value})
    if origin or not issubclass(kind, str if isinstance(value, str) else (int, float)):
        raise TypeError(f"{value!r:.40} is out of place")
    return kind(value)
