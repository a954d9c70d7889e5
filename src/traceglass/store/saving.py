"""Writing a timeline, or the selected part of it, as a store of its own."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from traceglass.model.tables import DIAGNOSTICS, METADATA, TRACK_ID_STEP, TRACKS, Table
from traceglass.store import arrays
from traceglass.store.files import reading
from traceglass.store.manifest import Segment, Source, write_manifest
from traceglass.store.segment_writer import SegmentWriter
from traceglass.store.staging import Staging, check_target, is_staging, writing_to
from traceglass.store.timeline import Timeline


def save(timeline: Timeline, target: Path, *, overwrite: bool) -> None:
    check_target(target, overwrite=overwrite)
    with writing_to(target, "Free some space there, or choose another place"):
        staging = Staging(target.parent)
        try:
            sources = [
                _save_source(timeline, source_id, source, staging.path)
                for source_id, source in enumerate(timeline.sources)
            ]
            write_manifest(staging.path, sources)
            check_target(target, overwrite=overwrite)  # it may have appeared meanwhile
            while not staging.publish(target, replace=overwrite):
                check_target(target, overwrite=overwrite)
        finally:
            staging.close()


def _save_source(timeline: Timeline, source_id: int, source: Source, store: Path) -> Source:
    # Whoever still has a replaced store open then misses its files, and does not read these.
    prefix = f"s{source_id}-{secrets.token_hex(3)}"
    folders = [store / f"{prefix}-{index}" for index in range(len(source.segments))]
    folders[-1] = folders[-1].with_name(f"{folders[-1].name}-tail")
    copy = _Cut(timeline, source_id).copy if timeline.is_cut else _copy
    return replace(source, segments=tuple(map(copy, source.segments, folders)))


def _copy(segment: Segment, folder: Path) -> Segment:
    folder.mkdir()
    for name in segment.files:
        # Only a file that nothing else will keep is shared, so damage to one store spoils no other.
        with suppress(OSError):
            if is_staging(segment.folder.parent):
                os.link(segment.folder / name, folder / name)
                continue
        shutil.copyfile(segment.folder / name, folder / name)
    return replace(segment, folder=folder)


class _Cut:
    """Copies the selected rows of one source. They keep their ids, depths and self times."""

    def __init__(self, timeline: Timeline, source_id: int) -> None:
        self._timeline = timeline
        self._source = timeline.sources[source_id]
        self._shown = {t.id % TRACK_ID_STEP for t in timeline.tracks if t.source_id == source_id}
        selected = timeline.selected_tracks
        base = source_id * TRACK_ID_STEP
        self._selected = (
            None if selected is None else [i for i in self._shown if base + i in selected]
        )
        self._kept_ids = self._ids_that_stay() if self._source.row_count("flows") else None

    def copy(self, segment: Segment, folder: Path) -> Segment:
        writer = SegmentWriter(folder)
        for table in self._source.tables.values():
            for number, path in enumerate(segment.parts(table.name)):
                with writer.part(number) as part:
                    for rows in _row_groups(path):
                        if (kept := self._filter(table, rows)).num_rows:
                            part.write(table, kept)
        if segment is self._source.segments[-1]:
            small = self._timeline.files.small_table
            writer.write_small(TRACKS, [t for t in small(segment, TRACKS) if t[0] in self._shown])
            for table in (DIAGNOSTICS, METADATA):
                writer.write_small(table, small(segment, table))
        return writer.finish()

    def _ids_that_stay(self) -> NDArray[Any]:
        ids = [np.empty(0, np.int64)]
        for table in (self._source.tables["spans"], self._source.tables["events"]):
            columns = [
                name for name in table.column_names if name in ("id", "track_id", "ts", "dur")
            ]
            for path in self._source.parts(table.name):
                for rows in _row_groups(path, columns):
                    ids.append(arrays.to_numpy(rows["id"])[self._mask(table, rows)])
        return np.sort(np.concatenate(ids))

    def _filter(self, table: Table, rows: pa.Table) -> pa.Table:
        return rows.filter(arrays.from_buffers("boolean", rows.num_rows, self._mask(table, rows)))

    def _mask(self, table: Table, rows: pa.Table) -> NDArray[np.bool_]:
        keep = np.ones(rows.num_rows, bool)
        if table.name == "flows" and self._kept_ids is not None:
            for ids in (arrays.to_numpy(rows["from_id"]), arrays.to_numpy(rows["to_id"])):
                keep &= self._kept_ids.searchsorted(ids) < self._kept_ids.searchsorted(ids, "right")
        if not table.is_on_tracks:
            return keep
        if self._selected is not None:
            keep &= np.isin(arrays.to_numpy(rows["track_id"]), self._selected)
        if self._timeline.exact_window:
            start, end = map(self._source.clock.first_tick_from, self._timeline.exact_window)
            ts = arrays.to_numpy(rows["ts"])
            reaches_in = ts >= start
            if table.has_durations:
                dur = arrays.to_numpy(rows["dur"])
                reaches_in |= (dur < 0) | (ts + dur > start)
            keep &= reaches_in & (ts < end)
        return keep


def _row_groups(path: Path, columns: list[str] | None = None) -> Iterator[pa.Table]:
    with reading(path), pq.ParquetFile(path) as file:
        for index in range(file.num_row_groups):
            yield file.read_row_group(index, columns)
