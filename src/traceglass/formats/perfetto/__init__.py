"""Perfetto's protobuf track events. The decoder is in native/core/formats/perfetto."""

from functools import partial

from traceglass.formats._decoding import decode
from traceglass.formats._format import Format
from traceglass.formats._input import Input

_PACKET_TAG = 0x0A
_PACKETS_TO_BE_SURE = 4
_FIXED_SIZES = {1: 8, 5: 4}


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for length in range(10):
        value |= (data[at + length] & 0x7F) << 7 * length
        if data[at + length] < 0x80:
            return value, at + length + 1
    raise ValueError("too long for a varint")


def _skip_packet(data: bytes, at: int) -> int:
    """Raises ValueError if there is none here, and IndexError if the data ends inside it."""
    if data[at] != _PACKET_TAG:
        raise ValueError("no packet")
    size, at = _varint(data, at + 1)
    end = at + size
    while at < end:
        tag, at = _varint(data, at)
        if tag < 8 or tag & 7 not in (0, 2, *_FIXED_SIZES):
            raise ValueError("no field")
        value, at = (
            (0, at + _FIXED_SIZES[tag & 7]) if tag & 7 in _FIXED_SIZES else _varint(data, at)
        )
        at += value if tag & 7 == 2 else 0
    if at != end:
        raise ValueError("a field runs past its packet")
    return end


def _detect(source: Input) -> float:
    # A text file can start with a line feed too, so the packets must hold together.
    head = source.head
    if head.isascii() and not head.translate(None, b"\t\n\r" + bytes(range(0x1B, 0x7F))):
        return 0
    at = packets = 0
    try:
        while packets < _PACKETS_TO_BE_SURE:
            at = _skip_packet(head, at)
            packets += 1
    except ValueError:
        return 0.05 if packets else 0
    except IndexError:
        return 0.8 if packets else 0.05
    return 0.9


FORMAT = Format(
    name="perfetto",
    description="Perfetto protobuf track events",
    detect=_detect,
    read=partial(decode, "perfetto"),
    version=3,
)
