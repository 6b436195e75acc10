"""The clock of every time-out. It counts processor time, so that a busy machine changes no verdict."""

from time import process_time as now

__all__ = ["now"]
