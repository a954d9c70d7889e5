"""An application that is linked with easy_profiler itself, and has called startListen."""

import socket
import struct
import time
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from traceglass.live.address import Address
from traceglass.live.easy_messages import TICK_SECONDS, Channel, Kind, parse_sites
from traceglass.live.program import STATUS_NAMES, Ending, FrameTimes, Program, Site
from traceglass.model.errors import InputError

_PATIENCE_SECONDS = 10
_DUMP_PATIENCE_SECONDS = 120  # the program copies the whole capture twice before it sends a byte
_REPEAT_SECONDS = 1
_SWITCH_PAUSES = (0.002, 0.02, 0.1, 0.3)
_MAX_ANSWER_BYTES = 64 << 20


class _NoAnswerError(InputError):
    pass


class EasyClient(Program):
    suffix = ".prof"
    streams = False

    def __init__(self, link: socket.socket, address: Address, arrived: bytes) -> None:
        self.name = f"easy_profiler at {address}"
        self._address = address
        self._channel = Channel(link, address, arrived)
        self._has_started = False
        self._tells_frames: bool | None = None
        self.is_recording = bool(self._ask(None, Kind.GREETING)[0])

    def close(self) -> None:
        # Left recording, the program would fill its memory.
        if self._has_started:
            self._channel.send(Kind.STOP, pause=TICK_SECONDS)
        self._channel.close()

    def sites(self) -> list[Site]:
        try:
            return parse_sites(self._ask(Kind.LIST, Kind.SITES, Kind.SITES_SENT))
        except struct.error:
            raise InputError(f"{self._address}: its list of call sites is cut short") from None

    def discover_sites(self) -> list[Site]:
        return self.sites()  # it notes them even while it does not record

    def switch(self, pattern: str, status: int) -> int:
        glob = pattern.replace("[", "[[]")
        matches = {
            site.id
            for site in self.sites()
            if fnmatchcase(site.name, glob) or fnmatchcase(site.category, glob)
        }
        self._switch_all(matches, status)
        return len(matches)

    def switch_site(self, site: int, status: int) -> None:
        self._switch_all({site}, status)

    def _switch_all(self, ids: set[int], status: int) -> None:
        """Nothing confirms a switch and the program may miss one, so the list is the proof."""
        pauses = iter(_SWITCH_PAUSES)
        while left := [s for s in self.sites() if s.id in ids and s.status != STATUS_NAMES[status]]:
            if self.is_recording or (pause := next(pauses, None)) is None:
                raise InputError(
                    f"{self._address}: easy_profiler switches no call site while it records. "
                    "Take a capture, which stops the recording, and then switch"
                )
            for site in left:
                self._channel.send(Kind.SWITCH, struct.pack("<IB", site.id, status), pause=pause)

    def frame_times(self) -> FrameTimes | None:
        if self._tells_frames is False:
            return None
        try:
            # Early releases ignore the question.
            patience = _PATIENCE_SECONDS if self._tells_frames else 3 * _REPEAT_SECONDS
            answer = self._ask(Kind.ASK_FRAMES, Kind.FRAMES, patience=patience)
        except _NoAnswerError:
            self.sites()  # fails if it is the program that is silent
            self._tells_frames = False
            return None
        self._tells_frames = True
        longest, mean = struct.unpack("<II", answer)
        return FrameTimes(mean * 1000, longest * 1000) if mean else None

    def capture(self, should_stop: Callable[[], bool], *, past: bool = True) -> Iterator[bytes]:
        self.ending = None
        if not self.is_recording:
            self._has_started = True
            self._ask(Kind.START, Kind.STARTED)
            self.is_recording = True
        return self._wait_and_fetch(should_stop)

    def _wait_and_fetch(self, should_stop: Callable[[], bool]) -> Iterator[bytes]:
        try:
            while not should_stop():
                self._channel.receive()
                yield b""
        except OSError:
            self.ending = Ending(
                "the program ended first, and easy_profiler hands over its records only when a "
                "capture is stopped",
                False,
            )
            return
        self._has_started = self.is_recording = False
        try:
            yield from self._fetch()
        except OSError:
            self.ending = Ending("the connection dropped", False)

    def _fetch(self) -> Iterator[bytes]:
        self._channel.send(Kind.STOP)
        last_news = last_stop = time.monotonic()
        has_begun = False
        while self.ending is None:
            message, now = self._channel.receive(), time.monotonic()
            if message and message.kind == Kind.CAPTURE:
                last_news, has_begun = now, True
                yield message.body
                continue
            if message and message.kind == Kind.CAPTURE_SENT:
                self.ending = Ending("" if has_begun else "it is out of memory", has_begun)
            elif now - last_news > (_PATIENCE_SECONDS if has_begun else _DUMP_PATIENCE_SECONDS):
                self.ending = Ending("the program no longer answers", False)
            elif not has_begun and now - last_stop > 5 * _REPEAT_SECONDS:
                self._channel.send(Kind.STOP)
                last_stop = now
            elif not has_begun:
                self._channel.send(Kind.PING)  # it looks at its dump only when a message wakes it
            yield b""

    def _ask(
        self,
        request: Kind | None,
        answer: Kind,
        last: Kind | None = None,
        patience: float = _PATIENCE_SECONDS,
    ) -> bytes:
        """The bodies of the `answer` messages, up to the `last`. A request is lost if the program
        reads it together with the message before, so it is repeated."""
        body, has_begun = bytearray(), False
        last_news = repeat_at = time.monotonic()
        try:
            while time.monotonic() < last_news + patience:
                if request and not has_begun and time.monotonic() >= repeat_at:
                    self._channel.send(request)
                    repeat_at = time.monotonic() + _REPEAT_SECONDS
                if (message := self._channel.receive()) is None:
                    continue
                if message.kind == answer:
                    last_news, has_begun = time.monotonic(), True
                    body += message.body
                if len(body) > _MAX_ANSWER_BYTES:
                    raise InputError(f"{self._address}: its answer is longer than 64 MiB")
                if message.kind == (last or answer):
                    return bytes(body)
        except OSError:
            raise InputError(
                f"{self._address}: the connection dropped before the program answered"
            ) from None
        raise _NoAnswerError(f"{self._address}: the program does not answer. Is it halted?")
