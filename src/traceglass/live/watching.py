"""What `top` watches: a growing file, or a listening program by way of a temporary one."""

import threading
import time
from abc import ABC, abstractmethod
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from traceglass.live.activity import Activity, measure
from traceglass.live.address import Address
from traceglass.live.capture_file import is_written_here
from traceglass.live.capturing import capture_to
from traceglass.live.connecting import connect
from traceglass.model.errors import TraceglassError
from traceglass.store.session import OpenOptions, Session
from traceglass.store.staging import temporary_folder

# Past either limit a program's stream is begun anew, so that watching it costs no more with time.
_MAX_STREAM_BYTES = 512 << 20
_MAX_STREAM_LOOKS = 600
# A program can record faster than its records are read. It is then sampled, this much at a time.
_MAX_UNREAD_BYTES = 8 << 20


class Watch(ABC):
    name: str
    ended: str | None = None
    """Why there will be no more news; None while there may be."""

    @abstractmethod
    def look(self, window: int, top: int) -> Activity:
        """Catches up, and measures the last `window` nanoseconds."""


class FileWatch(Watch):
    def __init__(self, path: Path, session: Session) -> None:
        self.name = str(path)
        self._session = session
        self._shares_our_clock = is_written_here(path)
        self._last_news = session.timeline.end, time.monotonic_ns()

    def look(self, window: int, top: int) -> Activity:
        now = time.monotonic_ns()
        self._session.refresh()
        timeline = self._session.timeline
        if timeline.end != self._last_news[0]:
            self._last_news = timeline.end, now
        if not self._session.is_growing:
            self.ended = "nothing is writing to it"
            now = timeline.end
        elif not self._shares_our_clock:
            now += self._last_news[0] - self._last_news[1]
        end = max(now, timeline.end)
        return measure(timeline, max(end - window, timeline.start), end, top)


class _Stream:
    """A capture that runs in the background, and the session that follows its file."""

    def __init__(self, address: Address, token: str | None, threads: int | None) -> None:
        self.size = self.read = self.looks = 0
        self.first_clock: int | None = None
        self.error: TraceglassError | None = None
        self._is_ready, self._is_closing = threading.Event(), threading.Event()
        with ExitStack() as resources:
            folder = resources.enter_context(temporary_folder())
            self.program = resources.enter_context(closing(connect(address, token)))
            path = folder / "stream.tgr"
            thread = threading.Thread(target=self._run, args=(path,), daemon=True)
            thread.start()
            resources.callback(thread.join)
            resources.callback(self._is_closing.set)
            self._is_ready.wait()
            if self.error:
                raise self.error
            self.session = Session([path], OpenOptions(threads=threads, follow=True))
            resources.callback(self.session.close)
            self._resources = resources.pop_all()

    def close(self) -> None:
        self._resources.close()

    def _is_flooded(self) -> bool:
        return bool(self.first_clock) and self.size - self.read > _MAX_UNREAD_BYTES

    def _run(self, path: Path) -> None:
        try:
            with closing(capture_to(self.program, path, self._is_flooded, past=False)) as sizes:
                for self.size in sizes:
                    if self._is_closing.is_set():
                        break
                    if self.size and self.program.clock and not self.first_clock:
                        self.read, self.first_clock = self.size, self.program.clock
                        self._is_ready.set()
        except TraceglassError as error:
            self.error = error
        finally:
            self._is_ready.set()


class ProgramWatch(Watch):
    def __init__(self, address: Address, token: str | None, threads: int | None) -> None:
        self._open = partial(_Stream, address, token, threads)
        self._stream = self._open()
        self._next: _Stream | None = None
        self.name = self._stream.program.name

    def look(self, window: int, top: int) -> Activity:
        self._renew(window)
        stream = self._stream
        now, stream.read = stream.program.clock or 0, stream.size
        stream.session.refresh()
        stream.looks += 1
        if stream.error:
            raise stream.error
        timeline = stream.session.timeline
        end = max(now, timeline.end)
        start = max(end - window, stream.first_clock or timeline.start)
        activity = measure(timeline, start, end, top)
        if not stream.session.is_growing:
            ending = stream.program.ending
            self.ended = (ending.cause or self._resume()) if ending else "it cannot be followed"
        return activity

    def _resume(self) -> str | None:
        """Follows a stream that was flooded with a new one. Returns why that failed, if it did."""
        self.close()
        self._next = None
        try:
            self._stream = self._open()
        except TraceglassError:
            return "the program can no longer be reached"
        return None

    def _renew(self, window: int) -> None:
        """The two streams overlap for a window, so no figure jumps and no span is forgotten."""
        old, new = self._stream, self._next
        if not new and (old.size > _MAX_STREAM_BYTES or old.looks > _MAX_STREAM_LOOKS):
            try:
                self._next = self._open()
            except TraceglassError:
                old.looks = 0  # the old stream tells whether the program has gone
        elif new and (new.program.clock or 0) - (new.first_clock or 0) >= window:
            self._stream, self._next = new, None
            old.close()

    def close(self) -> None:
        for stream in (self._next, self._stream):
            if stream:
                stream.close()
