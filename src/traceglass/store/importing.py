"""Reading one TRACE argument into a store."""

from __future__ import annotations

import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from traceglass import _native
from traceglass.formats import Builder, Follower, Format, Input
from traceglass.formats._archives import extract, is_archive
from traceglass.formats._input import damage_of
from traceglass.formats._registry import (
    all_formats,
    detect_format,
    format_named,
    without_companions,
)
from traceglass.model.errors import InputError, StoreError
from traceglass.model.progress import Progress
from traceglass.model.reader_options import ReaderOptions
from traceglass.store.manifest import Source, is_store, write_manifest

if TYPE_CHECKING:
    from traceglass.store.source_writer import SourceWriter

_COPY = "copy"


@contextmanager
def _naming(label: str, source: Input) -> Iterator[None]:
    """Readers give the place and the cause; this adds the file."""
    try:
        yield
    except (InputError, _native.InputError) as error:
        damage = damage_of(source)
        raise InputError(f"{label}: {f'{damage}; ' if damage else ''}{error}") from None


def _unrecognised(source: Input) -> InputError:
    if not source.head:
        return InputError("it is empty")
    formats = "; ".join(f"{each.name} ({each.description})" for each in all_formats().values())
    return InputError(
        f"it starts with {source.head[:24]!r}, which is no format that traceglass reads. "
        f"If it is one of these, name it with --input-format: {formats}"
    )


def was_a_store(source: Source) -> bool:
    """Whether it came in a folder or an archive as a store, and so not from our readers."""
    return source.segments[-1].folder.name.startswith(_COPY)


def _likeness(source: Source) -> tuple[object, ...]:
    """What a trace and a store of it have in common, wherever either lies."""
    ticks = [t for each in source.segments for t in (each.start, each.end) if t is not None]
    rows = [source.row_count(table) for table in ("spans", "events", "counters", "tracks")]
    name = source.name.rpartition("/")[2]
    return name, source.format, min(ticks, default=0), max(ticks, default=0), *rows


class Import:
    """Fills the folder `store`. A folder or an archive of traces gives a source for each."""

    def __init__(
        self,
        store: Path,
        input_format: str | None,
        options: ReaderOptions,
        threads: int,
        progress: Progress,
    ) -> None:
        self.sources: list[Source] = []
        self.saw_growth = False
        self._store = store
        self._scratch = store / "scratch"
        self._format = format_named(input_format) if input_format else None
        self._options = options
        self._threads = threads
        self._progress = progress
        self._growing: dict[int, tuple[str, Input, Follower, SourceWriter]] = {}
        self._last: tuple[int, Builder, SourceWriter] | None = None
        self._skipped: list[str] = []
        self._store_labels: dict[int, str] = {}
        self._label = ""

    @property
    def is_growing(self) -> bool:
        return bool(self._growing)

    def run(self, path: Path | None, *, follow: bool) -> None:
        # Loading Arrow takes as long as decoding 100 MB, so the two are done side by side.
        threading.Thread(target=import_module, args=["pyarrow.parquet"]).start()
        self._scratch.mkdir()
        label = self._label = str(path) if path else "standard input"
        name = (path.absolute().name if path else None) or label
        self._add(Input(path, name, self._scratch, self._progress, self._options), label, follow)
        repeats = self._find_repeats()
        if self._skipped and self._last:
            # What a folder's other files were is known only now, so the last tail is made anew.
            index, builder, writer = self._last
            for cause in self._skipped:
                builder.report("skipped_file", "warning", "A file was skipped", place=cause)
            if index not in self._growing:
                old_tail = self.sources[index].segments[-1].folder
                self.sources[index] = writer.write(is_last=True, progress=self._progress)
                shutil.rmtree(old_tail)
        elif self._skipped:
            from traceglass.store.copying import with_diagnostic

            count = len(self._skipped)
            message = f"A file was skipped ({'first ' * (count > 1)}{self._skipped[0]})"
            note = "skipped_file", "warning", count, message
            self.sources[-1] = with_diagnostic(self.sources[-1], note)
        self._last = None
        self._drop(repeats)
        if not self._growing:
            shutil.rmtree(self._scratch)
        write_manifest(self._store, self.sources)

    def refresh(self) -> None:
        """Adds a segment to each source that is being followed."""
        for index, (label, source, follower, writer) in list(self._growing.items()):
            with _naming(label, source):
                if not follower.poll():
                    follower.finish()
                    del self._growing[index]
            self.sources[index] = writer.write(
                is_last=index not in self._growing, progress=self._progress
            )
        write_manifest(self._store, self.sources)

    def _find_repeats(self) -> list[int]:
        """The stores' sources whose traces were read too, from another folder."""
        read = {_likeness(each): each.name for each in self.sources if not was_a_store(each)}
        repeats = []
        for index, label in self._store_labels.items():
            if name := read.get(_likeness(self.sources[index])):
                self._skipped.append(f"{label}: it is a store of {name}, which was read too")
                repeats.append(index)
        return repeats

    def _drop(self, indices: list[int]) -> None:
        for index in sorted(indices, reverse=True):
            for segment in self.sources.pop(index).segments:
                shutil.rmtree(segment.folder)
            self._growing = {at - (at > index): each for at, each in self._growing.items()}

    def _add(self, source: Input, label: str, follow: bool) -> None:
        with _naming(label, source):
            found = None if is_archive(source) else detect_format(source)
            if found and not (self._format and source.is_folder and found != self._format):
                return self._read(self._format or found, source, label, follow)
            if is_archive(source):
                folder = Path(tempfile.mkdtemp(dir=self._scratch))
                self._skipped += extract(source, folder)
                if is_store(folder):
                    return self._add_store(folder, label)
                source = source._other(folder, source.name, is_extracted=True)
                if found := detect_format(source):
                    return self._read(self._format or found, source, label, follow=False)
            elif not source.is_folder:
                if not self._format:
                    raise _unrecognised(source)
                return self._read(self._format, source, label, follow)
        return self._add_folder(source, label, follow)

    def _add_folder(self, parent: Input, label: str, follow: bool) -> None:
        folder = parent.plain_path()
        before, problems = len(self.sources), []
        try:
            entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        except OSError as error:
            raise InputError(f"{label}: {error.strerror}") from None
        for path in without_companions(entries):
            inner_label = f"{label}/{path.name}"
            try:
                if is_store(path) and not path.is_symlink():
                    self._add_store(path, inner_label)
                    continue
                if not (path.is_file() or (path.is_dir() and not path.is_symlink())):
                    raise InputError(f"{inner_label}: it is neither a file nor a folder of traces")
                name = inner_label.removeprefix(f"{self._label}/")
                source = parent._other(path, name)
                if source._is_extracted and path.is_file() and is_archive(source):
                    raise InputError(f"{inner_label}: an archive inside an archive is not unpacked")
                self._add(source, inner_label, follow)
            except InputError as error:
                problems.append(str(error))
        if len(self.sources) == before:
            causes = [*self._skipped, *problems]
            raise InputError(
                causes[0]
                if len(entries) == 1 and causes
                else f"{label}: there is no trace in it" + (f"; {causes[0]}" if causes else "")
            )
        self._skipped += problems

    def _add_store(self, store: Path, label: str) -> None:
        from traceglass.store.copying import copy_source
        from traceglass.store.vetting import vetted_sources

        try:
            sources = vetted_sources(store.absolute())
        except StoreError as error:
            raise InputError(str(error).replace(str(store.absolute()), label, 1)) from None
        beside = {path.name for path in store.parent.iterdir()} - {store.name}
        if twice := [each.name for each in sources if each.name.partition("/")[0] in beside]:
            raise InputError(f"{label}: it is a store of {twice[0]}, which is beside it")
        for source in sources:
            prefix = self._store / f"{_COPY}{len(self.sources)}"
            self._store_labels[len(self.sources)] = label
            self.sources.append(copy_source(source, prefix))

    def _read(self, found: Format, source: Input, label: str, follow: bool) -> None:
        builder = Builder(self._scratch, self._threads)
        follower = found.follow(source, builder) if found.follow else None
        if follower is None:
            found.read(source, builder)
        else:
            self.saw_growth = True
            if not (follower.poll() and follow):
                follower.finish()
                follower = None
        if damage := damage_of(source):
            builder.report("damaged_compression", "warning", f"{damage}; what came before was read")

        from traceglass.store.source_writer import SourceWriter

        index = len(self.sources)
        writer = SourceWriter(self._store, f"s{index}", source.name, found.name, builder)
        self.sources.append(writer.write(is_last=follower is None, progress=self._progress))
        if follower is not None:
            self._growing[index] = (label, source, follower, writer)
        self._last = index, builder, writer
