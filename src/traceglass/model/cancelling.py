"""Stopping work that nobody waits for, without passing a handle through every function."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from traceglass.model.errors import QueryError

_Result = TypeVar("_Result")


class Cancellation:
    def __init__(self) -> None:
        self._is_cancelled = False
        self._stops: list[Callable[[], None]] = []
        self._lock = threading.Lock()

    @contextmanager
    def covering(self) -> Iterator[None]:
        """`cancel` reaches what this thread does inside the block."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            for stop in self._stops:
                stop()


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def raise_if_cancelled() -> None:
    """For a long loop to call between its steps."""
    if (cancellation := _current.get()) and cancellation._is_cancelled:
        raise QueryError("the request was cancelled")


@contextmanager
def stopped_by(stop: Callable[[], None]) -> Iterator[None]:
    """Another thread calls `stop` if the work is cancelled during the block."""
    raise_if_cancelled()
    cancellation = _current.get() or Cancellation()
    with cancellation._lock:
        cancellation._stops.append(stop)
    try:
        yield
    finally:
        with cancellation._lock:
            cancellation._stops.remove(stop)


def side_by_side(jobs: Sequence[Callable[[], _Result]]) -> list[_Result]:
    """Runs each on a thread of its own. All are cancelled if the caller is, or if one fails."""
    from concurrent.futures import Future, ThreadPoolExecutor, as_completed  # late: loads logging

    cancellation = Cancellation()

    def run(job: Callable[[], _Result]) -> _Result:
        with cancellation.covering():
            return job()

    with stopped_by(cancellation.cancel), ThreadPoolExecutor(len(jobs)) as pool:
        futures = [pool.submit(run, job) for job in jobs]
        try:
            list(map(Future.result, as_completed(futures)))
            return [future.result() for future in futures]
        finally:
            cancellation.cancel()
            futures.clear()  # or an error would be in a cycle, and keep all that the jobs made
