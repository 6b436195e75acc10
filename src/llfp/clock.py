"""The clock of every time-out. It counts this process's processor time, so that a busy machine changes no verdict."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from time import process_time as now

__all__ = ["check", "now", "until", "wall_limit"]

_limit = inf


class _OutOfTime(BaseException):
    """Only `until` catches it, so nothing takes it for an answer."""


def check() -> None:
    """Leave the `until` whose time is up. It is for long work that knows no deadline, where nothing is half made."""
    if now() > _limit:
        raise _OutOfTime


@contextmanager
def until(deadline: float) -> Iterator[None]:
    """The body is abandoned at its first `check` after the deadline, or after an earlier one around it."""
    global _limit
    outer, _limit = _limit, min(_limit, deadline)
    try:
        yield
    except _OutOfTime:
        if deadline > outer:
            raise
    finally:
        _limit = outer


def wall_limit(seconds: float) -> float:
    """The wall time behind a time-out. It ends what `now` cannot see: a deadlock, or a tool that never finishes."""
    return 30 * seconds + 60
