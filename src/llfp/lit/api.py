"""Checking what one command line of opt does."""

import os
import re
import time
from collections.abc import Sequence
from contextlib import closing
from hashlib import sha256
from typing import Any

from llfp.errors import InputError, Span
from llfp.ir.files import is_bitcode
from llfp.ir.lit import Invocation
from llfp.ir.toolchain import as_text, call_tool, find_tool
from llfp.lit.command import OptCommand
from llfp.lit.log import Log, Run

DEFAULT_SECONDS = 60.0
_SOURCE_FILENAME = re.compile(rb'^source_filename = "([^"\\]+\.ll)"$', re.MULTILINE)


class _OutOfTime(Exception):
    pass


def check_opt(
    arguments: Sequence[str] | OptCommand,
    content: bytes | None = None,
    *,
    path: str | None = None,
    log: Log | None = None,
    seconds: float = DEFAULT_SECONDS,
    status: int = 0,
    **keywords: Any,
) -> Run:
    """Check each function that opt changes with these arguments, and write none of its outputs.

    The input is `content`, which is from the file `path` if there is one, or else the file that the arguments name.
    Nothing is checked if the real run has ended with a `status` other than 0, or after `seconds` of wall time. What is
    not checked is in `Run.skipped`, and is no error. The other keywords are those of `llfp.check`.
    """
    command = arguments if isinstance(arguments, OptCommand) else OptCommand.parse(arguments)
    if content is None and os.path.isfile(command.input) and not status:
        with open(path := command.input, "rb") as source:
            content = source.read()
    elif content is None and command.input != "-" and not os.path.exists(command.input):
        path = command.input  # so that a missing file is not taken for a pipe
    digest = sha256(content or b"").hexdigest()[:16]
    file = os.path.abspath(path) if path else log.copy_of(digest) if log else "<stdin>"
    is_made = not path or ".tmp" in os.path.basename(path)
    run = Run(file, list(command.words), find_tool("opt"), digest, is_made, time.time())
    text = ""
    try:
        if status:
            raise InputError(f"opt ended with {f'status {status}' if status > 0 else f'signal {-status}'}")
        words, files = command.repeatable()
        run.arguments = list(words)
        if content is None:
            raise InputError("its input can be read only once, or is too large")
        content = call_tool("opt", ["-S"], file, content)[0] if is_bitcode(content) else content
        if not path and (named := _SOURCE_FILENAME.search(content)) and os.path.isfile(named[1]):
            run.file = os.path.abspath(os.fsdecode(named[1]))
        _check(run, Invocation(Span(run.file), words, files, text := as_text(content)), seconds, keywords)
    except InputError as error:
        run.skipped.append(error.message)
    except OSError as error:
        run.skipped.append(str(error))
    try:
        if log:
            log.add(run, text)
    except OSError as error:
        run.skipped.append(f"this run is not logged: {error}")
    return run


def _check(run: Run, invocation: Invocation, seconds: float, keywords: dict[str, Any]) -> None:
    from llfp.check.api import check

    deadline = time.monotonic() + seconds

    def watch(done: float, _: int) -> None:
        if done < 1 - 1e-9 and time.monotonic() > deadline:
            raise _OutOfTime

    def note(error: InputError) -> None:
        run.skipped.append(error.message)

    try:
        with closing(check(invocation, on_error=note, on_progress=watch, **keywords)) as results:
            for result in results:
                run.results.append(result)
    except _OutOfTime:
        run.skipped.append(f"stopped after {seconds:g} s, with functions left to check")
