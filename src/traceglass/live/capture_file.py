"""The file that a capture fills."""

import fcntl
import struct
from contextlib import suppress
from pathlib import Path

from traceglass.model.errors import InputError
from traceglass.model.recording_layout import BLOCK_HEAD, HEADER_BYTES, MAGIC, Block

# The numbers are those of docs/recording-format.md.
_FLAGS_AT, _IS_COPY = 48, 2
_MAX_BLOCK_WORDS = 1 << 22
_FIRST_ITEM, _NOTE, _HAS_VALUE, _TEXT = 0x10, 0x15, 4, 12


def is_written_here(path: Path) -> bool:
    """Whether it is a program's own recording, whose times are then this machine's."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                header = file.read(HEADER_BYTES).ljust(HEADER_BYTES)
            return header.startswith(MAGIC) and not header[_FLAGS_AT] & _IS_COPY
    return False


def _whole_records(content: bytes) -> bytes:
    end = 0
    while end + 8 <= len(content):
        words = int.from_bytes(content[end + 1 : end + 4], "little")
        size = 8 if content[end] < _FIRST_ITEM else 8 * max(words, 1)
        if end + size > len(content):
            break
        end += size
    return content[:end]


def _note(**fields: str) -> bytes:
    body = b""
    for key, text in fields.items():
        parts = key.encode(), text.encode(errors="replace")
        body += struct.pack("<HHI", _TEXT, *map(len, parts))
        body += b"".join(part + bytes(-len(part) % 8) for part in parts)
    return struct.pack("<QQQ", _NOTE | (3 + len(body) // 8) << 8, _HAS_VALUE << 32, 1) + body


class CaptureFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file():
            path.resolve().unlink()  # a program may have it mapped, and would crash if it shrank
        self._file = path.open("w+b" if not path.exists() else "wb")

    def write(self, data: bytes) -> None:
        self._append(data)

    def mark_incomplete(self, cause: str) -> None:
        """A reader sees by itself that the file is cut short."""

    def close(self) -> None:
        with suppress(OSError):  # it would only repeat the error of a write
            self._file.close()

    def _append(self, data: bytes | bytearray) -> None:
        self._file.write(data)
        self._file.flush()
        self.size += len(data)


class RecordingFile(CaptureFile):
    """It gains whole blocks only, so it is always a sound recording."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._pending = bytearray()
        self._mark = 0
        self._definitions: Block | None = None
        # The lock tells readers that the file is still growing. Some file systems have none.
        with suppress(OSError, AttributeError):
            lock = struct.pack("hhqqq", fcntl.F_RDLCK, 0, 0, 0, 0)
            fcntl.fcntl(self._file, fcntl.F_OFD_SETLK, lock)

    def write(self, data: bytes) -> None:
        pending = self._pending
        pending += data
        whole = 0
        if not self.size:
            whole = self._header_size()
            if not whole:
                return
        try:
            while block := self._block_at(whole):
                end = whole + BLOCK_HEAD.size + 8 * block.capacity + 8
                if end > len(pending):
                    break
                whole = end
                if block.stream == 0:
                    self._definitions = block
        finally:
            self._append(pending[:whole])
            del pending[:whole]

    def mark_incomplete(self, cause: str) -> None:
        """Keeps the whole records of a block that was cut, and adds a diagnostic."""
        block = self._block_at(0) if self.size else None
        if block and block.stream:
            content = bytes(self._pending[BLOCK_HEAD.size :][: 8 * block.published])
            self._append(block.holding(_whole_records(content)))
        self._pending.clear()
        if last := self._definitions:
            message = f"The capture ended early, and may lack its last records: {cause}"
            note = _note(code="capture_incomplete", severity="warning", message=message)
            offset = (last.offset + last.published) % 2**64
            self._append(last._replace(offset=offset).holding(note))

    def _header_size(self) -> int:
        """0 until the header is whole."""
        if len(self._pending) < HEADER_BYTES:
            return 0
        magic, _, size, self._mark = struct.unpack_from("<8sIIQ", self._pending)
        if magic != MAGIC or not HEADER_BYTES <= size <= 1 << 16:
            raise InputError("what the program sends is not a recording")
        return int(size) if len(self._pending) >= size else 0

    def _block_at(self, position: int) -> Block | None:
        if len(self._pending) < position + BLOCK_HEAD.size:
            return None
        block = Block(*BLOCK_HEAD.unpack_from(self._pending, position))
        if block.mark != self._mark or block.capacity > _MAX_BLOCK_WORDS:
            del self._pending[position:]
            raise InputError(f"what the program sends is damaged at byte {self.size + position:,}")
        return block
