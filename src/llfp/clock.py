"""The clock of every time-out. It counts this process's processor time, so that a busy machine changes no verdict."""

from time import process_time as now

__all__ = ["now", "wall_limit"]


def wall_limit(seconds: float) -> float:
    """The wall time behind a time-out. It ends what `now` cannot see: a deadlock, or a tool that never finishes."""
    return 30 * seconds + 60
