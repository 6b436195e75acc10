"""Writing a file whole or not at all."""

import os
from collections.abc import Iterable
from contextlib import suppress

from llfp.errors import InputError, Span


def check_writable(path: str) -> None:
    """Refuse now, and not after a long run."""
    if os.path.isdir(path) or not os.access(path if os.path.exists(path) else os.path.dirname(path) or ".", os.W_OK):
        raise InputError("cannot write to this file", Span(path))


def write_whole(path: str, chunks: Iterable[str]) -> None:
    is_device = os.path.exists(path) and not os.path.isfile(path)
    final = path if is_device else os.path.realpath(path)
    draft = path if is_device else f"{final}.{os.getpid()}.tmp"
    try:
        with open(draft, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.writelines(chunks)
        if not is_device:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(final).st_mode)
            os.replace(draft, final)
    except OSError as error:
        raise InputError(f"cannot write to this file: {error.strerror}", Span(path)) from None
    finally:
        if not is_device and os.path.exists(draft):
            os.remove(draft)
