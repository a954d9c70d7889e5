"""Folders that appear whole or not at all, and locks that say a folder is in use."""

import errno
import fcntl
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from traceglass.model.errors import StoreError, UsageError
from traceglass.store.manifest import is_store

_PREFIX = ".traceglass-partial-"
# A folder younger than this may be about to get its lock.
_GRACE_SECONDS = 2
_CHEAP_SWEEP_SECONDS = 0.001
_next_sweeps: dict[Path, float] = {}


class FolderLock:
    """Keeps `remove_if_unused` away. The kernel drops it when the process dies."""

    def __init__(self, folder: Path) -> None:
        self._descriptor: int | None = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(self._descriptor, fcntl.LOCK_SH)

    def is_on(self, folder: Path) -> bool:
        """False if it has been removed or replaced since."""
        with suppress(OSError):
            assert self._descriptor is not None
            return os.path.samestat(os.fstat(self._descriptor), folder.stat())
        return False

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = None


def _unused_name(parent: Path) -> Path:
    return parent / f"{_PREFIX}{secrets.token_hex(8)}"


def is_staging(folder: Path) -> bool:
    return folder.name.startswith(_PREFIX)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove(folder: Path) -> None:
    """Renames it first, so that nobody finds half of it."""
    aside = folder.rename(_unused_name(folder.parent))
    if aside.is_symlink() or not aside.is_dir():
        aside.unlink(missing_ok=True)
    shutil.rmtree(aside, ignore_errors=True)


def _exchange(one: Path, other: Path) -> bool:
    """Swaps two names in one step; False where the system cannot."""
    import ctypes

    current_folder, exchange_flag = -100, 2  # AT_FDCWD and RENAME_EXCHANGE
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    arguments = current_folder, bytes(one), current_folder, bytes(other), exchange_flag
    return rename is not None and rename(*arguments) == 0


def put_in_place(draft: Path, target: Path) -> None:
    """Even if this is killed, `target` is the old folder or the new. The old becomes `draft`."""
    if not os.path.lexists(target):
        draft.rename(target)
    elif not _exchange(draft, target):
        # Under a name that no sweep removes, since for a moment it is the only copy.
        aside = target.rename(target.with_name(f"{target.name[:200]}.{secrets.token_hex(4)}.old"))
        draft.rename(target)
        aside.rename(draft)


def remove_if_unused(folder: Path) -> bool:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remove(folder)
        finally:
            os.close(descriptor)
    except OSError:
        return False
    return True


def _sweep(parent: Path) -> None:
    """Listing a folder of thousands of stores for each new one would be quadratic."""
    if time.monotonic() < _next_sweeps.get(parent, 0):
        return
    began = time.thread_time()
    leftovers = list(parent.glob(f"{_PREFIX}*"))
    if (cost := time.thread_time() - began) > _CHEAP_SWEEP_SECONDS:
        _next_sweeps[parent] = time.monotonic() + 1000 * cost
    for leftover in leftovers:
        with suppress(OSError):
            if abs(time.time() - leftover.stat().st_mtime) > _GRACE_SECONDS:
                remove_if_unused(leftover)


class Staging:
    """A hidden folder that is removed unless it is published.

    One that a killed process has left behind is removed when the next is made beside it.
    """

    def __init__(self, parent: Path) -> None:
        parent.mkdir(parents=True, exist_ok=True)
        _sweep(parent)
        self.path = _unused_name(parent)
        self.path.mkdir(0o700 if parent == Path(tempfile.gettempdir()) else 0o777)
        self._lock = FolderLock(self.path)
        self._owner = os.getpid()

    def publish(self, target: Path, *, replace: bool = False) -> bool:
        """Gives it its real name; False if that is taken and is not to be replaced."""
        for path in (*self.path.rglob("*"), self.path):
            _sync(path)
        try:
            (put_in_place if replace else Path.rename)(self.path, target)
        except OSError as error:
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR):
                return False
            raise
        with suppress(OSError):  # not every file system can sync a folder
            _sync(target.parent)
        return True

    def close(self) -> None:
        if os.getpid() == self._owner:  # not from a forked child
            shutil.rmtree(self.path, ignore_errors=True)
        self._lock.release()


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """Unlike one from `tempfile`, it is cleared away by the next if this process is killed."""
    with closing(Staging(Path(tempfile.gettempdir()))) as staging:
        yield staging.path


def check_target(target: Path, *, overwrite: bool) -> None:
    if os.fsencode(target.absolute()).decode(errors="replace") != str(target.absolute()):
        raise UsageError(f"{target}: the path of a store must be valid UTF-8. Choose another")
    if not os.path.lexists(target):
        return
    if not is_store(target) or target.is_symlink():
        raise UsageError(f"{target} exists and is not a store. Choose another name")
    if not overwrite:
        raise UsageError(f"{target} exists. Choose another name, or replace it with --overwrite")


@contextmanager
def writing_to(place: Path, advice: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise StoreError(f"{place}: cannot write the store: {cause}. {advice}") from None
