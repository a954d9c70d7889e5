from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from traceglass.model.progress import Progress, no_progress
from traceglass.model.text import printable

if TYPE_CHECKING:
    import rich.progress

# Work that is over sooner shows nothing, and does not pay for loading Rich.
_QUIET_SECONDS = 0.3


class _Bar:
    def __init__(self) -> None:
        self._shown_from = time.monotonic() + _QUIET_SECONDS
        self._display: rich.progress.Progress | None = None
        self._task = ""
        self._lock = threading.Lock()

    def update(self, task: str, done: int, total: int | None) -> None:
        with self._lock:
            if time.monotonic() < self._shown_from:
                return
            display = self._display = self._display or _start_display()
            if task != self._task:
                for old in display.task_ids:
                    display.remove_task(old)
                display.add_task(printable(task), total=total)
                self._task = task
            display.update(display.task_ids[0], completed=done)

    def stop(self) -> None:
        with self._lock:
            self._shown_from = float("inf")
            if self._display:
                self._display.stop()


def _start_display() -> rich.progress.Progress:
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(compact=True),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    display.start()
    return display


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shows progress on stderr, if that is a terminal."""
    bar = _Bar()
    try:
        yield bar.update if sys.stderr.isatty() else no_progress
    finally:
        bar.stop()
