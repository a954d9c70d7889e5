"""The selected rows of a timeline, a batch of columns at a time, on the timeline's clock."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from traceglass.analysis.scanning import SourceScan, source_scans
from traceglass.export.cuts import Cuts, public_name
from traceglass.export.dictionary import Dictionary
from traceglass.model.clock import Clock
from traceglass.model.tables import RESERVED_TABLES, ROW_ID_STEP, TRACK_ID_STEP, Table
from traceglass.store.timeline import Timeline

Numbers = NDArray[np.int64]

# In the order of their enums in native/core/export/writer.hpp.
TRACK_KINDS = ("thread", "async", "counter", "process", "global", "other")
ROW_KINDS = ("span", "instant", "counter", "sample", "loss", "context_switch", "record")

BUILT_IN_KINDS = {
    "spans": "span",
    "events": "instant",
    "counters": "counter",
    "samples": "sample",
    "losses": "loss",
}
_READ = ("id", "track_id", "ts", "dur", "site")
_READ_OF_BUILT_IN = (*_READ, "unfinished", "parent_distance", "stack", "count")
_ROWS_WITH_FIELDS = 32768


class Stream(NamedTuple):
    """The rows of a stored table, taken as one kind."""

    table: Table
    kind: str
    column: str = "value"  # of a counter

    @property
    def is_typed(self) -> bool:
        return self.table.name not in RESERVED_TABLES

    @property
    def layer(self) -> str:
        """Not empty if it needs tracks of its own, beside those that its rows are on."""
        if not self.is_typed or self.kind not in ("span", "counter"):
            return ""
        name = public_name(self.table.name)
        return name if self.kind == "span" else self.column


@dataclass
class Batch:
    track: Numbers
    site: Numbers  # in the Dictionary
    id: Numbers
    parent: Numbers
    ts: Numbers
    value: Numbers  # as in the native Row
    reach: Numbers  # a duration even for an unfinished span
    args_start: NDArray[np.int32]
    args_end: NDArray[np.int32]
    args: NDArray[np.uint8]
    rounded: int

    def __len__(self) -> int:
        return len(self.ts)


def nanoseconds(clock: Clock, ticks: Numbers) -> Numbers:
    if clock.tick != 1:
        whole, rest = np.divmod(ticks, clock.tick.denominator)
        ticks = whole * clock.tick.numerator + rest * clock.tick.numerator // clock.tick.denominator
    return ticks + clock.offset if clock.offset else ticks


def tables_with_rows(timeline: Timeline) -> list[Table]:
    """Those that lie on tracks: the built-in ones first."""
    found = dict.fromkeys(
        table
        for source in timeline.sources
        for table in source.tables.values()
        if table.is_on_tracks and source.row_count(table.name)
    )
    return sorted(found, key=lambda table: [*BUILT_IN_KINDS, table.name].index(table.name))


class Reader:
    def __init__(self, timeline: Timeline, cuts: Cuts, dictionary: Dictionary) -> None:
        self.timeline, self.cuts, self.dictionary = timeline, cuts, dictionary
        selected = timeline.selected_tracks
        self.tracks = [t for t in timeline.tracks if selected is None or t.id in selected]

    def batches(
        self, stream: Stream, *, with_args: bool = False, with_derived: bool = True
    ) -> Iterator[Batch]:
        table = stream.table
        tracks = [track for track in self.tracks if with_derived or not track.derived]
        if table.name == "counters":
            tracks = [track for track in tracks if self.cuts.keeps_name(track.name or "")]
        wanted = {*(_READ if stream.is_typed else _READ_OF_BUILT_IN)}
        if stream.kind == "counter":
            wanted.add(stream.column)
        elif with_args and not stream.is_typed:
            wanted.add("args")
        columns = [name for name in table.column_names if name in wanted]
        has_fields = with_args and stream.is_typed and stream.kind != "counter"
        step = _ROWS_WITH_FIELDS if has_fields else 1 << 30
        for scan in source_scans(self.timeline, tracks):
            if scan.source.tables.get(table.name) != table:
                continue
            own = [t.id % TRACK_ID_STEP for t in tracks if t.source_id == _source_id(scan)]
            for rows in scan.rows(
                table.name, columns, *self.cuts.begins or self.timeline.window or ()
            ):
                with scan.checking():
                    kept = np.flatnonzero(self._mask(scan, stream, rows, own))
                for at in range(0, len(kept), step):
                    is_whole = len(kept) == len(rows["ts"]) <= step
                    pick = slice(None) if is_whole else kept[at : at + step]
                    batch = self._batch(scan, stream, rows, pick)
                    if has_fields:
                        from traceglass.export.fields import fields_as_json  # it loads DuckDB

                        batch.args_start, batch.args_end, batch.args = fields_as_json(
                            self.timeline, table.name, batch.id, batch.track
                        )
                    yield batch

    def _mask(
        self, scan: SourceScan, stream: Stream, rows: dict[str, NDArray[Any]], tracks: list[int]
    ) -> NDArray[np.bool_]:
        clock, cuts, table, ts = scan.source.clock, self.cuts, stream.table, rows["ts"]
        keep = np.isin(rows["track_id"], tracks)
        if self.timeline.exact_window:
            start, end = map(clock.first_tick_from, self.timeline.exact_window)
            reaches_in = ts >= start
            if table.has_durations:
                reaches_in |= (rows["dur"] < 0) | (ts + rows["dur"] > start)
            keep &= reaches_in & (ts < end)
        if cuts.begins:
            start, end = map(clock.first_tick_from, cuts.begins)
            keep &= (ts >= start) & (ts < end)
        if cuts.min_duration and table.drawing == "spans":
            length = nanoseconds(clock, ts + rows["dur"]) - nanoseconds(clock, ts)
            keep &= (length >= cuts.min_duration) | _is_unfinished(rows)
        if cuts.names and stream.kind == "sample":
            keep &= self.dictionary.keeps_frame[
                self.dictionary.frames(_source_id(scan), rows["stack"])
            ]
        elif cuts.names and "site" in rows:
            keep &= self.dictionary.keeps_site[
                self.dictionary.sites(_source_id(scan), rows["site"])
            ]
        return keep

    def _batch(
        self, scan: SourceScan, stream: Stream, rows: dict[str, NDArray[Any]], pick: Any
    ) -> Batch:
        clock, source_id, ticks = scan.source.clock, _source_id(scan), rows["ts"][pick]
        ts, zeros = nanoseconds(clock, ticks), np.zeros(len(ticks), np.int64)

        def column(name: str) -> Numbers:
            return rows[name][pick].astype(np.int64, copy=False) if name in rows else zeros

        ids, dur, site = column("id") + scan.id_base, column("dur"), column("site")
        parent, rounded = ids - column("parent_distance"), 0
        if (per := clock.tick.denominator) > 1:
            rounded = int(np.count_nonzero((ticks % per) | (np.maximum(dur, 0) % per)))
        length = dur if clock.tick == 1 else nanoseconds(clock, ticks + dur) - ts
        value = reach = np.where(dur < 0, np.maximum(self.timeline.end - ts, 0), length)
        site = self.dictionary.sites(source_id, site)
        if stream.kind == "span":
            value = np.where(_is_unfinished(rows)[pick], -1, reach)
        elif stream.kind == "counter":
            value = rows[stream.column][pick].astype(np.float64).view(np.int64)
        elif stream.kind == "sample":
            value = self.dictionary.frames(source_id, column("stack"))
        elif stream.kind == "loss":
            site, parent = zeros + self.dictionary.loss_site, column("count")
        offsets = rows.get("args_offsets", np.zeros(len(rows["ts"]) + 1, np.int32))
        track = column("track_id") + source_id * TRACK_ID_STEP
        starts, ends = offsets[:-1][pick], offsets[1:][pick]
        ends = np.where(ends - starts > len("{}"), ends, starts)
        args = starts, ends, rows.get("args", np.zeros(0, np.uint8))
        return Batch(track, site, ids, parent, ts, value, reach, *args, rounded)


def _source_id(scan: SourceScan) -> int:
    return scan.id_base // ROW_ID_STEP


def _is_unfinished(rows: dict[str, NDArray[Any]]) -> NDArray[np.bool_]:
    is_open: NDArray[np.bool_] = (rows["dur"] < 0) | (rows.get("unfinished", 0) != 0)
    return is_open
