"""Opening TRACE arguments: stores as they are, raw traces through the cache."""

from __future__ import annotations

import errno
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from traceglass.formats._registry import without_companions
from traceglass.model.errors import InputError, StoreError, UsageError
from traceglass.model.paths import user_path
from traceglass.model.progress import Progress, no_progress
from traceglass.model.reader_options import NO_READER_OPTIONS, ReaderOptions
from traceglass.model.selection import Selection
from traceglass.store import cache, checksums
from traceglass.store.importing import Import, was_a_store
from traceglass.store.manifest import Source, is_store, read_manifest
from traceglass.store.staging import FolderLock, Staging, remove, writing_to

if TYPE_CHECKING:
    from traceglass.store.timeline import Timeline

_MAX_THREADS = 1024
_CHECKED_BYTES = 32 << 20  # of a cache entry as it is opened; the rest only if a query fails
_ADVICE = "Free some space there, or set TRACEGLASS_CACHE_DIR to another folder"


@dataclass(frozen=True)
class OpenOptions:
    selection: Selection = field(default_factory=Selection)
    input_format: str | None = None
    threads: int | None = None
    follow: bool = False  # keep reading a source that is still being written, in refresh()
    workspace: Path | None = None  # import there, and leave the cache as it is
    progress: Progress = no_progress
    reader: ReaderOptions = NO_READER_OPTIONS


@dataclass(frozen=True)
class Remote:
    """A trace that is elsewhere. It is fetched only if the cache does not have it."""

    content_key: str | None
    """It changes with the content; None if that cannot be told."""
    fetch: Callable[[Path], Path]
    """Copies it into this folder, and gives the copy."""


class Part(NamedTuple):
    """One source, in the session that opened it."""

    session: Session
    number: int
    path: Path | None
    """The file, folder or store that it came from, if that can be opened again."""

    @property
    def source(self) -> Source:
        return self.session._own_sources()[self.number]


@dataclass(frozen=True)
class Joined:
    """Sources that are open already. Their sessions must outlast the one that joins them."""

    parts: Sequence[Part]


def _lasting_path(argument: str, options: OpenOptions) -> Path | None:
    path = user_path(argument).absolute()
    is_pipe = argument == "-" or not (path.is_file() or path.is_dir())
    is_passing = options.workspace is not None and path.is_relative_to(options.workspace.absolute())
    return None if is_pipe or is_passing else path


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Session:
    """Open traces. It holds their stores in place until it is closed."""

    def __init__(
        self, paths: Sequence[str | os.PathLike[str]] | Remote | Joined, options: OpenOptions
    ) -> None:
        if not paths:
            raise UsageError("give at least one trace: a file, a folder, a store, or - for a pipe")
        if options.threads is not None and not 1 <= options.threads <= _MAX_THREADS:
            raise UsageError(
                f"the number of threads is {options.threads}; give 1 to {_MAX_THREADS}"
            )
        options.selection.validate()
        self._options = options
        self._threads = options.threads or usable_cores()
        self._resources = ExitStack()
        self.close = weakref.finalize(self, self._resources.close)
        self.source_folders: list[Path] = []
        """Where the user has said that the traced program's source files are."""
        self.elf = options.reader.elf
        """The user's own program. None beside a store, whose author chose the paths in it."""
        self.saw_growth = False
        """Whether a source was still being written when it was opened."""
        self._imports: list[Import] = []
        self._refreshing = threading.Lock()
        self._joined = paths.parts if isinstance(paths, Joined) else ()
        self._arguments: list[str] = []
        try:
            if isinstance(paths, Remote):
                self._sources = [self._open_remote(paths)]
            elif isinstance(paths, Joined):
                self._sources = []
            else:
                self._arguments = [os.fspath(each) for each in without_companions(paths)]
                self._sources = [self._open(each) for each in self._arguments]
            self._paths = [_lasting_path(each, options) for each in self._arguments] or [None]
            if any(was_a_store(source) for sources in self._sources for source in sources):
                self.elf = None
            from traceglass.store.files import OpenFiles  # late: it loads Arrow

            self._files = OpenFiles(self._threads)
            self.timeline: Timeline = self._make_timeline(generation=1)
        except BaseException:
            self.close()
            raise

    @property
    def is_growing(self) -> bool:
        if self._joined:  # its lenders may have ended since, and it has yet to take their ends
            return self.timeline.is_growing
        return any(each.is_growing for each in self._imports)

    @property
    def options(self) -> OpenOptions:
        return self._options

    @property
    def is_joined(self) -> bool:
        return bool(self._joined)

    @property
    def parts(self) -> Sequence[Part]:
        """One for each source of the timeline."""
        paths = (path for path, own in zip(self._paths, self._sources, strict=False) for _ in own)
        return self._joined or [Part(self, number, path) for number, path in enumerate(paths)]

    def set_offsets(self, offsets: Mapping[int | str, int | str]) -> None:
        """Replaces `timeline`, with no new import."""
        with self._refreshing:
            options = replace(
                self._options, selection=replace(self._options.selection, offsets=offsets)
            )
            self.timeline = self._make_timeline(self.timeline.generation + 1, options.selection)
            self._options = options

    def add_source_folders(self, folders: Iterable[str | os.PathLike[str]]) -> None:
        for folder in folders:
            if not user_path(folder).is_dir():
                raise UsageError(
                    f"{os.fspath(folder)}: this is not a folder of sources. Check the path"
                )
            self.source_folders.append(user_path(folder).resolve())

    def at_close(self, callback: Callable[[], object]) -> None:
        self._resources.callback(callback)

    def refresh(self) -> None:
        """Reads what followed sources have gained, and replaces `timeline`."""
        with self._refreshing, writing_to(self._options.workspace or cache.cache_folder(), _ADVICE):
            if not self.is_growing:
                return
            for each in self._imports:
                each.refresh()
            for lender in {part.session for part in self._joined}:
                lender.refresh()
            self.timeline = self._make_timeline(self.timeline.generation + 1)

    def _own_sources(self) -> list[Source]:
        return [source for sources in self._sources for source in sources]

    def _make_timeline(self, generation: int, selection: Selection | None = None) -> Timeline:
        from traceglass.store.timeline import Timeline

        # A lender's timeline, unlike its imports, never says that it has ended before it has.
        lenders = [part.session.timeline for part in self._joined]
        is_growing = any(each.is_growing for each in lenders or self._imports)
        return Timeline(
            [part.source for part in self._joined] or self._own_sources(),
            selection or self._options.selection,
            self._files,
            threads=self._threads,
            generation=generation,
            is_growing=is_growing,
        )

    def _open(self, argument: str) -> list[Source]:
        if not argument:
            raise UsageError("the name of a trace is empty; the current folder is `.`")
        if argument == "-":
            return self._import(None, lambda: None)
        path = user_path(argument)
        try:
            path.stat()
        except OSError as error:
            raise InputError(f"{argument}: {error.strerror}. Check the path") from None
        if is_store(path):
            from traceglass.store.vetting import vetted_sources  # late: it loads Arrow

            self.elf = None
            return vetted_sources(path.absolute())

        def current_entry() -> Path | None:
            is_pipe = not (path.is_file() or path.is_dir())
            return self._entry_for(None if is_pipe else cache.content_key(path))

        entry = current_entry()
        # If the file changes meanwhile, the import stays private.
        return (entry and self._from_cache(entry)) or self._import(
            path, lambda: entry if current_entry() == entry else None
        )

    def _open_remote(self, remote: Remote) -> list[Source]:
        entry = self._entry_for(remote.content_key)
        if sources := entry and self._from_cache(entry):
            return sources
        with writing_to(cache.cache_folder(), _ADVICE):
            download = self._resources.enter_context(closing(Staging(cache.cache_folder())))
            copy = remote.fetch(download.path)
        return self._open(str(copy)) if is_store(copy) else self._import(copy, lambda: entry)

    def _entry_for(self, content_key: str | None) -> Path | None:
        if content_key is None:
            return None
        return cache.entry_for(content_key, self._options.input_format, self._options.reader)

    def _from_cache(self, entry: Path) -> list[Source] | None:
        try:
            lock = FolderLock(entry)
        except OSError as error:
            if error.errno in (errno.ENOTDIR, errno.EACCES):
                with suppress(OSError):
                    remove(entry)
            return None
        self._resources.callback(lock.release)
        sources = None
        try:
            if not checksums.first_changed(entry, _CHECKED_BYTES):
                sources = read_manifest(entry)
        except StoreError as error:
            if cache.shortage_in(error):
                raise cache.give_up_on(entry, error) from None
        if not lock.is_on(entry):  # it was evicted, or another process found it damaged first
            return None
        if sources is None:
            with suppress(OSError):
                remove(entry)
        cache.mark_used(entry)
        return sources

    def _import(self, path: Path | None, keep_as: Callable[[], Path | None]) -> list[Source]:
        options = self._options
        parent = options.workspace or cache.cache_folder()
        advice = "Free some space there, or choose another place" if options.workspace else _ADVICE
        with writing_to(parent, advice):
            staging = Staging(parent)
            self._resources.callback(staging.close)
            job = Import(
                staging.path, options.input_format, options.reader, self._threads, options.progress
            )
            job.run(path, follow=options.follow)
            if job.is_growing:
                self._imports.append(job)
            self.saw_growth |= job.saw_growth
            if options.workspace or job.saw_growth or not (entry := keep_as()):
                return job.sources
            checksums.write(staging.path)
            cache.make_room(parent, staging.path)
            if not staging.publish(entry):  # another import was first
                return job.sources
        return read_manifest(entry)
