"""The SQL tables as Parquet or CSV: one in a file, or all in a folder."""

from collections import Counter
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from traceglass.export.cuts import Cuts, public_name
from traceglass.export.output import sink_into
from traceglass.export.targets import Target
from traceglass.model.errors import UsageError
from traceglass.model.progress import Progress
from traceglass.report.rows import as_csv, flowing
from traceglass.store.timeline import Timeline
from traceglass.store.views import identifier, literal

_ROW_GROUP = 65536
_CORE = ("spans", "events", "counters", "samples", "flows", "losses")


class _Tables:
    def __init__(self, timeline: Timeline, cuts: Cuts, cursor: duckdb.DuckDBPyConnection) -> None:
        self._timeline, self._cuts, self._cursor = timeline, cuts, cursor
        views = cursor.execute("""
            SELECT view_name FROM duckdb_views()
            WHERE schema_name = 'main' AND NOT internal ORDER BY view_name""").fetchall()
        names = dict.fromkeys([*_CORE, *(name for (name,) in views)])
        self.all = [
            name for name in names if name == public_name(name) or public_name(name) not in names
        ]
        stored = {t.name: t for source in timeline.sources for t in source.tables.values()}
        self._spans = {name for name, table in stored.items() if table.drawing == "spans"}
        self._typed = {public_name(name) for name in stored} & set(self.all) - set(_CORE)
        self.of_rows = [*_CORE, *sorted(self._typed)]
        """Those that are not made from others."""
        for name in cuts.tables:
            if name not in names:
                raise UsageError(
                    f"there is no table {name!r} to export. Give {', '.join(self.all)}"
                )

    def _is_named(self, name: str) -> str:
        tests = []
        for pattern in self._cuts.names:
            glob = literal(pattern.lower().replace("\\", "\\\\"))
            tests.append(f"lower({name}) GLOB {glob} OR lower({name}) = {literal(pattern.lower())}")
        return f"({' OR '.join(tests)})"

    def _kept(self, table: str) -> str:
        cuts, view, conditions = self._cuts, identifier(table), ["true"]
        columns = self._cursor.sql(f"FROM {view}").columns
        if table == "flows":
            if cuts.names or cuts.min_duration:
                ids = " UNION ALL ".join(f"SELECT id {self._kept(t)}" for t in _CORE[:2])
                conditions += [f"from_id IN ({ids})", f"to_id IN ({ids})"]
        elif cuts.names and table == "samples":
            conditions.append(f"len([1 FOR frame IN stack IF {self._is_named('frame')}]) > 0")
        elif cuts.names and {"name", "ts"} <= set(columns):
            conditions.append(self._is_named("name"))
        elif cuts.names and table in self._typed and {"ts", "track_id"} <= set(columns):
            conditions.append(self._is_named_in_store(table))
        if cuts.min_duration and table in self._spans and "dur" in columns:
            conditions.append(f"(dur IS NULL OR dur < 0 OR dur >= {cuts.min_duration})")
        return f"FROM {view} WHERE {' AND '.join(conditions)}"

    def _is_named_in_store(self, table: str) -> str:
        """For a view that calls the name of its rows something else."""
        sources = self._timeline.sources
        stored = next(
            name for each in sources for name in each.tables if public_name(name) == table
        )
        key = (
            "id"
            if "id" in self._cursor.sql(f"FROM {identifier(table)}").columns
            else "track_id, ts"
        )
        return f"""({key}) IN (
            SELECT ({key}) FROM stored.{identifier(stored)} JOIN stored.names n USING (site)
            WHERE {self._is_named("n.name")})"""

    def count(self, table: str) -> int:
        ((rows,),) = self._cursor.execute(f"SELECT count(*) {self._kept(table)}").fetchall()
        return int(rows)

    def write(self, table: str, target: Target, path: Path, *, alone: bool) -> None:
        rows = self._cursor.sql(self._kept(table))
        if alone and "track_id" in rows.columns:  # since `tracks` does not go with it
            added = {"track": "name", "pid": "pid", "tid": "tid"}
            columns = "".join(f", t.{c} AS {n}" for n, c in added.items() if n not in rows.columns)
            rows = self._cursor.sql(f"""
                SELECT r.*{columns} FROM ({self._kept(table)}) r
                JOIN tracks t ON t.id = r.track_id""")
        if target.name == "csv":
            with sink_into(path, self._timeline.threads) as sink:
                for piece in as_csv(rows, self._cursor):
                    sink(piece)
            return
        reader = rows.to_arrow_reader(_ROW_GROUP)
        with (
            path.open("wb") as file,
            pq.ParquetWriter(file, reader.schema, compression="zstd") as writer,
        ):
            for batch in flowing(reader):
                writer.write_batch(batch)


def write_file(timeline: Timeline, target: Target, cuts: Cuts, path: Path) -> Counter[str]:
    if len(cuts.tables) > 1:
        raise UsageError(
            f"{path.name}: a file holds one table. For a folder of them, give --to {target.name} "
            "and a name without the extension"
        )
    with timeline.database.cursor() as cursor:
        tables = _Tables(timeline, cuts, cursor)
        counts = {} if cuts.tables else {name: tables.count(name) for name in tables.of_rows}
        chosen = next(iter(cuts.tables or filter(counts.get, counts)), "spans")
        tables.write(chosen, target, path, alone=True)
    return Counter({f"rows.{name}": rows for name, rows in counts.items() if name != chosen})


def write_folder(
    timeline: Timeline, target: Target, cuts: Cuts, folder: Path, progress: Progress
) -> None:
    folder.mkdir()
    with timeline.database.cursor() as cursor:
        tables = _Tables(timeline, cuts, cursor)
        chosen = cuts.tables or tables.all
        for done, name in enumerate(chosen):
            progress("Exporting tables", done, len(chosen))
            file = folder / (name.replace("/", "_") + target.suffixes[0])
            tables.write(name, target, file, alone=False)
