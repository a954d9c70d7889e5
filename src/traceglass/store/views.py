"""The SQL that shows the files of a timeline as the tables of docs/sql.md.

Views in the schema `stored` join all sources, with global ids and times in nanoseconds. The public
views add names to them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from traceglass.formats._sql import BIND_LATE
from traceglass.model.tables import (
    METADATA,
    RESERVED_TABLES,
    ROW_ID_STEP,
    TRACK_ID_STEP,
    TRACKS,
    Table,
)
from traceglass.store.manifest import Source
from traceglass.store.timeline import Timeline

_SQL_TYPES = {
    "boolean": "BOOLEAN",
    "int32": "INTEGER",
    "int64": "BIGINT",
    "float64": "DOUBLE",
    "text": "VARCHAR",
    "json": "VARCHAR",
}


def literal(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, int | float):
        return repr(value)
    text = str(value).encode(errors="replace").decode().replace("\0", "\ufffd")
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def file_pattern(path: Path) -> str:
    """DuckDB takes a path for a glob, and a folder may well be called `run[1]`."""
    if "\\" in str(path):  # a glob is split there, and DuckDB then falls back on the plain path
        return str(path)
    return re.sub(r"[*?\[]", r"[\g<0>]", str(path))


def files_of(table: Table, paths: Sequence[Path]) -> str:
    if paths:
        patterns = ", ".join(literal(file_pattern(path)) for path in paths)
        return f"read_parquet([{patterns}], hive_partitioning = false)"
    nulls = (f"NULL::{_SQL_TYPES[kind]} AS {identifier(name)}" for name, kind, _ in table.columns)
    return f"(SELECT {', '.join(nulls)} WHERE false)"


def _values(columns: str, rows: Iterable[Sequence[object]]) -> str:
    listed = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    types = [column.split() for column in columns.split(", ")]
    casts = ", ".join(f"col{i}::{kind} AS {name}" for i, (name, kind) in enumerate(types))
    if listed:
        return f"SELECT {casts} FROM (VALUES {listed})"
    return f"SELECT {casts} FROM (VALUES ({', '.join(['NULL'] * len(types))})) WHERE false"


class _SourceSql:
    def __init__(self, timeline: Timeline, source_id: int, source: Source) -> None:
        self._timeline = timeline
        self._id = source_id
        self._source = source

    def _shifted(self, column: str, step: int) -> str:
        return f"{column}::BIGINT + {self._id * step}" if self._id else f"{column}::BIGINT"

    def _length(self, ticks: str) -> str:
        tick = self._source.clock.tick
        if tick == 1:
            return ticks
        # Dividing 128-bit numbers would take most of a query's time, and picoseconds need none.
        wide = f"({ticks})" if tick.numerator == 1 else f"({ticks})::HUGEINT * {tick.numerator}"
        # `//` rounds towards zero, which would make two ticks of the nanosecond around it.
        return (
            f"(({wide} - IF({ticks} < 0, {tick.denominator - 1}, 0)) // {tick.denominator})::BIGINT"
        )

    def _time(self, ticks: str) -> str:
        offset = self._source.clock.offset
        return f"{self._length(ticks)} + {offset}" if offset else self._length(ticks)

    def _column(self, table: Table, name: str) -> str:
        column = f"t.{identifier(name)}"
        if name == "track_id" or (table is TRACKS and name in ("id", "parent_id")):
            return self._shifted(column, TRACK_ID_STEP)
        is_built_in = table.name in RESERVED_TABLES
        if name in ("id", "site") or (is_built_in and (name.endswith("_id") or name == "stack")):
            return self._shifted(column, ROW_ID_STEP)
        if name == "ts" or (is_built_in and name.endswith("_ts")):
            return self._time(column)
        if name == "dur" and table.has_durations and self._source.clock.tick != 1:
            return f"IF(t.dur < 0, -1, {self._length('t.ts + t.dur')} - {self._length('t.ts')})"
        return self._length(column) if is_built_in and name == "child_dur" else column

    def _conditions(self, table: Table) -> Iterator[str]:
        if not table.is_on_tracks:
            return
        if (selected := self._timeline.selected_tracks) is not None:
            own = [i % TRACK_ID_STEP for i in sorted(selected) if i // TRACK_ID_STEP == self._id]
            yield f"t.track_id IN ({', '.join(map(str, own))})" if own else "false"
        if window := self._timeline.exact_window:
            start, end = map(self._source.clock.first_tick_from, window)
            reaches_in = f" OR t.dur < 0 OR t.ts + t.dur > {start}" if table.has_durations else ""
            yield f"t.ts < {end} AND (t.ts >= {start}{reaches_in})"

    def select(self, table: Table) -> str:
        columns = [
            f"{self._column(table, name)} AS {identifier(name)}" for name in table.column_names
        ]
        if table in (TRACKS, METADATA):
            columns.append(f"{self._id} AS source_id")
        return (
            f"SELECT {', '.join(columns)} FROM {files_of(table, self._source.parts(table.name))} t "
            f"WHERE {' AND '.join(self._conditions(table)) or 'true'}"
        )


def _create_view(name: str, select: str) -> str:
    return f"CREATE VIEW {name} {BIND_LATE} AS {select}"


def _stored_views(timeline: Timeline) -> Iterator[str]:
    selects: dict[str, list[str]] = {}
    for source_id, source in enumerate(timeline.sources):
        sql = _SourceSql(timeline, source_id, source)
        for table in (*source.tables.values(), TRACKS, METADATA):
            if table.name not in selects or source.parts(table.name):
                selects.setdefault(table.name, []).append(sql.select(table))
    for name, parts in selects.items():
        yield _create_view(f"stored.{identifier(name)}", _union(parts))


def _union(selects: Sequence[str]) -> str:
    """Balanced, because DuckDB limits how deep a query nests."""
    if len(selects) == 1:
        return selects[0]
    half = len(selects) // 2
    return f"({_union(selects[:half])}) UNION ALL BY NAME ({_union(selects[half:])})"


def _public_views(timeline: Timeline) -> dict[str, str]:
    has_far_parents = any(source.row_count("parents") for source in timeline.sources)
    near_parent = "s.id - nullif(s.parent_distance, 0)"
    shown_tracks = "true"
    if timeline.selected_tracks is not None:
        shown_tracks = f"id IN ({', '.join(str(track.id) for track in timeline.tracks) or 'NULL'})"
    is_shown = "IN (SELECT id FROM stored.spans UNION ALL SELECT id FROM stored.events)"
    return {
        "tracks": f"""
            SELECT id, parent_id, source_id, kind, name, pid, tid, cpu, unit, description, derived
            FROM stored.tracks WHERE {shown_tracks}""",
        "spans": f"""
            SELECT s.id, s.track_id,
                {f"coalesce(p.parent_id, {near_parent})" if has_far_parents else near_parent}
                    AS parent_id,
                s.ts, IF(s.unfinished, NULL, s.dur) AS dur,
                IF(s.unfinished, NULL, greatest(s.dur - s.child_dur, 0)) AS self_dur, s.depth,
                n.name, n.category, n.file, n.line, n.color, s.args::JSON AS args
            FROM stored.spans s JOIN stored.names n USING (site)
            {"LEFT JOIN stored.parents p ON p.id = s.id" if has_far_parents else ""}""",
        "events": """
            SELECT e.id, e.track_id, e.ts, n.name, n.category, e.args::JSON AS args,
                n.file, n.line, n.color
            FROM stored.events e JOIN stored.names n USING (site)""",
        "counters": """
            SELECT c.track_id, c.ts, t.name, c.value
            FROM stored.counters c JOIN stored.tracks t ON t.id = c.track_id""",
        "flows": f"""
            SELECT f.from_id, f.to_id, nullif(n.name, '') AS name
            FROM stored.flows f JOIN stored.names n USING (site)
            {f"WHERE f.from_id {is_shown} AND f.to_id {is_shown}" if timeline.is_cut else ""}""",
        "samples": """
            WITH RECURSIVE
                frames AS MATERIALIZED (FROM stored.stacks WHERE parent_id < id),
                walk(stack, frame) AS (
                    SELECT DISTINCT stack, stack FROM stored.samples
                    UNION ALL
                    SELECT w.stack, f.parent_id FROM walk w JOIN frames f ON f.id = w.frame),
                paths AS (
                    SELECT w.stack AS id, list(n.name ORDER BY f.id) AS stack
                    FROM walk w JOIN frames f ON f.id = w.frame JOIN stored.names n USING (site)
                    GROUP BY w.stack)
            SELECT s.track_id, s.ts, coalesce(p.stack, []) AS stack
            FROM stored.samples s LEFT JOIN paths p ON p.id = s.stack""",
        "losses": "SELECT track_id, ts, dur, nullif(count, -1) AS count FROM stored.losses",
        "metadata": "SELECT key, value, source_id FROM stored.metadata",
        "diagnostics": _values(
            "code VARCHAR, severity VARCHAR, count BIGINT, message VARCHAR, source_id INTEGER",
            ((d.code, d.severity, d.count, d.message, d.source_id) for d in timeline.diagnostics),
        ),
        "sources": _values(
            "id INTEGER, name VARCHAR, format VARCHAR, clock VARCHAR, "
            "tick_ns DOUBLE, offset_ns BIGINT",
            (
                (i, s.name, s.format, s.clock.domain, float(s.clock.tick), s.clock.offset or 0)
                for i, s in enumerate(timeline.sources)
            ),
        ),
    }


def _typed_views(timeline: Timeline) -> dict[str, str]:
    return {
        name: f"""
            SELECT t.id, t.track_id, t.ts, nullif(n.name, '') AS name,
                t.* EXCLUDE (id, track_id, ts, site)
            FROM stored.{identifier(name)} t JOIN stored.names n USING (site)"""
        for source in timeline.sources
        for name in source.tables
        if name not in RESERVED_TABLES
    }


def view_statements(timeline: Timeline) -> Iterator[str]:
    yield "CREATE SCHEMA stored"
    yield from _stored_views(timeline)
    names = """
        SELECT id AS site, name, nullif(category, '') AS category, nullif(file, '') AS file,
            nullif(line, 0) AS line, nullif(color, 0) AS color
        FROM stored.sites"""
    yield _create_view("stored.names", names)
    for name, select in (_public_views(timeline) | _typed_views(timeline)).items():
        yield _create_view(identifier(name), select)
