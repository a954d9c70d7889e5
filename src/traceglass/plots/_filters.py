"""The viewer's filter of events, as SQL."""

from collections.abc import Sequence
from dataclasses import dataclass

from traceglass.model.errors import UsageError
from traceglass.plots._catalog import Catalog
from traceglass.plots._rows import as_sql, explained, named_fields, rows_sql
from traceglass.store.views import literal


@dataclass(frozen=True)
class Filter:
    """An empty list keeps everything. Otherwise it names all that stays, or all that is hidden."""

    events: tuple[str, ...] = ()
    tasks: tuple[int, ...] = ()  # the ids of their tracks
    cpus: tuple[int, ...] = ()
    hidden: frozenset[str] = frozenset()  # those of the three lists that name what is hidden
    expression: str = ""
    table: str = ""  # by default, those that hold what was recorded


def listable_tables(catalog: Catalog) -> list[str]:
    return [table for table in catalog.tables if table != "counters"]


def listed_sources(catalog: Catalog, chosen: str) -> dict[str, list[int]]:
    """The tables whose rows are listed, each with the sources for which that holds.

    Where a source's events have views of their own, its other rows were derived from those.
    """
    sources, tables = catalog.timeline.sources, listable_tables(catalog)
    if chosen:
        if chosen not in tables:
            raise UsageError(f"there is no table {chosen!r} to list")
        return {chosen: list(range(len(sources)))}
    listed: dict[str, list[int]] = {}
    for source_id, source in enumerate(sources):
        filled = [table for table in tables if source.row_count(table)]
        for table in [table for table in filled if catalog.own_views(table)] or filled:
            listed.setdefault(table, []).append(source_id)
    return listed


def _task_test(catalog: Catalog, track_ids: Sequence[int]) -> str:
    tests = [f"_track IN ({', '.join(map(str, track_ids))})"]
    for track in catalog.timeline.tracks:
        if track.id in track_ids and track.tid is not None:
            in_process = "" if track.pid is None else f" AND coalesce(_pid = {track.pid}, true)"
            tests.append(f"_source = {track.source_id} AND _task = {track.tid}{in_process}")
    return f"coalesce({' OR '.join(tests)}, false)"


def _tests(catalog: Catalog, wanted: Filter) -> dict[str, str]:
    tests = {}
    if wanted.events:
        tests["events"] = f"coalesce(_name IN ({', '.join(map(literal, wanted.events))}), false)"
    if wanted.tasks:
        tests["tasks"] = _task_test(catalog, wanted.tasks)
    if wanted.cpus:
        tests["cpus"] = f"coalesce(_cpu IN ({', '.join(map(str, wanted.cpus))}), false)"
    return {name: f"NOT {sql}" if name in wanted.hidden else sql for name, sql in tests.items()}


def kept_rows(catalog: Catalog, wanted: Filter) -> str:
    """A query for the `id` and `ts` of the listed rows that pass."""
    tests = list(_tests(catalog, wanted).values())
    if wanted.expression.strip():
        tests.append(as_sql(wanted.expression, c_logic=True))
    listed = listed_sources(catalog, wanted.table)
    is_partial = any(
        source.row_count(table) and source_id not in source_ids
        for table, source_ids in listed.items()
        for source_id, source in enumerate(catalog.timeline.sources)
    )
    fields = ["_id", *named_fields(catalog, tests)]
    parts = [
        part.of_sources(source_ids) if is_partial else part
        for table, source_ids in listed.items()
        for part in catalog.parts(table, (), fields)
    ] or catalog.parts("events", (), ())
    query = f"""
        SELECT _id AS id, ts FROM {rows_sql(catalog, parts, fields)}
        WHERE {" AND ".join(tests) or "true"}"""
    with explained(catalog, parts):
        catalog.database.require_read_only(query)
        catalog.database.rows(f"DESCRIBE {query}")
    return query


def hidden_derived_rows(catalog: Catalog, wanted: Filter, table: str) -> str | None:
    """A query for the ids of a table's rows that belong to a task or a CPU that is hidden."""
    tests = _tests(catalog, wanted)
    known = {"tasks": "_task", "cpus": "_cpu"}
    fails = [f"{known[name]} IS NOT NULL AND NOT {tests[name]}" for name in known if name in tests]
    if not fails:
        return None
    fields = ["_id", *named_fields(catalog, fails)]
    parts = catalog.parts(table, (), ())
    # A stretch on a CPU's track is a span, and only `sched` says whose it is.
    if table == "spans" and catalog.has_table("sched"):
        parts += catalog.parts("sched", (), ())
    return f"SELECT _id FROM {rows_sql(catalog, parts, fields)} WHERE {' OR '.join(fails)}"
