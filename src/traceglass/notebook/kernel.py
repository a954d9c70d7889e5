"""Keeping the kernel's own workings out of a cell's trace."""

import asyncio
import glob
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import traceglass as tg

# The threads and tasks of the kernel, and of the viewers that earlier cells have started.
_THREAD_MODULES = ("ipykernel.", "IPython.", "anyio.")
_THREAD_NAMES = ("IOPub", "traceglass-")
_TASKS = "/(ipykernel|uvicorn|starlette|traceglass/server)/"
_TRACKS = f"""
    SELECT name, IF(
        kind = 'thread',
        list_contains(?::BIGINT[], tid),
        id IN (SELECT track_id FROM spans WHERE depth = 0 AND regexp_matches(file, '{_TASKS}')))
    FROM tracks WHERE kind != 'process' AND name IS NOT NULL"""


@contextmanager
def outside_any_task() -> Iterator[None]:
    """A kernel runs cells in an asyncio task, whose spans would count as waiting, not as work."""
    try:
        task = asyncio.current_task()
    except RuntimeError:  # a terminal has no loop
        task = None
    if task:
        asyncio._leave_task(task.get_loop(), task)
    try:
        yield
    finally:
        if task:
            asyncio._enter_task(task.get_loop(), task)


def open_without_kernel(path: Path) -> tg.Trace:
    trace = tg.open(path)
    threads = [
        thread.native_id
        for thread in threading.enumerate()
        if type(thread).__module__.startswith(_THREAD_MODULES)
        or thread.name.startswith(_THREAD_NAMES)
    ]
    tracks = trace.query(_TRACKS, [threads]).rows()
    wanted = {glob.escape(name) for name, is_the_kernels in tracks if not is_the_kernels}
    if not wanted or not any(is_the_kernels for _, is_the_kernels in tracks):
        return trace
    with trace:
        return tg.open(path, tracks=sorted(wanted))
