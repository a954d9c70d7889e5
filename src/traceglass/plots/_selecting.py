"""The query that finds all that a plot can draw, in the order of its tracks and times.

Every query here gives `track, ts, until, value, id, first_id, extra`.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from traceglass.model.cancelling import raise_if_cancelled
from traceglass.model.errors import QueryError, UsageError
from traceglass.model.tables import TRACK_ID_STEP
from traceglass.plots._catalog import INTEGERS, Catalog, NoSuchEvents, is_numeric
from traceglass.plots._columns import mapped, scratch_file
from traceglass.plots._functions import Function, accepted, apply, parameters_of
from traceglass.plots._plots import (
    EventPlot,
    Events,
    IntervalPlot,
    MaxPlot,
    MinPlot,
    Plot,
    as_events,
    listed,
)
from traceglass.plots._rows import as_sql, explained, named_fields, rows_sql
from traceglass.store import arrays
from traceglass.store.views import identifier

OWN_TRACK = -1
ACROSS_LOSS = -2

_BATCH_ROWS = 1 << 17
_LONGEST_FIXED_TEXT = 128
# At one time and id, an event ends an interval before it starts the next.
_B, _CANCEL, _A = range(3)


def batches(cursor: duckdb.DuckDBPyConnection, sql: str) -> Iterator[pa.RecordBatch]:
    try:
        for batch in cursor.sql(sql).to_arrow_reader(_BATCH_ROWS):
            raise_if_cancelled()
            if batch.num_rows:
                yield batch
    except (pa.ArrowException, OSError) as error:  # how SQL fails once rows are flowing
        raise QueryError(str(error)) from None


def numbers(column: pa.Array) -> NDArray[Any]:
    values = arrays.to_numpy(pa.chunked_array([column]))
    if pa.types.is_unsigned_integer(column.type):
        return values.view(f"u{values.itemsize}")
    return values.view(bool) if column.type == pa.bool_() else values


def _for_predicate(column: pa.Array) -> NDArray[Any]:
    if pa.types.is_primitive(column.type):
        return numbers(column)
    coded = pc.dictionary_encode(column)
    texts = coded.dictionary.to_pylist()
    is_short = max(map(len, texts)) <= _LONGEST_FIXED_TEXT
    return np.array(texts, str if is_short else object).take(numbers(coded.indices))


class Selector:
    def __init__(self, plot: Plot, catalog: Catalog, cursor: duckdb.DuckDBPyConnection) -> None:
        self._plot = plot
        self._catalog = catalog
        self._cursor = cursor
        self._on = listed(plot.on)
        self._registered = 0
        self.extra_fields = parameters_of(plot.shape)[1:] if callable(plot.shape) else []

    def query(self) -> str:
        plot = self._plot
        if isinstance(plot, IntervalPlot):
            return self._placed(self._pairs(plot), "until, ts" if plot.longest else "ts, until")
        if isinstance(plot, MaxPlot | MinPlot):
            return self._placed(self._values(as_events(plot.events), plot.value), "ts")
        if not isinstance(plot, EventPlot):
            raise UsageError("a plot must be an EventPlot, a MaxPlot, a MinPlot or an IntervalPlot")
        events = as_events(plot.events)
        length = "0::BIGINT" if events.at else "greatest(coalesce(_dur, 0), 0)::BIGINT"
        rows = self._rows(events, {"value": length})
        return self._placed(f"SELECT *, ts + value AS until, -1 AS first_id FROM {rows}", "ts")

    def _types(self, rows: str) -> dict[str, str]:
        described = self._cursor.execute(f"DESCRIBE FROM {rows}").fetchall()
        return {name: kind for name, kind, *_ in described}

    def _values(self, events: Events, value: str) -> str:
        rows = self._rows(events, {"given": as_sql(value)})
        kind = self._types(rows)["given"]
        if kind in INTEGERS - {"HUGEINT", "UHUGEINT"} or kind == "BOOLEAN":
            number = "given" if kind == "UBIGINT" else "given::BIGINT"
        else:
            number = "coalesce(TRY_CAST(given AS DOUBLE), TRY_CAST(given AS UBIGINT)::DOUBLE)"
        values = f"""
            SELECT * EXCLUDE (given), {number} AS value, ts AS until, -1 AS first_id FROM {rows}
            WHERE isfinite({number}::DOUBLE)"""
        is_doubtful = not is_numeric(kind) and kind != "BOOLEAN"
        if is_doubtful and not self._cursor.execute(f"{values} LIMIT 1").fetchall():
            raise UsageError(f"{value} is not a number in any of these events")
        return values

    def _rows(self, events: Events, more: dict[str, str], *, is_drawn: bool = True) -> str:
        """The accepted rows, with `ts`, `id`, where they are and the columns of `more`."""
        columns = {"ts": f"{as_sql(events.at or 'ts')}::BIGINT", "id": "coalesce(_id, -1)", **more}
        if is_drawn:
            columns |= self._whereabouts(events)
        predicate = events.where if callable(events.where) else None
        tested = {
            f"tested{index}": identifier(name)
            for index, name in enumerate(parameters_of(predicate) if predicate else ())
        }
        condition = as_sql(events.where) if isinstance(events.where, str) else "true"
        fields = named_fields(self._catalog, [*columns.values(), *tested.values(), condition])
        parts = self._catalog.find(events.table, listed(events.name), fields)
        # Numbered, so that no output can be taken for a field of the same name.
        outputs = columns | tested
        numbered = ", ".join(f"{sql} AS _{i}" for i, sql in enumerate(outputs.values()))
        rows = f"""(
            SELECT {", ".join(f"_{i} AS {name}" for i, name in enumerate(outputs))}
            FROM (SELECT {numbered} FROM {rows_sql(self._catalog, parts, fields)} WHERE {condition})
            WHERE _0 IS NOT NULL)"""
        with explained(self._catalog, parts):
            self._catalog.database.require_read_only(f"FROM {rows}")
            self._catalog.database.rows(f"DESCRIBE FROM {rows}")
        return self._tested(rows, predicate, list(tested)) if predicate else rows

    def _whereabouts(self, events: Events) -> dict[str, str]:
        columns = {"own": "_track"}
        if "cpu" in self._on:
            columns["cpu"] = f"TRY_CAST({as_sql(events.cpu or '_cpu')} AS BIGINT)"
        if "task" in self._on:
            columns["task"] = f"TRY_CAST({as_sql(events.task or '_task')} AS BIGINT)"
        if self.extra_fields:
            columns["extra"] = f"json_array({', '.join(map(identifier, self.extra_fields))})::TEXT"
        return columns

    def _tested(self, rows: str, predicate: Function, tested: Sequence[str]) -> str:
        """Runs a predicate over the rows, and keeps those that it accepts in a file."""
        types = self._types(rows)
        kept = [name for name in types if name not in tested]
        casts = (f"{name}::{_predicate_type(types[name])} AS {name}" for name in tested)
        sql = f"""
            SELECT {", ".join([*kept, *casts])} FROM {rows}
            WHERE {" AND ".join(f"{name} IS NOT NULL" for name in tested) or "true"}"""
        schema = self._cursor.sql(f"{sql} LIMIT 0").to_arrow_table().select(kept).schema
        file = scratch_file()
        with pa.ipc.new_stream(file, schema) as writer:
            for batch in batches(self._cursor, sql):
                columns = [_for_predicate(batch.column(name)) for name in tested]
                mask = apply(accepted, predicate, columns, batch.num_rows)
                chosen = arrays.from_buffers("boolean", batch.num_rows, mask)
                writer.write_batch(batch.select(kept).filter(chosen))
        self._registered += 1
        name = f"accepted{self._registered}"
        self._cursor.register(name, pa.ipc.open_stream(pa.py_buffer(mapped(file))).read_all())
        return name

    def _ends(self, plot: IntervalPlot, role: int, given: Events | str) -> str:
        events = as_events(given)
        keys = {f"key{i}": as_sql(key) for i, key in enumerate(listed(events.key or plot.key))}
        return f"""
            SELECT *, {role}::TINYINT AS role FROM {self._rows(events, keys, is_drawn=role == _B)}
            WHERE {" AND ".join(f"{name} IS NOT NULL" for name in keys) or "true"}"""

    def _pairs(self, plot: IntervalPlot) -> str:
        ends = [self._ends(plot, _A, plot.a), self._ends(plot, _B, plot.b)]
        with suppress(NoSuchEvents):  # then nothing cancels
            ends += [self._ends(plot, _CANCEL, plot.cancel)] if plot.cancel else []
        rows = " UNION ALL BY NAME ".join(f"({each})" for each in ends)
        groups = [f"key{i}" for i in range(len(listed(as_events(plot.a).key or plot.key)))]
        if plot.nested:
            # As with brackets: among the ends at one depth, each B comes straight after its A.
            rows = f"""
                SELECT *, (role <> {_A})::INT + sum(IF(role = {_A}, 1, -1))
                    OVER ({_window(groups)} ROWS UNBOUNDED PRECEDING)::BIGINT AS depth
                FROM ({rows})"""
            groups.append("depth")
        return f"""
            SELECT * EXCLUDE (ts, began), began AS ts, ts AS until, ts - began AS value
            FROM (
                SELECT *, lag(IF(role = {_A}, ts, NULL)) OVER w AS began, lag(id) OVER w AS first_id
                FROM ({rows}) WINDOW w AS ({_window(groups)}))
            WHERE role = {_B} AND began IS NOT NULL"""

    def _placed(self, rows: str, order: str) -> str:
        source = f"coalesce(r.own // {TRACK_ID_STEP}, 0)"
        tracks = {"own": str(OWN_TRACK), "track": "r.own"}
        joins = []
        if "cpu" in self._on:
            tracks["cpu"] = "c.id"
            joins.append(f"""
                LEFT JOIN (SELECT source_id, cpu, min(id) AS id FROM stored.tracks
                    WHERE kind = 'cpu' GROUP BY ALL) c
                ON c.source_id = {source} AND c.cpu = r.cpu""")
        if "task" in self._on:
            # Two processes may use one thread id, so a row's own thread comes before any other.
            tracks["task"] = (
                "coalesce(t.task, IF(o.tid IS NOT DISTINCT FROM r.task, o.id, NULL), t.thread)"
            )
            joins.append(f"""
                LEFT JOIN (SELECT source_id, tid, min(id) FILTER (kind = 'task') AS task,
                        min(id) FILTER (kind = 'thread') AS thread
                    FROM stored.tracks GROUP BY ALL) t
                ON t.source_id = {source} AND t.tid = r.task
                LEFT JOIN (SELECT id, tid FROM stored.tracks WHERE kind = 'thread') o
                ON o.id = r.own""")
        places = [f"{tracks[where]}::BIGINT" for where in dict.fromkeys(self._on)]
        places[0] = f"IF(coalesce({', '.join(places)}) IS NULL, {OWN_TRACK}, {places[0]})"
        has_losses = any(each.row_count("losses") for each in self._catalog.timeline.sources)
        if isinstance(self._plot, IntervalPlot) and has_losses:
            joins.append(f"ASOF LEFT JOIN ({_GAPS}) g ON g.source = {source} AND r.until > g.ts")
            places = [
                f"IF(g.reach > r.ts, {'NULL' if index else ACROSS_LOSS}, {place})"
                for index, place in enumerate(places)
            ]
        track = places[0] if len(places) == 1 else f"unnest(list_distinct([{', '.join(places)}]))"
        return f"""
            SELECT {track} AS track, r.ts, r.until, r.value, r.id::BIGINT AS id,
                r.first_id::BIGINT AS first_id {", r.extra" if self.extra_fields else ""}
            FROM ({rows}) r {" ".join(joins)} ORDER BY track, {_of_rows(order)}, r.id"""


# For each loss, how far it and those before it reach.
_GAPS = f"""
    SELECT track_id // {TRACK_ID_STEP} AS source, ts,
        max(IF(dur >= 0, ts + dur, {2**63 - 1}))
            OVER (PARTITION BY track_id // {TRACK_ID_STEP} ORDER BY ts) AS reach
    FROM losses"""


def _of_rows(columns: str) -> str:
    return ", ".join(f"r.{name}" for name in columns.split(", "))


def _window(groups: Sequence[str]) -> str:
    return (f"PARTITION BY {', '.join(groups)} " if groups else "") + "ORDER BY ts, id, role"


def _predicate_type(sql_type: str) -> str:
    if sql_type in ("BOOLEAN", "UBIGINT"):
        return sql_type
    if sql_type in INTEGERS and "HUGE" not in sql_type:
        return "BIGINT"
    return "DOUBLE" if is_numeric(sql_type) else "VARCHAR"
