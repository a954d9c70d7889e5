"""A file, a folder or a pipe as a reader sees it: unpacked, and in UTF-8 if it is text."""

import codecs
import os
import stat
import tempfile
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path

from traceglass.formats._compression import Allowance, DamagedStreamError, codec_of, decompress
from traceglass.formats._text import (
    plain_pieces,
    plain_text,
    refusing_endless_lines,
    wide_encoding_of,
)
from traceglass.model.errors import InputError
from traceglass.model.progress import Progress, no_progress
from traceglass.model.reader_options import NO_READER_OPTIONS, ReaderOptions

HEAD_BYTES = 64 << 10
_READ_BYTES = 4 << 20
_PACKED_READ_BYTES = 256 << 10


def _peek(pieces: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    """Up to `size` first bytes, and the whole stream again."""
    taken, total = [], 0
    for piece in pieces:
        taken.append(piece)
        if (total := total + len(piece)) >= size:
            break
    return b"".join(piece[:size] for piece in taken)[:size], chain(taken, pieces)


def without_start(pieces: Iterator[bytes], size: int) -> Iterator[bytes]:
    for piece in pieces:
        yield piece[size:]
        size = max(size - len(piece), 0)


def _as_utf8(pieces: Iterator[bytes]) -> Iterator[bytes]:
    start, pieces = _peek(pieces, 4)
    if encoding := wide_encoding_of(start):
        return (text.encode() for text in codecs.iterdecode(pieces, encoding, "replace"))
    if start.startswith(codecs.BOM_UTF8):
        return without_start(pieces, len(codecs.BOM_UTF8))
    return pieces


class Input:
    """One trace that is about to be read. Its content can be read once."""

    def __init__(
        self,
        path: Path | None,
        name: str,
        scratch: Path,
        progress: Progress = no_progress,
        options: ReaderOptions = NO_READER_OPTIONS,
    ) -> None:
        self.options = options
        self.path = path
        """Where it is; None for standard input."""
        self.name = name
        self.is_folder = path is not None and path.is_dir()
        self._scratch = scratch
        self._progress = progress
        self._damage: str | None = None
        self._is_stored_plain = path is not None and path.is_file()
        self._read_size = HEAD_BYTES
        self._allowance = Allowance()
        self._is_extracted = False

    @property
    def head(self) -> bytes:
        """The first 64 KiB of the content; empty for a folder."""
        return self._content[0]

    @cached_property
    def _text_head(self) -> bytes:
        """The head, for a text format."""
        return plain_text(self.head)

    def pieces(self) -> Iterator[bytes]:
        """The content, cut at any bytes."""
        content = self._content[1]
        self._read_size = _READ_BYTES if self._is_stored_plain else _PACKED_READ_BYTES
        return content

    def plain_path(self) -> Path:
        """A path that holds the content, for readers that must seek."""
        _ = self.head
        if self.path is not None and (self._is_stored_plain or self.is_folder):
            return self.path
        return self._plain_copy

    def _text(self) -> Iterator[bytes]:
        """The pieces, for a text format."""
        return plain_pieces(self.pieces())

    def _lines(self) -> Iterator[bytes]:
        """The pieces, for a text format that is read a line at a time."""
        is_file = self.path is not None and self.path.is_file()
        return refusing_endless_lines(self._text(), allows_holes=is_file)

    def _unpacked(self, codec: str, pieces: Iterator[bytes]) -> Iterator[bytes]:
        try:
            yield from self._allowance.spent_on(decompress(codec, pieces))
        except DamagedStreamError as damage:
            self._damage = str(damage)

    def _other(self, path: Path, name: str, *, is_extracted: bool = False) -> "Input":
        """A file that is read along with this one. Those out of an archive share its allowance."""
        other = Input(path, name, self._scratch, self._progress, self.options)
        if is_extracted or self._is_extracted:
            other._allowance, other._is_extracted = self._allowance, True
        return other

    def _credit_size(self) -> None:
        """For a reader that seeks, and so does not go through `pieces`."""
        if self.path is not None and not self._is_extracted:
            self._allowance.credit(self.path.stat().st_size)

    def _copy_of(self, pieces: Iterator[bytes]) -> Path:
        with tempfile.NamedTemporaryFile(dir=self._scratch, delete=False) as copy:
            copy.writelines(pieces)
        return Path(copy.name)

    @cached_property
    def _plain_copy(self) -> Path:
        return self._copy_of(self.pieces())

    @cached_property
    def _content(self) -> tuple[bytes, Iterator[bytes]]:
        if self.is_folder:
            return b"", iter(())
        magic, pieces = _peek(self._stored_pieces(), 8)
        if codec := codec_of(magic):
            pieces = self._unpacked(codec, pieces)
        head, text = _peek(_as_utf8(pieces), HEAD_BYTES)
        self._is_stored_plain &= head.startswith(magic)
        return head, text

    def _stored_pieces(self) -> Iterator[bytes]:
        try:
            # Unbuffered, so that a thread waiting on a pipe holds no lock when the program exits.
            with open(self.path or 0, "rb", buffering=0, closefd=self.path is not None) as file:
                status = os.fstat(file.fileno())
                size = status.st_size if stat.S_ISREG(status.st_mode) else None
                done = 0
                while piece := file.read(self._read_size):
                    done += len(piece)
                    if not self._is_extracted:
                        self._allowance.credit(done)
                    self._progress(f"Reading {self.name}", done, size)
                    yield piece
        except OSError as error:
            raise InputError(error.strerror) from None


def damage_of(source: Input) -> str | None:
    """What was wrong with the compression, once the content has been read."""
    return source._damage
