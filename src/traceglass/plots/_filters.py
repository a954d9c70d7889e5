"""The viewer's filter of events, as SQL."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from traceglass.analysis.scope import Scope
from traceglass.model.errors import UsageError
from traceglass.plots._catalog import Catalog
from traceglass.plots._rows import as_sql, explained, named_fields, rows_sql
from traceglass.store.views import literal

_SEARCHED = {
    "name": "_name",
    "task": "coalesce(_comm::VARCHAR, (SELECT k.name FROM stored.tracks k WHERE k.id = _track))",
    "tid": "_task",
    "cpu": "_cpu",
    "flags": "_flags",
    "info": "_info",
}
_MATCHES = {"has": "contains({}, {})", "is": "{} = {}", "lacks": "NOT contains({}, {})"}


class Search(NamedTuple):
    """Text to look for, in any case, in one column of the list."""

    column: str
    match: str
    text: str


@dataclass(frozen=True)
class Filter:
    """An empty list keeps everything. Otherwise it names all that stays, or all that is hidden."""

    events: tuple[str, ...] = ()
    tasks: tuple[int, ...] = ()  # the ids of their tracks
    cpus: tuple[int, ...] = ()
    hidden: frozenset[str] = frozenset()  # those of the three lists that name what is hidden
    expression: str = ""
    table: str = ""  # by default, those that hold what was recorded
    search: Search | None = None
    area: Scope | None = None
    files: tuple[tuple[int, "Filter"], ...] = ()  # by source: lists and an expression of its own


def listable_tables(catalog: Catalog) -> list[str]:
    return [table for table in catalog.tables if table != "counters"] + catalog.instruction_tables


def listed_sources(catalog: Catalog, chosen: str) -> dict[str, list[int]]:
    """The tables whose rows are listed, each with the sources for which that holds."""
    if chosen and chosen not in listable_tables(catalog):
        raise UsageError(f"there is no table {chosen!r} to list")
    every = list(range(len(catalog.timeline.sources)))
    if chosen:
        return {chosen: every}
    return catalog.recorded() | dict.fromkeys(catalog.instruction_tables, every)


def _task_test(catalog: Catalog, track_ids: Sequence[int], task: str = "_task") -> str:
    tests = [f"_track IN ({', '.join(map(str, track_ids))})"]
    for track in catalog.timeline.tracks:
        if track.id in track_ids and track.tid is not None:
            in_process = "" if track.pid is None else f" AND coalesce(_pid = {track.pid}, true)"
            tests.append(f"_source = {track.source_id} AND {task} = {track.tid}{in_process}")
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


def _area_test(catalog: Catalog, area: Scope) -> str:
    during = area.time_condition("coalesce(_dur, 0)")
    if area.tracks is None:
        return during
    tests = [f"_track IN ({', '.join(map(str, area.tracks)) or 'NULL'})"]
    # A kernel's records lie on the CPUs' tracks, and are their task's as well.
    for source_id, source in enumerate(catalog.timeline.sources):
        tids = [
            str(track.tid)
            for track in filter(area.has, catalog.timeline.tracks)
            if track.source_id == source_id and track.tid is not None
        ]
        if tids and any(catalog.own_views(t) for t in catalog.tables if source.row_count(t)):
            tests.append(f"_source = {source_id} AND _task IN ({', '.join(tids)})")
    return f"{during} AND ({' OR '.join(tests)})"


def _found_ids(catalog: Catalog, table: str, search: Search) -> str:
    """Apart from the other tests, whose fields may come from views that lack the listed text."""
    if search.column not in _SEARCHED or search.match not in _MATCHES:
        raise UsageError(f"there is no search {search.match!r} of a column {search.column!r}")
    parts = catalog.parts_of(listed_sources(catalog, table), ())
    fields = ["_id", "_track", "_name", "_comm", "_task", "_cpu", "_flags", "_info"]
    cell = f"lower(coalesce({_SEARCHED[search.column]}::VARCHAR, ''))"
    test = _MATCHES[search.match].format(cell, f"lower({literal(search.text)})")
    return f"SELECT _id FROM {rows_sql(catalog, parts, fields)} WHERE {test}"


def _row_tests(catalog: Catalog, wanted: Filter) -> list[str]:
    by_facet = _tests(catalog, wanted)
    has_switches = any("sched_switch" in catalog.own_views(table) for table in catalog.tables)
    if wanted.tasks and "tasks" not in wanted.hidden and has_switches and not wanted.table:
        # The switch to a task is logged by the one before it, and is still part of its story.
        switch_in = _task_test(catalog, wanted.tasks, "TRY_CAST(next_pid AS BIGINT)")
        by_facet["tasks"] = f"({by_facet['tasks']} OR {switch_in})"
    tests = list(by_facet.values())
    if wanted.expression.strip():
        tests.append(as_sql(wanted.expression, c_logic=True))
    for source_id, own in wanted.files:
        tests += (f"(_source <> {source_id} OR {test})" for test in _row_tests(catalog, own))
    return tests


def kept_rows(catalog: Catalog, wanted: Filter) -> str:
    """A query for the `id` and `ts` of the listed rows that pass."""
    tests = _row_tests(catalog, wanted)
    if wanted.area:
        tests.append(_area_test(catalog, wanted.area))
    fields = ["_id", *named_fields(catalog, tests)]
    if wanted.search:
        tests.append(f"_id IN ({_found_ids(catalog, wanted.table, wanted.search)})")
    parts = catalog.parts_of(listed_sources(catalog, wanted.table), fields)
    query = f"""
        SELECT _id AS id, ts FROM {rows_sql(catalog, parts, fields)}
        WHERE {" AND ".join(tests) or "true"}"""
    with explained(catalog, parts):
        catalog.database.require_read_only(query)
        catalog.database.rows(f"DESCRIBE {query}")
    return query


def _derived_failures(catalog: Catalog, wanted: Filter) -> list[str]:
    tests = _tests(catalog, wanted)
    known = {"tasks": "_task", "cpus": "_cpu"}
    fails = [f"{known[name]} IS NOT NULL AND NOT {tests[name]}" for name in known if name in tests]
    for source_id, own in wanted.files:
        fails += (f"_source = {source_id} AND {each}" for each in _derived_failures(catalog, own))
    return fails


def hidden_derived_rows(catalog: Catalog, wanted: Filter, table: str) -> str | None:
    """A query for the ids of a table's rows that belong to a task or a CPU that is hidden."""
    if not (fails := _derived_failures(catalog, wanted)):
        return None
    fields = ["_id", "_source", "_cpu", *named_fields(catalog, fails)]

    def failing(name: str) -> str:
        rows = rows_sql(catalog, catalog.parts(name, (), ()), fields)
        return f"FROM {rows} WHERE {' OR '.join(fails)}"

    hidden = f"SELECT _id {failing(table)}"
    if table == "spans" and catalog.has_table("task_runs"):
        # A stretch on a CPU's track does not say whose it is, but its twin on the task's does.
        hidden += f"""
            UNION ALL SELECT s.id FROM stored.spans s
            JOIN stored.tracks k ON k.id = s.track_id AND k.kind = 'cpu'
            WHERE (k.source_id, k.cpu, s.ts)
                IN (SELECT (_source, _cpu, ts) {failing("task_runs")})"""
    return hidden
