"""SQL from the browser; see docs/http.md."""

from traceglass.server.calls import Call, amount, route


def _query(call: Call) -> object:
    from traceglass.report.rows import as_text

    sql = str(call.given.get("sql", "")).encode(errors="replace").decode()
    database = call.timeline.confined_database
    database.require_read_only(sql)
    with database.cursor() as cursor:
        columns, rows, is_truncated = as_text(cursor.sql(sql), amount(call.given, "limit", 1000))
    return {
        "columns": [{"name": name, "numeric": is_numeric} for name, is_numeric in columns],
        "rows": rows,
        "truncated": is_truncated,
    }


ROUTES = [route("POST", "query", _query)]
