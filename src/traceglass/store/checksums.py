"""The checksums of a cache entry.

Neither DuckDB nor Arrow checks a page of Parquet as it reads, so a changed byte could be a wrong
figure for as long as the entry is kept.
"""

import json
import math
from pathlib import Path

from isal.isal_zlib import crc32

from traceglass.store.cache import shortage_in

_NAME = "checksums.json"
_PIECE_BYTES = 256 << 10


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while piece := file.read(_PIECE_BYTES):
            checksum = crc32(piece, checksum)
    return checksum


def write(store: Path) -> None:
    files = sorted((path.stat().st_size, path) for path in store.rglob("*") if path.is_file())
    listed = [(str(path.relative_to(store)), size, _checksum(path)) for size, path in files]
    (store / _NAME).write_text(json.dumps(listed))


def first_changed(store: Path, most_bytes: float = math.inf) -> Path | None:
    """A file that is not as it was written. The smallest are read first, up to `most_bytes`."""
    path = store / _NAME
    try:
        for name, size, checksum in json.loads(path.read_bytes()):
            path = store / str(name)
            if (most_bytes := most_bytes - size) >= 0 and _checksum(path) != checksum:
                return path
    except (OSError, ValueError, TypeError) as error:
        return None if shortage_in(error) else path
    return None
