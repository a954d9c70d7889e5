"""The running program that the page is connected to. It outlasts a reload, and tabs share it."""

import threading
import time
from collections import deque
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path

from traceglass.live.address import Address
from traceglass.live.capturing import capture_to
from traceglass.live.connecting import connect
from traceglass.live.program import Program
from traceglass.model.errors import InputError, TraceglassError, UsageError
from traceglass.server.desk.opening import Opening
from traceglass.server.desk.shelf import Shelf
from traceglass.store.session import OpenOptions

_FRAME_SECONDS = 0.4
_FRAME_HISTORY = 120


class Remote:
    def __init__(self, shelf: Shelf, address: Address, token: str | None) -> None:
        self._shelf = shelf
        self._connect = partial(connect, address, token)
        self._program = self._connect()
        self._talking = threading.Lock()
        self._frames: deque[dict[str, int]] = deque(maxlen=_FRAME_HISTORY)
        self._frames_asked_at = 0.0
        self._sites = self._program.sites() if not self._program.streams else []
        self._thread: threading.Thread | None = None
        self._stop, self._is_closing = threading.Event(), threading.Event()
        self._opening: Opening | None = None
        self._size = 0
        self._notice: str | None = None
        self._is_gone = False
        self.file: Path | None = None
        """That of the latest capture, once it is over."""

    @property
    def _is_capturing(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def describe(self) -> dict[str, object]:
        if not self._is_gone and self._talking.acquire(blocking=False):
            try:
                self._note_frames()
            except InputError as error:
                self._is_gone, self._notice = True, self._notice or str(error)
            finally:
                self._talking.release()
        phase = "gone" if self._is_gone else "idle"
        if self._is_capturing:
            phase = "stopping" if self._stop.is_set() else "capturing"
        return {
            "name": self._program.name,
            "streams": self._program.streams,
            "phase": phase,
            "records": not self._program.streams and self._program.is_recording,
            "bytes": self._size,
            "notice": self._notice,
            "opening": self._opening and self._opening.describe(),
            "saved": self.file is not None,
            "frames": list(self._frames),
        }

    def sites(self) -> list[dict[str, object]]:
        if self._program.streams or not self._is_capturing:
            with self._talking:
                program = self._program
                self._sites = program.sites()
                if not self._sites and not self._is_capturing:
                    self._sites = program.discover_sites()
        return [asdict(site) for site in self._sites]

    def switch(self, site: int, status: int) -> None:
        if self._is_capturing and not self._program.streams:
            raise UsageError("this program switches call sites only between captures")
        with self._talking:
            self._program.switch_site(site, status)

    def start(self) -> None:
        if self._is_capturing:
            raise UsageError("a capture is running already")
        self._opening, self.file, self._size, self._notice = Opening(self._shelf), None, 0, None
        self._stop.clear()
        self._thread = threading.Thread(target=self._run, args=(self._opening,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stop.set()

    def close(self) -> None:
        self._is_closing.set()
        if self._opening and not self._program.streams:
            self._opening.cancel()
        if self._thread:
            self._thread.join(timeout=10)
        self._program.close()

    def _note_frames(self) -> None:
        if time.monotonic() - self._frames_asked_at >= _FRAME_SECONDS:
            self._frames_asked_at = time.monotonic()
            if times := self._program.frame_times():
                self._frames.append(times._asdict())

    def _run(self, opening: Opening) -> None:
        path = opening.folder / f"capture{self._program.suffix}"
        try:
            with ExitStack() as resources:
                if self._program.streams:  # on a link of its own, so that sites can be switched
                    program = resources.enter_context(closing(self._connect()))
                else:
                    resources.enter_context(self._talking)
                    program = self._program
                self._fill(program, path, opening)
            self._stop.set()
            opening.open()
            self.file = None if opening.error else path
            if program.ending and program.ending.cause:
                self._notice = f"The capture is over: {program.ending.cause}."
                self._is_gone = True
        except TraceglassError as error:
            self._notice = opening.without_folder(str(error))
            opening.cancel()

    def _fill(self, program: Program, path: Path, opening: Opening) -> None:
        with closing(capture_to(program, path, self._stop.is_set)) as sizes:
            for self._size in sizes:
                if self._is_closing.is_set() or opening.error:
                    return
                if program.streams and self._size and program.clock:
                    opening.open(OpenOptions(follow=True))
                elif not self._stop.is_set():
                    with suppress(InputError):  # the capture will explain it better
                        self._note_frames()
