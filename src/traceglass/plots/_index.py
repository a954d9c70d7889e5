"""All that a plot can draw, on disk by track and time, and the choice of what a screen shows."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from traceglass.model.cancelling import raise_if_cancelled
from traceglass.plots._columns import ColumnWriter, Extremes, Rows, TimeDirectory
from traceglass.plots._selecting import ACROSS_LOSS, numbers

_NUMBERS = ("ts", "until", "value", "id", "first_id")
_NO_ROWS = np.empty(0, np.int64)
_INT64 = 2**63 - 1
# A track shows every event or interval in view if there are no more than this for each bin.
_MOST_PER_BIN = 2
_COUNTED_AT_ONCE = 1 << 20


class Bins:
    """Equal parts of the time from `start` up to, but not including, `end`."""

    def __init__(self, start: int, end: int, count: int) -> None:
        self.start, self.end, self.count = start, end, count

    @cached_property
    def edges(self) -> Rows:
        """The first whole nanosecond of each, and the end."""
        whole, rest = divmod(self.end - self.start, self.count)
        steps = np.arange(self.count + 1)
        return self.start + steps * whole - (-steps * rest // self.count)

    def length(self, bins: float) -> int:
        """The least whole nanoseconds that are this many bins wide."""
        above, below = bins.as_integer_ratio()
        return min(-(-above * (self.end - self.start) // (below * self.count)), _INT64)


class Chosen(NamedTuple):
    tracks: Rows
    rows: Rows
    counts: Rows
    is_thinned: bool = False


class Index:
    def __init__(
        self, batches: Iterable[pa.RecordBatch], *, smallest: bool = False, by_until: bool = False
    ) -> None:
        """The rows of a track are in order of `ts`, or else of `until`."""
        self.ranges: dict[int, tuple[int, int]] = {}
        """Each track's first row, and the one after its last."""
        self.low = self.high = 0
        self.across_losses = self.size = 0
        writers: dict[str, ColumnWriter] = {}
        self._text_bytes = 0
        texts, text_ends = ColumnWriter(np.uint8), ColumnWriter(np.int64)
        for batch in batches:
            dropped = int(np.searchsorted(numbers(batch.column("track")), ACROSS_LOSS, "right"))
            self.across_losses += dropped
            if dropped < batch.num_rows:
                self._add(batch.slice(dropped), writers)
                if "extra" in batch.schema.names:
                    self._add_texts(batch.slice(dropped).column("extra"), texts, text_ends)
        self.ts, self.until, self.value, self.id, self.first_id = (
            writers[name].finish() if writers else _NO_ROWS for name in _NUMBERS
        )
        self._texts, self._text_ends = texts.finish(), text_ends.finish()
        self._by_value = Extremes(self.value, smallest=smallest, has_shortcuts=True)
        self._directory = TimeDirectory(self.until if by_until else self.ts, self.ranges.values())

    def _add(self, batch: pa.RecordBatch, writers: dict[str, ColumnWriter]) -> None:
        for name in _NUMBERS:
            column = numbers(batch.column(name))
            if name not in writers:
                writers[name] = ColumnWriter(column.dtype)
            writers[name].add(column)
        values = numbers(batch.column("value"))
        low, high = values.min().item(), values.max().item()
        self.low = min(self.low, low) if self.size else low
        self.high = max(self.high, high) if self.size else high
        tracks = numbers(batch.column("track"))
        starts = [0, *(np.flatnonzero(np.diff(tracks)) + 1).tolist()]
        for first, end in zip(starts, [*starts[1:], len(tracks)], strict=True):
            track = int(tracks[first])
            self.ranges[track] = self.ranges.get(track, (self.size + first,))[0], self.size + end
        self.size += batch.num_rows

    def _add_texts(self, column: pa.Array, texts: ColumnWriter, ends: ColumnWriter) -> None:
        column = column.cast(pa.large_string())
        _, offsets, data = column.buffers()
        bounds = np.frombuffer(offsets, np.int64)[column.offset :][: len(column) + 1]
        texts.add(np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]])
        ends.add(bounds[1:] - bounds[0] + self._text_bytes)
        self._text_bytes += int(bounds[-1] - bounds[0])

    def extras(self, rows: Rows) -> list[bytes]:
        if not len(self._text_ends):
            return [b"[]"] * len(rows)
        starts = np.where(rows > 0, self._text_ends[rows - 1], 0).tolist()
        ends = self._text_ends[rows].tolist()
        return [self._texts[start:end].tobytes() for start, end in zip(starts, ends, strict=True)]

    def count(self, track: int, start: int, end: int, *, strict: bool) -> int:
        """How many of a track's rows an area takes, by the same rule as it takes spans."""
        first, last = self.ranges[track]
        count = 0
        for at in range(first, last, _COUNTED_AT_ONCE):
            raise_if_cancelled()
            rows = slice(at, min(at + _COUNTED_AT_ONCE, last))
            ts, until = self.ts[rows], self.until[rows]
            fits = (ts >= start) & (until <= end) if strict else (ts >= start) | (until > start)
            count += int(np.count_nonzero(fits & (ts < end)))
        return count

    @cached_property
    def by_end(self) -> Extremes:
        return Extremes(self.until)

    def per_bin(self, tracks: Sequence[int], bins: Bins) -> Chosen:
        """The winner of each bin."""
        if not tracks:
            return Chosen(_NO_ROWS, _NO_ROWS, _NO_ROWS)
        edges = self._directory.first_at_or_after([self.ranges[t][0] for t in tracks], bins.edges)
        track, place = np.nonzero(edges[:, 1:] > edges[:, :-1])
        first, end = edges[track, place], edges[track, place + 1]
        return Chosen(np.array(tracks)[track], self._by_value.best(first, end), end - first)

    def wide(self, chosen: Chosen, least: int) -> Chosen:
        kept = self.value[chosen.rows] >= least
        return Chosen(chosen.tracks[kept], chosen.rows[kept], chosen.counts[kept])

    def in_view(self, tracks: Sequence[int], bins: Bins, least: int) -> Chosen:
        """Each row that touches the view and lasts at least `least`, wherever its ends are.

        A track with too many shows the longest that starts in each bin, and of those that start
        before the view the one that reaches furthest.
        """
        found: list[tuple[Rows, Rows, Rows]] = []
        crowded = []
        for track in tracks:
            rows = self._touching(track, bins, least)
            if rows is None:
                crowded.append(track)
                rows = self._furthest_from_before(track, bins, least)
            found.append((np.full(len(rows), track), rows, np.ones(len(rows), np.int64)))
        found.append(self.wide(self.per_bin(crowded, bins), least)[:3])
        track_ids, rows, counts = map(np.concatenate, zip(*found, strict=True))
        order = rows.argsort()
        return Chosen(track_ids[order], rows[order], counts[order], bool(crowded))

    def _bounds(self, track: int, *times: int) -> list[int]:
        first, end = self.ranges[track]
        return [first, *(first + self.ts[first:end].searchsorted(times)).tolist()]

    def _touching(self, track: int, bins: Bins, least: int) -> Rows | None:
        limit = _MOST_PER_BIN * bins.count
        # What starts before `near` and reaches the view is long enough.
        first, near, end = self._bounds(track, max(bins.start - least, -_INT64), bins.end)
        early = self.by_end.at_least(first, near, bins.start, limit)
        late = self._by_value.at_least(near, end, least, limit)
        if early is None or late is None or len(early) + len(late) > limit:
            return None
        return np.concatenate([early, late])

    def _furthest_from_before(self, track: int, bins: Bins, least: int) -> Rows:
        first, end = self._bounds(track, bins.start)
        if first == end:
            return _NO_ROWS
        rows = self.by_end.best(np.array([first]), np.array([end]))
        return rows[(self.until[rows] >= bins.start) & (self.value[rows] >= least)]
