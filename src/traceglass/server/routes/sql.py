"""SQL from the browser; see docs/http.md."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from traceglass.analysis.scope import Scope, among
from traceglass.model.errors import UsageError
from traceglass.server.calls import Call, amount, route
from traceglass.server.selection import scope_of
from traceglass.store.views import identifier

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def _narrow(cursor: DuckDBPyConnection, sql: str, area: Scope, trace_end: int) -> None:
    """For this cursor alone, the timed tables that the SQL may name hold only the area's rows."""
    tables = "SELECT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal"
    views = []
    for (name,) in cursor.execute(tables).fetchall():
        if not re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql, re.IGNORECASE):
            continue
        whole = f"memory.main.{identifier(name)}"
        columns = cursor.sql(f"FROM {whole}").columns
        if "ts" not in columns:
            continue
        unknown = f"{trace_end} - ts" if name == "spans" else "0"  # a span that never ended
        tests = [area.time_condition(f"coalesce(dur, {unknown})" if "dur" in columns else "0")]
        if area.tracks is not None and "track_id" in columns:
            tests.append(among("track_id", area.tracks))
        views.append(f"{identifier(name)} AS FROM {whole} WHERE {' AND '.join(tests)}")
    for view in views:
        cursor.execute(f"CREATE TEMP VIEW {view}")


def _query(call: Call) -> object:
    from traceglass.report.rows import as_text

    sql = str(call.given.get("sql", "")).encode(errors="replace").decode()
    database = call.timeline.confined_database
    database.require_read_only(sql)
    if not isinstance(area := call.given.get("area") or {}, dict):
        raise UsageError("`area` must be an object")
    with database.cursor() as cursor:
        if area:
            _narrow(cursor, sql, scope_of(call, area), call.timeline.end)
        columns, rows, is_truncated = as_text(cursor.sql(sql), amount(call.given, "limit", 1000))
    return {
        "columns": [{"name": name, "numeric": is_numeric} for name, is_numeric in columns],
        "rows": rows,
        "truncated": is_truncated,
    }


ROUTES = [route("POST", "query", _query)]
