"""From a Builder to the segments of one source."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import pyarrow as pa

from traceglass import _native
from traceglass.formats import Builder
from traceglass.model.clock import Clock
from traceglass.model.progress import Progress
from traceglass.model.tables import DIAGNOSTICS, METADATA, TRACKS, Column, Drawing, Table
from traceglass.store import arrays
from traceglass.store.manifest import Segment, Source
from traceglass.store.merging import Merger
from traceglass.store.retiring import Retired
from traceglass.store.segment_writer import PartWriter, SegmentWriter

_Sink = Callable[[int, int, list[tuple[Any, Any]]], None]


class _AbandonedError(Exception):
    """Another part has failed, or the user has pressed Ctrl-C."""


class SourceWriter:
    """Each call of `write` adds what the builder has been given since the one before."""

    def __init__(
        self, store: Path, prefix: str, name: str, format_name: str, builder: Builder
    ) -> None:
        self._store = store
        self._prefix = prefix
        self._name = name
        self._format_name = format_name
        self._builder = builder._native
        self._threads = builder._threads
        self._retired = Retired()
        self._merger = Merger(self._retired)
        self._tail: Segment | None = None
        self._generation = 0
        self._tables: list[Table] = []
        self._is_abandoned = threading.Event()

    def write(self, *, is_last: bool, progress: Progress) -> Source:
        self._retired.remove_unused()
        self._tables = [
            Table(name, tuple(Column(*cast(Any, c)) for c in columns), cast(Drawing, drawing))
            for name, columns, drawing in self._builder.tables()
        ]
        native = _native.Segment(self._builder, is_last)
        segment = self._write_segment(native, progress)
        if segment.files:
            self._merger.add(segment, self._tables)
        else:
            segment.folder.rmdir()
        if self._tail:
            self._retired.add(self._tail)
        self._tail = self._write_tail(native)
        self._generation += 1
        domain, numerator, denominator, origin = self._builder.clock()
        return Source(
            name=self._name,
            format=self._format_name,
            clock=Clock(domain, Fraction(numerator, denominator), origin),
            tables={table.name: table for table in self._tables},
            segments=(*self._merger.segments, self._tail),
        )

    def _sink(self, part: PartWriter, on_rows: Callable[[int], None] = lambda rows: None) -> _Sink:
        def write(table_id: int, rows: int, buffers: list[tuple[Any, Any]]) -> None:
            if self._is_abandoned.is_set():
                raise _AbandonedError
            table = self._tables[table_id]
            columns = [
                arrays.from_buffers(column.type, rows, *data)
                for column, data in zip(table.columns, buffers, strict=True)
            ]
            part.write(table, pa.Table.from_arrays(columns, schema=arrays.arrow_schema(table)))
            on_rows(rows)

        return write

    def _write_segment(self, native: _native.Segment, progress: Progress) -> Segment:
        writer = SegmentWriter(self._store / f"{self._prefix}-{self._generation}", is_uncut=True)
        written = [0] * native.part_count

        def write_part(number: int) -> None:
            def count(rows: int) -> None:
                written[number] += rows
                progress(f"Indexing {self._name}", sum(written), native.event_count)

            # One huge track is one part, which would leave the other cores idle.
            with writer.part(number, write_behind=native.part_count < self._threads) as part:
                native.write_part(number, self._sink(part, count))

        with ThreadPoolExecutor(self._threads) as pool:
            try:
                list(pool.map(write_part, range(native.part_count)))
            except BaseException:
                self._is_abandoned.set()
                raise
        with writer.part(native.part_count) as part:
            native.finish(self._sink(part))
        return writer.finish()

    def _write_tail(self, native: _native.Segment) -> Segment:
        writer = SegmentWriter(self._store / f"{self._prefix}-{self._generation}-tail")
        with writer.part(0) as part:
            native.write_tail(self._sink(part))
        writer.write_small(TRACKS, self._builder.tracks())
        writer.write_small(METADATA, self._builder.metadata())
        writer.write_small(
            DIAGNOSTICS,
            [
                (code, severity, count, _placed(message, place, count))
                for code, severity, count, message, place in self._builder.diagnostics()
            ],
        )
        return writer.finish()


def _placed(message: str, place: str, count: int) -> str:
    return f"{message} ({'first ' if count > 1 else ''}{place})" if place else message
