from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from traceglass import _native
from traceglass.model.diagnostics import Severity
from traceglass.model.tables import RESERVED_TABLES, TABLE_NAME, Column

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_DEFAULT_SORT_BYTES = 64 << 20


def _arrays(*columns: ArrayLike) -> list[NDArray[Any]]:
    """Columns of int64 and of one length; a single number stands for a whole column."""
    import numpy as np

    broadcast = np.broadcast_arrays(*(np.atleast_1d(column) for column in columns))
    return [np.array(column, dtype=np.int64) for column in broadcast]


def _field(column: Column, values: Any, rows: int) -> tuple[NDArray[Any], NDArray[Any] | None]:
    import numpy as np
    import pyarrow as pa

    if len(values) != rows:
        raise ValueError(f"the field {column.name} has {len(values)} values for {rows} rows")
    if column.type != "text":
        dtype = "bool" if column.type == "boolean" else column.type
        return np.ascontiguousarray(values, dtype).view(np.uint8), None
    texts = pa.array(values, pa.string())
    _, offsets, data = texts.buffers()
    return np.frombuffer(data, np.uint8), np.frombuffer(offsets, np.int32)[texts.offset :][
        : rows + 1
    ]


class Builder:
    """Takes the events of one source, in any order, a column at a time.

    Times are in ticks of the source's clock, which are nanoseconds unless `set_clock` says
    otherwise. Sorting, pairing and nesting are done for the reader.
    """

    def __init__(self, scratch: Path, threads: int) -> None:
        sort_bytes = int(os.environ.get("TRACEGLASS_SORT_BYTES") or _DEFAULT_SORT_BYTES)
        self._native = _native.Builder(os.fsencode(scratch), threads, sort_bytes)
        self._threads = threads
        self._typed_tables: dict[str, tuple[int, Sequence[Column]]] = {}

    def process(self, pid: int, name: str = "") -> int:
        """The track of a process. Like `thread`, `track` and `site`, it is made on first use."""
        return self._native.process(pid, name)

    def thread(self, pid: int, tid: int, name: str = "") -> int:
        return self._native.thread(self.process(pid), tid, name)

    def track(self, kind: str, name: str, *, parent: int | None = None, unit: str = "") -> int:
        return self._native.track(parent, kind, name, unit)

    def site(
        self, name: str, *, category: str = "", file: str = "", line: int = 0, color: int = 0
    ) -> int:
        """The id of what the events from one place in the code have in common."""
        return self._native.site(name, category, file, line, color)

    def add_spans(self, track: ArrayLike, ts: ArrayLike, dur: ArrayLike, site: ArrayLike) -> None:
        """A negative `dur` marks a span that never ended."""
        self._add("span", track, ts, dur, site)

    def add_begins(self, track: ArrayLike, ts: ArrayLike, site: ArrayLike) -> None:
        self._add("begin", track, ts, 0, site)

    def add_ends(self, track: ArrayLike, ts: ArrayLike) -> None:
        """Each closes the latest open begin of its track."""
        self._add("end", track, ts, 0, 0)

    def add_instants(self, track: ArrayLike, ts: ArrayLike, site: ArrayLike) -> None:
        self._add("instant", track, ts, 0, site)

    def add_counters(self, track: ArrayLike, ts: ArrayLike, value: ArrayLike) -> None:
        import numpy as np

        self._add("counter", track, ts, np.array(value, np.float64, ndmin=1).view(np.int64), 0)

    def declare_table(
        self,
        name: str,
        fields: Sequence[Column],
        *,
        drawing: Literal["none", "spans", "instants"] = "none",
    ) -> None:
        """Adds a table with the columns id, track_id, ts and name, and then `fields`."""
        if not TABLE_NAME.fullmatch(name) or name in RESERVED_TABLES:
            raise ValueError(f"{name!r} is taken, or is not made of a-z, 0-9 and _")
        for field in fields:
            if field.name in ("id", "track_id", "ts", "site", "name") or field.type == "json":
                raise ValueError(f"a field cannot be called {field.name!r} or hold {field.type}")
            if field.plotted and field.type == "text":
                raise ValueError(f"the text field {field.name!r} cannot be plotted")
        if drawing == "spans" and ("dur", "int64") not in [field[:2] for field in fields]:
            raise ValueError("a table drawn as spans needs an int64 field called dur")
        table = self._native.declare_table(name, [(*field,) for field in fields], drawing)
        self._typed_tables.setdefault(name, (table, fields))

    def add_rows(
        self,
        table: str,
        track: ArrayLike,
        ts: ArrayLike,
        fields: Mapping[str, Any],
        site: ArrayLike = 0,
    ) -> None:
        """`fields` maps each declared field to an array."""
        table_id, columns = self._typed_tables[table]
        tracks, times, sites = _arrays(track, ts, site)
        values = [_field(column, fields[column.name], len(times)) for column in columns]
        self._native.add_rows(table_id, tracks, times, sites, values)

    def report(
        self, code: str, severity: Severity, message: str, *, place: str = "", count: int = 1
    ) -> None:
        """Counts damage under `code`. Of the places ("at line 7"), the first is kept."""
        self._native.report(code, severity, message, place, count)

    def set_metadata(self, key: str, value: str) -> None:
        self._native.set_metadata(key, value)

    def set_clock(
        self, domain: str = "unknown", *, tick: Fraction | int = 1, origin: int | None = None
    ) -> None:
        """`tick` is in nanoseconds; `origin` is the time of tick 0 in nanoseconds since 1970."""
        if tick <= 0:
            raise ValueError("a tick must be longer than 0")
        self._native.set_clock(domain, tick.numerator, tick.denominator, origin)

    def _add(
        self, kind: str, track: ArrayLike, ts: ArrayLike, value: ArrayLike, site: ArrayLike
    ) -> None:
        tracks, times, values, sites = _arrays(track, ts, value, site)
        self._native.add_events(kind, tracks, times, values, sites)
