"""Text as consoles and other systems leave it, made plain for the readers of text formats."""

import codecs
import re
from collections.abc import Iterator

from traceglass import _native
from traceglass.model.errors import InputError

MAX_LINE_BYTES = _native.MAX_RECORD_BYTES

# What means something only together with the bytes after it.
_OPEN_END = re.compile(rb"(\r(\r|\x1b\[[0-?]*[@-~]|\x1b\(B)*)?(\x1b(\[[0-?]*|\()?)?\Z")
_LONGEST_OPEN_END = 64
_WIDE_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def wide_encoding_of(start: bytes) -> str | None:
    return next((name for name, marks in _WIDE_MARKS.items() if start.startswith(marks)), None)


def plain_text(text: bytes) -> bytes:
    """Without colour codes, and with a line feed at the end of each line."""
    return _native.without_console_codes(text) if b"\x1b" in text or b"\r" in text else text


class PlainText:
    """`plain_text` for a text that comes in pieces."""

    def __init__(self) -> None:
        self._held = b""

    def feed(self, piece: bytes) -> bytes:
        piece = self._held + piece
        open_end = _OPEN_END.search(piece, max(len(piece) - _LONGEST_OPEN_END, 0))
        self._held = open_end[0] if open_end else b""
        return plain_text(piece[: len(piece) - len(self._held)])

    def finish(self) -> bytes:
        return b"\n" if self._held.startswith(b"\r") else b""


def plain_pieces(pieces: Iterator[bytes]) -> Iterator[bytes]:
    text = PlainText()
    yield from filter(None, map(text.feed, pieces))
    if rest := text.finish():
        yield rest


def refusing_endless_lines(pieces: Iterator[bytes], *, allows_holes: bool) -> Iterator[bytes]:
    """A hole is a run of zero bytes, which a crash or a second writer leaves in a file."""
    position = line_start = 0
    for piece in pieces:
        end = piece.rfind(b"\n")
        if end < 0 and allows_holes:
            end = piece.rfind(b"\0")
        if end >= 0:
            line_start = position + end + 1
        position += len(piece)
        if position - line_start > MAX_LINE_BYTES:
            limit = f"{MAX_LINE_BYTES >> 20} MiB"
            raise InputError(f"at byte {line_start}: a line is longer than the limit of {limit}")
        yield piece
