"""Leaving the cores to the timeline, and to the browser that draws it. Only on Linux."""

import os
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

_Result = TypeVar("_Result")

_NICENESS = 10
_NICEST = 19
_BROWSER_CORES = 2
_STILL_MOVING = 1.0  # seconds; a page that pans or zooms asks for tiles more often
_PAUSE = 0.25


def at_low_priority(work: Callable[[], _Result]) -> _Result:
    """Each thread has a priority. It passes to those that it starts, such as DuckDB's, and cannot
    be raised again: hence a new thread."""
    if sys.platform != "linux":
        return work()
    outcome: Future[_Result] = Future()

    def run() -> None:
        with suppress(OSError):
            os.nice(_NICENESS)
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="traceglass-analysis", daemon=True).start()
    return outcome.result()


def _keep_low_priority_on(cores: set[int]) -> None:
    with suppress(OSError):
        ordinary = os.getpriority(os.PRIO_PROCESS, os.getpid())
        low = min(ordinary + _NICENESS, _NICEST)
        for thread in (int(each.name) for each in Path("/proc/self/task").iterdir()):
            with suppress(OSError):  # it has ended
                if os.getpriority(os.PRIO_PROCESS, thread) == low != ordinary:
                    os.sched_setaffinity(thread, cores)


class _RoomForBrowser:
    """Linux shares the cores between sessions before it looks at priorities, so a low one does not
    help the browser. While the view moves, work of low priority is kept off some cores instead."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._until: float | None = None

    def make(self) -> None:
        with self._lock:
            if self._until is None and sys.platform == "linux":
                threading.Thread(target=self._hold, name="traceglass-room", daemon=True).start()
            self._until = time.monotonic() + _STILL_MOVING

    def _hold(self) -> None:
        cores = sorted(os.sched_getaffinity(os.getpid()))
        while True:
            time.sleep(_PAUSE)
            with self._lock:
                if self._until is None or time.monotonic() > self._until:
                    for _ in range(2):  # a thread may start another in the meantime
                        _keep_low_priority_on(set(cores))
                    self._until = None
                    return
            _keep_low_priority_on(set(cores[min(_BROWSER_CORES, len(cores) // 2) :]))


make_room_for_browser = _RoomForBrowser().make
