"""The client's side of the listener's protocol, which docs/live.md specifies."""

import os
import socket
import struct
import time
from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import NamedTuple

from traceglass.live.address import Address
from traceglass.live.links import read_some, take_front
from traceglass.live.program import STATUS_NAMES, Ending, Program, Site
from traceglass.model.errors import InputError, UsageError

MAGIC = b"\x89TGL"
_VERSION = 1
_HEAD = struct.Struct("<III")
_SITE = struct.Struct("<IIII")
_MAX_REQUEST = 1023
_MAX_MESSAGE = 1 << 20
_WITHOUT_PAST = 1
_TICK_SECONDS = 0.05
_PATIENCE_SECONDS = 10
_TOKEN_ADVICE = (
    'The program printed it on stderr, in the line "traceglass: listening on"; '
    "pass it with --token or TRACEGLASS_TOKEN"
)
_REFUSALS = {
    1: f"the token is wrong. {_TOKEN_ADVICE}",
    3: "the program has all the clients that it takes. End another capture or top first",
    4: "the program does not take that request",
    5: "the program cannot record",
}
_ENDINGS = {
    0: Ending("", True),
    1: Ending("the program exited", True),
    2: Ending("the program stopped listening", True),
    3: Ending("the program closed its recording", True),
    4: Ending("the program could not read its own recording", False),
}


class _Kind(IntEnum):
    HELLO = 1
    START = 2
    STOP = 3
    SITES = 4
    SWITCH_ID = 5
    SWITCH_PATTERN = 6
    DONE = 128
    REFUSED = 129
    DATA = 130
    CLOCK = 131
    ENDED = 132
    SITE = 133


class _Message(NamedTuple):
    kind: int
    number: int
    body: bytes


class ListenerClient(Program):
    def __init__(self, link: socket.socket, address: Address, greeting: bytes, token: str) -> None:
        self._link = link
        self._address = address
        self._pending = bytearray()
        self._data_left = 0
        link.settimeout(_TICK_SECONDS)
        oldest, newest = struct.unpack_from("<HH", greeting, len(MAGIC))
        if not oldest <= _VERSION <= newest:
            raise InputError(
                f"{address}: it speaks versions {oldest} to {newest} of the protocol, and this "
                f"traceglass version {_VERSION}. Install a newer traceglass"
            )
        if not token:
            raise UsageError(f"{address}: the program wants a token. {_TOKEN_ADVICE}")
        *_, welcome = self._ask(_Kind.HELLO, _VERSION, os.fsencode(token))
        command = welcome.body.decode(errors="replace").rpartition("/")[2]
        self.name = f"{command} (pid {welcome.number}) at {address}"

    def close(self) -> None:
        self._link.close()

    def sites(self) -> list[Site]:
        return [self._site(each) for each in self._ask(_Kind.SITES) if each.kind == _Kind.SITE]

    def switch_site(self, site: int, status: int) -> None:
        self._ask(_Kind.SWITCH_ID, status, struct.pack("<I", site))

    def switch(self, pattern: str, status: int) -> int:
        return self._ask(_Kind.SWITCH_PATTERN, status, os.fsencode(pattern))[-1].number

    def capture(self, should_stop: Callable[[], bool], *, past: bool = True) -> Iterator[bytes]:
        self.ending = None
        self._ask(_Kind.START, 0 if past else _WITHOUT_PAST)
        return self._stream(should_stop)

    def _stream(self, should_stop: Callable[[], bool]) -> Iterator[bytes]:
        deadline = None
        while self.ending is None:
            try:
                if deadline is None and should_stop():
                    deadline = time.monotonic() + _PATIENCE_SECONDS
                    self._send(_Kind.STOP)
                message = self._receive()
            except OSError:
                self.ending = Ending("the connection dropped", False)
                return
            if message and message.kind == _Kind.DATA:
                deadline = deadline and time.monotonic() + _PATIENCE_SECONDS
                yield message.body
                continue
            if message and message.kind == _Kind.CLOCK:
                self.clock = int.from_bytes(message.body[:8], "little", signed=True)
            if message and message.kind == _Kind.ENDED:
                self.ending = _ENDINGS.get(message.number, Ending("the program ended it", False))
            elif deadline and time.monotonic() > deadline:
                self.ending = Ending("the program no longer answers", False)
            yield b""

    def _site(self, message: _Message) -> Site:
        texts = message.body[_SITE.size :].decode(errors="replace").split("\0")
        if len(texts) < 4:
            raise InputError(f"{self._address}: it sent a call site that is cut short")
        line, _, _, status = _SITE.unpack_from(message.body)
        name, category, file = texts[:3]
        return Site(message.number, name, STATUS_NAMES.get(status, "off"), category, file, line)

    def _send(self, kind: _Kind, number: int = 0, body: bytes = b"") -> None:
        if len(body) > _MAX_REQUEST:
            raise UsageError(
                f"a token or a pattern has {len(body)} bytes; the most is {_MAX_REQUEST}"
            )
        try:
            self._link.sendall(_HEAD.pack(kind, len(body), number) + body)
        except ConnectionError:
            return  # what the program said before it left is still to be read

    def _ask(self, kind: _Kind, number: int = 0, body: bytes = b"") -> list[_Message]:
        """The messages of the answer, which end with DONE."""
        answer: list[_Message] = []
        deadline = time.monotonic() + _PATIENCE_SECONDS
        try:
            self._send(kind, number, body)
            while not answer or answer[-1].kind != _Kind.DONE:
                message = self._receive()
                if message and message.kind == _Kind.REFUSED:
                    cause = _REFUSALS.get(message.number, "the program refuses")
                    detail = message.body.decode(errors="replace")
                    raise InputError(f"{self._address}: {cause}{f': {detail}' if detail else ''}")
                if message and message.kind in (_Kind.DONE, _Kind.SITE):
                    answer.append(message)
                    deadline = time.monotonic() + _PATIENCE_SECONDS
                elif time.monotonic() > deadline:
                    raise InputError(f"{self._address}: the program does not answer. Is it halted?")
        except OSError:
            raise InputError(
                f"{self._address}: the connection dropped before the program answered"
            ) from None
        return answer

    def _receive(self) -> _Message | None:
        """The next message, or None after a short wait. DATA comes in pieces, as it arrives."""
        if message := self._take():
            return message
        self._pending += read_some(self._link)
        return self._take()

    def _take(self) -> _Message | None:
        pending = self._pending
        if not self._data_left and len(pending) >= _HEAD.size:
            kind, size, number = _HEAD.unpack_from(pending)
            if size > _MAX_MESSAGE:
                raise InputError(
                    f"{self._address}: it sent a message of {size:,} bytes, against the protocol"
                )
            if kind == _Kind.DATA and size:
                self._data_left = size
                del pending[: _HEAD.size]
            elif len(pending) >= _HEAD.size + size:
                return _Message(kind, number, take_front(pending, _HEAD.size + size)[_HEAD.size :])
        if not (self._data_left and pending):
            return None
        piece = take_front(pending, self._data_left)
        self._data_left -= len(piece)
        return _Message(_Kind.DATA, 0, piece)
