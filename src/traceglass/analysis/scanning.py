"""Streams the rows of a store to the native analyses, by track and in order.

Parquet is read directly: the rows already lie in that order, and DuckDB need not even be loaded.
"""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from traceglass import _native
from traceglass.analysis.names import Names
from traceglass.analysis.recent import Recent
from traceglass.analysis.scope import NO_END, NO_START, Fit, Scope, among
from traceglass.formats._registry import formats_of
from traceglass.model.cancelling import raise_if_cancelled
from traceglass.model.tables import ROW_ID_STEP, TRACK_ID_STEP
from traceglass.model.tracks import Track
from traceglass.store.arrays import UNCUT, Batch, to_batch
from traceglass.store.cache import give_up_on
from traceglass.store.files import OpenFiles, reading
from traceglass.store.row_groups import RowGroups
from traceglass.store.timeline import Timeline

_GROUPS_AT_ONCE = 8
_MAX_READERS = 4
_SPAN_COLUMNS = ("id", "track_id", "ts", "dur", "unfinished", "parent_distance", "site")
_NESTED, _INTERLEAVED = 1, 2


class _Part:
    """A Parquet file, and what each of its row groups spans."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path):
            metadata = pq.read_metadata(path)
            self.is_uncut = UNCUT in (metadata.metadata or {})
            self._groups = RowGroups(metadata)
            self.sizes = self._groups.sizes
            self.tracks = self._bounds("track_id")
            self.starts = [first for first, _ in self._bounds("ts")]
        self.reach = [NO_END] * len(self.sizes)
        """No statistic says when a group's last span ends, so reading the group finds out."""

    def _bounds(self, column: str) -> list[tuple[int, int]]:
        groups = range(len(self.sizes))
        return [self._groups.bounds(group, column) or (NO_START, NO_END) for group in groups]

    def read(self, groups: list[int], columns: Sequence[str], notes_reach: bool) -> Batch:
        with reading(self.path):
            with pa.OSFile(str(self.path)) as file:
                batch = self._groups.read(file, groups, columns)
            if notes_reach and NO_END in (self.reach[group] for group in groups):
                ends = batch["ts"]
                if "dur" in batch:
                    ends = ends + batch["dur"]
                    ends[batch["dur"] < 0] = NO_END - 1
                firsts = np.cumsum([0] + [self.sizes[group] for group in groups[:-1]])
                for group, end in zip(groups, np.maximum.reduceat(ends, firsts), strict=True):
                    self.reach[group] = int(end)
            return batch


_names: Recent[Names] = Recent(1)
_part_openers: WeakKeyDictionary[OpenFiles, Any] = WeakKeyDictionary()


def names_of(timeline: Timeline) -> Names:
    return _names.get(timeline, None, lambda: Names(timeline))


def native_range(scope: Scope) -> _native.CallRange:
    return _native.CallRange(scope.start, scope.end, get_args(Fit).index(scope.fit))


class SourceScan:
    """The chosen tracks of one source. Names that are not `kept` count as one, `Names.other`."""

    def __init__(
        self,
        timeline: Timeline,
        source_id: int,
        tracks: Collection[Track],
        kept: NDArray[np.bool_] | None = None,
    ) -> None:
        self._timeline = timeline
        self.source = timeline.sources[source_id]
        self.id_base = source_id * ROW_ID_STEP
        names, clock = names_of(timeline), self.source.clock
        site_names, track_names = names.of_sites[source_id], names.of_tracks[source_id]
        if kept is not None:
            site_names = np.where(kept[site_names], site_names, np.int32(names.other))
        self._uses = np.zeros(len(track_names), np.int32)
        self._uses[[track.id % TRACK_ID_STEP for track in tracks]] = [
            _INTERLEAVED if track.kind == "async" else _NESTED for track in tracks
        ]
        self.native = _native.CallSource(
            self.id_base,
            source_id * TRACK_ID_STEP,
            (clock.tick.numerator, clock.tick.denominator),
            clock.offset or 0,
            site_names,
            track_names,
            self._uses,
        )

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Rows that make no sense are damage to the store."""
        try:
            yield
        except (_native.InputError, TypeError, IndexError) as error:
            raise give_up_on(self.source.segments[0].folder, error) from None

    def spans(self, start: int, end: int, *, with_figures: bool) -> Iterator[Batch]:
        formats = formats_of(self.source.format, self.source.tables)
        has_figures = with_figures and any(each.span_figures for each in formats)
        columns = _SPAN_COLUMNS + ("args",) * has_figures
        # Summing the children's time is quicker than decoding it, but needs them all, in order.
        can_sum = (
            (start, end) == (NO_START, NO_END)
            and self.source.clock.tick == 1
            and _INTERLEAVED not in self._uses
            and not self._is_split("spans")
            and all(part.is_uncut for part in self._parts("spans"))
        )
        return self.rows("spans", columns if can_sum else (*columns, "child_dur"), start, end)

    def _parts(self, table: str) -> Iterator[_Part]:
        open_part = _part_openers.setdefault(self._timeline.files, lru_cache(256)(_Part))
        return map(open_part, self.source.parts(table))

    def _is_split(self, table: str) -> bool:
        return sum(bool(each.parts(table)) for each in self.source.segments) > 1

    def rows(
        self, table: str, columns: Sequence[str], start: int = NO_START, end: int = NO_END
    ) -> Iterator[Batch]:
        """At least the rows that reach the time from `start` to `end`."""
        batches = (
            self._sorted(table, columns)
            if self._is_split(table)
            else self._read(table, columns, start, end)
        )
        for batch in batches:
            raise_if_cancelled()
            yield batch

    def _read(self, table: str, columns: Sequence[str], start: int, end: int) -> Iterator[Batch]:
        is_range = start != NO_START
        start, end = map(self.source.clock.first_tick_from, (start, end))
        chosen_before = np.insert(np.cumsum(self._uses != 0), 0, 0)

        def is_wanted(part: _Part, group: int) -> bool:
            first, last = (max(0, min(t, len(self._uses) - 1)) for t in part.tracks[group])
            is_in_time = part.starts[group] < end and part.reach[group] >= start
            return bool(is_in_time and chosen_before[last + 1] > chosen_before[first])

        readers = min(self._timeline.threads, _MAX_READERS)
        with ThreadPoolExecutor(readers, "traceglass-scan") as pool:
            ahead: deque[Future[Batch]] = deque()
            for part in self._parts(table):
                groups = [group for group in range(len(part.sizes)) if is_wanted(part, group)]
                for at in range(0, len(groups), _GROUPS_AT_ONCE):
                    some = groups[at : at + _GROUPS_AT_ONCE]
                    ahead.append(pool.submit(part.read, some, columns, is_range))
                    if len(ahead) > readers:
                        yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()

    def _sorted(self, table: str, columns: Sequence[str]) -> Iterator[Batch]:
        """A source that was followed has each track in many segments, and an open span in a later
        one than its children."""
        from traceglass.store.views import file_pattern, literal  # late: it loads DuckDB

        paths = ", ".join(literal(file_pattern(path)) for path in self.source.parts(table))
        with self._timeline.database.cursor() as cursor:
            relation = cursor.sql(f"""
                SELECT {", ".join(columns)} FROM read_parquet([{paths}], hive_partitioning = false)
                WHERE {among("track_id", np.flatnonzero(self._uses).tolist())}
                ORDER BY track_id, {"id" if "id" in columns else "ts"}""")
            for rows in relation.to_arrow_reader(1 << 16):
                if len(rows):
                    yield to_batch(pa.Table.from_batches([rows]))


def source_scans(
    timeline: Timeline, tracks: Collection[Track], kept: NDArray[np.bool_] | None = None
) -> list[SourceScan]:
    by_source: dict[int, list[Track]] = {}
    for track in tracks:
        by_source.setdefault(track.source_id, []).append(track)
    return [SourceScan(timeline, *each, kept) for each in sorted(by_source.items())]


def feed_spans(
    consumer: _native.CallTree | _native.FoldedTree,
    scans: Sequence[SourceScan],
    *,
    with_figures: bool = False,
) -> None:
    """As many times over as the consumer asks for."""
    while True:
        for scan in scans:
            for batch in scan.spans(*consumer.reach(), with_figures=with_figures):
                with scan.checking():
                    consumer.feed(scan.native, **batch)
        if not consumer.end_pass():
            return
