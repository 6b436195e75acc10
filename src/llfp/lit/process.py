"""Finding the real opt, and running it so that the caller cannot tell."""

import os
import re
import select
import signal
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn, Self

from llfp.errors import InputError
from llfp.ir import limits
from llfp.ir.toolchain import FOLDER_VARIABLE, OPT_VARIABLE, is_stand_in

_SCRIPTS_VARIABLE = "LLFP_OPT_SCRIPTS"
"""The scripts that have been started as opt. If llfp-opt finds it set, one of them has called it back."""
_OPT = re.compile(r"opt(?:-([0-9]+))?")
_FORWARDED = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)
_PR_SET_PDEATHSIG = 1


class Finished(NamedTuple):
    status: int
    """Negative for a signal."""
    content: bytes | None
    """What opt has read, if that could be kept."""
    path: str | None
    """The file that it is from, if any."""


class RealOpt(NamedTuple):
    path: str
    name: str
    """What it calls itself in its messages."""
    is_called_back: bool
    """Whether another llfp-opt has started this one, through a script, and does the checking."""

    @classmethod
    def find(cls, own_name: str) -> Self:
        """Later runs of opt by this process, and by its workers, use the same."""
        started = os.environ.get(_SCRIPTS_VARIABLE, "").split(os.pathsep)
        link = name if _OPT.fullmatch(name := os.path.basename(own_name)) else None
        for path in _candidates(link, is_called_back=any(started)):
            head = b""
            if not (os.path.isfile(path) and os.access(path, os.X_OK)) or is_stand_in(path):
                continue
            with suppress(OSError), open(path, "rb") as file:
                head = file.read(2)
            if head == b"#!":
                if os.path.realpath(path) in started:
                    continue
                os.environ[_SCRIPTS_VARIABLE] = os.pathsep.join([*started, os.path.realpath(path)])
            os.environ[OPT_VARIABLE] = os.path.abspath(path)
            return cls(os.path.abspath(path), link or os.path.basename(path), any(started))
        place = os.environ.get(OPT_VARIABLE) or os.environ.get(FOLDER_VARIABLE) or "PATH"
        raise InputError(f"found no real opt in {place}: name one with --llfp-opt=PROGRAM or {OPT_VARIABLE}")

    def become(self, arguments: Sequence[str]) -> NoReturn:
        for each in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them.
            signal.signal(each, signal.SIG_DFL)
        try:
            os.execv(self.path, [self.name, *arguments])
        except OSError as error:
            raise InputError(f"cannot run {self.path}: {error.strerror}") from None

    def run(self, arguments: Sequence[str], input: str) -> Finished:
        """Run it on this process's own streams. `input` is the file that it will read, or `-`."""
        content, path, relay = None, None, None
        with suppress(OSError):
            status = os.stat(0 if input == "-" else input)
            if stat.S_ISREG(status.st_mode) and status.st_size <= limits.FILE_BYTES:
                content, path = _regular(input, status)  # Now, since opt may write over it.
            elif input == "-" and not stat.S_ISREG(status.st_mode) and not stat.S_ISCHR(status.st_mode):
                relay = _Relay()
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # If it were ignored, there would be no status to wait for.
        caught = [each for each in _FORWARDED if signal.getsignal(each) is signal.SIG_DFL]
        mask, parent = signal.pthread_sigmask(signal.SIG_BLOCK, caught), os.getpid()
        if (child := os.fork()) == 0:
            self._be_child(arguments, relay, mask, parent)
        for each in caught:
            signal.signal(each, lambda number, _: os.kill(child, number))
        if relay:
            relay.start()  # Its thread keeps the signals blocked.
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)  # Its number is not given to another until it is reaped.
        for each in caught:
            signal.signal(each, signal.SIG_DFL)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return Finished(code, relay.content() if relay else content, path)

    def _be_child(self, arguments: Sequence[str], relay: "_Relay | None", mask: set[int], parent: int) -> NoReturn:
        try:
            if sys.platform == "linux":  # SIGKILL cannot be passed on.
                with suppress(ImportError, OSError, AttributeError):
                    import ctypes

                    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            if relay:
                os.dup2(relay.reading_end, 0)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            if os.getppid() == parent:
                self.become(arguments)
        except InputError as error:
            os.write(2, os.fsencode(f"llfp-opt: error: {error}\n"))
        finally:
            os._exit(126)


def _candidates(link: str | None, is_called_back: bool) -> Iterator[str]:
    """Folder by folder, since lit puts the build under test first on PATH. In a folder the newest is first."""
    path = [each or os.curdir for each in os.environ.get("PATH", os.defpath).split(os.pathsep)]
    if (named := os.environ.get(OPT_VARIABLE)) and not is_called_back:
        yield from [named] if os.sep in named else (os.path.join(each, named) for each in path)
    elif folder := os.environ.get(FOLDER_VARIABLE):
        yield os.path.join(folder, "opt")
    elif link and link != "opt":
        yield from (os.path.join(each, link) for each in path)
    else:
        for folder in path:
            with suppress(OSError):
                found = filter(None, map(_OPT.fullmatch, os.listdir(folder)))
                yield from (os.path.join(folder, e[0]) for e in sorted(found, key=lambda e: -int(e[1] or 0)))


def _regular(input: str, status: os.stat_result) -> tuple[bytes, str | None]:
    if input != "-":
        with open(input, "rb") as file:
            return file.read(), os.path.abspath(input)
    start = os.lseek(0, 0, os.SEEK_CUR)
    content = os.pread(0, status.st_size, start)  # This leaves the offset to opt.
    with suppress(OSError):
        if not start and os.path.samestat(os.stat(path := os.readlink("/proc/self/fd/0")), status):
            return content, path
    return content, None


class _Relay:
    """Passes a pipe on to opt, and keeps a copy. A thread does it, since opt may end before the pipe does."""

    def __init__(self) -> None:
        import fcntl

        ends = os.pipe()  # If standard output or error is closed, these would take its number.
        self.reading_end, self._writing_end = (fcntl.fcntl(each, fcntl.F_DUPFD_CLOEXEC, 3) for each in ends)
        for each in ends:
            os.close(each)
        self._copy, self._is_whole = bytearray(), False

    def start(self) -> None:
        import threading

        os.close(self.reading_end)
        self._thread = threading.Thread(target=self._pass_on, daemon=True)
        self._thread.start()

    def content(self) -> bytes | None:
        if not self._is_whole:
            return None
        self._thread.join()
        return bytes(self._copy) if len(self._copy) <= limits.FILE_BYTES else None

    def _pass_on(self) -> None:
        with suppress(OSError), open(self._writing_end, "wb") as pipe:
            while select.select([0], [], []) and (chunk := os.read(0, 1 << 16)):
                if len(self._copy) <= limits.FILE_BYTES:
                    self._copy += chunk
                pipe.write(chunk)
            self._is_whole = True


def end_as(status: int) -> NoReturn:
    """End this process with an exit status, or if that is negative, by that signal."""
    if status < 0:
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # The core that matters is opt's.
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
        os.kill(os.getpid(), -status)
    os._exit(status if status >= 0 else 128 - status)
