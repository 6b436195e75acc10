"""A progress bar for long runs."""

import sys
import time
from typing import TYPE_CHECKING, Self

from llfp.cli.output import before_writing, safe

if TYPE_CHECKING:
    import rich.progress

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


class Progress:
    """A context manager that draws on standard error, if that is a terminal and the run has lasted a second.

    It redraws only in `update`: a thread of its own would make forking unsafe. Print through `output.say` meanwhile.
    """

    def __init__(self, description: str) -> None:
        self._description = description
        self._next_draw = time.monotonic() + _QUIET_SECONDS if sys.stderr.isatty() else float("inf")
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.stop()
            before_writing.remove(self._bar.stop)

    def update(self, done: float, total: float | None = None, description: str | None = None) -> None:
        """Show `done` out of `total`, which is None while it is not known."""
        self._description = description or self._description
        if time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + _REDRAW_SECONDS
        if self._bar is None:
            self._bar = _new_bar()
            before_writing.append(self._bar.stop)
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, description=safe(self._description))
        self._bar.start()
        self._bar.refresh()


def _new_bar() -> "rich.progress.Progress":
    from rich import console, progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=None)
    return bar
