"""A trace on its way to the shelf. The page never names a file of this machine: it sends bytes,
which go to a folder of their own."""

import shutil
import threading
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from starlette.exceptions import HTTPException

from traceglass.model.errors import TraceglassError, UsageError
from traceglass.server.desk.shelf import Shelf
from traceglass.store.cache import cache_folder
from traceglass.store.manifest import is_store
from traceglass.store.session import OpenOptions, Session
from traceglass.store.staging import Staging, writing_to

_MAX_BYTES = 64 << 30
_MAX_FILES = 10_000
_MAX_NESTING = 16
_AS_DETECTED = OpenOptions()
_INSTEAD = "Open it where it is, with traceglass view"


class _CancelledError(Exception):
    pass


def _is_program(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


class Opening:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        with writing_to(cache_folder(), "Set TRACEGLASS_CACHE_DIR to another folder"):
            self._staging = Staging(cache_folder())
            self.folder = self._staging.path / "files"
            self.folder.mkdir()
        self._files = self._bytes = 0
        self._progress: tuple[str, int, int | None] = "Opening", 0, None
        self._is_cancelled = False
        self._has_begun = threading.Lock()
        self.error: str | None = None
        self.number: int | None = None

    def describe(self) -> dict[str, object]:
        task, done, total = self._progress
        share = min(done / total, 1) if total else None
        return {"task": task, "share": share, "error": self.error, "opened": self.number}

    def check_room(self, files: int, size: int) -> None:
        if self._files + files > _MAX_FILES or self._bytes + size > _MAX_BYTES:
            limits = f"{_MAX_FILES:,} files and {_MAX_BYTES >> 30} GiB"
            raise HTTPException(413, f"the page takes up to {limits} at once. {_INSTEAD}")
        # The import needs room too, and so do the machine's other users.
        if size > shutil.disk_usage(self.folder).free // 2:
            raise HTTPException(413, f"the cache's disk has too little room for a copy. {_INSTEAD}")

    def create(self, name: str, size: int) -> BinaryIO:
        """`name` may have folders in it, but leads nowhere else."""
        parts = name.split("/")
        if len(parts) > _MAX_NESTING or "\0" in name or {"", ".", ".."} & set(parts):
            raise UsageError(f"{name!r} cannot be the name of a file")
        if self._has_begun.locked():
            raise UsageError("these files are being read already")
        self.check_room(1, size)
        self._files += 1
        self._bytes += size
        path = self.folder.joinpath(*parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("xb")

    def open(self, options: OpenOptions = _AS_DETECTED) -> None:
        """Imports what is in the folder. Afterwards there is a `number` or an `error`."""
        if not self._has_begun.acquire(blocking=False):
            return
        with ExitStack() as resources:
            resources.callback(self._staging.close)
            options = replace(options, workspace=self._staging.path, progress=self._note)
            try:
                reader = replace(options.reader, elf=self._set_program_aside())
                session = Session(self._traces(), replace(options, reader=reader))
                session.elf = None  # what the page sent must not choose the files that it is shown
                resources.callback(session.close)
                self._note("Opening", 0, None)
                self.number = self._shelf.add(session, resources.pop_all())
            except TraceglassError as error:
                self.error = self.without_folder(str(error))
            except _CancelledError:
                self.error = "it was cancelled"
            except Exception as error:
                self.error = f"traceglass has failed: {error!r}"
                raise

    def without_folder(self, message: str) -> str:
        message = message.replace(f"{self._staging.path}/program/", "")
        return message.replace(f"{self.folder}/", "").replace(str(self.folder), "the files")

    def cancel(self) -> None:
        """A trace that is on the shelf already stays there."""
        self._is_cancelled = True
        if self._has_begun.acquire(blocking=False):
            self._staging.close()

    def _set_program_aside(self) -> Path | None:
        """An ELF file among the traces is the program that they ran."""
        files = [path for path in sorted(self.folder.rglob("*")) if path.is_file()]
        programs = list(filter(_is_program, files))
        if not programs:
            return None
        if len(programs) == len(files):
            raise UsageError(f"{programs[0]} is a program. Drop it together with its trace")
        loose = [path for path in programs if path.parent == self.folder]
        if len(loose) > 1:
            raise UsageError(f"{loose[0]} and {loose[1]} are both programs. Drop only one")
        if not loose and len(programs) > 1:  # a build folder, which does not say which one ran
            return None
        program = (loose or programs)[0]
        (aside := self._staging.path / "program").mkdir()
        return program.rename(aside / program.name)

    def _traces(self) -> list[Path]:
        entries = sorted(self.folder.iterdir())
        if not entries:
            raise UsageError("no file has arrived")
        # Only the reader of a folder sees which entries are one trace between them, and skips those
        # that are none. It takes no stores.
        return entries if len(entries) == 1 or any(map(is_store, entries)) else [self.folder]

    def _note(self, task: str, done: int, total: int | None) -> None:
        if self._is_cancelled and self.number is None:
            raise _CancelledError
        self._progress = task, done, total
