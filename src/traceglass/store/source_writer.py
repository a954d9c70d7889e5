"""From a Builder to the segments of one source."""

import shutil
import threading
import time
from collections import deque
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
from traceglass.store.segment_writer import PartWriter, SegmentWriter

# Queries that began before a tail was replaced get this long to finish with it.
_OLD_TAIL_SECONDS = 30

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
        self._segments: list[Segment] = []
        self._tail: Path | None = None
        self._old_tails: deque[tuple[float, Path]] = deque()
        self._generation = 0
        self._tables: list[Table] = []
        self._is_abandoned = threading.Event()

    def write(self, *, is_last: bool, progress: Progress) -> Source:
        self._tables = [
            Table(name, tuple(Column(*cast(Any, c)) for c in columns), cast(Drawing, drawing))
            for name, columns, drawing in self._builder.tables()
        ]
        native = _native.Segment(self._builder, is_last)
        segment = self._write_segment(native, progress)
        if segment.files:
            self._segments.append(segment)
        else:
            segment.folder.rmdir()
        tail = self._write_tail(native)
        self._generation += 1
        domain, numerator, denominator, origin = self._builder.clock()
        return Source(
            name=self._name,
            format=self._format_name,
            clock=Clock(domain, Fraction(numerator, denominator), origin),
            tables={table.name: table for table in self._tables},
            segments=(*self._segments, tail),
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
        self._retire_tail(writer.folder)
        return writer.finish()

    def _retire_tail(self, successor: Path) -> None:
        now = time.monotonic()
        if self._tail:
            self._old_tails.append((now, self._tail))
        self._tail = successor
        while self._old_tails and now - self._old_tails[0][0] > _OLD_TAIL_SECONDS:
            shutil.rmtree(self._old_tails.popleft()[1], ignore_errors=True)


def _placed(message: str, place: str, count: int) -> str:
    return f"{message} ({'first ' if count > 1 else ''}{place})" if place else message
