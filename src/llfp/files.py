"""Writing files whole or not at all. A file that is rewritten keeps its owner, mode and links."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO


def write_whole(contents: Mapping[str, Iterable[bytes]]) -> None:
    """Write each file from its chunks. None changes until there has been room for all, or an `OSError` names it."""
    import shutil
    import tempfile

    with ExitStack() as stack:
        drafts = []
        for path, chunks in contents.items():
            with naming(path):
                if os.path.exists(path) and not os.path.isfile(path):
                    with open(path, "wb") as device:
                        device.writelines(chunks)
                    continue
                final = os.path.realpath(path)
                is_beside = os.access(folder := os.path.dirname(final), os.W_OK)
                scratch = tempfile.TemporaryDirectory(prefix=".llfp", dir=folder if is_beside else None)
                with open(draft := os.path.join(stack.enter_context(scratch), "draft"), "wb") as file:
                    file.writelines(chunks)
                    file.flush()
                    os.fsync(file.fileno())  # Some file systems tell of a full disk only now.
                drafts.append((path, draft, final, is_beside))
        for path, draft, final, is_beside in drafts:
            with naming(path):
                if not os.path.exists(final):
                    os.replace(draft, final)
                elif is_beside and _takes_owner(draft, final):
                    shutil.copystat(final, draft)
                    os.utime(draft)
                    os.replace(draft, final)
                else:
                    _overwrite(final, draft)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Make an `OSError` name this file. One from a write names none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"cannot write to it: {error.strerror}", path) from None


def _takes_owner(draft: str, final: str) -> bool:
    """Whether the draft can take the file's place unnoticed: it has no other name, and we may give it that owner."""
    status = os.stat(final)
    with suppress(PermissionError):
        os.chown(draft, status.st_uid, status.st_gid)
        return status.st_nlink == 1 and not os.path.ismount(final)
    return False


def _overwrite(final: str, draft: str) -> None:
    with open(draft, "rb") as source, open(final, "r+b", buffering=0) as file:
        old, new = file.readall(), source.read()
        try:
            _fill(file, new)
        except BaseException:
            _fill(file, old)  # Its blocks are still the file's.
            raise


def _fill(file: BinaryIO, content: bytes) -> None:
    file.seek(0)
    while file.tell() < len(content):
        file.write(memoryview(content)[file.tell() :])
    file.truncate()
