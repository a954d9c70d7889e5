"""Writing one segment: Parquet files, and the tiles of each as its rows go by."""

import os
import threading
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from traceglass import _native
from traceglass.model.tables import TILE_ROOTS, Column, Table
from traceglass.store import arrays
from traceglass.store.manifest import Segment, part_file, tiles_file
from traceglass.store.row_groups import OFTEN_CONSTANT

_FEW_VALUES = ("site", "parent_distance", "cycles")
_MOSTLY_REPEATED = ("track_id", "child_dur", "extra_rows")  # zstd alone does best on these
_SEARCHED_BY = ("id", "track_id", "ts", "from_id", "to_id", "from_ts", "to_ts")
_WRITEBACK_BYTES = 1 << 20
_BATCHES_BEHIND = 3


def _encoding(table: Table, column: Column, first: pa.Table) -> str | None:
    """None stands for a dictionary. BYTE_STREAM_SPLIT is smaller, but DuckDB 1 cannot read it."""
    if (table.name, column.name) == ("sites", "name"):
        return "PLAIN"  # hardly any repeats
    if column.name in _FEW_VALUES or column.type == "text":
        return None
    if column.type == "json":
        # Neighbours start with the same keys. Finding that out is wasted on "{}".
        is_empty = len(arrays.text_buffers(first[column.name])[1]) <= 2 * first.num_rows
        return "PLAIN" if is_empty else "DELTA_BYTE_ARRAY"
    if column.name.endswith("_bits"):
        return "PLAIN"  # bit patterns repeat, but their differences mean nothing
    is_smooth = column.type in ("int32", "int64") and column.name not in _MOSTLY_REPEATED
    return "DELTA_BINARY_PACKED" if is_smooth else "PLAIN"


def _open_parquet(path: Path, table: Table, first: pa.Table) -> pq.ParquetWriter:
    encodings = {column.name: _encoding(table, column, first) for column in table.columns}
    return pq.ParquetWriter(
        path,
        arrays.arrow_schema(table),
        compression="zstd",
        compression_level={name: 2 if kind == "json" else 1 for name, kind, _ in table.columns},
        use_dictionary=[name for name, encoding in encodings.items() if encoding is None],
        column_encoding={name: encoding for name, encoding in encodings.items() if encoding},
        write_statistics=[
            name for name in table.column_names if name in (*_SEARCHED_BY, *OFTEN_CONSTANT)
        ],
        write_batch_size=16384,
        store_schema=False,
    )


def _start_writeback(path: Path) -> None:
    """Lets the disk work beside the import, so that little is left when a store is synced."""
    if hasattr(os, "posix_fadvise") and path.stat().st_size > _WRITEBACK_BYTES:
        with path.open("rb") as file:  # pages that are still dirty stay in the cache
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class _TableFile:
    """One part of one table. Each batch becomes a row group."""

    def __init__(
        self, folder: Path, table: Table, part: int, encoder: Executor | None, first: pa.Table
    ) -> None:
        self._encoder = encoder
        self._encoding: deque[Future[None]] = deque()
        self.table = table
        self.rows = 0
        self._part = part
        self._path = folder / part_file(table.name, part)
        self._parquet = _open_parquet(self._path, table, first)
        self._trees = [
            (
                _native.MarkTreeWriter() if layer.column is None else _native.ValueTreeWriter(),
                arrays.drawn_columns(table, layer) | {"track_id": "track_id"},
                folder / tiles_file(table.name, part, index),
            )
            for index, layer in enumerate(table.layers)
        ]

    def write(self, batch: pa.Table) -> None:
        if self._encoder is None:
            self._parquet.write_table(batch, batch.num_rows)
        else:
            self._wait_for_encoder(_BATCHES_BEHIND)
            self._encoding.append(
                self._encoder.submit(self._parquet.write_table, batch, batch.num_rows)
            )
        self.rows += batch.num_rows
        for tree, columns, path in self._trees:
            drawn = {name: arrays.to_numpy(batch[name]) for name in columns.values()}
            tree.add(arrays.row_group(drawn, columns))
            self._append_tiles(tree, path)

    def _wait_for_encoder(self, may_remain: int) -> None:
        while len(self._encoding) > may_remain:
            self._encoding.popleft().result()

    def finish(self, is_uncut: bool) -> list[tuple[Any, ...]]:
        """Gives its rows of TILE_ROOTS."""
        self._wait_for_encoder(0)
        if is_uncut and self.table.name == "spans":
            self._parquet.add_key_value_metadata({arrays.UNCUT: b""})
        self._parquet.close()
        _start_writeback(self._path)
        roots = []
        for index, (tree, _, path) in enumerate(self._trees):
            roots += [(self.table.name, self._part, index, *root) for root in tree.finish()]
            self._append_tiles(tree, path)
        return roots

    def abandon(self) -> None:
        with suppress(OSError, pa.ArrowException):
            self._parquet.close()
        self._parquet.is_open = False  # or it would try again when it is collected

    @staticmethod
    def _append_tiles(tree: _native.MarkTreeWriter, path: Path) -> None:
        with path.open("ab") as file:
            file.write(tree.take_output().data)


class PartWriter:
    """The files of one part, written by one thread; with `write_behind`, a second encodes them."""

    def __init__(self, segment: "SegmentWriter", part: int, write_behind: bool) -> None:
        self._encoder = ThreadPoolExecutor(1) if write_behind else None
        self._segment = segment
        self._part = part
        self._files: dict[str, _TableFile] = {}

    def write(self, table: Table, batch: pa.Table) -> None:
        """Rows must come by track, and in time order within each."""
        if table.name not in self._files:
            self._files[table.name] = _TableFile(
                self._segment.folder, table, self._part, self._encoder, batch
            )
        self._files[table.name].write(batch)

    def __enter__(self) -> "PartWriter":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            for file in self._files.values() if error is None else ():
                self._segment.note(file.table, file.rows, file.finish(self._segment.is_uncut))
        finally:
            if self._encoder:
                self._encoder.shutdown()
            for file in self._files.values():
                file.abandon()


class SegmentWriter:
    def __init__(self, folder: Path, *, is_uncut: bool = False) -> None:
        folder.mkdir()
        self.is_uncut = is_uncut
        self.folder = folder
        self._rows: Counter[str] = Counter()
        self._roots: list[tuple[Any, ...]] = []
        self._lock = threading.Lock()

    def part(self, number: int, *, write_behind: bool = False) -> PartWriter:
        return PartWriter(self, number, write_behind)

    def note(self, table: Table, rows: int, roots: Sequence[tuple[Any, ...]] = ()) -> None:
        with self._lock:
            self._rows[table.name] += rows
            self._roots += roots

    def write_small(self, table: Table, rows: Sequence[Sequence[Any]]) -> None:
        path = self.folder / part_file(table.name, 0)
        pq.write_table(arrays.from_rows(table, rows), path, compression="zstd", store_schema=False)
        self.note(table, len(rows))

    def finish(self) -> Segment:
        if self._roots:
            self.write_small(TILE_ROOTS, sorted(self._roots))
        start, end = (TILE_ROOTS.column_names.index(name) for name in ("start", "end"))
        files = sorted(self.folder.iterdir(), key=lambda path: (len(path.name), path.name))
        return Segment(
            folder=self.folder,
            files={path.name: path.stat().st_size for path in files},
            rows=dict(sorted(self._rows.items())),
            start=min((root[start] for root in self._roots), default=None),
            end=max((root[end] for root in self._roots), default=None),
        )
