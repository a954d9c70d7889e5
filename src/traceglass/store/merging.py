"""Merging the segments of a followed source, which gains one at every refresh.

Eight of one tier become one of the next, so each row is written only a few times.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from traceglass.model.tables import Table
from traceglass.store import arrays
from traceglass.store.manifest import Segment
from traceglass.store.retiring import Retired
from traceglass.store.segment_writer import SegmentWriter

_AT_ONCE = 8
_MOST_ROWS = 500_000  # they are sorted in memory, while a refresh waits
_MOST_BYTES = 16 << 20
_GROUP_ROWS = 16384
_FINAL = -1  # the tier of a segment that stays as it is


def _in_order(table: Table, rows: pa.Table) -> pa.Table | None:
    """By track, id and time. None if late rows keep the last two from agreeing."""
    if "track_id" not in table.column_names:
        return rows
    tracks, times = (arrays.to_numpy(rows[name]) for name in ("track_id", "ts"))
    ids = arrays.to_numpy(rows["id"]) if "id" in table.column_names else times
    order = np.lexsort((ids, tracks))
    tracks, times = tracks[order], times[order]
    if np.any((tracks[1:] == tracks[:-1]) & (times[1:] < times[:-1])):
        return None
    return rows.take(arrays.from_buffers("int64", len(order), order))


def _merged(segments: Sequence[Segment], tables: Sequence[Table], folder: Path) -> Segment | None:
    if (
        sum(count for each in segments for count in each.rows.values()) > _MOST_ROWS
        or sum(size for each in segments for size in each.files.values()) > _MOST_BYTES
    ):
        return None
    contents = {}
    for table in tables:
        paths = [path for segment in segments for path in segment.parts(table.name)]
        if parts := [pq.ParquetFile(path).read(use_threads=False) for path in paths]:
            if (ordered := _in_order(table, pa.concat_tables(parts))) is None:
                return None
            contents[table] = ordered
    writer = SegmentWriter(folder)
    with writer.part(0) as part:
        for table, rows in contents.items():
            for first in range(0, len(rows), _GROUP_ROWS):
                part.write(table, rows.slice(first, _GROUP_ROWS))
    return writer.finish()


class Merger:
    def __init__(self, retired: Retired) -> None:
        self.segments: list[Segment] = []
        self._tiers: list[int] = []
        self._retired = retired

    def add(self, segment: Segment, tables: Sequence[Table]) -> None:
        self.segments.append(segment)
        self._tiers.append(0)
        while (tier := self._tiers[-1]) != _FINAL and self._tiers[-_AT_ONCE:] == [tier] * _AT_ONCE:
            group = self.segments[-_AT_ONCE:]
            folder = segment.folder.with_name(f"{segment.folder.name}-merged{tier}")
            if merged := _merged(group, tables, folder):
                self.segments[-_AT_ONCE:], self._tiers[-_AT_ONCE:] = [merged], [tier + 1]
                for each in group:
                    self._retired.add(each)
            else:
                self._tiers[-_AT_ONCE:] = [_FINAL] * _AT_ONCE
