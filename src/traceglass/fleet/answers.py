"""What a worker says about one trace, and the journal that keeps it for a rerun."""

import json
import secrets
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from isal import isal_zlib

from traceglass.store import cache

_SHARE_OF_CACHE = 10  # the journal may take a tenth as much again as the imports
_BLOCK_BYTES = 4096


@dataclass(frozen=True)
class Answer:
    facts: dict[str, Any] = field(default_factory=dict)
    """As JSON can hold them."""
    rows: pa.Table | None = None

    def encode(self) -> bytes:
        sink = pa.BufferOutputStream()
        sink.write(json.dumps(self.facts).encode() + b"\n")
        if self.rows is not None:
            with pa.ipc.new_stream(sink, self.rows.schema) as writer:
                writer.write_table(self.rows)
        return zlib.compress(sink.getvalue(), 1)

    @classmethod
    def decode(cls, encoded: bytes) -> "Answer":
        facts, _, rows = isal_zlib.decompress(encoded).partition(b"\n")
        return cls(json.loads(facts), pa.ipc.open_stream(rows).read_all() if rows else None)


class Journal:
    """A file in the cache for each answer. One that cannot be kept or read is worked out again."""

    def __init__(self) -> None:
        self._folder = cache.cache_folder() / "fleet"
        self._is_usable = not cache.is_shared(self._folder.parent)

    def read(self, key: str) -> Answer | None:
        if self._is_usable:
            # zlib has a checksum. The stubs of isal take its error for an instance.
            with suppress(OSError, ValueError, isal_zlib.error):  # type: ignore[arg-type]
                answer = Answer.decode((self._folder / key).read_bytes())
                cache.mark_used(self._folder / key)
                return answer
        return None

    def write(self, key: str, encoded: bytes) -> None:
        if not self._is_usable:
            return
        draft = self._folder / f".{secrets.token_hex(8)}"
        try:
            self._folder.mkdir(exist_ok=True)
            draft.write_bytes(encoded)
            draft.replace(self._folder / key)
        except OSError:
            with suppress(OSError):
                draft.unlink()

    def trim(self) -> None:
        """Drops the least recently used, down to the cap."""
        room = cache.size_cap() // _SHARE_OF_CACHE
        with suppress(OSError):  # another run may be trimming too
            files = [(f.stat(), f) for f in self._folder.iterdir()] if self._is_usable else []
            for status, file in sorted(files, key=lambda each: -each[0].st_mtime):
                if (room := room - max(status.st_size, _BLOCK_BYTES)) < 0:
                    file.unlink()
