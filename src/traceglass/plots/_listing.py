"""The event list: the rows that pass a filter, in order of (ts, id), a page at a time.

Nothing is sorted as a whole. A histogram of the times says in which short stretch a row number
lies, and only that stretch is read.
"""

from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from traceglass.plots._catalog import Catalog
from traceglass.plots._filters import Filter, kept_rows, listed_sources
from traceglass.plots._rows import rows_sql

_BUCKETS = 8192
_SHORT_STRETCH_ROWS = 20_000
_LONGEST_TEXT = 500
_SHOWN = ("_id", "_dur", "_name", "_track", "_cpu", "_task", "_comm", "_flags", "_info")


class Row(NamedTuple):
    id: int
    ts: int
    dur: int | None
    name: str | None
    track_id: int
    cpu: int | None
    task: int | None
    comm: str | None
    flags: str | None
    info: str | None


class _Stretch(NamedTuple):
    start: int
    end: int
    first: int  # the number of its first row
    size: int


class Listing:
    def __init__(self, catalog: Catalog, wanted: Filter) -> None:
        self._catalog = catalog
        self._tables = list(listed_sources(catalog, wanted.table))
        self._kept = kept_rows(catalog, wanted)
        self._divide = lru_cache(256)(self._count_parts)
        self._parts = self._divide(catalog.timeline.start, catalog.timeline.end + 1, 0)
        self.size = sum(part.size for part in self._parts)

    def _between(self, start: int, end: int) -> str:
        return f"FROM ({self._kept}) WHERE ts >= {start} AND ts < {end}"

    def _count_parts(self, start: int, end: int, first: int) -> list[_Stretch]:
        width = -(-(end - start) // _BUCKETS)
        counts = self._catalog.database.rows(f"""
            SELECT (ts - ({start})) // {width} AS part, count(*) {self._between(start, end)}
            GROUP BY part ORDER BY part""")
        firsts = accumulate((size for _, size in counts), initial=first)
        return [
            _Stretch(start + part * width, min(start + (part + 1) * width, end), before, size)
            for (part, size), before in zip(counts, firsts, strict=False)
        ]

    def _find(self, wanted: int, key: Callable[[_Stretch], int]) -> _Stretch:
        """The last short stretch whose key is at most `wanted`, or else the first."""
        parts = self._parts
        while True:
            part = parts[max(bisect_right(parts, wanted, key=key) - 1, 0)]
            if part.size <= _SHORT_STRETCH_ROWS or part.end - part.start == 1:
                return part
            parts = self._divide(part.start, part.end, part.first)

    def position(self, ts: int, row_id: int = -1) -> int:
        """How many rows come before this one, which need not be listed."""
        if not self.size:
            return 0
        part = self._find(ts, lambda part: part.start)
        ((before,),) = self._catalog.database.rows(f"""
            SELECT count(*) {self._between(part.start, part.end)}
                AND (ts < {ts} OR ts = {ts} AND id < {row_id})""")
        return part.first + int(before)

    def page(self, first: int, count: int) -> list[Row]:
        last = min(first + count, self.size) - 1
        if not 0 <= first <= last:
            return []
        head, tail = (self._find(row, lambda part: part.first) for row in (first, last))
        places = self._catalog.database.rows(f"""
            SELECT id, ts {self._between(head.start, tail.end)}
            ORDER BY ts, id LIMIT {count} OFFSET {first - head.first}""")
        parts = [part for table in self._tables for part in self._catalog.parts(table, (), ())]
        rows = self._catalog.database.rows(f"""
            SELECT _id, ts, _dur, left(_name, {_LONGEST_TEXT}), _track, _cpu, _task,
                _comm::VARCHAR, _flags::VARCHAR, left(_info, {_LONGEST_TEXT})
            FROM {rows_sql(self._catalog, parts, _SHOWN)}
            WHERE ts BETWEEN {places[0][1]} AND {places[-1][1]}
                AND _id IN ({", ".join(str(row_id) for row_id, _ in places)})
            ORDER BY ts, _id""")
        return [Row(*row) for row in rows]
