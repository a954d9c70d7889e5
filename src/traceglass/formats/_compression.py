"""Streaming decompression that keeps all that comes before any damage."""

import sys
from collections.abc import Callable, Iterator
from typing import Any, Protocol, cast

from traceglass import _native
from traceglass.model.errors import InputError

# Real traces shrink 5 to 100 times. Past both limits, the input is taken for a bomb.
MAX_RATIO = 500
RATIO_CHECKED_FROM = 256 << 20

_PIECE_BYTES = 256 << 10
_BLOCK_STEP_BYTES = 1 << 20


class Decompressor(Protocol):
    def decompress(self, data: bytes, /, max_length: int = ...) -> bytes: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...


class DamagedStreamError(Exception):
    """The rest of a compressed stream is missing or cannot be unpacked."""


def codec_of(head: bytes) -> str | None:
    if head.startswith(b"\x1f\x8b"):
        return "gzip"
    if head.startswith(b"\xfd7zXZ\x00"):
        return "xz"
    if head.startswith(b"\x28\xb5\x2f\xfd") or head[1:4] == b"\x2a\x4d\x18":  # or a skippable frame
        return "zstd"
    return "bzip2" if head.startswith(b"BZh") and head[4:6] in (b"1A", b"\x17r") else None


def _codec(name: str) -> tuple[Callable[[], Decompressor], type[Exception]]:
    """How to make a decompressor, and what it raises. Each library is loaded only when needed."""
    if name in ("gzip", "zlib"):
        from isal import igzip_lib

        flag = igzip_lib.DECOMP_GZIP if name == "gzip" else igzip_lib.DECOMP_ZLIB
        return lambda: igzip_lib.IgzipDecompressor(flag), cast(Any, igzip_lib.IsalError)
    if name == "xz":
        import lzma

        return lambda: lzma.LZMADecompressor(memlimit=1 << 30), lzma.LZMAError
    if name == "bzip2":
        import bz2

        return bz2.BZ2Decompressor, OSError
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    long_window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
    return lambda: zstd.ZstdDecompressor(options=long_window), zstd.ZstdError


class Allowance:
    """How much one stored file may unpack to, through all the layers that it has."""

    def __init__(self) -> None:
        self._stored = self._unpacked = 0

    def credit(self, stored_bytes: int) -> None:
        """The file is known to have at least this size."""
        self._stored = max(self._stored, stored_bytes)

    def check(self, size: int) -> None:
        if self._unpacked + size > max(RATIO_CHECKED_FROM, MAX_RATIO * self._stored):
            raise InputError(
                f"it unpacks to more than {MAX_RATIO} times its size, which is the limit. "
                "If it is a real trace, unpack it first"
            )

    def spend(self, size: int) -> None:
        self.check(size)
        self._unpacked += size

    def spent_on(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self.spend(len(piece))
            yield piece

    def unpack_block(self, codec: str, packed: bytes) -> bytes | None:
        """One block inside a trace; None if it is damaged or longer than a record may be."""
        make, codec_error = _codec(codec)
        decompressor, size = make(), 0
        pieces: list[bytes] = []
        while not decompressor.eof:
            if size > _native.MAX_RECORD_BYTES or (pieces and decompressor.needs_input):
                return None
            try:
                pieces.append(decompressor.decompress(b"" if pieces else packed, _BLOCK_STEP_BYTES))
            except codec_error:
                return None
            self.spend(len(pieces[-1]))
            size += len(pieces[-1])
        return b"".join(pieces)


def decompress(name: str, packed: Iterator[bytes]) -> Iterator[bytes]:
    """Unpacks one stream, or several that follow each other. The caller limits how much."""
    make, codec_error = _codec(name)
    decompressor = make()
    # A wrong checksum fails the call that reads it, output and all. So it gets a call of its own.
    for data in (part for piece in packed for part in (piece[:-8], piece[-8:])):
        while data or not (decompressor.eof or decompressor.needs_input):
            if decompressor.eof:
                if not (data := data.lstrip(b"\0")):  # padding between streams
                    break
                decompressor = make()
            try:
                plain = decompressor.decompress(data, _PIECE_BYTES)
            except codec_error as error:
                raise DamagedStreamError(f"The {name} data is damaged ({error})") from None
            data = decompressor.unused_data if decompressor.eof else b""
            if plain:
                yield plain
    if not decompressor.eof:
        raise DamagedStreamError(f"The {name} data is cut short")
