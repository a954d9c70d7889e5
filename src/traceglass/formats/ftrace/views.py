"""The SQL views of a kernel trace. docs/kernel.md describes their columns."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from traceglass.formats._sql import BIND_LATE
from traceglass.formats.ftrace import wording
from traceglass.formats.ftrace.layouts import (
    Layout,
    Rows,
    distinct_name,
    identifier,
    literal,
    read_layouts,
)
from traceglass.model.tables import ROW_ID_STEP

_COMMON_COLUMNS = ("event_id", "ts", "track_id", "common_cpu", "common_pid", "common_comm")


def _with_comm(table: str) -> str:
    """A stored `comm` is the site of a name, within its own source."""
    return f"{table} e JOIN stored.names c ON c.site = e.comm + e.id - e.id % {ROW_ID_STEP}"


# As the kernel prints them: interrupts off, wish to reschedule, context, preempt count.
_FLAGS = """
    IF(e.flags < 0, NULL, concat(
        ['.', 'd', 'b', 'D'][1 + (e.flags & 1) + (e.flags >> 6 & 2)],
        substr('.npNlbLB', 1 + (e.flags >> 2 & 1) + (e.flags >> 4 & 2) + 2 * (e.flags & 2), 1),
        ['.', 'h', 's', 'H', 'z', 'Z', 'z', 'Z'][1 + (e.flags >> 3 & 3) + (e.flags >> 4 & 4)],
        substr('.123456789abcdef', 1 + (e.flags >> 8 & 15), 1)))"""

_RUNS = {
    table: f"""
        SELECT e.id, e.track_id, e.ts, e.dur, e.cpu, e.pid, c.name AS comm, e.from_switch,
            IF(e.from_switch, e.prio, NULL) AS prio, nullif(e.end_state, '') AS end_state
        FROM {_with_comm(f"stored.{table}")}"""
    for table in ("task_runs", "idle_runs")
}

_DERIVED = _RUNS | {
    "sched": """
        SELECT ts, IF(end_state IS NULL, NULL, dur) AS dur, cpu, pid, comm, end_state, prio,
            id, track_id
        FROM (FROM task_runs UNION ALL FROM idle_runs) WHERE from_switch""",
    "wakeups": f"""
        SELECT e.ts, e.pid, nullif(e.waker_pid, -1) AS waker_pid, nullif(e.latency, -1) AS latency,
            c.name AS comm, nullif(e.cpu, -1) AS cpu, e.prio, n.name AS event,
            nullif(e.waking_latency, -1) AS waking_latency, e.id, e.track_id
        FROM {_with_comm("stored.wakeups")} JOIN stored.names n ON n.site = e.site""",
    "preemptions": f"""
        SELECT e.ts, e.dur, e.pid, c.name AS comm, e.cpu, e.by_pid, e.id, e.track_id
        FROM {_with_comm("stored.preemptions")}""",
    "task_names": "SELECT ts, pid, comm, id, track_id FROM stored.task_names",
    "interrupts": """
        SELECT s.ts, s.dur, t.cpu, n.category AS kind, n.name, s.id, s.track_id
        FROM stored.spans s JOIN stored.tracks t ON t.id = s.track_id AND t.kind = 'irq'
        JOIN stored.names n USING (site)""",
}


def _by_site(layouts: Sequence[Layout], sql_of: Callable[[Layout], str]) -> str:
    sites: dict[str, list[int]] = defaultdict(list)
    for layout in layouts:
        sites[sql_of(layout)].append(layout.site)
    if len(sites) <= 1:
        return next(iter(sites), "NULL")
    cases = (
        f"WHEN e.site IN ({', '.join(map(str, ids))}) THEN {sql}" for sql, ids in sites.items()
    )
    return f"CASE {' '.join(cases)} END"


def _args(layout: Layout) -> str:
    return f"json_object({', '.join(f'{literal(f.name)}, {f.value}' for f in layout.fields)})"


def _all_events(layouts: Sequence[Layout]) -> str:
    return f"""
        SELECT e.id, e.ts, e.cpu, nullif(e.pid, -1) AS pid, c.name AS comm, n.name,
            ({_by_site(layouts, _args)})::JSON AS args, e.track_id, n.category AS system,
            ({_by_site(layouts, lambda layout: literal(layout.buffer))})::VARCHAR AS buffer,
            {_FLAGS} AS flags, ({_by_site(layouts, wording.info)})::VARCHAR AS info
        FROM {_with_comm("stored.kernel_events")} JOIN stored.names n ON n.site = e.site"""


def _field_types(layouts: Sequence[Layout]) -> dict[str, str]:
    """Text may give one field as a number in one line and as a word in the next."""
    seen: dict[str, set[str]] = defaultdict(set)
    for layout in layouts:
        for field in layout.fields:
            seen[field.name].add(field.type)
    return {
        name: min(types)
        if len(types) == 1
        else "HUGEINT"
        if types == {"BIGINT", "UBIGINT"}
        else "VARCHAR"
        for name, types in seen.items()
    }


def _field(layouts: Sequence[Layout], name: str, sql_type: str) -> str:
    def value(layout: Layout) -> str:
        found = next((field.value for field in layout.fields if field.name == name), "NULL")
        return f"({found})::{sql_type}"

    return _by_site(layouts, value)


def _event_views(layouts: Sequence[Layout]) -> Iterator[str]:
    by_event: dict[str, list[Layout]] = defaultdict(list)
    for layout in layouts:
        by_event[layout.event].append(layout)
    listed = ["(NULL::VARCHAR, NULL::VARCHAR, NULL::VARCHAR, NULL::VARCHAR, NULL::INTEGER)"]
    views: set[str] = set()
    for event, own in by_event.items():
        view, taken, columns = distinct_name(event, views), set(_COMMON_COLUMNS), ""
        for position, (name, sql_type) in enumerate(_field_types(own).items()):
            column = distinct_name(name, taken)
            columns += f", {_field(own, name, sql_type)} AS {identifier(column)}"
            texts = ", ".join(map(literal, (view, own[0].system, column, sql_type)))
            listed.append(f"({texts}, {position})")
        yield f"""
            CREATE VIEW kernel.{identifier(view)} {BIND_LATE} AS
            SELECT e.id AS event_id, e.ts, e.track_id, e.cpu AS common_cpu,
                nullif(e.pid, -1) AS common_pid, c.name AS common_comm{columns}
            FROM {_with_comm("stored.kernel_events")}
            WHERE e.site IN ({", ".join(str(layout.site) for layout in own)})"""
    yield f"""
        CREATE OR REPLACE VIEW kernel_fields {BIND_LATE} AS
        FROM (VALUES {", ".join(listed)}) t(event, system, field, type, position)
        WHERE event IS NOT NULL"""


def make_views(rows: Rows) -> str:
    layouts = read_layouts(rows)
    views = _DERIVED | {"kernel_events": _all_events(layouts)}
    return ";\n".join(
        [
            "CREATE SCHEMA kernel",
            wording.MACROS,
            *(
                f"CREATE OR REPLACE VIEW {name} {BIND_LATE} AS {select}"
                for name, select in views.items()
            ),
            *_event_views(layouts),
        ]
    )
