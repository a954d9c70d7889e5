"""An export's files: the names of parts, packing, and putting them in place."""

import re
import struct
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from traceglass.export.targets import is_gzipped
from traceglass.model.cancelling import raise_if_cancelled
from traceglass.model.errors import UsageError
from traceglass.store.staging import remove

Sink = Callable[[bytes], object]

_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\x03"
_GZIP_LEVEL = 3
_LAST_DEFLATE_BLOCK = b"\x03\0"


def _split_name(path: Path) -> tuple[str, str]:
    suffixes = re.search(r"(\.json)?(\.gz)?$", path.name, re.IGNORECASE)
    assert suffixes
    return path.name[: suffixes.start()], suffixes[0]


def part_name(path: Path, number: int) -> str:
    stem, suffixes = _split_name(path)
    return f"{stem}.part{number:03}{suffixes}"


def existing_parts(path: Path) -> list[Path]:
    stem, suffixes = map(re.escape, _split_name(path))
    names = re.compile(rf"{stem}\.part\d{{3,}}{suffixes}")
    return [each for each in path.absolute().parent.iterdir() if names.fullmatch(each.name)]


def publish(drafts: Sequence[Path], path: Path, stale: Iterable[Path] = ()) -> list[Path]:
    places = [path.with_name(draft.name) for draft in drafts]
    for draft, place in zip(drafts, places, strict=True):
        if draft.is_dir() and place.is_dir():
            _clear_for(draft, place)
        draft.replace(place)
    for each in stale:
        if all(each.name != place.name for place in places):
            each.unlink()
    return places


def _clear_for(draft: Path, folder: Path) -> None:
    """A folder is replaced only if it holds nothing but what this export writes anew."""
    for entry in folder.iterdir():
        if not (entry.is_file() and (draft / entry.name).exists()):
            raise UsageError(
                f"{folder} holds {entry.name}, which this export would not replace. "
                "Choose another name, or remove the folder"
            )
    remove(folder)


def _deflated(piece: bytes) -> bytes:
    packer = zlib.compressobj(_GZIP_LEVEL, wbits=-15)
    return packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH)


@contextmanager
def sink_into(path: Path, threads: int) -> Iterator[Sink]:
    """Other threads write the pieces, or pack them if the name ends in .gz.

    They are packed apart but joined as one gzip member, since some viewers read only the first.
    """
    packs = is_gzipped(path)
    checksum = size = 0
    waiting: deque[Future[bytes] | Future[int]] = deque()
    with path.open("wb") as file, ThreadPoolExecutor(threads if packs else 1) as pool:

        def drain(left: int) -> None:
            while len(waiting) > left:
                if isinstance(done := waiting.popleft().result(), bytes):
                    file.write(done)

        def put(piece: bytes) -> None:
            nonlocal checksum, size
            raise_if_cancelled()
            if packs:
                checksum, size = zlib.crc32(piece, checksum), size + len(piece)
            waiting.append(
                pool.submit(_deflated, piece) if packs else pool.submit(file.write, piece)
            )
            drain(2 * threads)

        file.write(_GZIP_HEADER * packs)
        yield put
        drain(0)
        if packs:
            file.write(_LAST_DEFLATE_BLOCK + struct.pack("<II", checksum, size % 2**32))
