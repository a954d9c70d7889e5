"""The messages of easy_profiler's network protocol, and the socket that carries them."""

import socket
import struct
import time
from enum import IntEnum
from typing import NamedTuple

from traceglass.live.address import Address
from traceglass.live.links import read_some, take_front
from traceglass.live.program import STATUS_NAMES, Site
from traceglass.model.errors import InputError

MAGIC = (20160909).to_bytes(4, "little")
TICK_SECONDS = 0.05
_HEAD_BYTES = 5
_LIST_HEAD = struct.Struct("<4sIIQ")
_DESCRIPTOR = struct.Struct("<IiIBBH")
_CATEGORIES = {0: "event", 2: "value"}


class Kind(IntEnum):
    START = 1
    STARTED = 2
    STOP = 3
    CAPTURE = 4
    CAPTURE_SENT = 5
    GREETING = 6
    LIST = 7
    SITES = 8
    SITES_SENT = 9
    SWITCH = 10
    PING = 13
    ASK_FRAMES = 14
    FRAMES = 15


_BODY_BYTES: dict[int, int] = {
    Kind.STARTED: 0,
    Kind.CAPTURE: 4,
    Kind.CAPTURE_SENT: 0,
    Kind.GREETING: 3,
    Kind.SITES: 4,
    Kind.SITES_SENT: 0,
    Kind.FRAMES: 8,
}


class Message(NamedTuple):
    kind: int
    body: bytes


class Channel:
    """A capture or a list of sites comes as many messages of its kind, a piece in each."""

    def __init__(self, link: socket.socket, address: Address, arrived: bytes) -> None:
        self._link = link
        self._address = address
        self._pending = bytearray(arrived)
        self._payload_kind = self._payload_left = 0
        link.settimeout(TICK_SECONDS)
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def close(self) -> None:
        self._link.close()

    def send(self, kind: Kind, body: bytes = b"", *, pause: float = 0) -> None:
        """The program takes only the first message of each read, so a `pause` must follow one
        that has no answer."""
        try:
            self._link.sendall(MAGIC + bytes([kind]) + body)
        except (ConnectionError, TimeoutError):
            return  # what the program said before it left is still to be read
        time.sleep(pause)

    def receive(self) -> Message | None:
        """None after a short wait. Raises OSError once the connection is gone."""
        if message := self._take():
            return message
        self._pending += read_some(self._link)
        return self._take()

    def _take(self) -> Message | None:
        pending = self._pending
        if self._payload_left:
            piece = take_front(pending, self._payload_left)
            self._payload_left -= len(piece)
            return Message(self._payload_kind, piece) if piece else None
        if len(pending) < _HEAD_BYTES:
            return None
        kind = pending[_HEAD_BYTES - 1]
        if not pending.startswith(MAGIC) or kind not in _BODY_BYTES:
            raise InputError(
                f"{self._address}: it sent {bytes(pending[:_HEAD_BYTES])!r}, "
                "against easy_profiler's protocol"
            )
        if len(pending) < _HEAD_BYTES + _BODY_BYTES[kind]:
            return None
        body = take_front(pending, _HEAD_BYTES + _BODY_BYTES[kind])[_HEAD_BYTES:]
        if kind not in (Kind.CAPTURE, Kind.SITES):
            return Message(kind, body)
        self._payload_kind, self._payload_left = kind, int.from_bytes(body, "little")
        return Message(kind, b"")


def parse_sites(payload: bytes) -> list[Site]:
    """Raises struct.error if the list is cut short."""
    _, _, count, _ = _LIST_HEAD.unpack_from(payload)
    sites, at = [], _LIST_HEAD.size
    for _ in range(count):
        (size,) = struct.unpack_from("<H", payload, at)
        (entry,) = struct.unpack_from(f"{size}s", payload, at + 2)
        at += 2 + size
        if entry:
            number, line, _, kind, status, name_size = _DESCRIPTOR.unpack_from(entry)
            texts = entry[_DESCRIPTOR.size :]
            name, file = (
                text.rstrip(b"\0").decode(errors="replace")
                for text in (texts[:name_size], texts[name_size:])
            )
            state, category = STATUS_NAMES.get(status, "off"), _CATEGORIES.get(kind, "")
            sites.append(Site(number, name, state, category, file, line))
    return sites
