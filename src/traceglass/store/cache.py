"""Imports of raw traces, kept so that a second opening is instant."""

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


def cache_folder() -> Path:
    """The user's cache, or a temporary folder if that cannot be written."""
    if chosen := os.environ.get("TRACEGLASS_CACHE_DIR"):
        folder = Path(chosen)
    else:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "traceglass")
    with suppress(OSError, RuntimeError):
        folder = folder.expanduser().absolute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK | os.X_OK):
            return folder
    return Path(tempfile.gettempdir())


def entry_for(path: Path, input_format: str | None, options: ReaderOptions) -> Path | None:
    """Where the import of a trace is kept. It changes with the trace and with the readers."""
    folder = cache_folder()
    # Anyone could plant an entry in the shared temporary folder, and a pipe has no identity.
    if folder == Path(tempfile.gettempdir()) or not (path.is_file() or path.is_dir()):
        return None
    files = sorted(path.rglob("*")) if path.is_dir() else [path, *companions_of(path)]
    key = (
        __version__,
        _identity(Path(_native.__file__)),
        [(name, each.version) for name, each in all_formats().items()],
        input_format,
        [_identity(each) if isinstance(each, Path) else each for each in vars(options).values()],
        path.name,
        [_identity(file) for file in files],
    )
    return folder / f"{hashlib.sha256(ascii(key).encode()).hexdigest()[:32]}.tg"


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


def give_up_on(path: Path, cause: object) -> StoreError:
    """The error for a damaged file of a store. If the store is ours, it will be made anew."""
    for folder in (path, *path.parents):
        if _ENTRY_NAME.fullmatch(folder.name) and folder.parent == cache_folder():
            with suppress(OSError):
                remove(folder)
            return StoreError(f"{path}: the cache was damaged: {cause}. Open the trace again")
    return damaged(path, cause)


def mark_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def evict(folder: Path) -> None:
    """Removes the least recently used entries that nobody has open, down to the size cap."""
    written = os.environ.get("TRACEGLASS_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not written.isdecimal():
        raise UsageError(f"TRACEGLASS_CACHE_MB is {written!r}; give a whole number of megabytes")
    entries = []
    for entry in folder.iterdir():
        with suppress(OSError):  # another process may be evicting too
            if _ENTRY_NAME.fullmatch(entry.name):
                size = sum(file.stat().st_size for file in entry.glob("*/*"))
                entries.append((entry.stat().st_mtime, size, entry))
    excess = sum(size for _, size, _ in entries) - int(written) * 10**6
    for _, size, entry in sorted(entries):
        if excess > 0 and remove_if_unused(entry):
            excess -= size
