"""Imports of raw traces, kept so that a second opening is instant."""

import errno
import fcntl
import hashlib
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from traceglass import __version__, _native
from traceglass.formats._registry import all_formats, companions_of
from traceglass.model.errors import StoreError, UsageError
from traceglass.model.reader_options import ReaderOptions
from traceglass.store.manifest import damaged
from traceglass.store.staging import remove, remove_if_unused

_DEFAULT_MEGABYTES = 10_000
_ENTRY_NAME = re.compile(r"[0-9a-f]{32}\.tg")
_TALLY = ".size"
_TALLY_DIGITS = 20
_FEW_ENTRIES = 16  # these are weighed in no time, and need no tally


def cache_folder() -> Path:
    """The user's cache, or a temporary folder if that cannot be written."""
    if chosen := os.environ.get("TRACEGLASS_CACHE_DIR"):
        folder = Path(chosen)
    else:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "traceglass")
    with suppress(OSError, RuntimeError, UnicodeError):
        folder = folder.expanduser().absolute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Arrow and DuckDB take paths only in UTF-8.
        if os.access(folder, os.R_OK | os.W_OK | os.X_OK) and str(folder).encode():
            return folder
    return Path(tempfile.gettempdir())


def is_shared(folder: Path) -> bool:
    """Anyone could plant a file in the temporary folder, so nothing is kept there."""
    return folder == Path(tempfile.gettempdir())


def digest(key: object) -> str:
    return hashlib.sha256(ascii(key).encode()).hexdigest()[:32]


def content_key(path: Path) -> str:
    """It changes whenever a file of the trace does."""
    files = sorted(path.rglob("*")) if path.is_dir() else [path, *companions_of(path)]
    return digest((path.name, [_identity(file) for file in files]))


def reading_key(input_format: str | None, options: ReaderOptions) -> str:
    """It changes with the readers and with what they are told."""
    key = (
        __version__,
        _identity(Path(_native.__file__)),
        [(name, each.version) for name, each in all_formats().items()],
        input_format,
        [_identity(each) if isinstance(each, Path) else each for each in vars(options).values()],
    )
    return digest(key)


def entry_for(content: str, input_format: str | None, options: ReaderOptions) -> Path | None:
    """Where the import of a trace is kept, given a key that changes with its content."""
    folder = cache_folder()
    name = f"{digest((content, reading_key(input_format, options)))}.tg"
    return None if is_shared(folder) else folder / name


def _identity(file: Path) -> tuple[object, ...]:
    try:
        status = file.stat()
    except OSError:
        return (str(file),)
    return (
        str(file.resolve()),
        status.st_ino,
        status.st_size,
        status.st_mtime_ns,
        status.st_ctime_ns,
    )


def is_entry(folder: Path) -> bool:
    return bool(_ENTRY_NAME.fullmatch(folder.name)) and folder.parent == cache_folder()


def shortage_in(error: object) -> str | None:
    """What the machine ran out of, if that is the cause. Arrow and DuckDB tell only in words."""
    said = os.strerror(errno.ENOMEM) if isinstance(error, MemoryError) else str(error)
    shortages = map(os.strerror, (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOSPC))
    return next((each for each in shortages if each in said), None)


def give_up_on(path: Path, cause: object) -> StoreError:
    """The error for a damaged file of a store. If the store is ours, it will be made anew."""
    if shortage := shortage_in(cause):  # the store is sound, and others may be using it
        return StoreError(f"{path}: it cannot be read now: {shortage}")
    for folder in (path, *path.parents):
        if is_entry(folder):
            with suppress(OSError):
                remove(folder)
            return StoreError(f"{path}: the cache was damaged: {cause}. Open the trace again")
    return damaged(path, cause)


def mark_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def size_cap() -> int:
    written = os.environ.get("TRACEGLASS_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not written.isdecimal():
        raise UsageError(f"TRACEGLASS_CACHE_MB is {written!r}; give a whole number of megabytes")
    return int(written) * 10**6


def make_room(folder: Path, newcomer: Path) -> None:
    """Counts a store that is about to become an entry, and keeps the cache under its size cap.

    Weighing every entry for each import would be quadratic, so a file holds a running total. It is
    never too low for long, and one that is too high only brings the next weighing forward.
    """
    cap, size, tally = size_cap(), _size(newcomer), folder / _TALLY
    with suppress(OSError, ValueError), tally.open("r+b", buffering=0) as file:
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(file, fcntl.LOCK_EX)
        if 0 <= (total := int(file.read(_TALLY_DIGITS)) + size) <= cap:
            os.pwrite(file.fileno(), b"%*d" % (_TALLY_DIGITS, total), 0)
            return
    sizes = _evict(folder, cap - size)
    with suppress(OSError):
        if len(sizes) > _FEW_ENTRIES:
            tally.write_bytes(b"%*d" % (_TALLY_DIGITS, sum(sizes) + size))
        else:
            tally.unlink()


def _size(store: Path) -> int:
    return sum(file.stat().st_size for file in store.glob("*/*"))


def _evict(folder: Path, room: int) -> list[int]:
    """Removes the least recently used entries that nobody has open; gives the sizes of the rest."""
    entries = []
    for entry in folder.iterdir():
        with suppress(OSError):  # another process may be evicting too
            if _ENTRY_NAME.fullmatch(entry.name):
                entries.append((entry.stat().st_mtime, _size(entry), entry))
    total = sum(size for _, size, _ in entries)
    # With a tenth to spare, a full cache is not weighed again by the very next import.
    excess = total - room * 9 // 10 if total > room else 0
    kept = []
    for _, size, entry in sorted(entries):
        if excess > 0 and remove_if_unused(entry):
            excess -= size
        else:
            kept.append(size)
    return kept
