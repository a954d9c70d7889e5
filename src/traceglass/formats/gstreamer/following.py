"""Reading a tracer log while a program writes it."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from traceglass.formats._builder import Builder
from traceglass.formats._decoding import make_decoder
from traceglass.formats._input import Input
from traceglass.formats._text import PlainText
from traceglass.formats.gstreamer.shark import is_shark

_READ_BYTES = 4 << 20


def _writes_to(descriptor: str, target: str) -> bool:
    try:
        # The permissions of the link tell how the file was opened.
        return os.readlink(descriptor) == target and bool(  # noqa: PTH115
            os.lstat(descriptor).st_mode & stat.S_IWUSR
        )
    except OSError:
        return False


def _find_writer(target: str) -> str | None:
    """A descriptor, under /proc, through which some process writes to this file."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError), os.scandir(process / "fd") as descriptors:
            for each in descriptors:
                if _writes_to(each.path, target):
                    return each.path
    return None


class _Follower:
    def __init__(self, path: Path, writer: str, builder: Builder) -> None:
        self._path = path
        self._writer: str | None = writer
        self._position = 0
        self._text = PlainText()
        self._decoder = make_decoder("gstreamer_log", builder)

    def poll(self) -> bool:
        # Asked first, so that the read sees all that a writer did before it left.
        if self._writer and not _writes_to(self._writer, str(self._path)):
            self._writer = _find_writer(str(self._path))
        try:
            with self._path.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(self._position)
                while self._position < size and (piece := file.read(_READ_BYTES)):
                    self._position += len(piece)
                    self._decoder.feed(self._text.feed(piece))
                # A shorter file is another run's.
                return self._writer is not None and file.seek(0, os.SEEK_END) >= self._position
        except OSError:
            return False

    def finish(self) -> None:
        self._decoder.feed(self._text.finish())
        self._decoder.finish()


def follow_log(source: Input, builder: Builder) -> _Follower | None:
    if source.path is None or not source._is_stored_plain or is_shark(source):
        return None
    path = source.path.resolve()
    writer = _find_writer(str(path))
    return _Follower(path, writer, builder) if writer else None
